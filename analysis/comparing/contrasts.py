"""What a claim compares with what: weights on the cells of some factors. The guards look at nothing else of it."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from analysis.comparing.measures import Measure
from analysis.comparing.study.matching import UNMATCHED, Alignment, Match
from analysis.comparing.study.study import Study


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
        return [len(factor.cat.categories) for factor in self.factors.values()]

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))

    @cached_property
    def within(self) -> list[str]:
        """The factors that change within people."""
        people, rows = self.hands[self.study.owner], self.hands.index
        return [name for name, factor in self.factors.items() if factor[rows].groupby(people).nunique().max() > 1]

    def _cells(self, names: Collection[str]) -> np.ndarray:
        cells = np.zeros(len(self.study.hands), int)
        for name in names:
            codes = self.factors[name].cat.codes.to_numpy(int)
            cells = np.where((cells < 0) | (codes < 0), -1, cells * len(self.factors[name].cat.categories) + codes)
        return cells

    @cached_property
    def cell(self) -> np.ndarray:
        """For every hand of the study; -1 for one that lacks a level."""
        return self._cells(self.factors)

    @cached_property
    def between_cell(self) -> np.ndarray:
        """As `cell`, over only the factors that are the same in all of a person's hands."""
        return self._cells([name for name in self.factors if name not in self.within])

    def match(self, a: int, b: int) -> Match:
        if (a, b) not in self.matches:
            cell = self.cell[self.hands.index]
            hands = self.hands.assign(group=np.where(cell == a, "a", "b"))[(cell == a) | (cell == b)]
            if hands["group"].nunique() < 2:
                return Match(np.full(len(hands), UNMATCHED), Alignment.NUMBER, 0, False)
            self.matches[a, b] = self.study.match(hands, groups=["a", "b"])["a", "b"]
        return self.matches[a, b]

    def lines(self) -> Iterator[tuple[str, np.ndarray]]:
        """Each set of cells that differ in only one factor, with that factor."""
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
        """For each cell, whether it counts."""
        return np.abs(self.weights).max(axis=0) > 1e-9 * np.abs(self.weights).max()

    @cached_property
    def links(self) -> list[Link]:
        found = []
        for factor, line in self.crossing.lines():
            first, *others = line[self.used[line]].tolist() or [0]
            found += [Link(first, other, factor, self.crossing.match(first, other)) for other in others]
        return found

    def cancels(self, alike: Collection[tuple[int, int]]) -> bool:
        """Whether something that is the same in each two cells of `alike`, and in no others, drops out."""
        joined = np.zeros((self.crossing.size,) * 2, bool)
        for a, b in alike:
            joined[a, b] = True
        sets = connected_components(joined, directed=False)[1]
        sums = [np.bincount(sets, row) for row in self.weights]
        return bool(np.abs(sums).max() <= 1e-9 * np.abs(self.weights).max())

    @cached_property
    def between_people(self) -> np.ndarray:
        """[row, between-cell]: the differences between people that are part of it. There may be none."""
        crossing = self.crossing
        axes = [1 + at for at, name in enumerate(crossing.factors) if name not in crossing.within]
        by_factor = np.moveaxis(self.weights.reshape(-1, *crossing.shape), axes, range(-len(axes), 0))
        rows = by_factor.reshape(-1, int(np.prod([crossing.shape[axis - 1] for axis in axes])))
        sizes = np.abs(rows).sum(axis=1)
        return rows[(sizes > 1e-9 * sizes.max()) & (np.abs(rows.sum(axis=1)) <= 1e-9 * sizes)]

    @cached_property
    def sides(self) -> pd.Series:
        """By unit, also for those who left or were excluded: the between-cell, if that is set against another."""
        study, cell = self.study, self.crossing.between_cell
        counts = np.isin(cell, np.flatnonzero(np.abs(self.between_people).sum(axis=0) > 1e-9))
        sides = pd.DataFrame({"unit": study.hands[study.game.unit], "cell": cell})[counts].drop_duplicates()
        return sides.drop_duplicates("unit", keep=False).set_index("unit")["cell"]  # a table may hold two groups


def of_groups(study: Study, hands: pd.DataFrame, matches: Mapping[tuple[str, str], Match]) -> Crossing:
    groups = pd.Index(study.groups)
    factor = pd.Series(pd.Categorical.from_codes(groups.get_indexer(study.hands["group"]), groups))
    known = {(groups.get_loc(a), groups.get_loc(b)): match for (a, b), match in matches.items()}
    return Crossing(study, hands, {study.plan.by or "group": factor}, matches=known)
