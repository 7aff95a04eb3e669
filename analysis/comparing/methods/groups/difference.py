"""The difference of two groups in one measure: the test that decides, and its claim."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.arrays import ratio
from analysis.comparing.claims import Change, Claim, Evidence
from analysis.comparing.contrasts import Contrast
from analysis.comparing.measures import Measure
from analysis.comparing.messages import Reason
from analysis.comparing.methods.groups.hands import GroupHands, Pair, Values
from analysis.comparing.methods.groups.observed import described, observed_row, with_notes
from analysis.comparing.methods.groups.same_hands import SameHands
from analysis.comparing.study.adjusting import terms_of
from analysis.comparing.study.leavers import lineup
from analysis.comparing.study.matching import UNMATCHED
from analysis.stats.basics.notes import Note
from analysis.stats.basics.rows import Row, add_note, note_text
from analysis.stats.basics.samples import Samples
from analysis.stats.registry import (
    ADJUSTED,
    COMPLETED,
    COMPLETED_ADJUSTED,
    FEW_CLUSTERS,
    PRIMARY_TEST,
    SAME_HANDS,
    equivalence_test_beside,
    first_with_role,
    get_test,
)
from analysis.stats.two_groups import means, regression
from analysis.stats.two_groups.resampling import least_p
from analysis.stats.two_groups.stratified import stratified_test, trend_p
from sim.support.errors import InputError

_BASES = {
    COMPLETED_ADJUSTED: ", with what is missing filled in, and adjusted for the covariates",
    ADJUSTED: ", adjusted for the covariates",
    COMPLETED: ", with what is missing filled in",
    SAME_HANDS: ", comparing the groups on the same hands",
    FEW_CLUSTERS: ", by a t test of the few clusters' means",
}


@dataclass(repr=False, eq=False)
class Difference:
    hands: GroupHands
    measure: Measure
    values: Values
    pair: Pair
    tests: Sequence[str]  # those of the plan
    bound: float | None = None

    @cached_property
    def observed(self) -> Samples:
        return self.hands.layout.samples(self.hands.units.values(self.measure), *self.pair)

    def observed_row(self, test: str) -> Row:
        if test not in self._observed_rows:
            row = observed_row(self.hands, self.measure, self.pair, self.observed, test, self.bound)
            self._observed_rows[test] = self._with_p_over_hands(row)
        return self._observed_rows[test]

    @cached_property
    def _observed_rows(self) -> dict[str, Row]:
        return {}

    @cached_property
    def same_hands(self) -> SameHands:
        return SameHands.of(self.hands, self.values, self.pair)

    @cached_property
    def samples(self) -> Samples:
        """What is tested, unless there are covariates."""
        return self.same_hands.samples(self.values.tested).at(self.hands.study.level)

    @cached_property
    def terms(self) -> pd.DataFrame:
        """The covariates and the baseline, with a row for each unit of the values. There may be no column."""
        study, units = self.hands.study, self.values.units
        if not study.plan.covariates and not study.plan.baseline:
            return pd.DataFrame()
        if self.values.layout.paired:
            raise InputError("A paired comparison cannot be adjusted for covariates or a baseline. Leave them out.")
        terms = terms_of(study, self.measure, self.hands.table).reindex(units.labels[study.game.unit])
        terms, blocks = terms.reset_index(drop=True), self.same_hands.blocks
        if blocks is not None and len(terms.columns):
            terms[f"the {' and '.join(self.same_hands.within)}"] = blocks[units.first_rows].astype(str)
        return terms

    @property
    def is_adjusted(self) -> bool:
        return bool(len(self.terms.columns))

    @property
    def adjusted_as_observed(self) -> list[Row]:
        """Beside the analysis of covariance of the completed hands, as the plain tests stand beside the others."""
        if self.added_test != COMPLETED_ADJUSTED:
            return []
        observed = replace(self, values=self.hands.observed_values(self.measure))
        row = described(ADJUSTED, self.pair, self.observed)
        row |= observed._analysis_of_covariance(self.hands.units.values(self.measure))
        return [observed._with_notes(row | means.in_sds(row, self.observed))]

    @cached_property
    def added_test(self) -> str | None:
        """The test that the log or the plan calls for, if a plain one will not do."""
        study, plain = self.hands.study, first_with_role("difference", self.tests)
        if not self.hands.matches[self.pair].found or not self.observed.smaller or not self.samples.smaller:
            return None
        is_completed = self.hands.is_completed(self.measure)
        has_leavers, is_cut = is_completed and lineup(study).peers, is_completed and lineup(study).ends
        if self.is_adjusted:
            return COMPLETED_ADJUSTED if has_leavers or is_cut or self.values.is_filled.any() else ADJUSTED
        is_about_means = plain is not None and get_test(plain).estimate == "difference"
        if has_leavers or (self.values.is_filled.any() and (is_about_means or is_cut)):
            return COMPLETED
        if is_cut or not self.same_hands.is_plain:
            return SAME_HANDS
        return FEW_CLUSTERS if plain == PRIMARY_TEST and self.has_few_clusters else None

    @cached_property
    def has_few_clusters(self) -> bool:
        """So few that no relabelling could pass Holm's method."""
        samples, study = self.samples, self.hands.study
        family = study.hypotheses_in_all or len(study.game.primary) * len(self.hands.matches)
        if not self.values.layout.clustered or samples.smaller < 2:
            return False
        return least_p(len(samples.a), len(samples.b), samples.paired) * family >= samples.level.alpha

    def row_of(self, test: str) -> Row:
        """Of a test that is added to the plain ones."""
        row = described(test, self.pair, self.samples)
        if self.is_adjusted:
            row |= self._adjusted
        elif self.has_few_clusters:
            row |= means.few_clusters(self.samples)
        else:
            row |= stratified_test(self.samples, self.hands.study.plan.seed)
        spread = self.values.layout.samples(self.same_hands.of_each_unit(self.values.shown), *self.pair)
        return self._with_notes(self._with_p_over_hands(row | means.in_sds(row, spread)))

    def _with_notes(self, row: Row) -> Row:
        with_notes(row, self.values.layout, self.measure, self.samples.paired)
        if self.same_hands.within:
            add_note(row, Note.WITHIN_BLOCKS(what=" and ".join(self.same_hands.within)))
        return row

    @cached_property
    def added_rows(self) -> list[Row]:
        """That of the added test, and that of its test of equivalence."""
        test = self.added_test
        if test is None:
            return []
        row = self.row_of(test)
        if not self.bound or "tost" not in self.tests or "statistic" not in row:
            return [row]
        if self.is_adjusted or self.has_few_clusters:
            equivalence = means.within_bound(row["estimate"], [(self.error, row["df"])], self.bound, self.samples.level)
        else:
            equivalence = means.tost(self.samples, self.bound, cautious=True)
        about = {name: row[name] for name in ("group_a", "group_b", "n_a", "n_b")}
        return [row, self._with_notes(about | {"test": equivalence_test_beside(test)} | equivalence)]

    @cached_property
    def _adjusted(self) -> Row:
        return self._analysis_of_covariance(self.same_hands.of_each_unit(self.values.tested))

    def _analysis_of_covariance(self, values: np.ndarray) -> Row:
        layout = self.values.layout
        first, second = (layout.rows[group] for group in self.pair)
        both, clusters = np.append(first, second), layout.owners if layout.clustered else None
        in_first = np.arange(len(both)) < len(first)
        row = regression.adjusted(
            values[both],
            in_first,
            self.terms.iloc[both],
            None if clusters is None else clusters[both],
            layout.level.alpha,
        )
        adjusted = self._at_the_mean(values)
        return row | {f"mean_{side}": pd.Series(adjusted[rows]).mean() for side, rows in zip("ab", (first, second))}

    def _at_the_mean(self, values: np.ndarray) -> np.ndarray:
        """Of the covariates, if there are any. Only the units of these two groups keep a value."""
        side = pd.Index(self.pair).get_indexer(self.values.units.labels["group"])
        values = np.where(side >= 0, values, np.nan)
        return regression.at_the_mean(values, side, self.terms) if self.is_adjusted else values

    @cached_property
    def error(self) -> float:
        """The standard error of the difference of means; NaN if there is none."""
        if self.is_adjusted:
            return float(self._adjusted.get("se", np.nan))
        return np.nan if self.samples.defect else self.samples.welch()[0]

    def _with_p_over_hands(self, row: Row) -> Row:
        if self.measure.trend and "p" in row and self.hands.matches[self.pair].found:
            slots, hands = self.hands.matches[self.pair].slots, self.hands.hands
            x, y = (values[slots != UNMATCHED] for values in self.measure.trend(hands))
            in_first = (hands["group"] == self.pair[0]).to_numpy()[slots != UNMATCHED]
            p = trend_p(x, y, slots[slots != UNMATCHED], in_first)
            if pd.notna(p):
                row["p_over_hands"] = p
                add_note(row, Note.OVER_HANDS(p=p))
        return row

    @cached_property
    def deciding_row(self) -> Row:
        """Empty if the plan has no test of a difference."""
        if self.added_rows:
            return self.added_rows[0]
        plain = first_with_role("difference", self.tests)
        return self.observed_row(plain) if plain else {}

    @cached_property
    def filled_shares(self) -> list[float]:
        """For each of the two groups, how much its mean rises if its filled-in values rise by 1."""
        units, (_, bottom) = self.values.units, self.values.shown.parts(self.values.units.hands)
        bottom = np.where(self.same_hands.matched, np.nan_to_num(bottom), 0)
        shares = ratio(np.bincount(units.codes, bottom * self.values.is_filled), np.bincount(units.codes, bottom))
        found = []
        for group in self.pair:
            own = self.values.layout.means(shares, group)
            known = own[~np.isnan(own)]
            found.append(float(known.mean()) if len(known) else 0.0)
        return found

    @cached_property
    def evidence(self) -> Evidence:
        row = self.deciding_row or described(PRIMARY_TEST, self.pair, self.observed)
        evidence = Evidence.of(row, basis=_BASES.get(row["test"], ""), failure=note_text(row) or Reason.NOT_ASKED)
        if self.added_rows:
            evidence.among = self.same_hands.among
        if get_test(row["test"]).estimate == "ratio":
            evidence.direction = np.array([evidence.estimate - 1])
        elif get_test(row["test"]).estimate == "shift":  # with many ties the shift is 0, though the ranks differ
            evidence.direction = np.array([evidence.effect_size])
        if self.bound and "tost" in self.tests:
            beside = self.added_rows[1:] if self.added_rows else [self.observed_row("tost")]
            evidence.p_equivalence = beside[0].get("p", np.nan) if beside else np.nan
        if self.added_rows and self.values.is_filled.any() and max(self.filled_shares):
            evidence.shift_to_zero = abs(evidence.estimate) / max(self.filled_shares)
        return evidence

    @property
    def obstacle(self) -> Reason | None:
        if not self.observed.smaller:
            is_absent = np.isnan(self.hands.units.values(self.measure)).all()
            return Reason.NOT_IN_LOG if is_absent else Reason.NO_VALUES
        return Reason.OTHER_HANDS if self.hands.matches[self.pair].found and not self.samples.smaller else None

    @cached_property
    def contrast(self) -> Contrast:
        first, second = (np.array(self.hands.study.groups) == group for group in self.pair)
        weights = first[None].astype(float) - second
        return Contrast(self.hands.crossing, weights, self.measure, self.same_hands.within, skips_unlike_deals=True)

    def scores(self, sign: float) -> pd.Series:
        """By unit. The two groups' means sum to the difference times `sign`."""
        labels = self.values.units.labels
        values = self._at_the_mean(self.same_hands.of_each_unit(self.values.tested))
        if self.same_hands.blocks is not None and not self.is_adjusted:
            blocks = pd.DataFrame({"block": self.same_hands.blocks[self.values.units.first_rows].astype(str)})
            values = regression.at_the_mean(values, (labels["group"] == self.pair[0]).to_numpy(), blocks)
        scores = pd.Series(values * np.where(labels["group"] == self.pair[0], sign, -sign), labels.iloc[:, 0])
        return scores[~scores.index.isin(self.values.unfilled)]

    @cached_property
    def shown(self) -> np.ndarray:
        """Each unit's value as the verdict has it. Its group's mean is the one that was tested."""
        layout, values = self.values.layout, self._at_the_mean(self.same_hands.of_each_unit(self.values.shown))
        as_they_are = layout.samples(values, *self.pair)
        for group, own, tested in zip(self.pair, (as_they_are.a, as_they_are.b), ("mean_a", "mean_b")):
            shift = getattr(self.evidence, tested) - own.mean() if len(own) else 0.0
            if abs(shift) > 1e-12:
                values[layout.rows[group]] += shift
        return values

    @property
    def finishes_hands(self) -> bool:
        return self.added_test is not None and self.hands.is_completed(self.measure)

    @property
    def fills_in_leavers(self) -> bool:
        return self.finishes_hands and bool(lineup(self.hands.study).peers)

    def claim(self, name: str, question: str, again: Callable[[Change], Claim]) -> Claim:
        seen = described(PRIMARY_TEST, self.pair, self.observed)
        p_over_hands = self.deciding_row.get("p_over_hands")
        return Claim(
            name,
            self.evidence,
            question,
            family="groups",
            groups=self.pair,
            bound=self.bound if "tost" in self.tests else None,
            obstacle=self.obstacle,
            observed=Evidence.of(seen, estimate=seen["mean_a"] - seen["mean_b"]),
            contrasts=[self.contrast],
            studies=[self.hands.study],
            finishes_hands=self.finishes_hands,
            fills_in_leavers=self.fills_in_leavers,
            scores=lambda: [self.scores(np.copysign(1, self.evidence.way.sum()))],
            p_over_hands=None if p_over_hands is None else lambda: p_over_hands,
            again=again,
        )


def differences(
    hands: GroupHands, measure: Measure, tests: Sequence[str], bound: float | None = None
) -> dict[Pair, Difference]:
    """Of each two groups."""
    values = hands.values(measure)
    return {pair: Difference(hands, measure, values, pair, tests, bound) for pair in hands.matches}


def deciding_values(by_pair: dict[Pair, Difference]) -> pd.Series:
    """By unit and group, the values on which the verdicts on one measure rest.

    With three groups or more, each two may share other hands. These values are then over all of a unit's hands.
    """
    first, *others = by_pair.values()
    units, values = first.values.units, first.values.units.values(first.values.shown)
    if not any(one.added_test for one in by_pair.values()):
        units, values = first.hands.units, first.hands.units.values(first.measure)
    elif not others:
        values = first.shown
    elif first.is_adjusted:
        values = regression.at_the_mean(values, pd.factorize(units.labels["group"])[0], first.terms)
    return pd.Series(values, pd.MultiIndex.from_frame(units.labels))
