"""A measure beside a column of the people, such as a questionnaire's score."""

import numpy as np
import pandas as pd

from analysis.arrays import numbers
from analysis.comparing.measures import Measure
from analysis.comparing.study.study import Study
from analysis.stats.basics.correlation import Correlation, within_groups
from sim.support.errors import InputError, quoted


def correlate(study: Study, x: np.ndarray, y: np.ndarray, units: pd.DataFrame) -> Correlation:
    """Correlate two values within groups. `units` has the labels of those who have them, as `Study.by_unit` does."""
    clusters = units[study.game.unit]
    if study.clusters is not None:
        clusters = study.clusters.reindex(clusters)
    return within_groups(x, y, pd.factorize(units["group"])[0], pd.factorize(clusters)[0], study.level.alpha)


def points_of(study: Study, measure: Measure, column: str) -> pd.DataFrame:
    """Each unit's labels, with its value of `column` as ``x`` and its measure as ``y``.

    Those who lack either are left out. A pair or a table has the mean of its members.
    `column` may also name a second measure.
    """
    units = study.by_unit
    if column in study.reading.people or not study.game.has_measure(column):
        x = _of_each_unit(study, column)
    else:
        x = units.values(study.game.measure(column, study.reading))
    return units.labels.assign(x=x, y=units.values(measure)).dropna(subset=["x", "y"])


def _of_each_unit(study: Study, column: str) -> np.ndarray:
    values = study.variables.numbers(column)
    if values is None:
        raise InputError(f"The column {quoted(column)} holds labels, and a correlation needs numbers. Choose another.")
    compared = study.compared.assign(_value=values)
    if compared.groupby([study.owner, "group"])["_value"].nunique().max() > 1:
        raise InputError(
            f"The column {quoted(column)} changes from hand to hand. Choose one with a single value for each "
            f"{study.owner}, or use a model."
        )
    return numbers(compared.groupby(study.by_unit.codes)[["_value"]].mean(), "_value")
