"""The hands that a formula is fitted to, with its outcome and its terms as columns of numbers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from analysis.comparing.messages import Caveat
from analysis.comparing.models import columns as model_columns
from analysis.comparing.models.columns import Column, columns_of, full_rank
from analysis.comparing.models.whole_runs import of_a_whole_run, without_random_terms
from analysis.comparing.study.formula import Formula, RandomPart, Term, Variable
from analysis.comparing.study.mixing import ADDED, any_lopsided, studies_of
from analysis.comparing.study.sittings import uncounted_sittings
from analysis.comparing.study.study import Study
from analysis.comparing.study.variables import TRAINED_ON
from analysis.messages import Message
from analysis.schema import STUDY
from analysis.stats.linear_models import Family, Outcome
from sim.support.errors import InputError, match_label


@dataclass(repr=False)
class ModelHands:
    study: Study
    formula: Formula
    family: Family
    hands: pd.DataFrame  # those that are modelled
    eligible: np.ndarray  # among all hands: those that would be modelled if they had the outcome
    response: Outcome
    values: dict[Variable, pd.Series]
    columns: list[Column]
    design: np.ndarray
    left_out: list[Message]
    uncounted_sittings: dict[str, str]  # by factor

    @classmethod
    def of(cls, study: Study, text: str, family: Family) -> Self:
        formula, variables = _with_cluster(Formula.of(text), study), study.variables
        notes = []
        if of_a_whole_run(study, formula.outcome.column):
            notes = [Caveat.WITHOUT_RANDOM_TERMS(name=formula.outcome.column)] * bool(formula.random)
            formula = without_random_terms(formula, study)
        chosen = study.selection.included if formula.names("phase", variables) else study.selection.compared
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
        eligible = np.all([chosen, *(column.notna() for column in needed.values())], axis=0)
        hands = study.hands[kept]
        response = model_columns.outcome(formula.outcome, family, top[kept], bottom[kept], hands)
        values = {v: model_columns.transformed(v, column[kept], hands) for v, column in values.items()}
        columns = columns_of(formula.fixed, values, len(hands))
        design = full_rank(columns, values)
        if len(hands) <= len(columns) or hands[study.unit].nunique() < 2:
            raise InputError(f"The model of {formula.outcome.name} has too few hands or people for its terms.")
        sittings = uncounted_sittings(variables, study.plan, [variable.column for variable in values])
        left_out = notes + left_out
        model = cls(study, formula, family, hands, eligible, response, values, columns, design, left_out, sittings)
        for name in filter(model._can_add, model.mixed):
            model = cls.of(study, f"{text} + {name}", family)
            model.left_out.append(ADDED[name]())
            break
        return model

    @cached_property
    def mixed(self) -> dict[str, pd.Series]:
        """The training and the study of each hand, where a term could stand for them and the formula omits them."""
        study, people = self.study, self.hands.drop_duplicates("participant").index
        cells = [self.values[v][people] for v in self.values if self.is_between(v) and self.is_factor(v)]
        is_lopsided = any(any_lopsided(study.training[people], [factor]) for factor in cells)
        is_lopsided |= len(cells) > 1 and any_lopsided(study.training[people], cells)
        found = {TRAINED_ON: study.training} if self.training is not None or is_lopsided else {}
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
    def training(self) -> np.ndarray | None:
        """For an outcome that depends on it: a column for each training, which marks its hands."""
        measure = self.study.game.measures.get(self.formula.outcome.column)
        if measure is None or measure.training == "ignored":
            return None
        return pd.get_dummies(self.study.training[self.hands.index]).to_numpy(float)

    @cached_property
    def training_by_term(self) -> np.ndarray:
        """How far each term stands for a difference in training."""
        return np.linalg.lstsq(self.design, np.asarray(self.training))[0]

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
        return not self.varies_within(variable, "participant")

    def held(self, column: Column) -> dict[str, str]:
        """A term that is part of an interaction holds only where the other variables have these values."""
        wider = [term for term in self.formula.fixed if set(column.term) < set(term)]
        return {v.name: self.references.get(v.name, "0") for term in wider for v in term if v not in column.term}


def _with_cluster(formula: Formula, study: Study) -> Formula:
    """A mixed model gets a random intercept for the cluster, unless it has one."""
    grouped = {variable.column for part in formula.random for variable in part.grouping}
    if study.clusters is None or not formula.random or (cluster := str(study.plan.cluster)) in grouped:
        return formula
    name = cluster if cluster.isidentifier() else f"`{cluster}`"
    added = RandomPart(((),), (Variable(cluster),))
    return replace(formula, text=f"{formula.text} + (1 | {name})", random=(*formula.random, added))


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
        if people := study.hands["participant"][kept & lacking].unique().tolist():
            counts = {"count": (kept & lacking).sum(), "total": chosen.sum(), "owners": len(people)}
            left_out.append(Caveat.LEFT_OUT_OF_MODEL(outcome=name, why=why, people=people, **counts))
        kept &= ~lacking
    return kept, left_out
