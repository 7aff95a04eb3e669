"""One value of each covariate for each unit."""

import re

import numpy as np
import pandas as pd

from analysis.comparing.measures import Measure, Units
from analysis.comparing.messages import Caveat
from analysis.loading import cells
from analysis.loading.cells import SPREADSHEET_ERROR
from analysis.loading.numerals import decimals, marks_of, missing_codes
from analysis.loading.options import Options
from analysis.messages import Message
from sim.support.caller import option
from sim.support.errors import InputError, quoted, suggest


def from_log(
    log: pd.DataFrame, names: list[str], unit: str, units: pd.Series, options: Options
) -> tuple[pd.DataFrame, list[Message]]:
    """Columns of the log that are constant within each unit: numbers if all are, else categories."""
    columns, caveats = {}, list[Message]()
    for name in names:
        if name not in log:
            raise InputError(f"The log has no column {quoted(name)} to adjust for. {suggest(name, log.columns)}")
        text = cells.recode(
            cells.as_categories(log[name]), lambda cell: None if cell == "#N/A" else cells.unless_missing(cell)
        )
        is_number = pd.api.types.is_numeric_dtype(log[name])
        values = pd.Series(decimals(text, [] if is_number else _thousands(text, name, options, caveats)), log.index)
        caveats += [Caveat.MISSING_CODE(name=name, code=code) for code in missing_codes(values.to_numpy())]
        for error in filter(SPREADSHEET_ERROR.fullmatch, cells.present(text)):
            raise InputError(
                f"The covariate {quoted(name)} is {quoted(error)}, a spreadsheet's error, for {unit} "
                f"{quoted(log[unit][text == error].iloc[0])}. Mend the formula, or leave the cell empty."
            )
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
    return pd.DataFrame(columns, index=range(len(units))), caveats


def _thousands(text: pd.Series, name: str, options: Options, caveats: list[Message]) -> list[str]:
    """The marks that set off thousands in a covariate."""
    marks = marks_of(text.cat.categories, options.decimal)
    thousands = marks.thousands or ([","] if marks.unclear == [","] and marks.beside_hundreds else [])
    if marks.unclear and not thousands:
        raise InputError(
            f"The covariate {quoted(name)} has values such as {quoted(marks.example)}, in which the mark could set "
            f"off decimals or thousands. Name the decimal mark with {option('--decimal .')} or {option('--decimal ,')}."
        )
    if thousands:
        value = float(re.sub("[.,]", "", marks.example))
        caveats.append(
            Caveat.THOUSANDS(
                name=name, mark="comma" if "," in thousands else "point", example=marks.example, value=value
            )
        )
    return thousands


def baseline(earlier: Units, measure: Measure, unit: str, units: pd.Series) -> np.ndarray:
    """The same measure over the hands of an earlier phase."""
    return pd.Series(earlier.values(measure), earlier.labels[unit]).reindex(units).to_numpy()
