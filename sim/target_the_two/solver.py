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


def solve(next_node: np.ndarray, allowed: np.ndarray, state: np.ndarray) -> np.ndarray:
    """The expected sixths to the goal after each move, under best play (value iteration)."""
    value = np.zeros(state.max() + 1)
    while True:
        cost = look_ahead(next_node, allowed, state, value)
        if np.array_equal(cost.min(axis=1), value):
            return cost
        value = cost.min(axis=1)
