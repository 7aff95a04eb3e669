"""The row that a test returns: the columns of tests.csv, with a list of `notes` in place of the note."""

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
    row["notes"] = [*row.get("notes", []), note]


def note_text(row: Row) -> str | None:
    return "; ".join(map(str, row.get("notes", []))) or None


def blank_unstorable(row: Row) -> Row:
    """Keep what floating point cannot hold from passing as a result."""
    if row.get("p") == 0:
        row["p"] = float(np.finfo(float).tiny)
        add_note(row, Note.TINY_P)
    if beyond := [name for name in _NUMBERS if np.isinf(row.get(name, 0))]:
        row |= dict.fromkeys(beyond, np.nan)
        add_note(row, Note.UNSTORABLE(names=beyond))
    return row


def cut_to_shares(row: Row) -> None:
    """Two shares cannot differ by more than 1, whatever an approximation says."""
    if row.get("ci_low", 0) < -1 or row.get("ci_high", 0) > 1:
        row["ci_low"], row["ci_high"] = max(row["ci_low"], -1.0), min(row["ci_high"], 1.0)
        add_note(row, Note.CUT_INTERVAL)


def tidy(rows: Iterable[Row]) -> pd.DataFrame:
    rows = [row | {"note": note_text(row)} for row in rows]
    if all("n_b" in row for row in rows):
        return table_of(rows, TESTS_TABLE)
    return table_of(rows, TESTS_TABLE | dict.fromkeys(["n_a", "n_b"], "Int64"))
