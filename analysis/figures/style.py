"""The look that all figures share. Whatever the user has set in matplotlib or seaborn wins over it."""

import io
import textwrap
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from analysis.figures.captions import captioned
from analysis.figures.colours import GREY, Look, plain
from analysis.figures.fonts import supply_glyphs

ONE_COLUMN, TWO_COLUMNS = 3.35, 7.0  # inches: 85 and 178 mm
SMALL, LARGEST_IN_PRINT = 6.5, 10  # points
_SIZES = {"font.size": 8, "xtick.labelsize": 7, "ytick.labelsize": 7}
_LINES = {
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.6),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "axes.formatter.useoffset"], False),
    "lines.linewidth": 1.1,
}
_FILES = {"pdf.fonttype": 42, "ps.fonttype": 42, "svg.hashsalt": "ttt"}  # journals reject Type 3 fonts
_LETTER_WIDTH = 0.58  # of the font's size, on average


def _unless_set(settings: Mapping[str, Any]) -> dict[Any, Any]:
    theirs: Any = mpl.rcParams
    defaults: Any = mpl.rcParamsDefault
    return {key: value for key, value in settings.items() if theirs[key] == defaults[key]}


@contextmanager
def styled() -> Iterator[None]:
    sizes = _unless_set(_SIZES)
    with (
        mpl.rc_context(_unless_set(_LINES | _FILES) | (sizes if "font.size" in sizes else {})),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")  # `supply_glyphs` has said so, once
        yield


def unhinted() -> AbstractContextManager[None]:
    """Hinting fits letters to a screen's pixels. Without it, a print's text is as wide in a PNG as in a PDF."""
    return mpl.rc_context(_unless_set({"text.hinting": "none"}))


class JournalFigure(Figure):
    """Saves with its fonts embedded as TrueType."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with mpl.rc_context(_unless_set(_FILES)):
            super().savefig(*arguments, **options)


def new_figure(width: float, height: float) -> Figure:
    """A figure that a notebook shows by itself. It keeps a journal's width unless the user's font is a slide's."""
    import matplotlib.pyplot as plt

    font = mpl.rcParams["font.size"]
    scale = 1 if font <= LARGEST_IN_PRINT else font / _SIZES["font.size"]
    size = (width * scale, height * scale)
    return plt.figure(figsize=size, dpi=150 / scale, layout="constrained", FigureClass=JournalFigure)


def axes_for(ax: Axes | None, width: float = 4.2, height: float = 2.7) -> Axes:
    if ax is not None:
        return ax
    # Made outside `styled`, which on leaving would undo the settings by which a notebook shows figures.
    figure = new_figure(width, height)
    with styled():
        return figure.subplots()


def small(ax: Axes) -> float:
    """The size of legends and notes."""
    return float(ax.xaxis.label.get_fontsize()) * 7 / 8


def literal(text: str, width: int = 40) -> str:
    """A user's label, wrapped between words only."""
    return plain("\n".join(textwrap.wrap(text, width, break_long_words=False, break_on_hyphens=False)))


def _width(ax: Axes) -> float:
    """In points."""
    figure = ax.get_figure(root=True)
    return 72 * ax.get_position().width * (figure.get_figwidth() if figure else 3)


def name_ticks(ax: Axes, names: Sequence[Sequence[str]]) -> None:
    """A name in several parts under each place from 0: wrapped if each word fits, and else turned upright."""
    usual = ax.xaxis.majorTicks[0].label1
    size, angle = float(usual.get_fontsize()), usual.get_rotation()
    room = 0.85 * _width(ax) / len(names)
    letters = int(room / (_LETTER_WIDTH * size))
    if max(len(word) for parts in names for part in parts for word in part.split()) <= letters:
        labels = ["\n".join(literal(part, letters) for part in parts) for parts in names]
    else:
        lines = max(1, int(room / (1.25 * size)))
        labels = [" ".join(parts) for parts in names]
        labels = [literal(label, max(16, len(label) // lines + 8) if lines > 1 else 1000) for label in labels]
        size, angle = min(size, max(room, 4.5)), 90
    ax.set_xticks(range(len(names)), labels, rotation=angle, fontsize=size)


def mark_synthetic(ax: Axes, synthetic: bool) -> None:
    """Label the figure once, however many panels it has."""
    figure = ax.get_figure(root=True)
    if synthetic and figure is not None and not figure.get_supxlabel():
        figure.supxlabel("synthetic data", x=0.995, ha="right", fontsize=small(ax) * 0.93, color=GREY)


def legend_above(ax: Axes, entries: Sequence[tuple[Any, str]]) -> None:
    """Where it covers no data."""
    labels = [literal(label, 24) for _, label in entries]
    widest = max(len(line) for label in labels for line in label.split("\n"))
    ax.legend(
        [handle for handle, _ in entries],
        labels,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=max(1, int(_width(ax) / (small(ax) * (_LETTER_WIDTH * widest + 3.3)))),
        borderaxespad=0.1,
        borderpad=0.1,
        columnspacing=0.9,
        handletextpad=0.4,
        labelspacing=0.25,
        frameon=False,
        fontsize=small(ax),
    )


def group_legend(
    ax: Axes, looks: Mapping[str, Look], lines: bool = True, extra: Sequence[tuple[Any, str]] = ()
) -> None:
    handles = [Line2D([], [], markersize=3.5, **(look.line if lines else look.points)) for look in looks.values()]
    legend_above(ax, [*zip(handles, (look.name for look in looks.values())), *extra])


def finished(ax: Axes) -> Axes:
    supply_glyphs(ax)
    return ax


def say_missing(ax: Axes, text: str) -> Axes:
    size = ax.xaxis.label.get_fontsize()
    ax.text(0.5, 0.5, literal(text, 30), ha="center", va="center", color=GREY, size=size, transform=ax.transAxes)
    ax.set_axis_off()
    return finished(captioned(ax, text))


def png(figure: Figure, dpi: int = 120) -> bytes:
    buffer = io.BytesIO()
    with styled():
        figure.savefig(buffer, format="png", dpi=dpi)
    return buffer.getvalue()
