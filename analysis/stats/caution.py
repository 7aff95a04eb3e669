"""Warnings for the sample sizes at which a test misses its error rate (benchmarks/calibration.py)."""

from analysis.stats.samples import Samples

FEWEST_CALIBRATED, FEW_FOR_RANKS = 6, 10


def caution(test: str, samples: Samples) -> str | None:
    if samples.small_and_unequal and test in ("welch", "gee", "tost", "adjusted", "same_hands_tost"):
        return "with small, unequal groups this test can give over 6% false positives"
    if samples.smaller < FEWEST_CALIBRATED:
        return f"with under {FEWEST_CALIBRATED} in a group, intervals and approximate p-values are rough"
    if test == "same_hands" and samples.small_and_unequal:
        return "with small, unequal groups the interval can be too narrow, though p holds"
    if test == "mann_whitney" and samples.smaller < FEW_FOR_RANKS:
        return "with small groups the interval of the rank-biserial r can be too narrow"
    return None
