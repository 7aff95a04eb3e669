"""Rows that are hidden in a workbook. They may be people who were left out, or just a filter that was left on."""

import numpy as np
import pandas as pd

from analysis.arrays import hand_starts, numbers
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.messages import Notice, in_a_mapping
from analysis.loading.options import Options
from analysis.schema import COUNTS
from analysis.scoring.scorer import Scorer
from sim.support.errors import InputError, first_few
from sim.support.text_type import TEXT

_TOLERATED_SHIFT = 0.5  # of a group's mean, in its standard errors


def check_hidden_rows(log: pd.DataFrame, hands: pd.DataFrame, scorer: Scorer, options: Options, ledger: Ledger) -> None:
    """Ask if it matters whether the hidden rows count. Otherwise say that they were read."""
    sheets = [sheet for sheet in ledger.sheets if sheet.hidden_lines]
    if options.hidden_rows or not sheets:
        return
    is_hidden = np.concatenate([np.isin(sheet.lines, sheet.hidden_lines) for sheet in ledger.sheets])[log[ROW]]
    if is_hidden.any():
        starts = hand_starts(log, scorer.unit)
        hidden = log.iloc[starts[np.logical_and.reduceat(is_hidden, starts)]]
        if len(hidden) and _shift_a_mean(hands, hidden, scorer.owner):
            labels = hidden[scorer.owner].unique().tolist()
            raise InputError(
                f"{ledger.where(hidden[ROW].iloc[0])}: hands of {first_few(labels, 3)} are hidden or filtered out, and "
                "the results depend on whether they count.\n"
                f"To leave them out, delete those rows, or {in_a_mapping('hidden_rows', 'skip')}.\n"
                'To count them, show the rows again, or write hidden_rows = "read" instead.'
            )
    for sheet in sheets:
        rows = first_few(list(map(str, sheet.hidden_lines)), 8)
        ledger.notice(Notice.HIDDEN_ROWS(name=sheet.name, count=len(sheet.hidden_lines), rows=rows))


def _shift_a_mean(hands: pd.DataFrame, hidden: pd.DataFrame, owner: str) -> bool:
    """Whether a group's mean count would change without the `hidden` hands. A whole group or phase is just a view."""
    keys = hands.reindex(columns=["group", "phase", owner]).astype(TEXT).fillna("")
    counts = pd.DataFrame({name: numbers(hands, name) for name in COUNTS if name in hands}, hands.index)
    is_shown = ~pd.MultiIndex.from_arrays([keys[owner], hands["hand"]]).isin(
        list(zip(hidden[owner], hidden["hand"], strict=True))
    )

    def by_group(rows: np.ndarray) -> pd.api.typing.DataFrameGroupBy:
        people = counts[rows].groupby([keys[name][rows] for name in keys]).mean()
        return people.groupby(["group", "phase"])

    everyone, shown = by_group(np.ones(len(hands), bool)), by_group(is_shown)
    shift = (everyone.mean() - shown.mean()).abs()
    return bool((shift > _TOLERATED_SHIFT * everyone.sem()).any(axis=None))
