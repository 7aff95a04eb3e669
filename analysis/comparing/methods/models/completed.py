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
from analysis.comparing.study.leavers import Lineup, lineup_for
from analysis.stats.models.linear_models import Outcome, first_dependent


def lineup_of(model: ModelHands) -> Lineup:
    chosen = chosen_hands(model.study, model.formula)
    return lineup_for(model.study, model.title, chosen, lambda: list(map(model.everywhere, model.values)))


def measure_to_fill(model: ModelHands) -> Measure:
    """The outcome as the model takes it, with the unfinished hands completed."""
    study, outcome, measure = model.study, model.formula.outcome, model.measure
    if model.family != "gaussian":
        return measure
    if measure.if_unfinished == "own_pace":  # a pace is one of the seconds themselves, and not of their logarithm
        measure = replace(measure.with_parts(*finished(study, measure)), if_unfinished="partial")
    return model_columns.in_the_unit_of(outcome, measure)


@dataclass
class CompletedHands:
    checks: ModelChecks
    rows: np.ndarray  # for each hand, the row of one of the same person among the study's
    is_filled: np.ndarray
    unfilled: pd.Index  # the units that left, and count only in part

    @classmethod
    def of(cls, model: ModelHands, hands: Lineup) -> Self | None:
        """None if there is nothing to fill in."""
        if model.measure.fraction is None or not is_anything_missing(hands):
            return None
        found = completed(hands, measure_to_fill(model))
        is_filled = (
            found.is_filled | (model.measure.if_unfinished == "own_pace") & model.study.is_unfinished[hands.like]
        )
        if not is_filled.any() and not hands.ends:
            return None
        values = {variable: hands.column(model.everywhere(variable)) for variable in model.values}
        kept = np.all([~np.isnan(found.pseudo), found.bottom > 0, *(v.notna() for v in values.values())], axis=0)
        labels, outcome, exposure = hands.hands[kept], found.pseudo[kept], found.bottom[kept]
        if any(values[v][kept].nunique() < model.values[v].nunique() for v in values if model.is_factor(v)):
            return None
        values = {v: model_columns.transformed(v, column[kept], labels) for v, column in values.items()}
        design = np.column_stack([c.values for c in model_columns.columns_of(model.formula.fixed, values, len(labels))])
        if first_dependent(design) is not None:
            return None
        if model.family == "gaussian":
            outcome, exposure = outcome / exposure, np.ones(len(labels))
            if model.formula.outcome.function == "scale":
                observed = pd.Series(np.divide(*model.measure.parts(model.study.hands)))[model.hands.index]
                outcome = (outcome - observed.mean()) / observed.std()
        owners, number = (pd.factorize(labels[name])[0] for name in (model.study.unit, "hand"))
        checks = ModelChecks(Outcome(model.family, outcome, exposure), design, owners, number)
        return cls(checks, hands.own[kept], is_filled[kept], found.unfilled)
