"""What a lab program does differently from a table made by hand."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import pandas as pd

from analysis.loading.formats.sheet import Grid, Sheet
from analysis.loading.names import card_place, meaning

Chosen = dict[str, list[str]]  # for each of our columns, the one or more of a sheet's that make it
IsNumeric = Callable[[str], bool]


class Program:
    """This class itself stands for a table made by hand. A lab program overrides what it does otherwise."""

    name = ""
    time_unit: str | None = None  # of a response time whose name has none
    missing: tuple[str, ...] = ()  # how it writes an empty cell
    has_own_tables = False  # it writes tables that hold no play, which need no warning
    names_participant_once = False  # on one trial of each run

    def split(self, grid: Grid) -> list[Sheet]:
        """The tables of a file in a layout of this program's own; none if `grid` is no such file."""
        return []

    def wrote(self, sheet: Sheet) -> bool:
        """Whether `sheet` has the columns that this program always writes."""
        return False

    def prepare(self, sheet: Sheet, named: set[str]) -> Sheet:
        """The sheet with a row for each action or hand. `named` has the columns that the user named."""
        return replace(sheet, format=f"{self.name} data ({sheet.format})")

    def field_name(self, column: str) -> str:
        """The name that the experimenter gave, without what the program put around it."""
        return column

    def knows(self, column: str) -> bool:
        """Whether `column` helps to tell a header from a title."""
        return bool(meaning(column) or card_place(column))

    def meaning(self, column: str, is_numeric: IsNumeric) -> tuple[str, int] | None:
        """Which of our columns `column` stands for, and how surely."""
        return meaning(self.field_name(column))

    def complete_keys(self, frame: pd.DataFrame, chosen: Chosen, given: Collection[str]) -> None:
        """Add to `chosen` what makes a participant or a hand unique, except where the user has `given` it."""

    def align(self, logs: Sequence[Chosen], tables: Sequence[tuple[pd.DataFrame, Chosen]]) -> None:
        """Make all `tables` of a study name their hands alike. `logs` are those that hold play."""
