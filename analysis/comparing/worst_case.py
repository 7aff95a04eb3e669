"""What unfinished hands and people who left could hide, if they were as unfavourable to a claim as they can be."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.arrays import numbers, ratio
from analysis.comparing.measures import Measure
from analysis.stats.means import welch_p
from analysis.stats.resampling import permutation_p
from analysis.stats.samples import ALPHA, Samples


def completion_differs(shares: Samples, seed: int) -> bool:
    """By either test: with a handful of people, no relabelling could show it."""
    return shares.smaller > 1 and (welch_p(shares) < ALPHA or permutation_p(shares, seed) < ALPHA)


class HandBounds(NamedTuple):
    """For each hand: the least and the most that its numerator could have been, and its denominator."""

    low: np.ndarray
    high: np.ndarray
    bottom: np.ndarray
    is_open: np.ndarray  # the hand is unfinished, and its value therefore unknown


def hand_bounds(measure: Measure, hands: pd.DataFrame) -> HandBounds | None:
    """An unfinished hand would have counted at least what it had reached, and at most the most of any hand.

    None for a measure that has no value in a single hand.
    """
    if (fraction := measure.fraction or measure.stands_for) is None:
        return None
    given = fraction(hands)
    top, bottom = (part.astype(float) for part in np.broadcast_arrays(*given))
    values, unfinished = ratio(top, bottom), numbers(hands, "solved") == 0
    is_count_per_hand = measure.kind == "count" and np.isscalar(given[1])  # it grows for as long as a hand lasts
    is_open = unfinished & (np.isnan(top + bottom) | is_count_per_hand)
    # A deal on which no solved hand has a value, as one with a single route, would not have given one.
    solved = pd.DataFrame({"all": ~unfinished, "counting": ~unfinished & ~np.isnan(values)})
    on_deal = solved.groupby(pd.factorize(hands["deal"])[0]).transform("any")
    is_open &= (on_deal["counting"] | ~on_deal["all"]).to_numpy()
    if np.isnan(values).all() or not is_open.any():
        return HandBounds(top, top, bottom, np.zeros(len(top), bool))
    low = np.where(is_open, np.fmax(top, np.nanmin(values)), top)
    most = max(np.nanmax(values), low[is_open].max())
    return HandBounds(low, np.where(is_open, most, top), np.where(is_open, 1.0, bottom), is_open)


def without_the_highest(scores: np.ndarray, cell: np.ndarray, started: np.ndarray) -> np.ndarray:
    """Who is left once every cell has lost as large a share of those who `started` as the cell that lost most.

    Each loses its highest `scores`, so the result is Lee's bound (2009, Review of Economic Studies 76, 1071-1102).
    """
    kept = ~np.isnan(scores) & (cell >= 0)
    least = (np.bincount(cell[kept], minlength=len(started)) / started).min()
    for at, size in enumerate(started):
        members = np.flatnonzero(kept & (cell == at))
        kept[members[np.argsort(scores[members])][round(least * size) :]] = False
    return kept
