"""A study's database as a move log, a table of people and a payment sheet."""

import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.support.columns import LOG_COLUMNS
from sim.support.errors import InputError
from sim.support.frames import as_text
from sim.support.text_type import TEXT
from sim.target_the_two.design import TargetTheTwoDesign
from sim.target_the_two.design.columns import design_columns
from sim.web.payments import Due, all_due, bonus_lists
from sim.web.play.hand import Hand
from sim.web.play.pairs import Pairs
from sim.web.play.participants import ERASED, Participant, label_of, read_participants
from sim.web.recruiters import PROLIFIC, written_reward
from sim.web.storage import database, schema
from sim.web.storage.erased import Erased, code_hash

Row = dict[str, Any]
_ACTIONS = "SELECT * FROM actions WHERE participant = ? ORDER BY sequence"
_READINGS = "SELECT sequence, hand FROM readings WHERE participant = ?"
_SERVER_COLUMNS = ("server_ms", "server_time", "resumed", "outside_id", "language")
_LOG_COLUMNS = [*(name for name in LOG_COLUMNS if name not in ("game", "table", "pair")), *_SERVER_COLUMNS]
_MONEY = ("fee", "earnings", "payment", "currency")
_SHEET_COLUMNS = ("code", "outside_id", "recruiter", "sitting", "status", *_MONEY, "source")
# These are there only while someone in the study has a value for them.
PROLIFIC_COLUMNS = ("recruiter_study", "prolific_code", "note")
OCCASIONAL_LOG_COLUMNS = ("sitting", "rules_opened", "away_ms")


@dataclass
class Export:
    log: pd.DataFrame  # without test runs
    people: pd.DataFrame  # money is text, so that it stays exact
    dues: list[Due]
    reward: str | None  # what the bonuses take Prolific to pay for an approved submission
    bots_left_out: int
    # The rest explains why a row of an earlier export is not in this one.
    study: str
    left_out_of_log: set[str]
    erased_labels: set[str]
    erased_hashes: set[str]

    @property
    def payments(self) -> pd.DataFrame:
        """By code, for everyone who came to the last page. It does not tell the group."""
        names = [name for name in _SHEET_COLUMNS if name in self.people]
        if any(due.recruiter == PROLIFIC for due in self.dues):
            names += PROLIFIC_COLUMNS
        return pd.DataFrame(self.dues, columns=list(Due._fields))[names].astype(TEXT)

    @property
    def bonuses(self) -> dict[str, str]:
        return bonus_lists(self.dues)

    def is_erased_code(self, code: str) -> bool:
        return code_hash(self.study, code) in self.erased_hashes


def export_study(path: Path, bots: bool = False) -> Export:
    """People or bots, never both. A database that holds only bots gives those."""
    with closing(database.snapshot(path)) as connection, database.blaming(path):
        study, design = database.stored_study(connection, path)
        schema.upgrade(connection)  # the copy in memory
        everyone = read_participants(connection, design)
        if bots and not any(person.is_bot for person in everyone):
            raise InputError(f"{path}: it holds no bots. Rehearse with `ttt serve --bots N` first.")
        bots = bots or all(person.is_bot for person in everyone)
        chosen = {person.label(study): person for person in everyone if person.is_bot == bots}
        pairs = Pairs(design, chosen.values(), {})
        logged = {label: person for label, person in chosen.items() if _is_logged(design, person, pairs)}
        return Export(
            log=_log(connection, design, study, list(logged.values())),
            people=_people(design, study, chosen, pairs),
            dues=all_due(chosen.values()),
            reward=written_reward(design),
            bots_left_out=0 if bots else len(everyone) - len(chosen),
            study=study,
            left_out_of_log=set(chosen) - set(logged),
            erased_labels=_erased_labels(connection, study, everyone),
            erased_hashes=Erased(connection, study).hashes(),
        )


def _is_logged(design: TargetTheTwoDesign, person: Participant, pairs: Pairs) -> bool:
    """Test runs and erased people stay out of the log, and so do their partners."""
    if person.mark or pairs.spoils_the_log(person):
        return False
    return bool(person.progress.pair) or not design.in_pairs


def _erased_labels(connection: sqlite3.Connection, study: str, everyone: list[Participant]) -> set[str]:
    """With the erased test runs, whose numbers were given out and have no row."""
    (last_number,) = connection.execute("SELECT last_number FROM study").fetchone()
    kept = {person.id for person in everyone if person.mark != ERASED}
    return {label_of(number, study) for number in range(1, last_number + 1) if number not in kept}


def _time(milliseconds: int) -> str:
    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat(timespec="milliseconds")


def _action_rows(connection: sqlite3.Connection, person: Participant) -> list[Row]:
    course, rows, hand, previous_ms = person.progress.course, [], None, person.joined_ms
    readings, opened = Counter(connection.execute(_READINGS, (person.id,))), 0
    cursor = connection.cursor()
    cursor.row_factory = sqlite3.Row
    for stored in cursor.execute(_ACTIONS, (person.id,)):
        if hand is None or hand.number != stored["hand"]:
            hand = Hand.dealt(stored["hand"], course)
            previous_ms = person.progress.deal_times.get(hand.number, previous_ms)  # a pair waits before each hand
        position, hand = hand.state.position, hand.after(stored["action"], person.progress.design)
        row = (
            {name: stored[name] for name in ("hand", "action", "rt_ms", "away_ms", "paid_ms")}
            | {"step": hand.actions, "position": position, "legal": hand.refused is None}
            | {"server_ms": stored["received_ms"] - previous_ms, "server_time": _time(stored["received_ms"])}
            | {"resumed": bool(stored["resumed"]), "language": stored["language"] or person.language}
        )
        opened, previous_ms = opened + readings[stored["sequence"], stored["hand"]], stored["received_ms"]
        if not stored["by_partner"]:
            rows.append(row | {"rules_opened": opened})
            opened = 0
    return rows


def _log_rows(connection: sqlite3.Connection, study: str, person: Participant) -> list[Row]:
    course, timed_out = person.progress.course, person.progress.timed_out_hands
    # A hand that ran out before any action has a row without one, so that it does not vanish.
    empty = [hand for hand in timed_out if not hand.actions and person.progress.place in (None, hand.state.position)]
    rows = _action_rows(connection, person) + [{"hand": hand.number} for hand in empty]
    own = {
        "participant": person.label(study),
        "group": person.group_name,
        "order": course.order,
        "source": person.source,
    }
    own |= {"outside_id": person.known_as, "sitting": person.sitting, "pair": person.pair_label(study)}
    late = {hand.number for hand in timed_out}
    rows.sort(key=lambda row: row["hand"])
    language = person.language
    for row in rows:
        hand, language = row["hand"], row.setdefault("language", language)
        row |= own | {"phase": course.stage(hand).name, "deal": course.deals[hand - 1], "timed_out": hand in late}
    return rows


def _log(
    connection: sqlite3.Connection, design: TargetTheTwoDesign, study: str, people: list[Participant]
) -> pd.DataFrame:
    rows = [row for person in people for row in _log_rows(connection, study, person)]
    if design.in_pairs:
        rows.sort(key=lambda row: (len(row["pair"]), row["pair"], row["hand"], row.get("step", 0)))
    further = {
        "sitting": any(person.sitting for person in people),
        "rules_opened": any(person.readings for person in people),
        "away_ms": any(row.get("away_ms") is not None for row in rows),
        "paid_ms": _pays_by_time(design),
        "timed_out": design.limits_hands or design.web.study_minutes,
    }
    columns = _LOG_COLUMNS + [name for name, applies in further.items() if applies]
    if design.in_pairs:
        columns.insert(0, "pair")
    log = pd.DataFrame(rows, columns=columns)
    if not rows:
        return log.astype({"outside_id": TEXT})
    with_gaps = {
        "step": "Int64",
        "server_ms": "Int64",
        "away_ms": "Int64",
        "paid_ms": "Int64",
        "rules_opened": "Int64",
        "legal": "boolean",
        "resumed": "boolean",
    }
    log = log.astype({name: kind for name, kind in with_gaps.items() if name in log and log[name].hasnans})
    phases = pd.Index(design.phase_names).get_indexer(log["phase"])[:, None]
    orders = np.array([row["order"] for row in rows])
    log = as_text(log.assign(**design_columns(design, log["group"].tolist(), phases, orders)))
    return log.astype({name: TEXT for name in log if log[name].dtype == object} | {"outside_id": TEXT})


def _pays_by_time(design: TargetTheTwoDesign) -> bool:
    return any(stage.rates.per_second for group in design.groups for stage in design.stages(group))


def _people_columns(design: TargetTheTwoDesign) -> dict[str, Any]:
    """With their types. They depend on the design alone, so every export of a study has the same."""
    columns: dict[str, Any] = dict.fromkeys(["participant", "group", "status", "code", "stopped_on"], TEXT)
    columns |= {
        "hands_played": "Int64",
        "actions_made": "Int64",
        **dict.fromkeys(["joined_at", "sitting", "language", "outside_id"], TEXT),
    }
    columns["id_freed"] = "boolean"
    if design.in_pairs:
        columns |= {"partner": TEXT, "place": TEXT}
    if design.web.roster or design.web.prolific or design.web.sona:
        columns["recruiter"] = TEXT
    if design.web.prolific:
        columns |= {"recruiter_study": TEXT, "recruiter_session": TEXT}
    if design.quiz:
        columns |= {"quiz_attempts": "Int64", "quiz_passed": "boolean"}
        columns |= {f"quiz_{question.name}": "Int64" for question in design.quiz}
    for question in design.questionnaire or ():
        if question.kind == "scale" or question.whole:
            columns[question.name] = "Int64"
        elif question.kind == "number":
            columns[question.name] = "float64"
        else:
            columns[question.name] = TEXT
    if design.pay:
        columns |= dict.fromkeys(_MONEY, TEXT)
        if _pays_by_time(design):
            columns["seconds_corrected"] = "float64"
    return columns | {"source": TEXT}


def _people_row(design: TargetTheTwoDesign, label: str, person: Participant) -> Row:
    progress = person.progress
    row: Row = {"participant": label, "group": person.group_name, "status": person.status, "source": person.source}
    if person.mark == ERASED:
        return row
    row |= {name: getattr(person, name) for name in ("code", "sitting", "language", "recruiter")}
    row |= {"recruiter_study": person.recruiter_study, "recruiter_session": person.recruiter_session}
    row |= {"outside_id": person.known_as, "id_freed": bool(person.freed_id), "joined_at": _time(person.joined_ms)}
    row |= {"stopped_on": None if person.code else progress.where, "hands_played": progress.hands_played}
    row["actions_made"] = len(progress.actions)
    attempts = progress.quiz_mistakes
    row |= {"quiz_attempts": len(attempts), "quiz_passed": not attempts[-1] if attempts else None}
    if attempts:
        for asked in design.questions("quiz", person.group_name):
            row[f"quiz_{asked.name}"] = sum(asked.name in wrong for wrong in attempts)
    for question in design.questionnaire or ():
        row[question.name] = question.value(progress.answers.get(question.name), design.web.language)
    if design.pay:
        row |= person.payment() | {"currency": design.pay.currency}
        row["seconds_corrected"] = round(progress.corrected_ms / 1000, 3)
    return row


def _people(design: TargetTheTwoDesign, study: str, people: dict[str, Participant], pairs: Pairs) -> pd.DataFrame:
    rows = [_people_row(design, label, person) for label, person in people.items()]
    if design.in_pairs:
        for row, person in zip(rows, people.values()):
            partner = pairs.partner(person)
            row["partner"] = partner.label(study) if partner else None
            row["place"] = person.progress.place
    columns = {}
    for name, kind in _people_columns(design).items():
        columns[name] = pd.Series([row.get(name) for row in rows], dtype=kind)
    return pd.DataFrame(columns)
