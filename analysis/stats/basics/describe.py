"""Means and shares with their intervals."""

import numpy as np
import pandas as pd
from scipy import special

from analysis.stats.basics.level import ALPHA


def mean_intervals(frame: pd.DataFrame, value: str, by: list[str], alpha: float = ALPHA) -> pd.DataFrame:
    """Estimate the mean of the column `value` at each level of `by`, with the interval mean ± t sd / √n.

    The rows must be independent of each other. The result has the columns `by`, n, mean, sd, low and high.
    """
    table = frame.groupby(by, observed=True)[value].agg(n="count", mean="mean", sd="std")
    critical_t = special.stdtrit(np.maximum(table["n"] - 1, 1), 1 - alpha / 2)
    margin = critical_t * table["sd"] / np.sqrt(table["n"].clip(1))
    return table.assign(low=table["mean"] - margin, high=table["mean"] + margin).reset_index()


def share_interval(share: float, trials: float, alpha: float = ALPHA) -> tuple[float, float]:
    """Return Wilson's interval for a share. `trials` need not be whole, so that it can be an effective sample size."""
    from statsmodels.stats.proportion import proportion_confint

    low, high = proportion_confint(share * trials, trials, alpha, "wilson")
    # Rounding can put an end past the share.
    return float(np.clip(low, 0, share)), float(np.clip(high, share, 1))


def clustered_share(hit: pd.Series, clusters: pd.Series, alpha: float = ALPHA) -> tuple[float, float, float]:
    """Estimate the share of trials that are a `hit`, and return it with the ends of Wilson's interval.

    Both series have an entry for each trial. Trials of one cluster are alike, so they count for less: the interval
    uses the number of independent trials, share (1 - share) / variance, that would give the clustered variance.
    """
    if hit.empty:
        return np.nan, np.nan, np.nan
    share = float(hit.mean())
    trials = float(len(hit))
    cluster_numbers = pd.factorize(clusters, sort=True)[0]
    residuals = np.bincount(cluster_numbers, hit.to_numpy(float) - share)  # [cluster]
    count = len(residuals)
    if count > 1:
        variance = (residuals**2).sum() * count / (count - 1) / trials**2
        if variance:
            trials = min(trials, share * (1 - share) / variance)
    low, high = share_interval(share, trials, alpha)
    return share, low, high
