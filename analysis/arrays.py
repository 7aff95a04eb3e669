"""Columns of a frame as plain arrays."""

from collections.abc import Sequence

import numpy as np
import pandas as pd


def numbers(frame: pd.DataFrame, column: str) -> np.ndarray:
    return frame[column].to_numpy(float)


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return np.divide(top, bottom, out=np.full(np.shape(top), np.nan), where=bottom > 0)


def _as_categories(column: pd.Series) -> pd.Categorical:
    return column.array if isinstance(column.dtype, pd.CategoricalDtype) else pd.Categorical(column)


def codes_in(column: pd.Series, labels: Sequence[str]) -> np.ndarray:
    """Each value's index in `labels`, or -1."""
    values, index = _as_categories(column), {label: at for at, label in enumerate(labels)}
    found = [index.get(label, -1) for label in values.categories.tolist()]
    return np.array([*found, -1], np.int16)[values.codes]


def run_starts(*columns: np.ndarray) -> np.ndarray:
    """The rows in which any of the columns differs from the row above, and the first."""
    changes = np.zeros(len(columns[0]), bool)
    changes[:1] = True
    for column in columns:
        changes[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(changes)


def hand_starts(log: pd.DataFrame, unit: str) -> np.ndarray:
    """The first row of each hand of an ordered log."""
    return run_starts(_as_categories(log[unit]).codes, log["hand"].to_numpy())
