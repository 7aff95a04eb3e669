"""A sentence in APA style for each row of tests."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from analysis.measures import Measure
from analysis.report.wording import amount, bound_phrase, lower_first, number, p_phrase, without_leading_zero
from analysis.stats import PRIMARY_TEST, SAME_HANDS, SAME_HANDS_TOST
from analysis.stats.samples import Row
from analysis.verdicts import DIFFERS, EQUIVALENCE_TESTS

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
    SAME_HANDS: "test on the same hands",
    SAME_HANDS_TOST: "equivalence test on the same hands",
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


def effect_numbers(row: Any) -> list[str]:
    """The effect size and the ends of its interval."""
    texts = [number(value) for value in (row.effect_size, row.effect_low, row.effect_high)]
    return list(map(without_leading_zero, texts)) if row.effect == "rank_biserial" else texts


def sentences(result: Result) -> list[str]:
    verdicts = {(row.measure, row.group_a, row.group_b): row for row in result.planned_verdicts.itertuples()}
    found = []
    for row, details in zip(result.tests.itertuples(), result.test_rows):
        sentence = _sentence(row, verdicts.get((row.measure, row.group_a, row.group_b)), details, result)
        found.append(f"[Synthetic data] {sentence}" if result.synthetic else sentence)
    return found


def _sentence(row: Any, verdict: Any, details: Row, result: Result) -> str:
    """Only the rows that a verdict rests on make a claim. The others give their numbers."""
    measure = result.game.measures[row.measure]
    name, topic = name_of_test(row.test, result.layout.paired), lower_first(measure.label)
    pair = "the groups" if verdict is None else f"{row.group_a} and {row.group_b}"
    if "obstacle" in details or (pd.isna(row.p) and pd.isna(row.statistic)):
        if row.test == PRIMARY_TEST and row.n_a and row.n_b:
            pair = _described(result, row)
        reason = details["obstacle"].value if "obstacle" in details else row.note
        return f"No {name} is reported for {topic} between {pair}: {reason}."
    figures = ", ".join(_figures(row, measure, result.layout.paired))
    caution = f" Note that {details['caution']}." if "caution" in details else ""
    on_same_hands = verdict is not None and verdict.test == SAME_HANDS
    if verdict is not None and row.test == verdict.test:
        outcome = "statistically significant" if verdict.verdict == DIFFERS else "not statistically significant"
        claim = f"The difference in {topic} between {_described(result, row)} was {outcome}"
    elif row.test == (SAME_HANDS_TOST if on_same_hands else "tost"):
        outcome = "established" if verdict.within_bound else "not established"
        claim = f"Equivalence of {pair} in {topic} within {bound_phrase(verdict.bound, measure)} was {outcome}"
    else:
        lead = "As a check that does not allow for the hand" if on_same_hands else "As a check"
        claim = f"{lead}, {topic} was compared between {pair}"
    return f"{claim} ({name}), {figures}.{caution}"


def _described(result: Result, row: Any) -> str:
    measure, parts = result.game.measures[row.measure], []
    for group in (row.group_a, row.group_b):
        values = result.units.loc[result.units["group"] == group, row.measure].dropna()
        spread = f"SD = {amount(round(values.std(), 12), measure)}, " if len(values) > 1 else ""
        mean = "unadjusted M" if row.test == SAME_HANDS else "M"
        parts.append(f"{group} ({mean} = {amount(values.mean(), measure)}, {spread}n = {len(values)})")
    return " and ".join(parts)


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
        parts += [estimate] + [f"{90 if row.test in EQUIVALENCE_TESTS else 95}% CI [{low}, {high}]"] * bool(
            low and high
        )
    if pd.notna(row.statistic):
        symbol = {"bayes": "BF10", "omnibus": "F", "mann_whitney": "V" if paired else "U"}.get(row.test, "t")
        value = f"{row.statistic:.1f}".removesuffix(".0") if row.test == "mann_whitney" else number(row.statistic)
        parts.append(f"{symbol}{f'({degrees(row.df)})' if pd.notna(row.df) else ''} = {value}")
    parts += [p_phrase(p, label) for p, label in ((row.p, "p"), (row.p_holm, "Holm-adjusted p")) if pd.notna(p)]
    if pd.notna(row.effect_size):
        size, low, high = effect_numbers(row)
        parts += [f"{'g' if row.effect == 'hedges_g' else 'rank-biserial r'} = {size}"] + [
            f"95% CI [{low}, {high}]"
        ] * bool(low)
    return parts
