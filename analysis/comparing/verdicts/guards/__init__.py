"""A guard is one threat to a conclusion, in one file. It sees every claim of every method.

A guard of the design says why a contrast can have no verdict, whatever the data. The others test a claim again, in a
way that the threat cannot reach. To add one, list it here, and add its threat to the contract test,
tests/analysis/comparing/test_threats.py.
"""

from analysis.comparing.verdicts.guards import (
    deals,
    exclusions,
    few_clusters,
    leavers,
    luck_of_deals,
    mixing,
    order,
    rules,
    sittings,
    unfinished,
)

OF_THE_DESIGN = (deals.guard, rules.guard, order.guard, sittings.guard, mixing.guard)
OF_THE_RESULT = (few_clusters.guard, exclusions.guard, unfinished.guard, leavers.guard, luck_of_deals.guard)
