"""Discrepancy analysis (Studer, Ritschard, Gabadinho and Müller 2011): an ANOVA of distances between people.

`distances` is always [person, person]. They take the place of squared differences, so the sum of squares of n people
is the sum of the distances between each two of them, over n.
"""

import numpy as np
from scipy import linalg

from analysis.stats.basics.rows import Row
from analysis.stats.two_groups.draws import RESAMPLES
from analysis.stats.whole_play.relabelling import Relabelling

# A shuffle's cost grows with the square of the number of people, so very large studies get fewer.
MANY_PEOPLE = 2000
SHUFFLES_OF_MANY = 1999


def discrepancy(distances: np.ndarray, relabelling: Relabelling, seed: int) -> Row:
    """Estimate the share ``r2`` of the sum of squares that lies between the groups, and test it by permutation.

    The ``statistic`` is the pseudo-F. The row is empty if there is nothing to compare.
    """
    people = len(distances)
    groups = np.unique(relabelling.groups)
    total = distances.sum(dtype=float) / 2 / people
    if len(groups) < 2 or people <= len(groups) or not total:
        return {}

    def explained(labels: np.ndarray) -> np.ndarray:
        """Return r2 for each row of `labels`, [shuffle, person]."""
        within = np.zeros(len(labels))
        for group in groups:
            members = (labels == group).astype(distances.dtype)
            among_members = ((members @ distances) * members).sum(axis=1, dtype=float) / 2
            within += among_members / members.sum(axis=1).clip(1)
        return 1 - within / total

    r2 = float(explained(relabelling.groups[None])[0])
    df1 = len(groups) - 1
    df2 = people - len(groups)
    pseudo_f = r2 / df1 / ((1 - r2) / df2) if r2 < 1 else np.nan
    shuffles = RESAMPLES if people <= MANY_PEOPLE else SHUFFLES_OF_MANY
    return {"statistic": pseudo_f, "r2": r2, "p": relabelling.p(explained, seed, shuffles)}


def without_covariates(distances: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Take out of the distances what the `terms`, [person, covariate], explain.

    With H for the covariates' hat matrix, -(I - H) D (I - H) / 2 holds the inner products of the people's residuals
    (McArdle and Anderson 2001, Ecology 82, 290-297). Those are turned back into distances.
    """
    basis = linalg.orth(np.column_stack([np.ones(len(terms)), terms])).astype(distances.dtype)
    products = distances - basis @ (basis.T @ distances)
    products = (products @ basis @ basis.T - products) / 2
    own = products.diagonal()
    return np.add.outer(own, own) - 2 * products


def nearness_to_own_group(distances: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Return each person's mean distance from the other groups' people, less that from the rest of their own group."""
    members = groups[:, None] == np.unique(groups)  # [person, group]
    own_size = members @ members.sum(axis=0)
    to_own = ((distances @ members.astype(distances.dtype)) * members).sum(axis=1)
    to_others = distances.sum(axis=1) - to_own
    return to_others / (len(groups) - own_size) - to_own / np.maximum(own_size - 1, 1)
