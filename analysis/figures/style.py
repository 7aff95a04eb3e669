"""The look that all figures share, and their layout at print size."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple

import matplotlib as mpl
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import SubplotSpec
from matplotlib.lines import Line2D

from analysis.groups import BLUE, RED

ONE_COLUMN, TWO_COLUMNS = 3.35, 7.0  # inches: 85 and 178 mm
INK, GREY = "#222222", "#777777"
SMALL = 6.5
FORMATS = ("png", "pdf", "svg")
_OTHER_COLOURS = ("#1b7f5c", "#e69f00", "#6a3d9a", "#56b4e9", "#555555", "#cc79a7")
_OTHER_MARKERS = "^DvPX<>ph*"
_DASHES = ("-", (0, (4, 1.5)), (0, (1, 1)), (0, (4, 1, 1, 1)))
_STYLE = {
    **sns.axes_style("ticks"),
    **dict.fromkeys(["font.size", "axes.labelsize", "axes.titlesize"], 8),
    **dict.fromkeys(["xtick.labelsize", "ytick.labelsize", "legend.fontsize"], 7),
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.6),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon", "axes.formatter.useoffset"], False),
    # It comes with matplotlib, so figures are alike everywhere. One face only: each costs 0.1 s a PDF to embed.
    "font.family": "DejaVu Sans",
    "lines.linewidth": 1.1,
    "pdf.fonttype": 42,
    "svg.fonttype": "path",
    "svg.hashsalt": "ttt",
}


class Look(NamedTuple):
    color: str
    marker: str
    linestyle: Any


def looks(groups: Sequence[str]) -> dict[str, Look]:
    """Groups differ in colour, lightness, shape and dash, so that grey print and colour-blind eyes lose nothing."""
    found, others = {}, 0
    for index, group in enumerate(groups):
        if group.casefold() in RED:
            found[group] = Look("#e4492f", "o", _DASHES[0])
        elif group.casefold() in BLUE:
            found[group] = Look("#0b4596", "s", _DASHES[1])
        else:
            found[group] = Look(_OTHER_COLOURS[others % 6], _OTHER_MARKERS[others % 10], _DASHES[index % 4])
            others += 1
    return found


def literal(text: str, width: int = 40, lines: int = 3) -> str:
    """A user's label, wrapped, and never read as mathematics."""
    wrapped = textwrap.wrap(text, width)
    if len(wrapped) > lines:  # long labels tend to differ at the end
        wrapped = [*wrapped[: lines - 1], "…" + text[1 - width :]]
    return "\n".join(wrapped).replace("$", r"\$")


@contextmanager
def styled() -> Iterator[None]:
    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def new_figure(width: float, height: float) -> Figure:
    """A figure that a notebook shows by itself."""
    import matplotlib.pyplot as plt

    return plt.figure(figsize=(width, height), dpi=150, layout="constrained")


def axes_for(ax: Axes | None, width: float = 4.2, height: float = 2.7) -> Axes:
    if ax is not None:
        return ax
    # Made outside `styled`, which on leaving would undo the settings by which a notebook shows figures.
    figure = new_figure(width, height)
    with styled():
        return figure.subplots()


def mark_synthetic(ax: Axes, synthetic: bool) -> None:
    """Label the figure once, however many panels it has."""
    figure = ax.get_figure(root=True)
    if synthetic and figure is not None and not figure.get_supxlabel():
        figure.supxlabel("synthetic data", x=0.995, ha="right", fontsize=SMALL, color=GREY)


def group_legend(ax: Axes, groups: Sequence[str], lines: bool = True, extra: Sequence[tuple[Any, str]] = ()) -> None:
    """Above the plot, where it covers no data."""
    handles = [
        Line2D([], [], color=look.color, marker=look.marker, markersize=3.5, linestyle=look.linestyle if lines else "")
        for look in looks(groups).values()
    ]
    labels = [literal(group, 24, 2) for group in groups] + [label for _, label in extra]
    columns = 4 if max(map(len, labels)) <= 8 else 1 if len(labels) < 5 else 2
    ax.legend(
        handles + [handle for handle, _ in extra],
        labels,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=columns,
        borderaxespad=0.1,
        borderpad=0.1,
        columnspacing=0.9,
        handletextpad=0.4,
        labelspacing=0.25,
        frameon=False,
        fontsize=7,
    )


def say_missing(ax: Axes, text: str) -> Axes:
    ax.text(0.5, 0.5, literal(text, 30, 20), ha="center", va="center", color=GREY, transform=ax.transAxes)
    ax.set_axis_off()
    return ax


Panel = Callable[..., Any]  # takes ax=


@dataclass
class Chart:
    """A figure of the report: panels, and how many stand side by side at two-column width."""

    caption: str
    panels: Sequence[Panel]
    across: int = 1
    height: float = 2.5  # of one panel

    def draw(self, width: float, figure: Figure | None = None) -> Figure:
        across = min(self.across, len(self.panels)) if width > ONE_COLUMN else 1
        down = -(-len(self.panels) // across)
        with styled():
            figure = figure or Figure(layout="constrained")
            figure.set_size_inches(width, min(self.height * down, 9.2))
            rows = figure.add_gridspec(down, 1)
            # Each row shares out the whole width, so a last row with fewer panels has wider ones.
            cells = [
                cell
                for row in range(down)
                for cell in _cells(rows[row], min(across, len(self.panels) - row * across), across == 1)
            ]
            for index, (panel, cell) in enumerate(zip(self.panels, cells)):
                ax = figure.add_subplot(cell)
                panel(ax=ax)
                if len(self.panels) > 1:
                    ax.annotate(
                        f"({ascii_lowercase[index % 26]})",
                        (0, 1),
                        (-28, 6),
                        "axes fraction",
                        "offset points",
                        fontsize=9,
                    )
        return figure

    def save(self, folder: Path, name: str) -> None:
        """``name.png``, ``.pdf`` and ``.svg`` at two-column width, and the same under ``one-column``."""
        for width, place in ((TWO_COLUMNS, folder), (ONE_COLUMN, folder / "one-column")):
            place.mkdir(parents=True, exist_ok=True)
            figure = self.draw(width)
            for format in FORMATS:
                undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}.get(format)
                with styled():
                    figure.savefig(place / f"{name}.{format}", dpi=300, metadata=undated)
                    figure.set_layout_engine(None)  # laid out once; the other formats reuse it


def _cells(row: SubplotSpec, count: int, stacked: bool) -> list[SubplotSpec]:
    grid = None if stacked else row.subgridspec(1, count, wspace=0.06)
    return [row] if grid is None else [grid[index] for index in range(count)]


def png(figure: Figure, dpi: int = 120) -> bytes:
    buffer = io.BytesIO()
    with styled():
        figure.savefig(buffer, format="png", dpi=dpi)
    return buffer.getvalue()
