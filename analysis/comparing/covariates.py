"""One value of each covariate for each unit."""

import numpy as np
import pandas as pd

from analysis.comparing.measures import Measure, Units
from analysis.loading import cells
from sim.support.errors import InputError, quoted, suggest


def from_log(log: pd.DataFrame, names: list[str], unit: str, units: pd.Series) -> pd.DataFrame:
    """Columns of the log that are constant within each unit: numbers if all are, else categories."""
    columns = {}
    for name in names:
        if name not in log:
            raise InputError(f"The log has no column {quoted(name)} to adjust for. {suggest(name, log.columns)}")
        text = cells.recode(cells.as_categories(log[name]), cells.unless_missing)
        values = pd.Series(cells.decimals(text), log.index)
        unread = text.notna() & values.isna()
        if unread.any() and values.notna().any():
            at = unread.idxmax()
            raise InputError(
                f"The covariate {quoted(name)} is a number for some, but {quoted(text[at])} for {unit} "
                f"{quoted(log[unit][at])}. Write a number, or leave it empty."
            )
        by_unit = (text.astype("str").str.casefold() if unread.any() else values).groupby(log[unit])
        if (varies := by_unit.nunique() > 1).any():
            raise InputError(
                f"The covariate {quoted(name)} changes within {unit} {quoted(varies.idxmax())}. "
                f"Give one value for each {unit}."
            )
        columns[name] = by_unit.first().reindex(units).reset_index(drop=True)
    return pd.DataFrame(columns, index=range(len(units)))


def baseline(earlier: Units, measure: Measure, unit: str, units: pd.Series) -> np.ndarray:
    """The same measure over the hands of an earlier phase."""
    return pd.Series(earlier.values(measure), earlier.labels[unit]).reindex(units).to_numpy()
