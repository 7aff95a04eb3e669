"""One stretch of play, such as a phase or its first half, as one value for each person or cluster."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from analysis.comparing.measures import Measure
from analysis.comparing.methods.groups.comparison import Comparison
from analysis.comparing.methods.groups.difference import Difference, differences
from analysis.comparing.methods.groups.hands import GroupHands
from analysis.comparing.study.adjusting import terms_of
from analysis.comparing.study.matching import hand_numbers
from analysis.comparing.study.selection import Selection
from analysis.comparing.study.study import Study
from analysis.stats.registry import PRIMARY_TEST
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
    hands: GroupHands
    owners: pd.Index

    @classmethod
    def of(cls, study: Study, hands: str, owners: pd.Index) -> Self:
        """`study` has no exclusions, since each specification brings its own."""
        selection = replace(study.selection, compared=hands_named(hands, study))
        if study.hands["group"][selection.compared].nunique() < 2:
            raise InputError(f"One of the groups has none of the hands {quoted(hands)}. Choose others.")
        return cls(Comparison(replace(study, selection=selection)).hands, owners)

    def among(self, selection: Selection) -> Self | None:
        """Without those whom the `selection` excludes; None if that leaves a group empty. It saves matching anew."""
        study, compared = self.hands.study, self.hands.study.selection.compared
        kept = selection.included[compared]
        if (selection.included == study.selection.included).all():
            return self
        if self.hands.hands["group"][kept].nunique() < 2:
            return None
        study = replace(study, selection=replace(selection, compared=compared & selection.included))
        matches = {pair: replace(match, slots=match.slots[kept]) for pair, match in self.hands.matches.items()}
        return replace(self, hands=GroupHands(study, study.compared, matches))

    def difference(self, measure: Measure) -> Difference:
        return next(iter(differences(self.hands, measure, [PRIMARY_TEST]).values()))

    def values(self, difference: Difference, columns: list[str], is_a_mean: bool) -> Values:
        """Only a mean can take the leavers as they were filled in. Their values would distort ranks and tails."""
        study, hands, layout = self.hands.study, difference.same_hands, difference.values.layout
        units, measure = difference.values.units, difference.values.tested
        if not is_a_mean and measure.fraction:
            top, bottom = difference.values.shown.parts(units.hands)
            measure = measure.with_parts(np.where(difference.values.own == difference.values.like, top, np.nan), bottom)
            hands = replace(hands, values=replace(hands.values, shown=measure))
        values = hands.of_each_unit(measure)
        terms = terms_of(study, difference.measure, covariates=columns).reindex(units.labels[study.game.unit])
        if len(terms.columns) and layout.paired:
            raise InputError("A paired comparison cannot be adjusted for covariates. Leave them out.")
        if hands.blocks is not None:
            terms["same training and study"] = hands.blocks[units.first_rows].astype(str)
        if terms.columns.empty:
            plain = self._of_owners(difference, values)
            return Values(plain, plain, plain)
        values = np.where(terms.notna().all(axis=1), values, np.nan)
        known, design = ~np.isnan(values), pd.get_dummies(terms).to_numpy(float, na_value=0)
        design = np.column_stack([np.ones(len(values)), design])
        side = (units.labels["group"] == difference.pair[0]).to_numpy(float)
        blind, rest = (y - design @ np.linalg.lstsq(design[known], y[known])[0] for y in (values, side))
        if not known.any() or (own := rest[known].var()) < 1e-9:  # the covariates tell the groups apart
            nothing = np.full(len(self.owners), np.nan)
            return Values(nothing, nothing, nothing)
        adjusted = blind + (side - rest) * (rest[known] @ blind[known]) / (rest[known] @ rest[known])
        blind, adjusted, plain = (self._of_owners(difference, part) for part in (blind, adjusted, values))
        return Values(blind, adjusted, plain, np.sqrt(side[known].var() / own))

    def _of_owners(self, difference: Difference, values: np.ndarray) -> np.ndarray:
        units, layout = difference.values.units, difference.values.layout
        first_hands = units.first_rows[np.unique(layout.owners, return_index=True)[1]]
        places = self.owners.get_indexer(units.hands[self.hands.study.unit].array[first_hands])
        found = np.full(len(self.owners), np.nan)
        first, second = (layout.means(values, group) for group in difference.pair)
        found[places] = first - second if layout.paired else np.where(np.isnan(first), second, first)
        return found
