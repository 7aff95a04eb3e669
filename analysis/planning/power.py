"""Power, by simulating whole studies and analysing each by a plan."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparing.study.hypothesis_plans import plan_for
from analysis.comparing.study.plan import NO_CLUSTER, Plan
from analysis.games.findings import Findings
from analysis.messages import Message
from analysis.planning import totals as sums
from analysis.planning.grid import Grid
from analysis.planning.judging import Judging, simulated_rules
from analysis.planning.messages import PlanningCaveat
from analysis.planning.no_effect import PROBED_STUDIES, about_no_effect
from analysis.planning.plan_power import with_truth_and_null
from analysis.planning.planned_studies import PlannedTrial
from analysis.planning.power_table import power_table
from analysis.planning.sample_sizes import sample_size_table
from analysis.planning.variants import without_leaving
from analysis.planning.workers import Running
from sim.study.design import Design
from sim.study.phases import ALL_HANDS, phases_to_compare
from sim.support.errors import InputError
from sim.support.own_players import Players, name_of

MAX_HANDS_IN_A_STUDY, MAX_HANDS_IN_ALL = 2_000_000, 10_000_000_000


@dataclass(repr=False)
class PowerData:
    table: pd.DataFrame  # power.csv
    sample_sizes: pd.DataFrame  # the smallest groups that reach the target
    settings: dict[str, Any]  # power.json
    judging: Judging
    caveats: Sequence[Message] = ()
    checkpoints: Sequence[Path] = ()  # they are kept until the results are saved
    example: Callable[[int], Findings] | None = None  # the plan's analysis of one study with groups of some size

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(map(str, self.caveats)))

    @property
    def has_plan(self) -> bool:
        """Whether the user gave a plan."""
        return "plan" in self.settings


def sweep(grid: Grid, judging: Judging, running: Running, target: float, players: Players) -> PowerData:
    """See `analysis.power`."""
    require_feasible_target(judging.alpha, target)
    seats = 2 if grid.base.in_pairs else 1
    untried = []
    for design in grid.designs:
        own_judging = judging.for_size(max(design.sizes.values()), seats)
        untried.append(PlannedTrial(design, players, judging=own_judging, seed=grid.seed))
    _require_feasible(untried, 2 * grid.studies if judging.registered else grid.studies)
    trials, examples = zip(*(trial.rehearsed() for trial in untried))
    at_once = about_no_effect(trials, grid.studies)
    if at_once and grid.studies > PROBED_STUDIES:  # a shorter sweep ends about as soon
        running.warn(str(at_once[0]))

    if judging.registered:
        results = with_truth_and_null(trials, grid.studies, running)
    else:  # the true effects and the null would more than double the wait
        results = [sums.Simulated.alone(totals) for totals in running.run(trials, grid.studies)]

    table = power_table(grid.cells, trials, examples, results, target)
    people_in_all = [sum(trial.design.sizes.values()) for trial in trials for _ in trial.claims]
    sizes = sample_size_table(table.assign(people_in_all=people_in_all), grid.swept, judging, target, seats)
    caveats = [*at_once, *_caveats(table, trials)]
    example = partial(example_of, grid.designs[-1], players, judging, grid.seed)
    settings = _settings(grid, judging, target) | named_players(players)
    return PowerData(table, sizes, settings, judging, caveats, running.checkpoints, example)


def require_feasible_target(alpha: float, target: float) -> None:
    if not 0.0001 <= alpha < target < 1:
        raise InputError(f"alpha is {alpha!r} and the target power {target!r}. Give 0.0001 ≤ alpha < target < 1.")


def named_players(players: Players) -> dict[str, Any]:
    """For power.json, which must not pass a result off as that of the design's own players."""
    return {"players": {group: name_of(player) for group, player in players.items()}} if players else {}


def example_of(design: Design, players: Players, judging: Judging, seed: int, size: int) -> Findings:
    """One study from which nobody leaves. For its words, it gets back those settings that need real people."""
    judging = judging.for_size(size, 2 if design.in_pairs else 1)
    complete = without_leaving(design).with_participants(size)
    example = PlannedTrial(complete, players, judging=judging, seed=seed).analysis(0)
    registered = judging.registered or judging.plan
    plans = [plan_for(one, registered) for one in (registered.hypotheses or {}).values()]
    for analysis, plan in zip(example.analyses, [*plans, registered]):
        analysis.planned_claims  # noqa: B018 (they must be made before the plan changes)
        real = {"covariates": plan.covariates, "exclude": plan.exclude}
        analysis.study.plan = analysis.study.plan.model_copy(update=real)
    return example


def _require_feasible(trials: Sequence[PlannedTrial], studies: int) -> None:
    hands = [trial.hands_in_a_study for trial in trials]
    limits = [("One study", max(hands), MAX_HANDS_IN_A_STUDY), ("The sweep", studies * sum(hands), MAX_HANDS_IN_ALL)]
    for what, count, limit in limits:
        if count > limit:
            raise InputError(
                f"{what} would play {count:,} hands, over the limit of {limit:,}. "
                "Use fewer participants, hands or studies."
            )


def _settings(grid: Grid, judging: Judging, target: float) -> dict[str, Any]:
    """What was asked for, as power.json records it."""
    settings = {
        "game": grid.base.game,
        "studies": grid.studies,
        "seed": grid.seed,
        "target": target,
        "swept": grid.swept,
        "sizes_swept": "participants" in grid.cells[0],
        "design": grid.base.model_dump(exclude_none=True),
        **judging.settings,
    }
    if judging.registered:
        return settings
    plan, phases = judging.plan, grid.base.phase_names
    compared = phases_to_compare(phases, plan.phase, "design")
    is_all = compared == phases and len(compared) != 1
    return settings | {"phase": ALL_HANDS if is_all else " and ".join(compared)}


def _caveats(table: pd.DataFrame, trials: Sequence[PlannedTrial]) -> list[Message]:
    design, judging, groups = trials[0].design, trials[0].judging, trials[0].groups
    plan, found = judging.plan, []
    compares_two_groups = plan.needs_group and len(groups) == 2 and not plan.hypotheses
    if compares_two_groups and any(trial.design.deals_differ(groups, plan.phase) for trial in trials):
        found.append(PlanningCaveat.DEALS_DIFFER())

    found += troubles_in(table, judging.alpha)
    left_out = _not_simulated(judging.registered or plan, design)
    if left_out:
        found.append(PlanningCaveat.NOT_SIMULATED(keys=left_out))
    if not judging.registered and any(trial.design.limits_differ for trial in trials):
        found.append(PlanningCaveat.LIMITS_DIFFER())
    if design.not_simulated:
        found.append(PlanningCaveat.BROWSER_ONLY(keys=design.not_simulated))
    if plan.cluster == NO_CLUSTER and any(_sittings_have_effects(trial.design) for trial in trials):
        found.append(PlanningCaveat.SITTINGS())
    return found


def troubles_in(table: pd.DataFrame, alpha: float) -> list[Message]:
    found = []
    # With so many rows, a 95% interval alone would raise false alarms.
    studies = table["studies"]
    too_many_false = alpha + 3 * np.sqrt(alpha * (1 - alpha) / studies) + 1 / studies
    troubles = {
        PlanningCaveat.NO_VERDICT: table["untestable"] > 0.05 * studies,
        PlanningCaveat.LIBERAL: table["false_positive_rate"] > too_many_false,
        PlanningCaveat.BIASED: (table["bias"].abs() > 5 * table["bias_error"]) & (studies >= 20),
    }
    names = table["measure"] + " (" + table["claim"] + ")"
    for kind, has_trouble in troubles.items():
        if has_trouble.any():
            found.append(kind(claims=names[has_trouble].unique().tolist()))
    return found


def _not_simulated(plan: Plan, design: Design) -> list[str]:
    """The keys of the plan that need real participants."""
    keys = {
        "people": plan.people,
        "covariates": plan.people and plan.covariates,
        "exclude.participants": plan.exclude.participants,
        "exclude.file": plan.exclude.file,
    }
    rules = [rule for rule in plan.exclude.rules if rule not in simulated_rules(plan, design.game)]
    return [key for key, value in keys.items() if value] + [f"the rule {rule}" for rule in rules]


def _sittings_have_effects(design: Design) -> bool:
    """Whether each sitting holds one group, and its members share an effect."""
    sittings = getattr(design, "sittings", None)
    return bool(sittings and not sittings.mixed and any(sittings.spread.values()))
