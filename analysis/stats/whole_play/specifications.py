"""Test many versions of one comparison under the same relabellings (Simonsohn, Simmons and Nelson 2020)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy import stats

from analysis.stats.basics.level import USUAL, Level
from analysis.stats.basics.rows import Row
from analysis.stats.basics.samples import Samples, tie_rounding_errors
from analysis.stats.two_groups.means import t_row
from analysis.stats.two_groups.ranks import shift
from analysis.stats.whole_play.relabelling import Relabelling

Summary = Literal["mean", "trimmed", "ranks"]
SHUFFLES = 1999
TRIMMED = 0.2  # the share that a trimmed mean leaves out at each end
_LARGEST_T = 20  # or a version without any spread would decide the joint test alone


class _Estimates(NamedTuple):
    """A mean, or a difference of two. Each array has an entry for each shuffle."""

    value: np.ndarray
    variance: np.ndarray  # of that value
    df: np.ndarray


@dataclass
class Versions:
    """The shuffles that all versions share.

    A version is given as `values` with an entry for each owner, and NaN for one who is left out. With `paired`, they
    are each owner's difference between the two conditions.
    """

    in_first: np.ndarray  # [owner]
    strata: np.ndarray  # [owner]
    paired: bool
    seed: int
    keys: np.ndarray  # [owner, key]: how each played, so that the order of the log plays no part
    level: Level = USUAL

    @cached_property
    def _sides(self) -> np.ndarray:
        """[shuffle, owner], with the real labels first. True is the first group, or for pairs, an unchanged sign."""
        size = len(self.in_first)
        count = SHUFFLES * self.level.rounds(SHUFFLES)
        relabelling = Relabelling(self.in_first.astype(int), np.arange(size), self.strata).in_order_of(self.keys)
        if self.paired:
            keeps_sign = np.random.default_rng(self.seed).random((count, size)) < 0.5
            sides = [np.ones(size, bool), keeps_sign[:, relabelling.owners]]
        else:
            shuffled = [batch == 1 for batch in relabelling.shuffles(self.seed, count)]
            sides = [self.in_first, *shuffled]
        return np.ascontiguousarray(np.vstack(sides))  # all later steps run along the rows

    def statistics(self, values: np.ndarray, summary: Summary) -> np.ndarray:
        """Compute Welch's t (for trimmed means, Yuen's) under the real labels, and then under each shuffle."""
        with np.errstate(all="ignore"):
            difference = self._difference(values, summary, self._sides)
            # The tiny terms keep t finite where neither group has any spread.
            error = np.sqrt(difference.variance + 1e-14 * np.nanvar(values) + 1e-200)
            return np.nan_to_num(difference.value / error)

    def samples(self, values: np.ndarray) -> Samples:
        if self.paired:
            return Samples(values, np.zeros(len(values)), paired=True, level=self.level)
        return Samples(values[self.in_first], values[~self.in_first], level=self.level)

    def estimate(self, values: np.ndarray, summary: Summary) -> Row:
        """Estimate the difference in the values' own unit, with its interval. Ranks give the Hodges-Lehmann shift."""
        if summary == "ranks":
            return shift(self.samples(values))
        with np.errstate(all="ignore"):
            real = self._difference(values, summary, self._sides[:1])
        if not real.variance[0] > 1e-20:
            return {"estimate": real.value[0], "ci_low": np.nan, "ci_high": np.nan}
        row = t_row(real.value[0], np.sqrt(real.variance[0]), real.df[0], self.level.alpha)
        return {name: row[name] for name in ("estimate", "ci_low", "ci_high")}

    def _difference(self, values: np.ndarray, summary: Summary, sides: np.ndarray) -> _Estimates:
        """Estimate the first group minus the second under each row of `sides`."""
        owners = np.flatnonzero(~np.isnan(values))
        values = tie_rounding_errors(values[owners])
        trim = TRIMMED if summary == "trimmed" else 0.0

        if self.paired:
            if summary == "ranks":
                values = np.sign(values) * stats.rankdata(np.abs(values))
            # Each difference stands there with both signs, and a shuffle picks one of the two.
            values = np.append(values, -values)
            keeps_sign = sides.take(owners, axis=1)
            is_picked = np.hstack([keeps_sign, ~keeps_sign])
            order = np.argsort(values)
            return _trimmed_means(values[order], is_picked.take(order, axis=1), trim)

        if summary == "ranks":
            values = stats.rankdata(values)
        order = np.argsort(values)
        ascending = values[order] - values.mean()  # centred, or the sums of squares would lose digits
        in_first = sides.take(owners[order], axis=1)
        first = _trimmed_means(ascending, in_first, trim)
        second = _trimmed_means(ascending, ~in_first, trim)
        variance = first.variance + second.variance
        df = variance**2 / (first.variance**2 / first.df + second.variance**2 / second.df)
        return _Estimates(first.value - second.value, variance, df)


def _trimmed_means(ascending: np.ndarray, members: np.ndarray, trim: float) -> _Estimates:
    """Estimate the trimmed mean of each shuffle's members. `ascending` is [value], and `members` is [shuffle, value].

    With h values kept, its variance is the winsorised sum of squares over h (h - 1), on h - 1 degrees of freedom
    (Yuen 1974). Winsorising replaces each trimmed value by the nearest one that is kept. Without any trimming, these
    are the usual mean and its variance.
    """
    count = members.sum(axis=1)
    cut = (trim * count + 1e-9).astype(int)  # at each end
    powers = np.column_stack([ascending, ascending**2])  # one product then gives both the sum and the sum of squares
    if cut.any():
        lowest, highest = _ends_after_cutting(members, count, cut)
        place = np.arange(len(ascending), dtype=np.int32)
        is_kept = members & (place >= lowest[:, None]) & (place <= highest[:, None])
        kept_sums = is_kept @ powers
        winsorised_sums = kept_sums + cut[:, None] * (powers[lowest] + powers[highest])
    else:
        kept_sums = members @ powers
        winsorised_sums = kept_sums
    kept = count - 2 * cut
    squares = (winsorised_sums[:, 1] - winsorised_sums[:, 0] ** 2 / count).clip(0)
    return _Estimates(kept_sums[:, 0] / kept, squares / (kept * (kept - 1)), kept - 1)


def _ends_after_cutting(members: np.ndarray, count: np.ndarray, cut: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In each row of `members`, find the columns of the first and the last one left once `cut` go at each end."""
    # This lists the members of all rows in turn, which is several times quicker than a running count in each row.
    listed = np.flatnonzero(members)
    row_ends = count.cumsum()
    row_starts = row_ends - count
    # A row without members may point past the list. Nothing is kept of it, wherever its ends are.
    lowest = listed.take(row_starts + cut, mode="clip") % members.shape[1]
    highest = listed.take(row_ends - 1 - cut, mode="clip") % members.shape[1]
    return lowest.astype(np.int32), highest.astype(np.int32)


def share_as_extreme(statistics: np.ndarray) -> float:
    """Return the two-sided p of the first statistic, which is the real one, among all. Ties count as extreme."""
    threshold = np.abs(statistics[0]) * (1 - 1e-7) - 1e-9
    return float((np.abs(statistics) >= threshold).mean())


def as_one_t(statistics: list[np.ndarray]) -> float:
    """Put the real mean of the versions' statistics on the scale of a single t.

    A mean of several varies less than each does. The shuffles tell by how much.
    """
    clipped = np.clip(statistics, -_LARGEST_T, _LARGEST_T)  # [version, shuffle]
    mean = clipped.mean(axis=0)
    return float(mean[0] * clipped.std(axis=1).mean() / mean.std()) if mean.std() else 0.0


def joint_p(statistics: list[np.ndarray]) -> float:
    """Test all versions together, by the mean of their statistics. Each array is one version's, [shuffle]."""
    return share_as_extreme(np.clip(statistics, -_LARGEST_T, _LARGEST_T).mean(axis=0))
