"""The claims that a plan makes, as the analysis of one study decides them."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.comparing.labels import ANOVA, COEFFICIENT, CONTRAST, HYPOTHESES, NOT_COMPARABLE, PRIMARY, TERM
from analysis.comparing.methods.factorial.anova import AnovaData
from analysis.comparing.study.plan import Plan
from analysis.comparing.verdicts.judge import decide
from analysis.games.findings import Findings
from analysis.stats.basics.rows import Row
from analysis.stats.registry import TESTS


class ClaimName(NamedTuple):
    measure: str
    name: str  # two groups, an effect, a contrast or a term
    is_primary: bool
    hypothesis: str | None = None
    sign: int = 0  # the direction that it predicts, if any
    is_equivalence: bool = False


Verdicts = dict[ClaimName, Row]  # of one study, each with the columns of verdicts.csv


def pair_claim(verdict: Row) -> ClaimName:
    return _named(verdict, f"{verdict['group_a']} − {verdict['group_b']}")


def _named(verdict: Row, what: str) -> ClaimName:
    hypothesis = verdict.get("hypothesis")
    if hypothesis is None:
        return ClaimName(verdict["measure"], what, verdict["question"] == PRIMARY)
    prediction = verdict["prediction"]
    name = f"{hypothesis}: {what}"
    return ClaimName(verdict["measure"], name, True, hypothesis, prediction.sign, prediction.is_equivalence)


def _of_hypotheses(result: Findings) -> Verdicts:
    found = {}
    for one, row in zip(result.hypotheses, decide([one.hearing for one in result.hypotheses])):
        if row["verdict"] == NOT_COMPARABLE:
            row["estimate"] = np.nan
        if row["effect"] is None:
            found[pair_claim(row)] = _on_a_scale_around_0(row)
            continue
        if row["test"] == ANOVA and pd.notna(row["p"]):
            row |= _size_of_effect(one.analysis.anovas[row["measure"]], row["effect"])
        found[_named(row, row["effect"])] = row
    return found


def claims_of(result: Findings, explored: int) -> Verdicts:
    """Every planned verdict. One that is not primary is held to the strictest level among the `explored` ones."""
    if result.hypotheses:
        return _of_hypotheses(result)
    prefixes = _model_prefixes(result)
    planned_contrasts = result.study.plan.contrasts or {}
    found = {}
    for row in decide(result.planned_hearings, explored):
        measure, effect, is_primary = row["measure"], row["effect"], row["question"] == PRIMARY
        if row["verdict"] == NOT_COMPARABLE:  # what it shows is no estimate of the effect
            row["estimate"] = np.nan
        if effect is None:
            found[pair_claim(row)] = _on_a_scale_around_0(row)
        elif measure in result.parts:
            found[ClaimName(measure, effect, True)] = row
        elif row["test"] in (COEFFICIENT, TERM):
            found[ClaimName(measure, prefixes[row["model"]] + effect, True)] = row
        elif row["test"] == ANOVA or effect in planned_contrasts:
            if row["test"] == ANOVA and pd.notna(row["p"]):
                row |= _size_of_effect(result.anovas[measure], effect)
            found[ClaimName(measure, effect, is_primary)] = row
    return found


def _model_prefixes(result: Findings) -> dict[str, str]:
    """By each model's title, the words that tell its terms from others of the same name, where there may be any."""
    models_of_outcome = Counter(model.outcome for model in result.models)
    prefixes = {}
    for number, model in enumerate(result.models, 1):
        is_ambiguous = models_of_outcome[model.outcome] > 1 or bool(result.anovas)
        prefixes[model.title] = f"model {number}: " if is_ambiguous else ""
    return prefixes


def _on_a_scale_around_0(verdict: Row) -> Row:
    """Take the logarithm of a ratio, so that no effect is 0 for every claim."""
    if verdict["test"] not in TESTS or TESTS[verdict["test"]].estimate != "ratio":
        return verdict
    logs = {}
    for name in ("estimate", "ci_low", "ci_high"):
        logs[name] = np.log(verdict[name]) if verdict[name] > 0 else np.nan
    return verdict | logs


def _size_of_effect(anova: AnovaData, effect: str) -> Row:
    """An effect of two-level factors is a difference, or a difference in differences, averaged over the others."""
    weights = next(row["weights"] for row in anova.rows[ANOVA] if row["effect"] == effect)
    if len(weights) > 1:  # a factor with more levels has no single size
        return {}
    signs = np.sign(weights[0]) * np.sign(weights[0][0])
    cells_of_the_effect = 2 ** len(effect.split(":"))
    row = anova.contrast(signs * cells_of_the_effect / len(signs))
    return {name: row.get(name, np.nan) for name in ("estimate", "ci_low", "ci_high", "df")}


def exploratory_count(result: Findings, registered: Plan) -> int:
    """How many comparisons Holm's method covers when the plan is run on a real log, with all its measures."""
    if all(claim.is_primary for claim in claims_of(result, 1)):
        return 1
    study = result.study
    plan = study.plan.model_copy(update={"measures": registered.measures})
    verdicts = Findings.of(study.reading, plan, functions=study.functions).verdicts
    is_counted = (verdicts["question"] != PRIMARY) & verdicts["same_as"].isna()
    return max(int(verdicts["p_difference"][is_counted].count()), 1)


def family_size(claim: ClaimName, verdicts: Verdicts, explored: int) -> int:
    """How many claims Holm's method covers together with this one."""
    if not claim.is_primary:
        return explored
    if not verdicts[claim]["adjusted"]:
        return 1
    size = 0
    for other, row in verdicts.items():
        if other.is_primary and row["adjusted"] and _family(other, row) == _family(claim, verdicts[claim]):
            size += 1
    return size


def _family(claim: ClaimName, verdict: Row) -> tuple[str, ...]:
    """Each effect of an ANOVA is a family over the measures. The contrasts are one more, and so are the pairs."""
    if claim.hypothesis:
        return (HYPOTHESES,)
    if verdict["test"] == ANOVA:
        return ANOVA, claim.name
    return (CONTRAST,) if verdict["test"] == CONTRAST else ("pairs",)
