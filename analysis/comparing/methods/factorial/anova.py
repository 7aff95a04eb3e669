"""An analysis of variance of one measure, with its means, simple effects and contrasts."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import stats

from analysis.comparing.claims import Claim, Evidence
from analysis.comparing.contrasts import Contrast
from analysis.comparing.labels import ANOVA, CONTRAST, PRIMARY, SECONDARY, SIMPLE_EFFECT
from analysis.comparing.measures import Measure, Units
from analysis.comparing.messages import Caveat, Reason
from analysis.comparing.methods.factorial.design import Factorial
from analysis.comparing.methods.factorial.tested import TestedValues
from analysis.comparing.methods.factorial.values import CellValues
from analysis.comparing.study.study import Study
from analysis.groups import plural
from analysis.messages import Message
from analysis.schema import ANOVA_TABLE, table_of
from analysis.stats.basics.notes import Note
from analysis.stats.basics.rows import Row, blank_unstorable
from analysis.stats.basics.samples import UNEQUAL
from analysis.stats.factorial.anova import Cells, effect_contrasts
from analysis.stats.factorial.welch_james import UnpooledCells


def anovas_of(study: Study) -> dict[str, "AnovaData"]:
    """By measure. Of several, one that the log does not give is passed over."""
    if not study.plan.factors:
        return {}
    design, names = Factorial.of(study), study.plan.measures or []
    given = [name for name in names if not np.isnan(study.by_unit.values(study.game.measures[name])).all()]
    return {name: AnovaData.of(design, name) for name in given or names}


@dataclass(repr=False)
class AnovaData:
    source: TestedValues
    lacking: list[Message]

    @classmethod
    def of(cls, design: Factorial, name: str) -> "AnovaData":
        measure, lacking, incomplete = design.study.game.measures[name], [], []
        if measure.fraction is None and design.uneven and not design.is_classic and (incomplete := design.incomplete):
            facts = {"measure": name, "units": plural(design.study.game.unit), "people": incomplete}
            lacking.append(Caveat.INCOMPLETE_RUNS(count=len(incomplete), **facts))
        observed = CellValues(design, name, measure, design.hands.assign(_stratum=design.strata), frozenset(incomplete))
        observed.lacking()  # an empty cell is refused even if it could be filled in
        source = TestedValues(observed)
        anova = cls(source, [*lacking, *source.source.lacking()])
        _ = anova.rows  # a contrast that cannot be read fails here
        return anova

    @property
    def design(self) -> Factorial:
        return self.source.design

    @property
    def name(self) -> str:
        return self.source.observed.name

    @property
    def measure(self) -> Measure:
        return self.source.measure

    @property
    def on_same_hands(self) -> bool:
        return self.source.on_same_hands

    @cached_property
    def observed(self) -> Cells:
        values = self.source.observed
        return Cells(*values.by_owner(values.plain), *self.design.shapes)

    @property
    def pools(self) -> bool:
        return self.source.pools

    @property
    def tested(self) -> Cells:
        """The cells that the verdicts rest on."""
        return self.source.cells

    @property
    def is_resampled(self) -> bool:
        return isinstance(self.tested, UnpooledCells) and self.tested.seed is not None

    def pools_for(self, weights: np.ndarray) -> bool:
        """A contrast that weighs equal cells alike is an effect of the table, and has its test."""
        by_cell = np.abs(weights).reshape(self.tested.means.shape)
        return self.design.is_classic or (self.pools and np.allclose(by_cell, by_cell[0]))

    def contrast(self, weights: np.ndarray) -> Row:
        return blank_unstorable((self.source.pooled if self.pools_for(weights) else self.tested).contrast(weights))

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
            ANOVA: self._effects(self.source.pooled if self.pools else self.tested),
            CONTRAST: [row(name, grid.planned(name, given), planned=True) for name, given in planned.items()]
            + [row(*contrast) for contrast in grid.differences_in_differences()],
            SIMPLE_EFFECT: [row(s.name, s.weights, factors=s.factors, where=s.where) for s in grid.simple_effects()],
        }

    @cached_property
    def table(self) -> pd.DataFrame:
        return table_of(self.rows[ANOVA], ANOVA_TABLE)

    @cached_property
    def classic(self) -> pd.DataFrame:
        return table_of(self._effects(self.observed), ANOVA_TABLE)

    @cached_property
    def values(self) -> pd.DataFrame:
        """As they were tested: a row for each unit and cell."""
        (values, cell), width = self.source.source.by_owner(self.source.shown), self.design.width
        return pd.DataFrame({"cell": np.add.outer(cell * width, range(width)).ravel(), "value": values.ravel()})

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
    def _caution(self) -> Note | None:
        design, sizes = self.design, self.observed.sizes
        if design.is_classic and design.needs_same_hands(design.hands):
            return Note.UNEVEN_HANDS
        return Note.UNEQUAL_CELLS if design.is_classic and sizes.max() >= UNEQUAL * sizes.min() else None

    def _direction(self, weights: np.ndarray) -> np.ndarray:
        """The one contrast in which an effect shows. `weights` has a row for each of the effect's."""
        return weights.T @ (weights @ self.tested.means.ravel())

    def _p_over_hands(self, weights: np.ndarray) -> float:
        """Cells that merely find different deals hard would seem to learn differently, or to interact with a phase."""
        if self.measure.trend:
            return self._p_of_the_trend(weights)
        return self._p_by_items(weights) if self.design.spans_other_deals(weights) else 0.0

    def _p_of_the_trend(self, weights: np.ndarray) -> float:
        assert self.measure.trend is not None
        hands, direction = self.design.hands, self._direction(weights)
        points = pd.DataFrame(dict(zip("xy", self.measure.trend(hands))) | {"cell": hands["_cell"].to_numpy()})
        means = points.pivot_table("y", "x", "cell").reindex(columns=range(weights.shape[1]))
        gaps = means.loc[:, np.abs(direction) > 1e-12].dropna() @ direction[np.abs(direction) > 1e-12]
        return float(np.nan_to_num(stats.linregress(gaps.index, gaps).pvalue, nan=1)) if len(gaps) > 2 else 1.0

    def _p_by_items(self, weights: np.ndarray) -> float:
        """Hands take the place of people, so between and within factors change places."""
        design = self.design
        if self.measure.fraction is None:
            return 1.0
        outer, inner = divmod(design.hands["_cell"].to_numpy(), design.width)
        hands = Units(design.hands.assign(_outer=outer, _inner=inner, _at=design.places), ["_inner", "_at", "_outer"])
        table = pd.Series(hands.values(self.measure), pd.MultiIndex.from_frame(hands.labels)).unstack().dropna()
        cell = table.index.get_level_values(0).to_numpy(int)
        if len(np.unique(cell)) < design.width:
            return 1.0
        swapped = weights.reshape(-1, *self.tested.means.shape).transpose(0, 2, 1).reshape(weights.shape)
        cells = UnpooledCells(table.to_numpy(), cell, *design.shapes[::-1])
        # Values without any spread show whatever difference they have, if each cell has several.
        is_certain = cells.sizes.min() > 1 and not np.allclose(swapped @ cells.means.ravel(), 0)
        return float(cells.joint_test(swapped).get("p", not is_certain))

    def _evidence(self, test: str, row: Row) -> Evidence:
        weights, source = np.atleast_2d(row["weights"]), self.source
        evidence = Evidence.of(row, test=test, n_a=self.tested.sizes.sum(), caution=self._caution)
        evidence.df, evidence.direction = row.get("df1", evidence.df), weights @ self.tested.means.ravel()
        evidence.failure = Reason.NO_SPREAD if self.pools else Reason.TOO_FEW
        evidence.basis = ", with what is missing filled in" if source.filled_shares.any() else ""
        evidence.basis += ", allowing for the hands that each played" if self.on_same_hands else ""
        evidence.basis += ", adjusted for the covariates" if len(source.terms.columns) else ""
        direction = self._direction(weights).reshape(self.tested.means.shape)
        if (pull := np.abs((direction * source.filled_shares).sum(axis=1)).max()) > 1e-12:
            evidence.shift_to_zero = (direction * self.tested.means).sum() / pull
        return evidence

    def _claim(self, test: str, row: Row) -> Claim:
        """Holm's method covers each effect over the primary measures, and all planned contrasts together."""
        design, weights, evidence = self.design, np.atleast_2d(row["weights"]), self._evidence(test, row)
        is_primary = (test == ANOVA or "planned" in row) and self.name in design.study.game.primary
        is_unadjusted = self.measure.fraction is None and not design.is_classic and design.has_unequal_orders
        is_uneven = is_unadjusted and not set(design.factors_in(weights)).isdisjoint(design.within)
        observed = np.nan if test == ANOVA else float(row["weights"] @ self.observed.means.ravel())
        return Claim(
            self.name,
            evidence,
            PRIMARY if is_primary else SECONDARY,
            family=f"effect {row['effect']}" if test == ANOVA else "contrasts",
            effect=row["effect" if test == ANOVA else "contrast"],
            obstacle=Reason.UNEVEN_RUNS if is_uneven else None,
            observed=Evidence(test, observed, n_a=self.observed.sizes.sum()),
            contrasts=[Contrast(design.crossing, weights, self.measure)],
            finishes_hands=self.source.filled is not None,
            fills_in_leavers=self.source.fills_in_leavers,
            scores=lambda: [self.source.scores(self._direction(weights))],
            p_over_hands=partial(self._p_over_hands, weights),
        )

    @cached_property
    def claims(self) -> list[Claim]:
        return [self._claim(test, row) for test, rows in self.rows.items() for row in rows]
