"""Figures for PATTERNS."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from analysis.figures.boards import ACTIVE, card_patch
from analysis.figures.groups import measures_by_group
from analysis.figures.style import GREY, INK, Chart, axes_for, group_legend, literal, looks, mark_synthetic
from sim.errors import InputError, quoted
from sim.patterns.notation import parse_grid

if TYPE_CHECKING:
    from analysis.comparison import Result


def grids(
    near: str,
    far: str,
    labels: tuple[str, str] = ("", ""),
    marked: Collection[tuple[int, int]] = (),
    ax: Axes | None = None,
) -> Axes:
    """Two grids as they lie on the table, seen by the owner of `near`, so `far` is turned round.

    `marked` has (0 for near or 1 for far, card) for each card that gets a green edge.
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
            card_patch(ax, x, y, 0.86, 1.08, "#eef1f5" if side else "white", edge, line)
            ax.text(x, y, card, ha="center", va="center", fontsize=10, color=INK)
        ax.text(0, -turn * 2.9, literal(labels[side], 50, 1), ha="center", va="center", fontsize=8)
    ax.axhline(0, color=GREY, linewidth=0.5, linestyle=":")
    ax.set(xlim=(-3.2, 3.2), ylim=(-3.2, 3.2), aspect="equal")
    ax.set_axis_off()
    return ax


def hand_outcomes(table: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """The shares and intervals that `analysis.games.patterns.outcomes` returns."""
    ax, logs, names = axes_for(ax), table["log"].unique().tolist(), table["outcome"].unique().tolist()
    for index, (log, look) in enumerate(looks(logs).items()):
        own = table[table["log"] == log]
        y = own["outcome"].map(names.index).to_numpy() + (index - (len(logs) - 1) / 2) * 0.6 / len(logs)
        ax.hlines(y, 100 * own["ci_low"], 100 * own["ci_high"], look.color)
        ax.plot(100 * own["share"], y, linestyle="", color=look.color, marker=look.marker, markersize=4)
    for at, name in enumerate(names):
        if name != "drawn":  # what an even game would give
            ax.vlines(
                50 if name == "starter wins" else 100 / 3, at - 0.42, at + 0.42, GREY, linestyles=":", linewidth=0.8
            )
    ax.set_yticks(np.arange(len(names)), names)
    ax.set(xlabel="Share of hands (%)", ylim=(len(names) - 0.5, -0.5), xlim=(-2, None))
    if len(logs) > 1:
        group_legend(ax, logs, lines=False)
    mark_synthetic(ax, bool((table["source"] == "synthetic").any()))
    return ax


def charts(result: Result) -> dict[str, Chart]:
    moves = {"line_rate": "Line", "top_rate": "Top", "neighbor_rate": "Neighbor"}
    violations = {"unrelated_rate": "No such\nmove", "chips_rate": "Cannot\npay", "repeat_rate": "Repeated\nswap"}
    panels = [
        partial(measures_by_group, result, moves, "Share of moves (%)"),
        partial(measures_by_group, result, violations, "Share of attempts (%)"),
    ]
    found = {
        "kinds": Chart(
            "Moves and violations by kind. Points are tables, and bars are means with 95% intervals.", panels, 2
        )
    }
    if (table := result.questions["outcomes"].table) is not None:
        found["outcomes"] = Chart(
            "Shares with 95% intervals. Dotted lines mark an even game.", [partial(hand_outcomes, table)], height=2.1
        )
    return found
