"""Whether an effect of an ANOVA could come from unfinished hands, from who left, or from the luck of the deals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.arrays import numbers
from analysis.comparing.factorial.values import CellValues
from analysis.comparing.measures import Units
from analysis.comparing.messages import Doubt
from analysis.comparing.worst_case import hand_bounds, without_the_highest
from analysis.stats.samples import ALPHA
from analysis.stats.welch_james import UnpooledCells


@dataclass(repr=False)
class AnovaDoubts:
    values: CellValues
    means: np.ndarray  # of the cells, as they were tested
    on_same_hands: bool

    def about(self, weights: np.ndarray, p: float) -> Doubt | None:
        """`weights` has a row for each contrast of the effect."""
        weights = np.atleast_2d(weights)
        direction = weights.T @ (weights @ self.means.ravel())  # the contrast in which the effect shows
        is_open = self._if_finished is not None and self._completion_differs(weights)
        if is_open and not self._holds(self._if_all_had_finished(direction), weights, direction):
            return Doubt.UNFINISHED
        if not p < ALPHA:
            return None
        design = self.values.design
        if design.study.leaving_differs and not self._holds(self._if_all_had_stayed(direction), weights, direction):
            return Doubt.LEAVERS
        if design.spans_other_deals(weights) and not self._holds_over_hands(weights):
            return Doubt.DEALS
        return None

    def _tested(self, values: CellValues) -> pd.DataFrame:
        return values.on_same_hands if self.on_same_hands else values.plain

    def _cells(self, wide: pd.DataFrame) -> UnpooledCells | None:
        values, cell = self.values.by_owner(wide)
        is_whole = len(np.unique(cell)) == len(self.values.design.between_cells)
        return UnpooledCells(values, cell, *self.values.design.shapes) if is_whole else None

    def _holds(self, wide: pd.DataFrame, weights: np.ndarray, direction: np.ndarray) -> bool:
        cells = self._cells(wide)
        return cells is not None and direction @ cells.means.ravel() > 0 and _shows(cells, weights)

    @cached_property
    def _if_finished(self) -> list[pd.DataFrame] | None:
        """The values with each unfinished hand at its lowest, and at its highest. None if there is no such hand."""
        values, design = self.values, self.values.design
        if (bounds := hand_bounds(values.measure, design.hands)) is None:
            return [values.plain.iloc[:0]] * 2 if (numbers(design.hands, "solved") == 0)[design.played].any() else None
        if not bounds.is_open[design.played].any():
            return None
        bottom = np.where(design.played, bounds.bottom, np.nan)
        return [self._tested(values.of_fraction(top, bottom)) for top in (bounds.low, bounds.high)]

    @cached_property
    def _completion(self) -> UnpooledCells | None:
        return self._cells(self.values.of_fraction(*self.values.design.completion).plain)

    def _completion_differs(self, weights: np.ndarray) -> bool:
        """In the effect itself, or between the levels of one of its factors."""
        hypotheses = [weights, *self.values.design.main_effects_in(weights)]
        return self._completion is None or any(_shows(self._completion, rows) for rows in hypotheses)

    def _if_all_had_finished(self, direction: np.ndarray) -> pd.DataFrame:
        assert self._if_finished is not None
        low, high = self._if_finished
        return low.where(direction.reshape(self.means.shape)[low.index.get_level_values(1).astype(int)] > 0, high)

    def _if_all_had_stayed(self, direction: np.ndarray) -> pd.DataFrame:
        wide = self._tested(self.values)
        cell, weights = wide.index.get_level_values(1).to_numpy(int), direction.reshape(self.means.shape)
        counts = np.abs(weights).max(axis=1) > 1e-9 * np.abs(weights).max()
        scores, side = (wide.to_numpy() * weights[cell]).sum(axis=1), np.where(counts, counts.cumsum() - 1, -1)[cell]
        return wide[without_the_highest(scores, side, self.values.design.started[counts]) | (side < 0)]

    def _holds_over_hands(self, weights: np.ndarray) -> bool:
        """The analysis by items: hands take the place of people, so between and within factors change places."""
        design, measure = self.values.design, self.values.measure
        if measure.fraction is None:
            return False
        outer, inner = divmod(design.hands["_cell"].to_numpy(), design.width)
        hands = Units(design.hands.assign(_outer=outer, _inner=inner, _at=design.places), ["_inner", "_at", "_outer"])
        table = pd.Series(hands.values(measure), pd.MultiIndex.from_frame(hands.labels)).unstack().dropna()
        cell = table.index.get_level_values(0).to_numpy(int)
        if len(np.unique(cell)) < design.width:
            return False
        swapped = weights.reshape(-1, *self.means.shape).transpose(0, 2, 1).reshape(weights.shape)
        return _shows(UnpooledCells(table.to_numpy(), cell, *design.shapes[::-1]), swapped)


def _shows(cells: UnpooledCells, weights: np.ndarray) -> bool:
    """Values without any spread show whatever difference they have, if each cell has several."""
    if "p" in (row := cells.joint_test(weights)):
        return bool(row["p"] < ALPHA)
    return cells.sizes.min() > 1 and not np.allclose(weights @ cells.means.ravel(), 0)
