"""A comparison together with the answers to its game's own questions."""

from collections.abc import Mapping
from functools import cached_property
from importlib import import_module

import pandas as pd

from analysis.comparing.comparison import Comparison
from analysis.comparing.measures import Measure
from analysis.comparing.own_measures import require_free
from analysis.comparing.questions import QuestionData
from analysis.comparing.verdicts import with_exploratory_holm


class Findings(Comparison):
    @cached_property
    def questions(self) -> Mapping[str, QuestionData]:
        """The game's own questions, such as ``learning`` and ``lock_in``."""
        questions = import_module(f"analysis.games.{self.game.name}").ask(self)
        for name in self.plan.define:
            require_free(name, [*questions, *(key for question in questions.values() for key in question.measures)])
        return questions

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """Every claim about the groups, as data. All sentences are made from it."""
        tables = [self.planned_verdicts, *(question.verdicts for question in self.questions.values())]
        return with_exploratory_holm(pd.concat(tables, ignore_index=True))

    def measure(self, name: str) -> Measure:
        """A measure of the game, or of one of its questions."""
        if name in self.game.measures:
            return self.game.measures[name]
        return next(question.measures[name] for question in self.questions.values() if name in question.measures)
