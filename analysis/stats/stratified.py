"""A difference between two groups whose units were not all seen in the same strata (here: hands)."""

import numpy as np

from analysis.stats.means import t_row
from analysis.stats.resampling import permutation_p
from analysis.stats.rows import Row
from analysis.stats.samples import ROUNDING, Samples


def stratified_samples(
    top: np.ndarray, bottom: np.ndarray, stratum: np.ndarray, unit: np.ndarray, in_first: np.ndarray
) -> Samples:
    """One value for each unit, such that a test of their means compares `top / bottom` within strata.

    The arrays have an entry for each observation. The difference of the values' means is the group coefficient of
    a least-squares fit with an effect for each stratum and the weights `bottom`. A unit's value is its group's
    mean plus its influence on that coefficient, so their spread gives the error clustered by unit. Where every
    unit has the same `bottom` in every stratum, the values are the units' plain ratios.
    """
    known = ~np.isnan(top) & (bottom > 0)
    seen_in_both = np.intersect1d(stratum[known & in_first], stratum[known & ~in_first])
    kept = known & np.isin(stratum, seen_in_both)
    if not kept.any():
        return Samples(np.empty(0), np.empty(0))
    top, bottom, side = top[kept], bottom[kept], (~in_first[kept]).astype(int)
    stratum = np.searchsorted(seen_in_both, stratum[kept])
    first_rows, unit = np.unique(unit[kept], return_index=True, return_inverse=True)[1:]

    tops, bottoms = np.zeros((2, 2, len(seen_in_both)))  # each [side, stratum]
    np.add.at(tops, (side, stratum), top)
    np.add.at(bottoms, (side, stratum), bottom)
    total = bottoms.sum(axis=0)
    weights = bottoms[0] * bottoms[1] / total
    weights /= weights.sum()
    means = (tops / bottoms) @ weights
    fitted = tops.sum(axis=0) / total + (means[0] - means[1]) * np.array([bottoms[1], -bottoms[0]]) / total
    # An observation pulls its stratum's mean towards itself, and more so in a thin stratum.
    shrinkage = np.sqrt((1 - bottom / total[stratum]) / (1 - 1 / len(first_rows)))
    residuals = (top - bottom * fitted[side, stratum]) / shrinkage
    influence = np.bincount(unit, residuals * weights[stratum] / bottoms[side, stratum])
    a, b = (influence[side[first_rows] == index] for index in range(2))
    return Samples(means[0] + len(a) * (a - a.mean()), means[1] + len(b) * (b - b.mean()))


def stratified_test(samples: Samples, seed: int) -> Row:
    """Welch's t and its interval, with the larger of its own p and the permutation test's.

    Each covers for the other. The t distribution errs on skewed values in unequal groups; relabelling errs when
    events are rare, because the adjustment breaks the ties among units without any.
    """
    p = permutation_p(samples, seed)
    if samples.defect:
        return {"estimate": samples.estimate, "p": p, "notes": [samples.defect]}
    row = t_row(samples.estimate, *samples.cautious_welch())
    return row | {"p": max(row["p"], p)}


def trend_p(x: np.ndarray, y: np.ndarray, stratum: np.ndarray, in_first: np.ndarray) -> float:
    """The p of a trend in the groups' difference of `y` along `x`, with the stratum as the unit.

    Groups may find different deals hard. If those happen to come late, every unit's slope follows them, and only
    the scatter from deal to deal shows that this is no trend.
    """
    known = ~np.isnan(y)
    seen_in_both = np.intersect1d(stratum[known & in_first], stratum[known & ~in_first])
    if len(seen_in_both) < 3:
        return np.nan
    kept = known & np.isin(stratum, seen_in_both)
    x, y, in_first, stratum = x[kept], y[kept], in_first[kept], np.searchsorted(seen_in_both, stratum[kept])
    n_a, n_b = np.bincount(stratum, in_first), np.bincount(stratum, ~in_first)
    gaps = np.bincount(stratum, y * in_first) / n_a - np.bincount(stratum, y * ~in_first) / n_b
    weights, places = n_a * n_b / (n_a + n_b), np.bincount(stratum, x) / (n_a + n_b)
    gaps, places = gaps - np.average(gaps, weights=weights), places - np.average(places, weights=weights)
    if np.abs(gaps).max() < ROUNDING or not places.any():
        return 1.0
    slope, df = weights @ (places * gaps) / (weights @ places**2), len(gaps) - 2
    error = np.sqrt(weights @ (gaps - slope * places) ** 2 / df / (weights @ places**2))
    return float(t_row(slope, max(error, ROUNDING), df)["p"])
