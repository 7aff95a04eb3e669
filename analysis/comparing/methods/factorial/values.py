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


@dataclass(repr=False)
class CellValues:
    """Its tables have a row for each unit that has a value in all its cells, and a column for each within-cell."""

    design: Factorial
    name: str
    measure: Measure
    hands: pd.DataFrame  # each with its unit, its `_cell` and its `_stratum`
    left_out: frozenset[str] = frozenset()  # units

    @cached_property
    def _units(self) -> Units:
        return Units(self.hands, [self.design.study.game.unit, "_cell"])

    @cached_property
    def _everyone(self) -> pd.DataFrame:
        """Indexed by the unit and its between-cell."""
        labels, values = self._units.labels, self._units.values(self.measure)
        outer, inner = divmod(labels["_cell"].to_numpy(), self.design.width)
        rows, owners = pd.MultiIndex.from_arrays([labels.iloc[:, 0], outer]).factorize()
        table = np.full((len(owners), self.design.width), np.nan)
        table[rows, inner] = values
        return pd.DataFrame(table, owners)

    @cached_property
    def plain(self) -> pd.DataFrame:
        complete = self._everyone.dropna()
        return complete[~complete.index.get_level_values(0).isin(self.left_out)]

    def lacking(self) -> list[Message]:
        """Who is left out for lack of a value. Where that leaves too few for an ANOVA, it is an error."""
        design, unit, found = self.design, self.design.study.game.unit, []
        if self._everyone.isna().all(axis=None):
            raise InputError(f"The log does not give the measure {quoted(self.name)}. Choose another.")
        within_cells = map(":".join, product(*(design.grid.levels[factor] for factor in design.within)))
        for label, (_, column) in zip(within_cells, self._everyone.items()):
            if column.isna().all():
                raise InputError(f"The cell {quoted(label)} is empty, so there is no ANOVA of {self.name}. {_MEND}")
            if names := column.index[column.isna()].get_level_values(0).tolist():
                facts = {"measure": self.name, "level": label or "the compared hands", "units": plural(unit)}
                found.append(Caveat.LACKS_A_LEVEL(count=len(names), people=names, **facts))
        cell = self.plain.index.get_level_values(1)
        if empty := [quoted(label) for at, label in enumerate(design.between_cells) if at not in cell]:
            played = self.hands["_cell"] // design.width
            if played.nunique() == len(design.between_cells) and not self.left_out:
                raise InputError(
                    f"Nobody in the cell {first_few(empty, 6)} has a value of {self.name}, as when no hand was solved. "
                    "Analyse completion, or another measure."
                )
            raise InputError(f"The cell {first_few(empty, 6)} is empty, so the ANOVA is not defined. {_MEND}")
        if len(cell) == len(design.between_cells):
            raise InputError(f"Each cell has only one {unit}, so its spread is unknown. {_MEND}")
        return found

    def by_owner(self, wide: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The values that are tested, which with clusters are their means; and each row's between-cell."""
        study = self.design.study
        if study.clusters is not None:
            wide = wide.groupby([self.owners(wide), wide.index.get_level_values(1)], sort=False).mean()
            if (split := wide.index.get_level_values(0).duplicated()).any():
                raise InputError(
                    f"The {study.unit} {quoted(wide.index[split][0][0])} has people of several cells, so it did not "
                    f"get one treatment. Use a model with (1 | {study.unit}), through {option('--formula')}. If "
                    f"people can be taken as independent, use {option('--cluster none')}."
                )
        return wide.to_numpy(), wide.index.get_level_values(1).to_numpy(int)

    def owners(self, wide: pd.DataFrame) -> np.ndarray:
        units, clusters = wide.index.get_level_values(0), self.design.study.clusters
        return np.asarray(units if clusters is None else clusters.reindex(units))

    @cached_property
    def _hand_effects(self) -> tuple[HandEffects, np.ndarray]:
        """The fit, and the place of each of its hands among the flattened values of `plain`."""
        design, hands = self.design, self.hands
        top, bottom = self.measure.parts(hands)
        row = self.plain.index.get_level_values(0).get_indexer(hands[design.study.game.unit])
        kept, cell = (row >= 0) & ~np.isnan(top) & (bottom > 0), hands["_cell"].to_numpy()
        fit = HandEffects(
            top[kept] / bottom[kept], bottom[kept], hands["_stratum"].to_numpy()[kept], row[kept], cell[kept]
        )
        return fit, (row * design.width + cell % design.width)[kept]

    def _less(self, effects: np.ndarray) -> np.ndarray:
        fit, places = self._hand_effects
        owed = ratio(np.bincount(places, fit.weights * effects), np.bincount(places, fit.weights))
        return self.plain.to_numpy() - owed.reshape(self.plain.shape)

    @cached_property
    def on_same_hands(self) -> pd.DataFrame:
        return pd.DataFrame(self._less(self._hand_effects[0].of_each()), self.plain.index)

    def means_without_each(self) -> np.ndarray:
        """The jackknife of the cell means of `on_same_hands`, with the hands' effects estimated anew each time."""
        (fit, _), cell = self._hand_effects, self.plain.index.get_level_values(1).to_numpy(int)
        owner = pd.factorize(self.owners(self.plain))[0]
        # Each owner counts alike in its cell's mean, and each unit alike in its owner's.
        weights = (cell == np.arange(cell.max() + 1)[:, None]) / np.bincount(owner)[owner]
        means = []
        for at, entries in pd.Series(owner[fit.unit]).groupby(owner[fit.unit]).indices.items():
            others = weights * (owner != at)
            totals = others.sum(axis=1, keepdims=True)
            means.append(others @ self._less(fit.of_each(without=entries)) / np.where(totals > 0, totals, 1))
        return np.array(means)
