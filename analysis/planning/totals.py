"""What a sweep keeps of its studies, and the columns of power.csv that follow from that.

It keeps only sums for each claim, so that its memory does not grow with the number of studies.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.stats.basics.describe import share_interval

# The places in an array of totals. Each is a count of studies, or a sum over them.
STUDIES = 0
ESTIMATED = 1  # the studies that gave an estimate
ESTIMATE = 2
SQUARES = 3  # of the estimates
TESTED = 4  # the studies that gave a p
ABOVE = 5  # the significant studies whose estimate is not negative
BELOW = 6  # the other significant studies
SIGNIFICANT_SIZE = 7  # the absolute estimates of the significant studies
EQUIVALENT = 8  # the studies that showed the effect to be within its bound
INTERVALS = 9  # the studies that gave an interval, where the truth is known
COVERED = 10  # those whose interval held the truth
ANALYSED = 11  # the units that were tested
DF = 12  # the tests' degrees of freedom
FINISHED = 13  # the shares of people who played every hand
ANY_PRIMARY = 14  # the studies in which at least one primary claim was significant
ALL_PRIMARY = 15  # those in which every primary claim was found
RECRUITED = 16  # the shares of the largest size that the studies had when they stopped
TOTALS = 17

CLEAR_EFFECT = 4  # Monte Carlo standard errors from 0


@dataclass
class Simulated:
    """All that was simulated for one combination of settings. The totals are [claim, total].

    Where a kind of study was not simulated, its totals are 0, and the columns that rest on it come out empty.
    """

    own: np.ndarray  # of the design's studies
    null: np.ndarray  # of the studies without its treatments
    large: np.ndarray  # of the large cohorts that give the true effects
    remains: np.ndarray  # for each claim, whether its effect is there without the treatments too

    @classmethod
    def alone(cls, own: np.ndarray) -> "Simulated":
        return cls(own, np.zeros_like(own), np.zeros_like(own), np.zeros(len(own), bool))

    @classmethod
    def with_known(cls, own: np.ndarray, null: np.ndarray, truth: Sequence[float]) -> "Simulated":
        """The true effects are known exactly, as if two large cohorts had both given just those."""
        large = np.zeros_like(own)
        large[:, ESTIMATED], large[:, ESTIMATE], large[:, SQUARES] = 2, 2 * np.array(truth), 2 * np.square(truth)
        return cls(own, null, large, np.zeros(len(own), bool))


def share(count: float, among: float) -> float:
    return count / among if among else np.nan


def significant(totals: np.ndarray) -> float:
    return float(totals[ABOVE] + totals[BELOW])


def mean_and_sd(totals: np.ndarray) -> tuple[float, float]:
    """The mean and the standard deviation of the studies' estimates."""
    count = totals[ESTIMATED]
    mean = share(totals[ESTIMATE], count)
    if count < 2:
        return mean, np.nan
    return mean, math.sqrt(max(totals[SQUARES] - count * mean**2, 0) / (count - 1))


def power_columns(totals: np.ndarray) -> dict[str, float]:
    """Power with its interval, and Gelman and Carlin's (2014) errors of size and of sign."""
    studies, found = totals[STUDIES], significant(totals)
    row = dict.fromkeys(["power", "ci_low", "ci_high", "difference", "exaggeration", "wrong_sign"], np.nan)
    row["studies"] = int(studies)
    row["untestable"] = int(studies - totals[TESTED])
    if not totals[ESTIMATED] and not totals[TESTED]:
        return row
    mean, sd = mean_and_sd(totals)
    row["power"] = found / studies
    row["ci_low"], row["ci_high"] = share_interval(row["power"], studies)
    row["difference"] = mean
    # A ratio to a true difference that cannot be told from 0 would be noise.
    if found and abs(mean) * math.sqrt(totals[ESTIMATED]) > CLEAR_EFFECT * sd:
        row["exaggeration"] = totals[SIGNIFICANT_SIZE] / found / abs(mean)
        row["wrong_sign"] = totals[BELOW if mean > 0 else ABOVE] / found
    return row


def false_positive_columns(null: np.ndarray, effect_remains: bool) -> dict[str, float]:
    rate = low = high = np.nan
    if null[TESTED] and not effect_remains:
        rate = significant(null) / null[STUDIES]
        low, high = share_interval(rate, null[STUDIES])
    return {"false_positive_rate": rate, "false_positive_low": low, "false_positive_high": high}


def accuracy_columns(own: np.ndarray, large: np.ndarray) -> dict[str, float]:
    """How the studies' estimates stand to the true effect. The errors are Monte Carlo standard errors."""
    mean, sd = mean_and_sd(own)
    truth, sd_of_truth = mean_and_sd(large)
    truth_error = sd_of_truth / math.sqrt(max(large[ESTIMATED], 1))
    return {
        "truth": truth,
        "truth_error": truth_error,
        "bias": mean - truth,
        "bias_error": math.hypot(truth_error, sd / math.sqrt(max(own[ESTIMATED], 1))),
        "coverage": share(own[COVERED], own[INTERVALS]),
    }
