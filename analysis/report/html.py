"""The report, and the pieces of it that notebooks show."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import pandas as pd

from analysis.loading.audit import unfinished_lines
from analysis.report import tables, wording

if TYPE_CHECKING:
    from analysis.comparison import Result
    from analysis.figures.style import Chart


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else wording.number(value)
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
    environment.filters["cell"] = _cell
    return environment


def fragment(name: str, **arguments: Any) -> str:
    return str(getattr(_templates().get_template("parts.html").module, f"{name}_part")(**arguments))


def report(result: Result, charts: Mapping[str, Chart], folder: Path) -> str:
    """One page that needs no other file: the figures in `folder` are embedded."""
    figures = {
        name: {"caption": chart.caption, "png": base64.b64encode((folder / f"{name}.png").read_bytes()).decode()}
        for name, chart in charts.items()
    }
    return _templates().get_template("report.html").render(result=result, figures=figures)
