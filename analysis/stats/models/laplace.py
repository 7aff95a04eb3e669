"""The deviance of a binomial or Poisson mixed model: whether a fit is at its minimum, and a search that gets there.

mixedlm's compiled inner loop can diverge when events are rare. Its search then stops at a wall of infinite deviances,
and may call that convergence. Its loop in Python is sound, but dense: a fit of 1,000 people would take many minutes.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg, optimize, sparse, special
from scipy.sparse.linalg import splu

from analysis.stats.models.linear_models import Outcome

# Parameters and steps are on the log or logit scale.
_SLOPE_STEP, _CURVATURE_STEP = 1e-5, 1e-3
_FLAT = 1e-3  # a curvature this small is none
_NO_SPREAD = 1e-3  # a search without bounds only comes near a standard deviation of 0
_NEAR = 1e-3  # to the minimum, in standard errors

Deviance = Callable[[np.ndarray], float]  # of the parameters of the random terms, followed by the coefficients


@dataclass
class RandomTerm:
    """Effects that vary together from one level of a grouping to the next."""

    design: np.ndarray
    levels: np.ndarray


@dataclass
class Optimum:
    coefficients: np.ndarray
    covariance: np.ndarray  # of the coefficients
    random_covariances: list[np.ndarray]  # of each random term


def covariance_at_minimum(deviance: Deviance, parameters: np.ndarray, design: np.ndarray) -> np.ndarray | None:
    """The coefficients' covariance, from the curvature in all parameters as in lme4. None if this is no minimum."""
    from statsmodels.tools.numdiff import approx_fprime, approx_hess2

    count = len(parameters) - design.shape[1]
    # Along these axes, a step of one size suits all coefficients, however closely their columns go together.
    axes = linalg.inv(np.linalg.qr(design / np.sqrt(len(design)), mode="r"))
    all_axes, origin = linalg.block_diag(np.eye(count), axes), np.zeros(len(parameters))

    def nearby(step: np.ndarray) -> float:
        return deviance(parameters + all_axes @ step)

    slope = approx_fprime(origin, nearby, _SLOPE_STEP, centered=True).ravel()
    curvature = approx_hess2(origin, nearby, _CURVATURE_STEP)
    if not (np.isfinite(slope).all() and np.isfinite(curvature).all()):
        return None
    # Where a variance is 0 its correlations are free, so a minimum may be flat in those.
    curvature[:count, :count] += _FLAT * np.eye(count)
    if linalg.eigvalsh(curvature)[0] <= 0 or linalg.eigvalsh(curvature[count:, count:])[0] <= _FLAT:
        return None
    covariance = 2 * np.linalg.inv(curvature)
    distance = np.sqrt(slope @ covariance @ slope) / 2  # the length of Newton's step, in standard errors
    return axes @ covariance[count:, count:] @ axes.T if distance < _NEAR else None


class Laplace:
    """-2 log L by Laplace's approximation, up to a constant.

    As in lme4, a term's effects are `root @ u` with standard normal u, and its parameters are the lower triangle of
    `root`. The deviance is that of the data at the likeliest u, plus |u|², plus log det(Z'WZ + I).
    """

    def __init__(self, outcome: Outcome, design: np.ndarray, terms: list[RandomTerm]) -> None:
        self.outcome, self.design, self.terms = outcome, design, terms
        levels = [np.unique(term.levels, return_inverse=True)[1] for term in terms]
        places, count = {}, 0
        # With the grouping of most levels first, the factors of Z'WZ + I stay sparse.
        for at in sorted(range(len(terms)), key=lambda at: -levels[at].max()):
            width = terms[at].design.shape[1]
            places[at] = count + width * levels[at][:, None] + np.arange(width)
            count = places[at].max() + 1
        self.places = np.hstack([places[at] for at in range(len(terms))])  # in u, of each hand's effects
        self.last_modes = np.zeros(count)

    def search(self, stopped_at: Optimum | None = None) -> Optimum | None:
        """Afresh, or from where another search stopped. None if it finds no minimum, as when a cell has no event."""
        units = [np.eye(term.design.shape[1]) for term in self.terms]
        start = _parameters(units, np.zeros(self.design.shape[1]))
        if stopped_at is not None:
            # At a variance of 0 the slope is always 0, so the search starts a little away from there.
            roots = [np.linalg.cholesky(own + 0.01 * unit) for own, unit in zip(stopped_at.random_covariances, units)]
            start = min(start, _parameters(roots, stopped_at.coefficients), key=self.deviance)
        found = optimize.minimize(self.deviance, start, method="BFGS", jac="3-point").x
        covariance = covariance_at_minimum(self.deviance, found, self.design)
        if covariance is None:
            return None
        roots, coefficients = self._parts(found)
        roots = [np.where(np.abs(root) < _NO_SPREAD, 0, root) for root in roots]
        return Optimum(coefficients, covariance, [root @ root.T for root in roots])

    def deviance(self, parameters: np.ndarray) -> float:
        roots, coefficients = self._parts(parameters)
        values = np.hstack([term.design @ root for term, root in zip(self.terms, roots)])
        row_starts = np.arange(0, values.size + 1, values.shape[1])
        random = sparse.csr_array((values.ravel(), self.places.ravel(), row_starts))  # Z: hands × u
        fixed, identity = self.design @ coefficients, sparse.identity(len(self.last_modes))

        def penalised(modes: np.ndarray) -> float:
            return self._of_data(fixed + random @ modes) + modes @ modes

        modes = min(np.zeros_like(self.last_modes), self.last_modes, key=penalised)
        current = penalised(modes)
        if not current < 1e15:  # so far off that rounding would swallow the I of Z'WZ + I
            return np.inf
        has_arrived = False
        for _ in range(100):
            means, variances = self._moments(fixed + random @ modes)
            information = random.T @ random.multiply(variances[:, None]) + identity
            factors = splu(sparse.csc_array(information), permc_spec="NATURAL", diag_pivot_thresh=0)
            if has_arrived:
                self.last_modes = modes
                return current + np.log(np.abs(factors.U.diagonal())).sum()
            step = factors.solve(random.T @ (self.outcome.values - means) - modes)
            # The last step is still taken. It leaves only rounding, or slopes by finite differences would be noise.
            has_arrived = np.abs(step).max() < 1e-6
            # Newton's whole step overshoots for someone with many events where few are expected.
            while (after := penalised(modes + step)) > current + 1e-10 * (1 + abs(current)):
                step /= 2
            modes, current = modes + step, after
        return np.inf

    def _parts(self, parameters: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """The root of each term's covariance, and the coefficients."""
        roots = []
        for term in self.terms:
            width = term.design.shape[1]
            own, parameters = np.split(parameters, [width * (width + 1) // 2])
            root = np.zeros((width, width))
            root[np.tril_indices(width)] = own
            roots.append(root)
        return roots, parameters

    def _of_data(self, predictor: np.ndarray) -> float:
        cumulant = np.exp(predictor) if self.outcome.family == "poisson" else np.logaddexp(0, predictor)
        return 2 * (self.outcome.exposure * cumulant - self.outcome.values * predictor).sum()

    def _moments(self, predictor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the variance of each hand's count."""
        if self.outcome.family == "poisson":
            means = self.outcome.exposure * np.exp(predictor)
            return means, means
        means = self.outcome.exposure * special.expit(predictor)
        return means, means * special.expit(-predictor)


def _parameters(roots: list[np.ndarray], coefficients: np.ndarray) -> np.ndarray:
    return np.concatenate([*(root[np.tril_indices(len(root))] for root in roots), coefficients])
