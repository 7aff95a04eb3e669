"""The PATTERNS players. Each gives every swap a merit, and the highest is tried; chance breaks ties."""

import math

import numpy as np

from sim.patterns import rules
from sim.patterns.rules import CARDS, CHIPS, FINISHER, NEIGHBOR, NOBODY, TURN, grid_of
from sim.patterns.traits import FOCUS, GREEDY, HUMAN, INSIGHT, LOOKAHEAD, OVERSIGHT, SLIPS
from sim.patterns.yardstick import HOMES, distances
from sim.support.kernels import inlined, kernel
from sim.support.streams import uniform

SWAPS = np.array([(here, there) for here in range(CARDS) for there in range(here + 1, CARDS)])
DRAWS = 2 * len(SWAPS) + 1  # random numbers set aside for each attempt

# What the player who looks ahead gives for each, in swaps still to make.
CHIP_WORTH, OPENING_WORTH, THREAT_WORTH, WIN_WORTH = 0.15, 0.08, 3.0, 20.0


@inlined
def _family(family: int) -> np.ndarray:
    return HOMES[family : family + 1]


@kernel
def fix_on_family(grid: np.ndarray, traits: np.ndarray, key: np.uint64, draw: int) -> int:
    """With the chance `insight`, a nearest family; otherwise any."""
    family = int(3 * uniform(key, draw))
    if uniform(key, draw + 1) < traits[INSIGHT]:
        after, nearest = np.empty((CARDS, CARDS), np.int64), float(CARDS)
        for candidate in range(3):
            distance = distances(grid, _family(candidate), after) + uniform(key, draw + 2 + candidate)
            if distance < nearest:
                family, nearest = candidate, distance
    return family


@kernel
def _worth(
    state: np.ndarray, settings: np.ndarray, player: int, distance: int, their_distance: int, theirs_after: np.ndarray
) -> float:
    """Of a state at the end of `player`'s turn: progress, chips, and the useful swaps left open to the opponent."""
    worth = CHIP_WORTH * state[CHIPS + player] - distance
    if state[FINISHER] == player:
        return worth + (WIN_WORTH if state[CHIPS + player] else 0.0)
    openings = 0
    for swap in range(len(SWAPS)):
        here, there = SWAPS[swap, 0], SWAPS[swap, 1]
        openings += theirs_after[here, there] < their_distance and rules.judge(state, settings, here, there) <= NEIGHBOR
    return worth - OPENING_WORTH * openings - (THREAT_WORTH if openings and their_distance <= 2 else 0.0)


@kernel
def _look_ahead(state: np.ndarray, settings: np.ndarray, merits: np.ndarray) -> None:
    """Each swap's merit is that of the best way to finish the turn after it."""
    player, shape = state[TURN], (CARDS, CARDS)
    first, second, theirs = np.empty(shape, np.int64), np.empty(shape, np.int64), np.empty(shape, np.int64)
    distances(grid_of(state, player), HOMES, first)
    their_distance = distances(grid_of(state, 1 - player), HOMES, theirs)
    for swap in range(len(SWAPS)):
        here, there, middle = SWAPS[swap, 0], SWAPS[swap, 1], state.copy()
        merits[swap] = -np.inf
        if rules.attempt(middle, settings, here, there) > NEIGHBOR:
            continue
        if middle[FINISHER] != NOBODY or middle[TURN] != player:
            merits[swap] = _worth(middle, settings, player, first[here, there], their_distance, theirs)
            continue
        distances(grid_of(middle, player), HOMES, second)
        for reply in range(len(SWAPS)):
            here, there, end = SWAPS[reply, 0], SWAPS[reply, 1], middle.copy()
            if rules.attempt(end, settings, here, there) <= NEIGHBOR:
                merits[swap] = max(
                    merits[swap], _worth(end, settings, player, second[here, there], their_distance, theirs)
                )


@kernel
def choose(
    state: np.ndarray, settings: np.ndarray, style: int, traits: np.ndarray, family: int, key: np.uint64, draw: int
) -> int:
    """The index in SWAPS of what the player whose turn it is tries."""
    merits, after = np.zeros(len(SWAPS)), np.zeros((CARDS, CARDS), np.int64)
    distance = 0
    if style == LOOKAHEAD:
        _look_ahead(state, settings, merits)
    elif style in (HUMAN, GREEDY):
        distance = distances(grid_of(state, state[TURN]), _family(family) if style == HUMAN else HOMES, after)
    careless = style == HUMAN and uniform(key, draw + 2 * len(SWAPS)) < traits[SLIPS]
    best, best_merit = -1, -np.inf
    for swap in range(len(SWAPS)):
        here, there, luck = SWAPS[swap, 0], SWAPS[swap, 1], uniform(key, draw + swap)
        outcome = rules.judge(state, settings, here, there)
        if outcome > NEIGHBOR and not careless:
            continue
        if style == GREEDY:
            # Line before top before neighbor, for the chips. Without progress chance decides, so it cycles less.
            merit = -after[here, there] - 0.1 * outcome * (after[here, there] < distance) + 1e-6 * luck
        elif style != HUMAN:
            merit = merits[swap] + 1e-6 * luck
        else:
            # Gumbel noise makes the highest merit a softmax draw.
            merit = -traits[FOCUS] * after[here, there] - math.log(-math.log(max(luck, 1e-300)))
            if not rules.are_neighbors(here, there) and uniform(key, draw + len(SWAPS) + swap) < traits[OVERSIGHT]:
                merit -= 1e4  # overlooked: found only if nothing else is allowed
        if merit > best_merit:
            best, best_merit = swap, merit
    return best
