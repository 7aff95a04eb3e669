"""The walk of a very long log, as a kernel."""

import numpy as np

from sim.support.kernels import kernel
from sim.target_the_two.tables import SOLVED


@kernel
def walk_each_hand(
    next_node: np.ndarray,
    violation_at: np.ndarray,
    regret_at: np.ndarray,
    kind_at: np.ndarray,
    first_nodes: np.ndarray,
    bounds: np.ndarray,
    actions: np.ndarray,
    counts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Adds to `counts`, and returns the other fields of `Walk`. The four tables are by node and action."""
    nodes, violation = np.empty(len(actions), np.int32), np.empty(len(actions), np.int8)
    final, regret = np.empty(len(first_nodes), np.int32), np.zeros(len(first_nodes), np.int32)
    for hand, node in enumerate(first_nodes):
        for row in range(bounds[hand], bounds[hand + 1]):
            action = actions[row]
            nodes[row], violation[row] = node, violation_at[node, action]
            regret[hand] += regret_at[node, action]
            counts[kind_at[node, action], hand] += 1
            if node != SOLVED:
                node = next_node[node, action]
        final[hand] = node
    return nodes, violation, final, regret
