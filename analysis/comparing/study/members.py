"""Each person's own play, in a study of pairs. It describes them; every test counts their pair."""

import numpy as np
import pandas as pd

from analysis.arrays import hand_starts, numbers, ratio
from analysis.loading.reading import Reading
from analysis.schema import MEMBER, PAIR, has_actions
from sim.support.frames import as_text


def members_table(reading: Reading, hands: pd.DataFrame) -> pd.DataFrame:
    """A row for each person, over some of the reading's `hands`. Moves and regret belong to the pair."""
    assert reading.pairing is not None
    seats = reading.pairing.seats.merge(hands[[PAIR, "group"]].drop_duplicates())
    by_person = seats.merge(hands.groupby(PAIR).size().rename("hands").reset_index()).groupby(MEMBER, sort=False)
    table = by_person.agg(group=("group", "last"), pair=(PAIR, "last"), hands=("hands", "sum"))
    if has_actions(reading.frame):
        table = table.join(_own_play(reading, hands))
    people = reading.pairing.people.rename(columns=lambda name: f"{name}_original" if name in table else name)
    return table.join(people).reset_index()


def _own_play(reading: Reading, hands: pd.DataFrame) -> pd.DataFrame:
    log = reading.frame.assign(**reading.replay.columns)
    lengths = np.diff(hand_starts(log, "participant"), append=len(log))
    log = log[np.repeat(reading.hands.index.isin(hands.index), lengths)]
    is_legal = numbers(log, "legal") == 1
    rows = as_text(log[[MEMBER, *(["position"] if "position" in log else [])]]).assign(
        own_moves=is_legal & (log["action"] != "peek"),
        passes=log["action"] == "pass",
        violations=~is_legal,
        seconds=numbers(log, "rt_ms") / 1000 if "rt_ms" in log else np.nan,
    )

    def rates(rows: pd.DataFrame) -> pd.DataFrame:
        sums = rows.groupby(MEMBER)[["own_moves", "passes", "violations", "seconds"]].sum(min_count=1)
        moves, passes, violations, seconds = sums.to_numpy(float).T
        return sums.drop(columns="seconds").assign(
            pass_rate=ratio(passes, moves),
            violation_rate=ratio(violations, moves + violations),
            seconds_per_move=ratio(seconds, moves),
        )

    table = rates(rows)
    if "position" not in rows:
        return table
    places = rows.groupby(MEMBER)["position"]
    table.insert(0, "place", places.first().where(places.nunique() == 1, "both"))
    for place, own in rows.groupby("position") if (table["place"] == "both").any() else ():
        table = table.join(rates(own).add_suffix(f"_at_{place}"))
    return table
