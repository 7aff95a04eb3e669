"""Plain regressions that a model's term must also pass. They assume nothing about how one person's hands are alike."""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy import linalg

from analysis.arrays import numbers
from analysis.comparing.measures import Measure
from analysis.comparing.messages import Doubt
from analysis.comparing.models import columns as model_columns
from analysis.comparing.models.columns import columns_of
from analysis.comparing.models.hands import ModelHands
from analysis.comparing.models.terms import Demands
from analysis.comparing.models.whole_runs import holds_over_hands, of_a_whole_run
from analysis.comparing.study.matching import hand_numbers, left_midway
from analysis.comparing.worst_case import HandBounds, hand_bounds, without_the_highest
from analysis.stats.linear_models import LinearFit, Outcome, clustered_fit
from analysis.stats.rows import Row
from analysis.stats.samples import ALPHA

BY_OWNER, BY_OWNER_ON_SAME_HANDS, BY_HAND = "clustered", "clustered_same_hands", "by_hand"


@dataclass(repr=False)
class ModelChecks:
    model: ModelHands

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
        model, fit = self.model, partial(clustered_fit, self.model.response, jointly=jointly)
        if demands.hand_effects and self._beside_hands[1][np.abs(weights).max(axis=0) > 0].all():
            design = self._beside_hands[0]
            padded = np.pad(weights, [(0, 0), (0, design.shape[1] - weights.shape[1])])
            fits = {BY_OWNER_ON_SAME_HANDS: fit(design, model.owners, weights=padded)}
        else:
            fits = {BY_OWNER: fit(model.design, model.owners, weights=weights)}
        if demands.over_hands:
            fits[BY_HAND] = fit(model.design, self._hand, large_clusters=True, weights=weights)
        return fits

    @cached_property
    def by_owner(self) -> LinearFit:
        return clustered_fit(self.model.response, self.model.design, self.model.owners)

    @cached_property
    def _hand(self) -> np.ndarray:
        return pd.factorize(hand_numbers(self.model.hands, self.model.study.game.unit))[0]

    @cached_property
    def _by_hand(self) -> LinearFit:
        return clustered_fit(self.model.response, self.model.design, self._hand, large_clusters=True)

    @cached_property
    def _beside_hands(self) -> tuple[np.ndarray, np.ndarray]:
        """The design with further columns for the hands' effects, and which terms keep their meaning in it."""
        design = self.model.design
        scaled = design / np.linalg.norm(design, axis=0)
        within_hands = scaled - pd.DataFrame(scaled).groupby(self._hand).transform("mean").to_numpy()
        _, sizes, directions = linalg.svd(within_hands, full_matrices=False)
        tied_to_hands = directions[sizes < 1e-9]
        first_rows = np.unique(self._hand, return_index=True)[1]
        # What the terms already say about whole hands needs no column of its own.
        repeated = linalg.qr(tied_to_hands @ scaled[first_rows].T, pivoting=True)[-1][: len(tied_to_hands)]
        indicators = self._hand[:, None] == np.setdiff1d(self._hand, repeated)
        return np.hstack([design, indicators]), np.abs(tied_to_hands).sum(axis=0) < 1e-7

    @cached_property
    def _with_hand_effects(self) -> LinearFit:
        return clustered_fit(self.model.response, self._beside_hands[0], self.model.owners)

    def doubt(self, at: int, estimate: float, p: float) -> Doubt | None:
        """Whether the term could come from unfinished hands, or from who left."""
        if measure := of_a_whole_run(self.model.study, self.model.formula.outcome.column):
            if self._completion_differs(at):
                return Doubt.SOLVED_ONLY
            if p < ALPHA and not holds_over_hands(measure, self.model.hands, linalg.pinv(self.model.design)[at]):
                return Doubt.DEALS
        elif self._completion_differs(at) and not self._holds_if_all_had_finished(at, estimate):
            return Doubt.UNFINISHED
        if p < ALPHA and self.model.study.leaving_differs and not self._holds_if_all_had_stayed(at, estimate):
            return Doubt.LEAVERS
        return None

    @cached_property
    def _bounds(self) -> HandBounds:
        study, outcome = self.model.study, self.model.formula.outcome
        column = Measure("", lambda hands: model_columns.outcome_parts(study, outcome), "other")
        if of_a_whole_run(study, outcome.column):
            top, bottom = model_columns.outcome_parts(study, outcome)
            return HandBounds(top, top, bottom, ~np.isnan(top) & (numbers(study.hands, "solved") == 0))
        bounds = hand_bounds(study.game.measures.get(outcome.column, column), study.hands)
        assert bounds is not None  # it has a value in each hand
        return bounds

    @cached_property
    def _with_unfinished(self) -> tuple[pd.DataFrame, np.ndarray]:
        """The modelled hands together with those that people gave up on, and their design."""
        model, study = self.model, self.model.study
        hands, unfinished = study.hands, pd.Series(numbers(study.hands, "solved") == 0, study.hands.index)
        number = pd.Series(hand_numbers(hands, study.game.unit), hands.index)
        kept = model.eligible & self._bounds.is_open & ~left_midway(hands[study.game.unit], number, unfinished)
        values = {variable: model_columns.predictor(study.variables, variable) for variable in model.values}
        for variable in filter(model.is_factor, values):
            values[variable] = values[variable].cat.set_categories(model.values[variable].cat.categories)
            kept &= values[variable].notna().to_numpy()
        hands = hands[kept | hands.index.isin(model.hands.index)]
        values = {v: model_columns.transformed(v, column[hands.index], hands) for v, column in values.items()}
        return hands, np.column_stack([c.values for c in columns_of(model.formula.fixed, values, len(hands))])

    def _fit_with_unfinished(self, outcome: Outcome) -> LinearFit:
        hands, design = self._with_unfinished
        return clustered_fit(outcome, design, pd.factorize(hands[self.model.study.unit])[0])

    @cached_property
    def _completion(self) -> LinearFit | None:
        if not (self._bounds.is_open & self.model.eligible).any():
            return None
        solved = (numbers(self._with_unfinished[0], "solved") != 0).astype(float)
        return None if solved.all() else self._fit_with_unfinished(Outcome("gaussian", solved, np.ones(len(solved))))

    def _completion_differs(self, at: int) -> bool:
        """In the term itself, or in a simpler one that it contains."""
        if self._completion is None:
            return False
        columns = self.model.columns
        related = [i for i, other in enumerate(columns) if other.term and set(other.term) <= set(columns[at].term)]
        tests = [self._completion.test(i) for i in related if self.model.compares(columns[i])]
        return any(test["p"] < ALPHA if "p" in test else abs(test["estimate"]) > 1e-9 for test in tests)

    def _holds_if_all_had_finished(self, at: int, estimate: float) -> bool:
        model, (hands, design) = self.model, self._with_unfinished
        rows = model.study.hands.index.isin(hands.index)
        low, high, bottom = (part[rows] for part in self._bounds[:3])
        top = np.where(linalg.pinv(design)[at] * estimate > 0, low, high)
        outcome = Outcome(model.family, top, bottom)
        if model.family == "gaussian":
            outcome = model_columns.outcome(model.formula.outcome, model.family, top, bottom, hands)
        return _shows(self._fit_with_unfinished(outcome).test(at), estimate)

    def _holds_if_all_had_stayed(self, at: int, estimate: float) -> bool:
        """Groups that lost fewer people also lose those who speak most for the term."""
        model, study = self.model, self.model.study
        design = self._beside_hands[0] if self._beside_hands[1][at] else model.design
        values, weights = model.response.values / model.response.exposure, linalg.pinv(design)
        towards = np.sign(estimate) * weights[at] * (values - design @ (weights @ values))
        unit = pd.factorize(model.hands[study.game.unit])[0]
        scores = np.bincount(unit, towards) / np.maximum(np.bincount(unit, np.abs(weights[at])), 1e-300)
        group = model.hands["group"].groupby(unit).first()
        started = study.started[group.unique()]
        kept = without_the_highest(scores, started.index.get_indexer(group), started.to_numpy())[unit]
        outcome = Outcome(model.family, model.response.values[kept], model.response.exposure[kept])
        return _shows(clustered_fit(outcome, design[kept], model.owners[kept]).test(at), estimate)


def _shows(test: Row, estimate: float) -> bool:
    return bool(test.get("p", 1) < ALPHA and test["estimate"] * estimate > 0)
