"""Build logs from integer codes without making a Python string for each row."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa


def labelled(codes: np.ndarray, labels: Sequence[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(codes, dtype=pd.CategoricalDtype(labels), validate=False)


def texts(codes: np.ndarray, labels: Sequence[str | None]) -> pd.api.extensions.ExtensionArray:
    """``labels[codes]`` as a text column. A negative code is a missing value."""
    missing = codes < 0
    indices = pa.array(codes, mask=missing if missing.any() else None)
    return pd.array(pa.array(labels, pa.large_string()).take(indices), dtype="str")


def as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Turn categories into plain text, which users can edit and filter without surprises."""
    for name, column in frame.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            frame[name] = texts(column.array.codes, column.cat.categories.array)
    return frame


def member_labels(group: str, members: range) -> list[str]:
    return [f"{group}-{member + 1:03d}" for member in members]
