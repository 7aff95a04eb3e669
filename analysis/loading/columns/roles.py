"""Sort the tables into logs of play, side tables that give groups or deals, and those that are not read."""

import pandas as pd

from analysis.loading import cells
from analysis.loading.audit.ledger import Ledger
from analysis.loading.columns.matching import holds_actions
from analysis.loading.columns.table import ONE_HAND, Columns
from analysis.loading.messages import Notice, Outcome
from analysis.loading.names import POSSIBLE, plain
from analysis.schema import KEYS
from sim.support.caller import option
from sim.support.errors import InputError, first_few

_OF_A_SURVEY = {"question", "item", "questionkey", "domanda", "payment", "earnings", "amount", "pagamento"}
_OF_A_SIDE_TABLE = (*KEYS, "deal", "phase")


def logs_and_side_tables(tables: list[Columns], ledger: Ledger) -> tuple[list[Columns], list[Columns]]:
    logs = _logs([table for table in tables if len(table.sheet.lines) or table.sheet.refusal], tables)
    sides, known = [], _people_in(logs)
    for table in (table for table in tables if table not in logs):
        sheet = table.sheet
        if len(sheet.lines) and _adds_to_play(table, logs):
            sides.append(table)
        elif len(sheet.lines) and _is_a_log_that_we_failed_to_read(table, known):
            table.require_a_log()
        else:
            ledger.set_aside([sheet], Outcome.OTHER_TABLE)
            if table.program.warns_of_other_tables and (len(sheet.lines) or not sheet.title):
                kind = Notice.NOT_JOINED if "participant" in table.chosen else Notice.NO_MOVES
                ledger.notices += [kind(name=part.name) for part in sheet.parts]
    for side in sides:
        # The user's name for a column beats what another table seems to hold, except for the keys that link them.
        for name in set(side.not_found) - {"participant", "hand"}:
            side.chosen.pop(name, None)
        side.doubts = {name: names for name, names in side.doubts.items() if name in _OF_A_SIDE_TABLE}
        side.doubts = {name: names for name, names in side.doubts.items() if name not in side.not_found}
        side.chosen = {name: names for name, names in side.chosen.items() if name in _OF_A_SIDE_TABLE}
        side.not_found = {}
        side.require([])
    return logs, sides


def _logs(filled: list[Columns], tables: list[Columns]) -> list[Columns]:
    if not filled:
        names = first_few(list(dict.fromkeys(table.sheet.name for table in tables)), 5) or "the input"
        raise InputError(f"{names}: there are no rows below a header. Check that it is the right file.")
    # The other tables of a z-Tree file stay when one is chosen, since they may give its groups and deals.
    filled = list(filter(_was_asked_for, filled)) or filled
    if not any(_surely_holds_play(table) and "hand" in _named(table) for table in filled):
        for table in filter(_has_one_hand_each, filled):
            table.chosen["hand"] = [ONE_HAND]
    if len(filled) > 1 and any(map(_surely_holds_play, filled)):
        beside_counts = all("action" not in _named(table) for table in filter(_surely_holds_play, filled))
        for table in [table for table in filled if _only_seems_to_hold_play(table, beside_counts)]:
            table.chosen.pop("action", None)
            table.doubts.pop("action", None)
    logs = list(filter(_holds_play, filled))
    for table in (table for table in logs or filled if table.sheet.refusal):
        raise InputError(table.sheet.refusal)
    _require_one_table(logs or [table for table in filled if "participant" in table.chosen], found=bool(logs))
    if not logs:
        max(filled, key=lambda table: (len(table.chosen), len(table.sheet.names))).require_a_log()
    return logs


def _require_one_table(tables: list[Columns], found: bool) -> None:
    """Of a program that writes several tables for one part of a session."""
    tables = [table for table in tables if table.program.scope]
    parts = [pd.DataFrame({name: t.text(name) for name in t.program.scope}).drop_duplicates() for t in tables]
    titles = list(dict.fromkeys(table.sheet.title for table in tables))
    if len(titles) > 1 and pd.concat(parts).duplicated().any():
        likeliest = max(tables, key=lambda table: ("action" in table.chosen, len(table.sheet.lines))).sheet
        how = option(f"--sheet {likeliest.title}") + ("" if found else f" and {option('--column action=NAME')}")
        raise InputError(
            f"{likeliest.name.removesuffix(f', table {likeliest.title}')}: the tables {first_few(titles, 6)} could "
            f"each be the log. Say which, as with {how}. The others can still give the groups and deals."
        )


def _was_asked_for(table: Columns) -> bool:
    return not (table.options.sheets and table.sheet.title) or table.sheet.title in table.options.sheets


def _named(table: Columns) -> set[str]:
    return {*table.chosen, *table.doubts}


def _has_one_hand_each(table: Columns) -> bool:
    if "hand" in {*_named(table), *table.options.columns} or not {"moves", "action"} & set(table.chosen):
        return False
    return "participant" in table.chosen and not table.column("participant").dropna().duplicated().any()


def _holds_play(table: Columns) -> bool:
    return "action" in _named(table) or {"moves", "hand"} <= _named(table)


def _surely_holds_play(table: Columns) -> bool:
    """A questionnaire has a `response` too."""
    actions = table.chosen.get("action") or table.doubts.get("action", [])
    is_named = "action" in table.options.columns and "action" not in table.not_found
    return _holds_play(table) and (not actions or is_named or any(holds_actions(table, name) for name in actions))


def _only_seems_to_hold_play(table: Columns, beside_counts: bool) -> bool:
    """Its column is named as one of actions, but holds none. One that may hold a lab's own codes stays a log."""
    actions = table.chosen.get("action") or table.doubts.get("action", [])
    if not actions or _surely_holds_play(table):
        return False
    by_name = [table.program.meaning(name, table) for name in actions]
    is_vague = table.program.has_other_tables or all(meant and meant[1] == POSSIBLE for meant in by_name)
    is_empty = not any(map(table.has_values, actions)) and "hand" not in _named(table)
    return is_vague or is_empty or beside_counts


def _adds_to_play(table: Columns, logs: list[Columns]) -> bool:
    named = _named(table)
    if table.program.has_other_tables:
        return bool(named & {"deal", "group", "phase"})
    if "hand" not in named or "deal" not in named:
        gives_groups = {"participant", "group"} <= named and ("hand" not in named or _is_a_survey(table))
        is_needed = any("group" not in log.chosen or log.column("group").hasnans for log in logs)
        return gives_groups and (is_needed or len(table.visible) == len(named))
    if "hand" not in table.chosen:
        return False
    keys = [table.column(name) for name in KEYS if name in table.chosen]
    keys.append(pd.Series(table.sheet.by_part(range(len(table.sheet.parts)))))
    # Several rows for a hand make it a log whose actions we failed to find.
    return not pd.concat(keys, axis=1).dropna().duplicated().any()


def _is_a_survey(table: Columns) -> bool:
    return not _OF_A_SURVEY.isdisjoint(map(plain, table.visible))


def _people_in(tables: list[Columns]) -> set[str]:
    return {p for table in tables if "participant" in table.chosen for p in cells.present(table.column("participant"))}


def _is_a_log_that_we_failed_to_read(table: Columns, known: set[str]) -> bool:
    """It has deals or actions, or hands of people whom the logs lack. To leave it out would lose data."""
    if table.program.has_other_tables or len(_named(table) & {*KEYS, "deal"}) < 2:
        return False
    if "deal" in _named(table) or any(holds_actions(table, name) for name in table.visible[:200]):
        return True
    people = _people_in([table])
    return "hand" in _named(table) and not _is_a_survey(table) and len(people & known) <= len(people) / 2
