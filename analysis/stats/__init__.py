"""Tests between groups, as tidy rows. Numbers only: nothing here draws or knows a game."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from analysis.stats.samples import Row

PRIMARY_TEST = "permutation"
SAME_HANDS, SAME_HANDS_TOST = "same_hands", "same_hands_tost"
TESTS = (PRIMARY_TEST, "welch", "mann_whitney", "gee", "tost", "bayes")
_NUMBERS = ("estimate", "ci_low", "ci_high", "statistic", "df", "p", "p_holm")
_EFFECT = ("effect_size", "effect_low", "effect_high")
COLUMNS = ("measure", "test", "group_a", "group_b", "n_a", "n_b", *_NUMBERS, "effect", *_EFFECT, "note")


def add_note(row: Row, note: str | None) -> None:
    row["note"] = "; ".join(filter(None, [row.get("note"), note])) or None


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's step-down adjustment over the values that are defined."""
    # statsmodels' `multipletests` collects garbage on each call, which costs more than a whole comparison.
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted


def settle(row: Row) -> Row:
    """Keep what floating point cannot hold from passing as a result."""
    if row.get("p") == 0:
        row["p"] = float(np.finfo(float).tiny)
        add_note(row, "p is smaller still, but cannot be stored")
    if beyond := [name for name in (*_NUMBERS, *_EFFECT) if np.isinf(row.get(name, 0))]:
        row |= dict.fromkeys(beyond, np.nan)
        add_note(row, f"{' and '.join(beyond)} cannot be stored")
    return row


def cut_to_shares(row: Row) -> None:
    """Two shares cannot differ by more than 1, whatever an approximation says."""
    if row.get("ci_low", 0) < -1 or row.get("ci_high", 0) > 1:
        row["ci_low"], row["ci_high"] = max(row["ci_low"], -1.0), min(row["ci_high"], 1.0)
        add_note(row, "the interval is cut at 100 percentage points")


def tidy(rows: Iterable[Row]) -> pd.DataFrame:
    rows = list(rows)
    kinds = dict.fromkeys(COLUMNS, "str") | dict.fromkeys((*_NUMBERS, *_EFFECT), "float64")
    kinds |= dict.fromkeys(("n_a", "n_b"), "int64" if all("n_b" in row for row in rows) else "Int64")
    return pd.DataFrame({name: pd.Series([row.get(name) for row in rows], dtype=kinds[name]) for name in COLUMNS})
