"""The player `routine`, who links what is in sight to actions. The equations are in docs/explanation/players.md.

The links know nothing of rules, goals or routes: they only repeat what was done, and worked, before. Where none
fires, the player thinks as `human` does without its habit. `play` and `log_likelihood` share every probability.
"""

import math
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from sim.support.kernels import inlined, kernel
from sim.support.streams import uniform
from sim.target_the_two.game.rules import Rules
from sim.target_the_two.game.tables import DIRECT, PASS, PEEK, SIGHTS, SOLVED, TARGET, tables
from sim.target_the_two.players import human
from sim.target_the_two.players.human import DEPTHS, MOVES, RT_CONFLICT, RT_NOISE, RT_PRACTICE
from sim.target_the_two.players.timing import Timing, is_too_late, mark_if_empty, stretch
from sim.target_the_two.players.traits import HABIT, IMPRINT, MEMORY, PACE, PAUSE, SLIPS

ALL_SIGHTS, CUES = math.prod(SIGHTS), 2 * math.prod(SIGHTS[:3])
ROUTINE_TIME, PEEK_TIME = 0.5, 0.3  # in units of the pace
ROUTINE_PAUSE = 0.25  # what is left of the pause where the first action is a routine
URGE = 4.0  # a link of half the full strength is as likely to fire as thought, at a habit of 1
ENOUGH_MOVES = 5  # for any deal, with open cards
DRAWS = 12  # random numbers set aside for each attempt
UNSEEN = -1
# Equally likely lognormal factors on a time. Computing one for each row would take a third of the kernel's time.
TIME_NOISE = np.exp([NormalDist(0, RT_NOISE).inv_cdf((rank + 0.5) / 4096) for rank in range(4096)])


class Model(NamedTuple):
    thinking: human.Model
    sight: np.ndarray  # [node]
    cues: np.ndarray  # [sight, 2]: the place and Target with the active card, and the same with Up
    must_peek: np.ndarray  # [node]


@lru_cache(maxsize=16)
def model(*variants: Rules) -> Model:
    game = tables(*variants)
    place, target, card, up = np.unravel_index(np.arange(ALL_SIGHTS), SIGHTS)
    with_card, with_up = (np.ravel_multi_index((place, target, third), SIGHTS[:3]) for third in (card, up))
    return Model(
        human.model(*variants),
        game.sights,
        np.column_stack([with_card, with_up + CUES // 2]),
        np.array([not rules.open for rules in variants])[game.variant],
    )


@inlined
def urges(links: np.ndarray, cues: np.ndarray, sight: int, habit: float, chances: np.ndarray) -> float:
    """Fill in the chance that each move's routine fires. Returns the chance that none does."""
    total = 1.0
    for move in range(MOVES):
        strength = max(links[cues[sight, 0], move] + links[cues[sight, 1], move], 0.0)
        chances[move] = URGE * habit * strength * strength
        total += chances[move]
    none = 1.0 / total
    for move in range(MOVES):
        chances[move] *= none
    return none


@inlined
def _imprint(links: np.ndarray, cues: np.ndarray, sight: int, made: int, rate: float) -> None:
    """The delta rule. The two cues share the error, so the one that foretells the move comes to carry the link."""
    first, second = cues[sight, 0], cues[sight, 1]
    for move in range(MOVES):
        change = 0.5 * rate * ((1.0 if move == made else 0.0) - links[first, move] - links[second, move])
        links[first, move] += change
        links[second, move] += change


@inlined
def unlink(links: np.ndarray, cues: np.ndarray, sight: int) -> None:
    """A refusal undoes the link from this sight to Target. Sights that share a cue with it keep a part of theirs."""
    strength = max(links[cues[sight, 0], TARGET] + links[cues[sight, 1], TARGET], 0.0)
    links[cues[sight, 0], TARGET] -= 0.5 * strength
    links[cues[sight, 1], TARGET] -= 0.5 * strength


@inlined
def success(solved: bool, moves: int) -> float:
    """What worked is repeated: each move more than enough halves what a hand teaches."""
    return 0.5 ** float(max(moves - ENOUGH_MOVES, 0)) if solved else 0.0


@inlined
def end_hand(
    links: np.ndarray, cues: np.ndarray, sight: np.ndarray, nodes: np.ndarray, last_move: np.ndarray, rate: float
) -> None:
    """Imprint the last move that was made in each sight of the hand's `nodes`, and clear those."""
    for node in nodes:
        if 0 <= last_move[sight[node]] < MOVES:
            _imprint(links, cues, sight[node], last_move[sight[node]], rate)
        last_move[sight[node]] = UNSEEN


@inlined
def drawn(chances: np.ndarray, draw: float) -> int:
    """`MOVES` if `draw` lies beyond all of the chances."""
    below, move = 0.0, 0
    for index in range(MOVES):
        below += chances[index]
        move += draw >= below
    return move


@inlined
def _time_noise(draw: float) -> float:
    return TIME_NOISE[int(draw * len(TIME_NOISE))]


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
    """As `human.play`. As on the server, each turn opens with one peek, unless the cards are open."""
    thinking, sight, cues, must_peek = model
    next_node, knowledge, glance, _, _, plan, _, may_lay, tempted = thinking
    depth_weights, chances, links = np.empty(DEPTHS), np.empty(MOVES), np.empty((CUES, MOVES))
    last_move = np.full(ALL_SIGHTS, UNSEEN)  # in this hand; MOVES where all attempts so far were refused
    row = 0
    for person in range(len(keys)):
        key, draw = keys[person], 0
        links[:] = 0.0
        for hand in range(starts.shape[1]):
            if row + max_actions + 1 > len(nodes):
                return -1
            player = traits[person, phases[person, hand]]
            skill, errors = human.practise(player, hand, depth_weights)
            pace = player[PACE] * math.exp(-RT_PRACTICE * skill) * timing.tempo[person, hand]
            pause, limit, elapsed, has_attempted = player[PAUSE], timing.limits[person, hand], 0.0, False
            node, first_row, moves, opens_turn = starts[person, hand], row, 0, True
            while node != SOLVED and moves < max_moves and row - first_row < max_actions:
                if opens_turn and must_peek[node]:
                    time = math.ceil(PEEK_TIME * pace * _time_noise(uniform(key, draw + 6)))
                    elapsed += time
                    if is_too_late(elapsed, limit):
                        draw += DRAWS
                        break
                    nodes[row], actions[row], times[row], opens_turn = node, PEEK, time, False
                    row += 1
                    continue
                known, seen, action = knowledge[node], sight[node], MOVES
                if last_move[seen] == UNSEEN:  # a player who is refused, or goes round in a circle, stops to think
                    urges(links, cues, seen, player[HABIT], chances)
                    action = drawn(chances, uniform(key, draw))
                    last_move[seen] = MOVES
                effort = ROUTINE_TIME + ROUTINE_PAUSE * pause
                if action == MOVES:
                    wrong_target, direct = human.slip_chances(tempted[known], may_lay[known], player[SLIPS] * errors)
                    slip, effort = uniform(key, draw + 1), 1.0 + pause
                    if slip < wrong_target + direct:
                        action = TARGET if slip < wrong_target else DIRECT
                    else:
                        if uniform(key, draw + 2) < (1.0 - player[MEMORY]) * errors:
                            known = glance[node]
                        human.planned_chances(plan, known, may_lay[known], player, depth_weights, chances)
                        action, conflict = min(drawn(chances, uniform(key, draw + 3)), PASS), 1.0
                        for move in range(MOVES):
                            conflict -= chances[move] * chances[move]
                        effort = math.exp(RT_CONFLICT * conflict) + pause
                was_refused = has_attempted and actions[row - 1] != PEEK and nodes[row - 1] == node
                effort *= stretch(player, not has_attempted, was_refused)
                time = math.ceil(effort * pace * _time_noise(uniform(key, draw + 4)))
                elapsed += time
                draw += DRAWS
                if is_too_late(elapsed, limit):
                    last_move[seen] = UNSEEN  # `end_hand` clears only the sights that have a row
                    break
                nodes[row], actions[row], times[row] = node, action, time
                opens_turn, pause, has_attempted = next_node[node, action] != node, 0.0, True
                if opens_turn:
                    last_move[seen] = action
                    moves += 1
                elif action == TARGET:
                    unlink(links, cues, seen)
                node = next_node[node, action]
                row += 1
            row = mark_if_empty(first_row, row, node, nodes, actions, times)
            lengths[person, hand] = row - first_row
            rate = player[IMPRINT] * success(node == SOLVED, moves)
            end_hand(links, cues, sight, nodes[first_row:row], last_move, rate)
    return row


@kernel
def log_likelihood(
    model: Model, traits: np.ndarray, bounds: np.ndarray, nodes: np.ndarray, actions: np.ndarray, by_hand: np.ndarray
) -> float:
    """As `human.log_likelihood`."""
    thinking, sight, cues, _ = model
    next_node, knowledge, glance, _, _, plan, _, may_lay, tempted = thinking
    depth_weights, chances, links = np.empty(DEPTHS), np.empty(MOVES), np.zeros((CUES, MOVES))
    last_move = np.full(ALL_SIGHTS, UNSEEN)
    total = 0.0
    for hand in range(len(bounds) - 1):
        _, errors = human.practise(traits, hand, depth_weights)
        first, end, moves = bounds[hand], bounds[hand + 1], 0
        by_hand[hand] = 0.0
        for row in range(first, end):
            action, node = actions[row], nodes[row]
            if action == PEEK:
                continue
            known, seen, by_routine, thinks = knowledge[node], sight[node], 0.0, 1.0
            if last_move[seen] == UNSEEN:
                thinks = urges(links, cues, seen, traits[HABIT], chances)
                by_routine, last_move[seen] = chances[action] if action < MOVES else 0.0, MOVES
            wrong_target, direct = human.slip_chances(tempted[known], may_lay[known], traits[SLIPS] * errors)
            if next_node[node, action] == node:
                chance = direct if action == DIRECT else wrong_target
                if action == TARGET:
                    unlink(links, cues, seen)
            else:
                last_move[seen] = action
                moves += 1
                human.planned_chances(plan, known, may_lay[known], traits, depth_weights, chances)
                chance = chances[action]
                if glance[node] != known:
                    human.planned_chances(plan, glance[node], may_lay[known], traits, depth_weights, chances)
                    chance += (1.0 - traits[MEMORY]) * errors * (chances[action] - chance)
                chance *= 1.0 - wrong_target - direct
            by_hand[hand] += math.log(max(by_routine + thinks * chance, 1e-300))
        total += by_hand[hand]
        solved = next_node[nodes[end - 1], actions[end - 1]] == SOLVED
        end_hand(links, cues, sight, nodes[first:end], last_move, traits[IMPRINT] * success(solved, moves))
    return total
