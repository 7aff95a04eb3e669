"""The permutation test and its bootstrap interval.

All relabellings are one matrix product, and the matrix is kept for the next measure or study. That makes the real
test cheap enough for power sweeps and large studies, which `scipy.stats.permutation_test` is not.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, combinations

import numpy as np
from scipy import special

from analysis.stats.basics.notes import Note
from analysis.stats.basics.rows import Row, add_note
from analysis.stats.basics.samples import ALPHA, Samples, tie_rounding_errors, variance
from analysis.stats.two_groups.means import hedges_g

RESAMPLES = 9_999
EXACT_UP_TO = 50_000
_TIE = 1e-12
_CELLS_AT_ONCE = 200_000
_KEPT_BYTES, _KEPT_DRAWS = 130_000_000, 32
_KEPT_AS_FLOATS = 200  # units; for so few, converting the draws costs more than the test
_kept: dict[tuple, list[np.ndarray]] = {}  # the most recently used last


def _shared(key: tuple, size: int, draw: Callable[[], Iterable[np.ndarray]]) -> Iterable[np.ndarray]:
    """The batches that `draw` gives, drawn once if their `size` in bytes allows."""
    if size > _KEPT_BYTES / 2:
        return draw()
    batches = _kept.pop(key, None)
    if batches is None:
        batches = list(draw())
        while len(_kept) >= _KEPT_DRAWS or size + sum(b.nbytes for kept in _kept.values() for b in kept) > _KEPT_BYTES:
            del _kept[next(iter(_kept))]
    _kept[key] = batches
    return batches


def _batches(total: int, width: int) -> Iterator[int]:
    size = max(1, _CELLS_AT_ONCE // width)
    return (min(size, total - done) for done in range(0, total, size))


def _shuffles(labels: np.ndarray, seed: int) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(seed)
    return (rng.permuted(np.tile(labels, (size, 1)), axis=1) for size in _batches(RESAMPLES, len(labels)))


def _draw_relabellings(first: int, total: int, seed: int) -> Iterable[np.ndarray]:
    """Batches of rows that each mark who is in the first group."""
    if math.comb(total, first) > EXACT_UP_TO:
        return _shuffles((np.arange(total) < first).astype(np.intp), seed)  # NumPy shuffles words fastest
    members = np.fromiter(chain.from_iterable(combinations(range(total), first)), int).reshape(-1, first)
    marks = np.zeros((len(members), total), bool)
    np.put_along_axis(marks, members, True, axis=1)
    return [marks]


def relabellings(first: int, total: int, seed: int) -> Iterator[np.ndarray]:
    def packed() -> Iterator[np.ndarray]:
        return (np.packbits(marks.astype(bool), axis=1) for marks in _draw_relabellings(first, total, seed))

    batches = _shared(("relabellings", first, total, seed), RESAMPLES * total // 8, packed)
    return (np.unpackbits(batch, axis=1, count=total) for batch in batches)


def _as_floats(key: tuple, units: int, draws: Callable[[], Iterable[np.ndarray]]) -> Iterable[np.ndarray]:
    def converted() -> Iterator[np.ndarray]:
        return (batch.astype(float) for batch in draws())

    return _shared(("floats", *key), 8 * RESAMPLES * units, converted) if units <= _KEPT_AS_FLOATS else converted()


def _p_value(statistics: np.ndarray, observed: float, exact: bool) -> float:
    extreme = np.count_nonzero(statistics >= observed - _TIE)
    return float(extreme / len(statistics) if exact else (extreme + 1) / (len(statistics) + 1))


def _is_exact(samples: Samples) -> bool:
    total = len(samples.a) + len(samples.b)
    return (2 ** len(samples.a) if samples.paired else math.comb(total, len(samples.a))) <= EXACT_UP_TO


def least_p(n_a: int, n_b: int, paired: bool = False) -> float:
    """The smallest p that relabelling could give, whatever the values."""
    # A relabelling and its mirror image are equally extreme.
    return 2 / 2**n_a if paired else (2 if n_a == n_b else 1) / math.comb(n_a + n_b, n_a)


def _canonical(samples: Samples) -> tuple[list[np.ndarray], int]:
    """The samples in an order of their own, and the sign that this gives the estimate.

    Random draws then meet the same values whichever group was named first.
    """
    if samples.paired:
        flipped = -samples.differences[::-1]
        return ([flipped], -1) if flipped.tolist() < samples.differences.tolist() else ([samples.differences], 1)
    a, b = samples.a, samples.b
    return ([b, a], -1) if (len(b), b.tolist()) < (len(a), a.tolist()) else ([a, b], 1)


def permutation_p(samples: Samples, seed: int) -> float:
    """The share of relabellings whose |Welch's t| is as large as the observed one; NaN for a group of one."""
    if samples.smaller < 2:
        return np.nan
    parts, _ = _canonical(samples)
    if samples.paired:
        return _sign_flip_p(parts[0], seed, _is_exact(samples))
    pooled, n_a, n_b = np.concatenate(parts), len(parts[0]), len(parts[1])
    if not np.ptp(pooled):
        return 1.0
    pooled = (pooled - pooled.mean()) / pooled.std()
    powers = np.array([pooled, pooled**2])

    def extremeness(sums: np.ndarray) -> np.ndarray:
        # t² / (1 + t²) ranks as |t| does, and stays finite when both groups are constant.
        (sum_a, squares_a), (sum_b, squares_b) = sums, powers.sum(axis=1, keepdims=True) - sums
        gap = (sum_a / n_a - sum_b / n_b) ** 2
        noise = (squares_a - sum_a**2 / n_a) / (n_a * (n_a - 1)) + (squares_b - sum_b**2 / n_b) / (n_b * (n_b - 1))
        return gap / (gap + np.maximum(noise, 0))

    draws = _as_floats((n_a, n_b, seed), n_a + n_b, lambda: relabellings(n_a, n_a + n_b, seed))
    sums = np.hstack([powers @ marks.T for marks in draws])
    return _p_value(extremeness(sums), extremeness(powers[:, :n_a].sum(axis=1, keepdims=True))[0], _is_exact(samples))


def _sign_flip_p(differences: np.ndarray, seed: int, exact: bool) -> float:
    """Flipping signs keeps the sum of squares, so |sum| ranks as the paired |t| does."""
    if not differences.any():
        return 1.0
    size, scaled = len(differences), differences / np.abs(differences).sum()
    if exact:
        flips: Iterable[np.ndarray] = [(np.arange(2**size)[:, None] >> np.arange(size)) & 1]
    else:
        rng = np.random.default_rng(seed)
        drawn = (rng.integers(2, size=(rows, size)).astype(np.uint8) for rows in _batches(RESAMPLES, size))
        flips = _shared(("flips", size, seed), RESAMPLES * size, lambda: drawn)
    return _p_value(np.abs(np.concatenate([(1.0 - 2.0 * flip) @ scaled for flip in flips])), abs(scaled.sum()), exact)


def _resample_counts(sizes: tuple[int, ...], seed: int) -> Iterator[np.ndarray]:
    """Batches of rows that each say how often a resample holds each value: of one sample, and then of the next."""
    rng = np.random.default_rng(seed)
    for size in sizes:
        for rows in _batches(RESAMPLES, size):
            drawn = rng.integers(size, size=(rows, size)) + size * np.arange(rows)[:, None]
            yield np.bincount(drawn.ravel(), minlength=rows * size).reshape(rows, size).astype(np.uint8)


def bootstrap_interval(samples: Samples, seed: int) -> tuple[float, float]:
    """A percentile interval, widened for small samples.

    Each group's resampled deviations are scaled by √(n / (n - 1)), and the tails are cut at Φ(-t), with t the
    97.5% point for Welch's degrees of freedom, instead of at 2.5%. It is then stretched to those of
    `Samples.cautious_welch`.
    """
    return bootstrap_intervals([samples], seed)[0]


def bootstrap_intervals(many: Sequence[Samples], seed: int) -> list[tuple[float, float]]:
    """As `bootstrap_interval` for each. Those of the same sizes share one pass through the resamples."""
    parts = [_canonical(samples)[0] for samples in many]
    intervals = {}
    for sizes in {tuple(map(len, own)) for own in parts}:
        alike = [at for at, own in enumerate(parts) if tuple(map(len, own)) == sizes]
        for at, deviations in zip(alike, _resampled_deviations([parts[at] for at in alike], sizes, seed)):
            intervals[at] = _widened_percentiles(many[at], deviations)
    return [intervals[at] for at in range(len(many))]


def _resampled_deviations(alike: list[list[np.ndarray]], sizes: tuple[int, ...], seed: int) -> np.ndarray:
    """[samples, resample]"""
    key = ("resamples", sizes, seed)
    counts = iter(
        _as_floats(key, sum(sizes), lambda: _shared(key, RESAMPLES * sum(sizes), lambda: _resample_counts(sizes, seed)))
    )
    deviations = np.zeros((len(alike), RESAMPLES))
    for direction, size, values in zip((1, -1), sizes, map(np.array, zip(*alike))):
        centred = values - values.mean(axis=1, keepdims=True)
        sums = [centred @ next(counts).T for _ in _batches(RESAMPLES, size)]
        deviations += np.hstack(sums) / (direction * np.sqrt(size * (size - 1)))
    return deviations


def _widened_percentiles(samples: Samples, deviations: np.ndarray) -> tuple[float, float]:
    parts, sign = _canonical(samples)
    if np.array_equal(parts[0], -parts[0][::-1] if samples.paired else parts[1]):  # then no order is canonical
        deviations = np.append(deviations, -deviations)
    t = special.stdtrit(samples.welch()[1], ALPHA / 2)
    deviations *= special.stdtrit(samples.cautious_welch()[1], ALPHA / 2) / t
    ranks = (len(deviations) - 1) * special.ndtr([t, -t])
    # The quantiles of `np.quantile`, in a third of its time.
    low, high = np.interp(ranks, np.arange(len(deviations)), np.sort(sign * deviations)) + samples.estimate
    return float(low), float(high)


def permutation(samples: Samples, seed: int) -> Row:
    row: Row = {"estimate": samples.estimate, "p": permutation_p(samples, seed), "effect": "hedges_g"}
    if samples.defect:
        return row | {"notes": [samples.defect]}
    low, high = bootstrap_interval(samples, seed)
    row |= {"ci_low": low, "ci_high": high, "statistic": samples.estimate / samples.welch()[0]} | hedges_g(samples)
    method = Note.EXACT if _is_exact(samples) else Note.RANDOM_RELABELLINGS(count=RESAMPLES)
    return row | {"notes": [method, *row.get("notes", [])]}


def omnibus(groups: list[np.ndarray], seed: int) -> Row:
    """Welch's F for three or more groups (R's ``oneway.test``), referred to random relabellings."""
    groups = sorted((np.sort(group[~np.isnan(group)]) for group in groups), key=lambda g: (len(g), g.tolist()))
    sizes = np.array([len(group) for group in groups])
    if sizes.min() < 2:
        return {"notes": [Note.TOO_FEW]}
    pooled = tie_rounding_errors(np.concatenate(groups))
    if not np.ptp(pooled):
        return {"p": 1.0, "notes": [Note.ALL_EQUAL]}
    starts, count = sizes.cumsum() - sizes, len(groups)
    constant = any(not variance(part) for part in np.split(pooled, starts[1:]))
    pooled = (pooled - pooled.mean()) / pooled.std()

    def welch_f(rows: np.ndarray) -> np.ndarray:
        means = np.add.reduceat(rows, starts, axis=1) / sizes
        spread = np.add.reduceat((rows - np.repeat(means, sizes, axis=1)) ** 2, starts, axis=1) / (sizes - 1)
        weights = sizes / np.maximum(spread, 1e-12)  # a constant group would have infinite weight
        shares = weights / weights.sum(axis=1, keepdims=True)
        between = (weights * (means - (shares * means).sum(axis=1, keepdims=True)) ** 2).sum(axis=1) / (count - 1)
        return between / (1 + 2 * (count - 2) / (count**2 - 1) * ((1 - shares) ** 2 / (sizes - 1)).sum(axis=1))

    observed = welch_f(pooled[None])[0]
    shuffled = np.concatenate([welch_f(rows) for rows in _shuffles(pooled, seed)])
    row: Row = {"p": _p_value(shuffled, observed * (1 - 1e-7), False), "notes": [Note.WELCHS_F(count=RESAMPLES)]}
    if constant:
        add_note(row, Note.CONSTANT_GROUP)
    else:
        row["statistic"] = observed
    return row
