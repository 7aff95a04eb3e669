"""Read text as numbers. Where a mark could set off decimals or thousands, the whole column decides."""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.loading.cells import lookup

_OTHER_MARK = {".": ",", ",": "."}
_DOUBTFUL = r"-?[1-9]\d{0,2}[.,]\d{3}"  # 1,400 could be 1400 or 1.4
_USUAL_CODES = r"-(9+|9+8|8+|7+|1)|9{2,}|9+[678]|8{2,}|7{2,}"
HUNDREDS = 100


def _plain_numbers(text: pd.Index) -> np.ndarray:
    valid = text.str.fullmatch(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,2})?")
    return _as_floats(text.where(valid, "nan").str.removeprefix("+"))


def _as_floats(text: pd.Index) -> np.ndarray:
    return pa.array(text.array, pa.large_string()).cast(pa.float64()).to_numpy(zero_copy_only=False)


def whole_numbers(column: pd.Series) -> np.ndarray:
    """NaN for what is empty or not a whole number. 1.000 could be one or a thousand, so it is neither."""
    text = column.cat.categories
    if text.str.fullmatch("[0-9]{1,15}").all():
        return lookup(column, _as_floats(text), np.nan)
    values = _plain_numbers(text.str.replace(",", ".").str.removeprefix("'"))
    usable = (values == np.round(values)) & (np.abs(values) < 2**53) & ~text.str.fullmatch(r"[1-9]\d{0,2}[.,]000")
    return lookup(column, np.where(usable, values, np.nan), np.nan)


def decimals(column: pd.Series, thousands: Collection[str] = ()) -> np.ndarray:
    """Numbers with a decimal point or comma; NaN for the rest. With a comma among `thousands`, 1,473 is 1473."""
    if column.cat.categories.str.fullmatch("[0-9]+").all():
        return lookup(column, _as_floats(column.cat.categories), np.nan)
    text = column.cat.categories.str.replace("−", "-").str.replace(r"(\d)[ '’](\d{3})", r"\1\2", regex=True)
    for group, point in _OTHER_MARK.items():
        least = 1 if group in thousands else 2
        grouped = text.str.fullmatch(rf"-?[1-9]\d{{0,2}}((\{group}\d{{3}})+\{point}\d+|(\{group}\d{{3}}){{{least},}})")
        text = text.where(~grouped, text.str.replace(group, ""))
    return lookup(column, _plain_numbers(text.str.replace(",", ".")), np.nan)


class Marks(NamedTuple):
    """What a column shows of the marks in its doubtful values."""

    thousands: list[str]  # they set off thousands
    unclear: list[str]  # nothing in the column tells
    example: str  # a doubtful value
    beside_hundreds: bool  # the other values are mostly 100 or more, as they would be beside thousands


def marks_of(texts: pd.Index, decimal: str | None = None) -> Marks:
    """Judge by the `decimal` mark that the user gave, or else by the values that can be read in only one way."""
    is_doubtful = texts.str.fullmatch(_DOUBTFUL)
    if not is_doubtful.any():
        return Marks([], [], "", False)
    doubtful, sure = texts[is_doubtful], texts[~is_doubtful]
    shown = {decimal} if decimal else {mark for mark in _OTHER_MARK if _shows_decimal_mark(sure, mark)}
    used = [mark for mark in _OTHER_MARK if doubtful.str.contains(mark, regex=False).any()]
    others = decimals(pd.Series(sure, dtype="category"))
    others = np.abs(others[~np.isnan(others)])
    return Marks(
        thousands=[mark for mark in used if shown == {_OTHER_MARK[mark]}],
        unclear=used if len(shown) != 1 else [],
        example=doubtful[0],
        beside_hundreds=len(others) > 0 and bool(np.median(others) >= HUNDREDS),
    )


def _shows_decimal_mark(texts: pd.Index, mark: str) -> bool:
    point, group = re.escape(mark), re.escape(_OTHER_MARK[mark])
    # The outer brackets are for pandas 2.2, which would anchor only the last alternative.
    return bool(texts.str.fullmatch(rf"(-?(\d+{group})*\d*{point}\d+|-?\d{{1,3}}({group}\d{{3}}){{2,}})").any())


def missing_codes(values: np.ndarray, real: Collection[str] = ()) -> list[float]:
    """Values such as 999 and -99 that stand far from all others, as a code for a missing value does."""
    distinct = np.unique(values[~np.isnan(values)])
    is_code = np.array(
        [value % 1 == 0 and bool(re.fullmatch(_USUAL_CODES, f"{value:.0f}")) for value in distinct], bool
    )
    if not len(others := distinct[~is_code]):
        return []
    far = (distinct > 2 * np.abs(others).max()) | ((distinct < -1) & (distinct < 2 * min(others.min(), 0)))
    return [code for code in distinct[is_code & far].tolist() if f"{code:.0f}" not in real]
