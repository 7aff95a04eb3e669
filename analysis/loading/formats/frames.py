"""Tables that come with their types: DataFrames and Parquet."""

import io
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.loading import limits
from analysis.loading.cells import flags
from analysis.loading.formats.sheet import Sheet, column_names, require_size
from analysis.loading.names import meaning
from analysis.schema import COUNTS
from sim.support.errors import InputError, quoted


def read_parquet(data: bytes, name: str) -> pd.DataFrame:
    import pyarrow.parquet

    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        if (rows := file.metadata.num_rows) <= limits.PARQUET_ROWS:
            table = file.read()
            table.validate(full=True)
            return table.to_pandas(ignore_metadata=True)
    except (pa.ArrowException, OSError, ValueError) as error:
        raise InputError(f"{name}: cannot be read as Parquet ({quoted(str(error))}). Export it again.") from None
    raise InputError(f"{name}: {rows:,} rows, over the limit of {limits.PARQUET_ROWS:,}. Split the file.")


def from_frame(frame: pd.DataFrame, name: str, format: str, first_row: int) -> Sheet:
    keep_index = any(level is not None and level not in frame.columns for level in frame.index.names)
    frame = frame.reset_index(drop=not keep_index, allow_duplicates=True)
    frame = frame.set_axis(column_names([str(column) for column in frame.columns], name), axis=1)
    frame.attrs = {}
    return Sheet(name, format, frame, np.arange(len(frame)) + first_row, line_word="row", typed=True)


def read_labelled(data: bytes, name: str) -> Sheet:
    """An SPSS or Stata file. Its declared missing values are empty, and its value labels stand for the values."""
    import pyreadstat

    program, read = ("SPSS", pyreadstat.read_sav) if data.startswith(b"$FL") else ("Stata", pyreadstat.read_dta)
    try:
        about = read(io.BytesIO(data), metadataonly=True)[1]
        require_size(name, about.number_rows or 0, about.number_columns or 0)
        frame, about = read(io.BytesIO(data))
    except InputError:
        raise
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        raise InputError(f"{name}: cannot be read as a file of {program} ({error}). Save it again.") from None
    for column, labels in about.variable_value_labels.items():
        if column in frame and _labels_apply(column, frame[column].dropna(), labels):
            frame[column] = frame[column].map(lambda value, labels=labels: labels.get(value, value))
    return replace(from_frame(frame, name, f"{program} file", 1), declares_missing=True)


def _labels_apply(column: str, values: pd.Series, labels: Mapping[Any, str]) -> bool:
    """A count keeps its numbers, and so does a scale with labels only at its ends."""
    ours = (meaning(column.rstrip("_.0123456789")) or [""])[0]
    if ours in ("hand", "step", "rt_ms", *COUNTS):
        return False
    if ours in ("legal", "solved"):  # 1 and 2 may stand for yes and no
        return not np.isnan(flags(pd.Series(list(labels.values()), dtype="category"))).any()
    return ours in ("group", "phase") or (ours != "participant" and bool(values.isin(list(labels)).all()))
