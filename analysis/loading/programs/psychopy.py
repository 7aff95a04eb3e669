"""PsychoPy: a file for each participant, with times in seconds."""

from analysis.loading.formats.sheet import Sheet
from analysis.loading.names import USUAL
from analysis.loading.programs.program import IsNumeric, Program


class PsychoPy(Program):
    name = "PsychoPy"
    time_unit = "s"
    missing = ("None",)
    names_participant_once = True

    def wrote(self, sheet: Sheet) -> bool:
        columns = sheet.frame.columns
        return "psychopyVersion" in columns or any(column.endswith((".thisN", ".thisRepN")) for column in columns)

    def meaning(self, column: str, is_numeric: IsNumeric) -> tuple[str, int] | None:
        return ("rt_ms", USUAL) if column.endswith(".rt") else super().meaning(column, is_numeric)
