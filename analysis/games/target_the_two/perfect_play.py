"""The perfect player, who sees only what a participant sees, and how far a single group is from them."""

from functools import lru_cache

import numpy as np
import pandas as pd

from analysis.arrays import numbers
from analysis.comparing.measures import Fraction, Measure, mean_of_solved
from analysis.comparing.methods.groups.comparison import Comparison
from analysis.comparing.methods.groups.one_group import against_zero
from analysis.comparing.methods.groups.questions import QuestionData, unanswerable
from analysis.scoring.target_the_two.openings import openings
from sim.target_the_two.game.rules import MOVES, Rules
from sim.target_the_two.game.tables import tables

TITLE = "How far is play from perfect?"


@lru_cache(maxsize=32)
def perfect_counts(variants: tuple[Rules, ...], counted: tuple[str, ...] = MOVES) -> np.ndarray:
    """For each opening, the mean number of the moves `counted` by a perfect player who splits ties evenly.

    Unlike par, this holds the luck of that very deal's hidden cards.
    """
    game = tables(*variants)
    after, counts = game.next_node[:, : len(MOVES)], np.isin(MOVES, counted)
    best = (game.cost == game.cost.min(axis=1, keepdims=True))[game.knowledge]
    ahead = np.zeros(len(after))
    while True:
        updated = ((counts + np.where(after < 0, 0, ahead[after])) * best).sum(axis=1) / best.sum(axis=1)
        if np.allclose(updated, ahead, rtol=0, atol=1e-12):
            return updated[game.start]
        ahead = updated


def perfect_fractions(hands: pd.DataFrame) -> dict[str, Fraction]:
    """What a perfect player would add to each measure on each hand's deal."""
    game, deals = openings(hands)
    by_deal = (perfect_counts(game.variants), perfect_counts(game.variants, ("pass",)), game.chance_422)
    moves, passes, took_422 = (np.append(values, np.nan)[deals] for values in by_deal)
    nothing = (0 * moves, 1.0)
    return {
        "moves": (moves, 1.0),
        "pass_rate": (passes, moves),
        "share_422": (took_422, 1.0),
        **dict.fromkeys(["regret", "violation_rate"], nothing),
    }


def moves_over_perfect(hands: pd.DataFrame) -> np.ndarray:
    return numbers(hands, "moves") - perfect_fractions(hands)["moves"][0]


def perfect_play(result: Comparison, hands: pd.DataFrame) -> QuestionData:
    if hands["deal"].isna().all():
        return unanswerable(TITLE, "it needs the deals, which the log lacks")
    measures = {
        "moves_over_perfect": Measure("Moves over perfect play", mean_of_solved("moves_over_perfect"), "other"),
        "regret_over_perfect": Measure("Moves lost per hand (regret)", mean_of_solved("regret"), "count"),
    }
    explanation = (
        "A perfect player sees what the participant sees, forgets nothing and has no regret. Moves are set against "
        "that player's mean on the very same deals, and a difference must hold over hands as well as over "
        "participants. Only solved hands count."
    )
    hands = hands.assign(moves_over_perfect=moves_over_perfect(hands))
    return against_zero(result, "perfect_play", TITLE, explanation, measures, hands)
