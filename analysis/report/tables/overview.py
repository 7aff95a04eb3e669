"""What the report shows before anything is unfolded: short verdicts, and one table for each question."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from analysis.comparing.labels import DIFFERS, EQUIVALENT, NOT_COMPARABLE, OF_PARTNERS, PRIMARY, UNDECIDED
from analysis.comparing.measures import Measure
from analysis.games.findings import Findings
from analysis.report.words import effects, hypotheses
from analysis.report.words.doings import did_more, who_did_what
from analysis.report.words.numbers import amount, amounts_apart, estimate_numbers, p_value
from analysis.report.words.parts import answers as part_answers
from analysis.report.words.phrases import Answer, listed, lower_first
from analysis.report.words.text_table import Table, column_label, with_interval
from analysis.report.words.two_groups import caveats_of
from analysis.report.words.what_was_compared import adjusted_for, compared_scope, scope
from analysis.report.words.wording import (
    about_shared_hands,
    answer,
    bound_phrase,
    clearest,
    distinct,
    headline_verdicts,
    how_to_bound,
    is_in_log,
    not_in_log,
)
from analysis.stats.registry import ADJUSTED, COMPLETED, COMPLETED_ADJUSTED, get_test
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
    if result.hypotheses:
        return [*hypotheses.about_the_look(result), *hypotheses.answers(result)]
    of_parts = [Answer(one.verdict, "") for one in part_answers(result) if one.verdict]
    return [*hypotheses.about_the_look(result), *effects.answers(result), *about_groups(result), *of_parts]


def about_groups(result: Findings, with_undecided: bool = True) -> list[Answer]:
    shown, found = headline_verdicts(result), []
    is_open = shown["p"].notna() & (shown["verdict"] == UNDECIDED)
    is_explained = False
    for name, rows in shown[is_in_log(shown)].groupby("measure", sort=False):
        if (
            with_undecided
            or not is_open[rows.index].all()
            or rows[["retest", "equivalence_retest"]].notna().any(axis=None)
        ):
            measure = result.measure(name)
            row = next(rows.itertuples())
            words = answer(row, measure).verdict if len(rows) == 1 else _of_many(rows, measure)
            evidence = caveats_of(row, measure) if len(rows) == 1 else []
            if with_undecided and is_open[rows.index].any() and not is_explained:
                evidence.append(meaning_of_undecided(result))
                is_explained = True
            found.append(Answer(words, " ".join(evidence)))
    notes = [f"Note that {caution}." for caution in shown["caution"].dropna().unique()]
    return [*found, *not_in_log(shown, result), *([Answer("", " ".join(notes).strip())] if notes else [])]


def meaning_of_undecided(result: Findings) -> str:
    """It is empty unless a leading verdict is undecided."""
    shown = headline_verdicts(result)
    if not (shown["p"].notna() & (shown["verdict"] == UNDECIDED)).any():
        return ""
    return f"An undecided difference is not established, and may still exist. {how_to_bound(shown)}".strip()


def _higher_and_lower(rows: pd.DataFrame) -> dict[str, list[str]]:
    lower: dict[str, list[str]] = {}
    for row in rows[rows["verdict"] == DIFFERS].itertuples():
        other = row.group_b if row.higher == row.group_a else row.group_a
        lower.setdefault(row.higher, []).append(other)
    return lower


def _of_many(rows: pd.DataFrame, measure: Measure) -> str:
    if (rows["verdict"] == NOT_COMPARABLE).all():
        return f"{measure.label}: no verdict, because {rows['reason'].iloc[0]}."
    name, parts = rows["measure"].iloc[0], []
    found = [f"{did_more(name, measure, higher, lower)}." for higher, lower in _higher_and_lower(rows).items()]
    if len(alike := rows[rows["verdict"] == EQUIVALENT]):
        pairs = "all groups" if len(alike) == len(rows) else f"{len(alike)} of the {len(rows)} pairs of groups"
        parts.append(f"{pairs} are equivalent to within {bound_phrase(alike['bound'].iloc[0], measure)}")
    if uncompared := (rows["verdict"] == NOT_COMPARABLE).sum():
        parts.append(f"{uncompared} of the {len(rows)} pairs of groups cannot be compared")
    if parts or not found:
        found.append(
            f"{measure.label}: {'; '.join(parts) or 'the data establish no difference between any two groups'}."
        )
    return " ".join(found)


def findings(result: Findings) -> str:
    """The clearest exploratory differences."""
    explored = distinct(result.verdicts)
    differing = explored[explored["verdict"] == DIFFERS]
    clear = clearest(differing).drop_duplicates("measure").head(MOST_FINDINGS)
    parts = [f"{who_did_what(row, result.measure(row.measure))}." for row in clear.itertuples()]
    if len(clear) == len(differing):
        return " ".join(["Exploratory findings:", *parts]) if parts else ""
    return " ".join([f"The appendix has {len(differing)} exploratory findings. These are the clearest:", *parts])


def people_counted(result: Findings) -> str:
    counts = result.study.unfinished
    groups = listed(f"{row.participants:,} {row.group}" for row in counts.itertuples())
    unfinished = [f"{row.unfinished:,} in {row.group}" for row in counts.dropna().itertuples() if row.unfinished]
    unknown = "not known" if counts["unknown"].any() else "none"
    stopped = [f"{row.stopped:,} in {row.group}" for row in result.study.attrition.itertuples() if row.stopped]
    withdrawn = [f"{row.withdrawn:,} in {row.group}" for row in result.study.attrition.itertuples() if row.withdrawn]
    return (
        f"{result.study.owner.title()}s: {groups}, who played {scope(result)} "
        f"({counted(counts['hands'].sum(), 'hand')}). "
        f"Unfinished hands: {', '.join(unfinished) or unknown}. Stopped early: {', '.join(stopped) or 'nobody'}."
    ) + (f" Withdrawn: {', '.join(withdrawn)}." if withdrawn else "")


def headline_table(result: Findings, truth: Truth | None) -> Table | None:
    """With three groups or more, it has a row for each two of them."""
    shown = headline_verdicts(result)
    if len(result.study.groups) < 3:
        return measures_table(result, shown["question"].iloc[0] if len(shown) else PRIMARY, truth)
    rows = []
    for row in shown[is_in_log(shown)].itertuples():
        measure = result.measure(row.measure)
        means = ", ".join(amounts_apart([row.mean_a, row.mean_b], measure, ""))
        pair = f"{row.group_a} − {row.group_b}" + (f", {row.among}" if pd.notna(row.among) else "")
        rows.append([column_label(measure), pair, means, *_of_a_pair(row, measure, None)])
    cells = pd.DataFrame(rows, columns=["Measure", "Groups", "Means", _difference_heading(result), "p", "Verdict"])
    return Table("", cells, " ".join(_notes(shown))) if rows else None


def _difference_heading(result: Findings) -> str:
    return f"Difference [{result.study.level.confidence} CI]"


def definitions(result: Findings, question: str) -> str:
    """Of the primary or the secondary measures that the log gives."""
    study = result.study
    names = [name for name in _names(result, question) if study.units[name].notna().any()]
    return " ".join(f"{result.measure(name).label} is {result.measure(name).definition}." for name in names)


def _names(result: Findings, question: str) -> list[str]:
    study = result.study
    return [name for name in study.plan.measures or () if (name in result.primary_measures) == (question == PRIMARY)]


def measures_table(result: Findings, question: str, truth: Truth | None) -> Table | None:
    """Of the primary or the secondary measures."""
    verdicts = result.pair_verdicts[result.pair_verdicts["question"] == question]
    measures = {name: result.measure(name) for name in _names(result, question)}
    return _table(result, measures, result.units, verdicts, truth)


def question_table(result: Findings, key: str, truth: Truth | None) -> Table | None:
    question = result.questions[key]
    if not question.measures or (len(question.verdicts) and (question.verdicts["test"] == OF_PARTNERS).all()):
        return None
    return _table(
        result,
        question.measures,
        result.question_units(key),
        question.verdicts[question.verdicts["test"] != OF_PARTNERS],
        truth,
    )


def _table(
    result: Findings, measures: Mapping[str, Measure], values: pd.DataFrame, verdicts: pd.DataFrame, truth: Truth | None
) -> Table | None:
    """A row for each measure, with each group's mean and then the verdict."""
    groups, verdicts = result.study.groups, verdicts[verdicts["effect"].isna()]
    columns = ["Measure", *groups]
    if len(groups) == 2:
        columns += [_difference_heading(result), "True", "p"] if truth else [_difference_heading(result), "p"]
    if len(groups) > 1:
        columns.append("Verdict")

    rows = []
    for name, measure in measures.items():
        own = verdicts[verdicts["measure"] == name]
        has_verdict_elsewhere = len(groups) > 1 and own.empty
        if values[name].isna().all() or has_verdict_elsewhere:
            continue
        if len(own) == 1 and own["estimate"].notna().all():  # the means as the test saw them
            means = own[["mean_a", "mean_b"]].iloc[0]
        else:
            means = values.groupby("group")[name].mean().reindex(groups)
        cells = [column_label(measure), *amounts_apart(means.tolist(), measure, "")]
        if len(own) and own["same_as"].notna().all():
            cells += [""] * (len(columns) - len(cells) - 1)
            cells.append(f"as for {_repeated(own.iloc[0], result)}")
        elif len(groups) == 2:
            cells += _of_a_pair(own.iloc[0], measure, truth)
        elif len(own):
            cells.append(_of_many_in_short(own))
        rows.append(cells)
    return Table("", pd.DataFrame(rows, columns=columns), " ".join(_notes(verdicts))) if rows else None


def _repeated(row: Any, result: Findings) -> str:
    is_a_hypothesis = pd.notna(row.predicted)
    return row.same_as if is_a_hypothesis else lower_first(result.measure(row.same_as).label)


def _of_a_pair(row: Any, measure: Measure, truth: Truth | None) -> list[str]:
    estimate = with_interval(*estimate_numbers(row, measure)) if pd.notna(row.estimate) else ""
    is_difference = estimate and get_test(row.test).estimate == "difference" and row.verdict != NOT_COMPARABLE
    true = truth.differences.get(row.measure) if truth and is_difference else None
    if row.verdict == DIFFERS:
        verdict = "differs"
    elif row.verdict == EQUIVALENT:
        verdict = f"equivalent ±{amount(row.bound, measure, '')}"
    else:
        verdict = "no verdict †" if row.verdict == NOT_COMPARABLE else UNDECIDED
    known = [] if truth is None else ["" if true is None else amount(round(true, 4), measure, "")]
    return [estimate, *known, p_value(row.p_difference, row.level), verdict]


def _of_many_in_short(rows: pd.DataFrame) -> str:
    parts = [f"{higher} > {', '.join(lower)}" for higher, lower in _higher_and_lower(rows).items()]
    uncompared = rows["verdict"] == NOT_COMPARABLE
    otherwise = "no verdict" if uncompared.all() else EQUIVALENT if (rows["verdict"] == EQUIVALENT).all() else UNDECIDED
    return ("; ".join(parts) or otherwise) + (" †" if uncompared.any() else "")


def _notes(verdicts: pd.DataFrame) -> Iterator[str]:
    if verdicts["same_as"].notna().any():
        yield "“As for” marks a measure whose test is, in these data, the very test of another."
    if verdicts["group_a"].nunique() == verdicts["group_b"].nunique() == 1:
        for among, rows in verdicts.groupby("among"):
            yield f"The comparison of {listed(rows['measure'])} is only among {among}."
    for reason in verdicts["reason"][(verdicts["verdict"] == NOT_COMPARABLE) & is_in_log(verdicts)].unique():
        yield f"† No verdict: {reason}. The difference is the one that was observed."
    for caution in verdicts["caution"][verdicts["question"] != PRIMARY].dropna().unique():
        yield f"Note that {caution}."


def how_to_read(result: Findings, truth: Truth | None) -> str:
    """Once, above the tables."""
    parts = []
    if len(result.study.groups) == 2:
        parts.append(f"Differences are {' minus '.join(result.study.groups)}.")
    if compared_scope(result) != scope(result):
        parts.append(f"Means are over {compared_scope(result)}.")
    if result.pair_claims:
        if result.pair_verdicts["adjusted"].any():
            parts.append("Each p is adjusted for the number of comparisons, by Holm’s method. The intervals are not.")
        tests = set(result.pair_verdicts["test"].dropna())
        if tests & {ADJUSTED, COMPLETED_ADJUSTED}:
            parts.append(f"Means and differences are adjusted for {adjusted_for(result)}.")
        if tests & {COMPLETED, COMPLETED_ADJUSTED}:
            parts.append("Means include the hands that were filled in.")
        parts += filter(None, [about_shared_hands(result)])
    if truth:
        parts.append(f"“True” is the difference between {truth.people:,} such players in each group.")
    return " ".join(parts)
