"""How far a single group is from a perfect player who sees only what they see."""

from functools import cache

import numpy as np
import pandas as pd

from analysis.arrays import codes_in, numbers
from analysis.comparing.comparison import Comparison
from analysis.comparing.measures import Measure, mean_of_solved
from analysis.comparing.one_group import against_zero
from analysis.comparing.questions import QuestionData, unanswerable
from sim.target_the_two.rules import MOVES, Rules
from sim.target_the_two.tables import tables

TITLE = "How far is play from perfect?"


@cache
def perfect_moves(rules: Rules) -> np.ndarray:
    """For each deal, the mean moves of a perfect player who splits ties evenly.

    Unlike par, this holds the luck of that very deal's hidden cards.
    """
    game = tables(rules)
    after = game.next_node[:, : len(MOVES)]
    best = (game.cost == game.cost.min(axis=1, keepdims=True))[game.knowledge]
    moves = np.zeros(len(after))
    while True:
        updated = 1 + (np.where(after < 0, 0, moves[after]) * best).sum(axis=1) / best.sum(axis=1)
        if np.allclose(updated, moves, rtol=0, atol=1e-12):
            return updated[game.start]
        moves = updated


def moves_over_perfect(result: Comparison, hands: pd.DataFrame) -> np.ndarray:
    rules = result.reading.rules.value
    return numbers(hands, "moves") - np.append(perfect_moves(rules), np.nan)[codes_in(hands["deal"], rules.deals)]


def perfect_play(result: Comparison, hands: pd.DataFrame) -> QuestionData:
    if hands["deal"].isna().all():
        return unanswerable(TITLE, "it needs the deals, which the log lacks")
    measures = {
        "moves_over_perfect": Measure("Moves over perfect play", mean_of_solved("moves_over_perfect"), "other"),
        "regret_over_perfect": Measure("Regret per hand", mean_of_solved("regret"), "count"),
    }
    explanation = (
        "A perfect player sees what the participant sees, forgets nothing and has no regret. Moves are set against "
        "that player's mean on the very same deals, and a difference must hold over hands as well as over "
        "participants. Only solved hands count."
    )
    hands = hands.assign(moves_over_perfect=moves_over_perfect(result, hands))
    return against_zero(result, "perfect_play", TITLE, explanation, measures, hands)
