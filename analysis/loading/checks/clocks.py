"""What a column of times counts from. Ours counts from the previous action."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from analysis.arrays import run_starts
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.columns.assemble import Assembly
from analysis.loading.columns.table import Columns
from analysis.loading.messages import Contradiction, Notice
from analysis.loading.options import Options
from analysis.schema import has_actions

# Times between actions rise about half the time, so this many rises in a row are no chance.
FEWEST_STEPS, FEWEST_OF_ONE_PERSON, NEARLY_ALL = 9, 30, 0.95


def by_row(assembly: Assembly, ledger: Ledger, ask: Callable[[Columns], np.ndarray | None]) -> np.ndarray:
    """As `Assembly.by_row`, but only the tables of timed actions are asked."""
    return assembly.by_row(ledger, lambda log: ask(log) if {"rt_ms", "action"} <= set(log.chosen) else None)


def from_previous_action(frame: pd.DataFrame, owner: str, assembly: Assembly, options: Options, ledger: Ledger) -> None:
    """Take differences where the program or the user says that the clock runs on. Elsewhere, ask if it seems to."""
    if options.times_from == "action":
        return
    order = _playing_order(frame, owner)
    times, people = frame["rt_ms"].to_numpy()[order], frame[owner].array.codes[order]
    steps = np.diff(times, prepend=np.nan)
    same_person = _as_above(people)
    same_hand = same_person & _as_above(frame["hand"].to_numpy()[order])
    is_timed = ~np.isnan(steps)

    def complain(rows: np.ndarray, kind: Contradiction) -> None:
        ledger.problem(frame, order[rows], "rt_ms", kind())

    if options.times_from == "start":
        runs_on = same_person
        ledger.notice(Notice.CLOCK_FROM_START())
        times[~runs_on] = np.nan  # nothing says when the first hand was dealt
    elif (rising := _never_restarts(steps, same_person & is_timed, same_hand, people, has_actions(frame))).any():
        return complain(rising, Contradiction.CLOCK_FROM_START)
    elif options.times_from == "deal":
        runs_on = same_hand
    else:
        clocks = by_row(assembly, ledger, lambda log: log.program.clocks(log))[frame[ROW].to_numpy()[order]]
        runs_on = same_hand & _as_above(clocks) & (clocks >= 0)
        if not (runs_on & (steps > 0)).sum() > (runs_on & is_timed).sum() / 2:  # the experimenter stored their own
            runs_on = np.zeros_like(runs_on)
        own = np.where(runs_on, steps, times)
        own_steps = np.diff(own, prepend=np.nan)
        complain(_rising(own_steps, same_hand & ~runs_on & is_timed, people), Contradiction.CLOCK_FROM_DEAL)
    if runs_on.any():
        complain(runs_on & (steps < 0), Contradiction.CLOCK_RUNS_BACK)
        differences = np.empty(len(frame))
        differences[order] = np.where(runs_on, np.where(steps < 0, np.nan, steps.round(6)), times)
        frame["rt_ms"] = differences


def _playing_order(frame: pd.DataFrame, owner: str) -> np.ndarray:
    people, hands = frame[owner].array.codes, frame["hand"].to_numpy()
    steps = frame["step"].to_numpy() if "step" in frame else np.zeros(len(frame))
    changes = [np.diff(key) for key in (people, hands, steps)]
    if (np.select([change != 0 for change in changes], changes) >= 0).all():  # most logs need no sorting
        return np.arange(len(frame))
    return np.lexsort([steps, hands, people])


def _as_above(values: np.ndarray) -> np.ndarray:
    return np.append(False, values[1:] == values[:-1])


def _rising(steps: np.ndarray, judged: np.ndarray, people: np.ndarray) -> np.ndarray:
    """The `judged` rows if nearly all rise; or else those of anyone whose times do nothing but rise."""
    rises = judged & (steps > 0)
    if rises.sum() >= max(FEWEST_STEPS, NEARLY_ALL * judged.sum()):
        return rises
    starts = run_starts(people)
    of_each, rises_of_each = (np.add.reduceat(rows, starts, dtype=int) for rows in (judged, rises))
    only_rises = (rises_of_each == of_each) & (of_each >= FEWEST_OF_ONE_PERSON)
    return rises & np.repeat(only_rises, np.diff(starts, append=len(people)))


def _never_restarts(
    steps: np.ndarray, judged: np.ndarray, same_hand: np.ndarray, people: np.ndarray, has_steps: bool
) -> np.ndarray:
    rising = _rising(steps, judged, people)
    at_deals = judged & ~same_hand
    if has_steps:
        is_sure = at_deals.any() and (steps[at_deals] > 0).mean() >= 0.5
    else:  # with two hands each, the second may well be the slower for everyone
        is_sure = at_deals.sum() >= 2 * len(np.unique(people))
    return rising & is_sure


def waiting_times(
    frame: pd.DataFrame, waits: pd.DataFrame, owner: str, assembly: Assembly, ledger: Ledger
) -> np.ndarray:
    """For each action, the time of the hand's waits just before it that ended without an action."""
    # A wait goes to the same person's next row in the file, and a pair's rows may have left that order by now.
    who = "participant" if "participant" in frame else owner
    in_file_order = np.argsort(frame[ROW].to_numpy(), kind="stable")
    frame = frame.iloc[in_file_order]
    rows, at = frame[ROW].to_numpy(), waits[ROW].to_numpy()
    clocks = by_row(assembly, ledger, lambda log: log.program.clocks(log))
    following = np.searchsorted(rows, at).clip(max=len(rows) - 1)
    previous = (following - 1).clip(min=0)
    belongs = (rows[following] > at) & waits["rt_ms"].notna().to_numpy()
    belongs &= frame[who].array.codes[following] == waits[who].array.codes
    belongs &= frame["hand"].to_numpy()[following] == waits["hand"].to_numpy()
    # An action that is timed on the wait's own clock has counted a part of it already, or all of it.
    belongs &= (clocks[at] < 0) | (clocks[at] != clocks[rows[following]])
    shares_clock = (clocks[at] >= 0) & (clocks[at] == clocks[rows[previous]])
    waited = waits["rt_ms"].to_numpy() - np.where(shares_clock, frame["rt_ms"].to_numpy()[previous], 0)
    return np.bincount(in_file_order[following[belongs]], waited[belongs], len(rows))
