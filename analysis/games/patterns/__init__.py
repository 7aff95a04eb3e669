"""PATTERNS, as the analysis sees it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.games import Game, Replay
from analysis.games.patterns.designer import designer_question, outcomes
from analysis.games.patterns.replay import replay
from analysis.measures import COMPLETION, VIOLATION_RATE, Measure, mean_of_solved, share
from sim.patterns import notation
from sim.patterns.design import Rules
from sim.patterns.rules import MOVES, VIOLATIONS

if TYPE_CHECKING:
    from analysis.comparison import Result
    from analysis.figures.style import Chart
    from analysis.loading.options import Options
    from analysis.questions import Question

__all__ = ["outcomes"]

MEASURES = {
    "moves": Measure(
        "Moves per hand", mean_of_solved("moves"), "count", "a player's mean moves in finished hands", 1.0, True
    ),
    "violation_rate": VIOLATION_RATE,
    "points": Measure(
        "Points per hand", mean_of_solved("points"), "count", "a player's mean score in finished hands", 0.25, True
    ),
    **{
        f"{kind}_rate": Measure(
            f"Share of {kind} moves", share(kind, "moves"), "share", f"{kind} moves divided by moves", 0.03
        )
        for kind in MOVES
    },
    **{
        f"{kind}_rate": Measure(
            f"Rate of {kind} violations",
            share(f"violations_{kind}", "moves", "violations"),
            "share",
            "forbidden attempts of that kind divided by all attempts",
            0.01,
        )
        for kind in VIOLATIONS
    },
    "completion": COMPLETION,
}


class Patterns(Game):
    name = "patterns"
    title = "PATTERNS"
    unit = "table"
    required = ("table", "deal", "action")
    rules = Rules
    measures = MEASURES
    planning_measures = ("moves", "violation_rate", "points", *(f"{kind}_rate" for kind in MOVES))

    def parse_deal(self, text: str, options: Options) -> str:
        return notation.parse_grid(text)

    def parse_action(self, text: str) -> str:
        return notation.parse_swap(text)

    def replay(self, log: pd.DataFrame, starts: np.ndarray) -> Replay:
        return replay(log, starts, self.rules_of(log).as_array())

    def deal_traits(self, hands: pd.DataFrame, rules: Rules) -> np.ndarray:
        return hands[["fewest_swaps"]].to_numpy(float)

    def questions(self, result: Result) -> dict[str, Question]:
        return {"outcomes": designer_question(result)}

    def charts(self, result: Result) -> dict[str, Chart]:
        from analysis.figures.patterns import charts

        return charts(result)


GAME = Patterns()
