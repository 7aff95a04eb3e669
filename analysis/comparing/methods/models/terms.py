"""What a coefficient of a model compares, and which plain regressions it must therefore pass."""

from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.comparing.contrasts import Contrast, Crossing
from analysis.comparing.methods.models.columns import Column
from analysis.comparing.methods.models.hands import ModelHands, chosen_hands
from analysis.comparing.study.formula import Term, Variable
from analysis.comparing.study.matching import Alignment


class Demands(NamedTuple):
    hand_effects: bool = False  # what is compared fell on different hands, so each hand's effect must be taken out
    over_hands: bool = False  # it goes with the deals, so it must also hold with the hand as the unit


def _crossed(model: ModelHands, term: Term) -> list[Variable]:
    """The factors of a term, and those at whose reference level it holds."""
    wider = [other for other in model.formula.fixed if set(term) <= set(other)]
    return [variable for variable in model.values if model.is_factor(variable) and any(variable in t for t in wider)]


def contrast_of(model: ModelHands, at: int) -> Contrast | None:
    """Of the coefficient in column `at`. There is none if it sets no level of a factor against another."""
    column, study = model.columns[at], model.study
    levels, factors = dict(zip(column.term, column.levels)), _crossed(model, column.term)
    parts = []
    for factor in factors:
        labels = model.values[factor].cat.categories
        is_reference, is_level = (labels == label for label in (labels[0], levels.get(factor, labels[0])))
        is_compared = factor in levels and not model.is_whole(column.term, factor)
        parts.append(is_level.astype(float) - is_compared * is_reference)
    if not any(part.sum() == 0 for part in parts):
        return None

    def crossing() -> Crossing:
        everywhere = {factor.column: model.everywhere(factor) for factor in factors}
        hands = study.hands[chosen_hands(study, model.formula)]  # also the unfinished ones, which were dealt too
        return Crossing(study, hands, everywhere, model.uncounted_sittings)

    # The coefficient compares like with like in whatever its weights on the hands cancel.
    origins = {"training": study.training, "study": study.studies}
    held = [
        name
        for name, labels in origins.items()
        if labels is not None
        and np.allclose(pd.Series(model.hand_weights[at]).groupby(labels.array[model.hands.index]).sum(), 0)
    ]
    weights = reduce(np.kron, parts)[None]
    return Contrast(study.remember((model.title, *factors), crossing), weights, model.measure, held)


def has_a_slope_within_hands(model: ModelHands, column: Column) -> bool:
    """Such as one over age. It compares people on the same hand, so the deals drop out of it."""
    return any(level is None and model.varies_within(v, "hand") for v, level in zip(column.term, column.levels))


def demands_of(model: ModelHands, column: Column, contrast: Contrast | None) -> Demands:
    links = contrast.links if contrast else []
    unlike = {link.factor for link in links if not link.match.found or link.match.other_deals}
    on_other_deals = [v for v, level in zip(column.term, column.levels) if level is None or v.column in unlike]
    follows_deals = any(not model.varies_within(variable, "hand") for variable in on_other_deals)
    over_hands = follows_deals and bool(model.hands["deal"].notna().any())
    if contrast and (alike := [link for link in links if link.factor not in unlike]):
        between = [link for link in alike if link.factor not in contrast.crossing.within]
        matches = [link.match for link in between or alike]
        is_even = all(match.even for match in matches) and len(model.hands) == len(contrast.crossing.hands)
        # After earlier phases of different lengths, one hand number is no longer one deal.
        return Demands(not is_even and all(match.alignment is Alignment.NUMBER for match in matches), over_hands)
    if has_a_slope_within_hands(model, column):
        return Demands(model.hands.groupby(model.study.game.unit).size().nunique() > 1, over_hands)
    return Demands(over_hands=contrast is None)
