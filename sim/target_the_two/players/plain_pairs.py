"""Players in plain Python as members of a pair."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from sim.support.own_players import MakePlayer
from sim.target_the_two.game import partners
from sim.target_the_two.game.rules import ACTIONS, MOVES, PLACES, POSITIONS, ROUTES, Rules, State
from sim.target_the_two.game.tables import SOLVED, Tables, tables
from sim.target_the_two.players.baselines import Even, Random, cheapest
from sim.target_the_two.players.plain_play import Member, Record
from sim.target_the_two.players.protocol import View, first_states, view_of


class Partner(Even):
    """Keeps to the agreed best play, perhaps along one route. Where there is none, does what is best on average."""

    def __init__(self, route: str | None = None) -> None:
        self.route = route

    def moves(self, view: View) -> Sequence[str]:
        rules = view.rules
        route = self.route if rules.has_two_routes(view.history[0].target) else None
        if not rules.open and (move := partners.agreement(rules, route).get((view.position, view.history))):
            return [move]
        return cheapest(_mean_cost(rules, route, view.position, tuple(view.known.values())))


@cache
def _mean_cost(rules: Rules, route: str | None, position: str, known: tuple[str | None, ...]) -> np.ndarray:
    game = tables(rules)
    cost = game.open_route_cost[ROUTES.index(route)] if route else game.open_cost
    fitting = [board for board in rules.boards if all(seen in (None, card) for seen, card in zip(known, board))]
    return cost[[_a_node(rules)[State(board, position)] for board in fitting]].mean(axis=0)


@cache
def _a_node(rules: Rules) -> dict[State, int]:
    return {state: node for node, state in enumerate(tables(rules).states)}


BASELINES: dict[str, MakePlayer] = {
    "optimal": Partner,
    "random": Random,
    **{f"route_{route}": partial(Partner, route) for route in ROUTES},
}


def play(
    game: Tables,
    players: Sequence[Member],
    members: np.ndarray,
    starts: np.ndarray,
    limits: np.ndarray,
    max_moves: int,
    max_actions: int,
) -> tuple[np.ndarray, ...]:
    """As `pairs.play`. Returns each hand's length, and each row's node, action and time."""
    lengths, record, firsts = np.zeros(starts.shape, np.int64), Record(), first_states(game)
    for hand, pair in np.ndindex(starts.shape[::-1]):
        node, moves = int(starts[pair, hand]), 0
        rules, first = game.rules_at(node), firsts[game.variant[node]]
        masks = in_sight = np.array([partners.in_sight(rules, place) for place in POSITIONS])
        seen = [[partners.sight(None, game.states[node], place)] for place in POSITIONS]
        record.begin_hand(float(limits[pair, hand]))
        while node != SOLVED and moves < max_moves and record.length < max_actions:
            state, place = game.states[node], game.position[node]
            known = {
                name: card if masks[place] >> at & 1 else None
                for at, (name, card) in enumerate(zip(PLACES, state.board))
            }
            view = view_of(rules, int(game.glance[node] - first), hand + 1, moves)
            view = view._replace(known=known, history=tuple(seen[place]))
            action = record.attempt(players[members[pair, hand, place]], view, node)
            if action is None:
                break
            if rules.is_move(state, ACTIONS[action]):
                moves, masks = moves + 1, partners.moved_masks()[place, action, masks] | in_sight
                for own, side in zip(seen, POSITIONS):
                    own.append(partners.sight(MOVES[action], rules.step(state, MOVES[action]), side))
            node = game.next_node[node, action]
        lengths[pair, hand] = record.length
    return lengths, *record.arrays()
