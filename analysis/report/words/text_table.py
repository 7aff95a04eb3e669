"""A table of rounded text, which the report, LaTeX and Word all set."""

from typing import NamedTuple

import pandas as pd

from analysis.comparing.measures import Measure


class Table(NamedTuple):
    caption: str
    cells: pd.DataFrame
    note: str
    cautions: tuple[str, ...] = ()  # from the column of notes, for pages that have no room for it


def column_label(measure: Measure) -> str:
    return f"{measure.label} (%)" if measure.kind == "share" else measure.label


def with_interval(value: str, low: str, high: str) -> str:
    return f"{value} [{low}, {high}]" if low and high else value
