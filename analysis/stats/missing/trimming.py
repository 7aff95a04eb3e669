"""Lee's bound: the least that an effect can be, whoever the people were who gave no value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special


class Side(NamedTuple):
    """One group of a comparison. The effect is the sum of all sides' mean scores."""

    scores: np.ndarray  # of those who gave one
    owners: np.ndarray  # for each score, its person or cluster
    share: float  # of those who started, the share that did not go missing
    started: float


def without_the_highest(scores: np.ndarray, share: float) -> np.ndarray:
    """Which scores are among the lowest `share` of them."""
    kept = np.zeros(len(scores), bool)
    kept[np.argsort(scores)[: round(share * len(scores))]] = True
    return kept


def lee_p(comparisons: Sequence[Sequence[Side]]) -> float:
    """The two-sided p of the lowest effect that is possible, or 1 if that is not above 0.

    In each comparison, every side loses its highest scores until it has lost as large a share as the side that lost
    most. The error is that of Lee (2009, Review of Economic Studies 76, 1071-1102, proposition 3). It has the variance
    of the winsorised scores, and a further part because the share to trim is itself an estimate.
    """
    bound, variances, df = 0.0, list[float](), list[float]()
    for sides in comparisons:
        thinnest, reaches = min(sides, key=lambda side: side.share), []
        for side in sides:
            kept = without_the_highest(side.scores, thinnest.share / side.share if side.share else 0)
            if (owners := len(np.unique(side.owners[kept]))) < 2:
                return 1.0
            mean, cut = side.scores[kept].mean(), side.scores[kept].max()
            winsorised = np.minimum(side.scores, cut)
            by_owner = np.bincount(np.unique(side.owners, return_inverse=True)[1], winsorised - winsorised.mean())
            bound += mean
            variances.append(by_owner @ by_owner / kept.sum() ** 2 * owners / (owners - 1))
            df.append(owners - 1)
            if not kept.all():
                reaches.append(cut - mean)
                variances[-1] += reaches[-1] ** 2 * _variance_of_log_share(side)
        variances.append(sum(reaches) ** 2 * _variance_of_log_share(thinnest))
        df.append(np.inf)
    if bound <= 1e-12:
        return 1.0
    if not (variance := sum(variances)) > 1e-24:
        return 0.0
    return float(2 * special.stdtr(variance**2 / (np.square(variances) / df).sum(), -bound / np.sqrt(variance)))


def _variance_of_log_share(side: Side) -> float:
    return (1 - side.share) / (side.share * side.started)
