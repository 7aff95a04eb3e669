"""For each action, where in its hand it came and what the player faced. `scoring.action_columns` has the meanings."""

from functools import lru_cache

import numpy as np

from sim.target_the_two.game.rules import Rules, other
from sim.target_the_two.game.solver import SIXTHS
from sim.target_the_two.game.tables import PASS, PEEK, TARGET, tables


def of_the_sequence(actions: np.ndarray, legal: np.ndarray, starts: np.ndarray) -> dict[str, np.ndarray]:
    """`actions` and `legal` have an entry for each row of a log, whose hands begin at the rows `starts`."""
    is_move = legal & (actions != PEEK)
    moves_before = is_move.cumsum() - is_move
    in_earlier_hands = np.repeat(moves_before[starts], np.diff(starts, append=len(actions)))
    after_violation = np.roll(~legal, 1)
    after_violation[starts] = False
    return {
        "move_number": moves_before - in_earlier_hands + 1,
        "after_violation": after_violation.astype(int),
        "is_move": is_move.astype(int),
        "is_pass": (actions == PASS).astype(int),
        "is_violation": (~legal).astype(int),
        "is_peek": (actions == PEEK).astype(int),
    }


def of_the_situation(variants: tuple[Rules, ...], nodes: np.ndarray) -> dict[str, np.ndarray]:
    """`nodes` has the node of the game's tables at which each action was made."""
    return {name: by_node[nodes] for name, by_node in _of_each_node(variants).items()}


@lru_cache(maxsize=16)
def _of_each_node(variants: tuple[Rules, ...]) -> dict[str, np.ndarray]:
    game = tables(*variants)
    costs = game.cost[game.knowledge]  # [node, move]
    best, second_best = np.sort(costs, axis=1)[:, :2].T
    other_rule_allows = []
    for node, state in enumerate(game.states):
        other_rule_allows.append(game.rules_at(node).may_lay(state.card, state.target, other(state.position)))
    return {
        "moves_left": best / SIXTHS,
        "pass_is_best": (costs[:, PASS] == best).astype(int),
        "best_margin": (second_best - best) / SIXTHS,
        "own_rule_allows": (game.violation[:, TARGET] == 0).astype(int),
        "other_rule_allows": np.array(other_rule_allows, int),
    }
