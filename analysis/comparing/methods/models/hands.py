"""The hands or the actions that a formula is fitted to, with its outcome and its terms as columns of numbers."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from analysis.comparing.measures import Measure
from analysis.comparing.messages import Caveat
from analysis.comparing.methods.models import columns as model_columns
from analysis.comparing.methods.models.columns import Column, columns_of, full_rank
from analysis.comparing.methods.models.nesting import Levels, Nest, nests_of
from analysis.comparing.methods.models.rows import ActionRows, HandRows, rows_for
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

_NAME_A_PLAYER = ("participant", "table", "pair")  # the columns by which a formula can give each player a term


@dataclass(repr=False)
class ModelHands:
    """In a model of actions, a hand has a row for each of its actions in `hands`, `values` and `design`."""

    study: Study
    rows: HandRows
    formula: Formula
    family: Family
    hands: pd.DataFrame  # those that are modelled
    response: Outcome
    values: dict[Variable, pd.Series]  # of each predictor in those hands, after any function
    columns: list[Column]  # one for each coefficient
    design: np.ndarray  # [hand, coefficient]
    left_out: list[Message]  # about hands or terms that were left out or added
    uncounted_sittings: dict[str, str]  # by factor
    nests: dict[Variable, Nest]  # for these factors, `values` has each level's place within its cell

    @classmethod
    def of(cls, study: Study, text: str, family: Family) -> Self:
        """Prepare a formula. If the people's training or study could pass for an effect, it is added as a term."""
        model = cls._as_written(study, text, family)
        for name in model.mixed:
            if model._can_add(name):
                wider = cls.of(study, f"{text} + {name}", family)
                wider.left_out.append(ADDED[name](owner=study.owner))
                return wider
        return model

    @classmethod
    def _as_written(cls, study: Study, text: str, family: Family) -> Self:
        formula = _with_cluster(_with_covariates(text, study), study)
        rows = rows_for(study, formula)
        notes = []
        if of_a_whole_run(study, formula.outcome.column):
            if formula.random:
                notes.append(Caveat.WITHOUT_RANDOM_TERMS(name=formula.outcome.column))
            formula = without_random_terms(formula, study)

        # These have an entry for every row of the study.
        top, bottom = rows.outcome_parts(formula.outcome)
        chosen = chosen_hands(study, formula)[rows.hand] & rows.eligible(formula.outcome)
        no_outcome = np.isnan(top + bottom)
        predictors = _predictors(rows, formula)

        by_column = {variable.column: column for variable, column in predictors.items()}
        groupings = {}
        for part in formula.random:
            for variable in part.grouping:
                groupings[variable.column] = rows.labels(variable.column)
        kept, left_out = _complete(rows, formula, chosen, no_outcome, by_column | groupings)
        _require_each_level(formula, by_column, chosen, no_outcome)

        hands = rows.table[kept]
        response = model_columns.outcome(formula.outcome, family, top[kept], bottom[kept], hands)
        nests = nests_of(formula, predictors, hands.index)
        predictors |= {variable: nest.places for variable, nest in nests.items()}
        values = {}
        for variable, column in predictors.items():
            values[variable] = model_columns.transformed(variable, column[kept], hands)
        columns = columns_of(formula.fixed, values, len(hands), nests)
        design = full_rank(columns, values)
        if len(hands) <= len(columns) or hands[study.unit].nunique() < 2:
            raise InputError(f"The model of {formula.outcome.name} has too few {rows.noun}s or people for its terms.")
        sittings = uncounted_sittings(study.variables, study.plan, [variable.column for variable in values])
        notes += left_out
        return cls(study, rows, formula, family, hands, response, values, columns, design, notes, sittings, nests)

    @property
    def of_actions(self) -> bool:
        return isinstance(self.rows, ActionRows)

    @cached_property
    def hand_rows(self) -> np.ndarray:
        """For each row of the model, the row of its hand among the study's."""
        return self.rows.hand[self.hands.index]

    @property
    def size_in_words(self) -> str:
        """Such as "1,620 hands" or "9,114 actions"."""
        return f"{len(self.hands):,} {self.rows.noun}s"

    @cached_property
    def mixed(self) -> dict[str, pd.Series]:
        """The training and the study of each hand, where a term could stand for them and the formula omits them."""
        candidates = {}
        if self.measure.training != "ignored" or self._has_lopsided_training():
            candidates[TRAINED_ON] = self.study.training
        studies = studies_of(self.study.variables)
        if studies is not None and any(self.is_between(variable) for variable in self.values):
            candidates[STUDY] = studies
        found = {}
        for name, everywhere in candidates.items():
            labels = self.rows.spread(everywhere)[self.hands.index]
            if name not in self.formula.columns and self._gained_by(labels):
                found[name] = labels
        return found

    def _has_lopsided_training(self) -> bool:
        """Say whether the trainings are spread very unevenly over one between factor, or over the cells of all."""
        people = self.hands.drop_duplicates(self.study.owner).index
        training = self.study.training.iloc[self.rows.hand[people]].set_axis(people)
        factors = []
        for variable, values in self.values.items():
            if self.is_factor(variable) and self.is_between(variable):
                factors.append(values[people])
        if any(any_lopsided(training, [factor]) for factor in factors):
            return True
        return len(factors) > 1 and any_lopsided(training, factors)

    def _gained_by(self, labels: pd.Series) -> int:
        """Count the coefficients that a further factor would add to what the formula holds already."""
        columns = np.hstack([self.design, pd.get_dummies(labels).to_numpy(float)])
        rank = int(np.linalg.matrix_rank(columns / np.linalg.norm(columns, axis=0)))
        return rank - self.design.shape[1]

    def _can_add(self, name: str) -> bool:
        """Say whether one of `mixed` is known for everyone, and repeats nothing that the formula holds."""
        labels = self.mixed[name]
        is_known = self.study.variables.has_training if name == TRAINED_ON else (labels != "").all()
        return is_known and self._gained_by(labels) == labels.nunique() - 1

    @cached_property
    def measure(self) -> Measure:
        """The outcome, before any function is applied to it."""
        return self.rows.measure(self.formula.outcome)

    @property
    def named_measure(self) -> Measure | None:
        """The same, if it has a label and a definition, and is not just a column."""
        return self.rows.named_measure(self.formula.outcome)

    @cached_property
    def without_predictor(self) -> list[str]:
        """The units that lack some predictor in all their hands, as when they did not give their age."""
        unit = self.study.game.unit
        units = self.rows.table[unit][chosen_hands(self.study, self.formula)[self.rows.hand]]
        absent = units[~units.isin(self.hands[unit].unique())]  # the unit of each row of those who are left out
        if absent.empty:
            return []
        lacks_one = np.zeros(len(absent), bool)
        for variable in self.values:
            is_missing = self.everywhere(variable)[absent.index].isna()
            lacks_one |= is_missing.groupby(absent).transform("all").to_numpy(bool)
        return absent[lacks_one].unique().tolist()

    @cached_property
    def hand_weights(self) -> np.ndarray:
        """The weight of each hand in each least-squares coefficient, as [coefficient, hand]."""
        sizes = np.linalg.norm(self.design, axis=0)
        return np.linalg.pinv(self.design / sizes) / sizes[:, None]

    def everywhere(self, variable: Variable) -> pd.Series:
        """Return a predictor in every row of the study, with the model's levels, before any function is applied."""
        if variable in self.nests:
            return self.nests[variable].places
        values = self.rows.predictor(variable)
        return values.cat.set_categories(self.values[variable].cat.categories) if self.is_factor(variable) else values

    def of_each_hand(self, variable: Variable) -> pd.Series:
        """As `everywhere`, with one value for each hand, of a predictor that does not change within hands."""
        values = self.everywhere(variable)
        if not self.of_actions:
            return values
        hands, first_rows = np.unique(self.rows.hand, return_index=True)
        return values.iloc[first_rows].set_axis(hands).reindex(self.study.hands.index)

    def changes_within_hands(self, variable: Variable) -> bool:
        return self.rows.changes_within_hands(variable.column)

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
        found = {}
        for factor in filter(self.is_factor, self.values):
            found[factor.name] = self.values[factor].cat.categories[0]
            if factor in self.nests:
                within = " and ".join(parent.name for parent in self.nests[factor].parents)
                found[factor.name] = f"the first level within each {within}"
        return found

    def level_count(self, factor: Variable, cell: Levels) -> int:
        """Count a factor's levels. For a nested one, those within the `cell` of its parents."""
        return len(self.nests[factor].labels_at(cell)) if factor in self.nests else self.values[factor].nunique()

    def places_of(self, term: Term) -> list[int]:
        """List the places of a term's columns among all."""
        return [at for at, column in enumerate(self.columns) if column.term == term]

    def is_factor(self, variable: Variable) -> bool:
        return isinstance(self.values[variable].dtype, pd.CategoricalDtype)

    def is_whole(self, term: Term, variable: Variable) -> bool:
        """Say whether a factor has a coefficient for each level in `term`, as it has without an intercept."""
        levels = {column.levels[term.index(variable)] for column in self.columns if column.term == term}
        return self.is_factor(variable) and self.values[variable].cat.categories[0] in levels

    def replaces_intercept(self, term: Term) -> bool:
        """Say whether a term's coefficients are the means of its cells, as those of ``0 + group`` are."""
        return bool(term) and all(self.is_whole(term, variable) for variable in term)

    def compares(self, column: Column) -> bool:
        """Say whether a coefficient is a difference or a slope, and so makes a claim.

        The intercept is neither, nor are the levels that take its place. One person's own coefficient is no claim.
        """
        return self.is_tested(column.term) and not self.replaces_intercept(column.term)

    def is_tested(self, term: Term) -> bool:
        """Say whether a term as a whole makes a claim. The intercept does not, nor does a term of single people."""
        names = [self.study.variables.column_name(variable.column) for variable in term]
        return bool(term) and not any(name in _NAME_A_PLAYER for name in names)

    def varies_within(self, variable: Variable, column: str) -> bool:
        """Say whether a predictor differs between any hands that have the same value in `column`."""
        return bool(self.values[variable].groupby(self.hands[column]).nunique().max() > 1)

    def is_between(self, variable: Variable) -> bool:
        return not self.changes_within_hands(variable) and not self.varies_within(variable, self.study.owner)

    def held(self, column: Column) -> dict[str, str]:
        """Give the values of the other variables at which a coefficient holds, if it is part of an interaction."""
        found = {}
        for term in self.formula.fixed:
            if set(column.term) < set(term):
                for variable in term:
                    if variable not in column.term:
                        found[variable.name] = self.references.get(variable.name, "0")
        return found


def chosen_hands(study: Study, formula: Formula) -> np.ndarray:
    """Mark the hands that a formula is about: the compared ones, or those of all phases if it names the phase."""
    return study.selection.included if formula.names("phase", study.variables) else study.selection.compared


def _predictors(rows: HandRows, formula: Formula) -> dict[Variable, pd.Series]:
    """Get each predictor in every row of the study. A factor has its reference level first."""
    values = {variable: rows.predictor(variable) for variable in formula.predictors}
    for column, wanted in formula.references:
        factor = Variable(column, "factor")
        levels = values[factor].cat.categories.tolist()
        reference = match_label(column, wanted, levels)
        others = [level for level in levels if level != reference]
        values[factor] = values[factor].cat.reorder_categories([reference, *others])
    return values


def _with_covariates(text: str, study: Study) -> Formula:
    """Read a formula, and add the covariates that the plan names for its comparison or its ANOVA."""
    formula = Formula.of(text)
    for covariate in study.plan.covariates:
        name, function = column_of(covariate)
        if name in formula.columns or name == formula.outcome.column:
            continue
        term = _in_a_formula(name)
        text += f" + {function}({term})" if function else f" + {term}"
        formula = Formula.of(text)
    return formula


def _in_a_formula(name: str) -> str:
    return name if name.isidentifier() else f"`{name}`"


def _with_cluster(formula: Formula, study: Study) -> Formula:
    """Give a mixed model a random intercept for the cluster, unless it has one."""
    if study.clusters is None or not formula.random:
        return formula
    cluster = str(study.plan.cluster)
    groupings = {variable.column for part in formula.random for variable in part.grouping}
    if cluster in groupings:
        return formula
    intercept: Term = ()
    added = RandomPart((intercept,), (Variable(cluster),))
    return replace(formula, text=f"{formula.text} + (1 | {_in_a_formula(cluster)})", random=(*formula.random, added))


def _require_each_level(
    formula: Formula, values: dict[str, pd.Series], chosen: np.ndarray, no_outcome: np.ndarray
) -> None:
    """Explain why a factor is left with one level. It would otherwise be refused as if the log had only that one."""
    for name, column in values.items():
        if column.dtype != "category":
            continue
        played = set(column[chosen].dropna())
        with_outcome = set(column[chosen & ~no_outcome].dropna())
        if len(with_outcome) == 1 and len(played) > 1:
            absent = min(played - with_outcome)
            raise InputError(
                f"No hand in which {name} is {quoted(absent)} has a value of {formula.outcome.column}, as when "
                "none was solved. Model completion, or another measure."
            )


def _complete(
    rows: HandRows, formula: Formula, chosen: np.ndarray, no_outcome: np.ndarray, needed: dict[str, pd.Series]
) -> tuple[np.ndarray, list[Message]]:
    """Mark the `chosen` rows that have the outcome and every `needed` value, and say why the others are left out."""
    name = formula.outcome.name
    owner = rows.study.owner
    gaps = {rows.without(formula.outcome): no_outcome}
    for column, values in needed.items():
        gaps[f"have no {column}"] = values.isna().to_numpy()
    kept = chosen
    left_out = []
    for why, is_missing in gaps.items():
        lost = kept & is_missing
        kept = kept & ~is_missing
        if not kept.any():
            raise InputError(
                f"The model of {name} has no {rows.noun}s: all {why}. Leave that out, or give a fuller log."
            )
        if lost.any():
            people = rows.table[owner][lost].unique().tolist()
            counts = {"count": lost.sum(), "total": chosen.sum(), "owners": len(people), "row": rows.noun}
            left_out.append(Caveat.LEFT_OUT_OF_MODEL(outcome=name, why=why, people=people, owner=owner, **counts))
    return kept, left_out
