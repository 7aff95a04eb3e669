"""What the deals, their order and the clusters demand before a term of a model can get a verdict."""

from typing import NamedTuple

import numpy as np

from analysis.comparing.messages import Obstacle
from analysis.comparing.models.columns import Column
from analysis.comparing.models.hands import ModelHands
from analysis.comparing.study.formula import Variable
from analysis.comparing.study.matching import Alignment, Match
from analysis.messages import Kind, Message
from analysis.schema import STUDY


class Demands(NamedTuple):
    obstacle: Kind | Message | None = None
    hand_effects: bool = False  # what is compared fell on different hands, so each hand's effect must be taken out
    over_hands: bool = False  # it goes with the deals, so it must also hold with the hand as the unit


def demands_of(model: ModelHands, column: Column) -> Demands:
    """A term is safe from the deals if it holds one difference, or slope, between people who were dealt alike."""
    study, levels = model.study, dict(zip(column.term, column.levels))
    matches = {
        variable: _matches(model, column, variable, level)
        for variable, level in levels.items()
        if level is not None and not model.is_whole(column.term, variable)
    }
    if model.training is not None and study.game.measures[model.formula.outcome.column].training == "defines":
        place = [other.name for other in model.columns].index(column.name)
        if not np.allclose(model.training_by_term[place], 0):
            return Demands(Obstacle.OTHER_TRAINING)
    for name, labels in model.mixed.items():  # these could not be added to the formula
        if all(model.is_between(v) and model.values[v].groupby(labels).nunique().max() > 1 for v in column.term):
            return Demands(Obstacle.UNEQUAL_MIX(what="study" if name == STUDY else "training"))
    if study.clusters is not None and any(_has_one_cluster(model, v, str(levels[v])) for v in matches):
        return Demands(Obstacle.ONE_CLUSTER(cluster=study.unit))
    if len(column.term) == 1 and (sittings := model.uncounted_sittings.get(column.term[0].column)):
        return Demands(Obstacle.UNCOUNTED_SITTINGS(factor=column.term[0].column, cluster=sittings))
    obstacles = {variable: _obstacle(model, variable, found) for variable, found in matches.items()}
    slopes = [variable for variable, level in levels.items() if level is None]
    safe = [v for v in matches if not obstacles[v]] + [v for v in slopes if model.varies_within(v, "hand")]
    if not safe:
        return Demands(next(iter(obstacles.values()))) if matches else Demands(over_hands=True)
    on_other_deals = [*slopes, *(v for v in matches if obstacles[v] is Obstacle.UNLIKE_CELLS)]
    follows_deals = any(not model.varies_within(variable, "hand") for variable in on_other_deals)
    if safe[0] in matches:
        is_even = all(match.even for match in matches[safe[0]])
    else:
        is_even = model.hands.groupby(study.game.unit).size().nunique() == 1
    return Demands(None, not is_even, follows_deals and bool(model.hands["deal"].notna().any()))


def _has_one_cluster(model: ModelHands, variable: Variable, level: str) -> bool:
    sides = (model.values[variable] == side for side in (model.references[variable.name], level))
    return any(len(np.unique(model.owners[side])) < 2 for side in sides)


def _obstacle(model: ModelHands, variable: Variable, matches: list[Match]) -> Obstacle | None:
    study = model.study
    measure = study.game.measures.get(model.formula.outcome.column)
    if any(match.other_rules for match in matches) and not (measure and measure.across_rules):
        return Obstacle.OTHER_RULES
    if any(not match.found or match.other_deals for match in matches):
        return Obstacle.UNLIKE_CELLS
    is_within = study.game.unit != "table" and model.varies_within(variable, "participant")
    in_one_order = is_within and any(match.alignment is not Alignment.NUMBER for match in matches)
    if in_one_order and not study.variables.marks_time(variable.column, list(model.values[variable].cat.categories)):
        return Obstacle.FIXED_ORDER
    return None


def _matches(model: ModelHands, column: Column, variable: Variable, level: str) -> list[Match]:
    """Of `level` with the reference, in each cell that the term uses."""
    crossed = {v for term in model.formula.fixed if set(column.term) <= set(term) for v in term}
    levels, used, others = dict(zip(column.term, column.levels)), np.ones(len(model.hands), bool), []
    for other in filter(model.is_factor, crossed):
        reference = [] if other in levels and model.is_whole(column.term, other) else [model.references[other.name]]
        used &= model.values[other].isin([*reference, levels.get(other)]).to_numpy()
        others += [model.values[other][model.hands.index]] if other != variable else []
    pair, hands = [model.references[variable.name], level], model.hands.assign(group=model.values[variable])[used]
    cells = [cell for _, cell in hands.groupby(others, observed=True)] if others else [hands]
    return [model.study.match(cell, groups=pair)[pair[0], pair[1]] for cell in cells]
