"""The fewest free swaps from a grid to a winning one.

Reaching one goal takes 12 minus the number of cycles in the permutation between them. A swap within a cycle
splits it, and any other joins two, so each swap changes the distance to each goal by exactly one.
"""

import numpy as np

from sim.patterns.rules import CARDS, GOALS
from sim.support.kernels import kernel

# For each goal, the place where each card belongs.
HOMES = np.pad(GOALS.argsort(axis=1), ((0, 0), (1, 0))).astype(np.uint8)


@kernel
def distances(grid: np.ndarray, homes: np.ndarray, after: np.ndarray) -> int:
    """The distance to the nearest of the goals `homes`. Fills `after` with the same after each swap of two places."""
    after[:] = CARDS
    best, cycle = CARDS, np.empty(CARDS, np.int64)
    cards = grid.astype(np.uint8)  # an unsigned index is quicker
    for goal in range(len(homes)):
        # A quick lower bound: a misplaced card costs 3/6 of a swap in a cycle of two, and at least 4/6 in a longer one.
        sixths = 0
        for at in range(CARDS):
            home = homes[goal, cards[at]]
            sixths += (home != at) * (4 - (homes[goal, cards[home]] == at))
        if sixths > 6 * (best + 1):
            continue
        distance, seen = CARDS, 0
        for start in range(CARDS):
            distance -= not seen >> start & 1
            at = start
            while not seen >> at & 1:
                seen |= 1 << at
                cycle[at] = start
                at = homes[goal, cards[at]]
        if distance <= best + 1:
            best = min(best, distance)
            for here in range(CARDS):
                for there in range(CARDS):
                    after[here, there] = min(after[here, there], distance + (-1 if cycle[here] == cycle[there] else 1))
    return best


@kernel
def fewest_swaps(grids: np.ndarray) -> np.ndarray:
    after, fewest = np.empty((CARDS, CARDS), np.int64), np.empty(len(grids), np.int64)
    for index in range(len(grids)):
        fewest[index] = distances(grids[index], HOMES, after)
    return fewest
