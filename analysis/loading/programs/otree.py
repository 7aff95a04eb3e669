"""oTree's exports. The wide one is unfolded into a row for each participant and round."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.loading.cells import as_categories
from analysis.loading.formats.sheet import Sheet, column_names
from analysis.loading.names import EXACT, meaning, plain
from analysis.loading.programs.program import Chosen, IsNumeric, Program

APP, ROUND = "otree_app", "subsession.round_number"
_WIDE = re.compile(r"([^.]+)\.(\d{1,6})\.((?:player|group|subsession)\..+)")
_PREFIX = re.compile(r"^(?:[^.]+\.\d+\.)?(?:player|group|subsession|participant|session\.config)\.")


class OTree(Program):
    name = "oTree"

    def wrote(self, sheet: Sheet) -> bool:
        names = {plain(column) for column in sheet.frame.columns}
        telling = {"sessioncode", "roundnumber", "subsessionroundnumber", "participantidinsession", "idingroup"}
        return "participant.code" in sheet.frame or ("participantcode" in names and bool(names & telling))

    def prepare(self, sheet: Sheet, named: set[str]) -> Sheet:
        return _unfold(sheet, named)

    def field_name(self, column: str) -> str:
        return _field_name(column)

    def knows(self, column: str) -> bool:
        return plain(column) == "participantcode" or super().knows(_field_name(_as_exported(column)))

    def meaning(self, column: str, is_numeric: IsNumeric) -> tuple[str, int] | None:
        if plain(column) == "participantcode":
            return "participant", EXACT
        meant = super().meaning(column, is_numeric)
        if meant is None or column.endswith("." + ROUND):  # the latter is another app's round
            return None
        is_matching_group = meant[0] == "group" and "group" in plain(_field_name(column)) and is_numeric(column)
        return None if is_matching_group else meant

    def complete_keys(self, frame: pd.DataFrame, chosen: Chosen, given: Collection[str]) -> None:
        """Rounds restart in each app, and the apps are the phases."""
        if APP not in frame or frame[APP].nunique() < 2:
            return
        if chosen.get("hand") == [ROUND] and "hand" not in given:
            chosen["hand"] = [APP, ROUND]
        if "phase" not in chosen and "phase" not in given:
            chosen["phase"] = [APP]


def _as_exported(column: str) -> str:
    """Undo a change of case: ``PLAYER.Deal`` is ``player.deal``."""
    lowered = column.lower().replace(" ", "_")
    return lowered if _PREFIX.match(lowered) and not _PREFIX.match(column) else column


def _field_name(column: str) -> str:
    """``player.deal`` and ``intro.1.player.deal`` are both the field ``deal``."""
    return _PREFIX.sub("", column)


def _unfold(sheet: Sheet, named: set[str]) -> Sheet:
    """Stack the rounds of the apps that hold actions, counts or a field that the user `named`."""
    sheet.frame = sheet.frame.set_axis(column_names(list(map(_as_exported, sheet.frame.columns)), sheet.name), axis=1)
    rounds: dict[tuple[str, int], dict[str, str]] = {}
    for column in sheet.frame.columns:
        if found := _WIDE.fullmatch(column):
            rounds.setdefault((found[1], int(found[2])), {})[column] = found[3]

    def holds_play(field: str) -> bool:
        meant = meaning(_field_name(field))
        return bool({field, _field_name(field)} & named) or (meant is not None and meant[0] in ("action", "moves"))

    apps = {app for (app, _), fields in rounds.items() if any(map(holds_play, fields.values()))}
    played = {key: fields for key, fields in rounds.items() if key[0] in apps}
    format = f"oTree {'wide' if rounds else 'per-app'} export ({sheet.format})"
    if not played:
        return replace(sheet, format=format)
    shared = sheet.frame.drop(columns=[column for fields in played.values() for column in fields])
    parts = [
        sheet.frame[list(fields)].rename(columns=fields).astype(object).assign(**{APP: app, ROUND: str(number)})
        for (app, number), fields in played.items()
    ]
    long = pd.concat(parts).sort_index(kind="stable")
    rows = long.index.to_numpy()
    long = long.reset_index(drop=True).apply(as_categories)
    frame = pd.concat([shared.iloc[rows].reset_index(drop=True), long], axis=1)
    frame = frame.loc[:, ~frame.columns.duplicated(keep="last")]
    format += "; each round counts as a row"
    return replace(sheet, frame=frame, lines=np.asarray(sheet.lines)[rows], format=format)
