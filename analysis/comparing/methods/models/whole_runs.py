"""Models of a measure that belongs to a person's whole run of hands, such as a slope.

Its value stands on each of the person's hands, and the errors are clustered, so each person counts once.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from analysis.comparing.measures import Measure, Units
from analysis.comparing.study.formula import Formula
from analysis.comparing.study.matching import hand_numbers, largest_complete_block
from analysis.comparing.study.study import Study
from sim.support.caller import option
from sim.support.errors import InputError, quoted


def of_a_whole_run(study: Study, name: str) -> Measure | None:
    measure = study.game.measures.get(name)
    return measure if measure and measure.fraction is None else None


def on_each_hand(study: Study, measure: Measure) -> np.ndarray:
    """Only for people who all played the same hands, since such a measure changes when hands are missing."""
    hands, values = study.compared, np.full(len(study.hands), np.nan)
    people, slots = pd.factorize(hands[study.game.unit])[0], pd.factorize(hand_numbers(hands, study.game.unit))[0]
    kept = largest_complete_block(slots, people, people % 2 == 0)
    units = Units(hands[kept], [study.game.unit])
    values[np.flatnonzero(study.selection.compared)[kept]] = units.values(measure)[units.codes]
    return values


def without_random_terms(formula: Formula, study: Study) -> Formula:
    """One value for each person leaves nothing for them to explain."""
    lead, variables = f"The measure {quoted(formula.outcome.column)} has one value for each person", study.variables
    for name in dict.fromkeys(variable.column for term in formula.fixed for variable in term):
        if variables.as_loaded(name).groupby(study.hands[study.game.unit]).nunique().max() > 1:
            raise InputError(f"{lead}, but {name} changes within people. Leave {name} out, or use an ANOVA.")
    for name in (variable.column for part in formula.random for variable in part.grouping):
        if variables.column_name(name) not in (study.game.unit, study.unit, "hand", "deal"):
            raise InputError(f"{lead}, so it takes no random terms. Use {option(f'--cluster {name}')} instead.")
    return replace(formula, random=())


def p_over_hands(measure: Measure, hands: pd.DataFrame, weights: np.ndarray) -> float:
    """Of a trend in a term's gap in the hands' values, by its `weights`, beyond the scatter of the deals."""
    assert measure.trend is not None
    points = pd.DataFrame(dict(zip("xy", measure.trend(hands))) | {"weight": weights}).dropna()
    points["y"] = (points["y"] - points.groupby("x")["y"].transform("mean")) * points["weight"]
    gaps = points.groupby("x")["y"].sum()
    return float(np.nan_to_num(stats.linregress(gaps.index, gaps).pvalue, nan=1)) if len(gaps) > 2 else 1.0
