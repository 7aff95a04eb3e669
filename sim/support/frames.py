"""Build logs from integer codes without making a Python string for each row."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa

from sim.support.text_type import TEXT

# A frame with more is worth a copy, which stores the columns of one type together. With 100 apart, pandas is slow,
# and warns at each new column.
MANY_COLUMNS = 50


@lru_cache(maxsize=16)  # every study of a power sweep has the same actions, deals and places
def _category_type(labels: tuple[str, ...]) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(list(labels))


def labelled(codes: np.ndarray, labels: Sequence[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, dtype=_category_type(tuple(labels)), validate=False)


def texts(codes: np.ndarray, labels: Sequence[str | None]) -> pd.api.extensions.ExtensionArray:
    """``labels[codes]`` as a text column. A negative code is a missing value."""
    return pd.array(pa.array(labels, pa.large_string()).take(pa.array(codes, mask=codes < 0)), dtype=TEXT)


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn categories of text into plain text, which users can edit and filter without surprises."""
    columns = {name: column.array for name, column in frame.items()}
    for name, values in columns.items():
        if isinstance(values, pd.Categorical) and values.categories.inferred_type in ("string", "empty"):
            columns[name] = texts(values.codes, values.categories.array)
    return pd.DataFrame(columns, frame.index, copy=len(columns) > MANY_COLUMNS)


def member_labels(group: str, members: range) -> list[str]:
    return [f"{group}-{member + 1:03d}" for member in members]


def steps_in(lengths: np.ndarray) -> np.ndarray:
    """1, 2, 3, ... through each hand, for hands of these `lengths`."""
    steps = np.ones(lengths.sum(), np.int64)
    steps[lengths.cumsum()[:-1]] -= lengths[:-1]
    return steps.cumsum(out=steps)
