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
    """Fit a mixed model with the fixed effects `design`, [hand, coefficient], and the random `terms`.

    A Gaussian model is fitted as lmerTest's ``lmer`` does, with Satterthwaite's degrees of freedom. The others are
    fitted as lme4's ``glmer`` does, by Laplace's approximation, and get Wald's z.

    mixedlm's search and its df work with steps of a fixed size. So all numbers are standardised for it, and its
    results are changed back.
    """
    import mixedlm
    from mixedlm.inference.ddf import satterthwaite_df

    is_linear = outcome.family == "gaussian"
    # Centring would change what the intercept is, and mixedlm gives df only for the coefficients that it fitted.
    fixed_change = _standardising(design, centre=not is_linear)
    random_changes = [_standardising(term.design, centre=True) for term in terms]
    design = design @ fixed_change
    terms = [RandomTerm(term.design @ change, term.levels) for term, change in zip(terms, random_changes)]
    unit = outcome.values.std() if is_linear else 1.0
    response = outcome.values / (outcome.exposure if outcome.family == "binomial" else unit)
    formula, data = _formula_and_data(response, design, terms)

    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")  # of convergence and singular fits, which the caller words for the user
        if is_linear:
            fit: Any = mixedlm.lmer(formula, data)
            found = Optimum(fit.beta, fit.vcov(), _random_covariances(fit))
            df = satterthwaite_df(fit).df
            converged = fit.converged
            singular = fit.isSingular()
        else:
            found, converged = _generalised_fit(formula, data, Laplace(outcome, design, terms))
            df = np.full(design.shape[1], np.inf)
            singular = any(linalg.eigvalsh(own)[0] < _SINGULAR**2 for own in found.random_covariances)

        covariance = fixed_change @ found.covariance @ fixed_change.T
        random_covariances = []
        for change, own in zip(random_changes, found.random_covariances):
            random_covariances.append(unit**2 * change @ own @ change.T)
        return LinearFit(
            estimates=unit * fixed_change @ found.coefficients,
            errors=unit * np.sqrt(np.diag(covariance)),
            df=df,
            converged=converged,
            singular=singular,
            covariances=random_covariances,
            residual_sd=unit * fit.sigma if is_linear else np.nan,
            covariance=unit**2 * covariance,
            df_of=partial(_satterthwaite_of, fit, fixed_change) if is_linear else None,
        )


def _formula_and_data(response: np.ndarray, design: np.ndarray, terms: list[RandomTerm]) -> tuple[str, pd.DataFrame]:
    """Write the model for mixedlm, as in ``y ~ 1 + x1 + (1 + z0_1 | g0)``.

    It gets plain numbers under names of ours, so that its own reading of formulas and factors plays no part.
    """
    columns = {"y": response}
    parts = [_add_columns(columns, "x", design)]
    for index, term in enumerate(terms):
        columns[f"g{index}"] = term.levels
        effects = _add_columns(columns, f"z{index}_", term.design)
        parts.append(f"({effects} | g{index})")
    return "y ~ " + " + ".join(parts), pd.DataFrame(columns)


def _generalised_fit(formula: str, data: pd.DataFrame, model: Laplace) -> tuple[Optimum, bool]:
    """Return mixedlm's optimum if it really is one, or else that of our own search; and whether either was found."""
    import mixedlm

    exposure = model.outcome.exposure
    try:
        if model.outcome.family == "poisson":
            fit: Any = mixedlm.glmer(formula, data, mixedlm.families.Poisson(), offset=np.log(exposure))
        else:
            fit = mixedlm.glmer(formula, data, mixedlm.families.Binomial(), weights=exposure)
    except RuntimeError:  # its deviance was infinite from the start
        found = model.search()
        if found is None:
            raise
        return found, True
    random = _random_covariances(fit)
    if fit.joint_fit:  # or else its search gave up before it came to the coefficients
        # mixedlm's own errors take the variances as known, and are too small.
        covariance = covariance_at_minimum(fit.as_function("deviance"), np.append(fit.theta, fit.beta), model.design)
        if covariance is not None:
            return Optimum(fit.beta, covariance, random), True
    stopped_at = Optimum(fit.beta, fit.vcov(), random)
    found = model.search(stopped_at)
    if found is None:
        return stopped_at, False
    return found, True


def _random_covariances(fit: Any) -> list[np.ndarray]:
    groups = fit.VarCorr().groups
    return [groups[f"g{at}"].cov for at in range(len(groups))]


def _satterthwaite_of(fit: Any, standardising: np.ndarray, weights: np.ndarray) -> float:
    """Find Satterthwaite's degrees of freedom for one weighted sum of the coefficients.

    mixedlm gives them only for coefficients, so it gets the same model, rotated to have this sum as the first.
    """
    from mixedlm.inference.ddf import satterthwaite_df

    rotation = linalg.qr((weights @ standardising)[:, None])[0]
    rotated = replace(fit.matrices, X=fit.matrices.X @ rotation)
    return float(satterthwaite_df(replace(fit, matrices=rotated)).df[0])


def _standardising(design: np.ndarray, centre: bool) -> np.ndarray:
    """Return the matrix `change` for which the columns of ``design @ change`` have a size of 1.

    With `centre`, they also have a mean of 0 if there is an intercept. Indicators stay as they are.
    """
    change = np.eye(design.shape[1])
    is_centred = centre and _has_intercept(design)
    for at, column in enumerate(design.T):
        if np.isin(column, (0, 1)).all():
            continue
        mean = column.mean() if is_centred else 0.0
        change[0, at] -= mean
        change[:, at] /= np.sqrt(((column - mean) ** 2).mean())
    return change


def _has_intercept(design: np.ndarray) -> bool:
    return bool((design[:, 0] == 1).all())


def _add_columns(columns: dict[str, np.ndarray], prefix: str, design: np.ndarray) -> str:
    """Add the design's columns to `columns`, and return their part of the formula."""
    has_intercept = _has_intercept(design)
    names = ["1" if has_intercept else "0"]
    for at in range(1 if has_intercept else 0, design.shape[1]):
        name = f"{prefix}{at}"
        columns[name] = design[:, at]
        names.append(name)
    return " + ".join(names)
