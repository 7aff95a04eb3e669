"""The numbers of one verdict on two groups, in words."""

from typing import Any

import pandas as pd

from analysis.comparing.labels import NOT_COMPARABLE
from analysis.comparing.measures import Measure
from analysis.report.words.numbers import POINTS, amount, amounts_apart, confidence_of, estimate_numbers, p_of
from analysis.report.words.phrases import about_the_retest, about_the_tipping_point, lower_first
from analysis.stats.registry import ADJUSTED, COMPLETED, COMPLETED_ADJUSTED, SAME_HANDS, get_test

_MEANS_ARE = {
    SAME_HANDS: "On the same hands, group",
    COMPLETED: "With what is missing filled in, group",
    COMPLETED_ADJUSTED: "With what is missing filled in, and after the adjustment, group",
    ADJUSTED: "After the adjustment, group",
}


def _means(row: Any, measure: Measure) -> str:
    lead = "As observed, group" if row.verdict == NOT_COMPARABLE else _MEANS_ARE.get(row.test, "Group")
    if pd.notna(row.among):
        lead = f"Among {row.among}, {lower_first(lead)}"
    first, second = amounts_apart([row.mean_a, row.mean_b], measure)
    return f"{lead} {row.group_a} averaged {first} and {row.group_b} {second}"


def evidence_of(row: Any, measure: Measure) -> str:
    """The numbers of a row of verdicts."""
    if pd.isna(row.mean_a) or pd.isna(row.mean_b):
        return ""
    if pd.isna(row.estimate):
        return f"{_means(row, measure)}."
    kind, (value, low, high) = get_test(row.test).estimate, estimate_numbers(row, measure)
    if kind == "ratio":
        estimate = f"{'an odds ratio' if measure.kind == 'share' else 'a ratio'} of {value}"
    else:
        estimate = f"a {kind} of {amount(row.estimate, measure, POINTS)}"
    details = [f"{confidence_of(row.level)} interval {low} to {high}"] if low else []
    if pd.notna(row.p):
        details.append(p_of(row))
    return f"{_means(row, measure)}: {estimate}" + (f" ({'; '.join(details)})." if details else ".")


def caveats_of(row: Any, measure: Measure) -> list[str]:
    """What the guards found of a row of verdicts."""
    found = [about_the_retest(row), about_the_tipping_point(row, measure)]
    if pd.notna(row.equivalence_retest):
        found.append(f"Equivalence also had to pass a test {row.equivalence_retest}, which gave a larger p.")
    return list(filter(None, found))
