"""What a coefficient of a model compares, and which plain regressions it must therefore pass."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.comparing.contrasts import Contrast, Crossing
from analysis.comparing.methods.models.columns import Column
from analysis.comparing.methods.models.hands import ModelHands, chosen_hands
from analysis.comparing.study.formula import Term, Variable
from analysis.comparing.study.matching import Alignment


class Demands(NamedTuple):
    """What the plain regressions that check a coefficient must allow for."""

    hand_effects: bool = False  # what is compared fell on different hands, so each hand's effect must be taken out
    over_hands: bool = False  # it goes with the deals, so it must also hold with the hand as the unit
    within_hands: bool = False  # it changes from one action of a hand to the next


def _crossed(model: ModelHands, term: Term) -> list[Variable]:
    """List the factors of a term, and those of wider interactions, at whose reference level the term holds.

    The guards ask how whole hands were dealt and played, so a factor that changes within a hand is not among these.
    """
    involved: set[Variable] = set()
    for other in model.formula.fixed:
        if set(term) <= set(other):
            involved.update(other)
    factors = [variable for variable in model.values if variable in involved and model.is_factor(variable)]
    return [factor for factor in factors if not model.changes_within_hands(factor)]


def contrast_of(model: ModelHands, at: int) -> Contrast | None:
    """Express the coefficient in column `at` as weights on cells, or return None if it compares no levels.

    In ``group * phase``, the coefficient group[red] is red minus the reference group, in the reference phase.
    A mean in place of the intercept is expressed as the coefficient that a model with an intercept has there.
    """
    study = model.study
    column = model.columns[at]
    own_levels = column.level_of
    is_a_mean = model.replaces_intercept(column.term)
    factors = _crossed(model, column.term)
    weights = np.ones(1)
    compares_levels = False
    for factor in factors:
        labels = model.values[factor].cat.categories
        reference = labels[0]
        on_levels = (labels == own_levels.get(factor, reference)).astype(float)
        if is_a_mean:
            is_a_difference = own_levels.get(factor, reference) != reference
        else:
            is_a_difference = factor in own_levels and not model.is_whole(column.term, factor)
        if is_a_difference:
            on_levels -= labels == reference
            compares_levels = True
        weights = np.kron(weights, on_levels)
    if not compares_levels:
        return None

    def make_crossing() -> Crossing:
        everywhere = {factor.column: model.of_each_hand(factor) for factor in factors}
        hands = study.hands[chosen_hands(study, model.formula)]  # also the unfinished ones, which were dealt too
        return Crossing(study, hands, everywhere, model.uncounted_sittings)

    crossing = study.remember((model.title, *factors), make_crossing)
    return Contrast(crossing, weights[None], model.measure, _held_constant(model, at))


def _held_constant(model: ModelHands, at: int) -> list[str]:
    """Say in which of training and study a coefficient compares like with like: its weights sum to 0 within each."""
    weights, term = model.hand_weights[at], model.columns[at].term
    if model.replaces_intercept(term):
        weights = weights - model.hand_weights[model.places_of(term)[0]]
    held = []
    for name, labels in (("training", model.study.training), ("study", model.study.studies)):
        if labels is None:
            continue
        of_each_hand = np.bincount(model.hand_rows, weights, len(labels))
        sums = pd.Series(of_each_hand).groupby(labels.array).sum()
        if np.allclose(sums, 0):
            held.append(name)
    return held


def has_a_slope_within_hands(model: ModelHands, column: Column) -> bool:
    """Say whether a column has a slope such as that over age. It compares people on one hand, so the deals drop out."""
    slopes = [variable for variable, level in zip(column.term, column.levels) if level is None]
    of_hands = [variable for variable in slopes if not model.changes_within_hands(variable)]
    return any(model.varies_within(variable, "hand") for variable in of_hands)


def demands_of(model: ModelHands, column: Column, contrast: Contrast | None) -> Demands:
    """Decide which plain regressions a coefficient must pass."""
    if any(model.changes_within_hands(variable) for variable in column.term):
        # People meet the same situations in one deal, so the luck of the deals is shared by all of them.
        return Demands(over_hands=True, within_hands=True)
    links = contrast.links if contrast else []
    dealt_unlike = {link.factor for link in links if not link.match.found or link.match.other_deals}

    # A variable goes with the deals if it is the same for everyone on a hand, as the phase or the hand's number is.
    follows_deals = False
    for variable, level in zip(column.term, column.levels):
        is_a_slope = level is None
        if (is_a_slope or variable.column in dealt_unlike) and not model.varies_within(variable, "hand"):
            follows_deals = True
    over_hands = follows_deals and bool(model.hands["deal"].notna().any())

    alike = [link for link in links if link.factor not in dealt_unlike]
    if contrast and alike:
        between_people = [link for link in alike if link.factor not in contrast.crossing.within]
        matches = [link.match for link in between_people or alike]
        is_even = all(match.even for match in matches) and len(model.hands) == len(contrast.crossing.hands)
        # After earlier phases of different lengths, one hand number is no longer one deal.
        numbers_correspond = all(match.alignment is Alignment.NUMBER for match in matches)
        return Demands(hand_effects=not is_even and numbers_correspond, over_hands=over_hands)
    if has_a_slope_within_hands(model, column):
        some_have_fewer_hands = model.hands.groupby(model.study.game.unit).size().nunique() > 1
        return Demands(hand_effects=some_have_fewer_hands, over_hands=over_hands)
    return Demands(over_hands=contrast is None)
