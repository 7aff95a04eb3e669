"""Response times: their unit, their spelling and their plausibility."""

import re

import numpy as np
import pandas as pd

from analysis.loading import cells
from analysis.loading.assemble import Assembly
from analysis.loading.ledger import ROW, Ledger
from analysis.loading.messages import Contradiction, Notice
from analysis.schema import has_actions
from sim.support.caller import option
from sim.support.errors import InputError, quoted

FASTEST_MS, SLOWEST_MS = 50, 600_000
SURELY_SECONDS_BELOW, SURELY_MS_FROM = 30, 100


def parse_times(frame: pd.DataFrame, assembly: Assembly, ledger: Ledger) -> None:
    column, rows = frame["rt_ms"], frame[ROW].to_numpy()
    if column.cat.categories.str.startswith("[").any():  # PsychoPy writes a single time as a list
        column = cells.recode(column, lambda text: re.sub(r"^\[([^,]*)\]$", r"\1", text))
    times = cells.decimals(column)
    ledger.problem(frame, np.isnan(times) & column.notna().to_numpy(), "rt_ms", Contradiction.BAD_TIME())
    alike: dict[tuple[str, str | None, bool], list[int]] = {}
    for number, layout in assembly.layouts.items():
        if "rt_ms" in layout.chosen:
            alike.setdefault((layout.chosen["rt_ms"][0], layout.time_unit, layout.sheet.typed), []).append(number)
    for (name, unit, typed), numbers in alike.items():
        in_column = ledger.from_sheets(rows, numbers) & ~np.isnan(times)
        if not in_column.any():
            continue
        place = ledger.sheets[numbers[0]].header_place
        if unit != "s" and not typed and _has_thousands(column, in_column, times, unit, place, name):
            times[in_column] = cells.decimals(column, thousands=True)[in_column]
            ledger.notice(Notice.THOUSANDS(place=place, name=name))
        if (unit or _evident_unit(times[in_column], place, name, ledger)) == "s":
            times[in_column] = np.round(times[in_column] * 1000, 6)
    ledger.notice_rows(rows[times < 0], Notice.NEGATIVE_TIME)
    times[times < 0] = np.nan
    ledger.notice_rows(rows[times < FASTEST_MS], Notice.SHORT_TIME, limit=FASTEST_MS)
    if has_actions(frame):
        ledger.notice_rows(rows[times > SLOWEST_MS], Notice.LONG_TIME, limit=SLOWEST_MS // 60_000)
    frame["rt_ms"] = times


def _has_thousands(
    column: pd.Series, in_column: np.ndarray, times: np.ndarray, unit: str | None, place: str, name: str
) -> bool:
    """Whether 1,473 is 1473 here: as milliseconds, 1.473 is no human's time, unlike the values beside it."""
    marked = column.cat.categories.str.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}")
    if not marked.any():
        return False
    column, times = column[in_column], times[in_column]
    grouped = cells.lookup(column, marked, False)
    if not grouped.any() or np.median(times[grouped]) >= FASTEST_MS:
        return False
    others = times[~grouped]
    if len(others):
        return bool(np.median(others) >= SURELY_MS_FROM)
    if unit is None:
        return False  # 1.473 s and 1,473 ms are the same time
    raise InputError(
        f"{place}: {quoted(name)} holds values such as {quoted(column.iloc[0])}, too small for milliseconds. "
        f"If they are seconds, or thousands of milliseconds, use {option('--time-unit s')}."
    )


def _evident_unit(times: np.ndarray, place: str, name: str, ledger: Ledger) -> str:
    median = float(np.median(times))
    if SURELY_SECONDS_BELOW <= median < SURELY_MS_FROM:
        raise InputError(
            f"{place}: {quoted(name)} has no unit, and its median of {median:g} could be seconds or "
            f"milliseconds. Say which with {option('--time-unit s')} or {option('--time-unit ms')}."
        )
    unit = "s" if median < SURELY_SECONDS_BELOW else "ms"
    ledger.notice(
        Notice.GUESSED_UNIT(place=place, name=name, median=median, unit="seconds" if unit == "s" else "milliseconds")
    )
    return unit
