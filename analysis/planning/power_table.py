"""From the sums over simulated studies to power.csv."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.comparing.labels import NOT_COMPARABLE
from analysis.planning import totals as sums
from analysis.planning.claims import ClaimName, Verdicts, family_size
from analysis.planning.grid import Cell
from analysis.planning.sample_sizes import detectable
from analysis.planning.trials import Trial
from analysis.stats.basics.rows import Row
from sim.support.text_type import TEXT


def power_table(
    cells: Sequence[Cell],
    trials: Sequence[Trial],
    examples: Sequence[Verdicts],
    results: Sequence[sums.Simulated],
    target: float,
) -> pd.DataFrame:
    rows = []
    for cell, trial, example, result in zip(cells, trials, examples, results):
        rows += _rows(cell, trial, example, result, target)
    return pd.DataFrame(rows).astype({"note": TEXT, "hypothesis": TEXT})


def _rows(cell: Cell, trial: Trial, example: Verdicts, result: sums.Simulated, target: float) -> list[Row]:
    """The rows of power.csv for one combination of settings. `example` has the verdicts of one of its studies."""
    is_primary = np.array([claim.is_primary for claim in trial.claims])
    primary_effect_remains = result.remains[is_primary].any()
    rows = []
    for at, claim in enumerate(trial.claims):
        own, null, verdict = result.own[at], result.null[at], example[claim]
        studies = own[sums.STUDIES]
        row = {"participants": min(trial.sizes.values()), **cell}
        row |= {"measure": claim.measure, "claim": claim.name, "primary": claim.is_primary}
        row |= sums.power_columns(own)
        row |= sums.false_positive_columns(null, result.remains[at] or claim.is_equivalence)
        if claim.is_equivalence:  # it is found where the estimate is small
            row |= {"exaggeration": np.nan, "wrong_sign": np.nan}
        row["equivalence_power"] = own[sums.EQUIVALENT] / studies if verdict.get("bound") else np.nan
        row["any_power"] = own[sums.ANY_PRIMARY] / studies
        any_under_null = sums.share(null[sums.ANY_PRIMARY], null[sums.STUDIES])
        row["any_false_positive"] = np.nan if primary_effect_remains else any_under_null
        row["finished"] = own[sums.FINISHED] / studies
        row["analysed"] = sums.share(own[sums.ANALYSED], own[sums.TESTED])
        row |= sums.accuracy_columns(own, result.large[at])

        row["smallest_detectable"] = _smallest_detectable(claim, trial, example, own, target)
        row["hypothesis"] = claim.hypothesis
        row["all_power"] = own[sums.ALL_PRIMARY] / studies
        row["expected_participants"] = row["participants"] * own[sums.RECRUITED] / studies
        row["note"] = _note(verdict, result.remains[at])
        row["source"] = "synthetic"
        rows.append(row)
    return rows


def _smallest_detectable(claim: ClaimName, trial: Trial, example: Verdicts, own: np.ndarray, target: float) -> float:
    """NaN where studies stop at different looks, since their estimates then have no one standard error."""
    if claim.is_equivalence or len(trial.judging.plan.looks or ()) > 1:
        return np.nan
    strictest_level = trial.judging.alpha * (2 if claim.sign else 1)
    if trial.judging.adjusts(claim):
        strictest_level /= family_size(claim, example, trial.explored)
    _, error = sums.mean_and_sd(own)
    return detectable(error, sums.share(own[sums.DF], own[sums.TESTED]), target, strictest_level)


def _note(verdict: Row, effect_remains: bool) -> str | None:
    if verdict["verdict"] == NOT_COMPARABLE:
        return f"no verdict: {verdict['reason']}"
    if verdict["test"] == "gee":
        return "effects are logs of ratios"
    if effect_remains:
        return "no null: this effect remains without the treatments"
    return None
