"""What the report shows before anything is unfolded: short verdicts, and one table for each question."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.comparing.groups.questions import QuestionData
from analysis.comparing.measures import Measure
from analysis.comparing.verdicts import DIFFERS, EQUIVALENT, NOT_COMPARABLE, PRIMARY
from analysis.games.findings import Findings
from analysis.report.tables.text_table import Table, column_label, with_interval
from analysis.report.words import effects
from analysis.report.words.numbers import POINTS, amount, amounts_apart, estimate_numbers, p_value
from analysis.report.words.phrases import Answer, listed, lower_first
from analysis.report.words.wording import answer, bound_phrase, distinct, how_to_bound, scope
from analysis.stats.registry import get_test
from sim.support.errors import counted

MOST_FINDINGS = 3


@dataclass
class Truth:
    """For a synthetic study: what was built in, and each measure's difference in a very large cohort."""

    description: str
    people: int  # in each group of that cohort
    differences: Mapping[str, float]


def headline(result: Findings) -> list[Answer]:
    """The numbers of pairs of groups are left to the table below."""
    verdicts, found = result.pair_verdicts, effects.answers(result)
    primary = verdicts[verdicts["question"] == PRIMARY]
    shown = primary if len(primary) else verdicts
    for name, rows in shown.groupby("measure", sort=False):
        measure = result.study.game.measures[name]
        found.append(Answer(answer(rows.iloc[0], measure).verdict if len(rows) == 1 else _of_many(rows, measure), ""))
    notes = [f"Note that {caution}." for caution in shown["caution"].dropna().unique()]
    if (shown["p"].notna() & ~shown["verdict"].isin([DIFFERS, EQUIVALENT])).any():
        notes.insert(0, f"A difference that is not established may still exist. {how_to_bound(shown)}".strip())
    return [*found, Answer("", " ".join(notes))] if notes else found


def _higher_and_lower(rows: pd.DataFrame) -> dict[str, list[str]]:
    lower: dict[str, list[str]] = {}
    for row in rows[rows["verdict"] == DIFFERS].itertuples():
        other = row.group_b if row.higher == row.group_a else row.group_a
        lower.setdefault(row.higher, []).append(other)
    return lower


def _of_many(rows: pd.DataFrame, measure: Measure) -> str:
    if (rows["verdict"] == NOT_COMPARABLE).all():
        return f"{measure.label}: no verdict, because {rows['reason'].iloc[0]}."
    parts = [f"{higher} is higher than {listed(lower)}" for higher, lower in _higher_and_lower(rows).items()]
    if len(alike := rows[rows["verdict"] == EQUIVALENT]):
        pairs = "all groups" if len(alike) == len(rows) else f"{len(alike)} of the {len(rows)} pairs"
        parts.append(f"{pairs} are equivalent to within {bound_phrase(alike['bound'].iloc[0], measure)}")
    if uncompared := (rows["verdict"] == NOT_COMPARABLE).sum():
        parts.append(f"{uncompared} of the pairs cannot be compared")
    return f"{measure.label}: {'; '.join(parts) or 'the data establish no difference between any two groups'}."


def findings(result: Findings) -> str:
    """The clearest exploratory differences."""
    explored = distinct(result.verdicts)
    clear = explored[explored["verdict"] == DIFFERS].sort_values("p", kind="stable")
    clear = clear.drop_duplicates("measure").head(MOST_FINDINGS)
    parts = []
    for row in clear.itertuples():
        lower = (
            ""
            if len(result.study.groups) == 2
            else f" than in {row.group_b if row.higher == row.group_a else row.group_a}"
        )
        parts.append(f"{lower_first(result.measure(row.measure).label)} is higher in {row.higher}{lower}")
    return f"Exploratory: {'; '.join(parts)}." if parts else ""


def people_counted(result: Findings) -> str:
    counts = result.study.unfinished
    groups = listed(f"{row.participants:,} {row.group}" for row in counts.itertuples())
    unfinished = [f"{row.unfinished:,} in {row.group}" for row in counts.dropna().itertuples() if row.unfinished]
    unknown = "not known" if counts["unknown"].any() else "none"
    stopped = [f"{row.stopped:,} in {row.group}" for row in result.study.attrition.itertuples() if row.stopped]
    withdrawn = [f"{row.withdrawn:,} in {row.group}" for row in result.study.attrition.itertuples() if row.withdrawn]
    return (
        f"Participants: {groups}, over {scope(result)} ({counted(counts['hands'].sum(), 'hand')}). "
        f"Unfinished hands: {', '.join(unfinished) or unknown}. Stopped early: {', '.join(stopped) or 'nobody'}."
    ) + (f" Withdrawn: {', '.join(withdrawn)}." if withdrawn else "")


def measures_table(result: Findings, question: str, truth: Truth | None) -> Table | None:
    """Of the primary or the secondary measures."""
    names = [
        name
        for name in result.study.plan.measures or ()
        if (name in result.study.game.primary) == (question == PRIMARY)
    ]
    verdicts = result.pair_verdicts[result.pair_verdicts["question"] == question]
    return _table(
        result, {name: result.study.game.measures[name] for name in names}, result.study.units, verdicts, truth
    )


def question_table(result: Findings, question: QuestionData, truth: Truth | None) -> Table | None:
    if not question.measures:
        return None
    return _table(result, question.measures, result.study.by_cluster(question.values), question.verdicts, truth)


def _table(
    result: Findings, measures: Mapping[str, Measure], values: pd.DataFrame, verdicts: pd.DataFrame, truth: Truth | None
) -> Table | None:
    verdicts = verdicts[verdicts["effect"].isna()]
    rows = []
    for name, measure in measures.items():
        if values[name].isna().all():
            continue
        own, means = (
            verdicts[verdicts["measure"] == name],
            values.groupby("group")[name].mean().reindex(result.study.groups),
        )
        if len(own) == 1 and own["estimate"].notna().all():  # the means as the test saw them
            means = own[["mean_a", "mean_b"]].iloc[0]
        cells = [column_label(measure), *amounts_apart(means.tolist(), measure, "")]
        if len(own) and own["same_as"].notna().all():
            blanks = [""] * (2 + bool(truth)) if len(result.study.groups) == 2 else []
            cells += [*blanks, f"as for {lower_first(result.measure(own['same_as'].iloc[0]).label)}"]
        elif len(result.study.groups) == 2:
            cells += _of_a_pair(own.iloc[0], measure, truth)
        elif len(own):
            cells.append(_of_many_in_short(own))
        rows.append(cells)
    if not rows:
        return None
    last = {1: [], 2: ["Difference [CI]", *(["True"] if truth else []), "p", "Verdict"]}.get(
        len(result.study.groups), ["Differences"]
    )
    return Table("", pd.DataFrame(rows, columns=["Measure", *result.study.groups, *last]), " ".join(_notes(verdicts)))


def _of_a_pair(row: Any, measure: Measure, truth: Truth | None) -> list[str]:
    estimate = with_interval(*estimate_numbers(row, measure)) if pd.notna(row.estimate) else ""
    is_difference = estimate and get_test(row.test).estimate == "difference"
    true = truth.differences.get(row.measure) if truth and is_difference else None
    if row.verdict == DIFFERS:
        verdict = "differs"
    elif row.verdict == EQUIVALENT:
        verdict = f"equivalent ±{amount(row.bound, measure, '')}"
    else:
        verdict = "†" if row.verdict == NOT_COMPARABLE else ""
    known = [] if truth is None else ["" if true is None else amount(round(true, 4), measure, "")]
    return [estimate, *known, p_value(row.p_difference), verdict]


def _of_many_in_short(rows: pd.DataFrame) -> str:
    parts = [f"{higher} > {', '.join(lower)}" for higher, lower in _higher_and_lower(rows).items()]
    return "; ".join(parts) + (" †" if (rows["verdict"] == NOT_COMPARABLE).any() else "")


def _notes(verdicts: pd.DataFrame) -> Iterator[str]:
    if verdicts["same_as"].notna().any():
        yield "“As for” marks a measure whose test is, in these data, the very test of another."
    for reason in verdicts["reason"][verdicts["verdict"] == NOT_COMPARABLE].unique():
        yield f"† No verdict: {reason}."
    for caution in verdicts["caution"][verdicts["question"] != PRIMARY].dropna().unique():
        yield f"Note that {caution}."


def how_to_read(result: Findings, truth: Truth | None) -> str:
    """Once, above the tables."""
    parts = []
    if len(result.study.groups) == 2:
        parts.append(f"Differences are {' minus '.join(result.study.groups)}, shares in{POINTS}.")
    if result.pairs.has_pairs and len(result.pair_verdicts):
        parts.append("Each p is Holm-adjusted: over the primary measures, or else over all exploratory comparisons.")
    if truth:
        parts.append(f"“True” is from {truth.people:,} such players a group.")
    return " ".join(parts)
