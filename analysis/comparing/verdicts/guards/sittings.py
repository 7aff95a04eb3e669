"""People who sat together share more than their treatment."""

import numpy as np
import pandas as pd

from analysis.comparing.contrasts import Contrast
from analysis.comparing.messages import Reason
from analysis.messages import Message


def guard(contrast: Contrast) -> Message | None:
    """Withhold the verdict if what sets one sitting apart from another could pass for the effect."""
    crossing = contrast.crossing
    study = contrast.study
    if study.clusters is not None:
        cell = crossing.cell[crossing.hands.index]
        clusters_in_cell = pd.Series(crossing.hands[study.unit].array).groupby(cell).nunique()
        in_used_cells = clusters_in_cell.reindex(np.flatnonzero(contrast.used), fill_value=0)
        if (in_used_cells < 2).any():
            return Reason.ONE_CLUSTER(cluster=study.unit)

    # Sittings may lie within the levels of a factor, such as the study, and not be the unit of the test. What sets them
    # apart then drops out only if the weights sum to 0 within each of those levels.
    weights = contrast.weights.reshape(-1, *crossing.shape)  # [row, first factor, second factor, ...]
    for axis, factor in enumerate(crossing.factors, 1):
        if factor not in crossing.uncounted_sittings:
            continue
        by_level = np.moveaxis(weights, axis, 1).reshape(len(weights), weights.shape[axis], -1)  # [row, level, rest]
        if not np.allclose(by_level.sum(axis=2), 0):
            return Reason.UNCOUNTED_SITTINGS(factor=factor, cluster=crossing.uncounted_sittings[factor])
    return None
