"""Write the folder that `ttt analyze` leaves."""

import hashlib
import io
import json
import os
from pathlib import Path
from typing import Any

import pandas as pd

from analysis.comparing.plan import Plan
from analysis.comparing.verdicts import CONTRAST, SIMPLE_EFFECT
from analysis.forking import existing_objects_spared, meanwhile
from analysis.games.findings import Findings
from analysis.progress import counting, working
from analysis.report.audit import audit_json
from analysis.report.folders import output_folder
from analysis.report.overview import Truth
from analysis.report.sharing import KEY_FILE, Shared
from analysis.report.wording import answers, findings
from analysis.versions import versions
from sim.support.writing import write_csv, write_new_table

RESULTS_FORMAT = 1
LONGEST_INDENTED = 5000  # rows


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Unrounded, which `DataFrame.to_json` is not, and with null for what is not defined."""
    names = list(frame.columns)
    columns = [column.to_numpy(object, na_value=None).tolist() for _, column in frame.items()]
    return [dict(zip(names, row)) for row in zip(*columns)]


def write_json(data: dict[str, Any], path: Path) -> None:
    """Indented, except for long tables: Python indents ten times as slowly as it writes."""
    entries = []
    for key, value in data.items():
        indent = None if isinstance(value, list) and len(value) > LONGEST_INDENTED else 1
        text = json.dumps(value, indent=indent, ensure_ascii=False, allow_nan=False).replace("\n", "\n ")
        entries.append(f" {json.dumps(key)}: {text}")
    path.write_text("{\n" + ",\n".join(entries) + "\n}\n", "utf-8")


def _inputs(result: Findings) -> list[dict[str, str]]:
    if result.reading.audit.inputs:
        return Shared(result).audit.inputs
    text = io.BytesIO()
    write_csv([result.reading.log], text)
    return [{"file": "a DataFrame, hashed as our CSV", "sha256": hashlib.sha256(text.getvalue()).hexdigest()}]


def result_tables(result: Findings) -> dict[str, pd.DataFrame]:
    """By the name of each one's file."""
    data = {name: getattr(result, name) for name in ("verdicts", "tests", "participants", "hands", "attrition")}
    if result.unit != "participant":
        data["units"] = result.units
    if len(result.balance):
        data["balance"] = result.balance
    for name, attribute in (("anova", "table"), ("anova_classic", "classic"), ("cells", "cells")):
        data |= _stacked(name, "measure", {key: getattr(anova, attribute) for key, anova in result.anovas.items()})
    for name, test in (("contrasts", CONTRAST), ("simple_effects", SIMPLE_EFFECT)):
        data |= _stacked(name, "measure", {key: result.contrast_table(key, test) for key in result.anovas})
    for name in ("coefficients", "random_effects"):
        data |= _stacked(name, "model", {model.title: getattr(model, name) for model in result.models})
    if asked := [
        question.tests.assign(question=name) for name, question in result.questions.items() if question.measures
    ]:
        data["questions"] = pd.concat(asked, ignore_index=True)
    if result.synthetic:
        data = {name: frame.assign(source="synthetic") for name, frame in data.items()}
    return data


def _stacked(name: str, key: str, tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    filled = {label: table for label, table in tables.items() if len(table)}
    return {name: pd.concat(filled, names=[key]).reset_index(key).reset_index(drop=True)} if filled else {}


def _plan_beside(result: Findings, out: Path) -> Plan:
    """A plan names its file of people from its own folder."""
    if not (people := result.plan.people):
        return result.plan
    try:
        place = Path(os.path.relpath(Path(people).resolve(), out.resolve()))
    except ValueError:  # on another drive
        place = Path(people).resolve()
    return result.plan.model_copy(update={"people": place.as_posix()})


def save_result(
    result: Findings, out: Path, tables_only: bool, archive: bool = False, truth: Truth | None = None
) -> Path:
    with working("Computing the tables"):
        data = result_tables(result)
        with output_folder(out, "analyze", [entry["file"] for entry in result.reading.audit.inputs]) as folder:
            if tables_only:
                _write_tables(result, data, folder, out)
            else:
                with existing_objects_spared(), meanwhile(lambda: _write_tables_and_paper(result, data, folder, out)):
                    _write_report(result, folder, truth)
            if archive:
                from analysis.report.archive.writing import write_archive

                write_archive(result, folder, result_tables)
    return out


def _write_tables(result: Findings, data: dict[str, pd.DataFrame], folder: Path, out: Path) -> None:
    """Into `folder`, which will become `out`."""
    shared = Shared(result)
    summary = {
        "format": RESULTS_FORMAT,
        "game": result.game.name,
        "synthetic": result.synthetic,
        "seed": result.plan.seed,
        "settings": shared.plan.model_dump(),
        "reading": shared.reading_options,
        "rules": result.reading.rules,
        "versions": versions(),
        "inputs": _inputs(result),
        "answers": list(map(str, answers(result))),
        "findings": findings(result),
        "warnings": shared.warnings,
        "left_out": shared.left_out,
        "sharing": shared.note,
        "unfinished": records(result.unfinished),
        "flow": records(result.flow),
        **{name: records(frame) for name, frame in shared.tables(data).items()},
        "audit": audit_json(shared.audit),
    }
    for name, frame in counting(data.items(), "Writing table"):
        write_new_table(frame, folder / f"{name}.csv")
    write_new_table(shared.key, folder / KEY_FILE)
    write_json(summary, folder / "results.json")
    (folder / "plan-used.toml").write_text(
        _plan_beside(result, out).to_toml("Rerun with: ttt analyze LOG --plan THIS_FILE --out DIR"), "utf-8"
    )


def _write_tables_and_paper(result: Findings, data: dict[str, pd.DataFrame], folder: Path, out: Path) -> None:
    from analysis.report.paper import write_paper

    _write_tables(result, data, folder, out)
    write_paper(result, Shared(result).tables(data), folder / "paper")


def _write_report(result: Findings, folder: Path, truth: Truth | None) -> None:
    from analysis.figures.chart import saving_charts
    from analysis.figures.charts import report_charts
    from analysis.report.html import report_page, with_pictures

    charts = report_charts(result)
    with saving_charts(charts, folder / "figures"):
        page = report_page(result, {name: chart.caption for name, chart in charts.items()}, truth)
    (folder / "report.html").write_text(with_pictures(page, folder / "figures"), "utf-8")
