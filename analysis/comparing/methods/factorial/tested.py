"""The values on which an ANOVA's verdicts rest: completed, adjusted, and with the errors that this calls for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.comparing.measures import Measure
from analysis.comparing.methods.factorial.design import Factorial
from analysis.comparing.methods.factorial.values import CellValues, between_cells_of, units_of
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
    """The steps from the observed values to the tested `cells`.

    What is missing is filled in, each hand's own effect is taken out, and the covariates are adjusted for. Each step
    is taken only where it is needed.
    """

    observed: CellValues

    @property
    def design(self) -> Factorial:
        return self.observed.design

    @property
    def measure(self) -> Measure:
        return self.observed.measure

    @cached_property
    def filled(self) -> Completed | None:
        """The hands with what is missing filled in, or None where the observed values are tested."""
        hands = lineup(self.design.study)
        if self._may_change_hands and is_anything_missing(hands):
            return completed(hands, self.measure)
        return None

    @property
    def _may_change_hands(self) -> bool:
        """Whether the measure sums over hands, and the user has not asked for the classic ANOVA."""
        return self.measure.fraction is not None and not self.design.is_classic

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
        """The covariates and the baseline of each unit. There may be no column."""
        return terms_of(self.design.study, self.measure)

    @property
    def is_adjusted(self) -> bool:
        return len(self.terms.columns) > 0

    def _completed_values(self, numerators: Callable[[Completed], np.ndarray]) -> CellValues:
        """Make the values of the units that have all covariates, from some `numerators` of the completed hands."""
        lacks_a_covariate = self.terms.index[self.terms.isna().any(axis=1)]
        values = replace(self.observed, left_out=self.observed.left_out | set(lacks_a_covariate))
        if self.filled is None:
            return values
        design = self.design
        planned = lineup(design.study)
        # A hand that was never played takes the cell and the stratum of one that it is like.
        cell = design.crossing.cell[planned.like]
        stratum = pd.Series(design.strata, design.hands.index).reindex(planned.like).to_numpy()
        was_played = planned.own == planned.like
        kept = (cell >= 0) & (was_played | self.filled.is_filled)
        measure = self.measure.with_parts(numerators(self.filled)[kept], self.filled.bottom[kept])
        hands = planned.hands.assign(_cell=cell, _stratum=stratum)[kept]
        return replace(values, measure=measure, hands=hands)

    @cached_property
    def source(self) -> CellValues:
        """The values that are tested. Where leavers are filled in, they are the pseudo-values of a jackknife."""
        return self._completed_values(lambda filled: filled.pseudo)

    @cached_property
    def on_same_hands(self) -> bool:
        """Whether each hand's own effect is taken out."""
        return self._may_change_hands and self.design.needs_same_hands(self.source.hands)

    def _by_unit(self, source: CellValues) -> pd.DataFrame:
        return source.on_same_hands if self.on_same_hands else source.plain

    def _classic_cells(self, source: CellValues, wide: pd.DataFrame) -> Cells:
        values, cell = source.by_owner(wide)
        return Cells(values, cell, *self.design.shapes, self.design.study.level)

    @cached_property
    def pooled(self) -> Cells:
        """The cells with one spread for all, and without any adjustment."""
        return self._classic_cells(self.source, self.source.plain)

    @property
    def pools(self) -> bool:
        """Whether the effects are tested against one spread for all cells, as in the classic ANOVA."""
        if self.design.is_classic:
            return True
        if self.on_same_hands or self.fills_in_leavers or self.is_adjusted:
            return False
        return self.pooled.sizes.min() == self.pooled.sizes.max()

    @cached_property
    def cells(self) -> Cells:
        """The cells, each with its own spread unless the classic ANOVA was asked for."""
        if self.design.is_classic:
            return self.pooled
        sizes = self.pooled.sizes
        is_lopsided = self.on_same_hands or sizes.max() >= UNEQUAL * sizes.min()
        is_resampled = is_lopsided and len(sizes) > 1 and sizes.min() < RESAMPLED_BELOW
        seed = self.design.study.plan.seed if is_resampled else None
        values, cell = self.source.by_owner(self._by_unit(self.source))
        without_each = self.source.means_without_each() if self.on_same_hands else None
        if self.is_adjusted:
            values, without_each = self._adjusted(values, cell, without_each)
        return UnpooledCells(values, cell, *self.design.shapes, seed, without_each, self.design.study.level)

    @cached_property
    def _covariates(self) -> pd.DataFrame:
        """The standardised covariates, with the rows of the wide tables."""
        wide = self.source.plain
        return pd.DataFrame(standardised(self.terms.loc[units_of(wide)]), wide.index)

    def _adjusted(
        self, values: np.ndarray, cell: np.ndarray, without_each: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Adjust the values for the covariates, and with them the jackknife of the cell means."""
        terms, _ = self.source.by_owner(self._covariates)
        found = cell_means_at_the_mean(values, cell, terms)
        if found is None:
            raise InputError(
                f"The ANOVA cannot be adjusted for {' and '.join(self.terms)}: the covariates are too many, repeat "
                "the factors or each other, or single out one participant. Leave one out, or merge its rare labels."
            )
        adjusted, without_each_adjusted = found
        if without_each is None:
            return adjusted, without_each_adjusted
        # To what the hands' effects add to the error, add what the covariates change in it.
        no_terms = terms[:, :0]
        unadjusted = cell_means_at_the_mean(values, cell, no_terms)
        assert unadjusted is not None
        _, without_each_unadjusted = unadjusted
        return adjusted, without_each + without_each_adjusted - without_each_unadjusted

    def _as_tested(self, source: CellValues) -> pd.DataFrame:
        """Make a wide table without the covariates' part, and shift it to have the cell means that were tested."""
        wide = self._by_unit(source)
        cell = between_cells_of(wide)
        if self.is_adjusted:
            wide = wide.apply(lambda column: at_the_mean(column.to_numpy(), cell, self._covariates))
        shifts = self.cells.means - self._classic_cells(source, wide).means
        shifts = np.where(np.abs(shifts) > 1e-12, shifts, 0)
        return wide + shifts[cell]

    @cached_property
    def shown(self) -> pd.DataFrame:
        """The wide table for figures. It has the filled-in values themselves, and not their pseudo-values."""
        return self._as_tested(self._completed_values(lambda filled: filled.top))

    def scores(self, direction: np.ndarray) -> pd.Series:
        """Return each unit's part in the contrast with the weights `direction`, [cell]. See `Claim.scores`."""
        wide = self._as_tested(self.source)
        units = units_of(wide)
        weights = direction.reshape(self.cells.means.shape)[between_cells_of(wide)]  # [unit, within-cell]
        scores = pd.Series((wide.to_numpy() * weights).sum(axis=1), units)
        return scores[~units.isin(self.unfilled)]

    @cached_property
    def filled_shares(self) -> np.ndarray:
        """How much each mean rises if its filled-in values rise by 1, as [between-cell, within-cell]."""
        if self.filled is None or not self.filled.is_filled.any():
            return np.zeros(self.cells.means.shape)
        # That is the mean of a measure which is 1 in the filled-in hands, and 0 in the others.
        shares = self._completed_values(lambda filled: filled.is_filled * filled.bottom)
        return self._classic_cells(shares, shares.plain).means
