"""From a formula's variables to columns of numbers, coded and ordered as R does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations, product

import numpy as np
import pandas as pd

from analysis.arrays import ratio
from analysis.comparing.measures import Fraction, Measure
from analysis.comparing.methods.models.nesting import Nest
from analysis.comparing.methods.models.whole_runs import on_each_hand
from analysis.comparing.study.cluster_labels import ClusterLabels
from analysis.comparing.study.formula import Term, Variable
from analysis.comparing.study.own_measures import of_columns
from analysis.comparing.study.study import Study
from analysis.comparing.study.variables import Variables, are_numbered_labels, name_of_hand, question_of_labels
from analysis.groups import alphabetical
from analysis.stats.models.linear_models import Family, Outcome, first_dependent
from sim.support.caller import option
from sim.support.errors import InputError, first_few, quoted

INTERCEPT = "Intercept"
MOST_COLUMNS = 700
_TRANSFORMS = {"log": np.log, "log2": np.log2, "log1p": np.log1p, "sqrt": np.sqrt}


@dataclass
class Column:
    term: Term
    levels: tuple[str | None, ...]  # for each variable of the term; None for a number
    labels: tuple[str | None, ...]  # the same as the user has them, where the level of a nested factor is a place
    values: np.ndarray

    @property
    def level_of(self) -> dict[Variable, str | None]:
        return dict(zip(self.term, self.levels))

    @property
    def name(self) -> str:
        parts = [v.name if label is None else f"{v.name}[{label}]" for v, label in zip(self.term, self.labels)]
        return ":".join(parts) or INTERCEPT


def predictor(variables: Variables, variable: Variable) -> pd.Series:
    """For every hand: categories, or numbers before any transformation."""
    name = variable.column
    if neutral := variables.reading.neutral_labels.get(variables.column_name(name)):  # terms are shown to anyone
        labels = variables.as_loaded(name)
        return (labels if variables.is_archived else labels.map(neutral)).astype("category")
    if name in variables.clusters:
        return ClusterLabels(name, variables).of(variables.labels(name)).astype("category")
    values = None if variable.function == "factor" else variables.numbers(name)
    if values is None:
        if variable.function not in (None, "factor"):
            raise InputError(f"The column {quoted(name)} holds labels, so {variable.function}() cannot take it.")
        return variables.labels(name, alphabetical)
    if variable.function is None and not variables.is_ours(name) and are_numbered_labels(name, values):
        raise InputError(str(question_of_labels(name, values)))
    return values


def transformed(variable: Variable, values: pd.Series, hands: pd.DataFrame) -> pd.Series:
    """Of the hands that are modelled."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.cat.remove_unused_categories()
    if values.nunique() < 2:
        raise InputError(
            f"{quoted(variable.column)} is {quoted(str(values.iloc[0]))} in every hand of the model. Leave it out, or "
            f"choose other hands with {option('--phase')}."
        )
    if variable.function == "scale":
        return (values - values.mean()) / values.std()
    if variable.function in _TRANSFORMS:
        with np.errstate(all="ignore"):
            changed = _TRANSFORMS[variable.function](values)
        if not np.isfinite(changed).all():
            at = (~np.isfinite(changed)).idxmax()
            raise InputError(
                f"{variable.name} is not defined in {name_of_hand(hands, at)}, where it gets {values[at]:g}. "
                "Use log1p(), or no function."
            )
        return changed
    return values**variable.power if variable.function == "I" else values


def at_its_mean(variable: Variable, values: pd.Series) -> float:
    """As in emmeans, a function takes the mean of the column: it is log(mean), and not mean(log)."""
    mean = float(values.mean())
    if variable.function == "scale":
        return 0.0
    return float(_TRANSFORMS[variable.function](mean)) if variable.function in _TRANSFORMS else mean**variable.power


def outcome_measure(study: Study, variable: Variable) -> Measure:
    """A measure, or a column as one."""
    name = variable.column
    if measure := study.game.measures.get(name):
        return measure
    if (values := study.variables.numbers(name)) is None:
        raise InputError(f"The outcome {quoted(name)} holds labels. Give a measure, or a column of numbers.")
    measure = Measure(name, lambda hands: (values.to_numpy()[hands.index], 1.0), "other")
    return of_columns(measure, [name], study.reading)


def outcome_parts(study: Study, variable: Variable) -> tuple[np.ndarray, np.ndarray]:
    """Every hand's numerator and denominator. A hand where either is NaN does not count."""
    measure = outcome_measure(study, variable)
    if measure.fraction is None:
        return on_each_hand(study, measure), np.ones(len(study.hands))
    top, bottom = measure.parts(study.hands)
    return top, np.where(bottom > 0, bottom, np.nan)


def in_the_unit_of(variable: Variable, measure: Measure) -> Measure:
    """One value for each hand, as a linear model takes it: the measure after any function but `scale`."""

    def fraction(hands: pd.DataFrame) -> Fraction:
        values = ratio(*measure.parts(hands))
        with np.errstate(all="ignore"):
            values = _TRANSFORMS.get(variable.function or "", lambda same: same**variable.power)(values)
        return np.where(np.isfinite(values), values, np.nan), 1.0

    return replace(measure, fraction=fraction)


def outcome(variable: Variable, family: Family, top: np.ndarray, bottom: np.ndarray, hands: pd.DataFrame) -> Outcome:
    values = transformed(variable, pd.Series(ratio(top, bottom), hands.index), hands).to_numpy()
    if family == "gaussian":
        return Outcome(family, values, np.ones(len(values)))
    if variable.name != variable.column:
        raise InputError(f"A {family} model takes the outcome as it is. Write {variable.column}, not {variable.name}.")
    is_wrong, needs = (top < 0) | (top % 1 != 0), "a count"
    if family == "binomial":
        is_wrong, needs = is_wrong | (top > bottom) | (bottom % 1 != 0), "a rate of counts, such as pass_rate"
    if is_wrong.any():
        hand = name_of_hand(hands, hands.index[is_wrong.argmax()])
        raise InputError(
            f"A {family} outcome is {needs}, but {variable.name} is {values[is_wrong][0]:g} in {hand}. "
            f"Choose another outcome, or use {option('--family gaussian')}."
        )
    return Outcome(family, top, bottom)


def columns_of(
    terms: Sequence[Term], values: Mapping[Variable, pd.Series], size: int, nests: Mapping[Variable, Nest]
) -> list[Column]:
    """A factor loses its first level wherever the rest of its term is in the model already.

    A nested factor has columns only for the levels that each cell has.
    """
    columns, seen, has_level = list[Column](), list[set[Variable]](), () in terms
    for term in terms:
        codings = []
        for variable in term:
            if not isinstance(values[variable].dtype, pd.CategoricalDtype):
                codings.append([None])
                continue
            rest = set(term) - {variable}
            is_covered = any(rest <= earlier for earlier in seen) if rest else has_level
            has_level |= not rest
            codings.append(list(values[variable].cat.categories)[is_covered:])
        if len(columns) + np.prod([len(coding) for coding in codings], dtype=float) > MOST_COLUMNS:
            name = ":".join(variable.name for variable in term)
            raise InputError(f"With {name} the model has over {MOST_COLUMNS} terms. Make it random, as in (1 | NAME).")
        for backwards in product(*reversed(codings)):
            levels = backwards[::-1]
            level_of = dict(zip(term, levels))
            of_nested = {v: nests[v].label_at(level_of) for v in term if v in nests}
            if None in of_nested.values():
                continue
            labels = tuple((level_of | of_nested).values())
            parts = [values[v] if level is None else values[v] == level for v, level in zip(term, levels)]
            columns.append(Column(term, levels, labels, np.prod([np.ones(size), *parts], axis=0)))
        seen.append(set(term))
    return columns


def full_rank(columns: Sequence[Column], values: Mapping[Variable, pd.Series]) -> np.ndarray:
    design = np.column_stack([column.values for column in columns])
    if (at := first_dependent(design)) is None:
        return design
    _require_no_nesting(columns[at], values)
    factors = [values[v].rename(v.name) for v, level in zip(columns[at].term, columns[at].levels) if level is not None]
    if len(factors) > 1:
        counts = factors[0].groupby(factors, observed=False).size()
        if empty := [":".join(cell) for cell in counts.index[counts == 0]]:
            raise InputError(
                f"No hand is in the cell {first_few(empty, 6)}, so {':'.join(counts.index.names)} cannot be estimated. "
                "Leave that interaction out, or merge levels."
            )
    raise InputError(f"The term {columns[at].name} repeats what the earlier terms hold. Leave it or one of them out.")


def _require_no_nesting(column: Column, values: Mapping[Variable, pd.Series]) -> None:
    """Explain a column that cannot be estimated, if the formula crosses or adds a factor that is nested in another."""
    factors = [variable for variable in values if values[variable].dtype == "category"]
    for outer, inner in permutations(factors, 2):
        has_more_levels = values[inner].nunique() > values[outer].nunique()
        is_nested = has_more_levels and values[outer].groupby(values[inner], observed=True).nunique().max() == 1
        if is_nested and (outer in column.term or inner in column.term):
            raise InputError(
                f"Each level of {inner.name} occurs with only one level of {outer.name}, so the term {column.name} "
                f"cannot be estimated. To compare the levels of {inner.name} within each level of {outer.name}, "
                f"write {outer.name}/{inner.name}."
            )
