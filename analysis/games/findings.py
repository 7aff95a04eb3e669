"""All that one plan finds: pairs of groups, ANOVAs, models, and the answers to the game's own questions."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from importlib import import_module
from typing import Self

import numpy as np
import pandas as pd

from analysis.comparing.claims import Claim, testable_again
from analysis.comparing.labels import ANOVA, COEFFICIENT, CONTRAST, NOT_COMPARABLE, SIMPLE_EFFECT
from analysis.comparing.measures import Measure
from analysis.comparing.messages import Caveat
from analysis.comparing.methods.factorial.anova import AnovaData, anovas_of
from analysis.comparing.methods.groups.comparison import Comparison, measure_rows
from analysis.comparing.methods.groups.difference import Difference, deciding_values
from analysis.comparing.methods.groups.hands import Pair
from analysis.comparing.methods.groups.questions import QuestionData
from analysis.comparing.methods.groups.robustness import RobustnessData
from analysis.comparing.methods.groups.whole_play import Part
from analysis.comparing.methods.models.effects import ModelEffects, models_of
from analysis.comparing.methods.models.model import ModelData
from analysis.comparing.study.own_measures import OfHands, require_free
from analysis.comparing.study.plan import PARTS, Plan
from analysis.comparing.study.study import Study
from analysis.comparing.verdicts.judge import Hearing, adjust_each_test, decide, hear, obstacle_to, verdict_table
from analysis.comparing.verdicts.rows import with_verdicts, without_numbers_if_withheld
from analysis.games import get_game
from analysis.loading.reading import Reading
from analysis.messages import Message
from analysis.progress import counting, working
from analysis.schema import CONTRASTS_TABLE, DIFFERENCES_TABLE, table_of
from analysis.stats.basics.rows import Row, tidy
from sim.support.errors import InputError


def _parts_of(study: Study) -> dict[str, Part]:
    asked, game = [key for key in PARTS if getattr(study.plan, key)], study.game
    known: dict[str, Callable[[Comparison], Part]] = {
        "robustness": partial(RobustnessData, obstacle_to=obstacle_to),
        **game.parts,
    }
    for key in set(asked) - set(known):
        raise InputError(f"There is no analysis of {key} for {game.title}. Leave it out.")
    return {key: known[key](Comparison.of(study)) for key in asked}


def _questions_of(study: Study) -> Mapping[str, QuestionData]:
    return import_module(f"analysis.games.{study.game.name}").ask(Comparison.of(study))


def _claims_in(found: Iterable[Part | AnovaData | ModelData | ModelEffects | QuestionData]) -> list[Claim]:
    return [claim for one in found for claim in one.claims]


def _model_claims(study: Study) -> list[Claim]:
    return _claims_in([*(effects.model for effects in models_of(study)), *models_of(study)])


@dataclass(repr=False, eq=False)
class Findings:
    study: Study
    pairs: Comparison

    @classmethod
    def of(
        cls,
        reading: Reading,
        plan: Plan,
        departures: Sequence[Message] = (),
        functions: Mapping[str, OfHands] | None = None,
    ) -> Self:
        study = Study.of(reading, get_game(reading.scorer.name), plan, departures, functions)
        found = cls(study, Comparison.of(study))
        found._start()
        study.plan = study.plan.model_copy(update={"levels": study.variables.levels or None})
        return found

    def _start(self) -> None:
        """A plan that cannot be run fails here, and not later."""
        _ = self.parts, self.pairs.claims, self.anovas, self.models

    @cached_property
    def parts(self) -> dict[str, Part]:
        """The further analyses that the plan asks for."""
        return _parts_of(self.study)

    def part(self, key: str) -> Part:
        if key not in self.parts:
            raise InputError(f"This result has no {key}. Use analysis.{key}.")
        return self.parts[key]

    @cached_property
    def part_verdicts(self) -> pd.DataFrame:
        """Each is primary and stands alone, since it was asked for by name."""
        return verdict_table(decide(self._part_hearings))

    def _heard(self, claims: Sequence[Claim], method: Callable[[Study], Sequence[Claim]]) -> list[Hearing]:
        return list(map(hear, testable_again(claims, method, self.study)))

    @cached_property
    def _part_hearings(self) -> list[Hearing]:
        with working("Relabelling people") if self.parts else nullcontext():
            return self._heard(_claims_in(self.parts.values()), lambda study: _claims_in(_parts_of(study).values()))

    @cached_property
    def _pair_hearings(self) -> list[Hearing]:
        return list(map(hear, self.pairs.claims))

    @cached_property
    def anovas(self) -> dict[str, AnovaData]:
        return anovas_of(self.study)

    @cached_property
    def model_effects(self) -> list[ModelEffects]:
        """One for each formula."""
        with working("Fitting models"):
            found = models_of(self.study)
            _ = [effects.model.fit for effects in counting(found, "Fitting model")]
        return found

    @property
    def models(self) -> list[ModelData]:
        return [effects.model for effects in self.model_effects]

    @cached_property
    def _asked(self) -> Mapping[str, QuestionData]:
        if not self.study.plan.compares_groups:
            return {}
        with working("Asking the game's own questions"):
            questions = _questions_of(self.study)
        for name in self.study.plan.define:
            require_free(name, [*questions, *(key for question in questions.values() for key in question.measures)])
        return questions

    @cached_property
    def questions(self) -> Mapping[str, QuestionData]:
        """The game's own questions, such as ``learning`` and ``lock_in``."""
        found = {}
        for key, asked in self._asked.items():
            found[key] = question = replace(asked, verdicts=self._where("question", key))
            if asked.differences:
                rows = [row for name, by_pair in asked.differences.items() for row in measure_rows(name, by_pair)]
                question.tests = tidy(map(without_numbers_if_withheld, with_verdicts(rows, question.verdicts)))
        return found

    @cached_property
    def planned_hearings(self) -> list[Hearing]:
        """Of all claims but those of the game's own questions."""
        with working("Matching the cells' hands") if self.anovas else nullcontext():
            anovas = self._heard(_claims_in(self.anovas.values()), lambda study: _claims_in(anovas_of(study).values()))
        models = self._heard(_model_claims(self.study), _model_claims)
        return [*self._pair_hearings, *anovas, *models, *self._part_hearings]

    @cached_property
    def _decided(self) -> pd.DataFrame:
        asked = self._heard(_claims_in(self._asked.values()), lambda study: _claims_in(_questions_of(study).values()))
        return verdict_table(decide([*self.planned_hearings, *asked]))

    @cached_property
    def test_rows(self) -> list[Row]:
        """The rows of `tests`, with each one's caution, and the reason if its verdict is `withheld`."""
        rows = [row for name in self.pairs.names for row in self.pairs.rows(name)]
        adjust_each_test(rows, self.study.game.primary)
        return with_verdicts(rows, verdict_table(decide(self._pair_hearings)))

    @cached_property
    def tests(self) -> pd.DataFrame:
        """A row for each measure and test, as in tests.csv."""
        return tidy(self.test_rows)

    @cached_property
    def units(self) -> pd.DataFrame:
        """The values on which the verdicts rest: for each group's participants, tables or clusters."""
        study, changed = self.study, {}
        for name, anova in self.anovas.items():
            is_changed = anova.source.filled is not None or anova.on_same_hands or len(anova.source.terms.columns)
            if is_changed and not anova.design.within and not study.plan.by:
                wide = anova.source.shown
                groups = np.array(anova.design.between_cells)[wide.index.get_level_values(1).to_numpy(int)]
                changed[name] = pd.Series(wide[0].to_numpy(), [wide.index.get_level_values(0), groups])
        by_measure = {name: self.pairs.differences(name) for name in self.pairs.names}
        if not changed and not any(one.added_test for by_pair in by_measure.values() for one in by_pair.values()):
            return study.units
        return self._with_deciding_values(study.unit_values, by_measure, changed)

    def question_units(self, key: str) -> pd.DataFrame:
        """As `units`, in the measures of one of the game's questions."""
        question = self._asked[key]
        return self.study.remember(
            ("units", key), lambda: self._with_deciding_values(question.values, question.differences, {})
        )

    def _with_deciding_values(
        self, observed: pd.DataFrame, by_measure: Mapping[str, dict[Pair, Difference]], changed: dict[str, pd.Series]
    ) -> pd.DataFrame:
        """A measure on which every verdict is withheld keeps the `observed` values."""
        for name, by_pair in by_measure.items():
            if any(one.added_test for one in by_pair.values()):
                verdicts = self.verdicts[(self.verdicts["measure"] == name) & self.verdicts["group_b"].notna()]
                if (verdicts["verdict"] != NOT_COMPARABLE).any():
                    changed[name] = deciding_values(by_pair)
        table = observed.set_index([self.study.game.unit, "group"])
        for name, values in changed.items():
            values = values.rename_axis(table.index.names).dropna()
            table = table.reindex(table.index.union(values.index, sort=False)).assign(**{name: values})
        return self.study.by_cluster(table.assign(hands=table["hands"].fillna(0).astype(int)).reset_index())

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
        rows = self._decided
        # A contrast that we add unasked is no claim of its own where it is an effect of the table.
        is_unasked = rows["test"].isin([CONTRAST, SIMPLE_EFFECT]) & ~rows["effect"].isin(
            self.study.plan.contrasts or ()
        )
        return rows[~(is_unasked & rows["same_as"].notna())].reset_index(drop=True)

    def _where(self, column: str, value: str) -> pd.DataFrame:
        return self.verdicts[self.verdicts[column] == value].reset_index(drop=True)

    @property
    def pair_verdicts(self) -> pd.DataFrame:
        """About pairs of groups, in the primary and secondary measures."""
        return self.verdicts.head(len(self.pairs.claims))

    @property
    def anova_verdicts(self) -> pd.DataFrame:
        return self.verdicts[self.verdicts["test"].isin([ANOVA, CONTRAST, SIMPLE_EFFECT])]

    def model_verdicts(self, model: ModelData, test: str = COEFFICIENT) -> pd.DataFrame:
        """On its coefficients, or on its whole terms."""
        verdicts = self._where("model", model.title)
        return verdicts[verdicts["test"] == test].drop_duplicates("effect")

    def contrast_table(self, measure: str, test: str) -> pd.DataFrame:
        """The contrasts or the simple effects of one ANOVA, with the adjusted p of each one's verdict."""
        verdicts = self._decided
        adjusted = verdicts["p_difference"][(verdicts["measure"] == measure) & (verdicts["test"] == test)]
        return table_of(self.anovas[measure].rows[test], CONTRASTS_TABLE).assign(p_holm=adjusted.to_numpy())

    def measure(self, name: str) -> Measure:
        """A measure of the game, or of one of its questions."""
        if name in self.study.game.measures:
            return self.study.game.measures[name]
        return next(question.measures[name] for question in self._asked.values() if name in question.measures)

    def _caveats_of_the_design(self) -> list[Message]:
        found = [caveat for model in self.models for caveat in model.caveats]
        found += [caveat for part in self.parts.values() for caveat in part.caveats]
        found += [caveat for anova in self.anovas.values() for caveat in anova.lacking]
        if adjusted := [name for name, anova in self.anovas.items() if anova.on_same_hands]:
            some_left = self.anovas[adjusted[0]].design.incomplete
            kind = Caveat.ANOVA_WITH_LEAVERS if some_left else Caveat.ANOVA_ON_OTHER_HANDS
            found.append(kind(measure=", ".join(adjusted), owner=self.study.owner))
        if self.anovas and (absent := [name for name in self.study.plan.measures or () if name not in self.anovas]):
            found.append(Caveat.NOT_IN_LOG(names=absent))
        return found

    @cached_property
    def all_caveats(self) -> list[Message]:
        return [*self._caveats_of_the_design(), *self.pairs.caveats]

    @cached_property
    def warnings(self) -> list[str]:
        """What a reader should know: of the analysis, then of the log."""
        return [*dict.fromkeys(map(str, self.all_caveats)), *self.study.reading.audit.warnings]
