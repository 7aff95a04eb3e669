"""Gorilla: a row for each event on a screen, from either of its task builders."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.loading import cells
from analysis.loading.formats.sheet import Sheet
from analysis.loading.names import POSSIBLE, USUAL, plain
from analysis.loading.numerals import whole_numbers
from analysis.loading.programs.program import Program, Table, named, on_screens_without_play
from analysis.messages import Message
from sim.study.phases import is_practice
from sim.support.text_type import TEXT

_OWN_COLUMNS = {
    "participantprivateid": ("participant", USUAL),
    "participantpublicid": ("participant", POSSIBLE),
    "participantstartinggroup": ("group", POSSIBLE),
    "trialnumber": ("hand", POSSIBLE),
}
_PREFIX = re.compile(r"(?i)^(spreadsheet|store|manipulation): ")
_DISPLAY = ("Task Name", "Display")
_SCREEN = (*_DISPLAY, "Screen", "Screen Name", "Screen Number")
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

    def complete_keys(self, logs: Sequence[Table], others: Sequence[Table]) -> list[Message]:
        """`Trial Number` restarts in each task and display. Where people played in several, those are the phases."""
        numbered = [log for log in logs if _is_numbered_by_gorilla(log)]
        if not numbered:
            return []
        played = pd.concat([self._trials_with_play(log) for log in numbered], ignore_index=True)
        for name in _DISPLAY:
            if name in played and played.groupby("participant")[name].nunique().max() <= 1:
                del played[name]
        blocks = [name for name in _DISPLAY if name in played]
        restarts = played.drop_duplicates().duplicated(["participant", "hand"]).any()
        has_practice = any(is_practice(label) for name in blocks for label in played[name].dropna().unique())
        for log in numbered:
            columns = [column for name in blocks for column in named(log, name)[:1]]
            if restarts:
                log.chosen["hand"] = [*columns, *log.chosen["hand"]]
            if columns and (restarts or has_practice) and "phase" not in {*log.chosen, *log.options.columns}:
                log.chosen["phase"] = columns
        return []

    def _trials_with_play(self, log: Table) -> pd.DataFrame:
        if "action" in log.chosen:
            is_play = log.column("action").notna().to_numpy() & ~self.other_screens(log)
        else:
            is_play = ~self.rows_beside_counts(log)
        trials = {name: log.column(name) for name in ("participant", "hand")}
        trials |= {name: log.text(column) for name in _DISPLAY for column in named(log, name)[:1]}
        return pd.DataFrame(trials)[is_play].drop_duplicates().astype(TEXT)

    def other_screens(self, table: Table) -> np.ndarray:
        other = on_screens_without_play(table, named(table, *_SCREEN, *_SOURCE_OF_EVENT)) & ~self.waits(table)
        return other | _opens_or_ends_task(table)

    def rows_beside_counts(self, table: Table) -> np.ndarray:
        """A trial has a row for each sound, timer and click, and any of them may have a value in the count's column."""
        counts = table.column("moves")
        rows = pd.DataFrame(
            {
                "count": whole_numbers(counts),
                "display": _numbered(table, named(table, *_DISPLAY)),
                "kind": _numbered(table, named(table, *_SCREEN, *_SOURCE_OF_EVENT, "Zone Name", "Object Name")),
                "trial": _numbered(table, _columns_of_a_trial(table)),
                "is_response": _is_response(table),
            }
        )
        kinds = rows["kind"]
        rows = rows[counts.notna().to_numpy() & ~_opens_or_ends_task(table)]
        # Events of a kind that never counts beyond 1 are no play: a sound, or a question after the hand.
        rows = rows[~(rows.groupby("kind")["count"].transform("max") <= 1)]
        if rows["is_response"].any():
            in_display_of_play = rows.groupby("display")["is_response"].transform("any")
            is_unanswered = ~rows.groupby("trial")["is_response"].transform("any")
            rows = rows[rows["is_response"] | (is_unanswered & in_display_of_play)]
        # A count may rise with each attempt, or be repeated on a later screen. The last one is then the hand's.
        following = rows.shift(-1)
        rises = (following["kind"] == rows["kind"]) & (following["count"] > rows["count"])
        goes_on = (following["trial"] == rows["trial"]) & (rises | (following["count"] == rows["count"]))
        is_hand = (counts.isna() & kinds.isin(rows["kind"])).to_numpy(copy=True)  # these count as not played
        is_hand[rows.index[~goes_on]] = True
        return ~is_hand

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
        codes = np.array([table.text(name).array.codes for name in [*screen, *named(table, "Trial Number", *_DISPLAY)]])
        return np.append(0, np.diff(codes).any(axis=0).cumsum())


def _is_numbered_by_gorilla(log: Table) -> bool:
    has_keys = "participant" in log.chosen and bool({"action", "moves"} & set(log.chosen))
    is_own_number = list(map(plain, log.chosen.get("hand", []))) == ["trialnumber"]
    return has_keys and is_own_number and "hand" not in log.options.columns


def _opens_or_ends_task(table: Table) -> np.ndarray:
    found = np.zeros(len(table.sheet.lines), bool)
    for column in named(table, "Trial Number"):
        found |= cells.where_text(table.text(column), ("BEGIN TASK", "END TASK").__contains__)
    return found


def _is_response(table: Table) -> np.ndarray:
    """By the `Zone Type` of the first task builder, such as response_button_text, or the second's `Response Type`."""
    found = np.zeros(len(table.sheet.lines), bool)
    for column in named(table, "Zone Type", "Response Type"):
        found |= cells.where_text(table.text(column), lambda kind: plain(kind).startswith("response"))
    return found


def _columns_of_a_trial(table: Table) -> list[str]:
    return [*table.chosen.get("participant", []), *table.chosen.get("hand", []), *named(table, *_DISPLAY)]


def _numbered(table: Table, columns: list[str]) -> np.ndarray:
    """A number for each row, which is the same for rows that agree in the `columns`."""
    if not columns:
        return np.zeros(len(table.sheet.lines), int)
    codes = pd.DataFrame({column: table.text(column).array.codes for column in columns})
    return codes.groupby(list(codes)).ngroup().to_numpy()
