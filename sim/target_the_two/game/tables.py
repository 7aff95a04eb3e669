"""The rules and their solutions, compiled into arrays.

A *node* is a state of knowledge paired with the true board. Rules that differ only in who moves first share
their nodes; with hidden cards, each opening reaches 5,400 of them. An *opening* is a deal under one set of rules.
Where a study has several sets, their tables are stacked, so that one walk serves all hands.
"""

from dataclasses import dataclass, fields, replace
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np

from sim.target_the_two.game.rules import (
    ACTIONS,
    CARDS,
    LAYOUTS,
    MOVES,
    POSITIONS,
    ROUTES,
    VIOLATIONS,
    Knowledge,
    Rules,
    State,
)
from sim.target_the_two.game.solver import NEVER, SIXTHS, chance_of_ending, solve

SOLVED = -1
SIGHTS = (len(POSITIONS), len(CARDS), len(CARDS), len(CARDS))  # the active place, Target, the active card and Up
TARGET, PASS, DIRECT, PEEK = (ACTIONS.index(action) for action in ("target", "pass", "direct", "peek"))


@dataclass(frozen=True)
class Nodes:
    """What holds for a node, however it was reached. Costs are in sixths of a move; a forbidden one is `NEVER`."""

    states: list[State]  # by node
    knowledges: list[Knowledge]
    next_node: np.ndarray  # [node, action] -> node, or SOLVED
    violation: np.ndarray  # [node, action] -> 0, or 1 + index in VIOLATIONS
    position: np.ndarray  # [node]
    ending_route: np.ndarray  # [node] -> the route of a hand that the next move ends
    has_two_routes: np.ndarray  # [node]
    knowledge: np.ndarray  # [node] -> knowledge
    glance: np.ndarray  # [node] -> the knowledge of a player who remembers nothing
    open_cost: np.ndarray  # [node, move], all cards open
    cost: np.ndarray  # [knowledge, move], cards hidden
    open_route_cost: np.ndarray  # [route, node, move]
    route_cost: np.ndarray  # [route, knowledge, move]
    regret: np.ndarray  # [node, action]; 0 for what is no move
    leads_to_422: np.ndarray  # [node]: the chance that a perfect hidden-card player ends by 422

    def is_move(self, node: int, action: int) -> bool:
        return action != PEEK and not self.violation[node, action]

    def best_moves(self, node: int) -> list[str]:
        """The best moves, given what the player has seen."""
        cost = self.cost[self.knowledge[node]]
        return [move for move, value in zip(MOVES, cost) if value == cost.min()]


@dataclass(frozen=True)
class Tables(Nodes):
    """The nodes, and what holds for each opening. Under one set of rules, the openings are ``rules.deals``."""

    variants: tuple[Rules, ...]
    variant: np.ndarray  # [node] -> index in `variants`
    opening: np.ndarray  # [variant, layout] -> opening; -1 where the goal lies in Target, and for the layout -1
    layout: np.ndarray  # [opening] -> index in LAYOUTS
    start: np.ndarray  # [opening] -> node
    two_routes: np.ndarray  # [opening]
    optimal: np.ndarray  # [opening], in moves
    par: np.ndarray  # [opening], in moves
    route_length: np.ndarray  # [route, opening], in moves with open cards; NaN without two routes
    route_par: np.ndarray  # [route, opening]: par for a player who is bound to the route; NaN likewise
    chance_422: np.ndarray  # [opening]: that a perfect hidden-card player takes 422; NaN likewise

    def rules_at(self, node: int) -> Rules:
        return self.variants[self.variant[node]]

    @cached_property
    def sights(self) -> np.ndarray:
        """[node]: a number for what the mover has in sight."""
        seen = [(POSITIONS.index(s.position), *map(CARDS.index, (s.target, s.card, s.up))) for s in self.states]
        return np.ravel_multi_index(tuple(np.transpose(seen)), SIGHTS)

    def opening_of(self, deal: str) -> int:
        """Under the first set of rules."""
        return int(self.opening[0, LAYOUTS.index(deal)])

    def favouring(self, route: str) -> np.ndarray:
        """The openings on which `route` is the shorter one with open cards."""
        index = ROUTES.index(route)
        return np.flatnonzero(self.route_length[index] < self.route_length[1 - index])

    def leading_to(self, route: str) -> np.ndarray:
        """The openings on which a perfect hidden-card player surely takes `route`."""
        return np.flatnonzero(self.chance_422 == (route == "422"))


def _explore(rules: Rules) -> tuple[list[tuple[Knowledge, State]], np.ndarray]:
    openings = [State(board, first) for first in POSITIONS for board in rules.boards]
    nodes = [(rules.glance(state), state) for state in openings]
    numbers = {node: number for number, node in enumerate(nodes)}
    # Any state that is not solved can be an opening, and many nodes share it.
    steps = {state: [rules.step(state, action) for action in ACTIONS] for state in openings}
    next_node = []
    for number, (knowledge, state) in enumerate(nodes):  # the list grows as new nodes are met
        for action, after in zip(ACTIONS, steps[state]):
            if after == state:
                next_node.append(number)
            elif rules.is_solved(after):
                next_node.append(SOLVED)
            else:
                node = (rules.learn(knowledge, action, after), after)
                next_node.append(numbers.setdefault(node, len(nodes)))
                if next_node[-1] == len(nodes):
                    nodes.append(node)
    return nodes, np.array(next_node, np.int16).reshape(-1, len(ACTIONS))


@cache
def _nodes(rules: Rules) -> Nodes:
    nodes, next_node = _explore(rules)
    states = [state for _, state in nodes]
    numbers = {known: number for number, known in enumerate(dict.fromkeys(known for known, _ in nodes))}
    knowledge = np.array([numbers[known] for known, _ in nodes], np.int16)
    kinds = (None, *VIOLATIONS)
    violations = {state: [kinds.index(rules.violation(state, action)) for action in ACTIONS] for state in set(states)}
    violation = np.array([violations[state] for state in states], np.int8)
    position = np.array([POSITIONS.index(state.position) for state in states], np.int8)
    ending_route = np.array([ROUTES.index(rules.route_ended_by(place)) for place in POSITIONS], np.int8)[position]

    moves, allowed = next_node[:, : len(MOVES)], violation[:, : len(MOVES)] == 0
    on_route = [allowed & ((moves != SOLVED) | (ending_route == route)[:, None]) for route in range(len(ROUTES))]
    open_cards = np.arange(len(nodes))
    cost = solve(moves, allowed, knowledge)
    regret = np.zeros(next_node.shape, np.int16)
    regret[:, : len(MOVES)] = np.where(cost < NEVER, cost - cost.min(axis=1, keepdims=True), 0)[knowledge]
    best = (cost == cost.min(axis=1, keepdims=True))[knowledge]
    return Nodes(
        states=states,
        knowledges=list(numbers),
        next_node=next_node,
        violation=violation,
        position=position,
        ending_route=ending_route,
        has_two_routes=np.isin([state.target for state in states], list(filter(rules.has_two_routes, CARDS))),
        knowledge=knowledge,
        glance=np.array([numbers[rules.glance(state)] for state in states], np.int16),
        open_cost=solve(moves, allowed, open_cards),
        cost=cost,
        open_route_cost=np.stack([solve(moves, route, open_cards) for route in on_route]),
        route_cost=np.stack([solve(moves, route, knowledge) for route in on_route]),
        regret=regret,
        leads_to_422=chance_of_ending(moves, best, ending_route == ROUTES.index("422")).round(12),
    )


def _stacked(parts: list[Nodes]) -> Nodes:
    """One table, in which each part's nodes and states of knowledge are numbered on from the part before."""
    renumbered, first_node, first_knowledge = [], np.int32(0), np.int32(0)
    for part in parts:
        next_node = np.where(part.next_node == SOLVED, SOLVED, part.next_node.astype(np.int32) + first_node)
        knowledge, glance = part.knowledge + first_knowledge, part.glance + first_knowledge
        renumbered.append(replace(part, next_node=next_node, knowledge=knowledge, glance=glance))
        first_node += len(part.states)
        first_knowledge += len(part.knowledges)
    joined: dict[str, Any] = {}
    for name in (field.name for field in fields(Nodes)):
        values = [getattr(part, name) for part in renumbered]
        if isinstance(values[0], list):
            joined[name] = [item for listed in values for item in listed]
        else:
            joined[name] = np.concatenate(values, axis=1 if name.endswith("route_cost") else 0)
    return Nodes(**joined)


@lru_cache(maxsize=64)
def tables(*variants: Rules) -> Tables:
    parts = [_nodes(replace(rules, first=POSITIONS[0])) for rules in variants]
    nodes, sizes, deals = _stacked(parts), [len(part.states) for part in parts], len(variants[0].deals)
    firsts = np.cumsum([0, *sizes[:-1]]) + [POSITIONS.index(rules.first) * deals for rules in variants]
    start = np.add.outer(firsts, np.arange(deals)).ravel().astype(np.int32)  # as `_explore` lists them
    layout = np.concatenate([np.flatnonzero(np.isin(LAYOUTS, rules.deals)) for rules in variants])
    opening = np.full((len(variants), len(LAYOUTS) + 1), -1)
    opening[np.arange(len(start)) // deals, layout] = np.arange(len(start))
    two_routes, known = nodes.has_two_routes[start], nodes.knowledge[start]
    return Tables(
        **vars(nodes),
        variants=variants,
        variant=np.repeat(np.arange(len(variants)), sizes),
        opening=opening,
        layout=layout,
        start=start,
        two_routes=two_routes,
        optimal=nodes.open_cost.min(axis=1)[start].astype(np.int64) // SIXTHS,
        par=nodes.cost.min(axis=1)[known] / SIXTHS,
        route_length=np.where(two_routes, nodes.open_route_cost.min(axis=2)[:, start] / SIXTHS, np.nan),
        route_par=np.where(two_routes, nodes.route_cost.min(axis=2)[:, known] / SIXTHS, np.nan),
        chance_422=np.where(two_routes, nodes.leads_to_422[start], np.nan),
    )
