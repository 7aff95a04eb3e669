"""Pooled studies in words, and as a table of rounded text."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.comparing.labels import DIFFERS, UNDECIDED, WITHIN_THE_BOUND
from analysis.games.hypotheses import sign_among
from analysis.games.pooling import COMMON, ENOUGH_FOR_RANDOM, PoolData
from analysis.groups import plural
from analysis.report.sharing import Shared
from analysis.report.words.doings import did_more
from analysis.report.words.numbers import POINTS, amount, degrees, number, p_of, p_phrase, p_value
from analysis.report.words.phrases import Answer, about_the_tipping_point, listed, lower_first
from analysis.report.words.text_table import Table, column_label, with_interval
from analysis.report.words.wording import LARGER_P


def _figures(pool: PoolData, row: Mapping[str, Any]) -> str:
    low, high = (amount(row[end], pool.measure, "") for end in ("ci_low", "ci_high"))
    test = f"t({degrees(row['df'])}) = {number(row['statistic'])}, {p_phrase(row['p'], alpha=pool.level.alpha)}"
    return f"{amount(row['estimate'], pool.measure, POINTS)}, {pool.level.confidence} CI [{low}, {high}], {test}"


def answers(pool: PoolData) -> list[Answer]:
    return [*_about_the_look(pool), *_about_the_hypothesis(pool), *_about_the_effect(pool)]


def _about_the_look(pool: PoolData) -> list[Answer]:
    look = pool.look
    if look is None:
        return []
    which = f"look {look.number} of {look.count}, planned for {look.planned:,} people in each group over all studies"
    return [Answer(f"{str(pool.decision).capitalize()}: this is {which}.", f"Here p must be under {pool.level}.")]


def _about_the_hypothesis(pool: PoolData) -> list[Answer]:
    verdict = pool.verdicts.iloc[0]
    if pool.hypothesis is None:
        return []
    outcome = "supported" if verdict["supported"] else "not supported"
    if pool.look and not pool.look.is_last and verdict["verdict"] == UNDECIDED:
        outcome += " so far"
    bound = f" of ±{amount(verdict['bound'], pool.measure, POINTS)}" if pd.notna(verdict["bound"]) else ""
    predicted = verdict["predicted"] + (bound if verdict["predicted"] == WITHIN_THE_BOUND else "")
    p = f"; {p_of(verdict)}" if pd.notna(verdict["p"]) else ""
    return [Answer(f"The hypothesis {pool.hypothesis[0]} is {outcome} (predicted: {predicted}{p}).", "")]


def _about_the_effect(pool: PoolData) -> list[Answer]:
    verdict, (first, second), count = pool.verdicts.iloc[0], pool.groups, len(pool.results)
    if pd.isna(verdict["p"]):
        return [Answer(f"There is no verdict over the {count} studies, because {verdict['reason']}.", "")]
    claim = f"The {count} studies together do not establish that {first} and {second} differ in "
    claim += lower_first(pool.measure.label)
    if pool.hypothesis and (higher := pool.hypothesis[1].higher):
        claim = f"The {count} studies together do not establish that {higher} is higher in "
        claim += lower_first(pool.measure.label)
        if verdict["estimate"] * sign_among(higher, pool.groups) < 0:
            claim += ". The estimate points the other way, which a one-sided test cannot establish"
    if verdict["verdict"] == DIFFERS:
        lower = second if verdict["higher"] == first else first
        claim = f"{did_more(pool.name, pool.measure, verdict['higher'], [lower])}, over the {count} studies together"
    common, random = (_figures(pool, row) for row in pool.tested.values())
    if pool.leading == COMMON:
        lead = f"The common effect ({first} minus {second}) is {common}."
        scope = (
            "It speaks of these studies alone, and does not say what another study would find. The random-effects "
            f"model does, but with under {ENOUGH_FOR_RANDOM} studies it is very uncertain: {random}."
        )
    else:
        lead = f"The random-effects estimate ({first} minus {second}) is {random}."
        scope = f"It speaks of studies like these. The common effect, which speaks of these alone, is {common}."
    spread = pool.heterogeneity.iloc[0]
    figures = f"Q({spread['df']:.0f}) = {number(spread['q'])}, {p_phrase(spread['p'])}, I² = {spread['i2']:.0%}"
    differ = f"The data do not establish that the studies’ effects differ ({figures})."
    if spread["p"] < pool.level.alpha:
        differ = f"The studies’ effects differ ({figures}), so the pooled effect is only their weighted average."
    if pd.notna(verdict["retest"]):
        lead += f" A claim must also pass a test {verdict['retest']}, which gave {p_phrase(verdict['p'])}."
    lead += " " + about_the_tipping_point(verdict, pool.measure)
    return [Answer(f"{claim}.", lead.strip()), Answer("", scope), Answer("", differ)]


def warnings(pool: PoolData, shared: bool = False) -> list[str]:
    found = []
    for study, result in pool.results.items():
        own = Shared(result).warnings if shared else result.warnings
        found += [f"In {study}: {text}" for text in own]
    return found


def methods(pool: PoolData) -> str:
    sizes = [f"{row.study} ({row.n_a:,} and {row.n_b:,} {plural(row.unit)})" for row in pool.studies.itertuples()]
    text = (
        f"We pooled the difference in {lower_first(pool.measure.label)} between {' and '.join(pool.groups)} over "
        f"the studies {listed(sizes)}. Each was analysed by its own design, and gave a difference of means with "
        "its standard error. The common effect weighed them by their inverse variances, and its test allowed "
        "for those being estimated (Meier, 1953). The random-effects model was fitted by REML, with Knapp and "
        "Hartung’s interval, whose factor on the variance was at least 1. "
        f"The level of significance was {pool.level}."
    )
    if pool.hypothesis:
        name, stated = pool.hypothesis
        sides = "one-sided" if stated.is_one_sided else "two one-sided tests" if stated.bound else "two-sided"
        text += f" The hypothesis {name} was: {pool.verdicts['predicted'].iloc[0]} ({sides})."
    return f"Some or all data are synthetic, produced by simulated players. {text}" if pool.synthetic else text


def table(pool: PoolData) -> Table:
    def difference(row: Mapping[str, Any]) -> str:
        return with_interval(*(amount(row[name], pool.measure, "") for name in ("estimate", "ci_low", "ci_high")))

    rows = [
        [row["study"], f"{row['n_a']} + {row['n_b']}", difference(row), f"{100 * row['weight']:.0f}", ""]
        for row in pool.studies.to_dict("records")
    ]
    if pd.notna(pool.verdicts["p"].iloc[0]):
        for row in pool.decided.to_dict("records"):
            rows.append([f"Pooled, {row['model']}", "", difference(row), "", p_value(row["p"], pool.level.alpha)])
    caption = f"{column_label(pool.measure)}: {' minus '.join(pool.groups)}."
    if pool.synthetic:
        caption += " Synthetic data."
    model = "common effect" if pool.leading == COMMON else "random-effects model"
    note = f"Weights are those of the {model}, on which the verdict rests."
    if pool.hypothesis:
        note += " Its p is that of the hypothesis."
    if pool.verdicts["retest"].notna().any():
        note += f" {LARGER_P}"
    cells = pd.DataFrame(rows, columns=["Study", "n", f"Difference [{pool.level.confidence} CI]", "Weight (%)", "p"])
    return Table(caption, cells, note)
