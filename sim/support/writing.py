"""Write tables to disk: whole or not at all, and with users' text kept as text."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from sim.support.errors import InputError
from sim.support.frames import texts
from sim.support.keeping import replacing_files
from sim.support.scratch import scratch_in

# Writes the pieces of a table to an open file, and returns the number of rows.
TableWriter = Callable[[Iterable[pd.DataFrame], BinaryIO], int]

# A spreadsheet runs a cell that starts like this. Text that already has the apostrophe gets a second,
# so that `unescape` is an exact inverse.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_SEPARATOR = re.compile(r'[",;\t\r\n]')
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def escape(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        return "'" + text
    return text


def unescape(text: str) -> str:
    """Take away the apostrophe that `escape` has added."""
    if text.startswith("'") and _FORMULA.match(text):
        return text[1:]
    return text


@contextmanager
def replacing(path: Path, is_scratch: bool = False) -> Iterator[BinaryIO]:
    """Open a file of results that takes the place of `path` only once it is complete.

    What was there is kept if it could be the user's work. With `is_scratch`, the file is one that only we use, such as
    a checkpoint, so it is neither kept nor listed.
    """
    if is_scratch:
        with scratch_in(path.parent) as scratch:
            with (scratch.new / path.name).open("wb") as file:
                yield file
            scratch.move_in(leaving=[path.name] if path.is_file() else [])
    else:
        with replacing_files({path: "results"}) as new_files, new_files[path].open("wb") as file:
            yield file


def write_table(frames: pd.DataFrame | Iterable[pd.DataFrame], path: Path) -> int:
    """Write a table of results as CSV or Parquet, by the file's ending. Returns the number of rows."""
    write = table_writer(path)
    with replacing(path) as file:
        return write(in_pieces(frames), file)


def write_new_table(frame: pd.DataFrame, path: Path) -> None:
    """Write CSV into a folder that is still being made."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        write_csv([frame], file)


def in_pieces(table: pd.DataFrame | Iterable[pd.DataFrame]) -> Iterable[pd.DataFrame]:
    """A table that is too large for memory comes in pieces. Any other is one piece."""
    return [table] if isinstance(table, pd.DataFrame) else table


def table_writer(path: Path) -> TableWriter:
    """The function that writes the format which the ending of `path` asks for."""
    ending = path.suffix.lower()
    if ending == ".csv":
        return write_csv
    if ending == ".parquet":
        return _write_parquet
    raise InputError(f"{path}: cannot write this kind of file. End the name with .csv or .parquet.")


def write_csv(frames: Iterable[pd.DataFrame], file: BinaryIO) -> int:
    """Write UTF-8, with numbers unrounded, ``true`` and ``false``, and an empty cell for what is not defined."""
    rows = 0
    for index, frame in enumerate(frames):
        if index == 0:
            file.write(_header(frame))
        _write_rows(frame, file)
        rows += len(frame)
    return rows


def _header(frame: pd.DataFrame) -> bytes:
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(escape(str(name)) for name in frame)
    return line.getvalue().encode()


def _write_rows(frame: pd.DataFrame, file: BinaryIO) -> None:
    columns = []
    needs_quotes = False
    for name, column in frame.items():
        if not pd.api.types.is_numeric_dtype(column):
            # A log repeats a few labels very often, so each is escaped only once.
            codes, values = pd.factorize(column)
            labels = [escape(str(value)) for value in values]
            column = texts(codes, labels)
            if any(_SEPARATOR.search(label) for label in labels):
                needs_quotes = True
        cells = pa.array(column, from_pandas=True)
        if pa.types.is_floating(cells.type) and name != "rt_ms":  # 4.0, so that no reader takes it for a count
            cells = pc.replace_substring_regex(cells.cast(pa.string()), r"^(-?\d+)$", r"\1.0")
        columns.append(cells)
    # Arrow quotes all text or none, and most logs need none.
    style = pyarrow.csv.WriteOptions(include_header=False, quoting_style="needed" if needs_quotes else "none")
    pyarrow.csv.write_csv(pa.table(columns, [str(name) for name in frame]), file, style)


def _write_parquet(frames: Iterable[pd.DataFrame], file: BinaryIO) -> int:
    rows = 0
    writer = None
    try:
        for frame in frames:
            table = pa.Table.from_pandas(frame, preserve_index=False)
            if writer is None:  # the first piece tells the columns' types
                writer = pq.ParquetWriter(file, table.schema)
            writer.write_table(table)
            rows += len(frame)
    finally:
        if writer is not None:
            writer.close()
    return rows
