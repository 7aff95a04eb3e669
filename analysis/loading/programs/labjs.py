"""lab.js: a row for each screen, and one more for each loop or sequence when it ends."""

import numpy as np

from analysis.loading import cells
from analysis.loading.formats.sheet import Sheet
from analysis.loading.names import POSSIBLE, plain
from analysis.loading.programs.program import Program, Table, named, on_screens_without_play


class LabJs(Program):
    name = "lab.js"
    time_unit = "ms"
    missing = ("null", "undefined")
    names_participant_once = True
    times_responses = True

    def wrote(self, sheet: Sheet) -> bool:
        names = set(map(plain, sheet.names))
        return "sender" in names and bool(names & {"sendertype", "senderid", "endedon"})

    def meaning(self, column: str, table: Table) -> tuple[str, int] | None:
        # From the moment that a screen is shown to the response which ends it.
        return ("rt_ms", POSSIBLE) if plain(column) == "duration" else super().meaning(column, table)

    def other_screens(self, table: Table) -> np.ndarray:
        other = on_screens_without_play(table, named(table, "sender"))
        for column in named(table, "sender_type"):
            other |= cells.where_text(table.text(column), lambda kind: kind.startswith("flow."))
        return other

    def waits(self, table: Table) -> np.ndarray:
        timed_out = np.zeros(len(table.sheet.lines), bool)
        for column in named(table, "ended_on"):
            timed_out = cells.where_text(table.text(column), "timeout".__eq__)
        return timed_out & table.column("action").isna().to_numpy() & ~self.other_screens(table)
