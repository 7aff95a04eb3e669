"""`analysis.compare` for one measure on 16 people, against the bare library calls that give the same."""

import numpy as np
import statsmodels.api as sm
from scipy import stats

import analysis
import sim
from analysis.stats.two_groups import resampling
from benchmarks.measuring import best_seconds, finish, hold

log = sim.simulate("luiss", 8)
hands = analysis.hands(log).query("phase == 'test' and solved")
means = hands.groupby(["group", "participant"])["moves"].mean()
red, blue = means["red"].to_numpy(), means["blue"].to_numpy()
moves, design, people = (
    hands["moves"].to_numpy(),
    sm.add_constant(1.0 * (hands["group"] == "red").to_numpy()),
    hands["participant"].factorize()[0],
)


def welch_t(a, b, axis):
    return (a.mean(axis) - b.mean(axis)) / np.sqrt(a.var(axis, ddof=1) / 8 + b.var(axis, ddof=1) / 8)


def bare():
    stats.permutation_test((red, blue), welch_t, n_resamples=np.inf)
    stats.bootstrap((red, blue), lambda a, b, axis: a.mean(axis) - b.mean(axis), method="percentile")
    sm.GEE(moves, design, people, family=sm.families.Poisson()).fit(cov_type="bias_reduced")


def ours():
    resampling._kept.clear()
    analysis.compare(log, ["moves"], ["permutation", "gee"])


theirs, mine = best_seconds(bare, ours, rounds=15)
print(f"bare calls {1000 * theirs:.0f} ms, compare {1000 * mine:.0f} ms")
hold("time over the bare calls", mine / theirs, at_most=2)
finish()
