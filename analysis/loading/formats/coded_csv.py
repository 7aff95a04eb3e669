"""Read a very large CSV straight into codes, without making a string for each cell.

A move log has millions of cells but only some thousand different ones. A kernel looks each cell up in a hash table
as it finds it, and only the distinct ones become text. It reads eight bytes at a time, as one 64-bit *word* whose
lowest byte is the first.
"""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise

import numpy as np
import pyarrow as pa

from analysis.loading import limits
from sim.support.kernels import kernel

PART_BYTES = 1 << 23  # a part is one task for a core, and has its own codes
_SLOT_BITS = 19
_MOST_DISTINCT = 1 << (_SLOT_BITS - 1)  # in a part; this keeps half of the slots free
_LINE_FEED, _RETURN = b"\n\r"
_EACH_BYTE = 0x0101010101010101
_SCRAMBLE = 0x2545F4914F6CDD1D  # any large odd number with well-mixed bits would do
_index = np.uint64  # numba need not check an unsigned index for counting from the end
_DISTINCT_CELL = np.dtype([("last_word", "i8"), *((name, "i4") for name in ("column", "start", "length", "code"))])


def coded_cells(body: pa.Buffer, separator: str, width: int) -> list[pa.ChunkedArray] | None:
    """The columns of text that has no quotes, if every line has `width` cells and the codes are worth having."""
    cuts, line_end = [0], re.compile(rb"\n(?!\Z)")
    while found := line_end.search(body, cuts[-1] + PART_BYTES):
        cuts.append(found.end())
    code = partial(_coded_part, np.frombuffer(body, np.uint8), ord(separator), width)
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        parts = list(threads.map(code, pairwise([*cuts, len(body)])))
    return [pa.chunked_array(column) for column in zip(*parts)] if all(parts) else None


def _coded_part(body: np.ndarray, separator: int, width: int, span: tuple[int, int]) -> list[pa.DictionaryArray]:
    """Empty where the part is for another reader."""
    start, end = span
    if (size := end - start) > PART_BYTES + limits.CHARACTERS_IN_A_CELL:
        return []
    # The kernel checks no bounds. It relies on a line end after the last cell, and on a whole word after that.
    text = body[start : end + 9]
    if len(text) < size + 9:
        text = np.append(text[:size], np.full(9, _LINE_FEED, np.uint8))
    text.flags.writeable = False  # so that one compiled version serves all parts
    most_rows = min(_line_feeds_in(text), size // width + 1)  # the second bounds the memory for blank lines
    codes, distinct = np.empty((width, most_rows), np.int32), np.empty(_MOST_DISTINCT, _DISTINCT_CELL)
    rows, count = _code_lines(text, size, separator, codes, distinct)
    distinct = distinct[:count]
    if not rows or distinct["length"].max() > limits.CHARACTERS_IN_A_CELL:
        return []
    labels = _labels_by_column(text, distinct)
    return [pa.DictionaryArray.from_arrays(own[:rows], texts, safe=False) for own, texts in zip(codes, labels)]


def _labels_by_column(text: np.ndarray, distinct: np.ndarray) -> list[pa.Array]:
    """Each column's distinct cells, in the order of their codes."""
    # The distinct cells, and the stretches between them, as strings that lie in `text` itself.
    edges = np.column_stack([distinct["start"], distinct["start"] + distinct["length"]]).astype(np.int64)
    strings = pa.LargeStringArray.from_buffers(edges.size - 1, pa.py_buffer(edges), pa.py_buffer(text))
    columns = distinct["column"].astype(np.int16)
    by_column, counts = strings.take(2 * columns.argsort(kind="stable")), np.bincount(columns)
    return [by_column[end - count : end] for count, end in zip(counts, counts.cumsum())]


@kernel
def _line_feeds_in(text: np.ndarray) -> int:
    count = 0
    for at in range(len(text)):
        count += text[at] == _LINE_FEED
    return count


@kernel
def _code_lines(
    text: np.ndarray, size: int, separator: int, codes: np.ndarray, distinct: np.ndarray
) -> tuple[int, int]:
    """Fill `codes` and `distinct`. Returns how many rows and distinct cells there are, or zeros if it gives up."""
    width, most_rows = codes.shape
    slots, next_code = np.full(1 << _SLOT_BITS, -1, np.int32), np.zeros(width, np.int32)
    ends_above = np.full(width, size)  # where each cell of the line above ends within its line
    at = above = rows = count = 0
    while at < size:
        if rows == most_rows:
            return 0, 0
        # A line mostly begins as the one above did: with the same participant, hand and deal.
        line, first, shared = at, 0, _shared_bytes(text, above, at, size)
        while first < width - 1 and ends_above[first] < shared:
            codes[first, rows] = codes[first, rows - 1]
            at = line + ends_above[first] + 1
            first += 1
        for column in range(first, width):
            start = at
            at, last_word, digest = _scan_cell(text, start, separator, column)
            if (text[_index(at)] == separator) == (column == width - 1):  # the line is too long or too short
                return 0, 0
            # Try the slots from the hash's own onwards, until one holds this cell or is free.
            slot = digest >> (64 - _SLOT_BITS)
            found = slots[slot & (len(slots) - 1)]
            while found >= 0:
                cell = distinct[_index(found)]
                is_alike = cell.last_word == last_word and cell.column == column and cell.length == at - start
                if is_alike and _have_same_whole_words(text, start, cell.start, at - start):
                    break
                slot += 1
                found = slots[slot & (len(slots) - 1)]
            if found < 0:
                if count == len(distinct):
                    return 0, 0
                found = slots[slot & (len(slots) - 1)] = count
                cell = distinct[found]
                cell.last_word, cell.column, cell.start, cell.length = last_word, column, start, at - start
                cell.code = next_code[column]
                next_code[column] += 1
                count += 1
            codes[_index(column), _index(rows)] = distinct[_index(found)].code
            ends_above[_index(column)] = at - line
            at += 1
        if text[at - 1] == _RETURN and text[at] == _LINE_FEED:
            at += 1
        above, rows = line, rows + 1
    return rows, count


@kernel
def _word(text: np.ndarray, at: int) -> int:
    """The compiler makes one instruction of this."""
    word = np.int64(0)
    for byte in range(8):
        word |= np.int64(text[_index(at) + _index(byte)]) << 8 * byte
    return int(word)


@kernel
def _shared_bytes(text: np.ndarray, above: int, line: int, size: int) -> int:
    shared, most = 0, min(line - above, size - line)
    while shared < most:
        differences = _word(text, above + shared) ^ _word(text, line + shared)
        if differences != 0:
            return shared + _bytes_in((differences & -differences) - 1)
        shared += 8
    return shared


@kernel
def _bytes_in(mask: int) -> int:
    """How many of the lowest bytes are full. The product sums their top bits in its highest byte."""
    return (mask >> 7 & _EACH_BYTE) * _EACH_BYTE >> 56


@kernel
def _scan_cell(text: np.ndarray, at: int, separator: int, digest: int) -> tuple[int, int, int]:
    """Where the cell at `at` ends; its bytes after the last whole word; and its hash."""
    digest *= _SCRAMBLE
    while True:
        word = _word(text, at)
        ends = _flag(word, separator) | _flag(word, _LINE_FEED) | _flag(word, _RETURN)
        if ends != 0:
            inside = (ends & -ends) - 1  # all bits of the bytes before the first flag
            return at + _bytes_in(inside), word & inside, (digest ^ (word & inside)) * _SCRAMBLE
        digest = (digest ^ word) * _SCRAMBLE
        digest ^= digest >> 32
        at += 8


@kernel
def _flag(word: int, byte: int) -> int:
    """Sets the lowest bit of the first byte that equals `byte`, and of none before it."""
    zeroed = word ^ (byte * _EACH_BYTE)
    return ((zeroed - _EACH_BYTE) & ~zeroed) >> 7 & _EACH_BYTE  # only a zero byte gains its top bit by losing one


@kernel
def _have_same_whole_words(text: np.ndarray, start: int, other_start: int, length: int) -> bool:
    offset = 0
    while offset + 8 <= length and _word(text, start + offset) == _word(text, other_start + offset):
        offset += 8
    return offset + 8 > length
