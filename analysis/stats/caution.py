"""Warnings for the sample sizes at which a test misses its error rate (benchmarks/calibration.py)."""

from analysis.stats.samples import Samples

CAUTION = "caution: "


def caution(test: str, samples: Samples) -> str | None:
    return None
