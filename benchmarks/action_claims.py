"""How often a model of actions claims an effect where there is none, and how often it finds one that is there.

python -m benchmarks.action_claims [STUDIES]
"""

import sys

import numpy as np

from benchmarks.action_cohorts import FALSE, TRUE
from benchmarks.measuring import by_chance, finish, hold, sized, some_of

STUDIES = int(sys.argv[1]) if sys.argv[1:] else sized(400, 1)


def shares(cohort, studies):
    """Of studies with a claim: by our verdict, and by the mixed model's own p, which is lme4's."""
    found = []
    for seed in range(studies):
        result = cohort.result(seed)
        own_p = result.coefficients.set_index("term").loc[cohort.term, "p"]
        found.append([cohort.verdict_in(result) == "differs", own_p < 0.05])
    return np.mean(found, axis=0)


for name, cohort in some_of(FALSE).items():
    ours, alone = shares(cohort, STUDIES)
    hold(f"{name}: false claims (the model alone {alone:.1%})", ours, at_most=by_chance(STUDIES, len(FALSE)))
for name, cohort in some_of(TRUE).items():
    ours, alone = shares(cohort, max(STUDIES // 4, 1))
    hold(f"{name}: found (the model alone {alone:.0%})", ours, at_least=0.6)
finish()
