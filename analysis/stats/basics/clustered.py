"""Standard errors of a regression that allow for clusters: CR2, with Satterthwaite's degrees of freedom.

The method is that of Bell and McCaffrey (2002), Survey Methodology 28, 169-181, as R's clubSandwich computes it.
statsmodels has only the plain sandwich, which is too small with few clusters.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

_ZERO = 1e-10


class ClusteredErrors(NamedTuple):
    """What `cr2` finds. The covariance of the estimates is ``influence.T @ influence``."""

    influence: np.ndarray  # [cluster, estimate]: how far each cluster's residuals move each estimate
    df: np.ndarray  # [estimate]
    joint_df: float = np.nan  # of Hotelling's approximation, for a test of all estimates at once

    @property
    def errors(self) -> np.ndarray:
        return np.sqrt((self.influence**2).sum(axis=0))


def cr2(
    design: np.ndarray,
    residuals: np.ndarray,
    clusters: np.ndarray,
    variances: np.ndarray | None = None,
    contrasts: np.ndarray | None = None,
    jointly: bool = False,
) -> ClusteredErrors:
    """Estimate the standard errors of a regression's coefficients, or of weighted sums of them.

    Each estimate is a weighted sum of the observations. In a linear model its variance is estimated as the sum, over
    the clusters j, of (w_j' A_j e_j)², where w_j are the cluster's weights and e_j its residuals. A fit leaves
    residuals that are smaller than the true errors, and A_j = (I - H_jj)^(-1/2) undoes that. H is the hat matrix.

    Parameters
    ----------
    design : [observation, coefficient]
        For a generalised model, the derivatives of the fitted means by the coefficients.
    residuals, clusters : [observation]
        Each observation's residual, and the label of its cluster.
    variances : [observation], optional
        For a generalised model, the variance that the family gives each observation.
    contrasts : [estimate, coefficient], optional
        The weights of the sums whose errors are wanted. By default, the estimates are the coefficients.
    jointly : bool
        Also find the degrees of freedom for a test of all estimates at once.
    """
    spread = np.ones(len(design)) if variances is None else np.sqrt(variances)
    basis, weights = _least_squares_weights(design / spread[:, None])
    if contrasts is not None:
        weights = weights @ contrasts.T

    influence = []
    own_squares = []  # [cluster, estimate]
    own_products = []  # [cluster, estimate, estimate]
    shared = []  # [cluster, estimate, basis vector]: the part of the cluster's weights that the fit takes up
    for rows in _rows_of_each(clusters):
        adjusted = _adjusted_weights(weights[rows], basis[rows], None if variances is None else variances[rows])
        influence.append(adjusted.T @ (residuals[rows] / spread[rows]))
        own_squares.append((adjusted**2).sum(axis=0))
        shared.append(adjusted.T @ basis[rows])
        if jointly:
            own_products.append(adjusted.T @ adjusted)

    by_estimate = zip(np.transpose(own_squares), np.transpose(shared, (1, 0, 2)))
    df = [_satterthwaite_df(squares, in_basis) for squares, in_basis in by_estimate]
    joint_df = _hotelling_df(np.array(own_products), np.array(shared)) if jointly else np.nan
    return ClusteredErrors(np.array(influence), np.array(df), joint_df)


def _least_squares_weights(design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return an orthonormal basis of the design's columns, and each observation's weight in each coefficient.

    They are [observation, basis vector] and [observation, coefficient]. The hat matrix is ``basis @ basis.T``.
    """
    # Columns of one length keep a covariate's unit from deciding what counts as zero.
    lengths = np.linalg.norm(design, axis=0)
    lengths[lengths == 0] = 1
    basis, singular_values, rotation = linalg.svd(design / lengths, full_matrices=False)
    kept = singular_values > _ZERO * singular_values[0]
    basis = basis[:, kept]
    weights = basis @ (rotation[kept] / singular_values[kept, None]) / lengths
    return basis, weights


def _rows_of_each(clusters: np.ndarray) -> list[np.ndarray]:
    order = np.argsort(clusters, kind="stable")
    starts = np.flatnonzero(np.diff(clusters[order])) + 1
    return np.split(order, starts)


def _adjusted_weights(weights: np.ndarray, basis: np.ndarray, variances: np.ndarray | None) -> np.ndarray:
    """Stretch one cluster's weights by as much as the fit shrinks its residuals. This is A_j w_j in `cr2`."""
    if variances is None:
        # I - H_jj differs from I only along a few vectors, so a large cluster needs no large matrix.
        vectors, singular_values, _ = linalg.svd(basis, full_matrices=False)
        stretch = _inverse_root(1 - singular_values**2) - 1
        return weights + vectors @ (stretch[:, None] * (vectors.T @ weights))
    relative = (variances / variances.max())[:, None]
    left_by_the_fit = np.eye(len(basis)) - basis @ basis.T
    eigenvalues, vectors = linalg.eigh(relative * left_by_the_fit * relative.T)
    stretch = _inverse_root(eigenvalues)
    return relative * (vectors @ (stretch[:, None] * (vectors.T @ weights)))


def _inverse_root(values: np.ndarray) -> np.ndarray:
    """Return 1 / √value, and 0 for a value of 0, as a pseudo-inverse does."""
    return np.where(values > _ZERO, np.maximum(values, _ZERO) ** -0.5, 0)


def _satterthwaite_df(own: np.ndarray, shared: np.ndarray) -> float:
    """Return one estimate's degrees of freedom, tr(M)² / tr(M²), where M = diag(own) - shared shared'.

    `own` is [cluster], and `shared` is [cluster, basis vector]. M has a row and a column for each cluster, so it is
    never formed.
    """
    shared_squares = (shared**2).sum(axis=1)
    trace = (own - shared_squares).sum()
    trace_of_square = own @ own - 2 * own @ shared_squares + ((shared.T @ shared) ** 2).sum()
    if trace > _ZERO * own.sum() and trace_of_square > 0:
        return float(trace**2 / trace_of_square)
    return np.nan


def _hotelling_df(own: np.ndarray, shared: np.ndarray) -> float:
    """Return the degrees of freedom of clubSandwich's test HTZ (Pustejovsky and Tipton 2018).

    They are those of the Wishart distribution that varies as much as the estimated covariance of the q estimates
    does: q (q + 1), over the summed variances of its standardised entries. `own` is [cluster, estimate, estimate],
    and `shared` is [cluster, estimate, basis vector].
    """
    lost = shared @ shared.transpose(0, 2, 1)
    eigenvalues, vectors = linalg.eigh((own - lost).sum(axis=0))
    if eigenvalues.min() <= _ZERO * eigenvalues.max():
        return np.nan

    # Standardise the estimates, so that their expected covariance is the identity.
    inverse_root = vectors / np.sqrt(eigenvalues) @ vectors.T
    own = inverse_root @ own @ inverse_root
    lost = inverse_root @ lost @ inverse_root
    shared = inverse_root @ shared

    # In the subscripts, j is a cluster, s and t are estimates, and a and b are basis vectors.
    own_trace = np.einsum("jss->j", own)
    lost_trace = np.einsum("jss->j", lost)
    within_clusters = (own * (own - 2 * lost)).sum() + own_trace @ (own_trace - 2 * lost_trace)
    crossed = np.einsum("jsa,jtb->stab", shared, shared, optimize=True)
    across_clusters = np.einsum("stab,tsab", crossed, crossed) + (crossed**2).sum()
    count = len(eigenvalues)
    return float(count * (count + 1) / (within_clusters + across_clusters))
