"""The plain regressions that a term in a model of actions must also pass.

People who break the rules more often may be slower at all times, and everyone is both slower and less sure in the first
hands. Either would pass for slowing after a violation. So what changes within people is compared within people, and
what changes within hands is compared on the same hands too.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.comparing.methods.models.checks import (
    BY_DEAL,
    BY_OWNER,
    BY_OWNER_ON_SAME_HANDS,
    BY_OWNER_WITHIN_BOTH,
    BY_OWNER_WITHIN_PEOPLE,
    ModelChecks,
)
from analysis.comparing.methods.models.terms import Demands
from analysis.stats.basics.rows import Row
from analysis.stats.models.absorbing import WithEffects, effects_of_second, with_effects
from analysis.stats.models.linear_models import LinearFit, Outcome, clustered_fit


@dataclass(repr=False)
class ActionChecks(ModelChecks):
    """Each array has a row for each action."""

    person: np.ndarray  # a number from 0 for who acted
    deal: np.ndarray  # a number for the deal of its hand
    _widened: dict[str, WithEffects] = field(default_factory=dict, init=False)
    _fits: dict[tuple[str, str], LinearFit] = field(default_factory=dict, init=False)

    def tests(self, at: int, demands: Demands, alpha: float) -> list[Row]:
        regression = self._regression_for(np.eye(1, self.design.shape[1], at), demands)
        found = []
        for name in self._tests_in(regression, demands):
            found.append(self._fit(regression, name).test(at, alpha) | {"decided_by": name})
        return found

    def combined(self, weights: np.ndarray, demands: Demands, jointly: bool) -> dict[str, LinearFit]:
        regression = self._regression_for(weights, demands)
        design, padded = self._design_for(weights, demands)
        return {name: self._clustered(design, name, padded, jointly) for name in self._tests_in(regression, demands)}

    def plain(self, weights: np.ndarray, jointly: bool) -> LinearFit:
        return self._clustered(self.design, BY_OWNER, weights, jointly)

    def at_own_level(self) -> "ActionChecks":
        """The same regressions, as if everyone had played all hands at the level that they showed in their own.

        Each hand's effect, as found within people, is taken out of the outcome. Then someone who played a quarter of
        the hands counts four times as much in each.
        """
        response = self.response
        values = response.values / response.exposure
        values = values - effects_of_second(values[:, None], self.person, self.hand)[:, 0]
        hands_played = pd.Series(self.hand).groupby(self.person).transform("nunique").to_numpy()
        weights = response.exposure * hands_played.max() / hands_played
        one_hand = np.zeros_like(self.hand)  # no effect of a hand is left to allow for
        return replace(self, response=Outcome(response.family, values * weights, weights), hand=one_hand)

    def _regression_for(self, weights: np.ndarray, demands: Demands) -> str:
        """Name the regression with the most effects in which the weighted sums can still be estimated."""
        candidates = [BY_OWNER_WITHIN_PEOPLE]
        if demands.within_hands or demands.hand_effects:
            candidates.insert(0, BY_OWNER_WITHIN_BOTH)
        if weights[:, self._is_of_the_person].any():  # the people's effects would take it up, so we need not try
            candidates = []
        if demands.hand_effects:
            candidates.append(BY_OWNER_ON_SAME_HANDS)
        for name in candidates:
            if self._with_effects(name).keeps_its_meaning(weights):
                return name
        return BY_OWNER

    @cached_property
    def _is_of_the_person(self) -> np.ndarray:
        """For each column, whether it is the same in all of a person's actions, as the intercept is."""
        one_row_of_each = np.zeros(self.person.max() + 1, int)
        one_row_of_each[self.person] = np.arange(len(self.person))
        return (self.design == self.design[one_row_of_each][self.person]).all(axis=0)

    def _tests_in(self, regression: str, demands: Demands) -> list[str]:
        """The test with errors by owner has the name of its regression."""
        return [regression, BY_DEAL] if demands.over_hands else [regression]

    def _with_effects(self, regression: str) -> WithEffects:
        if regression not in self._widened:
            groupings = {
                BY_OWNER_WITHIN_BOTH: [self.person, self.hand],
                BY_OWNER_WITHIN_PEOPLE: [self.person],
                BY_OWNER_ON_SAME_HANDS: [self.hand],
            }
            self._widened[regression] = with_effects(self.response, self.design, groupings[regression])
        return self._widened[regression]

    def _design_of(self, regression: str) -> np.ndarray:
        return self.design if regression == BY_OWNER else self._with_effects(regression).design

    def _design_for(self, weights: np.ndarray, demands: Demands) -> tuple[np.ndarray, np.ndarray]:
        design = self._design_of(self._regression_for(weights, demands))
        return design, np.pad(weights, [(0, 0), (0, design.shape[1] - weights.shape[1])])

    def _fit(self, regression: str, test: str) -> LinearFit:
        """Of all the model's coefficients, made only once."""
        if (regression, test) not in self._fits:
            design = self._design_of(regression)
            own_columns = np.eye(self.design.shape[1], design.shape[1])
            self._fits[regression, test] = self._clustered(design, test, own_columns, jointly=False)
        return self._fits[regression, test]

    def _clustered(self, design: np.ndarray, test: str, weights: np.ndarray, jointly: bool) -> LinearFit:
        clusters = self.deal if test == BY_DEAL else self.owners
        return clustered_fit(self.response, design, clusters, large_clusters=True, weights=weights, jointly=jointly)
