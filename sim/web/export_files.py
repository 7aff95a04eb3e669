"""Write the files of an export: all of them or none, and never at the cost of recorded data."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sim.support.keeping import replacing_files
from sim.support.listings import Content, listing_of_file
from sim.support.write_failures import blaming
from sim.support.writing import table_writer
from sim.web import earlier_exports
from sim.web.export import Export
from sim.web.recruiters import PROLIFIC_ID


class Saved(NamedTuple):
    bonus_files: dict[str, Path]  # by Prolific's STUDY_ID
    removed: list[Path]  # earlier bonus files, of studies in which nothing is due any more
    held_erased: dict[Path, list[str]]  # the erased people whom each replaced file held


class _Table(NamedTuple):
    path: Path
    rows: pd.DataFrame
    content: Content
    check_earlier: Callable[[Export, Path, Path], list[str]]


def save_export(study: Export, log: Path, people: Path | None, payments: Path | None) -> Saved:
    """Write the log, and the other tables that have a path. Prolific's bonuses go beside the payments."""
    tables = [_Table(log, study.log, "logs", earlier_exports.check_log)]
    bonus_files: dict[str, Path] = {}
    stale: list[Path] = []
    if people:
        # This is recorded data too. Whoever reads its folder as logs is told how to join it to them.
        tables.append(_Table(people, study.people, "logs", earlier_exports.check_people))
    if payments:
        tables.append(_Table(payments, study.payments, "results", earlier_exports.check_payments))
        bonus_files = {name: _bonus_file(payments, name) for name in study.bonuses}
        stale = [path for path in _earlier_bonus_files(payments) if path not in bonus_files.values()]

    # A stale list is emptied together with the rest, so that not even a killed export leaves it beside the new sheet.
    lists = {path: study.bonuses[name] for name, path in bonus_files.items()} | dict.fromkeys(stale, "")
    contents: dict[Path, Content] = {table.path: table.content for table in tables}
    for path in lists:
        contents[path] = "results"

    held_erased = {}
    with replacing_files(contents) as new_files:
        for table in tables:
            write = table_writer(table.path)
            with blaming(table.path), new_files[table.path].open("wb") as file:
                write([table.rows], file)
            if erased := table.check_earlier(study, table.path, new_files[table.path]):
                held_erased[table.path] = erased
        for path, lines in lists.items():
            earlier_exports.check_bonuses(study, path)
            with blaming(path):
                new_files[path].write_bytes(lines.encode())
    for path in stale:
        with blaming(path):
            path.unlink()
            (path.parent / listing_of_file(path.name, "results")).unlink()
    return Saved(bonus_files, stale, held_erased)


def _bonus_file(payments: Path, prolific_study: str) -> Path:
    ending = f"-{prolific_study}" if prolific_study else ""
    return payments.with_name(f"{payments.stem}-prolific-bonus{ending}.txt")


def _earlier_bonus_files(payments: Path) -> list[Path]:
    name = re.compile(rf"{re.escape(payments.stem)}-prolific-bonus(-{PROLIFIC_ID})?\.txt")
    return sorted(path for path in payments.parent.glob("*.txt") if name.fullmatch(path.name))
