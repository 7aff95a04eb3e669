"""A question of a game's own, with its measures and tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from analysis.comparing.groups.comparison import Comparison
from analysis.comparing.measures import Measure, Units
from analysis.comparing.study.matching import Matches
from analysis.comparing.verdicts import pair_claims, verdict_table
from analysis.stats.registry import PRIMARY_TEST
from analysis.stats.rows import Row, tidy


@dataclass
class MeasureSet:
    """Some measures, the hands that they are taken over, and how the groups' hands correspond."""

    measures: Mapping[str, Measure]
    hands: pd.DataFrame
    matches: Matches


@dataclass(repr=False)
class QuestionData:
    """Exploratory: its tests are permutation tests, and its verdicts are adjusted together with all other such."""

    title: str
    explanation: str  # or, where `tests` is empty, why the log cannot answer
    measures: Mapping[str, Measure] = field(default_factory=dict)
    values: pd.DataFrame = field(default_factory=pd.DataFrame)  # a row for each participant
    tests: pd.DataFrame = field(default_factory=lambda: tidy([]))
    table: pd.DataFrame | None = None  # what the question's figure shows besides
    claims: Sequence[Row] = ()
    verdicts: pd.DataFrame = field(default_factory=lambda: verdict_table([]))  # once all claims are known
    reference: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # perfect play, by measure and group
    group_notes: Mapping[str, str] = field(default_factory=dict)  # what a finding should say of each group


def answered(
    result: Comparison,
    key: str,
    title: str,
    explanation: str,
    measure_sets: Sequence[MeasureSet],
    table: pd.DataFrame | None = None,
) -> QuestionData:
    keys, rows, claims, values = [result.study.game.unit, "group"], list[Row](), list[Row](), None
    for asked in measure_sets:
        units = Units(asked.hands, keys)
        contrasts = result.contrasts(units, asked.matches)
        for name, measure in asked.measures.items():
            if name in result.study.game.measures:  # it was asked for by name, and has its verdict there
                continue
            tested = contrasts.rows(name, measure, [PRIMARY_TEST])
            rows += map(_without_numbers_if_uncompared, tested)
            claims += pair_claims(key, tested)
        more = units.table(asked.measures.items())
        values = more if values is None else values.merge(more.drop(columns="hands"), "left", on=keys)
    measures = {name: measure for asked in measure_sets for name, measure in asked.measures.items()}
    return QuestionData(title, explanation, measures, values, tidy(rows), table, claims)


def unanswerable(title: str, reason: str) -> QuestionData:
    return QuestionData(title, f"This log cannot answer that, because {reason}.")


def _without_numbers_if_uncompared(row: Row) -> Row:
    if "obstacle" not in row:
        return row
    kept = {name: row[name] for name in ("measure", "test", "group_a", "group_b", "n_a", "n_b") if name in row}
    return kept | {"notes": [row["obstacle"]]}
