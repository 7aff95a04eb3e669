"""Look at a few studies before a long sweep, and say at once if the design has no effect to find."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from analysis.messages import Message
from analysis.planning import totals as sums
from analysis.planning.messages import PlanningCaveat
from analysis.planning.planned_studies import PlannedTrial
from analysis.planning.variants import without_leaving

PROBED_STUDIES = 40
_FEWEST_STUDIES = 10  # a sweep with fewer ends sooner than this check would
_CLEAR = 3  # Monte Carlo errors; in 40 studies, an effect within that has a power of about 8% at the largest size


def about_no_effect(trials: Sequence[PlannedTrial], studies: int) -> list[Message]:
    """A claim is named if none of the swept designs gives it an effect, at the largest size."""
    largest = max(min(trial.sizes.values()) for trial in trials)
    trials = [trial for trial in trials if min(trial.sizes.values()) == largest]
    claims = [claim for claim in trials[0].claims if claim.is_primary and not claim.is_equivalence]
    is_between_groups = not trials[0].judging.looks_within_people
    if claims and is_between_groups and all(map(_treats_all_alike, trials)):
        return [PlanningCaveat.NO_TREATMENT()]
    if not claims or studies < _FEWEST_STUDIES:
        return []

    without_effect = dict.fromkeys(claims, "")
    for trial in trials:
        for claim, totals in zip(trial.claims, _some_studies(trial, min(studies, PROBED_STUDIES))):
            mean, sd = sums.mean_and_sd(totals)
            error = sd / np.sqrt(max(totals[sums.ESTIMATED], 1))
            size = claim.sign * mean if claim.sign else abs(mean)
            if np.isnan(error) or size > _CLEAR * error:  # an F test has no size to look at
                without_effect.pop(claim, None)
            elif claim in without_effect:
                without_effect[claim] = f"{claim.measure} ({claim.name}) is {mean:.2g} ± {2 * error:.1g}"
        if not without_effect:
            return []
    # Among several primary measures, it is usual that a treatment changes only some.
    if claims[0].hypothesis is None and len(without_effect) < len(claims):
        return []
    return [PlanningCaveat.NO_EFFECT(effects=list(without_effect.values()))]


def _treats_all_alike(trial: PlannedTrial) -> bool:
    """The null keeps each group's time limit, but a limit that only some have is a treatment all the same."""
    return trial.null() == trial and not trial.design.limits_differ


def _some_studies(trial: PlannedTrial, count: int) -> np.ndarray:
    plain = replace(trial, design=without_leaving(trial.design), judging=trial.judging.for_the_truth())
    starts = plain.chunks(count)
    return np.sum([plain.totals(range(start, min(start + starts.step, count))) for start in starts], axis=0)
