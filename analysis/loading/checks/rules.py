"""The rules that a log states in its ``rule_`` columns, or that the user gives."""

import re
from typing import Any

import numpy as np
import pandas as pd

from analysis.loading import cells
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.checks.structure import make_constant
from analysis.loading.options import Options
from analysis.scoring.scorer import Scorer
from sim.support.columns import RULE_PREFIX
from sim.support.errors import InputError, quoted


def _value(scorer: Scorer, name: str, given: Any, place: str) -> Any:
    text = cells.cell_text(given).lower()
    value: Any = int(text) if re.fullmatch(r"[0-9]{1,9}", text) else text
    if isinstance(scorer.default_rules.get(name), bool) and text in cells.FLAGS:
        value = bool(cells.FLAGS[text])
    return getattr(scorer.rules.checked({name: value}, place), name)


def _stated(frame: pd.DataFrame, name: str, scorer: Scorer, ledger: Ledger) -> None:
    """Give a rule's column one spelling for each value."""
    column = frame[RULE_PREFIX + name]

    def spelled(text: str) -> str:
        place = ledger.where(frame[ROW].iloc[(column == text).to_numpy().argmax()])
        return cells.cell_text(_value(scorer, name, text, f"{place}, column {column.name}"))

    frame[column.name] = cells.recode(column.cat.remove_unused_categories(), spelled)


def apply_rules(frame: pd.DataFrame, scorer: Scorer, options: Options, ledger: Ledger) -> np.ndarray:
    """Leave a ``rule_`` column for each rule that ever departs from the default.

    Returns the rows of the hands within which a rule changes.
    """
    about, faulty = f"rules of {scorer.title}", [np.empty(0, int)]
    given = {name: _value(scorer, name, value, about) for name, value in options.rules.items()}
    for name, default in scorer.default_rules.items():
        column = RULE_PREFIX + name
        values, codes = [given.get(name, default)], np.zeros(len(frame), np.int8)
        if column in frame and name not in given:
            _stated(frame, name, scorer, ledger)
            faulty.append(make_constant(frame, column, "participant", True, ledger))
            # An empty cell is the default, as where logs with and without the column were joined.
            stated = [*(_value(scorer, name, text, about) for text in frame[column].cat.categories), default]
            values = list(dict.fromkeys(stated if frame[column].hasnans else stated[:-1]))
            codes = np.array([values.index(value) if value in values else 0 for value in stated], np.int8)
            codes = codes[frame[column].array.codes]
        if column in frame:
            del frame[column]
        if not scorer.rules_may_change and (differs := codes != codes[0]).any():
            raise InputError(
                f"{ledger.where(frame[ROW].iloc[differs.argmax()])}: {column} is "
                f"{quoted(str(values[codes[differs][0]]))}, but {quoted(str(values[codes[0]]))} in the first row. "
                "Analyse studies with different rules apart."
            )
        if values != [default]:
            is_text = isinstance(default, str)
            frame[column] = cells.categories(codes, values, frame.index) if is_text else np.array(values)[codes]
    for fault in scorer.impossible_deals(frame, options.places) if "deal" in frame else ():
        ledger.problem(frame, *fault)
    return np.concatenate(faulty)
