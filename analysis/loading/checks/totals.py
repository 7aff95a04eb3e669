"""Recognise totals, which must not be taken for play: rows that sum others up, and one total for each person."""

import re

import numpy as np
import pandas as pd

from analysis.loading import cells
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.checks.other_columns import OtherColumns
from analysis.loading.columns.assemble import Assembly
from analysis.loading.columns.table import ONE_HAND
from analysis.loading.names import plain
from analysis.schema import PAIR, has_actions
from sim.support.caller import option
from sim.support.errors import InputError, quoted

_TOTAL = r"(?:grand ?|sub-?)?total[seio]?|gesamt(?:ergebnis|summe)?"
_MEAN_OR_SUM = r"mean|average|median|mittelwert|moyenne|summe"
_ALSO_A_NAME = r"sum|somma|media|count"
_BEGINS_SO = re.compile(rf"(?i)(?:{_TOTAL}|{_MEAN_OR_SUM}|{_ALSO_A_NAME})\b")
# A spreadsheet names its subtotals as "p01 Total" or "Totale red".
_SURE_LABEL = re.compile(rf"(?i)((.+ )?({_TOTAL})( .+)?|{_MEAN_OR_SUM}):?")
_ALSO_A_NAME_ALONE = re.compile(rf"(?i)({_ALSO_A_NAME}):?")
_DOUBTFUL_LABEL = re.compile(rf"(?i)(.+ )?({_MEAN_OR_SUM}|{_ALSO_A_NAME}|tot|avg|all|overall)( .+)?[:.]?")

_NUMBER_OF_HANDS = re.compile(
    r"(n|no|nr|num|number|numero|total)?(of|di)?(hands|rounds|trials|periods|games|mani|partite)(played|giocate)?"
)
# The best play needs about 4 moves a hand, and people seldom average 10.
_MOST_MOVES, _MOST_MOVES_NAMED_TOTAL = 20, 10


def begins_as_a_total(text: str) -> bool:
    return bool(_BEGINS_SO.match(text))


def rows_of_totals(assembly: Assembly) -> np.ndarray:
    """The rows that have a word such as "Total" in place of a person or a pair, whatever their other cells hold."""
    frame = assembly.frame
    found = np.zeros(len(frame), bool)
    for name in [name for name in ("participant", PAIR, "table") if name in frame]:
        found |= cells.where_text(frame[name], _SURE_LABEL.fullmatch)
        doubtful = cells.where_text(frame[name], _DOUBTFUL_LABEL.fullmatch)
        if doubtful.any():
            found |= doubtful & _is_unlike_a_person(frame, name, doubtful)
    for column in _columns_for_a_caption(assembly):
        found |= _has_a_caption(frame, column)
    return found


def _is_unlike_a_person(frame: pd.DataFrame, name: str, doubtful: np.ndarray) -> np.ndarray:
    """Somma is also a surname. But a person is in a group with others, and has as many rows as they have."""
    rows = frame.groupby(name, observed=True)[ROW].transform("size")
    is_unlike = (rows <= 2) & (rows.median() >= 2 * rows)
    if "group" in frame and frame["group"].notna().mean() > 0.5:
        is_unlike |= ~frame["group"].isin(cells.present(frame["group"][~doubtful]))
    return is_unlike.to_numpy()


def _columns_for_a_caption(assembly: Assembly) -> list[pd.Series]:
    """Beside the participant, a row of totals may be named in the group's column, or in the table's first."""
    frame = assembly.frame
    columns = [frame[name] for name in ("group", "phase") if name in frame]
    for name in {log.visible[0] for log in assembly.logs} & set(assembly.carried):
        if not pd.api.types.is_numeric_dtype(assembly.carried[name]):
            columns.append(cells.as_categories(assembly.carried[name].loc[frame[ROW]]))
    return columns


def _has_a_caption(frame: pd.DataFrame, column: pd.Series) -> np.ndarray:
    """A treatment may be called "total" too. But its rows have people, and a sum of their numbers has no other row."""
    has_word = cells.where_text(column, _SURE_LABEL.fullmatch) | cells.where_text(column, _ALSO_A_NAME_ALONE.fullmatch)
    if not has_word.any():
        return has_word
    people = frame["participant"][has_word]
    words = column.array.codes[has_word]
    is_nobodys = people.isna().groupby(words).transform("all")
    is_only_row = people.groupby(words).transform("size") == 1
    if "group" in frame:  # a remark on one row of play leaves that row in an ordinary group
        is_only_row &= ~frame["group"][has_word].isin(cells.present(frame["group"][~has_word]))
    has_word[has_word] = is_nobodys | is_only_row
    return has_word


def require_counts_of_hands(frame: pd.DataFrame, others: OtherColumns, ledger: Ledger) -> None:
    """Where each person has a single count, it may be the total of many hands."""
    log = others.assembly.logs[0]
    is_said = "hand" in log.options.columns or log.chosen["hand"] == ["hand"]
    if has_actions(frame) or is_said or frame["hand"].nunique() > 1:
        return
    column, usual = log.chosen["moves"][0], frame["moves"].median()
    most = _MOST_MOVES_NAMED_TOTAL if "tot" in plain(column) else _MOST_MOVES
    sign = f"about {usual:g} moves are too many for one hand" if usual > most else ""
    for name in others.names(lambda name: bool(_NUMBER_OF_HANDS.fullmatch(plain(name)))):
        hands = pd.to_numeric(others.text(name, frame), errors="coerce")
        if hands.median() > 1 and (frame["moves"] >= hands).all():
            sign = f"the column {quoted(name)} says that they played several hands"
    if sign:
        raise InputError(
            f"{ledger.where(frame[ROW].iloc[0])}: each participant has a single count in {quoted(column)}, but {sign}. "
            "Are these totals, and of how many hands?\n"
            "If they are, give a row for each hand, or columns such as moves_1 and moves_2.\n"
            f"If each person played one hand, use {option(f'--column hand={ONE_HAND}')}. That also compares totals as "
            'they are, which is fair only if everyone played equally many hands. "Moves per hand" then means the total.'
        )
