"""Play as arrays, before it becomes a log."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sim.target_the_two.game.tables import PEEK, SOLVED, Tables


class Played(NamedTuple):
    lengths: np.ndarray  # [member or pair, hand]; 0 once they have left
    nodes: np.ndarray  # these three are by row
    actions: np.ndarray  # NO_ACTION indexes the tables as the last action, a peek, which changes nothing
    times: np.ndarray

    def rows(self, lengths: np.ndarray, chosen: np.ndarray) -> "Played":
        return Played(lengths, self.nodes[chosen], self.actions[chosen], self.times[chosen])

    def while_there(self, there: np.ndarray) -> "Played":
        return self.rows(self.lengths * there, np.repeat(there.ravel(), self.lengths.ravel()))

    def moves(self, game: Tables) -> np.ndarray:
        """By member or pair, and hand. Like the next two, it needs every hand to have a row."""
        is_move = (game.next_node[self.nodes, self.actions] != self.nodes) & (self.actions != PEEK)
        firsts = self.lengths.cumsum() - self.lengths.ravel()
        return np.add.reduceat(is_move, firsts, dtype=np.int64).reshape(self.lengths.shape)

    def is_solved(self, game: Tables) -> np.ndarray:
        lasts = self.lengths.cumsum() - 1
        return (game.next_node[self.nodes[lasts], self.actions[lasts]] == SOLVED).reshape(self.lengths.shape)

    def moves_over_par(self, game: Tables, openings: np.ndarray) -> np.ndarray:
        """Infinite for a hand that was not solved."""
        return np.where(self.is_solved(game), self.moves(game), np.inf) - game.par[openings]


def filled_by(kernel: Callable[..., int], shape: tuple[int, ...], max_actions: int) -> Played:
    """`kernel` takes the arrays to fill, and returns the number of rows, or -1 if it needs more room."""
    lengths = np.empty(shape, np.int64)
    room = 16 * lengths.size + max_actions + 1
    while True:
        columns = np.empty(room, np.int32), np.empty(room, np.int8), np.empty(room)
        if (rows := kernel(lengths, *columns)) >= 0:
            return Played(lengths, *(column[:rows] for column in columns))
        room *= 3
