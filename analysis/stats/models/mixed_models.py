"""Mixed models over hands, fitted by mixedlm."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import linalg

from analysis.stats.models.laplace import Laplace, Optimum, covariance_at_minimum
from analysis.stats.models.laplace import RandomTerm as RandomTerm
from analysis.stats.models.linear_models import LinearFit, Outcome

_SINGULAR = 1e-4  # a smaller standard deviation counts as 0, as in lme4


def mixed_fit(outcome: Outcome, design: np.ndarray, terms: list[RandomTerm]) -> LinearFit:
    """mixedlm gets plain numbers under names of ours, so that its reading of formulas plays no part.

    Its search and its df work with steps of a fixed size, so all numbers are standardised for it, and changed back.
    """
    import mixedlm
    from mixedlm.inference.ddf import satterthwaite_df

    is_linear = outcome.family == "gaussian"
    # Centring would change what the intercept is, and mixedlm gives df only for the coefficients that it fitted.
    fixed, random = _standardising(design, not is_linear), [_standardising(term.design, True) for term in terms]
    design = design @ fixed
    terms = [RandomTerm(term.design @ change, term.levels) for term, change in zip(terms, random)]
    unit = outcome.values.std() if is_linear else 1.0
    columns = {"y": outcome.values / (outcome.exposure if outcome.family == "binomial" else unit)}
    parts = [_add_columns(columns, "x", design)]
    for index, term in enumerate(terms):
        columns[f"g{index}"] = term.levels
        parts.append(f"({_add_columns(columns, f'z{index}_', term.design)} | g{index})")
    formula, data = f"y ~ {' + '.join(parts)}", pd.DataFrame(columns)
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")  # of convergence and singular fits, which the caller words for the user
        if is_linear:
            fit: Any = mixedlm.lmer(formula, data)
            found = Optimum(fit.beta, fit.vcov(), _random_covariances(fit))
            df, converged, singular = satterthwaite_df(fit).df, fit.converged, fit.isSingular()
        else:
            found, converged = _generalised_fit(formula, data, Laplace(outcome, design, terms))
            df = np.full(design.shape[1], np.inf)
            singular = any(linalg.eigvalsh(own)[0] < _SINGULAR**2 for own in found.random_covariances)
        covariance = fixed @ found.covariance @ fixed.T
        return LinearFit(
            estimates=unit * fixed @ found.coefficients,
            errors=unit * np.sqrt(np.diag(covariance)),
            df=df,
            converged=converged,
            singular=singular,
            covariances=[unit**2 * change @ own @ change.T for change, own in zip(random, found.random_covariances)],
            residual_sd=unit * fit.sigma if is_linear else np.nan,
            covariance=unit**2 * covariance,
            df_of=partial(_satterthwaite_of, fit, fixed) if is_linear else None,
        )


def _generalised_fit(formula: str, data: pd.DataFrame, model: Laplace) -> tuple[Optimum, bool]:
    """mixedlm's optimum if it is one, or else ours; and whether either was found."""
    import mixedlm

    exposure = model.outcome.exposure
    try:
        if model.outcome.family == "poisson":
            fit: Any = mixedlm.glmer(formula, data, mixedlm.families.Poisson(), offset=np.log(exposure))
        else:
            fit = mixedlm.glmer(formula, data, mixedlm.families.Binomial(), weights=exposure)
    except RuntimeError:  # its deviance was infinite from the start
        if found := model.search():
            return found, True
        raise
    random = _random_covariances(fit)
    if fit.joint_fit:  # or else its search gave up before it came to the coefficients
        # mixedlm's own errors take the variances as known, and are too small.
        covariance = covariance_at_minimum(fit.as_function("deviance"), np.append(fit.theta, fit.beta), model.design)
        if covariance is not None:
            return Optimum(fit.beta, covariance, random), True
    stopped_at = Optimum(fit.beta, fit.vcov(), random)
    found = model.search(stopped_at)
    return found or stopped_at, found is not None


def _random_covariances(fit: Any) -> list[np.ndarray]:
    groups = fit.VarCorr().groups
    return [groups[f"g{at}"].cov for at in range(len(groups))]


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
