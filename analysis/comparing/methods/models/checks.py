"""Plain regressions that a model's term must also pass. They assume nothing about how one person's hands are alike."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import linalg, special

from analysis.comparing.methods.models.terms import Demands
from analysis.stats.basics.rows import Row
from analysis.stats.models.linear_models import LinearFit, Outcome, clustered_fit

BY_OWNER, BY_OWNER_ON_SAME_HANDS, BY_HAND = "clustered", "clustered_same_hands", "by_hand"


@dataclass(repr=False)
class ModelChecks:
    """Each array has an entry for each hand."""

    response: Outcome
    design: np.ndarray
    owners: np.ndarray  # a number for its participant, table or cluster
    hand: np.ndarray  # a number from 0 for its place in the study

    def tests(self, at: int, demands: Demands) -> list[Row]:
        """Of the term in column `at`. Each says in `decided_by` which regression it is from."""
        if demands.hand_effects and self._beside_hands[1][at]:
            fits = {BY_OWNER_ON_SAME_HANDS: self._with_hand_effects}
        else:
            fits = {BY_OWNER: self.by_owner}
        if demands.over_hands:
            fits[BY_HAND] = self._by_hand
        return [fit.test(at) | {"decided_by": name} for name, fit in fits.items()]

    def combined(self, weights: np.ndarray, demands: Demands, jointly: bool) -> dict[str, LinearFit]:
        """As `tests`, for weighted sums of the terms."""
        fit = partial(clustered_fit, self.response, jointly=jointly)
        design, padded = self._design_for(weights, demands)
        fits = {BY_OWNER if design is self.design else BY_OWNER_ON_SAME_HANDS: fit(design, self.owners, weights=padded)}
        if demands.over_hands:
            fits[BY_HAND] = fit(self.design, self.hand, large_clusters=True, weights=weights)
        return fits

    @cached_property
    def by_owner(self) -> LinearFit:
        return clustered_fit(self.response, self.design, self.owners)

    @cached_property
    def _by_hand(self) -> LinearFit:
        return clustered_fit(self.response, self.design, self.hand, large_clusters=True)

    @cached_property
    def _beside_hands(self) -> tuple[np.ndarray, np.ndarray]:
        """The design with further columns for the hands' effects, and which terms keep their meaning in it."""
        design = self.design
        scaled = design / np.linalg.norm(design, axis=0)
        within_hands = scaled - pd.DataFrame(scaled).groupby(self.hand).transform("mean").to_numpy()
        _, sizes, directions = linalg.svd(within_hands, full_matrices=False)
        tied_to_hands = directions[sizes < 1e-9]
        first_rows = np.unique(self.hand, return_index=True)[1]
        # What the terms already say about whole hands needs no column of its own.
        repeated = linalg.qr(tied_to_hands @ scaled[first_rows].T, pivoting=True)[-1][: len(tied_to_hands)]
        indicators = self.hand[:, None] == np.setdiff1d(self.hand, repeated)
        return np.hstack([design, indicators]), np.abs(tied_to_hands).sum(axis=0) < 1e-7

    @cached_property
    def _with_hand_effects(self) -> LinearFit:
        return clustered_fit(self.response, self._beside_hands[0], self.owners)

    def _design_for(self, weights: np.ndarray, demands: Demands) -> tuple[np.ndarray, np.ndarray]:
        """With the hands' effects if they are needed, and the weights on its columns."""
        if not demands.hand_effects or not self._beside_hands[1][np.abs(weights).max(axis=0) > 0].all():
            return self.design, weights
        design = self._beside_hands[0]
        return design, np.pad(weights, [(0, 0), (0, design.shape[1] - weights.shape[1])])

    def parts_in(self, direction: np.ndarray, demands: Demands) -> tuple[float, np.ndarray]:
        """A weighted sum of the coefficients in a linear fit, and what each hand's residual adds to it."""
        design, padded = self._design_for(direction[None], demands)
        values, inverse = self.response.values / self.response.exposure, linalg.pinv(design)
        weights = (padded @ inverse)[0]
        return float(weights @ values), weights * (values - design @ (inverse @ values))

    def pull_of_each(self, direction: np.ndarray) -> np.ndarray:
        """How much a weighted sum of the coefficients rises if a hand's outcome rises by 1."""
        linear, exposure = (self.design @ self.by_owner.estimates).clip(-30, 30), self.response.exposure
        slopes = {"gaussian": 1, "poisson": np.exp(linear), "binomial": special.expit(linear) * special.expit(-linear)}
        weighted = self.design * (exposure * slopes[self.response.family])[:, None]
        return self.design @ linalg.pinvh(weighted.T @ self.design) @ direction * exposure
