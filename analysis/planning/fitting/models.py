"""The models that `ttt fit` compares. All are the simulator's own kernels, some with parts switched off."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import joblib
import numpy as np
import pandas as pd

from analysis.arrays import codes_in, hand_starts
from analysis.loading.reading import Reading
from analysis.planning.fitting.hierarchy import Posterior, fit_hierarchy
from analysis.scoring.target_the_two.openings import rules_in
from sim.support.kernels import kernel
from sim.target_the_two.game.rules import ACTIONS, Rules
from sim.target_the_two.game.solver import NEVER, SIXTHS
from sim.target_the_two.game.tables import PEEK, tables
from sim.target_the_two.players import human, routine
from sim.target_the_two.players.traits import HABIT, TRAITS

# Simplest first.
MODELS = {
    "fixed route": ("memory", "slips", "passing", "focus", "practice"),
    "planning only": ("planning", "memory", "slips", "passing", "focus", "practice"),
    "habit": ("planning", "memory", "habit", "slips", "passing", "focus", "practice"),
    "routine": ("planning", "memory", "habit", "slips", "passing", "focus", "practice", "imprint"),
}
PLAYER_MODELS = {"human": "habit", "routine": "routine"}  # those that a design can use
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
    variants: tuple[Rules, ...]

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
            tuple(rules_in(reading.hands)[0]),
        )

    def first_held_out(self) -> np.ndarray:
        """The last third of each participant's hands is held out."""
        return self.first_hands[1:] - np.diff(self.first_hands) // 3

    def held_out_choices(self) -> np.ndarray:
        before = np.append(0, np.cumsum(self.actions != PEEK))
        return before[self.bounds[self.first_hands[1:]]] - before[self.bounds[self.first_held_out()]]


@lru_cache(maxsize=8)
def _fixed_route_model(variants: tuple[Rules, ...], route: int) -> human.Model:
    """A player who knows one route perfectly, follows it wherever Target is on it, and elsewhere plays well."""
    game, full = tables(*variants), human.model(*variants)
    cost = np.where(full.routine[:, :, route].any(axis=1, keepdims=True), game.route_cost[route], game.cost)
    extra = np.where(game.cost < NEVER, np.minimum(cost - cost.min(axis=1, keepdims=True), 10 * SIXTHS), 0) / SIXTHS
    return full._replace(plan=np.repeat(extra[:, :, None], human.DEPTHS, axis=2))


@kernel
def _habit_scores(
    model: human.Model, traits: np.ndarray, bounds: np.ndarray, nodes: np.ndarray, actions: np.ndarray
) -> np.ndarray:
    """One participant's log-likelihoods, by candidate and hand."""
    by_hand = np.empty((len(traits), len(bounds) - 1))
    for draw in range(len(traits)):
        human.log_likelihood(model, traits[draw], bounds, nodes, actions, by_hand[draw])
    return by_hand


@kernel
def _routine_scores(
    model: routine.Model, traits: np.ndarray, bounds: np.ndarray, nodes: np.ndarray, actions: np.ndarray
) -> np.ndarray:
    by_hand = np.empty((len(traits), len(bounds) - 1))
    for draw in range(len(traits)):
        routine.log_likelihood(model, traits[draw], bounds, nodes, actions, by_hand[draw])
    return by_hand


def _scores(model: Any, play: Play, traits: np.ndarray, first_held_out: np.ndarray) -> np.ndarray:
    """[participant, candidate, 2]: for the fitted and the held-out hands. The kernels let threads run side by side."""
    score = _routine_scores if isinstance(model, routine.Model) else _habit_scores

    def of_person(person: int) -> np.ndarray:
        first, last = play.first_hands[person : person + 2]
        by_hand = score(model, traits[person], play.bounds[first : last + 1], play.nodes, play.actions)
        return np.column_stack(
            [part.sum(axis=1) for part in np.split(by_hand, [first_held_out[person] - first], axis=1)]
        )

    with ThreadPoolExecutor(joblib.cpu_count()) as threads:
        return np.array(list(threads.map(of_person, range(len(traits)))))


def fit_model(name: str, play: Play, seed: int, hold_out: bool = False, task: str = "") -> Posterior:
    """The posterior of `MODELS[name]`, on each trait's normal scale."""
    free = [TRAITS[trait] for trait in MODELS[name]]
    first_held_out = play.first_held_out() if hold_out else play.first_hands[1:]

    def likelihood(draws: np.ndarray) -> np.ndarray:
        traits = np.tile([float(trait.median) for trait in TRAITS.values()], (*draws.shape[:2], 1))
        traits[:, :, HABIT] = 0
        for index, (label, trait) in enumerate(zip(MODELS[name], free)):
            traits[:, :, list(TRAITS).index(label)] = trait.from_normal(draws[:, :, index])
        if name != "fixed route":
            return _scores(
                (routine if name == "routine" else human).model(*play.variants), play, traits, first_held_out
            )
        # Which route is a participant's own is unknown: each has half the prior weight.
        models = (_fixed_route_model(play.variants, route) for route in range(2))
        first, second = (_scores(model, play, traits, first_held_out).cumsum(axis=2) for model in models)
        return np.diff(np.logaddexp(first, second) - np.log(2), axis=2, prepend=0)

    means = np.array([trait.to_normal(trait.median) for trait in free])
    spreads = np.array([max(trait.spread, LEAST_PRIOR_SPREAD) for trait in free])
    return fit_hierarchy(likelihood, play.group, means, spreads, seed, task or f"Fitting the {name} model")
