"""The report, and the pieces of it that notebooks show."""

import base64
import re
from collections.abc import Mapping
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from analysis.games.findings import Findings
from analysis.games.target_the_two.routes import routes_explained
from analysis.report.sharing import Shared
from analysis.report.tables import overview, quality
from analysis.report.tables import paper_tables as tables
from analysis.report.words import pooling, questions, wording
from analysis.report.words.audit import files_table, rows_table, unfinished_lines
from analysis.report.words.methods import methods
from analysis.report.words.numbers import number
from analysis.report.words.parts import of_parts
from analysis.report.words.results_section import results_section
from analysis.report.words.what_was_compared import compared_scope, scope

if TYPE_CHECKING:  # tables alone need no matplotlib
    from analysis.figures.chart import Chart

_DPI_FOR_A_PHONE = 220
_NUMBERS = re.compile(r"([-−<>\d.,%\s\[\]()]|e[+−]\d)*")


def _cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else number(value, 3 if abs(value) < 1 else 2)
    return str(value)


def _numeric_columns(frame: pd.DataFrame) -> list[bool]:
    """Those that are set flush right."""
    texts = ([_cell(value) for value in frame.iloc[:300, at]] for at in range(frame.shape[1]))
    return [any(cells) and all(_NUMBERS.fullmatch(cell) for cell in cells) for cells in texts]


@cache
def _templates() -> Any:
    import jinja2  # tables alone need no page

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "wording": wording,
        "scope": scope,
        "compared_scope": compared_scope,
        "questions": questions,
        "tables": tables,
        "overview": overview,
        "pooling": pooling,
        "quality": quality,
        "of_parts": of_parts,
        "unfinished_lines": unfinished_lines,
    }
    environment.globals |= {
        "files_table": files_table,
        "rows_table": rows_table,
        "methods": methods,
        "results_section": results_section,
    }
    environment.filters |= {"cell": _cell, "numeric_columns": _numeric_columns}
    return environment


def fragment(name: str, **arguments: Any) -> str:
    return str(getattr(_templates().get_template("fragments.html").module, f"{name}_fragment")(**arguments))


def page(template: str, **facts: Any) -> str:
    return _templates().get_template(template).render(**facts)


def embedded_picture(figures: Path, name: str) -> str:
    """As the address of an image, so that the page needs no other file."""
    return _address_of((figures / f"{name}.png").read_bytes())


def _address_of(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()


def report_page(result: Findings, charts: Mapping[str, "Chart"], figures: Path, truth: overview.Truth | None) -> str:
    from analysis.figures.style import ONE_COLUMN, png

    def for_a_phone(name: str) -> str:
        return _address_of(png(charts[name].draw(ONE_COLUMN), _DPI_FOR_A_PHONE))

    return page(
        "report.html",
        result=result,
        shared=Shared(result),
        captions={name: chart.caption for name, chart in charts.items()},
        for_a_phone=for_a_phone,
        picture=partial(embedded_picture, figures),
        truth=truth,
        routes_explained=routes_explained,
    )
