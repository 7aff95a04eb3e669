"""A figure of the report: its panels, laid out at print size, and its files."""

import multiprocessing
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.layout_engine import ConstrainedLayoutEngine

from analysis.figures.drawn_once import DrawnOnce
from analysis.figures.fonts import small_default_font, use_where_it_fits
from analysis.figures.png_file import save_png
from analysis.figures.style import ONE_COLUMN, TWO_COLUMNS, JournalFigure, small, styled, unhinted
from analysis.forking import cores_to_fork_on, existing_objects_spared
from analysis.progress import counting

Panel = Callable[..., Any]  # takes ax=
FOLDERS = {TWO_COLUMNS: ".", ONE_COLUMN: "one-column"}
PAGE_HEIGHT = 9.2
DPI = 300


@dataclass
class Chart:
    caption: str
    panels: Sequence[Panel]
    across: int = 1  # at two-column width
    height: float = 2.5  # of one panel
    for_labels: float = 0  # more height for each panel, where long names stand upright

    def draw(self, width: float, figure: Figure | None = None) -> Figure:
        scale = figure.get_figwidth() / width if figure else 1
        with styled():
            figure = figure or JournalFigure(layout="constrained")
            self._draw_panels(figure, self._arrange(figure, width, scale))
        return figure

    def save(self, folder: Path, name: str, font: Path | None = None) -> None:
        """``name.png``, ``.pdf`` and ``.svg`` at two-column width, and the same under ``one-column``."""
        with styled():
            figure = DrawnOnce()
            for width, place in FOLDERS.items():
                if len(figure.axes) == len(self.panels):
                    for ax, cell in zip(figure.axes, self._arrange(figure, width)):
                        ax.set_subplotspec(cell)
                    figure.refit()
                else:  # at first; and again if a panel has added axes, such as a colour bar, which would not move
                    figure = DrawnOnce(layout="constrained")
                    self._draw_panels(figure, self._arrange(figure, width))
                _save_files(figure, folder / place, name, font)

    def _arrange(self, figure: Figure, width: float, scale: float = 1) -> list[SubplotSpec]:
        """Size the figure, and give each panel's place."""
        across = min(self.across, len(self.panels)) if width > ONE_COLUMN else 1
        down = -(-len(self.panels) // across)
        figure.set_size_inches(scale * width, scale * (min(self.height * down, PAGE_HEIGHT) + self.for_labels * down))
        rows = figure.add_gridspec(down, 1)
        # Each row shares out the whole width, so a last row with fewer panels has wider ones.
        return [
            cell
            for row in range(down)
            for cell in _cells(rows[row], min(across, len(self.panels) - row * across), across == 1)
        ]

    def _draw_panels(self, figure: Figure, cells: Sequence[SubplotSpec]) -> None:
        for index, (panel, cell) in enumerate(zip(self.panels, cells)):
            ax = figure.add_subplot(cell)
            panel(ax=ax)
            if len(self.panels) > 1:
                letter = f"({ascii_lowercase[index % 26]})"
                ax.annotate(letter, (0, 1), (-28, 6), "axes fraction", "offset points", fontsize=small(ax) * 9 / 7)


def _save_files(figure: Figure, folder: Path, name: str, font: Path | None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with unhinted():
        if font:
            use_where_it_fits(font, figure)
        # Laid out once and without drawing. With an engine of its own, each format would draw the figure twice.
        ConstrainedLayoutEngine().execute(figure)
        figure.set_layout_engine(None)
        # Without a date, so that equal results give equal files.
        figure.savefig(folder / f"{name}.svg", dpi=DPI, metadata={"Date": None})
        figure.savefig(folder / f"{name}.pdf", dpi=DPI, metadata={"CreationDate": None})
        save_png(figure, folder / f"{name}.png", DPI)


def _cells(row: SubplotSpec, count: int, stacked: bool) -> list[SubplotSpec]:
    grid = None if stacked else row.subgridspec(1, count, wspace=0.06)
    return [row] if grid is None else [grid[index] for index in range(count)]


_forked: dict[str, Chart] = {}  # charts hold functions and cannot be sent to a worker, which inherits them instead


def _save_forked(folder: Path, name: str, font: Path) -> list[str]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        _forked[name].save(folder, name, font)
    return [str(warning.message) for warning in caught]


@contextmanager
def saving_charts(charts: Mapping[str, Chart], folder: Path) -> Iterator[None]:
    """Their files are there when the block ends. Where other cores can draw them, they do so meanwhile."""
    with small_default_font() as font, existing_objects_spared():
        if (workers := cores_to_fork_on()) < 2:
            yield
            for name, chart in counting(charts.items(), "Drawing figure"):
                chart.save(folder, name, font=font)
            return
        _forked.update(charts)
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"))
        try:
            longest_first = sorted(charts, key=lambda name: -len(charts[name].panels))
            jobs = [pool.submit(_save_forked, folder, name, font) for name in longest_first]
            yield
            said = [message for job in counting(jobs, "Drawing figure") for message in job.result()]
        finally:
            pool.shutdown(cancel_futures=True)
            _forked.clear()
    for message in dict.fromkeys(said):
        warnings.warn(message, stacklevel=1)
