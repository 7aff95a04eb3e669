"""Tables of rounded text, which the report, LaTeX and Word all set."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from analysis.comparing.measures import Measure
from analysis.games.findings import Findings
from analysis.report.numbers import amount, degrees, effect_numbers, estimate_numbers, number, p_value
from analysis.report.wording import scope
from analysis.stats.registry import OMNIBUS, PRIMARY_TEST, SAME_HANDS, get_test
from analysis.stats.rows import Row


class Table(NamedTuple):
    caption: str
    cells: pd.DataFrame
    note: str
    cautions: tuple[str, ...] = ()  # from the column of notes, for pages that have no room for it


def _label(measure: Measure) -> str:
    return f"{measure.label} (%)" if measure.kind == "share" else measure.label


def _with_interval(value: str, low: str, high: str) -> str:
    return f"{value} [{low}, {high}]" if low and high else value


def describe(result: Findings) -> pd.DataFrame:
    rows = []
    for name in result.tests["measure"].unique():
        measure = result.game.measures[name]
        for group in result.groups:
            values = result.units.loc[result.units["group"] == group, name].dropna()
            figures = (values.mean(), round(values.std(), 12), values.median()) if len(values) else (float("nan"),) * 3
            rows.append([_label(measure), group, str(len(values)), *(amount(value, measure, "") for value in figures)])
    return pd.DataFrame(rows, columns=["Measure", "Group", "n", "M", "SD", "Mdn"])


def formatted_tests(tests: pd.DataFrame, measures: Mapping[str, Measure], paired: bool) -> pd.DataFrame:
    rows = [_test_cells(row, measures[row.measure], paired) for row in tests.itertuples()]
    columns = ["Measure", "Test", "Groups", "Estimate [CI]", "Statistic", "p", "Holm p", "Effect size [CI]", "Note"]
    cells = pd.DataFrame(rows, columns=columns)
    same = [name for name in ("Test", "Groups") if cells[name].nunique() == 1]
    return cells.drop(columns=same + [name for name in columns if (cells[name] == "").all()])


def _test_cells(row: Any, measure: Measure, paired: bool) -> list[str]:
    return [
        _label(measure),
        get_test(row.test).said(paired).title,
        f"{row.group_a} − {row.group_b}" if pd.notna(row.group_a) else "all",
        _with_interval(*estimate_numbers(row, measure)),
        number(row.statistic) + (f" ({degrees(row.df)})" if pd.notna(row.df) else ""),
        p_value(row.p),
        p_value(row.p_holm),
        _with_interval(*effect_numbers(row)),
        row.note if pd.notna(row.note) else "",
    ]


def paper_tables(result: Findings) -> dict[str, Table]:
    mark = " Synthetic data." if result.synthetic else ""
    sign = f"Differences are {result.groups[0]} minus {result.groups[1]}. " if len(result.groups) == 2 else ""
    tables = {
        "descriptives": Table(
            f"Measures by group, over {scope(result)}.{mark}", describe(result), f"n counts {result.game.unit}s."
        )
    }
    is_primary = result.tests["test"].isin([PRIMARY_TEST, OMNIBUS, SAME_HANDS])
    same_hands = ""
    if (result.tests["test"] == SAME_HANDS).any():
        same_hands = " The verdicts rest on the test on the same hands."
    for name, rows, caption, note in (
        (
            "primary",
            is_primary,
            "The primary test (permutation).",
            "The statistic is t, or F over all groups, and the effect size is Hedges’ g. Intervals are 95%."
            + same_hands,
        ),
        (
            "checks",
            ~is_primary,
            "Checks on the primary test.",
            "GEE estimates are ratios of means or odds ratios. "
            "Statistics are t (df), a rank sum or BF10, and effect sizes are "
            "Hedges’ g or the rank-biserial r. Intervals are 95%, and 90% for equivalence tests.",
        ),
    ):
        if rows.any():
            cells = formatted_tests(result.tests[rows], result.game.measures, result.layout.paired)
            cautions = _cautions([row for row, shown in zip(result.test_rows, rows) if shown])
            note = f"{sign}{note} Holm’s adjustment covers the primary measures."
            tables[name] = Table(caption + mark, cells, note, cautions)
    return tables


def _cautions(rows: list[Row]) -> tuple[str, ...]:
    found = [f"Caution: {row['caution']}." for row in rows if "caution" in row]
    found += [
        f"No verdict rests on the rows of {row['group_a']} and {row['group_b']}: {row['obstacle']}."
        for row in rows
        if "obstacle" in row and "p" in row and "group_a" in row
    ]
    return tuple(dict.fromkeys(found))


def for_print(table: Table) -> Table:
    """Without the column of notes, which is too wide for a page. Its warnings move below the table."""
    below = " ".join([table.note, "An empty cell is not defined.", *table.cautions])
    return Table(table.caption, table.cells.drop(columns="Note", errors="ignore"), below)
