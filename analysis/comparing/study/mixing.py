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
    shared = (set(first) & set(second)) - {NO_TRAINING}
    if len(shared) < 2:
        return False
    shares = np.array([[np.mean(labels == training) for training in shared] for labels in (first, second)])
    is_assigned = shares.sum(axis=1).min() >= NEARLY_ALL  # random deals favour a route for only some people
    return bool(is_assigned and np.ptp(shares, axis=0).max() >= LOPSIDED)


def any_lopsided(training: pd.Series, cells: Sequence[pd.Series]) -> bool:
    """Both have a row for each person, and `cells` has each factor."""
    by_cell = [labels.to_numpy() for _, labels in training.groupby(list(cells), observed=True)]
    return any(is_lopsided(*two) for two in combinations(by_cell, 2))


def with_training(plan: Plan, variables: Variables, of_a_route: bool) -> Plan:
    """Make the training a factor of an ANOVA whose cells hold it in unequal shares."""
    if not _takes_factors(plan) or TRAINED_ON in plan.factors or not variables.has_training:
        return plan
    cells = _by_owner(variables, plan.between or ())
    training = variables.training[cells[0].index]
    if of_a_route:  # a measure of the routes follows the training so closely that any inequality matters
        shares = pd.crosstab(cells, training, normalize="index")
        is_needed = (shares.max() - shares.min()).max() > 1e-9
    else:
        is_needed = any_lopsided(training, cells)
    return _with_factor(plan, variables, TRAINED_ON) if is_needed else plan


def with_study(plan: Plan, variables: Variables) -> Plan:
    """Make the study a factor of an ANOVA."""
    if not _takes_factors(plan) or STUDY in plan.columns or studies_of(variables) is None:
        return plan
    return _with_factor(plan, variables, STUDY)


def _takes_factors(plan: Plan) -> bool:
    return bool(plan.between) and not plan.by and not plan.method


def _by_owner(variables: Variables, names: Sequence[str]) -> list[pd.Series]:
    """The columns `names` at each owner's first compared hand."""
    hands = variables.reading.hands
    people = hands[default_hands(hands)].drop_duplicates(variables.reading.owner).index
    return [variables.labels(name)[people].cat.remove_unused_categories() for name in names]


def _with_factor(plan: Plan, variables: Variables, name: str) -> Plan:
    """Only if each cell keeps two people. Otherwise, effects that could come from the factor get no verdict."""
    between = [*(plan.between or ()), name]
    *cells, labels = _by_owner(variables, between)
    counts = pd.crosstab(cells, labels)
    if counts.shape[1] < 2 or (counts < 2).any(axis=None) or labels.hasnans:
        return plan
    variables.caveats.append(ADDED[name](owner=variables.reading.owner))
    return plan.model_copy(update={"between": between})
