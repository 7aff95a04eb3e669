"""Keep files of recorded data from being replaced."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.dataset

from sim.support.errors import InputError
from sim.support.text_type import TEXT

_UNREADABLE = (pa.ArrowException, OSError, ValueError, KeyError)


def _format(path: Path) -> str:
    return "parquet" if path.suffix.lower() == ".parquet" else "csv"


def _is_empty(path: Path) -> bool:
    return not path.is_file() or path.stat().st_size == 0


def column_names(path: Path) -> list[str]:
    """Of a table as we write it; empty for any other file."""
    try:
        return list(pyarrow.dataset.dataset(path, format=_format(path)).schema.names)
    except _UNREADABLE:
        return []


def _is_synthetic(path: Path) -> bool:
    try:
        batches = pyarrow.dataset.dataset(path, format=_format(path)).to_batches(columns=["source"])
        return all(set(batch["source"].unique().to_pylist()) <= {"synthetic"} for batch in batches)
    except _UNREADABLE:
        return False


def _refusal(path: Path) -> InputError:
    return InputError(
        f"{path}: this file may hold recorded data, which would be lost. Choose another name, or move the file away."
    )


def require_synthetic(path: Path) -> None:
    """Before a simulated log is written: `path` is new, or every row in it is synthetic."""
    if not _is_empty(path) and not _is_synthetic(path):
        raise _refusal(path)


def require_same_columns(path: Path, columns: list[str]) -> None:
    """Before a table of results is written: `path` is new, or is such a table."""
    if not _is_empty(path) and (not columns or column_names(path) != columns):
        raise _refusal(path)


def require_bonuses_contained(path: Path, lines: str) -> None:
    """Before a list of bonuses is written: `path` is new, or has none but these lines."""
    if not _is_empty(path) and not set(path.read_bytes().split()) <= set(lines.encode().split()):
        raise _refusal(path)


def require_contained(path: Path, successor: Path, key: str | None = None) -> None:
    """Before an export takes the place of `path`: every recorded row there is in the export too.

    Where rows change as a study goes on, their `key` is enough.
    """
    if _is_empty(path) or _is_synthetic(path):
        return
    if key:  # the values are not compared, so only a table that we wrote may go
        require_same_columns(path, column_names(successor))
    if not (names := column_names(path)) or not set(names) <= set(column_names(successor)):
        raise _refusal(path)
    try:
        old, new = (
            pd.read_parquet(file) if _format(path) == "parquet" else pd.read_csv(file, dtype=TEXT)
            for file in (path, successor)
        )
        names = [key] if key else names
        contained = len(old[names].merge(new[names].drop_duplicates())) == len(old)
    except _UNREADABLE:
        contained = False
    if not contained:
        raise _refusal(path)
