"""Simulate many studies at once, where two groups play the same hands and nobody leaves.

This gives the verdicts of the whole analysis in a tenth of the time. The tests hold the two equal.
"""

from collections.abc import Sequence

import numpy as np

from analysis.comparing.study.completing import COMPLETED_KINDS
from analysis.comparing.study.options import Exclusions
from analysis.comparing.study.plan import Plan
from analysis.games import get_game
from analysis.planning.from_values import Asked, Values, asked_by
from analysis.planning.studies import Played
from analysis.stats.registry import PRIMARY_TEST
from sim.study.design import Design
from sim.study.phases import ALL_HANDS
from sim.support.own_players import Players

# With fewer unfinished hands, the guard against them all but never changes a verdict on a difference.
FEW_UNFINISHED = 0.005


def can_go_the_quick_way(design: Design, plan: Plan, groups: Sequence[str], players: Players) -> bool:
    if len(groups) != 2 or not design.is_even or plan.by:
        return False
    for hypothesis in (plan.hypotheses or {}).values():
        if hypothesis.method != "groups" or hypothesis.by or hypothesis.groups not in (None, list(groups)):
            return False
    return all(_is_plain(one, design, players) for one in asked_by(plan, get_game(design.game).primary, groups))


def _is_plain(asked: Asked, design: Design, players: Players) -> bool:
    plan = asked.plan
    other_analyses = [plan.factors, plan.formula, plan.sequences, plan.strategies]
    other_values = [plan.cluster, plan.define, plan.levels, plan.covariates]
    if any(other_analyses) or any(other_values) or plan.exclude != Exclusions():
        return False
    game = get_game(design.game)
    measure = game.measures.get(asked.measure)
    if asked.measure in game.on_request and not design.in_pairs:
        measure = Played(design.with_participants(2), asked.groups, range(1), 0, players).measure(asked.measure)
    if plan.tests_to_run[0] not in (PRIMARY_TEST, "welch") or measure is None or measure.fraction is None:
        return False
    if measure.training == "defines" and design.deals_differ(asked.groups, ALL_HANDS):  # it may then get no verdict
        return False
    # People with deals of their own may be trained on different routes, which the whole analysis allows for.
    if measure.training != "ignored" and not design.shares_its_deals:
        return False
    return not design.deals_differ(asked.groups, plan.phase)


def values_in(played: Played, asked: Sequence[Asked], study: int, share: float) -> list[Values] | None:
    """The values of the first `share` of one study's people, or None if it needs the whole analysis."""
    found = []
    for one in asked:
        unfinished = played.unfinished(one.plan.phase)[study]
        if unfinished > (0 if one.bound else FEW_UNFINISHED):  # a single one can change a verdict of equivalence
            return None
        first, second = (_first(share, group[study]) for group in played.values(one.measure, one.plan.phase))
        is_completed = unfinished > 0 and played.measure(one.measure).if_unfinished in COMPLETED_KINDS
        baseline = None
        if one.plan.baseline:
            if played.unfinished(one.plan.baseline)[study] > FEW_UNFINISHED:
                return None
            earlier = played.values(one.measure, one.plan.baseline)
            baseline = np.concatenate([_first(share, group[study]) for group in earlier])
        has_baseline = baseline is not None and not np.isnan(baseline).all()
        is_paired = played.is_paired(one.plan.phase)
        found.append(Values(first, second, is_paired, is_completed, baseline if has_baseline else None))
    return found


def _first(share: float, values: np.ndarray) -> np.ndarray:
    return values[: round(share * len(values))]
