"""A study's database as a move log."""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from sim.errors import InputError
from sim.target_the_two import rules
from sim.web import database
from sim.web.progress import Hand

_QUERY = """
    SELECT id, group_name, deals, outside_id, language, joined_ms, hand, action, rt_ms, resumed, received_ms
    FROM actions JOIN participants ON participant = id ORDER BY id, sequence
"""
_COLUMNS = [
    *("participant", "group", "hand", "phase", "deal", "step", "position", "action", "legal", "rt_ms", "source"),
    *("server_ms", "server_time", "resumed", "outside_id", "language"),
]


def export_log(path: Path) -> pd.DataFrame:
    with closing(database.snapshot(path)) as connection:
        try:
            return _log(connection, path)
        except InputError:
            raise
        except (sqlite3.Error, ValueError, TypeError, LookupError, OverflowError) as error:
            raise InputError(f"{path}: the database is damaged ({error}). Restore a backup.") from None


def _log(connection: sqlite3.Connection, path: Path) -> pd.DataFrame:
    study, design = database.stored_study(connection, path)
    phases, rows = design.hand_phases, list[tuple[Any, ...]]()
    current = (0, 0)
    for (
        number,
        group,
        listed,
        outside_id,
        language,
        joined,
        hand_number,
        action,
        rt_ms,
        resumed,
        at,
    ) in connection.execute(_QUERY):
        if number != current[0]:
            deals, previous = json.loads(listed), joined
        if (number, hand_number) != current:
            current, hand = (number, hand_number), Hand.dealt(hand_number, deals, design)
        rows.append(
            (
                *(
                    database.participant_label(study, number),
                    group,
                    hand_number,
                    phases[hand_number - 1],
                    deals[hand_number - 1],
                ),
                *(
                    hand.actions + 1,
                    hand.state.position,
                    action,
                    rules.violation(hand.state, action) is None,
                    rt_ms,
                    "browser",
                ),
                *(
                    at - previous,
                    datetime.fromtimestamp(at / 1000, UTC).isoformat(timespec="milliseconds"),
                    bool(resumed),
                    outside_id,
                    language,
                ),
            )
        )
        hand, previous = hand.after(action), at
    return pd.DataFrame(rows, columns=_COLUMNS).astype({"outside_id": "str"}).assign(**design.rule_columns())
