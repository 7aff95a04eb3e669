"""A specification curve in words."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.comparing.labels import DIFFERS
from analysis.comparing.methods.groups.robustness import RobustnessData
from analysis.report.words.doings import did_more
from analysis.report.words.numbers import POINTS, amount, number, p_of, p_phrase
from analysis.report.words.phrases import Answer, about_the_retest, listed, lower_first
from analysis.report.words.text_table import with_interval
from analysis.stats.whole_play.specifications import SHUFFLES
from sim.support.errors import counted

_CHOICES = {"measure": "measure", "summary": "summary of a group"}


def size(found: RobustnessData, value: float, unit: bool = True) -> str:
    if found.is_standardised:
        return f"{number(value)} SD" if unit else number(value)
    return amount(value, found.measures[found.name], POINTS if unit else "")


def answers(found: RobustnessData, verdict: Any) -> list[Answer]:
    table, (first, second) = found.table.dropna(subset="p"), found.comparison.study.groups
    if pd.isna(verdict.p):
        return [Answer(f"There is no verdict over the specifications, because {verdict.reason}.", "")]
    over, measure = f"over all {counted(len(table), 'specification')} together", found.measures[found.name]
    higher, lower = (first, second) if verdict.statistic > 0 else (second, first)
    topic = "these measures" if found.is_standardised else lower_first(measure.label)
    claim = f"The data do not establish that {first} and {second} differ in {topic}, {over}."
    if verdict.verdict == DIFFERS:
        did = did_more(found.name, measure, higher, [lower])
        claim = f"{f'Group {higher} was higher than {lower} in {topic}' if found.is_standardised else did}, {over}."
    ends = " to ".join(size(found, value, False) for value in table["estimate"].agg(["min", "max"]))
    evidence = (
        f"The differences ({first} minus {second}) run from {ends}, with a median of {size(found, verdict.estimate)} "
        f"(joint test, {p_of(verdict)}). {about_the_retest(verdict)}"
    ).strip()
    return [Answer(claim, evidence), *(Answer("", text) for text in [*_agreement(found), *_largest_choice(found)])]


def _agreement(found: RobustnessData) -> list[str]:
    table, main = found.table, found.table.iloc[0]
    level = found.comparison.study.level
    if pd.isna(main["p"]):
        return []
    has_same_sign, is_clear = found.signs == found.signs[0], table["p"] < level.alpha
    lead = (
        f"The main analysis gives {size(found, main['estimate'])} ({p_phrase(main['p'], 'unadjusted p', level.alpha)})."
    )
    agree, how = (has_same_sign & is_clear, f"is under {level} with that sign")
    if main["p"] >= level.alpha:
        agree, how = table["p"] >= level.alpha, f"is {level} or more"
    against = (is_clear & ~has_same_sign).sum()
    opposed = f"; {against:,} have p < {level} the other way" if against else ""
    return [
        f"{lead} Of all {table['p'].count():,}, p {how} in {agree.sum():,}, and "
        f"the sign is the same in {has_same_sign.sum():,}{opposed}."
    ]


def _largest_choice(found: RobustnessData) -> list[str]:
    means = {name: found.table.groupby(name, sort=False)["estimate"].mean().dropna() for name in found.varied}
    name = max(means, key=lambda name: np.ptp(means[name]), default=None)
    if name is None or len(means) < 2 or np.ptp(means[name]) < 1e-12:
        return []
    low, high = (f"{size(found, means[name][at])} with “{at}”" for at in (means[name].idxmin(), means[name].idxmax()))
    return [f"The choice of the {_CHOICES.get(name, name)} matters most: on average, it is {low} and {high}."]


def about_the_values(found: Any) -> str:
    """For the Methods."""
    trimmed = " A trimmed mean left out 20% at each end." if "trimmed" in found.choices["summary"] else ""
    scaled = " Each difference was divided by its measure’s pooled SD." if found.is_standardised else ""
    withheld = " Those whom a list or a column excluded were in no specification." if found.withheld else ""
    main = found.measures[found.name]
    return f"The main analysis was of {lower_first(main.label)}, that is, {main.definition}.{withheld}{trimmed}{scaled}"


def facts(found: RobustnessData) -> dict[str, Any]:
    """Those that the words for the joint test need."""
    crossed = [f"{_CHOICES.get(name, name)} ({', '.join(found.choices[name])})" for name in found.varied]
    return {
        "crossed": listed(crossed or ["the main analysis"]),
        "count": counted(len(found.table), "specification"),
        "shuffles": SHUFFLES * found.comparison.study.level.rounds(SHUFFLES),
    }


def cells(found: RobustnessData) -> pd.DataFrame:
    rows, table, level = [], found.table, found.comparison.study.level
    for name in found.varied or [""]:
        for option, own in table.groupby(name, sort=False) if name else [("main analysis", table)]:
            sizes = [size(found, value, False) for value in own["estimate"].agg(["median", "min", "max"])]
            significant = (own["p"] < level.alpha).sum()
            rows.append([name, option, with_interval(*sizes), f"{significant} of {own['p'].count()}"])
    return pd.DataFrame(rows, columns=["Choice", "Option", "Median [lowest, highest]", f"p < {level}"])
