"""What loading needs to know of a game."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from analysis.messages import Message
from analysis.schema import PAIR
from sim.support.columns import RULE_PREFIX
from sim.support.settings import Settings
from sim.support.text_type import TEXT


class Fault(NamedTuple):
    """Rows, by position, whose `column` contradicts the rules."""

    rows: np.ndarray
    column: str
    message: Message


@dataclass
class Replay:
    hands: pd.DataFrame
    columns: dict[str, Any] = field(default_factory=dict)  # log columns, as the rules give them
    details: Callable[[], dict[str, Any]] = dict  # further columns for `analysis.actions`
    faults: list[Fault] = field(default_factory=list)
    notices: list[Message] = field(default_factory=list)
    for_models: Callable[[], dict[str, np.ndarray]] = dict  # those of `action_columns` that this log gives


class Scorer(ABC):
    """The module ``analysis.scoring.NAME`` holds one instance of this, named ``SCORER``."""

    name: str
    title: str
    owner = "participant"  # the log column that says whose each row of the table of hands is
    unit: str  # the log column whose values play their hands apart from each other: the owner, or their table
    required: tuple[str, ...] = ()  # columns that no log of this game can do without
    rules: type[Settings]
    default_rules: Mapping[str, Any]
    rules_may_change = False  # from one hand to the next
    idle_action: str | None = None  # it changes nothing, so it can stand for the row of a hand without an action

    @abstractmethod
    def parse_deal(self, text: str, cards: Mapping[str, str], places: Sequence[str]) -> str:
        """The deal as our logs write it, given a lab's card codes and order. Raises ValueError with the mend."""

    @abstractmethod
    def parse_action(self, text: str) -> str:
        """The action as our logs write it. Raises ValueError with the mend."""

    @abstractmethod
    def replay(self, log: pd.DataFrame, starts: np.ndarray) -> Replay:
        """Score a parsed and ordered log, whose hands begin at the rows `starts`."""

    def for_pairs(self) -> Self:
        """The scorer of the same game when two people play each hand together, so that the hand is the pair's."""
        scorer = copy(self)
        scorer.owner = scorer.unit = PAIR
        return scorer

    def other_rules(self, log: pd.DataFrame, starts: np.ndarray, replay: Replay, given: Collection[str]) -> list[Fault]:
        """Signs that the log was played under other rules than it was read with, apart from those `given`."""
        return []

    def impossible_deals(self, log: pd.DataFrame, places: Sequence[str]) -> list[Fault]:
        """The rows of a parsed log whose deal cannot start a hand under that row's rules."""
        return []

    def rules_of(self, log: pd.DataFrame) -> dict[str, Any]:
        """Each rule's value by the log's ``rule_`` columns, or a list of them where it changes."""
        found = dict(self.default_rules)
        for name in (name for name in found if RULE_PREFIX + name in log and len(log)):
            values = log[RULE_PREFIX + name].drop_duplicates().tolist()
            found[name] = values if len(values) > 1 else values[0]
        return found


def hand_labels(log: pd.DataFrame, rows: np.ndarray, names: Sequence[str]) -> dict[str, Any]:
    """The columns `names` at `rows`; one that the log lacks is empty."""
    empty = pd.Categorical.from_codes(np.full(len(rows), -1), pd.Index([], dtype=TEXT))
    return {name: log[name].array.take(rows) if name in log else empty for name in names}
