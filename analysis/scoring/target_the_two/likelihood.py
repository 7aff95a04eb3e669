"""How likely recorded play is under a simulated player. It is the simulator's own kernels that say."""

import numpy as np

from analysis.scoring.target_the_two.play import Play
from sim.support.kernels import kernel
from sim.target_the_two.players import human, routine
from sim.target_the_two.players.traits import FOCUS, HABIT, MEMORY, PASSING, PRACTICE, TRAITS


@kernel
def habit_scores(
    model: human.Model, traits: np.ndarray, bounds: np.ndarray, nodes: np.ndarray, actions: np.ndarray
) -> np.ndarray:
    """One participant's log-likelihoods, by candidate and hand."""
    by_hand = np.empty((len(traits), len(bounds) - 1))
    for draw in range(len(traits)):
        human.log_likelihood(model, traits[draw], bounds, nodes, actions, by_hand[draw])
    return by_hand


@kernel
def routine_scores(
    model: routine.Model, traits: np.ndarray, bounds: np.ndarray, nodes: np.ndarray, actions: np.ndarray
) -> np.ndarray:
    by_hand = np.empty((len(traits), len(bounds) - 1))
    for draw in range(len(traits)):
        routine.log_likelihood(model, traits[draw], bounds, nodes, actions, by_hand[draw])
    return by_hand


def following(prescribed: np.ndarray, focus: np.ndarray, play: Play) -> np.ndarray:
    """Log-likelihoods by `focus` and hand, of a player for whom each move that is not `prescribed` costs one move.

    That player forgets nothing, has no habit and does not learn, so everyone's hands can be scored in one run.
    """
    plan = np.repeat(~prescribed[:, :, None], human.DEPTHS, axis=2).astype(float)
    traits = np.tile([float(trait.median) for trait in TRAITS.values()], (len(focus), 1))
    traits[:, [HABIT, PASSING, PRACTICE]], traits[:, MEMORY], traits[:, FOCUS] = 0, 1, focus
    model = human.model(*play.variants)
    return habit_scores(
        model._replace(plan=plan, glance=model.knowledge), traits, play.bounds, play.nodes, play.actions
    )
