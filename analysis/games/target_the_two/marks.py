"""The four marks of a routine that Cohen and Bacdayan (1994) looked for, as measures over practice."""

import numpy as np

from analysis.comparing.measures import Measure, if_solved, mean_of
from analysis.comparing.methods.groups.curves import TIME
from analysis.comparing.study.variables import row_finder
from analysis.games.target_the_two.details import with_details
from analysis.games.target_the_two.measures import MEASURES
from analysis.games.target_the_two.sequences import spelled
from analysis.loading.reading import Reading
from analysis.schema import LogKind

RECENT_HANDS = 5


def marks(reading: Reading) -> dict[str, Measure]:
    """By each one's heading."""
    worse = Measure("Takes the worse route", mean_of("took_worse_route"), "share")
    return {
        "More reliable?": MEASURES["regret"],
        "Faster?": TIME,
        "More repetitive?": _repeats(reading),
        "At times worse than it could be?": with_details(worse)(reading),
    }


def _repeats(reading: Reading) -> Measure:
    """Against a fixed number of hands, since against all earlier ones the share would rise by itself."""
    repeated, find = np.full(len(reading.hands), np.nan), row_finder(reading)
    if reading.kind is not LogKind.COUNTS:
        letters = spelled(reading)
        by_owner = letters.groupby(reading.hands[reading.owner])
        earlier = [by_owner.shift(lag) for lag in range(1, RECENT_HANDS + 1)]
        repeated = np.where(earlier[-1].isna(), np.nan, np.any([letters == other for other in earlier], axis=0))
    label = f"Repeats one of the last {RECENT_HANDS} hands"
    return Measure(label, lambda hands: (repeated[find(hands)], if_solved(hands)), "share")
