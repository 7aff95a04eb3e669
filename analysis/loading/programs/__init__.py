"""The lab programs whose files are recognised."""

from dataclasses import replace

from analysis.loading.formats.grid import Grid, IsKnown, find_tables
from analysis.loading.formats.sheet import Sheet, joined
from analysis.loading.formats.wide import unfold_numbered_columns
from analysis.loading.options import Options
from analysis.loading.programs.gorilla import Gorilla
from analysis.loading.programs.jatos import Jatos
from analysis.loading.programs.jspsych import JsPsych
from analysis.loading.programs.labjs import LabJs
from analysis.loading.programs.opensesame import OpenSesame
from analysis.loading.programs.otree import OTree
from analysis.loading.programs.program import Program
from analysis.loading.programs.psychopy import PsychoPy
from analysis.loading.programs.qualtrics import Qualtrics
from analysis.loading.programs.ztree import ZTree

BY_HAND = Program()
_PROGRAMS = (ZTree(), OTree(), PsychoPy(), OpenSesame(), JsPsych(), LabJs(), Gorilla(), Jatos(), Qualtrics())
PROGRAMS = {program.name: program for program in (BY_HAND, *_PROGRAMS)}


def tables_in(grid: Grid, is_known: IsKnown) -> list[Sheet]:
    for program in PROGRAMS.values():
        if sheets := program.split(grid):
            return [replace(sheet, program=program.name) for sheet in sheets]
    sheets = find_tables(grid, is_known, _extra_header_rows)
    # The components of one run have different columns, and only one may name the participant or the group.
    if len(sheets) > 1 and any(p.names_participant_once and any(map(p.wrote, sheets)) for p in PROGRAMS.values()):
        return [joined(sheets)]
    return sheets


def _extra_header_rows(header: list[str], below: list[list[str]]) -> int:
    return max(program.extra_header_rows(header, below) for program in PROGRAMS.values())


def with_program(sheet: Sheet, options: Options) -> Sheet:
    """Recognise the program that wrote `sheet`, and let it prepare the rows."""
    if sheet.program:
        return sheet
    program = next((program for program in PROGRAMS.values() if program.wrote(sheet)), BY_HAND)
    if program is not BY_HAND:
        sheet = replace(program.prepare(sheet, options), program=program.name)
    return sheet if program.has_other_tables else unfold_numbered_columns(sheet, options.columns, program.field_name)
