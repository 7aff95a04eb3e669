"""Write tables to disk: whole or not at all, and with users' text kept as text."""

import csv
import glob
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from sim.support.errors import InputError
from sim.support.frames import texts
from sim.support.keeping import put_in_place

# A spreadsheet runs a cell that starts like this. Text that already has the apostrophe gets a second,
# so that `unescape` is an exact inverse.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_SEPARATOR = re.compile(r'[",;\t\r\n]')
_NUMBER = re.compile(r"-\d+(\.\d+)?")


def escape(text: str) -> str:
    return "'" + text if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


@contextmanager
def replacing(path: Path, is_scratch: bool = False) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is complete.

    What was there is kept if it could be the user's work, unless `path` is scratch that only we use.
    """
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: this is not a file. Give the name of a file to write.")
    partial = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _clear_abandoned(path)
        try:
            with partial.open("wb") as file:
                yield file
            if is_scratch:
                partial.replace(path)
            else:
                put_in_place(partial, path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from None


def _clear_abandoned(path: Path) -> None:
    """Remove what a terminated run wrote towards `path`."""
    for other in path.parent.glob(f".partial-*-{glob.escape(path.name)}"):
        if other.name.split("-", 2)[2] == path.name:
            with suppress(OSError):
                other.unlink()


def write_table(frames: pd.DataFrame | Iterable[pd.DataFrame], path: Path) -> int:
    """Write CSV or Parquet, by the file's ending, one piece at a time. Returns the number of rows."""
    write = _writer(path)
    with replacing(path) as file:
        return write([frames] if isinstance(frames, pd.DataFrame) else frames, file)


def write_new_table(frame: pd.DataFrame, path: Path) -> None:
    """Write CSV into a folder that is still being made."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        write_csv([frame], file)


def write_tables(tables: Mapping[Path, tuple[pd.DataFrame, Callable[[Path], None]]]) -> None:
    """All or none: no file is replaced until each new one is complete, and has passed its check."""
    with ExitStack() as unfinished:
        for path, (frame, check) in tables.items():
            write = _writer(path)
            write([frame], file := unfinished.enter_context(replacing(path)))
            file.flush()
            check(Path(file.name))


def _writer(path: Path) -> Callable[[Iterable[pd.DataFrame], BinaryIO], int]:
    if path.suffix.lower() not in (".csv", ".parquet"):
        raise InputError(f"{path}: cannot write this kind of file. End the name with .csv or .parquet.")
    return write_csv if path.suffix.lower() == ".csv" else _write_parquet


def write_csv(frames: Iterable[pd.DataFrame], file: BinaryIO) -> int:
    """UTF-8, numbers unrounded, ``true`` and ``false``, and an empty cell for what is not defined."""
    rows = 0
    for index, frame in enumerate(frames):
        if index == 0:
            csv.writer(header := io.StringIO(), lineterminator="\n").writerow(escape(str(name)) for name in frame)
            file.write(header.getvalue().encode())
        columns, needs_quotes = [], False
        for name, column in frame.items():
            if not pd.api.types.is_numeric_dtype(column):
                codes, values = pd.factorize(column)
                labels = [escape(str(value)) for value in values]
                column, needs_quotes = texts(codes, labels), needs_quotes or any(map(_SEPARATOR.search, labels))
            cells = pa.array(column, from_pandas=True)
            if pa.types.is_floating(cells.type) and name != "rt_ms":  # 4.0, so that no reader takes it for a count
                cells = pc.replace_substring_regex(cells.cast(pa.string()), r"^(-?\d+)$", r"\1.0")
            columns.append(cells)
        # Arrow quotes all text or none, and most logs need none.
        style = pyarrow.csv.WriteOptions(include_header=False, quoting_style="needed" if needs_quotes else "none")
        pyarrow.csv.write_csv(pa.table(columns, list(map(str, frame))), file, style)
        rows += len(frame)
    return rows


def _write_parquet(frames: Iterable[pd.DataFrame], file: BinaryIO) -> int:
    rows, writer = 0, None
    try:
        for frame in frames:
            table = pa.Table.from_pandas(frame, preserve_index=False)
            writer = writer or pq.ParquetWriter(file, table.schema)
            writer.write_table(table)
            rows += len(frame)
    finally:
        if writer:
            writer.close()
    return rows
