"""Which steps of the rule an analysis took, and which its plan could take on another log."""

from collections.abc import Iterator
from typing import Any

from analysis.comparing.labels import PRIMARY
from analysis.comparing.methods.models.checks import BY_OWNER
from analysis.comparing.methods.models.model import BY_MODEL, ModelData
from analysis.comparing.study.defaults import models_only_actions
from analysis.comparing.study.leavers import leavers
from analysis.comparing.study.sizes_of_effects import Size
from analysis.games.findings import Findings
from analysis.report.words import robustness
from analysis.report.words.decision_rule import Said, Step, said
from analysis.report.words.phrases import listed, lower_first
from analysis.report.words.what_was_compared import adjusted_for
from analysis.stats.registry import COMPLETED, PRIMARY_TEST, first_with_role, get_test

# Each function yields every step that the plan could take, with whether this log called for it.
Steps = Iterator[tuple[Said, bool]]


def taken(steps: Steps) -> list[str]:
    return list(dict.fromkeys(one.told for one, is_taken in steps if is_taken))


def possible(steps: Steps) -> list[str]:
    return list(dict.fromkeys(one.promised for one, _ in steps))


def of_groups(result: Findings) -> Steps:
    study, layout, added = result.study, result.pairs.layout, result.pairs.with_added_tests
    is_adjusted = bool(study.plan.covariates or study.plan.baseline)
    plain = first_with_role("difference", study.plan.tests_to_run)
    decides = any(claim.evidence.test == plain for claim in result.pair_claims)
    is_exception = decides and bool(added)  # it is then told after the rule
    if plain and (decides or not is_adjusted) and not is_exception:
        yield said(Step.PLAIN_TEST, study, test=_plain_test(plain, layout.paired), on=""), decides
    if is_adjusted:
        yield said(Step.ADJUSTED, study, adjusted_for=adjusted_for(result)), any(one.is_adjusted for one in added)
    is_completed = any(one.added_test == COMPLETED and not one.has_few_clusters for one in added)
    if is_completed or not is_adjusted:
        yield said(Step.COMPLETED, study), is_completed

    same_hands = Step.SAME_HANDS
    if layout.paired:
        same_hands = Step.SAME_HANDS_OF_OPPONENTS if layout.opponents else Step.SAME_HANDS_IN_TURN
    is_uneven = any(one.measure.fraction and not one.same_hands.is_plain and not one.same_hands.within for one in added)
    yield said(same_hands, study), is_uneven
    yield from _within_blocks(result)
    if plain and is_exception:
        on = f"on {_measures_decided_by(plain, result)}, however, "
        yield said(Step.PLAIN_TEST, study, test=_plain_test(plain, layout.paired), on=on), True
    yield said(Step.SITTINGS, study), layout.clustered
    yield said(Step.FEW_CLUSTERS, study), any(one.has_few_clusters and not one.is_adjusted for one in added)
    yield said(Step.NOT_COMPARABLE, study), any(not match.found for match in result.pairs.matches.values())


def _plain_test(name: str, paired: bool) -> str:
    if name != PRIMARY_TEST:
        return get_test(name).said(paired).title
    return "sign-flip test of the paired t" if paired else "permutation test of Welch’s t"


def _measures_decided_by(test: str, result: Findings) -> str:
    names = dict.fromkeys(claim.measure for claim in result.pair_claims if claim.evidence.test == test)
    others = {claim.measure for claim in result.pair_claims if claim.evidence.test != test}
    labels = []
    for name in names:
        if name in result.primary_measures:
            label = lower_first(result.measure(name).label)
            labels.append(f"{label} (for some pairs of groups)" if name in others else label)
    if len(labels) < len(names):
        labels.append("some exploratory measures")
    return listed(labels)


def _within_blocks(result: Findings) -> Steps:
    by_blocks: dict[str, list[str]] = {}
    for one in result.pairs.with_added_tests:
        if one.same_hands.within:
            by_blocks.setdefault(" and ".join(one.same_hands.within), []).append(one.measure.training)
    for within, roles in by_blocks.items():
        measures = "measures" if "ignored" in roles or within == "study" else "measures of routes"
        yield said(Step.WITHIN_BLOCKS, result.study, within=within, measures=measures), True
    if not by_blocks and result.study.game.trained_on and not result.study.within_people:
        measures = "measures of routes (and all measures, if the groups’ shares of a training differ much)"
        yield said(Step.WITHIN_BLOCKS, result.study, within="training", measures=measures), False


def of_an_anova(result: Findings) -> Steps:
    study, anovas = result.study, result.anovas.values()
    if study.plan.method:  # the classic ANOVA is the same on every log
        yield said(Step.CLASSIC, study), True
    else:
        yield said(Step.POOLED, study), any(anova.pools for anova in anovas)
        yield said(Step.UNPOOLED, study), not all(anova.pools for anova in anovas)
        yield said(Step.RESAMPLED, study), any(anova.is_resampled for anova in anovas)
        yield said(Step.HAND_EFFECTS, study), any(anova.on_same_hands for anova in anovas)
    if study.plan.covariates or study.plan.baseline:
        yield said(Step.ADJUSTED_CELLS, study, adjusted_for=adjusted_for(result)), True
    yield said(Step.SITTINGS, study), study.clusters is not None
    if result.hypotheses or study.hypotheses_in_all:  # those are the only family
        return
    if sum(name in study.game.primary for name in result.anovas) > 1:
        yield said(Step.EACH_EFFECT, study), True
    if study.plan.contrasts:
        yield said(Step.CONTRASTS, study), True


def of_parts(result: Findings) -> Steps:
    study = result.study
    parts: dict[str, Any] = result.parts
    if "sequences" in parts:
        yield said(Step.SEQUENCES, study), True
    if "strategies" in parts:
        yield said(Step.STRATEGIES, study, names=listed(parts["strategies"].names)), True
    if "robustness" in parts:
        yield said(Step.ROBUSTNESS, study, **robustness.facts(parts["robustness"])), True
    if study.plan.only in parts and (study.plan.covariates or study.plan.baseline):
        yield said(Step.ADJUSTED_PART, study, adjusted_for=adjusted_for(result)), True


def of_a_model(model: ModelData) -> Steps:
    kinds = [kind for at, column in enumerate(model.columns) if model.compares(column) for kind in model.tests_of(at)]
    others = [kind for kind in dict.fromkeys(kinds) if kind != BY_MODEL]
    checks = listed(map(model.test_in_words, others or [BY_OWNER]), "or")
    if model.formula.random or len(others) > 1:
        yield said(Step.LARGER_P, model.study, checks=checks), bool(others) and not model.completed
    if model.of_actions:
        yield said(Step.UNFINISHED_ACTIONS, model.study), bool(model.study.is_unfinished[model.hand_rows].any())
        yield said(Step.LEAVERS_ACTIONS, model.study), any(claim.counts_leavers_in_part for claim in model.claims)
        return
    own_test = ", and on the model’s own test if its p is larger" if model.allows_for_more else ""
    is_taken = bool(others and model.completed)
    yield said(Step.COMPLETED_MODEL, model.study, checks=checks, own_test=own_test), is_taken


def of_what_is_missing(result: Findings) -> Steps:
    study, plan = result.study, result.study.plan
    if plan.compares_groups and len(study.groups) < 2:
        return
    is_classic_alone = plan.method and not plan.by and not plan.formula
    only_actions = models_only_actions(plan, study.variables)  # `of_a_model` has the steps for those
    if not is_classic_alone and not only_actions:
        yield said(Step.UNFINISHED, study), bool(study.is_unfinished[study.selection.compared].any())
    if not is_classic_alone and not only_actions and plan.only not in ("sequences", "strategies"):
        yield said(Step.LEAVERS, study), any(claim.fills_in_leavers for claim in result.planned_claims)
    yield said(Step.LEE, study), bool(len(leavers(study)) or len(study.without_moves))

    exclusions = []
    if plan.exclude.min_seconds is not None or plan.exclude.max_seconds is not None:
        exclusions.append("the bounds on a hand’s time")
    is_taken = bool(exclusions or study.selection.removed_for_play)
    if study.selection.removed_for_play or plan.exclude.rules or plan.exclude.min_hands:
        exclusions.append("any rule on play that removed the compared sides unequally")
    if exclusions:
        yield said(Step.WITHOUT_EXCLUSIONS, study, exclusions=listed(exclusions)), is_taken


def of_the_judging(result: Findings) -> Steps:
    """The family, the level and the looks. These do not depend on the log."""
    study = result.study
    family = _family(result)
    yield said(Step.FAMILY if family else Step.LEVEL, study, family=family), True
    one_sided = [one.name for one in result.hypotheses if one.claim.prediction.sign]
    if one_sided:
        yield said(Step.ONE_SIDED, study, names=listed(one_sided)), True
    bounds = {
        one.name: one.stated.bound or next(iter(one.study.plan.bounds.values()), None) for one in result.hypotheses
    }
    bounds = {name: bound for name, bound in bounds.items() if bound}
    if bounds:
        yield said(Step.EQUIVALENCE, study, names=listed(bounds)), True
    if any(Size.of(bound).in_sds for bound in [*bounds.values(), *study.plan.bounds.values()]):
        yield said(Step.IN_SDS, study), True
    if len(study.plan.looks or ()) > 1:
        yield said(Step.LOOKS, study), True


def _family(result: Findings) -> str:
    """The hypotheses, or the primary comparisons of groups, if there are several."""
    study = result.study
    if result.hypotheses:
        names = [one.name for one in result.hypotheses]
        return f"the hypotheses {listed(names)}" if len(names) > 1 else ""
    if not (result.pair_verdicts["adjusted"] & (result.pair_verdicts["question"] == PRIMARY)).any():
        return ""
    measures = [study.game.measures[name] for name in study.game.primary if study.units[name].notna().any()]
    pairs = " and over all pairs of groups" if len(study.groups) > 2 else ""
    return f"the primary measures that could be tested ({listed(lower_first(one.label) for one in measures)}){pairs}"
