"""The tables of a result, for the report and for a paper."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from analysis.comparing.measures import Measure
from analysis.comparing.messages import Reason
from analysis.games.findings import Findings
from analysis.report.tables import design_tables
from analysis.report.words import hypotheses
from analysis.report.words.apa import decides
from analysis.report.words.numbers import amount, degrees, effect_numbers, estimate_numbers, number, p_value
from analysis.report.words.parts import of_parts
from analysis.report.words.text_table import Table, column_label, with_interval
from analysis.report.words.what_was_compared import scope
from analysis.report.words.wording import LARGER_P
from analysis.stats.basics.rows import Row, tidy
from analysis.stats.registry import get_test

_WITHOUT_A_VERDICT = ("measure", "test", "group_a", "group_b", "n_a", "n_b", "notes")
_OF_PRIMARY = (
    "The statistic is t, and the effect size is Hedges’ g. Intervals are {usual}. Holm’s adjustment covers the "
    "primary claims, and apart from them all exploratory comparisons."
)
_OF_CHECKS = (
    "GEE estimates are ratios of means or odds ratios. Statistics are t (df), F over all groups, a rank sum or BF10, "
    "and effect sizes are Hedges’ g or the rank-biserial r. Intervals are {usual}, and {of_equivalence} for "
    "equivalence tests. Holm’s adjustment covers the primary measures."
)


def describe(result: Findings) -> pd.DataFrame:
    rows = []
    for name in result.study.plan.measures or ():
        measure = result.study.game.measures[name]
        units = result.study.units.dropna(subset=name)
        if units.empty:
            continue
        for group in result.study.groups:
            values = units.loc[units["group"] == group, name]
            figures = [values.mean(), round(values.std(), 12), values.median()]
            cells = [amount(value, measure, "") for value in figures]
            rows.append([column_label(measure), group, str(len(values)), *cells])
    return pd.DataFrame(rows, columns=["Measure", "Group", "n", "M", "SD", "Mdn"])


def formatted_tests(tests: pd.DataFrame, measures: Mapping[str, Measure], paired: bool, alpha: float) -> pd.DataFrame:
    rows = [_test_cells(row, measures[row.measure], paired, alpha) for row in tests.itertuples()]
    columns = ["Measure", "Test", "Groups", "Estimate [CI]", "Statistic", "p", "Holm p", "Effect size [CI]", "Note"]
    cells = pd.DataFrame(rows, columns=columns)
    same = [name for name in ("Test", "Groups") if cells[name].nunique() == 1]
    return cells.drop(columns=same + [name for name in columns if (cells[name] == "").all()])


def _test_cells(row: Any, measure: Measure, paired: bool, alpha: float) -> list[str]:
    return [
        column_label(measure),
        get_test(row.test).said(paired).title,
        f"{row.group_a} − {row.group_b}" if pd.notna(row.group_a) else "all",
        with_interval(*estimate_numbers(row, measure)),
        number(row.statistic) + (f" ({degrees(row.df)})" if pd.notna(row.df) else ""),
        p_value(row.p, alpha),
        p_value(row.p_holm, alpha),
        with_interval(*effect_numbers(row)),
        row.note if pd.notna(row.note) else "",
    ]


def paper_tables(result: Findings) -> dict[str, Table]:
    tables = {"hypotheses": hypotheses.table(result)} if result.hypotheses else {}
    if result.study.plan.compares_measures or (result.models and not result.anovas):
        counted = f"n counts {result.study.units_in_words}."
        if result.units is not result.study.units:
            counted += " These are the values as observed, before any filling in or adjustment."
        tables["descriptives"] = Table(f"Measures by group, over {scope(result)}.", describe(result), counted)
    tables |= design_tables.anova_tables(result) | design_tables.model_tables(result)
    tables |= _test_tables(result) if result.pair_claims else design_tables.one_group_table(result)
    tables |= {name: Table(words.caption, words.cells, "") for name, words in of_parts(result).items()}
    tables |= design_tables.balance_table(result) | _table_of_measures(result)
    mark = " Synthetic data." if result.study.synthetic else ""
    return {name: table._replace(caption=table.caption + mark) for name, table in tables.items()}


def _table_of_measures(result: Findings) -> dict[str, Table]:
    study = result.study
    if not (study.plan.compares_measures or result.anovas):
        return {}
    measures = {
        name: study.game.measures[name] for name in study.plan.measures or () if study.units[name].notna().any()
    }
    for question in result.questions.values():
        measures |= {name: one for name, one in question.measures.items() if question.values[name].notna().any()}
    rows = [[one.label, one.definition] for one in measures.values()]
    return {"measures": Table("The measures.", pd.DataFrame(rows, columns=["Measure", "Definition"]), "")}


def main_tables(result: Findings) -> list[Table]:
    """What a result shows of itself in a notebook."""
    tables = paper_tables(result)
    if result.hypotheses:
        return [tables["hypotheses"]]
    tests = "primary" if "primary" in tables else "checks"
    leading = ("anova", "one_group", tests, *result.parts)
    names = [name for name in tables if name in leading or name.startswith(("model_", "effects_"))]
    return [tables[name] for name in names or ["descriptives"]]


def _test_tables(result: Findings) -> dict[str, Table]:
    """The tests on which the verdicts rest, and apart from them all others."""
    verdicts = {(row.measure, row.group_a, row.group_b): row for row in result.pair_verdicts.itertuples()}
    deciding, checks = list[Row](), list[Row]()
    for row, details in zip(result.tests.itertuples(), result.test_rows):
        verdict = verdicts.get((row.measure, row.group_a, row.group_b))
        reason = details.get("withheld")
        if reason == str(Reason.NOT_IN_LOG):
            continue
        if reason:
            details = {name: details[name] for name in details if name in _WITHOUT_A_VERDICT} | {"withheld": reason}
        if verdict is not None and decides(row, verdict):
            deciding.append(details | {"p": verdict.p_unadjusted, "p_holm": verdict.p_difference})
        else:
            checks.append(details)
    of_primary = f"{_OF_PRIMARY} {LARGER_P}" if result.pair_verdicts["retest"].notna().any() else _OF_PRIMARY
    sign = (
        f"Differences are {result.study.groups[0]} minus {result.study.groups[1]}. "
        if len(result.study.groups) == 2
        else ""
    )
    kind = "exploratory " if result.hypotheses else ""
    tables = {}
    for name, rows, caption, note in (
        ("primary", deciding, f"The tests on which the {kind}verdicts rest{_named(deciding, result)}.", of_primary),
        ("checks", checks, "Checks, on which no verdict of a difference rests.", _OF_CHECKS),
    ):
        if rows:
            cells = formatted_tests(
                tidy(rows), result.study.game.measures, result.pairs.layout.paired, result.study.level.alpha
            )
            level = result.study.level
            note = note.format(usual=level.confidence, of_equivalence=level.confidence_of_equivalence)
            tables[name] = Table(caption, cells, sign + note, _cautions(rows))
    return tables


def _named(rows: list[Row], result: Findings) -> str:
    titles = {get_test(row["test"]).said(result.pairs.layout.paired).title for row in rows}
    return f" ({titles.pop()})" if len(titles) == 1 else ""


def _cautions(rows: list[Row]) -> tuple[str, ...]:
    found = [f"Caution: {row['caution']}." for row in rows if "caution" in row]
    found += [
        f"Some rows of {row['group_a']} and {row['group_b']} are empty, because {row['withheld']}."
        for row in rows
        if "withheld" in row and "group_a" in row
    ]
    return tuple(dict.fromkeys(found))


def for_print(table: Table) -> Table:
    """Without the column of notes, which is too wide for a page. Its warnings move below the table."""
    below = " ".join([table.note, "An empty cell is not defined.", *table.cautions])
    return Table(table.caption, table.cells.drop(columns="Note", errors="ignore"), below)
