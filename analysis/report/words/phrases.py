"""Small pieces of sentences."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from analysis.comparing.measures import Measure
from analysis.report.words.numbers import POINTS, amount


class Answer(NamedTuple):
    verdict: str
    evidence: str

    def __str__(self) -> str:
        return f"{self.verdict} {self.evidence}".strip()


def with_mark(sentence: str, synthetic: bool) -> str:
    """A sentence for a paper says by itself that its data are synthetic."""
    return f"[Synthetic data] {sentence}" if synthetic else sentence


def lower_first(label: str) -> str:
    """Unless it opens with an abbreviation, such as RT."""
    return label if label[1:2].isupper() else label[0].lower() + label[1:]


def listed(items: Iterable[str], last_word: str = "and") -> str:
    *others, last = items
    if not others:
        return last
    return f"{', '.join(others)}{',' if len(others) > 1 else ''} {last_word} {last}"


def about_the_retest(row: Any) -> str:
    """For a row of verdicts whose p is that of a guard's further test."""
    if pd.isna(row.retest):
        return ""
    return f"This p comes from a further test {row.retest}, which any claim of an effect must pass."


def about_the_tipping_point(row: Any, measure: Measure) -> str:
    if pd.isna(row.tipping_point):
        return ""
    size = amount(row.tipping_point, measure, POINTS)
    if measure.kind == "share" and row.tipping_point > 1:
        size = "more than a share can be"
    return f"To undo this, one group’s filled-in values of the measure would all have to be wrong by {size}."
