"""The cells of a study with between and within factors, and which of them the deals allow to be compared."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from analysis.arrays import numbers
from analysis.comparing.factorial.cells import Grid
from analysis.comparing.measures import Fraction
from analysis.comparing.messages import Obstacle
from analysis.comparing.study.matching import Alignment, Match, hand_numbers, left_midway
from analysis.comparing.study.mixing import LOPSIDED, any_lopsided
from analysis.comparing.study.sittings import uncounted_sittings
from analysis.comparing.study.study import Study
from analysis.messages import Message
from analysis.stats.anova import Cells, effect_contrasts
from analysis.stats.hand_effects import indicators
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
    uncounted_sittings: dict[str, str]  # by factor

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
        return cls(study, grid, between, within, hands.assign(_cell=cell), sittings)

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

    def main_effects_in(self, weights: np.ndarray) -> list[np.ndarray]:
        names = list(self.grid.levels)
        return [effect_contrasts(self.grid.shape, [names.index(name)]) for name in self.factors_in(weights)]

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
        unfinished = pd.Series(numbers(self.hands, "solved") == 0, self.hands.index)
        return ~left_midway(self._numbered["unit"], self._numbered["number"], unfinished)

    @property
    def completion(self) -> Fraction:
        return (numbers(self.hands, "solved") != 0).astype(float), np.where(self.played, 1.0, np.nan)

    @cached_property
    def started(self) -> np.ndarray:
        """The units of each between-cell, before any left or was excluded."""
        study = self.study
        if not study.plan.by and self.between:
            return study.started[self.between_cells].to_numpy()
        units = pd.DataFrame({name: study.grouping.factors[name] for name in self.between}, study.hands.index)
        units = units[~study.hands[study.game.unit].duplicated()].dropna()
        labels = pd.Series([":".join(levels) or "all" for levels in units.to_numpy()])
        return labels.value_counts()[self.between_cells].to_numpy()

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

    @cached_property
    def _played_together(self) -> np.ndarray:
        """As `_dealt_alike`, for cells that share hand numbers, and so a time in the study."""
        played = indicators(self._numbered["cell"].to_numpy()).T @ indicators(pd.factorize(self._numbered["number"])[0])
        return connected_components(played @ played.T, directed=False)[1]

    def obstacle(self, weights: np.ndarray, across_rules: bool) -> Obstacle | None:
        """Deals, rules and order cancel out of a contrast only if its weights sum to 0 among cells alike in them."""

        def cancels(sets: np.ndarray) -> bool:
            sums = [np.bincount(sets, row) for row in np.atleast_2d(weights)]
            return bool(np.abs(sums).max() <= 1e-9 * np.abs(weights).max())

        if not cancels(self._dealt_alike):
            return Obstacle.UNLIKE_CELLS
        if not across_rules and not cancels(self._dealt_and_ruled_alike):
            return Obstacle.OTHER_RULES
        used = np.abs(np.reshape(weights, (-1, *self.grid.shape)))
        conditions = [
            name
            for at, name in enumerate(self.grid.levels, 1)
            if name in self.within and not self.study.variables.marks_time(name, self.grid.levels[name])
            if (np.count_nonzero(used > 1e-12, axis=at) > 1).any()
        ]
        return Obstacle.FIXED_ORDER if conditions and not cancels(self._played_together) else None

    @cached_property
    def _mixed(self) -> dict[str, np.ndarray]:
        """Each between-cell's shares of the trainings and of the studies, where those cut across the cells."""
        people = self.hands.drop_duplicates("participant")
        cell, training, studies = people["_cell"] // self.width, self.study.training, self.study.studies
        found = {"training": training} if any_lopsided(training[people.index], [cell]) else {}
        if studies is not None and cell.groupby(studies[people.index]).nunique().max() > 1:
            found["study"] = studies
        return {
            what: pd.crosstab(cell, labels[people.index], normalize="index").to_numpy()
            for what, labels in found.items()
        }

    def unequal_mix(self, weights: np.ndarray) -> str | None:
        """The training or the study, if a contrast could come from that."""
        by_cell = np.reshape(weights, (-1, len(self.between_cells), self.width)).transpose(0, 2, 1)
        for what, shares in self._mixed.items():
            gaps = np.abs(by_cell @ shares).max(axis=2) / (np.abs(by_cell).sum(axis=2).max() / 2)
            if gaps.max() >= (LOPSIDED if what == "training" else 1e-9):
                return what
        return None

    def across_sittings(self, weights: np.ndarray) -> Message | None:
        """What sets a sitting apart cancels out only if the weights sum to 0 within its study, or its training."""
        rows = np.reshape(weights, (-1, *self.grid.shape))
        for factor, sittings in self.uncounted_sittings.items():
            at = 1 + self.between.index(factor)
            by_level = np.moveaxis(rows, at, 1).reshape(len(rows), rows.shape[at], -1).sum(axis=2)
            if not np.allclose(by_level, 0):
                return Obstacle.UNCOUNTED_SITTINGS(factor=factor, cluster=sittings)
        return None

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

    @property
    def needs_same_hands(self) -> bool:
        """Whether a hard or a late hand could pass for an effect."""
        return self.uneven and (bool(self.incomplete) or not self.varied_order or self.has_unequal_orders)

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
        is_listed = pd.Series(deal).groupby(number).transform("nunique") <= len(self.grid.cells) // self.width
        return pd.factorize(number * (len(deal) + 2) + np.where(is_listed, deal + 1, 0))[0]
