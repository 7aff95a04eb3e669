"""Figures for planning a study."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from analysis.figures.style import GREY, INK, Chart, axes_for, group_legend, literal, looks, mark_synthetic, say_missing
from analysis.games import get_game
from sim.errors import require_choice

if TYPE_CHECKING:
    from analysis.lab.fitting import Fit
    from analysis.lab.power import Power


def power_curve(power: Power, measure: str | None = None, ax: Axes | None = None) -> Axes:
    """Power against group size, with Monte Carlo intervals: a line for each measure and swept setting."""
    ax, table, swept = axes_for(ax, 5, 3), power.table, power.settings["swept"]
    swept = [key for key in swept if table[key].nunique() > 1]
    if measure is not None:
        require_choice("measure", measure, table["measure"].unique())
        table = table[table["measure"] == measure]
    keys = ["measure"] * (measure is None or not swept) + swept
    curves = {
        ", ".join(
            str(value) if key == "measure" else f"{key.split('.')[-1]} {value}" for key, value in zip(keys, values)
        ): own
        for values, own in table.groupby(keys, sort=False)
    }
    for index, (label, look) in enumerate(looks(list(curves)).items()):
        own = curves[label]
        # Lines are set slightly apart, so that equal intervals do not hide each other.
        x = own["participants"] + (index - (len(curves) - 1) / 2) * 0.005 * np.ptp(table["participants"])
        ax.vlines(x, 100 * own["ci_low"], 100 * own["ci_high"], look.color, linewidth=0.8)
        ax.plot(x, 100 * own["power"], markersize=3.5, **look._asdict())
    for level in (power.settings["target"], power.settings["alpha"]):
        ax.axhline(100 * level, color=GREY, linewidth=0.6, linestyle=":")
    ax.set(
        xlabel="Participants in each group", ylabel=f"Power{f' for {measure}' if measure else ''} (%)", ylim=(-2, 102)
    )
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    if len(curves) <= 12:
        group_legend(ax, list(curves))
    mark_synthetic(ax, True)
    return ax


def power_chart(power: Power) -> Chart:
    measures = power.table["measure"].unique() if power.settings["swept"] else [None]
    return Chart(
        "Power with 95% Monte Carlo intervals.", [partial(power_curve, power, name) for name in measures], 2, 3.0
    )


def fit_check(fit: Fit, measure: str | None = None, ax: Axes | None = None) -> Axes:
    """Observed against re-simulated play: moves by hand, or each group's mean of `measure`."""
    ax, groups = axes_for(ax, 5 if measure is None else 3), list(fit.design.groups)
    mark_synthetic(ax, fit.synthetic)
    if measure is None:
        for group, look in looks(groups).items():
            own = fit.curves[fit.curves["group"] == group]
            ax.plot(own["hand"], own["observed"], linestyle="", color=look.color, marker=look.marker, markersize=2.5)
            ax.plot(own["hand"], own["simulated"], color=look.color, linestyle=look.linestyle, linewidth=0.8)
        ax.set(xlabel="Hand", ylabel="Moves per hand")
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
        group_legend(ax, groups, lines=False, extra=[(Line2D([], [], color=INK, linewidth=0.8), "fitted")])
        return ax
    measures = get_game(fit.design.game).measures
    require_choice("measure", measure, measures)
    rows = fit.behaviour[fit.behaviour["measure"] == measure]
    if rows.empty:
        return say_missing(ax, f"{measures[measure].label} was not checked.")
    scale = 100 if measures[measure].kind == "share" else 1
    for row in rows.itertuples():
        at, look = groups.index(row.group), looks(groups)[row.group]
        ax.vlines(at, scale * row.low, scale * row.high, "#cccccc", linewidth=9)
        ax.plot(at, scale * row.observed, color=look.color, marker=look.marker, markersize=4.5)
    ax.set_xticks(range(len(groups)), [literal(group, 10) for group in groups])
    ax.set(xlim=(-0.6, len(groups) - 0.4), ylabel=measures[measure].label + " (%)" * (scale == 100))
    band = Line2D([], [], color="#cccccc", linewidth=5)
    ax.legend(
        [band],
        ["synthetic cohorts"],
        loc="lower right",
        bbox_to_anchor=(1, 1),
        borderaxespad=0,
        frameon=False,
        fontsize=7,
        handlelength=1,
    )
    return ax


def fit_chart(fit: Fit) -> Chart:
    panels = [partial(fit_check, fit, name) for name in [*fit.behaviour["measure"].unique(), None]]
    return Chart("Observed means (points) against the fitted players (bands and lines).", panels, 3, 2.2)
