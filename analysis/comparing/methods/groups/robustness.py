"""A specification curve: one comparison of two groups under every combination of some defensible choices."""

import math
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from analysis.comparing.claims import Claim, Evidence, Why
from analysis.comparing.contrasts import Contrast
from analysis.comparing.measures import Measure
from analysis.comparing.messages import Caveat, Reason
from analysis.comparing.methods.groups.comparison import Comparison
from analysis.comparing.methods.groups.difference import Difference
from analysis.comparing.methods.groups.same_choices import (
    distinct,
    distinct_measures,
    meaning_of_covariates,
    meaning_of_exclusions,
)
from analysis.comparing.methods.groups.stretches import ALL, FIRST_HALF, SECOND_HALF, Stretch, Values, hands_named
from analysis.comparing.methods.groups.whole_play import WholePlay
from analysis.comparing.study.completing import COMPLETED_KINDS
from analysis.comparing.study.leavers import lineup
from analysis.comparing.study.options import Exclusions
from analysis.comparing.study.plan import Choices
from analysis.comparing.study.selection import Selection
from analysis.comparing.study.study import Study
from analysis.messages import Message
from analysis.progress import counting, working
from analysis.stats.basics.rows import Row
from analysis.stats.whole_play.specifications import Summary, Versions, as_one_t, joint_p, share_as_extreme
from sim.support.caller import option
from sim.support.errors import InputError

MOST_SPECIFICATIONS = 2000
FEWEST_PEOPLE = 2  # in each group
NONE = "none"
AS_PLANNED = "as planned"
NO_OTHERS = "no others"  # than those who are withheld, and so are in no specification
_IN_MEASURES_UNIT = ["estimate", "ci_low", "ci_high"]


class _Labels(NamedTuple):
    """One option of each choice, as the table shows it."""

    measure: str  # with a leading "-" if more of it means the opposite
    phase: str
    hands: str
    exclusions: str
    covariates: str
    summary: Summary


@dataclass
class _Untested:
    labels: _Labels
    obstacle: Why | None = None  # without one, too few people were left


@dataclass
class _Tested:
    labels: _Labels
    numbers: Row  # its columns of the table
    statistics: np.ndarray  # t under the real labels, and then under each shuffle


@dataclass(repr=False)
class RobustnessData:
    """The specification curve of one comparison. The first specification is always the main analysis."""

    comparison: Comparison
    obstacle_to: Callable[[Contrast], Why | None]  # the judge's, since a specification without a verdict is left out
    _specifications: list[_Tested | _Untested] = field(init=False)
    table: pd.DataFrame = field(init=False)  # a row for each specification

    def __post_init__(self) -> None:
        study = self.comparison.study
        if not study.plan.compares_groups or len(study.groups) != 2:
            raise InputError(
                f"Robustness is about the difference of two groups, and this analysis has {len(study.groups)}. Choose "
                f"two with {option('--groups A B')}, or a column with {option('--by COLUMN')}."
            )
        count = math.prod(len(options) for options in self.choices.values())
        if count > MOST_SPECIFICATIONS:
            raise InputError(
                f"These choices make {count:,} specifications, over the limit of {MOST_SPECIFICATIONS:,}. List fewer."
            )
        with working("Crossing the choices"):
            self._specifications = self._test_all()
        self.table = self._make_table()

    @property
    def _listed(self) -> Choices:
        return self.comparison.study.plan.robustness or Choices()

    @property
    def name(self) -> str:
        """The name of the main analysis's measure."""
        return self._listed.measure or self.comparison.study.game.primary[0]

    @cached_property
    def measures(self) -> dict[str, Measure]:
        study = self.comparison.study
        names = [self.name, *self._listed.measures]
        measures = {name: study.game.measure(name.removeprefix("-"), study.reading) for name in names}
        return distinct_measures(study, measures)

    @cached_property
    def _options(self) -> Choices:
        return self._listed if self._listed.is_given else self._usual_choices()

    @cached_property
    def choices(self) -> dict[str, dict[str, Any]]:
        """Each choice's distinct options by their labels, with the main analysis's first."""
        study, listed = self.comparison.study, self._options

        def meaning_of_hands(text: str) -> Hashable:
            return tuple(hands_named(text, in_phase).tobytes() for in_phase in self._everyone.values())

        covariates = {}
        for names in [study.plan.covariates, *listed.covariates]:
            covariates[" + ".join(names) or NONE] = names

        return {
            "measure": {name: name for name in self.measures},
            "phase": self._phases,
            "hands": distinct({hands: hands for hands in [ALL, *listed.hands]}, meaning_of_hands),
            "exclusions": distinct(self._exclusions(), partial(meaning_of_exclusions, study)),
            "covariates": distinct(covariates, partial(meaning_of_covariates, study)),
            "summary": {summary: summary for summary in ["mean", *listed.summaries]},
        }

    @cached_property
    def _phases(self) -> dict[str, str | None]:
        study = self.comparison.study
        phases = {study.plan.phase or "after practice": study.plan.phase}
        for phase in self._options.phases:
            phases[phase] = phase
        return distinct(phases, lambda phase: study.selected(Exclusions(), phase).compared.tobytes())

    def _exclusions(self) -> dict[str, Exclusions]:
        plan = self.comparison.study.plan
        has_planned_ones = plan.withheld or plan.exclude != Exclusions()
        exclusions = {AS_PLANNED if has_planned_ones else NONE: plan.exclude}
        for rules in self._options.exclusions:
            if rules.in_words:  # those whom the plan excludes by name stay out under other rules too
                exclusions[rules.in_words] = rules.model_copy(update={"participants": plan.exclude.participants})
            else:
                exclusions[NO_OTHERS if self.withheld else NONE] = rules
        return exclusions

    @property
    def withheld(self) -> int:
        """How many participants or pairs are in no specification, because they are withheld."""
        withheld = self.comparison.study.plan.withheld
        return withheld.count if withheld else 0

    def _usual_choices(self) -> Choices:
        """Choose for a user who has listed nothing: two rules for outliers, the halves, and all summaries."""
        study = self.comparison.study
        exclusions = [Exclusions()]
        for limit in ("3 SD", "2.5 MAD"):
            rules = Exclusions(rules=[f"{self.name} beyond {limit}"])
            with suppress(InputError):  # the MAD of a rare event is 0
                study.selected(rules, study.plan.phase)
                exclusions.append(rules)
        has_halves = study.compared["hand"].nunique() > 3 and not study.within_people
        hands = [FIRST_HALF, SECOND_HALF] if has_halves else []
        return Choices(exclusions=exclusions, hands=hands, summaries=["trimmed", "ranks"])

    @property
    def varied(self) -> list[str]:
        """The choices that have more than one option."""
        return [name for name, options in self.choices.items() if len(options) > 1]

    @cached_property
    def _everyone(self) -> dict[str, Study]:
        """The study without any exclusion, for each phase."""
        study = self.comparison.study
        found = {}
        for label, phase in self._phases.items():
            found[label] = replace(study, selection=study.selected(Exclusions(), phase))
        return found

    @cached_property
    def _owners(self) -> pd.DataFrame:
        """The group and the stratum of all who are in any phase, so that one shuffle serves every specification."""
        everyone = next(iter(self._everyone.values()))
        all_phases = replace(everyone.selection, compared=everyone.selection.included)
        study = replace(everyone, selection=all_phases)
        relabelling = WholePlay(Comparison(study)).relabelling
        first_units = np.unique(relabelling.owners, return_index=True)[1]
        labels = study.compared[study.unit].to_numpy()[study.by_unit.first_rows[first_units]]
        columns = {"in_first": relabelling.groups[first_units] == 0, "stratum": relabelling.strata[first_units]}
        return pd.DataFrame(columns, labels)

    @cached_property
    def _fills_in_leavers(self) -> bool:
        return any(lineup(study).peers for study in self._everyone.values())

    def _counts_leavers_in_full(self, labels: _Labels) -> bool:
        """Only a mean can take the filled-in hands of leavers. Without leavers, that makes no difference."""
        return labels.summary == "mean" or not self._fills_in_leavers

    def _prepare_all(self) -> dict[_Labels, Values | _Untested]:
        """Find each specification's values. Specifications that share some choices share the work on those."""
        study = self.comparison.study
        choices = self.choices

        @cache
        def stretch(phase: str, hands: str) -> Stretch:
            return Stretch.of(self._everyone[phase], hands, self._owners.index)

        @cache
        def obstacle(name: str, phase: str, hands: str) -> Why | None:
            found = stretch(phase, hands).difference(self.measures[name])
            return found.obstacle or self.obstacle_to(found.contrast)

        @cache
        def selection(phase: str, exclusions: str) -> Selection:
            return study.selected(choices["exclusions"][exclusions], choices["phase"][phase])

        @cache
        def after_exclusions(phase: str, hands: str, exclusions: str) -> Stretch | None:
            return stretch(phase, hands).among(selection(phase, exclusions))

        @cache
        def difference(kept: Stretch, name: str) -> Difference:
            return kept.difference(self.measures[name])

        @cache
        def values(kept: Stretch, name: str, covariates: str, is_a_mean: bool) -> Values:
            return kept.values(difference(kept, name), choices["covariates"][covariates], is_a_mean)

        def prepared(labels: _Labels) -> Values | _Untested:
            why = obstacle(labels.measure, labels.phase, labels.hands)
            if why:
                return _Untested(labels, why)
            kept = after_exclusions(labels.phase, labels.hands, labels.exclusions)
            if kept is None:
                return _Untested(labels)
            return values(kept, labels.measure, labels.covariates, self._counts_leavers_in_full(labels))

        @cache
        def kept_hands(phase: str, hands: str, exclusions: str) -> bytes:
            return (hands_named(hands, self._everyone[phase]) & selection(phase, exclusions).included).tobytes()

        # Two combinations of a phase and a stretch can be the same hands, such as the test phase and hands 16-30.
        combinations: dict[Hashable, _Labels] = {}
        for one_of_each in product(*(choices[name] for name in _Labels._fields)):
            labels = _Labels._make(one_of_each)
            hands = kept_hands(labels.phase, labels.hands, labels.exclusions)
            combinations.setdefault((hands, labels._replace(phase="", hands="")), labels)
        return {labels: prepared(labels) for labels in counting(combinations.values(), "Testing specification")}

    def _test_all(self) -> list[_Tested | _Untested]:
        prepared = self._prepare_all()
        keys = [np.zeros(len(self._owners))]  # so that there is one, even if nothing can be tested
        for values in prepared.values():
            if isinstance(values, Values):
                keys.append(values.blind.round(9))
        versions = Versions(
            in_first=self._owners["in_first"].to_numpy(),
            strata=self._owners["stratum"].to_numpy(),
            paired=self.comparison.layout.paired,
            seed=self.comparison.study.plan.seed,
            keys=np.transpose(keys),
            level=self.comparison.study.level,
        )
        found = []
        for labels, values in prepared.items():
            found.append(_test(labels, values, versions) if isinstance(values, Values) else values)
        return found

    @property
    def _tested(self) -> list[_Tested]:
        return [one for one in self._specifications if isinstance(one, _Tested)]

    @property
    def _tested_with_leavers(self) -> list[_Tested]:
        return [one for one in self._tested if self._counts_leavers_in_full(one.labels)]

    @property
    def _main_is_tested(self) -> bool:
        return isinstance(self._specifications[0], _Tested)

    @cached_property
    def _main(self) -> Difference:
        """The difference as `compare` finds it."""
        return Stretch(self.comparison.hands, self._owners.index).difference(self.measures[self.name])

    @property
    def is_standardised(self) -> bool:
        """Whether the table's differences are in SDs, since its measures have different units."""
        return len(self.measures) > 1

    def _make_table(self) -> pd.DataFrame:
        rows = []
        for one in self._specifications:
            row = one.labels._asdict()
            if isinstance(one, _Tested):
                row |= one.numbers
                row["p"] = max(row["p"], self._p_by_t(one.statistics[0]))
            rows.append(row)
        # The first row shows the main analysis's own numbers, so that a paper has one version of them.
        main = self._main
        if self._main_is_tested and pd.notna(main.evidence.p):
            rows[0]["estimate"] = main.evidence.estimate
            rows[0]["ci_low"] = main.evidence.ci_low
            rows[0]["ci_high"] = main.evidence.ci_high
            rows[0]["p"] = max(main.evidence.p, main.deciding_row.get("p_over_hands", 0))

        types = dict.fromkeys([*_IN_MEASURES_UNIT, "p", "sd"], "float64") | {"n_a": "Int64", "n_b": "Int64"}
        table = pd.DataFrame(rows, columns=[*self.varied, *types]).astype(types)
        sd = table.pop("sd")
        if self.is_standardised:
            table[_IN_MEASURES_UNIT] = table[_IN_MEASURES_UNIT].div(sd.where(sd > 0), axis=0)
        return table.assign(registered=table.index == 0)

    @cached_property
    def signs(self) -> np.ndarray:
        """The sign of each row's statistic. Its estimate would not do: a shift can be 0 where the ranks differ."""
        return np.sign([one.statistics[0] if isinstance(one, _Tested) else np.nan for one in self._specifications])

    @cached_property
    def p(self) -> float:
        """The p of the joint test over all specifications.

        Trimmed means and ranks leave out the hands of leavers. So with leavers, the means must hold alone too, and in
        the same direction.
        """
        if not self._tested_with_leavers:
            return np.nan
        p = self._joint_p(self._tested)
        if not self._fills_in_leavers:
            return p
        means = self._tested_with_leavers
        if np.sign(_mean_statistic(means)) != np.sign(_mean_statistic(self._tested)):
            return 1.0
        return max(p, self._joint_p(means))

    def _joint_p(self, specifications: list[_Tested]) -> float:
        statistics = [one.statistics for one in specifications]
        p = max(joint_p(statistics), self._p_by_t(as_one_t(statistics)))
        is_the_main_alone = len(specifications) == 1 and specifications[0] is self._specifications[0]
        return float(np.fmax(p, self._main.evidence.p)) if is_the_main_alone else p

    def _p_by_t(self, t: float) -> float:
        """Relabelling alone can err on values that were filled in. Where the main analysis needs a t test, all do."""
        df = self._main.evidence.df
        is_needed = self._main_is_tested and self._main.finishes_hands and pd.notna(df)
        return float(2 * special.stdtr(df, -abs(t))) if is_needed else 0.0

    @cached_property
    def claims(self) -> list[Claim]:
        """The one claim: that the groups differ over all specifications together."""
        first = self._specifications[0]
        if isinstance(first, _Untested) and not self._tested:
            evidence = Evidence("joint", failure=Reason.TOO_FEW)
            return [Claim("robustness", evidence, effect="groups", obstacle=first.obstacle)]
        statistic = _mean_statistic(self._tested)
        evidence = Evidence(
            "joint",
            estimate=self.table["estimate"].median(),
            statistic=statistic,
            p=self.p,
            n_a=self._main.evidence.n_a,
            n_b=self._main.evidence.n_b,
            direction=np.array([_mean_statistic(self._tested_with_leavers or self._tested)]),
            shift_to_zero=self._main.evidence.shift_to_zero,
        )
        claim = Claim(
            "robustness",
            evidence,
            effect="groups",
            finishes_hands=all(measure.if_unfinished in COMPLETED_KINDS for measure in self.measures.values()),
            fills_in_leavers=self._fills_in_leavers,
        )
        # The guards take the main analysis for all. If it has no verdict itself, they have no cells to look at.
        if self._main_is_tested:
            claim.contrasts = [self._main.contrast]
            claim.scores = lambda: [self._main.scores(np.sign(statistic))]
        return [claim]

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"robustness": self.table}

    @property
    def caveats(self) -> list[Message]:
        untested = [one for one in self._specifications if isinstance(one, _Untested)]
        reasons = pd.Series([str(one.obstacle or Reason.TOO_FEW) for one in untested])
        found = []
        for reason, count in reasons.value_counts().items():
            found.append(Caveat.UNTESTED_SPECIFICATIONS(count=count, reason=reason))
        if self.withheld and Exclusions() in self._listed.exclusions:
            found.append(Caveat.NOT_IN_ANY_SPECIFICATION(count=self.withheld, owner=self.comparison.study.owner))
        return found + WholePlay(self.comparison).about_too_few


def _mean_statistic(specifications: list[_Tested]) -> float:
    return float(np.mean([one.statistics[0] for one in specifications]))


def _test(labels: _Labels, values: Values, versions: Versions) -> _Tested | _Untested:
    """Estimate one specification's difference, and test it under the shuffles that all share."""
    samples = versions.samples(values.plain)
    if samples.smaller < FEWEST_PEOPLE:
        return _Untested(labels)
    sign = -1 if labels.measure.startswith("-") else 1
    statistics = versions.statistics(sign * values.blind, labels.summary)
    found = versions.estimate(sign * values.adjusted, labels.summary)
    estimate = round(found["estimate"], 12)  # equal means would otherwise differ by 1e-17
    numbers = {
        "estimate": estimate,
        "ci_low": estimate + (found.get("ci_low", np.nan) - estimate) * values.widening,
        "ci_high": estimate + (found.get("ci_high", np.nan) - estimate) * values.widening,
        "p": share_as_extreme(statistics),
        "n_a": len(samples.a),
        "n_b": len(samples.b),
        "sd": samples.sd,
    }
    return _Tested(labels, numbers, statistics)
