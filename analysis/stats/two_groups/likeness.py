"""Whether two groups' units could have been dealt from one source."""

import numpy as np
from scipy import sparse

from analysis.stats.two_groups.resampling import relabellings

MOST_UNITS = 150  # of each group; more add time, and no power that is needed


def same_items_p(item: np.ndarray, stratum: np.ndarray, unit: np.ndarray, in_first: np.ndarray) -> float:
    """A permutation test of whether units share more items within their group than across groups.

    The arrays have an entry for each item that a unit got. The statistic is the distance between the groups'
    frequencies of items, beyond what the strata that each unit was seen in lead one to expect.
    """
    chosen = []
    for side in (in_first, ~in_first):
        units = np.unique(unit[side])
        chosen.append(units[:: -(-len(units) // MOST_UNITS)])
    units = np.concatenate(chosen)
    kept = np.isin(unit, units)
    order = np.argsort(units)
    row = order[np.searchsorted(units[order], unit[kept])]
    item, stratum = (np.unique(codes[kept], return_inverse=True)[1] for codes in (item, stratum))
    # An item counts once wherever it came, for pools, and once in its own stratum, for lists.
    placed = np.unique(stratum * (item.max() + 1) + item, return_inverse=True)[1]
    likeness = _likeness(row, item, stratum) + _likeness(row, placed, stratum)
    first = len(chosen[0])

    def distance(marks: np.ndarray) -> np.ndarray:
        contrast = marks - first / len(units)
        return ((contrast @ likeness) * contrast).sum(axis=1)

    observed = distance(np.arange(len(units))[None] < first)[0]
    shuffled = np.concatenate([distance(marks) for marks in relabellings(first, len(units), 1)])
    return float((np.count_nonzero(shuffled >= observed - 1e-9) + 1) / (len(shuffled) + 1))


def _likeness(unit: np.ndarray, item: np.ndarray, stratum: np.ndarray) -> np.ndarray:
    """For each two different units, the inner product of their counts of items, less the expected counts."""
    ones = np.ones(len(unit))
    got, seen_in = sparse.csr_array((ones, (unit, item))), sparse.csr_array((ones, (unit, stratum))).toarray()
    usual = sparse.csr_array((1 / np.bincount(stratum)[stratum], (stratum, item)))
    crossed = (got @ usual.T).toarray() @ seen_in.T
    products = (got @ got.T).toarray() - crossed - crossed.T + seen_in @ (usual @ usual.T).toarray() @ seen_in.T
    np.fill_diagonal(products, 0)
    return products
