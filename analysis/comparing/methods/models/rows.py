"""What one row of a model is: a hand, or a single action. Each series here has a value for every row of the study."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.arrays import ratio
from analysis.comparing.measures import SET_ASIDE, Measure
from analysis.comparing.methods.models import columns as model_columns
from analysis.comparing.methods.models.whole_runs import on_each_hand
from analysis.comparing.study.action_variables import ActionVariables
from analysis.comparing.study.formula import Formula, Variable
from analysis.comparing.study.study import Study
from analysis.schema import HAND_LABELS
from sim.support.errors import InputError, quoted

# The measures that are a mean over actions, each with the column of which it is the mean.
_OF_ONE_ACTION = {"pass_rate": "is_pass", "violation_rate": "is_violation", "regret": "regret"}
# By column. Each holds across rules if the measure of whole hands that is made of it does.
_MEASURES = {
    "rt_ms": Measure(
        "Time of an action (ms)",
        None,
        "other",
        "the time in milliseconds, also of peeks and violations",
        across_rules=True,
    ),
    "is_pass": Measure("Pass rate", None, "share", "whether a move was a pass"),
    "is_violation": Measure("Violation rate", None, "share", "whether an attempt was forbidden", across_rules=True),
    "regret": Measure(
        "Moves lost per move", None, "other", "the expected moves that a move lost against best play", across_rules=True
    ),
}


def rows_for(study: Study, formula: Formula) -> "HandRows":
    variables = study.variables
    if not formula.is_of_actions(variables):
        return HandRows(study)
    outcome = formula.outcome.column
    is_of_whole_hands = outcome in variables.measures or not variables.is_of_actions(outcome)
    if is_of_whole_hands and outcome not in _OF_ONE_ACTION:
        changing = [name for name in formula.columns if variables.is_of_actions(name)]
        raise InputError(
            f"The column {quoted(changing[0])} changes within a hand, but the outcome {quoted(outcome)} has one value "
            "for the whole hand. Give that column one value for each hand, or model an outcome that each action has: "
            f"rt_ms, {', '.join(_OF_ONE_ACTION)}, or a column of your own."
        )
    return ActionRows(study)


@dataclass(repr=False, eq=False)
class HandRows:
    study: Study
    noun = "hand"

    @property
    def table(self) -> pd.DataFrame:
        """Who played each row, and in which hand."""
        return self.study.hands

    @cached_property
    def hand(self) -> np.ndarray:
        """For each row, the row of its hand among the study's."""
        return np.arange(len(self.study.hands))

    def spread(self, of_hands: pd.Series) -> pd.Series:
        """From a value for each hand to one for each row."""
        return of_hands

    def eligible(self, outcome: Variable) -> np.ndarray:
        """Mark the rows that an outcome is about."""
        return np.ones(len(self.hand), bool)

    def changes_within_hands(self, name: str) -> bool:
        return False

    def predictor(self, variable: Variable) -> pd.Series:
        """Categories, or numbers before any transformation. A measure is taken hand by hand, as an outcome is."""
        study = self.study
        if not study.variables.is_a_measure(variable.column):
            return model_columns.predictor(study.variables, variable)
        if variable.function == "factor":
            raise InputError(f"The measure {quoted(variable.column)} is a quantity. Write it without factor().")
        measure = study.game.measure(variable.column, study.reading)
        if measure.fraction is None:
            return pd.Series(on_each_hand(study, measure))
        return pd.Series(ratio(*measure.parts(study.hands)))

    def labels(self, name: str) -> pd.Series:
        return self.study.variables.labels(name)

    def measure(self, outcome: Variable) -> Measure:
        """The outcome, before any function is applied to it."""
        return model_columns.outcome_measure(self.study, outcome)

    def named_measure(self, outcome: Variable) -> Measure | None:
        """The same, if it is a measure with a label and a definition, and not just a column."""
        return self.study.game.measures.get(outcome.column)

    def outcome_parts(self, outcome: Variable) -> tuple[np.ndarray, np.ndarray]:
        """Every row's numerator and denominator. A row where either is NaN does not count."""
        return model_columns.outcome_parts(self.study, outcome)

    def without(self, outcome: Variable) -> str:
        """Say why some rows lack the outcome, in words that follow "which"."""
        return f"were not finished or have no {outcome.column}"


class ActionRows(HandRows):
    noun = "action"

    @cached_property
    def _variables(self) -> ActionVariables:
        return ActionVariables(self.study.variables)

    @cached_property
    def table(self) -> pd.DataFrame:
        study = self.study
        names = dict.fromkeys([study.owner, study.game.unit, study.unit, *HAND_LABELS])
        return study.hands[list(names)].iloc[self.hand].reset_index(drop=True)

    @cached_property
    def hand(self) -> np.ndarray:
        return self.study.variables.hand_of_row

    @property
    def person(self) -> pd.Series:
        """Who made each action. Where a log of pairs names no people, it is the pair."""
        frame = self.study.reading.frame
        return frame["participant" if "participant" in frame else self.study.owner]

    def spread(self, of_hands: pd.Series) -> pd.Series:
        return of_hands.iloc[self.hand].reset_index(drop=True)

    def eligible(self, outcome: Variable) -> np.ndarray:
        """Passes and regret are about moves, and violations about attempts, as in the measures of whole hands."""
        column, hands = _column_of(outcome), self.study.hands
        is_eligible = np.ones(len(self.hand), bool)
        if column in ("is_pass", "regret"):
            is_eligible = self._variables.of_each_action("is_move").to_numpy() == 1
        elif column == "is_violation":
            is_eligible = self._variables.of_each_action("is_peek").to_numpy() == 0
        if SET_ASIDE in hands:
            is_eligible = is_eligible & ~hands[SET_ASIDE].to_numpy()[self.hand]
        return is_eligible

    def changes_within_hands(self, name: str) -> bool:
        variables = self.study.variables
        if variables.is_of_actions(name) or (name == "regret" and variables.is_ours(name)):
            return True
        pairing = self.study.reading.pairing
        if pairing is None or not pairing.names_people or name in variables.clusters:
            return False
        if self._variables.column_name(name) == "participant":
            return True
        by_person = None if variables.is_ours(name) else variables.of_members(name)
        if by_person is None:
            return False
        of_members = by_person.reindex(pairing.seats["participant"])
        return bool(of_members.groupby(pairing.seats[self.study.owner].array).nunique(dropna=False).max() > 1)

    def predictor(self, variable: Variable) -> pd.Series:
        if self.changes_within_hands(variable.column):
            return model_columns.predictor(self._variables, variable)
        return self.spread(super().predictor(variable))

    def labels(self, name: str) -> pd.Series:
        return self._variables.labels(name) if self.changes_within_hands(name) else self.spread(super().labels(name))

    def measure(self, outcome: Variable) -> Measure:
        """It is no sum over hands, so nothing is filled in for the hands that were not played."""
        column = _column_of(outcome)
        return _MEASURES.get(column, Measure(column, None, "other"))

    def named_measure(self, outcome: Variable) -> Measure | None:
        return _MEASURES.get(_column_of(outcome))

    def outcome_parts(self, outcome: Variable) -> tuple[np.ndarray, np.ndarray]:
        values = self._variables.numbers(_column_of(outcome))
        if values is None:
            raise InputError(
                f"The outcome {quoted(outcome.column)} holds labels. Give a column of numbers, such as rt_ms."
            )
        return values.to_numpy(), np.ones(len(values))

    def without(self, outcome: Variable) -> str:
        return f"have no {outcome.column}"


def _column_of(outcome: Variable) -> str:
    return _OF_ONE_ACTION.get(outcome.column, outcome.column)
