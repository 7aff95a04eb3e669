"""What a sweep keeps of its studies: sums for each claim, so that its memory does not grow with their number."""

import math
from typing import Any

import numpy as np

from analysis.stats.basics.describe import share_interval

STUDIES, ESTIMATED, ESTIMATE, SQUARES, TESTED, ABOVE, BELOW, SIGNIFICANT_SIZE = range(8)
EQUIVALENT, INTERVALS, COVERED, ANALYSED, DF, FINISHED, ANY_PRIMARY, TOTALS = range(8, 16)  # only under a plan
CLEAR_EFFECT = 4  # Monte Carlo standard errors from 0


def summed(estimates: np.ndarray, tested: np.ndarray, significant: np.ndarray, more: dict[int, Any]) -> np.ndarray:
    """From arrays of claims by studies to an array of claims by `TOTALS`."""
    known = np.nan_to_num(estimates)
    parts = {
        STUDIES: np.ones_like(known),
        ESTIMATED: ~np.isnan(estimates),
        ESTIMATE: known,
        SQUARES: known**2,
        TESTED: tested,
        ABOVE: significant & (known >= 0),
        BELOW: significant & (known < 0),
        SIGNIFICANT_SIZE: significant * np.abs(known),
    }
    totals = np.zeros((len(estimates), TOTALS))
    for column, values in (parts | more).items():
        totals[:, column] = np.nansum(values, axis=1)
    return totals


def mean_and_sd(totals: np.ndarray) -> tuple[float, float]:
    """Of the estimates."""
    if not (count := totals[ESTIMATED]):
        return np.nan, np.nan
    mean = totals[ESTIMATE] / count
    return mean, math.sqrt(max(totals[SQUARES] - count * mean**2, 0) / (count - 1)) if count > 1 else np.nan


def summary(totals: np.ndarray) -> dict[str, Any]:
    """The columns that every power.csv has."""
    studies, estimated, significant = totals[STUDIES], totals[ESTIMATED], totals[ABOVE] + totals[BELOW]
    row = dict.fromkeys(["power", "ci_low", "ci_high", "difference", "exaggeration", "wrong_sign"], np.nan)
    if estimated or totals[TESTED]:
        row["power"] = significant / studies
        row["ci_low"], row["ci_high"] = share_interval(row["power"], studies)
        row["difference"], sd = mean_and_sd(totals)
        # A ratio to a true difference that cannot be told from 0 would be noise.
        if significant and abs(mean := row["difference"]) * math.sqrt(estimated) > CLEAR_EFFECT * sd:
            row["exaggeration"] = totals[SIGNIFICANT_SIZE] / significant / abs(mean)
            row["wrong_sign"] = totals[BELOW if mean > 0 else ABOVE] / significant
    return row | {"studies": int(studies), "untestable": int(studies - totals[TESTED])}
