"""Plain regressions that a model's term must also pass. They assume nothing about how one person's hands are alike."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import linalg, special

from analysis.comparing.methods.models.terms import Demands
from analysis.stats.basics.rows import Row
from analysis.stats.models.absorbing import WithEffects
from analysis.stats.models.linear_models import LinearFit, Outcome, clustered_fit

# The names of the regressions, as verdicts.csv has them in `decided_by`.
BY_OWNER = "clustered"
BY_OWNER_ON_SAME_HANDS = "clustered_same_hands"
BY_HAND = "by_hand"
# These three are only for models of actions.
BY_OWNER_WITHIN_PEOPLE = "clustered_within_people"
BY_OWNER_WITHIN_BOTH = "clustered_within_people_and_hands"
BY_DEAL = "by_deal"
ALL_BY_OWNER = (BY_OWNER, BY_OWNER_ON_SAME_HANDS, BY_OWNER_WITHIN_PEOPLE, BY_OWNER_WITHIN_BOTH)


@dataclass(repr=False)
class ModelChecks:
    """The plain regressions of one model. Each array has a row for each hand."""

    response: Outcome
    design: np.ndarray  # [hand, coefficient]
    owners: np.ndarray  # a number for its participant, table or cluster
    hand: np.ndarray  # a number from 0 for its place in the study

    def tests(self, at: int, demands: Demands, alpha: float) -> list[Row]:
        """Test the coefficient in column `at`. Each row says in ``decided_by`` which regression it is from."""
        only_this = np.eye(1, self.design.shape[1], at)
        if demands.hand_effects and self._with_hand_effects.keeps_its_meaning(only_this):
            fits = {BY_OWNER_ON_SAME_HANDS: self._by_owner_on_same_hands}
        else:
            fits = {BY_OWNER: self.by_owner}
        if demands.over_hands:
            fits[BY_HAND] = self._by_hand
        return [fit.test(at, alpha) | {"decided_by": name} for name, fit in fits.items()]

    def combined(self, weights: np.ndarray, demands: Demands, jointly: bool) -> dict[str, LinearFit]:
        """Estimate weighted sums of the coefficients in each regression, by name. `weights` is [sum, coefficient]."""
        design, padded = self._design_for(weights, demands)
        name = BY_OWNER if design is self.design else BY_OWNER_ON_SAME_HANDS
        fits = {name: clustered_fit(self.response, design, self.owners, weights=padded, jointly=jointly)}
        if demands.over_hands:
            fits[BY_HAND] = clustered_fit(
                self.response, self.design, self.hand, large_clusters=True, weights=weights, jointly=jointly
            )
        return fits

    def plain(self, weights: np.ndarray, jointly: bool) -> LinearFit:
        """Estimate weighted sums of the coefficients in the regression that has nothing but the formula's terms."""
        return clustered_fit(self.response, self.design, self.owners, weights=weights, jointly=jointly)

    @cached_property
    def by_owner(self) -> LinearFit:
        return self.plain(np.eye(self.design.shape[1]), jointly=False)

    @cached_property
    def _by_owner_on_same_hands(self) -> LinearFit:
        return clustered_fit(self.response, self._with_hand_effects.design, self.owners)

    @cached_property
    def _by_hand(self) -> LinearFit:
        return clustered_fit(self.response, self.design, self.hand, large_clusters=True)

    @cached_property
    def _with_hand_effects(self) -> WithEffects:
        # Find the combinations of the model's columns that are the same for everyone on a hand, as the intercept is.
        sizes = np.linalg.norm(self.design, axis=0)
        scaled = self.design / sizes
        within_hands = scaled - pd.DataFrame(scaled).groupby(self.hand).transform("mean").to_numpy()
        _, singular_values, directions = linalg.svd(within_hands, full_matrices=False)
        tied_to_hands = directions[singular_values < 1e-9]  # [combination, coefficient]

        # Each of those makes one hand's indicator redundant. A QR decomposition with pivoting picks which.
        first_rows = np.unique(self.hand, return_index=True)[1]
        *_, pivots = linalg.qr(tied_to_hands @ scaled[first_rows].T, pivoting=True)
        redundant = pivots[: len(tied_to_hands)]
        indicators = self.hand[:, None] == np.setdiff1d(self.hand, redundant)
        return WithEffects(np.hstack([self.design, indicators]), sizes, tied_to_hands)

    def _design_for(self, weights: np.ndarray, demands: Demands) -> tuple[np.ndarray, np.ndarray]:
        """Return the design, with the hands' effects if they are needed and possible, and the weights on it."""
        if not demands.hand_effects or not self._with_hand_effects.keeps_its_meaning(weights):
            return self.design, weights
        design = self._with_hand_effects.design
        added_columns = design.shape[1] - weights.shape[1]
        return design, np.pad(weights, [(0, 0), (0, added_columns)])

    def parts_in(self, direction: np.ndarray, demands: Demands) -> tuple[float, np.ndarray]:
        """Return a weighted sum of the coefficients in a linear fit, and what each hand's residual adds to it.

        `direction` has a weight for each coefficient.
        """
        design, padded = self._design_for(direction[None], demands)
        values = self.response.values / self.response.exposure
        inverse = linalg.pinv(design)  # [coefficient, hand]
        hand_weights = (padded @ inverse)[0]
        residuals = values - design @ (inverse @ values)
        return float(hand_weights @ values), hand_weights * residuals

    def pull_of_each(self, direction: np.ndarray) -> np.ndarray:
        """Find for each hand how much a weighted sum of the coefficients rises if the hand's outcome rises by 1.

        To first order it is x' (X'WX)⁻¹ direction times the exposure, where W holds the slopes of the fitted means.
        """
        exposure = self.response.exposure
        predictor = (self.design @ self.by_owner.estimates).clip(-30, 30)
        if self.response.family == "poisson":
            slopes = np.exp(predictor)
        elif self.response.family == "binomial":
            slopes = special.expit(predictor) * special.expit(-predictor)
        else:
            slopes = np.ones(len(predictor))
        weighted = self.design * (exposure * slopes)[:, None]
        return self.design @ linalg.pinvh(weighted.T @ self.design) @ direction * exposure
