"""The figures that every game's report has, among them the multi-panel one for a journal."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from analysis.figures.groups import difference, learning_curve
from analysis.figures.style import TWO_COLUMNS, Chart, new_figure
from sim.errors import InputError

if TYPE_CHECKING:
    from analysis.comparison import Result

DIFFERENCE_CAPTION = (
    "Each point is a {unit}, each bar a group's mean, and each diamond a difference with its 95% interval."
)
CURVE_CAPTION = "Bands are 95% intervals over {unit}s."


def _computed(result: Result) -> list[str]:
    return [name for name in result.game.primary if result.units[name].notna().any()] or result.game.primary[:1]


def _main_chart(result: Result) -> Chart:
    names = _computed(result)[:3]
    caption = (
        f"The primary measures over the compared hands, then moves hand by hand. {DIFFERENCE_CAPTION} {CURVE_CAPTION}"
    )
    panels = [*(partial(difference, result, name) for name in names), partial(learning_curve, result, "moves")]
    return Chart(
        caption.format(unit=result.game.unit), panels, max(len(names), 2) if len(result.groups) == 2 else 2, 2.4
    )


def main_figure(result: Result, ax: Sequence[Axes] | None = None) -> list[Axes]:
    """The primary measures and the learning curve of moves. `ax` has axes for each of these: usually four."""
    chart = _main_chart(result)
    if ax is None:
        return chart.draw(TWO_COLUMNS, new_figure(TWO_COLUMNS, 5)).axes
    axes = list(getattr(ax, "flat", [ax] if isinstance(ax, Axes) else ax))
    if len(axes) != len(chart.panels):
        raise InputError(f"The main figure has {len(chart.panels)} panels, but ax has {len(axes)}. Give one for each.")
    return [panel(ax=own) for panel, own in zip(chart.panels, axes)]


def report_charts(result: Result) -> dict[str, Chart]:
    charts = {"main": _main_chart(result)}
    for name in _computed(result):
        caption = f"{result.game.measures[name].label}. {DIFFERENCE_CAPTION.format(unit=result.game.unit)}"
        charts[name] = Chart(caption, [partial(difference, result, name)], height=2.8)
    return charts | result.game.charts(result)
