"""A regression over hands, and what may be concluded from each of its terms."""

from functools import cached_property

import numpy as np
import pandas as pd

from analysis.comparing.messages import Caveat, Failure
from analysis.comparing.models.checks import BY_HAND, BY_OWNER, BY_OWNER_ON_SAME_HANDS, ModelChecks
from analysis.comparing.models.columns import Column, columns_of
from analysis.comparing.models.hands import ModelHands
from analysis.comparing.models.terms import Demands, demands_of
from analysis.comparing.study.formula import RandomPart
from analysis.comparing.verdicts import COEFFICIENT
from analysis.groups import plural
from analysis.messages import Kind, Message
from analysis.schema import COEFFICIENTS_TABLE, table_of
from analysis.stats.linear_models import LinearFit
from analysis.stats.mixed_models import RandomTerm, mixed_fit
from analysis.stats.rows import Row, blank_unstorable
from analysis.stats.samples import ALPHA
from sim.support.errors import InputError
from sim.support.text_type import TEXT

FEWEST_DF = 4 - 1e-6  # with fewer, CR2 misses its error rate (Tipton 2015, Psychological Methods 20, 375-393)
BY_MODEL = "model"
_WITHOUT_LIMIT = 9  # on the log or logit scale


class ModelData(ModelHands):
    @property
    def title(self) -> str:
        return f"{self.formula.text} ({self.family})"

    @cached_property
    def checks(self) -> ModelChecks:
        return ModelChecks(self)

    @cached_property
    def _random_columns(self) -> list[list[Column]]:
        return [columns_of(part.terms, self.values, len(self.hands)) for part in self.formula.random]

    @cached_property
    def fit(self) -> LinearFit:
        terms = list(map(self._random_term, self.formula.random, self._random_columns))
        try:
            return mixed_fit(self.response, self.design, terms) if terms else self.checks.by_owner
        except (ValueError, ArithmeticError, RuntimeError) as error:
            message = f"The model {self.formula.text} cannot be fitted to these hands ({error}). Use fewer terms."
            raise InputError(message) from error

    def _random_term(self, part: RandomPart, effects: list[Column]) -> RandomTerm:
        labels = [self.study.variables.labels(variable.column)[self.hands.index] for variable in part.grouping]
        levels = labels[0].groupby(labels, observed=True).ngroup().to_numpy()
        count, name = levels.max() + 1, ":".join(variable.name for variable in part.grouping)
        if count < 2:
            raise InputError(
                f"All hands of the model have the same {name}, so it cannot be random. Leave that term out."
            )
        if count * len(effects) > len(levels) - (self.family == "gaussian"):
            raise InputError(
                f"There are {count * len(effects):,} random effects for {name} but only {len(levels):,} hands, so they "
                "cannot be told from the residuals. Use fewer random slopes, or leave that term out."
            )
        return RandomTerm(np.column_stack([effect.values for effect in effects]), levels)

    @cached_property
    def without_limit(self) -> np.ndarray:
        """Where a cell has no event, a fit stops at some huge estimate, and a sandwich finds it very precise."""
        spans = np.array([np.ptp(column.values) or 1 for column in self.columns])
        is_extreme = self.family != "gaussian" and np.abs(self.design @ self.fit.estimates).max() > _WITHOUT_LIMIT + 3
        return is_extreme & (np.abs(self.fit.estimates * spans) > _WITHOUT_LIMIT)

    @cached_property
    def demands(self) -> list[Demands]:
        return [demands_of(self, column) if self.compares(column) else Demands() for column in self.columns]

    @cached_property
    def _tests(self) -> list[list[Row]]:
        """For each term, the model's own test and then those of the plain regressions."""
        own = {"decided_by": BY_MODEL if self.formula.random else BY_OWNER}
        return [
            [{"estimate": self.fit.estimates[at]} | own]
            if self.without_limit[at]
            else [self.fit.test(at) | own, *self.checks.tests(at, demands)]
            for at, demands in enumerate(self.demands)
        ]

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        rows = []
        for column, (own, *others) in zip(self.columns, self._tests):
            clustered = np.max([test.get("p", np.nan) for test in others]) if others else np.nan
            rows.append(blank_unstorable(own) | {"term": column.name, "p_clustered": clustered})
        return table_of(rows, COEFFICIENTS_TABLE)

    @cached_property
    def random_effects(self) -> pd.DataFrame:
        rows: list[tuple] = []
        for part, effects, covariance in zip(self.formula.random, self._random_columns, self.fit.covariances):
            sds = np.sqrt(np.diag(covariance))
            for at, effect in enumerate(effects):
                correlation = covariance[0, at] / (sds[0] * sds[at]) if at and sds[0] * sds[at] else np.nan
                rows.append((":".join(v.name for v in part.grouping), effect.name, sds[at], correlation))
        if self.family == "gaussian":
            rows.append(("residual", None, self.fit.residual_sd, np.nan))
        table = pd.DataFrame(rows, columns=["grouping", "term", "sd", "correlation"])
        return table.astype({"grouping": TEXT, "term": TEXT, "sd": float, "correlation": float})

    @property
    def _takes_hands_as_independent(self) -> bool:
        used = [v for part in self.formula.random for v in part.grouping]
        used += [term[0] for term in self.formula.fixed if len(term) == 1 and self.is_factor(term[0])]
        names = [self.study.variables.column_name(variable.column) for variable in used]
        return bool(self.formula.random) and self.study.game.unit not in names

    @cached_property
    def caveats(self) -> list[Message]:
        troubles = {
            Caveat.SEPARATED: self.without_limit.any(),
            Caveat.NOT_CONVERGED: not self.fit.converged,
            Caveat.HANDS_AS_INDEPENDENT: self._takes_hands_as_independent,
            Caveat.SINGULAR: self.fit.singular,
        }
        found = [kind(name=self.study.game.unit, outcome=self.outcome) for kind in troubles if troubles[kind]]
        return [*found, *self.left_out]

    @cached_property
    def claims(self) -> list[Row]:
        shared = {"measure": self.outcome, "test": COEFFICIENT, "model": self.title, "n_a": self.owners.max() + 1}
        return [
            shared | {"effect": column.name} | self.claim(at)
            for at, column in enumerate(self.columns)
            if self.compares(column)
        ]

    def claim(self, at: int) -> Row:
        if at not in self._claimed:
            self._claimed[at] = self._claim(at)
        return self._claimed[at]

    @cached_property
    def _claimed(self) -> dict[int, Row]:
        return {}

    def _claim(self, at: int) -> Row:
        """The model's estimate, with the test that has the largest p and an interval that covers those of all."""
        tests, estimate = self._tests[at], self.fit.estimates[at]
        if obstacle := self.demands[at].obstacle:
            return {"obstacle": obstacle}
        if failure := self._failure(at):
            return {"estimate": estimate, "failure": failure}
        claim = blank_unstorable(max(tests, key=lambda test: test["p"])) | {"estimate": estimate}
        claim |= {"ci_low": min(test["ci_low"] for test in tests), "ci_high": max(test["ci_high"] for test in tests)}
        claim |= {"basis": f", {self.test_in_words(claim['decided_by'])}"}
        if claim["p"] < ALPHA and any(test["estimate"] * estimate < 0 for test in tests):
            return {"estimate": estimate, "failure": Failure.OTHER_SIGN}
        return claim | {"doubt": self.checks.doubt(at, estimate, claim["p"])}

    def _failure(self, at: int) -> Kind | Message | None:
        if self.without_limit[at]:
            return Failure.SEPARATED
        if not self.fit.converged:
            return Failure.NOT_CONVERGED
        if self._takes_hands_as_independent:
            return Failure.HANDS_AS_INDEPENDENT
        for test in self._tests[at]:
            if test["decided_by"] == BY_HAND:
                if "p" not in test:
                    return Failure.FEW_HANDS
            elif test["decided_by"] != BY_MODEL and not test.get("df", 0) >= FEWEST_DF:
                return Failure.FEW_DF(units=plural(self.study.unit))
        return None if "p" in self._tests[at][0] else Failure.NO_SPREAD

    def tests_of(self, at: int) -> list[str]:
        """The kinds of test that the term in column `at` must pass, with the model's own first."""
        return list(dict.fromkeys(test["decided_by"] for test in self._tests[at]))

    def test_in_words(self, decided_by: str) -> str:
        return {
            BY_MODEL: "by the model’s own test",
            BY_OWNER: f"with errors clustered by {self.study.unit}",
            BY_OWNER_ON_SAME_HANDS: f"with an effect for each hand and errors clustered by {self.study.unit}",
            BY_HAND: "with errors clustered by hand",
        }[decided_by]
