"""The columns that a design adds to a log, whether the log is simulated or recorded."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from sim.support.columns import RULE_PREFIX
from sim.support.text_type import TEXT
from sim.target_the_two.design.layout import StudyLayout
from sim.target_the_two.game.rules import STANDARD


def categories(labels: Sequence[str | None]) -> pd.Categorical:
    return pd.Categorical(pd.array(labels, dtype=TEXT))


def _order_names(design: StudyLayout) -> list[str]:
    """Each counterbalanced block goes by its first phase."""
    firsts, names = {block[0] for block in design.blocks}, design.phase_names
    return [" then ".join(names[at] for at in order if names[at] in firsts) for order in design.orders]


def design_columns(
    design: StudyLayout, groups: Sequence[str], phases: np.ndarray, orders: np.ndarray
) -> dict[str, Any]:
    """A value for each hand: the rules that anyone has in place of the standard ones, factors, conditions and order.

    `groups` and `orders` are by participant, and `phases` by participant and hand.
    """
    stages = [(group, stage) for group in design.groups for stage in design.stages(group)]
    by_stage: dict[str, list[Any]] = {}
    for name, usual in asdict(STANDARD).items():
        if set(values := [getattr(stage.rules, name) for _, stage in stages]) != {usual}:
            by_stage[RULE_PREFIX + name] = values
    for name in design.factors or ():
        by_stage[name] = [design.levels(group)[name] for group, _ in stages]
    for name in dict.fromkeys(name for _, stage in stages for name in stage.conditions):
        by_stage[name] = [stage.conditions.get(name) for _, stage in stages]
    at = (pd.Index(list(design.groups)).get_indexer(groups)[:, None] * len(design.phases) + phases).ravel()
    columns = {
        name: (np.array(values) if isinstance(values[0], bool) else categories(values)).take(at)
        for name, values in by_stage.items()
    }
    if design.counterbalance:
        columns["order"] = categories(_order_names(design)).take(orders.repeat(phases.shape[1]))
    return columns
