"""A player of one's own as a rival in `fit`: its own cohorts must prefer it, and ours must not."""

import math
from functools import partial

import numpy as np
import pandas as pd

import sim
from analysis.loading.provenance import read_clean
from analysis.planning.fitting.checks import compare_models
from analysis.planning.fitting.models import Play
from analysis.planning.fitting.rivals import rivals_of
from benchmarks.measuring import finish, hold, sized

COHORTS, COHORT_SIZE = sized((10, 10), (1, 2))
ACTIONS = ("up", "down_color", "down_number", "target", "pass", "direct")


class Grabber:
    """Does not plan. It lays a 2 when it may, and else takes one whose place it knows."""

    parameters = {"pull": (0.0, 6.0)}
    has_memory = False

    def __init__(self, pull=3.0):
        self.pull = pull

    def probabilities(self, view):
        weights = {action: 1.0 if action in view.legal else 0.05 for action in ACTIONS}
        if view.card[0] == "2" and "target" in view.legal:
            weights["target"] = math.exp(self.pull)
        else:
            for place in ("up", "down_color", "down_number"):
                if view.known[place] in ("2H", "2C"):
                    weights[place] = math.exp(self.pull)
        total = sum(weights.values())
        return {action: weight / total for action, weight in weights.items()}


def play_of(player, seed):
    return Play.of(read_clean(sim.simulate("luiss", COHORT_SIZE, seed, player=player)).coded_actions())


def preferred(player, seed):
    play = play_of(player, seed)
    return compare_models(play, seed, rivals_of([Grabber], play)).query("preferred")["model"].item()


def estimated(pull, seed):
    (rival,) = rivals_of([Grabber], play_of(partial(Grabber, pull=pull), seed))
    return float(rival.ranges["pull"].from_normal(rival.fitted(seed).means).mean())


if __name__ == "__main__":
    players = {"Grabber": Grabber, "human": "human", "routine": "routine"}
    rows = [(name, preferred(player, seed)) for name, player in players.items() for seed in range(COHORTS)]
    verdicts = pd.DataFrame(rows, columns=["true", "preferred"])
    print(pd.crosstab(verdicts["true"], verdicts["preferred"]))
    is_own, prefers_it = verdicts["true"] == "Grabber", verdicts["preferred"] == "Grabber"
    hold("share of its own cohorts that prefer the rival", prefers_it[is_own].mean(), at_least=0.9)
    hold("share of our cohorts that prefer the rival", prefers_it[~is_own].mean(), at_most=0.05)
    pulls = sized([1.0, 2.5, 4.0], [2.5])
    estimates = [estimated(pull, seed) for seed, pull in enumerate(pulls)]
    print(f"true pulls {pulls}, estimated {np.round(estimates, 2).tolist()}")
    hold("largest error in the rival's parameter", np.abs(np.subtract(estimates, pulls)).max(), at_most=0.2)
    finish()
