"""Score logs of Target The Two."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict

import numpy as np
import pandas as pd

from analysis.arrays import codes_in
from analysis.schema import LogKind, has_actions
from analysis.scoring.messages import RuleFault
from analysis.scoring.scorer import Fault, Replay, Scorer
from analysis.scoring.target_the_two import poor_logs
from analysis.scoring.target_the_two.other_rules import other_rules
from analysis.scoring.target_the_two.replay import replay
from sim.target_the_two.game import notation
from sim.target_the_two.game.rule_settings import RuleChanges
from sim.target_the_two.game.rules import ACTIONS, CARDS, STANDARD, State


class TargetTheTwoScorer(Scorer):
    name = "target_the_two"
    title = "Target The Two"
    unit = "participant"
    rules = RuleChanges
    default_rules = asdict(STANDARD)
    rules_may_change = True
    idle_action = "peek"

    def parse_deal(self, text: str, cards: Mapping[str, str], places: Sequence[str]) -> str:
        return notation.parse_deal(text, cards, places, goal=None)

    def parse_action(self, text: str) -> str:
        return notation.parse_word(text, ACTIONS)

    def impossible_deals(self, log: pd.DataFrame, places: Sequence[str]) -> list[Fault]:
        boards = (tuple(deal.split()) for deal in log["deal"].cat.categories.tolist())
        by_deal = np.array([*(CARDS.index(State(board, "").target) for board in boards), -1], np.int8)
        goals = codes_in(log["rule_goal"], CARDS) if "rule_goal" in log else CARDS.index(STANDARD.goal)
        if "rule_goal" not in log and goals not in by_deal:
            return []
        target = by_deal[log["deal"].array.codes]
        found = {card: np.flatnonzero((target == goals) & (target == at)) for at, card in enumerate(CARDS)}
        return [
            Fault(rows, "deal", RuleFault.BAD_DEAL(goal=goal, places=list(places)))
            for goal, rows in found.items()
            if len(rows)
        ]

    def replay(self, log: pd.DataFrame, starts: np.ndarray) -> Replay:
        kind = LogKind.of(log)
        if kind is LogKind.COUNTS:
            return poor_logs.from_counts(log, self.owner)
        if kind is LogKind.ACTIONS:
            return poor_logs.from_flags(log, starts, self.owner)
        return replay(log, starts, self.owner)

    def other_rules(self, log: pd.DataFrame, starts: np.ndarray, replay: Replay, given: Collection[str]) -> list[Fault]:
        return other_rules(log, starts, replay, given, self) if has_actions(log) else []


SCORER = TargetTheTwoScorer()
