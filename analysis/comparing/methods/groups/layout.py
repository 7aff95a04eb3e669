"""What is independent of what: units in groups, in pairs, or in clusters."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import ratio
from analysis.groups import singular
from analysis.stats.basics.level import Level
from analysis.stats.basics.samples import Samples
from sim.support.caller import option
from sim.support.errors import InputError, quoted


@dataclass
class Layout:
    """For a table with a row for each unit and group. An owner is what a test counts: the unit, or its cluster."""

    rows: dict[str, np.ndarray]  # of each group
    units: np.ndarray  # for each row
    owners: np.ndarray  # for each row
    owner: str  # what an owner is called
    clustered: bool
    paired: bool  # owners have rows in several groups
    within_units: bool  # and so have units
    opponents: bool  # the pairs played against each other, and so played the same hands
    level: Level

    @classmethod
    def of(
        cls, labels: pd.DataFrame, unit: str, groups: Sequence[str], clusters: pd.Series | None, level: Level
    ) -> "Layout":
        """`clusters` has each unit's cluster, and the column's name."""
        member_of, (units, names) = pd.Index(groups).get_indexer(labels["group"]), pd.factorize(labels[unit])
        rows = {group: np.flatnonzero(member_of == index) for index, group in enumerate(groups)}
        within_units = len(names) < len(units)
        opponents = within_units and unit == "table"
        if opponents:
            _require_pairs(unit, names, np.bincount(units) > 1, len(groups))
        if clusters is None:
            return cls(rows, units, units, unit, False, within_units, within_units, opponents, level)
        owners, names = pd.factorize(clusters.reindex(labels[unit]))
        shared = np.bincount(np.unique(owners * len(groups) + member_of) // len(groups)) > 1
        if shared.any() and not shared.all() and not within_units:
            raise InputError(
                f"The {singular(str(clusters.name))} {quoted(names[shared.argmax()])} has people of several groups, "
                f"but {quoted(names[shared.argmin()])} of only one, so whole clusters can be neither relabelled nor "
                f"paired. Use a model with (1 | {clusters.name}), through {option('--formula')}. If people can be "
                f"taken as independent, use {option('--cluster none')}."
            )
        return cls(rows, units, owners, str(clusters.name), True, bool(shared.any()), within_units, opponents, level)

    def count(self, group: str) -> int:
        return len(np.unique(self.owners[self.rows[group]]))

    def totals(self, values: np.ndarray, group: str) -> np.ndarray:
        """For each owner; 0 for those of other groups."""
        rows = self.rows[group]
        return np.bincount(self.owners[rows], values[rows], self.owners.max() + 1)

    def means(self, values: np.ndarray, group: str) -> np.ndarray:
        """For each owner; NaN for those without a value in `group`."""
        known = ~np.isnan(values)
        return ratio(self.totals(np.where(known, values, 0), group), self.totals(known, group))

    def samples(self, values: np.ndarray, first: str, second: str) -> Samples:
        if self.within_units and self.clustered:  # a cluster's two means must be of the same people
            seen = (self.units[rows[~np.isnan(values[rows])]] for rows in (self.rows[first], self.rows[second]))
            values = np.where(np.isin(self.units, np.intersect1d(*seen)), values, np.nan)
        return Samples(self.means(values, first), self.means(values, second), self.paired, level=self.level)


def _require_pairs(unit: str, names: pd.Index, shared: np.ndarray, groups: int) -> None:
    if shared.all() and groups == 2:
        return
    example = f"there are {groups} groups"
    if not shared.all():
        example = f"{unit} {names[shared.argmin()]!r} has one group and {names[shared.argmax()]!r} has two"
    raise InputError(
        f"Groups that share a {unit} are compared in pairs, but {example}. "
        f"Analyse one kind of {unit} and two groups at a time, with {option('--groups')} or {option('--exclude')}."
    )
