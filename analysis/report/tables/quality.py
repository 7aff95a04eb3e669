"""Two tables for the report's appendix: how well the measures tell people apart, and how well the models fit."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from analysis.comparing.people.reliability import WANTED, reliability_of
from analysis.games.findings import Findings
from analysis.groups import plural
from analysis.report.words.numbers import number
from analysis.report.words.text_table import Table, with_interval


def reliability_table(result: Findings) -> Table | None:
    study = result.study
    found = reliability_of(study)
    if found.empty:
        return None
    wanted, units = f"{WANTED:g}".removeprefix("0"), plural(study.game.unit)
    rows, remarks = [], []
    for row in found.itertuples():
        label = study.game.measures[row.measure].label
        rows.append([label, _reliability(row), f"{row.n:,}", _whole(row.hands), _hands_needed(row)])
        if pd.notna(row.note):
            remarks.append(f" {label}: {row.note}.")
    columns = ["Measure", "Reliability [CI]", "n", "Hands", f"Hands to reach {wanted} [CI]"]
    note = (
        f"Each measure was taken over the odd and over the even compared hands of each {study.game.unit}. The two were "
        "correlated within groups, and stepped up to the full length by the Spearman–Brown formula. Intervals are "
        f"{study.level.confidence}, and values under 0 are shown as 0. A low reliability hampers a correlation, "
        f"such as that with a questionnaire, because the measure then tells {units} apart poorly. It does not "
        "invalidate a comparison of groups, whose test already allows for that noise. The last column assumes that "
        "further hands would be like these. Where a few people stand out, the intervals are only approximate."
        f"{''.join(remarks)}"
    )
    return Table(_caption("Split-half reliability.", result), pd.DataFrame(rows, columns=columns), note)


def _caption(title: str, result: Findings) -> str:
    return f"{title} Synthetic data." if result.study.synthetic else title


def _reliability(row: Any) -> str:
    if pd.isna(row.reliability):
        return ""
    if pd.isna(row.ci_high):
        return number(max(row.reliability, 0))
    values = pd.Series([row.reliability, row.ci_low, row.ci_high]).fillna(0).clip(lower=0)
    return with_interval(*(f"{value:.2f}" for value in values))


def _hands_needed(row: Any) -> str:
    if pd.isna(row.hands_needed):
        return ""
    return with_interval(_whole(row.hands_needed), _whole(row.hands_needed_low), _whole(row.hands_needed_high) or "∞")


def _whole(value: float) -> str:
    return "" if pd.isna(value) else f"{value:,.0f}"


def fit_table(result: Findings) -> Table:
    rows = []
    for model in result.models:
        fit = model.goodness_of_fit.iloc[0]
        row = {"Model": model.title, "Fitted to": model.size_in_words, "Marginal R²": number(fit["r2_marginal"], 3)}
        row |= {"Conditional R²": number(fit["r2_conditional"], 3), "Dispersion": number(fit["dispersion"])}
        rows.append(row)
    cells = pd.DataFrame(rows)
    cells = cells.loc[:, (cells != "").any()]
    note = "The marginal R² is the share of the variance that the fixed terms explain."
    if "Conditional R²" in cells:
        note += " The conditional R² adds that of the random terms (Nakagawa, Johnson and Schielzeth, 2017)."
    if any(model.family != "gaussian" for model in result.models):
        note += (
            " For counts the variance is on the log scale, and for rates it is that of one trial on the logit scale."
        )
    if "Dispersion" in cells:
        note += (
            " A dispersion well above 1 means that the counts vary more than the model expects. The verdicts allow "
            "for that, because each must also pass a test with clustered errors."
        )
    if "Marginal R²" not in cells or (cells["Marginal R²"] == "").any():
        note += " A model that did not converge, or that has a cell without any event, gets no R²."
    return Table(_caption("Explained variance.", result), cells, note)


def figure_names(names: Iterable[str]) -> list[str]:
    """Of the report's figures, those that belong beside `fit_table`."""
    return [name for name in names if name.startswith("model_checks_")]
