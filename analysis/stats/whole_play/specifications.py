"""Test many versions of one comparison under the same relabellings (Simonsohn, Simmons and Nelson 2020)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import stats

from analysis.stats.basics.rows import Row
from analysis.stats.basics.samples import Samples, tie_rounding_errors
from analysis.stats.two_groups.means import t_row
from analysis.stats.two_groups.ranks import shift
from analysis.stats.whole_play.relabelling import Relabelling

Summary = Literal["mean", "trimmed", "ranks"]
SHUFFLES, TRIMMED = 1999, 0.2
_LARGEST_T = 20  # or a version without any spread would decide the joint test alone


@dataclass
class Versions:
    """Values have an entry for each owner, and NaN for one who is left out. With `paired`, they are differences."""

    in_first: np.ndarray
    strata: np.ndarray
    paired: bool
    seed: int
    keys: np.ndarray  # [owner, key]: how each played, so that the order of the log plays no part

    @cached_property
    def _sides(self) -> np.ndarray:
        """[shuffle, owner], with the real labels first: in the first group, or for a difference, its sign is kept."""
        size = len(self.in_first)
        relabelling = Relabelling(self.in_first.astype(int), np.arange(size), self.strata).in_order_of(self.keys)
        if self.paired:
            kept = np.random.default_rng(self.seed).random((SHUFFLES, size)) < 0.5
            return np.vstack([np.ones(size, bool), kept[:, relabelling.owners]])
        return np.vstack([self.in_first, *(batch == 1 for batch in relabelling.shuffles(self.seed, SHUFFLES))])

    def _moments(self, values: np.ndarray, summary: Summary, sides: np.ndarray) -> list[np.ndarray]:
        """For each row of `sides`: the difference, its variance and its degrees of freedom."""
        known = ~np.isnan(values)
        values, sides = tie_rounding_errors(values[known]), sides[:, known]
        if summary == "ranks":
            values = np.sign(values) * stats.rankdata(np.abs(values)) if self.paired else stats.rankdata(values)
        if self.paired:
            values, sides = np.append(values, -values), np.hstack([sides, ~sides])
        order, trim = np.argsort(values), TRIMMED * (summary == "trimmed")
        values, sides = values[order] - (0 if self.paired else values.mean()), sides[:, order]
        mean, variance, df = _yuen(values, sides, trim)
        if self.paired:
            return [mean, variance, df]
        other_mean, other_variance, other_df = _yuen(values, ~sides, trim)
        both = variance + other_variance
        return [mean - other_mean, both, both**2 / (variance**2 / df + other_variance**2 / other_df)]

    def statistics(self, values: np.ndarray, summary: Summary) -> np.ndarray:
        """Welch's or Yuen's t under the real labels, and then under each shuffle."""
        with np.errstate(all="ignore"):
            difference, variance, _ = self._moments(values, summary, self._sides)
            return np.nan_to_num(difference / np.sqrt(variance + 1e-14 * np.nanvar(values) + 1e-200))

    def samples(self, values: np.ndarray) -> Samples:
        if self.paired:
            return Samples(values, np.zeros(len(values)), True)
        return Samples(values[self.in_first], values[~self.in_first])

    def estimate(self, values: np.ndarray, summary: Summary) -> Row:
        """In the values' own unit. For ranks it is the Hodges-Lehmann shift."""
        if summary == "ranks":
            return shift(self.samples(values))
        with np.errstate(all="ignore"):
            difference, variance, df = (part[0] for part in self._moments(values, summary, self._sides[:1]))
        row = t_row(difference, np.sqrt(variance), df) if variance > 1e-20 else {"estimate": difference}
        return {name: row.get(name, np.nan) for name in ("estimate", "ci_low", "ci_high")}


def _yuen(ordered: np.ndarray, members: np.ndarray, trim: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row of `members`: their trimmed mean, its variance and its df (Yuen 1974). Untrimmed, the usual ones."""
    count = members.sum(axis=1)
    cut, powers = (trim * count + 1e-9).astype(int), np.column_stack([ordered, ordered**2])
    if trim:
        rank = members.cumsum(axis=1, dtype=np.int32)
        past_low, up_to_high = rank > cut[:, None], rank <= (count - cut)[:, None]
        ends = powers[past_low.argmax(axis=1)] + powers[(rank >= (count - cut)[:, None]).argmax(axis=1)]
        inner = (members & past_low & up_to_high) @ powers
        winsorised = inner + cut[:, None] * ends
    else:
        inner = winsorised = members @ powers
    kept, squares = count - 2 * cut, (winsorised[:, 1] - winsorised[:, 0] ** 2 / count).clip(0)
    return inner[:, 0] / kept, squares / (kept * (kept - 1)), kept - 1


def share_as_extreme(statistics: np.ndarray) -> float:
    """The two-sided p of the first entry."""
    return float((np.abs(statistics) >= np.abs(statistics[0]) * (1 - 1e-7) - 1e-9).mean())


def joint_p(statistics: list[np.ndarray]) -> float:
    """Of the mean statistic over all versions."""
    return share_as_extreme(np.clip(statistics, -_LARGEST_T, _LARGEST_T).mean(axis=0))
