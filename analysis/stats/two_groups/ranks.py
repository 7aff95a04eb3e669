"""The Mann-Whitney and signed-rank tests, with the conventions of R's ``wilcox.test``.

Small samples with ties get the exact conditional p, as in R's package coin.

Both tests estimate a shift by Hodges and Lehmann's method: as the median of all differences between the groups, or for
pairs, of all means of two differences. The interval's ends are two of those values too. Its `depth` says which: with
a depth of 3, the third smallest and the third largest.
"""

import math

import numpy as np
from scipy import special, stats

from analysis.stats.basics.notes import Note
from analysis.stats.basics.rows import Row, add_note
from analysis.stats.basics.samples import Samples

EXACT_BELOW = 50  # units in each group, if there are no ties
EXACT_WITH_TIES_BELOW = 15  # units in the smaller group
EXACT_WITH_TIES_IN_ALL = 500  # units in both groups together
_ALL_DIFFERENCES_UP_TO = 4_000_000  # more take too much memory


def mann_whitney(samples: Samples) -> Row:
    """Run the Mann-Whitney test, or for pairs the signed-rank test.

    The row has the first group's U, the Hodges-Lehmann shift, and the rank-biserial r = 2U / (n_a n_b) - 1.
    """
    alpha = samples.level.alpha
    if samples.paired:
        return _signed_rank(samples.differences, alpha)
    a, b = samples.a, samples.b
    both = np.append(a, b)
    pairs = len(a) * len(b)
    if not np.ptp(both):
        return {
            "estimate": 0.0,
            "statistic": pairs / 2,
            "p": 1.0,
            "effect": "rank_biserial",
            "effect_size": 0.0,
            "notes": [Note.ALL_EQUAL],
        }

    if max(len(a), len(b)) < EXACT_BELOW and not _tie_term(both):
        method = Note.EXACT
        u, p = stats.mannwhitneyu(a, b, method="exact")
        depth = _exact_depth(_u_frequencies(len(a), len(b)), alpha)
    else:
        method = Note.NORMAL
        u, p = stats.mannwhitneyu(a, b, method="asymptotic")
        depth = _normal_depth(pairs, _sd_of_shifted_u(a, b), alpha)
        if samples.smaller < EXACT_WITH_TIES_BELOW and len(both) <= EXACT_WITH_TIES_IN_ALL:
            method = Note.EXACT_P_ONLY
            smaller, larger = sorted([a, b], key=len)
            p = _tied_rank_sum_p(smaller, larger)

    shifts = _ordered_differences(a, b, _ranks_to_read(pairs, depth))
    effect = 2 * u / pairs - 1
    effect_error = math.sqrt((len(both) + 1) / (3 * pairs))
    return {"statistic": u, "p": p} | _estimates(shifts, effect, effect_error, method, alpha)


def _signed_rank(differences: np.ndarray, alpha: float) -> Row:
    """Run Wilcoxon's signed-rank test. As in R, the pairs that do not differ are left out.

    The statistic V is the sum of the positive differences' ranks, and the rank-biserial r is 2V / (all ranks) - 1.
    """
    nonzero = differences[differences != 0]
    size = len(nonzero)
    if not size:
        return {"estimate": 0.0, "p": 1.0, "effect": "rank_biserial", "notes": [Note.NO_PAIR_DIFFERS]}
    equal_pairs = len(differences) - size
    ranks = stats.rankdata(np.abs(nonzero))
    positive = ranks[nonzero > 0].sum()
    total = size * (size + 1) // 2  # the sum of all ranks, and also the number of means of two differences
    squared_ranks = total * (2 * size + 1) / 3

    if size < EXACT_BELOW and not equal_pairs and not _tie_term(np.abs(nonzero)):
        method = Note.EXACT
        p = stats.wilcoxon(nonzero, correction=True, method="exact").pvalue
        depth = _exact_depth(_sign_frequencies(np.arange(1, size + 1)), alpha)
    else:
        depth = _normal_depth(total, math.sqrt(squared_ranks / 4 - _tie_term(nonzero) / 48), alpha)
        if size < EXACT_WITH_TIES_BELOW:
            method = Note.EXACT_P_ONLY
            # Tied ranks end in a half, so all are doubled. That also moves the middle from total / 2 to total.
            frequencies = _sign_frequencies((2 * ranks).astype(int))
            p = _as_far_from_the_middle(frequencies, int(2 * positive), middle=total)
        else:
            method = Note.NORMAL
            p = stats.wilcoxon(nonzero, correction=True, method="asymptotic").pvalue

    sums_of_two = np.add.outer(nonzero, nonzero)[np.triu_indices(size)]
    means_of_two = np.sort(sums_of_two) / 2
    shifts = means_of_two[_ranks_to_read(total, depth)].tolist()
    effect = 2 * positive / total - 1
    effect_error = math.sqrt(squared_ranks) / total
    row = _estimates(shifts, effect, effect_error, method, alpha)
    if equal_pairs:
        add_note(row, Note.EQUAL_PAIRS(count=equal_pairs))
    return {"statistic": positive, "p": p} | row


def shift(samples: Samples) -> Row:
    """Estimate only the Hodges-Lehmann shift and its interval. Unpaired samples get the normal approximation."""
    alpha = samples.level.alpha
    if samples.paired:
        row = _signed_rank(samples.differences, alpha)
        return {name: row[name] for name in ("estimate", "ci_low", "ci_high") if name in row}
    pairs = len(samples.a) * len(samples.b)
    depth = _normal_depth(pairs, _sd_of_shifted_u(samples.a, samples.b), alpha)
    return _shift_row(_ordered_differences(samples.a, samples.b, _ranks_to_read(pairs, depth)))


def _ranks_to_read(total: int, depth: int) -> list[int]:
    """Among `total` ordered values, give the places of the two in the middle, and of the interval's ends if any."""
    middle = [(total - 1) // 2, total // 2]
    if depth > 0:
        return [*middle, depth - 1, total - depth]
    return middle


def _shift_row(shifts: list[float]) -> Row:
    """Make a row of the values at `_ranks_to_read`."""
    lower_middle, upper_middle, *ends = shifts
    row = {"estimate": (lower_middle + upper_middle) / 2}
    if ends:
        row["ci_low"], row["ci_high"] = ends
    return row


def _estimates(shifts: list[float], effect: float, effect_error: float, method: Note, alpha: float) -> Row:
    """Make a row of the shift and the rank-biserial r. The interval of r is made on Fisher's z scale."""
    row = _shift_row(shifts) | {"effect": "rank_biserial", "effect_size": effect, "notes": [method]}
    if "ci_low" not in row:
        add_note(row, Note.NO_INTERVAL)
    if abs(effect) < 1:
        margins = special.ndtri(1 - alpha / 2) * effect_error * np.array([-1, 1])
        row["effect_low"], row["effect_high"] = np.tanh(np.arctanh(effect) + margins)
    else:
        add_note(row, Note.EFFECT_AT_LIMIT)
    return row


def _ordered_differences(a: np.ndarray, b: np.ndarray, ranks: list[int]) -> list[float]:
    """Find the differences a[i] - b[j] that have some `ranks`, counted from 0. Both samples are sorted."""
    if len(a) * len(b) <= _ALL_DIFFERENCES_UP_TO:
        differences = np.subtract.outer(a, b).ravel()
        return np.partition(differences, ranks)[ranks].tolist()
    # Bisection needs only to count the differences up to a value, and never holds them all.
    found = []
    for rank in ranks:
        low = a[0] - b[-1] - 1
        high = a[-1] - b[0]
        for _ in range(80):
            middle = (low + high) / 2
            up_to_middle = (len(b) - np.searchsorted(b, a - middle)).sum()
            if up_to_middle > rank:
                high = middle
            else:
                low = middle
        found.append(round(float(high), 12))
    return found


def _tie_term(values: np.ndarray) -> float:
    """Return Σ(t³ - t) over the sets of t equal values. It is 0 if there are no ties."""
    counts = np.unique(values, return_counts=True)[1].astype(float)
    return float((counts**3 - counts).sum())


def _sd_of_shifted_u(a: np.ndarray, b: np.ndarray) -> float:
    """Return the SD of U once one sample is shifted, so that only the ties within each sample remain."""
    size = len(a) + len(b)
    for_ties = (_tie_term(a) + _tie_term(b)) / (size * (size - 1))
    return math.sqrt(len(a) * len(b) / 12 * (size + 1 - for_ties))


def _exact_depth(frequencies: np.ndarray, alpha: float) -> int:
    """Find the interval's depth from how often the statistic takes each value from 0 up, if there is no effect."""
    lower_tail = np.cumsum(frequencies) / frequencies.sum()
    return int(np.count_nonzero(lower_tail < alpha / 2 - 1e-12))


def _normal_depth(total: int, sd: float, alpha: float) -> int:
    """Find the interval's depth for a statistic that is about normal around total / 2, corrected for continuity."""
    return total - math.floor(total / 2 + 0.5 + special.ndtri(1 - alpha / 2) * sd)


def _u_frequencies(n_a: int, n_b: int) -> np.ndarray:
    """Count the relabellings that give each U from 0 to n_a n_b, if there are no ties.

    The counts are the coefficients of the polynomial ∏ (1 - q^(n_b + i)) / (1 - q^i), for i from 1 to n_a.
    """
    counts = np.zeros(n_a * n_b + 1, object)  # Python's integers, which cannot overflow
    counts[0] = 1
    for i in range(1, n_a + 1):
        # Multiply by 1 - q^power.
        power = n_b + i
        counts[power:] = counts[power:] - counts[: max(len(counts) - power, 0)]
        # Divide by 1 - q^i.
        for offset in range(i):
            counts[offset::i] = np.cumsum(counts[offset::i])
    return counts.astype(float)


def _sign_frequencies(ranks: np.ndarray) -> np.ndarray:
    """Count the choices of signs that give each sum of the positive `ranks`, which are whole numbers."""
    frequencies = np.ones(1)
    for rank in ranks:
        if_negative = np.pad(frequencies, (0, rank))
        if_positive = np.pad(frequencies, (rank, 0))
        frequencies = if_negative + if_positive
    return frequencies


def _tied_rank_sum_p(smaller: np.ndarray, larger: np.ndarray) -> float:
    """Find the exact p with ties, by counting the relabellings that give each sum of the smaller group's ranks."""
    size = len(smaller)
    # Tied ranks end in a half, so all are doubled.
    doubled = (2 * stats.rankdata(np.append(smaller, larger))).astype(int)
    ways = np.zeros((size + 1, size * doubled.max() + 1))  # [number of values chosen, their sum]
    ways[0, 0] = 1
    for rank in doubled:
        ways[1:, rank:] += ways[:-1, :-rank].copy()
    return _as_far_from_the_middle(ways[size], doubled[:size].sum(), middle=size * (len(doubled) + 1))


def _as_far_from_the_middle(frequencies: np.ndarray, observed: int, middle: float) -> float:
    """Return the two-sided p: the share of `frequencies` whose index is at least as far from `middle` as `observed`."""
    distance = np.abs(np.arange(len(frequencies)) - middle)
    as_far = frequencies[distance >= abs(observed - middle)].sum()
    return min(float(as_far / frequencies.sum()), 1.0)
