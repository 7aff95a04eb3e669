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

ALL = "all"
FIRST_HALF = "first half"
SECOND_HALF = "second half"
_RANGE = re.compile(r"(\d{1,9}) ?(?:-|–|to) ?(\d{1,9})")  # such as 16-30


def hands_named(text: str, study: Study) -> np.ndarray:
    """Say for every hand of the study whether it is compared and among those that `text` means."""
    numbers = hand_numbers(study.hands, study.game.unit)
    played = np.unique(numbers[study.selection.compared])
    words = text.strip().lower().replace("_", " ")
    as_a_range = _RANGE.fullmatch(words)
    if as_a_range:
        first, last = int(as_a_range[1]), int(as_a_range[2])
        chosen = played[(played >= first) & (played <= last)]
    else:
        middle = len(played) // 2
        by_name = {ALL: played, FIRST_HALF: played[:middle], SECOND_HALF: played[middle:]}
        chosen = by_name.get(words, np.array([]))
    if not len(chosen):
        raise InputError(
            f"The hands {quoted(text)} are none of the compared ones, which run from {played[0]} to {played[-1]}. "
            f"Write {FIRST_HALF}, {SECOND_HALF} or a range such as {played[0]}-{played[-1]}."
        )
    return study.selection.compared & np.isin(numbers, chosen)


@dataclass
class Values:
    """One specification's values. Each array has an entry for each owner of the study, with NaN for one left out."""

    blind: np.ndarray  # less what the covariates explain, without a look at anyone's group, so they can be relabelled
    adjusted: np.ndarray  # their difference is that of an analysis of covariance
    plain: np.ndarray
    widening: float = 1.0  # of the interval, where the covariates go with the group


@dataclass(repr=False, eq=False)
class Stretch:
    hands: GroupHands
    owners: pd.Index  # the people or clusters of the whole study, in the order of `Values`

    @classmethod
    def of(cls, study: Study, hands: str, owners: pd.Index) -> Self:
        """Choose the hands that a text names. `study` has no exclusions, since each specification brings its own."""
        selection = replace(study.selection, compared=hands_named(hands, study))
        if study.hands["group"][selection.compared].nunique() < 2:
            raise InputError(f"One of the groups has none of the hands {quoted(hands)}. Choose others.")
        return cls(Comparison(replace(study, selection=selection)).hands, owners)

    def among(self, selection: Selection) -> Self | None:
        """Leave out what the `selection` excludes, without matching the hands anew. None means a group is empty."""
        study = self.hands.study
        if (selection.included == study.selection.included).all():
            return self
        compared = study.selection.compared
        kept = selection.included[compared]
        if self.hands.hands["group"][kept].nunique() < 2:
            return None
        study = replace(study, selection=replace(selection, compared=compared & selection.included))
        matches = {pair: replace(match, slots=match.slots[kept]) for pair, match in self.hands.matches.items()}
        return replace(self, hands=GroupHands(study, study.compared, matches))

    def difference(self, measure: Measure) -> Difference:
        (only_pair,) = differences(self.hands, measure, [PRIMARY_TEST]).values()
        return only_pair

    def values(self, difference: Difference, columns: list[str], is_a_mean: bool) -> Values:
        """Find each owner's value, with and without an adjustment for the covariates in `columns`."""
        study = self.hands.study
        units = difference.values.units
        values = _of_each_unit(difference, is_a_mean)
        terms = terms_of(study, difference.measure, covariates=columns).reindex(units.labels[study.game.unit])
        if len(terms.columns) and difference.values.layout.paired:
            raise InputError("A paired comparison cannot be adjusted for covariates. Leave them out.")
        blocks = difference.same_hands.blocks
        if blocks is not None:
            terms["same training and study"] = blocks[units.first_rows].astype(str)
        if terms.columns.empty:
            plain = self._of_owners(difference, values)
            return Values(plain, plain, plain)
        return self._adjusted(difference, values, terms)

    def _adjusted(self, difference: Difference, values: np.ndarray, terms: pd.DataFrame) -> Values:
        """Adjust the units' `values` for the `terms`, [unit, covariate].

        The group's coefficient in an analysis of covariance is the slope between two sets of residuals: those of the
        values on the covariates, and those of the group itself (the Frisch-Waugh-Lovell theorem).
        """
        values = np.where(terms.notna().all(axis=1), values, np.nan)
        known = ~np.isnan(values)
        design = np.column_stack([np.ones(len(values)), pd.get_dummies(terms).to_numpy(float, na_value=0)])

        def residuals(outcome: np.ndarray) -> np.ndarray:
            return outcome - design @ np.linalg.lstsq(design[known], outcome[known])[0]

        in_first = (difference.values.units.labels["group"] == difference.pair[0]).to_numpy(float)
        blind = residuals(values)
        group_left = residuals(in_first)
        if not known.any() or group_left[known].var() < 1e-9:  # the covariates tell the groups apart
            nothing = np.full(len(self.owners), np.nan)
            return Values(nothing, nothing, nothing)
        # Where the covariates go with the group, they took a part of its effect with them. This puts that part back.
        products = group_left[known] @ blind[known]
        squares = group_left[known] @ group_left[known]
        adjusted = blind + (in_first - group_left) * products / squares
        return Values(
            blind=self._of_owners(difference, blind),
            adjusted=self._of_owners(difference, adjusted),
            plain=self._of_owners(difference, values),
            widening=np.sqrt(in_first[known].var() / group_left[known].var()),
        )

    def _of_owners(self, difference: Difference, values: np.ndarray) -> np.ndarray:
        """Turn a value for each unit into one for each of `owners`: its mean, or if paired, its difference."""
        units = difference.values.units
        layout = difference.values.layout
        first_units = np.unique(layout.owners, return_index=True)[1]
        labels = units.hands[self.hands.study.unit].array[units.first_rows[first_units]]
        first = layout.means(values, difference.pair[0])
        second = layout.means(values, difference.pair[1])
        found = np.full(len(self.owners), np.nan)
        places = self.owners.get_indexer(labels)
        if layout.paired:
            found[places] = first - second
        else:
            found[places] = np.where(np.isnan(first), second, first)
        return found


def _of_each_unit(difference: Difference, is_a_mean: bool) -> np.ndarray:
    """Only a mean can take the leavers as they were filled in. Their values would distort ranks and tails."""
    values = difference.values
    hands = difference.same_hands
    if is_a_mean or not values.tested.fraction:
        return hands.of_each_unit(values.tested)
    top, bottom = values.shown.parts(values.units.hands)
    was_played = values.own == values.like
    as_played = values.tested.with_parts(np.where(was_played, top, np.nan), bottom)
    hands = replace(hands, values=replace(hands.values, shown=as_played))
    return hands.of_each_unit(as_played)
