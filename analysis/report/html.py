"""The report, and the pieces of it that notebooks show."""

import base64
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from analysis.games.findings import Findings
from analysis.report import tables, wording
from analysis.report.apa import sentences
from analysis.report.audit import files_table, rows_table, unfinished_lines
from analysis.report.methods import methods
from analysis.report.numbers import number


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else number(value)
    return str(value)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"wording": wording, "tables": tables, "unfinished_lines": unfinished_lines}
    environment.globals |= {
        "files_table": files_table,
        "rows_table": rows_table,
        "methods": methods,
        "apa_sentences": sentences,
    }
    environment.filters["cell"] = _cell
    return environment


def fragment(name: str, **arguments: Any) -> str:
    return str(getattr(_templates().get_template("fragments.html").module, f"{name}_fragment")(**arguments))


def report(result: Findings, captions: Mapping[str, str], folder: Path) -> str:
    """One page that needs no other file: the figures in `folder` are embedded."""
    figures = {
        name: {"caption": caption, "png": base64.b64encode((folder / f"{name}.png").read_bytes()).decode()}
        for name, caption in captions.items()
    }
    return _templates().get_template("report.html").render(result=result, figures=figures)
