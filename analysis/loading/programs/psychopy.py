"""PsychoPy: a file for each participant, with times in seconds."""

import re

import numpy as np

from analysis.loading import cells
from analysis.loading.formats.sheet import Sheet
from analysis.loading.names import POSSIBLE, USUAL, look_like_actions
from analysis.loading.programs.program import Program, Table

_OWN_COLUMN = re.compile(r"(?i)^psychopy[ _]?version$|\.this[ _]?(rep[ _]?)?n$")
_BEFORE_PLAY = re.compile(r"(?i)ready|start|instr|istr|welcome|continue|intro|wait|pause|break|fix|consent|pronto")
_TIMES = (".rt", ".time")  # of a keyboard, and of a mouse
_GOING_ON = {"space", "return", "enter"}


def _component(column: str) -> str:
    return column.lower().rpartition(".")[0]


class PsychoPy(Program):
    name = "PsychoPy"
    time_unit = "s"
    missing = ("None",)
    names_participant_once = True

    def wrote(self, sheet: Sheet) -> bool:
        return any(map(_OWN_COLUMN.search, sheet.names))

    def meaning(self, column: str, table: Table) -> tuple[str, int] | None:
        if column.lower().endswith(_TIMES):
            return "rt_ms", USUAL
        if column.lower().endswith(".clicked_name") and look_like_actions(cells.present(table.text(column))):
            return "action", POSSIBLE
        return super().meaning(column, table)

    def times_of_actions(self, candidates: list[str], table: Table) -> list[str]:
        """That of the component which recorded the actions; or else any but those of a key that starts a screen."""
        source = _component(table.chosen.get("action", [""])[0])
        if source and (same := [name for name in candidates if _component(name) == source]):
            return same
        candidates = [name for name in candidates if not _BEFORE_PLAY.search(_component(name))]
        return [name for name in candidates if not self._only_goes_on(name, table)] or candidates

    def clocks(self, table: Table) -> np.ndarray | None:
        """Each key or click of a list is timed from the start of its component, and so of its row."""
        return np.arange(len(table.sheet.lines)) if table.chosen["rt_ms"][0].lower().endswith(_TIMES) else None

    def _only_goes_on(self, time: str, table: Table) -> bool:
        keys = next((name for name in table.sheet.names if name.lower() == f"{_component(time)}.keys"), None)
        return keys is not None and {key.strip("[]'") for key in cells.present(table.text(keys))} <= _GOING_ON
