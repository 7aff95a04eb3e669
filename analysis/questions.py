"""A question of a game's own, with its measures and tests."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from analysis import stats
from analysis.contrasts import Obstacle
from analysis.matching import Matches
from analysis.measures import Measure, Units
from analysis.stats.samples import Row
from analysis.verdicts import decide, verdict_table

if TYPE_CHECKING:
    from analysis.comparison import Result


@dataclass
class Asking:
    """Some measures, the hands that they are taken over, and how the groups' hands correspond."""

    measures: Mapping[str, Measure]
    hands: pd.DataFrame
    matches: Matches
    obstacles: Mapping[tuple[str, str], Obstacle] | None = None


@dataclass(repr=False)
class Question:
    """Exploratory: its tests are permutation tests, not adjusted for multiplicity."""

    title: str
    explanation: str  # or, where `tests` is empty, why the log cannot answer
    measures: Mapping[str, Measure] = field(default_factory=dict)
    values: pd.DataFrame = field(default_factory=pd.DataFrame)  # a row for each participant
    tests: pd.DataFrame = field(default_factory=lambda: stats.tidy([]))
    table: pd.DataFrame | None = None  # what the question's figure shows besides
    verdicts: pd.DataFrame = field(default_factory=lambda: verdict_table([]))
    reference: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # perfect play, by measure and group
    group_notes: Mapping[str, str] = field(default_factory=dict)  # what a finding should say of each group

    @classmethod
    def asked(
        cls,
        result: Result,
        key: str,
        title: str,
        explanation: str,
        parts: Sequence[Asking],
        table: pd.DataFrame | None = None,
    ) -> Question:
        keys, rows, verdicts, values = [result.game.unit, "group"], list[Row](), list[Row](), None
        for part in parts:
            units = Units(part.hands, keys)
            contrasts = result.contrasts(units, part.matches)
            for name, measure in part.measures.items():
                tested = contrasts.rows(name, measure, [stats.PRIMARY_TEST], obstacles=part.obstacles)
                rows += map(_without_numbers_if_uncompared, tested)
                verdicts += decide(key, tested)
            more = units.table(part.measures.items())
            values = more if values is None else values.merge(more.drop(columns="hands"), "left", on=keys)
        measures = {name: measure for part in parts for name, measure in part.measures.items()}
        return cls(title, explanation, measures, values, stats.tidy(rows), table, verdict_table(verdicts))

    @classmethod
    def unanswerable(cls, title: str, reason: str) -> Question:
        return cls(title, f"This cannot be computed: {reason}.")

    def __repr__(self) -> str:
        from analysis.report.wording import question_sentences

        return "\n".join([self.title, self.explanation, *question_sentences(self)])

    def _repr_html_(self) -> str:
        from analysis.report.html import fragment

        return fragment("question", question=self)


def _without_numbers_if_uncompared(row: Row) -> Row:
    if "obstacle" not in row:
        return row
    kept = {name: row[name] for name in ("measure", "test", "group_a", "group_b", "n_a", "n_b") if name in row}
    return kept | {"note": row["obstacle"].value}
