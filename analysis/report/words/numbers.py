"""Numbers as text, rounded so that they never mislead."""

import math
import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from analysis.comparing.labels import AN_EFFECT, EQUIVALENT, WITHIN_THE_BOUND
from analysis.comparing.measures import Measure
from analysis.stats.basics.level import ALPHA, Level
from analysis.stats.registry import get_test

POINTS = " percentage points"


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


def amounts_apart(values: Sequence[float], measure: Measure, percent: str = "%") -> list[str]:
    """With enough decimals, up to three more than usual, to show the first digit of the largest gap among them."""
    scale, usual, unit = (100, 1, percent) if measure.kind == "share" else (1, 2, "")
    known = [scale * value for value in values if pd.notna(value)]
    gap = max(known) - min(known) if known else 0
    needed = -math.floor(math.log10(gap)) if gap > 1e-9 else usual
    decimals = min(max(usual, needed), usual + 3)
    return [number(scale * value, decimals) + unit if pd.notna(value) else "" for value in values]


def p_value(p: float, alpha: float = ALPHA) -> str:
    """APA's form. A value is never rounded across the level `alpha`."""
    if pd.isna(p):
        return ""
    if p > 0.999:
        return "> .999"
    smallest = min(0.001, 10 ** math.floor(math.log10(alpha)))
    if p < smallest:
        return f"< {Level(smallest)}"
    fewest = max(3, -math.floor(math.log10(p)))
    decimals = next((count for count in range(fewest, 18) if (round(p, count) < alpha) == (p < alpha)), 18)
    return f"{p:.{decimals}f}".removeprefix("0")


def p_phrase(p: float, name: str = "p", alpha: float = ALPHA) -> str:
    text = p_value(p, alpha)
    return f"{name} {text}" if text[0] in "<>" else f"{name} = {text}"


def p_of(row: Any) -> str:
    """The p of a row of verdicts, with its kind."""
    is_equivalence = row.verdict == EQUIVALENT or str(row.predicted) == WITHIN_THE_BOUND
    name = "Holm-adjusted p" if row.adjusted else "p"
    if is_equivalence and pd.notna(row.p_equivalence):
        return f"for equivalence, {p_phrase(row.p_equivalence, name, row.level)}"
    if pd.notna(row.predicted) and row.predicted not in (AN_EFFECT, WITHIN_THE_BOUND):
        name = f"one-sided {name}"
    return p_phrase(row.p, name, row.level)


def confidence_of(alpha: float) -> str:
    return Level(alpha).confidence


def without_leading_zero(text: str) -> str:
    """APA drops the zero of a value that cannot exceed 1."""
    return re.sub(r"^(−?)0\.", r"\1.", text)


def estimate_numbers(row: Any, measure: Measure) -> list[str]:
    """A row's estimate and the ends of its interval, without a unit."""
    values = (row.estimate, row.ci_low, row.ci_high)
    if get_test(row.test).estimate == "ratio":
        return [number(value) for value in values]
    return [amount(value, measure, "") for value in values]


def degrees(df: float) -> str:
    return f"{df:.0f}" if abs(df - round(df)) < 1e-9 else f"{df:.2f}"


def effect_numbers(row: Any) -> list[str]:
    """The effect size and the ends of its interval."""
    texts = [number(value) for value in (row.effect_size, row.effect_low, row.effect_high)]
    return list(map(without_leading_zero, texts)) if row.effect == "rank_biserial" else texts
