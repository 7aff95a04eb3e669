"""A sentence in APA style for each row of tests."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.comparing.labels import DIFFERS
from analysis.comparing.measures import Measure
from analysis.comparing.messages import Reason
from analysis.games.findings import Findings
from analysis.report.words import effects, hypotheses
from analysis.report.words.numbers import POINTS, amount, degrees, effect_numbers, estimate_numbers, number, p_phrase
from analysis.report.words.parts import of_parts
from analysis.report.words.phrases import lower_first, with_mark
from analysis.report.words.two_groups import caveats_of
from analysis.report.words.wording import bound_phrase
from analysis.stats.basics.level import Level
from analysis.stats.basics.rows import Row
from analysis.stats.registry import (
    ADDED_TESTS,
    ADJUSTED,
    COMPLETED_ADJUSTED,
    PRIMARY_TEST,
    SAME_HANDS,
    equivalence_test_beside,
    get_test,
)
from sim.support.errors import require_choice


class Sentence(NamedTuple):
    measure: str
    text: str
    is_claim: bool = True  # or else it gives the numbers of a check
    is_in_log: bool = True  # the log gives its measure


def sentences(result: Findings, measure: str | None = None) -> list[str]:
    found = [
        *_of_hypotheses(result),
        *_of_effects(result),
        *_of_tests(result),
        *_of_partners(result),
        *_of_parts(result),
    ]
    if measure is not None:
        require_choice("measure", measure, dict.fromkeys(sentence.measure for sentence in found))
        found = [sentence for sentence in found if sentence.measure == measure]
        found.sort(key=lambda sentence: not sentence.is_claim)
    return [with_mark(sentence.text, result.study.synthetic) for sentence in found]


def planned_sentences(result: Findings) -> list[str]:
    """Those on the hypotheses, or else on the primary claims. A measure that the log does not give has none."""
    if result.hypotheses:
        return [sentence.text for sentence in _of_hypotheses(result)]
    found = _cell_means(result) + [text for _, text in effects.apa_sentences(result, only_planned=True)]
    for sentence in _of_tests(result):
        if sentence.is_in_log and sentence.is_claim and sentence.measure in result.primary_measures:
            found.append(sentence.text)
    return found + [sentence.text for sentence in _of_parts(result)]


def _of_hypotheses(result: Findings) -> list[Sentence]:
    answers = hypotheses.answers(result)
    return [Sentence(one.claim.measure, str(answer)) for one, answer in zip(result.hypotheses, answers)]


def _of_effects(result: Findings) -> list[Sentence]:
    return [Sentence(name, text) for name, text in effects.apa_sentences(result)]


def _of_tests(result: Findings) -> list[Sentence]:
    verdicts = {(row.measure, row.group_a, row.group_b): row for row in result.pair_verdicts.itertuples()}
    found = []
    for row, details in zip(result.tests.itertuples(), result.test_rows):
        verdict = verdicts.get((row.measure, row.group_a, row.group_b))
        is_in_log = details.get("withheld") != str(Reason.NOT_IN_LOG)
        found.append(Sentence(row.measure, _sentence(row, verdict, details, result), decides(row, verdict), is_in_log))
    return found


def _of_partners(result: Findings) -> list[Sentence]:
    return [Sentence(name, text) for name, text in effects.apa_of_questions(result, of_partners=True)]


def _of_parts(result: Findings) -> list[Sentence]:
    answered = {name: words.answers for name, words in of_parts(result).items() if words.answers}
    return [Sentence(name, " ".join(map(str, answers))) for name, answers in answered.items()]


def _cell_means(result: Findings) -> list[str]:
    """Sentences about pairs of groups have their own means."""
    study, found = result.study, []
    for name, anova in result.anovas.items():
        cells, measure = anova.cells, result.measure(name)
        labels = cells[study.plan.factors].astype(str).agg(", ".join, axis=1)
        parts = [
            f"{label} (M = {amount(cell.mean, measure)}, SD = {amount(cell.sd, measure)}, n = {cell.n})"
            for label, cell in zip(labels, cells[["mean", "sd", "n"]].itertuples())
        ]
        found.append(f"In {lower_first(measure.label)}, the cells were {'; '.join(parts)}.")
    if study.plan.kind != "model":
        return found
    outcomes = [model.formula.outcome.column for model in result.models]
    for name in study.game.primary:
        if name in outcomes:
            measure, by_group = result.measure(name), study.units.groupby("group", sort=False)[name]
            parts = [
                f"{group} (M = {amount(mean, measure)}, SD = {amount(sd, measure)}, n = {count:.0f})"
                for group, (mean, sd, count) in by_group.agg(["mean", "std", "count"]).iterrows()
            ]
            found.append(f"In {lower_first(measure.label)}, the groups as observed were {'; '.join(parts)}.")
    return found


def decides(row: Any, verdict: Any) -> bool:
    """Whether a row of tests is that of the verdict on its measure and groups, and repeats no hypothesis."""
    if verdict is None or pd.notna(verdict.predicted):
        return False
    return row.test == (verdict.test if pd.notna(verdict.test) else PRIMARY_TEST)


def _sentence(row: Any, verdict: Any, details: Row, result: Findings) -> str:
    """Only the rows that a verdict rests on make a claim. The others give their numbers."""
    measure = result.study.game.measures[row.measure]
    name, topic = get_test(row.test).said(result.pairs.layout.paired).title, lower_first(measure.label)
    pair = "the groups" if verdict is None else f"{row.group_a} and {row.group_b}"
    reason = details.get("withheld")
    if reason or (pd.isna(row.p) and pd.isna(row.statistic)):
        if row.test == PRIMARY_TEST and row.n_a and row.n_b:
            pair = _described(result, row, result.study.units)
        return f"No {name} is reported for {topic} between {pair}: {reason or row.note}."
    caution = f" Note that {details['caution']}." if "caution" in details else ""
    deciding = None if verdict is None else verdict.test
    if decides(row, verdict):
        row = row._replace(p=verdict.p_unadjusted, p_holm=verdict.p_difference)
        caution = (
            "".join(f" {text}" for text in caveats_of(verdict._replace(equivalence_retest=None), measure)) + caution
        )
        outcome = "statistically significant" if verdict.verdict == DIFFERS else "not statistically significant"
        among = f", among {verdict.among}," if pd.notna(verdict.among) else ""
        claim = f"The difference in {topic}{among} between {_as_tested(result, row, verdict)} was {outcome}"
    elif deciding and pd.isna(verdict.predicted) and row.test == equivalence_test_beside(deciding):
        row = row._replace(**{"p_holm" if verdict.adjusted else "p": verdict.p_equivalence})
        if pd.notna(verdict.equivalence_retest):
            caution = f" {caveats_of(verdict, measure)[-1]}{caution}"
        outcome = "established" if verdict.within_bound else "not established"
        claim = f"Equivalence of {pair} in {topic} within {bound_phrase(verdict.bound, measure)} was {outcome}"
    else:
        is_plain = deciding in ADDED_TESTS and row.test not in ADDED_TESTS
        lead = "As a check on the values as observed" if is_plain else "As a check"
        claim = f"{lead}, {topic} was compared between {pair}"
    if verdict is not None and not verdict.adjusted:
        row = row._replace(p_holm=np.nan)
    figures = _figures(row, measure, result.pairs.layout.paired, result.study.level)
    return f"{claim} ({name}), {', '.join(figures)}.{caution}"


def _as_tested(result: Findings, row: Any, verdict: Any) -> str:
    """With three groups or more, each two may share other hands and people. The verdict then has their means."""
    if pd.isna(verdict.among) and (len(result.study.groups) < 3 or row.test not in ADDED_TESTS):
        return _described(result, row, result.units)
    measure = result.study.game.measures[row.measure]
    sides = [(row.group_a, verdict.mean_a, verdict.n_a), (row.group_b, verdict.mean_b, verdict.n_b)]
    return " and ".join(f"{group} (M = {amount(mean, measure)}, n = {count})" for group, mean, count in sides)


def _described(result: Findings, row: Any, units: pd.DataFrame) -> str:
    measure, parts = result.study.game.measures[row.measure], []
    for group in (row.group_a, row.group_b):
        values = _tested_values(result, row, group, units)
        spread = f"SD = {amount(round(values.std(), 12), measure)}, " if len(values) > 1 else ""
        mean = "adjusted M" if row.test in (ADJUSTED, COMPLETED_ADJUSTED, SAME_HANDS) else "M"
        parts.append(f"{group} ({mean} = {amount(values.mean(), measure)}, {spread}n = {len(values)})")
    return " and ".join(parts)


def _tested_values(result: Findings, row: Any, group: str, units: pd.DataFrame) -> pd.Series:
    """Of people who played both conditions, if that is the design."""
    units = units.dropna(subset=row.measure)
    if result.study.within_people:
        units = units[units["group"].isin([row.group_a, row.group_b])]
        units = units[units[result.study.unit].duplicated(keep=False)]
    return units.loc[units["group"] == group, row.measure]


def _figures(row: Any, measure: Measure, paired: bool, level: Level) -> list[str]:
    test, parts = get_test(row.test), []
    if pd.notna(row.estimate):
        if test.estimate == "ratio":
            parts.append(f"{'OR' if measure.kind == 'share' else 'ratio of means'} = {number(row.estimate)}")
        else:
            kind = "Hodges–Lehmann shift" if test.estimate == "shift" else "difference"
            parts.append(f"{kind} = {amount(row.estimate, measure, POINTS)}")
        _, low, high = estimate_numbers(row, measure)
        if low and high:
            confidence = level.confidence_of_equivalence if test.role == "equivalence" else level.confidence
            parts.append(f"{confidence} CI [{low}, {high}]")
    if pd.notna(row.statistic):
        df = f"({degrees(row.df)})" if pd.notna(row.df) else ""
        is_rank_sum = test.estimate == "shift"
        value = f"{row.statistic:.1f}".removesuffix(".0") if is_rank_sum else number(row.statistic)
        parts.append(f"{test.said(paired).symbol}{df} = {value}")
    parts += [
        p_phrase(p, label, level.alpha) for p, label in ((row.p, "p"), (row.p_holm, "Holm-adjusted p")) if pd.notna(p)
    ]
    if pd.notna(row.effect_size):
        size, low, high = effect_numbers(row)
        parts.append(f"{'g' if row.effect == 'hedges_g' else 'rank-biserial r'} = {size}")
        if low:
            parts.append(f"{level.confidence} CI [{low}, {high}]")
    return parts
