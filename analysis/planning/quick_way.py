"""The verdicts on two groups in which everyone plays the same hands, from each person's value alone.

This gives what the whole analysis would, in a tenth of the time. The tests hold the two equal.
"""

from collections.abc import Sequence

from analysis.comparing.claims import Claim, Evidence
from analysis.comparing.labels import PRIMARY, SECONDARY
from analysis.comparing.study.completing import COMPLETED_KINDS
from analysis.comparing.study.options import Exclusions
from analysis.comparing.study.own_measures import primary_among
from analysis.comparing.study.plan import Plan
from analysis.comparing.verdicts.hearing import hear
from analysis.comparing.verdicts.judge import decide
from analysis.games import get_game
from analysis.planning.claims import Verdicts, pair_claim
from analysis.planning.studies import samples_of
from analysis.stats.basics.level import USUAL
from analysis.stats.basics.rows import Row
from analysis.stats.basics.samples import Samples
from analysis.stats.registry import COMPLETED, PRIMARY_TEST
from analysis.stats.two_groups import means
from analysis.stats.two_groups.resampling import bootstrap_intervals, permutation_p
from analysis.stats.two_groups.stratified import stratified_test
from sim.study.design import Design

# With fewer unfinished hands, the guard against them all but never changes a verdict on a difference.
FEW_UNFINISHED = 0.005
Interval = tuple[float, float]


def _measures(plan: Plan) -> list[str]:
    return list(dict.fromkeys([*(plan.measures or ()), *(plan.primary or ())]))


def can_go_the_quick_way(design: Design, plan: Plan, groups: Sequence[str]) -> bool:
    game = get_game(design.game)
    if len(groups) != 2 or not design.is_even:
        return False
    other_analyses = [plan.by, plan.factors, plan.formula, plan.sequences, plan.strategies]
    other_values = [plan.cluster, plan.define, plan.levels, plan.covariates, plan.baseline]
    if any(other_analyses) or any(other_values) or plan.exclude != Exclusions():
        return False
    if plan.tests_to_run[0] not in (PRIMARY_TEST, "welch"):
        return False
    for name in _measures(plan):
        if name not in game.measures or game.measures[name].fraction is None:
            return False
        # People with deals of their own may be trained on different routes, which the whole analysis allows for.
        if game.measures[name].training != "ignored" and not design.shares_its_deals:
            return False
    return not design.deals_differ(groups, plan.phase)


def quick_verdicts(
    design: Design, plan: Plan, groups: Sequence[str], studies: range, seed: int, explored: int, with_intervals: bool
) -> list[Verdicts | None]:
    """The verdicts of each study, or None for one with so many unfinished hands that it needs the whole analysis."""
    game = get_game(design.game)
    names = _measures(plan)
    primary = plan.primary or primary_among(names, game.primary)
    samples, unfinished = samples_of(design, groups, studies, names, seed, plan.phase)
    intervals: dict[str, dict[int, Interval]] = {name: {} for name in names}
    if with_intervals and plan.tests_to_run[0] == PRIMARY_TEST:
        intervals = {name: _bootstrap_intervals(samples[name], plan.seed) for name in names}
    most_unfinished = 0 if plan.bounds else FEW_UNFINISHED  # a single one can change a verdict of equivalence

    found: list[Verdicts | None] = []
    for at in range(len(studies)):
        if unfinished[at] > most_unfinished:
            found.append(None)
            continue
        hearings = []
        for name in names:
            is_completed = unfinished[at] > 0 and game.measures[name].if_unfinished in COMPLETED_KINDS
            evidence = _evidence(plan, name, samples[name][at], intervals[name].get(at), is_completed)
            question = PRIMARY if name in primary else SECONDARY
            hearings.append(hear(Claim(name, evidence, question, "groups", groups, bound=plan.bounds.get(name)), USUAL))
        found.append({pair_claim(verdict): verdict for verdict in decide(hearings, explored)})
    return found


def _bootstrap_intervals(studies: list[Samples], seed: int) -> dict[int, Interval]:
    """The interval of each study that can have one, by its place in the list."""
    usable = {at: samples for at, samples in enumerate(studies) if not samples.defect}
    return dict(zip(usable, bootstrap_intervals(list(usable.values()), seed)))


def _evidence(plan: Plan, name: str, samples: Samples, interval: Interval | None, is_completed: bool) -> Evidence:
    """The evidence that `Difference` would give, without the effect size."""
    row: Row = {"test": plan.tests_to_run[0], "n_a": len(samples.a), "n_b": len(samples.b)}
    if not samples.smaller:
        return Evidence.of(row)
    if is_completed:
        row |= stratified_test(samples, plan.seed)
        row["test"] = COMPLETED
    elif row["test"] == PRIMARY_TEST:
        row["estimate"] = samples.estimate
        row["p"] = permutation_p(samples, plan.seed)
        if not samples.defect:
            row["statistic"] = samples.estimate / samples.welch()[0]
        if interval:
            row["ci_low"], row["ci_high"] = interval
    else:
        row |= means.welch(samples)
    if "tost" in plan.tests_to_run and name in plan.bounds:
        row["p_equivalence"] = means.tost(samples, plan.bounds[name]).get("p")
    return Evidence.of(row)
