"""People who sat together share more than their treatment."""

import numpy as np
import pandas as pd

from analysis.comparing.contrasts import Contrast
from analysis.comparing.messages import Reason
from analysis.messages import Message


def guard(contrast: Contrast) -> Message | None:
    crossing, study = contrast.crossing, contrast.study
    if study.clusters is not None:
        hands = crossing.hands
        clusters = pd.Series(hands[study.unit].array).groupby(crossing.cell[hands.index]).nunique()
        if (clusters.reindex(np.flatnonzero(contrast.used), fill_value=0) < 2).any():
            return Reason.ONE_CLUSTER(cluster=study.unit)
    # What sets a sitting apart drops out only if the weights sum to 0 within its study, or its training.
    rows = contrast.weights.reshape(-1, *crossing.shape)
    for axis, factor in enumerate(crossing.factors, 1):
        by_level = np.moveaxis(rows, axis, 1).reshape(len(rows), rows.shape[axis], -1).sum(axis=2)
        if factor in crossing.uncounted_sittings and not np.allclose(by_level, 0):
            return Reason.UNCOUNTED_SITTINGS(factor=factor, cluster=crossing.uncounted_sittings[factor])
    return None
