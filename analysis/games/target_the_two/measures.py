"""What is compared between groups in Target The Two."""

import numpy as np
import pandas as pd

from analysis.arrays import codes_in, numbers
from analysis.comparing.measures import (
    COMPLETION,
    MOVES_CENSORED,
    VIOLATION_RATE,
    Fraction,
    Measure,
    if_solved,
    mean_of_solved,
    share,
)
from sim.target_the_two.game.rules import ROUTES


def _route_422(hands: pd.DataFrame) -> Fraction:
    route = codes_in(hands["route"], ROUTES)
    return (route == 0).astype(float), np.where(route < 0, np.nan, 1.0)


def _over_par(hands: pd.DataFrame) -> Fraction:
    return numbers(hands, "moves") - numbers(hands, "par"), if_solved(hands)


MEASURES = {
    "moves": Measure(
        "Moves per hand",
        mean_of_solved("moves"),
        "count",
        "the mean moves of solved hands",
        True,
        if_unfinished="completed",
    ),
    "pass_rate": Measure("Pass rate", share("passes", "moves"), "share", "passes divided by moves", True),
    "violation_rate": VIOLATION_RATE,
    "regret": Measure(
        "Moves lost per hand (regret)",
        mean_of_solved("regret"),
        "count",
        "the expected moves lost against best play, given what the player had seen, in solved hands",
        across_rules=True,
        if_unfinished="completed",
    ),
    "share_422": Measure(
        "Use of route 422",
        _route_422,
        "share",
        "the share of route 422 among hands with a route",
        training="matters",
        if_unfinished="completed",
    ),
    "completion": COMPLETION,
    "moves_over_par": Measure(
        "Moves beyond perfect play (par)",
        _over_par,
        "other",
        "the moves of solved hands minus those that a perfect player expects",
        if_unfinished="completed",
    ),
    "moves_censored": MOVES_CENSORED,
}
