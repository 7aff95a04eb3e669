"""Practice, habit and fatigue make it matter when a deal or a condition came."""

import numpy as np
import pandas as pd

from analysis.comparing.contrasts import Contrast, Link
from analysis.comparing.messages import Reason
from analysis.comparing.study.matching import Alignment
from analysis.comparing.verdicts.guards.deals import dealt_alike


def guard(contrast: Contrast) -> Reason | None:
    crossing, links = contrast.crossing, dealt_alike(contrast)
    if not contrast.cancels([(link.a, link.b) for link in links if not _has_another_order(contrast, link)]):
        return Reason.OTHER_ORDER
    # A factor such as the block stands for time itself, so practice is its own effect.
    conditions = [
        name
        for name in crossing.within
        if not crossing.study.variables.marks_time(name, list(crossing.factors[name].cat.categories))
    ]
    if not any(link.factor in conditions for link in contrast.links):
        return None
    at_one_time = [(link.a, link.b) for link in links if link.factor not in conditions]
    return None if contrast.cancels([*at_one_time, *_played_together(contrast)]) else Reason.FIXED_ORDER


def _has_another_order(contrast: Contrast, link: Link) -> bool:
    """Conditions within people may repeat the same deals in another order."""
    order_matters = contrast.measure.ordered or link.factor not in contrast.crossing.within
    return order_matters and link.match.alignment is Alignment.DEAL


def _played_together(contrast: Contrast) -> list[tuple[int, int]]:
    """Each two cells of which one mostly fell on hand numbers that the other had too."""
    crossing, rows = contrast.crossing, contrast.crossing.hands.index
    counts = pd.crosstab(crossing.cell[rows], crossing.study.hand_numbers[rows], normalize="index")
    shared = counts.to_numpy() @ (counts.to_numpy() > 0).T
    return [(counts.index[a], counts.index[b]) for a, b in np.argwhere(shared >= 0.5)]
