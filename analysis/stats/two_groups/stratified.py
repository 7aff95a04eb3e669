"""A difference between two groups whose units were not all seen in the same strata (here: hands)."""

import numpy as np
from scipy import linalg

from analysis.stats.basics.clustered import cr2
from analysis.stats.basics.rows import Row
from analysis.stats.basics.samples import ROUNDING, Samples
from analysis.stats.missing.hand_effects import indicators
from analysis.stats.two_groups.means import t_row
from analysis.stats.two_groups.resampling import permutation_p


def stratified_samples(
    top: np.ndarray,
    bottom: np.ndarray,
    stratum: np.ndarray,
    unit: np.ndarray,
    in_first: np.ndarray,
    in_blocks: bool = False,
) -> Samples:
    """One value for each unit, such that a test of their means compares `top / bottom` within strata.

    The arrays have an entry for each observation. The difference of the values' means is the group coefficient of
    a least-squares fit with an effect for each stratum and the weights `bottom`. A unit's value is its group's
    mean plus its influence on that coefficient, so their spread gives the error clustered by unit. Where every
    unit has the same `bottom` in every stratum, the values are the units' plain ratios.

    `in_blocks` says that the strata divide the units too, as their training does.
    """
    known = ~np.isnan(top) & (bottom > 0)
    seen_in_both = np.intersect1d(stratum[known & in_first], stratum[known & ~in_first])
    # A pseudo-value of the jackknife can have a numerator without a denominator.
    kept = ~np.isnan(top + bottom) & ((bottom > 0) | (top != 0)) & np.isin(stratum, seen_in_both)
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
    most_df = np.inf
    if in_blocks:
        shares = np.bincount(unit, bottom * weights[stratum] / bottoms[side, stratum])
        widening, most_df = _for_unequal_shares(shares, side[first_rows])
        influence *= widening
    a, b = (influence[side[first_rows] == index] for index in range(2))
    return Samples(means[0] + len(a) * (a - a.mean()), means[1] + len(b) * (b - b.mean()), most_df=most_df)


def _for_unequal_shares(shares: np.ndarray, side: np.ndarray) -> tuple[np.ndarray, float]:
    """A factor on each unit's influence, and Satterthwaite's degrees of freedom, from its share in its side's mean.

    Where a block has few people of one side, those few carry most of the error, and the fit hides a part of theirs.
    """
    even = 1 / np.bincount(side)[side]
    leverage, if_even = (own**2 / (own**2).sum() for own in (shares, even))
    return np.sqrt((1 - if_even) / (1 - leverage)), max(1 / (leverage**2).sum() - 2, 1)


def crossover_samples(
    top: np.ndarray, bottom: np.ndarray, stratum: np.ndarray, unit: np.ndarray, owner: np.ndarray, in_first: np.ndarray
) -> Samples:
    """As `stratified_samples`, for units that were seen on both sides. The fit also has an effect for each unit.

    There is a pair of values for each `owner`, which is the unit or its cluster. Their differences have the side's
    coefficient as their mean, and its CR2 error as their standard error.
    """
    known = ~np.isnan(top) & (bottom > 0)
    kept = known & np.isin(unit, np.intersect1d(unit[known & in_first], unit[known & ~in_first]))
    nothing = Samples(np.empty(0), np.empty(0), True)
    if not kept.any():
        return nothing
    values, weights, unit = top[kept] / bottom[kept], bottom[kept], np.unique(unit[kept], return_inverse=True)[1]
    stratum = np.unique(stratum[kept], return_inverse=True)[1]
    columns = np.column_stack([values, in_first[kept], stratum[:, None] == np.arange(1, stratum.max() + 1)])
    unit_means = indicators(unit, weights).T @ columns / np.bincount(unit, weights)[:, None]
    columns = (columns - unit_means[unit]) * np.sqrt(weights)[:, None]
    outcome, side, strata = columns[:, 0], columns[:, 1], columns[:, 2:]
    rest = columns[:, :2] - strata @ linalg.lstsq(strata, columns[:, :2], cond=1e-10)[0]
    if rest[:, 1] @ rest[:, 1] < 1e-9 * (side @ side):  # the strata alone tell the sides apart
        return nothing
    estimate = rest[:, 1] @ outcome / (rest[:, 1] @ rest[:, 1])
    sandwich = cr2(columns[:, 1:], rest[:, 0] - estimate * rest[:, 1], owner[kept])
    deviations = sandwich.influence[:, 0] - sandwich.influence[:, 0].mean()
    if (length := np.linalg.norm(deviations)) > ROUNDING:
        deviations *= sandwich.errors[0] * np.sqrt(len(deviations) * (len(deviations) - 1)) / length
    middle, halves = np.average(values, weights=weights), (estimate + deviations) / 2
    return Samples(middle + halves, middle - halves, True, sandwich.df[0])


def stratified_test(samples: Samples, seed: int) -> Row:
    """A cautious t test and its interval, with the larger of its own p and the permutation test's.

    Each covers for the other. The t distribution errs on skewed values in unequal groups; relabelling errs when
    events are rare, because the adjustment breaks the ties among units without any.
    """
    p = permutation_p(samples, seed)
    if samples.defect:
        return {"estimate": samples.estimate, "p": p, "notes": [samples.defect]}
    errors = [samples.cautious_welch(), *([samples.pooled()] if samples.small_and_unequal else [])]
    row = max(
        (t_row(samples.estimate, *error, samples.level.alpha) for error in errors), key=lambda row: row["ci_high"]
    )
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
    return _slope_p(places, gaps, weights, len(gaps) - 2)


def _slope_p(places: np.ndarray, gaps: np.ndarray, weights: np.ndarray, df: int) -> float:
    """Of weighted least squares through the origin."""
    if np.abs(gaps).max() < ROUNDING or not places.any():
        return 1.0
    slope = weights @ (places * gaps) / (weights @ places**2)
    error = np.sqrt(weights @ (gaps - slope * places) ** 2 / df / (weights @ places**2))
    return float(t_row(slope, max(error, ROUNDING), df)["p"])


def over_strata_p(x: np.ndarray, y: np.ndarray, stratum: np.ndarray, block: np.ndarray | None = None) -> float:
    """As `trend_p`, for one group. `x` is 1 for the mean of `y`; for a trend, each `block` has its own level."""
    known = ~np.isnan(y)
    first_rows, stratum = np.unique(stratum[known], return_index=True, return_inverse=True)[1:]
    weights, levels = np.bincount(stratum).astype(float), 0
    places, means = (np.bincount(stratum, values[known]) / weights for values in (x, y))
    if block is not None and known.any():
        block = np.unique(block[known][first_rows], return_inverse=True)[1]
        totals = np.bincount(block, weights)
        places, means = (part - (np.bincount(block, part * weights) / totals)[block] for part in (places, means))
        levels = len(totals)
    df = len(means) - 1 - levels
    return _slope_p(places, means, weights, df) if df > 0 else np.nan
