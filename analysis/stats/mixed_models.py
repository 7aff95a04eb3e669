"""Mixed models over hands, fitted by mixedlm."""

import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from analysis.stats.linear_models import LinearFit, Outcome

_STEP = 0.02  # in standard errors, for the curvature of a deviance


@dataclass
class RandomTerm:
    """Effects that vary together from one level of a grouping to the next."""

    design: np.ndarray
    levels: np.ndarray


def mixed_fit(outcome: Outcome, design: np.ndarray, terms: list[RandomTerm]) -> LinearFit:
    """mixedlm gets plain numbers under names of ours, so that its reading of formulas plays no part.

    Its search and its df work with steps of a fixed size, so all numbers are standardised for it, and changed back.
    """
    import mixedlm
    from mixedlm.inference.ddf import satterthwaite_df

    is_linear = outcome.family == "gaussian"
    # Centring would change what the intercept is, and mixedlm gives df only for the coefficients that it fitted.
    fixed, random = _standardising(design, not is_linear), [_standardising(term.design, True) for term in terms]
    unit = outcome.values.std() if is_linear else 1.0
    columns = {"y": outcome.values / (outcome.exposure if outcome.family == "binomial" else unit)}
    parts = [_add_columns(columns, "x", design @ fixed)]
    for index, term in enumerate(terms):
        columns[f"g{index}"] = term.levels
        parts.append(f"({_add_columns(columns, f'z{index}_', term.design @ random[index])} | g{index})")
    formula, data = f"y ~ {' + '.join(parts)}", pd.DataFrame(columns)
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")  # of convergence and singular fits, which the caller words for the user
        if is_linear:
            fit: Any = mixedlm.lmer(formula, data)
            covariance, df = fit.vcov(), satterthwaite_df(fit).df
        else:
            if outcome.family == "poisson":
                fit = mixedlm.glmer(formula, data, mixedlm.families.Poisson(), offset=np.log(outcome.exposure))
            else:
                fit = mixedlm.glmer(formula, data, mixedlm.families.Binomial(), weights=outcome.exposure)
            covariance, df = _laplace_covariance(fit), np.full(len(fit.beta), np.inf)
        groups = fit.VarCorr().groups
        return LinearFit(
            estimates=unit * fixed @ fit.beta,
            errors=unit * np.sqrt(np.diag(fixed @ covariance @ fixed.T)),
            df=df,
            converged=fit.converged,
            singular=fit.isSingular(),
            covariances=[unit**2 * change @ groups[f"g{at}"].cov @ change.T for at, change in enumerate(random)],
            residual_sd=unit * fit.sigma if is_linear else np.nan,
            covariance=unit**2 * fixed @ covariance @ fixed.T,
            df_of=partial(_satterthwaite_of, fit, fixed) if is_linear else None,
        )


def _satterthwaite_of(fit: Any, standardising: np.ndarray, weights: np.ndarray) -> float:
    """mixedlm gives df only for coefficients, so it gets the same model with this sum as the first of them."""
    from mixedlm.inference.ddf import satterthwaite_df

    rotation = linalg.qr((weights @ standardising)[:, None])[0]
    return float(satterthwaite_df(replace(fit, matrices=replace(fit.matrices, X=fit.matrices.X @ rotation))).df[0])


def _standardising(design: np.ndarray, centre: bool) -> np.ndarray:
    """The matrix that gives each quantity in `design` a size of 1, and a mean of 0 if there is an intercept."""
    change = np.eye(design.shape[1])
    for at, column in enumerate(design.T):
        if not np.isin(column, (0, 1)).all():
            mean = column.mean() if centre and (design[:, 0] == 1).all() else 0.0
            change[0, at] -= mean
            change[:, at] /= np.sqrt(((column - mean) ** 2).mean())
    return change


def _add_columns(columns: dict[str, np.ndarray], prefix: str, design: np.ndarray) -> str:
    has_intercept = bool((design[:, 0] == 1).all())
    added = {f"{prefix}{at}": design[:, at] for at in range(has_intercept, design.shape[1])}
    columns |= added
    return " + ".join([str(int(has_intercept)), *added])


def _laplace_covariance(fit: Any) -> np.ndarray:
    """From the deviance's curvature in all parameters, as in lme4.

    mixedlm's own errors take the variances as known, and are smaller. Like lme4, we use them if this fails.
    """
    from statsmodels.tools.numdiff import approx_hess2

    known = fit.vcov()
    if not fit.joint_fit:  # the search gave up before it came to the coefficients
        return known
    steps = np.append(np.full(len(fit.theta), 1e-3), _STEP * np.sqrt(np.diag(known)))
    curvature = approx_hess2(np.append(fit.theta, fit.beta), fit.as_function("deviance"), steps)
    try:
        covariance = 2 * linalg.cho_solve(linalg.cho_factor(curvature), np.eye(len(steps)))
    except (linalg.LinAlgError, ValueError):
        return known
    return covariance[len(fit.theta) :, len(fit.theta) :]
