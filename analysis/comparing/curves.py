"""Means with their intervals, by group and by hand: the numbers behind the figures."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.arrays import numbers
from analysis.comparing.comparison import Comparison
from analysis.comparing.measures import Measure, Units
from analysis.stats.describe import mean_intervals

TIME = Measure("Seconds per move", lambda hands: (numbers(hands, "seconds"), numbers(hands, "moves")), "count")
_LIMITS = {"share": (0, 1), "count": (0, np.inf), "other": (-np.inf, np.inf)}


def group_means(values: pd.DataFrame, name: str, measure: Measure, along: Sequence[str] = ()) -> pd.DataFrame:
    """The `mean` of the column `name`, with a t interval from `low` to `high` that stays within the possible."""
    table = mean_intervals(values, name, ["group", *along])
    table[["low", "high"]] = table[["low", "high"]].clip(*_LIMITS[measure.kind])
    return table


def means_by_hand(result: Comparison, measure: Measure) -> pd.DataFrame:
    """Over all phases."""
    units = Units(result.hands[result.selection.included], [result.game.unit, "group", "hand"])
    values = result.by_cluster(units.labels.assign(value=units.values(measure)), ["hand"])
    return group_means(values, "value", measure, ["hand"])


def par_by_hand(result: Comparison) -> pd.DataFrame:
    """A column for each group; empty where the log has no par."""
    hands = result.hands[result.selection.included]
    if "par" not in hands or hands["par"].isna().all():
        return pd.DataFrame()
    return hands.groupby(["hand", "group"])["par"].mean().unstack()
