"""An analysis of variance of one measure, with its means, simple effects and contrasts."""

from dataclasses import dataclass, field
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
    """Run the plan's ANOVA of each measure. Of several measures, one that the log does not give is passed over."""
    if not study.plan.factors:
        return {}
    design = Factorial.of(study)
    names = study.plan.measures or []
    given = [name for name in names if not np.isnan(study.by_unit.values(study.game.measures[name])).all()]
    # If the log gives none of them, the first ANOVA raises the error that says so.
    return {name: AnovaData.of(design, name) for name in given or names}


@dataclass(repr=False)
class AnovaData:
    """One measure's ANOVA.

    `rows` has its tests under ANOVA, CONTRAST and SIMPLE_EFFECT. Besides its numbers, each row has its name under
    ``effect`` or ``contrast``, and its ``weights`` on the cells. A planned contrast is marked ``planned``, and a
    simple effect has the ``factors`` and ``where`` of `SimpleEffect`.
    """

    source: TestedValues
    lacking: list[Message]  # about those who are left out
    rows: dict[str, list[Row]] = field(init=False)

    def __post_init__(self) -> None:
        # The tests are run at once, so that a contrast that cannot be read fails here and not in a later table.
        self.rows = {
            ANOVA: self._effect_rows(self.source.pooled if self.pools else self.tested),
            CONTRAST: self._contrast_rows(),
            SIMPLE_EFFECT: self._simple_effect_rows(),
        }

    @classmethod
    def of(cls, design: Factorial, name: str) -> "AnovaData":
        game = design.study.game
        measure = game.measures[name]
        # A measure of a whole run, such as a slope, changes when hands are missing, and cannot be filled in.
        needs_whole_runs = measure.fraction is None and design.uneven and not design.is_classic
        incomplete = design.incomplete if needs_whole_runs else []
        lacking = []
        if incomplete:
            units = plural(game.unit)
            lacking.append(Caveat.INCOMPLETE_RUNS(count=len(incomplete), measure=name, units=units, people=incomplete))
        hands = design.hands.assign(_stratum=design.strata)
        observed = CellValues(design, name, measure, hands, frozenset(incomplete))
        observed.lacking()  # an empty cell is refused even if it could be filled in
        tested = TestedValues(observed)
        return cls(tested, lacking + tested.source.lacking())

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
        """The cells as they were observed, with nothing filled in or adjusted."""
        observed = self.source.observed
        values, cell = observed.by_owner(observed.plain)
        return Cells(values, cell, *self.design.shapes, self.design.study.level)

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
        """Say whether a contrast is tested against one spread for all cells.

        One that weighs equal cells alike is an effect of the table, so it gets the table's test.
        """
        sizes = np.abs(weights).reshape(self.tested.means.shape)
        return self.design.is_classic or (self.pools and np.allclose(sizes, sizes[0]))

    def contrast(self, weights: np.ndarray) -> Row:
        """Estimate and test a weighted sum of the cell means. `weights` is [cell]."""
        cells = self.source.pooled if self.pools_for(weights) else self.tested
        return blank_unstorable(cells.contrast(weights))

    def _effect_rows(self, cells: Cells) -> list[Row]:
        grid = self.design.grid
        factors = list(grid.levels)
        rows = []
        for effect in cells.effects():
            name = ":".join(factors[at] for at in effect)
            labels = {"effect": name, "weights": effect_contrasts(grid.shape, effect)}
            rows.append(labels | blank_unstorable(cells.test(effect)))
        return rows

    def _contrast_row(self, name: str, weights: np.ndarray) -> Row:
        return {"contrast": name, "weights": weights} | self.contrast(weights)

    def _contrast_rows(self) -> list[Row]:
        grid = self.design.grid
        planned = self.design.study.plan.contrasts or {}
        rows = []
        for name, given in planned.items():
            rows.append(self._contrast_row(name, grid.planned(name, given)) | {"planned": True})
        for name, weights in grid.differences_in_differences():
            rows.append(self._contrast_row(name, weights))
        return rows

    def _simple_effect_rows(self) -> list[Row]:
        rows = []
        for effect in self.design.grid.simple_effects():
            row = self._contrast_row(effect.name, effect.weights)
            rows.append(row | {"factors": effect.factors, "where": effect.where})
        return rows

    @cached_property
    def table(self) -> pd.DataFrame:
        """The tests of the effects on which the verdicts rest."""
        return table_of(self.rows[ANOVA], ANOVA_TABLE)

    @cached_property
    def classic(self) -> pd.DataFrame:
        """The tests of the effects as R's afex gives them for the observed values."""
        return table_of(self._effect_rows(self.observed), ANOVA_TABLE)

    @cached_property
    def values(self) -> pd.DataFrame:
        """The values as they were tested, with a row for each unit and cell."""
        values, between_cell = self.source.source.by_owner(self.source.shown)
        width = self.design.width
        cell = between_cell[:, None] * width + np.arange(width)
        return pd.DataFrame({"cell": cell.ravel(), "value": values.ravel()})

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Each cell's levels, n, mean and SD, with the mean's error and interval."""
        grid = self.design.grid
        one_cell_each = np.eye(len(grid.cells))
        means = pd.DataFrame([self.tested.contrast(weights) for weights in one_cell_each])
        means = means.rename(columns={"estimate": "mean"})
        spread = self.values.groupby("cell")["value"].agg(n="size", sd="std").reset_index(drop=True)
        numbers = spread.join(means).reindex(columns=["n", "mean", "sd", "se", "df", "ci_low", "ci_high"])
        # A factor may have the name of one of those columns.
        names = [f"{name}_level" if name in numbers else name for name in grid.levels]
        return pd.DataFrame(grid.cells, columns=names).join(numbers)

    @property
    def _caution(self) -> Note | None:
        """The reason why the classic ANOVA could mislead here, if the user asked for it."""
        design = self.design
        if not design.is_classic:
            return None
        if design.needs_same_hands(design.hands):
            return Note.UNEVEN_HANDS
        sizes = self.observed.sizes
        return Note.UNEQUAL_CELLS if sizes.max() >= UNEQUAL * sizes.min() else None

    def _direction(self, weights: np.ndarray) -> np.ndarray:
        """Combine an effect's `weights`, [row, cell], into the one contrast in which it shows, [cell]."""
        return weights.T @ (weights @ self.tested.means.ravel())

    def _p_over_hands(self, weights: np.ndarray) -> float:
        """Test an effect with the hand as the unit, or return 0 if it needs no such test.

        Cells that merely find different deals hard would seem to learn differently, or to interact with a phase.
        """
        if self.measure.trend:
            return self._p_of_the_trend(weights)
        if self.design.spans_other_deals(weights):
            return self._p_by_items(weights)
        return 0.0

    def _p_of_the_trend(self, weights: np.ndarray) -> float:
        """Take the contrast of the cells' means at each hand, and test whether it has a slope over the hands."""
        assert self.measure.trend is not None
        hands = self.design.hands
        x, y = self.measure.trend(hands)
        points = pd.DataFrame({"x": x, "y": y, "cell": hands["_cell"].to_numpy()})
        means = points.pivot_table(values="y", index="x", columns="cell").reindex(columns=range(weights.shape[1]))
        direction = self._direction(weights)
        is_used = np.abs(direction) > 1e-12
        gaps = means.loc[:, is_used].dropna() @ direction[is_used]
        if len(gaps) <= 2:
            return 1.0
        return float(np.nan_to_num(stats.linregress(gaps.index, gaps).pvalue, nan=1))

    def _p_by_items(self, weights: np.ndarray) -> float:
        """Run the analysis by items. Hands take the place of people, so between and within factors change places."""
        design = self.design
        if self.measure.fraction is None:
            return 1.0
        between_cell, within_cell = divmod(design.hands["_cell"].to_numpy(), design.width)
        hands = design.hands.assign(_between=between_cell, _within=within_cell, _place=design.places)
        items = Units(hands, ["_within", "_place", "_between"])
        # This table has a row for each hand of each within-cell, and a column for each between-cell.
        wide = pd.Series(items.values(self.measure), pd.MultiIndex.from_frame(items.labels)).unstack().dropna()
        cell = wide.index.get_level_values("_within").to_numpy(int)
        if len(np.unique(cell)) < design.width:
            return 1.0
        between_shape, within_shape = design.shapes
        cells = UnpooledCells(wide.to_numpy(), cell, between=within_shape, within=between_shape)
        swapped = weights.reshape(-1, *self.tested.means.shape).transpose(0, 2, 1).reshape(weights.shape)
        row = cells.joint_test(swapped)
        if "p" in row:
            return float(row["p"])
        # Values without any spread show whatever difference they have, if each cell has several.
        is_certain = cells.sizes.min() > 1 and not np.allclose(swapped @ cells.means.ravel(), 0)
        return 0.0 if is_certain else 1.0

    def _evidence(self, test: str, row: Row) -> Evidence:
        weights = np.atleast_2d(row["weights"])
        evidence = Evidence.of(
            row,
            test=test,
            n_a=self.tested.sizes.sum(),
            caution=self._caution,
            direction=weights @ self.tested.means.ravel(),
            failure=Reason.NO_SPREAD if self.pools else Reason.TOO_FEW,
        )
        if "df1" in row:
            evidence.df = row["df1"]
        if self.source.filled_shares.any():
            evidence.basis += ", with what is missing filled in"
        if self.on_same_hands:
            evidence.basis += ", allowing for the hands that each played"
        if self.source.is_adjusted:
            evidence.basis += ", adjusted for the covariates"

        # The pull is how far the contrast moves if one between-cell's filled-in values rise by 1, at most.
        direction = self._direction(weights).reshape(self.tested.means.shape)
        pull = np.abs((direction * self.source.filled_shares).sum(axis=1)).max()
        if pull > 1e-12:
            evidence.shift_to_zero = (direction * self.tested.means).sum() / pull
        return evidence

    def _obstacle(self, weights: np.ndarray) -> Reason | None:
        """A measure of a whole run cannot be adjusted for its hands, so it needs the conditions in balanced orders."""
        design = self.design
        is_unbalanced = self.measure.fraction is None and not design.is_classic and design.has_unequal_orders
        if is_unbalanced and any(factor in design.within for factor in design.factors_in(weights)):
            return Reason.UNEVEN_RUNS
        return None

    def _claim(self, test: str, row: Row) -> Claim:
        weights = np.atleast_2d(row["weights"])
        # Holm's method covers each effect over the primary measures, and all planned contrasts together.
        if test == ANOVA:
            name = row["effect"]
            family = f"effect {name}"
            observed = np.nan
        else:
            name = row["contrast"]
            family = "contrasts"
            observed = float(row["weights"] @ self.observed.means.ravel())
        is_primary = (test == ANOVA or "planned" in row) and self.name in self.design.study.game.primary
        return Claim(
            self.name,
            self._evidence(test, row),
            PRIMARY if is_primary else SECONDARY,
            family=family,
            effect=name,
            obstacle=self._obstacle(weights),
            observed=Evidence(test, observed, n_a=self.observed.sizes.sum()),
            contrasts=[Contrast(self.design.crossing, weights, self.measure)],
            finishes_hands=self.source.filled is not None,
            fills_in_leavers=self.source.fills_in_leavers,
            scores=lambda: [self.source.scores(self._direction(weights))],
            p_over_hands=partial(self._p_over_hands, weights),
        )

    @cached_property
    def claims(self) -> list[Claim]:
        return [self._claim(test, row) for test, rows in self.rows.items() for row in rows]
