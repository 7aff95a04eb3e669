"""Discrepancy analysis (Studer, Ritschard, Gabadinho and Müller 2011): an ANOVA of distances between people."""

import numpy as np

from analysis.stats.relabelling import Relabelling
from analysis.stats.resampling import RESAMPLES
from analysis.stats.rows import Row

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
