"""Power, false positives, bias and coverage of the analysis that a plan registers."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparing.labels import ANOVA, CONTRAST, NOT_COMPARABLE
from analysis.comparing.study.plan import NO_CLUSTER, Plan
from analysis.messages import Message
from analysis.planning import totals as sums
from analysis.planning.claims import (
    ClaimName,
    claims_of,
    exploratory_count,
    plan_for_the_truth,
    plan_to_simulate,
    simulated_rules,
)
from analysis.planning.messages import PlanningCaveat
from analysis.planning.planned_studies import PlannedTrial
from analysis.planning.power import Grid, PowerData, about_sittings, group_sizes, require_feasible, require_levels
from analysis.planning.sample_sizes import detectable, needed
from analysis.planning.variants import matching_null, without_leaving
from analysis.planning.workers import Running
from analysis.stats.basics.describe import share_interval
from analysis.stats.basics.rows import Row
from analysis.stats.basics.samples import ALPHA
from sim.study.design import Design
from sim.support.errors import InputError

# The truth is the mean over some large cohorts, each this many times a study, within a limit on their hands.
LARGE_COHORTS, TIMES_A_STUDY, HANDS_IN_A_COHORT = 8, 25, 100_000


def sweep_plan(grid: Grid, running: Running, registered: Plan, target: float) -> PowerData:
    """See `analysis.power`."""
    require_levels(ALPHA, target)
    plan = plan_to_simulate(registered, grid.base)
    trials, examples = zip(*(_rehearsed(design, plan, registered, grid.seed) for design in grid.designs))
    require_feasible(2 * trials, grid.studies)
    nulls = [replace(trial, design=matching_null(trial.design)) for trial in trials]
    truths, large_nulls = _in_large_cohorts(list(trials), nulls, grid, running)
    true = [[sums.mean_and_sd(totals)[0] for totals in cell[: len(t.claims)]] for t, cell in zip(trials, truths)]
    trials = tuple(replace(trial, truth=truth) for trial, truth in zip(trials, true))
    others = [null for null, trial in zip(nulls, trials) if null.design != trial.design]
    totals = list(running.run([*trials, *others], grid.studies, part=(0.1, 1)))
    under_nulls, rows = iter(totals[len(trials) :]), []
    for at, (cell, trial) in enumerate(zip(grid.cells, trials)):
        under_null = totals[at] if nulls[at].design == trial.design else next(under_nulls)
        are_null = [not _clearly_differs(large) for large in large_nulls[at][: len(trial.claims)]]
        all_null = all(is_null for is_null, claim in zip(are_null, trial.claims) if claim.is_primary)
        for index, claim in enumerate(trial.claims):
            own, example = totals[at][index], examples[at][claim]
            rows.append(
                {"participants": min(trial.design.sizes.values()), **cell, "measure": claim.measure}
                | {"claim": claim.name, "primary": claim.is_primary}
                | sums.summary(own)
                | _rates(own, under_null[index], are_null[index], all_null, pd.notna(example.get("bound")))
                | _accuracy(own, truths[at][index], target, ALPHA / _family_size(claim, examples[at], trial.explored))
                | {"note": _note(example, are_null[index]), "source": "synthetic"}
            )
    table = pd.DataFrame(rows)
    shown = registered.model_dump(exclude_defaults=True, exclude={"people": True, "exclude": {"participants", "file"}})
    settings = grid.settings(target) | {"alpha": ALPHA, "plan": shown}
    sizes = _sample_sizes(table, grid, registered, target)
    return PowerData(table, sizes, settings, _caveats(table, grid.base, registered), running.checkpoints)


def _rehearsed(design: Design, plan: Plan, registered: Plan, seed: int) -> tuple[PlannedTrial, dict[ClaimName, Row]]:
    """One study in which nobody leaves shows what the plan claims, or why it cannot be run."""
    trial = PlannedTrial(design, plan, seed, [])
    try:
        result = replace(trial, design=without_leaving(design)).analysis(0)
        trial = replace(trial, explored=exploratory_count(result, registered))
        verdicts = claims_of(result, trial.explored)
    except InputError as error:
        raise InputError(
            f"The plan cannot be run on a log of design {design.name!r}. {error}\n"
            "A simulated log has the columns of its design: its factors and conditions, order, sitting and player_type."
        ) from None
    if not verdicts:
        raise InputError("The plan compares nothing in this design. Give two groups or more, a factor or a formula.")
    return replace(trial, claims=list(verdicts)), verdicts


def _in_large_cohorts(
    trials: list[PlannedTrial], nulls: list[PlannedTrial], grid: Grid, running: Running
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Totals for each trial, and for its null. Trials that differ only in size share theirs."""
    largest = max(size for trial in trials for size in trial.design.sizes.values())
    plan, distinct = trials[0].plan, list[PlannedTrial]()

    def place_of(trial: PlannedTrial) -> int:
        most = HANDS_IN_A_COHORT // (len(trial.design.groups) * trial.design.hands_each)
        size = max(largest, min(min(TIMES_A_STUDY, grid.studies) * largest, most))
        design = without_leaving(trial.design).with_participants(size + size % 2)
        large = PlannedTrial(design, plan_for_the_truth(plan), (trial.seed + 1) % 2**63, trial.claims)
        distinct.extend([] if large in distinct else [large])
        return distinct.index(large)

    of_trials = list(map(place_of, trials))
    # Groups that are treated alike cannot differ. Anything else may, as phases do through practice.
    of_nulls = list(map(place_of, nulls)) if plan.by or plan.within or plan.formula else []
    totals = running.run(distinct, LARGE_COHORTS, "Finding the true effects", (0, 0.1))
    return [totals[at] for at in of_trials], [totals[at] for at in of_nulls] or [0 * totals[at] for at in of_trials]


def _clearly_differs(large: np.ndarray) -> bool:
    return bool(large[sums.ABOVE] + large[sums.BELOW] >= LARGE_COHORTS / 2)


def _family_size(claim: ClaimName, verdicts: dict[ClaimName, Row], explored: int) -> int:
    """How many claims Holm's method covers together with this one."""
    if not claim.is_primary:
        return explored

    def family(other: ClaimName) -> tuple[str, str]:
        test = verdicts[other].get("test")
        return (test, other.name if test == ANOVA else "") if test in (ANOVA, CONTRAST) else ("pairs", "")

    adjusted = [other for other, row in verdicts.items() if other.is_primary and row["adjusted"]]
    return Counter(map(family, adjusted))[family(claim)] if claim in adjusted else 1


def _rates(own: np.ndarray, null: np.ndarray, is_null: bool, all_null: bool, has_bound: bool) -> dict[str, Any]:
    studies = own[sums.STUDIES]
    false = (null[sums.ABOVE] + null[sums.BELOW]) / studies if is_null and null[sums.TESTED] else np.nan
    low, high = (np.nan, np.nan) if np.isnan(false) else share_interval(false, studies)
    return {
        "false_positive_rate": false,
        "false_positive_low": low,
        "false_positive_high": high,
        "equivalence_power": own[sums.EQUIVALENT] / studies if has_bound else np.nan,
        "any_power": own[sums.ANY_PRIMARY] / studies,
        "any_false_positive": null[sums.ANY_PRIMARY] / studies if all_null else np.nan,
        "finished": own[sums.FINISHED] / studies,
        "analysed": own[sums.ANALYSED] / own[sums.TESTED] if own[sums.TESTED] else np.nan,
    }


def _accuracy(own: np.ndarray, large: np.ndarray, target: float, alpha: float) -> dict[str, Any]:
    (mean, sd), (truth, sd_of_truth) = sums.mean_and_sd(own), sums.mean_and_sd(large)
    truth_error = sd_of_truth / math.sqrt(max(large[sums.ESTIMATED], 1))
    return {
        "truth": truth,
        "truth_error": truth_error,
        "bias": mean - truth,
        "bias_error": math.hypot(truth_error, sd / math.sqrt(max(own[sums.ESTIMATED], 1))),
        "coverage": own[sums.COVERED] / own[sums.INTERVALS] if own[sums.INTERVALS] else np.nan,
        "smallest_detectable": detectable(sd, own[sums.DF] / max(own[sums.TESTED], 1), target, alpha),
    }


def _note(example: Row, is_null: bool) -> str | None:
    if example["verdict"] == NOT_COMPARABLE:
        return f"no verdict: {example['reason']}"
    if example.get("test") == "gee":
        return "effects are logs of ratios"
    return None if is_null else "no null: this effect remains without the treatments"


def _sample_sizes(table: pd.DataFrame, grid: Grid, plan: Plan, target: float) -> pd.DataFrame:
    """The sizes are of those who start, so they allow for attrition already."""
    keys, rows = [*grid.swept, "measure", "claim"], []
    for values, curve in table.groupby(keys, sort=False):
        aims = {"difference": curve}
        if values[-2] in plan.bounds and curve["equivalence_power"].notna().all():
            aims["equivalence"] = curve.assign(power=curve["equivalence_power"], ci_low=0.0)  # no extrapolation
        for aim, powers in aims.items():
            row = {**dict(zip(keys, values)), "aim": aim, "target": target}
            row |= needed(powers, target, ALPHA, 1 + grid.base.in_pairs)
            if recruit := row["smallest_swept"]:  # only a size that was simulated is recommended
                row |= {"recruit": recruit, "recruit_in_all": sum(group_sizes(grid.base, recruit).values())}
                row["finishers"] = round(recruit * curve["finished"].mean())
            rows.append(row)
    counts = ["smallest_swept", "estimate", "recruit", "recruit_in_all", "finishers"]
    sizes = pd.DataFrame(rows, columns=[*keys, "aim", "target", *counts[:2], "basis", *counts[2:]])
    return sizes.astype(dict.fromkeys(counts, "Int64")).assign(source="synthetic")


def _caveats(table: pd.DataFrame, design: Design, plan: Plan) -> list[Message]:
    def claims(chosen: pd.Series) -> list[str]:
        return list(dict.fromkeys(table["measure"][chosen] + " (" + table["claim"][chosen] + ")"))

    # With so many rows, a 95% interval alone would raise false alarms.
    error = np.sqrt(ALPHA * (1 - ALPHA) / table["studies"])
    troubles = {
        PlanningCaveat.NO_VERDICT: table["untestable"] > 0.05 * table["studies"],
        PlanningCaveat.LIBERAL: table["false_positive_rate"] > ALPHA + 3 * error + 1 / table["studies"],
        PlanningCaveat.BIASED: (table["bias"].abs() > 5 * table["bias_error"]) & (table["studies"] >= 20),
    }
    found = [kind(claims=claims(chosen)) for kind, chosen in troubles.items() if chosen.any()]
    unused = {"people": plan.people, "covariates": plan.people and plan.covariates}
    unused |= {"exclude.participants": plan.exclude.participants, "exclude.file": plan.exclude.file}
    unused |= {f"the rule {rule}": rule for rule in plan.exclude.rules if rule not in simulated_rules(plan, design)}
    if keys := [key for key, value in unused.items() if value]:
        found.append(PlanningCaveat.NOT_SIMULATED(keys=keys))
    return found + (about_sittings(design) if plan.cluster == NO_CLUSTER else [])
