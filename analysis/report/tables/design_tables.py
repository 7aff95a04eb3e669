"""Tables of rounded text for balance, ANOVAs, models and a single group."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparing.labels import ANOVA, CONTRAST, SIMPLE_EFFECT
from analysis.comparing.measures import Measure
from analysis.comparing.methods.factorial.tested import TestedValues
from analysis.comparing.methods.models.checks import (
    BY_DEAL,
    BY_HAND,
    BY_OWNER,
    BY_OWNER_ON_SAME_HANDS,
    BY_OWNER_WITHIN_BOTH,
    BY_OWNER_WITHIN_PEOPLE,
)
from analysis.comparing.methods.models.model import BY_MODEL, ModelData
from analysis.games.findings import Findings
from analysis.report.sharing import Shared
from analysis.report.tables.model_effects import effect_tables
from analysis.report.words.effects import RATIO_NAMES
from analysis.report.words.numbers import amount, degrees, number, p_value, without_leading_zero
from analysis.report.words.phrases import listed
from analysis.report.words.text_table import Table, column_label, with_interval
from analysis.report.words.what_was_compared import intervals_are, scope
from analysis.report.words.wording import LARGER_P

_NO_VERDICT = "†"
_TESTS = {BY_MODEL: "model", BY_OWNER: "by {unit}", BY_OWNER_ON_SAME_HANDS: "by {unit}, same hands", BY_HAND: "by hand"}
_TESTS |= {
    BY_OWNER_WITHIN_PEOPLE: "by {unit}, within people",
    BY_OWNER_WITHIN_BOTH: "by {unit}, within people and hands",
    BY_DEAL: "by deal",
}


def _table(caption: str, rows: Iterable[dict[str, str]], note: str, verdicts: pd.DataFrame | None = None) -> Table:
    cells = pd.DataFrame(list(rows))
    if verdicts is not None:
        note += f" {LARGER_P}" if verdicts["retest"].notna().any() else ""
        for reason in verdicts["reason"][verdicts["p"].isna()].unique():
            note += f" {_NO_VERDICT} No verdict: {reason}."
        tested = verdicts.dropna(subset="p")
        for text, terms in tested.groupby("caution", sort=False)["effect"]:
            note += (
                f" Caution: {text}." if len(terms) == len(tested) else f" Caution on {listed(terms.unique())}: {text}."
            )
    return Table(caption, cells.loc[:, (cells != "").any()], note)


def _marked(name: str, verdict: Any) -> str:
    return f"{name} {_NO_VERDICT}" if verdict is not None and pd.isna(verdict.p) else name


def _estimate(row: Any, value: float, measure: Measure) -> str:
    return with_interval(*(amount(part, measure, "") for part in (value, row.ci_low, row.ci_high)))


def _t(row: Any) -> str:
    return number(row.statistic) + (f" ({degrees(row.df)})" if pd.notna(row.df) else "")


def balance_table(result: Findings) -> dict[str, Table]:
    rows, balance = [], Shared(result).table("balance", result.study.balance)
    for (name, level), by_group in balance.groupby(["variable", "level"], sort=False, dropna=False):
        row = {"Variable": name if pd.isna(level) else f"{name}: {level}"}
        for cell in by_group.itertuples():
            if not cell.n:
                text = ""
            elif pd.isna(level):
                text = number(cell.mean) + (f" ({number(cell.sd)})" if pd.notna(cell.sd) else "")
            else:
                text = f"{cell.mean * cell.n:.0f} ({cell.mean:.0%})"
            row[f"{cell.group} (n = {cell.n + cell.missing})"] = text
        missing, gap = by_group["missing"].sum(), by_group["standardised_difference"].iloc[0]
        rows.append(row | {"Missing": str(missing or ""), "Std. difference": number(gap)})
    note = (
        "M (SD), or a count. The standardised difference is that between the two groups farthest apart. "
        "There is no test, because under random assignment every difference is chance."
    )
    return {"balance": _table("The participants by group.", rows, note)} if rows else {}


def anova_tables(result: Findings) -> dict[str, Table]:
    if not result.anovas:
        return {}
    verdicts, means = result.anova_verdicts, []
    by_test: dict[str, list[dict[str, str]]] = {ANOVA: [], CONTRAST: [], SIMPLE_EFFECT: []}
    for name, anova in result.anovas.items():
        measure, lead = anova.measure, {"Measure": column_label(anova.measure) if len(result.anovas) > 1 else ""}
        for cell, row in zip(
            anova.design.grid.cells, anova.cells.iloc[:, len(result.study.plan.factors) :].itertuples()
        ):
            numbers = {"M [CI]": _estimate(row, row.mean, measure), "SD": amount(round(row.sd, 12), measure, "")}
            means.append(lead | {"Cell": ", ".join(cell), "n": str(row.n)} | numbers)
        for row in verdicts[verdicts["measure"] == name].itertuples():
            by_test[row.test].append(lead | (_effect(row) if row.test == ANOVA else _contrast(row, measure)))
    of = f" of {column_label(anova.measure).lower()}" if len(result.anovas) == 1 else ""
    counted = f"n counts {result.study.units_in_words}. {intervals_are(result.study)}"
    if any(anova.on_same_hands for anova in result.anovas.values()):
        counted += " Each hand’s own effect is taken out."
    counted += _how_completed(anova.source for anova in result.anovas.values())
    tables = {}
    for key, test, title, note in (
        ("anova", ANOVA, "Analysis of variance", _how_tested(result)),
        ("contrasts", CONTRAST, "Contrasts", intervals_are(result.study)),
        ("simple_effects", SIMPLE_EFFECT, "Simple effects", intervals_are(result.study)),
    ):
        if by_test[test]:
            tables[key] = _table(f"{title}{of}.", by_test[test], note, verdicts[verdicts["test"] == test])
    cells = _table(f"Means{of} by {listed(result.study.plan.factors)}, over {scope(result)}.", means, counted)
    return {"anova": tables.pop("anova"), "cells": cells, **tables}


def _how_tested(result: Findings) -> str:
    anovas = result.anovas.values()
    corrected = ", with Greenhouse–Geisser corrected df within people" if result.study.plan.within else ""
    parts = [f"Type III{corrected}."] if any(anova.pools for anova in anovas) else []
    if not all(anova.pools for anova in anovas):
        lead = "Where cells are unequal, the" if parts else "The"
        parts.append(f"{lead} test is Welch and James’s, which does not pool the cells’ spreads.")
    if any(anova.is_resampled for anova in anovas):
        parts.append("Its p is the largest of those from F, from a bootstrap and from permutations.")
    if any(anova.on_same_hands for anova in anovas):
        parts.append("Each hand’s own effect is taken out.")
    return " ".join(parts) + _how_completed(anova.source for anova in anovas)


def _how_completed(sources: Iterable[TestedValues]) -> str:
    notes = []
    for source in sources:
        notes.append(" What is missing is filled in." if source.filled_shares.any() else "")
        notes.append(f" Values are adjusted for {listed(source.terms)}." if len(source.terms.columns) else "")
    return "".join(dict.fromkeys(notes))


def _p_cells(row: Any) -> dict[str, str]:
    return {"p": p_value(row.p_unadjusted, row.level), "Holm p": p_value(row.p, row.level) if row.adjusted else ""}


def _effect(row: Any) -> dict[str, str]:
    df = f"{degrees(row.df)}, {degrees(row.df2)}" if pd.notna(row.df2) else ""
    cells = {"Effect": _marked(row.effect, row), "df": df, "F": number(row.statistic)}
    return cells | _p_cells(row) | {"Generalised η²": without_leading_zero(number(row.effect_size, 3))}


def _contrast(row: Any, measure: Measure) -> dict[str, str]:
    cells = {"Contrast": _marked(row.effect, row), "Estimate [CI]": _estimate(row, row.estimate, measure)}
    return cells | {"t (df)": _t(row)} | _p_cells(row)


def model_tables(result: Findings) -> dict[str, Table]:
    tables = {}
    for count, model in enumerate(result.models, 1):
        tables[f"model_{count}"] = _coefficients(model, result.model_verdicts(model))
        tables |= {
            f"{name}_{count}": table for name, table in effect_tables(result, result.model_effects[count - 1]).items()
        }
        if model.formula.random:
            rows = [
                {
                    "Grouping": row.grouping,
                    "Term": row.term if pd.notna(row.term) else "",
                    "SD": number(round(row.sd, 4)),
                }
                | {"Correlation": without_leading_zero(number(row.correlation))}
                for row in model.random_effects.itertuples()
            ]
            note = "A correlation is with the grouping’s first term."
            tables[f"random_{count}"] = _table(f"Random effects in the model of {model.outcome}.", rows, note)
    return tables


def _coefficients(model: ModelData, verdicts: pd.DataFrame) -> Table:
    """A term that has a verdict shows the test on which that rests."""
    by_term, rows = {row.effect: row for row in verdicts.itertuples()}, []
    for fitted in model.coefficients.itertuples():
        row = by_term.get(fitted.term, fitted)
        ends = np.array([row.estimate, row.ci_low, row.ci_high])
        cells = {"Term": _marked(fitted.term, by_term.get(fitted.term)), "b [CI]": with_interval(*map(number, ends))}
        cells |= {"t (df)" if model.family == "gaussian" else "z, or t (df)": _t(row)}
        cells["p"] = p_value(row.p, model.study.level.alpha)
        decided_by = getattr(row, "decided_by", BY_MODEL if model.formula.random else BY_OWNER)
        cells["Test"] = _TESTS.get(decided_by, "").format(unit=model.study.unit_in_words) if pd.notna(row.p) else ""
        if model.family in RATIO_NAMES:
            ratios = np.exp(ends.clip(-700, 700))
            cells[f"{RATIO_NAMES[model.family].capitalize()} [CI]"] = with_interval(*map(number, ratios))
        rows.append(cells)
    references = [f"{level} for {name}" for name, level in model.references.items()]
    note = f"{model.size_in_words}. {intervals_are(model.study)}"
    note += " A test “by” something has errors clustered by it."
    if set(verdicts["decided_by"].dropna()) - {BY_OWNER} or model.formula.random:
        note += " Each term shows the test with the largest p, and an interval that covers those of all its tests."
    if model.completed:
        note += " Terms with a verdict are from regressions on the hands with what is missing filled in."
    note += f" References: {listed(references)}." if references else ""
    return _table(f"The {model.family} model {model.formula.text}.", rows, note, verdicts)


def one_group_table(result: Findings) -> dict[str, Table]:
    rows = [
        {"Measure": question.measures[row.measure].label, "n": str(row.n_a)}
        | {
            "M [CI]": _estimate(row, row.estimate, question.measures[row.measure]),
            "t (df)": _t(row),
            "Holm p": p_value(row.p, row.level),
        }
        for question in result.questions.values()
        for row in question.verdicts.itertuples()
    ]
    note = intervals_are(result.study)
    note += " Except for regret itself, p is the larger of those over participants and over hands."
    return {"one_group": _table("Practice, and the distance from perfect play.", rows, note)} if rows else {}
