"""The hands that a formula is fitted to, with its outcome and its terms as columns of numbers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from analysis.comparing.measures import Measure
from analysis.comparing.messages import Caveat
from analysis.comparing.methods.models import columns as model_columns
from analysis.comparing.methods.models.columns import Column, columns_of, full_rank
from analysis.comparing.methods.models.whole_runs import of_a_whole_run, without_random_terms
from analysis.comparing.study.formula import Formula, RandomPart, Term, Variable, column_of
from analysis.comparing.study.mixing import ADDED, any_lopsided, studies_of
from analysis.comparing.study.sittings import uncounted_sittings
from analysis.comparing.study.study import Study
from analysis.comparing.study.variables import TRAINED_ON
from analysis.messages import Message
from analysis.schema import STUDY
from analysis.stats.models.linear_models import Family, Outcome
from sim.support.errors import InputError, match_label, quoted


@dataclass(repr=False)
class ModelHands:
    study: Study
    formula: Formula
    family: Family
    hands: pd.DataFrame  # those that are modelled
    response: Outcome
    values: dict[Variable, pd.Series]
    columns: list[Column]
    design: np.ndarray
    left_out: list[Message]
    uncounted_sittings: dict[str, str]  # by factor

    @classmethod
    def of(cls, study: Study, text: str, family: Family) -> Self:
        formula, variables = _with_cluster(_with_covariates(text, study), study), study.variables
        notes = []
        if of_a_whole_run(study, formula.outcome.column):
            notes = [Caveat.WITHOUT_RANDOM_TERMS(name=formula.outcome.column)] * bool(formula.random)
            formula = without_random_terms(formula, study)
        chosen = chosen_hands(study, formula)
        top, bottom = model_columns.outcome_parts(study, formula.outcome)
        values = {variable: model_columns.predictor(variables, variable) for variable in formula.predictors}
        for column, level in formula.references:
            factor = Variable(column, "factor")
            levels = values[factor].cat.categories.tolist()
            first = match_label(column, level, levels)
            values[factor] = values[factor].cat.reorder_categories(list(dict.fromkeys([first, *levels])))
        needed = {variable.column: column for variable, column in values.items()}
        needed |= {v.column: variables.labels(v.column) for part in formula.random for v in part.grouping}
        kept, left_out = _complete(study, formula, chosen, np.isnan(top + bottom), needed)
        hands = study.hands[kept]
        _require_each_level(formula, {v.column: column for v, column in values.items()}, chosen, np.isnan(top + bottom))
        response = model_columns.outcome(formula.outcome, family, top[kept], bottom[kept], hands)
        values = {v: model_columns.transformed(v, column[kept], hands) for v, column in values.items()}
        columns = columns_of(formula.fixed, values, len(hands))
        design = full_rank(columns, values)
        if len(hands) <= len(columns) or hands[study.unit].nunique() < 2:
            raise InputError(f"The model of {formula.outcome.name} has too few hands or people for its terms.")
        sittings = uncounted_sittings(variables, study.plan, [variable.column for variable in values])
        left_out = notes + left_out
        model = cls(study, formula, family, hands, response, values, columns, design, left_out, sittings)
        for name in filter(model._can_add, model.mixed):
            model = cls.of(study, f"{text} + {name}", family)
            model.left_out.append(ADDED[name](owner=study.owner))
            break
        return model

    @cached_property
    def mixed(self) -> dict[str, pd.Series]:
        """The training and the study of each hand, where a term could stand for them and the formula omits them."""
        study, people = self.study, self.hands.drop_duplicates(self.study.owner).index
        cells = [self.values[v][people] for v in self.values if self.is_between(v) and self.is_factor(v)]
        is_lopsided = any(any_lopsided(study.training[people], [factor]) for factor in cells)
        is_lopsided |= len(cells) > 1 and any_lopsided(study.training[people], cells)
        found = {TRAINED_ON: study.training} if self.measure.training != "ignored" or is_lopsided else {}
        if (studies := studies_of(study.variables)) is not None and any(map(self.is_between, self.values)):
            found[STUDY] = studies
        found = {name: labels[self.hands.index] for name, labels in found.items() if name not in self.formula.columns}
        return {name: labels for name, labels in found.items() if self._gained_by(labels)}

    def _gained_by(self, labels: pd.Series) -> int:
        """How many terms a further factor would add that the formula does not hold already."""
        columns = np.hstack([self.design, pd.get_dummies(labels).to_numpy(float)])
        return int(np.linalg.matrix_rank(columns / np.linalg.norm(columns, axis=0))) - self.design.shape[1]

    def _can_add(self, name: str) -> bool:
        labels = self.mixed[name]
        is_whole = self.study.variables.has_training if name == TRAINED_ON else (labels != "").all()
        return is_whole and self._gained_by(labels) == labels.nunique() - 1

    @cached_property
    def measure(self) -> Measure:
        """The outcome, before any function is applied to it."""
        return model_columns.outcome_measure(self.study, self.formula.outcome)

    @cached_property
    def without_predictor(self) -> list[str]:
        """The units that lack some predictor in all their hands, as when they did not give their age."""
        units = self.study.hands[self.study.game.unit][chosen_hands(self.study, self.formula)]
        absent = units[~units.isin(self.hands[units.name].unique())]
        if absent.empty or not self.values:
            return []
        lacks = pd.DataFrame({at: self.everywhere(v)[absent.index].isna() for at, v in enumerate(self.values)})
        return absent[lacks.groupby(absent).transform("all").any(axis=1)].unique().tolist()

    @cached_property
    def hand_weights(self) -> np.ndarray:
        """[coefficient, hand], in least squares."""
        sizes = np.linalg.norm(self.design, axis=0)
        return np.linalg.pinv(self.design / sizes) / sizes[:, None]

    def everywhere(self, variable: Variable) -> pd.Series:
        """A predictor in every hand of the study, with the model's levels, and before any function is applied."""
        values = model_columns.predictor(self.study.variables, variable)
        return values.cat.set_categories(self.values[variable].cat.categories) if self.is_factor(variable) else values

    @property
    def title(self) -> str:
        return f"{self.formula.text} ({self.family})"

    @property
    def outcome(self) -> str:
        return self.formula.outcome.name

    @cached_property
    def owners(self) -> np.ndarray:
        """A number for each hand's participant, table or cluster."""
        return pd.factorize(self.hands[self.study.unit])[0]

    @property
    def references(self) -> dict[str, str]:
        """The level of each factor that the others are compared with."""
        return {v.name: self.values[v].cat.categories[0] for v in self.values if self.is_factor(v)}

    def is_factor(self, variable: Variable) -> bool:
        return isinstance(self.values[variable].dtype, pd.CategoricalDtype)

    def is_whole(self, term: Term, variable: Variable) -> bool:
        """Whether a factor keeps its first level in `term`."""
        levels = {column.levels[term.index(variable)] for column in self.columns if column.term == term}
        return self.is_factor(variable) and self.references[variable.name] in levels

    def compares(self, column: Column) -> bool:
        """Without an intercept, a factor's terms are levels and not differences. A person's own is no claim."""
        if any(self.study.variables.column_name(v.column) in ("participant", "table", "pair") for v in column.term):
            return False
        return not all(self.is_whole(column.term, variable) for variable in column.term)

    def varies_within(self, variable: Variable, column: str) -> bool:
        return bool(self.values[variable].groupby(self.hands[column]).nunique().max() > 1)

    def is_between(self, variable: Variable) -> bool:
        return not self.varies_within(variable, self.study.owner)

    def held(self, column: Column) -> dict[str, str]:
        """A term that is part of an interaction holds only where the other variables have these values."""
        wider = [term for term in self.formula.fixed if set(column.term) < set(term)]
        return {v.name: self.references.get(v.name, "0") for term in wider for v in term if v not in column.term}


def chosen_hands(study: Study, formula: Formula) -> np.ndarray:
    return study.selection.included if formula.names("phase", study.variables) else study.selection.compared


def _with_covariates(text: str, study: Study) -> Formula:
    """Those that the plan names for its comparison or its ANOVA count for its models too."""
    for name, kind in map(column_of, study.plan.covariates):
        if name not in (formula := Formula.of(text)).columns and name != formula.outcome.column:
            text += f" + {kind}({_in_a_formula(name)})" if kind else f" + {_in_a_formula(name)}"
    return Formula.of(text)


def _in_a_formula(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"


def _with_cluster(formula: Formula, study: Study) -> Formula:
    """A mixed model gets a random intercept for the cluster, unless it has one."""
    grouped = {variable.column for part in formula.random for variable in part.grouping}
    if study.clusters is None or not formula.random or (cluster := str(study.plan.cluster)) in grouped:
        return formula
    added = RandomPart(((),), (Variable(cluster),))
    return replace(formula, text=f"{formula.text} + (1 | {_in_a_formula(cluster)})", random=(*formula.random, added))


def _require_each_level(
    formula: Formula, values: dict[str, pd.Series], chosen: np.ndarray, no_outcome: np.ndarray
) -> None:
    """A factor that is left with one level would otherwise be refused as if the log had only that one."""
    for name, column in values.items():
        if column.dtype == "category" and column[chosen & ~no_outcome].nunique() == 1 < column[chosen].nunique():
            absent = set(column[chosen].dropna()) - set(column[chosen & ~no_outcome])
            raise InputError(
                f"No hand in which {name} is {quoted(min(absent))} has a value of {formula.outcome.column}, as when "
                "none was solved. Model completion, or another measure."
            )


def _complete(
    study: Study, formula: Formula, chosen: np.ndarray, no_outcome: np.ndarray, needed: dict[str, pd.Series]
) -> tuple[np.ndarray, list[Message]]:
    """The `chosen` hands that have every value, and a word on the others."""
    name, kept, left_out = formula.outcome.name, chosen.copy(), []
    gaps = {f"were not finished or have no {formula.outcome.column}": no_outcome}
    gaps |= {f"have no {column}": values.isna().to_numpy() for column, values in needed.items()}
    for why, lacking in gaps.items():
        if not (kept & ~lacking).any():
            raise InputError(f"The model of {name} has no hands: all {why}. Leave that out, or give a fuller log.")
        if people := study.hands[study.owner][kept & lacking].unique().tolist():
            counts = {"count": (kept & lacking).sum(), "total": chosen.sum(), "owners": len(people)}
            left_out.append(Caveat.LEFT_OUT_OF_MODEL(outcome=name, why=why, people=people, owner=study.owner, **counts))
        kept &= ~lacking
    return kept, left_out
