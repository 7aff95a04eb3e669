"""Discrepancy analysis (Studer, Ritschard, Gabadinho and Müller 2011): an ANOVA of distances between people."""

import numpy as np
from scipy import linalg

from analysis.stats.basics.rows import Row
from analysis.stats.two_groups.resampling import RESAMPLES
from analysis.stats.whole_play.relabelling import Relabelling

MANY_PEOPLE, SHUFFLES_OF_MANY = 2000, 1999


def discrepancy(distances: np.ndarray, relabelling: Relabelling, seed: int) -> Row:
    people, groups = len(distances), np.unique(relabelling.groups)
    total = distances.sum(dtype=float) / 2 / people
    if len(groups) < 2 or people <= len(groups) or not total:
        return {}

    def explained(labels: np.ndarray) -> np.ndarray:
        within = np.zeros(len(labels))
        for group in groups:
            members = (labels == group).astype(distances.dtype)
            within += ((members @ distances) * members).sum(axis=1, dtype=float) / 2 / members.sum(axis=1).clip(1)
        return 1 - within / total

    r2 = float(explained(relabelling.groups[None])[0])
    statistic = r2 / (len(groups) - 1) / ((1 - r2) / (people - len(groups))) if r2 < 1 else np.nan
    p = relabelling.p(explained, seed, RESAMPLES if people <= MANY_PEOPLE else SHUFFLES_OF_MANY)
    return {"statistic": statistic, "r2": r2, "p": p}


def without_covariates(distances: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """The distances once what the `terms` explain is taken out (McArdle and Anderson 2001, Ecology 82, 290-297).

    `terms` is [person, covariate].
    """
    basis = linalg.orth(np.column_stack([np.ones(len(terms)), terms])).astype(distances.dtype)
    products = distances - basis @ (basis.T @ distances)
    products = (products @ basis @ basis.T - products) / 2
    return np.add.outer(products.diagonal(), products.diagonal()) - 2 * products


def nearness_to_own_group(distances: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each person, the mean distance from the other groups' people less that from the rest of their own."""
    members = groups[:, None] == np.unique(groups)
    own, sizes = ((distances @ members.astype(distances.dtype)) * members).sum(axis=1), members @ members.sum(axis=0)
    return (distances.sum(axis=1) - own) / (len(groups) - sizes) - own / np.maximum(sizes - 1, 1)
