"""The cells of a study with between and within factors, and on which hands each of them fell.

Cells are numbered with the between factors first. So ``cell // width`` is a cell's between-cell, and ``cell % width``
its within-cell.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from analysis.comparing.contrasts import Crossing, Link
from analysis.comparing.methods.factorial.cells import Grid
from analysis.comparing.study.matching import Alignment, hand_numbers
from analysis.comparing.study.sittings import uncounted_sittings
from analysis.comparing.study.study import Study
from analysis.stats.factorial.anova import Cells
from analysis.stats.missing.hand_effects import indicators
from sim.support.caller import option
from sim.support.errors import InputError, first_few, quoted

MOST_CELLS = 200
_NOT_BY_CHANCE = 0.01  # the p under which some cells count as having come earlier than others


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
        """Lay out the plan's factors over the compared hands that have a level of each."""
        between = study.plan.between or []
        within = study.plan.within or []
        factors = pd.DataFrame({name: study.grouping.factors[name] for name in [*between, *within]})
        factors = factors[study.selection.compared].dropna()
        hands = study.hands.loc[factors.index]

        levels = {}
        codes = []
        for name in factors:
            factor = factors[name].cat.remove_unused_categories()
            if between == [name] and set(factor.cat.categories) == set(study.groups):
                factor = factor.cat.reorder_categories(study.groups)  # so that differences have the groups' sign
            levels[name] = list(factor.cat.categories)
            codes.append(factor.cat.codes)
            if len(levels[name]) < 2:
                raise InputError(
                    f"The factor {quoted(name)} has only the level {quoted(first_few(levels[name]))} in the compared "
                    f"hands. Leave it out, or choose other hands with {option('--phase')}."
                )
            if name in within and factor.groupby(hands[study.game.unit]).nunique().max() < 2:
                raise InputError(f"The factor {quoted(name)} changes within no {study.game.unit}. Give it as between.")
        grid = Grid(levels)
        cell_count = np.prod(grid.shape)
        if cell_count > MOST_CELLS:
            raise InputError(f"The design has {cell_count:,} cells, over the limit of {MOST_CELLS}. Use fewer.")

        cell = np.ravel_multi_index(codes, grid.shape)
        sittings = uncounted_sittings(study.variables, study.plan, between)
        in_every_hand = {name: study.grouping.factors[name].cat.set_categories(levels[name]) for name in levels}
        crossing = Crossing(study, hands, in_every_hand, sittings)
        return cls(study, grid, between, within, hands.assign(_cell=cell), crossing)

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
        """The label of each between-cell, such as ``short:time``."""
        one_cell_of_each = self.grid.cells[:: self.width]
        return [":".join(levels[: len(self.between)]) or "all" for levels in one_cell_of_each]

    @property
    def is_classic(self) -> bool:
        return self.study.plan.method == "classic"

    def factors_in(self, weights: np.ndarray) -> list[str]:
        """List the factors between whose levels a contrast takes differences."""
        by_factor = np.reshape(weights, (-1, *self.grid.shape))
        return [name for axis, name in enumerate(self.grid.levels, 1) if np.allclose(by_factor.sum(axis=axis), 0)]

    @cached_property
    def _numbered(self) -> pd.DataFrame:
        """For each hand: its unit, its number, its cell and its between-cell."""
        unit = self.study.game.unit
        return pd.DataFrame(
            {
                "unit": self.hands[unit],
                "number": hand_numbers(self.hands, unit),
                "cell": self.hands["_cell"],
                "between": self.hands["_cell"] // self.width,
            }
        )

    @cached_property
    def places(self) -> np.ndarray:
        """Each hand's number, counted from the first of its cell."""
        number = self._numbered["number"]
        first_of_cell = number.groupby(self._numbered["cell"]).transform("min")
        return (number - first_of_cell).to_numpy()

    @cached_property
    def played(self) -> np.ndarray:
        """A mask of all hands but those in which someone left."""
        return ~self.study.left_midway[self.hands.index]

    @cached_property
    def _links(self) -> list[Link]:
        """A link for each two cells that differ in one factor."""
        found = []
        for factor, line in self.crossing.lines():
            for a, b in combinations(line.tolist(), 2):
                found.append(Link(a, b, factor, self.crossing.match(a, b)))
        return found

    @cached_property
    def _dealt_alike(self) -> np.ndarray:
        """For each cell, a number that it shares with the cells that had the same deals, or deals drawn alike."""
        count = len(self.grid.cells)
        alike = np.zeros((count, count), bool)
        for link in self._links:
            alike[link.a, link.b] = link.match.found and not link.match.other_deals
        return connected_components(alike, directed=False)[1]

    @cached_property
    def _played_together(self) -> np.ndarray:
        """For each cell, a number that it shares with the cells that fell on some of the same hand numbers."""
        in_cell = indicators(self._numbered["cell"].to_numpy())
        has_number = indicators(pd.factorize(self._numbered["number"])[0])
        counts = in_cell.T @ has_number  # [cell, hand number]
        return connected_components(counts @ counts.T, directed=False)[1]

    def spans_other_deals(self, weights: np.ndarray) -> bool:
        """Say whether a contrast sets a difference on some deals against that on others.

        Groups that merely find different deals hard would show such a contrast.
        """
        if self.hands["deal"].isna().all():
            return False
        by_factor = np.atleast_2d(weights).reshape(-1, *self.grid.shape)
        is_used = np.abs(by_factor).max(axis=0) > 1e-9
        deal_set = self._dealt_alike.reshape(self.grid.shape)
        contrasted = self.factors_in(weights)
        for axis, factor in enumerate(self.grid.levels):
            if factor in self.within and factor in contrasted:
                # The used cells along this factor had different deals if their highest set is not their lowest.
                highest = np.where(is_used, deal_set, -1).max(axis=axis)
                lowest = np.where(is_used, deal_set, deal_set.size).min(axis=axis)
                if (highest > lowest).any():
                    return True
        return False

    @property
    def uneven(self) -> bool:
        """Whether some units lack a hand that others had in the same cell, or in one that it is compared with."""
        return any(link.match.found and not link.match.even for link in self._links)

    @cached_property
    def incomplete(self) -> list[str]:
        """The units that played fewer hands than others did."""
        units = self._numbered["unit"].unique()
        counts = self._numbered[self.played].groupby("unit").size().reindex(units)
        is_complete = counts >= counts.max()
        return counts.index[~is_complete].tolist()

    def needs_same_hands(self, hands: pd.DataFrame) -> bool:
        """Say whether a hard or a late hand could pass for an effect in `hands`, which may be the completed ones."""
        if not self.uneven:
            return False
        some_have_fewer_hands = hands.groupby(self.study.game.unit).size().nunique() > 1
        if some_have_fewer_hands:
            return True
        if self.varied_order:
            return self.has_unequal_orders
        # If leavers made the cells uneven, filling in their hands has mended that.
        return not self.incomplete

    @cached_property
    def has_unequal_orders(self) -> bool:
        """Whether the complete units' orders of conditions were neither equally frequent nor drawn for each unit."""
        if not self.varied_order:
            return False
        hands = self._numbered[~self._numbered["unit"].isin(self.incomplete)]
        if hands["cell"].nunique() < len(self.grid.cells):
            return True

        # The orders are balanced if cells that were played together fell on each hand number equally often.
        shares = pd.crosstab(hands["cell"], hands["number"], normalize="index").to_numpy()  # [cell, hand number]
        first_cell_of_set = np.unique(self._played_together, return_index=True)[1]
        if np.allclose(shares, shares[first_cell_of_set[self._played_together]]):
            return False

        # If the orders were drawn for each unit, most units have one that nobody else has.
        orders = hands.groupby(["between", "unit"])["cell"].agg(tuple)
        is_unique = ~orders.duplicated(keep=False)
        if (is_unique.groupby("between").mean() <= 0.5).any():
            return True
        return self._follows_time(hands)

    def _follows_time(self, hands: pd.DataFrame) -> bool:
        """Say whether some cells came clearly earlier than those played with them, by an ANOVA of the hand numbers."""
        sets = self._played_together[hands["cell"]]
        lateness = hands["number"] - hands["number"].groupby(sets).transform("mean")
        within_cell = hands["cell"] % self.width
        wide = lateness.groupby([hands["between"], hands["unit"], within_cell]).mean().unstack().dropna()
        cells = Cells(wide.to_numpy(), wide.index.get_level_values("between").to_numpy(), *self.shapes)
        return any(cells.test(effect).get("p", 1) < _NOT_BY_CHANCE for effect in cells.effects())

    @property
    def varied_order(self) -> bool:
        """Whether a within factor fell on different hands for different people."""
        links = [link for link in self._links if link.factor in self.within and link.match.found]
        return self.study.game.unit != "table" and any(link.match.alignment is Alignment.NUMBER for link in links)

    @cached_property
    def strata(self) -> np.ndarray:
        """A stratum for each hand. Those in one have the same number, and the same deal unless each had their own."""
        number = hand_numbers(self.hands, self.study.game.unit)
        between_links = [link for link in self._links if link.factor in self.between]
        if any(link.match.alignment is Alignment.PLACE_IN_PHASE for link in between_links):
            # After earlier phases of different lengths, a hand's place in its phase stands for its number.
            phase = pd.factorize(self.hands["phase"])[0]
            by_cell_and_phase = pd.Series(number).groupby([self._numbered["between"].to_numpy(), phase])
            place = number - by_cell_and_phase.transform("min").to_numpy()
            number = place * (phase.max() + 2) + phase + 1  # one code for each place and phase
        # With no more deals at a number than there are between-cells, the deals came from lists.
        deal = pd.factorize(self.hands["deal"])[0]
        deals_at_number = pd.Series(deal).groupby(number).transform("nunique")
        is_listed = deals_at_number <= len(self.grid.cells) // self.width
        listed_deal = np.where(is_listed, deal + 1, 0)
        return pd.factorize(number * (len(deal) + 2) + listed_deal)[0]  # one code for each number and listed deal
