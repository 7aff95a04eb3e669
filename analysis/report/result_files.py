"""The files of a comparison, an ANOVA, a model or any other analysis of one log."""

import hashlib
import io
import os
from functools import partial
from pathlib import Path
from typing import Any

from analysis.comparing.study.plan import Plan
from analysis.games.findings import Findings
from analysis.report.saving import COMPARISON, RESULTS_FORMAT, Files, Wanted, folder_for, marked, save
from analysis.report.sharing import KEY_FILE, Shared
from analysis.report.tables.data_tables import Tables, data_tables
from analysis.report.tables.overview import Truth
from analysis.report.words.audit import audit_json
from analysis.report.words.wording import answers, findings
from analysis.versions import versions
from sim.support.writing import write_csv

KEY_TABLE = KEY_FILE.removesuffix(".csv")


def save_result(result: Findings, out: Path, wanted: Wanted, truth: Truth | None = None) -> Path:
    kind = result.study.plan.kind or COMPARISON
    out = folder_for(kind, out)
    shared, tables = Shared(result), result_tables(result)
    shared_tables = shared.tables(tables)
    files = Files(
        kind,
        input_files(result),
        tables | _own_tables(result, shared),
        {"results": _summary(result, shared, shared_tables)},
        {"plan-used.toml": _plan_beside(result, out).to_toml("Rerun with: ttt analyze LOG --plan THIS_FILE --out DIR")},
    )
    if wanted.report:
        _add_report(files, result, shared, shared_tables, truth)
    if wanted.archive:
        from analysis.report.archive.writing import write_archive

        files.archive = lambda folder: write_archive(result, folder, result_tables)
    return save(files, out, wanted)


def result_tables(result: Findings) -> Tables:
    return marked(data_tables(result), result.study.synthetic)


def _own_tables(result: Findings, shared: Shared) -> Tables:
    """Those that only the researcher gets: the key, and the hands with those of the people who are withheld."""
    hands = marked({"hands": result.study.everyone.hands}, result.study.synthetic)
    return hands | {KEY_TABLE: shared.key}


def input_files(result: Findings) -> list[str]:
    return [entry["file"] for entry in result.study.reading.audit.inputs]


def how_it_was_made(result: Findings, shared: Shared) -> dict[str, Any]:
    """The settings and the input of one analysis, for results.json."""
    study, inputs = result.study, shared.audit.inputs
    if not inputs:
        text = io.BytesIO()
        write_csv([study.everyone.reading.recorded_log], text)
        inputs = [{"file": "a DataFrame, hashed as our CSV", "sha256": hashlib.sha256(text.getvalue()).hexdigest()}]
    return {
        "seed": study.plan.seed,
        "settings": shared.plan.model_dump(),
        "reading": shared.reading_options,
        "rules": study.reading.rules,
        "inputs": inputs,
    }


def _summary(result: Findings, shared: Shared, shared_tables: Tables) -> dict[str, Any]:
    return {
        "format": RESULTS_FORMAT,
        "game": result.study.game.name,
        "synthetic": result.study.synthetic,
        **how_it_was_made(result, shared),
        "versions": versions(),
        "answers": [str(answer) for answer in answers(result)],
        "findings": findings(result),
        "warnings": shared.warnings,
        "left_out": shared.left_out,
        "sharing": shared.note,
        "unfinished": result.study.unfinished,
        "flow": result.study.flow,
        **shared_tables,
        "audit": audit_json(shared.audit),
    }


def _plan_beside(result: Findings, out: Path) -> Plan:
    """A plan names its file of people from its own folder."""
    plan = result.study.own_plan
    if not plan.people:
        return plan
    try:
        place = Path(os.path.relpath(Path(plan.people).resolve(), out.resolve()))
    except ValueError:  # on another drive
        place = Path(plan.people).resolve()
    return plan.model_copy(update={"people": place.as_posix()})


def _add_report(files: Files, result: Findings, shared: Shared, shared_tables: Tables, truth: Truth | None) -> None:
    # These bring matplotlib and the writers of Word and Excel, which the tables alone do not need.
    from analysis.figures.charts import report_charts
    from analysis.report.html import report_page
    from analysis.report.paper import Paper
    from analysis.report.tables.decided_tables import decided_tables
    from analysis.report.tables.paper_tables import for_print, paper_tables
    from analysis.report.words.methods import methods
    from analysis.report.words.results_section import results_section

    files.charts = report_charts(result)
    files.page = partial(report_page, result, files.charts, truth=truth)
    notes = [f"Warning: {text}" for text in shared.warnings] + [shared.note]
    files.paper = Paper(
        methods(result),
        [for_print(table) for table in paper_tables(result).values()],
        results_section(result) | {"Notes": notes},
        decided_tables(result, shared_tables),
        result.study.synthetic,
    )
