"""SPSS and Stata files, whose value labels say what their numbers mean."""

import io
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.loading.cells import cell_text, flags, trimmed, with_label
from analysis.loading.formats.frames import from_frame
from analysis.loading.formats.sheet import Sheet, require_size
from analysis.loading.formats.wide import field_of
from analysis.loading.names import meaning, plain
from analysis.loading.options import Options
from analysis.schema import COUNTS
from sim.support.errors import InputError

_NO_ANSWER = re.compile(
    r"(?i)no (answer|response|reply|data|opinion)|\bnot (answer|ask|applic|play|record|stat|sure|know|reach|avail)|"
    r"missing|refus|declin|skip|prefer not|n.?t know|unknown|inapplic|invalid|time.?out|^n[./]?[ad]\.?$|^dk$|"
    r"non (risp|s[ao]\b|applic|disp)|nessuna risp|mancant|rifiut|keine angabe|wei(ß|ss) nicht"
)
_ZERO = re.compile(r"(?i)(none|never|no|not at all|zero|nessun[oa]?|mai)\b")
Labels = Mapping[Any, str]


def read_labelled(data: bytes, name: str, options: Options) -> Sheet:
    """Declared missing values are empty, and value labels stand for the values."""
    import pyreadstat

    program, read = ("SPSS", pyreadstat.read_sav) if data.startswith(b"$FL") else ("Stata", pyreadstat.read_dta)
    try:
        about = read(io.BytesIO(data), metadataonly=True)[1]
        require_size(name, about.number_rows or 0, about.number_columns or 0)
        frame, about = read(io.BytesIO(data))
    except InputError:
        raise
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        raise InputError(f"{name}: cannot be read as a file of {program} ({error}). Save it again.") from None
    users = {plain(theirs): ours for ours, theirs in options.columns.items() if theirs}
    for column, labels in about.variable_value_labels.items():
        if column in frame:
            field = field_of(column, options.columns) or column
            ours = users.get(plain(field)) or (meaning(field) or [""])[0]
            shown = _shown(ours, frame[column].dropna().unique().tolist(), labels, options)
            frame[column] = frame[column].map(lambda value, shown=shown: shown.get(value, value))
    return replace(from_frame(frame, name, f"{program} file", 1), declares_missing=True)


def _shown(ours: str, values: list[Any], labels: Labels, options: Options) -> dict[Any, str]:
    """The text that stands for each code. A code in doubt keeps both, so that whatever uses it must ask."""
    translated = {"group": options.groups, "phase": options.phases, "action": options.actions}.get(ours, {})
    values = [value for value in values if not options.is_missing(cell_text(value))]
    labels = {code: trimmed(label) or cell_text(code) for code, label in labels.items()}
    if ours == "participant":
        return {}
    if ours in ("legal", "solved"):  # 1 and 2 may stand for yes and no
        known = ~np.isnan(flags(pd.Series(list(labels.values()), dtype="category")))
        used = {code: label for (code, label), is_flag in zip(labels.items(), known) if is_flag and code in values}
        return used | _doubtful([value for value in values if value not in used], labels, options, only_by_words=True)
    if ours in ("hand", "step"):
        return _doubtful(values, labels, options, only_by_words=True)
    answers = [value for value in values if not _NO_ANSWER.search(labels.get(value, ""))]
    is_labelled_throughout = bool(answers) and all(value in labels for value in answers)
    if ours in ("rt_ms", *COUNTS) or not (ours in ("group", "phase") or is_labelled_throughout):
        return _doubtful(values, labels, options)
    shown = {value: labels.get(value, cell_text(value)) for value in values if cell_text(value) not in translated}
    counts = Counter(label.casefold() for label in shown.values())
    merged = {code for code, label in shown.items() if counts[label.casefold()] > 1 and ours != "action"}
    return {code: with_label(code, label) if code in merged else label for code, label in shown.items()}


def _doubtful(values: list[Any], labels: Labels, options: Options, only_by_words: bool = False) -> dict[Any, str]:
    """Among numbers, the labelled codes that may be no amounts. The named points of a scale are amounts."""
    if any(isinstance(code, str) for code in labels):
        return {}
    points = sorted(code for code, label in labels.items() if not _NO_ANSWER.search(label))
    if not (only_by_words or _is_a_scale(points, [value for value in values if value not in labels])):
        points = [code for code in points if labels[code] == cell_text(code) or (code == 0 and _ZERO.match(labels[0]))]
    in_doubt = [value for value in values if value in labels and value not in points]
    return {code: with_label(code, labels[code]) for code in in_doubt if cell_text(code) not in options.real}


def _is_a_scale(points: list[float], others: list[float]) -> bool:
    """Such as 1 and 7, or -3, 0 and 3, with all other values between."""
    if len(points) < 2 or not all(points[0] < value < points[-1] for value in others):
        return False
    is_even = {low + high for low, high in zip(points, reversed(points))} == {points[0] + points[-1]}
    return is_even and points[0] in (0, 1, -points[-1]) and not re.fullmatch(r"9+[6-9]", cell_text(points[-1]))
