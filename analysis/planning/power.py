"""Power, by simulating whole studies and analysing each by a plan."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparing.labels import NOT_COMPARABLE
from analysis.comparing.study.plan import NO_CLUSTER, Plan
from analysis.messages import Message
from analysis.planning import totals as sums
from analysis.planning.claims import Verdicts, family_size
from analysis.planning.grid import Cell, Grid
from analysis.planning.judging import Judging, simulated_rules
from analysis.planning.messages import PlanningCaveat
from analysis.planning.plan_power import with_truth_and_null
from analysis.planning.planned_studies import PlannedTrial
from analysis.planning.sample_sizes import detectable, sample_size_table
from analysis.planning.workers import Running
from analysis.stats.basics.level import ALPHA
from analysis.stats.basics.rows import Row
from sim.study.design import Design
from sim.study.phases import ALL_HANDS, phases_to_compare
from sim.support.errors import InputError
from sim.support.text_type import TEXT

MAX_HANDS_IN_A_STUDY, MAX_HANDS_IN_ALL = 2_000_000, 10_000_000_000


@dataclass(repr=False)
class PowerData:
    table: pd.DataFrame  # power.csv
    sample_sizes: pd.DataFrame  # the smallest groups that reach the target
    settings: dict[str, Any]  # power.json
    caveats: Sequence[Message] = ()
    checkpoints: Sequence[Path] = ()  # they are kept until the results are saved

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(map(str, self.caveats)))

    @property
    def has_plan(self) -> bool:
        """Whether the user gave a plan."""
        return "plan" in self.settings


def sweep(grid: Grid, judging: Judging, running: Running, target: float) -> PowerData:
    """See `analysis.power`."""
    if not 0.001 <= judging.alpha < target < 1:
        raise InputError(
            f"alpha is {judging.alpha!r} and the target power {target!r}. Give 0.001 ≤ alpha < target < 1."
        )
    untried = [PlannedTrial(design, judging, grid.seed) for design in grid.designs]
    _require_feasible(untried, 2 * grid.studies if judging.registered else grid.studies)
    trials, examples = zip(*(trial.rehearsed() for trial in untried))

    if judging.registered:
        results = with_truth_and_null(trials, grid.studies, running)
    else:  # the true effects and the null would more than double the wait
        results = [sums.Simulated.alone(totals) for totals in running.run(trials, grid.studies)]

    rows, people_in_all = [], []
    for cell, trial, example, result in zip(grid.cells, trials, examples, results):
        rows += _rows(cell, trial, example, result, target)
        people_in_all += [sum(trial.design.sizes.values()) for _ in trial.claims]
    table = pd.DataFrame(rows).astype({"note": TEXT})
    sizes = sample_size_table(table.assign(people_in_all=people_in_all), grid, judging, target)
    return PowerData(table, sizes, _settings(grid, judging, target), _caveats(table, trials), running.checkpoints)


def _require_feasible(trials: Sequence[PlannedTrial], studies: int) -> None:
    hands = [trial.hands_in_a_study for trial in trials]
    limits = [("One study", max(hands), MAX_HANDS_IN_A_STUDY), ("The sweep", studies * sum(hands), MAX_HANDS_IN_ALL)]
    for what, count, limit in limits:
        if count > limit:
            raise InputError(
                f"{what} would play {count:,} hands, over the limit of {limit:,}. "
                "Use fewer participants, hands or studies."
            )


def _rows(cell: Cell, trial: PlannedTrial, example: Verdicts, result: sums.Simulated, target: float) -> list[Row]:
    """The rows of power.csv for one combination of settings. `example` has the verdicts of one of its studies."""
    is_primary = np.array([claim.is_primary for claim in trial.claims])
    primary_effect_remains = result.remains[is_primary].any()
    rows = []
    for at, claim in enumerate(trial.claims):
        own, null, verdict = result.own[at], result.null[at], example[claim]
        studies = own[sums.STUDIES]
        row = {"participants": min(trial.design.sizes[group] for group in trial.groups), **cell}
        row |= {"measure": claim.measure, "claim": claim.name, "primary": claim.is_primary}
        row |= sums.power_columns(own)
        row |= sums.false_positive_columns(null, result.remains[at])
        row["equivalence_power"] = own[sums.EQUIVALENT] / studies if verdict.get("bound") else np.nan
        row["any_power"] = own[sums.ANY_PRIMARY] / studies
        any_under_null = sums.share(null[sums.ANY_PRIMARY], null[sums.STUDIES])
        row["any_false_positive"] = np.nan if primary_effect_remains else any_under_null
        row["finished"] = own[sums.FINISHED] / studies
        row["analysed"] = sums.share(own[sums.ANALYSED], own[sums.TESTED])
        row |= sums.accuracy_columns(own, result.large[at])

        strictest_level = trial.judging.alpha
        if trial.judging.adjusts(claim):
            strictest_level /= family_size(claim, example, trial.explored)
        _, error = sums.mean_and_sd(own)
        mean_df = sums.share(own[sums.DF], own[sums.TESTED])
        row["smallest_detectable"] = detectable(error, mean_df, target, strictest_level)
        row["note"] = _note(verdict, result.remains[at])
        row["source"] = "synthetic"
        rows.append(row)
    return rows


def _note(verdict: Row, effect_remains: bool) -> str | None:
    if verdict["verdict"] == NOT_COMPARABLE:
        return f"no verdict: {verdict['reason']}"
    if verdict["test"] == "gee":
        return "effects are logs of ratios"
    if effect_remains:
        return "no null: this effect remains without the treatments"
    return None


def _settings(grid: Grid, judging: Judging, target: float) -> dict[str, Any]:
    """What was asked for, as power.json records it."""
    settings = {
        "studies": grid.studies,
        "seed": grid.seed,
        "target": target,
        "swept": grid.swept,
        "sizes_swept": "participants" in grid.cells[0],
        "design": grid.base.model_dump(exclude_none=True),
        "alpha": judging.alpha,
    }
    if judging.registered:
        about_real_people: dict[str, Any] = {"people": True, "exclude": {"participants", "file"}}
        return settings | {"plan": judging.registered.model_dump(exclude_defaults=True, exclude=about_real_people)}
    plan, phases = judging.plan, grid.base.phase_names
    compared = phases_to_compare(phases, plan.phase, "design")
    is_all = compared == phases and len(compared) != 1
    return settings | {
        "holm": judging.holm,
        "groups": plan.groups,
        "phase": ALL_HANDS if is_all else " and ".join(compared),
        "define": plan.model_dump(exclude_defaults=True).get("define", {}),
    }


def _caveats(table: pd.DataFrame, trials: Sequence[PlannedTrial]) -> list[Message]:
    design, judging, groups = trials[0].design, trials[0].judging, trials[0].groups
    plan, found = judging.plan, []
    compares_two_groups = plan.needs_group and len(groups) == 2
    if compares_two_groups and any(trial.design.deals_differ(groups, plan.phase) for trial in trials):
        found.append(PlanningCaveat.DEALS_DIFFER())

    # With so many rows, a 95% interval alone would raise false alarms.
    studies = table["studies"]
    too_many_false = ALPHA + 3 * np.sqrt(ALPHA * (1 - ALPHA) / studies) + 1 / studies
    troubles = {
        PlanningCaveat.NO_VERDICT: table["untestable"] > 0.05 * studies,
        PlanningCaveat.LIBERAL: table["false_positive_rate"] > too_many_false,
        PlanningCaveat.BIASED: (table["bias"].abs() > 5 * table["bias_error"]) & (studies >= 20),
    }
    names = table["measure"] + " (" + table["claim"] + ")"
    for kind, has_trouble in troubles.items():
        if has_trouble.any():
            found.append(kind(claims=names[has_trouble].unique().tolist()))

    left_out = _not_simulated(judging.registered or plan, design)
    if left_out:
        found.append(PlanningCaveat.NOT_SIMULATED(keys=left_out))
    if plan.cluster == NO_CLUSTER and any(_sittings_have_effects(trial.design) for trial in trials):
        found.append(PlanningCaveat.SITTINGS())
    return found


def _not_simulated(plan: Plan, design: Design) -> list[str]:
    """The keys of the plan that need real participants."""
    keys = {
        "people": plan.people,
        "covariates": plan.people and plan.covariates,
        "exclude.participants": plan.exclude.participants,
        "exclude.file": plan.exclude.file,
    }
    rules = [rule for rule in plan.exclude.rules if rule not in simulated_rules(plan, design)]
    return [key for key, value in keys.items() if value] + [f"the rule {rule}" for rule in rules]


def _sittings_have_effects(design: Design) -> bool:
    """Whether each sitting holds one group, and its members share an effect."""
    sittings = getattr(design, "sittings", None)
    return bool(sittings and not sittings.mixed and any(sittings.spread.values()))
