"""A model's whole terms, its marginal means and their differences, as data and as rounded text."""

import numpy as np
import pandas as pd

from analysis.comparing.methods.models.effects import ModelEffects
from analysis.games.findings import Findings
from analysis.report.words.numbers import degrees, number, p_value
from analysis.report.words.text_table import Table, with_interval


def shown_effects(result: Findings, effects: ModelEffects) -> dict[str, pd.DataFrame]:
    """By the name of each one's file. Means are of one factor at a time."""
    tables, names = {"effects": effects.table}, effects.small_factors
    if names:
        means = {name: _means_by_level(effects, name) for name in names}
        for key, parts in (
            ("means", means),
            ("differences", {name: result.model_differences(effects, [name]) for name in names}),
        ):
            tables[key] = pd.concat(parts, names=["factor"]).reset_index("factor").reset_index(drop=True)
    return tables


def _means_by_level(effects: ModelEffects, name: str) -> pd.DataFrame:
    """The level of a nested factor comes after that of its group."""
    means, factors = effects.means([name]), effects.with_parents([name])
    return pd.concat([means[factors].agg(" ".join, axis=1).rename("level"), means.drop(columns=factors)], axis=1)


def _interval(row: pd.Series) -> str:
    return with_interval(*map(number, row[["estimate", "ci_low", "ci_high"]]))


def effect_tables(result: Findings, effects: ModelEffects) -> dict[str, Table]:
    """Only where they say more than the coefficients do."""
    model = effects.model
    if not (effects.claims or any(len(term) > 1 for term in model.formula.fixed)) or not result.whole_terms(effects):
        return {}
    rows, reasons, data = [], set(), shown_effects(result, effects)
    for hearing in result.whole_terms(effects):
        name, test = hearing.claim.effect, hearing.claim.evidence
        reason = hearing.withheld or (test.failure if np.isnan(hearing.p) else None)
        reasons.add(f" † No verdict: {reason}." if reason else "")
        df = "" if reason else ", ".join(degrees(df) for df in (test.df, test.df2) if pd.notna(df))
        cells = ["", "", ""] if reason else [df, number(test.statistic), p_value(hearing.p, hearing.level.alpha)]
        rows.append([f"{name} †" if reason else name, *cells])
    note = (
        "Type III tests. Each term shows the test with the largest p, of the model or with clustered errors. With a "
        f"single df, F is χ² divided by that df.{''.join(sorted(reasons))}"
    )
    of_model, cells = f"the model of {model.outcome}", pd.DataFrame(rows, columns=["Term", "df", "F", "p"])
    tables = {"effects": Table(f"Whole terms in {of_model}.", cells, note)}
    if "means" not in data:
        return tables
    means, pairs = data["means"], data["differences"]
    cells = pd.DataFrame({"Term": means["factor"], "Cell": means["level"], "M [CI]": means.apply(_interval, axis=1)})
    intervals = f"Intervals are {effects.model.study.level.confidence}"
    note = f"The levels of other factors weigh alike, and quantities are at their means. {intervals}."
    note += "".join(f" The two values of {name} weigh as often as they occur." for name in effects.two_valued)
    tables["means"] = Table(f"Marginal means in {of_model}.", cells, note)
    kind = "Odds ratio" if model.family == "binomial" else "Ratio" if effects.compares_by_ratio else "Difference"
    cells = pd.DataFrame({"Term": pairs["factor"], "Contrast": pairs["contrast"]})
    cells[f"{kind} [CI]"] = pairs.apply(_interval, axis=1)
    cells["Tukey p"] = np.maximum(pairs["p"], pairs["p_clustered"]).map(p_value)
    note = f"Each p is the larger of the model’s and that with clustered errors. {intervals}, and not adjusted."
    note += "".join(f" Some rows are empty, because {reason}." for reason in pairs["note"].dropna().unique())
    return tables | {"differences": Table(f"Each two marginal means in {of_model}.", cells, note)}
