"""The Mann-Whitney and signed-rank tests, with the conventions of R's ``wilcox.test``.

Small samples with ties get the exact conditional p, as in R's package coin.
"""

import math

import numpy as np
from scipy import special, stats

from analysis.stats.basics.notes import Note
from analysis.stats.basics.rows import Row, add_note
from analysis.stats.basics.samples import ALPHA, Samples

EXACT_BELOW = 50
EXACT_WITH_TIES_BELOW, EXACT_WITH_TIES_IN_ALL = 15, 500
_Z = special.ndtri(1 - ALPHA / 2)
_ALL_DIFFERENCES_UP_TO = 4_000_000


def _tie_term(values: np.ndarray) -> float:
    counts = np.unique(values, return_counts=True)[1].astype(float)
    return float((counts**3 - counts).sum())


def _exact_depth(frequencies: np.ndarray) -> int:
    """How many ordered differences lie at or beyond each end of the interval."""
    return int(np.count_nonzero(np.cumsum(frequencies) / frequencies.sum() < ALPHA / 2 - 1e-12))


def _normal_depth(total: int, spread: float) -> int:
    return total - math.floor(total / 2 + 0.5 + _Z * spread)


def _u_frequencies(n_a: int, n_b: int) -> np.ndarray:
    """The coefficients of the Gaussian binomial, which count the relabellings with each U."""
    counts = np.zeros(n_a * n_b + 1, object)
    counts[0] = 1
    for i in range(1, n_a + 1):
        counts[n_b + i :] = counts[n_b + i :] - counts[: max(len(counts) - n_b - i, 0)]
        for offset in range(i):
            counts[offset::i] = np.cumsum(counts[offset::i])
    return counts.astype(float)


def _as_far_from_the_middle(frequencies: np.ndarray, observed: int, middle: float) -> float:
    """The share of `frequencies` whose index is at least as far from `middle` as `observed`."""
    distance = np.abs(np.arange(len(frequencies)) - middle)
    return min(float(frequencies[distance >= abs(observed - middle)].sum() / frequencies.sum()), 1.0)


def _tied_rank_sum_p(smaller: np.ndarray, larger: np.ndarray) -> float:
    """Count the relabellings by the smaller group's sum of midranks, doubled so that it is whole."""
    size, doubled = len(smaller), (2 * stats.rankdata(np.append(smaller, larger))).astype(int)
    ways = np.zeros((size + 1, size * doubled.max() + 1))  # [values chosen, their sum]
    ways[0, 0] = 1
    for rank in doubled:
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    return _as_far_from_the_middle(ways[size], doubled[:size].sum(), size * (len(doubled) + 1))


def _sign_frequencies(ranks: np.ndarray) -> np.ndarray:
    """How many choices of signs give each sum of the positive ones among whole `ranks`."""
    frequencies = np.ones(1)
    for rank in ranks:
        frequencies = np.pad(frequencies, (0, rank)) + np.pad(frequencies, (rank, 0))
    return frequencies


def _ordered_differences(a: np.ndarray, b: np.ndarray, ranks: list[int]) -> list[float]:
    """The differences a[i] - b[j] at some `ranks` (from 0). Both samples are sorted."""
    if len(a) * len(b) <= _ALL_DIFFERENCES_UP_TO:
        return np.partition(np.subtract.outer(a, b).ravel(), ranks)[ranks].tolist()
    found = []
    for rank in ranks:
        low, high = a[0] - b[-1] - 1, a[-1] - b[0]
        for _ in range(80):
            middle = (low + high) / 2
            at_most = (len(b) - np.searchsorted(b, a - middle)).sum()
            low, high = (low, middle) if at_most > rank else (middle, high)
        found.append(round(float(high), 12))
    return found


def _row(shifts: list[float], depth: int, effect: float, effect_error: float, method: Note) -> Row:
    row: Row = {"estimate": (shifts[0] + shifts[1]) / 2, "effect": "rank_biserial", "effect_size": effect}
    notes = [method]
    if depth > 0:
        row["ci_low"], row["ci_high"] = shifts[2:]
    else:
        notes.append(Note.NO_INTERVAL)
    if abs(effect) < 1:
        row["effect_low"], row["effect_high"] = np.tanh(np.arctanh(effect) + _Z * effect_error * np.array([-1, 1]))
    else:
        notes.append(Note.EFFECT_AT_LIMIT)
    return row | {"notes": notes}


def _ranks_to_read(total: int, depth: int) -> list[int]:
    return [(total - 1) // 2, total // 2] + ([depth - 1, total - depth] if depth > 0 else [])


def shift(samples: Samples) -> Row:
    """The Hodges-Lehmann shift alone, with its interval from the normal approximation."""
    if samples.paired:
        row = _signed_rank(samples.differences)
        return {name: row[name] for name in ("estimate", "ci_low", "ci_high") if name in row}
    pairs = len(samples.a) * len(samples.b)
    depth = _normal_depth(pairs, _shifted_spread(samples.a, samples.b))
    low, high, *ends = _ordered_differences(samples.a, samples.b, _ranks_to_read(pairs, depth))
    return {"estimate": (low + high) / 2} | dict(zip(("ci_low", "ci_high"), ends))


def _shifted_spread(a: np.ndarray, b: np.ndarray) -> float:
    """The SD of U. Once one sample is shifted, only the ties within each remain."""
    size = len(a) + len(b)
    return math.sqrt(len(a) * len(b) / 12 * (size + 1 - (_tie_term(a) + _tie_term(b)) / (size * (size - 1))))


def mann_whitney(samples: Samples) -> Row:
    """U of the first group, the Hodges-Lehmann shift, and the rank-biserial r = 2U / (n_a n_b) - 1."""
    if samples.paired:
        return _signed_rank(samples.differences)
    a, b = samples.a, samples.b
    pairs, size = len(a) * len(b), len(a) + len(b)
    if not np.ptp(np.append(a, b)):
        return {
            "estimate": 0.0,
            "statistic": pairs / 2,
            "p": 1.0,
            "effect": "rank_biserial",
            "effect_size": 0.0,
            "notes": [Note.ALL_EQUAL],
        }
    exact = max(len(a), len(b)) < EXACT_BELOW and not _tie_term(np.append(a, b))
    u, p = stats.mannwhitneyu(a, b, method="exact" if exact else "asymptotic")
    method = Note.EXACT if exact else Note.NORMAL
    if not exact and samples.smaller < EXACT_WITH_TIES_BELOW and size <= EXACT_WITH_TIES_IN_ALL:
        p, method = _tied_rank_sum_p(*sorted([a, b], key=len)), Note.EXACT_P_ONLY
    depth = _exact_depth(_u_frequencies(len(a), len(b))) if exact else _normal_depth(pairs, _shifted_spread(a, b))
    shifts = _ordered_differences(a, b, _ranks_to_read(pairs, depth))
    effect_error = math.sqrt((size + 1) / (3 * pairs))
    return {"statistic": u, "p": p} | _row(shifts, depth, 2 * u / pairs - 1, effect_error, method)


def _signed_rank(differences: np.ndarray) -> Row:
    """As R, this leaves out the pairs that do not differ."""
    nonzero = differences[differences != 0]
    size = len(nonzero)
    if not size:
        return {"estimate": 0.0, "p": 1.0, "effect": "rank_biserial", "notes": [Note.NO_PAIR_DIFFERS]}
    total = size * (size + 1) // 2
    exact = size == len(differences) < EXACT_BELOW and not _tie_term(np.abs(nonzero))
    ranks = stats.rankdata(np.abs(nonzero))
    positive = ranks[nonzero > 0].sum()
    p = stats.wilcoxon(nonzero, correction=True, method="exact" if exact else "asymptotic").pvalue
    method = Note.EXACT if exact else Note.NORMAL
    if not exact and size < EXACT_WITH_TIES_BELOW:
        p = _as_far_from_the_middle(_sign_frequencies((2 * ranks).astype(int)), int(2 * positive), total)
        method = Note.EXACT_P_ONLY
    squares = total * (2 * size + 1) / 3
    if exact:
        depth = _exact_depth(_sign_frequencies(np.arange(1, size + 1)))
    else:
        depth = _normal_depth(total, math.sqrt(squares / 4 - _tie_term(nonzero) / 48))
    averages = np.sort(np.add.outer(nonzero, nonzero)[np.triu_indices(size)]) / 2
    row = _row(
        averages[_ranks_to_read(total, depth)].tolist(),
        depth,
        2 * positive / total - 1,
        math.sqrt(squares) / total,
        method,
    )
    if size < len(differences):
        add_note(row, Note.EQUAL_PAIRS(count=len(differences) - size))
    return {"statistic": positive, "p": p} | row
