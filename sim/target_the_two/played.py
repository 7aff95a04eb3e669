"""Play as arrays, before it becomes a log."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sim.target_the_two.game.tables import PEEK, SOLVED, Tables


class Played(NamedTuple):
    lengths: np.ndarray  # [member or pair, hand]; 0 once they have left
    nodes: np.ndarray  # these three are by row
    actions: np.ndarray
    times: np.ndarray

    def rows(self, lengths: np.ndarray, chosen: np.ndarray) -> "Played":
        return Played(lengths, self.nodes[chosen], self.actions[chosen], self.times[chosen])

    def while_there(self, there: np.ndarray) -> "Played":
        return self.rows(self.lengths * there, np.repeat(there.ravel(), self.lengths.ravel()))

    def moves_over_par(self, game: Tables, openings: np.ndarray) -> np.ndarray:
        """Infinite for a hand that was not solved."""
        ends, after = self.lengths.cumsum(), game.next_node[self.nodes, self.actions]
        is_move = (after != self.nodes) & (self.actions != PEEK)
        moves = np.add.reduceat(is_move, ends - self.lengths.ravel(), dtype=np.int64)
        return np.where(after[ends - 1] == SOLVED, moves, np.inf).reshape(openings.shape) - game.par[openings]


def filled_by(kernel: Callable[..., int], shape: tuple[int, ...], max_actions: int) -> Played:
    """`kernel` takes the arrays to fill, and returns the number of rows, or -1 if it needs more room."""
    lengths = np.empty(shape, np.int64)
    room = 16 * lengths.size + max_actions + 1
    while True:
        columns = np.empty(room, np.int32), np.empty(room, np.int8), np.empty(room)
        if (rows := kernel(lengths, *columns)) >= 0:
            return Played(lengths, *(column[:rows] for column in columns))
        room *= 3
