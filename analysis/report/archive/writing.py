"""Write the archive. Its results are computed anew from its own files, so its script is known to give them."""

import json
import re
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from analysis.comparing.study.study import Study
from analysis.games.findings import Findings, TestedHypothesis
from analysis.loading.options import Options
from analysis.loading.provenance import read_clean
from analysis.progress import counting
from analysis.report.allowed import Allowed
from analysis.report.archive.data import archived_data
from analysis.report.archive.labelled import label_of, plain_names, write_labelled
from analysis.report.archive.r_columns import HandColumns
from analysis.report.archive.r_notation import r_value
from analysis.report.archive.r_script import r_facts
from analysis.report.saving import marked
from analysis.report.sharing import Shared
from analysis.report.words import wording
from analysis.report.words.methods import methods
from analysis.versions import PACKAGE, versions
from sim.support.errors import InputError, quoted
from sim.support.writing import write_new_table

Tables = dict[str, pd.DataFrame]


def write_archive(result: Findings, archive: Path, tables_of: Callable[[Findings], Tables]) -> Options:
    """Write the folder `archive`, and return the options with which its log is read."""
    _require_no_functions(result)
    shared = Shared(result)
    log, people, options = archived_data(shared)
    write_new_table(log, archive / "data" / "log.csv")
    write_new_table(people, archive / "data" / "people.csv")
    plan = shared.plan.model_copy(update={"people": "data/people.csv", "missing": None})
    (archive / "plan.toml").write_text(plan.to_toml("The settings of the analysis. remake.py runs them."), "utf-8")

    # All else comes from those files. They have neutral labels, and no column of the user's that may not be shared.
    reading = read_clean(archive / "data" / "log.csv", options, archive / "data" / "people.csv")
    again = Findings.of(reading, plan)
    _require_same_numbers(result, again)
    allowed = Allowed(again.study, {*shared.allowed.theirs, *reading.people})
    for name, table in tables_of(again).items():
        write_new_table(allowed.table(name, table), archive / "results" / f"{name}.csv")

    columns = HandColumns(again.study, allowed.table("hands", again.study.hands))
    for_r = r_facts(again, columns)
    data = {
        "log": log,
        "actions": allowed.actions(reading.recorded_actions),
        "hands": columns.table,
        "people": people,
        "participants": allowed.table("participants", again.study.participants),
    }
    facts = {
        "result": again,
        "left_out": shared.left_out,
        "withheld": plan.withheld,
        "codebook": _write_data(again, data, columns.labels, archive / "data"),
        "rows": _rows(again.study),
        "mapping": options.model_dump(exclude_defaults=True),
        "versions": versions(),
        "package": PACKAGE,
        "skipped": len(result.study.reading.audit.skipped_hands),
        **for_r,
    }
    for name in ("README.md", "codebook.md", "remake.py", "refit.R"):
        (archive / name).write_text(render(name, facts), "utf-8")
    for number, one in enumerate(again.hypotheses, 1):
        _write_refit_of(one, allowed.theirs, archive / "hypotheses" / str(number))
    (archive / "versions.json").write_text(json.dumps(versions(), indent=1) + "\n", "utf-8")
    return options


def _write_refit_of(hypothesis: TestedHypothesis, theirs: Collection[str], folder: Path) -> None:
    """What R needs to refit one hypothesis's two-sided test: its hands, our numbers, and the script."""
    result = Findings.of_study(replace(hypothesis.study, one_sided=False))
    allowed = Allowed(result.study, theirs)
    columns = HandColumns(result.study, allowed.table("hands", result.study.hands))
    script = render("refit.R", {"result": result, **r_facts(result, columns)})
    tables = marked({"data/hands": columns.table, "results/verdicts": result.verdicts}, result.study.synthetic)
    for name, table in tables.items():
        write_new_table(table, folder / f"{name}.csv")
    (folder / "refit.R").write_text(script, "utf-8")


def _require_no_functions(result: Findings) -> None:
    for name, definition in result.study.plan.define.items():
        if definition.in_python:
            raise InputError(
                f"The measure {quoted(name)} is a Python function, which an archive cannot hold. Compute it as a "
                "column of the log, and define the measure with numerator=COLUMN."
            )
    for name in result.study.plan.strategies or ():
        if name in result.study.functions:
            raise InputError(
                f"The strategy {quoted(name)} is a Python class, which an archive cannot hold. Save without an "
                "archive, and publish your code beside the report."
            )


def _rows(study: Study) -> dict[str, str]:
    """For each table of the archive's data, the words that follow "a row for each"."""
    person = study.participant_parts.key
    is_of_members = person != study.owner
    return {
        "log": "attempted action, or hand if only counts were recorded",
        "actions": "row of the log, with what a replay under the rules knows of it",
        "hands": f"{study.owner} and hand",
        "people": person,
        "participants": (
            "participant, with their own play in the compared hands"
            if is_of_members
            else f"{person} and group, with the measures over the compared hands"
        ),
    }


def _require_same_numbers(result: Findings, again: Findings) -> None:
    before, after = (found.verdicts[["estimate", "statistic", "p"]].to_numpy() for found in (result, again))
    # With neutral labels the people come in another order, and a mixed model's optimiser stops at another point.
    mixed = [model.title for one in result.analyses for model in one.models if model.formula.random]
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
    for name, table in counting(data.items(), "Archiving table"):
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
