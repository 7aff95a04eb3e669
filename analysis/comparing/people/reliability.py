"""How well each measure tells people apart: its split-half reliability, within groups."""

import numpy as np
import pandas as pd

from analysis.comparing.measures import Measure
from analysis.comparing.people.correlation import correlate
from analysis.comparing.study.study import Study
from analysis.schema import table_of
from analysis.stats.basics.correlation import lengthening, spearman_brown
from analysis.stats.basics.rows import Row
from sim.support.text_type import TEXT

WANTED = 0.8
RELIABILITY_TABLE = {
    "measure": TEXT,
    **dict.fromkeys(["reliability", "ci_low", "ci_high"], "float64"),
    "n": "int64",
    **dict.fromkeys(["hands", "hands_needed", "hands_needed_low", "hands_needed_high"], "float64"),
    "note": TEXT,
}


def reliability_of(study: Study) -> pd.DataFrame:
    """A row for each of the study's measures that the log gives. No missing hand is filled in."""

    def table() -> pd.DataFrame:
        # Each hand's place among the compared hands of its unit, from 1. Both players at a table share it.
        places = study.compared["hand"].groupby(study.by_unit.codes).rank(method="dense")
        rows = []
        for name in study.plan.measures or ():
            if study.unit_values[name].notna().any():
                rows.append({"measure": name} | _of_a_measure(study, study.game.measures[name], places))
        return table_of(rows, RELIABILITY_TABLE)

    return study.remember("reliability", table)


def _of_a_measure(study: Study, measure: Measure, places: pd.Series) -> Row:
    units = study.by_unit
    is_odd = places.to_numpy() % 2 == 1
    try:
        odd, even = units.values_over(is_odd, measure), units.values_over(~is_odd, measure)
    except (LookupError, ValueError, ArithmeticError):
        if measure.fraction is not None:
            raise
        # A user's function may count on getting all hands. That is no reason to lose the rest of the report.
        return {"n": 0, "note": "its function fails on half of the hands"}

    has_both = ~np.isnan(odd + even)
    if not has_both.any():
        return {"n": 0, "note": "nobody has a value in both halves"}
    hands = places.groupby(units.codes).max()[has_both].mean()
    row: Row = {"n": has_both.sum(), "hands": hands}
    halves = correlate(study, odd[has_both], even[has_both], units.labels[has_both])
    if np.isnan(halves.r):
        return row | {"note": "too few differ from the rest of their group, in one half or in both"}

    reliability, low, high = map(spearman_brown, halves)
    for name, value in (("hands_needed", reliability), ("hands_needed_low", high), ("hands_needed_high", low)):
        row[name] = np.maximum(np.ceil(hands * lengthening(value, WANTED)), 1)
    # Where the halves correlate by -1, the formula has no value.
    for name, value in (("reliability", reliability), ("ci_low", low), ("ci_high", high)):
        row[name] = value if np.isfinite(value) else np.nan
    if not low > 0:
        row["note"] = "its interval includes 0, as when people differ little or only a few stand out"
    return row
