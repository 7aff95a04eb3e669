"""One value of each covariate for each unit."""

import numpy as np
import pandas as pd

from analysis.comparing.measures import Measure, Units
from analysis.comparing.study.formula import column_of
from analysis.comparing.study.variables import Variables, are_numbered_labels, question_of_labels
from sim.support.errors import InputError
from sim.support.text_type import TEXT


def from_columns(variables: Variables, covariates: list[str], unit: str, units: pd.Series) -> pd.DataFrame:
    """Numbers if all values are, else categories."""
    columns = {}
    for covariate in covariates:
        name, kind = column_of(covariate)
        values = None if kind == "factor" else variables.numbers(name)
        if values is None and kind == "numeric":
            raise InputError(f"The covariate {covariate} holds labels. Write plain numbers in it, or use {name} alone.")
        if values is None:
            values = variables.labels(name).astype(TEXT)
        elif kind is None and are_numbered_labels(name, values):
            raise InputError(str(question_of_labels(name, values)))
        columns[name] = variables.by_unit(name, values, unit).reindex(units).reset_index(drop=True)
    return pd.DataFrame(columns, index=range(len(units)))


def baseline(earlier: Units, measure: Measure, unit: str, units: pd.Series) -> np.ndarray:
    """The same measure over the hands of an earlier phase."""
    return pd.Series(earlier.values(measure), earlier.labels[unit]).reindex(units).to_numpy()
