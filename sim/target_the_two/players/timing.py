"""How time bears on play: a hand's limit, and the traits of haste. docs/explanation/players.md has the equations."""

import math
from typing import Any, NamedTuple

import numpy as np

from sim.support import streams
from sim.support.kernels import inlined
from sim.target_the_two.players.traits import CAUTION, DRIFT, FIRST_PAUSE, HASTE, HURRY, PACE, PLANNING, TRAITS

NO_ACTION = -1  # the only row of a hand whose time ran out before anything was done
PACES_IN_A_HAND = 8  # a player who has this many times their pace for a hand sees no need to hurry
USUAL_PACE = TRAITS["pace"].median  # at which a player searches as deep as their `planning` says
DRIFT_KEPT = 0.8  # the correlation of the drift in one hand with that in the next


class Timing(NamedTuple):
    limits: np.ndarray  # [member or pair, hand], in ms; infinite where there is none
    tempo: np.ndarray  # [member, hand]: the factor that drift puts on each time


@inlined
def is_too_late(elapsed: Any, limit: float) -> Any:
    """As on the server, an action at the very moment of the limit is not made. `elapsed` may be an array."""
    return elapsed >= limit


@inlined
def stretch(traits: np.ndarray, is_first_attempt: bool, was_refused: bool) -> float:
    """The factor on the time of a hand's first attempt, and on that of the action after a violation."""
    if is_first_attempt:
        return 1.0 + traits[FIRST_PAUSE]
    return 1.0 + traits[CAUTION] if was_refused else 1.0


@inlined
def mark_if_empty(
    first_row: int, row: int, node: int, nodes: np.ndarray, actions: np.ndarray, times: np.ndarray
) -> int:
    """Give a hand without any action one row, so that it does not vanish. Returns the next free row."""
    if row > first_row:
        return row
    nodes[row], actions[row], times[row] = node, NO_ACTION, np.nan
    return row + 1


def in_haste(traits: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """The traits, as [member, phase, trait], with which people play under each phase's limit in ms."""
    if not traits[:, :, [HURRY, HASTE]].any():
        return traits
    hasty = traits.copy()
    share_of_enough = np.minimum(limits / (PACES_IN_A_HAND * traits[:, :, PACE]), 1)
    hasty[:, :, PACE] *= share_of_enough ** traits[:, :, HURRY]
    share_of_search = (hasty[:, :, PACE] / USUAL_PACE) ** traits[:, :, HASTE]
    hasty[:, :, PLANNING] += (traits[:, :, PLANNING] - 1) * (share_of_search - 1)
    return hasty


def drifting_tempo(traits: np.ndarray, phases: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """[member, hand]. Its logarithm is an autoregression from hand to hand, whose SD is the member's `drift`."""
    if not traits[:, :, DRIFT].any():
        return np.ones(phases.shape)
    levels = streams.normals(keys, phases.shape[1])
    for hand in range(1, phases.shape[1]):
        levels[:, hand] = DRIFT_KEPT * levels[:, hand - 1] + math.sqrt(1 - DRIFT_KEPT**2) * levels[:, hand]
    return np.exp(levels * np.take_along_axis(traits[:, :, DRIFT], phases, axis=1))
