"""The models that `ttt fit` compares. All are the simulator's own kernels, some with parts switched off."""

from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache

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


Kernels = human.Model | routine.Model


def _fixed_route_model(variants: tuple[Rules, ...], route: int) -> human.Model:
    """A player who knows one route perfectly, follows it wherever Target is on it, and elsewhere plays well."""
    game, full = tables(*variants), human.model(*variants)
    is_on_route = full.routine[:, :, route].any(axis=1, keepdims=True)
    cost = np.where(is_on_route, game.route_cost[route], game.cost)
    extra = np.where(game.cost < NEVER, np.minimum(cost - cost.min(axis=1, keepdims=True), 10 * SIXTHS), 0) / SIXTHS
    return full._replace(plan=np.repeat(extra[:, :, None], human.DEPTHS, axis=2))


def _without_idle_forgetting(model: human.Model) -> human.Model:
    """Where forgetting the covered cards would change no move's chance, the likelihood need not try it."""
    is_idle = np.ones(len(model.glance), bool)
    for table in (model.plan, model.routine):
        is_idle &= (table[model.glance] == table[model.knowledge]).all(axis=(1, 2))
    return model._replace(glance=np.where(is_idle, model.knowledge, model.glance))


@lru_cache(maxsize=16)
def _kinds_of_player(name: str, variants: tuple[Rules, ...]) -> list[Kernels]:
    """The tables of a model. A fixed route has two sets, because we do not know which route is a participant's."""
    if name == "fixed route":
        return [_without_idle_forgetting(_fixed_route_model(variants, route)) for route in range(2)]
    thinking = _without_idle_forgetting(human.model(*variants))
    return [routine.model(*variants)._replace(thinking=thinking) if name == "routine" else thinking]


def _scores(model: Kernels, play: Play, traits: np.ndarray, first_held_out: np.ndarray) -> np.ndarray:
    """Log-likelihoods as [participant, candidate, 2]: of the fitted hands, and of those that are held out."""

    def of_person(person: int) -> np.ndarray:
        first, last = play.first_hands[person : person + 2]
        recorded = play.bounds[first : last + 1], play.nodes, play.actions
        if isinstance(model, routine.Model):
            by_hand = routine_scores(model, traits[person], *recorded)
        else:
            by_hand = habit_scores(model, traits[person], *recorded)
        fitted = first_held_out[person] - first
        return np.column_stack([by_hand[:, :fitted].sum(axis=1), by_hand[:, fitted:].sum(axis=1)])

    with ThreadPoolExecutor(joblib.cpu_count()) as threads:  # the kernels let threads run side by side
        return np.array(list(threads.map(of_person, range(len(traits)))))


def _mixed(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The scores of someone who is either of two kinds of player, with half the prior weight on each."""
    fitted = np.logaddexp(first[:, :, 0], second[:, :, 0]) - np.log(2)
    whole = np.logaddexp(first.sum(axis=2), second.sum(axis=2)) - np.log(2)
    return np.stack([fitted, whole - fitted], axis=2)


def fit_model(
    name: str, play: Play, seed: int, *, hold_out: bool = False, quick: bool = False, task: str = ""
) -> Posterior:
    """The posterior of the traits `MODELS[name]`, each on its normal scale."""
    free = [TRAITS[trait] for trait in MODELS[name]]
    first_held_out = play.first_held_out() if hold_out else play.first_hands[1:]
    defaults = np.array([float(trait.median) for trait in TRAITS.values()])
    defaults[HABIT] = 0  # for the models that have none

    def likelihood(draws: np.ndarray) -> np.ndarray:
        traits = np.tile(defaults, (*draws.shape[:2], 1))
        for index, label in enumerate(MODELS[name]):
            traits[:, :, list(TRAITS).index(label)] = TRAITS[label].from_normal(draws[:, :, index])
        scores = [_scores(model, play, traits, first_held_out) for model in _kinds_of_player(name, play.variants)]
        return scores[0] if len(scores) == 1 else _mixed(*scores)

    means = np.array([trait.to_normal(trait.median) for trait in free])
    spreads = np.array([max(trait.spread, LEAST_PRIOR_SPREAD) for trait in free])
    return fit_hierarchy(likelihood, play.group, means, spreads, seed, task or f"Fitting the {name} model", quick)
