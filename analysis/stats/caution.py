"""Warnings for the sample sizes at which a test misses its error rate (benchmarks/calibration.py)."""

from analysis.stats.samples import Samples

CAUTION = "caution: "
FEWEST_CALIBRATED, FEW_FOR_RANKS, SMALL, UNEQUAL = 6, 10, 30, 1.5


def caution(test: str, samples: Samples) -> str | None:
    larger = max(len(samples.a), len(samples.b))
    if samples.smaller < SMALL and larger >= UNEQUAL * samples.smaller:
        if test in ("welch", "gee", "tost", "adjusted"):
            return f"{CAUTION}with small, unequal groups this check can give over 6% false positives"
        if test == "permutation":
            return f"{CAUTION}with small, unequal groups the bootstrap interval can be too narrow, though p holds"
    if samples.smaller < FEWEST_CALIBRATED:
        return f"{CAUTION}with under {FEWEST_CALIBRATED} in a group, intervals and approximate p-values are rough"
    if test == "mann_whitney" and samples.smaller < FEW_FOR_RANKS:
        return f"{CAUTION}with small groups the interval of the rank-biserial r can be too narrow"
    return None
