"""Errors of a regression that allow for clusters: CR2, with Satterthwaite's degrees of freedom.

Bell and McCaffrey (2002), Survey Methodology 28, 169-181, as R's clubSandwich computes them. statsmodels has
only the plain sandwich, which is too small with few clusters.
"""

from typing import NamedTuple

import numpy as np
from scipy import linalg

_ZERO = 1e-10


class ClusteredErrors(NamedTuple):
    influence: np.ndarray  # [cluster, coefficient]
    df: np.ndarray
    joint_df: float = np.nan  # of Hotelling's approximation, for a test of all at once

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
    """For a generalised model, `design` holds the mean's derivatives and `variances` the family's variances.

    The errors are those of the coefficients, or of the rows of `contrasts`.
    """
    spread = np.ones(len(design)) if variances is None else np.sqrt(variances)
    lengths = np.linalg.norm(design / spread[:, None], axis=0)
    lengths[lengths == 0] = 1
    basis, values, rotation = linalg.svd(design / spread[:, None] / lengths, full_matrices=False)
    kept = values > _ZERO * values[0]
    basis = basis[:, kept]
    weights = basis @ (rotation[kept] / values[kept, None]) / lengths  # each observation's in each coefficient
    weights = weights if contrasts is None else weights @ contrasts.T
    order = np.argsort(clusters, kind="stable")
    influence, own, shared, products = [], [], [], []
    for rows in np.split(order, np.flatnonzero(np.diff(clusters[order])) + 1):
        adjusted = _adjusted(weights[rows], basis[rows], None if variances is None else variances[rows])
        influence.append(adjusted.T @ (residuals[rows] / spread[rows]))
        own.append((adjusted**2).sum(axis=0))
        shared.append(adjusted.T @ basis[rows])
        products += [adjusted.T @ adjusted] if jointly else []
    df = [_satterthwaite(*parts) for parts in zip(np.transpose(own), np.transpose(shared, (1, 0, 2)))]
    joint_df = _hotelling(np.array(products), np.array(shared)) if jointly else np.nan
    return ClusteredErrors(np.array(influence), np.array(df), joint_df)


def _hotelling(own: np.ndarray, shared: np.ndarray) -> float:
    """The df of clubSandwich's test HTZ (Pustejovsky and Tipton 2018). Both arrays are by cluster and contrast."""
    lost = shared @ shared.transpose(0, 2, 1)
    values, vectors = linalg.eigh((own - lost).sum(axis=0))
    if values.min() <= _ZERO * values.max():
        return np.nan
    root = vectors / np.sqrt(values) @ vectors.T
    own, lost, shared = root @ own @ root, root @ lost @ root, root @ shared
    crossed = np.einsum("jsa,jtb->stab", shared, shared, optimize=True)
    own_trace, lost_trace = np.einsum("jss->j", own), np.einsum("jss->j", lost)
    variance = (own * (own - 2 * lost)).sum() + own_trace @ (own_trace - 2 * lost_trace)
    variance += np.einsum("stab,tsab", crossed, crossed) + (crossed**2).sum()
    return float(len(values) * (len(values) + 1) / variance)


def _adjusted(weights: np.ndarray, basis: np.ndarray, variances: np.ndarray | None) -> np.ndarray:
    """One cluster's weights, stretched by as much as the fit shrinks its residuals."""
    if variances is None:
        vectors, values, _ = linalg.svd(basis, full_matrices=False)
        return weights + vectors @ ((_inverse_root(1 - values**2) - 1)[:, None] * (vectors.T @ weights))
    relative = (variances / variances.max())[:, None]
    values, vectors = linalg.eigh(relative * (np.eye(len(basis)) - basis @ basis.T) * relative.T)
    return relative * (vectors @ (_inverse_root(values)[:, None] * (vectors.T @ weights)))


def _inverse_root(values: np.ndarray) -> np.ndarray:
    return np.where(values > _ZERO, np.maximum(values, _ZERO) ** -0.5, 0)


def _satterthwaite(own: np.ndarray, shared: np.ndarray) -> float:
    """From the matrix diag(`own`) - `shared` `shared`', which is never formed."""
    lengths = (shared**2).sum(axis=1)
    trace, squares = (own - lengths).sum(), own @ own - 2 * own @ lengths + ((shared.T @ shared) ** 2).sum()
    return float(trace**2 / squares) if trace > _ZERO * own.sum() and squares > 0 else np.nan
