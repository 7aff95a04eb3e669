"""Means and shares with their intervals."""

import numpy as np
import pandas as pd
from scipy import special, stats

from analysis.stats.samples import ALPHA


def mean_intervals(frame: pd.DataFrame, value: str, by: list[str]) -> pd.DataFrame:
    """The mean of `value` with its t interval, for rows that are independent of each other."""
    table = frame.groupby(by, observed=True)[value].agg(n="count", mean="mean", sd="std")
    margin = special.stdtrit(np.maximum(table["n"] - 1, 1), 1 - ALPHA / 2) * table["sd"] / np.sqrt(table["n"].clip(1))
    return table.assign(low=table["mean"] - margin, high=table["mean"] + margin).reset_index()


def share_interval(successes: int, trials: int) -> tuple[float, float]:
    """Wilson's interval."""
    low, high = stats.binomtest(int(successes), int(trials)).proportion_ci(1 - ALPHA, "wilson")
    return float(low), float(high)
