"""What a registered plan adds to a sweep: the true effects, and studies without the treatments."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.planning import totals as sums
from analysis.planning.planned_studies import PlannedTrial
from analysis.planning.variants import without_cutting, without_leaving
from analysis.planning.workers import Running

# The truth is the mean over some large cohorts, each this many times a study, within a limit on their hands.
LARGE_COHORTS, TIMES_A_STUDY, HANDS_IN_A_COHORT = 8, 25, 100_000


def with_truth_and_null(trials: Sequence[PlannedTrial], studies: int, running: Running) -> list[sums.Simulated]:
    """Simulate each trial, its matching null, and large cohorts of both."""
    nulls = [trial.null() for trial in trials]
    # Groups that are treated alike cannot differ. Anything else may, as phases do through practice.
    # So may the share of finished hands, since the null keeps the time limits.
    counts_cut_hands = any(_is_of_cut_hands(trial).any() for trial in trials)
    effects_may_remain = trials[0].judging.looks_within_people or counts_cut_hands
    large = _true_effects([*trials, *nulls] if effects_may_remain else trials, studies, running)

    to_run = []
    for trial, totals in zip(trials, large):
        truth = [sums.mean_and_sd(of_claim)[0] for of_claim in totals]
        to_run.append(replace(trial, truth=truth))
    place_of_null = []
    for at, (trial, null) in enumerate(zip(trials, nulls)):
        if null == trial:  # a design without a treatment is its own null
            place_of_null.append(at)
        else:
            place_of_null.append(len(to_run))
            to_run.append(null)
    found = running.run(to_run, studies, part=(0.1, 1))

    results = []
    for at, trial in enumerate(trials):
        remains = np.zeros(len(trial.claims), bool)
        if effects_may_remain:
            remains[:] = [sums.significant(of_claim) >= LARGE_COHORTS / 2 for of_claim in large[len(trials) + at]]
        results.append(sums.Simulated(found[at], found[place_of_null[at]], large[at], remains))
    return results


def _is_of_cut_hands(trial: PlannedTrial) -> np.ndarray:
    """By claim, whether it is about the very thing that a time limit does."""
    return np.array([trial.design.limits_hands and claim.measure == "completion" for claim in trial.claims])


def _true_effects(trials: Sequence[PlannedTrial], studies: int, running: Running) -> list[np.ndarray]:
    """The truth is what people would do if they could finish each hand. Cutting hands off then shows as bias."""
    uncut = [replace(trial, design=without_cutting(trial.design)) for trial in trials]
    totals = _in_large_cohorts(uncut, studies, running)
    if not any(_is_of_cut_hands(trial).any() for trial in trials):
        return totals
    with_cuts = _in_large_cohorts(trials, studies, running)
    return [np.where(_is_of_cut_hands(trial)[:, None], cut, own) for trial, cut, own in zip(trials, with_cuts, totals)]


def _in_large_cohorts(trials: Sequence[PlannedTrial], studies: int, running: Running) -> list[np.ndarray]:
    """The totals of each trial in large cohorts that nobody leaves. Trials that differ only in size share theirs."""
    largest = max(max(trial.design.sizes.values()) for trial in trials)
    wanted = min(TIMES_A_STUDY, studies) * largest
    distinct: list[PlannedTrial] = []
    places = []
    for trial in trials:
        affordable = HANDS_IN_A_COHORT // (len(trial.design.groups) * trial.design.hands_each)
        size = max(largest, min(wanted, affordable))
        design = without_leaving(trial.design).with_participants(size + size % 2)  # pairs need an even number
        other_seed = (trial.seed + 1) % 2**63
        large = PlannedTrial(
            design, trial.players, judging=trial.judging.for_the_truth(), seed=other_seed, claims=trial.claims
        )
        if large not in distinct:
            distinct.append(large)
        places.append(distinct.index(large))
    totals = running.run(distinct, LARGE_COHORTS, "Finding the true effects", (0, 0.1))
    return [totals[at] for at in places]
