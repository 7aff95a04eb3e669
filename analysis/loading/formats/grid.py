"""Find the tables in rows of cells: the header, and every later row that is a header too."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from analysis.loading.formats.sheet import (
    EXTRA_CELLS,
    RESULT,
    Sheet,
    column_names,
    require_size,
    text_table,
)
from analysis.loading.messages import Notice, Outcome
from analysis.loading.names import POSSIBLE, meaning, plain
from analysis.messages import Message
from analysis.schema import KEYS

HEADER_SEARCH_ROWS = 200
SURELY_A_HEADER = 4  # known names in the first row
_ROWS_AT_ONCE, _CELLS_AT_ONCE = 20_000, 500_000
_NUMBER = r"^\s*-?[0-9]+([.,][0-9]+)?\s*$"
Record = tuple[int, list[str]]  # a line number and its cells
IsKnown = Callable[[str], bool]
# Given the header and the two rows below it: how many of those belong to the header.
ExtraHeaderRows = Callable[[list[str], list[list[str]]], int]


class Rows(NamedTuple):
    cells: pa.Table  # as wide as the widest row
    lines: np.ndarray
    widths: np.ndarray

    def between(self, first: int, last: int) -> "Rows":
        return Rows(self.cells[first:last], self.lines[first:last], self.widths[first:last])


@dataclass
class Grid:
    """Rows of cells in which no header has been sought yet."""

    name: str
    records: Callable[[], Iterator[Record]]  # each call starts at the top
    format: str
    encoding: str
    separator: str = ""  # if it is text
    title: str = ""  # of a workbook's sheet
    # The rows from a line on, if they all have a given width and can be read faster than record by record.
    tidy_rows: Callable[[int, int], Rows | None] = lambda line, width: None
    hidden_lines: list[int] = field(default_factory=list)
    notices: list[Message] = field(default_factory=list)  # they apply if the grid holds a table


def is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()


def known_names(cells: Sequence[str], is_known: IsKnown, enough: int | None = None) -> int:
    return len(list(islice((cell for cell in set(cells) if len(cell) < 200 and is_known(cell)), enough)))


def find_tables(grid: Grid, is_known: IsKnown, extra_header_rows: ExtraHeaderRows) -> list[Sheet]:
    """A sheet for each run of rows under one header."""
    first = Sheet(grid.name, grid.format, pa.table({}), np.empty(0, int), grid.title, separator=grid.separator)
    first.escaped, first.line_word = bool(grid.separator), "row" if grid.title else "line"
    records = grid.records()
    head = _head(records, is_known, first)
    if not head:
        return [first]
    at = _header_position([cells for _, cells in head], is_known)
    (first.header_line, header), below = head[at], head[at + 1 :]
    first.skip(Outcome.ABOVE_HEADER, [line for line, _ in head[:at]])
    first.notices += [
        Notice.DATA_ABOVE_HEADER(name=grid.name, line=line)
        for line, cells in head[:at]
        if sum(bool(cell.strip()) for cell in cells) >= max(4, len(header) - 1)
    ][:3]
    extra = extra_header_rows(header, [cells for _, cells in below[:2]])
    first.skip(Outcome.HEADER, [first.header_line, *(line for line, _ in below[:extra])])
    body = below[extra:]
    rows = grid.tidy_rows(body[0][0], len(body[0][1])) if body else None
    if rows is None:
        rows = _gather(chain(body, records), grid.name)
    else:  # those rows include the blank lines that the search for the header went past
        first.skipped[Outcome.BLANK] = [line for line in first.skipped.get(Outcome.BLANK, []) if line < body[0][0]]
    sheets = _split_at_headers(first, header, rows)
    for sheet in sheets if grid.hidden_lines else []:
        sheet.hidden_lines = np.intersect1d(sheet.lines, grid.hidden_lines).tolist()
    if len(rows.lines):
        sheets[0].notices += grid.notices
    return sheets


def _head(records: Iterator[Record], is_known: IsKnown, sheet: Sheet) -> list[Record]:
    """The first records that are not blank: enough to hold the header and three more."""
    head: list[Record] = []
    wanted = HEADER_SEARCH_ROWS + 3
    for line, cells in records:
        if is_blank(cells):
            sheet.skip(Outcome.BLANK, [line])
            continue
        if not head and known_names(cells, is_known, SURELY_A_HEADER) == SURELY_A_HEADER:
            wanted = 4
        head.append((line, cells))
        if len(head) == wanted:
            break
    return head


def _header_position(head: list[list[str]], is_known: IsKnown) -> int:
    """Of the rows above the data, the first with most names that we know, or else the first wide one."""
    scores = []
    for at, cells in enumerate(head[:HEADER_SEARCH_ROWS]):
        scores.append(known_names(cells, is_known, SURELY_A_HEADER))
        if scores[-1] == SURELY_A_HEADER or (scores[-1] >= 2 and _stands_above_data(cells, head[at + 1 : at + 2])):
            break
    if max(scores) < 2:
        scores = [sum(bool(cell.strip()) for cell in cells) for cells in head[:HEADER_SEARCH_ROWS]]
        return next(index for index, score in enumerate(scores) if score >= 0.8 * max(scores))
    return scores.index(max(scores))


def _stands_above_data(cells: list[str], below: list[list[str]]) -> bool:
    def has_number(row: list[str]) -> bool:
        return any(re.match(_NUMBER, cell) for cell in row)

    is_full = sum(bool(cell.strip()) for cell in cells) >= max(3, len(cells) - 1)
    return is_full and not has_number(cells) and any(len(row) == len(cells) and has_number(row) for row in below)


def _gather(records: Iterator[Record], name: str) -> Rows:
    """In batches, so that Python never holds a string for every cell."""
    tables, lines, widths, batch, widest = [], [], [], [], 0
    for line, cells in chain(records, [(0, None)]):
        if cells is not None:
            lines.append(line)
            widths.append(len(cells))
            batch.append(cells)
            widest = max(widest, len(cells))
        if cells is None or len(batch) == _ROWS_AT_ONCE or len(batch) * widest > _CELLS_AT_ONCE:
            require_size(f"{name}, line {lines[-1] if lines else 1}", len(lines), widest)
            tables.append(text_table(batch, [str(index) for index in range(max(widest, 1))]))
            batch = []
    cells = pa.concat_tables(tables, promote_options="default")
    cells = pa.table([column.fill_null("") for column in cells.columns], cells.column_names)
    return Rows(cells, np.array(lines, int), np.array(widths, int))


def _rows_without_numbers(cells: pa.Table) -> np.ndarray:
    """Only these can be blank or headers: a row of data has at least its hand's number."""
    sample = cells[:1]
    likely = (at for at in range(min(cells.num_columns, 100)) if len(sample) and sample[at][0].as_py().isdigit())
    if (probe := next(likely, None)) is not None:
        rows = pc.indices_nonzero(pc.invert(pc.ascii_is_decimal(cells[probe]))).to_numpy().astype(int)
    else:
        rows = np.arange(len(cells))
    for at in range(cells.num_columns):
        if not len(rows):
            break
        rows = rows[~pc.match_substring_regex(cells[at].take(rows), _NUMBER).to_numpy()]
    return rows


def _is_header(cells: list[str], above: list[str]) -> bool:
    """It repeats two of the names above, in any order, or names two of the columns that every log has."""
    names = {plain(cell) for cell in cells} - {""}
    meant = {found[0] for found in map(meaning, cells) if found and found[1] != POSSIBLE}
    return len(names & set(map(plain, above))) >= 2 or len(meant & {*KEYS, "action", "moves"}) >= 2


def _split_at_headers(first: Sheet, header: list[str], rows: Rows) -> list[Sheet]:
    doubtful = _rows_without_numbers(rows.cells)
    texts = zip(*(column.to_pylist() for column in rows.cells.take(doubtful).columns)) if len(doubtful) else ()
    sheets, start, dropped, repeats = [first], 0, list[int](), list[int]()
    finished = []
    for at, padded in zip(doubtful.tolist(), texts):
        cells, line = list(padded[: rows.widths[at]]), int(rows.lines[at])
        if is_blank(cells):
            sheets[-1].skip(Outcome.BLANK, [line])
            dropped.append(at - start)
        elif list(map(plain, cells)) == list(map(plain, header)):
            sheets[-1].skip(Outcome.HEADER, [line])
            dropped.append(at - start)
            repeats.append(at - start)
        elif _is_header(cells, header):
            finished.append((header, rows.between(start, at), dropped, repeats))
            header, start, dropped, repeats = cells, at + 1, [], []
            sheets.append(replace(first, header_line=line, skipped={Outcome.HEADER: [line]}, notices=[]))
    finished.append((header, rows.between(start, len(rows.lines)), dropped, repeats))
    results = 0
    for sheet, (header, block, dropped, repeats) in zip(sheets, finished):
        # Files or results that were joined each begin with a header.
        numbers = (
            results + 1 + np.searchsorted(repeats, np.arange(len(block.lines))) if repeats or len(sheets) > 1 else None
        )
        _fill(sheet, header, block, dropped, numbers)
        results += 1 + len(repeats)
    return sheets


def _fill(sheet: Sheet, header: list[str], rows: Rows, dropped: list[int], results: np.ndarray | None) -> None:
    if dropped:
        kept = np.delete(np.arange(len(rows.lines)), dropped)
        rows = Rows(rows.cells.take(kept), rows.lines[kept], rows.widths[kept])
        results = None if results is None else results[kept]
    if sheet.separator and _has_row_names(header, rows):
        header = ["", *header]
        sheet.notices.append(Notice.ROW_NAMES(name=sheet.name))
    names, columns = column_names(header, sheet.name), rows.cells.columns
    width = len(names)
    beyond = columns[width : rows.widths.max(initial=0)] if len(columns) > width else []
    if len(columns) < width:
        require_size(sheet.name, len(rows.lines), width)
        columns += [pa.array([""] * len(rows.lines), pa.large_string())] * (width - len(columns))
    by_name = dict(zip(names, columns))
    if beyond and len(rows.lines):
        extra = pc.utf8_trim(pc.binary_join_element_wise(*beyond, pa.scalar(",", pa.large_string())), ", \t")
        if pc.any(pc.not_equal(extra, "")).as_py():
            by_name[EXTRA_CELLS] = extra
    if results is not None:
        by_name[RESULT] = pa.array(results).cast(pa.large_string())
    sheet.cells, sheet.lines = pa.table(by_name), rows.lines
    if names[-1].startswith("unnamed_"):  # a header that ends with the separator
        width -= 1
    if sheet.separator and len(short := rows.lines[(rows.widths >= 3) & (rows.widths < width)]):
        sheet.notices.append(Notice.SHORT_ROWS(name=sheet.name, count=len(short), line=short[0]))


def _has_row_names(header: list[str], rows: Rows) -> bool:
    """R's ``write.table`` starts each row with a name of its own, for which the header has no cell."""
    if not len(rows.lines) or (rows.widths != len(header) + 1).any():
        return False
    ends_with_separator = not pc.any(pc.not_equal(pc.utf8_trim_whitespace(rows.cells[len(header)]), "")).as_py()
    return not ends_with_separator and pc.count_distinct(rows.cells[0]).as_py() == len(rows.lines)
