"""One stretch of play, such as a phase or its first half, as one value for each person or cluster."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from analysis.arrays import ratio
from analysis.comparing.groups import covariates
from analysis.comparing.groups.comparison import Comparison
from analysis.comparing.groups.contrasts import Evidence
from analysis.comparing.groups.same_hands import SameHands
from analysis.comparing.measures import Measure
from analysis.comparing.study.matching import UNMATCHED, hand_numbers, largest_complete_block
from analysis.comparing.study.study import Study
from analysis.stats.hand_effects import HandEffects
from sim.support.errors import InputError, quoted

ALL, FIRST_HALF, SECOND_HALF = "all", "first half", "second half"


def hands_named(text: str, study: Study) -> np.ndarray:
    """Which of the compared hands `text` means."""
    numbers = hand_numbers(study.hands, study.game.unit)
    played, words = np.unique(numbers[study.selection.compared]), text.strip().lower().replace("_", " ")
    halves = {ALL: played, FIRST_HALF: played[: len(played) // 2], SECOND_HALF: played[len(played) // 2 :]}
    chosen = halves.get(words)
    if found := re.fullmatch(r"(\d{1,9}) ?(?:-|–|to) ?(\d{1,9})", words):
        chosen = played[(played >= int(found[1])) & (played <= int(found[2]))]
    if chosen is None or not len(chosen):
        raise InputError(
            f"The hands {quoted(text)} are none of the compared ones, which run from {played[0]} to {played[-1]}. "
            f"Write {FIRST_HALF}, {SECOND_HALF} or a range such as {played[0]}-{played[-1]}."
        )
    return study.selection.compared & np.isin(numbers, chosen)


@dataclass
class Values:
    """For each owner of the whole study; NaN for one who is left out."""

    blind: np.ndarray  # made without a look at anyone's group, so that they can be relabelled
    adjusted: np.ndarray  # their difference is that of an analysis of covariance
    plain: np.ndarray
    widening: float = 1.0  # of the interval, where the covariates go with the group


@dataclass(repr=False)
class Stretch:
    comparison: Comparison  # without the rules of exclusion, which each specification applies for itself
    owners: pd.Index

    @classmethod
    def of(cls, study: Study, hands: str, owners: pd.Index) -> Self:
        selection = replace(study.selection, compared=hands_named(hands, study))
        if study.hands["group"][selection.compared].nunique() < 2:
            raise InputError(f"One of the groups has none of the hands {quoted(hands)}. Choose others.")
        return cls(Comparison(replace(study, selection=selection)), owners)

    @cached_property
    def _pair(self) -> tuple[str, str]:
        return next(iter(self.comparison.matches))

    def evidence(self, measure: Measure) -> Evidence:
        return self.comparison.of_compared.evidence(measure, self._pair)

    @cached_property
    def _in_first(self) -> np.ndarray:
        """For each unit."""
        return (self.comparison.study.by_unit.labels["group"] == self._pair[0]).to_numpy()

    def values(self, measure: Measure, included: np.ndarray, columns: list[str]) -> Values:
        study, hands = self.comparison.study, self.comparison.of_compared.hands_of(measure, self._pair)
        values = self._of_units(measure, hands, included[study.selection.compared])
        terms = pd.DataFrame(index=range(len(values)))
        if columns:
            if self.comparison.layout.paired:
                raise InputError("A paired comparison cannot be adjusted for covariates. Leave them out.")
            terms = covariates.from_columns(study.variables, columns, study.game.unit, study.by_unit.labels.iloc[:, 0])
        if hands.blocks is not None:
            terms["same training and study"] = hands.blocks[study.by_unit.first_rows].astype(str)
        if terms.columns.empty:
            plain = self._of_owners(values)
            return Values(plain, plain, plain)
        values = np.where(terms.notna().all(axis=1), values, np.nan)
        known, design = ~np.isnan(values), pd.get_dummies(terms).to_numpy(float, na_value=0)
        design, side = np.column_stack([np.ones(len(values)), design]), self._in_first.astype(float)
        blind, rest = (y - design @ np.linalg.lstsq(design[known], y[known])[0] for y in (values, side))
        if not known.any() or (own := rest[known].var()) < 1e-9:  # the covariates tell the groups apart
            nothing = np.full(len(self.owners), np.nan)
            return Values(nothing, nothing, nothing)
        adjusted = blind + (side - rest) * (rest[known] @ blind[known]) / (rest[known] @ rest[known])
        blind, adjusted, plain = map(self._of_owners, (blind, adjusted, values))
        return Values(blind, adjusted, plain, np.sqrt(side[known].var() / own))

    def _of_units(self, measure: Measure, hands: SameHands, kept: np.ndarray) -> np.ndarray:
        """Where people played different hands, each hand's own effect is taken out."""
        units, layout, slots = hands.units, hands.layout, hands.match.slots
        kept = kept & (slots != UNMATCHED)
        counts = np.bincount(units.codes[kept], minlength=1)
        is_even = layout.opponents or (counts[counts > 0] == len(np.unique(slots[kept]))).all()
        if measure.fraction is None:
            if not is_even and not layout.within_units:
                kept = largest_complete_block(
                    np.where(kept, slots, UNMATCHED), units.codes, self._in_first[units.codes]
                )
            return hands.values_over(kept, measure)
        top, bottom = np.broadcast_arrays(*measure.fraction(units.hands))
        kept &= ~np.isnan(top) & (bottom > 0)
        top, bottom, rows = top[kept], bottom[kept], units.codes[kept]
        if kept.any() and (not is_even or self.comparison.unequal_completion):
            nobody = np.zeros(len(rows), int)
            top = top - bottom * HandEffects(top / bottom, bottom, slots[kept], layout.units[rows], nobody).of_each()
        return ratio(*(np.bincount(rows, part, len(units.labels)) for part in (top, bottom)))

    @cached_property
    def _places(self) -> np.ndarray:
        """Of the layout's owners among all."""
        study, firsts = self.comparison.study, np.unique(self.comparison.layout.owners, return_index=True)[1]
        return self.owners.get_indexer(study.compared[study.unit].to_numpy()[study.by_unit.first_rows[firsts]])

    def _of_owners(self, values: np.ndarray) -> np.ndarray:
        layout, found = self.comparison.layout, np.full(len(self.owners), np.nan)
        first, second = (layout.means(values, group) for group in self._pair)
        found[self._places] = first - second if layout.paired else np.where(np.isnan(first), second, first)
        return found
