"""Figures that reviewers ask for: who was excluded, a specification curve, and a forest plot."""

from typing import Any, cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from analysis.comparing.measures import Measure
from analysis.comparing.methods.groups.robustness import RobustnessData
from analysis.figures.colours import GREY, INK
from analysis.figures.groups import scale_of
from analysis.figures.style import axes_for, finished, legend_above, literal, mark_synthetic, small
from analysis.games.findings import Findings
from analysis.games.pooling import PoolData
from sim.support.errors import counted

MARKED, FAINT = "#d55e00", "#a8a8a8"


def _unit_of_a_difference(measure: Measure) -> str:
    return measure.label if scale_of(measure) == 1 else f"{measure.label} (percentage points)"


def flow_height(result: Findings) -> float:
    return 0.4 + 0.62 * result.study.flow["step"].nunique()


def flow_diagram(result: Findings, ax: Axes | None = None) -> Axes:
    """Draw how many people and hands of each group each step of the selection removed, and how many it left.

    Parameters
    ----------
    result : Result
        What `analysis.compare` returns.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> result = analysis.compare(sim.simulate("luiss", 6), exclude={"rules": ["moves beyond 2 SD"]})
    >>> ax = analysis.figures.flow_diagram(result)
    """
    flow, groups = result.study.flow, result.study.groups
    ax, steps = axes_for(ax, min(3 + 1.6 * len(groups), 7), flow_height(result)), flow["step"][:: len(groups)]
    style: dict[str, Any] = {"va": "center", "size": small(ax) * min(1, 4 / len(groups))}
    box = {"boxstyle": "round,pad=0.35", "facecolor": "white", "edgecolor": INK, "linewidth": 0.6}
    for x, group in enumerate(groups):
        counts = flow.loc[flow["group"] == group, ["participants", "hands"]].to_numpy()
        for y, (people, hands) in enumerate(counts):
            ax.text(
                x, y, f"{counted(people, result.study.owner)}\n{counted(hands, 'hand')}", ha="center", bbox=box, **style
            )
        for y, (people, hands) in enumerate(-np.diff(counts, axis=0)):
            ax.annotate("", (x, y + 0.74), (x, y + 0.24), arrowprops={"arrowstyle": "->", "color": INK, "lw": 0.6})
            removed = counted(people, result.study.owner) if people else counted(hands, "hand")
            ax.text(x + 0.04, y + 0.5, f"−{removed}" if hands else "none", color=GREY, **style)
    ax.set_xticks(range(len(groups)), [literal(group, 18) for group in groups])
    ax.set_yticks(range(len(steps)), [literal(step[0].upper() + step[1:], 34) for step in steps])
    ax.set(xlim=(-0.45, len(groups) - 0.3), ylim=(len(steps) - 0.6, -0.4))
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)
    mark_synthetic(ax, result.study.synthetic)
    return finished(ax)


def curve_height(result: Findings) -> float:
    found = cast(RobustnessData, result.part("robustness"))
    return min(2.6 + 0.14 * sum(len(found.choices[name]) + 0.5 for name in found.varied), 9)


def specification_curve(result: Findings, ax: Axes | None = None) -> Axes:
    """Draw every specification's difference with its interval, in order of size, above the choices that made it.

    Parameters
    ----------
    result : Robustness
        What `analysis.robustness` returns.
    ax : Axes, optional
        The room for both parts. By default, a new figure.

    Returns
    -------
    Axes
        Those of the choices. The curve is the first of their ``child_axes``.

    Examples
    --------
    >>> ax = analysis.figures.specification_curve(analysis.robustness(sim.simulate("luiss", 6), "moves"))
    """
    found, height = cast(RobustnessData, result.part("robustness")), curve_height(result)
    ax, measure = axes_for(ax, 7, height), found.measures[found.name]
    table = found.table.dropna(subset="p").sort_values("estimate", kind="stable")
    scale, x = 1 if found.is_standardised else scale_of(measure), np.arange(1, len(table) + 1)
    level = result.study.level
    colours = np.where(table["registered"], MARKED, np.where(table["p"] < level.alpha, INK, FAINT))
    width, limits = min(1.1, 200 / max(len(table), 1)), (0.3, len(table) + 0.7)
    places, labels, y = [], [], 0.0
    for name in found.varied:
        for option in found.choices[name]:
            chosen = (table[name] == option).to_numpy()
            ax.vlines(x[chosen], y - 0.3, y + 0.3, list(colours[chosen]), linewidth=1.6 * width)
            places.append(y)
            labels.append(literal(f"{name}: {option}" if len(option) < 42 else f"{name}: {option[:40]}…", 99))
            y += 1
        y += 0.5
    above = (y + 1) * 1.9 / (height - 2.45)  # the curve's room, in rows of choices
    ax.set_yticks(places, labels, size=small(ax) * 0.93)
    ax.set(xlim=limits, ylim=(y - 0.6, -1 - above), xlabel="Specification, in order of its difference")
    ax.locator_params("x", integer=True)
    ax.spines["left"].set_bounds(y - 0.6, -0.6)
    curve = ax.inset_axes((0, 1 - above / (y + 0.4 + above), 1, above / (y + 0.4 + above)))
    curve.axhline(0, color=GREY, linewidth=0.6, linestyle=":")
    curve.vlines(x, scale * table["ci_low"], scale * table["ci_high"], list(colours), linewidth=width)
    curve.scatter(x, scale * table["estimate"], np.where(table["registered"], 26, 9 * width), colours, zorder=3, lw=0)
    unit = "in SDs" if found.is_standardised else _unit_of_a_difference(measure)
    curve.set(xlim=limits, xticks=[])
    curve.set_ylabel(literal(f"{' − '.join(result.study.groups)}: {unit}", 28), size=ax.xaxis.label.get_fontsize())
    curve.tick_params(labelsize=small(ax))
    curve.spines[["top", "right", "bottom"]].set_visible(False)
    keys = {"main analysis": MARKED, f"p < {level}": INK, f"p ≥ {level}": FAINT}
    legend_above(ax, [(Line2D([], [], color=keys[name], marker="o", markersize=3), name) for name in keys])
    mark_synthetic(ax, result.study.synthetic)
    finished(curve)
    return finished(ax)


def forest_height(pool: PoolData) -> float:
    return 1.3 + 0.25 * len(pool.results)


def forest(pool: PoolData, ax: Axes | None = None) -> Axes:
    """Draw a forest plot: each study's difference with its interval, and the pooled ones as diamonds.

    Parameters
    ----------
    pool : Pool
        What `analysis.pool` returns.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> logs = {"pilot": sim.simulate("null", 6, seed=1), "main": sim.simulate("null", 12, seed=2)}
    >>> ax = analysis.figures.forest(analysis.pool(logs, "moves"))
    """
    studies, scale = pool.studies, scale_of(pool.measure)
    ax, places = axes_for(ax, 5, forest_height(pool)), list(np.arange(len(studies), dtype=float))
    ax.axvline(0, color=GREY, linewidth=0.6, linestyle=":")
    ax.hlines(places, scale * studies["ci_low"], scale * studies["ci_high"], INK, linewidth=1.1)
    ax.scatter(scale * studies["estimate"], places, 8 + 90 * studies["weight"], INK, marker="s")
    labels = [literal(f"{row.study} ({row.n_a} + {row.n_b})", 34) for row in studies.itertuples()]
    for row in pool.decided.dropna(subset="p").to_dict("records"):
        model = row["model"]
        y = len(places) + 0.4
        corners = scale * np.array([row[name] for name in ("ci_low", "estimate", "ci_high", "estimate")])
        ax.fill(corners, [y, y - 0.3, y, y + 0.3], fc=MARKED if model == pool.leading else "white", ec=INK, lw=0.6)
        places.append(y)
        labels.append("Common effect" if model == "common" else "Random effects")
    ax.set_yticks(places, labels)
    unit = _unit_of_a_difference(pool.measure)
    ax.set(ylim=(places[-1] + 0.7, -0.7), xlabel=literal(f"{unit}: {' − '.join(pool.groups)}", 60))
    mark_synthetic(ax, pool.synthetic)
    return finished(ax)
