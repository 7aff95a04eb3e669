"""Stack the sheets into one table under our column names, and sort out tables that only add to it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from analysis.loading import cells
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.columns.carried import carried_columns
from analysis.loading.columns.matching import match_columns
from analysis.loading.columns.roles import logs_and_side_tables
from analysis.loading.columns.studies import study_columns
from analysis.loading.columns.table import RESULT_NUMBER, SHEET, Columns, rule_columns
from analysis.loading.formats.sheet import EXTRA_CELLS, Sheet
from analysis.loading.messages import Contradiction, Notice, Outcome
from analysis.loading.names import plain
from analysis.loading.options import Options
from analysis.loading.programs import PROGRAMS
from analysis.schema import STUDY
from sim.support.caller import option
from sim.support.errors import InputError
from sim.support.text_type import TEXT

SCOPE = ("_session", "_part")  # hold the columns of `Program.scope`


@dataclass
class Assembly:
    frame: pd.DataFrame  # our columns as categories of text, and ROW
    carried: pd.DataFrame  # the other columns, indexed by ROW
    side_tables: list[pd.DataFrame]  # deals by hand, or groups by participant
    layouts: dict[int, Columns]  # by the ledger's sheet number
    people: list[pd.DataFrame]  # like side tables, with the participant and perhaps the group
    people_columns: pd.DataFrame  # their other columns, indexed by ROW

    @property
    def logs(self) -> list[Columns]:
        return list(dict.fromkeys(self.layouts.values()))

    def by_row(self, ledger: Ledger, ask: Callable[[Columns], np.ndarray | None]) -> np.ndarray:
        """Each log's answer for its rows, by their numbers in the ledger; -1 where there is none."""
        found = np.full(ledger.offsets[-1], -1)
        first_sheets = {log: number for number, log in reversed(self.layouts.items())}
        for log, number in first_sheets.items():
            if (answer := ask(log)) is not None:
                found[ledger.offsets[number] : ledger.offsets[number] + len(answer)] = answer
        return found


def assemble(
    sheets: list[Sheet], people: list[Columns], options: Options, ledger: Ledger, needs_group: bool
) -> Assembly:
    logs, sides = logs_and_side_tables([match_columns(sheet, options) for sheet in sheets], ledger)
    for program in PROGRAMS.values():
        of_program = ([table for table in tables if table.program is program] for tables in (logs, sides))
        ledger.notices += program.complete_keys(*of_program)
    _keep_other_factors(people, [*logs, *sides], options)
    supplied = {name for side in [*sides, *people] for name in side.chosen}
    for name in ("participant", "group"):
        _take_from_sheet_names(logs, name, supplied, options)
    if len({"action" in log.chosen for log in logs}) > 1:
        names = [next(log.sheet.name for log in logs if ("action" in log.chosen) == kind) for kind in (True, False)]
        raise InputError(
            f"{names[0]} has a row for each action, but {names[1]} has counts for each hand. "
            f"Give one kind only; in a workbook, choose with {option('--sheet NAME')}."
        )
    studies = study_columns(logs, [*sides, *people], ledger)
    parts, carried, layouts = [], [], dict[int, Columns]()
    for log in logs:
        _leave_to_side_tables(log, [*sides, *people])
        if not needs_group:
            log.doubts.pop("group", None)
        log.require_a_log(supplied if needs_group else {*supplied, "group"})
        first_sheet, first_row = len(ledger.sheets), ledger.offsets[-1]
        parts.append(_our_columns(log, logs, ledger))
        others = carried_columns(log, ledger.notices)
        if log in studies:
            others[STUDY] = log.text(studies[log]).astype(TEXT).array
        carried.append(others.set_axis(pd.RangeIndex(first_row, ledger.offsets[-1])))
        layouts |= dict.fromkeys(range(first_sheet, len(ledger.sheets)), log)
    if not any(map(len, parts)):
        raise InputError(f"{logs[0].sheet.name}: it holds only bots, previews or unused slots. Export a real session.")
    side_tables = [_our_columns(side, logs, ledger) for side in sides]
    people_tables, people_columns = [], []
    for table in people:
        first_row = ledger.offsets[-1]
        people_tables.append(_our_columns(table, logs, ledger))
        rows = pd.RangeIndex(first_row, ledger.offsets[-1])
        people_columns.append(carried_columns(table, ledger.notices, of_people=True).set_axis(rows))
    return Assembly(_stack(parts), _joined(carried), side_tables, layouts, people_tables, _joined(people_columns))


def _joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    if len(frames) > 1:
        return pd.concat(frames)
    return frames[0] if frames else pd.DataFrame()


def _keep_other_factors(people: list[Columns], others: list[Columns], options: Options) -> None:
    """Where the log has its groups, a `condition` of the people is another factor."""
    has_groups = any("group" in {*table.chosen, *table.doubts} - set(table.not_found) for table in others)
    for table in people:
        theirs = plain("+".join(table.chosen.get("group", [])))
        if has_groups and theirs not in ("group", plain(options.columns.get("group", ""))):
            del table.chosen["group"]


def _leave_to_side_tables(log: Columns, sides: list[Columns]) -> None:
    """A column that the user named need not be in the table of moves."""
    for name in [name for name in ("group", "deal", "phase") if name in log.not_found]:
        if any(name in side.chosen for side in sides):
            del log.not_found[name]
            log.chosen.pop(name, None)
            log.doubts.pop(name, None)


def _take_from_sheet_names(logs: list[Columns], name: str, supplied: set[str], options: Options) -> None:
    """A workbook with a sheet for each participant, or for each group."""
    other = "group" if name == "participant" else "participant"
    lacking = [log for log in logs if name not in log.chosen and name not in log.doubts]
    if name in options.columns or (name == "group" and name in supplied) or len(lacking) < 2:
        return
    for log in lacking:
        if log.sheet.title and not log.sheet.program and (other in log.chosen or other in supplied):
            log.chosen = {name: [SHEET], **log.chosen}


def _our_columns(columns: Columns, logs: list[Columns], ledger: Ledger) -> pd.DataFrame:
    sheet, program = columns.sheet, columns.program
    found = {name: columns.column(name) for name in columns.chosen}
    found |= {ours: columns.text(theirs) for ours, theirs in rule_columns(sheet.names).items()}
    found |= {name: columns.text(column) for name, column in zip(SCOPE, program.scope)}
    frame = pd.DataFrame(found | {ROW: ledger.add(sheet, columns.describe())}, copy=False)
    if program.names_participant_once and "participant" in frame and frame["participant"].hasnans:
        names = frame["participant"].groupby(_runs(columns))
        only = names.transform("first").where(names.transform("nunique") == 1)
        frame["participant"] = frame["participant"].fillna(only)
    if "action" in frame and (others := program.other_screens(columns)) is not None:
        _empty_other_screens(frame, others, "action")
    elif "moves" in frame and "action" not in frame and (others := program.rows_beside_counts(columns)) is not None:
        _empty_other_screens(frame, others, "moves")
    if EXTRA_CELLS in sheet.names:
        extra = frame[[ROW]].assign(cells=columns.text(EXTRA_CELLS))
        ledger.problem(extra, extra["cells"].notna().to_numpy(), "cells", Contradiction.LONG_ROW())
    kept = np.ones(len(frame), bool)
    for outcome, rows in program.rows_to_skip(columns, logs).items():
        if (rows := rows & kept).any():
            kept &= ~rows
            ledger.skip(frame[ROW][rows], outcome)
            count = frame["participant"][rows].nunique() if "participant" in frame else rows.sum()
            ledger.notice(Notice.NOT_PEOPLE(name=sheet.name, count=count, outcome=outcome))
    if columns.options.hidden_rows == "skip":
        hidden = kept & np.concatenate([np.isin(part.lines, part.hidden_lines) for part in sheet.parts])
        ledger.skip(frame[ROW][hidden], Outcome.HIDDEN)
        kept &= ~hidden
    if kept.all():
        return frame
    ledger.withdraw_problems(frame[ROW].to_numpy()[~kept])
    frame = frame[kept].reset_index(drop=True)
    return frame.assign(**{name: frame[name].cat.remove_unused_categories() for name in found})


def _empty_other_screens(frame: pd.DataFrame, others: np.ndarray, play: str) -> None:
    """Such a row has no `play`, but may still give its participant's group and its hand's deal."""
    frame[play] = frame[play].mask(others).cat.remove_unused_categories()
    if "hand" in frame:
        has_deal = frame["deal"].notna().to_numpy() if "deal" in frame else False
        gives_deal = has_deal & cells.where_text(frame["hand"], lambda text: text[-1].isdigit())
        frame["hand"] = frame["hand"].mask(others & ~gives_deal).cat.remove_unused_categories()


def _runs(columns: Columns) -> list[np.ndarray]:
    """What tells one participant's run of the experiment from the next."""
    sheet = columns.sheet
    if sheet.run:
        return [columns.text(RESULT_NUMBER).array.codes]
    files = sheet.by_part(pd.factorize(np.array([part.name for part in sheet.parts], object))[0])
    return [files, columns.text(RESULT_NUMBER).array.codes] if columns.result_column else [files]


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
