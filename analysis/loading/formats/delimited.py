"""CSV and its relatives."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from analysis.loading import limits
from analysis.loading.formats.sheet import HEADER_SEARCH_ROWS, SURELY_A_HEADER, Grid, IsKnown, Record, known_names
from sim.support.errors import InputError, quoted

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
HEAD_CHARACTERS = 2_000_000

csv.field_size_limit(max(csv.field_size_limit(), limits.CHARACTERS_IN_A_CELL))


def read_delimited(text: str, name: str, encoding: str, is_known: IsKnown) -> Grid:
    head = text[:HEAD_CHARACTERS].split("\n", HEADER_SEARCH_ROWS)[:HEADER_SEARCH_ROWS]
    declared = re.match(r'(?i)"?sep=(.)', head[0])
    separator = declared[1] if declared and declared[1] != '"' else _separator(head, is_known)
    records = list(_records(text, separator, name))
    if inner := unwrapped(records):
        return read_delimited(inner, name, encoding, is_known)
    return Grid(name, records, describe_format(separator, encoding), encoding, from_text=True)


def describe_format(separator: str, encoding: str) -> str:
    return f"text separated by {SEPARATORS.get(separator, repr(separator))}, {encoding}"


def unwrapped(records: list[Record]) -> str | None:
    """The CSV text within a table that a spreadsheet opened as a single column."""
    if any("".join(cells[1:]).strip() for _, cells in records):
        return None
    lines = [cells[0] if cells else "" for _, cells in records]
    packed = any(line.count(mark) >= 3 for line in lines[:HEADER_SEARCH_ROWS] for mark in ",;\t")
    quoted_again = any(line.startswith('"') and line.count('"') == 2 and line.endswith('"') for line in lines[:1])
    return "\n".join(lines) if packed and not quoted_again and not any("\n" in line for line in lines) else None


def split_line(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return [line]


def _separator(head: list[str], is_known: IsKnown) -> str:
    def merit(separator: str) -> tuple[int, float]:
        rows = [split_line(line, separator) for line in head if line.strip()] or [[]]
        known = max(known_names(cells, is_known) for cells in rows)
        return known if known > 1 else 0, float(np.median([len(cells) for cells in rows]))

    usual = max(",;\t|", key=head[0].count)
    if known_names(split_line(head[0], usual), is_known) >= SURELY_A_HEADER:
        return usual
    best = max(",;\t|", key=merit)
    # Spaces split any prose into known words, so they count only when nothing else splits the lines.
    return " " if merit(best) <= (0, 1) and merit(" ")[0] >= 3 else best


def _records(text: str, separator: str, name: str) -> Iterator[Record]:
    lines = text.removesuffix("\n").split("\n")
    feed = (line + "\n" for line in lines)
    at = 0
    while at < len(lines):
        reader, offset = csv.reader(feed, delimiter=separator, skipinitialspace=True, strict=True), at
        try:
            for cells in reader:
                end = offset + reader.line_num
                if (
                    end - at > 1
                    and len(cells) > 2
                    and all(line.count(separator) >= len(cells) - 1 for line in lines[at:end])
                ):
                    raise _open_quote(name, at, lines)
                yield at + 1, cells
                at = end
        except csv.Error as error:
            if "limit" in str(error) and len(lines[at]) > limits.CHARACTERS_IN_A_CELL:
                raise InputError(
                    f"{name}, line {at + 1}: a cell is over the limit of {limits.CHARACTERS_IN_A_CELL:,} "
                    "characters. Remove its column."
                ) from None
            loose = _split_loosely(lines[at], separator)
            if loose is None:
                raise _open_quote(name, at, lines) from None
            yield at + 1, loose
            at += 1
            if offset + reader.line_num != at:
                feed = (line + "\n" for line in islice(lines, at, None))


def _open_quote(name: str, at: int, lines: list[str]) -> InputError:
    return InputError(
        f"{name}, line {at + 1}: a quotation mark in {quoted(lines[at])} is not closed on its line, "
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
