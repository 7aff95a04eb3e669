"""A sentence in APA style for each row of tests."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from analysis.measures import Measure
from analysis.report.wording import amount, lower_first, number, p_phrase
from analysis.stats import PRIMARY_TEST
from analysis.stats.caution import CAUTION
from analysis.stats.samples import ALPHA

if TYPE_CHECKING:
    from analysis.comparison import Result

_NAMES = {
    "permutation": "permutation test",
    "omnibus": "omnibus permutation test",
    "welch": "Welch's t test",
    "mann_whitney": "Mann–Whitney test",
    "gee": "GEE",
    "tost": "equivalence test",
    "bayes": "Bayes factor",
    "adjusted": "adjusted difference",
}
_PAIRED_NAMES = {
    "permutation": "sign-flip permutation test",
    "welch": "paired t test",
    "mann_whitney": "Wilcoxon signed-rank test",
}


def name_of_test(test: str, paired: bool) -> str:
    return (_NAMES | (_PAIRED_NAMES if paired else {}))[test]


def is_ratio(test: str) -> bool:
    return test == "gee"


def degrees(df: float) -> str:
    return f"{df:.0f}" if abs(df - round(df)) < 1e-9 else f"{df:.2f}"


def sentences(result: Result) -> list[str]:
    mark = "[Synthetic data] " * result.synthetic
    return [mark + _sentence(row, result.game.measures[row.measure], result) for row in result.tests.itertuples()]


def _sentence(row: Any, measure: Measure, result: Result) -> str:
    name, topic = name_of_test(row.test, result.layout.paired), lower_first(measure.label)
    if pd.isna(row.p) and pd.isna(row.statistic):
        pair = f" ({row.group_a} against {row.group_b})" if pd.notna(row.group_a) else ""
        return f"No {name} is reported for {topic}{pair}: {row.note}."
    significant = (row.p if pd.isna(row.p_holm) else row.p_holm) < ALPHA
    pair = f"{row.group_a} and {row.group_b}"
    if row.test == "omnibus":
        claim = (
            f"The difference in {topic} among the groups was {'' if significant else 'not '}statistically significant"
        )
    elif row.test == "bayes":
        favoured, factor = ("a difference", row.statistic) if row.statistic >= 1 else ("equal means", 1 / row.statistic)
        strength = (
            "inconclusive about" if factor < 3 else "moderate evidence for" if factor < 10 else "strong evidence for"
        )
        claim = f"The data were {strength} {favoured if factor >= 3 else 'a difference'} in {topic} between {pair}"
    elif row.test == "tost":
        bound = amount(result.plan.bounds[row.measure], measure, " percentage points")
        claim = f"Equivalence of {pair} in {topic} within ±{bound} was {'' if significant else 'not '}established"
    else:
        if row.test == PRIMARY_TEST:
            pair = " and ".join(_described(result, row.measure, group) for group in (row.group_a, row.group_b))
        claim = f"The difference in {topic} between {pair} was {'' if significant else 'not '}statistically significant"
    lead = claim if row.test in (PRIMARY_TEST, "omnibus") else f"As a check, {lower_first(claim)}"
    caution = f" Note that {row.note.split(CAUTION)[1]}." if CAUTION in str(row.note) else ""
    return f"{lead} ({name}), {', '.join(_figures(row, measure, result.layout.paired))}.{caution}"


def _described(result: Result, name: str, group: str) -> str:
    values, measure = result.units.loc[result.units["group"] == group, name].dropna(), result.game.measures[name]
    return (
        f"{group} (M = {amount(values.mean(), measure)}, SD = {amount(round(values.std(), 12), measure)}, n = "
        f"{len(values)})"
    )


def _figures(row: Any, measure: Measure, paired: bool) -> list[str]:
    parts = []
    if pd.notna(row.estimate):
        if is_ratio(row.test):
            estimate = f"{'OR' if measure.kind == 'share' else 'ratio of means'} = {number(row.estimate)}"
            low, high = number(row.ci_low), number(row.ci_high)
        else:
            kind = "Hodges–Lehmann shift" if row.test == "mann_whitney" else "difference"
            estimate = f"{kind} = {amount(row.estimate, measure, ' percentage points')}"
            low, high = amount(row.ci_low, measure, ""), amount(row.ci_high, measure, "")
        parts += [estimate] + [f"{90 if row.test == 'tost' else 95}% CI [{low}, {high}]"] * bool(low and high)
    if pd.notna(row.statistic):
        symbol = {"bayes": "BF10", "omnibus": "F", "mann_whitney": "V" if paired else "U"}.get(row.test, "t")
        value = f"{row.statistic:.1f}".removesuffix(".0") if row.test == "mann_whitney" else number(row.statistic)
        parts.append(f"{symbol}{f'({degrees(row.df)})' if pd.notna(row.df) else ''} = {value}")
    parts += [p_phrase(p, label) for p, label in ((row.p, "p"), (row.p_holm, "Holm-adjusted p")) if pd.notna(p)]
    if pd.notna(row.effect_size):
        size, low, high = (number(value) for value in (row.effect_size, row.effect_low, row.effect_high))
        if row.effect == "rank_biserial":  # APA drops the zero of a value that cannot exceed 1
            size, low, high = (text.replace("0.", ".", 1) for text in (size, low, high))
        parts += [f"{'g' if row.effect == 'hedges_g' else 'rank-biserial r'} = {size}"] + [
            f"95% CI [{low}, {high}]"
        ] * bool(low)
    return parts
