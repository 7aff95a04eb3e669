"""What every reader returns: a table of cells that remembers where each row came from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd

from analysis.loading import limits
from analysis.loading.cells import as_categories
from analysis.loading.messages import Notice, Outcome
from analysis.messages import Message
from sim.support.errors import InputError

HEADER_SEARCH_ROWS = 200
SURELY_A_HEADER = 4  # known names in the first row
Record = tuple[int, list[str]]  # a line number and its cells
IsKnown = Callable[[str], bool]


@dataclass
class Sheet:
    name: str  # as messages show it: the file, and the sheet or table within it
    format: str
    frame: pd.DataFrame
    lines: np.ndarray
    title: str = ""  # of the sheet or table
    file_stem: str = ""
    line_word: str = "line"
    header_line: int | None = None
    program: str = ""  # the key in `programs.PROGRAMS` of the lab program that wrote it
    typed: bool = False  # numbers came as numbers, so a point in them is a decimal point
    escaped: bool = False  # text may carry the apostrophe that keeps spreadsheets from running it
    skipped: dict[Outcome, list[int]] = field(default_factory=dict)  # lines that are not in `frame`, by reason
    overlong: dict[int, str] = field(default_factory=dict)  # by line: cells beyond the header's last
    texts: dict[str, Any] = field(default_factory=dict)  # columns as plain text, where the reader has them anyway
    notices: list[Message] = field(default_factory=list)

    @property
    def header_place(self) -> str:
        return f"{self.name}, {self.line_word} {self.header_line}" if self.header_line else self.name

    def skip(self, reason: Outcome, lines: Sequence[int]) -> None:
        if len(lines):
            self.skipped.setdefault(reason, []).extend(lines)


@dataclass
class Grid:
    """Rows of cells in which no header has been sought yet."""

    name: str
    records: list[Record]
    format: str
    encoding: str
    from_text: bool
    title: str = ""  # of a workbook's sheet
    notices: list[Message] = field(default_factory=list)  # they apply if the grid holds a table


def known_names(cells: Sequence[str], is_known: IsKnown) -> int:
    return sum(is_known(cell) for cell in set(cells) if len(cell) < 200)


def find_header(records: Sequence[Record], is_known: IsKnown) -> int:
    """The record with most names that we know; failing that, the first of the widest."""
    head = [cells for _, cells in records[:HEADER_SEARCH_ROWS]]
    if known_names(head[0], is_known) >= SURELY_A_HEADER:
        return 0
    scores = [known_names(cells, is_known) for cells in head]
    if max(scores) < 2:
        scores = [sum(bool(cell.strip()) for cell in cells) for cells in head]
        return next(index for index, score in enumerate(scores) if score >= 0.8 * max(scores))
    return scores.index(max(scores))


def column_names(header: Sequence[str], name: str) -> list[str]:
    """Trimmed and distinct. A repeated name gets a mark that does not change its meaning."""
    if len(header) > limits.COLUMNS:
        raise InputError(f"{name}: {len(header):,} columns, over the limit of {limits.COLUMNS:,}. Remove some.")
    names: dict[str, None] = {}
    for index, cell in enumerate(header):
        label = " ".join(cell.split()) or f"unnamed_{index + 1}"
        while label in names:
            label += "'"
        names[label] = None
    return list(names)


def text_frame(rows: Sequence[Sequence[str]], names: Sequence[str]) -> pd.DataFrame:
    columns = list(zip_longest(*rows, fillvalue=""))
    columns += [("",) * len(rows)] * (len(names) - len(columns))
    return pd.DataFrame({name: as_categories(pd.Series(cells, dtype="str")) for name, cells in zip(names, columns)})


def find_table(grid: Grid, is_known: IsKnown) -> Sheet:
    """Find the header among rows of cells, and make a sheet of the rows below it."""
    name, records = grid.name, grid.records
    sheet = Sheet(name, grid.format, pd.DataFrame(), np.empty(0, int), grid.title, escaped=grid.from_text)
    if grid.title:
        sheet.line_word = "row"
    sheet.skip(Outcome.BLANK, [line for line, cells in records if not "".join(cells).strip()])
    records = [record for record in records if "".join(record[1]).strip()]
    if not records:
        return sheet
    at = find_header(records, is_known)
    (sheet.header_line, header), body = records[at], records[at + 1 :]
    names = column_names(header, name)
    sheet.skip(Outcome.ABOVE_HEADER, [line for line, _ in records[:at]])
    sheet.skip(Outcome.HEADER, [sheet.header_line])
    sheet.notices += [
        Notice.DATA_ABOVE_HEADER(name=name, line=line)
        for line, cells in records[:at]
        if sum(bool(cell.strip()) for cell in cells) >= max(4, len(header) - 1)
    ][:3]
    width = len(names)
    sheet.overlong = {line: ",".join(cells[width:]) for line, cells in body if "".join(cells[width:]).strip()}
    sheet.frame = text_frame([cells[:width] for _, cells in body], names)
    sheet.lines = np.array([line for line, _ in body], int)
    if grid.from_text:
        _notice_short_rows(sheet, body)
    if len(sheet.frame):
        sheet.notices += grid.notices
    return sheet


def _notice_short_rows(sheet: Sheet, body: Sequence[Record]) -> None:
    width = len(sheet.frame.columns)
    if sheet.frame.columns[-1].startswith("unnamed_"):  # a header that ends with the separator
        width -= 1
    if short := [line for line, cells in body if 3 <= len(cells) < width]:
        sheet.notices.append(Notice.SHORT_ROWS(name=sheet.name, count=len(short), line=short[0]))
