"""jsPsych, also as JATOS stores it."""

from analysis.loading.formats.sheet import Sheet
from analysis.loading.programs.program import Program


class JsPsych(Program):
    name = "jsPsych"
    time_unit = "ms"
    missing = ("null",)
    names_participant_once = True

    def wrote(self, sheet: Sheet) -> bool:
        columns = set(sheet.frame.columns)
        return "trial_type" in columns and bool(columns & {"trial_index", "time_elapsed", "rt"})
