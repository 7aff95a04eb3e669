"""The groups and clusters of one analysis: the log's own, or those of the columns that the plan names."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from analysis.comparing.messages import Caveat
from analysis.comparing.study.plan import Plan
from analysis.comparing.study.selection import MOST_GROUPS, default_hands
from analysis.comparing.study.variables import Variables
from analysis.groups import GROUP_IN_LOG, in_order
from analysis.schema import PAIR
from sim.support.caller import option
from sim.support.errors import InputError, first_few, quoted
from sim.support.text_type import TEXT


@dataclass
class Grouping:
    hands: pd.DataFrame  # with what is compared as `group`, and with the columns that the plan names
    levels: list[str]
    factors: dict[str, pd.Series]  # the columns of `by`, `between` and `within`, as categories
    clusters: pd.Series | None  # by unit
    spans_phases: bool  # what is compared is, or goes with, the phase

    @classmethod
    def of(cls, variables: Variables, plan: Plan, unit: str) -> "Grouping":
        hands = variables.reading.hands.copy()
        named = [plan.by, *plan.factors] if plan.by else plan.factors
        factors = {name: variables.labels(name) for name in named}
        for name in plan.between or ():
            variables.by_unit(name, factors[name], unit, f", or give it as {option(f'--within {name}')}")
        usual = default_hands(hands)
        spans_phases = any(_goes_with_phase(name, factor, usual, variables) for name, factor in factors.items())
        for name, factor in factors.items():
            _check_factor(name, factor, hands if spans_phases else hands[usual], variables)

        levels = _set_groups(hands, factors, plan, variables)
        clusters = _clusters(variables, plan, unit, has_other_groups=GROUP_IN_LOG in hands)
        if clusters is not None:
            hands[clusters.name] = clusters.reindex(hands[unit]).to_numpy()
        added = {name: factor.astype(TEXT) for name, factor in factors.items() if name not in hands}
        return cls(hands.assign(**added), levels, factors, clusters, spans_phases)


def _goes_with_phase(name: str, factor: pd.Series, usual: np.ndarray, variables: Variables) -> bool:
    """Whether a factor is the phase, or has only one of its levels in the hands that are `usual`ly compared."""
    return variables.column_name(name) == "phase" or factor[usual].nunique() < 2 <= factor.nunique()


def _set_groups(hands: pd.DataFrame, factors: dict[str, pd.Series], plan: Plan, variables: Variables) -> list[str]:
    """Put what is compared into the column `group` of `hands`, and return its levels in their order."""
    names = [plan.by] if plan.by else plan.between or []
    if names:
        if [variables.column_name(name) for name in names] != ["group"]:
            hands[GROUP_IN_LOG] = hands["group"]
        hands["group"], levels = _crossed([factors[name] for name in names])
    elif "group" in variables.levels:
        hands["group"], levels = _crossed([variables.labels("group")])
    else:
        levels = in_order(hands["group"].unique())
    if plan.by:
        _require_between_or_within(plan.by, hands, variables.reading.owner)
    return levels


def _clusters(variables: Variables, plan: Plan, unit: str, has_other_groups: bool) -> pd.Series | None:
    """Each unit's cluster. The series has the name that the column gets among the hands."""
    name = plan.cluster_column
    if not name or variables.column_name(name) == unit:
        return None
    clusters = variables.by_unit(name, variables.labels(name).astype(TEXT), unit)
    if name == "group" and not has_other_groups:
        raise InputError("The cluster cannot be the group that is compared. Name a column such as the sitting.")
    return clusters.rename(GROUP_IN_LOG if name == "group" else name)


def _check_factor(name: str, factor: pd.Series, hands: pd.DataFrame, variables: Variables) -> None:
    levels = list(factor.cat.categories)
    if variables.column_name(name) in ("participant", PAIR):
        raise InputError(f"The column {quoted(name)} names the participants, so it is no factor. Choose another.")
    if not levels or len(levels) > MOST_GROUPS:
        raise InputError(
            f"The column {quoted(name)} has {len(levels)} different values ({first_few(levels, 5)}), but a factor "
            f"has 2 to {MOST_GROUPS}. A quantity such as age belongs in a model, through {option('--formula')}."
        )
    owner = variables.reading.owner
    lacking = hands[owner][factor[hands.index].isna()].unique().tolist()
    if lacking and name not in variables.levels:
        variables.caveats.append(Caveat.NO_LEVEL(count=len(lacking), name=name, people=lacking, owner=owner))


def _crossed(factors: list[pd.Series]) -> tuple[pd.Series, list[str]]:
    """Each hand's cell, such as ``short:time``, and the cells that occur, in order."""
    labels = reduce(lambda first, second: first + ":" + second, (factor.astype(TEXT) for factor in factors))
    order = pd.concat([factor.cat.codes for factor in factors], axis=1, ignore_index=True).drop_duplicates()
    return labels, labels[order.sort_values(list(order)).index].dropna().tolist()


def _require_between_or_within(name: str, hands: pd.DataFrame, owner: str) -> None:
    """Leavers aside, a condition changes within everyone or within no one."""
    changes = hands.dropna(subset="group").groupby(owner)["group"].nunique() > 1
    if 0 < changes.mean() < 0.5:
        raise InputError(
            f"The column {quoted(name)} changes within {changes.sum():,} of the {len(changes):,} {owner}s "
            f"({first_few(changes.index[changes].tolist())}), so it is neither between nor within people. Correct it "
            f"for them, or use a model, through {option('--formula')}."
        )
