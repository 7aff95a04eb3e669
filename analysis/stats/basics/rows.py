"""The row that a test returns.

It is a dictionary whose keys are the columns of tests.csv (`schema.TESTS_TABLE`), such as ``estimate``, ``ci_low``
and ``p``. A test leaves out the numbers that it cannot give, and says why in a list under ``notes``.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from analysis.messages import Kind, Message
from analysis.schema import TESTS_TABLE, table_of
from analysis.stats.basics.notes import Note

Row = dict[str, Any]
_NUMBERS = [name for name, kind in TESTS_TABLE.items() if kind == "float64"]


def add_note(row: Row, note: Kind | Message | str) -> None:
    # A new list, because a copy of the row may share the old one.
    row["notes"] = [*row.get("notes", []), note]


def note_text(row: Row) -> str | None:
    """Join the row's notes into one text, or return None if it has none."""
    return "; ".join(map(str, row.get("notes", []))) or None


def blank_unstorable(row: Row) -> Row:
    """Keep a p of 0 or an infinite number from passing as a result. The row is changed in place, and returned."""
    if row.get("p") == 0:
        row["p"] = float(np.finfo(float).tiny)
        add_note(row, Note.TINY_P)
    infinite = [name for name in _NUMBERS if np.isinf(row.get(name, 0))]
    if infinite:
        for name in infinite:
            row[name] = np.nan
        add_note(row, Note.UNSTORABLE(names=infinite))
    return row


def cut_to_shares(row: Row) -> None:
    """Cut the interval at ±1, since two shares cannot differ by more, whatever an approximation says."""
    if row.get("ci_low", 0) < -1 or row.get("ci_high", 0) > 1:
        row["ci_low"] = max(row["ci_low"], -1.0)
        row["ci_high"] = min(row["ci_high"], 1.0)
        add_note(row, Note.CUT_INTERVAL)


def tidy(rows: Iterable[Row]) -> pd.DataFrame:
    """Make a table like tests.csv of some rows."""
    rows = [row | {"note": note_text(row)} for row in rows]
    if all("n_b" in row for row in rows):
        return table_of(rows, TESTS_TABLE)
    # A test that is not of two groups has no second size, so the sizes need a type that allows gaps.
    return table_of(rows, TESTS_TABLE | {"n_a": "Int64", "n_b": "Int64"})
