"""Adjusting for several tests."""

import numpy as np


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment over the values that are defined."""
    # statsmodels' `multipletests` collects garbage on each call, which costs more than a whole comparison.
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
