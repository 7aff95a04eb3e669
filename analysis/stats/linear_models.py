"""Regressions over hands: mixed models through mixedlm, and plain ones with errors by cluster."""

import warnings
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import linalg, special

from analysis.stats.clustered import cr2

Family = Literal["gaussian", "poisson", "binomial"]
_STEP = 0.02  # in standard errors, for the curvature of a deviance


@dataclass
class Outcome:
    family: Family
    values: np.ndarray  # for the binomial, the successes
    exposure: np.ndarray  # trials, or what a count is per; 1 for the Gaussian


@dataclass
class RandomTerm:
    """Effects that vary together from one level of a grouping to the next."""

    design: np.ndarray
    levels: np.ndarray


@dataclass
class LinearFit:
    estimates: np.ndarray
    errors: np.ndarray
    df: np.ndarray  # infinite for Wald's z
    converged: bool
    singular: bool = False
    covariances: list[np.ndarray] = field(default_factory=list)  # of each random term
    residual_sd: float = np.nan
    dispersion: float = np.nan  # Pearson's chi-squared over its df
    p_overdispersed: float = np.nan


def first_dependent(design: np.ndarray) -> int | None:
    """The first column that the earlier ones determine."""
    remaining = np.zeros(design.shape[1])
    diagonal = np.abs(np.diag(np.linalg.qr(design, mode="r")))
    remaining[: len(diagonal)] = diagonal
    dependent = remaining <= 1e-7 * np.linalg.norm(design, axis=0)
    return int(dependent.argmax()) if dependent.any() else None


def clustered_fit(outcome: Outcome, design: np.ndarray, clusters: np.ndarray) -> LinearFit:
    if outcome.family == "gaussian":
        estimates = linalg.lstsq(design, outcome.values)[0]
        residuals = outcome.values - design @ estimates
        sandwich = cr2(design, residuals, clusters)
        return LinearFit(estimates, sandwich.errors, sandwich.df, True, residual_sd=residuals.std(ddof=len(estimates)))
    from statsmodels.genmod import families
    from statsmodels.genmod.generalized_linear_model import GLM

    if outcome.family == "poisson":
        model = GLM(outcome.values, design, families.Poisson(), exposure=outcome.exposure)
    else:
        model = GLM(outcome.values / outcome.exposure, design, families.Binomial(), var_weights=outcome.exposure)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of separation, which the caller looks for
        fit = model.fit(tol=1e-12)
    slopes = model.family.variance(fit.mu)  # with a canonical link, the mean's derivative
    sandwich = cr2(design * slopes[:, None], model.endog - fit.mu, clusters, slopes / model.var_weights)
    return LinearFit(fit.params, sandwich.errors, sandwich.df, fit.converged)


def mixed_fit(outcome: Outcome, design: np.ndarray, terms: list[RandomTerm]) -> LinearFit:
    """mixedlm gets plain numbers under names of ours, so that its reading of formulas plays no part."""
    import mixedlm
    from mixedlm.inference.ddf import satterthwaite_df

    columns = {"y": outcome.values / outcome.exposure if outcome.family == "binomial" else outcome.values}
    parts = [_add_columns(columns, "x", design)]
    for index, term in enumerate(terms):
        columns[f"g{index}"] = term.levels
        parts.append(f"({_add_columns(columns, f'z{index}_', term.design)} | g{index})")
    formula, data = f"y ~ {' + '.join(parts)}", pd.DataFrame(columns)
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")  # what they say is in the fit, and is worded for the user elsewhere
        if outcome.family == "gaussian":
            fit: Any = mixedlm.lmer(formula, data)
            found = LinearFit(fit.beta, np.sqrt(np.diag(fit.vcov())), satterthwaite_df(fit).df, fit.converged)
            found.residual_sd = fit.sigma
        else:
            if outcome.family == "poisson":
                fit = mixedlm.glmer(formula, data, mixedlm.families.Poisson(), offset=np.log(outcome.exposure))
            else:
                fit = mixedlm.glmer(formula, data, mixedlm.families.Binomial(), weights=outcome.exposure)
            found = LinearFit(fit.beta, _laplace_errors(fit), np.full(len(fit.beta), np.inf), fit.converged)
            squares, df = (fit.residuals("pearson") ** 2).sum(), len(design) - len(fit.beta) - len(fit.theta)
            found.dispersion, found.p_overdispersed = squares / df, special.chdtrc(df, squares)
        groups = fit.VarCorr().groups
        found.covariances = [groups[f"g{index}"].cov for index in range(len(terms))]
        found.singular = fit.isSingular()
    return found


def _add_columns(columns: dict[str, np.ndarray], prefix: str, design: np.ndarray) -> str:
    has_intercept = bool((design[:, 0] == 1).all())
    added = {f"{prefix}{at}": design[:, at] for at in range(has_intercept, design.shape[1])}
    columns |= added
    return " + ".join([str(int(has_intercept)), *added])


def _laplace_errors(fit: Any) -> np.ndarray:
    """From the deviance's curvature in all parameters, as in lme4.

    mixedlm's own errors take the variances as known, and are smaller. Like lme4, we use them if this fails.
    """
    from statsmodels.tools.numdiff import approx_hess2

    known = np.sqrt(np.diag(fit.vcov()))
    if not fit.joint_fit:  # the search gave up before it came to the coefficients
        return known
    steps = np.append(np.full(len(fit.theta), 1e-3), _STEP * known)
    curvature = approx_hess2(np.append(fit.theta, fit.beta), fit.as_function("deviance"), steps)
    try:
        covariance = 2 * linalg.cho_solve(linalg.cho_factor(curvature), np.eye(len(steps)))
    except (linalg.LinAlgError, ValueError):
        return known
    return np.sqrt(np.diag(covariance)[len(fit.theta) :])
