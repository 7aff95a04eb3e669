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
    """Return the measure of that name if it belongs to a whole run, and None if it sums over hands or is unknown."""
    measure = study.game.measures.get(name)
    return measure if measure and measure.fraction is None else None


def on_each_hand(study: Study, measure: Measure) -> np.ndarray:
    """Give every hand of the study its player's value of the measure, or NaN.

    Such a measure changes when hands are missing, so it is taken only over people who all played the same hands.
    """
    hands = study.compared
    people = pd.factorize(hands[study.game.unit])[0]
    slots = pd.factorize(hand_numbers(hands, study.game.unit))[0]
    # The search for a block wants two sides. A model has none, so people take turns.
    kept = largest_complete_block(slots, people, people % 2 == 0)
    units = Units(hands[kept], [study.game.unit])
    rows = np.flatnonzero(study.selection.compared)[kept]
    values = np.full(len(study.hands), np.nan)
    values[rows] = units.values(measure)[units.codes]
    return values


def without_random_terms(formula: Formula, study: Study) -> Formula:
    """Drop the random terms, since one value for each person leaves nothing for them to explain.

    A term that needs more than one value for each person is an error.
    """
    lead = f"The measure {quoted(formula.outcome.column)} has one value for each person"
    for term in formula.fixed:
        for variable in term:
            name = variable.column
            if study.variables.is_a_measure(name):
                if study.game.measure(name, study.reading).fraction is None:
                    continue
                raise InputError(f"{lead}, but {name} changes from hand to hand. Leave {name} out.")
            values_of_each = study.variables.as_loaded(name).groupby(study.hands[study.game.unit]).nunique()
            if values_of_each.max() > 1:
                raise InputError(f"{lead}, but {name} changes within people. Leave {name} out, or use an ANOVA.")
    for part in formula.random:
        for variable in part.grouping:
            name = variable.column
            if study.variables.column_name(name) not in (study.game.unit, study.unit, "hand", "deal"):
                raise InputError(f"{lead}, so it takes no random terms. Use {option(f'--cluster {name}')} instead.")
    return replace(formula, random=())


def p_over_hands(measure: Measure, hands: pd.DataFrame, weights: np.ndarray) -> float:
    """Test a term in a model of a slope with the hand as the unit. `weights` has each hand's weight in the term.

    At each hand, the weights give the gap between the people whom the term compares. The test asks whether that gap
    has a trend beyond its scatter from deal to deal.
    """
    assert measure.trend is not None
    x, y = measure.trend(hands)
    points = pd.DataFrame({"x": x, "y": y, "weight": weights}).dropna()
    deviations = points["y"] - points.groupby("x")["y"].transform("mean")
    gaps = (deviations * points["weight"]).groupby(points["x"]).sum()
    if len(gaps) <= 2:
        return 1.0
    return float(np.nan_to_num(stats.linregress(gaps.index, gaps).pvalue, nan=1))
