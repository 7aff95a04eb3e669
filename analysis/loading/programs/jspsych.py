"""jsPsych."""

from analysis.loading.formats.sheet import Sheet
from analysis.loading.programs.program import Program, Table


class JsPsych(Program):
    name = "jsPsych"
    time_unit = "ms"
    missing = ("null",)
    names_participant_once = True

    def wrote(self, sheet: Sheet) -> bool:
        return "trial_type" in sheet.names and not {"trial_index", "time_elapsed", "rt"}.isdisjoint(sheet.names)

    def meaning(self, column: str, table: Table) -> tuple[str, int] | None:
        return None if column == "success" else super().meaning(column, table)  # of preloading and full screen
