"""Qualtrics: the questions' texts and ids stand below the header, and the survey's own columns are not the game's."""

from collections.abc import Sequence

import numpy as np

from analysis.loading import cells
from analysis.loading.formats.sheet import Sheet
from analysis.loading.messages import Outcome
from analysis.loading.names import POSSIBLE, plain
from analysis.loading.programs.program import Program, Table

_SURVEY_COLUMNS = ("Finished", "Duration (in seconds)")


class Qualtrics(Program):
    name = "Qualtrics"

    def extra_header_rows(self, header: list[str], below: list[list[str]]) -> int:
        for count, row in enumerate(below, 1):
            if any(cell.lstrip().startswith('{"ImportId"') for cell in row):
                return count
        # Its workbooks have the texts only.
        return int(bool(below) and ("ResponseId", "Response ID") in zip(header, below[0]))

    def wrote(self, sheet: Sheet) -> bool:
        names, has_more_header = set(map(plain, sheet.names)), len(sheet.parts[0].skipped.get(Outcome.HEADER, [])) > 1
        return "ResponseId" in sheet.names or ("responseid" in names and (has_more_header or "startdate" in names))

    def meaning(self, column: str, table: Table) -> tuple[str, int] | None:
        if plain(column) == "responseid":
            return "participant", POSSIBLE
        return None if column in _SURVEY_COLUMNS else super().meaning(column, table)

    def rows_to_skip(self, table: Table, logs: Sequence[Table]) -> dict[Outcome, np.ndarray]:
        if "DistributionChannel" not in table.sheet.names:
            return {}
        return {Outcome.PREVIEW: cells.where_text(table.text("DistributionChannel"), ("preview", "test").__contains__)}
