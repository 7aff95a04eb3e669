"""The level of significance, which every test and interval of an analysis follows."""

import math
from dataclasses import dataclass

ALPHA = 0.05  # unless a plan gives another
_RESAMPLES_BEYOND = 20  # so many resamples should be expected beyond the level, or a p near it would be too rough
_MOST_ROUNDS = 25


@dataclass(frozen=True)
class Level:
    """A p under `alpha` is significant, and an interval holds the truth with the chance 1 - `alpha`."""

    alpha: float = ALPHA
    # Tests always return a two-sided p. With this, it is twice one tail, so that the judge may halve it.
    one_sided: bool = False

    def __str__(self) -> str:
        """The level as APA writes it, such as .05."""
        decimals = 2 - math.floor(math.log10(self.alpha))
        digits = f"{self.alpha:.{decimals}f}".rstrip("0")
        return digits.ljust(4, "0").removeprefix("0")

    @property
    def confidence(self) -> str:
        """That of an interval, such as 95%."""
        decimals = max(1, -math.floor(math.log10(self.alpha)) - 1)
        return f"{round(100 * (1 - self.alpha), decimals):.10g}%"

    @property
    def confidence_of_equivalence(self) -> str:
        """That of the interval which matches two one-sided tests, such as 90%."""
        return Level(2 * self.alpha).confidence

    def may_be_passed_by(self, two_sided_p: float) -> bool:
        """Whether a test's p is significant, if the effect points the predicted way."""
        return two_sided_p < self.alpha * (2 if self.one_sided else 1)

    def rounds(self, resamples: int) -> int:
        """How many times the usual number of `resamples` a test needs. At the usual levels, this is 1."""
        return min(math.ceil(_RESAMPLES_BEYOND / self.alpha / (resamples + 1)), _MOST_ROUNDS)


USUAL = Level()
