"""Response times: their unit, their spelling and their plausibility."""

import re

import numpy as np
import pandas as pd

from analysis.loading import cells
from analysis.loading.assemble import Assembly
from analysis.loading.ledger import ROW, Ledger
from sim.errors import InputError, quoted

FASTEST_MS, SLOWEST_MS = 50, 600_000
SURELY_SECONDS_BELOW, SURELY_MS_FROM = 30, 100


def parse_times(frame: pd.DataFrame, assembly: Assembly, ledger: Ledger) -> None:
    column, rows = frame["rt_ms"], frame[ROW].to_numpy()
    if column.cat.categories.str.startswith("[").any():  # PsychoPy writes a single time as a list
        column = cells.recode(column, lambda text: re.sub(r"^\[([^,]*)\]$", r"\1", text))
    times = cells.decimals(column)
    mend = "Write a number, or leave the cell empty. To ignore the column, use --column rt_ms="
    ledger.problem(frame, np.isnan(times) & column.notna().to_numpy(), "rt_ms", "not a time", mend)
    alike: dict[tuple[str, str | None, bool], list[int]] = {}
    for number, layout in assembly.layouts.items():
        if "rt_ms" in layout.chosen:
            alike.setdefault((layout.chosen["rt_ms"][0], layout.time_unit, layout.sheet.typed), []).append(number)
    for (name, unit, typed), numbers in alike.items():
        own = ledger.from_sheets(rows, numbers) & ~np.isnan(times)
        if not own.any():
            continue
        place = ledger.sheets[numbers[0]].header_place
        if unit != "s" and not typed and _has_thousands(column, own, times, unit, place, name):
            times[own] = cells.decimals(column, thousands=True)[own]
            ledger.note(f"{place}: in {quoted(name)}, a mark before three digits was read as separating thousands.")
        if (unit or _evident_unit(times[own], place, name, ledger)) == "s":
            times[own] = np.round(times[own] * 1000, 6)
    ledger.note_rows(rows[times < 0], "the time is negative, which is implausible, and was left empty")
    times[times < 0] = np.nan
    ledger.note_rows(rows[times < FASTEST_MS], f"an implausible time of under {FASTEST_MS} ms was kept")
    if "action" in frame:
        ledger.note_rows(
            rows[times > SLOWEST_MS], f"an implausible time of over {SLOWEST_MS // 60_000} minutes was kept"
        )
    frame["rt_ms"] = times


def _has_thousands(
    column: pd.Series, own: np.ndarray, times: np.ndarray, unit: str | None, place: str, name: str
) -> bool:
    """Whether 1,473 is 1473 here: as milliseconds, 1.473 is no human's time, unlike the values beside it."""
    marked = column.cat.categories.str.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}")
    if not marked.any():
        return False
    column, times = column[own], times[own]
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
        "If they are seconds, or thousands of milliseconds, use --time-unit s."
    )


def _evident_unit(times: np.ndarray, place: str, name: str, ledger: Ledger) -> str:
    median = float(np.median(times))
    if SURELY_SECONDS_BELOW <= median < SURELY_MS_FROM:
        raise InputError(
            f"{place}: {quoted(name)} has no unit, and its median of {median:g} could be seconds or "
            "milliseconds. Say which with --time-unit s or --time-unit ms."
        )
    unit = "s" if median < SURELY_SECONDS_BELOW else "ms"
    ledger.note(
        f"{place}: {quoted(name)} has no unit. With a median of {median:g} it was read as "
        f"{'seconds' if unit == 's' else 'milliseconds'}; --time-unit changes that."
    )
    return unit
