"""oTree's exports. The wide one is unfolded into a row for each participant and round."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.loading.cells import as_categories
from analysis.loading.names import meaning, plain
from analysis.loading.sheet import Sheet, column_names

PROGRAM = "oTree"
APP, ROUND = "otree_app", "subsession.round_number"
_WIDE = re.compile(r"([^.]+)\.(\d{1,6})\.((?:player|group|subsession)\..+)")
_PREFIX = re.compile(r"^(?:[^.]+\.\d+\.)?(?:player|group|subsession|participant|session\.config)\.")


def as_exported(column: str) -> str:
    """Undo a change of case: ``PLAYER.Deal`` is ``player.deal``."""
    lowered = column.lower().replace(" ", "_")
    return lowered if _PREFIX.match(lowered) and not _PREFIX.match(column) else column


def field_name(column: str) -> str:
    """``player.deal`` and ``intro.1.player.deal`` are both the field ``deal``."""
    return _PREFIX.sub("", column)


def is_otree(sheet: Sheet) -> bool:
    names = {plain(column) for column in sheet.frame.columns}
    own = {"sessioncode", "roundnumber", "subsessionroundnumber", "participantidinsession", "idingroup"}
    return "participant.code" in sheet.frame or ("participantcode" in names and bool(names & own))


def unfold(sheet: Sheet, named: set[str]) -> Sheet:
    """Stack the rounds of the apps that hold actions, counts or a field that the user `named`."""
    sheet.frame = sheet.frame.set_axis(column_names(list(map(as_exported, sheet.frame.columns)), sheet.name), axis=1)
    rounds: dict[tuple[str, int], dict[str, str]] = {}
    for column in sheet.frame.columns:
        if found := _WIDE.fullmatch(column):
            rounds.setdefault((found[1], int(found[2])), {})[column] = found[3]

    def holds_play(field: str) -> bool:
        meant = meaning(field_name(field))
        return bool({field, field_name(field)} & named) or (meant is not None and meant[0] in ("action", "moves"))

    apps = {app for (app, _), fields in rounds.items() if any(map(holds_play, fields.values()))}
    played = {key: fields for key, fields in rounds.items() if key[0] in apps}
    format = f"oTree {'wide' if rounds else 'per-app'} export ({sheet.format})"
    if not played:
        return replace(sheet, program=PROGRAM, format=format)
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
    return replace(sheet, frame=frame, lines=np.asarray(sheet.lines)[rows], program=PROGRAM, format=format)
