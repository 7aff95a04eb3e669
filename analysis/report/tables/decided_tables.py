"""The unrounded tables for a paper. Wherever a row has a verdict, it shows the test on which that rests.

The CSV files keep each method's own numbers, which a guard's further test or a second test may have overruled.
"""

import numpy as np
import pandas as pd

from analysis.comparing.labels import ANOVA, COEFFICIENT, CONTRAST, NOT_COMPARABLE, SIMPLE_EFFECT
from analysis.games.findings import Findings
from analysis.report.tables.data_tables import Tables

_OF_TWO_GROUPS = {name: name for name in ("measure", "test", "group_a", "group_b")}
_OF_A_TEST = ["estimate", "ci_low", "ci_high", "statistic", "df"]


def decided_tables(result: Findings, tables: Tables) -> Tables:
    tables = {name: table for name, table in tables.items() if name != "anova_classic"}
    verdicts = result.decided
    of_groups = verdicts[verdicts["effect"].isna()]

    for name in ("tests", "questions"):
        if name in tables:
            tables[name] = _with_verdicts(tables[name], of_groups, _OF_TWO_GROUPS)
    for name, test, effect in (
        ("anova", ANOVA, "effect"),
        ("contrasts", CONTRAST, "contrast"),
        ("simple_effects", SIMPLE_EFFECT, "contrast"),
    ):
        if name in tables:
            keys = {"measure": "measure", effect: "effect"}
            tables[name] = _with_verdicts(tables[name], verdicts[verdicts["test"] == test], keys)

    if "coefficients" in tables:
        of_terms, keys = verdicts[verdicts["test"] == COEFFICIENT], {"model": "model", "term": "effect"}
        table = _with_verdicts(tables["coefficients"].drop(columns="p_clustered"), of_terms, keys, _OF_A_TEST)
        has_verdict = table["verdict"].notna()
        tables["coefficients"] = table.assign(se=table["se"].mask(has_verdict, table["estimate"] / table["statistic"]))
    if "effects" in tables:
        tables["effects"] = _whole_terms(result, tables["effects"])
    if "differences" in tables:
        table = tables["differences"]
        tables["differences"] = table.assign(p=np.maximum(table["p"], table["p_clustered"])).drop(columns="p_clustered")
    if "sequences_test" in tables:
        table = tables["sequences_test"].assign(measure="sequences")
        tables["sequences_test"] = _with_verdicts(table, result.part_verdicts, {"measure": "measure"})
    return tables


def _with_verdicts(
    table: pd.DataFrame, verdicts: pd.DataFrame, keys: dict[str, str], also: list[str] | None = None
) -> pd.DataFrame:
    """The table with a column `verdict`, which is empty in a row on which none rests. Other rows get their verdict's p.

    `keys` maps the table's columns to those of the verdicts, and the columns in `also` come from the verdict too.
    """
    distinct = verdicts.drop_duplicates(list(keys.values()))
    rows = table[list(keys)].rename(columns=keys).merge(distinct, how="left").set_axis(table.index)
    table = table.assign(verdict=rows["verdict"])
    has_verdict = rows["verdict"].notna()
    taken = {"p": "p_unadjusted", "p_holm": "p_difference"} | {name: name for name in also or ()}
    for column, source in taken.items():
        if column in table:
            table[column] = table[column].mask(has_verdict, rows[source])

    is_withheld = (rows["verdict"] == NOT_COMPARABLE).fillna(False).to_numpy(bool)
    if "group_a" in keys:  # a check of what cannot be compared would mislead as much as its test
        withheld = verdicts.loc[verdicts["verdict"] == NOT_COMPARABLE, ["measure", "group_a", "group_b"]]
        is_withheld = pd.MultiIndex.from_frame(table[list(withheld)]).isin(pd.MultiIndex.from_frame(withheld))
    table.loc[is_withheld, table.columns.intersection(["statistic", "p", "p_holm"])] = np.nan
    return table


def _whole_terms(result: Findings, table: pd.DataFrame) -> pd.DataFrame:
    table = table.drop(columns="p_clustered")
    for effects in result.model_effects:
        for hearing in result.whole_terms(effects):
            row = (table["model"] == effects.model.title) & (table["effect"] == hearing.claim.effect)
            test = hearing.claim.evidence
            numbers = [np.nan] * 3 if hearing.withheld else [test.df2, test.statistic, hearing.p]
            table.loc[row, ["df2", "statistic", "p"]] = numbers
    return table
