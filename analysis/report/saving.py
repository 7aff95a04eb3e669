"""Write the folder that `ttt analyze` leaves."""

import hashlib
import io
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic_core import to_json

from analysis.comparing.labels import CONTRAST, SIMPLE_EFFECT
from analysis.comparing.study.plan import Plan
from analysis.games.findings import Findings
from analysis.progress import counting, working
from analysis.report.folders import output_folder
from analysis.report.sharing import KEY_FILE, Shared
from analysis.report.tables.model_effects import shown_effects
from analysis.report.tables.overview import Truth
from analysis.report.words.audit import audit_json
from analysis.report.words.wording import answers, findings
from analysis.versions import versions
from sim.support.errors import require_choice
from sim.support.writing import write_csv, write_new_table

RESULTS_FORMAT = 1
_ROWS_AT_ONCE = 10_000


def records(frame: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Unrounded, which `DataFrame.to_json` is not, and with null for what is not defined."""
    names = list(frame.columns)
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        rows = frame.iloc[start : start + _ROWS_AT_ONCE]
        columns = [column.to_numpy(object, na_value=None).tolist() for _, column in rows.items()]
        yield from (dict(zip(names, row)) for row in zip(*columns))


def write_json(data: dict[str, Any], path: Path) -> None:
    """A DataFrame becomes its records, and only when its turn comes."""
    path.write_bytes(to_json(data, indent=1, inf_nan_mode="null", fallback=records))


def _inputs(result: Findings) -> list[dict[str, str]]:
    if result.study.reading.audit.inputs:
        return Shared(result).audit.inputs
    text = io.BytesIO()
    write_csv([result.study.reading.log], text)
    return [{"file": "a DataFrame, hashed as our CSV", "sha256": hashlib.sha256(text.getvalue()).hexdigest()}]


def result_tables(result: Findings) -> dict[str, pd.DataFrame]:
    """By the name of each one's file."""
    data = {"verdicts": result.verdicts, "tests": result.tests}
    data |= {
        "participants": result.study.participants,
        "hands": result.study.hands,
        "attrition": result.study.attrition,
    }
    if result.study.unit != "participant" or result.units is not result.study.units:
        data["units"] = result.units
    if len(result.study.balance):
        data["balance"] = result.study.balance
    for name, attribute in (("anova", "table"), ("anova_classic", "classic"), ("cells", "cells")):
        data |= _stacked(name, "measure", {key: getattr(anova, attribute) for key, anova in result.anovas.items()})
    for name, test in (("contrasts", CONTRAST), ("simple_effects", SIMPLE_EFFECT)):
        data |= _stacked(name, "measure", {key: result.contrast_table(key, test) for key in result.anovas})
    for name in ("coefficients", "random_effects"):
        data |= _stacked(name, "model", {model.title: getattr(model, name) for model in result.models})
    for effects in result.model_effects:
        for name, table in shown_effects(result, effects).items():
            titled = _stacked(name, "model", {effects.model.title: table})
            data |= {name: pd.concat([data.get(name), *titled.values()], ignore_index=True)} if titled else {}
    if result.study.selection.exclusions:
        data["flow"] = result.study.flow
    if asked := [
        question.tests.assign(question=name) for name, question in result.questions.items() if question.measures
    ]:
        data["questions"] = pd.concat(asked, ignore_index=True)
    data |= {name: table for part in result.parts.values() for name, table in part.tables.items()}
    if result.study.synthetic:
        data = {name: frame.assign(source="synthetic") for name, frame in data.items()}
    return data


def _stacked(name: str, key: str, tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    filled = {label: table for label, table in tables.items() if len(table)}
    return {name: pd.concat(filled, names=[key]).reset_index(key).reset_index(drop=True)} if filled else {}


def _plan_beside(result: Findings, out: Path) -> Plan:
    """A plan names its file of people from its own folder."""
    if not (people := result.study.plan.people):
        return result.study.plan
    try:
        place = Path(os.path.relpath(Path(people).resolve(), out.resolve()))
    except ValueError:  # on another drive
        place = Path(people).resolve()
    return result.study.plan.model_copy(update={"people": place.as_posix()})


@dataclass(frozen=True)
class Wanted:
    """What is written besides the tables."""

    report: bool = True  # with its figures, and the files for a paper
    archive: bool = False
    figure_formats: Sequence[str] = ()  # besides PNG and PDF
    one_column: bool = False


def save_result(result: Findings, out: Path, wanted: Wanted, truth: Truth | None = None) -> Path:
    inputs = [entry["file"] for entry in result.study.reading.audit.inputs]
    with working("Saving the results"), output_folder(out, "analyze", inputs) as folder:
        data = result_tables(result)
        _write_tables(result, data, folder, out)
        if wanted.report:
            _write_report(result, data, folder, wanted, truth)
        if wanted.archive:
            from analysis.report.archive.writing import write_archive

            write_archive(result, folder / "archive", result_tables)
    return out


def _write_tables(result: Findings, data: dict[str, pd.DataFrame], folder: Path, out: Path) -> None:
    """Into `folder`, which will become `out`."""
    shared = Shared(result)
    summary = {
        "format": RESULTS_FORMAT,
        "game": result.study.game.name,
        "synthetic": result.study.synthetic,
        "seed": result.study.plan.seed,
        "settings": shared.plan.model_dump(),
        "reading": shared.reading_options,
        "rules": result.study.reading.rules,
        "versions": versions(),
        "inputs": _inputs(result),
        "answers": list(map(str, answers(result))),
        "findings": findings(result),
        "warnings": shared.warnings,
        "left_out": shared.left_out,
        "sharing": shared.note,
        "unfinished": result.study.unfinished,
        "flow": result.study.flow,
        **shared.tables(data),
        "audit": audit_json(shared.audit),
    }
    for name, frame in counting(data.items(), "Writing table"):
        write_new_table(frame, folder / f"{name}.csv")
    write_new_table(shared.key, folder / KEY_FILE)
    write_json(summary, folder / "results.json")
    (folder / "plan-used.toml").write_text(
        _plan_beside(result, out).to_toml("Rerun with: ttt analyze LOG --plan THIS_FILE --out DIR"), "utf-8"
    )


def _write_report(
    result: Findings, data: dict[str, pd.DataFrame], folder: Path, wanted: Wanted, truth: Truth | None
) -> None:
    from analysis.figures.chart import FORMATS, USUAL_FORMATS
    from analysis.figures.charts import report_charts
    from analysis.figures.style import ONE_COLUMN
    from analysis.report.html import report_page
    from analysis.report.paper import write_paper

    charts, formats = report_charts(result), list(dict.fromkeys([*USUAL_FORMATS, *wanted.figure_formats]))
    for format in formats:
        require_choice("format of figures", format, FORMATS)
    for name, chart in counting(charts.items(), "Drawing figure"):
        chart.save(folder / "figures", name, formats)
        if wanted.one_column:
            chart.save(folder / "figures" / "one-column", name, formats, ONE_COLUMN)
    write_paper(result, Shared(result).tables(data), folder / "paper")
    captions = {name: chart.caption for name, chart in charts.items()}
    (folder / "report.html").write_text(report_page(result, captions, folder / "figures", truth), "utf-8")
