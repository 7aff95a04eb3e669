"""The correlation of two values within groups, with an interval that does not need them to be normal."""

from typing import NamedTuple

import numpy as np
from scipy import special

_NO_SPREAD = 1e-10  # a sum of squares this small, beside the whole, is rounding
_NEARLY_ONE = 1 - 1e-12  # Fisher's z of 1 is infinite


class Correlation(NamedTuple):
    r: float
    low: float = np.nan
    high: float = np.nan


def within_groups(x: np.ndarray, y: np.ndarray, groups: np.ndarray, clusters: np.ndarray, alpha: float) -> Correlation:
    """Correlate `x` and `y` after taking each group's mean from both. It is NaN if either does not vary.

    All four arrays have an entry for each person. `groups` and `clusters` are numbers from 0.

    The interval is on Fisher's z. Its usual error, 1 / √(n - groups - 2), is too small where a few people have most of
    the events. So we take the larger of that and the error of a jackknife that leaves out one cluster at a time.
    """
    free = len(x) - len(np.unique(groups)) - 2
    if free < 0 or np.ptp(x) <= _NO_SPREAD * np.abs(x).max() or np.ptp(y) <= _NO_SPREAD * np.abs(y).max():
        return Correlation(np.nan)
    x, y = (x - x.mean()) / x.std(), (y - y.mean()) / y.std()
    sums = np.zeros((clusters.max() + 1, groups.max() + 1, 6))
    np.add.at(sums, (clusters, groups), np.column_stack([np.ones(len(x)), x, y, x * x, y * y, x * y]))
    r = float(_from_sums(sums.sum(axis=0)))
    count = len(sums)
    if np.isnan(r) or free < 1 or count < 3:
        return Correlation(r)

    without_each = _from_sums(sums.sum(axis=0) - sums)
    if np.isnan(without_each).any():  # all the spread comes from one cluster, so nothing is known
        return Correlation(r, -1.0, 1.0)
    jackknife_error = np.sqrt((count - 1) * _fisher_z(without_each).var())
    by_formula = special.ndtri(1 - alpha / 2) / np.sqrt(free)
    by_jackknife = special.stdtrit(min(count - 1, free + 1), 1 - alpha / 2) * jackknife_error
    margin = max(by_formula, by_jackknife)
    return Correlation(r, float(np.tanh(_fisher_z(r) - margin)), float(np.tanh(_fisher_z(r) + margin)))


def _from_sums(sums: np.ndarray) -> np.ndarray:
    """`sums` is [..., group, 6], and holds the sums of 1, x, y, x², y² and xy."""
    n, x, y, xx, yy, xy = np.moveaxis(sums, -1, 0)
    n = np.maximum(n, 1)  # a group can lose its only member
    squares_of_x = (xx - x * x / n).sum(axis=-1)
    squares_of_y = (yy - y * y / n).sum(axis=-1)
    products = (xy - x * y / n).sum(axis=-1)
    both_vary = np.minimum(squares_of_x, squares_of_y) > _NO_SPREAD * n.sum(axis=-1)
    return (products / np.sqrt(np.where(both_vary, squares_of_x * squares_of_y, np.nan))).clip(-1, 1)


def _fisher_z(r: np.ndarray | float) -> np.ndarray:
    return np.arctanh(np.clip(r, -_NEARLY_ONE, _NEARLY_ONE))


def spearman_brown(r: float) -> float:
    """The reliability of a whole test whose two halves correlate by `r`."""
    return -np.inf if r <= -_NEARLY_ONE else 2 * r / (1 + r)


def lengthening(reliability: float, wanted: float) -> float:
    """How many times as long a test must be to reach the `wanted` reliability. NaN if no length would do."""
    if not reliability > 0:
        return np.nan
    return wanted * (1 - reliability) / (reliability * (1 - wanted))
