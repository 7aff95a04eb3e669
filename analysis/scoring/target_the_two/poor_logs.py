"""Score logs that cannot be replayed: those without deals, and those with only counts."""

import numpy as np
import pandas as pd

from analysis.arrays import codes_in, numbers
from analysis.schema import COUNTS
from analysis.scoring.messages import ReplayNotice, RuleFault
from analysis.scoring.scorer import Fault, Replay
from analysis.scoring.target_the_two.openings import rules_in
from analysis.scoring.target_the_two.replay import flag_faults, hands_table
from analysis.scoring.target_the_two.situations import of_the_sequence
from analysis.scoring.target_the_two.walk import count_kinds, named_counts
from sim.support.frames import labelled
from sim.target_the_two.game.rules import ACTIONS, POSITIONS, VIOLATIONS
from sim.target_the_two.game.tables import DIRECT, PEEK, TARGET


def _flags(values: np.ndarray) -> np.ndarray | pd.api.extensions.ExtensionArray:
    return pd.array(values, "boolean") if np.isnan(values).any() else values.astype(bool)


def from_flags(log: pd.DataFrame, starts: np.ndarray, owner: str) -> Replay:
    actions, flag = codes_in(log["action"], ACTIONS), numbers(log, "legal")
    legal = np.where(actions == TARGET, flag == 1, actions != DIRECT)
    is_move = legal & (actions != PEEK)
    before = is_move.cumsum() - is_move
    lengths = np.diff(starts, append=len(log))
    variants, variant = rules_in(log.iloc[starts])
    first = np.array([POSITIONS.index(rules.first) for rules in variants])[variant]
    position = (before + np.repeat(first - before[starts], lengths)) % 2
    violation = np.select([legal, actions == DIRECT], [0, 1 + VIOLATIONS.index("direct")], 1 + position)
    faults = flag_faults(log, np.ones(len(log), bool), position, legal)
    blank = np.flatnonzero(np.isnan(flag) & (actions == TARGET))
    faults.append(Fault(blank, "legal", RuleFault.NO_FLAG()))

    last = starts + lengths - 1
    could_be_solved = (actions[last] == TARGET) & legal[last]
    solved = np.where(could_be_solved, np.nan, 0.0)
    if "solved" in log:
        stated = np.fmax.reduceat(numbers(log, "solved"), starts)
        wrong = last[(stated == 1) & ~could_be_solved]
        faults.append(Fault(wrong, "action", RuleFault.NOT_SOLVED()))
        solved = np.where(np.isnan(stated), solved, stated)
    notices = [ReplayNotice.NO_DEALS()]
    if np.isnan(solved).any():
        notices.append(ReplayNotice.SOLVED_BY_LAST_ACTION())
    scores = {"solved": _flags(solved), **named_counts(count_kinds(actions, violation, starts))}
    return Replay(
        hands_table(log, starts, owner, scores),
        {"position": labelled(position, POSITIONS), "legal": legal},
        lambda: {"violation": labelled(violation - 1, VIOLATIONS)},
        [fault for fault in faults if len(fault.rows)],
        notices,
        lambda: of_the_sequence(actions, legal, starts),
    )


def from_counts(log: pd.DataFrame, owner: str) -> Replay:
    scores = {name: log[name].to_numpy() for name in COUNTS if name in log}
    solved = numbers(log, "solved") if "solved" in log else np.full(len(log), np.nan)
    solved = np.where(np.isnan(solved) & (scores["moves"] == 0), 0.0, solved)  # no hand is dealt solved
    hands = hands_table(log, np.arange(len(log)), owner, {**scores, "solved": _flags(solved)})
    moves = numbers(hands, "moves")
    too_few = (solved != 0) & (moves < np.fmax(numbers(hands, "optimal"), 1))
    faults = [
        Fault(np.flatnonzero(numbers(hands, "passes") > moves), "passes", RuleFault.TOO_MANY_PASSES()),
        Fault(np.flatnonzero(too_few), "moves", RuleFault.TOO_FEW_MOVES()),
    ]
    lacking = [name for name in ("passes", "violations") if name not in log] + ["regret", "routes"]
    if "deal" not in log:
        lacking += ["optimal", "par"]
    notices = [ReplayNotice.ONLY_COUNTS(names=lacking)]
    if unknown := np.isnan(solved).sum():
        notices.append(ReplayNotice.TAKEN_AS_SOLVED(count=unknown))
    for name in ("passes", "violations"):
        if name in log and (blank := log[name].isna().sum()):
            notices.append(ReplayNotice.NO_COUNT(count=blank, name=name))
    return Replay(hands, faults=[fault for fault in faults if len(fault.rows)], notices=notices)
