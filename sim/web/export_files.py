"""Write the files of an export: all of them or none, and never at the cost of recorded data."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from sim.support.keeping import replacing_files
from sim.support.listings import Content
from sim.support.recorded import require_bonuses_contained, require_contained
from sim.support.write_failures import blaming
from sim.support.writing import table_writer
from sim.web.export import Export
from sim.web.recruiters import bonus_lines


class _Table(NamedTuple):
    path: Path
    rows: pd.DataFrame
    content: Content
    key: str | None = None  # the column that names a row, where rows change as the study goes on


def save_export(study: Export, log: Path, people: Path | None, payments: Path | None) -> Path | None:
    """Write the log, and the other tables that have a path. Returns the file of Prolific's bonuses, if any are due."""
    tables = [_Table(log, study.log, "logs")]
    if people:
        # This is recorded data too. Whoever reads its folder as logs is told how to join it to them.
        tables.append(_Table(people, study.people, "logs", key="participant"))
    if payments:
        tables.append(_Table(payments, study.payments, "results", key="code"))
    contents = {table.path: table.content for table in tables}

    bonuses = bonus_lines(study.payments)
    bonus_file = None
    if payments and bonuses:
        bonus_file = payments.with_name(f"{payments.stem}-prolific-bonus.txt")
        contents[bonus_file] = "results"

    with replacing_files(contents) as new_files:
        for table in tables:
            write = table_writer(table.path)
            with blaming(table.path), new_files[table.path].open("wb") as file:
                write([table.rows], file)
            require_contained(table.path, new_files[table.path], table.key)
        if bonus_file:
            require_bonuses_contained(bonus_file, bonuses)
            with blaming(bonus_file):
                new_files[bonus_file].write_bytes(bonuses.encode())
    return bonus_file
