"""The answer to one of a game's own questions: a lead sentence, and a table of its measures."""

import math
from typing import Any

import pandas as pd

from analysis.comparing.labels import DIFFERS, EQUIVALENT, NOT_COMPARABLE, PRIMARY
from analysis.comparing.messages import Reason
from analysis.comparing.methods.groups.questions import QuestionData
from analysis.report.words import effects
from analysis.report.words.doings import who_did_what
from analysis.report.words.numbers import amount, amounts_apart, confidence_of, estimate_numbers, p_of, p_value
from analysis.report.words.phrases import listed, lower_first
from analysis.report.words.text_table import Table, column_label, with_interval


def _of_two_groups(question: QuestionData) -> pd.DataFrame:
    """Also those on a measure that the user named, which the main comparison has."""
    parts = [table for table in (question.named_verdicts, question.verdicts) if len(table)]
    verdicts = pd.concat(parts or [question.verdicts])
    return verdicts[verdicts["effect"].isna() & (verdicts["reason"] != str(Reason.NOT_IN_LOG))]


def lead(question: QuestionData) -> str:
    """The answer in a sentence or two. It is empty if the log cannot answer."""
    verdicts = _of_two_groups(question)
    if len(question.values) and question.values["group"].nunique() == 1 and verdicts.empty:
        return " ".join(effects.of_one_group(question))
    sentences = effects.of_partners(question)
    differing = verdicts[verdicts["verdict"] == DIFFERS].sort_values("p", kind="stable")
    for row in differing.drop_duplicates(["group_a", "group_b"]).itertuples():
        sentences.append(_finding(row, question))
    if differing.empty and verdicts["p"].notna().any():
        sentences.append(
            "The data do not establish a difference between the groups in this, which does not show that there is none."
        )
    elif differing.empty and len(verdicts):
        sentences.append(f"The groups get no verdict, because {verdicts['reason'].iloc[0]}.")
    return " ".join(sentences)


def _finding(row: Any, question: QuestionData) -> str:
    measure = question.measures[row.measure]
    means = amounts_apart([row.mean_a, row.mean_b], measure)
    sides = []
    for group, mean in zip((row.group_a, row.group_b), means):
        note = question.group_notes.get(group)
        sides.append(f"{mean} in {group}, {note}" if note else f"{mean} in {group}")
    among = f", among {row.among}" if pd.notna(row.among) else ""
    return f"{who_did_what(row, measure)}{among} ({'; '.join(sides)}; {p_of(row)})."


def table(question: QuestionData) -> Table | None:
    """A row for each measure and two groups that have a verdict."""
    verdicts = _of_two_groups(question)
    withheld = verdicts[verdicts["verdict"] == NOT_COMPARABLE]
    shown = verdicts[verdicts["verdict"] != NOT_COMPARABLE]
    if shown.empty:
        return None
    rows = []
    for row in shown.itertuples():
        measure = question.measures[row.measure]
        perfect = [question.reference.get(row.measure, {}).get(group, math.nan) for group in (row.group_a, row.group_b)]
        if pd.notna(row.among):  # the reference is that of whole groups
            perfect = []
        rows.append(
            {
                "Measure": column_label(measure),
                "Groups": f"{row.group_a}, {row.group_b}",
                "Among": row.among if pd.notna(row.among) else "",
                "Means": ", ".join(amounts_apart([row.mean_a, row.mean_b], measure, "")),
                "Perfect play": ", ".join(
                    dict.fromkeys(amount(value, measure, "") for value in perfect if pd.notna(value))
                ),
                f"Difference [{confidence_of(row.level)} CI]": with_interval(*estimate_numbers(row, measure)),
                "p": p_value(row.p_difference, row.level),
                "Verdict": f"equivalent ±{amount(row.bound, measure, '')}"
                if row.verdict == EQUIVALENT
                else row.verdict,
            }
        )
    cells = pd.DataFrame(rows)
    return Table("", cells.loc[:, (cells != "").any()], " ".join(_notes(question, shown, withheld)))


def _notes(question: QuestionData, shown: pd.DataFrame, withheld: pd.DataFrame) -> list[str]:
    notes = ["Each difference is the first group minus the second."]
    named = [
        lower_first(question.measures[name].label) for name in shown["measure"][shown["question"] == PRIMARY].unique()
    ]
    if len(named) < shown["measure"].nunique():
        except_named = f", except that of {listed(named)}, which you chose as primary" if named else ""
        notes.append(
            f"Each p is adjusted for all exploratory comparisons{except_named}. The intervals are not, so one can "
            "leave out 0 beside an undecided verdict."
        )
    for reason, rows in withheld.groupby("reason", sort=False):
        pairs = listed(dict.fromkeys(rows["group_a"] + " and " + rows["group_b"]), "or")
        count = rows["measure"].nunique()
        notes.append(f"{count} of the measures cannot be compared between {pairs}, because {reason}.")
    return notes


def definitions(question: QuestionData) -> str:
    return " ".join(f"{one.label}: {one.definition}." for one in question.measures.values() if one.definition)
