"""Look up, for rows of the log, the user's own columns: those of the log, and those of the file of people."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from analysis.loading import cells
from analysis.loading.audit.ledger import ROW
from analysis.loading.columns.assemble import Assembly
from sim.support.text_type import TEXT


@dataclass
class OtherColumns:
    assembly: Assembly
    listed: list[pd.DataFrame]  # the tables of people, with the log's spelling of their labels

    def names(self, test: Callable[[str], bool]) -> list[str]:
        """The names that pass `test`."""
        names = dict.fromkeys([*self.assembly.carried, *self.assembly.people_columns])
        return [name for name in names if test(name.removesuffix("_original"))]

    def text(self, name: str, rows: pd.DataFrame) -> pd.Series:
        """The column's value, as text, for each of some `rows` of the log."""
        if name in self.assembly.carried:
            values = self.assembly.carried[name].loc[rows[ROW]]
        else:
            people = pd.concat([table[[ROW, "participant"]].astype({"participant": TEXT}) for table in self.listed])
            people = people.dropna().drop_duplicates("participant")
            by_person = self.assembly.people_columns[name].loc[people[ROW]].set_axis(people["participant"])
            values = by_person.reindex(rows["participant"].astype(TEXT))
        column = cells.as_categories(values.set_axis(rows.index))
        return cells.recode(column, cells.unless_missing).astype(TEXT)
