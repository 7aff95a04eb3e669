"""Build logs from integer codes without making a Python string for each row."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa

from sim.support.text_type import TEXT

# A frame with more is worth a copy, which stores the columns of one type together. With 100 apart, pandas is slow,
# and warns at each new column.
MANY_COLUMNS = 50

# The standard log's columns, in their order. `game` and `table` are for a game with several players.
LOG_COLUMNS = (
    *("game", "table", "participant", "group", "hand", "phase", "deal"),
    *("step", "position", "action", "legal", "rt_ms", "source"),
)
RULE_PREFIX = "rule_"
_SHARED_ROWS = 32_768


def labelled(codes: np.ndarray, labels: Sequence[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, dtype=pd.CategoricalDtype(labels), validate=False)


def texts(codes: np.ndarray, labels: Sequence[str | None]) -> pd.api.extensions.ExtensionArray:
    """``labels[codes]`` as a text column. A negative code is a missing value."""
    values, missing = pa.array(labels, pa.large_string()), codes < 0
    if missing.any():
        return pd.array(values.take(pa.array(codes, mask=missing)), dtype=TEXT)
    if len(values) == 1 and len(codes) > _SHARED_ROWS:  # one piece of memory serves the whole column
        piece = pa.repeat(values[0], _SHARED_ROWS)
        return pd.array(pa.chunked_array([piece] * (len(codes) // _SHARED_ROWS + 1))[: len(codes)], dtype=TEXT)
    return pd.array(values.take(pa.array(codes)), dtype=TEXT)


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn categories of text into plain text, which users can edit and filter without surprises."""
    coded = {
        name: column.array
        for name, column in frame.items()
        if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.inferred_type in ("string", "empty")
    }
    with ThreadPoolExecutor(pa.cpu_count()) as threads:  # as many as Arrow may use, which OMP_NUM_THREADS sets
        made = threads.map(lambda values: texts(values.codes, values.categories.array), coded.values())
    columns = {name: column.array for name, column in frame.items()} | dict(zip(coded, made))
    return pd.DataFrame(columns, frame.index, copy=len(columns) > MANY_COLUMNS)


def member_labels(group: str, members: range) -> list[str]:
    return [f"{group}-{member + 1:03d}" for member in members]


def steps_in(lengths: np.ndarray) -> np.ndarray:
    """1, 2, 3, ... through each hand, for hands of these `lengths`."""
    steps = np.ones(lengths.sum(), np.int64)
    steps[lengths.cumsum()[:-1]] -= lengths[:-1]
    return steps.cumsum(out=steps)
