"""The cells of a study with between and within factors, and on which hands each of them fell."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from analysis.comparing.contrasts import Crossing
from analysis.comparing.methods.factorial.cells import Grid
from analysis.comparing.study.matching import Alignment, Match, hand_numbers
from analysis.comparing.study.sittings import uncounted_sittings
from analysis.comparing.study.study import Study
from analysis.stats.factorial.anova import Cells
from analysis.stats.missing.hand_effects import indicators
from sim.support.caller import option
from sim.support.errors import InputError, first_few, quoted

MOST_CELLS = 200
_NOT_BY_CHANCE = 0.01


@dataclass(repr=False)
class Factorial:
    study: Study
    grid: Grid
    between: list[str]
    within: list[str]
    hands: pd.DataFrame  # with the number of each one's `_cell`
    crossing: Crossing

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
        sittings = uncounted_sittings(study.variables, study.plan, between)
        everywhere = {name: study.grouping.factors[name].cat.set_categories(grid.levels[name]) for name in factors}
        return cls(study, grid, between, within, hands.assign(_cell=cell), Crossing(study, hands, everywhere, sittings))

    @property
    def width(self) -> int:
        """The number of cells that each unit has."""
        return int(np.prod(self.grid.shape[len(self.between) :]))

    @property
    def shapes(self) -> tuple[list[int], list[int]]:
        """The numbers of levels of the between factors, and of the within factors."""
        return self.grid.shape[: len(self.between)], self.grid.shape[len(self.between) :]

    @property
    def between_cells(self) -> list[str]:
        return [":".join(levels[: len(self.between)]) or "all" for levels in self.grid.cells[:: self.width]]

    @property
    def is_classic(self) -> bool:
        return self.study.plan.method == "classic"

    def factors_in(self, weights: np.ndarray) -> list[str]:
        """Those between whose levels a contrast takes differences."""
        rows = np.reshape(weights, (-1, *self.grid.shape))
        return [name for at, name in enumerate(self.grid.levels, 1) if np.allclose(rows.sum(axis=at), 0)]

    @cached_property
    def _numbered(self) -> pd.DataFrame:
        unit, cell = self.hands[self.study.game.unit], self.hands["_cell"]
        number = hand_numbers(self.hands, self.study.game.unit)
        return pd.DataFrame({"unit": unit, "number": number, "cell": cell, "between": cell // self.width})

    @cached_property
    def places(self) -> np.ndarray:
        """Each hand's number, counted from the first of its cell."""
        number = self._numbered["number"]
        return (number - number.groupby(self._numbered["cell"]).transform("min")).to_numpy()

    @cached_property
    def played(self) -> np.ndarray:
        """All hands but those in which someone left."""
        return ~self.study.left_midway[self.hands.index]

    @cached_property
    def _matches(self) -> list[tuple[int, int, str, Match]]:
        """Of each two cells that differ in one factor."""
        return [
            (a, b, name, self.crossing.match(a, b))
            for name, line in self.crossing.lines()
            for a, b in combinations(line.tolist(), 2)
        ]

    @cached_property
    def _dealt_alike(self) -> np.ndarray:
        """For each cell, the number of the set of cells that had the same deals, or deals drawn alike."""
        alike = np.zeros((len(self.grid.cells),) * 2, bool)
        for a, b, _, match in self._matches:
            alike[a, b] = match.found and not match.other_deals
        return connected_components(alike, directed=False)[1]

    @cached_property
    def _played_together(self) -> np.ndarray:
        """As `_dealt_alike`, for cells that share hand numbers, and so a time in the study."""
        played = indicators(self._numbered["cell"].to_numpy()).T @ indicators(pd.factorize(self._numbered["number"])[0])
        return connected_components(played @ played.T, directed=False)[1]

    def spans_other_deals(self, weights: np.ndarray) -> bool:
        """Whether a contrast sets a difference on some deals against that on others. Groups that merely find
        different deals hard would show one.
        """
        rows, sets = np.atleast_2d(weights).reshape(-1, *self.grid.shape), self._dealt_alike.reshape(self.grid.shape)
        used = np.abs(rows).max(axis=0) > 1e-9
        return self.hands["deal"].notna().any() and any(
            np.allclose(rows.sum(axis=axis + 1), 0)
            and (np.where(used, sets, -1).max(axis=axis) > np.where(used, sets, sets.size).min(axis=axis)).any()
            for axis in range(len(self.between), sets.ndim)
        )

    @property
    def uneven(self) -> bool:
        """Whether some units lack a hand that others had in the same cell, or in one that it is compared with."""
        return any(match.found and not match.even for *_, match in self._matches)

    @cached_property
    def incomplete(self) -> list[str]:
        """The units that played fewer hands than others did."""
        counts = self._numbered[self.played].groupby("unit").size().reindex(self._numbered["unit"].unique())
        return counts.index[~(counts >= counts.max())].tolist()

    def needs_same_hands(self, hands: pd.DataFrame) -> bool:
        """Whether a hard or a late hand could pass for an effect in `hands`, which may be the completed ones."""
        if not self.uneven:
            return False
        if hands.groupby(self.study.game.unit).size().nunique() > 1:
            return True
        return self.has_unequal_orders if self.varied_order else not self.incomplete

    @cached_property
    def has_unequal_orders(self) -> bool:
        """Among complete units, unless the orders were equally frequent, or were drawn for each unit."""
        hands = self._numbered[~self._numbered["unit"].isin(self.incomplete)]
        if not self.varied_order or hands["cell"].nunique() < len(self.grid.cells):
            return self.varied_order
        shares = pd.crosstab(hands["cell"], hands["number"], normalize="index").to_numpy()
        sets = self._played_together
        if np.allclose(shares, shares[np.unique(sets, return_index=True)[1][sets]]):
            return False
        orders = hands.groupby(["between", "unit"])["cell"].agg(tuple)
        if ((~orders.duplicated(keep=False)).groupby("between").mean() <= 0.5).any():
            return True
        return self._follows_time(hands)

    def _follows_time(self, hands: pd.DataFrame) -> bool:
        """Whether some of the cells that share their hands came clearly earlier than the others."""
        sets = self._played_together[hands["cell"]]
        late = hands["number"] - hands["number"].groupby(sets).transform("mean")
        times = late.groupby([hands["between"], hands["unit"], hands["cell"] % self.width]).mean().unstack().dropna()
        cells = Cells(times.to_numpy(), times.index.get_level_values("between").to_numpy(), *self.shapes)
        return any(cells.test(effect).get("p", 1) < _NOT_BY_CHANCE for effect in cells.effects())

    @property
    def varied_order(self) -> bool:
        """Whether a within factor fell on different hands for different people."""
        by_number = [name for *_, name, match in self._matches if match.found and match.alignment is Alignment.NUMBER]
        return self.study.game.unit != "table" and not set(by_number).isdisjoint(self.within)

    @cached_property
    def strata(self) -> np.ndarray:
        """Hands with one number, and with one deal unless each person had their own."""
        number, deal = hand_numbers(self.hands, self.study.game.unit), pd.factorize(self.hands["deal"])[0]
        if any(name in self.between and m.alignment is Alignment.PLACE_IN_PHASE for *_, name, m in self._matches):
            # After earlier phases of different lengths, a hand's place in its phase stands for its number.
            phase = pd.factorize(self.hands["phase"])[0]
            first = pd.Series(number).groupby([self._numbered["between"].to_numpy(), phase]).transform("min").to_numpy()
            number = (number - first) * (phase.max() + 2) + phase + 1
        is_listed = pd.Series(deal).groupby(number).transform("nunique") <= len(self.grid.cells) // self.width
        return pd.factorize(number * (len(deal) + 2) + np.where(is_listed, deal + 1, 0))[0]
