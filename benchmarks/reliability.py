"""How often the interval of a reliability holds that of the whole population, in samples of synthetic people.

python -m benchmarks.reliability [SAMPLES]
"""

import sys

import numpy as np

import analysis
import sim
from analysis.stats.basics.correlation import spearman_brown, within_groups
from benchmarks.measuring import finish, hold, sized

SAMPLES = int(sys.argv[1]) if sys.argv[1:] else sized(1000, 2)
POPULATION = sized(2000, 40)  # in each group

hands = analysis.hands(sim.simulate("luiss", POPULATION, seed=3)).query("phase == 'test'")
by_half = hands.groupby(["group", "participant", hands["hand"] % 2])[["moves", "regret", "passes", "violations"]].mean()
measures = {
    "moves": by_half["moves"],
    "regret": by_half["regret"],
    "pass_rate": by_half["passes"] / by_half["moves"],
    "violation_rate": by_half["violations"] / (by_half["moves"] + by_half["violations"]),
}
groups = np.repeat([0, 1], POPULATION)
random = np.random.default_rng(0)
for name, values in measures.items():
    even, odd = values.unstack().to_numpy().T
    truth = within_groups(even, odd, groups, np.arange(len(groups)), 0.05).r
    for size in (12, 30):
        covered = []
        for _ in range(SAMPLES):
            drawn = np.append(random.choice(POPULATION, size), POPULATION + random.choice(POPULATION, size))
            found = within_groups(even[drawn], odd[drawn], groups[drawn], np.arange(2 * size), 0.05)
            covered.append(found.low <= truth <= found.high)
        what = f"{name} (reliability {spearman_brown(truth):.2f}), {size} a group: coverage of the 95% interval"
        hold(what, np.mean(covered), at_least=0.88)
finish()
