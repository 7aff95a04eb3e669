"""z-Tree's output: several tables, interleaved in one tab-separated file."""

import re
from collections.abc import Iterable
from itertools import islice

import numpy as np

from analysis.loading.sheet import Record, Sheet, column_names, text_frame
from sim.errors import InputError, quoted

PROGRAM = "z-Tree"
SESSION, TREATMENT_NUMBER = "ztree_session", "ztree_part"


def _is_header(cells: list[str]) -> bool:
    return len(cells) > 3 and cells[1].isdigit() and (cells[3] == "Period" or cells[2:4] == ["session", "Subject"])


def is_ztree(rows: Iterable[list[str]]) -> bool:
    return any(_is_header(cells) and re.fullmatch(r"\w+", cells[2]) for cells in islice(rows, 5))


def read_ztree(records: list[Record], name: str, encoding: str) -> list[Sheet]:
    headers: dict[str, list[str]] = {}
    rows: dict[str, dict[int, dict[str, str]]] = {}
    skipped: dict[str, dict[str, list[int]]] = {}
    stray: list[int] = []
    for line, cells in records:
        while cells and not cells[-1].strip():
            cells = cells[:-1]
        table = cells[2] if len(cells) > 3 else ""
        # Data rows always hold numbers, so a row of names alone is a header, as in the table `clients`.
        if _is_header(cells) or (len(cells) > 4 and all(map(str.isidentifier, cells[3:]))):
            headers[table] = column_names(cells[3:], name)
            rows.setdefault(table, {})
            skipped.setdefault(table, {"header": []})["header"].append(line)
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
    for table, own in rows.items():
        names = list(dict.fromkeys([*(label for row in own.values() for label in row), *headers[table]]))
        frame = text_frame([[row.get(label, "") for label in names] for row in own.values()], names)
        sheet = Sheet(f"{name}, table {table}", f"z-Tree output, {encoding}", frame, np.array(list(own), int))
        sheet.title, sheet.program, sheet.skipped = table, PROGRAM, skipped[table]
        sheet.header_line = skipped[table]["header"][0]
        sheets.append(sheet)
    sheets[0].skip("blank, a line of text or an empty table", stray)
    return sheets
