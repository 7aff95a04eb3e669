"""What every reader returns: a table of cells that remembers where each row came from."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from analysis.loading import limits
from analysis.loading.cells import as_categories
from analysis.loading.messages import Outcome
from analysis.messages import Message
from sim.support.errors import InputError
from sim.support.text_type import TEXT

# Columns of our own, which no user sees.
RESULT = "json_result"  # numbers the pieces that a file was joined from
EXTRA_CELLS = "_extra_cells"  # what a row holds beyond the header's last column
HIDDEN = (RESULT, EXTRA_CELLS)


@dataclass
class Sheet:
    name: str  # as messages show it: the file, and the sheet or table within it
    format: str
    # Text stays in Arrow until it is needed, which makes many small files and very wide ones cheap.
    cells: pa.Table | pd.DataFrame
    lines: np.ndarray
    title: str = ""  # of the sheet or table
    file_stem: str = ""
    line_word: str = "line"
    header_line: int | None = None
    separator: str = ""
    program: str = ""  # the key in `programs.PROGRAMS` of the lab program that wrote it
    typed: bool = False  # numbers came as numbers, so a point in them is a decimal point
    escaped: bool = False  # text may carry the apostrophe that keeps spreadsheets from running it
    declares_missing: bool = False  # an empty cell was declared missing, and is no slip
    skipped: dict[Outcome, list[int]] = field(default_factory=dict)  # lines that are not in `cells`, by reason
    hidden_lines: list[int] = field(default_factory=list)  # those of `lines` that a workbook does not show
    notices: list[Message] = field(default_factory=list)
    person_columns: frozenset[str] = frozenset()  # after `unfolded`: those that describe a person, not a hand
    refusal: str = ""  # why it cannot be a log; beside one, it does no harm
    run: str = ""  # where files lie in a folder for each participant's run: that folder
    joined: list["Sheet"] = field(default_factory=list)  # the sheets whose rows these are, if several

    @cached_property
    def frame(self) -> pd.DataFrame:
        if isinstance(self.cells, pd.DataFrame):
            return self.cells
        return pd.DataFrame(dict(zip(self.names, map(as_series_array, self.cells.columns))), copy=False)

    def column(self, name: str) -> pd.Series:
        """One column, without making a frame of all."""
        if isinstance(self.cells, pd.DataFrame):
            return self.cells[name]
        return pd.Series(as_series_array(self.cells[name]), copy=False)

    def order_of(self, name: str) -> pd.Index | None:
        """The levels of a column that came as ordered categories."""
        kind = self.cells[name].dtype if isinstance(self.cells, pd.DataFrame) else None
        return kind.categories if isinstance(kind, pd.CategoricalDtype) and kind.ordered else None

    @cached_property
    def names(self) -> list[str]:
        return list(self.cells.columns if isinstance(self.cells, pd.DataFrame) else self.cells.column_names)

    @property
    def parts(self) -> list["Sheet"]:
        return self.joined or [self]

    @property
    def header_place(self) -> str:
        return f"{self.name}, {self.line_word} {self.header_line}" if self.header_line else self.name

    def by_part(self, values: Sequence[Any]) -> np.ndarray:
        """Spread one value for each part over its rows."""
        return np.repeat(np.asarray(values), [len(part.lines) for part in self.parts])

    def skip(self, reason: Outcome, lines: Sequence[int]) -> None:
        if len(lines):
            self.skipped.setdefault(reason, []).extend(lines)


def as_series_array(cells: pa.Array | pa.ChunkedArray) -> pd.api.extensions.ExtensionArray:
    return TEXT.__from_arrow__(cells)


def require_size(name: str, rows: int, columns: int) -> None:
    if columns > limits.COLUMNS:
        raise InputError(f"{name}: {columns:,} columns, over the limit of {limits.COLUMNS:,}. Remove some.")
    if rows * columns > limits.CELLS_IN_A_SHEET:
        raise InputError(
            f"{name}: {rows:,} rows of {columns:,} cells, over the limit of {limits.CELLS_IN_A_SHEET:,} cells. "
            "Remove the columns that are not needed, or split the file."
        )


def column_names(header: Sequence[str], name: str) -> list[str]:
    """Trimmed and distinct. A repeated name gets a mark that does not change its meaning."""
    require_size(name, 0, len(header))
    names, repeats = dict[str, None](), Counter[str]()
    for index, cell in enumerate(header):
        label = written = " ".join(cell.split()) or f"unnamed_{index + 1}"
        while label in names:
            repeats[written] += 1
            label = written + ("'" * repeats[written] if repeats[written] < 4 else f"'{repeats[written]}")
        names[label] = None
    return list(names)


def text_table(rows: Sequence[Sequence[str]], names: Sequence[str]) -> pa.Table:
    """Short rows are filled up with empty cells."""
    columns = [pa.array(cells, pa.large_string()) for cells in zip_longest(*rows, fillvalue="")]
    empty = pa.array([""] * len(rows), pa.large_string())
    return pa.table(columns + [empty] * (len(names) - len(columns)), list(names))


def joined(sheets: Sequence[Sheet]) -> Sheet:
    """The rows of several sheets of text as one, with columns matched by name."""
    if len(sheets) == 1:
        return sheets[0]
    parts = [part for sheet in sheets for part in sheet.parts]
    names = {name for sheet in sheets for name in sheet.names}
    require_size(sheets[0].name, sum(len(sheet.lines) for sheet in sheets), len(names))
    cells = pa.concat_tables([sheet.cells for sheet in sheets], promote_options="default").combine_chunks()
    lines = np.concatenate([sheet.lines for sheet in sheets])
    return replace(sheets[0], cells=cells, lines=lines, joined=parts, skipped={}, notices=[])


def reshaped(sheet: Sheet, frame: pd.DataFrame, format: str, rows_from_each: int = 1) -> Sheet:
    """`sheet` with other cells, in which each of its rows has become `rows_from_each`."""
    parts = [replace(part, format=format, lines=np.repeat(part.lines, rows_from_each)) for part in sheet.joined]
    return replace(sheet, cells=frame, format=format, lines=np.repeat(sheet.lines, rows_from_each), joined=parts)


def unfolded(
    sheet: Sheet, hands: Sequence[Mapping[str, str]], labels: Mapping[str, Sequence[str]], format: str
) -> Sheet:
    """From a row for each person to a row for each person and hand.

    `hands` has, for each hand, its fields with their columns. `labels` has further columns, with a value for each hand.
    """
    frame, people = sheet.frame, len(sheet.lines)
    fields = dict.fromkeys(name for hand in hands for name in hand)
    used = {column for hand in hands for column in hand.values()}
    shared = [name for name in sheet.names if name not in used and name not in fields and name not in labels]
    require_size(sheet.name, people * len(hands), len(shared) + len(fields))
    long = frame[shared].iloc[np.repeat(np.arange(people), len(hands))].reset_index(drop=True)
    by_person = np.arange(people * len(hands)).reshape(len(hands), people).T.ravel()
    nothing, columns = pa.nulls(people, pa.large_string()), {}
    for name in fields:
        stacked = pa.concat_arrays([_as_arrow_text(frame[hand[name]]) if name in hand else nothing for hand in hands])
        columns[name] = as_series_array(stacked.take(by_person))
    columns |= {name: pd.array(np.tile(values, people), dtype=TEXT) for name, values in labels.items()}
    long = pd.concat([long, pd.DataFrame(columns)], axis=1)
    return replace(reshaped(sheet, long, format, len(hands)), person_columns=frozenset(shared))


def _as_arrow_text(column: pd.Series) -> pa.Array:
    text = column if column.dtype == TEXT else as_categories(column).astype(TEXT)
    return pa.chunked_array(pa.array(text.array, pa.large_string())).combine_chunks()
