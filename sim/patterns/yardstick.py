"""The fewest free swaps from a grid to a winning one.

Reaching one goal takes 12 minus the number of cycles in the permutation between them. A swap within a cycle
splits it, and any other joins two, so each swap changes the distance to each goal by exactly one.
"""

import numpy as np

from sim.patterns.rules import CARDS, FAMILIES, GOALS
from sim.support.kernels import kernel

# [family, card, goal]: the place where the card belongs. With goals last, the processor takes many in one step.
_BY_GOAL = np.pad(GOALS.argsort(axis=1), ((0, 0), (1, 0))).reshape(len(FAMILIES), -1, CARDS + 1)
HOMES = np.ascontiguousarray(_BY_GOAL.transpose(0, 2, 1), np.uint8)


# These loop to len(grid): with the constant CARDS, the compiler would spend 15 s on unrolling them.
@kernel
def _swaps_to_each_goal(grid: np.ndarray, homes: np.ndarray) -> np.ndarray:
    """Fill each place in turn with the card that belongs there. Each such swap splits a cycle, so none is wasted."""
    belongs, swaps = np.empty((CARDS, homes.shape[1]), np.uint8), np.zeros(homes.shape[1], np.uint8)
    for at in range(len(grid)):
        card = grid[at]
        for goal in range(len(swaps)):
            belongs[at, goal] = homes[card, goal]
    for at in range(len(grid)):
        for later in range(at + 1, len(grid)):
            for goal in range(len(swaps)):
                here, there = belongs[at, goal], belongs[later, goal]
                is_wanted = there == np.uint8(at)
                belongs[later, goal] = here if is_wanted else there
                swaps[goal] += is_wanted
    return swaps


@kernel
def distances(grid: np.ndarray, families: np.ndarray, after: np.ndarray) -> int:
    """The distance to the nearest goal in some `families` of HOMES. Fills `after` with the same after each swap."""
    after[:] = CARDS
    best, cycle = CARDS, np.empty(CARDS, np.int64)
    for family in range(len(families)):
        homes = families[family]
        swaps = _swaps_to_each_goal(grid, homes)
        for goal in range(len(swaps)):
            best = min(best, swaps[goal])
        for goal in range(len(swaps)):
            distance = swaps[goal]
            if distance > best + 1:
                continue
            cycle[:] = -1
            for start in range(len(grid)):
                at = start
                while cycle[at] < 0:
                    cycle[at] = start
                    at = homes[grid[at], goal]
            for here in range(len(grid)):
                for there in range(len(grid)):
                    after[here, there] = min(after[here, there], distance + (-1 if cycle[here] == cycle[there] else 1))
    return best


@kernel
def fewest_swaps(grids: np.ndarray) -> np.ndarray:
    after, fewest = np.empty((CARDS, CARDS), np.int64), np.empty(len(grids), np.int64)
    for index in range(len(grids)):
        fewest[index] = distances(grids[index], HOMES, after)
    return fewest
