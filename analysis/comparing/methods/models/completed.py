"""A model's hands with the unfinished ones and those of the leavers filled in."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from analysis.comparing.measures import Measure
from analysis.comparing.methods.models import columns as model_columns
from analysis.comparing.methods.models.checks import ModelChecks
from analysis.comparing.methods.models.hands import ModelHands, chosen_hands
from analysis.comparing.study.completing import completed, finished, is_anything_missing
from analysis.comparing.study.formula import Variable
from analysis.comparing.study.leavers import Lineup, lineup_for
from analysis.stats.models.linear_models import Outcome, first_dependent


def lineup_of(model: ModelHands) -> Lineup:
    """Line up the hands that the model's people played, or would have played."""

    def predictors() -> list[pd.Series]:
        return [model.everywhere(variable) for variable in model.values]

    return lineup_for(model.study, model.title, chosen_hands(model.study, model.formula), predictors)


def measure_to_fill(model: ModelHands) -> Measure:
    """Return the outcome on the scale on which the model takes it, such as its logarithm, to be filled in there."""
    measure = model.measure
    if model.family != "gaussian":
        return measure
    if measure.if_unfinished == "own_pace":  # a pace is one of the seconds themselves, and not of their logarithm
        top, bottom = finished(model.study, measure)
        measure = replace(measure.with_parts(top, bottom), if_unfinished="partial")
    return model_columns.in_the_unit_of(model.formula.outcome, measure)


@dataclass
class CompletedHands:
    checks: ModelChecks  # the plain regressions on these hands
    rows: np.ndarray  # for each hand, the row of one of the same person among the study's
    is_filled: np.ndarray  # for each hand
    unfilled: pd.Index  # the units that left, and count only in part

    @classmethod
    def of(cls, model: ModelHands, hands: Lineup) -> Self | None:
        """Fill in the hands. Return None if nothing is missing, or if the model could not be fitted to the result."""
        if model.measure.fraction is None or not is_anything_missing(hands):
            return None
        filled = completed(hands, measure_to_fill(model))
        is_filled = filled.is_filled
        if model.measure.if_unfinished == "own_pace":  # `measure_to_fill` may have completed these already
            is_filled = is_filled | model.study.is_unfinished[hands.like]
        if not is_filled.any() and not hands.ends:
            return None

        predictors = {variable: hands.column(model.everywhere(variable)) for variable in model.values}
        kept = ~np.isnan(filled.pseudo) & (filled.bottom > 0)
        for column in predictors.values():
            kept &= column.notna().to_numpy()
        labels = hands.hands[kept]
        design = _design(model, {variable: column[kept] for variable, column in predictors.items()}, labels)
        if design is None:
            return None
        checks = ModelChecks(
            _outcome(model, filled.pseudo[kept], filled.bottom[kept]),
            design,
            owners=pd.factorize(labels[model.study.unit])[0],
            hand=pd.factorize(labels["hand"])[0],
        )
        return cls(checks, hands.own[kept], is_filled[kept], filled.unfilled)


def _design(model: ModelHands, predictors: dict[Variable, pd.Series], labels: pd.DataFrame) -> np.ndarray | None:
    """Build the model's columns for the completed hands, or return None if they cannot give all its coefficients."""
    for variable, column in predictors.items():
        if model.is_factor(variable) and column.nunique() < model.values[variable].nunique():
            return None
    values = {variable: model_columns.transformed(variable, column, labels) for variable, column in predictors.items()}
    columns = model_columns.columns_of(model.formula.fixed, values, len(labels), model.nests)
    design = np.column_stack([column.values for column in columns])
    return design if first_dependent(design) is None else None


def _outcome(model: ModelHands, top: np.ndarray, bottom: np.ndarray) -> Outcome:
    if model.family != "gaussian":
        return Outcome(model.family, top, bottom)
    values = top / bottom
    if model.formula.outcome.function == "scale":
        # The observed hands set the scale, so that the coefficients keep their unit.
        observed_top, observed_bottom = model.measure.parts(model.study.hands)
        observed = pd.Series(observed_top / observed_bottom)[model.hands.index]
        values = (values - observed.mean()) / observed.std()
    return Outcome(model.family, values, np.ones(len(values)))
