"""A regression over hands, and what may be concluded from each of its terms."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.comparing import model_columns
from analysis.comparing.formula import Formula, RandomPart, Term, Variable
from analysis.comparing.matching import Match
from analysis.comparing.messages import Caveat, Failure, Obstacle
from analysis.comparing.model_columns import Column, columns_of, full_rank
from analysis.comparing.study import Study
from analysis.comparing.verdicts import COEFFICIENT, PRIMARY, decide_effect
from analysis.groups import plural
from analysis.messages import Kind, Message
from analysis.schema import COEFFICIENTS_TABLE, table_of
from analysis.stats.linear_models import Family, LinearFit, RandomTerm, clustered_fit, mixed_fit
from analysis.stats.means import t_row
from analysis.stats.notes import Caution
from analysis.stats.rows import Row, blank_unstorable
from analysis.stats.samples import ALPHA
from sim.support.errors import InputError, first_few
from sim.support.text_type import TEXT

FEWEST_FOR_Z, FEWEST_DF = 100, 4
OVERDISPERSED_FROM = 1.1
_WITHOUT_LIMIT = 9  # on the log or logit scale


@dataclass(repr=False)
class ModelData:
    study: Study
    formula: Formula
    family: Family
    hands: pd.DataFrame  # those that were modelled
    values: dict[Variable, pd.Series]
    columns: list[Column]
    random_names: list[list[str]]  # of the effects in each random part
    fit: LinearFit
    left_out: list[Message]

    @classmethod
    def of(cls, study: Study, text: str, family: Family) -> "ModelData":
        formula, variables = _with_cluster(Formula.of(text), study), study.variables
        chosen = study.selection.included if formula.names("phase", variables) else study.selection.compared
        top, bottom = model_columns.outcome_parts(study, formula.outcome)
        values = {variable: model_columns.predictor(variables, variable) for variable in formula.predictors}
        groupings = {v.column: variables.labels(v.column) for part in formula.random for v in part.grouping}
        needed = {variable.column: column for variable, column in values.items()} | groupings
        kept, left_out = _complete(study, formula, chosen, np.isnan(top + bottom), needed)
        hands = study.hands[kept]
        outcome = model_columns.outcome(formula.outcome, family, top[kept], bottom[kept], hands)
        values = {v: model_columns.transformed(v, column[kept], hands) for v, column in values.items()}
        columns = columns_of(formula.fixed, values, len(hands))
        design = full_rank(columns, values)
        if len(hands) <= len(columns) or hands[study.unit].nunique() < 2:
            raise InputError(f"The model of {formula.outcome.name} has too few hands or people for its terms.")
        parts = [columns_of(part.terms, values, len(hands)) for part in formula.random]
        terms = [
            _random_term(part, effects, [groupings[v.column][kept] for v in part.grouping], family)
            for part, effects in zip(formula.random, parts)
        ]
        try:
            if terms:
                fit = mixed_fit(outcome, design, terms)
            else:
                fit = clustered_fit(outcome, design, pd.factorize(hands[study.unit])[0])
        except (ValueError, ArithmeticError, RuntimeError) as error:
            raise InputError(f"The model {text} cannot be fitted to these hands ({error}). Use fewer terms.") from error
        names = [[effect.name for effect in effects] for effects in parts]
        return cls(study, formula, family, hands, values, columns, names, fit, left_out)

    @property
    def outcome(self) -> str:
        return self.formula.outcome.name

    @property
    def references(self) -> dict[str, str]:
        """The level of each factor that the others are compared with."""
        return {v.name: self.values[v].cat.categories[0] for v in self.values if self._is_factor(v)}

    def _is_factor(self, variable: Variable) -> bool:
        return isinstance(self.values[variable].dtype, pd.CategoricalDtype)

    @cached_property
    def _without_limit(self) -> np.ndarray:
        """Where a cell has no event, a fit stops at some huge estimate, and a sandwich finds it very precise."""
        spans = np.array([np.ptp(column.values) or 1 for column in self.columns])
        design = np.column_stack([column.values for column in self.columns])
        is_extreme = self.family != "gaussian" and np.abs(design @ self.fit.estimates).max() > _WITHOUT_LIMIT + 3
        return is_extreme & (np.abs(self.fit.estimates * spans) > _WITHOUT_LIMIT)

    @cached_property
    def _rows(self) -> list[Row]:
        fit, rows = self.fit, []
        scale = np.abs(fit.estimates).max()
        for column, estimate, error, df, lost in zip(
            self.columns, fit.estimates, fit.errors, fit.df, self._without_limit
        ):
            row: Row = {"term": column.name, "estimate": estimate}
            if not lost and error > 1e-12 * scale and not np.isnan(df):
                row |= t_row(estimate, error, df) | {"se": error, "df": df if np.isfinite(df) else np.nan}
            rows.append(blank_unstorable(row))
        return rows

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        return table_of(self._rows, COEFFICIENTS_TABLE)

    @cached_property
    def random_effects(self) -> pd.DataFrame:
        rows: list[tuple] = []
        for part, names, covariance in zip(self.formula.random, self.random_names, self.fit.covariances):
            sds = np.sqrt(np.diag(covariance))
            for at, name in enumerate(names):
                correlation = covariance[0, at] / (sds[0] * sds[at]) if at and sds[0] * sds[at] else np.nan
                rows.append((":".join(v.name for v in part.grouping), name, sds[at], correlation))
        if self.family == "gaussian":
            rows.append(("residual", None, self.fit.residual_sd, np.nan))
        table = pd.DataFrame(rows, columns=["grouping", "term", "sd", "correlation"])
        return table.astype({"grouping": TEXT, "term": TEXT, "sd": float, "correlation": float})

    def _allows_for(self, *names: str) -> bool:
        """Whether one of our columns `names` is a grouping or a fixed factor."""
        used = [v for part in self.formula.random for v in part.grouping]
        used += [term[0] for term in self.formula.fixed if len(term) == 1 and self._is_factor(term[0])]
        return any(self.study.variables.column_name(variable.column) in names for variable in used)

    @property
    def _takes_hands_as_independent(self) -> bool:
        return bool(self.formula.random) and not self._allows_for(self.study.game.unit)

    @property
    def _overdispersed(self) -> bool:
        return self.fit.dispersion > OVERDISPERSED_FROM and self.fit.p_overdispersed < ALPHA

    @cached_property
    def caveats(self) -> list[Message]:
        facts = {"outcome": self.outcome, "ratio": self.fit.dispersion, "family": self.family}
        troubles = {
            Caveat.SEPARATED: self._without_limit.any(),
            Caveat.NOT_CONVERGED: not self.fit.converged,
            Caveat.HANDS_AS_INDEPENDENT: self._takes_hands_as_independent,
            Caveat.SINGULAR: self.fit.singular,
            Caveat.OVERDISPERSED: self._overdispersed,
        }
        return [*(kind(name=self.study.game.unit, **facts) for kind in troubles if troubles[kind]), *self.left_out]

    @cached_property
    def verdicts(self) -> list[Row]:
        """On each term that compares. Without an intercept, a factor's terms are levels and not differences."""
        verdicts = []
        for column, row, lost in zip(self.columns, self._rows, self._without_limit):
            if not column.term or all(self._is_whole(column.term, variable) for variable in column.term):
                continue
            row = row | {"measure": self.outcome, "effect": column.name, "test": COEFFICIENT}
            row |= {"n_a": self.hands[self.study.unit].nunique(), "cautions": self._cautions(column, row)}
            row["obstacle"] = self._add_doubts_of_deals(column, row["cautions"])
            if not self.fit.converged or lost:
                row["failure"] = Failure.SEPARATED if lost else Failure.NOT_CONVERGED
            elif self._takes_hands_as_independent:
                row["failure"] = Failure.HANDS_AS_INDEPENDENT
            verdicts.append(decide_effect(PRIMARY, row))
        return verdicts

    def _is_whole(self, term: Term, variable: Variable) -> bool:
        """Whether a factor keeps its first level in `term`."""
        levels = {column.levels[term.index(variable)] for column in self.columns if column.term == term}
        return self._is_factor(variable) and self.references[variable.name] in levels

    def _varies_within(self, variable: Variable, column: str) -> bool:
        return bool(self.values[variable].groupby(self.hands[column]).nunique().max() > 1)

    def _cautions(self, column: Column, row: Row) -> list[Kind | Message]:
        cautions: list[Kind | Message] = [Caution.FEW_DF] if row.get("df", np.inf) < FEWEST_DF else []
        if not self.formula.random:
            return cautions
        unit = self.study.game.unit
        inner = {variable for variable in column.term if self._varies_within(variable, unit)}
        parts = [part for part in self.formula.random if unit in (v.column for v in part.grouping)]
        has_slope = any(inner <= set(term) for part in parts for term in (*part.terms, part.grouping))
        if inner and not has_slope:
            cautions.append(Caution.NO_RANDOM_SLOPE(units=plural(unit)))
        if self.family != "gaussian":
            if self.hands[self.study.unit].nunique() < FEWEST_FOR_Z:
                cautions.append(Caution.FEW_LEVELS(units=plural(self.study.unit)))
            cautions += [Caution.OVERDISPERSED] if self._overdispersed else []
        return cautions

    def _add_doubts_of_deals(self, column: Column, cautions: list[Kind | Message]) -> Obstacle | None:
        """A term is safe from the deals if it holds one difference, or slope, between people who were dealt alike."""
        has_hands, unit = self._allows_for("hand", "deal"), self.study.game.unit
        for_rules = None
        for variable, level in zip(column.term, column.levels):
            if level is None and self._varies_within(variable, "hand"):
                return None
            if level is not None and not self._is_whole(column.term, variable):
                matches = self._matches(column, variable, level)
                even, has_other_rules = all(m.even for m in matches), any(m.other_rules for m in matches)
                if has_other_rules and not self._holds_across_rules:
                    for_rules = Obstacle.OTHER_RULES
                elif all(match.found and not match.other_deals for match in matches):
                    cautions += [] if even or has_hands else [Caution.UNEVEN_HANDS]
                    follows_hands = any(not self._varies_within(other, "hand") for other in column.term)
                    cautions += [Caution.OTHER_DEALS] if follows_hands and len(column.term) > 1 else []
                    return None
        if for_rules:
            return for_rules
        if None in column.levels and not any(
            self._is_factor(v) and not self._is_whole(column.term, v) for v in column.term
        ):
            cautions += [] if has_hands else [Caution.NO_RANDOM_HAND]
            return None
        factors = [variable for variable in column.term if self._is_factor(variable)]
        if has_hands and all(self._varies_within(variable, unit) for variable in factors):
            cautions.append(Caution.DEALS_AS_SAMPLE)
            return None
        return Obstacle.UNLIKE_CELLS

    @property
    def _holds_across_rules(self) -> bool:
        measure = self.study.game.measures.get(self.formula.outcome.column)
        return measure is not None and measure.across_rules

    def _matches(self, column: Column, variable: Variable, level: str) -> list[Match]:
        """Of `level` with the reference, in each cell that the term uses."""
        crossed = {v for term in self.formula.fixed if set(column.term) <= set(term) for v in term}
        levels, used, others = dict(zip(column.term, column.levels)), np.ones(len(self.hands), bool), []
        for other in filter(self._is_factor, crossed):
            reference = [] if other in levels and self._is_whole(column.term, other) else [self.references[other.name]]
            used &= self.values[other].isin([*reference, levels.get(other)]).to_numpy()
            others += [self.values[other][self.hands.index]] if other != variable else []
        pair, hands = [self.references[variable.name], level], self.hands.assign(group=self.values[variable])[used]
        cells = [cell for _, cell in hands.groupby(others, observed=True)] if others else [hands]
        return [self.study.match(cell, groups=pair)[pair[0], pair[1]] for cell in cells]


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
            counts = {"count": (kept & lacking).sum(), "total": chosen.sum()}
            left_out.append(Caveat.LEFT_OUT_OF_MODEL(outcome=name, why=why, names=first_few(people, 10), **counts))
        kept &= ~lacking
    return kept, left_out


def _random_term(part: RandomPart, effects: list[Column], labels: list[pd.Series], family: Family) -> RandomTerm:
    levels = labels[0].groupby(labels, observed=True).ngroup().to_numpy()
    count, name = levels.max() + 1, ":".join(variable.name for variable in part.grouping)
    if count < 2:
        raise InputError(f"All hands of the model have the same {name}, so it cannot be random. Leave that term out.")
    if count * len(effects) > len(levels) - (family == "gaussian"):
        raise InputError(
            f"There are {count * len(effects):,} random effects for {name} but only {len(levels):,} hands, so they "
            "cannot be told from the residuals. Use fewer random slopes, or leave that term out."
        )
    return RandomTerm(np.column_stack([effect.values for effect in effects]), levels)
