"""What a lab program does differently from a table made by hand."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import pandas as pd

from analysis.loading import cells
from analysis.loading.formats.grid import Grid
from analysis.loading.formats.sheet import Sheet, reshaped
from analysis.loading.messages import Outcome
from analysis.loading.names import card_place, look_like_actions, meaning, plain
from analysis.loading.numerals import whole_numbers
from analysis.loading.options import Options
from analysis.messages import Message

Chosen = dict[str, list[str]]  # for each of our columns, the one or more of a sheet's that make it


class Table(Protocol):
    """A sheet whose columns have been matched with ours."""

    sheet: Sheet
    options: Options
    chosen: Chosen

    def text(self, column: str) -> pd.Series: ...

    def column(self, ours: str) -> pd.Series: ...

    def is_numeric(self, column: str) -> bool: ...


class Program:
    """This class itself stands for a table made by hand. A lab program overrides what it does otherwise."""

    name = ""
    time_unit: str | None = None  # of a response time whose name has none
    missing: tuple[str, ...] = ()  # how it writes an empty cell
    has_other_tables = False  # beside play it writes tables that may give groups or deals, or nothing
    warns_of_other_tables = True
    names_participant_once = False  # on one trial of each run
    times_responses = False  # its time is that of one response, even on a row that counts a whole hand
    scope: tuple[str, ...] = ()  # columns, widest first, to which another table's groups and deals are confined

    def split(self, grid: Grid) -> list[Sheet]:
        """The tables of a file in a layout of this program's own; none if `grid` is no such file."""
        return []

    def extra_header_rows(self, header: list[str], below: list[list[str]]) -> int:
        """How many of the two rows `below` a header of this program belong to it."""
        return 0

    def wrote(self, sheet: Sheet) -> bool:
        """Whether `sheet` has the columns that this program always writes."""
        return False

    def prepare(self, sheet: Sheet, options: Options) -> Sheet:
        """The sheet with a row for each action or hand."""
        return reshaped(sheet, sheet.frame, f"{self.name} data ({sheet.format})")

    def is_empty(self, text: str) -> bool:
        return text in self.missing

    def field_name(self, column: str) -> str:
        """The name that the experimenter gave, without what the program put around it."""
        return column

    def knows(self, column: str) -> bool:
        """Whether `column` helps to tell a header from a title."""
        return bool(meaning(column) or card_place(column))

    def meaning(self, column: str, table: Table) -> tuple[str, int] | None:
        """Which of our columns `column` stands for, and how surely."""
        return meaning(self.field_name(column))

    def times_of_actions(self, candidates: list[str], table: Table) -> list[str]:
        """Those of some columns of times that could be the times of the table's actions."""
        return candidates

    def complete_keys(self, logs: Sequence[Table], others: Sequence[Table]) -> list[Message]:
        """Add to each table's `chosen` what makes a participant or a hand unique in the whole study."""
        return []

    def matching_group(self, table: Table) -> list[str]:
        """The columns that together say who played with whom in a round."""
        return []

    def rows_to_skip(self, table: Table, logs: Sequence[Table]) -> dict[Outcome, np.ndarray]:
        """Masks of the rows that are of no participant. `logs` are all the study's tables of play."""
        return {}

    def other_screens(self, table: Table) -> np.ndarray | None:
        """In a table of actions, a mask of the rows whose response is no play, such as a click on Continue."""
        return None

    def rows_beside_counts(self, table: Table) -> np.ndarray | None:
        """In a table of counts, a mask of the rows that a hand has beside the one with its count."""
        return None

    def practice_rows(self, table: Table) -> np.ndarray | None:
        """A mask of the rows that the program itself counts as practice."""
        is_copied_from_ztree = len(named(table, "Period", "Subject", "TotalProfit")) == 3
        periods = periods_of(table)
        return periods <= 0 if periods is not None and (is_copied_from_ztree or (periods < 0).any()) else None

    def skips_in_lists(self, table: Table) -> tuple[str, ...]:
        """What stands in a list of actions for a click that was none."""
        return ()

    def waits(self, table: Table) -> np.ndarray | None:
        """In a table of actions, a mask of the rows in which the board was shown until the time ran out."""
        return None

    def clocks(self, table: Table) -> np.ndarray | None:
        """A number for each row, which is the same for actions whose times count from the same moment."""
        return None


def named(table: Table, *names: str) -> list[str]:
    """Those of a program's own columns that the table has, in its spelling."""
    wanted = set(map(plain, names))
    return [column for column in table.sheet.names if plain(column) in wanted]


def periods_of(table: Table) -> np.ndarray | None:
    """z-Tree's `Period`, in its own file or in a table made from it. Practice periods are numbered up to 0."""
    columns = named(table, "Period")
    return whole_numbers(table.text(columns[0])) if columns else None


def on_screens_without_play(table: Table, columns: list[str]) -> np.ndarray:
    """`columns` tell the kinds of screen apart. On one that has play, an unknown response stays an error."""
    actions = cells.where_text(table.column("action"), lambda text: look_like_actions([text], table.options.actions))
    if not columns or not actions.any():
        return np.zeros(len(actions), bool)
    screens = [table.text(column).array.codes for column in columns]
    return ~pd.Series(actions).groupby(screens).transform("any").to_numpy()
