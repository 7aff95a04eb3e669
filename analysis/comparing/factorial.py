"""The cells of a study with between and within factors, and which of them the deals allow to be compared."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from analysis.comparing.cells import Grid
from analysis.comparing.matching import Alignment, Match, hand_numbers
from analysis.comparing.messages import Obstacle
from analysis.comparing.study import Study
from sim.support.caller import option
from sim.support.errors import InputError, first_few, quoted

MOST_CELLS = 200


@dataclass(repr=False)
class Factorial:
    study: Study
    grid: Grid
    between: list[str]
    within: list[str]
    hands: pd.DataFrame  # with the number of each one's `_cell`

    @classmethod
    def of(cls, study: Study) -> "Factorial":
        between, within = study.plan.between or [], study.plan.within or []
        factors = pd.DataFrame({name: study.grouping.factors[name] for name in [*between, *within]})
        factors = factors[study.selection.compared].dropna()
        factors = factors.assign(**{name: factor.cat.remove_unused_categories() for name, factor in factors.items()})
        grid, hands = (
            Grid({str(name): list(f.cat.categories) for name, f in factors.items()}),
            study.hands.loc[factors.index],
        )
        for name, levels in grid.levels.items():
            if len(levels) < 2:
                raise InputError(
                    f"The factor {quoted(name)} has only the level {quoted(first_few(levels))} in the compared hands. "
                    f"Leave it out, or choose other hands with {option('--phase')}."
                )
            if name in within and factors[name].groupby(hands[study.game.unit]).nunique().max() < 2:
                raise InputError(f"The factor {quoted(name)} changes within no {study.game.unit}. Give it as between.")
        if np.prod(grid.shape) > MOST_CELLS:
            raise InputError(
                f"The design has {np.prod(grid.shape):,} cells, over the limit of {MOST_CELLS}. Use fewer."
            )
        cell = np.ravel_multi_index([factor.cat.codes for _, factor in factors.items()], grid.shape)
        return cls(study, grid, between, within, hands.assign(_cell=cell))

    @property
    def width(self) -> int:
        """The number of cells that each unit has."""
        return int(np.prod(self.grid.shape[len(self.between) :]))

    @cached_property
    def _matches(self) -> list[tuple[int, int, str, Match]]:
        """Of each two cells that differ in one factor."""
        numbers, found = np.arange(len(self.grid.cells)).reshape(self.grid.shape), []
        for axis, name in enumerate(self.grid.levels):
            for line in np.moveaxis(numbers, axis, -1).reshape(-1, self.grid.shape[axis]):
                hands = self.hands[self.hands["_cell"].isin(line)]
                matches = self.study.match(hands.assign(group=hands["_cell"].astype(str)), groups=list(map(str, line)))
                found += [(int(a), int(b), name, match) for (a, b), match in matches.items()]
        return found

    def _sets_of_cells(self, same_rules: bool) -> np.ndarray:
        alike = np.zeros((len(self.grid.cells),) * 2, bool)
        for a, b, _, match in self._matches:
            alike[a, b] = match.found and not match.other_deals and not (same_rules and match.other_rules)
        return connected_components(alike, directed=False)[1]

    @cached_property
    def _dealt_alike(self) -> np.ndarray:
        """For each cell, the number of the set of cells that had the same deals, or deals drawn alike."""
        return self._sets_of_cells(same_rules=False)

    @cached_property
    def _dealt_and_ruled_alike(self) -> np.ndarray:
        return self._sets_of_cells(same_rules=True)

    def obstacle(self, weights: np.ndarray, across_rules: bool) -> Obstacle | None:
        """The deals cancel out of a contrast only if its weights sum to 0 among cells that were dealt alike."""

        def cancels(sets: np.ndarray) -> bool:
            sums = [np.bincount(sets, row) for row in np.atleast_2d(weights)]
            return bool(np.abs(sums).max() <= 1e-9 * np.abs(weights).max())

        if not cancels(self._dealt_alike):
            return Obstacle.UNLIKE_CELLS
        return None if across_rules or cancels(self._dealt_and_ruled_alike) else Obstacle.OTHER_RULES

    def spans_other_deals(self, weights: np.ndarray) -> bool:
        """Whether a contrast sets a difference on some deals against that on others. Groups that merely find
        different deals hard would show one.
        """
        rows, sets = np.atleast_2d(weights).reshape(-1, *self.grid.shape), self._dealt_alike.reshape(self.grid.shape)
        used = np.abs(rows).max(axis=0) > 1e-9
        return any(
            np.allclose(rows.sum(axis=axis + 1), 0)
            and (np.where(used, sets, -1).max(axis=axis) > np.where(used, sets, sets.size).min(axis=axis)).any()
            for axis in range(sets.ndim)
        )

    @property
    def uneven(self) -> bool:
        return any(match.found and not match.even for *_, match in self._matches)

    @property
    def varied_order(self) -> bool:
        """Whether a within factor fell on different hands for different people."""
        by_number = [name for *_, name, match in self._matches if match.found and match.alignment is Alignment.NUMBER]
        return self.study.game.unit == "participant" and not set(by_number).isdisjoint(self.within)

    @cached_property
    def strata(self) -> np.ndarray:
        """Hands with one number, and with one deal unless each person had their own."""
        number, deal = hand_numbers(self.hands, self.study.game.unit), pd.factorize(self.hands["deal"])[0]
        is_listed = pd.Series(deal).groupby(number).transform("nunique") <= len(self.grid.cells) // self.width
        return pd.factorize(number * (len(deal) + 2) + np.where(is_listed, deal + 1, 0))[0]
