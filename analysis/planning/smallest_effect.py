"""Power for the smallest effect of interest. No traits are guessed: only the spread comes from a design or a pilot."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from analysis.comparing.labels import PRIMARY
from analysis.comparing.study.plan import Plan
from analysis.comparing.study.sizes_of_effects import Size
from analysis.games import get_game
from analysis.groups import in_order
from analysis.loading.reading import Reading
from analysis.messages import Message
from analysis.planning import totals as sums
from analysis.planning.from_values import Asked, asked_by
from analysis.planning.grid import MAX_GROUP, MAX_STUDIES, sizes_from
from analysis.planning.judging import Judging
from analysis.planning.messages import PlanningCaveat
from analysis.planning.power import PowerData, named_players, require_feasible_target, troubles_in
from analysis.planning.power_table import power_table
from analysis.planning.resampled_studies import ResampledTrial
from analysis.planning.sample_sizes import sample_size_table
from analysis.planning.spread import Spread
from analysis.planning.studies import as_read, members_of
from analysis.planning.workers import Running
from sim.games import play
from sim.study.design import Design
from sim.support.errors import InputError, require_choice, require_seed, require_whole
from sim.support.own_players import Players

HANDS_FOR_A_SPREAD = 200_000
MANY_UNFINISHED = 0.02
_AROUND_THE_FORMULA = (0.7, 0.85, 1.0, 1.15, 1.4)  # the sizes that are tried unless the user gives some
_UNNAMED = "the other group"


def _large_cohort_of(design: Design, players: Players, plan: Plan, seed: int) -> Reading:
    size = HANDS_FOR_A_SPREAD // (len(design.groups) * design.hands_each)
    large = design.with_participants(max(size + size % 2, 100))
    return as_read(play(large, members_of(large, 0, list(large.groups)), seed, players), plan.needs_group)


def sweep_of_an_effect(
    source: Design | Reading,
    effect: Any,
    participants: int | Sequence[int] | None,
    judging: Judging,
    running: Running,
    settings: dict[str, Any],
    players: Players,
    planned_groups: Sequence[str],
) -> PowerData:
    """`source` is a design or a pilot, and `settings` has the number of studies, the seed and the target."""
    target, seed = settings["target"], require_seed(settings["seed"])
    studies = require_whole("The number of studies", settings["studies"], 1, MAX_STUDIES)
    require_feasible_target(judging.alpha, target)
    if isinstance(source, Design):
        reading = _large_cohort_of(source, players, judging.plan, seed)
        settings = settings | {"game": source.game, "design": source.model_dump(exclude_none=True)}
        settings |= named_players(players)
    else:
        reading = source
        settings = settings | {"game": source.scorer.name, "pilot": source.audit.shared().inputs}
    asked = _comparisons(judging.plan, reading, planned_groups)
    spread = Spread.of(reading, asked, judging.functions)
    effects = _effects(effect, asked, spread)
    if participants is None and judging.plan.looks:
        participants = judging.plan.looks[-1]
    sizes = sizes_from(participants or _sizes_to_try(asked, effects, spread, judging, target))

    trials = []
    for size in sizes:
        trial = ResampledTrial(spread, asked, effects, size, judging=judging.for_size(size), seed=seed)
        trials.append(replace(trial, claims=list(trial.outcomes(range(1))[0].verdicts), truth=effects))
    nulls = [replace(trial, effects=[0.0] * len(asked), truth=None) for trial in trials]
    totals = running.run([*trials, *nulls], studies)
    results = [sums.Simulated.with_known(own, null, effects) for own, null in zip(totals, totals[len(trials) :])]
    examples = [trial.outcomes(range(1))[0].verdicts for trial in trials]
    table = power_table([{"participants": size} for size in sizes], trials, examples, results, target)

    people_in_all = table["participants"] * (1 if spread.paired else 2)
    needed = sample_size_table(table.assign(people_in_all=people_in_all), [], judging, target, _step(spread))
    spreads = [
        {"claim": claim.name, "measure": claim.measure, "sd": sd, "tested_sd": tested, "effect": size}
        for claim, sd, tested, size in zip(trials[0].claims, spread.sds, spread.tested_sds, effects)
    ]
    settings = settings | judging.settings | {"swept": [], "sizes_swept": True, "spreads": spreads}
    settings |= {"spread_df": spread.df, "paired": spread.paired, "spread_is_synthetic": spread.synthetic}
    caveats = troubles_in(table, judging.alpha) + _about_a_small_pilot(spread)
    if odd := [size for size in sizes if size % _step(spread)]:
        caveats.append(PlanningCaveat.WHOLE_UNITS(sizes=odd, step=_step(spread)))
    if spread.unfinished > MANY_UNFINISHED:
        caveats.append(PlanningCaveat.EFFECT_AFTER_COMPLETING(percent=100 * spread.unfinished))
    if isinstance(source, Design) and source.not_simulated:
        caveats.append(PlanningCaveat.BROWSER_ONLY(keys=source.not_simulated))
    return PowerData(table, needed, settings, judging, caveats, running.checkpoints)


def _comparisons(plan: Plan, reading: Reading, planned_groups: Sequence[str]) -> list[Asked]:
    """The primary comparisons. Where the log does not have the groups of the future study, they get names."""
    hypotheses = list((plan.hypotheses or {}).values())
    if any(one.method != "groups" for one in hypotheses) or not (hypotheses or plan.compares_measures):
        raise InputError(
            "A smallest effect can be added only to a difference of two groups. For an ANOVA, a model or the analyses "
            "of whole play, leave the effect out, and build it into the design's traits."
        )
    in_log = in_order(planned_groups or reading.hands["group"].dropna().unique()) if not plan.by else []
    predicted = list(dict.fromkeys(one.higher for one in hypotheses if one.higher and not one.groups))
    are_in_log = len(in_log) == 2 and {name.casefold() for name in predicted} <= {name.casefold() for name in in_log}
    groups = plan.groups or (in_log if are_in_log else [*(predicted or ["one group"]), _UNNAMED][:2])
    asked = asked_by(plan, get_game(reading.scorer.name).primary, groups)
    if any(len(one.groups) != 2 for one in asked):
        raise InputError("A smallest effect is one between two groups. Name two in the plan, with groups.")
    return [one for one in asked if one.question == PRIMARY]


def _effects(given: Any, asked: Sequence[Asked], spread: Spread) -> list[float]:
    """Each comparison's true effect. It points the predicted way, and is 0 where equivalence is predicted."""
    names = [one.hypothesis or one.measure for one in asked]
    if isinstance(given, Mapping):
        for name in given:
            require_choice("hypothesis" if asked[0].hypothesis else "primary measure", name, names)
        by_name = dict(given)
    else:
        by_name = {name: given for name, one in zip(names, asked) if not one.prediction.is_equivalence}
    try:
        sizes = {name: Size.of(size.item() if isinstance(size, np.generic) else size) for name, size in by_name.items()}
    except ValueError as error:
        raise InputError(f"The effect {error}") from None
    measures = {one.measure for name, one in zip(names, asked) if name in sizes}
    if not isinstance(given, Mapping) and len(measures) > 1 and not next(iter(sizes.values())).in_sds:
        raise InputError(
            f"The measures {', '.join(sorted(measures))} have different units, so one number cannot be the effect in "
            'all. Give it in SDs, as in "0.5 SD", or name one measure, or give an effect for each by its name.'
        )
    effects = []
    for name, one, sd in zip(names, asked, spread.sds):
        if name not in sizes and not one.prediction.is_equivalence:
            raise InputError(f"There is no effect for {name}. Give one for each of {', '.join(names)}.")
        size = sizes[name].in_unit(sd) if name in sizes else 0.0
        effects.append(float(one.prediction.sign * abs(size) if one.prediction.sign else size))
    return effects


def _step(spread: Spread) -> int:
    """A group grows by whole units."""
    return max(round(spread.people_in_a_unit), 1)


def _sizes_to_try(
    asked: Sequence[Asked], effects: Sequence[float], spread: Spread, judging: Judging, target: float
) -> list[int]:
    """Some around the size that the normal formula gives for the hardest comparison."""
    alpha = judging.alpha / (len(asked) if judging.holm else 1)
    has_value = 1 - np.isnan(spread.deviations).mean(axis=0)
    needed = []
    for one, effect, sd, tested_sd, share in zip(asked, effects, spread.sds, spread.tested_sds, has_value):
        z = special.ndtri(1 - alpha / (1 if one.prediction.sign else 2)) + special.ndtri(target)
        gap = abs(effect)
        if one.prediction.is_equivalence and one.bound:
            z = special.ndtri(1 - alpha) + special.ndtri((1 + target) / 2)
            gap = one.bound.in_unit(sd) - gap
        if gap <= 0:
            raise InputError(f"No size can show {one.hypothesis or one.measure} with that effect. Give another effect.")
        needed.append((1 if spread.paired else 2) * (z * tested_sd / gap) ** 2 / share + 2)
    units = [max(math.ceil(max(needed) * factor), 3) for factor in _AROUND_THE_FORMULA]
    if max(units) * _step(spread) > MAX_GROUP:
        raise InputError(
            f"That effect needs about {max(needed) * _step(spread):,.0f} people in each group, which is too many to "
            "simulate. Check its unit: a share of 5 percentage points is 0.05."
        )
    return sorted({count * _step(spread) for count in units})


def _about_a_small_pilot(spread: Spread) -> list[Message]:
    """The size that is needed grows with the variance, so it is as uncertain as that is."""
    low, high = spread.df / special.chdtri(spread.df, [0.1, 0.9])
    return [PlanningCaveat.ROUGH_SPREAD(low=low, high=high)] if high > 1.15 else []
