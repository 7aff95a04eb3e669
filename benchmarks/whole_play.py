"""Sequences and strategies: their cost beside a default comparison, and the recovery of known mixtures."""

import numpy as np
import pandas as pd

import analysis
import sim
from analysis.stats.two_groups import resampling
from benchmarks.measuring import best_seconds, finish, hold, peak_megabytes, sized
from sim.target_the_two.players.baselines import BASELINES

SHARES = {"optimal": 0.3, "route_422": 0.4, "route_442": 0.2, "random": 0.1}
STUDIES, PEOPLE = 100, 40
SETTINGS = [(0, 20), (0.25, 20), (0.25, 5), (0.5, 10)]  # the share of random moves, and the hands


def mixed(errors, rng, drawn):
    """Each person draws a strategy, and makes a random move instead with the chance `errors`."""

    class Mixed:
        def __init__(self):
            drawn.append(rng.choice(list(SHARES), p=list(SHARES.values())))
            self.strategy = BASELINES[drawn[-1]]()

        def act(self, view, rng):
            planned = self.strategy.act(view, rng)
            return rng.choice(view.legal) if rng.random() < errors else planned

    return Mixed


def recovered(errors, hands, seed):
    drawn = []
    design = {
        "groups": {"all": {}},
        "phases": [{"name": "test", "hands": hands, "deals": "two_routes"}],
        "max_moves": 20,
    }
    log = sim.simulate(design, PEOPLE, seed, player=mixed(errors, np.random.default_rng(seed), drawn))
    found = analysis.strategies(log)
    shares, truth = found.shares, np.array(list(SHARES.values()))
    return shares.assign(
        bias=shares["share"] - truth,
        covered=(shares["ci_low"] <= truth) & (truth <= shares["ci_high"]),
        right=(found.participants["strategy"] == drawn).mean(),
    )


def afresh(analyse, log):
    resampling._kept.clear()
    return repr(analyse(log))


if __name__ == "__main__":
    log = sim.simulate("luiss", sized(300, 4))
    analyses = (analysis.compare, analysis.sequences, analysis.strategies)
    plain, *others = best_seconds(*(lambda analyse=analyse: afresh(analyse, log) for analyse in analyses), rounds=3)
    for name, seconds in zip(("sequences", "strategies"), others):
        hold(f"{name} over compare, 300 a group", seconds / plain, at_most=3)
        code = f"import analysis, sim; repr(analysis.{name}(sim.simulate('luiss', {sized(3000, 4)})))"
        hold(f"peak MB of {name}, 3,000 a group", peak_megabytes(code), at_most=2000)
    for errors, hands in SETTINGS:
        table = pd.concat(recovered(errors, hands, seed) for seed in range(sized(STUDIES, 1)))
        means = table.groupby("strategy", sort=False)[["bias", "covered", "right"]].mean()
        print(f"\n{errors:.0%} random moves, {hands} hands\n{(100 * means).round(1)}")
        hold("largest bias of a share", means["bias"].abs().max(), at_most=0.03)
        hold("mean coverage", means["covered"].mean(), at_least=0.92)
    finish()
