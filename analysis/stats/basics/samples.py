"""The two samples that a test compares."""

from copy import copy
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from analysis.stats.basics.level import USUAL, Level
from analysis.stats.basics.notes import Note

ROUNDING = 1e-11  # a relative difference this small is rounding error
SMALL = 30  # a group with fewer units is small
UNEQUAL = 1.5  # groups are unequal if one has this many times the other's units


def tie_rounding_errors(values: np.ndarray) -> np.ndarray:
    """Make values equal that differ only by rounding error, as 0.1 + 0.2 and 0.3 do."""
    if not len(values):
        return values
    tolerance = ROUNDING * max(1.0, np.abs(values).max())
    order = np.argsort(values)
    ascending = values[order]
    # Values that follow each other closely form a run, and all get the run's first value.
    starts_a_run = np.append(True, np.diff(ascending) > tolerance)
    run = starts_a_run.cumsum() - 1
    tied = np.empty(len(values))
    tied[order] = ascending[starts_a_run][run]
    return np.where(np.abs(tied) <= tolerance, 0.0, tied)


def variance(values: np.ndarray) -> float:
    """Return the sample variance. It is exactly 0 for equal values, which `np.var` does not promise."""
    return float(values.var(ddof=1)) if np.ptp(values) else 0.0


@dataclass
class Samples:
    """Two groups' values, one for each unit. NaN is dropped, and in paired samples so is its partner.

    Give paired samples with the partners at the same index. Afterwards `a`, `b` and `differences` are each sorted, so
    that no result depends on the order of rows, and only `differences` still tells of the pairs.
    """

    a: np.ndarray
    b: np.ndarray
    paired: bool = False
    most_df: float = np.inf  # a limit on the degrees of freedom, where the values stand for a fit that has fewer
    level: Level = USUAL  # which their tests and intervals follow
    differences: np.ndarray = field(init=False)  # a - b for each pair; empty without pairs

    def __post_init__(self) -> None:
        a = np.asarray(self.a, float)
        b = np.asarray(self.b, float)
        if self.paired:
            is_complete = ~np.isnan(a + b)
            a, b = a[is_complete], b[is_complete]
            differences = a - b
            # Their sizes are tied, since the signed-rank test ranks those.
            self.differences = np.sort(np.sign(differences) * tie_rounding_errors(np.abs(differences)))
        else:
            a, b = a[~np.isnan(a)], b[~np.isnan(b)]
            self.differences = np.empty(0)
        both = tie_rounding_errors(np.append(a, b))
        self.a = np.sort(both[: len(a)])
        self.b = np.sort(both[len(a) :])

    def at(self, level: Level) -> "Samples":
        """The same samples, to be tested at this level."""
        changed = copy(self)  # made anew, sorted pairs would lose their partners
        changed.level = level
        return changed

    @property
    def smaller(self) -> int:
        """The size of the smaller group."""
        return min(len(self.a), len(self.b))

    @property
    def small_and_unequal(self) -> bool:
        """Whether the smaller group's spread is poorly known, and yet decides most of the standard error."""
        larger = max(len(self.a), len(self.b))
        return self.smaller < SMALL and larger >= UNEQUAL * self.smaller

    @cached_property
    def estimate(self) -> float:
        """The mean of `a` minus the mean of `b`."""
        difference = self.differences.mean() if self.paired else self.a.mean() - self.b.mean()
        return float(tie_rounding_errors(np.array([difference]))[0])

    @property
    def _independent_parts(self) -> list[np.ndarray]:
        return [self.differences] if self.paired else [self.a, self.b]

    @cached_property
    def _variances(self) -> list[float]:
        return [variance(part) for part in self._independent_parts]

    @property
    def defect(self) -> Note | None:
        """The reason why the estimate has no standard error, or None if it has one."""
        if self.smaller < 2:
            return Note.TOO_FEW
        if any(self._variances):
            return None
        return Note.SAME_DIFFERENCES if self.paired else Note.NO_SPREAD

    def welch(self) -> tuple[float, float]:
        """Return the standard error of the estimate, and Satterthwaite's degrees of freedom.

        With v = s² / n for each group, they are √Σv and (Σv)² / Σ(v² / (n - 1)). For pairs, the differences are the
        only group, which gives the paired t test.
        """
        total = 0.0
        uncertainty = 0.0
        for part, spread in zip(self._independent_parts, self._variances):
            variance_of_mean = spread / len(part)
            total += variance_of_mean
            uncertainty += variance_of_mean**2 / (len(part) - 1)
        return float(np.sqrt(total)), total**2 / uncertainty

    def cautious_welch(self) -> tuple[float, float]:
        """Return what `welch` does, but with fewer degrees of freedom in small, unequal groups.

        There, Satterthwaite's come out too high just when the smaller group's spread comes out too low. So we take the
        least that they can be, which is the smaller group's n - 1.
        """
        error, df = self.welch()
        if self.small_and_unequal:
            df = self.smaller - 1
        return error, min(df, self.most_df)

    def pooled(self) -> tuple[float, int]:
        """Return the standard error and its degrees of freedom if both groups have one spread, as in Student's t."""
        n_a, n_b = len(self.a), len(self.b)
        if self.paired:
            error, _ = self.welch()
            return error, n_a - 1
        df = n_a + n_b - 2
        pooled_variance = ((n_a - 1) * variance(self.a) + (n_b - 1) * variance(self.b)) / df
        return float(np.sqrt(pooled_variance * (1 / n_a + 1 / n_b))), df

    @property
    def sd(self) -> float:
        """The SD that standardises an effect. It is pooled over the groups, or for pairs that of the differences."""
        error, _ = self.pooled()
        size = len(self.a) if self.paired else 1 / (1 / len(self.a) + 1 / len(self.b))
        return error * size**0.5

    def student(self) -> tuple[float, int, float]:
        """Return Student's t, its degrees of freedom, and the n for which Cohen's d is t / √n."""
        error, df = self.pooled()
        n_a, n_b = len(self.a), len(self.b)
        size = n_a if self.paired else n_a * n_b / (n_a + n_b)
        return self.estimate / error, df, size
