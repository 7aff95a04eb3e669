"""Score logs of Target The Two."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.messages import Message
from analysis.schema import LogKind, has_actions
from analysis.scoring.messages import ReplayNotice
from analysis.scoring.scorer import Replay, Scorer
from analysis.scoring.target_the_two import poor_logs
from analysis.scoring.target_the_two.replay import replay
from sim.target_the_two import notation
from sim.target_the_two.design import RuleSettings
from sim.target_the_two.rules import ACTIONS, other

_ENOUGH_TO_RULE_OUT = 100  # hands


class TargetTheTwoScorer(Scorer):
    name = "target_the_two"
    title = "Target The Two"
    unit = "participant"
    rules = RuleSettings

    def parse_deal(self, text: str, cards: Mapping[str, str], places: Sequence[str]) -> str:
        return notation.parse_deal(text, cards, places)

    def parse_action(self, text: str) -> str:
        return notation.parse_word(text, ACTIONS)

    def replay(self, log: pd.DataFrame, starts: np.ndarray) -> Replay:
        rules, kind = self.rules_of(log).value, LogKind.of(log)
        if kind is LogKind.COUNTS:
            return poor_logs.from_counts(log, rules)
        if kind is LogKind.ACTIONS:
            return poor_logs.from_flags(log, starts, rules)
        return replay(log, starts, rules)

    def advice(self, log: pd.DataFrame, starts: np.ndarray, result: Replay) -> list[Message]:
        unsolved = (~result.hands["solved"]).sum()
        turns_are_known = "position" in log and log["position"].iloc[starts].notna().any()
        if not has_actions(log) or not (result.faults or (unsolved and not turns_are_known)):
            return []
        first = other(self.rules_of(log).first)
        if len(starts) > _ENOUGH_TO_RULE_OUT:  # the opening hands nearly always do, at a fraction of the cost
            opening = log.iloc[: starts[_ENOUGH_TO_RULE_OUT]].assign(rule_first=first)
            if self.replay(opening, starts[:_ENOUGH_TO_RULE_OUT]).faults:
                return []
        second = self.replay(log.assign(rule_first=first), starts)
        left = (~second.hands["solved"]).sum()
        if second.faults or not (result.faults or left < unsolved):
            return []
        return [ReplayNotice.OTHER_FIRST(place=first.title(), first=first, unfinished=left)]


SCORER = TargetTheTwoScorer()
