"""Cells that stand for no value: declared codes, spreadsheets' errors, and words such as NA for a label."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.loading import cells
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.cells import SPREADSHEET_ERROR
from analysis.loading.columns.table import Columns
from analysis.loading.formats.workbook_details import NO_VALUE
from analysis.loading.messages import Contradiction, Notice, Outcome
from analysis.loading.numerals import missing_codes
from analysis.loading.options import Options
from analysis.loading.sources.tables import STUDY_DATABASE
from analysis.schema import COUNTS, HAND_COLUMNS, READ_COLUMNS, has_actions

_MAY_BE_DECLARED = ("group", "phase", "deal", "legal", "position", "rt_ms", *HAND_COLUMNS)
# A treatment may well be called "none" or "-", so only the spellings of programs count.
_MISSING_LABEL = re.compile(r"(?i:#?n/?a|#?n/d|n\.[ad]\.|nan|<na>|null|undefined|missing)|None|\.")


def _timed_by_our_server(frame: pd.DataFrame, ledger: Ledger) -> np.ndarray:
    """It writes no codes, so in these rows 999 ms is a time like any other."""
    databases = [at for at, sheet in enumerate(ledger.sheets) if sheet.format == STUDY_DATABASE]
    return ledger.from_sheets(frame[ROW].to_numpy(), databases)


def drop_declared(frame: pd.DataFrame, options: Options, ledger: Ledger) -> pd.DataFrame:
    """Empty the cells that hold a code which the user declared. A hand or a person goes if it needs that cell."""
    if not options.missing:
        return frame
    dropped = np.zeros(len(frame), bool)
    for name in [name for name in _MAY_BE_DECLARED if name in frame]:
        declared = cells.where_text(frame[name], options.is_missing)
        if name == "rt_ms":
            declared &= ~_timed_by_our_server(frame, ledger)
        if not declared.any():
            continue
        frame[name] = frame[name].mask(declared).cat.remove_unused_categories()
        if name == "group" and "participant" in frame:
            people = frame["participant"]
            lacking = people.isin(people[declared]) & ~people.isin(people[frame["group"].notna()]) & people.notna()
            if names := cells.present(people[lacking]):
                ledger.notice(Notice.WITHOUT_GROUP(count=len(names), people=names))
            dropped |= lacking.to_numpy()
        else:
            ledger.notice(Notice.DECLARED_MISSING(count=declared.sum(), name=name))
            if name == "moves" and not has_actions(frame):
                dropped |= declared
    ledger.skip(frame[ROW][dropped], Outcome.DECLARED_MISSING)
    return frame[~dropped].reset_index(drop=True) if dropped.any() else frame


def find_error_cells(frame: pd.DataFrame, layouts: Mapping[int, Columns], ledger: Ledger) -> None:
    """Report each error. The cell is then empty, and is not reported again."""
    for name in [name for name in READ_COLUMNS if name in frame]:
        text = frame[name].cat.categories
        if not text.str.startswith(("#", "Err:")).any():
            continue
        # As a lookup that found nothing, #N/A is Excel's way to leave a label or a time empty.
        tolerated = ("#N/A", "#N/D") if name in ("group", "phase", "rt_ms") else ()
        errors = [label for label in text if SPREADSHEET_ERROR.fullmatch(label) and label not in tolerated]
        if (found := frame[name].isin(errors).to_numpy()).any():
            layout = layouts.get(int(ledger.sheet_of(frame[ROW].iloc[found.argmax()])))
            column = layout.chosen.get(name, [name])[0] if layout else name
            uncalculated = cells.where_text(frame[name], lambda label: label.startswith(NO_VALUE))
            ledger.problem(frame, uncalculated, name, Contradiction.UNCALCULATED(column=column))
            ledger.problem(frame, found & ~uncalculated, name, Contradiction.ERROR_CELL(column=column))
            frame[name] = frame[name].cat.remove_categories(errors)
        if name == "rt_ms":
            frame[name] = cells.recode(frame[name], lambda label: None if label in ("#N/A", "#N/D") else label)


def find_labelled_codes(frame: pd.DataFrame, ledger: Ledger) -> None:
    """Numbers whose value label, such as "No answer", says that they may be no amounts."""
    for name in [name for name in ("hand", "step", "legal", "rt_ms", *HAND_COLUMNS) if name in frame]:
        text = frame[name].cat.categories
        labelled = list(filter(None, map(cells.WITH_LABEL.fullmatch, text[text.str.contains(" = ", regex=False)])))
        for found in labelled:
            rows = (frame[name] == found[0]).to_numpy()
            ledger.problem(frame, rows, name, Contradiction.LABELLED_CODE(**found.groupdict()))
        if labelled:
            frame[name] = cells.recode(frame[name], lambda label: label.partition(" = ")[0])


def empty_missing_labels(tables: list[pd.DataFrame], options: Options, ledger: Ledger) -> dict[str, str]:
    """Empty a group or phase such as NA. Returns that label for each participant who had it as their group."""
    found: dict[str, str] = {}
    for name, given in (("group", options.groups), ("phase", options.phases)):
        having = [table for table in tables if name in table]
        labels = {label for table in having for label in cells.present(table[name])}
        missing = {label for label in labels if _MISSING_LABEL.fullmatch(label) and label not in given}
        if name == "group" and missing:
            missing -= _designed_groups(tables[0], missing, ledger)
            if len({label.casefold() for label in labels}) <= 2:  # without it there would be nothing to compare
                ledger.notices += [Notice.MISSING_AS_LABEL(label=label, name=name) for label in sorted(missing)]
                continue
        for table in having if missing else []:
            lacking = table[name].isin(missing)
            if name == "group" and "participant" in table:
                found |= dict(zip(table["participant"][lacking], table[name][lacking]))
            table[name] = table[name].mask(lacking)
    for label in filter(_MISSING_LABEL.fullmatch, cells.present(tables[0]["participant"])):
        ledger.notice(Notice.MISSING_AS_LABEL(label=label, name="participant"))
    return found


def _designed_groups(frame: pd.DataFrame, labels: set[str], ledger: Ledger) -> set[str]:
    """Those of `labels` that came from a design, through the simulator or the server."""
    if any(sheet.format == STUDY_DATABASE for sheet in ledger.sheets):
        return labels
    people = cells.present(frame["participant"])
    return {label for label in labels if f"{label}-001" in people}


def find_codes(frame: pd.DataFrame, options: Options, ledger: Ledger) -> None:
    """Counts and times such as 999, which would be averaged."""
    for name in [name for name in (*COUNTS, "rt_ms") if name in frame]:
        values = frame[name].to_numpy()
        highest = np.fmax.reduce(values, initial=0)
        for code in missing_codes(values, options.real) if re.fullmatch(r"9+[6-9]|8+|7+", f"{highest:.0f}") else []:
            rows = (values == code) & ~_timed_by_our_server(frame, ledger)
            ledger.problem(frame, rows, name, Contradiction.MISSING_CODE(code=code))
