"""The one way in which any result is saved. Each kind of result only says what its files are."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic_core import to_json

from analysis.progress import counting, working
from analysis.report.folders import kinds_of_run_in, output_folder
from sim.support.errors import require_choice
from sim.support.writing import write_new_table

if TYPE_CHECKING:  # tables alone need neither matplotlib nor the writers of Word and Excel
    from analysis.figures.chart import Chart
    from analysis.report.paper import Paper

COMPARISON = "analyze"
# The kinds of run that have files of the same names, such as verdicts.csv, and so cannot share a folder.
ANALYSES = (COMPARISON, "anova", "model", "sequences", "strategies", "robustness", "pool")
RESULTS_FORMAT = 1
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Wanted:
    """What the user wants besides the tables."""

    report: bool = True  # with its figures, and the files for a paper
    archive: bool = False
    figure_formats: Sequence[str] = ()  # besides PNG and PDF
    one_column: bool = False


@dataclass
class Files:
    """All that one run writes. What the user does not want is left empty."""

    kind: str  # a run replaces only an earlier run of its kind
    inputs: list[str]  # files that must not be overwritten
    tables: Mapping[str, pd.DataFrame]  # each becomes NAME.csv
    summaries: Mapping[str, dict[str, Any]]  # each becomes NAME.json
    texts: Mapping[str, str] = field(default_factory=dict)  # by the whole name of the file
    charts: Mapping[str, Chart] = field(default_factory=dict)
    paper: Paper | None = None
    page: Callable[[Path], str] | None = None  # makes report.html, given the folder of figures
    archive: Callable[[Path], object] | None = None  # writes the archive into a folder


def folder_for(kind: str, out: Path) -> Path:
    """`out`, or a folder within it if it already holds the results of another kind of analysis."""
    there = [other for other in kinds_of_run_in(out) if other in ANALYSES]
    if not there or kind in there:
        return out
    own = folder_for(kind, out / kind)
    print(f"{out} keeps the results of another kind of analysis, so these go into {own}.")
    return own


def save(files: Files, out: Path, wanted: Wanted = Wanted()) -> Path:
    with working("Saving the results"), output_folder(out, files.kind, files.inputs) as folder:
        for name, table in counting(files.tables.items(), "Writing table"):
            write_new_table(table, folder / f"{name}.csv")
        for name, summary in files.summaries.items():
            write_json(summary, folder / f"{name}.json")
        for name, text in files.texts.items():
            (folder / name).write_text(text, "utf-8")
        if files.charts:
            _write_figures(files.charts, folder / "figures", wanted)
        if files.paper:
            files.paper.write(folder / "paper")
        if files.page:
            (folder / "report.html").write_text(files.page(folder / "figures"), "utf-8")
        if files.archive:
            files.archive(folder / "archive")
    return out


def _write_figures(charts: Mapping[str, Chart], folder: Path, wanted: Wanted) -> None:
    from analysis.figures.chart import FORMATS, USUAL_FORMATS
    from analysis.figures.style import ONE_COLUMN

    formats = list(dict.fromkeys([*USUAL_FORMATS, *wanted.figure_formats]))
    for format in formats:
        require_choice("format of figures", format, FORMATS)
    for name, chart in counting(charts.items(), "Drawing figure"):
        chart.save(folder, name, formats)
        if wanted.one_column:
            chart.save(folder / "one-column", name, formats, ONE_COLUMN)


def marked(tables: Mapping[str, pd.DataFrame], synthetic: bool) -> dict[str, pd.DataFrame]:
    """Each table of synthetic data says so in a column `source`."""
    return {name: table.assign(source="synthetic") if synthetic else table for name, table in tables.items()}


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
