"""Find the column, if any, whose members got their treatment together, as the people of a lab's sitting do."""

import numpy as np
import pandas as pd
from scipy import special, stats

from analysis.comparing.study.formula import Formula
from analysis.comparing.study.mixing import ADDED
from analysis.comparing.study.people import FROM_PLAY, shared_columns
from analysis.comparing.study.plan import Plan
from analysis.comparing.study.variables import Variables, names_a_place
from sim.support.caller import option
from sim.support.errors import InputError, quoted

_BY_CHANCE = 1e-3
_OF_A_DESIGN = ("player_type", "order")  # drawn for each person
# Equal numbers in different studies mean nothing.
_REUSED_LABELS = ("participant_original", "table_original", "pair_original")


def treated_together(variables: Variables, plan: Plan) -> str | None:
    """Of several such columns, the one with the fewest values: sittings within labs make the labs the clusters."""
    # Neither a measure nor what changes within a hand is a treatment that people could have got together.
    compared = [
        name for name in _predictors(plan) if not (variables.is_a_measure(name) or variables.is_of_actions(name))
    ]
    if plan.compares_groups:
        compared.insert(0, plan.by or "group")
    # Every sitting lies within one study. That must not make it the unit of the other factors' effects.
    treatments = [name for name in plan.between or () if name not in ADDED] or plan.between or []
    return _sittings_column(variables, [*compared, *treatments], plan, "one of the compared groups")


def uncounted_sittings(variables: Variables, plan: Plan, factors: list[str]) -> dict[str, str]:
    """For each of the `factors` that we may have added: the column of sittings that lie within its levels."""
    found = {}
    for name in factors:
        if name in ADDED and not plan.cluster:
            column = _sittings_column(variables, [name], plan, f"one level of the factor {name}")
            if column:
                found[name] = column
    return found


def _predictors(plan: Plan) -> list[str]:
    """The columns in the fixed terms of the plan's formulas."""
    columns = []
    for text in plan.formula or ():
        for term in Formula.of(text).fixed:
            columns += [variable.column for variable in term]
    return columns


def _sittings_column(variables: Variables, names: list[str], plan: Plan, one_level: str) -> str | None:
    """Only the user knows whether a column with another name, such as a date, marks sittings."""
    places, others = _nested_columns(variables, names, plan)
    if places:
        return min(places, key=places.__getitem__)
    if others:
        name, count = next(iter(others.items()))
        raise InputError(
            f"Each of the {count:,} values of the column {quoted(name)} occurs in only {one_level}. If people with "
            f"the same value got their treatment together, as in a sitting, use {option(f'--cluster {name}')}. If "
            f"they are independent, use {option('--cluster none')}."
        )
    return None


def _nested_columns(variables: Variables, names: list[str], plan: Plan) -> tuple[dict[str, int], dict[str, int]]:
    """Those whose values each lie within one level of one of `names`, with their number of values: first the
    columns that are named like a sitting or a lab, then the others.
    """
    compared = {variables.column_name(name) for name in [*names, *plan.factors, *_predictors(plan)]}
    no_sittings = {*compared, *plan.outcomes, *FROM_PLAY, *_OF_A_DESIGN, *_REUSED_LABELS}
    columns = {name: codes for name, codes in shared_columns(variables.reading).items() if name not in no_sittings}
    if not columns:
        return {}, {}
    places, others = {}, {}
    for treatment in _between_people(variables, names, plan):
        for name, codes in columns.items():
            values, levels = codes[codes >= 0].align(treatment, join="inner")
            counts = stats.contingency.crosstab(values, levels).count  # people, as [value, level]
            if min(counts.shape) < 2 or counts.sum(axis=1).max() < 2:
                continue
            is_pure = np.count_nonzero(counts, axis=1) == 1  # for each value: all its people had one treatment
            if names_a_place(str(name)):
                is_mostly_pure = counts[is_pure].sum() >= counts.sum() / 2
                if is_pure.all() or (is_mostly_pure and _p(counts) < _BY_CHANCE):
                    places[str(name)] = len(counts)
            elif is_pure.all() and len(counts) > counts.shape[1] and _chance_of_nesting(counts) < _BY_CHANCE:
                others[str(name)] = len(counts)
    return places, others


def _between_people(variables: Variables, names: list[str], plan: Plan) -> list[pd.Series]:
    """By owner, each of the columns `names` that is the same in all of an owner's hands."""
    found = []
    for name in dict.fromkeys(names):
        by_owner = variables.as_loaded(name).groupby(variables.reading.hands[variables.reading.owner])
        if by_owner.nunique().max() == 1:
            values = by_owner.first().dropna().astype(str).str.strip().str.casefold()
            chosen = plan.groups if name == (plan.by or "group") else None
            found.append(values[values.isin(map(str.casefold, chosen))] if chosen else values)
    return found


def _chance_of_nesting(counts: np.ndarray) -> float:
    """That no value would have people of two groups, if each person's group had been drawn alone."""
    shares = counts.sum(axis=0) / counts.sum()
    return float(np.prod((shares[:, None] ** counts.sum(axis=1)).sum(axis=0)))


def _p(counts: np.ndarray) -> float:
    """Of Pearson's test of independence."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return float(special.chdtrc(np.prod(np.subtract(counts.shape, 1)), ((counts - expected) ** 2 / expected).sum()))
