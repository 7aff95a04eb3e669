"""All that one plan finds: pairs of groups, ANOVAs, models, and the answers to the game's own questions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib import import_module
from typing import Self

import numpy as np
import pandas as pd

from analysis.comparing.claims import Claim, testable_again
from analysis.comparing.labels import (
    ANOVA,
    COEFFICIENT,
    CONTRAST,
    GO_ON,
    PRIMARY,
    SECONDARY,
    SIMPLE_EFFECT,
    STOP,
)
from analysis.comparing.measures import Measure
from analysis.comparing.messages import Caveat
from analysis.comparing.methods.factorial.anova import AnovaData, anovas_of
from analysis.comparing.methods.groups.comparison import Comparison, measure_rows
from analysis.comparing.methods.groups.questions import QuestionData
from analysis.comparing.methods.groups.robustness import RobustnessData
from analysis.comparing.methods.groups.whole_play import Part
from analysis.comparing.methods.models.effects import ModelEffects, models_of
from analysis.comparing.methods.models.model import ModelData
from analysis.comparing.study import hypothesis_plans
from analysis.comparing.study.hypothesis import Hypothesis
from analysis.comparing.study.own_measures import OfHands, require_free
from analysis.comparing.study.plan import Plan
from analysis.comparing.study.study import Study
from analysis.comparing.verdicts.hearing import Hearing, hear, obstacle_to
from analysis.comparing.verdicts.judge import adjust_each_test, are_decided, decide, verdict_table
from analysis.comparing.verdicts.rows import with_verdicts, without_numbers_if_withheld
from analysis.games import get_game
from analysis.games.deciding_values import changed_by_anovas, changed_by_differences, with_changed_values
from analysis.games.hypotheses import claim_of, with_effect_as_contrast
from analysis.loading.reading import Reading
from analysis.messages import Message
from analysis.progress import counting, working
from analysis.schema import CONTRASTS_TABLE, DIFFERENCES_TABLE, table_of
from analysis.stats.basics.rows import Row, tidy
from sim.support.errors import InputError, quoted

Method = Callable[[Study], Sequence[Claim]]


def _parts_of(study: Study) -> dict[str, Part]:
    """The further analyses that the plan asks for, such as that of sequences."""
    known: dict[str, Callable[[Comparison], Part]] = {
        "robustness": partial(RobustnessData, obstacle_to=obstacle_to),
        **study.game.parts,
    }
    parts = {}
    for key in study.plan.parts:
        if key not in known:
            raise InputError(f"There is no analysis of {key} for {study.game.title}. Leave it out.")
        parts[key] = known[key](Comparison.of(study))
    return parts


def _fitted_models(study: Study) -> list[ModelEffects]:
    with working("Fitting models"):
        found = models_of(study)
        for effects in counting(found, "Fitting model"):
            effects.model.fit  # noqa: B018 (it is kept, and the wait belongs under this progress line)
    return found


def _questions_of(study: Study) -> Mapping[str, QuestionData]:
    return import_module(f"analysis.games.{study.game.name}").ask(Comparison.of(study))


def _claims_in(found: Iterable[Part | AnovaData | ModelData | ModelEffects | QuestionData]) -> list[Claim]:
    claims: list[Claim] = []
    for one in found:
        claims += one.claims
    return claims


# A guard runs one of these on a changed study, to test a claim again.
def _anova_claims(study: Study) -> list[Claim]:
    return _claims_in(anovas_of(study).values())


def _model_claims(study: Study) -> list[Claim]:
    """Those on single coefficients, and then those on whole terms."""
    return _claims_in(effects.model for effects in models_of(study)) + _claims_in(models_of(study))


def _part_claims(study: Study) -> list[Claim]:
    return _claims_in(_parts_of(study).values())


def _question_claims(study: Study) -> list[Claim]:
    return _claims_in(_questions_of(study).values())


@dataclass(repr=False, eq=False)
class TestedHypothesis:
    name: str
    stated: Hypothesis
    analysis: "Findings"  # of its own measure, phase and groups; no verdict of that one counts
    claim: Claim

    @classmethod
    def of(cls, name: str, plan: Plan, reading: Reading, around: Study) -> Self:
        """Analyse the log as one hypothesis of the `plan` says. It is judged at the level of the study `around` it."""
        hypotheses = plan.hypotheses or {}
        stated = hypotheses[name]
        try:
            own_plan = hypothesis_plans.plan_for(stated, plan).model_copy(update={"alpha": around.level.alpha})
            study = Study.of(reading, get_game(reading.scorer.name), own_plan, functions=around.functions)
            study = replace(study, one_sided=stated.is_one_sided, hypotheses_in_all=len(hypotheses))
            analysis = Findings.of_study(with_effect_as_contrast(stated, study))
            claim = claim_of(name, stated, analysis.study, analysis.planned_claims, analysis.models)
        except InputError as error:
            raise InputError(f"The hypothesis {quoted(name)} cannot be tested. {error}") from None
        return cls(name, stated, analysis, claim)

    @property
    def study(self) -> Study:
        return self.analysis.study

    @cached_property
    def hearing(self) -> Hearing:
        return hear(self.claim, self.study.level)


@dataclass(repr=False, eq=False)
class Findings:
    """What each method estimated. The verdicts follow from that when they are first asked for."""

    study: Study
    parts: dict[str, Part]
    pairs: Comparison
    pair_claims: list[Claim]
    anovas: dict[str, AnovaData]  # by measure
    model_effects: list[ModelEffects]  # one for each formula
    hypotheses: list[TestedHypothesis] = field(default_factory=list)  # with any, all other claims are exploratory

    @classmethod
    def of(
        cls,
        reading: Reading,
        plan: Plan,
        departures: Sequence[Message] = (),
        functions: Mapping[str, OfHands] | None = None,
        explores: bool = True,
    ) -> Self:
        """Unless it `explores`, a plan with hypotheses runs nothing else, as a power sweep needs."""
        plan = hypothesis_plans.with_common_cluster(plan)
        study = Study.of(reading, get_game(reading.scorer.name), plan, departures, functions)
        hypotheses = [TestedHypothesis.of(name, plan, reading, study) for name in plan.hypotheses or ()]
        if hypotheses:
            as_used = {one.name: hypothesis_plans.as_used(one.stated, one.study.plan) for one in hypotheses}
            study.plan = study.plan.model_copy(update={"hypotheses": as_used})
        if hypotheses and not explores:
            return cls(study, {}, Comparison.of(study), [], {}, [], hypotheses)
        return replace(cls.of_study(study), hypotheses=hypotheses)

    @classmethod
    def of_study(cls, study: Study) -> Self:
        """Run each method now, so that a plan that cannot be run fails here and not later."""
        parts = _parts_of(study)
        pairs = Comparison.of(study)
        pair_claims = pairs.claims
        anovas = anovas_of(study) if study.plan.has_anova else {}
        models = _fitted_models(study)
        # The methods have now met any ordered categories, whose order belongs in the saved plan.
        study.plan = study.plan.model_copy(update={"levels": study.variables.levels or None})
        return cls(study, parts, pairs, pair_claims, anovas, models)

    @property
    def describes_one_group(self) -> bool:
        """Measures were asked for, but the log has no two groups to compare in them."""
        return self.study.plan.compares_measures and not self.pairs.has_pairs

    def part(self, key: str) -> Part:
        if key not in self.parts:
            raise InputError(f"This result has no {key}. Use analysis.{key}.")
        return self.parts[key]

    @property
    def models(self) -> list[ModelData]:
        return [effects.model for effects in self.model_effects]

    def _heard(self, claims: Sequence[Claim], method: Method) -> list[Hearing]:
        """Pass the `claims` that `method` made through the guards."""
        return [self._hear(claim) for claim in testable_again(claims, method, self.study)]

    def _hear(self, claim: Claim) -> Hearing:
        if self.hypotheses and claim.question == PRIMARY:
            claim = replace(claim, question=SECONDARY)
        return hear(claim, self.study.level)

    @property
    def primary_measures(self) -> list[str]:
        """There are none beside a plan's hypotheses."""
        return [] if self.hypotheses else self.study.game.primary

    @property
    def analyses(self) -> list["Findings"]:
        """That of each hypothesis, and then this one."""
        return [*(one.analysis for one in self.hypotheses), self]

    @cached_property
    def _pair_hearings(self) -> list[Hearing]:
        return [self._hear(claim) for claim in self.pair_claims]

    @cached_property
    def _asked(self) -> Mapping[str, QuestionData]:
        if not self.study.plan.compares_measures or self.study.hypotheses_in_all:
            return {}
        with working("Asking the game's own questions"):
            questions = _questions_of(self.study)
        taken = list(questions)
        for question in questions.values():
            taken += question.measures
        for name in self.study.plan.define:
            require_free(name, taken)
        return questions

    @cached_property
    def questions(self) -> Mapping[str, QuestionData]:
        """The game's own questions, such as ``learning`` and ``lock_in``."""
        found = {}
        for key, asked in self._asked.items():
            named = self.pair_verdicts[self.pair_verdicts["measure"].isin(asked.measures)]
            question = replace(asked, verdicts=self._where("question", key), named_verdicts=named)
            rows = []
            for name, by_pair in asked.differences.items():
                rows += measure_rows(name, by_pair)
            if rows:
                question.tests = tidy(map(without_numbers_if_withheld, with_verdicts(rows, question.verdicts)))
            found[key] = question
        return found

    @cached_property
    def planned_claims(self) -> list[Claim]:
        """Every claim of the plan's own analyses, which leaves out the hypotheses and the game's own questions."""
        claims = list(self.pair_claims)
        if self.anovas:
            with working("Matching the cells' hands"):
                claims += testable_again(_claims_in(self.anovas.values()), _anova_claims, self.study)
        claims += testable_again(_model_claims(self.study), _model_claims, self.study)
        if self.parts:
            with working("Relabelling people"):
                claims += testable_again(_claims_in(self.parts.values()), _part_claims, self.study)
        return claims

    @cached_property
    def planned_hearings(self) -> list[Hearing]:
        """The `planned_claims` after the guards."""
        others = self.planned_claims[len(self.pair_claims) :]
        with working("Putting the claims to further tests"):
            return [*self._pair_hearings, *map(self._hear, others)]

    @cached_property
    def _all_decided(self) -> pd.DataFrame:
        asked = self._heard(_claims_in(self._asked.values()), _question_claims)
        return verdict_table(decide([*(one.hearing for one in self.hypotheses), *self.planned_hearings, *asked]))

    @property
    def hypothesis_verdicts(self) -> pd.DataFrame:
        return self._all_decided.head(len(self.hypotheses))

    @property
    def decided(self) -> pd.DataFrame:
        """As `other_verdicts`, with the contrasts that merely repeat an effect of an ANOVA."""
        return self._all_decided.iloc[len(self.hypotheses) :]

    @cached_property
    def test_rows(self) -> list[Row]:
        """The rows of `tests`, with each one's caution, and the reason if its verdict is `withheld`."""
        rows = []
        for name in self.pairs.names:
            rows += self.pairs.rows(name)
        adjust_each_test(rows, self.primary_measures)
        return with_verdicts(rows, verdict_table(decide(self._pair_hearings)))

    @cached_property
    def tests(self) -> pd.DataFrame:
        """A row for each measure and test, as in tests.csv."""
        return tidy(self.test_rows)

    @cached_property
    def units(self) -> pd.DataFrame:
        """The values on which the verdicts rest: for each group's participants, tables or clusters."""
        changed = changed_by_anovas(self.study, self.anovas)
        if self.pairs.with_added_tests:
            by_measure = {name: self.pairs.differences(name) for name in self.pairs.names}
            changed |= changed_by_differences(by_measure, self.other_verdicts)
        elif not changed:
            return self.study.units
        return with_changed_values(self.study, self.study.unit_values, changed)

    def question_units(self, key: str) -> pd.DataFrame:
        """As `units`, in the measures of one of the game's questions."""
        question = self._asked[key]

        def table() -> pd.DataFrame:
            changed = changed_by_differences(question.differences, self.other_verdicts)
            return with_changed_values(self.study, question.values, changed)

        return self.study.remember(("units", key), table)

    def whole_terms(self, effects: ModelEffects) -> list[Hearing]:
        """Of each term of a model, also one with a single coefficient."""
        at = self.model_effects.index(effects)

        def claims(study: Study) -> list[Claim]:
            return models_of(study)[at].term_claims(with_single=True)

        return self.study.remember(("whole terms", at), lambda: self._heard(claims(self.study), claims))

    def model_differences(self, effects: ModelEffects, names: Sequence[str] | None = None) -> pd.DataFrame:
        """Of each two of a model's means. A pair that can get no verdict has only its `note`."""
        at = self.model_effects.index(effects)

        def claims(study: Study) -> list[Claim]:
            return models_of(study)[at].difference_claims(names)

        def table() -> pd.DataFrame:
            rows = []
            for row, hearing in zip(effects.differences(names), self._heard(claims(self.study), claims)):
                evidence = hearing.claim.evidence
                if hearing.withheld or np.isnan(hearing.p):
                    row = {"contrast": row["contrast"], "note": str(hearing.withheld or evidence.failure)}
                elif effects.model.completed or hearing.retest:
                    row["p_clustered"] = hearing.p
                rows.append(row)
            return table_of(rows, DIFFERENCES_TABLE)

        return self.study.remember(("differences", at, names and tuple(names)), table).copy()

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """Every claim, as data. All sentences are made from it."""
        rows = self._all_decided
        # A contrast that we add unasked is no claim of its own where it is an effect of the table.
        is_contrast = rows["test"].isin([CONTRAST, SIMPLE_EFFECT])
        is_unasked = is_contrast & ~rows["effect"].isin(self.study.plan.contrasts or ())
        return rows[~(is_unasked & rows["same_as"].notna())].reset_index(drop=True)

    @property
    def other_verdicts(self) -> pd.DataFrame:
        """All but those of the hypotheses. They keep the index that they have in `verdicts`."""
        return self.verdicts.iloc[len(self.hypotheses) :]

    @property
    def decision(self) -> str | None:
        """At a planned look: stop, or go on while any primary claim that can be tested is undecided."""
        if self.study.look is None:
            return None
        primary = self.verdicts[self.verdicts["question"] == PRIMARY]
        return STOP if self.study.look.is_last or are_decided(primary["verdict"]) else GO_ON

    def _where(self, column: str, value: str) -> pd.DataFrame:
        return self.other_verdicts[self.other_verdicts[column] == value].reset_index(drop=True)

    @property
    def pair_verdicts(self) -> pd.DataFrame:
        """About pairs of groups, in the primary and secondary measures."""
        return self.other_verdicts.head(len(self.pair_claims))

    @property
    def part_verdicts(self) -> pd.DataFrame:
        """Each is primary and stands alone, since it was asked for by name."""
        return self.other_verdicts[self.other_verdicts["measure"].isin(self.parts)].reset_index(drop=True)

    @property
    def anova_verdicts(self) -> pd.DataFrame:
        return self.other_verdicts[self.other_verdicts["test"].isin([ANOVA, CONTRAST, SIMPLE_EFFECT])]

    def model_verdicts(self, model: ModelData, test: str = COEFFICIENT) -> pd.DataFrame:
        """On its coefficients, or on its whole terms."""
        verdicts = self._where("model", model.title)
        return verdicts[verdicts["test"] == test].drop_duplicates("effect")

    def contrast_table(self, measure: str, test: str) -> pd.DataFrame:
        """The contrasts or the simple effects of one ANOVA, with the adjusted p of each one's verdict."""
        verdicts = self.decided
        adjusted = verdicts["p_difference"][(verdicts["measure"] == measure) & (verdicts["test"] == test)]
        return table_of(self.anovas[measure].rows[test], CONTRASTS_TABLE).assign(p_holm=adjusted.to_numpy())

    def measure(self, name: str) -> Measure:
        """A measure of the game, or of one of its questions."""
        if name in self.study.game.measures:
            return self.study.game.measures[name]
        return next(question.measures[name] for question in self._asked.values() if name in question.measures)

    def _caveats_of_the_design(self) -> list[Message]:
        found: list[Message] = []
        for model in self.models:
            found += model.caveats
        for part in self.parts.values():
            found += part.caveats
        for anova in self.anovas.values():
            found += anova.lacking
        if adjusted := [name for name, anova in self.anovas.items() if anova.on_same_hands]:
            some_left = self.anovas[adjusted[0]].design.incomplete
            kind = Caveat.ANOVA_WITH_LEAVERS if some_left else Caveat.ANOVA_ON_OTHER_HANDS
            found.append(kind(measure=", ".join(adjusted), owner=self.study.owner))
        if self.anovas and (absent := [name for name in self.study.plan.measures or () if name not in self.anovas]):
            found.append(Caveat.NOT_IN_LOG(names=absent))
        return found

    @cached_property
    def all_caveats(self) -> list[Message]:
        study = self.study
        found = list(study.departures)
        if study.look:
            found += study.look.caveats(study.size_of_a_group)
        for analysis in self.analyses:
            own = [*analysis._caveats_of_the_design(), *analysis.pairs.caveats]
            # A hypothesis says itself which groups it is about.
            found += [caveat for caveat in own if analysis is self or caveat.kind is not Caveat.OTHER_GROUPS]
        return found

    @cached_property
    def warnings(self) -> list[str]:
        """What a reader should know: of the analysis, then of the log."""
        return [*dict.fromkeys(map(str, self.all_caveats)), *self.study.reading.audit.warnings]
