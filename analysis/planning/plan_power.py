"""What a registered plan adds to a sweep: the true effects, and studies without the treatments."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.planning import totals as sums
from analysis.planning.planned_studies import PlannedTrial
from analysis.planning.variants import without_leaving
from analysis.planning.workers import Running

# The truth is the mean over some large cohorts, each this many times a study, within a limit on their hands.
LARGE_COHORTS, TIMES_A_STUDY, HANDS_IN_A_COHORT = 8, 25, 100_000
OF_FINISHING = ("completion", "moves_censored")


def with_truth_and_null(trials: Sequence[PlannedTrial], studies: int, running: Running) -> list[sums.Simulated]:
    """Simulate each trial, its matching null, and large cohorts of both."""
    nulls = [trial.null() for trial in trials]
    # Groups that are treated alike cannot differ. Anything else may, as phases do through practice.
    effects_may_remain = trials[0].judging.looks_within_people
    large = _in_large_cohorts([*trials, *nulls] if effects_may_remain else trials, studies, running)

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
        if trial.design.limits_differ:  # the null keeps the limits, and they do decide how many hands get solved
            remains |= [claim.measure in OF_FINISHING for claim in trial.claims]
        results.append(sums.Simulated(found[at], found[place_of_null[at]], large[at], remains))
    return results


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
