"""One value of a measure for each unit and cell of an ANOVA: plain, or with each hand's own effect taken out."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from analysis.arrays import ratio
from analysis.comparing.measures import Measure, Units
from analysis.comparing.messages import Caveat
from analysis.comparing.methods.factorial.design import Factorial
from analysis.groups import plural
from analysis.messages import Message
from analysis.stats.missing.hand_effects import HandEffects
from sim.support.caller import option
from sim.support.errors import InputError, first_few, quoted

_MEND = "Merge levels, or leave out a factor."


def units_of(wide: pd.DataFrame) -> pd.Index:
    """Return the unit of each row of a wide table of `CellValues`."""
    return wide.index.get_level_values(0)


def between_cells_of(wide: pd.DataFrame) -> np.ndarray:
    """Return the number of the between-cell of each row of a wide table of `CellValues`."""
    return wide.index.get_level_values(1).to_numpy(int)


@dataclass(repr=False)
class CellValues:
    """A measure's values as wide tables, with a row for each unit and a column for each within-cell.

    The rows are indexed by the unit and its between-cell.
    """

    design: Factorial
    name: str
    measure: Measure
    hands: pd.DataFrame  # each with its unit, its `_cell` and its `_stratum`
    left_out: frozenset[str] = frozenset()  # units

    @cached_property
    def _everyone(self) -> pd.DataFrame:
        """The wide table of all units, with NaN where one has no value."""
        unit = self.design.study.game.unit
        unit_in_cell = Units(self.hands, [unit, "_cell"])
        between_cell, within_cell = divmod(unit_in_cell.labels["_cell"].to_numpy(), self.design.width)
        rows, index = pd.MultiIndex.from_arrays([unit_in_cell.labels[unit], between_cell]).factorize()
        table = np.full((len(index), self.design.width), np.nan)
        table[rows, within_cell] = unit_in_cell.values(self.measure)
        return pd.DataFrame(table, index)

    @cached_property
    def plain(self) -> pd.DataFrame:
        """The wide table of the units that have a value in all their cells, and are not `left_out`."""
        complete = self._everyone.dropna()
        return complete[~units_of(complete).isin(self.left_out)]

    def lacking(self) -> list[Message]:
        """Say who is left out for lack of a value. If that leaves too few for an ANOVA, raise an error."""
        design = self.design
        if self._everyone.isna().all(axis=None):
            raise InputError(f"The log does not give the measure {quoted(self.name)}. Choose another.")
        found = []
        within_levels = [design.grid.levels[factor] for factor in design.within]
        for within_cell, levels in enumerate(product(*within_levels)):
            label = ":".join(levels)
            is_missing = self._everyone[within_cell].isna()
            if is_missing.all():
                raise InputError(f"The cell {quoted(label)} is empty, so there is no ANOVA of {self.name}. {_MEND}")
            if is_missing.any():
                people = units_of(self._everyone[is_missing]).tolist()
                caveat = Caveat.LACKS_A_LEVEL(
                    count=len(people),
                    people=people,
                    measure=self.name,
                    level=label or "the compared hands",
                    units=plural(design.study.game.unit),
                )
                found.append(caveat)
        self._require_enough_in_each_cell()
        return found

    def _require_enough_in_each_cell(self) -> None:
        design = self.design
        cell = between_cells_of(self.plain)
        empty = [quoted(label) for at, label in enumerate(design.between_cells) if at not in cell]
        if empty:
            played_cells = (self.hands["_cell"] // design.width).nunique()
            if played_cells == len(design.between_cells) and not self.left_out:
                raise InputError(
                    f"Nobody in the cell {first_few(empty, 6)} has a value of {self.name}, as when no hand was solved. "
                    "Analyse completion, or another measure."
                )
            raise InputError(f"The cell {first_few(empty, 6)} is empty, so the ANOVA is not defined. {_MEND}")
        if len(cell) == len(design.between_cells):
            raise InputError(f"Each cell has only one {design.study.game.unit}, so its spread is unknown. {_MEND}")

    def by_owner(self, wide: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Return the values that are tested, [owner, within-cell], and each owner's between-cell.

        An owner is a unit, or if there are clusters, a cluster with the mean of its units.
        """
        study = self.design.study
        if study.clusters is not None:
            wide = wide.groupby([self.owners(wide), between_cells_of(wide)], sort=False).mean()
            clusters = wide.index.get_level_values(0)
            in_several_cells = clusters[clusters.duplicated()]
            if len(in_several_cells):
                raise InputError(
                    f"The {study.unit} {quoted(in_several_cells[0])} has people of several cells, so it did not "
                    f"get one treatment. Use a model with (1 | {study.unit}), through {option('--formula')}. If "
                    f"people can be taken as independent, use {option('--cluster none')}."
                )
        return wide.to_numpy(), between_cells_of(wide)

    def owners(self, wide: pd.DataFrame) -> np.ndarray:
        """Return the label of each row's owner."""
        clusters = self.design.study.clusters
        return np.asarray(units_of(wide) if clusters is None else clusters.reindex(units_of(wide)))

    @cached_property
    def _hand_effects(self) -> tuple[HandEffects, np.ndarray]:
        """The fit of an effect for each stratum, and where each hand of that fit counts in ``plain.ravel()``."""
        design = self.design
        top, bottom = self.measure.parts(self.hands)
        row = units_of(self.plain).get_indexer(self.hands[design.study.game.unit])
        kept = (row >= 0) & ~np.isnan(top) & (bottom > 0)
        row = row[kept]
        cell = self.hands["_cell"].to_numpy()[kept]
        stratum = self.hands["_stratum"].to_numpy()[kept]
        fit = HandEffects(top[kept] / bottom[kept], bottom[kept], stratum, row, cell)
        return fit, row * design.width + cell % design.width

    def _without(self, effects: np.ndarray) -> np.ndarray:
        """Take from each value of `plain` the weighted mean of its own hands' `effects`."""
        fit, places = self._hand_effects
        due_to_hands = ratio(np.bincount(places, fit.weights * effects), np.bincount(places, fit.weights))
        return self.plain.to_numpy() - due_to_hands.reshape(self.plain.shape)

    @cached_property
    def on_same_hands(self) -> pd.DataFrame:
        """The wide table `plain`, as if everyone had played equally hard hands."""
        fit, _ = self._hand_effects
        return pd.DataFrame(self._without(fit.of_each()), self.plain.index)

    def means_without_each(self) -> np.ndarray:
        """Return [owner, between-cell, within-cell]: the cell means of `on_same_hands` without each owner in turn.

        The hands' effects are estimated anew each time, so that this jackknife includes their uncertainty.
        """
        fit, _ = self._hand_effects
        cell = between_cells_of(self.plain)
        owner = pd.factorize(self.owners(self.plain))[0]
        # Each owner counts alike in its cell's mean, and each unit alike in its owner's.
        is_in_cell = cell == np.arange(cell.max() + 1)[:, None]  # [between-cell, unit]
        weights = is_in_cell / np.bincount(owner)[owner]
        owner_of_hand = owner[fit.unit]
        hands_by_owner = pd.Series(owner_of_hand).groupby(owner_of_hand).indices
        means = []
        for left_out, own_hands in hands_by_owner.items():
            values = self._without(fit.of_each(without=own_hands))
            others = weights * (owner != left_out)
            totals = others.sum(axis=1, keepdims=True)
            means.append(others @ values / np.where(totals > 0, totals, 1))
        return np.array(means)
