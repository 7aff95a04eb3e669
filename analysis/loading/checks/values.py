"""Parse the text of each column, and record every cell that cannot be read."""

import re
from collections.abc import Callable, Mapping
from itertools import product

import numpy as np
import pandas as pd

from analysis.groups import is_colour
from analysis.loading import cells
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.messages import Contradiction, Notice
from analysis.loading.numerals import whole_numbers
from analysis.loading.options import Options
from analysis.schema import COUNTS, LABELS, has_actions
from analysis.scoring.scorer import Scorer
from sim.support.caller import option
from sim.support.errors import InputError, quoted
from sim.target_the_two.game.notation import parse_word
from sim.target_the_two.game.rules import POSITIONS

_DECIMAL_ZEROS = re.compile(r"(?<=\d)[.,]0+(?=-|$)")
_PHASES = {"training": "training", "test": "test", "allenamento": "training", "addestramento": "training"}


def parse_words(
    frame: pd.DataFrame, name: str, parse: Callable[[str], str], kind: Contradiction, ledger: Ledger
) -> None:
    column, texts_by_mend = frame[name], dict[str, list[str]]()

    def attempt(text: str) -> str | None:
        try:
            return parse(text)
        except ValueError as error:
            texts_by_mend.setdefault(str(error), []).append(text)
            return None

    parsed = cells.recode(column, attempt)
    for mend, texts in texts_by_mend.items():
        ledger.problem(frame, column.isin(texts).to_numpy(), name, kind(mend=mend))
    frame[name] = parsed


def _parse_numbers(frame: pd.DataFrame, name: str, values: np.ndarray, kind: Contradiction, ledger: Ledger) -> None:
    if (unread := np.isnan(values)).any():
        ledger.problem(frame, unread & frame[name].notna().to_numpy(), name, kind())
    frame[name] = pd.Series(values, frame.index, copy=False)


def require_distinct_labels(tables: list[pd.DataFrame], ledger: Ledger) -> None:
    """Two codes with one value label may be one group or two."""
    for table, name in product(tables, ("group", "phase")):
        if name in table and (merged := cells.codes_with_one_label(cells.present(table[name]))):
            codes, label = merged
            row = table[ROW][table[name].str.startswith(f"{codes[1]} = ", na=False)].iloc[0]
            names = ", ".join(f'{code} = "{label}"' for code in codes)
            raise InputError(
                f"{ledger.where(row)}: the {name} codes {' and '.join(codes)} have the same value label, "
                f"{quoted(label)}, so they may be one {name} or several. Correct the label in SPSS or Stata. Or give "
                f"each code its name in a file for {option('--mapping FILE')}, "
                f"which starts with the line: {name}s = {{ {names} }}"
            )


def unify_labels(tables: list[pd.DataFrame], options: Options, ledger: Ledger) -> None:
    """Give each group and phase one spelling across all tables."""
    for name, codes in (("group", options.groups), ("phase", options.phases)):
        having = [table for table in tables if name in table]
        given = {code.casefold(): label for code, label in codes.items()}
        spellings: dict[str, set[str]] = {}
        for label in {label for table in having for label in cells.present(table[name])}:
            spellings.setdefault(label.casefold(), set()).add(label)
        chosen = {}
        for key, labels in sorted(spellings.items()):
            usual = _PHASES.get(key) if name == "phase" else key if is_colour(key) else None
            chosen[key] = given.get(key) or usual or (min(labels) if len(labels) == 1 else min(labels).lower())
            if len(labels) > 1:
                ledger.notice(Notice.MERGED_LABELS(name=name, labels=sorted(labels), chosen=chosen[key]))
        for table in having:
            table[name] = cells.recode(table[name], _by_folded(chosen))


def _by_folded(labels: Mapping[str, str]) -> Callable[[str], str | None]:
    return lambda text: labels.get(text.casefold())


def merge_decimal_labels(tables: list[pd.DataFrame], options: Options, ledger: Ledger) -> None:
    """A program that met an empty cell writes 1 as 1.0. Where both spellings occur, they are one label."""
    for name in LABELS:
        having = [table for table in tables if name in table]
        if not any(table[name].cat.categories.str.contains("[.,]0").any() for table in having):
            continue
        labels = {label for table in having for label in table[name].cat.categories.tolist()}
        whole = {label: _DECIMAL_ZEROS.sub("", label) for label in labels if _DECIMAL_ZEROS.search(label)}
        known = labels | set({"group": options.groups, "phase": options.phases}.get(name, ()))
        if twins := sorted(label for label in whole if whole[label] in known):
            ledger.notice(Notice.DECIMAL_LABELS(name=name, whole=whole[twins[0]], decimal=twins[0]))
            for table in having:
                table[name] = cells.recode(table[name], lambda label: _DECIMAL_ZEROS.sub("", label))


def parse_hands(frame: pd.DataFrame, ledger: Ledger) -> None:
    _parse_numbers(frame, "hand", whole_numbers(frame["hand"]), Contradiction.BAD_HAND, ledger)


def parse_values(frame: pd.DataFrame, scorer: Scorer, codes: dict[str, str], ledger: Ledger) -> None:
    if has_actions(frame):
        parse_words(
            frame,
            "action",
            lambda text: codes.get(text.casefold()) or scorer.parse_action(text),
            Contradiction.BAD_ACTION,
            ledger,
        )
    if "position" in frame:
        parse_words(frame, "position", lambda text: parse_word(text, POSITIONS), Contradiction.BAD_POSITION, ledger)
    if "source" in frame:
        frame["source"] = cells.recode(
            frame["source"], lambda text: "synthetic" if text.casefold() == "synthetic" else text
        )
    for name in [name for name in ("legal", "solved") if name in frame]:
        _parse_numbers(frame, name, cells.flags(frame[name]), Contradiction.BAD_FLAG, ledger)
    for name in [name for name in ("step", *COUNTS) if name in frame]:
        values = whole_numbers(frame[name])
        if name in COUNTS:
            for code in np.unique(values[values < 0])[:20]:
                ledger.problem(frame, values == code, name, Contradiction.NEGATIVE_COUNT(code=int(code)))
                frame[name] = frame[name].mask(values == code)
        values[values < 0] = np.nan
        _parse_numbers(frame, name, values, Contradiction.BAD_COUNT, ledger)
