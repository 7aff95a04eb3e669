"""A regression over hands, and what may be concluded from each of its terms."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from analysis.comparing.claims import Claim, Evidence, Why
from analysis.comparing.contrasts import Contrast
from analysis.comparing.labels import COEFFICIENT
from analysis.comparing.messages import Caveat, Reason
from analysis.comparing.methods.models.checks import BY_HAND, BY_OWNER, BY_OWNER_ON_SAME_HANDS, ModelChecks
from analysis.comparing.methods.models.columns import Column, columns_of
from analysis.comparing.methods.models.completed import CompletedHands, lineup_of
from analysis.comparing.methods.models.hands import ModelHands
from analysis.comparing.methods.models.terms import Demands, contrast_of, demands_of, has_a_slope_within_hands
from analysis.comparing.methods.models.whole_runs import p_over_hands
from analysis.comparing.study.formula import RandomPart
from analysis.comparing.study.leavers import Lineup
from analysis.comparing.study.matching import hand_numbers
from analysis.groups import plural
from analysis.messages import Message
from analysis.schema import COEFFICIENTS_TABLE, table_of
from analysis.stats.basics.rows import Row, blank_unstorable
from analysis.stats.basics.samples import ALPHA
from analysis.stats.models.linear_models import LinearFit
from analysis.stats.models.mixed_models import RandomTerm, mixed_fit
from sim.support.errors import InputError
from sim.support.text_type import TEXT

FEWEST_DF = 4 - 1e-6  # with fewer, CR2 misses its error rate (Tipton 2015, Psychological Methods 20, 375-393)
BY_MODEL = "model"
_WITHOUT_LIMIT = 9  # on the log or logit scale


class ModelData(ModelHands):
    @cached_property
    def checks(self) -> ModelChecks:
        """On the hands that were observed."""
        number = pd.factorize(hand_numbers(self.hands, self.study.game.unit))[0]
        return ModelChecks(self.response, self.design, self.owners, number)

    @cached_property
    def lineup(self) -> Lineup:
        return lineup_of(self)

    @cached_property
    def completed(self) -> CompletedHands | None:
        return CompletedHands.of(self, self.lineup)

    @property
    def deciding_checks(self) -> ModelChecks:
        return self.completed.checks if self.completed else self.checks

    @cached_property
    def own_test_counts(self) -> bool:
        """The model itself knows only the hands that were observed. So where hands are filled in, its test counts
        only if its random terms allow for something that errors clustered by participant do not.
        """
        if not self.completed:
            return True
        people = {self.study.game.unit, self.study.unit, self.study.plan.cluster}
        for part in self.formula.random:
            names = {self.study.variables.column_name(variable.column) for variable in part.grouping}
            if not names & people and not (names <= {"hand", "deal"} and part.terms == ((),)):
                return True
        return False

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

    def _without_limit(self, estimates: np.ndarray) -> np.ndarray:
        """Where a cell has no event, a fit stops at some huge estimate, and a sandwich finds it very precise."""
        spans = np.array([np.ptp(column.values) or 1 for column in self.columns])
        is_extreme = self.family != "gaussian" and np.abs(self.design @ estimates).max() > _WITHOUT_LIMIT + 3
        return is_extreme & (np.abs(estimates * spans) > _WITHOUT_LIMIT)

    @cached_property
    def without_limit(self) -> np.ndarray:
        return self._without_limit(self.fit.estimates)

    @cached_property
    def contrasts(self) -> list[Contrast | None]:
        return [contrast_of(self, at) if self.compares(column) else None for at, column in enumerate(self.columns)]

    @cached_property
    def demands(self) -> list[Demands]:
        return [
            demands_of(self, column, contrast) if self.compares(column) else Demands()
            for column, contrast in zip(self.columns, self.contrasts)
        ]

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

    @property
    def estimates(self) -> np.ndarray:
        """Those of the verdicts."""
        return self.completed.checks.by_owner.estimates if self.completed else self.fit.estimates

    def deciding_tests(self, at: int) -> list[Row]:
        """Those that the term in column `at` must pass. The first gives its estimate."""
        if not self.completed:
            return self._tests[at]
        return [
            *self.completed.checks.tests(at, self.demands[at]),
            *(self._tests[at][:1] if self.own_test_counts else []),
        ]

    def failure(self, at: int) -> Why | None:
        """Why the term in column `at` has no p that a verdict could rest on."""
        if self._without_limit(self.estimates)[at] or (self.own_test_counts and self.without_limit[at]):
            return Reason.SEPARATED
        if not (self.fit if self.own_test_counts else self.deciding_checks.by_owner).converged:
            return Reason.NOT_CONVERGED
        if self._takes_hands_as_independent:
            return Reason.HANDS_AS_INDEPENDENT
        tests = self.deciding_tests(at)
        for test in tests:
            if test["decided_by"] == BY_HAND:
                if "p" not in test:
                    return Reason.FEW_HANDS
            elif test["decided_by"] != BY_MODEL and not test.get("df", 0) >= FEWEST_DF:
                return Reason.FEW_DF(units=plural(self.study.unit))
        return None if all("p" in test for test in tests) else Reason.NO_SPREAD

    def _evidence(self, at: int) -> Evidence:
        """The first test's estimate, with the test that has the largest p and an interval that covers those of all."""
        if failure := self.failure(at):
            return Evidence(COEFFICIENT, self.estimates[at], failure=failure)
        tests = self.deciding_tests(at)
        row = blank_unstorable(dict(max(tests, key=lambda test: test["p"])))
        evidence = Evidence.of(row, test=COEFFICIENT, estimate=tests[0]["estimate"])
        if evidence.p < ALPHA and any(test["estimate"] * evidence.estimate < 0 for test in tests):
            return Evidence(COEFFICIENT, evidence.estimate, failure=Reason.OTHER_SIGN)
        evidence.ci_low, evidence.ci_high = (
            min(test["ci_low"] for test in tests),
            max(test["ci_high"] for test in tests),
        )
        return evidence

    @cached_property
    def claims(self) -> list[Claim]:
        one_each = np.eye(len(self.columns))
        return [
            self.claim(column.name, self._evidence(at), one_each[[at]], [at])
            for at, column in enumerate(self.columns)
            if self.compares(column)
        ]

    def claim(self, effect: str, evidence: Evidence, weights: np.ndarray, own: Sequence[int]) -> Claim:
        """That a row of `weights` on the coefficients is not 0. `own` has the columns of the term that it is about."""
        checks, filled = self.deciding_checks, self.completed
        evidence.n_a, evidence.direction = checks.owners.max() + 1, weights @ self.estimates
        evidence.basis = f", {self.test_in_words(evidence.decided_by)}" if evidence.decided_by else ""
        evidence.basis += ", with what is missing filled in" if filled and filled.is_filled.any() else ""
        direction, contrasts = weights.T @ evidence.direction, self._contrasts_in(weights, own)
        if filled and evidence.p < ALPHA:
            side = contrasts[0].crossing.between_cell[filled.rows] if contrasts else np.zeros(len(filled.rows), int)
            if (pull := np.abs(np.bincount(side + 1, checks.pull_of_each(direction) * filled.is_filled)).max()) > 1e-12:
                evidence.shift_to_zero = direction @ self.estimates / pull
        observed = (
            (weights @ (self.checks.by_owner if filled else self.fit).estimates)[0] if len(weights) == 1 else np.nan
        )
        over_hands = partial(p_over_hands, self.measure, self.hands, direction @ self.hand_weights)
        return Claim(
            self.outcome,
            evidence,
            effect=effect,
            model=self.title,
            observed=Evidence(evidence.test, observed, n_a=self.owners.max() + 1),
            contrasts=contrasts,
            finishes_hands=filled is not None,
            fills_in_leavers=filled is not None and bool(self.lineup.peers),
            without_predictor=self.without_predictor,
            scores=lambda: [self._scores(contrast, direction, weights) for contrast in contrasts[:1]],
            p_over_hands=over_hands if self.measure.trend else None,
        )

    def involved(self, weights: np.ndarray) -> list[int]:
        return [int(at) for at in np.flatnonzero(np.abs(weights).max(axis=0) > 0) if self.columns[at].term]

    def demands_in(self, weights: np.ndarray) -> Demands:
        each = [self.demands[at] for at in self.involved(weights)]
        return Demands(any(one.hand_effects for one in each), any(one.over_hands for one in each))

    def _contrasts_in(self, weights: np.ndarray, own: Sequence[int]) -> list[Contrast]:
        """Those of the term's `own` columns as one, and then those of the other columns that are involved."""
        found = {
            at: contrast
            for at in dict.fromkeys([*own, *self.involved(weights)])
            if (contrast := self.contrasts[at]) and not has_a_slope_within_hands(self, self.columns[at])
        }
        parts = [found.pop(at) for at in own if at in found]
        if len(parts) > 1:
            held = set.intersection(*(set(part.held_constant) for part in parts))
            parts = [replace(parts[0], weights=np.vstack([part.weights for part in parts]), held_constant=held)]
        return [*parts, *found.values()]

    def _scores(self, contrast: Contrast, direction: np.ndarray, weights: np.ndarray) -> pd.Series:
        size, parts = self.deciding_checks.parts_in(direction, self.demands_in(weights))
        rows = self.completed.rows if self.completed else self.hands.index
        by_unit = pd.Series(parts).groupby(self.study.hands[self.study.game.unit].array[rows]).sum()
        sides = contrast.sides.reindex(by_unit.index)
        scores = by_unit * sides.groupby(sides).transform("size") + size / max(sides.nunique(), 1)
        return scores[~scores.index.isin(self.completed.unfilled if self.completed else self.lineup.unfilled)]

    def tests_of(self, at: int) -> list[str]:
        """The kinds of test that the term in column `at` must pass."""
        return list(dict.fromkeys(test["decided_by"] for test in self.deciding_tests(at)))

    def test_in_words(self, decided_by: str) -> str:
        return {
            BY_MODEL: "by the model’s own test",
            BY_OWNER: f"with errors clustered by {self.study.unit}",
            BY_OWNER_ON_SAME_HANDS: f"with an effect for each hand and errors clustered by {self.study.unit}",
            BY_HAND: "with errors clustered by hand",
        }[decided_by]
