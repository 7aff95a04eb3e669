"""Two groups' values on the hands that both played, among people who had the same training and study."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from analysis.arrays import ratio
from analysis.comparing.measures import Measure
from analysis.comparing.methods.groups.hands import GroupHands, Pair, Values
from analysis.comparing.study.matching import UNMATCHED, Alignment, Match, largest_complete_block
from analysis.comparing.study.mixing import is_lopsided
from analysis.stats.basics.samples import Samples
from analysis.stats.missing.hand_effects import HandEffects
from analysis.stats.two_groups.stratified import crossover_samples, stratified_samples


@dataclass
class SameHands:
    """Each array has an entry for each hand of `values`."""

    values: Values
    match: Match
    pair: Pair
    slots: np.ndarray
    blocks: np.ndarray | None  # people are compared only with those who have the same number here
    within: list[str]  # what the people of a block share
    among: str | None = None  # see `Evidence`

    @classmethod
    def of(cls, hands: GroupHands, values: Values, pair: Pair) -> Self:
        study, slots, mixed, among = hands.study, hands.slots(pair), {}, []
        if values.shown.fraction is None:
            slots[study.left_midway] = UNMATCHED
        for name, labels in {"training": study.training, "study": study.studies}.items():
            if labels is None or values.layout.within_units:
                continue
            of_units = labels.array[values.own[values.units.first_rows]].to_numpy()
            first, second = (of_units[values.layout.rows[group]] for group in pair)
            matters = name == "study" or values.shown.training != "ignored" or is_lopsided(first, second)
            if matters and set(first) & set(second) and len({*first, *second}) > 1:
                mixed[name] = labels.array[values.own]
                if set(first) != set(second):
                    shared = " or ".join(sorted(set(first) & set(second)))
                    among.append(f"trained on {shared}" if name == "training" else f"in the study {shared}")
        blocks = pd.DataFrame(mixed).groupby(list(mixed)).ngroup().to_numpy() if mixed else None
        who = f"those {' and '.join(among)}" if among else None
        return cls(values, hands.matches[pair], pair, slots[values.like], blocks, list(mixed), who)

    @property
    def strata(self) -> np.ndarray:
        """Hands with the same number are compared with each other."""
        if self.blocks is None:
            return self.slots
        return np.where(self.matched, self.slots * (self.blocks.max() + 1) + self.blocks, UNMATCHED)

    @cached_property
    def _in_first(self) -> np.ndarray:
        return np.isin(self.values.units.codes, self.values.layout.rows[self.pair[0]])

    @property
    def matched(self) -> np.ndarray:
        return self.slots != UNMATCHED

    @cached_property
    def is_even(self) -> bool:
        """Whether each unit has every matched hand. The two sides of a table always play the same ones."""
        codes, kept = self.values.units.codes, self.matched
        if (is_added := self.values.own != self.values.like).any():  # one that could not be filled in does not count
            kept = kept & ~(is_added & np.isnan(self.values.shown.parts(self.values.units.hands)[0]))
        slots = np.unique(self.slots[kept], return_inverse=True)[1]
        cells = len(np.unique(codes[kept] * (slots.max(initial=0) + 1) + slots))
        return self.values.layout.opponents or cells == len(np.unique(codes[kept])) * (slots.max(initial=0) + 1)

    @cached_property
    def is_plain(self) -> bool:
        """Whether each unit's value over all its hands can be compared as it is."""
        in_pair = np.isin(self.values.units.codes, np.concatenate([self.values.layout.rows[g] for g in self.pair]))
        return self.blocks is None and self.is_even and bool(self.matched[in_pair].all())

    def samples(self, measure: Measure) -> Samples:
        units, layout, slots = self.values.units, self.values.layout, self.slots
        in_first, kept = self._in_first, self.matched
        if self.is_plain:
            return layout.samples(units.values(measure), *self.pair)
        if measure.fraction and not layout.opponents:
            top, bottom = (part[kept] for part in measure.parts(units.hands))
            rows, strata = units.codes[kept], self.strata[kept]
            if layout.paired:
                return self._crossover(top, bottom, strata, rows, in_first[kept])
            return stratified_samples(top, bottom, strata, layout.owners[rows], in_first[kept], self.blocks is not None)
        values = self.of_each_unit(measure)
        if self._takes_turns:
            # Such a value belongs to a whole run of hands, so equal runs take the place of equal hands.
            runs = pd.Series(slots[kept]).groupby(units.codes[kept]).agg(frozenset)
            if runs.duplicated(keep=False).mean() > 0.5:  # else the conditions were drawn hand by hand
                rows = runs.index.to_numpy()
                sides = np.isin(rows, layout.rows[self.pair[0]])
                return self._crossover(values[rows], np.ones(len(rows)), pd.factorize(runs)[0], rows, sides)
        if self.blocks is not None:
            rows = np.concatenate([layout.rows[group] for group in self.pair])
            first_hands, ones = units.first_rows[rows], np.ones(len(rows))
            parts = values[rows], ones, self.blocks[first_hands]
            if layout.paired:
                return self._crossover(*parts, rows, in_first[first_hands])
            return stratified_samples(*parts, layout.owners[rows], in_first[first_hands], in_blocks=True)
        return layout.samples(values, *self.pair)

    @property
    def _takes_turns(self) -> bool:
        layout = self.values.layout
        return layout.within_units and not layout.opponents and self.match.alignment is Alignment.NUMBER

    def _crossover(
        self, top: np.ndarray, bottom: np.ndarray, strata: np.ndarray, rows: np.ndarray, in_first: np.ndarray
    ) -> Samples:
        layout = self.values.layout
        paired = layout.units if layout.within_units else layout.owners
        return crossover_samples(top, bottom, strata, paired[rows], layout.owners[rows], in_first)

    def of_each_unit(self, measure: Measure) -> np.ndarray:
        """Over the matched hands, and without what a unit owes to the hands that it happened to play."""
        units, kept = self.values.units, self.matched
        if measure.fraction is None:
            if not self.is_even and not self._takes_turns:
                kept = largest_complete_block(self.slots, units.codes, self._in_first)
            return units.values_over(kept, measure)
        top, bottom = measure.parts(units.hands)
        kept = kept & ~np.isnan(top + bottom)
        top, bottom, slots, rows = top[kept], bottom[kept], self.slots[kept], units.codes[kept]
        if not self.is_even and (known := bottom > 0).any():
            people, nobody = self.values.layout.units[rows[known]], np.zeros(known.sum(), int)
            effects = HandEffects(top[known] / bottom[known], bottom[known], slots[known], people, nobody)
            top[known] -= bottom[known] * effects.of_each()
        return ratio(*(np.bincount(rows, part, len(units.labels)) for part in (top, bottom)))
