"""How well a model fits: its residuals, its likeliest random effects, its R² and its dispersion."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse, special
from scipy.sparse.linalg import splu

from analysis.stats.models.laplace import Laplace, RandomTerm, places_in_u, random_design
from analysis.stats.models.linear_models import LinearFit, Outcome


@dataclass
class Diagnostics:
    fitted: np.ndarray  # [row], with the random effects; a count, or a share of the trials
    observed: np.ndarray  # [row], on the same scale
    variances: np.ndarray  # [row]: what the model expects of (observed - fitted)²
    random_effects: list[np.ndarray]  # for each random term, [level, effect]
    r2_marginal: float
    r2_conditional: float  # NaN without random terms
    dispersion: float  # NaN where the family leaves no room for overdispersion

    @property
    def residuals(self) -> np.ndarray:
        return self.observed - self.fitted

    @property
    def pearson_residuals(self) -> np.ndarray:
        return self.residuals / np.sqrt(self.variances)


def diagnose(outcome: Outcome, design: np.ndarray, terms: list[RandomTerm], fit: LinearFit) -> Diagnostics:
    """Describe the `fit` of a model with the fixed effects `design`, [row, coefficient], and the random `terms`.

    R² is that of Nakagawa, Johnson and Schielzeth (2017), Journal of the Royal Society Interface 14, 20170213. The
    marginal one is the fixed terms' share of the variance, and the conditional one adds that of the random terms. The
    dispersion is Pearson's χ² over the rows less the parameters.
    """
    fixed_part = design @ fit.estimates
    random_part, random_effects = _likeliest_effects(outcome, design, terms, fit)
    predictor = fixed_part + random_part
    observed = outcome.values
    if outcome.family == "gaussian":
        fitted, variances = predictor, np.full(len(predictor), fit.residual_sd**2)
    elif outcome.family == "poisson":
        fitted = variances = outcome.exposure * np.exp(predictor.clip(-30, 30))
    else:
        observed, fitted = outcome.values / outcome.exposure, special.expit(predictor.clip(-30, 30))
        variances = fitted * (1 - fitted) / outcome.exposure

    of_fixed = fixed_part.var(ddof=1)
    of_random = 0.0
    for term, covariance in zip(terms, fit.covariances):
        of_random += ((term.design @ covariance) * term.design).sum(axis=1).mean()
    total = of_fixed + of_random + _unexplained(outcome, fixed_part, fit, is_mixed=bool(terms))

    dispersion = np.nan
    parameters = design.shape[1] + sum(len(own) * (len(own) + 1) // 2 for own in fit.covariances)
    is_one_trial = outcome.family == "binomial" and (outcome.exposure == 1).all()
    if outcome.family != "gaussian" and not is_one_trial and len(design) > parameters:
        dispersion = ((observed - fitted) ** 2 / variances).sum() / (len(design) - parameters)
    r2_conditional = (of_fixed + of_random) / total if terms else np.nan
    return Diagnostics(fitted, observed, variances, random_effects, of_fixed / total, r2_conditional, dispersion)


def _unexplained(outcome: Outcome, fixed_part: np.ndarray, fit: LinearFit, is_mixed: bool) -> float:
    """The variance that no term explains, on the scale of the coefficients."""
    if outcome.family == "binomial":  # of one trial
        return np.pi**2 / 3
    if outcome.family == "poisson":  # the lognormal approximation, at the mean count
        return float(np.log1p(1 / outcome.values.mean()))
    # Without random terms, this gives the usual R² of least squares.
    return fit.residual_sd**2 if is_mixed else float((outcome.values - fixed_part).var(ddof=1))


def _likeliest_effects(
    outcome: Outcome, design: np.ndarray, terms: list[RandomTerm], fit: LinearFit
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Return what the random effects add to each row, and each term's effects, as lme4's ``ranef`` gives them."""
    if not terms:
        return np.zeros(len(design)), []
    roots = [_lower_root(covariance) for covariance in fit.covariances]
    places = places_in_u(terms)
    z = random_design(terms, roots, places)
    if outcome.family == "gaussian":
        equations = sparse.csc_array(z.T @ z + fit.residual_sd**2 * sparse.identity(z.shape[1]))
        factors = splu(equations, permc_spec="NATURAL", diag_pivot_thresh=0)
        modes = factors.solve(z.T @ (outcome.values - design @ fit.estimates))
    else:
        modes = Laplace(outcome, design, terms).modes(roots, fit.estimates)

    effects = []
    ends = np.cumsum([len(root) for root in roots])
    for term, root, own_places in zip(terms, roots, np.split(places, ends[:-1], axis=1)):
        one_row_of_each_level = np.unique(term.levels, return_index=True)[1]
        effects.append(modes[own_places[one_row_of_each_level]] @ root.T)
    return z @ modes, effects


def _lower_root(covariance: np.ndarray) -> np.ndarray:
    """Cholesky's root, which this way exists for a singular covariance too."""
    values, vectors = np.linalg.eigh(covariance)
    return linalg.qr((vectors * np.sqrt(values.clip(0))).T)[1].T
