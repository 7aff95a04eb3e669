"""Some hands of the groups that are compared: as they were played, and with what is missing filled in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.comparing.contrasts import Crossing, of_groups
from analysis.comparing.measures import Measure, Units
from analysis.comparing.methods.groups.layout import Layout
from analysis.comparing.study.completing import completed, is_anything_missing
from analysis.comparing.study.leavers import lineup
from analysis.comparing.study.matching import UNMATCHED, Matches
from analysis.comparing.study.study import Study

Pair = tuple[str, str]


@dataclass
class Values:
    """One measure in the hands that a verdict is about. Each array has an entry for each of them."""

    units: Units
    layout: Layout
    own: np.ndarray  # see `Lineup`
    like: np.ndarray
    shown: Measure
    tested: Measure  # with the pseudo-values of a jackknife, where leavers are filled in
    is_filled: np.ndarray
    unfilled: pd.Index  # the units that left, and count only in part


@dataclass(repr=False, eq=False)
class GroupHands:
    study: Study
    hands: pd.DataFrame  # rows of the study's
    matches: Matches
    is_detailed: bool = False  # they have the further columns of the game's questions

    @cached_property
    def units(self) -> Units:
        return Units(self.hands, [self.study.game.unit, "group"])

    @cached_property
    def layout(self) -> Layout:
        return self._layout(self.units)

    def _layout(self, units: Units) -> Layout:
        return Layout.of(units.labels, self.study.game.unit, self.study.groups, self.study.clusters, self.study.level)

    @cached_property
    def crossing(self) -> Crossing:
        return of_groups(self.study, self.hands, self.matches)

    @property
    def table(self) -> pd.DataFrame:
        """All hands of the study, with the columns that these have."""
        return self.study.detailed_hands if self.is_detailed else self.study.hands

    def slots(self, pair: Pair) -> np.ndarray:
        """For every hand of the study. Hands with the same slot are compared with each other."""
        slots = np.full(len(self.study.hands), UNMATCHED)
        slots[self.hands.index] = self.matches[pair].slots
        return slots

    def is_completed(self, measure: Measure) -> bool:
        """A measure that needs a person's whole run, such as a slope, has no value in a single hand to fill in."""
        return measure.fraction is not None and is_anything_missing(lineup(self.study))

    @cached_property
    def _lined_up(self) -> tuple[Units, Layout]:
        units = Units(lineup(self.study).hands, [self.study.game.unit, "group"])
        return units, self._layout(units)

    def observed_values(self, measure: Measure) -> Values:
        rows, unfilled = self.hands.index.to_numpy(), lineup(self.study).unfilled if measure.fraction else pd.Index([])
        return Values(self.units, self.layout, rows, rows, measure, measure, np.zeros(len(rows), bool), unfilled)

    def values(self, measure: Measure) -> Values:
        if not self.is_completed(measure):
            return self.observed_values(measure)
        hands = lineup(self.study)
        found = completed(hands, measure, self.table)
        shown, tested = (measure.with_parts(top, found.bottom) for top in (found.top, found.pseudo))
        return Values(*self._lined_up, hands.own, hands.like, shown, tested, found.is_filled, found.unfilled)
