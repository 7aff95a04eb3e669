"""A figure of the report: its panels, laid out at print size, and its files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.layout_engine import ConstrainedLayoutEngine

from analysis.figures.style import ONE_COLUMN, TWO_COLUMNS, JournalFigure, small, styled, unhinted

Panel = Callable[..., Any]  # takes ax=
# Each format, with the metadata that leaves out the date, so that equal results give equal files.
FORMATS: dict[str, Any] = {"png": None, "pdf": {"CreationDate": None}, "svg": {"Date": None}, "eps": None, "tiff": None}
USUAL_FORMATS = ("png", "pdf")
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

    def save(self, folder: Path, name: str, formats: Sequence[str] = USUAL_FORMATS, width: float = TWO_COLUMNS) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        with styled(), unhinted():
            figure = self.draw(width)
            # Laid out once. With an engine of its own, each format would draw the figure twice.
            ConstrainedLayoutEngine().execute(figure)
            figure.set_layout_engine(None)
            for format in formats:
                figure.savefig(folder / f"{name}.{format}", dpi=DPI, metadata=FORMATS[format])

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


def _cells(row: SubplotSpec, count: int, stacked: bool) -> list[SubplotSpec]:
    grid = None if stacked else row.subgridspec(1, count, wspace=0.06)
    return [row] if grid is None else [grid[index] for index in range(count)]
