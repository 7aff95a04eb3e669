"""The running account of a reading: where each row came from, and what became of it."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from typing import Any

import numpy as np
import pandas as pd

from analysis.loading.audit import PROBLEM_COLUMNS, Audit
from analysis.loading.cells import cell_text
from analysis.loading.sheet import Sheet

ROW = "_row"  # the column that holds each row's number in the ledger
USED = "used"


def line_ranges(lines: Any, most: int = 8) -> str:
    """``2-5, 9``, cut after `most` ranges."""
    lines = np.unique(lines) if np.any(np.diff(lines) <= 0) else np.asarray(lines)
    breaks = np.flatnonzero(np.diff(lines) > 1)
    firsts, lasts = lines[np.append(0, breaks + 1)], lines[np.append(breaks, -1)]
    parts = [str(first) if first == last else f"{first}-{last}" for first, last in zip(firsts[:most], lasts)]
    return ", ".join(parts) + (", …" if len(firsts) > most else "")


class Ledger:
    def __init__(self) -> None:
        self.hashes: list[tuple[str, Future[str]]] = []
        self.sheets: list[Sheet] = []
        self.readings: list[str] = []  # for each sheet: which columns were taken for ours
        self.offsets = [0]
        self.notes: list[str] = []
        self.problems: list[pd.DataFrame] = []
        self._skips: list[tuple[np.ndarray, str]] = []

    def add(self, sheet: Sheet, reading: str) -> np.ndarray:
        """Enter a sheet, and return the numbers of its rows."""
        self.sheets.append(sheet)
        self.readings.append(reading)
        self.offsets.append(self.offsets[-1] + len(sheet.frame))
        self.notes += sheet.notes
        return np.arange(*self.offsets[-2:])

    def set_aside(self, sheets: Iterable[Sheet], reason: str) -> None:
        for sheet in sheets:
            self.skip(self.add(sheet, ""), reason)

    def skip(self, rows: Any, reason: str) -> None:
        self._skips.append((np.asarray(rows, int), reason))

    def note(self, text: str) -> None:
        self.notes.append(text)

    def sheet_of(self, rows: Any) -> np.ndarray:
        return np.searchsorted(self.offsets, rows, side="right") - 1

    def from_sheets(self, rows: np.ndarray, sheets: list[int]) -> np.ndarray:
        """Which of `rows` are in one of the numbered sheets."""
        return np.repeat(np.isin(np.arange(len(self.sheets)), sheets), np.diff(self.offsets)).take(rows)

    def where(self, row: int) -> str:
        index = int(self.sheet_of(row))
        sheet = self.sheets[index]
        return f"{sheet.name}, {sheet.line_word} {sheet.lines[row - self.offsets[index]]}"

    def note_rows(self, rows: Any, text: str) -> None:
        """A warning about some rows, with their number and the first few places."""
        if len(rows := np.unique(rows)):
            places = "; ".join(self.where(row) for row in rows[:3]) + ("; …" if len(rows) > 3 else "")
            self.note(f"{len(rows):,} {'row' if len(rows) == 1 else 'rows'}: {text} ({places}).")

    def problem(self, frame: pd.DataFrame, chosen: Any, column: str, problem: Any, mend: Any) -> None:
        """Record a contradiction in the rows of `frame` that the mask or positions `chosen` pick."""
        rows = frame[ROW].to_numpy()[chosen]
        if not len(rows):
            return
        values = frame[column].array[chosen] if column in frame else [""] * len(rows)
        sheets = self.sheet_of(rows)
        found = {
            "file": np.array([sheet.name for sheet in self.sheets], object)[sheets],
            "line": np.concatenate([sheet.lines for sheet in self.sheets])[rows],
            "column": column,
            "value": [cell_text(value) for value in values],
            "problem": problem,
            "mend": mend,
            "counted_in": np.array([sheet.line_word for sheet in self.sheets], object)[sheets],
            ROW: rows,
        }
        self.problems.append(pd.DataFrame(found))

    def file_problem(self, sheet: Sheet, value: str, problem: str, mend: str) -> None:
        cells = [sheet.name, sheet.header_line or 1, "content", value, problem, mend, sheet.line_word, -1]
        self.problems.append(pd.DataFrame([cells], columns=[*PROBLEM_COLUMNS, "counted_in", ROW]))

    def faulty_rows(self) -> np.ndarray:
        return np.concatenate([np.empty(0, int), *(problems[ROW].to_numpy() for problems in self.problems)])

    def audit(self, used: np.ndarray, unfinished: pd.DataFrame, skipped_hands: Sequence[dict[str, Any]]) -> Audit:
        reasons = list(dict.fromkeys([USED, *(reason for _, reason in self._skips)]))
        outcome = np.full(self.offsets[-1], -1, np.int16)
        for rows, reason in [*self._skips, (used, USED)]:
            outcome[rows] = reasons.index(reason)
        if (lost := np.flatnonzero(outcome < 0)).size:
            raise RuntimeError(f"{self.where(lost[0])} was neither used nor skipped. Please report this fault.")
        account = []
        for sheet, first, last in zip(self.sheets, self.offsets, self.offsets[1:]):
            own = outcome[first:last]
            lines = {reasons[code]: sheet.lines[own == code] for code in np.flatnonzero(np.bincount(own))}
            for reason, more in sheet.skipped.items():
                lines[reason] = np.append(lines.get(reason, np.empty(0, int)), more)
            account += [(sheet.name, reason, len(at), line_ranges(at)) for reason, at in lines.items()]
        problems = (
            pd.concat(self.problems) if self.problems else pd.DataFrame(columns=[*PROBLEM_COLUMNS, "counted_in", ROW])
        )
        return Audit(
            files=pd.DataFrame(
                [(sheet.name, sheet.format, reading) for sheet, reading in zip(self.sheets, self.readings)],
                columns=["file", "format", "columns"],
            ),
            rows=pd.DataFrame(account, columns=["file", "outcome", "rows", "lines"]),
            problems=problems.sort_values(ROW, kind="stable").drop(columns=ROW).drop_duplicates(ignore_index=True),
            skipped_hands=pd.DataFrame(skipped_hands, columns=["participant", "group", "hand"]),
            unfinished=unfinished,
            warnings=list(dict.fromkeys(self.notes)),
            inputs=[{"file": file, "sha256": digest.result()} for file, digest in self.hashes],
        )
