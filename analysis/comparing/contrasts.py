"""What a claim compares with what: weights on the cells of some factors. The guards look at nothing else of it.

For example, the factors group (red, blue) and phase (training, test) cross in four cells. Their interaction has the
weights 1, -1, -1, 1. People stay in one group, so red and blue are the two between-cells.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from analysis.comparing.measures import Measure
from analysis.comparing.study.matching import UNMATCHED, Alignment, Match
from analysis.comparing.study.study import Study

_ZERO = 1e-9  # a weight this small, beside the largest, is rounding error


@dataclass(repr=False, eq=False)
class Crossing:
    """Some hands in the cells of some factors. Cells are numbered with the last factor changing fastest."""

    study: Study
    hands: pd.DataFrame
    factors: Mapping[str, pd.Series]  # categories, for every hand of the study
    uncounted_sittings: Mapping[str, str] = field(default_factory=dict)  # by factor, a column of sittings within it
    matches: dict[tuple[int, int], Match] = field(default_factory=dict)  # of two cells, as far as they are known

    @property
    def shape(self) -> list[int]:
        """The number of levels of each factor."""
        return [len(factor.cat.categories) for factor in self.factors.values()]

    @property
    def size(self) -> int:
        """The number of cells."""
        return int(np.prod(self.shape))

    @cached_property
    def within(self) -> list[str]:
        """The factors that change within people."""
        owners = self.hands[self.study.owner]
        found = []
        for name, factor in self.factors.items():
            levels_of_each = factor[self.hands.index].groupby(owners).nunique()
            if levels_of_each.max() > 1:
                found.append(name)
        return found

    @cached_property
    def cell(self) -> np.ndarray:
        """The cell of every hand of the study, or -1 for one that lacks a level."""
        return self._cells(self.factors)

    @cached_property
    def between_cell(self) -> np.ndarray:
        """The same as `cell`, over only the factors that are the same in all of a person's hands."""
        return self._cells([name for name in self.factors if name not in self.within])

    def _cells(self, names: Collection[str]) -> np.ndarray:
        cells = np.zeros(len(self.study.hands), int)
        for name in names:
            factor = self.factors[name]
            level = factor.cat.codes.to_numpy(int)
            lacks_a_level = (cells < 0) | (level < 0)
            cells = np.where(lacks_a_level, -1, cells * len(factor.cat.categories) + level)
        return cells

    def match(self, a: int, b: int) -> Match:
        """Find how the hands of two cells correspond."""
        if (a, b) not in self.matches:
            cell = self.cell[self.hands.index]
            as_groups = self.hands.assign(group=np.where(cell == a, "a", "b"))
            hands = as_groups[(cell == a) | (cell == b)]
            if hands["group"].nunique() < 2:  # a cell is empty
                return Match(np.full(len(hands), UNMATCHED), Alignment.NUMBER, 0, False)
            self.matches[a, b] = self.study.match(hands, groups=["a", "b"])["a", "b"]
        return self.matches[a, b]

    def lines(self) -> Iterator[tuple[str, np.ndarray]]:
        """Yield each set of cells that differ in only one factor, with the name of that factor."""
        numbers = np.arange(self.size).reshape(self.shape)
        for axis, name in enumerate(self.factors):
            for line in np.moveaxis(numbers, axis, -1).reshape(-1, self.shape[axis]):
                yield name, line


class Link(NamedTuple):
    """Two cells that differ in one factor, and how their hands correspond."""

    a: int
    b: int
    factor: str
    match: Match


@dataclass(repr=False, eq=False)
class Contrast:
    """Weights on the cells of a crossing, and the measure whose means they weigh."""

    crossing: Crossing
    weights: np.ndarray  # [row, cell]; a claim with several rows says that one of them is not 0
    measure: Measure
    held_constant: Collection[str] = ()  # of "training" and "study": the method compares only people who share it
    skips_unlike_deals: bool = False  # the method uses only the hands in which the cells were dealt alike

    @property
    def study(self) -> Study:
        return self.crossing.study

    @cached_property
    def used(self) -> np.ndarray:
        """For each cell, whether it has any weight."""
        largest = np.abs(self.weights).max(axis=0)
        return largest > _ZERO * largest.max()

    @cached_property
    def links(self) -> list[Link]:
        """In each line of the crossing, the links from the first used cell to each other used one."""
        found = []
        for factor, line in self.crossing.lines():
            cells = line[self.used[line]].tolist()
            for other in cells[1:]:
                found.append(Link(cells[0], other, factor, self.crossing.match(cells[0], other)))
        return found

    def cancels(self, alike: Collection[tuple[int, int]]) -> bool:
        """Say whether a nuisance, such as how hard the deals were, drops out of the contrast.

        `alike` lists the pairs of cells in which the nuisance is the same. They join the cells into sets, and it drops
        out if the weights sum to 0 within each set.
        """
        set_of_cell = _joined_sets(self.crossing.size, tuple(alike))
        sums = [np.bincount(set_of_cell, row) for row in self.weights]
        return bool(np.abs(sums).max() <= _ZERO * np.abs(self.weights).max())

    @cached_property
    def between_people(self) -> np.ndarray:
        """The differences between people that are part of the contrast, as [row, between-cell]. There may be none."""
        crossing = self.crossing
        by_factor = self.weights.reshape(-1, *crossing.shape)  # [row, first factor, second factor, ...]
        between_axes = [axis for axis, name in enumerate(crossing.factors, 1) if name not in crossing.within]
        between_cells = int(np.prod([by_factor.shape[axis] for axis in between_axes]))
        # With the between factors last, each row and within-cell becomes a row of its own.
        rows = np.moveaxis(by_factor, between_axes, range(-len(between_axes), 0)).reshape(-1, between_cells)
        sizes = np.abs(rows).sum(axis=1)
        has_weights = sizes > _ZERO * sizes.max()
        is_a_difference = np.abs(rows.sum(axis=1)) <= _ZERO * sizes
        return rows[has_weights & is_a_difference]

    @property
    def opposed_cells(self) -> np.ndarray:
        """The numbers of the between-cells that are set against others."""
        return np.flatnonzero(np.abs(self.between_people).sum(axis=0) > _ZERO)

    @cached_property
    def sides(self) -> pd.Series:
        """The between-cell of each unit in the `opposed_cells`, also of those who left or were excluded."""
        study = self.study
        cell = self.crossing.between_cell
        hands = pd.DataFrame({"unit": study.hands[study.game.unit], "cell": cell})
        sides = hands[np.isin(cell, self.opposed_cells)].drop_duplicates()
        # A table may hold people of two groups, and is then on neither side.
        return sides.drop_duplicates("unit", keep=False).set_index("unit")["cell"]


@lru_cache
def _joined_sets(cells: int, alike: tuple[tuple[int, int], ...]) -> np.ndarray:
    """A number for each cell, which it shares with those that are joined to it, directly or through others."""
    joined = np.zeros((cells, cells), bool)
    for a, b in alike:
        joined[a, b] = True
    return connected_components(joined, directed=False)[1]


def of_groups(study: Study, hands: pd.DataFrame, matches: Mapping[tuple[str, str], Match]) -> Crossing:
    """Make the crossing whose cells are the study's groups. `matches` has those pairs that are matched already."""
    groups = pd.Index(study.groups)
    codes = groups.get_indexer(study.hands["group"])
    factor = pd.Series(pd.Categorical.from_codes(codes, groups))
    by_cells = {(groups.get_loc(a), groups.get_loc(b)): match for (a, b), match in matches.items()}
    return Crossing(study, hands, {study.plan.by or "group": factor}, matches=by_cells)
