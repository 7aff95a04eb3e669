"""Fisher's exact test of a share in more than two groups. SciPy's only simulates it, and fails on some tables."""

from itertools import product
from math import prod

import numpy as np
from scipy import stats

from analysis.stats.two_groups.resampling import RESAMPLES

MOST_TABLES = 100_000


def fisher_of_many(counts: np.ndarray, seed: int) -> float:
    """The chance of a table as unlikely as `counts`, which has two rows. With very many tables, it is simulated."""
    sizes, observed = counts.sum(axis=0), counts[counts.sum(axis=1).argmin()]
    by_chance = stats.multivariate_hypergeom(sizes, observed.sum(), seed)
    limit = by_chance.pmf(observed) * (1 + 1e-7)  # as in R, so that rounding cannot part equal tables
    possible = [range(min(size, observed.sum()) + 1) for size in sizes[:-1]]
    if prod(map(len, possible)) > MOST_TABLES:
        return float(((by_chance.pmf(by_chance.rvs(RESAMPLES)) <= limit).sum() + 1) / (RESAMPLES + 1))
    first = np.array(list(product(*possible)))
    tables = np.column_stack([first, observed.sum() - first.sum(axis=1)])
    chances = by_chance.pmf(tables[(tables[:, -1] >= 0) & (tables[:, -1] <= sizes[-1])])
    return float(min(chances[chances <= limit].sum(), 1))
