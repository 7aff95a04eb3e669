"""Read columns of text as labels, numbers and flags. Each distinct value is read once."""

import json
import math
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.arrays import run_starts

MISSING = frozenset(
    ["", "na", "n/a", "nan", "none", "null", "-", "–", "—", "#n/a", "#n/d", "n.d.", ".", "[]", "undefined"]
)
_FLAGS = {
    **dict.fromkeys(
        ["true", "t", "1", "1.0", "1,0", "yes", "y", "vero", "v", "si", "sì", "s", "wahr", "vrai", "verdadero"], 1.0
    ),
    **dict.fromkeys(["false", "f", "0", "0.0", "0,0", "no", "n", "falso", "falsch", "faux"], 0.0),
}


def cell_text(value: Any) -> str:
    """A typed value (from JSON, a workbook or a DataFrame) as a CSV file would hold it."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if isinstance(value, list | tuple | dict | np.ndarray):
        return json.dumps(value.tolist() if isinstance(value, np.ndarray) else value, ensure_ascii=False, default=str)
    return "" if value is None or value is pd.NA or value is pd.NaT else str(value)


def categories(codes: np.ndarray, labels: Sequence[str | None] | pd.Index, index: pd.Index) -> pd.Series:
    """``labels[codes]`` as categories. Labels may repeat; None and the code -1 are missing."""
    merged, distinct = pd.factorize(pd.array(labels, dtype="str"))
    if len(distinct) < len(merged):
        codes = np.append(merged, -1).astype(np.int32).take(codes)
    return pd.Series(
        pd.Categorical.from_codes(codes, pd.Index(distinct, dtype="str"), validate=False), index, copy=False
    )


def as_categories(column: pd.Series) -> pd.Series:
    """Any column as categories of text, with empty cells missing."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.array.codes, column.cat.categories
    else:
        codes, values = pd.factorize(column.map(cell_text) if column.dtype == object else column)
    if values.dtype == "str":
        if isinstance(column.dtype, pd.CategoricalDtype) and not (values == "").any():
            return column
        return categories(codes, values.where(values != ""), column.index)
    return categories(codes, [cell_text(value) or None for value in values.tolist()], column.index)


def recode(column: pd.Series, change: Callable[[str], str | None]) -> pd.Series:
    before = column.cat.categories.tolist()
    after = list(map(change, before))
    return column if after == before else categories(column.array.codes, after, column.index)


def clean(column: pd.Series, change: Callable[[str], str | None]) -> pd.Series:
    """`recode`, for a change that leaves plain numbers alone. Times have too many values to visit each."""
    plain = pc.match_substring_regex(pa.array(column.cat.categories.array), r"^[0-9]+(\.[0-9]+)?$")
    return column if pc.all(plain, min_count=0).as_py() else recode(column, change)


def lookup(column: pd.Series, values: Any, missing: Any) -> np.ndarray:
    """Spread one value for each category over the rows."""
    return np.append(np.asarray(values, np.asarray(missing).dtype), missing).take(column.array.codes)


def present(column: pd.Series) -> list[str]:
    """The categories that some row holds."""
    codes = column.array.codes
    used = np.unique(codes[run_starts(codes)])
    return column.cat.categories[used[used >= 0]].tolist()


def trimmed(text: str) -> str | None:
    """Without stray spaces, and with each accent in its one composed form."""
    return unicodedata.normalize("NFC", " ".join(text.replace("\u200b", "").split())) or None


def unless_missing(text: str) -> str | None:
    return None if text.casefold() in MISSING else text


def flags(column: pd.Series) -> np.ndarray:
    """1, 0, or NaN for what is empty or no flag."""
    return lookup(column, [_FLAGS.get(text.casefold(), np.nan) for text in column.cat.categories], np.nan)


def _plain_numbers(text: pd.Index) -> np.ndarray:
    valid = text.str.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,2})?")
    return (
        pa.array(text.where(valid, "nan").str.removeprefix("+").array, pa.large_string())
        .cast(pa.float64())
        .to_numpy(zero_copy_only=False)
    )


def whole_numbers(column: pd.Series) -> np.ndarray:
    """NaN for what is empty or not a whole number. 1.000 could be one or a thousand, so it is neither."""
    text = column.cat.categories
    values = _plain_numbers(text.str.replace(",", ".").str.removeprefix("'"))
    usable = (values == np.round(values)) & (np.abs(values) < 2**53) & ~text.str.fullmatch(r"[1-9]\d{0,2}[.,]000")
    return lookup(column, np.where(usable, values, np.nan), np.nan)


def decimals(column: pd.Series, thousands: bool = False) -> np.ndarray:
    """Numbers with a decimal point or comma; NaN for the rest. With `thousands`, 1,473 is 1473."""
    if column.cat.categories.str.fullmatch("[0-9]+").all():
        return lookup(column, _plain_numbers(column.cat.categories), np.nan)
    text = column.cat.categories.str.replace("−", "-").str.replace(r"(\d)[ '’](\d{3})", r"\1\2", regex=True)
    least = 1 if thousands else 2
    for group, point in (",.", ".,"):
        grouped = text.str.fullmatch(rf"-?[1-9]\d{{0,2}}((\{group}\d{{3}})+\{point}\d+|(\{group}\d{{3}}){{{least},}})")
        text = text.where(~grouped, text.str.replace(group, ""))
    return lookup(column, _plain_numbers(text.str.replace(",", ".")), np.nan)
