"""The game for two: what each member can know, and an agreed way to play that loses nothing against the solitaire."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

import numpy as np

from sim.target_the_two.game.rules import MOVES, PLACES, POSITIONS, ROUTES, Rules, State, exchanged
from sim.target_the_two.game.tables import SOLVED, tables

MASKS = 1 << len(PLACES)  # sets of places whose cards a member knows, with a bit for each


class Sight(NamedTuple):
    """What a member sees after a move by either of the two, or at the deal."""

    move: str | None
    target: str
    up: str
    card: str  # their own


History = tuple[Sight, ...]


def sight(move: str | None, state: State, place: str) -> Sight:
    return Sight(move, state.target, state.up, state.board[PLACES.index(place)])


def _mask(known: list[bool] | tuple[bool, ...]) -> int:
    return sum(is_known << at for at, is_known in enumerate(known))


def in_sight(rules: Rules, place: str) -> int:
    return _mask([rules.open or name in ("target", "up", place) for name in PLACES])


@cache
def moved_masks() -> np.ndarray:
    """[mover's position, move, mask]: what is known of a card moves with it, since both see every move."""
    masks = [tuple(bool(mask >> at & 1) for at in range(len(PLACES))) for mask in range(MASKS)]
    return np.array([[[_mask(exchanged(m, place, move)) for m in masks] for move in MOVES] for place in POSITIONS])


class Beliefs(NamedTuple):
    """The boards that a member cannot tell apart. A board is a node of the same rules with open cards."""

    variants: tuple[Rules, ...]  # those open rules
    board: np.ndarray  # [node of the real rules]
    belief: np.ndarray  # [board, mask] -> a number that depends on the known cards alone
    examples: np.ndarray  # [belief] -> one of its boards

    def mean(self, values: np.ndarray) -> np.ndarray:
        """From values by board to their means by belief."""
        boards, masks = np.nonzero(self.belief >= 0)
        sums = np.zeros((len(self.examples), *values.shape[1:]))
        np.add.at(sums, self.belief[boards, masks], values[boards])
        return (sums.T / np.bincount(self.belief[boards, masks])).T


@lru_cache(maxsize=16)
def beliefs(*variants: Rules) -> Beliefs:
    opened = tuple(replace(rules, open=True) for rules in variants)
    game, plain = tables(*variants), tables(*opened)
    numbers = {key: number for number, key in enumerate(zip(plain.variant.tolist(), plain.states))}
    belief, found = np.full((len(numbers), MASKS), -1, np.int32), dict[tuple, int]()
    for (variant, state), board in numbers.items():
        least = in_sight(replace(variants[variant], open=False), state.position)
        for mask in (mask for mask in range(MASKS) if mask & least == least):
            cards = tuple(card if mask >> at & 1 else None for at, card in enumerate(state.board))
            belief[board, mask] = found.setdefault((variant, state.position, cards), len(found))
    examples = np.empty(len(found), int)
    examples[belief[belief >= 0]] = np.nonzero(belief >= 0)[0]
    return Beliefs(
        opened, np.array([numbers[key] for key in zip(game.variant.tolist(), game.states)]), belief, examples
    )


Case = tuple[int, History, History]  # a node, with all that Color and Number have seen on the way to it
Agreement = dict[tuple[str, History], str]  # the move of the member at a place


@cache
def agreement(rules: Rules, route: str | None = None) -> Agreement:
    """Moves that are the solitaire's best on every deal, though each follows from one member's own history alone.

    With `route`, they are the best along that route. An opening for which no such way exists is left out.
    """
    game, found = tables(rules), Agreement()

    def agree(cases: list[Case], cost: np.ndarray) -> Agreement | None:
        """For the deals that fit one public history."""
        place, alike = game.states[cases[0][0]].position, defaultdict[History, list[Case]](list)
        for case in cases:
            alike[case[1] if place == POSITIONS[0] else case[2]].append(case)
        costs = [cost[game.knowledge[[case[0] for case in own]]] for own in alike.values()]
        for moves in product(*(np.flatnonzero((own == own.min(axis=1)[:, None]).all(axis=0)) for own in costs)):
            chosen: Agreement = {(place, history): MOVES[move] for history, move in zip(alike, moves)}
            for branch in _branches(rules, zip(alike.values(), map(int, moves))):
                if (rest := agree(branch, cost)) is None:
                    break
                chosen |= rest
            else:
                return chosen
        return None

    openings = defaultdict[tuple[str, str], list[Case]](list)
    for node in game.start.tolist():
        state = game.states[node]
        openings[state.target, state.up].append((node, (sight(None, state, "color"),), (sight(None, state, "number"),)))
    for (target, _), cases in openings.items():
        cost = game.route_cost[ROUTES.index(route)] if route and rules.has_two_routes(target) else game.cost
        found |= agree(cases, cost) or {}
    return found


def _branches(rules: Rules, choices: Iterable[tuple[list[Case], int]]) -> list[list[Case]]:
    """The unsolved cases after the moves, parted by what both members then see."""
    game, branches = tables(rules), defaultdict(list)
    for cases, move in choices:
        for node, of_color, of_number in cases:
            if (after := int(game.next_node[node, move])) != SOLVED:
                color, number = (sight(MOVES[move], game.states[after], place) for place in POSITIONS)
                branches[color[:3]].append((after, (*of_color, color), (*of_number, number)))
    return list(branches.values())
