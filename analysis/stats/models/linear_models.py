"""Plain regressions over hands, with errors by cluster."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from scipy import linalg, special

from analysis.stats.basics.clustered import cr2
from analysis.stats.basics.rows import Row
from analysis.stats.two_groups.means import t_row

Family = Literal["gaussian", "poisson", "binomial"]


@dataclass
class Outcome:
    family: Family
    values: np.ndarray  # for the binomial, the successes
    exposure: np.ndarray  # trials, or what a count is per; 1 for the Gaussian


@dataclass
class LinearFit:
    estimates: np.ndarray
    errors: np.ndarray
    df: np.ndarray  # infinite for Wald's z
    converged: bool
    singular: bool = False
    covariances: list[np.ndarray] = field(default_factory=list)  # of each random term
    residual_sd: float = np.nan
    nothing: np.ndarray | float = 0.0  # an error this small is rounding
    covariance: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))  # of the estimates
    df_of: Callable[[np.ndarray], float] | None = None  # of a weighted sum of a linear mixed model's estimates
    joint_df: float = np.inf  # the denominator's, in a test of all estimates at once
    joint_scale: float = 1.0  # of that test's F

    def combined(self, weights: np.ndarray, jointly: bool = False) -> "LinearFit":
        """The fit of a mixed model's weighted sums, one for each row."""
        covariance, df_of = weights @ self.covariance @ weights.T, self.df_of or (lambda row: np.inf)
        df, joint_df = np.full(len(weights), np.nan), np.inf
        if jointly:  # by Fai and Cornelius (1996), as in lmerTest
            each = np.array([df_of(row) for row in linalg.eigh(covariance)[1].T @ weights])
            if np.isfinite(each).all():
                mean = (each / (each - 2)).sum() if (each > 2).all() else np.nan
                joint_df = each[0] if len(each) == 1 else np.nan_to_num(2 * mean / (mean - len(each)), nan=2)
        else:
            df = np.array([df_of(row) for row in weights])
        errors = np.sqrt(np.diag(covariance))
        return LinearFit(weights @ self.estimates, errors, df, self.converged, covariance=covariance, joint_df=joint_df)

    def joint_test(self) -> Row:
        """Wald's F for all estimates at once. With infinite df it is the chi-squared test, and `df2` is NaN."""
        count, df = len(self.estimates), self.joint_df
        if not (self.errors > self.nothing).all() or not df > 0:
            return {}
        correlations, t = self.covariance / np.outer(self.errors, self.errors), self.estimates / self.errors
        if np.linalg.cond(correlations) > 1e10:
            return {}
        f = self.joint_scale * t @ np.linalg.solve(correlations, t) / count
        p = special.fdtrc(count, df, f) if np.isfinite(df) else special.chdtrc(count, count * f)
        return {"df2": df if np.isfinite(df) else np.nan, "statistic": f, "p": p}

    def test(self, at: int) -> Row:
        """Of one coefficient. There is no p where its error is unknown."""
        estimate, error, df = self.estimates[at], self.errors[at], self.df[at]
        if not (self.errors > self.nothing)[at] or np.isnan(df):
            return {"estimate": estimate}
        return t_row(estimate, error, df) | {"se": error, "df": df if np.isfinite(df) else np.nan}


def first_dependent(design: np.ndarray) -> int | None:
    """The first column that the earlier ones determine."""
    remaining = np.zeros(design.shape[1])
    diagonal = np.abs(np.diag(np.linalg.qr(design, mode="r")))
    remaining[: len(diagonal)] = diagonal
    dependent = remaining <= 1e-7 * np.linalg.norm(design, axis=0)
    return int(dependent.argmax()) if dependent.any() else None


def clustered_fit(
    outcome: Outcome,
    design: np.ndarray,
    clusters: np.ndarray,
    large_clusters: bool = False,
    weights: np.ndarray | None = None,
    jointly: bool = False,
) -> LinearFit:
    """With `large_clusters`, a generalised model gets CR2 on Pearson's residuals, whose cost stays small.

    With `weights`, the estimates are the weighted sums of the coefficients, one for each row.
    """
    sizes = np.sqrt((design**2).mean(axis=0))
    sizes[sizes == 0] = 1
    contrasts = (np.eye(len(sizes)) if weights is None else weights) / sizes
    fit, parts = _regression(outcome, design / sizes, large_clusters)
    sandwich = cr2(parts[0], parts[1], clusters, parts[2] if parts[2:] else None, contrasts, jointly)
    joint_df = sandwich.joint_df - len(contrasts) + 1
    return replace(
        fit,
        estimates=contrasts @ fit.estimates,
        errors=sandwich.errors,
        df=sandwich.df,
        nothing=1e-12 * np.abs(fit.estimates).max() * np.abs(contrasts).sum(axis=1),
        covariance=sandwich.influence.T @ sandwich.influence,
        joint_df=joint_df,
        joint_scale=joint_df / sandwich.joint_df,
    )


def _regression(outcome: Outcome, design: np.ndarray, large_clusters: bool) -> tuple[LinearFit, list[np.ndarray]]:
    """The fit without its errors; and the design, the residuals and any variances that CR2 needs."""
    unknown = np.full(design.shape[1], np.nan)
    if outcome.family == "gaussian":
        estimates = linalg.lstsq(design, outcome.values)[0]
        residuals = outcome.values - design @ estimates
        spread = np.sqrt(residuals @ residuals / max(len(design) - len(estimates), 1))
        return LinearFit(estimates, unknown, unknown, True, residual_sd=spread), [design, residuals]
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    if outcome.family == "poisson":
        model = GLM(outcome.values, design, families.Poisson(), exposure=outcome.exposure)
    else:
        model = GLM(outcome.values / outcome.exposure, design, families.Binomial(), var_weights=outcome.exposure)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of separation, which the caller looks for
        # The pseudo-values of a jackknife can lie outside the family's range, where the deviance is not defined.
        inside = model.endog.clip(0, None if outcome.family == "poisson" else 1)
        if (inside == model.endog).all():
            fit = model.fit(tol=1e-12)
        else:
            level = outcome.values.sum() / outcome.exposure.sum()
            start = linalg.lstsq(design, np.full(len(design), model.family.link(max(level, 1e-6))))[0]
            fit = model.fit(start, tol=1e-10, tol_criterion="params")
    slopes = model.family.variance(fit.mu)  # with a canonical link, the mean's derivative
    derivatives, residuals, variances = design * slopes[:, None], model.endog - fit.mu, slopes / model.var_weights
    parts = [derivatives, residuals, variances]
    if large_clusters:
        parts = [derivatives / np.sqrt(variances)[:, None], residuals / np.sqrt(variances)]
    return LinearFit(fit.params, unknown, unknown, fit.converged), parts
