"""Put a parsed log in playing order and replay it, leaving out each hand that has a contradiction."""

import numpy as np
import pandas as pd

from analysis.arrays import hand_starts
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.checks import pairs, structure
from analysis.loading.messages import Notice, Outcome
from analysis.loading.options import Options
from analysis.schema import COUNTS
from analysis.scoring.scorer import Replay, Scorer


def replay_hands(
    frame: pd.DataFrame, faulty: np.ndarray, scorer: Scorer, options: Options, ledger: Ledger
) -> tuple[pd.DataFrame, Replay, pd.DataFrame]:
    """The rows that remain, their replay, and the hands that were left out. `faulty` rows contradict themselves."""
    frame = structure.in_playing_order(frame, scorer, ledger)
    starts = hand_starts(frame, scorer.unit)
    structure.check_steps(frame, starts, scorer.unit, ledger)

    dropped = []
    faulty = np.append(faulty, ledger.faulty_rows())
    replay = Replay(pd.DataFrame(columns=[scorer.owner, "group", "hand", "solved"]))
    for first_look in (True, False):
        bad = structure.in_bad_hands(frame, faulty, scorer.unit)
        if bad.any():
            dropped.append(frame[bad])
            ledger.skip(frame[ROW][bad], Outcome.BAD_HAND)
            frame = frame[~bad].reset_index(drop=True)
            starts = hand_starts(frame, scorer.unit)
        if frame.empty:
            replay = Replay(replay.hands.iloc[:0])
            break
        whole = [name for name in ("hand", *COUNTS) if name in frame and frame[name].notna().all()]
        for name in whole:
            frame[name] = frame[name].astype("int64")
        replay = scorer.replay(frame, starts)
        replay.faults += pairs.turn_faults(frame, starts, replay)
        for fault in scorer.other_rules(frame, starts, replay, options.rules) if first_look else ():
            ledger.problem(frame, *fault)
        if not replay.faults:
            break
        for fault in replay.faults:
            shown = (
                frame.assign(legal=frame["legal"] == 1)
                if fault.column == "legal" and frame["legal"].iloc[fault.rows].notna().all()
                else frame
            )
            ledger.problem(shown, *fault)
        faulty = ledger.faulty_rows()
    ledger.notices += replay.notices
    return frame, replay, _skipped_hands(dropped, scorer.owner, options, ledger)


def _skipped_hands(dropped: list[pd.DataFrame], owner: str, options: Options, ledger: Ledger) -> pd.DataFrame:
    """The owner, the group and the number of each hand that has a row among the `dropped`."""
    columns = [owner, "group", "hand"]
    if not dropped:
        return pd.DataFrame([], columns=columns)
    hands = pd.concat([part[columns] for part in dropped]).dropna(subset=[owner, "hand"])
    hands = hands.drop_duplicates([owner, "hand"]).astype({"hand": "int64"})
    if options.skip_bad_hands:
        counts = [f"{group} {count:,}" for group, count in hands["group"].value_counts(sort=False).items()]
        ledger.notice(Notice.SKIPPED_HANDS(count=len(hands), by_group=counts))
    return pd.DataFrame(hands.to_dict("records"), columns=columns)  # with plain text in place of categories
