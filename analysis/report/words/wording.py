"""Verdicts in plain sentences. Nothing is decided here."""

from typing import Any

import numpy as np
import pandas as pd

from analysis.comparing.labels import DIFFERS, EQUIVALENT, NOT_COMPARABLE, PRIMARY, SECONDARY, UNDECIDED
from analysis.comparing.measures import Measure
from analysis.comparing.messages import Reason
from analysis.games.findings import Findings
from analysis.report.words import effects, hypotheses, parts
from analysis.report.words.doings import who_did_what
from analysis.report.words.numbers import POINTS, amount, amounts_apart, p_phrase
from analysis.report.words.phrases import Answer, listed, lower_first
from analysis.report.words.two_groups import caveats_of, evidence_of
from analysis.report.words.what_was_compared import scope
from analysis.stats.registry import get_test
from sim.support.caller import option

MOST_FINDINGS, MOST_STOPS = 8, 6
SYNTHETIC = (
    "These data are synthetic: "
    "they come from simulated players, and say nothing about the 2014 result or any real person."
)
FURTHER = "The plan’s other analyses are exploratory:"
LARGER_P = (
    "Where a claim also had to pass a further test, against exclusions, missing values or the luck of the deals, p is "
    "the larger of the two."
)


def about_shared_hands(result: Findings) -> str:
    """Where three groups or more cannot all be compared on one set of hands and people."""
    tested = result.pairs.with_added_tests
    if len(result.study.groups) < 3 or all(one.same_hands.is_plain and not one.is_adjusted for one in tested):
        return ""
    return "Each two groups are compared on what they share, so a difference need not equal that of the overall means."


def title(result: Findings) -> str:
    study = result.study
    if result.anovas:
        subject = f"an ANOVA of {' × '.join(study.plan.factors)}"
    elif not study.plan.compares_groups and result.models:
        subject = f"a model of {listed(dict.fromkeys(model.outcome for model in result.models))}"
    else:
        subject = " against ".join(study.groups) if len(study.groups) == 2 else listed(study.groups)
    if study.plan.only in result.parts:
        subject = f"{study.plan.only}, {subject}"
    return f"{study.game.title}: {subject}"


def bound_phrase(bound: float, measure: Measure) -> str:
    return f"±{amount(bound, measure, POINTS)}"


def how_to_bound(verdicts: pd.DataFrame) -> str:
    """For the first claim that is undecided and has no bound; nothing if there is none."""
    open_claims = verdicts[(verdicts["verdict"] == UNDECIDED) & verdicts["p"].notna() & verdicts["bound"].isna()]
    if open_claims.empty:
        return ""
    how = option(f"--bound {open_claims['measure'].iloc[0]}=SIZE")
    return f"To test whether a difference is too small to matter, give the smallest that would matter, with {how}."


def distinct(verdicts: pd.DataFrame) -> pd.DataFrame:
    """Each exploratory test of two groups once, by the name of a question where it has several."""
    verdicts = verdicts[verdicts["predicted"].isna()]  # a hypothesis, or a test that repeats one
    named = verdicts.assign(name=verdicts["same_as"].fillna(verdicts["measure"]))[verdicts["effect"].isna()]
    by_worth = named["question"].map({PRIMARY: 0, SECONDARY: 2}).fillna(1).sort_values(kind="stable").index
    firsts = named.loc[by_worth].drop_duplicates(["group_a", "group_b", "name"])
    return firsts[firsts["question"] != PRIMARY].sort_index()


def answer(row: Any, measure: Measure) -> Answer:
    """A row of verdicts in words."""
    topic, both, evidence = lower_first(measure.label), f"{row.group_a} and {row.group_b}", [evidence_of(row, measure)]
    if row.verdict == NOT_COMPARABLE:
        verdict = f"{measure.label}: no verdict on {both}, because {row.reason}."
    elif row.verdict == DIFFERS:
        verdict = f"{who_did_what(row, measure)}."
        if row.within_bound:
            evidence.append(f"The difference is small: it lies within {bound_phrase(row.bound, measure)}.")
    elif row.verdict == EQUIVALENT:
        verdict = f"Groups {both} are equivalent in {topic}, to within {bound_phrase(row.bound, measure)}."
    elif pd.isna(row.p):
        verdict = f"Whether {both} differ in {topic} cannot be tested: {row.reason}."
    else:
        verdict = f"The data do not establish that {both} differ in {topic}."
        evidence.append("That does not show that they are equal.")
        neutral = 1 if get_test(row.test).estimate == "ratio" else 0
        if (row.ci_low > neutral or row.ci_high < neutral) and pd.isna(row.retest):
            why = "is not adjusted for the other comparisons, as p is" if row.adjusted else "is only approximate"
            evidence.append(f"The interval leaves out {neutral}, but it {why}, so the verdict follows p.")
    evidence += caveats_of(row, measure)
    if pd.notna(row.caution):
        evidence.append(f"Note that {row.caution}.")
    return Answer(verdict, " ".join(filter(None, evidence)))


def headline_verdicts(result: Findings) -> pd.DataFrame:
    """Of the primary measures; or, where none was asked for, of the others."""
    verdicts = result.pair_verdicts
    primary = verdicts[verdicts["question"] == PRIMARY]
    return primary if len(primary) else verdicts


def is_in_log(verdicts: pd.DataFrame) -> pd.Series:
    return verdicts["reason"] != str(Reason.NOT_IN_LOG)


def not_in_log(verdicts: pd.DataFrame, result: Findings) -> list[Answer]:
    """One line for all the measures that the log does not give."""
    names = [lower_first(result.measure(name).label) for name in verdicts["measure"][~is_in_log(verdicts)].unique()]
    return [Answer(f"This log does not give {listed(names, 'or')}.", "")] if names else []


def answers(result: Findings) -> list[Answer]:
    """What the result leads with: at a look, whether to stop; and then the hypotheses, or else the primary claims."""
    return [*hypotheses.about_the_look(result), *(hypotheses.answers(result) or _without_hypotheses(result))]


def further_answers(result: Findings) -> list[Answer]:
    """Beside hypotheses: what the plan's ANOVA, models and other analyses found, all of it exploratory."""
    return [*effects.answers(result), *parts.answers(result)] if result.hypotheses else []


def _without_hypotheses(result: Findings) -> list[Answer]:
    shown = headline_verdicts(result)
    of_pairs = [answer(row, result.measure(row.measure)) for row in shown[is_in_log(shown)].itertuples()]
    if hint := how_to_bound(shown):
        at = int(np.flatnonzero(shown["verdict"][is_in_log(shown)] == UNDECIDED)[-1])
        of_pairs[at] = of_pairs[at]._replace(evidence=f"{of_pairs[at].evidence} {hint}".strip())
    return [*effects.answers(result), *of_pairs, *not_in_log(shown, result), *parts.answers(result)]


def clearest(differing: pd.DataFrame) -> pd.DataFrame:
    """Of each of the game's questions, whose measures are much alike, only the one with the smallest p."""
    ordered = differing.sort_values("p", kind="stable")
    return ordered[(ordered["question"] == SECONDARY) | ~ordered.duplicated(["question", "group_a", "group_b"])]


def exploratory_count(result: Findings) -> int:
    verdicts = result.verdicts
    return int(verdicts["p_difference"][(verdicts["question"] != PRIMARY) & verdicts["same_as"].isna()].count())


def findings(result: Findings) -> list[str]:
    """A heading, then what the exploratory comparisons establish; nothing if they establish nothing."""
    verdicts = result.verdicts
    count = exploratory_count(result)
    where = f", on {scope(result)}" if result.hypotheses else ""
    heading = f"We also made {count} exploratory comparisons{where}."
    heading += " These hold after Holm’s adjustment for all of them:"
    explored, of_effects = distinct(verdicts), effects.findings(result)
    if not (verdicts["question"] == PRIMARY).any():  # then the answers have the secondary measures
        explored = explored[explored["question"] != SECONDARY]
    differing = explored[explored["verdict"] == DIFFERS]
    shown = clearest(differing).head(MOST_FINDINGS)
    lines = [_finding(row, result) for row in shown.itertuples()]
    if len(differing) > len(shown):
        lines.append(f"The table of verdicts has {len(differing) - len(shown)} more.")
    equivalent = explored[explored["verdict"] == EQUIVALENT]
    lines += [_equivalences(rows, result) for _, rows in equivalent.groupby(["group_a", "group_b"], sort=False)]
    lines += [effects.finding(row, result) for row in of_effects.head(MOST_FINDINGS).itertuples()]
    if result.study.game.in_pairs:
        lines += [line for question in result.questions.values() for line in effects.of_partners(question, True)]
    if len(of_effects) > MOST_FINDINGS:
        lines.append(f"The table of verdicts has {len(of_effects) - MOST_FINDINGS} more effects.")
    return [heading, *lines] if lines else []


def _finding(row: Any, result: Findings) -> str:
    measure, question = result.measure(row.measure), result.questions.get(row.question)
    means = {row.group_a: row.mean_a, row.group_b: row.mean_b}
    notes = question.group_notes if question else {}
    values = amounts_apart(list(means.values()), measure)
    sides = [
        f"{value} in {group}" + (f", {notes[group]}" if group in notes else "") for group, value in zip(means, values)
    ]
    among = f", among {row.among}" if pd.notna(row.among) else ""
    return f"{who_did_what(row, measure)}{among} ({'; '.join(sides)}; {p_phrase(row.p, alpha=row.level)})."


def _equivalences(rows: pd.DataFrame, result: Findings) -> str:
    bounds = [(result.measure(row.measure), row.bound) for row in rows.itertuples()]
    within = [f"{lower_first(measure.label)} (±{amount(bound, measure, POINTS)})" for measure, bound in bounds]
    first, second = rows[["group_a", "group_b"]].iloc[0]
    return f"Groups {first} and {second} are equivalent in {listed(within)}."


def attrition_sentence(result: Findings) -> str:
    counts = [f"{row.withdrawn} in {row.group}" for row in result.study.attrition.itertuples() if row.withdrawn]
    withdrawn = f" Not counted are those who withdrew and had their data erased: {listed(counts)}." if counts else ""
    return _who_finished(result) + withdrawn


def _who_finished(result: Findings) -> str:
    attrition = result.study.attrition
    is_recorded = not result.study.reading.finished_on_server.empty
    if not attrition["stopped"].any():
        return f"Everyone who started {'finished the study' if is_recorded else 'reached the last hand'}."
    opening = "The study was finished" if is_recorded else "The last hand was reached"
    text = f"{opening} by {listed(map(_finishers, attrition.itertuples()))}."
    p, verdict = attrition[["p", "verdict"]].iloc[0]
    if verdict == NOT_COMPARABLE:
        return text
    claim = "The groups differ" if verdict == DIFFERS else "The data do not establish that the groups differ"
    is_by_cluster = result.study.clusters is not None and not result.pairs.layout.paired
    test = f"permutation test by {result.study.unit_in_words}" if is_by_cluster else "Fisher’s exact test"
    return f"{text} {claim} in this ({test}, {p_phrase(p, alpha=result.study.plan.alpha)})."


def _finishers(row: Any) -> str:
    text = f"{row.finished} of {row.started} in {row.group}"
    if not row.stopped:
        return text
    stops = row.stopped_at.split(", ")
    return f"{text} (stopped: {', '.join(stops[:MOST_STOPS])}{', …' if len(stops) > MOST_STOPS else ''})"
