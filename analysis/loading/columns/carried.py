"""The columns that are not ours, which the log carries along."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from analysis.loading import cells
from analysis.loading.audit.ledger import ROW
from analysis.loading.columns.table import Columns, rule_columns
from analysis.loading.formats.sheet import HIDDEN, as_series_array
from analysis.loading.messages import Notice
from analysis.loading.names import EXACT, meaning
from analysis.loading.numerals import decimals, marks_of
from analysis.loading.options import Options
from analysis.loading.sources.tables import NO_FILE
from analysis.messages import Message
from analysis.schema import HAND_COLUMNS
from sim.support.frames import MANY_COLUMNS, texts
from sim.support.text_type import TEXT

# Programs write an exponent with a sign and two digits, as in 1e-05. A label such as 12e3 has none.
_PLAIN_NUMBER = r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][+-][0-9]{2})?"
_PLAIN_CELL = rf"^({_PLAIN_NUMBER}|NA)?$"
_NOT_WHOLE = "[.eE]"
_DOUBTFUL_POINT = r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$"
_IS_PLAIN = re.compile(_PLAIN_NUMBER).fullmatch
_IS_DOUBTFUL = re.compile(_DOUBTFUL_POINT).fullmatch
_FEW_ROWS = 100
_OFTEN_BLANK = ("stopped_on", "code", "sitting", "outside_id", "partner", "place")  # in our own file of people


def carried_columns(columns: Columns, notices: list[Message], of_people: bool = False) -> pd.DataFrame:
    sheet = columns.sheet
    used = {part for name, parts in columns.chosen.items() for part in parts if len(parts) == 1 or name == "deal"}
    used |= set(rule_columns(sheet.names).values())
    kept, na_is_text = {}, is_our_file_of_people(columns)
    arrow = sheet.cells if isinstance(sheet.cells, pa.Table) else None
    for at, name in enumerate(sheet.names):
        if name in used or name in (*HIDDEN, ROW):
            continue
        if arrow is not None:
            values = _typed(arrow[at], columns, na_is_text)
        elif (column := sheet.frame[name]).dtype == TEXT and sheet.format != NO_FILE:
            values = _typed(pa.chunked_array(pa.array(column.array)), columns, na_is_text)
        else:
            values = _as_given(column, columns.options)
        if name.startswith("unnamed_") and pd.isna(values).all():
            continue
        if name.endswith("'") and name.rstrip("'") in kept:
            notices.append(Notice.SAME_NAME(name=sheet.name, first=name.rstrip("'"), second=name))
        meant, rank = meaning(name) or ("", None)
        # Renamed, so that the returned log cannot be read differently a second time.
        clashes = (rank == EXACT and meant not in HAND_COLUMNS) or meant in columns.options.columns
        clashes |= bool(meant) and meant not in columns.chosen and (name in sheet.person_columns or bool(sheet.program))
        kept[f"{name}_original" if clashes and not of_people else name] = values
    return pd.DataFrame(kept, index=pd.RangeIndex(len(sheet.lines)), copy=len(kept) > MANY_COLUMNS)


def _as_given(column: pd.Series, options: Options) -> Any:
    """A column that came with its type."""
    if options.missing:
        column = column.mask(cells.where_text(cells.as_categories(column), options.is_missing))
    is_category_of_text = isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.dtype == TEXT
    if is_category_of_text and not column.cat.ordered:
        return texts(column.array.codes, column.cat.categories.array)
    return column.array


def _typed(text: pa.ChunkedArray, columns: Columns, na_is_text: bool) -> Any:
    """Numbers or flags, where every cell is one and nothing is lost by that (as the zeros of 007 would be)."""
    options, sheet = columns.options, columns.sheet
    if len(text) > _FEW_ROWS and not (options.missing or options.decimal or na_is_text):
        numbers = _plain_numbers(text)
        if numbers is not None:
            return numbers
    encoded = (text.fill_null("") if text.null_count else text).combine_chunks().dictionary_encode()
    codes, tidied = encoded.indices.to_numpy(), map(columns.tidy, encoded.dictionary.to_pylist())
    labels = [None if label is None or options.is_missing(label) else label for label in tidied]
    if set(labels) <= {"true", "false"}:
        return (np.array(labels) == "true")[codes]
    values = [None if label is None else cells.unless_missing(label) for label in labels]
    if na_is_text:
        values = labels
    written = [value for value in values if value is not None]
    if written and all(map(_IS_PLAIN, written)) and (sheet.typed or not any(map(_IS_DOUBTFUL, written))):
        is_whole = len(written) == len(values) and not any(re.search(_NOT_WHOLE, value) for value in written)
        return np.array(["nan" if value is None else value for value in values], np.int64 if is_whole else float)[codes]
    if written and all(re.fullmatch(r"-?(0|[1-9][0-9.,]{0,24})([.,][0-9]+)?", value) for value in written):
        numbers = _marked_numbers(pd.Series(values, dtype=TEXT).astype("category"), columns)
        if numbers is not None:
            return numbers[codes]
    return as_series_array(pa.array(labels, pa.large_string()).take(codes))


def is_our_file_of_people(columns: Columns) -> bool:
    """In it, no answer is a blank, and NA is what someone typed.

    R writes NA for every blank, so our own columns show whether the file has been through such a program.
    """
    names = columns.sheet.names
    if "actions_made" not in names or "status" not in names:
        return False
    return not any("NA" in columns.text(name).cat.categories for name in _OFTEN_BLANK if name in names)


def _plain_numbers(text: pa.ChunkedArray) -> np.ndarray | None:
    """The quick way for a long column: its values, or None if it needs a closer look."""
    text = text.fill_null("")
    if not pc.all(pc.match_substring_regex(text, _PLAIN_CELL)).as_py():
        return None
    empty, has_point = pc.or_(pc.equal(text, ""), pc.equal(text, "NA")), pc.match_substring_regex(text, _NOT_WHOLE)
    with_point = text.filter(has_point)
    if pc.all(empty).as_py() or pc.all(pc.match_substring_regex(with_point[:50], _DOUBTFUL_POINT)).as_py():
        return None
    kind = pa.float64() if len(with_point) or pc.any(empty).as_py() else pa.int64()
    return pc.if_else(empty, None, text).cast(kind).to_numpy()


def _marked_numbers(column: pd.Series, columns: Columns) -> np.ndarray | None:
    """None where the marks stay in doubt. The column is then text, and a comparison that needs it will ask."""
    text, decimal, separator = column.cat.categories, columns.options.decimal, columns.sheet.separator
    marks, has_commas = marks_of(text, decimal), text.str.contains(",", regex=False).any()
    if not decimal:
        usual_point = marks.unclear == ["."] and separator != ";" and not marks.beside_hundreds
        if marks.thousands or (marks.unclear and not usual_point) or (has_commas and separator != ";"):
            return None
    numbers = decimals(column, marks.thousands)
    return None if (np.isnan(numbers) & column.notna()).any() else numbers
