"""CSV and its relatives."""

import csv
import io
import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from analysis.loading import limits
from analysis.loading.formats.grid import (
    HEADER_SEARCH_ROWS,
    SURELY_A_HEADER,
    Grid,
    IsKnown,
    Record,
    Rows,
    is_blank,
    known_names,
)
from analysis.loading.formats.sheet import require_size
from sim.support.errors import InputError, quoted

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
HEAD_BYTES = 2_000_000

csv.field_size_limit(max(csv.field_size_limit(), limits.CHARACTERS_IN_A_CELL))


def read_delimited(data: bytes, encoding: str, name: str, is_known: IsKnown) -> Grid:
    """`data` is UTF-8 by now, and `encoding` is what its file had."""
    head = iter(data[:HEAD_BYTES].decode(errors="ignore").split("\n", HEADER_SEARCH_ROWS)[:HEADER_SEARCH_ROWS])
    first = next(head)
    declared = re.match(r'(?i)"?sep=(.)', first)
    separator = declared[1] if declared and declared[1] != '"' else _separator(first, head, is_known)
    records = partial(_records, data, separator, name)
    if inner := unwrapped(records()):
        return read_delimited(inner.encode(), encoding, name, is_known)
    format = describe_format(separator, encoding)
    return Grid(name, records, format, encoding, separator, tidy_rows=partial(tidy_rows, data, separator))


def tidy_rows(data: bytes, separator: str, first_line: int, width: int) -> Rows | None:
    """The rows from `first_line` on, by pyarrow. None unless each is one line of `width` cells with regular quotes.

    Any other file is left to `_records`, which knows each row's line and accepts rows of any length.
    """
    if separator == " " or not separator.isascii() or width > limits.COLUMNS:
        return None
    body = pa.py_buffer(data)[sum(map(len, islice(io.BytesIO(data), first_line - 1))) :]
    mark = f"\\x{ord(separator):02x}"
    cell = rf'("([^"\n]|"")*"|[^"\n{mark}]*)'
    regular = rf"\A({cell}[\n{mark}])*{cell}\z"
    if b'"' in data and not pc.match_substring_regex(pa.scalar(memoryview(body), pa.large_binary()), regular).as_py():
        return None
    names = [str(index) for index in range(width)]
    try:
        cells = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            # Arrow fails on a row that spans more than two blocks, so no cell that passes is over the limit.
            pyarrow.csv.ReadOptions(block_size=limits.CHARACTERS_IN_A_CELL // 2, column_names=names),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except pa.ArrowException:
        return None
    return Rows(cells, np.arange(first_line, first_line + len(cells)), np.full(len(cells), width))


def describe_format(separator: str, encoding: str) -> str:
    return f"text separated by {SEPARATORS.get(separator, repr(separator))}, {encoding}"


def unwrapped(records: Iterable[Record]) -> str | None:
    """The CSV text within a table that a spreadsheet opened as a single column."""
    lines = []
    for _, cells in records:
        if not is_blank(cells[1:]):
            return None
        lines.append(cells[0] if cells else "")
    packed = any(line.count(mark) >= 3 for line in lines[:HEADER_SEARCH_ROWS] for mark in ",;\t")
    quoted_again = any(line.startswith('"') and line.count('"') == 2 and line.endswith('"') for line in lines[:1])
    return "\n".join(lines) if packed and not quoted_again and not any("\n" in line for line in lines) else None


def split_line(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def _separator(first: str, further: Iterable[str], is_known: IsKnown) -> str:
    usual = max(",;\t|", key=first.count)
    if known_names(split_line(first, usual), is_known, SURELY_A_HEADER) == SURELY_A_HEADER:
        return usual
    head = [line for line in (first, *further) if line.strip()]

    def merit(separator: str) -> tuple[int, float]:
        rows = [split_line(line, separator) for line in head] or [[]]
        known = max(known_names(cells, is_known, SURELY_A_HEADER) for cells in rows)
        return known if known > 1 else 0, float(np.median([len(cells) for cells in rows]))

    best = max(",;\t|", key=merit)
    # Spaces split any prose into known words, so they count only when nothing else splits the lines.
    return " " if merit(best) <= (0, 1) and merit(" ")[0] >= 3 else best


def _records(data: bytes, separator: str, name: str) -> Iterator[Record]:
    source, again, taken, at = io.TextIOWrapper(io.BytesIO(data), "utf-8"), deque[str](), list[str](), 1

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else source.readline(limits.CHARACTERS_IN_A_LINE + 1):
            if len(line) > limits.CHARACTERS_IN_A_LINE:
                raise InputError(
                    f"{name}, line {at + len(taken)}: the line is over the limit of {limits.CHARACTERS_IN_A_LINE:,} "
                    "characters. Check that this is a table."
                )
            taken.append(line)
            yield line

    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                if len(taken) > 1 and len(cells) > 2 and all(line.count(separator) >= len(cells) - 1 for line in taken):
                    raise _open_quote(name, at, taken[0])
                if len(cells) > limits.COLUMNS:
                    require_size(f"{name}, line {at}", 0, len(cells))
                yield at, cells
                at += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            line = taken[0].rstrip("\n")
            if "limit" in str(error) and len(line) > limits.CHARACTERS_IN_A_CELL:
                raise InputError(
                    f"{name}, line {at}: a cell is over the limit of {limits.CHARACTERS_IN_A_CELL:,} "
                    "characters. Remove its column."
                ) from None
            if (loose := _split_loosely(line, separator)) is None:
                raise _open_quote(name, at, line) from None
            yield at, loose
            at += 1
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _open_quote(name: str, line: int, text: str) -> InputError:
    return InputError(
        f"{name}, line {line}: a quotation mark in {quoted(text.rstrip())} is not closed on its line, "
        "and would swallow the rows below. Close or remove it."
    )


def _split_loosely(line: str, separator: str) -> list[str] | None:
    """Split a line whose inner quotes are not doubled, as PsychoPy writes them."""
    mark = re.escape(separator)
    cell = re.compile(
        rf' *"(\[.*?\]|\{{.*?\}})" *({mark}|$)| *"(.*?)" *({mark}(?! +[^ "])|$)|(?! *")([^{mark}]*)({mark}|$)'
    )
    cells, at = [], 0
    while found := cell.match(line, at):
        value, end = (part for part in found.groups() if part is not None)
        cells.append(value)
        if not end:
            return cells
        at = found.end()
    return None
