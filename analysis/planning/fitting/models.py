"""The models that `ttt fit` compares. All are the simulator's own kernels, some with parts switched off."""

from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from typing import Any

import joblib
import numpy as np

from analysis.planning.fitting.hierarchy import Posterior, fit_hierarchy
from analysis.scoring.target_the_two.likelihood import habit_scores, routine_scores
from analysis.scoring.target_the_two.play import Play
from sim.target_the_two.game.rules import Rules
from sim.target_the_two.game.solver import NEVER, SIXTHS
from sim.target_the_two.game.tables import tables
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


@lru_cache(maxsize=8)
def _fixed_route_model(variants: tuple[Rules, ...], route: int) -> human.Model:
    """A player who knows one route perfectly, follows it wherever Target is on it, and elsewhere plays well."""
    game, full = tables(*variants), human.model(*variants)
    cost = np.where(full.routine[:, :, route].any(axis=1, keepdims=True), game.route_cost[route], game.cost)
    extra = np.where(game.cost < NEVER, np.minimum(cost - cost.min(axis=1, keepdims=True), 10 * SIXTHS), 0) / SIXTHS
    return full._replace(plan=np.repeat(extra[:, :, None], human.DEPTHS, axis=2))


def _scores(model: Any, play: Play, traits: np.ndarray, first_held_out: np.ndarray) -> np.ndarray:
    """[participant, candidate, 2]: for the fitted and the held-out hands. The kernels let threads run side by side."""
    score = routine_scores if isinstance(model, routine.Model) else habit_scores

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
