"""A study's database as a move log."""

import json
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.support.errors import InputError
from sim.support.frames import LOG_COLUMNS, as_text
from sim.support.text_type import TEXT
from sim.target_the_two.design import TargetTheTwoDesign
from sim.target_the_two.design_columns import design_columns
from sim.web import database
from sim.web.progress import Course, Hand

_QUERY = """
    SELECT id, group_name, deals, outside_id, language, joined_ms, hand, action, rt_ms, resumed, received_ms
    FROM actions JOIN participants ON participant = id ORDER BY id, sequence
"""
_SERVER_COLUMNS = ("server_ms", "server_time", "resumed", "outside_id", "language")
_COLUMNS = [*(name for name in LOG_COLUMNS if name not in ("game", "table")), *_SERVER_COLUMNS]


def export_log(path: Path) -> pd.DataFrame:
    with closing(database.snapshot(path)) as connection:
        try:
            return _log(connection, path)
        except InputError:
            raise
        except (sqlite3.Error, ValueError, TypeError, LookupError, OverflowError) as error:
            raise InputError(f"{path}: the database is damaged ({error}). Restore a backup.") from None


def _courses(connection: sqlite3.Connection, design: TargetTheTwoDesign) -> dict[int, Course]:
    courses, members = {}, Counter[str]()
    for number, group, deals in connection.execute("SELECT id, group_name, deals FROM participants ORDER BY id"):
        courses[number] = Course.of(design, group, members[group], json.loads(deals))
        members[group] += 1
    return courses


def _log(connection: sqlite3.Connection, path: Path) -> pd.DataFrame:
    study, design = database.stored_study(connection, path)
    courses, rows, current = _courses(connection, design), list[dict[str, Any]](), (0, 0)
    cursor = connection.cursor()
    cursor.row_factory = sqlite3.Row
    for stored in cursor.execute(_QUERY):
        if stored["id"] != current[0]:
            course, previous_ms = courses[stored["id"]], stored["joined_ms"]
        if (stored["id"], stored["hand"]) != current:
            current, hand = (stored["id"], stored["hand"]), Hand.dealt(stored["hand"], course)
        received = datetime.fromtimestamp(stored["received_ms"] / 1000, UTC)
        rows.append(
            {name: stored[name] for name in ("hand", "action", "rt_ms", "outside_id", "language")}
            | {
                "participant": database.participant_label(study, stored["id"]),
                "group": stored["group_name"],
                "phase": course.stages[hand.number - 1].name,
                "deal": course.deals[hand.number - 1],
                "step": hand.actions + 1,
                "position": hand.state.position,
                "legal": hand.rules.violation(hand.state, stored["action"]) is None,
                "order": course.order,
                "source": "browser",
                "server_ms": stored["received_ms"] - previous_ms,
                "server_time": received.isoformat(timespec="milliseconds"),
                "resumed": bool(stored["resumed"]),
            }
        )
        hand, previous_ms = hand.after(stored["action"]), stored["received_ms"]
    log = pd.DataFrame(rows, columns=_COLUMNS)
    if rows:
        phases = pd.Index(design.phase_names).get_indexer(log["phase"])[:, None]
        orders = np.array([row["order"] for row in rows])
        log = as_text(log.assign(**design_columns(design, log["group"].tolist(), phases, orders)))
    return log.astype({name: TEXT for name in log if rows and log[name].dtype == object} | {"outside_id": TEXT})
