"""Exact solvers over a table of next nodes.

Values are whole sixths of a move: a state of knowledge holds 1, 2 or 6 equally likely boards, so every
expectation is such a number, and best moves tie exactly.
"""

import numpy as np

SIXTHS = 6
NEVER = 1e9


def look_ahead(next_node: np.ndarray, allowed: np.ndarray, state: np.ndarray, value: np.ndarray) -> np.ndarray:
    """The cost of each move in each state: one move, plus the mean `value` of where it leads.

    `state` numbers the nodes that the player cannot tell apart alike. A next node of -1 is the goal.
    """
    after = np.append(value[state], 0.0)[next_node]
    totals = np.stack([np.bincount(state, column) for column in np.where(allowed, after, NEVER).T], axis=1)
    return np.minimum(SIXTHS + totals / np.bincount(state)[:, None], NEVER)


def chance_of_ending(next_node: np.ndarray, best: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """From each node, the chance that the goal is reached from a node that `counts`, if `best` moves tie evenly."""
    chance = np.zeros(len(next_node))
    while True:
        after = np.where(next_node < 0, counts[:, None], chance[next_node])
        updated = (after * best).sum(axis=1) / best.sum(axis=1)
        if np.array_equal(updated, chance):
            return chance
        chance = updated


def solve(next_node: np.ndarray, allowed: np.ndarray, state: np.ndarray) -> np.ndarray:
    """The expected sixths to the goal after each move, under best play (value iteration)."""
    value = np.zeros(state.max() + 1)
    while True:
        cost = look_ahead(next_node, allowed, state, value)
        if np.array_equal(cost.min(axis=1), value):
            return cost
        value = cost.min(axis=1)
