"""From hands to one value for each participant or table."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from analysis.arrays import numbers, ratio
from analysis.stats.basics.survival import restricted_mean

Fraction = tuple[Any, Any]  # each hand's numerator and denominator
SET_ASIDE = "_set_aside"  # a column that marks hands which were played, but give no value in a guard's test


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
    # What an unfinished hand gives. "partial": what it had reached, or nothing. "known": its whole value. "completed":
    # the mean of the hands that went further. "own_pace": its own value for each move, times the completed moves.
    if_unfinished: Literal["partial", "known", "completed", "own_pace"] = "partial"

    def parts(self, hands: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Each hand's numerator and denominator, as two arrays."""
        if self.fraction is None:
            raise ValueError(f"{self.label} is not a ratio of sums")
        top, bottom = (np.asarray(part, float) for part in np.broadcast_arrays(*self.fraction(hands)))
        return np.where(hands[SET_ASIDE], np.nan, top) if SET_ASIDE in hands else top, bottom

    def with_parts(self, top: np.ndarray, bottom: np.ndarray) -> "Measure":
        """The same measure with these numbers in its hands."""
        return replace(self, fraction=lambda hands: (top, bottom))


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


COMPLETION = Measure(
    "Completion",
    _completion,
    "share",
    "the share of hands that were finished",
    across_rules=True,
    if_unfinished="known",
)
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
        top, bottom = measure.parts(self.hands)
        known = ~np.isnan(top + bottom)
        codes, size = self.codes[known], len(self.labels)
        return np.bincount(codes, top[known], size), np.bincount(codes, bottom[known], size)

    def values(self, measure: Measure) -> np.ndarray:
        if measure.compute is None:
            return ratio(*self.totals(measure))
        if SET_ASIDE in self.hands and self.hands[SET_ASIDE].any():
            return self.values_over(~self.hands[SET_ASIDE].to_numpy(), measure)
        return measure.compute(self)

    def values_over(self, kept: np.ndarray, measure: Measure) -> np.ndarray:
        """From only some of the hands. The measure must find its own numbers in them."""
        values = np.full(len(self.labels), np.nan)
        if kept.any():
            some = Units(self.hands[kept], list(self.labels))
            values[self.codes[kept][some.first_rows]] = some.values(measure)
        return values

    def table(self, measures: Iterable[tuple[str, Measure]]) -> pd.DataFrame:
        values = {name: self.values(measure) for name, measure in measures}
        return pd.concat([self.labels, pd.DataFrame({"hands": np.bincount(self.codes), **values})], axis=1)
