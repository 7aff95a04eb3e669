"""Write the archive. Its results are computed anew from its own files, so its script is known to give them."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

import jinja2
import numpy as np
import pandas as pd

from analysis.games.findings import Findings
from analysis.loading.options import Options
from analysis.loading.provenance import read_clean
from analysis.progress import counting
from analysis.report.archive.labelled import label_of, plain_names, write_labelled
from analysis.report.archive.r_columns import HandColumns
from analysis.report.archive.r_notation import r_value
from analysis.report.archive.r_script import r_facts
from analysis.report.sharing import Shared
from analysis.report.words import wording
from analysis.report.words.methods import methods
from analysis.versions import PACKAGE, versions
from sim.support.errors import InputError, quoted
from sim.support.writing import write_new_table

Tables = dict[str, pd.DataFrame]
_ROWS = {
    "log": "attempted action, or hand if only counts were recorded",
    "actions": "row of the log, with what a replay under the rules knows of it",
    "hands": "participant and hand",
    "people": "participant",
    "participants": "participant and group, with the measures over the compared hands",
}


def write_archive(result: Findings, archive: Path, tables_of: Callable[[Findings], Tables]) -> Options:
    """Returns the options with which its log is read."""
    for name in (name for name, definition in result.study.plan.define.items() if definition.in_python):
        raise InputError(
            f"The measure {quoted(name)} is a Python function, which an archive cannot hold. Compute it as a column "
            f"of the log, and define the measure with numerator=COLUMN."
        )
    shared = Shared(result)
    data, options = _shared_data(shared)
    for name in data:
        write_new_table(data[name], archive / "data" / f"{name}.csv")
    plan = shared.plan.model_copy(update={"people": "data/people.csv", "missing": None})
    reading = read_clean(archive / "data" / "log.csv", options, archive / "data" / "people.csv")
    again = Findings.of(reading, plan)
    _require_same_numbers(result, again)
    (archive / "plan.toml").write_text(plan.to_toml("The settings of the analysis. remake.py runs them."), "utf-8")
    for name, table in tables_of(again).items():
        write_new_table(reading.outward(table), archive / "results" / f"{name}.csv")

    columns = HandColumns(again.study)
    for_r = r_facts(again, columns)
    actions = reading.actions.drop(columns=["node", "group_original", *reading.people], errors="ignore")
    data |= {"actions": reading.outward(actions), "hands": columns.table}
    data["participants"] = reading.outward(again.study.persons)
    codebook = _write_data(again, data, columns.labels, archive / "data")
    facts = {"result": again, "left_out": shared.left_out, "codebook": codebook, "rows": _ROWS}
    facts |= {"mapping": options.model_dump(exclude_defaults=True), "versions": versions(), "package": PACKAGE}
    facts |= {"skipped": len(result.study.reading.audit.skipped_hands), **for_r}
    for name in ("README.md", "codebook.md", "remake.py", "refit.R"):
        (archive / name).write_text(render(name, facts), "utf-8")
    (archive / "versions.json").write_text(json.dumps(versions(), indent=1) + "\n", "utf-8")
    return options


def _shared_data(shared: Shared) -> tuple[Tables, Options]:
    reading, options, used = shared.result.study.reading, shared.result.study.reading.options, shared.columns
    log = reading.outward(shared.relabelled(reading.log.drop(columns=shared.left_out, errors="ignore")))
    owner = "participant" if "participant" in log else "pair"
    of_people = [name for name in reading.people if name not in shared.left_out]
    people = (
        log.drop_duplicates(owner)[[owner, *of_people]].reset_index(drop=True).rename(columns={owner: "participant"})
    )
    if not (log.groupby(owner)["group"].nunique() > 1).any():
        people.insert(1, "group", log.drop_duplicates(owner)["group"].to_numpy())
    # Where the plan calls one of our columns by the user's name, the log keeps it under both.
    columns = {ours: name for name, ours in used.items() if reading.renamed.get(name) == ours != name}
    if len(reading.without_moves):  # the attrition counts them
        absent = shared.relabelled(reading.without_moves).assign(actions_made=0)
        if reading.pairing:  # each stands for a pair
            absent["partner"] = absent["participant"]
        people = pd.concat([people, absent.drop(columns=[] if "sitting" in people else "sitting")], ignore_index=True)
    log = log.drop(columns=of_people).assign(**{name: log[ours] for ours, name in columns.items()})
    groups, phases = ({label: label for label in given.values()} for given in (options.groups, options.phases))
    decimal: Literal["."] | None = "." if options.decimal else None
    options = Options(
        columns=columns,
        decimal=decimal,
        groups=groups,
        phases=phases,
        real=options.real,
        rules=options.rules,
        times_from="action" if options.times_from else None,
    )
    return {"log": log, "people": people}, options


def _require_same_numbers(result: Findings, again: Findings) -> None:
    before, after = (found.verdicts[["estimate", "statistic", "p"]].to_numpy() for found in (result, again))
    # With neutral labels the people come in another order, and a mixed model's optimiser stops at another point.
    mixed = [model.title for model in result.models if model.formula.random]
    tolerance = np.where(result.verdicts[["model"]].isin(mixed), 1e-3, 1e-6)
    if before.shape != after.shape or not np.allclose(before, after, rtol=tolerance, equal_nan=True):
        raise InputError(
            "The archive's files would not give the same results, so nothing was written. Save the loaded log as CSV, "
            "analyse that, and please report this fault."
        )


def _write_data(
    result: Findings, data: Tables, labels: dict[str, str], folder: Path
) -> dict[str, list[dict[str, str]]]:
    """Returns each table's entries for the codebook."""
    measures = {name: f"{m.label}: {m.definition}" for name, m in result.study.game.measures.items()}
    codebook = {}
    for name in counting(_ROWS, "Archiving table"):
        table = data[name]
        if result.study.synthetic and "source" not in table and name != "people":  # whose columns are joined to the log
            table = table.assign(source="synthetic")
        known = {column: label_of(column, measures if name == "participants" else labels) for column in table}
        write_new_table(table, folder / f"{name}.csv")
        write_labelled(table, known, f"{name}{' (synthetic)' if result.study.synthetic else ''}", folder / name)
        plain = plain_names(table)
        codebook[name] = [
            {"name": column, "plain": plain[column], "label": known[column], "values": _values(table[column])}
            for column in table
        ]
    return codebook


def _values(column: pd.Series) -> str:
    distinct = column.dropna().unique()
    if not len(distinct):
        return "always empty"
    if pd.api.types.is_bool_dtype(column):
        return "true or false"
    if pd.api.types.is_numeric_dtype(column):
        return f"{distinct.min():.4g} to {distinct.max():.4g}"
    return ", ".join(sorted(map(str, distinct))) if len(distinct) <= 12 else f"{len(distinct):,} different"


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(str(text).split()))


def render(name: str, facts: dict[str, Any]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"md": _markdown, "r": r_value, "python": repr}
    return environment.get_template(f"{name}.jinja").render(wording=wording, methods=methods, **facts)
