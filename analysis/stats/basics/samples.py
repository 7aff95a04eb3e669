"""The two samples that a test compares."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from analysis.stats.basics.notes import Note

ALPHA = 0.05
ROUNDING = 1e-11
SMALL, UNEQUAL = 30, 1.5


def tie_rounding_errors(values: np.ndarray) -> np.ndarray:
    """Make values equal that differ only by rounding error, as 0.1 + 0.2 and 0.3 do."""
    if not len(values):
        return values
    order = np.argsort(values)
    ranked = values[order]
    tolerance = ROUNDING * max(1.0, np.abs(values).max())
    new = np.append(True, np.diff(ranked) > tolerance)
    tied = np.empty(len(values))
    tied[order] = ranked[new][new.cumsum() - 1]
    return np.where(np.abs(tied) <= tolerance, 0.0, tied)


def variance(values: np.ndarray) -> float:
    """Exactly 0 for equal values, which `np.var` does not promise."""
    return float(values.var(ddof=1)) if np.ptp(values) else 0.0


@dataclass
class Samples:
    """One value for each unit. Paired samples have their partners at the same index."""

    a: np.ndarray
    b: np.ndarray
    paired: bool = False
    most_df: float = np.inf  # where the values stand for a fit that has fewer
    differences: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        a, b = np.asarray(self.a, float), np.asarray(self.b, float)
        if self.paired:
            complete = ~np.isnan(a + b)
            a, b = a[complete], b[complete]
        a, b = a[~np.isnan(a)], b[~np.isnan(b)]
        raw = a - b if self.paired else np.empty(0)
        self.differences = np.sort(np.sign(raw) * tie_rounding_errors(np.abs(raw)))
        # Sorted, so that no result depends on the order of rows.
        self.a, self.b = (np.sort(part) for part in np.split(tie_rounding_errors(np.append(a, b)), [len(a)]))

    @property
    def smaller(self) -> int:
        return min(len(self.a), len(self.b))

    @property
    def small_and_unequal(self) -> bool:
        """Then the smaller group's spread, which is poorly known, decides most of the error."""
        return self.smaller < SMALL and max(len(self.a), len(self.b)) >= UNEQUAL * self.smaller

    @cached_property
    def estimate(self) -> float:
        difference = self.differences.mean() if self.paired else self.a.mean() - self.b.mean()
        return float(tie_rounding_errors(np.array([difference]))[0])

    @cached_property
    def _variances(self) -> list[float]:
        return [variance(part) for part in ([self.differences] if self.paired else [self.a, self.b])]

    @property
    def defect(self) -> Note | None:
        """Why no standard error exists."""
        if self.smaller < 2:
            return Note.TOO_FEW
        if any(self._variances):
            return None
        return Note.SAME_DIFFERENCES if self.paired else Note.NO_SPREAD

    def welch(self) -> tuple[float, float]:
        """The standard error of the estimate, and its (Satterthwaite) degrees of freedom."""
        parts = [self.differences] if self.paired else [self.a, self.b]
        shares = [spread / len(part) for spread, part in zip(self._variances, parts)]
        df = sum(shares) ** 2 / sum(share**2 / (len(part) - 1) for share, part in zip(shares, parts))
        return float(np.sqrt(sum(shares))), df

    def cautious_welch(self) -> tuple[float, float]:
        """As `welch`. In small, unequal groups its degrees of freedom come out too high just when the smaller
        group's spread comes out too low, so there they are the smaller group's n - 1, the least that they can be.
        """
        error, df = self.welch()
        return error, min(self.smaller - 1 if self.small_and_unequal else df, self.most_df)

    def pooled(self) -> tuple[float, int]:
        """As `welch`, if both groups had one spread."""
        n_a, n_b = len(self.a), len(self.b)
        if self.paired:
            return self.welch()[0], n_a - 1
        spread = ((n_a - 1) * variance(self.a) + (n_b - 1) * variance(self.b)) / (n_a + n_b - 2)
        return float(np.sqrt(spread * (1 / n_a + 1 / n_b))), n_a + n_b - 2

    @property
    def sd(self) -> float:
        """That of a standardised effect: pooled over the groups, or for pairs that of the differences."""
        size = len(self.a) if self.paired else 1 / (1 / len(self.a) + 1 / len(self.b))
        return self.pooled()[0] * size**0.5

    def student(self) -> tuple[float, int, float]:
        """Student's t, its degrees of freedom, and the n for which Cohen's d is t / sqrt(n)."""
        (error, df), n_a, n_b = self.pooled(), len(self.a), len(self.b)
        return self.estimate / error, df, n_a if self.paired else n_a * n_b / (n_a + n_b)
