"""200 specifications beside one comparison; and what outliers within groups would do."""

import numpy as np

import analysis
import sim
from benchmarks.measuring import best_seconds, finish, hold, sized
from benchmarks.reviewer_cohorts import outliers, outliers_within_groups
from benchmarks.whole_play import afresh

CHOICES = {
    "measures": ["regret", "moves_over_par", "pass_rate", "violation_rate"],
    "exclusions": ["moves beyond 3 SD", "moves beyond 2.5 MAD", "violation_rate > 0.05", {"max_seconds": 30}],
    "hands": ["first half", "second half"],
    "summaries": ["trimmed", "ranks"],
}

for size in sized((30, 300), (6,)):
    log = sim.simulate("luiss", size)
    plain, curve = best_seconds(
        lambda log=log: afresh(analysis.compare, log),
        lambda log=log: afresh(lambda log: analysis.robustness(log, "moves", **CHOICES), log),
        rounds=3,
    )
    hold(f"225 specifications over compare ({plain:.2f} s), {size} a group", curve / plain, at_most=10)
seeds = range(sized(500, 2))
for study in (outliers, outliers_within_groups):
    print(f"{study.__name__}: false claims in {np.mean([study(seed)['moves'] for seed in seeds]):.1%}")
finish()
