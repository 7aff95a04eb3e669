"""The rules and their solutions, compiled into arrays.

A *node* is a state of knowledge paired with the true board. Both openings (Color or Number first) share
the tables; each reaches 5,400 of the nodes.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from sim.target_the_two import rules
from sim.target_the_two.rules import ACTIONS, MOVES, POSITIONS, ROUTES, VIOLATIONS, Knowledge, State
from sim.target_the_two.solver import NEVER, SIXTHS, chance_of_ending, solve

SOLVED = -1
TARGET, PASS, DIRECT, PEEK = (ACTIONS.index(action) for action in ("target", "pass", "direct", "peek"))
DEAL_INDEX = {deal: index for index, deal in enumerate(rules.DEALS)}


@dataclass(frozen=True)
class Tables:
    """Costs are in sixths of a move, with `NEVER` for a forbidden move."""

    states: list[State]  # by node
    knowledges: list[Knowledge]
    start: np.ndarray  # [first position, deal] -> node
    next_node: np.ndarray  # [node, action] -> node, or SOLVED
    violation: np.ndarray  # [node, action] -> 0, or 1 + index in VIOLATIONS
    position: np.ndarray  # [node]
    knowledge: np.ndarray  # [node] -> knowledge
    glance: np.ndarray  # [node] -> the knowledge of a player who remembers nothing
    open_cost: np.ndarray  # [node, move], all cards open
    cost: np.ndarray  # [knowledge, move], cards hidden
    open_route_cost: np.ndarray  # [route, node, move]
    route_cost: np.ndarray  # [route, knowledge, move]
    regret: np.ndarray  # [node, action]; 0 for what is no move
    two_routes: np.ndarray  # [deal]
    optimal: np.ndarray  # [first position, deal], in moves
    par: np.ndarray  # [first position, deal], in moves
    route_length: np.ndarray  # [route, first position, deal], in moves; NaN without two routes
    chance_422: np.ndarray  # [first position, deal]: that a perfect hidden-card player takes 422; NaN likewise

    def best_moves(self, node: int) -> list[str]:
        """The best moves, given what the player has seen."""
        cost = self.cost[self.knowledge[node]]
        return [move for move, value in zip(MOVES, cost) if value == cost.min()]

    def favouring(self, route: str, first: str) -> np.ndarray:
        """The deals on which `route` is the shorter one with open cards."""
        lengths = self.route_length[:, POSITIONS.index(first)]
        index = ROUTES.index(route)
        return np.flatnonzero(lengths[index] < lengths[1 - index])


def _explore() -> tuple[list[tuple[Knowledge, State]], np.ndarray]:
    openings = [State(board, first) for first in POSITIONS for board in rules.BOARDS]
    nodes = [(rules.glance(state), state) for state in openings]
    numbers = {node: number for number, node in enumerate(nodes)}
    next_node = []
    for number, (knowledge, state) in enumerate(nodes):  # the list grows as new nodes are met
        for action in ACTIONS:
            after = rules.step(state, action)
            if after is state:
                next_node.append(number)
            elif after.solved:
                next_node.append(SOLVED)
            else:
                node = (rules.learn(knowledge, state, action), after)
                next_node.append(numbers.setdefault(node, len(nodes)))
                if next_node[-1] == len(nodes):
                    nodes.append(node)
    return nodes, np.array(next_node, np.int16).reshape(-1, len(ACTIONS))


@cache
def tables() -> Tables:
    nodes, next_node = _explore()
    states = [state for _, state in nodes]
    numbers = {known: number for number, known in enumerate(dict.fromkeys(known for known, _ in nodes))}
    knowledge = np.array([numbers[known] for known, _ in nodes], np.int16)
    kinds = (None, *VIOLATIONS)
    violation = np.array([[kinds.index(rules.violation(s, a)) for a in ACTIONS] for s in states], np.int8)
    position = np.array([POSITIONS.index(state.position) for state in states], np.int8)
    start = np.arange(len(POSITIONS) * len(rules.DEALS)).reshape(len(POSITIONS), -1)

    moves, allowed = next_node[:, : len(MOVES)], violation[:, : len(MOVES)] == 0
    on_route = [
        allowed & ((moves != SOLVED) | (position == POSITIONS.index(rules.LAST_TO_MOVE[route]))[:, None])
        for route in ROUTES
    ]
    open_cards = np.arange(len(nodes))
    open_cost, cost = solve(moves, allowed, open_cards), solve(moves, allowed, knowledge)
    open_route_cost = np.stack([solve(moves, route, open_cards) for route in on_route])
    regret = np.zeros(next_node.shape, np.int16)
    regret[:, : len(MOVES)] = np.where(cost < NEVER, cost - cost.min(axis=1, keepdims=True), 0)[knowledge]
    two_routes = np.array([rules.has_two_routes(states[node].target) for node in start[0]])
    best = (cost == cost.min(axis=1, keepdims=True))[knowledge]
    chance_422 = chance_of_ending(moves, best, position == POSITIONS.index(rules.LAST_TO_MOVE["422"]))
    return Tables(
        states=states,
        knowledges=list(numbers),
        start=start,
        next_node=next_node,
        violation=violation,
        position=position,
        knowledge=knowledge,
        glance=np.array([numbers[rules.glance(state)] for state in states], np.int16),
        open_cost=open_cost,
        cost=cost,
        open_route_cost=open_route_cost,
        route_cost=np.stack([solve(moves, route, knowledge) for route in on_route]),
        regret=regret,
        two_routes=two_routes,
        optimal=open_cost.min(axis=1)[start].astype(np.int64) // SIXTHS,
        par=cost.min(axis=1)[knowledge[start]] / SIXTHS,
        route_length=np.where(two_routes, open_route_cost.min(axis=2)[:, start] / SIXTHS, np.nan),
        chance_422=np.where(two_routes, chance_422[start].round(12), np.nan),
    )
