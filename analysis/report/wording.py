"""Results in plain sentences."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from analysis.loading.audit import unfinished_lines
from analysis.measures import Measure
from analysis.stats import PRIMARY_TEST
from analysis.stats.samples import ALPHA

if TYPE_CHECKING:
    from analysis.comparison import Result
    from analysis.questions import Question

SYNTHETIC = (
    "These data are synthetic: "
    "they come from simulated players, and say nothing about the 2014 result or any real person."
)


class Answer(NamedTuple):
    verdict: str
    evidence: str


def number(value: float, decimals: int = 2) -> str:
    """With more decimals where fewer would show a value that is not zero as zero."""
    if pd.isna(value):
        return ""
    if abs(value) >= 1e6 or 0 < abs(value) < 1e-6:
        return f"{value:.2e}".replace("-", "−")
    if value:
        decimals = max(decimals, -math.floor(math.log10(abs(value))))
    return f"{value + 0.0:.{decimals}f}".replace("-", "−")


def amount(value: float, measure: Measure, percent: str = "%") -> str:
    return number(100 * value, 1) + percent if measure.kind == "share" and pd.notna(value) else number(value)


def p_value(p: float) -> str:
    """APA's form. A value under .05 is never rounded up to it."""
    if pd.isna(p):
        return ""
    if p < 0.001 or p > 0.999:
        return "< .001" if p < 0.001 else "> .999"
    decimals = next((count for count in range(3, 9) if (round(p, count) < ALPHA) == (p < ALPHA)), 9)
    return f"{p:.{decimals}f}".removeprefix("0")


def p_phrase(p: float, name: str = "p") -> str:
    text = p_value(p)
    return f"{name} {text}" if text[0] in "<>" else f"{name} = {text}"


def lower_first(label: str) -> str:
    return label[0].lower() + label[1:]


def scope(result: Result) -> str:
    return "all hands" if result.phase is None else f"the hands of the {result.phase} phase"


def _evidence(row: Any, measure: Measure, units: pd.DataFrame, adjusted: bool) -> str:
    means = units.groupby("group")[row.measure].mean()
    points = " percentage points" * (measure.kind == "share")
    text = (
        f"{row.group_a} averaged {amount(means[row.group_a], measure)} and {row.group_b} "
        f"{amount(means[row.group_b], measure)}: "
        f"a difference of {amount(row.estimate, measure, '')}{points}"
    )
    details = []
    if pd.notna(row.ci_low):
        details.append(f"95% interval {amount(row.ci_low, measure, '')} to {amount(row.ci_high, measure, '')}")
    if pd.notna(row.p):
        details.append(p_phrase(row.p_holm, "Holm-adjusted p") if adjusted else p_phrase(row.p))
    return f"Group {text}" + (f" ({'; '.join(details)})." if details else ".")


def answers(result: Result) -> list[Answer]:
    found = []
    tests = result.tests[(result.tests["test"] == PRIMARY_TEST) & result.tests["measure"].isin(result.game.primary)]
    for row in tests.itertuples():
        measure = result.game.measures[row.measure]
        topic = lower_first(measure.label)
        if pd.isna(row.estimate):
            found.append(
                Answer(f"The {topic} of {row.group_a} and {row.group_b} cannot be compared.", f"Reason: {row.note}.")
            )
            continue
        evidence = _evidence(row, measure, result.units, True)
        if pd.isna(row.p):
            verdict = f"Whether {row.group_a} and {row.group_b} differ in {topic} cannot be tested."
            evidence += f" Reason: {row.note}."
        elif row.p_holm < ALPHA:
            higher, lower = (row.group_a, row.group_b) if row.estimate > 0 else (row.group_b, row.group_a)
            verdict = f"The groups differ in {topic}: {higher} is higher than {lower}."
        else:
            verdict = f"The data do not establish that {row.group_a} and {row.group_b} differ in {topic}."
            evidence += " That does not show that they are equal."
            if row.ci_low > 0 or row.ci_high < 0:
                evidence += (
                    " The interval leaves out 0, but it is not adjusted for testing several measures; the test decides."
                )
        found.append(Answer(verdict, evidence))
    return found


def question_sentences(question: Question) -> list[str]:
    sentences = []
    for row in question.tests.itertuples():
        measure = question.measures[row.measure]
        if row.test == "omnibus":
            sentences += [f"{measure.label}, over all groups: {p_phrase(row.p)}."] if pd.notna(row.p) else []
        elif pd.isna(row.estimate):
            sentences.append(f"{measure.label}: not computed, because {row.note}.")
        else:
            sentences.append(f"{measure.label}. {_evidence(row, measure, question.values, False)}")
    return sentences


def summary(result: Result) -> str:
    lines = [SYNTHETIC] * result.synthetic + [f"{result.game.title}: compared on {scope(result)}."]
    lines += [*unfinished_lines(result.unfinished), "", *(result.answers or filter(None, result.apa))]
    return "\n".join(lines + [""] * bool(result.warnings) + [f"Warning: {warning}" for warning in result.warnings])
