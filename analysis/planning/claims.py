"""The claims that a plan registers, as one study's analysis decides them."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.comparing.labels import (
    ANOVA,
    COEFFICIENT,
    NOT_COMPARABLE,
    PRIMARY,
    TERM,
)
from analysis.comparing.methods.factorial.anova import AnovaData
from analysis.comparing.study.exclusion_rules import Rule
from analysis.comparing.study.plan import Exclusions, Plan
from analysis.comparing.verdicts.judge import decide, verdict_table
from analysis.games import get_game
from analysis.games.findings import Findings
from analysis.stats.basics.rows import Row
from analysis.stats.registry import TESTS, first_with_role
from sim.study.design import Design
from sim.support.errors import InputError, quoted


class ClaimName(NamedTuple):
    measure: str
    name: str  # two groups, an effect, a contrast or a term
    is_primary: bool


def simulated_rules(plan: Plan, design: Design) -> list[str]:
    """The rules of exclusion that are about play. Simulated people have no age and take no quiz."""
    game = get_game(design.game)
    return [
        text for text in plan.exclude.rules if (name := Rule.of(text).name) in plan.define or game.has_measure(name)
    ]


def plan_to_simulate(plan: Plan, design: Design) -> Plan:
    """Without what belongs to a real log alone, and without the tests and measures on which no claim rests."""
    for name in (name for name, definition in plan.define.items() if definition.in_python):
        raise InputError(f"The plan's measure {quoted(name)} is a Python function. Define it as a ratio of columns.")
    tests = [first_with_role(role, plan.tests_to_run) for role in ("difference", "equivalence")]
    changes = {
        "people": None,
        "missing": None,
        "real": None,
        "share": None,
        "exclude": plan.exclude.model_copy(
            update={"participants": [], "file": None, "rules": simulated_rules(plan, design)}
        ),
        "robustness": None,
        "tests": list(filter(None, tests)) or plan.tests_to_run,
        "covariates": [] if plan.people else plan.covariates,
    }
    if not plan.measures and (plan.compares_groups or plan.factors):
        changes["measures"] = plan.primary or get_game(design.game).primary
    return plan.model_copy(update=changes)


def plan_for_the_truth(plan: Plan) -> Plan:
    """With everyone kept, and with the quickest test that has the same estimate."""
    tests = ["welch" if test == "permutation" else test for test in plan.tests_to_run]
    return plan.model_copy(update={"exclude": Exclusions(), "tests": tests})


def pair_claim(verdict: Row) -> ClaimName:
    return ClaimName(verdict["measure"], f"{verdict['group_a']} − {verdict['group_b']}", verdict["question"] == PRIMARY)


def _on_a_scale_around_0(verdict: Row) -> Row:
    if verdict["test"] not in TESTS or TESTS[verdict["test"]].estimate != "ratio":
        return verdict
    return verdict | {
        name: np.log(verdict[name]) if verdict[name] > 0 else np.nan for name in ("estimate", "ci_low", "ci_high")
    }


def _size_of_effect(anova: AnovaData, effect: str) -> Row:
    """An effect of two-level factors is a difference, or a difference in differences, averaged over the others."""
    weights = next(row["weights"] for row in anova.rows[ANOVA] if row["effect"] == effect)
    if len(weights) > 1:
        return {}
    signs = np.sign(weights[0]) * np.sign(weights[0][0])
    row = anova.contrast(signs * 2 ** len(effect.split(":")) / len(signs))
    return {name: row.get(name, np.nan) for name in ("estimate", "ci_low", "ci_high", "df")}


def exploratory_count(result: Findings, registered: Plan) -> int:
    """How many comparisons Holm's method covers when the plan is run on a real log, with all its measures."""
    if all(claim.is_primary for claim in claims_of(result, 1)):
        return 1
    plan = result.study.plan.model_copy(update={"measures": registered.measures})
    verdicts = Findings.of(result.study.reading, plan).verdicts
    return max(verdicts["p_difference"][(verdicts["question"] != PRIMARY) & verdicts["same_as"].isna()].count(), 1)


def claims_of(result: Findings, explored: int) -> dict[ClaimName, Row]:
    """Every planned verdict. One that is not primary is held to the strictest level among the `explored` ones."""
    found, outcomes = {}, Counter(model.outcome for model in result.models)
    prefixes = {
        model.title: f"model {number}: " if outcomes[model.outcome] > 1 or result.anovas else ""
        for number, model in enumerate(result.models, 1)
    }
    for row in verdict_table(decide(result.planned_hearings, explored)).to_dict("records"):
        if row["verdict"] == NOT_COMPARABLE:  # what it shows is no estimate of the effect
            row["estimate"] = np.nan
        if pd.isna(row["effect"]):
            found[pair_claim(row)] = _on_a_scale_around_0(row)
        elif row["measure"] in result.parts:
            found[ClaimName(row["measure"], row["effect"], True)] = row
        elif row["test"] in (COEFFICIENT, TERM):
            found[ClaimName(row["measure"], prefixes[row["model"]] + row["effect"], True)] = row
        elif row["test"] == ANOVA or row["effect"] in (result.study.plan.contrasts or ()):
            sized = row["test"] == ANOVA and pd.notna(row["p"])
            size = _size_of_effect(result.anovas[row["measure"]], row["effect"]) if sized else {}
            found[ClaimName(row["measure"], row["effect"], row["question"] == PRIMARY)] = row | size
    return found
