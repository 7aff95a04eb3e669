"""The analyses that a plan adds to the comparison, each as a heading, sentences and a table."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from analysis.comparing.labels import DIFFERS, NOT_COMPARABLE
from analysis.games.findings import Findings
from analysis.report.words import robustness
from analysis.report.words.numbers import number, p_of, without_leading_zero
from analysis.report.words.phrases import Answer, about_the_retest, listed, lower_first
from analysis.report.words.text_table import column_label

MOST_DEALS = 8


class Words(NamedTuple):
    title: str
    answers: list[Answer]
    caption: str
    cells: pd.DataFrame


def _answer(result: Findings, name: str, claim: str, figures: Callable[[Any], str]) -> list[Answer]:
    """`claim` goes on from "the groups"."""
    for row in result.part_verdicts[result.part_verdicts["measure"] == name].itertuples():
        if row.verdict == NOT_COMPARABLE or pd.isna(row.p):
            return [Answer(f"There is no verdict on whether the groups {claim}, because {row.reason}.", "")]
        lead = "The groups" if row.verdict == DIFFERS else "The data do not establish that the groups"
        return [Answer(f"{lead} {claim}.", f"{figures(row)} {about_the_retest(row)}".strip())]
    return []


def _players(result: Findings) -> str:
    return "pairs" if result.study.game.in_pairs else "people"


def _sequences(result: Findings, found: Any) -> Words:
    def figures(row: Any) -> str:
        r2 = without_leading_zero(number(row.effect_size, 3))
        statistic = f"pseudo-F = {number(row.statistic)}, " if pd.notna(row.statistic) else ""
        test = f"{statistic}R² = {r2}, {p_of(row)}"
        return f"The group accounts for {row.effect_size:.1%} of how {_players(result)} differ ({test})."

    table = found.table.drop_duplicates(["deal", "group"])
    table = table.assign(sequence=table["sequence"].where(table["hands"] > 1, "none was played twice"))
    table = table[table["deal"].isin(table["deal"].unique()[:MOST_DEALS])]
    cells = table.assign(hands=table["hands"].astype(str), share=(100 * table["share"]).map("{:.0f}".format))
    return Words(
        "Do the groups play different sequences of moves?",
        _answer(result, "sequences", "play different sequences of moves", figures),
        f"Each group’s commonest sequence on the first {table['deal'].nunique()} deals.",
        cells.set_axis(["Deal", "Group", "Sequence", "Hands", "Share (%)"], axis=1),
    )


def _commonest(shares: pd.DataFrame, confidence: str) -> str:
    """Of one group. Strategies whose shares round to the same percentage are tied."""
    percent = (100 * shares["share"]).round()
    largest = shares[percent == percent.max()]
    row = largest.iloc[0]
    if len(largest) > 1:
        return f"In {row['group']}, {listed(largest['strategy'])} were equally common ({row['share']:.0%} each)."
    interval = f"{confidence} CI [{100 * row['ci_low']:.0f}, {100 * row['ci_high']:.0f}]"
    return f"In {row['group']}, the commonest strategy was {row['strategy']} ({row['share']:.0%}, {interval})."


def _strategies(result: Findings, found: Any) -> Words:
    shares, confidence = found.shares, result.study.level.confidence
    intervals = [
        f"{100 * row.share:.0f} [{100 * row.ci_low:.0f}, {100 * row.ci_high:.0f}]" for row in shares.itertuples()
    ]
    commonest = [_commonest(own, confidence) for _, own in shares.groupby("group", sort=False)]
    answers = _answer(
        result,
        "strategies",
        "differ in their shares of strategies",
        lambda row: f"By a permutation test, {p_of(row)}.",
    )
    return Words(
        "Which strategies do people follow?",
        [*answers, Answer("", " ".join(commonest))],
        "Each group’s share of each strategy.",
        pd.DataFrame(
            {"Group": shares["group"], "Strategy": shares["strategy"], f"Share (%) [{confidence} CI]": intervals}
        ),
    )


def _robustness(result: Findings, found: Any) -> Words:
    verdict = next(result.part_verdicts.query("measure == 'robustness'").itertuples())
    unit = "in SDs" if found.is_standardised else f"in {lower_first(column_label(found.measures[found.name]))}"
    return Words(
        "Does the result hold under other choices?",
        robustness.answers(found, verdict),
        f"The difference {unit}, {' minus '.join(result.study.groups)}, over the specifications with each option.",
        robustness.cells(found),
    )


_WORDS = {"sequences": _sequences, "strategies": _strategies, "robustness": _robustness}


def of_parts(result: Findings) -> dict[str, Words]:
    return {name: _WORDS[name](result, part) for name, part in result.parts.items()}


def answers(result: Findings) -> list[Answer]:
    return [answer for words in of_parts(result).values() for answer in words.answers]
