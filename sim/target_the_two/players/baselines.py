"""The baselines, which are players in plain Python; and the moves that any such player stands for as a strategy."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from sim.support.own_players import MakePlayer
from sim.target_the_two.game.rules import MOVES, ROUTES
from sim.target_the_two.game.solver import NEVER
from sim.target_the_two.game.tables import Tables, tables
from sim.target_the_two.players.protocol import Player, View, first_states, view_of

TRIES = 60  # a player who chooses evenly among five moves then shows them all, but for one time in 100,000
MEANT_FROM = 0.5  # a move with less than this share of the likeliest move's chance is an error, and not the strategy


class Even:
    """Makes any of its `moves`, each as likely as the others."""

    def moves(self, view: View) -> Sequence[str]:
        raise NotImplementedError

    def probabilities(self, view: View) -> dict[str, float]:
        moves = self.moves(view)
        return dict.fromkeys(moves, 1 / len(moves))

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


BASELINES: dict[str, MakePlayer] = {
    "optimal": Optimal,
    "random": Random,
    **{f"route_{route}": partial(FixedRoute, route) for route in ROUTES},
}


def _meant_moves(player: Player, view: View, rng: np.random.Generator) -> set[str]:
    """The allowed moves that belong to the player's strategy."""
    if not player.gives_chances:
        return {player.act(view, rng) for _ in range(TRIES)} & set(view.legal)
    chances = player.chances(view)
    likeliest = max(chances.get(move, 0) for move in view.legal)
    return {move for move in view.legal if chances.get(move, 0) >= MEANT_FROM * likeliest}


def chosen_moves(make_player: MakePlayer, game: Tables, states: np.ndarray) -> np.ndarray:
    """[state of knowledge, move]: the moves that a player makes when it meets one of `states` afresh."""
    chosen, rng, firsts = game.cost < NEVER, np.random.default_rng(0), first_states(game)
    for state, variant in zip(states.tolist(), np.searchsorted(firsts, states, "right") - 1):
        view = view_of(game.variants[variant], state - int(firsts[variant]), 1, 0)
        if meant := _meant_moves(Player(make_player), view, rng):
            chosen[state] = [move in meant for move in MOVES]
    return chosen
