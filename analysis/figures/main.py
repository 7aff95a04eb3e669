"""The figures that every game's report has, among them the multi-panel one for a journal."""

from collections.abc import Sequence
from functools import partial

from matplotlib.axes import Axes

from analysis.figures.effects import anova_chart, model_chart
from analysis.figures.groups import difference, learning_curve
from analysis.figures.style import TWO_COLUMNS, Chart, new_figure
from analysis.games.findings import Findings
from analysis.groups import plural
from sim.support.errors import InputError


def computed_primary(result: Findings) -> list[str]:
    return [name for name in result.game.primary if result.units[name].notna().any()] or result.game.primary[:1]


def difference_caption(result: Findings) -> str:
    if not result.has_pairs:
        return f"Each point is a {result.unit}, and the bar is their mean."
    return (
        f"Each point is a {result.unit}, each bar a group's mean, and each diamond a difference with its 95% interval."
    )


def main_chart(result: Findings) -> Chart:
    if not result.plan.in_pairs:
        return anova_chart(result) if result.anovas else model_chart(result)
    names = computed_primary(result)[:3]
    first = "first three " if len(computed_primary(result)) > 3 else ""
    lead = f"The {first}primary measures over the compared hands, then moves hand by hand."
    caption = f"{lead} {difference_caption(result)} Bands are 95% intervals over {plural(result.unit)}."
    panels = [*(partial(difference, result, name) for name in names), partial(learning_curve, result, "moves")]
    return Chart(caption, panels, max(len(names), 2) if len(result.groups) <= 2 else 2, 2.4)


def main_figure(result: Findings, ax: Sequence[Axes] | None = None) -> list[Axes]:
    """Draw the figure for a journal: the primary measures and moves hand by hand, or an ANOVA's or a model's.

    Parameters
    ----------
    result : Result
        What `analysis.compare` returns.
    ax : list of Axes, optional
        One for each panel, usually four. By default, in a new figure 178 mm wide.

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
    if ax is None:
        return chart.draw(TWO_COLUMNS, new_figure(TWO_COLUMNS, 5)).axes
    axes = list(getattr(ax, "flat", [ax] if isinstance(ax, Axes) else ax))
    if len(axes) != len(chart.panels):
        raise InputError(f"The main figure has {len(chart.panels)} panels, but ax has {len(axes)}. Give one for each.")
    return [panel(ax=place) for panel, place in zip(chart.panels, axes)]
