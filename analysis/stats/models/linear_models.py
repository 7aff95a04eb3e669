"""Plain regressions over hands, with errors by cluster."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from scipy import linalg, special

from analysis.stats.basics.clustered import cr2
from analysis.stats.basics.level import ALPHA
from analysis.stats.basics.rows import Row
from analysis.stats.two_groups.means import t_row

Family = Literal["gaussian", "poisson", "binomial"]


@dataclass
class Outcome:
    """What a model explains. Both arrays have an entry for each hand."""

    family: Family
    values: np.ndarray  # for the binomial, the successes
    exposure: np.ndarray  # trials, or what a count is per. A Gaussian value is a sum of so many, usually 1


@dataclass
class LinearFit:
    """The estimates of a plain or a mixed model: its coefficients, or weighted sums of them."""

    estimates: np.ndarray  # [estimate]
    errors: np.ndarray  # [estimate]
    df: np.ndarray  # [estimate]; infinite for Wald's z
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
        """Estimate weighted sums of a mixed model's coefficients. `weights` is [sum, coefficient].

        The result is ready for `joint_test` if `jointly` is set, and for `test` if not.
        """
        covariance = weights @ self.covariance @ weights.T
        if jointly:
            df = np.full(len(weights), np.nan)
            uncorrelated_sums = linalg.eigh(covariance)[1].T @ weights
            joint_df = _fai_cornelius_df(self._df_of_each(uncorrelated_sums))
        else:
            df = self._df_of_each(weights)
            joint_df = np.inf
        errors = np.sqrt(np.diag(covariance))
        return LinearFit(weights @ self.estimates, errors, df, self.converged, covariance=covariance, joint_df=joint_df)

    def _df_of_each(self, weights: np.ndarray) -> np.ndarray:
        if self.df_of is None:
            return np.full(len(weights), np.inf)
        return np.array([self.df_of(row) for row in weights])

    def joint_test(self) -> Row:
        """Test whether all q estimates b are 0, by Wald's F = b' V⁻¹ b / q.

        With infinite degrees of freedom it is the chi-squared test, and `df2` is NaN. The row is empty if an error
        is unknown, or if some estimates determine another.
        """
        if not (self.errors > self.nothing).all() or not self.joint_df > 0:
            return {}
        correlations = self.covariance / np.outer(self.errors, self.errors)
        if np.linalg.cond(correlations) > 1e10:
            return {}
        count = len(self.estimates)
        t = self.estimates / self.errors
        f = self.joint_scale * t @ np.linalg.solve(correlations, t) / count
        if np.isfinite(self.joint_df):
            return {"df2": self.joint_df, "statistic": f, "p": special.fdtrc(count, self.joint_df, f)}
        return {"df2": np.nan, "statistic": f, "p": special.chdtrc(count, count * f)}

    def test(self, at: int, alpha: float = ALPHA) -> Row:
        """Test one estimate by t or z. The row has no p if its error is unknown."""
        estimate, error, df = self.estimates[at], self.errors[at], self.df[at]
        has_an_error = self.errors > self.nothing
        if not has_an_error[at] or np.isnan(df):
            return {"estimate": estimate}
        return t_row(estimate, error, df, alpha) | {"se": error, "df": df if np.isfinite(df) else np.nan}


def _fai_cornelius_df(each: np.ndarray) -> float:
    """Combine the degrees of freedom of uncorrelated t tests into those of their joint F test.

    The F gets the mean that the squared t's have (Fai and Cornelius 1996), as in lmerTest.
    """
    if not np.isfinite(each).all():
        return np.inf
    if len(each) == 1:
        return each[0]
    if not (each > 2).all():  # then that mean is infinite
        return 2.0
    expected_sum = (each / (each - 2)).sum()
    return np.nan_to_num(2 * expected_sum / (expected_sum - len(each)), nan=2)


def first_dependent(design: np.ndarray) -> int | None:
    """Find the first column of `design` that the earlier ones determine, or return None."""
    # The diagonal of R has the length that is left of each column once the earlier ones are taken out.
    diagonal = np.abs(np.diag(np.linalg.qr(design, mode="r")))
    remaining = np.zeros(design.shape[1])  # with fewer rows than columns, nothing is left of the last ones
    remaining[: len(diagonal)] = diagonal
    is_dependent = remaining <= 1e-7 * np.linalg.norm(design, axis=0)
    return int(is_dependent.argmax()) if is_dependent.any() else None


@dataclass
class _Regression:
    """A fit without its errors. The last three arrays are those that `cr2` takes."""

    coefficients: np.ndarray
    converged: bool
    residual_sd: float
    derivatives: np.ndarray
    residuals: np.ndarray
    variances: np.ndarray | None = None


def clustered_fit(
    outcome: Outcome,
    design: np.ndarray,
    clusters: np.ndarray,
    large_clusters: bool = False,
    weights: np.ndarray | None = None,
    jointly: bool = False,
) -> LinearFit:
    """Fit a linear, Poisson or binomial regression, with CR2 errors.

    Parameters
    ----------
    outcome : Outcome
    design : [hand, coefficient]
    clusters : [hand]
    large_clusters : bool
        Give a generalised model CR2 on Pearson's residuals, whose cost stays small.
    weights : [sum, coefficient], optional
        Estimate these weighted sums in place of the coefficients.
    jointly : bool
        Prepare for `LinearFit.joint_test` too.
    """
    # The fit gets columns of one size, for accuracy, and the contrasts change its coefficients back.
    sizes = np.sqrt((design**2).mean(axis=0))
    sizes[sizes == 0] = 1
    if weights is None:
        weights = np.eye(len(sizes))
    contrasts = weights / sizes
    if outcome.family == "gaussian":
        fit = _least_squares(outcome, design / sizes)
    else:
        fit = _generalised(outcome, design / sizes, large_clusters)
    sandwich = cr2(fit.derivatives, fit.residuals, clusters, fit.variances, contrasts, jointly)
    joint_df = sandwich.joint_df - len(contrasts) + 1  # this and the scale turn Hotelling's T² into an F
    return LinearFit(
        estimates=contrasts @ fit.coefficients,
        errors=sandwich.errors,
        df=sandwich.df,
        converged=fit.converged,
        residual_sd=fit.residual_sd,
        nothing=1e-12 * np.abs(fit.coefficients).max() * np.abs(contrasts).sum(axis=1),
        covariance=sandwich.influence.T @ sandwich.influence,
        joint_df=joint_df,
        joint_scale=joint_df / sandwich.joint_df,
    )


def _least_squares(outcome: Outcome, design: np.ndarray) -> _Regression:
    values = outcome.values
    if (outcome.exposure != 1).any():  # weighted least squares
        roots = np.sqrt(outcome.exposure)
        values, design = values / roots, design * roots[:, None]
    coefficients = linalg.lstsq(design, values)[0]
    residuals = values - design @ coefficients
    residual_sd = np.sqrt(residuals @ residuals / max(len(design) - len(coefficients), 1))
    return _Regression(coefficients, True, residual_sd, design, residuals)


def _generalised(outcome: Outcome, design: np.ndarray, large_clusters: bool) -> _Regression:
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    if outcome.family == "poisson":
        model = GLM(outcome.values, design, families.Poisson(), exposure=outcome.exposure)
        highest = np.inf
    else:
        model = GLM(outcome.values / outcome.exposure, design, families.Binomial(), var_weights=outcome.exposure)
        highest = 1
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of separation, which the caller looks for
        if ((model.endog >= 0) & (model.endog <= highest)).all():
            fit = model.fit(tol=1e-12)
        else:
            # The pseudo-values of a jackknife can lie outside the family's range, where the deviance is not defined.
            # So the search starts from the overall mean, and stops when the coefficients do.
            mean = outcome.values.sum() / outcome.exposure.sum()
            start = linalg.lstsq(design, np.full(len(design), model.family.link(max(mean, 1e-6))))[0]
            fit = model.fit(start, tol=1e-10, tol_criterion="params")

    slopes = model.family.variance(fit.mu)  # with a canonical link, this is also the mean's derivative
    derivatives = design * slopes[:, None]
    residuals = model.endog - fit.mu
    variances = slopes / model.var_weights
    if large_clusters:
        sds = np.sqrt(variances)
        return _Regression(fit.params, fit.converged, np.nan, derivatives / sds[:, None], residuals / sds)
    return _Regression(fit.params, fit.converged, np.nan, derivatives, residuals, variances)
