"""Which route each group takes, deal by deal."""

import pandas as pd

from analysis.arrays import codes_in
from analysis.comparing.comparison import Comparison
from analysis.stats.describe import clustered_share
from sim.target_the_two.tables import tables

MOST_DEALS = 30
ROUTES_EXPLAINED = (
    "With 3♣ or 4♣ in Target there are two routes. In 422, Color lays 2♣ and Number then lays 2♥. In 442, Number "
    "first lays the heart of Target’s number, and Color then lays 2♥."
)


def routes_by_deal(result: Comparison) -> pd.DataFrame:
    """Each group's share of 422 on the deals that all groups played, ordered by the `perfect` player's share.

    Where those deals are many, all with the same perfect share are one row, and its `deal` is empty.
    """
    game, hands = tables(result.reading.rules.value), result.compared.dropna(subset="route")
    hands = hands.assign(perfect=game.chance_422[codes_in(hands["deal"], game.rules.deals)])
    hands = hands[hands.groupby("deal")["group"].transform("nunique") == len(result.groups)]
    if hands["deal"].nunique() > MOST_DEALS:
        hands["deal"] = ""
    rows = [
        (*keys, *clustered_share(taken["route"] == "422", taken[result.unit]))
        for keys, taken in hands.groupby(["perfect", "deal", "group"])
    ]
    return pd.DataFrame(rows, columns=["perfect", "deal", "group", "share", "low", "high"])
