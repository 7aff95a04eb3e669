"""Figures for PATTERNS."""

from collections.abc import Collection
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from analysis.figures.boards import card_patch
from analysis.figures.chart import Chart
from analysis.figures.colours import (
    ACTIVE,
    FAR_SIDE,
    GREY,
    INK,
    looks,
)
from analysis.figures.groups import measures_by_group
from analysis.figures.style import (
    axes_for,
    finished,
    group_legend,
    literal,
    mark_synthetic,
)
from analysis.games.findings import Findings
from sim.patterns.notation import parse_grid
from sim.support.errors import InputError, quoted


def grids(
    near: str,
    far: str,
    labels: tuple[str, str] = ("", ""),
    marked: Collection[tuple[int, int]] = (),
    ax: Axes | None = None,
) -> Axes:
    """Draw two grids of PATTERNS as they lie on the table.

    Parameters
    ----------
    near, far : str
        Twelve numbers each, as their owners write them. `far` is turned round.
    labels : (str, str)
        The names beside the two grids.
    marked : collection of (int, int)
        The cards that get a green edge, each as its grid (0 for near, 1 for far) and its number.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> ax = analysis.figures.grids("2 1 3 4 5 6 7 8 9 10 11 12", "12 5 9 11 3 7 1 6 10 4 2 8")
    """
    ax = axes_for(ax, 3.3, 3.0)
    for side, text in enumerate((near, far)):
        try:
            cards = parse_grid(text).split()
        except ValueError as error:
            raise InputError(f"{quoted(text)} is not a grid. {error}") from None
        turn = -1 if side else 1
        for at, card in enumerate(cards):
            x, y = turn * (at % 6 - 2.5 + (0.08 if at % 6 > 2 else -0.08)), -turn * (0.8 + 1.2 * (at // 6))
            edge, line = (ACTIVE, 2.0) if (side, int(card)) in marked else (GREY, 0.6)
            card_patch(ax, x, y, 0.86, 1.08, FAR_SIDE if side else "white", edge, line)
            ax.text(x, y, card, ha="center", va="center", fontsize=10, color=INK)
        ax.text(0, -turn * 2.9, literal(labels[side], 50), ha="center", va="center", fontsize=8)
    ax.axhline(0, color=GREY, linewidth=0.5, linestyle=":")
    ax.set(xlim=(-3.2, 3.2), ylim=(-3.2, 3.2), aspect="equal")
    ax.set_axis_off()
    return ax


def hand_outcomes(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw how often the starter wins, a hand is drawn and each family wins, with 95% intervals.

    Parameters
    ----------
    table : DataFrame
        What `analysis.games.patterns.outcomes` returns.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> table = analysis.games.patterns.outcomes({"usual": sim.simulate("patterns", 10)})
    >>> ax = analysis.figures.hand_outcomes(table)
    """
    ax, logs, names = axes_for(ax), table["log"].unique().tolist(), table["outcome"].unique().tolist()
    for index, (log, look) in enumerate(looks(logs).items()):
        rows = table[table["log"] == log]
        y = rows["outcome"].map(names.index).to_numpy() + (index - (len(logs) - 1) / 2) * 0.6 / len(logs)
        ax.hlines(y, 100 * rows["ci_low"], 100 * rows["ci_high"], look.color)
        ax.plot(100 * rows["share"], y, linestyle="", color=look.color, marker=look.marker, markersize=4)
    for at, name in enumerate(names):
        if name != "drawn":  # what an even game would give
            ax.vlines(
                50 if name == "starter wins" else 100 / 3, at - 0.42, at + 0.42, GREY, linestyles=":", linewidth=0.8
            )
    ax.set_yticks(np.arange(len(names)), names)
    ax.set(xlabel="Share of hands (%)", ylim=(len(names) - 0.5, -0.5), xlim=(-2, None))
    if len(logs) > 1:
        group_legend(ax, looks(logs), lines=False)
    mark_synthetic(ax, bool((table["source"] == "synthetic").any()))
    return finished(ax)


def kinds_chart(result: Findings) -> Chart:
    moves = {"line_rate": "Line", "top_rate": "Top", "neighbor_rate": "Neighbor"}
    violations = {"unrelated_rate": "No such\nmove", "chips_rate": "Cannot\npay", "repeat_rate": "Repeated\nswap"}
    panels = [
        partial(measures_by_group, result, moves, "Share of moves (%)"),
        partial(measures_by_group, result, violations, "Share of attempts (%)"),
    ]
    return Chart("Moves and violations by kind.", panels, 2)


def outcomes_chart(result: Findings) -> Chart | None:
    if (table := result.questions["outcomes"].table) is None:
        return None
    caption = "Dotted lines mark an even game."
    return Chart(caption, [partial(hand_outcomes, table)], height=2.1)
