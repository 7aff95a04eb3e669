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
    if has_content(path) and not _is_synthetic(path):
        raise refusal(path)


def require_same_columns(path: Path, columns: list[str]) -> None:
    """A table of results may replace only a table with the same columns."""
    if has_content(path) and (not columns or column_names(path) != columns):
        raise refusal(path)


def recorded_rows(path: Path, key: str) -> pd.DataFrame | None:
    """The table that an export would replace, or None if nothing would be lost. It must have the column `key`."""
    if not has_content(path) or _is_synthetic(path):
        return None
    try:
        rows = _read(path)
    except _UNREADABLE:
        raise refusal(path) from None
    if key not in rows or list(rows) != column_names(path):
        raise refusal(path)
    return rows


def require_contained(path: Path, rows: pd.DataFrame, successor: Path) -> None:
    """An export, which is at `successor`, may replace `path` only if it has these `rows` of it too."""
    if len(rows) and not _has_every_row(successor, rows):
        raise refusal(path)


def column_names(path: Path) -> list[str]:
    """The columns of a table as we write it. Any other file has none."""
    try:
        return list(pyarrow.dataset.dataset(path, format=_format(path)).schema.names)
    except _UNREADABLE:
        return []


def _format(path: Path) -> str:
    return "parquet" if path.suffix.lower() == ".parquet" else "csv"


def has_content(path: Path) -> bool:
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


def _has_every_row(path: Path, rows: pd.DataFrame) -> bool:
    try:
        own_rows = _read(path)[list(rows)].drop_duplicates()
        return len(rows.merge(own_rows)) == len(rows)
    except _UNREADABLE:
        return False


def _read(path: Path) -> pd.DataFrame:
    if _format(path) == "parquet":
        return pd.read_parquet(path)
    return pd.read_csv(path, dtype=TEXT)


def refusal(path: Path) -> InputError:
    return InputError(
        f"{path}: this file may hold recorded data, which would be lost. Choose another name, or move the file away."
    )
