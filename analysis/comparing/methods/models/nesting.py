"""A nested factor, such as the version in ``group/version``, may have other levels in each group.

The model takes each level by its place within its group: first, second and so on. So the first in each group is the
reference, and all that holds of crossed factors holds of these too.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from analysis.comparing.study.formula import Formula, Variable
from sim.support.errors import InputError, quoted

Levels = Mapping[Variable, str | None]  # a level of each of some factors; for a nested one, its place


@dataclass
class Nest:
    variable: Variable
    parents: list[Variable]
    labels: dict[tuple[str, ...], list[str]]  # in each cell of the parents: the levels that occur there, in order
    places: pd.Series  # for every hand of the study: "1", "2" and so on, as categories

    def labels_at(self, levels: Levels) -> list[str]:
        """Those in the cell of the parents that `levels` names."""
        return self.labels.get(tuple(str(levels[parent]) for parent in self.parents), [])

    def label_at(self, levels: Levels) -> str | None:
        """The user's label of the place that `levels` names, or None if that cell has no such place."""
        labels, place = self.labels_at(levels), int(str(levels[self.variable]))
        return labels[place - 1] if place <= len(labels) else None


def nests_of(formula: Formula, predictors: Mapping[Variable, pd.Series], hands: pd.Index) -> dict[Variable, Nest]:
    """The nested factors of which some level is not in every cell. `predictors` has every hand of the study."""
    factors = {variable: values for variable, values in predictors.items() if values.dtype == "category"}
    parents = {variable: _parents_of(variable, formula, list(factors)) for variable in factors}
    nests = {}
    for variable in sorted(factors, key=lambda variable: len(parents[variable])):
        if parents[variable]:
            nest = _nest(variable, parents[variable], factors, hands)
            if any(len(labels) < factors[variable][hands].nunique() for labels in nest.labels.values()):
                _require_two_somewhere(nest)
                nests[variable] = nest
                factors[variable] = nest.places  # it may be the parent of another
    return nests


def _parents_of(variable: Variable, formula: Formula, factors: list[Variable]) -> list[Variable]:
    """The factors without which `variable` is in no term, if they make a term of their own."""
    terms = [*formula.fixed, *(term for part in formula.random for term in part.terms)]
    own_terms = [term for term in terms if variable in term]
    parents = [other for other in factors if other != variable and all(other in term for term in own_terms)]
    return parents if any(set(term) == set(parents) for term in formula.fixed) else []


def _nest(variable: Variable, parents: list[Variable], factors: Mapping[Variable, pd.Series], hands: pd.Index) -> Nest:
    cells = pd.MultiIndex.from_arrays([factors[factor] for factor in (*parents, variable)])
    order = list(factors[variable].cat.categories)
    occurring = cells[factors[variable].index.isin(hands)].unique()

    labels: dict[tuple[str, ...], list[str]] = {}
    place_of = {}
    for *cell, label in sorted(occurring, key=lambda levels: order.index(levels[-1])):
        there = labels.setdefault(tuple(cell), [])
        there.append(label)
        place_of[*cell, label] = str(len(there))
    every_place = [str(place) for place in range(1, max(map(len, labels.values())) + 1)]
    places = pd.Categorical([place_of.get(cell) for cell in cells], every_place)
    return Nest(variable, parents, labels, pd.Series(places, factors[variable].index))


def _require_two_somewhere(nest: Nest) -> None:
    if len(nest.places.cat.categories) < 2:
        within = " and ".join(parent.name for parent in nest.parents)
        raise InputError(
            f"The factor {quoted(nest.variable.name)} has only one level within each level of {within}, so it adds "
            "nothing to the model. Leave it out."
        )
