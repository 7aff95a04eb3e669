"""The running account of a reading: where each row came from, and what became of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import run_starts
from analysis.loading.audit.account import AuditData, count_unfinished
from analysis.loading.cells import cell_text
from analysis.loading.formats.sheet import Sheet
from analysis.loading.messages import Notice, Outcome
from analysis.messages import Message, worded
from analysis.schema import PROBLEM_COLUMNS
from sim.support.errors import counted
from sim.support.frames import texts

ROW = "_row"  # the column that holds each row's number in the ledger


def line_ranges(lines: np.ndarray, most: int = 8) -> str:
    """``2-5, 9``, cut after `most` ranges."""
    if len(lines) == 1:
        return str(lines[0])
    steps = lines[1:] - lines[:-1]
    if steps.min() < 0:
        return line_ranges(np.sort(lines), most)
    if steps.max() <= 1 and lines[0] < lines[-1]:
        return f"{lines[0]}-{lines[-1]}"
    breaks = np.flatnonzero(steps > 1)
    firsts, lasts = lines[np.append(0, breaks + 1)], lines[np.append(breaks, -1)]
    parts = [str(first) if first == last else f"{first}-{last}" for first, last in zip(firsts[:most], lasts)]
    return ", ".join(parts) + (", …" if len(firsts) > most else "")


@dataclass
class Problem:
    """One kind of contradiction in one column of some rows."""

    message: Message
    column: str
    rows: np.ndarray
    values: np.ndarray
    sheet: Sheet | None = None  # for a fault of a whole file, whose one row is -1


class Ledger:
    def __init__(self) -> None:
        self.hashes: list[tuple[str, str]] = []  # each input, and its SHA-256
        self.sheets: list[Sheet] = []
        self.readings: list[str] = []  # for each sheet: which columns were taken for ours
        self.offsets = [0]
        self.notices: list[Message] = []
        self.explained: set[str] = set()  # participants without moves, of whom a notice has said why
        self.withdrawn: list[str] = []  # the group of each participant who was erased
        self.without_action = np.empty(0, int)  # see `Reading`
        self.problems: list[Problem] = []
        self._skips: list[tuple[np.ndarray, Outcome]] = []

    def add(self, sheet: Sheet, reading: str) -> np.ndarray:
        """Enter each part of a sheet, and return the numbers of its rows."""
        first = self.offsets[-1]
        for part in sheet.parts:
            self.sheets.append(part)
            self.readings.append(reading)
            self.offsets.append(self.offsets[-1] + len(part.lines))
            self.notices += part.notices
        if sheet.joined:
            self.notices += sheet.notices
        return np.arange(first, self.offsets[-1])

    def set_aside(self, sheets: Iterable[Sheet], reason: Outcome) -> None:
        for sheet in sheets:
            self.skip(self.add(sheet, ""), reason)

    def skip(self, rows: Any, reason: Outcome) -> None:
        self._skips.append((np.asarray(rows, int), reason))

    def notice(self, message: Message) -> None:
        self.notices.append(message)

    def notice_rows(self, rows: Any, kind: Notice, **facts: Any) -> None:
        """A warning about some rows, with their number and the first few places."""
        if len(rows := np.unique(rows)):
            places = "; ".join(self.where(row) for row in rows[:3]) + ("; …" if len(rows) > 3 else "")
            self.notice(kind(rows=counted(len(rows), "row"), places=places, **facts))

    def sheet_of(self, rows: Any) -> np.ndarray:
        return np.searchsorted(self.offsets, rows, side="right") - 1

    def from_sheets(self, rows: np.ndarray, sheets: list[int]) -> np.ndarray:
        """Which of `rows` are in one of the numbered sheets."""
        chosen = np.isin(np.arange(len(self.sheets)), sheets)
        return np.ones(len(rows), bool) if chosen.all() else np.repeat(chosen, np.diff(self.offsets)).take(rows)

    def where(self, row: int) -> str:
        index = int(self.sheet_of(row))
        sheet = self.sheets[index]
        return f"{sheet.name}, {sheet.line_word} {sheet.lines[row - self.offsets[index]]}"

    def problem(self, frame: pd.DataFrame, chosen: Any, column: str, message: Message) -> None:
        """Record a contradiction in the rows of `frame` that the mask or positions `chosen` pick."""
        rows = frame[ROW].to_numpy()[chosen]
        if len(rows):
            values = frame[column].array[chosen] if column in frame else np.full(len(rows), np.nan)
            codes, distinct = pd.factorize(pd.Series(values))
            shown = np.array([*map(cell_text, distinct), ""], object)[codes]
            self.problems.append(Problem(message, column, rows, shown))

    def file_problem(self, sheet: Sheet, value: str, message: Message) -> None:
        self.problems.append(Problem(message, "content", np.array([-1]), np.array([value], object), sheet))

    def withdraw_problems(self, rows: np.ndarray) -> None:
        """For rows that turned out to hold no data."""
        for problem in self.problems:
            kept = ~np.isin(problem.rows, rows)
            problem.rows, problem.values = problem.rows[kept], problem.values[kept]

    def faulty_rows(self) -> np.ndarray:
        return np.concatenate([np.empty(0, int), *(problem.rows for problem in self.problems)])

    def audit(
        self, used: np.ndarray, hands: pd.DataFrame, skipped_hands: pd.DataFrame, owner: str, by_person: bool
    ) -> AuditData:
        """`by_person` says that files or sheets may be named after participants."""
        files = [(sheet.name, sheet.format, reading) for sheet, reading in zip(self.sheets, self.readings)]
        return AuditData(
            files=pd.DataFrame(files, columns=["file", "format", "columns"]),
            rows=self._rows_table(used),
            problems=self._problems_table(),
            skipped_hands=skipped_hands,
            unfinished=count_unfinished(hands, owner),
            notices=self.notices,
            inputs=[{"file": file, "sha256": digest} for file, digest in self.hashes],
            shared_names=self._shared_names(by_person),
            owner=owner,
        )

    def _shared_names(self, by_person: bool) -> dict[str, str]:
        files = {file: PurePath(file).name for file, _ in self.hashes}
        if not by_person:
            return files
        names = dict.fromkeys([*files, *(sheet.name for sheet in self.sheets)] if files else [])
        return {name: f"input {number}" for number, name in enumerate(names, 1)}

    def _rows_table(self, used: np.ndarray) -> pd.DataFrame:
        reasons = list(dict.fromkeys([Outcome.USED, *(reason for _, reason in self._skips)]))
        outcome = np.full(self.offsets[-1], -1, np.int16)
        for rows, reason in [*self._skips, (used, Outcome.USED)]:
            outcome[rows] = reasons.index(reason)
        if (lost := np.flatnonzero(outcome < 0)).size:
            raise RuntimeError(f"{self.where(lost[0])} was neither used nor skipped. Please report this fault.")
        account = []
        for sheet, first, last in zip(self.sheets, self.offsets, self.offsets[1:]):
            codes = outcome[first:last]
            present = np.unique(codes[run_starts(codes)])
            lines = {reasons[code]: sheet.lines[codes == code] if len(present) > 1 else sheet.lines for code in present}
            for reason, more in sheet.skipped.items():
                if more:
                    lines[reason] = np.append(lines[reason], more) if reason in lines else np.array(more)
            account += [(sheet.name, str(reason), len(at), line_ranges(at)) for reason, at in lines.items()]
        return pd.DataFrame(account, columns=["file", "outcome", "rows", "lines"])

    def _problems_table(self) -> pd.DataFrame:
        if not len(self.faulty_rows()):
            return pd.DataFrame(columns=list(PROBLEM_COLUMNS))
        lines, parts = np.concatenate([sheet.lines for sheet in self.sheets]), []
        names, words_for_line = ([getattr(sheet, name) for sheet in self.sheets] for name in ("name", "line_word"))
        for problem in self.problems:
            words, mend = (worded(template, problem.message.facts) for template in problem.message.kind.value)
            part: dict[str, Any] = {"column": problem.column, "value": problem.values, "problem": words, "mend": mend}
            if sheet := problem.sheet:
                part |= {"file": sheet.name, "line": sheet.header_line or 1, "counted_in": sheet.line_word}
            else:
                at = self.sheet_of(problem.rows)
                part |= {"file": texts(at, names), "line": lines[problem.rows], "counted_in": texts(at, words_for_line)}
            parts.append(pd.DataFrame(part | {"cause": problem.message.kind.name.lower()}, problem.rows))
        table = pd.concat(part for part in parts if len(part))[list(PROBLEM_COLUMNS)]
        return table.sort_index(kind="stable").drop_duplicates(ignore_index=True)
