"""z-Tree's output: several tables, interleaved in one tab-separated file."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from analysis.loading.formats.grid import Grid, Record
from analysis.loading.formats.sheet import Sheet, column_names, require_size, text_table
from analysis.loading.messages import Outcome
from analysis.loading.names import plain
from analysis.loading.programs.program import Program, Table, periods_of
from analysis.messages import Message
from sim.support.errors import InputError, quoted

SESSION, TREATMENT_NUMBER = "ztree_session", "ztree_part"


class ZTree(Program):
    name = "z-Tree"
    has_other_tables = True
    warns_of_other_tables = False
    scope = (SESSION, TREATMENT_NUMBER)

    def split(self, grid: Grid) -> list[Sheet]:
        if not any(_is_header(cells) and re.fullmatch(r"\w+", cells[2]) for _, cells in islice(grid.records(), 5)):
            return []
        return _split_tables(grid.records(), grid.name, grid.encoding)

    def meaning(self, column: str, table: Table) -> tuple[str, int] | None:
        meant = super().meaning(column, table)
        if meant is None or column.startswith(("Time", "TreatmentNumber", "TreatmentID", "Stage")):
            return None
        is_matching_group = meant[0] == "group" and "group" in plain(column)
        return None if is_matching_group else meant

    def matching_group(self, table: Table) -> list[str]:
        return [SESSION, "Group"] if {SESSION, "Group"} <= set(table.sheet.names) else []

    def practice_rows(self, table: Table) -> np.ndarray | None:
        periods = periods_of(table)
        return None if periods is None else periods <= 0

    def complete_keys(self, logs: Sequence[Table], others: Sequence[Table]) -> list[Message]:
        """Subjects are numbered within a session. Periods restart in each treatment."""
        spans_several = any(log.text(TREATMENT_NUMBER).nunique() > 1 for log in logs)
        for table in [*logs, *others]:
            if table.chosen.get("participant") == ["Subject"]:
                table.chosen["participant"] = [SESSION, "Subject"]
            if spans_several and table.chosen.get("hand") == ["Period"] and "hand" not in table.options.columns:
                table.chosen["hand"] = [TREATMENT_NUMBER, "Period"]
        return []


def _is_header(cells: list[str]) -> bool:
    return (
        len(cells) > 3 and cells[1].strip().isdigit() and (cells[3] == "Period" or cells[2:4] == ["session", "Subject"])
    )


def _split_tables(records: Iterable[Record], name: str, encoding: str) -> list[Sheet]:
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
        require_size(name, len(by_line), len(names))
        frame = text_table([[row.get(label, "") for label in names] for row in by_line.values()], names)
        sheet = Sheet(f"{name}, table {table}", f"z-Tree output, {encoding}", frame, np.array(list(by_line), int))
        sheet.title, sheet.skipped = table, skipped[table]
        sheet.header_line = skipped[table][Outcome.HEADER][0]
        sheets.append(sheet)
    sheets[0].skip(Outcome.OUTSIDE_TABLES, stray)
    return sheets
