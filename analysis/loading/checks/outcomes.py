"""Whether the hands of a log of counts were solved.

Someone who gives up makes few moves, and would look like a good player if every hand were taken as solved.
"""

import re

import numpy as np
import pandas as pd

from analysis.loading import cells
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.columns.assemble import Assembly
from analysis.loading.columns.table import Columns
from analysis.loading.messages import Contradiction
from analysis.loading.names import plain
from analysis.schema import has_actions
from sim.support.caller import option
from sim.support.errors import InputError, quoted
from sim.support.text_type import TEXT

# Each may be the name of a column, or one of its values.
_SOLVED = (
    r"solved|won|win|success(ful)?|succeeded|complete|completed|finished|done|correct|goalreached|"
    r"(risolt|vint|riuscit|completat|corrett)[ao]|gelost|geloest|resolu|resuelto"
)
_UNSOLVED = (
    r"(un|not)(solved|finished)|incomplete|lost|fail(ed|ure)?|g[ai]veup|abandoned|aborted|quit|skipped|timed?out|"
    r"(nonrisolt|abbandonat|fallit|scadut)[ao]|temposcaduto|abgebrochen|aufgegeben"
)
_BEFORE = r"(player|group|store)?(hand|trial|round|is|was|has)?"
_NAMES_SOLVED, _NAMES_UNSOLVED = re.compile(f"{_BEFORE}({_SOLVED})"), re.compile(f"{_BEFORE}({_UNSOLVED})")
_NAMES_AN_OUTCOME = re.compile(f"{_BEFORE}(outcome|result|status|end|ending|esito|risultato|stato)")


def as_solved_flags(frame: pd.DataFrame, assembly: Assembly, ledger: Ledger) -> None:
    """Read words such as "won" and "timeout", and turn round a column such as `gave_up`."""
    if "solved" not in frame:
        return
    is_opposite = assembly.by_row(ledger, _marks_unsolved)[frame[ROW]] == 1
    flags = cells.flags(frame["solved"])
    frame["solved"] = cells.recode(frame["solved"], _word_as_flag)
    if is_opposite.any():
        text = frame["solved"].astype(TEXT)
        text = text.mask(is_opposite & (flags == 1), "false")
        text = text.mask(is_opposite & ((flags == 0) | text.isna()), "true")
        frame["solved"] = cells.as_categories(text)


def _marks_unsolved(log: Columns) -> np.ndarray | None:
    is_opposite = "solved" in log.chosen and _NAMES_UNSOLVED.fullmatch(plain(log.chosen["solved"][0]))
    return np.ones(len(log.sheet.lines), bool) if is_opposite else None


def _word_as_flag(text: str) -> str:
    if re.fullmatch(_SOLVED, plain(text)):
        return "true"
    return "false" if re.fullmatch(_UNSOLVED, plain(text)) else text


def require_known_outcomes(frame: pd.DataFrame, assembly: Assembly, ledger: Ledger) -> None:
    """Do not take every hand as solved where the log seems to say that some were not."""
    if has_actions(frame) or assembly.logs[0].options.columns.get("solved") == "":
        return
    if "solved" in frame:
        _check_blanks(frame, ledger)
        return
    for name in assembly.carried:
        if _may_tell_outcomes(name, assembly.carried[name], frame):
            raise InputError(
                f"{assembly.logs[0].sheet.header_place}: the column {quoted(name)} may say which hands were solved. "
                f"If it does, use {option(f'--column solved={name}')}. If it does not, use "
                f"{option('--column solved=')}, and every hand counts as solved."
            )


def _may_tell_outcomes(name: str, column: pd.Series, frame: pd.DataFrame) -> bool:
    """It is named so, and has a yes for some of a person's hands and a no for others."""
    key = plain(name)
    is_flag = _NAMES_SOLVED.fullmatch(key) or _NAMES_UNSOLVED.fullmatch(key)
    if not is_flag and not _NAMES_AN_OUTCOME.fullmatch(key):
        return False
    text = cells.recode(cells.as_categories(column.loc[frame[ROW]]), _word_as_flag)
    flags = pd.Series(cells.flags(text))
    if (flags.isna().to_numpy() & text.notna().to_numpy()).any():
        return False
    if _NAMES_UNSOLVED.fullmatch(key):  # such a mark is often left blank where it does not apply
        flags = flags.fillna(0)
    return bool(flags.groupby(frame["participant"].array.codes).nunique().max() > 1)


def _check_blanks(frame: pd.DataFrame, ledger: Ledger) -> None:
    """Where hands are ticked as solved and none is marked as unsolved, a blank most likely means "no"."""
    if (frame["solved"] == 0).any():
        return
    has_ticks = frame["solved"].groupby(frame["participant"], observed=True).transform("count") > 0
    is_blank = frame["solved"].isna() & has_ticks & (frame["moves"] > 0)
    is_blank &= ~frame[ROW].isin(ledger.faulty_rows())  # an unreadable cell has been reported
    ledger.problem(frame, is_blank.to_numpy(), "solved", Contradiction.BLANK_OUTCOME())
