"""The models that `ttt fit` compares. All are the simulator's own kernel, with parts switched off."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

from analysis.arrays import codes_in, hand_starts
from analysis.loading.reading import Reading
from analysis.planning.fitting.hierarchy import Posterior, fit_hierarchy
from sim.support.kernels import kernel
from sim.target_the_two import human
from sim.target_the_two.rules import ACTIONS, Rules
from sim.target_the_two.solver import NEVER, SIXTHS
from sim.target_the_two.tables import PEEK, tables
from sim.target_the_two.traits import HABIT, TRAITS

# Simplest first.
MODELS = {
    "fixed route": ("memory", "slips", "passing", "focus", "practice"),
    "planning only": ("planning", "memory", "slips", "passing", "focus", "practice"),
    "habit": ("planning", "memory", "habit", "slips", "passing", "focus", "practice"),
}
FITTED = MODELS["habit"]
LEAST_PRIOR_SPREAD = 0.3


@dataclass
class Play:
    """What participants did, as arrays."""

    people: pd.DataFrame  # participant and group
    group: np.ndarray  # numbered in order of first appearance
    first_hands: np.ndarray  # of each participant, then the number of hands
    bounds: np.ndarray  # the first row of each hand, then the number of rows
    nodes: np.ndarray
    actions: np.ndarray
    rules: Rules

    @classmethod
    def of(cls, reading: Reading) -> "Play":
        actions = reading.actions
        starts = hand_starts(actions, "participant")
        firsts = np.flatnonzero(~actions["participant"].iloc[starts].duplicated())
        people = actions[["participant", "group"]].iloc[starts[firsts]].reset_index(drop=True)
        bounds, codes = np.append(starts, len(actions)), codes_in(actions["action"], ACTIONS).astype(np.int8)
        return cls(
            people,
            pd.factorize(people["group"])[0],
            np.append(firsts, len(starts)),
            bounds,
            np.array(actions["node"]),
            codes,
            reading.rules.value,
        )

    def first_held_out(self) -> np.ndarray:
        """The last third of each participant's hands is held out."""
        return self.first_hands[1:] - np.diff(self.first_hands) // 3

    def held_out_choices(self) -> np.ndarray:
        before = np.append(0, np.cumsum(self.actions != PEEK))
        return before[self.bounds[self.first_hands[1:]]] - before[self.bounds[self.first_held_out()]]


@cache
def _fixed_route_model(rules: Rules, route: int) -> human.Model:
    """A player who knows one route perfectly, follows it wherever Target is on it, and elsewhere plays well."""
    game, full = tables(rules), human.model(rules)
    cost = np.where(full.routine[:, :, route].any(axis=1, keepdims=True), game.route_cost[route], game.cost)
    extra = np.where(game.cost < NEVER, np.minimum(cost - cost.min(axis=1, keepdims=True), 10 * SIXTHS), 0) / SIXTHS
    return full._replace(plan=np.repeat(extra[:, :, None], human.DEPTHS, axis=2))


@kernel
def _scores(
    model: human.Model,
    traits: np.ndarray,
    first_hands: np.ndarray,
    first_held_out: np.ndarray,
    bounds: np.ndarray,
    nodes: np.ndarray,
    actions: np.ndarray,
) -> np.ndarray:
    scores = np.empty((traits.shape[0], traits.shape[1], 2))
    for person in range(traits.shape[0]):
        first, last = first_hands[person], first_hands[person + 1]
        by_hand = np.empty(last - first)
        for draw in range(traits.shape[1]):
            total = human.log_likelihood(model, traits[person, draw], bounds[first : last + 1], nodes, actions, by_hand)
            scores[person, draw, 1] = by_hand[first_held_out[person] - first :].sum()
            scores[person, draw, 0] = total - scores[person, draw, 1]
    return scores


def fit_model(name: str, play: Play, seed: int, hold_out: bool = False) -> Posterior:
    """The posterior of `MODELS[name]`, on each trait's normal scale."""
    free = [TRAITS[trait] for trait in MODELS[name]]
    data = (
        play.first_hands,
        play.first_held_out() if hold_out else play.first_hands[1:],
        play.bounds,
        play.nodes,
        play.actions,
    )

    def likelihood(draws: np.ndarray) -> np.ndarray:
        traits = np.tile([float(trait.median) for trait in TRAITS.values()], (*draws.shape[:2], 1))
        traits[:, :, HABIT] = 0
        for index, (label, trait) in enumerate(zip(MODELS[name], free)):
            traits[:, :, list(TRAITS).index(label)] = trait.from_normal(draws[:, :, index])
        if name != "fixed route":
            return _scores(human.model(play.rules), traits, *data)
        # Which route is a participant's own is unknown: each has half the prior weight.
        first, second = (
            _scores(_fixed_route_model(play.rules, route), traits, *data).cumsum(axis=2) for route in range(2)
        )
        return np.diff(np.logaddexp(first, second) - np.log(2), axis=2, prepend=0)

    means = np.array([trait.to_normal(trait.median) for trait in free])
    return fit_hierarchy(
        likelihood, play.group, means, np.array([max(t.spread, LEAST_PRIOR_SPREAD) for t in free]), seed
    )
