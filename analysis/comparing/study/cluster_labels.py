"""A sitting's label may be a date or a teacher's name. So clusters have neutral labels in what is shared."""

from collections.abc import Iterable

import pandas as pd

from analysis.comparing.study.formula import Formula, column_of
from analysis.comparing.study.plan import Plan
from analysis.comparing.study.variables import Variables, names_a_place
from analysis.groups import alphabetical
from analysis.loading import cells
from analysis.loading.pairing import MIXED
from sim.support.text_type import TEXT


def cluster_columns(plan: Plan, variables: Variables, others: Iterable[str] = ()) -> list[str]:
    """The user's columns that get neutral labels: the cluster, a model's groupings, and any of the `others` that is
    named like a sitting.
    """
    formulas = [Formula.of(text) for text in plan.formula or ()]
    names = [plan.cluster_column] if plan.cluster_column else []
    for formula in formulas:
        names += [variable.column for part in formula.random for variable in part.grouping]
    terms = [variable.column for formula in formulas for variable in formula.predictors]
    if formulas:
        terms += [column_of(covariate)[0] for covariate in plan.covariates]
    names += [name for name in others if names_a_place(name) and name not in terms]

    return [name for name in dict.fromkeys(names) if not keeps_its_labels(name, plan, variables)]


def keeps_its_labels(name: str, plan: Plan, variables: Variables) -> bool:
    """A column does so if it is ours, or if the user shares it, compares its levels or takes it as a quantity."""
    as_typed = [*(plan.share or ()), *plan.factors, *([plan.by] if plan.by else [])]
    as_typed += [column for text in plan.formula or () for column, _ in Formula.of(text).references]
    if name in as_typed or variables.is_of_actions(name):  # the latter marks no set of people
        return True
    return variables.is_ours(name) or _is_a_quantity(name, plan, variables)


def _is_a_quantity(name: str, plan: Plan, variables: Variables) -> bool:
    covariates = list(plan.covariates)
    for names in plan.robustness.covariates if plan.robustness else ():
        covariates += names
    uses = [column_of(covariate) for covariate in covariates]
    for text in plan.formula or ():
        uses += [(variable.column, variable.function) for variable in Formula.of(text).predictors]
    may_be_a_slope = any(column == name and function != "factor" for column, function in uses)
    return name in plan.outcomes or (may_be_a_slope and variables.numbers(name) is not None)


class ClusterLabels:
    """C01, C02 and so on for one column. They keep the order of its levels, so a model keeps its reference level."""

    def __init__(self, name: str, variables: Variables) -> None:
        reading, column = variables.reading, variables.column_name(name)
        levels = list(variables.labels(name, alphabetical).cat.categories)
        digits = max(2, len(str(len(levels))))

        # Some labels belong to no hand: that of someone who never acted, or of one member of a pair.
        for table in (reading.without_moves, reading.pairing.people if reading.pairing else {}):
            if column in table and name not in variables.levels:
                levels += filter(cells.unless_missing, cells.present(cells.as_categories(table[column])))

        self.by_own_label: dict[str, str] = {}
        self._by_spelling: dict[str, str] = {}
        for level in levels:
            if _spelling(level) not in self._by_spelling:
                is_ours = level == MIXED and reading.pairing is not None
                neutral = MIXED if is_ours else f"C{len(self._by_spelling) + 1:0{digits}}"
                self.by_own_label[level] = self._by_spelling[_spelling(level)] = neutral

    def of(self, values: pd.Series) -> pd.Series:
        """The neutral labels of some values, however each is spelled."""
        text = cells.as_categories(values)
        return cells.recode(text, lambda label: self._by_spelling.get(_spelling(label))).astype(TEXT)


def _spelling(label: str) -> str:
    return (cells.trimmed(label) or "").casefold()
