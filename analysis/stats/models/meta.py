"""Pool the estimates of several studies, with the numbers of R's metafor.

Every array has an entry for each study. `variances` are the squared standard errors of the `estimates`.
"""

from typing import NamedTuple

import numpy as np
from scipy import optimize, special

from analysis.stats.basics.level import ALPHA
from analysis.stats.basics.rows import Row
from analysis.stats.two_groups.means import t_row


class _Pooled(NamedTuple):
    mean: float  # weighted by 1 / variance
    variance: float  # of that mean
    q: float  # Cochran's Q: the weighted sum of squares around that mean


def _pooled(estimates: np.ndarray, variances: np.ndarray) -> _Pooled:
    weights = 1 / variances
    mean = float(np.average(estimates, weights=weights))
    q = float(((estimates - mean) ** 2 / variances).sum())
    return _Pooled(mean, 1 / weights.sum(), q)


def common(estimates: np.ndarray, variances: np.ndarray, alpha: float = ALPHA) -> Row:
    """Estimate one effect that all studies share, as the mean weighted by 1 / variance, and test it by z."""
    pooled = _pooled(estimates, variances)
    return t_row(pooled.mean, np.sqrt(pooled.variance), np.inf, alpha) | {"df": np.nan, "tau2": 0.0}


def cautious_common(estimates: np.ndarray, variances: np.ndarray, df: np.ndarray, alpha: float = ALPHA) -> Row:
    """Estimate the common effect, allowing for variances that were themselves estimated, each on `df`.

    With w for a study's share of the weight, the variance grows by the factor 1 + 4 Σ w (1 - w) / df, and t has
    1 / Σ(w² / df) degrees of freedom (Meier 1953, Biometrics 9, 59-73).
    """
    pooled = _pooled(estimates, variances)
    shares = pooled.variance / variances
    inflation = 1 + 4 * (shares * (1 - shares) / df).sum()
    pooled_df = 1 / (shares**2 / df).sum()
    return t_row(pooled.mean, np.sqrt(pooled.variance * inflation), pooled_df, alpha)


def between_studies(estimates: np.ndarray, variances: np.ndarray) -> float:
    """Estimate the variance of the true effects, tau squared, by restricted maximum likelihood."""
    # The search is for tau squared as a share of this scale, so that the measure's unit plays no part.
    scale = np.ptp(estimates) ** 2 + variances.max()

    def deviance(share: float) -> float:
        total_variances = variances + share * scale
        pooled = _pooled(estimates, total_variances)
        return float(np.log(total_variances).sum() - np.log(pooled.variance) + pooled.q)

    # The likelihood can have two peaks, so a grid first finds the higher one.
    grid = np.append(0, np.geomspace(1e-9, 4, 120))
    best = int(np.argmin([deviance(share) for share in grid]))
    if best == 0:
        return 0.0
    neighbours = grid[best - 1], grid[min(best + 1, len(grid) - 1)]
    return scale * optimize.minimize_scalar(deviance, bounds=neighbours, options={"xatol": 1e-13}).x


def random(estimates: np.ndarray, variances: np.ndarray, alpha: float = ALPHA) -> Row:
    """Estimate the mean of true effects that vary between studies, with Knapp and Hartung's (2003) t test.

    Their factor on the variance, Q / df, is never taken to be under 1.
    """
    tau2 = between_studies(estimates, variances)
    df = len(estimates) - 1
    pooled = _pooled(estimates, variances + tau2)
    error = np.sqrt(pooled.variance * max(pooled.q / df, 1))
    return t_row(pooled.mean, error, df, alpha) | {"tau2": float(tau2)}


def heterogeneity(estimates: np.ndarray, variances: np.ndarray) -> Row:
    """Test by Cochran's Q whether the true effects differ, and estimate I squared as a share.

    I squared is tau² / (tau² + a typical study's variance), as in Higgins and Thompson (2002).
    """
    q = _pooled(estimates, variances).q
    df = len(estimates) - 1
    weights = 1 / variances
    typical_variance = df / (weights.sum() - (weights**2).sum() / weights.sum())
    tau2 = between_studies(estimates, variances)
    return {"q": q, "df": df, "p": special.chdtrc(df, q), "tau2": float(tau2), "i2": tau2 / (tau2 + typical_variance)}
