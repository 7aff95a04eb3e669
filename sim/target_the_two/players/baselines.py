"""Players in plain Python: the baselines, and what a user's own player is given."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from sim.support.errors import InputError, quoted, suggest
from sim.target_the_two.game.partners import History
from sim.target_the_two.game.rules import ACTIONS, MOVES, PLACES, ROUTES, Rules
from sim.target_the_two.game.solver import NEVER
from sim.target_the_two.game.tables import SOLVED, Tables, tables

TRIES = 60  # a player who chooses evenly among five moves then shows them all, but for one time in 100,000


class View(NamedTuple):
    """All that a participant can know when choosing an action."""

    hand: int  # from 1
    moves: int  # made so far in this hand
    position: str  # "color" or "number"
    card: str  # the active card
    target: str
    up: str
    known: dict[str, str | None]  # by place, for a player who forgets nothing
    legal: tuple[str, ...]  # the allowed moves
    situation: int  # numbers the state of knowledge
    rules: Rules
    history: History = ()  # in a pair: the deal and each move of this hand, with the cards that were then in sight

    @property
    def partner_move(self) -> str | None:
        """In a pair, the partner's last move of this hand."""
        return self.history[-1].move if self.history else None


class Player(Protocol):
    """One participant, who lasts through all of their hands."""

    def act(self, view: View, rng: np.random.Generator) -> str: ...


class Even:
    """Makes any of its `moves`, each as likely as the others."""

    def moves(self, view: View) -> Sequence[str]:
        raise NotImplementedError

    def act(self, view: View, rng: np.random.Generator) -> str:
        moves = self.moves(view)
        return moves[int(rng.integers(len(moves)))]


class Random(Even):
    """Makes any legal move."""

    def moves(self, view: View) -> Sequence[str]:
        return view.legal


class Optimal(Even):
    """Plays perfectly with hidden cards: no regret, and par on average."""

    def moves(self, view: View) -> Sequence[str]:
        return cheapest(tables(view.rules).cost[view.situation])


class FixedRoute(Optimal):
    """Takes one route whenever there are two, like Egidi and Narduzzo's strongly routinised players."""

    def __init__(self, route: str) -> None:
        self.route = ROUTES.index(route)
        self.has_choice = False

    def moves(self, view: View) -> Sequence[str]:
        if view.moves == 0:
            self.has_choice = view.rules.has_two_routes(view.target)
        if not self.has_choice:
            return super().moves(view)
        return cheapest(tables(view.rules).route_cost[self.route, view.situation])


def cheapest(cost: np.ndarray) -> list[str]:
    return [MOVES[at] for at in np.flatnonzero(cost == cost.min())]


BASELINES: dict[str, Callable[[], Player]] = {
    "optimal": Optimal,
    "random": Random,
    **{f"route_{route}": partial(FixedRoute, route) for route in ROUTES},
}


def view_of(rules: Rules, situation: int, hand: int, moves: int) -> View:
    game = tables(rules)
    cards, position = game.knowledges[situation]
    known = dict(zip(PLACES, cards))
    legal = tuple(move for move, cost in zip(MOVES, game.cost[situation].tolist()) if cost < NEVER)
    in_sight = (str(known[place]) for place in (position, "target", "up"))
    card, target, up = in_sight
    return View(hand, moves, position, card, target, up, known, legal, situation, rules)


def first_states(game: Tables) -> np.ndarray:
    """Of each set of rules, the number of its first state of knowledge."""
    return np.array([game.knowledge[game.variant == index].min() for index in range(len(game.variants))], int)


def numbered(player: Player, action: str) -> int:
    if action not in ACTIONS:
        raise InputError(f"{type(player).__name__}.act returned {quoted(action)}. {suggest(action, ACTIONS)}")
    return ACTIONS.index(action)


def chosen_moves(make_player: Callable[[], Player], game: Tables, states: np.ndarray) -> np.ndarray:
    """[state of knowledge, move]: the moves that a player makes when it meets one of `states` afresh."""
    chosen, rng, firsts = game.cost < NEVER, np.random.default_rng(0), first_states(game)
    for state, variant in zip(states.tolist(), np.searchsorted(firsts, states, "right") - 1):
        view, player = view_of(game.variants[variant], state - firsts[variant], 1, 0), make_player()
        made = player.moves(view) if isinstance(player, Even) else [player.act(view, rng) for _ in range(TRIES)]
        numbers = {numbered(player, action) for action in made}
        if (legal := np.array([at in numbers and move in view.legal for at, move in enumerate(MOVES)])).any():
            chosen[state] = legal
    return chosen


def play(
    game: Tables,
    make_player: Callable[[], Player],
    starts: np.ndarray,
    keys: np.ndarray,
    max_moves: int,
    max_actions: int,
) -> tuple[np.ndarray, ...]:
    """Play each participant's hands. Returns each hand's length, and each row's node, action and time."""
    lengths = np.zeros(starts.shape, np.int64)
    nodes, actions = [], []
    first_knowledge = first_states(game).tolist()
    for person, key in enumerate(keys):
        player, rng = make_player(), np.random.default_rng(int(key))
        for hand, node in enumerate(starts[person]):
            moves, rules, first = 0, game.rules_at(node), first_knowledge[game.variant[node]]
            while node != SOLVED and moves < max_moves and lengths[person, hand] < max_actions:
                action = player.act(view_of(rules, int(game.knowledge[node]) - first, hand + 1, moves), rng)
                nodes.append(node)
                actions.append(numbered(player, action))
                moves += rules.is_move(game.states[node], action)
                lengths[person, hand] += 1
                node = game.next_node[node, actions[-1]]
    return lengths, np.array(nodes, np.int32), np.array(actions, np.int8), np.full(len(nodes), np.nan)
