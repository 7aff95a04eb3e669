"""All that one plan finds: pairs of groups, ANOVAs, models, and the answers to the game's own questions."""

from collections.abc import Mapping
from functools import cached_property
from importlib import import_module

import numpy as np
import pandas as pd

from analysis.comparing.anova import AnovaData
from analysis.comparing.comparison import Comparison
from analysis.comparing.factorial import Factorial
from analysis.comparing.measures import Measure
from analysis.comparing.messages import Caveat
from analysis.comparing.models import ModelData
from analysis.comparing.own_measures import require_free
from analysis.comparing.questions import QuestionData
from analysis.comparing.verdicts import (
    ANOVA,
    PRIMARY,
    SECONDARY,
    decide_effect,
    verdict_table,
    with_exploratory_holm,
)
from analysis.messages import Message
from analysis.progress import counting, working
from analysis.stats.multiplicity import holm
from analysis.stats.rows import Row


class Findings(Comparison):
    def _run(self) -> None:
        _ = self.tests, self.anovas, self.models

    @cached_property
    def anovas(self) -> dict[str, AnovaData]:
        """By measure. Of several, one that the log does not give is passed over."""
        if not self.plan.factors:
            return {}
        design, names = Factorial.of(self), self.plan.measures or []
        given = [name for name in names if not np.isnan(self._units.values(self.game.measures[name])).all()]
        return {name: AnovaData.of(design, name) for name in given or names}

    @cached_property
    def models(self) -> list[ModelData]:
        """One for each formula."""
        with working("Fitting"):
            return [ModelData.of(self, *model) for model in counting(self.plan.models, "Fitting model")]

    @cached_property
    def questions(self) -> Mapping[str, QuestionData]:
        """The game's own questions, such as ``learning`` and ``lock_in``."""
        if not self.plan.in_pairs:
            return {}
        with working("Asking the game's own questions"):
            questions = import_module(f"analysis.games.{self.game.name}").ask(self)
        for name in self.plan.define:
            require_free(name, [*questions, *(key for question in questions.values() for key in question.measures)])
        return questions

    @cached_property
    def anova_verdicts(self) -> pd.DataFrame:
        """Holm's method covers each effect and each planned contrast over the primary measures."""
        with working("Matching the cells' hands"):
            claims = [dict(claim) for anova in self.anovas.values() for claim in anova.claims]
        families: dict[str, list[Row]] = {}
        for claim in claims:
            is_planned = claim["test"] == ANOVA or "planned" in claim
            claim["question"] = PRIMARY if is_planned and claim["measure"] in self.game.primary else SECONDARY
            if claim["question"] == PRIMARY:
                families.setdefault(claim["effect"] if claim["test"] == ANOVA else "", []).append(claim)
        for family in (family for family in families.values() if len(family) > 1):
            for claim, p in zip(family, holm(np.array([claim.get("p", np.nan) for claim in family], float))):
                claim["p_holm"] = p
        return verdict_table(decide_effect(claim["question"], claim) for claim in claims)

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """Every claim, as data. All sentences are made from it."""
        modelled = verdict_table(verdict for model in self.models for verdict in model.verdicts)
        asked = [question.verdicts for question in self.questions.values()]
        tables = [self.planned_verdicts, self.anova_verdicts, modelled, *asked]
        return with_exploratory_holm(pd.concat(tables, ignore_index=True))

    def measure(self, name: str) -> Measure:
        """A measure of the game, or of one of its questions."""
        if name in self.game.measures:
            return self.game.measures[name]
        return next(question.measures[name] for question in self.questions.values() if name in question.measures)

    def _caveats_of_the_design(self) -> list[Message]:
        found = [caveat for model in self.models for caveat in model.caveats]
        found += [caveat for anova in self.anovas.values() for caveat in anova.lacking]
        if adjusted := [name for name, anova in self.anovas.items() if anova.on_same_hands]:
            found.append(Caveat.ANOVA_ON_SAME_HANDS(measure=", ".join(adjusted)))
        if self.anovas and (absent := [name for name in self.plan.measures or () if name not in self.anovas]):
            found.append(Caveat.NOT_IN_LOG(names=absent))
        return found

    @cached_property
    def warnings(self) -> list[str]:
        """What could change a conclusion: of the analysis, then of the log."""
        caveats = [*self._caveats_of_the_design(), *self.caveats]
        return [*dict.fromkeys(map(str, caveats)), *self.reading.audit.warnings]
