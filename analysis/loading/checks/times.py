"""Response times: their unit, their spelling and their plausibility."""

import re

import numpy as np
import pandas as pd

from analysis.loading import cells
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.checks.clocks import from_previous_action, waiting_times
from analysis.loading.columns.assemble import Assembly
from analysis.loading.columns.table import Columns
from analysis.loading.messages import Contradiction, Notice
from analysis.loading.numerals import decimals, marks_of
from analysis.loading.options import Options
from analysis.schema import PAIR, has_actions
from sim.support.caller import option
from sim.support.errors import InputError, quoted
from sim.support.text_type import TEXT

FASTEST_MS, SLOWEST_MS = 50, 600_000
SURELY_SECONDS_BELOW, SURELY_MS_FROM = 30, 100
A_HAND_SURELY_MS_FROM = 600  # a whole hand may well take some hundred seconds
_BETWEEN_UNITS = 100  # nobody is this many times as slow as the next slowest


_WITH_UNIT = re.compile(r"(?i)(.*\d) ?(ms|msec|millisecond[si]?|s|secs?|second[si]?|min|minut(?:es?|[io]))\.?")
_CLOCK = re.compile(r"(?:0 days )?(?:(\d{1,2}):)?(\d{1,3}):([0-5]\d(?:[.,]\d+)?)")


def _number_and_unit(text: str) -> tuple[str, float]:
    """A time as the text of a number, and the milliseconds in its unit; NaN if the cell names none."""
    if text.startswith("[") and text.endswith("]"):  # PsychoPy lists the time of every key or click
        text = re.split(r", ", text[1:-1])[-1].strip()
    if clock := _CLOCK.fullmatch(text):
        seconds = 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
        return f"{seconds:.6f}", 1000.0
    if found := _WITH_UNIT.fullmatch(text):
        unit = found[2].lower()
        return found[1], 1.0 if unit.startswith(("ms", "mil")) else 60_000.0 if unit.startswith("min") else 1000.0
    return text, np.nan


def parse_times(
    frame: pd.DataFrame, waits: pd.DataFrame, owner: str, assembly: Assembly, options: Options, ledger: Ledger
) -> None:
    """`waits` are the rows in which time passed without an action."""
    _to_milliseconds(frame, assembly, ledger)
    rows, times = frame[ROW].to_numpy(), frame["rt_ms"]
    ledger.notice_rows(rows[times < 0], Notice.NEGATIVE_TIME)
    frame["rt_ms"] = times.mask(times < 0)
    waited = np.zeros(1)
    if len(waits) and options.times_from in (None, "action"):
        _to_milliseconds(waits, assembly, ledger)
        waited = waiting_times(frame, waits, owner, assembly, ledger)
    from_previous_action(frame, owner, assembly, options, ledger)
    frame["rt_ms"] += waited
    ledger.notice_rows(rows[frame["rt_ms"] < FASTEST_MS], Notice.SHORT_TIME, limit=FASTEST_MS)
    if has_actions(frame):
        ledger.notice_rows(rows[frame["rt_ms"] > SLOWEST_MS], Notice.LONG_TIME, limit=SLOWEST_MS // 60_000)


def _to_milliseconds(frame: pd.DataFrame, assembly: Assembly, ledger: Ledger) -> None:
    column, rows, units = frame["rt_ms"], frame[ROW].to_numpy(), None
    if not column.cat.categories.str.fullmatch(r"[0-9.,]+").all():
        texts, factors = zip(*map(_number_and_unit, column.cat.categories))
        ledger.notice_rows(rows[cells.where_text(column, re.compile(r"\[.*, .*\]").fullmatch)], Notice.SEVERAL_CLICKS)
        units, column = cells.lookup(column, factors, np.nan), cells.categories(column.array.codes, texts, column.index)
    times = decimals(column)
    ledger.problem(frame, np.isnan(times) & frame["rt_ms"].notna().to_numpy(), "rt_ms", Contradiction.BAD_TIME())
    alike: dict[tuple[str, str | None, bool, str], list[int]] = {}
    for number, layout in assembly.layouts.items():
        if "rt_ms" in layout.chosen:
            key = layout.chosen["rt_ms"][0], layout.time_unit, layout.sheet.typed, layout.sheet.separator
            alike.setdefault(key, []).append(number)
    for (name, unit, typed, _), numbers in alike.items():
        chosen, layout = ledger.from_sheets(rows, numbers) & ~np.isnan(times), assembly.layouts[numbers[0]]
        place = layout.sheet.header_place
        # Cells that name their unit are judged apart from those that rely on the column's.
        for factor in [np.nan] if units is None else np.unique(units[chosen]):
            part = chosen if units is None else chosen & ((units == factor) | (np.isnan(units) & np.isnan(factor)))
            stated = unit if np.isnan(factor) else "ms" if factor == 1 else "s"
            if not part.any():
                continue
            if not typed and (marks := _thousands(column, part, times, stated, layout)):
                times[part] = decimals(column, marks)[part]
                ledger.notice(Notice.THOUSANDS(place=place, name=name))
            if np.isnan(factor):
                runs_on = layout.options.times_from in ("deal", "start") and part.sum() > 1
                spans = np.abs(np.diff(times[part])) if runs_on else times[part]
                if not unit and not runs_on and (in_seconds := _in_seconds_beside_ms(frame, times, part)).any():
                    count = frame["participant" if "participant" in frame else PAIR][in_seconds].nunique()
                    ledger.notice(Notice.TWO_UNITS(place=place, name=name, count=count))
                    part, stated = in_seconds, "s"
                stated = stated or _evident_unit(spans, has_actions(frame), place, name, ledger)
                factor = 1000 if stated == "s" else 1
            if factor != 1:
                times[part] = np.round(times[part] * factor, 6)
    frame["rt_ms"] = pd.Series(times, frame.index, copy=False)


def _thousands(column: pd.Series, rows: np.ndarray, times: np.ndarray, unit: str | None, layout: Columns) -> list[str]:
    """The marks that set off thousands in `rows`. As milliseconds, 1.473 is no human's time."""
    if not marks_of(column.cat.categories).example:
        return []
    marks = marks_of(pd.Index(cells.present(column[rows]), dtype=TEXT), layout.options.decimal)
    if not marks.unclear or unit == "s":
        return marks.thousands
    doubtful = cells.where_text(column, re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}").fullmatch)[rows]
    if np.median(times[rows][doubtful]) >= FASTEST_MS:
        return []
    if not doubtful.all():
        return marks.unclear if marks.beside_hundreds else []
    if layout.program.time_unit == "ms" and not layout.options.time_unit:
        return marks.unclear
    if unit is None:
        return []  # 1.473 s and 1,473 ms are the same time
    raise InputError(
        f"{layout.sheet.header_place}: {quoted(layout.chosen['rt_ms'][0])} holds values such as "
        f"{quoted(marks.example)}, too small for milliseconds. "
        f"If they are seconds, or thousands of milliseconds, use {option('--time-unit s')}."
    )


def _in_seconds_beside_ms(frame: pd.DataFrame, times: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Those of the `rows` that are in seconds, if others are in milliseconds, as where two labs' files were joined."""
    people = frame["participant" if "participant" in frame else PAIR].array.codes
    medians = pd.Series(times[rows]).groupby(people[rows]).median()
    medians = medians[medians > 0].sort_values()
    steps = medians.shift(-1) / medians
    if not steps.max() >= _BETWEEN_UNITS or medians[steps.idxmax()] >= SURELY_MS_FROM:
        return np.zeros(len(rows), bool)
    return rows & np.isin(people, medians.index[medians <= medians[steps.idxmax()]])


def _evident_unit(times: np.ndarray, of_actions: bool, place: str, name: str, ledger: Ledger) -> str:
    median = float(np.median(times))
    if SURELY_SECONDS_BELOW <= median < (SURELY_MS_FROM if of_actions else A_HAND_SURELY_MS_FROM):
        raise InputError(
            f"{place}: {quoted(name)} has no unit, and its median of {median:g} could be seconds or "
            f"milliseconds. Say which with {option('--time-unit s')} or {option('--time-unit ms')}."
        )
    unit = "s" if median < SURELY_SECONDS_BELOW else "ms"
    ledger.notice(
        Notice.GUESSED_UNIT(place=place, name=name, median=median, unit="seconds" if unit == "s" else "milliseconds")
    )
    return unit
