"""Pool the estimates of several studies, with the numbers of R's metafor."""

import numpy as np
from scipy import optimize, special

from analysis.stats.basics.rows import Row
from analysis.stats.two_groups.means import t_row


def _weighted(estimates: np.ndarray, variances: np.ndarray) -> tuple[float, float, float]:
    """The mean by inverse variances, its variance, and Cochran's Q."""
    mean = float(np.average(estimates, weights=1 / variances))
    return mean, 1 / (1 / variances).sum(), float(((estimates - mean) ** 2 / variances).sum())


def common(estimates: np.ndarray, variances: np.ndarray) -> Row:
    mean, variance, _ = _weighted(estimates, variances)
    return t_row(mean, np.sqrt(variance), np.inf) | {"df": np.nan, "tau2": 0.0}


def cautious_common(estimates: np.ndarray, variances: np.ndarray, df: np.ndarray) -> Row:
    """As `common`, allowing for variances that were themselves estimated (Meier 1953, Biometrics 9, 59-73)."""
    mean, variance, _ = _weighted(estimates, variances)
    shares = variance / variances
    return t_row(mean, np.sqrt(variance * (1 + 4 * (shares * (1 - shares) / df).sum())), 1 / (shares**2 / df).sum())


def between_studies(estimates: np.ndarray, variances: np.ndarray) -> float:
    """The variance of the true effects, tau squared, by restricted maximum likelihood."""
    scale = np.ptp(estimates) ** 2 + variances.max()

    def deviance(share: float) -> float:
        total = variances + share * scale
        _, variance, q = _weighted(estimates, total)
        return float(np.log(total).sum() - np.log(variance) + q)

    grid = np.append(0, np.geomspace(1e-9, 4, 120))  # the likelihood can have two peaks
    best = int(np.argmin([deviance(share) for share in grid]))
    around = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    return best and scale * optimize.minimize_scalar(deviance, bounds=around, options={"xatol": 1e-13}).x


def random(estimates: np.ndarray, variances: np.ndarray) -> Row:
    """With Knapp and Hartung's interval, whose factor on the variance is never under 1."""
    tau2, df = between_studies(estimates, variances), len(estimates) - 1
    mean, variance, q = _weighted(estimates, variances + tau2)
    return t_row(mean, np.sqrt(variance * max(q / df, 1)), df) | {"tau2": float(tau2)}


def heterogeneity(estimates: np.ndarray, variances: np.ndarray) -> Row:
    """Cochran's test, and I squared as a share (Higgins and Thompson 2002)."""
    q, df, weights = _weighted(estimates, variances)[2], len(estimates) - 1, 1 / variances
    typical, tau2 = df / (weights.sum() - (weights**2).sum() / weights.sum()), between_studies(estimates, variances)
    return {"q": q, "df": df, "p": special.chdtrc(df, q), "tau2": float(tau2), "i2": tau2 / (tau2 + typical)}
