"""Target The Two, as the analysis sees it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.games import Game, Replay, codes_in
from analysis.games.target_the_two import poor_logs, replay
from analysis.games.target_the_two.measures import MEASURES
from sim.target_the_two import notation
from sim.target_the_two.design import Rules
from sim.target_the_two.rules import ACTIONS, DEALS, POSITIONS, other
from sim.target_the_two.tables import tables

if TYPE_CHECKING:
    from analysis.comparison import Result
    from analysis.figures.style import Chart
    from analysis.loading.options import Options
    from analysis.questions import Question


class TargetTheTwo(Game):
    name = "target_the_two"
    title = "Target The Two"
    unit = "participant"
    rules = Rules
    measures = MEASURES
    planning_measures = ("moves", "pass_rate", "violation_rate", "regret", "share_422")

    def parse_deal(self, text: str, options: Options) -> str:
        return notation.parse_deal(text, options.cards, options.places)

    def parse_action(self, text: str) -> str:
        return notation.parse_word(text, ACTIONS)

    def replay(self, log: pd.DataFrame, starts: np.ndarray) -> Replay:
        first = self.rules_of(log).first
        if "action" not in log:
            return poor_logs.from_counts(log, first)
        return replay.replay(log, starts, first) if "deal" in log else poor_logs.from_flags(log, starts, first)

    def advice(self, log: pd.DataFrame, starts: np.ndarray, result: Replay) -> list[str]:
        unsolved = (~result.hands["solved"]).sum()
        if "action" not in log or not (result.faults or unsolved):
            return []
        first = other(self.rules_of(log).first)
        # The opening hands nearly always rule it out, at a fraction of the cost.
        if len(starts) > 100 and self.replay(log.iloc[: starts[100]].assign(rule_first=first), starts[:100]).faults:
            return []
        second = self.replay(log.assign(rule_first=first), starts)
        left = (~second.hands["solved"]).sum()
        if second.faults or not (result.faults or left < unsolved):
            return []
        return [
            f"The whole log replays cleanly with {first.title()} moving first, which leaves {left:,} hands "
            f"unfinished. If that is how the study was run, use --first {first}; otherwise the counts are wrong."
        ]

    def deal_traits(self, hands: pd.DataFrame, rules: Rules) -> np.ndarray:
        game, first = tables(), POSITIONS.index(rules.first)
        lengths = game.route_length[:, first]
        routes = [game.two_routes, lengths[0] < lengths[1], game.chance_422[first]]
        return np.column_stack([game.par[first], game.optimal[first], *routes])[codes_in(hands["deal"], DEALS)]

    def questions(self, result: Result) -> dict[str, Question]:
        from analysis.games.target_the_two.questions import ask

        return ask(result)

    def charts(self, result: Result) -> dict[str, Chart]:
        from analysis.figures.target_the_two import charts

        return charts(result)


GAME = TargetTheTwo()
