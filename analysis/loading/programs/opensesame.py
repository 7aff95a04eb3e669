"""OpenSesame: a file for each participant, and a row each time that its logger runs."""

import numpy as np

from analysis.loading.formats.sheet import Sheet
from analysis.loading.names import POSSIBLE, plain
from analysis.loading.programs.program import Program, Table

_RESPONSE, _TIME = "response", "responsetime"


class OpenSesame(Program):
    name = "OpenSesame"
    time_unit = "ms"
    missing = ("None",)  # the response of a wait that timed out
    times_responses = True

    def wrote(self, sheet: Sheet) -> bool:
        names = set(map(plain, sheet.names))
        telling = any(name.startswith(("count", "subjectparity", _TIME)) for name in names)
        return "opensesameversion" in names or ("subjectnr" in names and telling)

    def meaning(self, column: str, table: Table) -> tuple[str, int] | None:
        """Beside the latest `response` and `response_time`, it logs each item's own, as `response_board`."""
        return ("rt_ms", POSSIBLE) if _is_time_of_an_item(column) else super().meaning(column, table)

    def times_of_actions(self, candidates: list[str], table: Table) -> list[str]:
        item = plain(table.chosen.get("action", [""])[0]).removeprefix(_RESPONSE)
        same = [name for name in candidates if plain(name) == _TIME + item]
        return same or [name for name in candidates if not _is_time_of_an_item(name)]

    def waits(self, table: Table) -> np.ndarray:
        return table.column("action").isna().to_numpy()


def _is_time_of_an_item(column: str) -> bool:
    return column.startswith("response_time_") and column.removeprefix("response_time_") not in ("ms", "s")
