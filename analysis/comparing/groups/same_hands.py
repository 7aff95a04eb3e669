"""Two groups' values on the hands that both played: as they are, and as they could be at worst."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.arrays import numbers, ratio
from analysis.comparing.groups.layout import Layout
from analysis.comparing.measures import Measure, Units
from analysis.comparing.study.matching import UNMATCHED, Alignment, Match, largest_complete_block
from analysis.comparing.worst_case import hand_bounds, without_the_highest
from analysis.stats.hand_effects import HandEffects
from analysis.stats.samples import Samples
from analysis.stats.stratified import crossover_samples, stratified_samples

Extremes = tuple[Samples, Samples]  # with the lowest difference that is possible, and with the highest
_UNBOUNDED = Samples(np.empty(0), np.empty(0)), Samples(np.empty(0), np.empty(0))


@dataclass
class SameHands:
    units: Units
    layout: Layout
    match: Match
    pair: tuple[str, str]
    blocks: np.ndarray | None = None  # a number for each hand, where people are compared only within each block
    within: str = ""  # what the people of a block share

    @property
    def strata(self) -> np.ndarray:
        """Hands with the same number are compared with each other."""
        slots = self.match.slots
        return (
            slots
            if self.blocks is None
            else np.where(self._matched, slots * (self.blocks.max() + 1) + self.blocks, slots)
        )

    @property
    def _in_first(self) -> np.ndarray:
        return (self.units.hands["group"] == self.pair[0]).to_numpy()

    @property
    def _matched(self) -> np.ndarray:
        return self.match.slots != UNMATCHED

    def samples(self, measure: Measure) -> Samples:
        units, layout, slots = self.units, self.layout, self.match.slots
        in_first, kept = self._in_first, self._matched
        if measure.fraction and not layout.opponents:
            top, bottom = (part[kept] for part in np.broadcast_arrays(*measure.fraction(units.hands)))
            rows, slots = units.codes[kept], self.strata
            if layout.paired:
                return self._crossover(top, bottom, slots[kept], rows, in_first[kept])
            return stratified_samples(
                top, bottom, slots[kept], layout.owners[rows], in_first[kept], self.blocks is not None
            )
        takes_turns = layout.within_units and self.match.alignment is Alignment.NUMBER
        if not layout.opponents and not takes_turns:  # the two sides of a table play the same hands in any case
            kept = largest_complete_block(slots, units.codes, in_first)
        values = self.values_over(kept, measure)
        if takes_turns and not layout.opponents:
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

    def values_over(self, kept: np.ndarray, measure: Measure) -> np.ndarray:
        values = np.full(len(self.units.labels), np.nan)
        if kept.any():
            block = Units(self.units.hands[kept], list(self.units.labels))
            values[self.units.codes[kept][block.first_rows]] = block.values(measure)
        return values

    def _crossover(
        self, top: np.ndarray, bottom: np.ndarray, strata: np.ndarray, rows: np.ndarray, in_first: np.ndarray
    ) -> Samples:
        paired = self.layout.units if self.layout.within_units else self.layout.owners
        return crossover_samples(top, bottom, strata, paired[rows], self.layout.owners[rows], in_first)

    def if_all_had_finished(self, measure: Measure) -> Extremes | None:
        """None if no unfinished hand matters to the measure."""
        if (bounds := hand_bounds(measure, self.units.hands)) is None:
            return _UNBOUNDED if (numbers(self.units.hands, "solved")[self._matched] == 0).any() else None
        if not bounds.is_open[self._matched].any():
            return None

        def with_high_values_in(side: np.ndarray) -> Samples:
            top = np.where(side, bounds.high, bounds.low)
            return self.samples(replace(measure, fraction=lambda hands: (top, bounds.bottom)))

        return with_high_values_in(~self._in_first), with_high_values_in(self._in_first)

    def if_all_had_stayed(self, measure: Measure, started: pd.Series) -> Extremes:
        """Leavers weigh as much as anyone, by the hands that they did play. For those who played none, the other
        group loses as large a share of its highest values, or of its lowest.
        """
        values = self._each_alike(measure)
        side = pd.Index(self.pair).get_indexer(self.units.labels["group"])

        def without_extremes(sign: int) -> Samples:
            scores = values * np.where(side == 0, sign, -sign)
            kept = without_the_highest(scores, side, started[list(self.pair)].to_numpy())
            return self.layout.samples(np.where(kept, values, np.nan), *self.pair)

        return without_extremes(1), without_extremes(-1)

    def _each_alike(self, measure: Measure) -> np.ndarray:
        """Each unit's value, without what it owes to the hands that it happened to play."""
        units, slots = self.units, self.match.slots
        if measure.fraction is None:
            return self.values_over(largest_complete_block(slots, units.codes, self._in_first), measure)
        top, bottom = np.broadcast_arrays(*measure.fraction(units.hands))
        kept = self._matched & ~np.isnan(top) & (bottom > 0)
        top, bottom, rows = top[kept], bottom[kept], units.codes[kept]
        effects = HandEffects(top / bottom, bottom, slots[kept], rows, np.zeros(len(rows), int)).of_each()
        return ratio(*(np.bincount(rows, part, len(units.labels)) for part in (top - bottom * effects, bottom)))
