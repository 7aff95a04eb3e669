"""All that one plan finds: pairs of groups, ANOVAs, models, and the answers to the game's own questions."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from typing import Self

import numpy as np
import pandas as pd

from analysis.comparing.factorial.anova import AnovaData
from analysis.comparing.factorial.design import Factorial
from analysis.comparing.groups.comparison import Comparison
from analysis.comparing.groups.questions import QuestionData
from analysis.comparing.groups.robustness import RobustnessData
from analysis.comparing.groups.whole_play import Part
from analysis.comparing.measures import Measure
from analysis.comparing.messages import Caveat
from analysis.comparing.models.effects import ModelEffects
from analysis.comparing.models.model import ModelData
from analysis.comparing.study.own_measures import OfHands, require_free
from analysis.comparing.study.plan import PARTS, Plan
from analysis.comparing.study.study import Study
from analysis.comparing.verdicts import (
    ANOVA,
    COEFFICIENT,
    CONTRAST,
    PRIMARY,
    SECONDARY,
    SIMPLE_EFFECT,
    decide,
    effect_claim,
    verdict_table,
)
from analysis.games import get_game
from analysis.loading.reading import Reading
from analysis.messages import Message
from analysis.progress import counting, working
from analysis.schema import CONTRASTS_TABLE, table_of
from analysis.stats.multiplicity import holm
from analysis.stats.rows import Row
from sim.support.errors import InputError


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
        found = cls(study, Comparison(study))
        found._start()
        study.plan = study.plan.model_copy(update={"levels": study.variables.levels or None})
        return found

    def _start(self) -> None:
        """A plan that cannot be run fails here, and not later."""
        _ = self.parts, self.pairs.tests, self.anovas, self.models

    @cached_property
    def parts(self) -> dict[str, Part]:
        """The further analyses that the plan asks for."""
        asked, game = [key for key in PARTS if getattr(self.study.plan, key)], self.study.game
        known = {"robustness": RobustnessData, **game.parts}
        for key in set(asked) - set(known):
            raise InputError(f"There is no analysis of {key} for {game.title}. Leave it out.")
        return {key: known[key](self.pairs) for key in asked}

    def part(self, key: str) -> Part:
        if key not in self.parts:
            raise InputError(f"This result has no {key}. Use analysis.{key}.")
        return self.parts[key]

    @cached_property
    def part_verdicts(self) -> pd.DataFrame:
        """Each is primary and stands alone, since it was asked for by name."""
        return verdict_table(decide(self._part_claims))

    @cached_property
    def _part_claims(self) -> list[Row]:
        with working("Relabelling people") if self.parts else nullcontext():
            return [effect_claim(PRIMARY, row) for part in self.parts.values() for row in part.claims]

    @cached_property
    def anovas(self) -> dict[str, AnovaData]:
        """By measure. Of several, one that the log does not give is passed over."""
        if not self.study.plan.factors:
            return {}
        design, names = Factorial.of(self.study), self.study.plan.measures or []
        given = [
            name for name in names if not np.isnan(self.study.by_unit.values(self.study.game.measures[name])).all()
        ]
        return {name: AnovaData.of(design, name) for name in given or names}

    @cached_property
    def models(self) -> list[ModelData]:
        """One for each formula."""
        with working("Fitting models"):
            models = [ModelData.of(self.study, *model) for model in self.study.plan.models]
            _ = [model.fit for model in counting(models, "Fitting model")]
        return models

    @cached_property
    def model_effects(self) -> list[ModelEffects]:
        return list(map(ModelEffects, self.models))

    @cached_property
    def _asked(self) -> Mapping[str, QuestionData]:
        if not self.study.plan.compares_groups:
            return {}
        with working("Asking the game's own questions"):
            questions = import_module(f"analysis.games.{self.study.game.name}").ask(self.pairs)
        for name in self.study.plan.define:
            require_free(name, [*questions, *(key for question in questions.values() for key in question.measures)])
        return questions

    @cached_property
    def questions(self) -> Mapping[str, QuestionData]:
        """The game's own questions, such as ``learning`` and ``lock_in``."""
        return {key: replace(asked, verdicts=self._where("question", key)) for key, asked in self._asked.items()}

    @cached_property
    def _anova_claims(self) -> list[Row]:
        """Holm's method covers each effect over the primary measures, and all planned contrasts together."""
        with working("Matching the cells' hands"):
            rows = [dict(row) for anova in self.anovas.values() for row in anova.claims]
        families: dict[str, list[Row]] = {}
        for row in rows:
            is_planned = row["test"] == ANOVA or "planned" in row
            row["question"] = PRIMARY if is_planned and row["measure"] in self.study.game.primary else SECONDARY
            if row["question"] == PRIMARY and not row["obstacle"]:
                families.setdefault(row["effect"] if row["test"] == ANOVA else "", []).append(row)
        for family in (family for family in families.values() if len(family) > 1):
            for row, p in zip(family, holm(np.array([row.get("p", np.nan) for row in family], float))):
                row["p_holm"] = p
        return [effect_claim(row["question"], row) for row in rows]

    @cached_property
    def planned_claims(self) -> list[Row]:
        """All but those of the game's own questions."""
        of_models = [effect_claim(PRIMARY, row) for model in self.models for row in model.claims]
        of_models += [effect_claim(PRIMARY, row) for effects in self.model_effects for row in effects.claims]
        return [*self.pairs.pair_claims, *self._anova_claims, *of_models, *self._part_claims]

    @cached_property
    def _decided(self) -> pd.DataFrame:
        asked = [claim for question in self._asked.values() for claim in question.claims]
        return verdict_table(decide([*self.planned_claims, *asked]))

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
        return self.verdicts.head(len(self.pairs.pair_claims))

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
            found.append(kind(measure=", ".join(adjusted)))
        if self.anovas and (absent := [name for name in self.study.plan.measures or () if name not in self.anovas]):
            found.append(Caveat.NOT_IN_LOG(names=absent))
        return found

    @cached_property
    def all_caveats(self) -> list[Message]:
        found = [*self._caveats_of_the_design(), *self.pairs.caveats]
        return [caveat.about_pairs() for caveat in found] if self.study.game.in_pairs else found

    @cached_property
    def warnings(self) -> list[str]:
        """What a reader should know: of the analysis, then of the log."""
        return [*dict.fromkeys(map(str, self.all_caveats)), *self.study.reading.audit.warnings]
