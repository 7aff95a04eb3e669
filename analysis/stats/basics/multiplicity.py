"""Adjusting for several tests."""

import numpy as np


def holm(p: np.ndarray) -> np.ndarray:
    """Adjust a family of p values by Holm's (1979) step-down method. A NaN stays, and does not count as a test.

    Of m values, the smallest is multiplied by m, the next by m - 1, and so on. None may then fall below an earlier one.
    """
    # statsmodels' `multipletests` collects garbage on each call, which costs more than a whole comparison.
    count = np.count_nonzero(~np.isnan(p))
    smallest_first = np.argsort(p)[:count]  # NaN sorts last
    multiplied = p[smallest_first] * np.arange(count, 0, -1)
    adjusted = np.full(len(p), np.nan)
    adjusted[smallest_first] = np.minimum(np.maximum.accumulate(multiplied), 1)
    return adjusted
