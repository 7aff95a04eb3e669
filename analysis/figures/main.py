"""The figures that every game's report has, among them the multi-panel one for a journal."""

from collections.abc import Callable, Sequence
from functools import partial

from matplotlib.axes import Axes

from analysis.figures import reviewing, routines
from analysis.figures.chart import Chart
from analysis.figures.colours import (
    Labels,
    Order,
    Palette,
)
from analysis.figures.curves import learning_curve
from analysis.figures.effects import anova_chart, model_chart
from analysis.figures.groups import difference, room_for_names
from analysis.figures.style import (
    TWO_COLUMNS,
    new_figure,
)
from analysis.games.findings import Findings
from sim.support.errors import InputError

PART_CHARTS: dict[str, Callable[[Findings], Chart]] = {
    "sequences": routines.sequences_chart,
    "strategies": routines.strategies_chart,
    "robustness": lambda result: Chart(
        "Each specification's difference with its 95% interval, above the choices that made it.",
        [partial(reviewing.specification_curve, result)],
        height=reviewing.curve_height(result),
    ),
}


def computed_primary(result: Findings) -> list[str]:
    return [
        name for name in result.study.game.primary if result.study.units[name].notna().any()
    ] or result.study.game.primary[:1]


def difference_caption(result: Findings) -> str:
    marks = "; diamonds, differences" if result.pairs.has_pairs else ""
    caption = f"Points are {result.study.units_in_words}; bars, means{marks}. Intervals are 95%."
    if result.units is not result.study.units:
        caption += " Values are those on which the verdicts rest, after any filling in or adjustment."
    return caption


def main_chart(result: Findings) -> Chart:
    if result.study.plan.only in result.parts:
        return PART_CHARTS[result.study.plan.only](result)
    if not result.study.plan.compares_groups:
        return anova_chart(result) if result.anovas else model_chart(result)
    names = computed_primary(result)[:3]
    lead = "The first three primary measures. " if len(computed_primary(result)) > 3 else ""
    panels = [*(partial(difference, result, name) for name in names), partial(learning_curve, result, "moves")]
    across = {1: 3, 2: 3, 3: 2, 4: 2}.get(len(result.study.groups), 1)
    across = min(across, max(len(names), 2))
    return Chart(lead + difference_caption(result), panels, across, 2.3, room_for_names(result.study.groups))


def main_figure(
    result: Findings,
    ax: Sequence[Axes] | None = None,
    *,
    palette: Palette = None,
    order: Order = None,
    labels: Labels = None,
) -> list[Axes]:
    """Draw the figure for a journal: the primary measures and moves over practice, or another analysis's own.

    Parameters
    ----------
    result : Result
        What `analysis.compare` returns.
    ax : list of Axes, optional
        One for each panel, usually four. By default, in a new figure 178 mm wide.
    palette : str, list or dict, optional
        A seaborn palette's name, or a colour for each group.
    order : list of str, optional
        The groups to draw, in order.
    labels : list or dict, optional
        The groups' names in the figure.

    Returns
    -------
    list of Axes
        The panels.

    Examples
    --------
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> panels = analysis.figures.main_figure(result)
    >>> len(panels)
    4
    """
    chart = main_chart(result)
    if result.study.plan.compares_measures or result.anovas:
        chart.panels = [partial(panel, palette=palette, order=order, labels=labels) for panel in chart.panels]
    if ax is None:
        return chart.draw(TWO_COLUMNS, new_figure(TWO_COLUMNS, 5)).axes
    axes = list(getattr(ax, "flat", [ax] if isinstance(ax, Axes) else ax))
    if len(axes) != len(chart.panels):
        raise InputError(f"The main figure has {len(chart.panels)} panels, but ax has {len(axes)}. Give one for each.")
    return [panel(ax=place) for panel, place in zip(chart.panels, axes)]
