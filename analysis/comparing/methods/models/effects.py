"""What a model says of whole terms and of the means of cells, as R's lmerTest and emmeans give it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy import special, stats

from analysis.comparing.claims import Claim, Evidence, Why
from analysis.comparing.labels import CONTRAST, TERM
from analysis.comparing.messages import Reason
from analysis.comparing.methods.models.checks import BY_OWNER
from analysis.comparing.methods.models.columns import at_its_mean
from analysis.comparing.methods.models.model import BY_MODEL, FEWEST_DF, ModelData
from analysis.comparing.study.formula import Term, Variable
from analysis.comparing.study.study import Study
from analysis.groups import alphabetical, in_order, plural
from analysis.schema import EFFECTS_TABLE, table_of
from analysis.stats.basics.rows import Row, blank_unstorable
from analysis.stats.models.linear_models import LinearFit
from sim.support.errors import InputError, require_choice

MOST_MEANS, MOST_COMPARED_MEANS, MOST_JOINT, MOST_SHOWN_LEVELS = 200, 24, 60, 8
_FROM_LINK: dict[str, Callable] = {"poisson": np.exp, "binomial": special.expit}
_UNDONE: dict[str, Callable] = {
    "log": np.exp,
    "log2": np.exp2,
    "log1p": np.expm1,
    "sqrt": lambda values: values.clip(0) ** 2,
}


def models_of(study: Study) -> list["ModelEffects"]:
    """One for each formula."""
    return study.remember(models_of, lambda: [ModelEffects(ModelData.of(study, *one)) for one in study.plan.models])


@dataclass(repr=False, eq=False)
class ModelEffects:
    model: ModelData

    @cached_property
    def _hypotheses(self) -> dict[Term, np.ndarray]:
        """Type III: each term's coefficients if all factors were centred, as weights on the fitted coefficients.

        Means that take the place of the intercept are tested for being equal, and not for being 0.
        """
        model, centred = self.model, []
        for column in model.columns:
            parts = [np.ones(len(model.hands))]
            for variable, level in zip(column.term, column.levels):
                values = model.values[variable]
                if level is not None:
                    values = (values == level).astype(float)
                    if not model.is_whole(column.term, variable):
                        values -= 1 / model.level_count(variable, column.level_of)
                parts.append(values.to_numpy(float))
            centred.append(np.prod(parts, axis=0))
        sizes = np.linalg.norm(model.design, axis=0)
        change = np.linalg.lstsq(np.column_stack(centred) / sizes, model.design / sizes)[0].round(10)
        change *= sizes / sizes[:, None]
        hypotheses = {}
        for term in filter(None, model.formula.fixed):
            weights = change[model.places_of(term)]
            hypotheses[term] = (weights[1:] - weights[0]).round(10) if model.replaces_intercept(term) else weights
        return hypotheses

    def _own_fit(self, weights: np.ndarray, jointly: bool = False) -> LinearFit:
        if self.model.formula.random:
            return self.model.fit.combined(weights, jointly)
        return self.model.checks.plain(weights, jointly)

    def _fits(self, weights: np.ndarray, jointly: bool = False) -> dict[str, LinearFit]:
        """By the name of the test: the model's own, and then the plain regressions that it must also pass."""
        own = {BY_MODEL if self.model.formula.random else BY_OWNER: self._own_fit(weights, jointly)}
        return own | self.model.checks.combined(weights, self.model.demands_in(weights), jointly)

    def deciding_fits(self, weights: np.ndarray, jointly: bool = False) -> dict[str, LinearFit]:
        """As `_fits`, on the completed hands where any are filled in."""
        model = self.model
        if not model.completed:
            return self._fits(weights, jointly)
        fits = model.completed.checks.combined(weights, model.demands_in(weights), jointly)
        return fits | ({BY_MODEL: self._own_fit(weights, jointly)} if model.own_test_counts else {})

    def _failure(self, weights: np.ndarray) -> Why | None:
        """That of any coefficient that is involved."""
        model = self.model
        failures = (model.failure(at) for at in model.involved(weights) if model.compares(model.columns[at]))
        return next(filter(None, failures), None) or self._failure_of_the_fit(weights)

    def _failure_of_the_fit(self, weights: np.ndarray) -> Why | None:
        model = self.model
        tested = [at for at in model.involved(weights) if model.is_tested(model.columns[at].term)]
        return next(filter(None, map(model.failure_of_the_fit, tested)), None)

    @cached_property
    def tests(self) -> dict[str, dict[str, Row]]:
        """By term, and then by the name of the test."""
        found = {}
        for term, weights in self._hypotheses.items():
            is_testable = (
                len(weights) <= MOST_JOINT and not self.model.without_limit[self.model.involved(weights)].any()
            )
            fits = self._fits(weights, True) if is_testable else {}
            found[_name(term)] = {name: blank_unstorable(fit.joint_test()) for name, fit in fits.items()}
        return found

    @cached_property
    def table(self) -> pd.DataFrame:
        rows = []
        for (name, tests), weights in zip(self.tests.items(), self._hypotheses.values()):
            clustered = [test.get("p", np.nan) for kind, test in tests.items() if kind != BY_MODEL] or [np.nan]
            own = next(iter(tests.values()), {})
            rows.append(own | {"effect": name, "df1": len(weights), "p_clustered": np.max(clustered)})
        return table_of(rows, EFFECTS_TABLE)

    def weights(self, name: str) -> np.ndarray:
        return next(weights for term, weights in self._hypotheses.items() if _name(term) == name)

    def term_claims(self, with_single: bool = False) -> list[Claim]:
        """Of each term with several coefficients, and if asked for, of those with one and of the means of ``0 + a``."""
        model, found = self.model, []
        for term, weights in self._hypotheses.items():
            gets_a_verdict = len(weights) > 1 and not model.replaces_intercept(term)
            is_wanted = (with_single or gets_a_verdict) and len(weights) <= MOST_JOINT
            if is_wanted and model.is_tested(term):
                found.append(model.claim(_name(term), self._evidence(weights), weights, model.places_of(term)))
        return found

    @cached_property
    def claims(self) -> list[Claim]:
        return [] if len(self.model.columns) == len(self.model.formula.fixed) else self.term_claims()

    def _evidence(self, weights: np.ndarray) -> Evidence:
        """Of the test with the largest p."""
        if failure := self._failure(weights):
            return Evidence(TERM, failure=failure)
        tests = {name: blank_unstorable(fit.joint_test()) for name, fit in self.deciding_fits(weights, True).items()}
        if not all("p" in test and (kind == BY_MODEL or test["df2"] >= FEWEST_DF) for kind, test in tests.items()):
            return Evidence(TERM, failure=Reason.FEW_DF(units=plural(self.model.study.unit)))
        kind = max(tests, key=lambda kind: tests[kind]["p"])
        return Evidence.of(tests[kind], test=TERM, df=len(weights), decided_by=kind)

    @cached_property
    def factors(self) -> dict[str, Variable]:
        fixed = (variable for term in self.model.formula.fixed for variable in term)
        return {variable.name: variable for variable in fixed if self.model.is_factor(variable)}

    @property
    def small_factors(self) -> list[str]:
        """Those with few enough levels for a table or a figure."""
        return [name for name in self.factors if self._cell_count([name]) <= MOST_SHOWN_LEVELS]

    def with_parents(self, names: Sequence[str]) -> list[str]:
        """The factors `names`, and before a nested one, those within which its levels lie."""
        found = []
        for name in names:
            require_choice("factor of the model", name, self.factors)
            nest = self.model.nests.get(self.factors[name])
            parents = [parent.name for parent in nest.parents] if nest else []
            found += [*(parent for parent in parents if parent not in names), name]
        return list(dict.fromkeys(found))

    def _cell_count(self, names: Sequence[str]) -> int:
        factors = [self.factors[name] for name in self.with_parents(names)]
        if any(factor in self.model.nests for factor in factors):
            return len(self._levels_of_cells(factors))
        return int(np.prod([self.model.values[factor].nunique() for factor in factors], dtype=float))

    def _levels_of_cells(self, factors: list[Variable]) -> list[dict[Variable, str]]:
        """The first factor changes fastest, as in emmeans. A nested one has only the levels that its cell has."""
        model, cells = self.model, []
        for backwards in product(*(model.values[factor].cat.categories for factor in reversed(factors))):
            cell = dict(zip(factors, reversed(backwards)))
            if all(model.nests[factor].label_at(cell) for factor in factors if factor in model.nests):
                cells.append(cell)
        return cells

    def _cells(self, names: Sequence[str] | None, most: int) -> tuple[pd.DataFrame, np.ndarray]:
        """With their weights on the coefficients. Other factors' levels weigh alike, and numbers are at their mean."""
        names = self.with_parents(list(self.factors) if names is None else names)
        if (count := self._cell_count(names)) > most:
            raise InputError(f"The factors make {count:,} cells, over the limit of {most}. Name fewer, in means_by.")
        model, factors = self.model, [self.factors[name] for name in names]
        cells = self._levels_of_cells(factors)
        numbers = {
            v: at_its_mean(v, model.everywhere(v)[model.hands.index]) for v in model.values if not model.is_factor(v)
        }
        weights = np.ones((len(cells), len(model.columns)))
        for at, column in enumerate(model.columns):
            for variable, level in column.level_of.items():
                if level is None:
                    weights[:, at] *= numbers[variable]
                elif variable in factors:
                    weights[:, at] *= [cell[variable] == level for cell in cells]
                else:
                    weights[:, at] *= 1 / model.level_count(variable, column.level_of)
        labels = [[model.nests[v].label_at(cell) if v in model.nests else cell[v] for v in factors] for cell in cells]
        return pd.DataFrame(labels, columns=names), weights

    @property
    def two_valued(self) -> list[str]:
        """The quantities with only two values. Each is held at its mean, where emmeans would weigh both alike."""
        model = self.model
        fixed = dict.fromkeys(variable for term in model.formula.fixed for variable in term)
        return [v.column for v in fixed if not model.is_factor(v) and model.values[v].nunique() == 2]

    def means(self, names: Sequence[str] | None = None) -> pd.DataFrame:
        cells, weights = self._cells(names, MOST_MEANS)
        fit, model = self._own_fit(weights), self.model
        found = pd.DataFrame(
            [fit.test(at, model.study.level.alpha) for at in range(len(cells))],
            columns=["estimate", "ci_low", "ci_high"],
            dtype=float,
        )
        found.loc[(weights[:, model.without_limit] != 0).any(axis=1), ["ci_low", "ci_high"]] = np.nan
        undo = _FROM_LINK.get(model.family) or _UNDONE.get(model.formula.outcome.function or "")
        return cells.join(undo(found.clip(upper=700)) if undo else found)

    @property
    def compares_by_ratio(self) -> bool:
        return self.model.family != "gaussian" or self.model.formula.outcome.function in ("log", "log2")

    def _each_two(self, names: Sequence[str] | None) -> tuple[dict[str, np.ndarray], int]:
        """The weights of the difference of each two means, and the number of means."""
        cells, weights = self._cells(names, MOST_COMPARED_MEANS)
        labels = [" ".join(cell) for cell in cells.to_numpy()]
        sign = "/" if self.compares_by_ratio else "−"
        places = pd.DataFrame({name: cells[name].map(self._order_of_comparison(name).index) for name in cells})
        order = places.sort_values(list(places)[::-1]).index
        by_name = {}
        for first, second in combinations(order, 2):
            by_name[f"{labels[first]} {sign} {labels[second]}"] = weights[[first]] - weights[[second]]
        return by_name, len(cells)

    def _order_of_comparison(self, name: str) -> list[str]:
        """A factor's levels in the order that `compare` gives them, so that differences have the same sign in both.

        The model's own order is alphabetical, as in R, which puts blue before red.
        """
        study, variable = self.model.study, self.factors[name]
        if variable in self.model.nests:
            return list(self.model.rows.predictor(variable).cat.categories)
        levels = list(self.model.values[variable].cat.categories)
        if set(levels) == set(study.groups):
            return study.groups
        is_the_users = variable.column in study.variables.levels or levels != alphabetical(levels)
        return levels if is_the_users else in_order(levels)

    def difference_claims(self, names: Sequence[str] | None) -> list[Claim]:
        """That each two means differ, with Tukey's adjustment of p."""
        by_name, means = self._each_two(names)
        found = []
        for name, weights in by_name.items():
            evidence = self._evidence_of_a_difference(weights, means)
            found.append(self.model.claim(name, evidence, weights, self.model.involved(weights)[:1]))
        return found

    def _evidence_of_a_difference(self, weights: np.ndarray, means: int) -> Evidence:
        """It needs each difference of levels that it is made of to be testable.

        Where slopes or means enter it, its own degrees of freedom count instead: it can have many where those have few.
        """
        model = self.model
        involved = model.involved(weights)
        of_levels = [
            at for at in involved if model.compares(model.columns[at]) and None not in model.columns[at].levels
        ]
        failure = next(filter(None, map(model.failure, of_levels)), None) or self._failure_of_the_fit(weights)
        if failure:
            return Evidence(CONTRAST, failure=failure)
        tests = [fit.test(0) | {"decided_by": kind} for kind, fit in self.deciding_fits(weights).items()]
        if of_levels != involved:
            failure = model.failure_of(tests)
        evidence = Evidence(CONTRAST, failure=failure or Reason.NO_SPREAD)
        if not failure:
            evidence.p = np.max([_tukey(test, means) for test in tests])
        return evidence

    def differences(self, names: Sequence[str] | None) -> list[Row]:
        """Of each two means, as they were observed."""
        by_name, means = self._each_two(names)
        return [{"contrast": name} | self._difference(weights, means) for name, weights in by_name.items()]

    def _difference(self, weights: np.ndarray, means: int) -> Row:
        if self.model.without_limit[self.model.involved(weights)].any():
            return {}
        tests = {name: fit.test(0, self.model.study.level.alpha) for name, fit in self._fits(weights).items()}
        p = {name: _tukey(test, means) for name, test in tests.items()}
        own, clustered = next(iter(tests.values())), np.max([p[name] for name in p if name != BY_MODEL])
        if self.compares_by_ratio:
            undo = np.exp2 if self.model.formula.outcome.function == "log2" else np.exp
            own |= {name: undo(min(own[name], 700)) for name in ("estimate", "ci_low", "ci_high") if name in own}
        return own | {"p": next(iter(p.values())), "p_clustered": clustered}


def _name(term: Term) -> str:
    return ":".join(variable.name for variable in term)


def _tukey(test: Row, means: int) -> float:
    if "p" not in test or means == 2:
        return test.get("p", np.nan)
    df = np.inf if np.isnan(test["df"]) else test["df"]
    return float(max(stats.studentized_range.sf(abs(test["statistic"]) * np.sqrt(2), means, df), test["p"]))
