"""A question of a game's own, with its measures and tests."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from analysis import stats
from analysis.contrasts import Contrasts, Layout
from analysis.measures import Measure, Units

if TYPE_CHECKING:
    from analysis.comparison import Result


@dataclass(repr=False)
class Question:
    """Exploratory: its tests are permutation tests, not adjusted for multiplicity."""

    title: str
    explanation: str  # or, where `tests` is empty, why the log cannot answer
    measures: Mapping[str, Measure]
    values: pd.DataFrame  # a row for each participant
    tests: pd.DataFrame
    table: pd.DataFrame | None = None  # what the question's figure shows besides

    @classmethod
    def asked(
        cls,
        result: Result,
        title: str,
        explanation: str,
        measures: Mapping[str, Measure],
        hands: pd.DataFrame,
        table: pd.DataFrame | None = None,
    ) -> Question:
        units = Units(hands, [result.game.unit, "group"])
        contrasts = Contrasts(units, Layout.of(units.labels, result.game.unit, result.groups), result.plan.seed)
        rows = [
            row for name, measure in measures.items() for row in contrasts.rows(name, measure, [stats.PRIMARY_TEST])
        ]
        return cls(title, explanation, measures, units.table(measures.items()), stats.tidy(rows), table)

    @classmethod
    def unanswerable(cls, title: str, reason: str) -> Question:
        return cls(title, f"This cannot be computed: {reason}.", {}, pd.DataFrame(), stats.tidy([]))

    def __repr__(self) -> str:
        from analysis.report.wording import question_sentences

        return "\n".join([self.title, self.explanation, *question_sentences(self)])

    def _repr_html_(self) -> str:
        from analysis.report.html import fragment

        return fragment("question", question=self)
