"""The lab programs whose files are recognised."""

from dataclasses import replace

from analysis.loading.formats.sheet import Grid, IsKnown, Sheet, find_table
from analysis.loading.programs.jspsych import JsPsych
from analysis.loading.programs.otree import OTree
from analysis.loading.programs.program import Program
from analysis.loading.programs.psychopy import PsychoPy
from analysis.loading.programs.ztree import ZTree

BY_HAND = Program()
PROGRAMS = {program.name: program for program in (BY_HAND, ZTree(), OTree(), PsychoPy(), JsPsych())}


def tables_in(grid: Grid, is_known: IsKnown) -> list[Sheet]:
    for program in PROGRAMS.values():
        if sheets := program.split(grid):
            return [replace(sheet, program=program.name) for sheet in sheets]
    return [find_table(grid, is_known)]


def with_program(sheet: Sheet, named: set[str]) -> Sheet:
    """Recognise the program that wrote `sheet`, and let it prepare the rows."""
    for program in PROGRAMS.values():
        if not sheet.program and program.wrote(sheet):
            return replace(program.prepare(sheet, named), program=program.name)
    return sheet
