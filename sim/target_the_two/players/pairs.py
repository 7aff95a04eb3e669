"""The players `human` and `routine` as members of a pair.

Each thinks as in the solitaire, but over the mean of the boards that fit what they themselves have seen. They do not
read anything into the partner's choices. Their own card is always in sight, so they never peek.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sim.support.kernels import inlined, kernel
from sim.support.streams import normal, uniform
from sim.target_the_two.game import partners
from sim.target_the_two.game.rules import POSITIONS, Rules
from sim.target_the_two.game.tables import DIRECT, PASS, SOLVED, TARGET, tables
from sim.target_the_two.players import human, routine
from sim.target_the_two.players.human import DEPTHS, MOVES, RT_CONFLICT, RT_HABIT, RT_NOISE, RT_PRACTICE
from sim.target_the_two.players.routine import ALL_SIGHTS, CUES, DRAWS, ROUTINE_TIME, UNSEEN
from sim.target_the_two.players.timing import Timing, is_too_late, mark_if_empty, stretch
from sim.target_the_two.players.traits import HABIT, IMPRINT, MEMORY, PACE, SLIPS


class Model(NamedTuple):
    thinking: human.Model  # its last four tables are by belief
    board: np.ndarray  # [node]
    belief: np.ndarray  # [board, mask]
    position: np.ndarray  # [node]
    in_sight: np.ndarray  # [node, member's place] -> mask
    moved: np.ndarray  # [position, move, mask] -> mask
    sight: np.ndarray  # these two are those of `routine`
    cues: np.ndarray


@lru_cache(maxsize=16)
def model(*variants: Rules) -> Model:
    game, beliefs, linked = tables(*variants), partners.beliefs(*variants), routine.model(*variants)
    opened = human.model(*beliefs.variants)
    by_board, examples = opened.knowledge, opened.knowledge[beliefs.examples]
    thinking = linked.thinking._replace(
        plan=beliefs.mean(opened.plan[by_board]),
        routine=beliefs.mean(opened.routine[by_board]),
        may_lay=opened.may_lay[examples],
        tempted=opened.tempted[examples],
    )
    in_sight = np.array([[partners.in_sight(rules, place) for place in POSITIONS] for rules in variants])[game.variant]
    moved = partners.moved_masks()
    return Model(thinking, beliefs.board, beliefs.belief, game.position, in_sight, moved, linked.sight, linked.cues)


@inlined
def _pull(pulls: np.ndarray, known: int, move: int, habits: np.ndarray) -> float:
    return habits[0] * pulls[known, move, 0] + habits[1] * pulls[known, move, 1]


@kernel
def play(
    model: Model,
    traits: np.ndarray,
    has_links: np.ndarray,
    members: np.ndarray,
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
    """As `human.play`, but the rows go hand by hand through all pairs, since people may change partners.

    `members` are by pair, hand and place. `has_links` marks the members who are the player `routine`.
    """
    thinking, board, belief, position, in_sight, moved, sight, cues = model
    next_node, _, _, ending_route, two_routes, plan, pulls, may_lay, tempted = thinking
    habits, draws = np.zeros((len(keys), 2)), np.zeros(len(keys), np.int64)
    links = np.zeros((len(keys) if has_links.any() else 0, CUES, MOVES))
    depths, skills, errors, masks = np.empty((2, DEPTHS)), np.empty(2), np.empty(2), np.empty(2, np.int64)
    chances, last_move, row = np.empty(MOVES), np.full((2, ALL_SIGHTS), UNSEEN), 0
    for hand in range(starts.shape[1]):
        for pair in range(len(starts)):
            if row + max_actions > len(nodes):
                return -1
            node, first_row, moves, phase = starts[pair, hand], row, 0, phases[pair, hand]
            elapsed = 0.0
            for place in range(2):
                own = traits[members[pair, hand, place], phase]
                skills[place], errors[place] = human.practise(own, hand, depths[place])
                masks[place] = in_sight[node, place]
            while node != SOLVED and moves < max_moves and row - first_row < max_actions:
                place = position[node]
                who = members[pair, hand, place]
                player, key, draw, seen = traits[who, phase], keys[who], draws[who], sight[node]
                known, action, slowing = belief[board[node], masks[place]], MOVES, -RT_PRACTICE * skills[place]
                if has_links[who] and last_move[place, seen] == UNSEEN:
                    routine.urges(links[who], cues, seen, player[HABIT], chances)
                    action, last_move[place, seen] = routine.drawn(chances, uniform(key, draw)), MOVES
                wrong_target, direct = human.slip_chances(tempted[known], may_lay[known], player[SLIPS] * errors[place])
                slip = uniform(key, draw + 1)
                if action < MOVES:
                    slowing += math.log(ROUTINE_TIME)
                elif slip < wrong_target + direct:
                    action = TARGET if slip < wrong_target else DIRECT
                else:
                    if uniform(key, draw + 2) < (1.0 - player[MEMORY]) * errors[place]:
                        known = belief[board[node], in_sight[node, place]]
                    human.move_chances(plan, pulls, known, may_lay[known], player, depths[place], habits[who], chances)
                    action, conflict = min(routine.drawn(chances, uniform(key, draw + 3)), PASS), 1.0
                    for move in range(MOVES):
                        conflict -= chances[move] * chances[move]
                    automatic = RT_HABIT * player[HABIT] / (1.0 + player[HABIT])
                    slowing += RT_CONFLICT * conflict - automatic * _pull(pulls, known, action, habits[who])
                is_first = row == first_row
                longer = timing.tempo[who, hand] * stretch(player, is_first, not is_first and nodes[row - 1] == node)
                time = math.ceil(player[PACE] * longer * math.exp(slowing + RT_NOISE * normal(key, draw + 4)))
                elapsed += time
                draws[who] = draw + DRAWS
                if is_too_late(elapsed, timing.limits[pair, hand]):
                    last_move[place, seen] = UNSEEN  # `end_hand` clears only the sights that have a row
                    break
                nodes[row], actions[row], times[row] = node, action, time
                if next_node[node, action] != node:
                    moves, last_move[place, seen] = moves + 1, action if has_links[who] else UNSEEN
                    for side in range(2):
                        masks[side] = moved[place, action, masks[side]] | in_sight[node, side]
                elif action == TARGET and has_links[who]:
                    routine.unlink(links[who], cues, seen)
                node, row = next_node[node, action], row + 1
            row = mark_if_empty(first_row, row, node, nodes, actions, times)
            lengths[pair, hand] = row - first_row
            for place in range(2):
                who = members[pair, hand, place]
                if has_links[who]:
                    rate = traits[who, phase, IMPRINT] * routine.success(node == SOLVED, moves)
                    routine.end_hand(links[who], cues, sight, nodes[first_row:row], last_move[place], rate)
                elif node == SOLVED and two_routes[starts[pair, hand]]:
                    human.reinforce(habits[who], ending_route[nodes[row - 1]])
    return row
