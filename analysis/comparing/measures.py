"""From hands to one value for each participant or table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from analysis.arrays import numbers, ratio
from analysis.stats.survival import restricted_mean

Fraction = tuple[Any, Any]  # each hand's numerator and denominator


@dataclass(frozen=True)
class Measure:
    """A ratio of two sums over a unit's hands. A hand where either of the two is NaN is left out.

    `kind` picks the GEE model: ``count`` is Poisson, ``share`` is binomial and is shown in percent,
    and ``other`` has none.
    """

    label: str
    fraction: Callable[[pd.DataFrame], Fraction] | None
    kind: Literal["count", "share", "other"]
    definition: str = ""
    primary: bool = False
    compute: "Callable[[Units], np.ndarray] | None" = None  # for a measure that is no ratio of sums
    ordered: bool = False  # it depends on the order of the hands
    across_rules: bool = False  # other rules alone would not change it for a perfect player
    # Whether a person's training changes the measure, or even says what it is, as for "use of the trained route".
    training: Literal["ignored", "matters", "defines"] = "ignored"
    trend: Callable[[pd.DataFrame], Fraction] | None = None  # for a slope: each hand's x and y
    stands_for: Callable[[pd.DataFrame], Fraction] | None = None  # the ratio that it equals if all hands are finished


def if_solved(hands: pd.DataFrame) -> np.ndarray:
    """1 for a hand that counts as solved, else NaN. Where the log cannot tell, it counts."""
    return np.where(numbers(hands, "solved") == 0, np.nan, 1.0)


def mean_of(column: str) -> Callable[[pd.DataFrame], Fraction]:
    return lambda hands: (numbers(hands, column), 1.0)


def mean_of_solved(column: str) -> Callable[[pd.DataFrame], Fraction]:
    return lambda hands: (numbers(hands, column), if_solved(hands))


def share(column: str, *of: str) -> Callable[[pd.DataFrame], Fraction]:
    return lambda hands: (numbers(hands, column), sum(numbers(hands, name) for name in of))


def _completion(hands: pd.DataFrame) -> Fraction:
    solved = numbers(hands, "solved")
    # Where only the unfinished hands can be told, a share of the known ones would be 0.
    return solved, np.nan if np.isnan(solved).any() else 1.0


COMPLETION = Measure("Completion", _completion, "share", "the share of hands that were finished", across_rules=True)
# The same, where a hand of which the log cannot tell counts as finished.
NOT_UNFINISHED = Measure("", lambda hands: ((numbers(hands, "solved") != 0).astype(float), 1.0), "share")
VIOLATION_RATE = Measure(
    "Violation rate",
    share("violations", "moves", "violations"),
    "share",
    "forbidden attempts divided by moves plus forbidden attempts",
    primary=True,
    across_rules=True,
)


def _restricted_mean_moves(units: "Units") -> np.ndarray:
    """The area under each unit's Kaplan-Meier curve of moves, up to the longest hand of anyone."""
    moves, unfinished = numbers(units.hands, "moves"), numbers(units.hands, "solved") == 0
    means = np.bincount(units.codes, moves) / np.bincount(units.codes)
    for unit in np.unique(units.codes[unfinished]):
        rows = units.codes == unit
        means[unit] = restricted_mean(moves[rows], unfinished[rows], moves.max())
    return means


MOVES_CENSORED = Measure(
    "Moves, allowing for unfinished hands",
    None,
    "other",
    "the mean of moves if an unfinished hand needed more than it had (Kaplan–Meier, up to the longest hand)",
    compute=_restricted_mean_moves,
    stands_for=mean_of_solved("moves"),
)


class Units:
    """Hands gathered by the values of `keys`, in order of first appearance."""

    def __init__(self, hands: pd.DataFrame, keys: Sequence[str]) -> None:
        self.hands = hands
        codes, values = zip(*(pd.factorize(hands[key]) for key in keys))
        self.codes = pd.factorize(np.ravel_multi_index(codes, list(map(len, values))))[0]
        self.first_rows = np.unique(self.codes, return_index=True)[1]
        self.labels = pd.DataFrame({key: hands[key].array[self.first_rows] for key in keys})

    def totals(self, measure: Measure) -> tuple[np.ndarray, np.ndarray]:
        if measure.fraction is None:
            raise ValueError(f"{measure.label} is not a ratio of sums")
        top, bottom = np.broadcast_arrays(*measure.fraction(self.hands))
        known = ~np.isnan(top + bottom)
        codes, size = self.codes[known], len(self.labels)
        return np.bincount(codes, top[known], size), np.bincount(codes, bottom[known], size)

    def values(self, measure: Measure) -> np.ndarray:
        return measure.compute(self) if measure.compute else ratio(*self.totals(measure))

    def table(self, measures: Iterable[tuple[str, Measure]]) -> pd.DataFrame:
        values = {name: self.values(measure) for name, measure in measures}
        return pd.concat([self.labels, pd.DataFrame({"hands": np.bincount(self.codes), **values})], axis=1)
