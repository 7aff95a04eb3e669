"""Tables of rounded text for balance, ANOVAs, models and a single group."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparing.measures import Measure
from analysis.comparing.models import ModelData
from analysis.comparing.verdicts import ANOVA, CONTRAST, NOT_COMPARABLE, SIMPLE_EFFECT, verdict_table
from analysis.games.findings import Findings
from analysis.groups import plural
from analysis.report.effects import RATIO_NAMES
from analysis.report.numbers import amount, degrees, number, p_value, without_leading_zero
from analysis.report.phrases import listed
from analysis.report.text_table import Table, column_label, with_interval
from analysis.report.wording import scope

_NO_VERDICT = "†"


def _table(caption: str, rows: Iterable[dict[str, str]], note: str, verdicts: pd.DataFrame | None = None) -> Table:
    cells = pd.DataFrame(list(rows))
    if verdicts is not None:
        if (verdicts["verdict"] == NOT_COMPARABLE).any():
            note += f" {_NO_VERDICT} No verdict: what this compares was played on different deals."
        tested = verdicts.dropna(subset="p")
        for text, terms in tested.groupby("caution", sort=False)["effect"]:
            note += (
                f" Caution: {text}." if len(terms) == len(tested) else f" Caution on {listed(terms.unique())}: {text}."
            )
    return Table(caption, cells.loc[:, (cells != "").any()], note)


def _marked(name: str, verdict: Any) -> str:
    return f"{name} {_NO_VERDICT}" if verdict is not None and verdict.verdict == NOT_COMPARABLE else name


def _estimate(row: Any, value: float, measure: Measure) -> str:
    return with_interval(*(amount(part, measure, "") for part in (value, row.ci_low, row.ci_high)))


def _t(row: Any) -> str:
    return number(row.statistic) + (f" ({degrees(row.df)})" if pd.notna(row.df) else "")


def balance_table(result: Findings) -> dict[str, Table]:
    rows = []
    for (name, level), by_group in result.balance.groupby(["variable", "level"], sort=False, dropna=False):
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
    verdicts = {(row.measure, row.test, row.effect): row for row in result.anova_verdicts.itertuples()}
    means, effects, contrasts = [], [], {CONTRAST: list[dict[str, str]](), SIMPLE_EFFECT: list[dict[str, str]]()}
    for name, anova in result.anovas.items():
        measure, lead = anova.measure, {"Measure": column_label(anova.measure) if len(result.anovas) > 1 else ""}
        for cell, row in zip(anova.design.grid.cells, anova.cells.iloc[:, len(result.plan.factors) :].itertuples()):
            numbers = {"M [CI]": _estimate(row, row.mean, measure), "SD": amount(round(row.sd, 12), measure, "")}
            means.append(lead | {"Cell": ", ".join(cell), "n": str(row.n)} | numbers)
        for row in anova.table.itertuples():
            verdict = verdicts[name, ANOVA, row.effect]
            effects.append(
                lead
                | {"Effect": _marked(row.effect, verdict), "df": f"{degrees(row.df1)}, {degrees(row.df2)}"}
                | {"F": number(row.statistic), "p": p_value(row.p), "Verdict’s p": _other_p(row, verdict)}
                | {"Generalised η²": without_leading_zero(number(row.effect_size, 3))}
            )
        for test, table in ((CONTRAST, anova.contrasts), (SIMPLE_EFFECT, anova.simple_effects)):
            for row in table.itertuples():
                verdict = verdicts[name, test, row.contrast]
                contrasts[test].append(
                    lead
                    | {
                        "Contrast": _marked(row.contrast, verdict),
                        "Estimate [CI]": _estimate(row, row.estimate, measure),
                    }
                    | {"t (df)": _t(row), "p": p_value(row.p), "Verdict’s p": _other_p(row, verdict)}
                )
    of = f" of {column_label(anova.measure).lower()}" if len(result.anovas) == 1 else ""
    other_p = "A verdict’s p, where given, allows for several tests (Holm) or for who played which hand."
    corrected = " Within-effects have Greenhouse–Geisser corrected df." if result.plan.within else ""
    by_test = dict(list(result.anova_verdicts.groupby("test")))
    counted = f"n counts {plural(result.unit)}. Intervals are 95%, from the pooled error."
    tables = {
        "anova": _table(f"Analysis of variance{of}.", effects, f"Type III.{corrected} {other_p}", by_test[ANOVA]),
        "cells": _table(f"Means{of} by {listed(result.plan.factors)}, over {scope(result)}.", means, counted),
    }
    for key, test, title in (("contrasts", CONTRAST, "Contrasts"), ("simple_effects", SIMPLE_EFFECT, "Simple effects")):
        if contrasts[test]:
            tables[key] = _table(f"{title}{of}.", contrasts[test], f"Intervals are 95%. {other_p}", by_test[test])
    return tables


def _other_p(row: Any, verdict: Any) -> str:
    return "" if verdict.p == row.p else p_value(verdict.p)


def model_tables(result: Findings) -> dict[str, Table]:
    tables = {}
    for count, model in enumerate(result.models, 1):
        tables[f"model_{count}"] = _coefficients(model)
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


def _coefficients(model: ModelData) -> Table:
    verdicts, rows = verdict_table(model.verdicts), []
    by_term = {row.effect: row for row in verdicts.itertuples()}
    for row in model.coefficients.itertuples():
        ends = np.array([row.estimate, row.ci_low, row.ci_high])
        cells = {"Term": _marked(row.term, by_term.get(row.term)), "b [CI]": with_interval(*map(number, ends))}
        cells |= {
            "SE": number(row.se),
            "t (df)" if model.coefficients["df"].count() else "z": _t(row),
            "p": p_value(row.p),
        }
        if model.family in RATIO_NAMES:
            ratios = np.exp(ends.clip(-700, 700))
            cells[f"{RATIO_NAMES[model.family].capitalize()} [CI]"] = with_interval(*map(number, ratios))
        rows.append(cells)
    references = [f"{level} for {name}" for name, level in model.references.items()]
    note = f"{len(model.hands):,} hands. Intervals are 95%." + (
        f" References: {listed(references)}." if references else ""
    )
    return _table(f"The {model.family} model {model.formula.text}.", rows, note, verdicts)


def one_group_table(result: Findings) -> dict[str, Table]:
    rows = [
        {"Measure": question.measures[row.measure].label, "n": str(row.n_a)}
        | {
            "M [CI]": _estimate(row, row.estimate, question.measures[row.measure]),
            "t (df)": _t(row),
            "p": p_value(row.p),
        }
        for question in result.questions.values()
        for row in question.verdicts.itertuples()
    ]
    note = "Intervals are 95%. Except for regret itself, p is the larger of those over participants and over hands."
    return {"one_group": _table("Practice, and the distance from perfect play.", rows, note)} if rows else {}
