"""What loading, statistics, reports and power need to know of a game."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.measures import Measure
from sim.design import RULE_PREFIX
from sim.games import GAMES
from sim.settings import Settings

if TYPE_CHECKING:
    from analysis.comparison import Result
    from analysis.figures.style import Chart
    from analysis.loading.options import Options
    from analysis.questions import Question


class Fault(NamedTuple):
    """Rows, by position, whose `column` contradicts the rules."""

    rows: np.ndarray
    column: str
    problem: str
    mend: str


@dataclass
class Replay:
    hands: pd.DataFrame
    columns: dict[str, Any] = field(default_factory=dict)  # log columns, as the rules give them
    details: Callable[[], dict[str, Any]] = dict  # further columns for `analysis.actions`
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Game(ABC):
    """A game's module ``analysis.games.NAME`` holds one instance of this, named ``GAME``."""

    name: str
    title: str
    unit: str  # the log column that owns a hand, and whose values are independent of each other
    required: tuple[str, ...] = ()  # columns that no log of this game can do without
    rules: type[Settings]
    measures: Mapping[str, Measure]
    planning_measures: tuple[str, ...]  # what a power sweep reports unless asked otherwise

    @abstractmethod
    def parse_deal(self, text: str, options: Options) -> str:
        """The deal as our logs write it. Raises ValueError with the mend."""

    @abstractmethod
    def parse_action(self, text: str) -> str:
        """The action as our logs write it. Raises ValueError with the mend."""

    @abstractmethod
    def replay(self, log: pd.DataFrame, starts: np.ndarray) -> Replay:
        """Score a parsed and ordered log, whose hands begin at the rows `starts`."""

    def advice(self, log: pd.DataFrame, starts: np.ndarray, replay: Replay) -> list[str]:
        """Warnings that take a second look at the log, such as a likely wrong rule."""
        return []

    @abstractmethod
    def deal_traits(self, hands: pd.DataFrame, rules: Any) -> np.ndarray:
        """For each hand, numbers that say what kind of deal it had. They show whether groups were dealt alike."""

    def questions(self, result: Result) -> dict[str, Question]:
        return {}

    def charts(self, result: Result) -> dict[str, Chart]:
        """The game's own figures, beside those that every game gets."""
        return {}

    def rules_of(self, log: pd.DataFrame) -> Any:
        """The rules that the log's ``rule_`` columns set, which the loader has made constant."""
        given = {
            name: log[RULE_PREFIX + name].iloc[:1].tolist()
            for name in self.rules.model_fields
            if RULE_PREFIX + name in log
        }
        return self.rules.checked({name: values[0] for name, values in given.items() if values}, "the log")

    @property
    def primary(self) -> list[str]:
        return [name for name, measure in self.measures.items() if measure.primary]


def get_game(name: str) -> Game:
    return import_module(f"analysis.games.{name}").GAME


def codes_in(column: pd.Series, labels: Sequence[str]) -> np.ndarray:
    """Each value's index in `labels`, or -1."""
    values = column.astype("category").array
    return np.append(pd.Index(labels).get_indexer(values.categories), -1).astype(np.int16).take(values.codes)


def run_starts(*columns: np.ndarray) -> np.ndarray:
    """The rows in which any of the columns differs from the row above, and the first."""
    changes = np.zeros(len(columns[0]), bool)
    changes[:1] = True
    for column in columns:
        changes[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(changes)


def hand_starts(log: pd.DataFrame, unit: str) -> np.ndarray:
    """The first row of each hand of an ordered log."""
    return run_starts(log[unit].astype("category").array.codes, log["hand"].to_numpy())


def hand_labels(log: pd.DataFrame, rows: np.ndarray, names: Sequence[str]) -> dict[str, Any]:
    """The columns `names` at `rows`; one that the log lacks is empty."""
    empty = pd.Categorical.from_codes(np.full(len(rows), -1), pd.Index([], dtype="str"))
    return {name: log[name].array.take(rows) if name in log else empty for name in names}


def __getattr__(name: str) -> Any:
    if name in GAMES:
        return import_module(f"analysis.games.{name}")
    raise AttributeError(f"module 'analysis.games' has no attribute {name!r}")
