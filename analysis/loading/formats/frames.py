"""Tables that come with their types: DataFrames and Parquet."""

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.loading import limits
from analysis.loading.formats.sheet import Sheet, column_names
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
