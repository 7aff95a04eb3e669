"""Practice, habit and fatigue make it matter when a deal or a condition came."""

import numpy as np
import pandas as pd

from analysis.comparing.contrasts import Contrast, Link
from analysis.comparing.messages import Reason
from analysis.comparing.study.matching import Alignment
from analysis.comparing.verdicts.guards.deals import dealt_alike
from analysis.messages import Message


def guard(contrast: Contrast) -> Reason | Message | None:
    """Withhold the verdict if the cells met the deals in different orders, or all played the conditions in one."""
    crossing = contrast.crossing
    links = dealt_alike(contrast)
    in_same_order = [(link.a, link.b) for link in links if not _has_another_order(contrast, link)]
    if not contrast.cancels(in_same_order):
        return Reason.OTHER_ORDER

    # A factor such as the block stands for time itself, so practice is its own effect. The others are conditions.
    conditions = []
    for name in crossing.within:
        levels = list(crossing.factors[name].cat.categories)
        if not crossing.study.variables.marks_time(name, levels):
            conditions.append(name)
    if not any(link.factor in conditions for link in contrast.links):
        return None
    in_same_condition = [(link.a, link.b) for link in links if link.factor not in conditions]
    if contrast.cancels(in_same_condition + _played_together(contrast)):
        return None
    return Reason.FIXED_ORDER(factor=next(link.factor for link in contrast.links if link.factor in conditions))


def _has_another_order(contrast: Contrast, link: Link) -> bool:
    """Say whether two cells had the same deals in different orders, where that matters.

    Conditions within people may repeat the deals in another order, unless the measure itself depends on the order.
    """
    order_matters = contrast.measure.ordered or link.factor not in contrast.crossing.within
    return order_matters and link.match.alignment is Alignment.DEAL


def _played_together(contrast: Contrast) -> list[tuple[int, int]]:
    """List the pairs of cells in which at least half of one's hands fell on hand numbers that the other had too."""
    crossing = contrast.crossing
    rows = crossing.hands.index
    table = pd.crosstab(crossing.cell[rows], crossing.study.hand_numbers[rows], normalize="index")
    shares = table.to_numpy()  # [cell, hand number]
    overlap = shares @ (shares > 0).T  # [cell, other cell]
    return [(table.index[a], table.index[b]) for a, b in np.argwhere(overlap >= 0.5)]
