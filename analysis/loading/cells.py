"""Read columns of text as labels, numbers and flags. Each distinct value is read once."""

import datetime
import json
import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.arrays import run_starts
from sim.support.text_type import TEXT

MISSING = frozenset(["", "na", "n/a", "nan", "none", "null", "-", "–", "—", "n.d.", ".", "[]", "undefined"])
# Each language's Excel has its own words, such as #REF!, #RIF!, #N/A and #NOME?; LibreOffice also has Err:502.
SPREADSHEET_ERROR = re.compile(r"#[A-ZÄÖÜ¡¿][A-ZÄÖÜ/0_]+[!?]|#N/[AD]|#NV|Err:\d{3}|#NO_VALUE!.*")
WITH_LABEL = re.compile(r"(?P<code>-?[\w.]+) = (?P<label>.+)")
_NUMBER_OR_NUMBERED = r"^([A-Za-z]+[-_]?)?[0-9]+(\.[0-9]+)?$"
FLAGS = {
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
    if isinstance(value, datetime.timedelta) and value is not pd.NaT:
        return f"{value.total_seconds()} s"
    if isinstance(value, list | tuple | dict | np.ndarray):
        return json.dumps(value.tolist() if isinstance(value, np.ndarray) else value, ensure_ascii=False, default=str)
    return "" if value is None or value is pd.NA or value is pd.NaT else str(value)


def with_label(code: Any, label: str) -> str:
    """A value of SPSS or Stata that neither its code nor its label can stand for alone: ``-2 = No answer``."""
    return f"{cell_text(code)} = {label}"


def codes_with_one_label(texts: Sequence[str]) -> tuple[list[str], str] | None:
    """Of some values, the first codes that share a label, and that label."""
    coded = [found for found in map(WITH_LABEL.fullmatch, texts) if found]
    for first in coded:
        codes = [found["code"] for found in coded if found["label"].casefold() == first["label"].casefold()]
        if len(codes) > 1:
            return codes, first["label"]
    return None


def categories(codes: np.ndarray, labels: Sequence[str | None] | pd.Index, index: pd.Index) -> pd.Series:
    """``labels[codes]`` as categories. Labels may repeat; None and the code -1 are missing."""
    merged, distinct = pd.factorize(pd.array(labels, dtype=TEXT))
    if len(distinct) < len(merged):
        codes = np.append(merged, -1).astype(np.int32).take(codes)
    return pd.Series(
        pd.Categorical.from_codes(codes, pd.Index(distinct, dtype=TEXT), validate=False), index, copy=False
    )


def as_categories(column: pd.Series) -> pd.Series:
    """Any column as categories of text, with empty cells missing."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, values = column.array.codes, column.cat.categories
    else:
        codes, values = pd.factorize(column.map(cell_text) if column.dtype == object else column)
    if values.dtype == TEXT:
        if not (values == "").any():
            return pd.Series(pd.Categorical.from_codes(codes, values, validate=False), column.index, copy=False)
        return categories(codes, values.where(values != ""), column.index)
    return categories(codes, [cell_text(value) or None for value in values.tolist()], column.index)


def recode(column: pd.Series, change: Callable[[str], str | None]) -> pd.Series:
    before = column.cat.categories.tolist()
    after = list(map(change, before))
    return column if after == before else categories(column.array.codes, after, column.index)


def clean(column: pd.Series, change: Callable[[str], str | None]) -> pd.Series:
    """`recode`, for a change that leaves alone text like 1.5 or red-001, of which there are too many to visit."""
    plain = pc.match_substring_regex(pa.array(column.cat.categories.array), _NUMBER_OR_NUMBERED)
    return column if pc.all(plain, min_count=0).as_py() else recode(column, change)


def lookup(column: pd.Series, values: Any, missing: Any) -> np.ndarray:
    """Spread one value for each category over the rows."""
    return np.append(np.asarray(values, np.asarray(missing).dtype), missing)[column.array.codes]


def present(column: pd.Series) -> list[str]:
    """The categories that some row holds."""
    codes = column.array.codes
    used = np.zeros(len(column.cat.categories) + 1, bool)
    used[codes[run_starts(codes)]] = True
    return column.cat.categories[used[:-1]].tolist()


def trimmed(text: str) -> str | None:
    """Without stray spaces, and with each accent in its one composed form."""
    return unicodedata.normalize("NFC", " ".join(text.replace("\u200b", "").split())) or None


def unless_missing(text: str) -> str | None:
    return None if text.casefold() in MISSING else text


def where_text(column: pd.Series, test: Callable[[str], Any]) -> np.ndarray:
    """The rows whose text passes `test`."""
    passing = [bool(test(text)) for text in column.cat.categories.tolist()]
    return lookup(column, passing, False) if any(passing) else np.zeros(len(column), bool)


def flags(column: pd.Series) -> np.ndarray:
    """1, 0, or NaN for what is empty or no flag."""
    return lookup(column, [FLAGS.get(text.casefold(), np.nan) for text in column.cat.categories], np.nan)
