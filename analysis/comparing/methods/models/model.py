"""A regression over hands or actions, and what may be concluded from each of its terms."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import pandas as pd

from analysis.comparing.claims import Claim, Evidence, Why
from analysis.comparing.contrasts import Contrast
from analysis.comparing.labels import COEFFICIENT
from analysis.comparing.messages import Caveat, Reason
from analysis.comparing.methods.models.action_checks import ActionChecks
from analysis.comparing.methods.models.checks import (
    ALL_BY_OWNER,
    BY_DEAL,
    BY_HAND,
    BY_OWNER,
    BY_OWNER_ON_SAME_HANDS,
    BY_OWNER_WITHIN_BOTH,
    BY_OWNER_WITHIN_PEOPLE,
    ModelChecks,
)
from analysis.comparing.methods.models.columns import Column, columns_of
from analysis.comparing.methods.models.completed import CompletedHands, lineup_of
from analysis.comparing.methods.models.hands import ModelHands
from analysis.comparing.methods.models.rows import ActionRows
from analysis.comparing.methods.models.terms import Demands, contrast_of, demands_of, has_a_slope_within_hands
from analysis.comparing.methods.models.whole_runs import p_over_hands
from analysis.comparing.study.formula import RandomPart
from analysis.comparing.study.leavers import Lineup, leavers
from analysis.comparing.study.matching import hand_numbers
from analysis.groups import plural
from analysis.messages import Message
from analysis.schema import COEFFICIENTS_TABLE, table_of
from analysis.stats.basics.rows import Row, blank_unstorable
from analysis.stats.models.diagnostics import Diagnostics, diagnose
from analysis.stats.models.linear_models import LinearFit
from analysis.stats.models.mixed_models import RandomTerm, mixed_fit
from sim.support.errors import InputError
from sim.support.text_type import TEXT

FEWEST_DF = 4 - 1e-6  # with fewer, CR2 misses its error rate (Tipton 2015, Psychological Methods 20, 375-393)
BY_MODEL = "model"
# On the log or logit scale, a coefficient has run off if it is this large and so is some hand's fitted value.
_HUGE_COEFFICIENT = 9
_HUGE_FITTED_VALUE = 12


class ModelData(ModelHands):
    """A fitted model. Each coefficient must pass the model's own test, and those of some plain regressions.

    The tables show the hands that were observed. The verdicts rest on the completed hands, if any are filled in.
    """

    @cached_property
    def checks(self) -> ModelChecks:
        """The plain regressions on the hands that were observed."""
        if isinstance(self.rows, ActionRows):
            return self._checks_of_actions(self.rows)
        number = pd.factorize(hand_numbers(self.hands, self.study.game.unit))[0]
        return ModelChecks(self.response, self.design, self.owners, number)

    def _checks_of_actions(self, rows: ActionRows) -> ActionChecks:
        number = pd.factorize(self.study.hand_numbers[self.hand_rows])[0]
        person = pd.factorize(rows.person.array[self.hands.index])[0]
        # Without deals, each hand number is taken to be the same deal for everyone.
        deal = number if self.hands["deal"].isna().any() else pd.factorize(self.hands["deal"])[0]
        checks = ActionChecks(self.response, self.design, self.owners, number, person, deal)
        return checks.at_own_level() if self.study.leavers_keep_their_level else checks

    @cached_property
    def lineup(self) -> Lineup:
        return lineup_of(self)

    @cached_property
    def completed(self) -> CompletedHands | None:
        """None in a model of actions: nobody can tell which situations would have come up in a hand not played."""
        return None if self.of_actions else CompletedHands.of(self, self.lineup)

    def _unfilled(self, contrast: Contrast) -> pd.Index:
        """The units that left, and whose part in a contrast cannot be made good."""
        if self.of_actions:  # a leaver's own level says nothing of a condition that they never reached
            return leavers(self.study) if contrast.crossing.within else pd.Index([])
        return self.completed.unfilled if self.completed else self.lineup.unfilled

    @property
    def deciding_checks(self) -> ModelChecks:
        """The plain regressions on which the verdicts rest."""
        return self.completed.checks if self.completed else self.checks

    @cached_property
    def own_test_counts(self) -> bool:
        """Whether a verdict needs the model's own test too.

        The model itself knows only the hands that were observed. So where hands are filled in, its test counts only if
        its random terms allow for something that errors clustered by participant do not.
        """
        return not self.completed or self.allows_for_more

    @property
    def allows_for_more(self) -> bool:
        """Whether a random term is about something else than the people or the difficulty of the hands."""
        people = {self.study.game.unit, self.study.unit, self.study.plan.cluster}
        for part in self.formula.random:
            names = {self.study.variables.column_name(variable.column) for variable in part.grouping}
            is_about_people = not names.isdisjoint(people)
            is_only_an_intercept = part.terms == ((),)
            is_difficulty_of_hands = names <= {"hand", "deal"} and is_only_an_intercept
            if not is_about_people and not is_difficulty_of_hands:
                return True
        return False

    @cached_property
    def _random_columns(self) -> list[list[Column]]:
        """The effects of each random part of the formula."""
        return [columns_of(part.terms, self.values, len(self.hands), self.nests) for part in self.formula.random]

    @cached_property
    def fit(self) -> LinearFit:
        """The mixed model, or without random terms, the plain regression with clustered errors."""
        terms = self.random_terms
        try:
            return mixed_fit(self.response, self.design, terms) if terms else self.checks.by_owner
        except (ValueError, ArithmeticError, RuntimeError) as error:
            message = f"The model {self.formula.text} cannot be fitted to these hands ({error}). Use fewer terms."
            raise InputError(message) from error

    @cached_property
    def random_terms(self) -> list[RandomTerm]:
        return [self._random_term(part, effects) for part, effects in zip(self.formula.random, self._random_columns)]

    def _random_term(self, part: RandomPart, effects: list[Column]) -> RandomTerm:
        labels = [self.rows.labels(variable.column)[self.hands.index] for variable in part.grouping]
        levels = labels[0].groupby(labels, observed=True).ngroup().to_numpy()
        count = levels.max() + 1
        name = _grouping_name(part)
        if count < 2:
            raise InputError(
                f"All hands of the model have the same {name}, so it cannot be random. Leave that term out."
            )
        # A Gaussian model needs a hand to spare, for the variance of its residuals.
        most_effects = len(levels) - 1 if self.family == "gaussian" else len(levels)
        if count * len(effects) > most_effects:
            raise InputError(
                f"There are {count * len(effects):,} random effects for {name} but only {self.size_in_words}, so they "
                "cannot be told from the residuals. Use fewer random slopes, or leave that term out."
            )
        return RandomTerm(np.column_stack([effect.values for effect in effects]), levels)

    def _without_limit(self, estimates: np.ndarray) -> np.ndarray:
        """Mark the coefficients that have no finite estimate.

        Where a cell has no event, a fit stops at some huge estimate, and a sandwich finds it very precise.
        """
        is_extreme = self.family != "gaussian" and np.abs(self.design @ estimates).max() > _HUGE_FITTED_VALUE
        spans = np.array([np.ptp(column.values) or 1 for column in self.columns])
        return is_extreme & (np.abs(estimates * spans) > _HUGE_COEFFICIENT)

    @cached_property
    def without_limit(self) -> np.ndarray:
        """For each coefficient of `fit`, whether it has no finite estimate."""
        return self._without_limit(self.fit.estimates)

    @cached_property
    def contrasts(self) -> list[Contrast | None]:
        """For each coefficient, the cells that it compares, if any. See `contrast_of` for a mean."""
        return [contrast_of(self, at) if self.is_tested(one.term) else None for at, one in enumerate(self.columns)]

    @cached_property
    def demands(self) -> list[Demands]:
        """For each coefficient, what its plain regressions must allow for."""
        found = []
        for column, contrast in zip(self.columns, self.contrasts):
            found.append(demands_of(self, column, contrast) if self.compares(column) else Demands())
        return found

    @cached_property
    def _tests(self) -> list[list[Row]]:
        """For each coefficient, the model's own test and then those of the plain regressions, on observed hands."""
        label = {"decided_by": BY_MODEL if self.formula.random else BY_OWNER}
        alpha = self.study.level.alpha
        found = []
        for at, demands in enumerate(self.demands):
            if self.without_limit[at]:
                found.append([{"estimate": self.fit.estimates[at]} | label])
            else:
                found.append([self.fit.test(at, alpha) | label, *self.checks.tests(at, demands, alpha)])
        return found

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """The model's own tests, with the largest p of the plain regressions as ``p_clustered``."""
        rows = []
        for column, tests in zip(self.columns, self._tests):
            own, *plain = tests
            p_clustered = np.max([test.get("p", np.nan) for test in plain]) if plain else np.nan
            rows.append(blank_unstorable(own) | {"term": column.name, "p_clustered": p_clustered})
        return table_of(rows, COEFFICIENTS_TABLE)

    @cached_property
    def random_effects(self) -> pd.DataFrame:
        """The SD of each random effect, and its correlation with the first effect of its grouping."""
        rows: list[tuple] = []
        for part, effects, covariance in zip(self.formula.random, self._random_columns, self.fit.covariances):
            sds = np.sqrt(np.diag(covariance))
            for at, effect in enumerate(effects):
                correlation = np.nan
                if at > 0 and sds[0] * sds[at] > 0:
                    correlation = covariance[0, at] / (sds[0] * sds[at])
                rows.append((_grouping_name(part), effect.name, sds[at], correlation))
        if self.family == "gaussian":
            rows.append(("residual", None, self.fit.residual_sd, np.nan))
        table = pd.DataFrame(rows, columns=["grouping", "term", "sd", "correlation"])
        return table.astype({"grouping": TEXT, "term": TEXT, "sd": float, "correlation": float})

    @cached_property
    def diagnostics(self) -> Diagnostics:
        """How well the model fits the rows that were observed."""
        return diagnose(self.response, self.design, self.random_terms, self.fit)

    @property
    def likeliest_effects(self) -> dict[str, np.ndarray]:
        """For each random effect, by a name such as "Intercept by participant", its value at each level."""
        found = {}
        for part, effects, values in zip(self.formula.random, self._random_columns, self.diagnostics.random_effects):
            for at, effect in enumerate(effects):
                found[f"{effect.name} by {_grouping_name(part)}"] = values[:, at]
        return found

    @cached_property
    def goodness_of_fit(self) -> pd.DataFrame:
        """One row, with R² and the dispersion. They are empty where the fit has no finite optimum."""
        row = {"rows": len(self.hands), "r2_marginal": np.nan, "r2_conditional": np.nan, "dispersion": np.nan}
        if self.fit.converged and not self.without_limit.any():
            row |= {name: getattr(self.diagnostics, name) for name in ("r2_marginal", "r2_conditional", "dispersion")}
        return pd.DataFrame([row])

    @property
    def _takes_hands_as_independent(self) -> bool:
        """Whether a mixed model has no effect for each player, neither a random nor a fixed one."""
        if not self.formula.random:
            return False
        groupings = [variable for part in self.formula.random for variable in part.grouping]
        main_effects = [term[0] for term in self.formula.fixed if len(term) == 1 and self.is_factor(term[0])]
        names = [self.study.variables.column_name(variable.column) for variable in groupings + main_effects]
        return self.study.game.unit not in names

    @cached_property
    def caveats(self) -> list[Message]:
        troubles = []
        if self.without_limit.any():
            troubles.append(Caveat.SEPARATED)
        if not self.fit.converged:
            troubles.append(Caveat.NOT_CONVERGED)
        if self._takes_hands_as_independent:
            troubles.append(Caveat.HANDS_AS_INDEPENDENT)
        if self.fit.singular:
            troubles.append(Caveat.SINGULAR)
        if any(self.replaces_intercept(column.term) for column in self.columns):
            troubles.append(Caveat.MEANS_FOR_AN_INTERCEPT)
        elif all(column.term for column in self.columns):
            troubles.append(Caveat.THROUGH_ZERO)
        found = [trouble(name=self.study.game.unit, outcome=self.outcome) for trouble in troubles]
        if self.of_actions and (self.study.is_unfinished[self.hand_rows].any() or len(leavers(self.study))):
            found.append(Caveat.ACTIONS_AS_MADE(owner=self.study.owner, outcome=self.outcome))
        return found + self.left_out

    @property
    def estimates(self) -> np.ndarray:
        """The coefficients that the verdicts report."""
        return self.completed.checks.by_owner.estimates if self.completed else self.fit.estimates

    def deciding_tests(self, at: int) -> list[Row]:
        """List the tests that the coefficient in column `at` must pass. The first gives its estimate."""
        if not self.completed:
            return self._tests[at]
        tests = self.completed.checks.tests(at, self.demands[at], self.study.level.alpha)
        if self.own_test_counts:
            tests.append(self._tests[at][0])
        return tests

    def failure(self, at: int) -> Why | None:
        """Say why the coefficient in column `at` has no p that a verdict could rest on, or return None."""
        return self.failure_of_the_fit(at) or self.failure_of(self.deciding_tests(at))

    def failure_of_the_fit(self, at: int) -> Why | None:
        """Say why nothing that involves the coefficient in column `at` can be tested, or return None."""
        if self._without_limit(self.estimates)[at] or (self.own_test_counts and self.without_limit[at]):
            return Reason.SEPARATED
        deciding_fit = self.fit if self.own_test_counts else self.deciding_checks.by_owner
        if not deciding_fit.converged:
            return Reason.NOT_CONVERGED
        return Reason.HANDS_AS_INDEPENDENT if self._takes_hands_as_independent else None

    def failure_of(self, tests: Sequence[Row]) -> Why | None:
        """Say why the `tests` of one coefficient, or of one weighted sum, cannot be trusted, or return None."""
        for test in tests:
            if test["decided_by"] in (BY_HAND, BY_DEAL) and "p" not in test:
                return Reason.FEW_HANDS
            has_enough_df = test.get("df", 0) >= FEWEST_DF
            if test["decided_by"] in ALL_BY_OWNER and not has_enough_df:
                return Reason.FEW_DF(units=plural(self.study.unit))
        return None if all("p" in test for test in tests) else Reason.NO_SPREAD

    def _evidence(self, at: int) -> Evidence:
        """Combine a coefficient's tests: the first one's estimate, the largest p, and an interval that covers all."""
        failure = self.failure(at)
        if failure:
            return Evidence(COEFFICIENT, self.estimates[at], failure=failure)
        tests = self.deciding_tests(at)
        estimate = tests[0]["estimate"]
        weakest = blank_unstorable(dict(max(tests, key=lambda test: test["p"])))
        if self.study.level.may_be_passed_by(weakest["p"]) and any(test["estimate"] * estimate < 0 for test in tests):
            return Evidence(COEFFICIENT, estimate, failure=Reason.OTHER_SIGN)
        return Evidence.of(
            weakest,
            test=COEFFICIENT,
            estimate=estimate,
            ci_low=min(test["ci_low"] for test in tests),
            ci_high=max(test["ci_high"] for test in tests),
        )

    @cached_property
    def claims(self) -> list[Claim]:
        """A claim for each coefficient that is a difference or a slope."""
        identity = np.eye(len(self.columns))
        found = []
        for at, column in enumerate(self.columns):
            if self.compares(column):
                found.append(self.claim(column.name, self._evidence(at), weights=identity[[at]], own=[at]))
        return found

    def claim(self, effect: str, evidence: Evidence, weights: np.ndarray, own: Sequence[int]) -> Claim:
        """Claim that some weighted sum of the coefficients is not 0, and complete the `evidence` for that.

        `weights` is [sum, coefficient], and `own` has the columns of the term that the claim is about.
        """
        filled = self.completed
        evidence.n_a = self.deciding_checks.owners.max() + 1
        evidence.direction = weights @ self.estimates
        evidence.basis = f", {self.test_in_words(evidence.decided_by)}" if evidence.decided_by else ""
        if filled and filled.is_filled.any():
            evidence.basis += ", with what is missing filled in"
        direction = weights.T @ evidence.direction  # the one weighted sum in which the effect shows
        contrasts = self._contrasts_in(weights, own)
        if filled and self.study.level.may_be_passed_by(evidence.p):
            evidence.shift_to_zero = self._shift_to_zero(filled, direction, contrasts)

        observed_fit = self.checks.by_owner if filled else self.fit
        observed = (weights @ observed_fit.estimates)[0] if len(weights) == 1 else np.nan
        over_hands = None
        if self.measure.trend:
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
            is_of_actions=self.of_actions,
            counts_leavers_in_part=self._counts_leavers_in_part(weights),
            without_predictor=self.without_predictor,
            scores=lambda: [self._scores(contrasts[0], direction, weights)] if contrasts else [],
            p_over_hands=over_hands,
        )

    def _counts_leavers_in_part(self, weights: np.ndarray) -> bool:
        """Whether a model of actions compares people, some of whom left and so have fewer rows than the others."""
        if not self.of_actions or leavers(self.study).empty:
            return False
        variables = {variable for at in self.involved(weights) for variable in self.columns[at].term}
        return any(self.is_between(variable) for variable in variables)

    def _shift_to_zero(self, filled: CompletedHands, direction: np.ndarray, contrasts: list[Contrast]) -> float:
        """Find how far the filled-in values would have to be off to leave no effect, on the side that needs least."""
        side = np.zeros(len(filled.rows), int)  # a slope has no sides, so all hands count as one
        if contrasts:
            side = contrasts[0].crossing.between_cell[filled.rows] + 1  # a hand on no side has -1
        pulls = np.bincount(side, filled.checks.pull_of_each(direction) * filled.is_filled)
        pull = np.abs(pulls).max()
        return direction @ self.estimates / pull if pull > 1e-12 else np.nan

    def involved(self, weights: np.ndarray) -> list[int]:
        """List the columns that have any weight, without the intercept."""
        with_weight = np.flatnonzero(np.abs(weights).max(axis=0) > 0).tolist()
        return [at for at in with_weight if self.columns[at].term]

    def _guarded(self, weights: np.ndarray) -> list[int]:
        """As `involved`. Two means of crossed factors, as in ``0 + a:b``, are compared by way of the other cells."""
        found = self.involved(weights)
        for term in {self.columns[at].term for at in found}:
            if len(term) > 1 and self.replaces_intercept(term):
                found = sorted({*found, *self.places_of(term)})
        return found

    def demands_in(self, weights: np.ndarray) -> Demands:
        """Gather the demands of all coefficients that have any weight."""
        each = []
        for at in self._guarded(weights):
            column, contrast = self.columns[at], self.contrasts[at]
            # A mean makes no demand by itself, but its difference from another does.
            is_a_mean = contrast is not None and self.replaces_intercept(column.term)
            each.append(demands_of(self, column, contrast) if is_a_mean else self.demands[at])
        return Demands(
            hand_effects=any(demands.hand_effects for demands in each),
            over_hands=any(demands.over_hands for demands in each),
            within_hands=any(demands.within_hands for demands in each),
        )

    def _contrasts_in(self, weights: np.ndarray, own: Sequence[int]) -> list[Contrast]:
        """List the contrasts for the guards: those of the `own` columns as one, and then any others with weight."""
        of_term = []
        others = []
        for at in dict.fromkeys([*own, *self._guarded(weights)]):
            contrast = self.contrasts[at]
            if contrast is None or has_a_slope_within_hands(self, self.columns[at]):
                continue
            if at in own:
                of_term.append(contrast)
            else:
                others.append(contrast)
        if len(of_term) > 1:
            all_weights = np.vstack([contrast.weights for contrast in of_term])
            held_in_all = set.intersection(*(set(contrast.held_constant) for contrast in of_term))
            of_term = [replace(of_term[0], weights=all_weights, held_constant=held_in_all)]
        return of_term + others

    def _scores(self, contrast: Contrast, direction: np.ndarray, weights: np.ndarray) -> pd.Series:
        """Give each unit a score, such that the sides' mean scores sum to the effect. See `Claim.scores`."""
        effect, of_hands = self.deciding_checks.parts_in(direction, self.demands_in(weights))
        rows = self.completed.rows if self.completed else self.hand_rows
        of_units = pd.Series(of_hands).groupby(self.study.hands[self.study.game.unit].array[rows]).sum()
        sides = contrast.sides.reindex(of_units.index)
        size_of_side = sides.groupby(sides).transform("size")
        scores = of_units * size_of_side + effect / max(sides.nunique(), 1)
        return scores[~scores.index.isin(self._unfilled(contrast))]

    def tests_of(self, at: int) -> list[str]:
        """Name the kinds of test that the coefficient in column `at` must pass."""
        return list(dict.fromkeys(test["decided_by"] for test in self.deciding_tests(at)))

    def test_in_words(self, decided_by: str) -> str:
        return {
            BY_MODEL: "by the model’s own test",
            BY_OWNER: f"with errors clustered by {self.study.unit}",
            BY_OWNER_ON_SAME_HANDS: f"with an effect for each hand and errors clustered by {self.study.unit}",
            BY_OWNER_WITHIN_PEOPLE: f"with an effect for each person and errors clustered by {self.study.unit}",
            BY_OWNER_WITHIN_BOTH: f"with effects for people and hands and errors clustered by {self.study.unit}",
            BY_DEAL: "with errors clustered by deal",
            BY_HAND: "with errors clustered by hand",
        }[decided_by]


def _grouping_name(part: RandomPart) -> str:
    return ":".join(variable.name for variable in part.grouping)
