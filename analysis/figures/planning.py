"""Figures for planning a study."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from analysis.figures.chart import Chart
from analysis.figures.colours import (
    GREY,
    INK,
    PALE,
    Labels,
    Order,
    Palette,
    looks,
)
from analysis.figures.style import (
    axes_for,
    finished,
    group_legend,
    legend_above,
    mark_synthetic,
    name_ticks,
    say_missing,
)
from analysis.games import get_game
from sim.support.errors import require_choice

if TYPE_CHECKING:  # they bring in numba, which a report does not need
    from analysis.planning.fitting.fit import FitData
    from analysis.planning.power import PowerData


def power_curve(power: PowerData, measure: str | None = None, ax: Axes | None = None) -> Axes:
    """Draw power against group size, with 95% Monte Carlo intervals.

    Parameters
    ----------
    power : Power
        What `analysis.power` returns.
    measure : str, optional
        By default, a line for each measure and swept setting.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> power = analysis.power("reminder", [10, 20], studies=10)
    >>> ax = analysis.figures.power_curve(power, "violation_rate")
    """
    ax, table = axes_for(ax, 5, 3), power.table
    if measure is not None:
        require_choice("measure", measure, table["measure"].unique())
        table = table[table["measure"] == measure]
    keys = [key for key in [*power.settings["swept"], "claim"] if table[key].nunique() > 1]
    if measure is None or not keys:
        keys.insert(0, "measure")
    curves = {_curve_label(keys, values): curve for values, curve in table.groupby(keys, sort=False)}
    shown = looks(list(curves))
    for index, (label, look) in enumerate(shown.items()):
        curve = curves[label]
        # Lines are set slightly apart, so that equal intervals do not hide each other.
        x = curve["participants"] + (index - (len(curves) - 1) / 2) * 0.005 * np.ptp(table["participants"])
        ax.vlines(x, 100 * curve["ci_low"], 100 * curve["ci_high"], look.color, linewidth=0.8)
        ax.plot(x, 100 * curve["power"], markersize=3.5, **look.line)
    for level in (power.settings["target"], power.settings["alpha"]):
        ax.axhline(100 * level, color=GREY, linewidth=0.6, linestyle=":")
    ax.set(
        xlabel="Participants in each group", ylabel=f"Power{f' for {measure}' if measure else ''} (%)", ylim=(-2, 102)
    )
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    if len(curves) <= 12:
        group_legend(ax, shown)
    mark_synthetic(ax, True)
    return ax


def _curve_label(keys: list[str], values: tuple[object, ...]) -> str:
    """A measure or a claim names itself. A swept setting is named by the last part of its key."""
    parts = []
    for key, value in zip(keys, values):
        parts.append(str(value) if key in ("measure", "claim") else f"{key.split('.')[-1]} {value}")
    return ", ".join(parts)


def power_chart(power: PowerData) -> Chart:
    has_several = power.settings["swept"] or power.table["claim"].nunique() > 1
    measures = power.table["measure"].unique() if has_several else [None]
    return Chart(
        "Power with 95% Monte Carlo intervals.", [partial(power_curve, power, name) for name in measures], 2, 3.0
    )


def fit_check(
    fit: FitData,
    measure: str | None = None,
    ax: Axes | None = None,
    *,
    palette: Palette = None,
    order: Order = None,
    labels: Labels = None,
) -> Axes:
    """Draw observed play against that of the fitted players.

    Parameters
    ----------
    fit : Fit
        What `analysis.fit` returns.
    measure : str, optional
        Each group's mean of this, against the middle 95% of synthetic cohorts. By default, moves by hand.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    palette : str, list or dict, optional
        A seaborn palette's name, or a colour for each group.
    order : list of str, optional
        The groups to draw, in order.
    labels : list or dict, optional
        The groups' names in the figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> pilot = sim.simulate("luiss", 2).query("hand <= 4")
    >>> ax = analysis.figures.fit_check(analysis.fit(pilot), "moves")
    """
    ax, groups = axes_for(ax, 5 if measure is None else 3), list(fit.design.groups)
    shown = looks(groups, palette, order, labels)
    mark_synthetic(ax, fit.synthetic)
    if measure is None:
        for group, look in shown.items():
            curve = fit.curves[fit.curves["group"] == group]
            ax.plot(
                curve["hand"], curve["observed"], linestyle="", color=look.color, marker=look.marker, markersize=2.5
            )
            ax.plot(curve["hand"], curve["simulated"], color=look.color, linestyle=look.linestyle, linewidth=0.8)
        ax.set(xlabel="Hand", ylabel="Moves per hand")
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
        group_legend(ax, shown, lines=False, extra=[(Line2D([], [], color=INK, linewidth=0.8), "fitted")])
        return finished(ax)
    measures = get_game(fit.design.game).measures
    require_choice("measure", measure, measures)
    rows = fit.behaviour[(fit.behaviour["measure"] == measure) & fit.behaviour["group"].isin(list(shown))]
    if rows.empty:
        return say_missing(ax, f"{measures[measure].label} was not checked.")
    scale = 100 if measures[measure].kind == "share" else 1
    for row in rows.itertuples():
        at, look = list(shown).index(row.group), shown[row.group]
        ax.vlines(at, scale * row.low, scale * row.high, PALE, linewidth=9)
        ax.plot(at, scale * row.observed, color=look.color, marker=look.marker, markersize=4.5)
    name_ticks(ax, [[look.name] for look in shown.values()])
    ax.set(xlim=(-0.6, len(shown) - 0.4), ylabel=measures[measure].label + (" (%)" if scale == 100 else ""))
    band = Line2D([], [], color=PALE, linewidth=5)
    legend_above(ax, [(band, "synthetic cohorts")])
    return finished(ax)


def fit_chart(fit: FitData) -> Chart:
    panels = [partial(fit_check, fit, name) for name in [*fit.behaviour["measure"].unique(), None]]
    return Chart("Observed means (points) against the fitted players (bands and lines).", panels, 3, 2.2)
