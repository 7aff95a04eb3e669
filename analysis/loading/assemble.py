"""Stack the sheets into one table under our column names, and sort out tables that only add to it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from analysis.loading import cells
from analysis.loading.columns import SHEET, Columns, match_columns
from analysis.loading.formats.json_records import RESULT
from analysis.loading.formats.sheet import Sheet
from analysis.loading.ledger import ROW, Ledger
from analysis.loading.messages import Contradiction, Notice, Outcome
from analysis.loading.names import EXACT, meaning
from analysis.loading.options import Options
from analysis.loading.programs import PROGRAMS
from analysis.schema import HAND_COLUMNS, KEYS
from sim.support.caller import option
from sim.support.errors import InputError
from sim.support.frames import RULE_PREFIX, as_text

_ADVICE = {
    "participant": " Use participant=@file, @sheet or (in JATOS) @result if each of those holds one participant.",
    "group": " A second table with participants and their groups will also do, as will group=@file or @sheet.",
    "action": " A log needs actions, or a `moves` count for each hand.",
    "deal": " Without deals, a `legal` column lets moves be counted.",
}


@dataclass
class Assembly:
    frame: pd.DataFrame  # our columns as categories of text, and ROW
    carried: pd.DataFrame  # the other columns, indexed by ROW
    side_tables: list[pd.DataFrame]  # deals by hand, or groups by participant
    layouts: dict[int, Columns]  # by the ledger's sheet number


def assemble(sheets: list[Sheet], options: Options, ledger: Ledger) -> Assembly:
    logs, sides = _logs_and_side_tables([match_columns(sheet, options) for sheet in sheets], ledger)
    for program in PROGRAMS.values():
        program.align([log.chosen for log in logs], [(table.sheet.frame, table.chosen) for table in [*logs, *sides]])
    supplied = {name for side in sides for name in side.chosen}
    for name in ("participant", "group"):
        _take_from_sheet_names(logs, name, supplied, options)
    if len({"action" in log.chosen for log in logs}) > 1:
        names = [next(log.sheet.name for log in logs if ("action" in log.chosen) == kind) for kind in (True, False)]
        raise InputError(
            f"{names[0]} has a row for each action, but {names[1]} has counts for each hand. "
            f"Give one kind only; in a workbook, choose with {option('--sheet NAME')}."
        )
    parts, carried, layouts = [], [], {}
    for log in logs:
        _require(log, supplied)
        parts.append(_our_columns(log, ledger))
        carried.append(_carried(log).set_axis(parts[-1][ROW].to_numpy()))
        layouts[len(ledger.sheets) - 1] = log
    side_tables = [_our_columns(side, ledger) for side in sides]
    return Assembly(_stack(parts), pd.concat(carried) if len(carried) > 1 else carried[0], side_tables, layouts)


def _holds_play(columns: Columns) -> bool:
    named = {*columns.chosen, *columns.doubts}
    return "action" in named or {"moves", "hand"} <= named


def _adds_to_play(columns: Columns) -> bool:
    named = {*columns.chosen, *columns.doubts}
    if columns.program.has_own_tables:
        return bool(named & {"deal", "group", "phase"})
    if "hand" not in named:
        return {"participant", "group"} <= named
    keys = [columns.column(name) for name in KEYS if name in columns.chosen]
    # Several rows for a hand make it a log whose actions we failed to find.
    return "deal" in named and "hand" in columns.chosen and not pd.concat(keys, axis=1).dropna().duplicated().any()


def _logs_and_side_tables(tables: list[Columns], ledger: Ledger) -> tuple[list[Columns], list[Columns]]:
    filled = [table for table in tables if len(table.sheet.frame)]
    if not filled:
        names = ", ".join(dict.fromkeys(table.sheet.name for table in tables)) or "the input"
        raise InputError(f"{names}: there are no rows below a header. Check that it is the right file.")
    if not any(map(_holds_play, filled)):
        _require(max(filled, key=lambda table: (len(table.chosen), len(table.sheet.frame.columns))), set())
    logs, sides = [], []
    for table in tables:
        sheet = table.sheet
        if len(sheet.frame) and _holds_play(table):
            logs.append(table)
        elif len(sheet.frame) and _adds_to_play(table):
            table.not_found = {}
            table.require([])
            sides.append(table)
        elif (
            len(sheet.frame)
            and not table.program.has_own_tables
            and len({*table.chosen, *table.doubts} & {*KEYS, "deal"}) > 1
        ):
            _require(table, set())
        else:
            ledger.set_aside([sheet], Outcome.OTHER_TABLE)
            if not table.program.has_own_tables and (len(sheet.frame) or not sheet.title):
                ledger.notice(Notice.NO_MOVES(name=sheet.name))
    return logs, sides


def _take_from_sheet_names(logs: list[Columns], name: str, supplied: set[str], options: Options) -> None:
    """A workbook with a sheet for each participant, or for each group."""
    other = "group" if name == "participant" else "participant"
    lacking = [log for log in logs if name not in log.chosen and name not in log.doubts]
    if name in options.columns or (name == "group" and name in supplied) or len(lacking) < 2:
        return
    for log in lacking:
        if log.sheet.title and not log.sheet.program and (other in log.chosen or other in supplied):
            log.chosen = {name: [SHEET], **log.chosen}


def _require(log: Columns, supplied: set[str]) -> None:
    have = {*log.chosen, *(supplied & {"deal", "group"})}
    missing = [name for name in KEYS if name not in have]
    if "action" in have or "moves" not in have:
        if not have & {"deal", "legal"}:
            missing.append("deal")
        if "action" not in have:
            missing.append("action")
    log.require(missing, "".join(_ADVICE.get(name, "") for name in missing))


def _our_columns(columns: Columns, ledger: Ledger) -> pd.DataFrame:
    sheet = columns.sheet
    frame = pd.DataFrame({name: columns.column(name) for name in columns.chosen}, copy=False)
    for name in sheet.frame.columns:
        if name.startswith(RULE_PREFIX):
            frame[name] = columns.text(name)
    if columns.program.names_participant_once and "participant" in frame:
        batch = sheet.frame[RESULT].array.codes if RESULT in sheet.frame else np.zeros(len(frame))
        names = frame["participant"].groupby(batch)
        frame["participant"] = frame["participant"].fillna(
            names.transform("first").where(names.transform("nunique") == 1)
        )
    frame[ROW] = ledger.add(sheet, columns.describe())
    if sheet.overlong:
        extra = frame[[ROW]].assign(cells=pd.Series(sheet.lines).map(sheet.overlong))
        ledger.problem(extra, extra["cells"].notna().to_numpy(), "cells", Contradiction.LONG_ROW())
    return frame


def _carried(columns: Columns) -> pd.DataFrame:
    sheet = columns.sheet
    used = {part for name, parts in columns.chosen.items() for part in parts if len(parts) == 1 or name == "deal"}
    kept = {}
    for name, column in sheet.frame.items():
        if name in used or name in (RESULT, ROW) or name.startswith(RULE_PREFIX):
            continue
        if name.startswith("unnamed_") and column.isna().all():
            continue
        meant, rank = meaning(name) or ("", None)
        # Renamed, so that the returned log cannot be read differently a second time.
        clashes = (rank == EXACT and meant not in HAND_COLUMNS) or meant in columns.options.columns
        is_text = isinstance(column.dtype, pd.CategoricalDtype) and sheet.format != "DataFrame"
        kept[f"{name}_original" if clashes else name] = _numbers_or_text(columns.text(name)) if is_text else column
    return as_text(pd.DataFrame(kept, index=sheet.frame.index))


def _numbers_or_text(column: pd.Series) -> pd.Series:
    """Numbers or flags, where every cell is one and nothing is lost by that (as the zeros of 007 would be)."""
    text = column.cat.categories
    if len(text) and set(text) <= {"true", "false"} and column.notna().all():
        return column == "true"
    if not len(text) or not text.str.fullmatch(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?").all():
        return column
    values = pd.Series(cells.decimals(column), column.index)
    return values if values.isna().any() or text.str.contains(".", regex=False).any() else values.astype("int64")


def _stack(parts: list[pd.DataFrame]) -> pd.DataFrame:
    if len(parts) == 1:
        return parts[0]
    columns = {ROW: np.concatenate([part[ROW] for part in parts])}
    for name in dict.fromkeys(name for part in parts for name in part.columns if name != ROW):
        pieces = [
            part[name] if name in part else cells.categories(np.full(len(part), -1), [], part.index) for part in parts
        ]
        columns[name] = union_categoricals(pieces)
    return pd.DataFrame(columns, copy=False)
