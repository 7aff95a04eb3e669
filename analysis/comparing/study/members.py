"""Each person's own play, in a study of pairs. It describes them; every test counts their pair."""

import numpy as np
import pandas as pd

from analysis.arrays import numbers, ratio
from analysis.loading.reading import Reading
from analysis.schema import PAIR, has_actions
from sim.support.frames import as_text


def members_table(reading: Reading, seats: pd.DataFrame, hands: pd.DataFrame) -> pd.DataFrame:
    """A row for each person in `seats`, over some of the reading's `hands`. Moves and regret belong to the pair."""
    groups = hands[[PAIR, "group"]].drop_duplicates()
    counts = hands.groupby(PAIR).size().rename("hands").reset_index()
    by_person = seats.merge(groups).merge(counts).groupby("participant", sort=False)
    table = by_person.agg(group=("group", "last"), pair=(PAIR, "last"), hands=("hands", "sum"))
    if has_actions(reading.frame):
        table = table.join(_own_play(reading, hands))
    return table.reset_index()


def _own_play(reading: Reading, hands: pd.DataFrame) -> pd.DataFrame:
    """Each person's place and rates. If anyone played both places, the rates are also given for each place."""
    log = reading.frame.assign(**reading.replay.columns)
    log = log[np.repeat(reading.hands.index.isin(hands.index), reading.lengths)]
    is_legal = numbers(log, "legal") == 1
    actions = as_text(log[["participant", "position"]]).assign(
        own_moves=is_legal & (log["action"] != "peek"),
        passes=log["action"] == "pass",
        violations=~is_legal,
        seconds=numbers(log, "rt_ms") / 1000 if "rt_ms" in log else np.nan,
    )
    table = _rates(actions)
    places = actions.groupby("participant")["position"]
    table.insert(0, "place", places.first().where(places.nunique() == 1, "both"))
    if (table["place"] == "both").any():
        for place, at_place in actions.groupby("position"):
            table = table.join(_rates(at_place).add_suffix(f"_at_{place}"))
    return table


def _rates(actions: pd.DataFrame) -> pd.DataFrame:
    sums = actions.groupby("participant")[["own_moves", "passes", "violations", "seconds"]].sum(min_count=1)
    moves, passes, violations, seconds = sums.to_numpy(float).T
    return sums.drop(columns="seconds").assign(
        pass_rate=ratio(passes, moves),
        violation_rate=ratio(violations, moves + violations),
        seconds_per_move=ratio(seconds, moves),
    )
