"""The values on which an ANOVA's verdicts rest: completed, adjusted, and with the errors that this calls for."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.comparing.measures import Measure
from analysis.comparing.methods.factorial.design import Factorial
from analysis.comparing.methods.factorial.values import CellValues
from analysis.comparing.study.adjusting import terms_of
from analysis.comparing.study.completing import Completed, completed, is_anything_missing
from analysis.comparing.study.leavers import leavers, lineup
from analysis.stats.basics.samples import UNEQUAL
from analysis.stats.factorial.anova import Cells
from analysis.stats.factorial.welch_james import UnpooledCells
from analysis.stats.two_groups.regression import at_the_mean, cell_means_at_the_mean, standardised
from sim.support.errors import InputError

RESAMPLED_BELOW = 100  # in the smallest cell


@dataclass(repr=False)
class TestedValues:
    observed: CellValues

    @property
    def design(self) -> Factorial:
        return self.observed.design

    @property
    def measure(self) -> Measure:
        return self.observed.measure

    @cached_property
    def filled(self) -> Completed | None:
        """None where the observed values are tested."""
        hands = lineup(self.design.study)
        can_be_filled = self.measure.fraction is not None and not self.design.is_classic
        return completed(hands, self.measure) if can_be_filled and is_anything_missing(hands) else None

    @property
    def fills_in_leavers(self) -> bool:
        return self.filled is not None and bool(lineup(self.design.study).peers)

    @property
    def unfilled(self) -> pd.Index:
        """The units that left, and count only in part."""
        study = self.design.study
        if self.design.is_classic:
            return leavers(study)
        return lineup(study).unfilled if self.filled is None else self.filled.unfilled

    @cached_property
    def terms(self) -> pd.DataFrame:
        """By unit, the covariates and the baseline. There may be no column."""
        return terms_of(self.design.study, self.measure)

    def _with_tops(self, part: str) -> CellValues:
        """`part` names the numerators of the completed hands."""
        lacking = self.terms.index[self.terms.isna().any(axis=1)]
        values = replace(self.observed, left_out=self.observed.left_out | set(lacking))
        if self.filled is None:
            return values
        design, hands = self.design, lineup(self.design.study)
        cell = design.crossing.cell[hands.like]
        stratum = pd.Series(design.strata, design.hands.index).reindex(hands.like).to_numpy()
        top, bottom = getattr(self.filled, part), self.filled.bottom
        kept = (cell >= 0) & ((hands.own == hands.like) | self.filled.is_filled)
        measure = self.measure.with_parts((top * bottom if part == "is_filled" else top)[kept], bottom[kept])
        return replace(values, measure=measure, hands=hands.hands.assign(_cell=cell, _stratum=stratum)[kept])

    @cached_property
    def source(self) -> CellValues:
        """Where leavers are filled in, these are the pseudo-values of a jackknife."""
        return self._with_tops("pseudo")

    @cached_property
    def on_same_hands(self) -> bool:
        """Whether each hand's own effect is taken out."""
        can_be = self.measure.fraction is not None and not self.design.is_classic
        return can_be and self.design.needs_same_hands(self.source.hands)

    def _by_unit(self, source: CellValues) -> pd.DataFrame:
        return source.on_same_hands if self.on_same_hands else source.plain

    @cached_property
    def pooled(self) -> Cells:
        return Cells(*self.source.by_owner(self.source.plain), *self.design.shapes)

    @property
    def pools(self) -> bool:
        """Whether the effects are tested against one spread for all cells, as in the classic ANOVA."""
        has_own_errors = self.on_same_hands or self.fills_in_leavers or len(self.terms.columns)
        return self.design.is_classic or not (has_own_errors or np.ptp(self.pooled.sizes))

    @cached_property
    def cells(self) -> Cells:
        """Each with its own spread, unless the classic ANOVA was asked for."""
        if self.design.is_classic:
            return self.pooled
        source, sizes = self.source, self.pooled.sizes
        is_lopsided = self.on_same_hands or sizes.max() >= UNEQUAL * sizes.min()
        seed = self.design.study.plan.seed if is_lopsided and len(sizes) > 1 and sizes.min() < RESAMPLED_BELOW else None
        values, cell = source.by_owner(self._by_unit(source))
        without_each = source.means_without_each() if self.on_same_hands else None
        if len(self.terms.columns):
            values, without_each = self._adjusted(values, cell, without_each)
        return UnpooledCells(values, cell, *self.design.shapes, seed, without_each)

    @cached_property
    def _covariates(self) -> pd.DataFrame:
        """A row for each row of the values by unit."""
        index = self.source.plain.index
        return pd.DataFrame(standardised(self.terms.loc[index.get_level_values(0)]), index)

    def _adjusted(
        self, values: np.ndarray, cell: np.ndarray, without_each: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        terms = self.source.by_owner(self._covariates)[0]
        if (found := cell_means_at_the_mean(values, cell, terms)) is None:
            raise InputError(
                f"The ANOVA cannot be adjusted for {' and '.join(self.terms)}: the covariates are too many, repeat "
                "the factors or each other, or single out one participant. Leave one out, or merge its rare labels."
            )
        adjusted, without_each_adjusted = found
        if without_each is None:
            return adjusted, without_each_adjusted
        # To what the hands' effects add to the error, add what the covariates change in it.
        plain = cell_means_at_the_mean(values, cell, terms[:, :0])
        assert plain is not None
        return adjusted, without_each + without_each_adjusted - plain[1]

    def _as_tested(self, source: CellValues) -> pd.DataFrame:
        """By unit and between-cell, with the covariates' part taken out, and with the cell means that were tested."""
        wide = self._by_unit(source)
        cell = wide.index.get_level_values(1).to_numpy(int)
        if len(self.terms.columns):
            wide = wide.apply(lambda column: at_the_mean(column.to_numpy(), cell, self._covariates))
        shifts = self.cells.means - Cells(*source.by_owner(wide), *self.design.shapes).means
        return wide + np.where(np.abs(shifts) > 1e-12, shifts, 0)[cell]

    @cached_property
    def shown(self) -> pd.DataFrame:
        return self._as_tested(self._with_tops("top"))

    def scores(self, direction: np.ndarray) -> pd.Series:
        """By unit: its part in the contrast `direction`."""
        wide = self._as_tested(self.source)
        units, cell = (wide.index.get_level_values(level) for level in (0, 1))
        scores = (wide.to_numpy() * direction.reshape(self.cells.means.shape)[cell.to_numpy(int)]).sum(axis=1)
        return pd.Series(scores, units)[~units.isin(self.unfilled)]

    @cached_property
    def filled_shares(self) -> np.ndarray:
        """[between-cell, within-cell]: how much each mean rises if its filled-in values rise by 1."""
        if self.filled is None or not self.filled.is_filled.any():
            return np.zeros(self.cells.means.shape)
        shares = self._with_tops("is_filled")
        return Cells(*shares.by_owner(shares.plain), *self.design.shapes).means
