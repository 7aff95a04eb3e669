"""A quick way through tidy CSV. It gives the rows that the careful reader would give, or leaves the file to it."""

import re
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from analysis.loading import limits
from analysis.loading.formats.grid import Rows
from analysis.loading.formats.text import Text

ENABLED = True  # tests switch it off, to compare it with the careful reader
CODED_FROM_BYTES = 32_000_000  # numba takes half a second to start, which ordinary logs should not pay
_MOST_CODED_COLUMNS = 100
# Arrow fails on a row that spans more than two blocks, so no cell that passes is over the limit.
_BLOCK_BYTES = limits.CHARACTERS_IN_A_CELL // 2
_LARGE_BLOCK_BYTES = 1 << 22  # quicker, where no line is long enough to hold such a cell


def quick_rows(text: Text, separator: str, first_line: int, width: int) -> Rows | None:
    """The rows of `text` from `first_line` on, if each is one line of `width` cells with regular quotes."""
    if not ENABLED or separator == " " or not separator.isascii() or width > limits.COLUMNS:
        return None
    body, has_quotes = text.utf8[_start_of_line(text.utf8, first_line) :], text.has_quotes
    if has_quotes and not _quotes_are_regular(body, separator):
        return None
    names = [str(index) for index in range(width)]
    columns = None
    if not has_quotes and len(body) >= CODED_FROM_BYTES and width <= _MOST_CODED_COLUMNS:
        from analysis.loading.formats.coded_csv import coded_cells

        columns = coded_cells(body, separator, width)
    cells = pa.table(columns, names) if columns else _by_arrow(body, text, separator, names)
    if cells is None:
        return None
    return Rows(cells, np.arange(first_line, first_line + len(cells)), np.broadcast_to(width, len(cells)))


def _by_arrow(body: pa.Buffer, text: Text, separator: str, names: list[str]) -> pa.Table | None:
    block = _LARGE_BLOCK_BYTES if text.has_short_lines else _BLOCK_BYTES
    try:
        return pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(use_threads=len(body) > block, block_size=block, column_names=names),
            pyarrow.csv.ParseOptions(
                delimiter=separator, quote_char='"' if text.has_quotes else False, ignore_empty_lines=False
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    except pa.ArrowException:
        return None


def _start_of_line(data: pa.Buffer, line: int) -> int:
    ends = re.finditer(rb"\r\n?|\n", data)
    return next(islice(ends, line - 2, None)).end() if line > 1 else 0


def _quotes_are_regular(body: pa.Buffer, separator: str) -> bool:
    """Quotes stand only around whole cells, are doubled inside, and close on their line."""
    mark = f"\\x{ord(separator):02x}"
    cell = rf'("([^"\r\n]|"")*"|[^"\r\n{mark}]*)'
    offsets = pa.py_buffer(np.array([0, len(body)], np.int64))
    whole = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, body])
    return pc.match_substring_regex(whole, rf"\A({cell}[\r\n{mark}])*{cell}\z")[0].as_py()
