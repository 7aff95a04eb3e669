"""oTree's exports: a file for each app, or the wide one with a row for each participant."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.loading import cells
from analysis.loading.formats.sheet import Sheet, column_names, reshaped, unfolded
from analysis.loading.messages import Notice, Outcome
from analysis.loading.names import EXACT, look_like_actions, meaning, plain
from analysis.loading.options import Options
from analysis.loading.programs.program import Program, Table, named
from analysis.messages import Message
from sim.support.text_type import TEXT

APP, ROUND, CODE = "otree_app", "subsession.round_number", "participant.code"
_WIDE = re.compile(r"([^.]+)\.(\d{1,6})\.((?:player|group|subsession)\..+)")
_PREFIX = re.compile(r"^(?:[^.]+\.\d+\.)?(?:player|group|subsession|participant|session\.config)\.")
# What oTree and a browser add to the app's name: game_2024-05-01.csv, game (accessed 2024-05-01) (1).csv
_AFTER_THE_APP = re.compile(r"[ _-]*\(?(accessed )?\d{4}-\d\d-\d\d.*$| ?\(\d+\)$")


class OTree(Program):
    name = "oTree"
    has_other_tables = True

    def wrote(self, sheet: Sheet) -> bool:
        names = set(map(plain, sheet.names))
        telling = {"sessioncode", "roundnumber", "subsessionroundnumber", "participantidinsession", "idingroup"}
        return CODE in sheet.names or ("participantcode" in names and bool(names & telling))

    def prepare(self, sheet: Sheet, options: Options) -> Sheet:
        frame = sheet.frame.set_axis(column_names(list(map(_as_exported, sheet.names)), sheet.name), axis=1)
        rounds: dict[str, dict[int, dict[str, str]]] = {}  # by app and round: each field's column
        for column in frame.columns:
            if found := _WIDE.fullmatch(column):
                rounds.setdefault(found[1], {}).setdefault(int(found[2]), {})[found[3]] = column
        format = f"oTree {'wide' if rounds else 'per-app'} export ({sheet.format})"
        if not rounds:
            apps = sheet.by_part([_AFTER_THE_APP.sub("", part.file_stem) or part.name for part in sheet.parts])
            return reshaped(sheet, frame.assign(**{APP: pd.array(apps, dtype=TEXT)}), format)
        sheet = reshaped(sheet, frame, format)
        played = [(app, number) for app in _apps_with_play(rounds, frame, options) for number in sorted(rounds[app])]
        if not played:
            return sheet
        labels = {APP: [app for app, _ in played], ROUND: [str(number) for _, number in played]}
        hands = [
            {name: column for name, column in rounds[app][number].items() if name != ROUND} for app, number in played
        ]
        sheet = reshaped(
            sheet, frame.drop(columns=[rounds[app][n][ROUND] for app, n in played if ROUND in rounds[app][n]]), format
        )
        return unfolded(sheet, hands, labels, f"{format}; each round counts as a row")

    def field_name(self, column: str) -> str:
        return _field_name(column)

    def knows(self, column: str) -> bool:
        return plain(column) == "participantcode" or super().knows(_field_name(_as_exported(column)))

    def meaning(self, column: str, table: Table) -> tuple[str, int] | None:
        if plain(column) == "participantcode":
            return "participant", EXACT
        meant = super().meaning(column, table)
        if meant is None or meant[0] == "participant":
            return None
        if meant[0] == "group":
            is_matching_group = "group" in plain(_field_name(column)) and table.is_numeric(column)
            return None if is_matching_group else meant
        # Another app, the participant and the session may know the treatment, but nothing of a hand.
        return None if _WIDE.fullmatch(column) or column.startswith(("participant.", "session.")) else meant

    def matching_group(self, table: Table) -> list[str]:
        found = named(table, "group.id_in_subsession")
        return [*named(table, "session.code"), *found] if found else []

    def complete_keys(self, logs: Sequence[Table], others: Sequence[Table]) -> list[Message]:
        """Where people played in several apps, those are the phases, and the rounds restart in each."""
        found: list[Message] = []
        if _are_all_demos(logs):
            found += [Notice.DEMO_SESSION(name=log.sheet.name) for log in logs]
        played = [_who_played_which_app(log) for log in logs if APP in log.sheet.names and "participant" in log.chosen]
        if not played or not pd.concat(played).drop_duplicates()["participant"].duplicated().any():
            return found
        for table in (log for log in logs if APP in log.sheet.names):
            if "hand" in table.chosen and "hand" not in table.options.columns:
                table.chosen["hand"] = [APP, *table.chosen["hand"]]
            if "phase" not in table.chosen and "phase" not in table.options.columns:
                table.chosen["phase"] = [APP]
        return found

    def rows_to_skip(self, table: Table, logs: Sequence[Table]) -> dict[Outcome, np.ndarray]:
        marks = {Outcome.BOT: ("participant._is_bot", 1), Outcome.UNUSED_SLOT: ("participant.visited", 0)}
        found = {
            outcome: cells.flags(table.text(column)) == value
            for outcome, (column, value) in marks.items()
            if column in table.sheet.names
        }
        return found if _are_all_demos(logs) else found | {Outcome.DEMO: _is_demo(table)}


def _are_all_demos(logs: Sequence[Table]) -> bool:
    """A lab may have run its whole study through demo links."""
    return all(_is_demo(log).all() for log in logs)


def _is_demo(table: Table) -> np.ndarray:
    if "session.is_demo" not in table.sheet.names:
        return np.zeros(len(table.sheet.lines), bool)
    return cells.flags(table.text("session.is_demo")) == 1


def _as_exported(column: str) -> str:
    """Undo a change of case: ``PLAYER.Deal`` is ``player.deal``."""
    lowered = column.lower().replace(" ", "_")
    return lowered if _PREFIX.match(lowered) and not _PREFIX.match(column) else column


def _field_name(column: str) -> str:
    """``player.deal`` and ``intro.1.player.deal`` are both the field ``deal``."""
    return _PREFIX.sub("", column)


def _apps_with_play(rounds: dict[str, dict[int, dict[str, str]]], frame: pd.DataFrame, options: Options) -> list[str]:
    """Those with the field that the user named for actions or moves; or else with counts of moves or with actions."""
    named = {options.columns[ours] for ours in ("action", "moves") if options.columns.get(ours)}

    def holds_play(field: str, column: str, sure: bool) -> bool:
        if named:
            return bool({field, _field_name(field)} & named)
        ours = (meaning(_field_name(field)) or [""])[0]
        if ours == "action" and sure:
            return look_like_actions(cells.present(cells.as_categories(frame[column])), options.actions)
        return ours in ("action", "moves")

    for sure in (True, False):
        columns = {
            app: (item for fields in by_round.values() for item in fields.items()) for app, by_round in rounds.items()
        }
        if apps := [app for app, items in columns.items() if any(holds_play(*item, sure) for item in items)]:
            return apps
    return []


def _who_played_which_app(log: Table) -> pd.DataFrame:
    play = log.chosen.get("action") or log.chosen.get("moves")
    played = log.text(play[0]).notna() if play else slice(None)
    pairs = pd.DataFrame({"participant": log.text(log.chosen["participant"][0]), "app": log.text(APP)})
    return pairs[played].drop_duplicates().astype(TEXT)
