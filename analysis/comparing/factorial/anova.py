"""An analysis of variance of one measure, with its means, simple effects and contrasts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import stats

from analysis.comparing.factorial.design import Factorial
from analysis.comparing.factorial.doubts import AnovaDoubts
from analysis.comparing.factorial.values import CellValues
from analysis.comparing.measures import Measure
from analysis.comparing.messages import Caveat, Doubt, Failure, Obstacle
from analysis.comparing.verdicts import ANOVA, CONTRAST, SIMPLE_EFFECT
from analysis.groups import plural
from analysis.messages import Kind, Message
from analysis.schema import ANOVA_TABLE, table_of
from analysis.stats.anova import Cells, effect_contrasts
from analysis.stats.notes import Caution
from analysis.stats.rows import Row, blank_unstorable
from analysis.stats.samples import ALPHA, UNEQUAL
from analysis.stats.welch_james import UnpooledCells

RESAMPLED_BELOW = 100  # in the smallest cell


@dataclass(repr=False)
class AnovaData:
    source: CellValues
    lacking: list[Message]

    @classmethod
    def of(cls, design: Factorial, name: str) -> "AnovaData":
        measure, lacking, incomplete = design.study.game.measures[name], [], []
        if measure.fraction is None and design.uneven and not design.is_classic and (incomplete := design.incomplete):
            facts = {"measure": name, "units": plural(design.study.game.unit), "people": incomplete}
            lacking.append(Caveat.INCOMPLETE_RUNS(count=len(incomplete), **facts))
        source = CellValues(design, name, measure, frozenset(incomplete))
        anova = cls(source, [*lacking, *source.lacking()])
        _ = anova.rows  # a contrast that cannot be read fails here
        return anova

    @property
    def design(self) -> Factorial:
        return self.source.design

    @property
    def measure(self) -> Measure:
        return self.source.measure

    @property
    def on_same_hands(self) -> bool:
        """Whether each hand's own effect is taken out."""
        return self.design.needs_same_hands and self.measure.fraction is not None and not self.design.is_classic

    @cached_property
    def plain(self) -> Cells:
        return Cells(*self.source.by_owner(self.source.plain), *self.design.shapes)

    @property
    def pools(self) -> bool:
        """Whether the effects are tested against one spread for all cells, as in the classic ANOVA."""
        return self.design.is_classic or not (self.on_same_hands or np.ptp(self.plain.sizes))

    @cached_property
    def tested(self) -> Cells:
        """The cells that the verdicts rest on, each with its own spread unless the classic ANOVA was asked for."""
        if self.design.is_classic:
            return self.plain
        source, sizes = self.source, self.plain.sizes
        is_lopsided = self.on_same_hands or sizes.max() >= UNEQUAL * sizes.min()
        seed = self.design.study.plan.seed if is_lopsided and len(sizes) > 1 and sizes.min() < RESAMPLED_BELOW else None
        if not self.on_same_hands:
            return UnpooledCells(*source.by_owner(source.plain), *self.design.shapes, seed)
        values, cell = source.by_owner(source.on_same_hands)
        return UnpooledCells(values, cell, *self.design.shapes, seed, source.means_without_each())

    @property
    def is_resampled(self) -> bool:
        return isinstance(self.tested, UnpooledCells) and self.tested.seed is not None

    def pools_for(self, weights: np.ndarray) -> bool:
        """A contrast that weighs equal cells alike is an effect of the table, and has its test."""
        by_cell = np.abs(weights).reshape(self.plain.means.shape)
        return self.design.is_classic or (self.pools and np.allclose(by_cell, by_cell[0]))

    def contrast(self, weights: np.ndarray) -> Row:
        return blank_unstorable((self.plain if self.pools_for(weights) else self.tested).contrast(weights))

    def _effects(self, cells: Cells) -> list[Row]:
        names, shape = list(self.design.grid.levels), self.design.grid.shape
        return [
            {"effect": ":".join(names[at] for at in effect), "weights": effect_contrasts(shape, effect)}
            | blank_unstorable(cells.test(effect))
            for effect in cells.effects()
        ]

    @cached_property
    def rows(self) -> dict[str, list[Row]]:
        """By kind of test."""
        grid, planned = self.design.grid, self.design.study.plan.contrasts or {}

        def row(name: str, weights: np.ndarray, **more: object) -> Row:
            return {"contrast": name, "weights": weights} | self.contrast(weights) | more

        return {
            ANOVA: self._effects(self.plain if self.pools else self.tested),
            CONTRAST: [row(name, grid.planned(name, given), planned=True) for name, given in planned.items()]
            + [row(*contrast) for contrast in grid.differences_in_differences()],
            SIMPLE_EFFECT: [row(s.name, s.weights, factors=s.factors, where=s.where) for s in grid.simple_effects()],
        }

    @cached_property
    def table(self) -> pd.DataFrame:
        return table_of(self.rows[ANOVA], ANOVA_TABLE)

    @cached_property
    def classic(self) -> pd.DataFrame:
        return table_of(self._effects(self.plain), ANOVA_TABLE)

    @cached_property
    def values(self) -> pd.DataFrame:
        """As they were tested: a row for each unit and cell."""
        cells, width = self.tested, self.design.width
        numbers = np.add.outer(cells.cell * width, range(width))
        return pd.DataFrame({"cell": numbers.ravel(), "value": cells.values.ravel()})

    @cached_property
    def cells(self) -> pd.DataFrame:
        grid = self.design.grid
        means = pd.DataFrame([self.tested.contrast(weights) for weights in np.eye(len(grid.cells))])
        means = means.reindex(columns=["estimate", "se", "df", "ci_low", "ci_high"]).rename(
            columns={"estimate": "mean"}
        )
        spread = self.values.groupby("cell")["value"].agg(n="size", sd="std").reset_index(drop=True)
        numbers = spread.join(means)[["n", "mean", "sd", "se", "df", "ci_low", "ci_high"]]
        names = [f"{name}_level" if name in numbers else name for name in grid.levels]
        return pd.DataFrame(grid.cells, columns=names).join(numbers)

    @property
    def _caution(self) -> Caution | None:
        sizes = self.plain.sizes
        if self.design.is_classic and self.design.needs_same_hands:
            return Caution.UNEVEN_HANDS
        return Caution.UNEQUAL_CELLS if self.design.is_classic and sizes.max() >= UNEQUAL * sizes.min() else None

    def _obstacle(self, weights: np.ndarray) -> Kind | Message | None:
        design, study = self.design, self.design.study
        is_used = np.abs(weights).reshape(-1, *self.plain.means.shape).max(axis=(0, 2)) > 1e-12
        if study.clusters is not None and self.plain.sizes[is_used].min() < 2:
            return Obstacle.ONE_CLUSTER(cluster=study.unit)
        if self._differs_in_training(weights):
            return Obstacle.OTHER_TRAINING
        if not design.is_classic and (what := design.unequal_mix(weights)):
            return Obstacle.UNEQUAL_MIX(what=what)
        if obstacle := design.across_sittings(weights):
            return obstacle
        is_unadjusted = self.measure.fraction is None and not design.is_classic and design.has_unequal_orders
        if is_unadjusted and set(design.factors_in(weights)) & set(design.within):
            return Obstacle.UNEVEN_RUNS
        return design.obstacle(weights, self.measure.across_rules)

    def _differs_in_training(self, weights: np.ndarray) -> bool:
        if self.measure.training == "ignored" or self.design.is_classic:
            return False
        people = self.design.hands.drop_duplicates(["participant", "_cell"])
        shares = pd.crosstab(people["_cell"], self.design.study.training[people.index], normalize="index").to_numpy()
        is_the_treatment = self.measure.training == "matters" and np.isin(shares, (0, 1)).all()
        return not is_the_treatment and not np.allclose(weights @ shares, 0)

    def _slope_follows_deals(self, weights: np.ndarray) -> bool:
        """Cells that merely find different deals hard would seem to learn differently."""
        if self.measure.trend is None:
            return False
        hands, weights = self.design.hands, np.atleast_2d(weights)
        points = pd.DataFrame(dict(zip("xy", self.measure.trend(hands))) | {"cell": hands["_cell"].to_numpy()})
        means = points.pivot_table("y", "x", "cell").reindex(columns=range(weights.shape[1]))
        direction = weights.T @ (weights @ self.tested.means.ravel())
        gaps = means.loc[:, np.abs(direction) > 1e-12].dropna() @ direction[np.abs(direction) > 1e-12]
        return not (len(gaps) > 2 and stats.linregress(gaps.index, gaps).pvalue < ALPHA)

    @cached_property
    def claims(self) -> list[Row]:
        """What the verdicts rest on, before any adjustment."""
        doubts, claims = AnovaDoubts(self.source, self.tested.means, self.on_same_hands), []
        shared = {"measure": self.source.name, "n_a": self.plain.sizes.sum(), "caution": self._caution}
        shared["basis"] = ", allowing for the hands that each played" if self.on_same_hands else ""
        for test, rows in self.rows.items():
            for row in rows:
                row = row | shared | {"test": test, "obstacle": self._obstacle(row["weights"])}
                row |= {"df": row["df1"]} if test == ANOVA else {"effect": row["contrast"]}
                if "p" not in row:
                    row["failure"] = Failure.NO_SPREAD if self.pools else Failure.TOO_FEW
                elif not row["obstacle"]:
                    row["doubt"] = doubts.about(row["weights"], row["p"])
                    if row["p"] < ALPHA and self._slope_follows_deals(row["weights"]):
                        row["doubt"] = Doubt.DEALS
                claims.append(row)
        return claims
