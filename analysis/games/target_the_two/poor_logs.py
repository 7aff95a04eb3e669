"""Score logs that cannot be replayed: those without deals, and those with only counts."""

import numpy as np
import pandas as pd

from analysis.games import Fault, Replay, codes_in
from analysis.games.target_the_two.replay import count_actions, flag_faults, hands_table
from analysis.measures import numbers
from sim.frames import labelled
from sim.target_the_two.rules import ACTIONS, POSITIONS, VIOLATIONS
from sim.target_the_two.tables import DIRECT, PEEK, TARGET


def _flags(values: np.ndarray) -> np.ndarray | pd.api.extensions.ExtensionArray:
    return pd.array(values, "boolean") if np.isnan(values).any() else values.astype(bool)


def from_flags(log: pd.DataFrame, starts: np.ndarray, first: str) -> Replay:
    actions, flag = codes_in(log["action"], ACTIONS), numbers(log, "legal")
    legal = np.where(actions == TARGET, flag == 1, actions != DIRECT)
    is_move = legal & (actions != PEEK)
    before = is_move.cumsum() - is_move
    lengths = np.diff(starts, append=len(log))
    position = (POSITIONS.index(first) + before - np.repeat(before[starts], lengths)) % 2
    violation = np.select([legal, actions == DIRECT], [0, 1 + VIOLATIONS.index("direct")], 1 + position)
    faults = flag_faults(log, np.ones(len(log), bool), position, legal)
    blank = np.flatnonzero(np.isnan(flag) & (actions == TARGET))
    faults.append(Fault(blank, "legal", "without deals, only this flag says whether Target was allowed", "Fill it in."))

    last = starts + lengths - 1
    could_be_solved = (actions[last] == TARGET) & legal[last]
    solved = np.where(could_be_solved, np.nan, 0.0)
    if "solved" in log:
        stated = np.fmax.reduceat(numbers(log, "solved"), starts)
        wrong = last[(stated == 1) & ~could_be_solved]
        problem = "a hand that is marked as solved must end with an allowed exchange with Target"
        faults.append(Fault(wrong, "action", problem, "Add the missing rows, or mark it as unsolved."))
        solved = np.where(np.isnan(stated), solved, stated)
    notes = [
        "The log has no deals, so counts follow its legal flags. Optimal, par, regret and routes cannot be computed."
    ]
    if np.isnan(solved).any():
        notes.append(
            "Without deals, completion cannot be computed. Mean moves takes every hand that ends with an "
            "allowed exchange with Target as solved; the others are unfinished."
        )
    scores = {"solved": _flags(solved), **count_actions(actions, violation, starts)}
    return Replay(
        hands_table(log, starts, scores, first),
        {"position": labelled(position, POSITIONS), "legal": legal},
        lambda: {"violation": labelled(violation - 1, VIOLATIONS)},
        [fault for fault in faults if len(fault.rows)],
        notes,
    )


def from_counts(log: pd.DataFrame, first: str) -> Replay:
    scores = {name: log[name].to_numpy() for name in ("moves", "passes", "violations") if name in log}
    solved = numbers(log, "solved") if "solved" in log else np.full(len(log), np.nan)
    hands = hands_table(log, np.arange(len(log)), {**scores, "solved": _flags(solved)}, first)
    moves = numbers(hands, "moves")
    faults = [
        Fault(
            np.flatnonzero(numbers(hands, "passes") > moves),
            "passes",
            "more passes than moves",
            "Count each pass as a move too.",
        ),
        Fault(
            np.flatnonzero((solved != 0) & (moves < np.fmax(numbers(hands, "optimal"), 1))),
            "moves",
            "too few moves to solve the hand",
            "Correct the count, or mark the hand as unfinished in a `solved` column.",
        ),
    ]
    lacking = [name for name in ("passes", "violations") if name not in log]
    lacking += ["regret", "routes"] + ([] if "deal" in log else ["optimal", "par"])
    notes = [f"The log has only counts for each hand. These cannot be computed: {', '.join(lacking)}."]
    if unknown := np.isnan(solved).sum():
        notes.append(
            f"The log does not say whether {unknown:,} hands were solved. Mean moves takes them as solved, "
            "and completion cannot be computed."
        )
    for name in ("passes", "violations"):
        if name in log and (blank := log[name].isna().sum()):
            notes.append(f"{blank:,} hands have no count of {name}, and are left out of that rate.")
    return Replay(hands, faults=[fault for fault in faults if len(fault.rows)], notes=notes)
