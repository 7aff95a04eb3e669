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

    design: np.ndarray  # [hand, effect]
    levels: np.ndarray  # [hand]: a number for each hand's level, such as its participant


@dataclass
class Optimum:
    """Where a search for the best fit of a mixed model ended."""

    coefficients: np.ndarray
    covariance: np.ndarray  # of the coefficients
    random_covariances: list[np.ndarray]  # of each random term


def covariance_at_minimum(deviance: Deviance, parameters: np.ndarray, design: np.ndarray) -> np.ndarray | None:
    """Estimate the coefficients' covariance from the curvature in all parameters, as lme4 does.

    It is their part of 2 H⁻¹, where H holds the deviance's second derivatives. Return None if `parameters` are not at
    a minimum. `design` is [hand, coefficient].
    """
    from statsmodels.tools.numdiff import approx_fprime, approx_hess2

    random_count = len(parameters) - design.shape[1]
    random, fixed = slice(random_count), slice(random_count, None)
    # Along these axes, a step of one size suits all coefficients, however closely their columns go together.
    axes = linalg.inv(np.linalg.qr(design / np.sqrt(len(design)), mode="r"))
    all_axes = linalg.block_diag(np.eye(random_count), axes)

    def nearby(step: np.ndarray) -> float:
        return deviance(parameters + all_axes @ step)

    no_step = np.zeros(len(parameters))
    slope = approx_fprime(no_step, nearby, _SLOPE_STEP, centered=True).ravel()
    curvature = approx_hess2(no_step, nearby, _CURVATURE_STEP)
    if not (np.isfinite(slope).all() and np.isfinite(curvature).all()):
        return None
    # Where a variance is 0 its correlations are free, so a minimum may be flat in those.
    curvature[random, random] += _FLAT * np.eye(random_count)
    if linalg.eigvalsh(curvature)[0] <= 0 or linalg.eigvalsh(curvature[fixed, fixed])[0] <= _FLAT:
        return None
    covariance = 2 * np.linalg.inv(curvature)
    distance = np.sqrt(slope @ covariance @ slope) / 2  # the length of Newton's step, in standard errors
    return axes @ covariance[fixed, fixed] @ axes.T if distance < _NEAR else None


class Laplace:
    """The deviance of a model, -2 log L, by Laplace's approximation and up to a constant.

    As in lme4, a term's effects are `root @ u` with standard normal u, and its parameters are the lower triangle of
    `root`. The deviance is that of the data at the likeliest u (the modes), plus |u|², plus log det(Z'WZ + I). Z is
    [hand, u], and W holds the hands' variances. `design` is [hand, coefficient].
    """

    def __init__(self, outcome: Outcome, design: np.ndarray, terms: list[RandomTerm]) -> None:
        self.outcome = outcome
        self.design = design
        self.terms = terms
        self.places = places_in_u(terms)
        self.last_modes = np.zeros(self.places.max() + 1)  # each search for the modes may start from the last

    def search(self, stopped_at: Optimum | None = None) -> Optimum | None:
        """Search for the least deviance, afresh or from where another search stopped.

        Return None if there is no minimum, as when a cell has no event.
        """
        identities = [np.eye(term.design.shape[1]) for term in self.terms]
        start = _parameters(identities, np.zeros(self.design.shape[1]))
        if stopped_at is not None:
            # At a variance of 0 the slope is always 0, so the search starts a little away from there.
            roots = []
            for own, identity in zip(stopped_at.random_covariances, identities):
                roots.append(np.linalg.cholesky(own + 0.01 * identity))
            start = min(start, _parameters(roots, stopped_at.coefficients), key=self.deviance)
        found = optimize.minimize(self.deviance, start, method="BFGS", jac="3-point").x
        covariance = covariance_at_minimum(self.deviance, found, self.design)
        if covariance is None:
            return None
        roots, coefficients = self._roots_and_coefficients(found)
        roots = [np.where(np.abs(root) < _NO_SPREAD, 0, root) for root in roots]
        return Optimum(coefficients, covariance, [root @ root.T for root in roots])

    def deviance(self, parameters: np.ndarray) -> float:
        """Compute the deviance, after finding the modes by Newton's method. It is infinite if that fails."""
        roots, coefficients = self._roots_and_coefficients(parameters)
        z = random_design(self.terms, roots, self.places)
        fixed_part = self.design @ coefficients
        identity = sparse.identity(len(self.last_modes))

        def penalised(modes: np.ndarray) -> float:
            return self._deviance_of_data(fixed_part + z @ modes) + modes @ modes

        modes = min(np.zeros_like(self.last_modes), self.last_modes, key=penalised)
        current = penalised(modes)
        if not current < 1e15:  # so far off that rounding would swallow the I of Z'WZ + I
            return np.inf
        has_arrived = False
        for _ in range(100):
            means, variances = self._moments(fixed_part + z @ modes)
            information = z.T @ z.multiply(variances[:, None]) + identity
            factors = splu(sparse.csc_array(information), permc_spec="NATURAL", diag_pivot_thresh=0)
            if has_arrived:
                self.last_modes = modes
                log_determinant = np.log(np.abs(factors.U.diagonal())).sum()
                return current + log_determinant
            step = factors.solve(z.T @ (self.outcome.values - means) - modes)
            # The last step is still taken. It leaves only rounding, or slopes by finite differences would be noise.
            has_arrived = np.abs(step).max() < 1e-6
            # Newton's whole step overshoots for someone with many events where few are expected.
            after = penalised(modes + step)
            while after > current + 1e-10 * (1 + abs(current)):
                step /= 2
                after = penalised(modes + step)
            modes = modes + step
            current = after
        return np.inf

    def modes(self, roots: list[np.ndarray], coefficients: np.ndarray) -> np.ndarray:
        """Find the likeliest u, given each term's lower triangular root and the coefficients."""
        self.deviance(_parameters(roots, coefficients))
        return self.last_modes

    def _roots_and_coefficients(self, parameters: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """Undo `_parameters`."""
        roots = []
        remaining = parameters
        for term in self.terms:
            width = term.design.shape[1]
            triangle, remaining = np.split(remaining, [width * (width + 1) // 2])
            root = np.zeros((width, width))
            root[np.tril_indices(width)] = triangle
            roots.append(root)
        return roots, remaining

    def _deviance_of_data(self, predictor: np.ndarray) -> float:
        """Return -2 log L of the counts, given each hand's `predictor` on the log or logit scale."""
        cumulant = np.exp(predictor) if self.outcome.family == "poisson" else np.logaddexp(0, predictor)
        return 2 * (self.outcome.exposure * cumulant - self.outcome.values * predictor).sum()

    def _moments(self, predictor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and the variance of each hand's count."""
        if self.outcome.family == "poisson":
            means = self.outcome.exposure * np.exp(predictor)
            return means, means
        means = self.outcome.exposure * special.expit(predictor)
        return means, means * special.expit(-predictor)


def random_design(terms: list[RandomTerm], roots: list[np.ndarray], places: np.ndarray) -> sparse.csr_array:
    """Build Z, [hand, u]. It is sparse, because a hand has only the effects of its own levels."""
    entries = np.hstack([term.design @ root for term, root in zip(terms, roots)])
    row_starts = np.arange(0, entries.size + 1, entries.shape[1])
    return sparse.csr_array((entries.ravel(), places.ravel(), row_starts))


def places_in_u(terms: list[RandomTerm]) -> np.ndarray:
    """Return [hand, effect], over all terms: where in u each of a hand's random effects stands."""
    levels = [np.unique(term.levels, return_inverse=True)[1] for term in terms]
    # With the grouping of most levels first, the factors of Z'WZ + I stay sparse.
    most_levels_first = sorted(range(len(terms)), key=lambda at: -levels[at].max())
    places = {}
    first_free = 0
    for at in most_levels_first:
        width = terms[at].design.shape[1]
        places[at] = first_free + width * levels[at][:, None] + np.arange(width)
        first_free = places[at].max() + 1
    return np.hstack([places[at] for at in range(len(terms))])


def _parameters(roots: list[np.ndarray], coefficients: np.ndarray) -> np.ndarray:
    """Put the lower triangle of each term's root, and then the coefficients, into one vector."""
    triangles = [root[np.tril_indices(len(root))] for root in roots]
    return np.concatenate([*triangles, coefficients])
