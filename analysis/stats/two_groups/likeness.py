"""Whether two groups' units could have been dealt from one source."""

import math

import numpy as np
from scipy import sparse

from analysis.stats.two_groups.draws import relabellings

MOST_UNITS = 150  # of each group; more add time, and no power that is needed


def same_items_p(item: np.ndarray, stratum: np.ndarray, unit: np.ndarray, in_first: np.ndarray) -> float:
    """Test by permutation whether units share more items within their group than across the groups.

    The arrays have an entry for each item that a unit got: say, the deal, the hand's number, the person and their
    group. The statistic is the distance between the groups' frequencies of items, beyond what the strata that each
    unit was seen in lead one to expect.
    """
    first_units = _evenly_thinned(np.unique(unit[in_first]))
    second_units = _evenly_thinned(np.unique(unit[~in_first]))
    units = np.concatenate([first_units, second_units])
    kept = np.isin(unit, units)

    # Number everything from 0, with the first group's units first.
    order = np.argsort(units)
    unit = order[np.searchsorted(units[order], unit[kept])]
    item = _numbered(item[kept])
    stratum = _numbered(stratum[kept])

    # An item counts once wherever it came, for pools, and once in its own stratum, for lists.
    item_in_its_stratum = _numbered(stratum * (item.max() + 1) + item)
    likeness = _likeness(unit, item, stratum) + _likeness(unit, item_in_its_stratum, stratum)

    def distance(marks: np.ndarray) -> np.ndarray:
        """Return the statistic for each row of `marks`, [relabelling, unit], which marks the first group."""
        contrast = marks - len(first_units) / len(units)
        return ((contrast @ likeness) * contrast).sum(axis=1)

    real_marks = np.arange(len(units)) < len(first_units)
    observed = distance(real_marks[None])[0]
    shuffled = np.concatenate([distance(marks) for marks in relabellings(len(first_units), len(units), seed=1)])
    as_large = np.count_nonzero(shuffled >= observed - 1e-9)
    return float((as_large + 1) / (len(shuffled) + 1))


def _evenly_thinned(units: np.ndarray) -> np.ndarray:
    step = math.ceil(len(units) / MOST_UNITS)
    return units[::step]


def _numbered(codes: np.ndarray) -> np.ndarray:
    return np.unique(codes, return_inverse=True)[1]


def _likeness(unit: np.ndarray, item: np.ndarray, stratum: np.ndarray) -> np.ndarray:
    """Return [unit, unit]: for each two different units, the inner product of their counts less the expected counts.

    The expected counts are ``seen_in @ usual``. The product is multiplied out, so that the counts can stay sparse.
    """
    ones = np.ones(len(unit))
    got = sparse.csr_array((ones, (unit, item)))  # [unit, item]
    seen_in = sparse.csr_array((ones, (unit, stratum))).toarray()  # [unit, stratum]
    usual = sparse.csr_array((1 / np.bincount(stratum)[stratum], (stratum, item)))  # [stratum, item], as shares

    got_with_got = (got @ got.T).toarray()
    got_with_expected = (got @ usual.T).toarray() @ seen_in.T
    expected_with_expected = seen_in @ (usual @ usual.T).toarray() @ seen_in.T
    products = got_with_got - got_with_expected - got_with_expected.T + expected_with_expected
    np.fill_diagonal(products, 0)
    return products
