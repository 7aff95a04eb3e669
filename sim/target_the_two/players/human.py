"""The player `human`, whose habit is a liking for a route, as kernels over the game's tables.

The equations are in docs/explanation/players.md. `play` draws actions and `log_likelihood` scores them. Both take every
probability from the same functions, and those are given a state of knowledge, never the board.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sim.support.kernels import inlined, kernel
from sim.support.streams import normal, uniform
from sim.target_the_two.game.rules import MOVES as MOVE_NAMES
from sim.target_the_two.game.rules import POSITIONS, ROUTES, Rules, other
from sim.target_the_two.game.solver import NEVER, SIXTHS, look_ahead
from sim.target_the_two.game.tables import DIRECT, PASS, PEEK, SOLVED, TARGET, tables
from sim.target_the_two.players.timing import Timing, is_too_late, mark_if_empty, stretch
from sim.target_the_two.players.traits import FOCUS, HABIT, MEMORY, PACE, PASSING, PEEKS, PLANNING, PRACTICE, SLIPS

MOVES = len(MOVE_NAMES)
DEPTHS = 6
GUESS = 3  # the moves that the planner expects for each card still to be laid, beyond its horizon
PRACTICE_GAIN = 0.6  # the share of forgetting, slips and peeks that full practice removes
HABIT_RATE = 0.15
UNTEMPTED = 0.1  # slips with a card that the other place could not lay either, relative to one that it could
DIRECT_SHARE = 0.3
LAPSE = 0.01  # a move at random, so that no recorded move is impossible
RT_PRACTICE, RT_HABIT, RT_CONFLICT, RT_NOISE = 0.35, 0.3, 0.6, 0.4
DRAWS = 8  # random numbers set aside for each action


class Model(NamedTuple):
    next_node: np.ndarray
    knowledge: np.ndarray
    glance: np.ndarray
    ending_route: np.ndarray  # [node]
    two_routes: np.ndarray  # [node]
    plan: np.ndarray  # [knowledge, move, depth]: extra moves over the best, as judged at that depth
    routine: np.ndarray  # [knowledge, move, route]: 1 for the route's next move, down to 0
    may_lay: np.ndarray  # [knowledge]
    tempted: np.ndarray  # [knowledge]: the other place's rule would allow the card


def _ends_by(route: str, rules: Rules, target: str) -> bool:
    return any(rules.may_lay(rules.goal, target, last) for last in POSITIONS if rules.route_ended_by(last) == route)


@lru_cache(maxsize=16)
def model(*variants: Rules) -> Model:
    game = tables(*variants)
    nodes = np.unique(game.knowledge, return_index=True)[1]  # one for each state of knowledge
    examples = [(game.rules_at(node), game.states[node]) for node in nodes]
    cards_to_lay = 1 + game.has_two_routes[nodes]
    value = (GUESS * SIXTHS * cards_to_lay).astype(float)
    plan = np.empty((len(examples), MOVES, DEPTHS))
    for depth in range(DEPTHS):
        cost = look_ahead(game.next_node[:, :MOVES], game.violation[:, :MOVES] == 0, game.knowledge, value)
        value = cost.min(axis=1)
        plan[:, :, depth] = np.where(cost < NEVER, cost - value[:, None], 0) / SIXTHS
    routine = np.empty((len(examples), MOVES, len(ROUTES)))
    for index, route in enumerate(ROUTES):
        cued = (cards_to_lay == 2) | [_ends_by(route, rules, state.target) for rules, state in examples]
        detour = (game.route_cost[index] - game.route_cost[index].min(axis=1, keepdims=True)) / SIXTHS
        routine[:, :, index] = cued[:, None] * np.maximum(1 - detour, 0)
    return Model(
        game.next_node,
        game.knowledge,
        game.glance,
        game.ending_route,
        game.has_two_routes,
        plan,
        routine,
        game.cost[:, TARGET] < NEVER,
        np.array([rules.may_lay(s.card, s.target, other(s.position)) for rules, s in examples]),
    )


@inlined
def practise(traits: np.ndarray, hands_played: int, depth_weights: np.ndarray) -> tuple[float, float]:
    """Fill in the weight of each depth of search. Returns the skill reached and the factor on errors."""
    skill = 1.0 - (1.0 - traits[PRACTICE]) ** float(hands_played)
    further = (traits[PLANNING] - 1.0) * (1.0 + skill)
    reach = 1.0
    for depth in range(DEPTHS - 1):
        depth_weights[depth] = reach / (1.0 + further)
        reach -= depth_weights[depth]
    depth_weights[DEPTHS - 1] = reach
    return skill, 1.0 - PRACTICE_GAIN * skill


@inlined
def reinforce(habits: np.ndarray, used: int) -> None:
    habits[used] += HABIT_RATE * (1.0 - habits[used])
    habits[1 - used] *= 1.0 - HABIT_RATE


@inlined
def slip_chances(tempted: bool, may_lay: bool, slips: float) -> tuple[float, float]:
    """The chances of a forbidden Target and of a direct exchange."""
    chance = slips if tempted else slips * UNTEMPTED
    return (0.0 if may_lay else chance * (1.0 - DIRECT_SHARE)), chance * DIRECT_SHARE


@inlined
def _planning_cost(plan: np.ndarray, known: int, move: int, depth_weights: np.ndarray) -> float:
    cost = 0.0
    for depth in range(DEPTHS):
        cost += depth_weights[depth] * plan[known, move, depth]
    return cost


@inlined
def _softmax(chances: np.ndarray, may_lay: bool) -> None:
    """Turn each move's appeal into its chance."""
    top = -np.inf
    for move in range(MOVES):
        if may_lay or move != TARGET:
            top = max(top, chances[move])
    total = 0.0
    for move in range(MOVES):
        chances[move] = math.exp(chances[move] - top) if may_lay or move != TARGET else 0.0
        total += chances[move]
    scale, floor = (1.0 - LAPSE) / total, LAPSE / (MOVES if may_lay else MOVES - 1)
    for move in range(MOVES):
        if may_lay or move != TARGET:
            chances[move] = chances[move] * scale + floor


@inlined
def planned_chances(
    plan: np.ndarray, known: int, may_lay: bool, traits: np.ndarray, depth_weights: np.ndarray, chances: np.ndarray
) -> None:
    """Fill in the chance of each move for a player who has `known` in mind, and no habit."""
    for move in range(MOVES):
        cost = _planning_cost(plan, known, move, depth_weights)
        chances[move] = (traits[PASSING] if move == PASS else 0.0) - traits[FOCUS] * cost
    _softmax(chances, may_lay)


@inlined
def move_chances(
    plan: np.ndarray,
    routine: np.ndarray,
    known: int,
    may_lay: bool,
    traits: np.ndarray,
    depth_weights: np.ndarray,
    habits: np.ndarray,
    chances: np.ndarray,
) -> None:
    """As `planned_chances`, with the pull of the `habits`."""
    for move in range(MOVES):
        cost = _planning_cost(plan, known, move, depth_weights)
        pull = habits[0] * routine[known, move, 0] + habits[1] * routine[known, move, 1]
        chances[move] = traits[HABIT] * pull - traits[FOCUS] * cost + (traits[PASSING] if move == PASS else 0.0)
    _softmax(chances, may_lay)


@kernel
def play(
    model: Model,
    traits: np.ndarray,
    phases: np.ndarray,
    starts: np.ndarray,
    keys: np.ndarray,
    timing: Timing,
    max_moves: int,
    max_actions: int,
    lengths: np.ndarray,
    nodes: np.ndarray,
    actions: np.ndarray,
    times: np.ndarray,
) -> int:
    """Play each participant's hands from the nodes `starts`, filling the last four arrays.

    `traits` are by participant and phase. Returns the number of rows, or -1 if the arrays are too short.
    """
    next_node, knowledge, glance, ending_route, two_routes, plan, routine, may_lay, tempted = model
    depth_weights, habits, chances = np.empty(DEPTHS), np.empty(2), np.empty(MOVES)
    row = 0
    for person in range(len(keys)):
        key, draw = keys[person], 0
        habits[:] = 0.0
        for hand in range(starts.shape[1]):
            if row + max_actions > len(nodes):
                return -1
            player = traits[person, phases[person, hand]]
            automatic = RT_HABIT * player[HABIT] / (1.0 + player[HABIT])
            skill, errors = practise(player, hand, depth_weights)
            node, first_row, moves, action = starts[person, hand], row, 0, -1
            pace, limit = player[PACE] * timing.tempo[person, hand], timing.limits[person, hand]
            elapsed, has_attempted, was_refused = 0.0, False, False
            while node != SOLVED and moves < max_moves and row - first_row < max_actions:
                known = knowledge[node]
                wrong_target, direct = slip_chances(tempted[known], may_lay[known], player[SLIPS] * errors)
                slip = uniform(key, draw + 1)
                slowing = -RT_PRACTICE * skill
                if action != PEEK and uniform(key, draw) < player[PEEKS] * errors:
                    action = PEEK
                elif slip < wrong_target + direct:
                    action = TARGET if slip < wrong_target else DIRECT
                else:
                    if uniform(key, draw + 2) < (1.0 - player[MEMORY]) * errors:
                        known = glance[node]
                    move_chances(plan, routine, known, may_lay[known], player, depth_weights, habits, chances)
                    choice, below, action, conflict = uniform(key, draw + 3), 0.0, 0, 1.0
                    for move in range(MOVES):
                        below += chances[move]
                        action += choice >= below
                        conflict -= chances[move] * chances[move]
                    action = min(action, PASS)
                    pull = habits[0] * routine[known, action, 0] + habits[1] * routine[known, action, 1]
                    slowing += RT_CONFLICT * conflict - automatic * pull
                    moves += 1
                longer = stretch(player, action != PEEK and not has_attempted, was_refused)
                time = math.ceil(pace * longer * math.exp(slowing + RT_NOISE * normal(key, draw + 4)))
                elapsed += time
                draw += DRAWS
                if is_too_late(elapsed, limit):
                    break
                nodes[row], actions[row], times[row] = node, action, time
                has_attempted |= action != PEEK
                was_refused = action != PEEK and next_node[node, action] == node
                node = next_node[node, action]
                row += 1
            row = mark_if_empty(first_row, row, node, nodes, actions, times)
            lengths[person, hand] = row - first_row
            if node == SOLVED and two_routes[starts[person, hand]]:
                reinforce(habits, ending_route[nodes[row - 1]])
    return row


@kernel
def log_likelihood(
    model: Model, traits: np.ndarray, bounds: np.ndarray, nodes: np.ndarray, actions: np.ndarray, by_hand: np.ndarray
) -> float:
    """The log-probability of one participant's moves and slips. Peeks and times are left out.

    Hand h has the rows ``bounds[h]`` up to ``bounds[h + 1]``; its share is written to ``by_hand[h]``.
    """
    next_node, knowledge, glance, ending_route, two_routes, plan, routine, may_lay, tempted = model
    depth_weights, habits, chances = np.empty(DEPTHS), np.zeros(2), np.empty(MOVES)
    total = 0.0
    for hand in range(len(bounds) - 1):
        _, errors = practise(traits, hand, depth_weights)
        forget = (1.0 - traits[MEMORY]) * errors
        by_hand[hand] = 0.0
        for row in range(bounds[hand], bounds[hand + 1]):
            action, known, seen = actions[row], knowledge[nodes[row]], glance[nodes[row]]
            if action == PEEK:
                continue
            wrong_target, direct = slip_chances(tempted[known], may_lay[known], traits[SLIPS] * errors)
            if action == DIRECT:
                chance = direct
            elif action == TARGET and not may_lay[known]:
                chance = wrong_target
            else:
                move_chances(plan, routine, known, may_lay[known], traits, depth_weights, habits, chances)
                chance = chances[action]
                if seen != known:
                    move_chances(plan, routine, seen, may_lay[seen], traits, depth_weights, habits, chances)
                    chance += forget * (chances[action] - chance)
                chance *= 1.0 - wrong_target - direct
            by_hand[hand] += math.log(max(chance, 1e-300))
        total += by_hand[hand]
        last = bounds[hand + 1] - 1
        if next_node[nodes[last], actions[last]] == SOLVED and two_routes[nodes[bounds[hand]]]:
            reinforce(habits, ending_route[nodes[last]])
    return total
