"""The figures that every game's report has, among them the multi-panel one for a journal."""

from collections.abc import Callable, Sequence
from functools import partial
from string import ascii_lowercase
from typing import Any

from matplotlib.axes import Axes

from analysis.comparing.labels import NOT_COMPARABLE
from analysis.figures import reviewing, routines
from analysis.figures.chart import Chart
from analysis.figures.colours import (
    Labels,
    Order,
    Palette,
)
from analysis.figures.curves import learning_curve
from analysis.figures.effects import anova_chart, model_chart
from analysis.figures.groups import difference, difference_caption, room_for_names
from analysis.figures.style import (
    TWO_COLUMNS,
    literal,
    new_figure,
)
from analysis.games.findings import Findings
from sim.support.errors import InputError

MOST_HYPOTHESES = 4
PART_CHARTS: dict[str, Callable[[Findings], Chart]] = {
    "sequences": routines.sequences_chart,
    "strategies": routines.strategies_chart,
    "robustness": lambda result: Chart(
        f"Each specification's difference with its {result.study.level.confidence} interval, above the choices that "
        "made it.",
        [partial(reviewing.specification_curve, result)],
        height=reviewing.curve_height(result),
    ),
}


def computed_primary(result: Findings) -> list[str]:
    return [
        name for name in result.study.game.primary if result.study.units[name].notna().any()
    ] or result.study.game.primary[:1]


def caption_of_differences(result: Findings, names: Sequence[str]) -> str:
    verdicts = result.pair_verdicts
    drawn = verdicts[verdicts["measure"].isin(names) & (verdicts["verdict"] != NOT_COMPARABLE)]
    return difference_caption(result, drawn.dropna(subset="estimate"))


def hypotheses_chart(result: Findings) -> Chart:
    """A panel for each of the first few, with the hands and groups that it is about."""
    shown = result.hypotheses[:MOST_HYPOTHESES]
    panels, captions = [], []
    for letter, one in zip(ascii_lowercase, shown):
        chart = main_chart(one.analysis)
        panels.append(partial(_titled, chart.panels[0], one.name))
        place = f"({letter}) " if len(shown) > 1 else ""
        captions.append((f"{place}{one.name}", chart.caption))
    by_caption: dict[str, list[str]] = {}
    for name, caption in captions:
        by_caption.setdefault(caption, []).append(name)
    text = " ".join(f"{', '.join(names)}: {caption}" for caption, names in by_caption.items())
    are_all_of_groups = all(one.stated.method == "groups" for one in shown)
    room = max(room_for_names(one.study.groups) for one in shown)
    return Chart(text, panels, 2 if are_all_of_groups else 1, 2.7, room)


def _titled(panel: Callable[..., Axes], name: str, ax: Axes, **looks: Any) -> Axes:
    panel(ax=ax, **{key: value for key, value in looks.items() if value is not None})
    ax.set_title(literal(name, 40))
    return ax


def main_chart(result: Findings) -> Chart:
    if result.hypotheses:
        return hypotheses_chart(result)
    if result.study.plan.only in result.parts:
        return PART_CHARTS[result.study.plan.only](result)
    if not result.study.plan.compares_groups:
        return anova_chart(result) if result.anovas else model_chart(result)
    names = computed_primary(result)[:3]
    lead = "The first three primary measures. " if len(computed_primary(result)) > 3 else ""
    panels = [*(partial(difference, result, name) for name in names), partial(learning_curve, result, "moves")]
    caption = lead + caption_of_differences(result, names)
    if not result.study.hypotheses_in_all:  # a hypothesis shows only its own panel
        caption += " The last panel follows moves through the study."
    across = {1: 3, 2: 3, 3: 2, 4: 2}.get(len(result.study.groups), 1)
    across = min(across, max(len(names), 2))
    return Chart(caption, panels, across, 2.3, room_for_names(result.study.groups))


def main_figure(
    result: Findings,
    ax: Sequence[Axes] | None = None,
    *,
    palette: Palette = None,
    order: Order = None,
    labels: Labels = None,
) -> list[Axes]:
    """Draw the figure for a journal: the hypotheses, the primary measures and practice, or an analysis's own.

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
