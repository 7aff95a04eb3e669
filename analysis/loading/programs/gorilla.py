"""Gorilla: a row for each event on a screen, from either of its task builders."""

import re

import numpy as np

from analysis.loading import cells
from analysis.loading.formats.sheet import Sheet
from analysis.loading.names import POSSIBLE, USUAL, plain
from analysis.loading.programs.program import Program, Table, named, on_screens_without_play

_OWN_COLUMNS = {
    "participantprivateid": ("participant", USUAL),
    "participantpublicid": ("participant", POSSIBLE),
    "participantstartinggroup": ("group", POSSIBLE),
    "trialnumber": ("hand", POSSIBLE),
}
_PREFIX = re.compile(r"(?i)^(spreadsheet|store|manipulation): ")
_SCREEN = ("Task Name", "Display", "Screen", "Screen Name", "Screen Number")
_SOURCE_OF_EVENT = ("Zone Type", "Component Name", "Response Type")


class Gorilla(Program):
    name = "Gorilla"
    time_unit = "ms"
    times_responses = True

    def wrote(self, sheet: Sheet) -> bool:
        return not {"participantprivateid", "participantpublicid"}.isdisjoint(map(plain, sheet.names))

    def field_name(self, column: str) -> str:
        return _PREFIX.sub("", column)

    def knows(self, column: str) -> bool:
        return plain(column) in _OWN_COLUMNS or super().knows(self.field_name(column))

    def meaning(self, column: str, table: Table) -> tuple[str, int] | None:
        if column.lower().startswith(("randomiser-", "allocator-")):
            return "group", POSSIBLE
        return _OWN_COLUMNS.get(plain(column)) or super().meaning(column, table)

    def other_screens(self, table: Table) -> np.ndarray:
        other = on_screens_without_play(table, named(table, *_SCREEN, *_SOURCE_OF_EVENT)) & ~self.waits(table)
        for column in named(table, "Trial Number"):
            other |= cells.where_text(table.text(column), ("BEGIN TASK", "END TASK").__contains__)
        return other

    def waits(self, table: Table) -> np.ndarray:
        timed_out = np.zeros(len(table.sheet.lines), bool)
        for column in named(table, "Timed Out"):
            timed_out |= cells.flags(table.text(column)) == 1
        for column in named(table, "Response Type"):
            timed_out |= cells.where_text(table.text(column), lambda kind: plain(kind) == "timedout")
        return timed_out & ~on_screens_without_play(table, named(table, *_SCREEN))

    def clocks(self, table: Table) -> np.ndarray | None:
        """`Reaction Time` counts from the start of the screen, which may take several responses."""
        screen = named(table, "Screen Counter") or named(table, "Screen Number", "Screen", "Screen Name")
        if not screen or plain(table.chosen["rt_ms"][0]) != "reactiontime":
            return None
        codes = np.array([table.text(name).array.codes for name in [*screen, *named(table, "Trial Number")]])
        return np.append(0, np.diff(codes).any(axis=0).cumsum())
