"""Means and shares with their intervals."""

import numpy as np
import pandas as pd
from scipy import special

from analysis.stats.basics.samples import ALPHA


def mean_intervals(frame: pd.DataFrame, value: str, by: list[str]) -> pd.DataFrame:
    """The mean of `value` with its t interval, for rows that are independent of each other."""
    table = frame.groupby(by, observed=True)[value].agg(n="count", mean="mean", sd="std")
    margin = special.stdtrit(np.maximum(table["n"] - 1, 1), 1 - ALPHA / 2) * table["sd"] / np.sqrt(table["n"].clip(1))
    return table.assign(low=table["mean"] - margin, high=table["mean"] + margin).reset_index()


def share_interval(share: float, trials: float) -> tuple[float, float]:
    """Wilson's interval. `trials` need not be whole, so that it can be an effective sample size."""
    from statsmodels.stats.proportion import proportion_confint

    low, high = proportion_confint(share * trials, trials, ALPHA, "wilson")
    return float(np.clip(low, 0, share)), float(np.clip(high, share, 1))  # rounding can put an end past the share


def clustered_share(hit: pd.Series, clusters: pd.Series) -> tuple[float, float, float]:
    """A share with Wilson's interval, at the sample size that the variation between clusters leaves."""
    if hit.empty:
        return np.nan, np.nan, np.nan
    share, trials = float(hit.mean()), float(len(hit))
    residuals = np.bincount(pd.factorize(clusters, sort=True)[0], hit.to_numpy(float) - share)
    if len(residuals) > 1 and (variance := (residuals**2).sum() * len(residuals) / (len(residuals) - 1) / trials**2):
        trials = min(trials, share * (1 - share) / variance)
    return share, *share_interval(share, trials)
