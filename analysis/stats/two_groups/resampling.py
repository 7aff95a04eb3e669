"""The permutation test and its bootstrap interval.

All relabellings are one matrix product, and `draws` keeps the matrix for the next measure or study. That makes the real
test cheap enough for power sweeps and large studies, which `scipy.stats.permutation_test` is not.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from analysis.stats.basics.notes import Note
from analysis.stats.basics.rows import Row, add_note
from analysis.stats.basics.samples import Samples, tie_rounding_errors, variance
from analysis.stats.two_groups import draws
from analysis.stats.two_groups.draws import EXACT_UP_TO, RESAMPLES
from analysis.stats.two_groups.means import hedges_g

_TIE = 1e-12  # statistics this close count as equal
_FURTHEST_TAILS = 0.01  # further out, too few resamples are left for a percentile
_FAR_FROM_A_STRICT_LEVEL = 0.02  # a p over this needs no more relabellings
_kept = draws.kept  # the benchmarks empty it, to time an analysis from scratch


class _Canonical(NamedTuple):
    """Samples in an order of their own, so that random draws meet the same values whichever group was named first."""

    parts: list[np.ndarray]  # the two groups, or for pairs only the differences
    sign: int  # -1 if this order reverses the estimate

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(len(part) for part in self.parts)


def _canonical(samples: Samples) -> _Canonical:
    if samples.paired:
        mirrored = -samples.differences[::-1]
        if mirrored.tolist() < samples.differences.tolist():
            return _Canonical([mirrored], -1)
        return _Canonical([samples.differences], 1)
    if _by_size_and_values(samples.b) < _by_size_and_values(samples.a):
        return _Canonical([samples.b, samples.a], -1)
    return _Canonical([samples.a, samples.b], 1)


def _by_size_and_values(group: np.ndarray) -> tuple[int, list[float]]:
    return len(group), group.tolist()


def permutation(samples: Samples, seed: int) -> Row:
    """Estimate the difference of means, with the permutation test's p, the bootstrap interval and Hedges' g."""
    row: Row = {"estimate": samples.estimate, "p": permutation_p(samples, seed), "effect": "hedges_g"}
    if samples.defect:
        return row | {"notes": [samples.defect]}
    row["ci_low"], row["ci_high"] = bootstrap_interval(samples, seed)
    error, _ = samples.welch()
    row["statistic"] = samples.estimate / error
    row |= hedges_g(samples)
    method = (
        Note.EXACT if _is_exact(samples) else Note.RANDOM_RELABELLINGS(count=RESAMPLES * _rounds(samples, row["p"]))
    )
    return row | {"notes": [method, *row.get("notes", [])]}


def permutation_p(samples: Samples, seed: int) -> float:
    """Return the share of relabellings whose Welch's t is as far from 0 as the real one, or NaN for a group of one.

    Relabelling t, and not the plain difference, keeps the test valid in large groups of unequal spread (Janssen 1997).
    """
    if samples.smaller < 2:
        return np.nan
    first = _one_round_p(samples, seed)
    rounds = _rounds(samples, first)
    if rounds == 1:
        return first
    each = [first, *(_one_round_p(samples, seed + number) for number in range(1, rounds))]
    as_extreme = sum(round(p * (RESAMPLES + 1)) - 1 for p in each)
    return (as_extreme + 1) / (rounds * RESAMPLES + 1)


def _rounds(samples: Samples, p: float) -> int:
    """A very strict level, as that of an early look, needs more relabellings before any p can pass it."""
    if _is_exact(samples) or p > _FAR_FROM_A_STRICT_LEVEL:
        return 1
    return samples.level.rounds(RESAMPLES)


def _one_round_p(samples: Samples, seed: int) -> float:
    parts = _canonical(samples).parts
    if samples.paired:
        return _sign_flip_p(parts[0], seed, _is_exact(samples))
    n_a, n_b = len(parts[0]), len(parts[1])
    values = np.concatenate(parts)
    if not np.ptp(values):
        return 1.0
    values = (values - values.mean()) / values.std()

    # Welch's t needs only each group's sum and sum of squares.
    powers = np.array([values, values**2])  # [power, unit]
    totals = powers.sum(axis=1, keepdims=True)

    def extremeness(of_first_group: np.ndarray) -> np.ndarray:
        """Return t² / (1 + t²), which ranks as |t| does, and stays finite when both groups are constant."""
        sum_a, squares_a = of_first_group
        sum_b, squares_b = totals - of_first_group
        squared_gap = (sum_a / n_a - sum_b / n_b) ** 2
        variance_a = (squares_a - sum_a**2 / n_a) / (n_a * (n_a - 1))
        variance_b = (squares_b - sum_b**2 / n_b) / (n_b * (n_b - 1))
        return squared_gap / (squared_gap + np.maximum(variance_a + variance_b, 0))

    real = powers[:, :n_a].sum(axis=1, keepdims=True)
    relabelled = np.hstack([powers @ marks.T for marks in draws.relabellings_as_floats(n_a, n_a + n_b, seed)])
    if samples.level.one_sided and n_a != n_b:
        # With skewed values in unequal groups, the two tails differ. The values have a mean of 0.
        is_on_that_side = relabelled[0] * real[0, 0] >= 0
        one_tail = _p_value(extremeness(relabelled) * is_on_that_side, extremeness(real)[0], _is_exact(samples))
        return min(2 * one_tail, 1.0)
    return _p_value(extremeness(relabelled), extremeness(real)[0], _is_exact(samples))


def _sign_flip_p(differences: np.ndarray, seed: int, exact: bool) -> float:
    """Relabel pairs by flipping signs. That keeps the sum of squares, so |sum| ranks as the paired |t| does."""
    if not differences.any():
        return 1.0
    scaled = differences / np.abs(differences).sum()
    sums = []
    for flips in draws.sign_flips(len(differences), seed):
        signs = 1.0 - 2.0 * flips
        sums.append(signs @ scaled)
    return _p_value(np.abs(np.concatenate(sums)), abs(scaled.sum()), exact)


def _p_value(statistics: np.ndarray, observed: float, exact: bool) -> float:
    as_large = np.count_nonzero(statistics >= observed - _TIE)
    if exact:
        return float(as_large / len(statistics))
    # The real labelling need not be among the random ones, so it is added.
    return float((as_large + 1) / (len(statistics) + 1))


def _is_exact(samples: Samples) -> bool:
    n_a, n_b = len(samples.a), len(samples.b)
    relabellings = 2**n_a if samples.paired else math.comb(n_a + n_b, n_a)
    return relabellings <= EXACT_UP_TO


def least_p(n_a: int, n_b: int, paired: bool = False) -> float:
    """Return the smallest p that relabelling could give, whatever the values."""
    # With pairs or equal groups, each relabelling has a mirror image that is just as extreme.
    if paired:
        return 2 / 2**n_a
    most_extreme = 2 if n_a == n_b else 1
    return most_extreme / math.comb(n_a + n_b, n_a)


def bootstrap_interval(samples: Samples, seed: int) -> tuple[float, float]:
    """Find the interval of the difference of means: a percentile interval, widened for small samples.

    Each group's resampled deviations are scaled by √(n / (n - 1)), and the tails are cut at Φ(-t), with t the
    critical value for Welch's degrees of freedom, instead of at alpha / 2. It is then stretched to those of
    `Samples.cautious_welch`, and to a level beyond the reach of the resamples.
    """
    return bootstrap_intervals([samples], seed)[0]


def bootstrap_intervals(many: Sequence[Samples], seed: int) -> list[tuple[float, float]]:
    """Find the `bootstrap_interval` of each. Those of the same sizes share one pass through the resamples."""
    canonical = [_canonical(samples) for samples in many]
    by_sizes: dict[tuple[int, ...], list[int]] = {}
    for at, own in enumerate(canonical):
        by_sizes.setdefault(own.sizes, []).append(at)
    intervals = {}
    for alike in by_sizes.values():
        deviations = _resampled_deviations([canonical[at] for at in alike], seed)
        for at, own_deviations in zip(alike, deviations):
            intervals[at] = _widened_percentiles(many[at], canonical[at], own_deviations)
    return [intervals[at] for at in range(len(many))]


def _resampled_deviations(alike: list[_Canonical], seed: int) -> np.ndarray:
    """Return [comparison, resample]: how far each resample's difference lies from the real one."""
    sizes = alike[0].sizes
    counts = iter(draws.resample_counts(sizes, seed))
    deviations = np.zeros((len(alike), RESAMPLES))
    for part, size in enumerate(sizes):
        values = np.array([own.parts[part] for own in alike])  # [comparison, unit]
        centred = values - values.mean(axis=1, keepdims=True)
        sums = [centred @ next(counts).T for _ in draws.batch_sizes(size)]
        direction = 1 if part == 0 else -1  # the second group's mean is subtracted
        deviations += np.hstack(sums) / (direction * np.sqrt(size * (size - 1)))
    return deviations


def _widened_percentiles(samples: Samples, canonical: _Canonical, deviations: np.ndarray) -> tuple[float, float]:
    first = canonical.parts[0]
    if_exchanged = -first[::-1] if samples.paired else canonical.parts[1]
    if np.array_equal(first, if_exchanged):  # then neither order is the canonical one, so both count
        deviations = np.append(deviations, -deviations)
    _, df = samples.welch()
    _, cautious_df = samples.cautious_welch()
    lower_t = special.stdtrit(df, max(samples.level.alpha, _FURTHEST_TAILS) / 2)
    stretch = special.stdtrit(cautious_df, samples.level.alpha / 2) / lower_t
    ascending = np.sort(canonical.sign * stretch * deviations)
    # These are the quantiles of `np.quantile`, in a third of its time.
    ranks = (len(ascending) - 1) * special.ndtr([lower_t, -lower_t])
    low, high = np.interp(ranks, np.arange(len(ascending)), ascending) + samples.estimate
    return float(low), float(high)


def omnibus(groups: list[np.ndarray], seed: int) -> Row:
    """Test whether three or more groups differ, by Welch's F (R's ``oneway.test``) under random relabellings."""
    # Sorted, so that no result depends on the order of rows or groups.
    groups = [np.sort(group[~np.isnan(group)]) for group in groups]
    groups.sort(key=_by_size_and_values)
    sizes = np.array([len(group) for group in groups])
    if sizes.min() < 2:
        return {"notes": [Note.TOO_FEW]}
    values = tie_rounding_errors(np.concatenate(groups))
    if not np.ptp(values):
        return {"p": 1.0, "notes": [Note.ALL_EQUAL]}
    has_constant_group = any(variance(group) == 0 for group in np.split(values, sizes.cumsum()[:-1]))
    values = (values - values.mean()) / values.std()

    observed = _welch_f(values[None], sizes)[0]
    shuffled = np.concatenate([_welch_f(rows, sizes) for rows in draws.shuffles(values, seed)])
    p = _p_value(shuffled, observed * (1 - 1e-7), exact=False)
    row: Row = {"p": p, "notes": [Note.WELCHS_F(count=RESAMPLES)]}
    if has_constant_group:
        add_note(row, Note.CONSTANT_GROUP)
    else:
        row["statistic"] = observed
    return row


def _welch_f(rows: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Compute Welch's F for each row of [shuffle, unit], where the groups stand one after another with their `sizes`.

    With k groups and the weights w = n / s², F is Σ w (mean - weighted grand mean)² / (k - 1), divided by
    1 + 2 (k - 2) / (k² - 1) Σ (1 - w / Σw)² / (n - 1).
    """
    k = len(sizes)
    starts = sizes.cumsum() - sizes
    means = np.add.reduceat(rows, starts, axis=1) / sizes  # [shuffle, group]
    residuals = rows - np.repeat(means, sizes, axis=1)
    variances = np.add.reduceat(residuals**2, starts, axis=1) / (sizes - 1)
    weights = sizes / np.maximum(variances, 1e-12)  # a constant group would have infinite weight
    shares = weights / weights.sum(axis=1, keepdims=True)
    grand_mean = (shares * means).sum(axis=1, keepdims=True)
    between = (weights * (means - grand_mean) ** 2).sum(axis=1) / (k - 1)
    uncertainty = ((1 - shares) ** 2 / (sizes - 1)).sum(axis=1)
    return between / (1 + 2 * (k - 2) / (k**2 - 1) * uncertainty)
