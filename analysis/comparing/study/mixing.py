"""People differ in their training, and in the study that they come from.

Groups that hold these in unequal shares could differ by that alone, so like is compared with like.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.comparing.messages import Caveat
from analysis.comparing.study.plan import Plan
from analysis.comparing.study.selection import MOST_GROUPS, default_hands
from analysis.comparing.study.variables import TRAINED_ON, Variables
from analysis.schema import NO_TRAINING, STUDY
from sim.support.text_type import TEXT

NEARLY_ALL, LOPSIDED = 0.9, 0.15  # a share of a group, and a gap between two shares
ADDED = {TRAINED_ON: Caveat.TRAINING_ADDED, STUDY: Caveat.STUDY_ADDED}


def studies_of(variables: Variables) -> pd.Series | None:
    """For each hand, its study, where the log joins several."""
    if STUDY not in variables.reading.carried:
        return None
    labels = variables.labels(STUDY).astype(TEXT).fillna("")
    return labels if 1 < labels.nunique() <= MOST_GROUPS else None


def is_lopsided(first: np.ndarray, second: np.ndarray) -> bool:
    """Two groups both had both trainings, but in such unequal shares that any measure could differ by that alone."""
    if len(shared := set(first) & set(second) - {NO_TRAINING}) < 2:
        return False
    shares = np.array([[np.mean(labels == training) for training in shared] for labels in (first, second)])
    is_assigned = shares.sum(axis=1).min() >= NEARLY_ALL  # random deals favour a route for only some people
    return bool(is_assigned and np.ptp(shares, axis=0).max() >= LOPSIDED)


def any_lopsided(training: pd.Series, cells: Sequence[pd.Series]) -> bool:
    """Both have a row for each person, and `cells` has each factor."""
    by_cell = [labels.to_numpy() for _, labels in training.groupby(list(cells), observed=True)]
    return any(is_lopsided(*two) for two in combinations(by_cell, 2))


def with_added_factors(plan: Plan, variables: Variables, of_a_route: bool) -> Plan:
    """Make the training and the study factors of an ANOVA, where it needs them and each cell keeps two people."""
    if not plan.between or plan.by or plan.method:
        return plan
    hands, between = variables.reading.hands, list(plan.between)
    people = hands[default_hands(hands)].drop_duplicates("participant").index

    def cells() -> list[pd.Series]:
        return [variables.labels(name)[people].cat.remove_unused_categories() for name in between]

    def add_if_possible(name: str) -> None:
        labels = variables.labels(name)[people].astype(TEXT)
        counts = pd.crosstab(cells(), labels)
        if counts.shape[1] > 1 and (counts >= 2).all(axis=None) and not labels.hasnans:
            between.append(name)
            variables.caveats.append(ADDED[name]())

    if TRAINED_ON not in between and variables.has_training:
        shares = pd.crosstab(cells(), variables.training[people], normalize="index")
        is_unequal = (shares.max() - shares.min()).max() > 1e-9
        if is_unequal if of_a_route else any_lopsided(variables.training[people], cells()):
            add_if_possible(TRAINED_ON)
    if STUDY not in plan.columns and studies_of(variables) is not None:
        add_if_possible(STUDY)
    return plan.model_copy(update={"between": between})
