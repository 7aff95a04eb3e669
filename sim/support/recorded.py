"""Refuse to replace a file that may hold recorded data. Such a file is not even moved to the kept files."""

import os
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.dataset

from sim.support.errors import InputError
from sim.support.text_type import TEXT
from sim.support.write_failures import cannot_write

_UNREADABLE = (pa.ArrowException, OSError, ValueError, KeyError)


def require_synthetic(path: Path) -> None:
    """A simulated log may replace only a log in which every row is synthetic."""
    if _has_content(path) and not _is_synthetic(path):
        raise _refusal(path)


def require_same_columns(path: Path, columns: list[str]) -> None:
    """A table of results may replace only a table with the same columns."""
    if _has_content(path) and (not columns or column_names(path) != columns):
        raise _refusal(path)


def require_bonuses_contained(path: Path, lines: str) -> None:
    """A list of bonuses may replace only a list whose lines it has too."""
    if not _has_content(path):
        return
    earlier = set(path.read_bytes().split())
    if not earlier.issubset(lines.encode().split()):
        raise _refusal(path)


def require_contained(path: Path, successor: Path, key: str | None = None) -> None:
    """An export, which is at `successor`, may replace only a table whose recorded rows it has too.

    In some tables a row changes as the study goes on. There, it is enough that its value of `key` is in the export.
    """
    if not _has_content(path) or _is_synthetic(path):
        return
    if key:  # the values are not compared, so only a table that we wrote may go
        require_same_columns(path, column_names(successor))
    columns = column_names(path)
    if not columns or not set(columns).issubset(column_names(successor)):
        raise _refusal(path)
    if not _has_every_row(successor, path, [key] if key else columns):
        raise _refusal(path)


def column_names(path: Path) -> list[str]:
    """The columns of a table as we write it. Any other file has none."""
    try:
        return list(pyarrow.dataset.dataset(path, format=_format(path)).schema.names)
    except _UNREADABLE:
        return []


def _format(path: Path) -> str:
    return "parquet" if path.suffix.lower() == ".parquet" else "csv"


def _has_content(path: Path) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with path.open("rb") as file:
            return bool(file.read(1))
    except OSError as error:  # on Windows, a program that has a file open can keep us from reading it too
        raise cannot_write(path, error) from None


def _is_synthetic(path: Path) -> bool:
    try:
        for batch in pyarrow.dataset.dataset(path, format=_format(path)).to_batches(columns=["source"]):
            if any(source != "synthetic" for source in batch["source"].unique().to_pylist()):
                return False
    except _UNREADABLE:
        return False
    return True


def _has_every_row(new: Path, old: Path, columns: list[str]) -> bool:
    try:
        old_rows = _read(old)[columns]
        new_rows = _read(new)[columns].drop_duplicates()
        return len(old_rows.merge(new_rows)) == len(old_rows)
    except _UNREADABLE:
        return False


def _read(path: Path) -> pd.DataFrame:
    if _format(path) == "parquet":
        return pd.read_parquet(path)
    return pd.read_csv(path, dtype=TEXT)


def _refusal(path: Path) -> InputError:
    return InputError(
        f"{path}: this file may hold recorded data, which would be lost. Choose another name, or move the file away."
    )
