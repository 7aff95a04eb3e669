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
_BESIDE_THE_CARDS = ("None", "null")  # the name of a click that hit nothing, in the lab and online
_ONLY_SUCH_CLICKS = re.compile(r"\[(None|null)(, ?(None|null))*\]")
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

    def is_empty(self, text: str) -> bool:
        return super().is_empty(text) or bool(_ONLY_SUCH_CLICKS.fullmatch(text))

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

    def skips_in_lists(self, table: Table) -> tuple[str, ...]:
        """Only on the component's own clock is the time of such a click a part of the next action's."""
        loses_time = "rt_ms" in table.chosen and (self.clocks(table) is None or table.options.times_from == "action")
        return () if loses_time else _BESIDE_THE_CARDS

    def waits(self, table: Table) -> np.ndarray | None:
        """A row in which the mouse has a time, and no name, is a click beside the cards."""
        action, time = table.chosen["action"][0], table.chosen["rt_ms"][0]
        if not action.lower().endswith(".clicked_name") or _component(action) != _component(time):
            return None
        return (table.column("action").isna() & table.column("rt_ms").notna()).to_numpy()

    def clocks(self, table: Table) -> np.ndarray | None:
        """Each key or click of a list is timed from the start of its component, and so of its row."""
        return np.arange(len(table.sheet.lines)) if table.chosen["rt_ms"][0].lower().endswith(_TIMES) else None

    def _only_goes_on(self, time: str, table: Table) -> bool:
        keys = next((name for name in table.sheet.names if name.lower() == f"{_component(time)}.keys"), None)
        return keys is not None and {key.strip("[]'") for key in cells.present(table.text(keys))} <= _GOING_ON
