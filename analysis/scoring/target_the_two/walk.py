"""Follow each hand's actions through the game's tables."""

from typing import NamedTuple

import numpy as np

from sim.target_the_two.game.rules import ACTIONS, VIOLATIONS
from sim.target_the_two.game.tables import PASS, PEEK, SOLVED, Tables

# The kinds of action that are counted: a move other than a pass, each violation, a pass and a peek.
_MOVE, _PASS, _PEEK = 0, len(VIOLATIONS) + 1, len(VIOLATIONS) + 2
_KINDS = _PEEK + 1
_LEGAL_KINDS = np.array([{PASS: _PASS, PEEK: _PEEK}.get(action, _MOVE) for action in range(len(ACTIONS))], np.int8)


class Walk(NamedTuple):
    nodes: np.ndarray  # before each row; SOLVED once its hand has ended
    violation: np.ndarray  # of each row: 0, or 1 + index in VIOLATIONS
    final: np.ndarray  # each hand's last node
    regret: np.ndarray  # of each hand, in sixths of a move
    counts: np.ndarray  # [kind, hand]


def walk(game: Tables, first_nodes: np.ndarray, starts: np.ndarray, actions: np.ndarray) -> Walk:
    nodes, final = _walk_together(game.next_node, first_nodes, starts, actions)
    cells = np.multiply(nodes, len(ACTIONS), dtype=np.intp) + actions
    violation, regret = game.violation.take(cells), np.add.reduceat(game.regret.take(cells), starts, dtype=np.int32)
    return Walk(nodes, violation, final, regret, count_kinds(actions, violation, starts))


def _walk_together(
    next_node: np.ndarray, first_nodes: np.ndarray, starts: np.ndarray, actions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """All hands advance at once, so the loop is as long as the longest hand."""
    nodes, lengths = np.full(len(actions), SOLVED, np.int32), np.diff(starts, append=len(actions))
    rows, ends, current = starts, starts + lengths, first_nodes
    while len(rows):
        nodes[rows] = current
        rows, current = rows + 1, next_node.take(current * len(ACTIONS) + actions.take(rows))
        going = np.flatnonzero((current != SOLVED) & (rows < ends))
        rows, ends, current = rows.take(going), ends.take(going), current.take(going)
    last = starts + lengths - 1
    final = np.where(nodes[last] == SOLVED, SOLVED, next_node[nodes[last], actions[last]])
    return nodes, final


def count_kinds(actions: np.ndarray, violation: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """How often each hand has each kind of action, as [kind, hand]."""
    cells = np.repeat(np.arange(len(starts)) * _KINDS, np.diff(starts, append=len(actions)))
    cells += violation + _LEGAL_KINDS.take(actions)  # a pass or a peek is never a violation
    return np.bincount(cells, minlength=len(starts) * _KINDS).reshape(-1, _KINDS).T


def named_counts(counts: np.ndarray) -> dict[str, np.ndarray]:
    """The counts of hands.csv."""
    return {
        "moves": counts[_MOVE] + counts[_PASS],
        "passes": counts[_PASS],
        "violations": counts[1:_PASS].sum(axis=0),
        **{f"violations_{name}": counts[1 + index] for index, name in enumerate(VIOLATIONS)},
        "peeks": counts[_PEEK],
    }
