"""The plain rows of tests.csv: each test on the values that were observed."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.comparing.measures import Measure
from analysis.comparing.methods.groups.hands import GroupHands, Pair
from analysis.comparing.methods.groups.layout import Layout
from analysis.groups import plural
from analysis.stats.basics.notes import Note
from analysis.stats.basics.rows import Row, add_note, blank_unstorable, cut_to_shares
from analysis.stats.basics.samples import Samples
from analysis.stats.registry import OMNIBUS, PRIMARY_TEST, GroupData, get_test
from analysis.stats.two_groups import resampling


def omnibus_rows(hands: GroupHands, values: np.ndarray, tests: Sequence[str]) -> list[Row]:
    """One row over all groups, if there are three or more."""
    layout = hands.layout
    if len(layout.rows) < 3 or PRIMARY_TEST not in tests or layout.paired:
        return []
    by_group = [layout.means(values, group) for group in layout.rows]
    row = resampling.omnibus(by_group, hands.study.plan.seed)
    return [blank_unstorable({"test": OMNIBUS, "n_a": np.count_nonzero(~np.isnan(by_group)), **row})]


def observed_row(
    hands: GroupHands, measure: Measure, pair: Pair, samples: Samples, test: str, bound: float | None
) -> Row:
    row, layout, plan = described(test, pair, samples), hands.layout, hands.study.plan
    if not samples.smaller:
        return row

    def totals() -> tuple[np.ndarray, np.ndarray]:
        parts = hands.units.totals(measure)
        a, b = (np.column_stack([layout.totals(part, group) for part in parts]) for group in pair)
        return a, b

    kind, run = measure.kind if measure.fraction else "other", get_test(test).run  # a GEE needs each hand's numbers
    assert run is not None
    found = run(GroupData(samples, plan.seed, bound, kind, totals))
    row |= _where_calibrated(found, get_test(test).caution(samples), test in (plan.tests or ()))
    return with_notes(row, layout, measure, samples.paired)


def described(test: str, pair: Pair, samples: Samples) -> Row:
    row: Row = {"test": test, "group_a": pair[0], "group_b": pair[1]}
    for side, values in (("a", samples.a), ("b", samples.b)):
        row[f"n_{side}"], row[f"mean_{side}"] = len(values), values.mean() if len(values) else np.nan
    return row


def with_notes(row: Row, layout: Layout, measure: Measure, paired: bool) -> Row:
    test = get_test(row["test"])
    if measure.kind == "share" and test.estimate != "ratio":
        cut_to_shares(row)
    if left_out := layout.count(row["group_a"]) + layout.count(row["group_b"]) - row["n_a"] - row["n_b"]:
        add_note(row, Note.WITHOUT_VALUE(count=left_out))
    if paired:
        method = test.said(paired=True).note
        add_note(row, (Note.PAIRED_AS if method else Note.PAIRED)(units=plural(layout.owner), method=method))
    elif layout.clustered:
        add_note(row, Note.CLUSTERED(units=plural(layout.owner)))
    return blank_unstorable(row)


def _where_calibrated(row: Row, caution: Note | None, is_named: bool) -> Row:
    """Where a test is known to miss its error rate, only those who asked for it by name get its numbers."""
    if caution is None or pd.isna(row.get("p")):
        return row
    if is_named:
        add_note(row, Note.CAUTION(caution=caution))
        return row | {"caution": caution}
    if caution is Note.NARROW_RANK_INTERVAL:
        add_note(row, Note.NO_RANK_INTERVAL)
        return {name: row[name] for name in row if name not in ("effect_low", "effect_high")}
    return {"notes": [Note.WITHHELD(caution=caution)]}
