"""z-Tree's output: several tables, interleaved in one tab-separated file."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from analysis.loading.formats.sheet import Grid, Record, Sheet, column_names, text_frame
from analysis.loading.messages import Outcome
from analysis.loading.names import plain
from analysis.loading.programs.program import Chosen, IsNumeric, Program
from sim.support.errors import InputError, quoted

SESSION, TREATMENT_NUMBER = "ztree_session", "ztree_part"


class ZTree(Program):
    name = "z-Tree"
    has_own_tables = True

    def split(self, grid: Grid) -> list[Sheet]:
        if not any(_is_header(cells) and re.fullmatch(r"\w+", cells[2]) for _, cells in grid.records[:5]):
            return []
        return _split_tables(grid.records, grid.name, grid.encoding)

    def meaning(self, column: str, is_numeric: IsNumeric) -> tuple[str, int] | None:
        meant = super().meaning(column, is_numeric)
        if meant is None or column.startswith(("Time", "TreatmentNumber", "TreatmentID")):
            return None
        is_matching_group = meant[0] == "group" and "group" in plain(column)
        return None if is_matching_group else meant

    def complete_keys(self, frame: pd.DataFrame, chosen: Chosen, given: Collection[str]) -> None:
        """Subjects are numbered within a session, and periods within a treatment."""
        if SESSION not in frame:
            return
        if chosen.get("participant") == ["Subject"]:
            chosen["participant"] = [SESSION, "Subject"]
        if chosen.get("hand") == ["Period"] and "hand" not in given and frame[TREATMENT_NUMBER].nunique() > 1:
            chosen["hand"] = [TREATMENT_NUMBER, "Period"]

    def align(self, logs: Sequence[Chosen], tables: Sequence[tuple[pd.DataFrame, Chosen]]) -> None:
        """That periods restart matters only if play spans several treatments."""
        with_treatment, alone = [TREATMENT_NUMBER, "Period"], ["Period"]
        spans_several = any(chosen.get("hand") == with_treatment for chosen in logs)
        for frame, chosen in tables:
            if TREATMENT_NUMBER in frame and chosen.get("hand") in (with_treatment, alone):
                chosen["hand"] = with_treatment if spans_several else alone


def _is_header(cells: list[str]) -> bool:
    return len(cells) > 3 and cells[1].isdigit() and (cells[3] == "Period" or cells[2:4] == ["session", "Subject"])


def _split_tables(records: list[Record], name: str, encoding: str) -> list[Sheet]:
    headers: dict[str, list[str]] = {}
    rows: dict[str, dict[int, dict[str, str]]] = {}
    skipped: dict[str, dict[Outcome, list[int]]] = {}
    stray: list[int] = []
    for line, cells in records:
        while cells and not cells[-1].strip():
            cells = cells[:-1]
        table = cells[2] if len(cells) > 3 else ""
        # Data rows always hold numbers, so a row of names alone is a header, as in the table `clients`.
        if _is_header(cells) or (len(cells) > 4 and all(map(str.isidentifier, cells[3:]))):
            headers[table] = column_names(cells[3:], name)
            rows.setdefault(table, {})
            skipped.setdefault(table, {Outcome.HEADER: []})[Outcome.HEADER].append(line)
        elif len(cells) <= 1 or (len(cells) == 3 and cells[2] not in headers):  # a table may have no columns
            stray.append(line)
        elif table not in headers or len(cells) - 3 > len(headers[table]):
            raise InputError(
                f"{name}, line {line}: {quoted(' '.join(cells))} fits no header of a z-Tree table above it. "
                "Use the file as z-Tree wrote it."
            )
        else:
            values = {label: "" if cell == "-" else cell for label, cell in zip(headers[table], cells[3:])}
            rows[table][line] = {SESSION: cells[0], TREATMENT_NUMBER: cells[1], **values}
    sheets = []
    for table, by_line in rows.items():
        names = list(dict.fromkeys([*(label for row in by_line.values() for label in row), *headers[table]]))
        frame = text_frame([[row.get(label, "") for label in names] for row in by_line.values()], names)
        sheet = Sheet(f"{name}, table {table}", f"z-Tree output, {encoding}", frame, np.array(list(by_line), int))
        sheet.title, sheet.skipped = table, skipped[table]
        sheet.header_line = skipped[table][Outcome.HEADER][0]
        sheets.append(sheet)
    sheets[0].skip(Outcome.OUTSIDE_TABLES, stray)
    return sheets
