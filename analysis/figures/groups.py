"""Figures that compare groups in any game."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from analysis.comparing.curves import TIME, group_means, means_by_hand, par_by_hand
from analysis.comparing.measures import Measure
from analysis.comparing.verdicts import NOT_COMPARABLE
from analysis.figures.style import (
    GREY,
    INK,
    SMALL,
    Look,
    axes_for,
    group_legend,
    literal,
    looks,
    mark_synthetic,
    say_missing,
)
from analysis.games.findings import Findings
from analysis.stats.registry import SAME_HANDS, get_test
from sim.support.errors import require_choice


def _find(result: Findings, name: str) -> tuple[Measure, pd.DataFrame, pd.DataFrame]:
    """A measure of the game or of one of its questions, with its values and its verdicts."""
    if name in result.game.measures:
        return result.game.measures[name], result.units, result.planned_verdicts
    owners = {key: question for question in result.questions.values() for key in question.measures}
    require_choice("measure", name, [*result.game.measures, *owners])
    return owners[name].measures[name], result.by_cluster(owners[name].values), owners[name].verdicts


def scale_of(measure: Measure) -> float:
    return 100 if measure.kind == "share" else 1


def axis_label(measure: Measure) -> str:
    return literal(measure.label + (" (%)" if measure.kind == "share" else ""), 24)


def _interleaved(count: int) -> np.ndarray:
    """An order of 0 to `count` - 1 in which rising values form no slanting stripes."""
    return np.argsort(np.arange(count) * 0.618034 % 1)


def swarm(
    ax: Axes, at: float, values: np.ndarray, look: Look, half_width: float, span: float, faint: bool = False
) -> None:
    """Every value as a point; those of similar height fan out sideways, without randomness."""
    values = np.sort(values)
    bins = np.unique(np.round(values / (span / 35 or 1)), return_counts=True)[1]
    spacing = min(half_width / 3, 2 * half_width / max(bins.max(initial=1) - 1, 1))
    offsets = np.concatenate([[], *((_interleaved(count) - (count - 1) / 2) * spacing for count in bins)])
    size = float(np.clip(350 / max(len(values), 1), 2.5, 16))
    ax.scatter(
        at + offsets,
        values,
        size,
        look.color,
        marker=look.marker,
        alpha=0.25 if faint else 0.75,
        linewidths=0,
        zorder=2,
    )


def difference(result: Findings, measure: str = "moves", ax: Axes | None = None) -> Axes:
    """Draw every participant beside the verdict's difference and its 95% interval.

    The right axis is the left one, shifted so that 0 is the last group's mean. Groups that are not comparable get
    no difference.

    Parameters
    ----------
    result : Result
        What `analysis.compare` returns.
    measure : str
        A measure of the game, or of one of its questions.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    References
    ----------
    Ho, Tumkaya, Aryal, Choi and Claridge-Chang (2019), Nature Methods 16, 565-566.

    Examples
    --------
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> ax = analysis.figures.difference(result, "pass_rate")
    >>> ax.get_ylabel()
    'Pass rate (%)'
    """
    ax = axes_for(ax)
    about, units, verdicts = _find(result, measure)
    values, groups, scale = units[measure] * scale_of(about), result.groups, scale_of(about)
    mark_synthetic(ax, result.synthetic)
    if values.isna().all():
        return say_missing(ax, f"{about.label} cannot be computed from this log.")
    means, labels = scale * group_means(units, measure, about).set_index("group")["mean"], []
    verdicts = verdicts[(verdicts["measure"] == measure) & (verdicts["group_b"] == groups[-1])]
    rows = verdicts.dropna(subset="estimate")
    rows = rows.loc[[get_test(test).estimate == "difference" for test in rows["test"]]]
    figure = ax.get_figure(root=True)
    inches = ax.get_position().width * (figure.get_figwidth() if figure else 3)
    letters = max(6, int(14 * inches / (len(groups) + len(rows))))
    for at, (group, look) in enumerate(looks(groups).items()):
        points = values[units["group"] == group].dropna().to_numpy()
        swarm(ax, at, points, look, 0.33, values.max() - values.min())
        ax.hlines(means.get(group, np.nan), at - 0.38, at + 0.38, INK, linewidth=1.1, zorder=3)
        labels.append(f"{literal(group, letters, 4)}\nn={len(points)}")
    if result.within_people and len(groups) == 2:
        _join_pairs(ax, values.set_axis([units[result.unit], units["group"]]).unstack().reindex(columns=groups))
    if len(rows):
        zero, right = means[groups[-1]], len(groups) + len(rows) - 0.5
        ax.hlines(zero, len(groups) - 0.6, right, GREY, linewidth=0.6, linestyles=":")
        for at, row in enumerate(rows.itertuples(), len(groups)):
            ax.plot(
                [at, at],
                zero + scale * np.array([row.ci_low, row.ci_high]),
                color=INK,
                linewidth=1.1,
                marker="_",
                markersize=7,
            )
            ax.plot(at, zero + scale * row.estimate, marker="D", color=INK, markersize=3)
            short = max(len(row.group_a), len(row.group_b)) < letters
            ordinals = f"group {groups.index(row.group_a) + 1}", f"group {len(groups)}"
            first, second = (row.group_a, row.group_b) if short else ordinals
            labels.append(f"{literal(first)} −\n{literal(second)}" if short else f"{first}\n− {second.split()[1]}")
        shifted = ax.secondary_yaxis("right", functions=(lambda y: y - zero, lambda y: y + zero))
        title = "Difference (points)" if scale == 100 else "Difference"
        if (rows["test"] == SAME_HANDS).any():
            title += "\non the same hands"
        shifted.set_ylabel(title, fontsize=ax.yaxis.label.get_fontsize())
        shifted.tick_params(labelsize=ax.get_yticklabels()[0].get_fontsize())
    _mark_perfect_play(ax, result, measure, scale)
    if (verdicts["verdict"] == NOT_COMPARABLE).any():
        ax.set_xlabel("Not all comparable" if len(rows) else "Not comparable", color=GREY)
    if len(labels) > 5:  # too many to stand side by side
        labels = [label.replace("\n", " ") for label in labels]
    ax.set_xticks(range(len(labels)), labels, rotation=90 if len(labels) > 5 else 0)
    ax.set(xlim=(-0.55, len(labels) - 0.5), ylabel=axis_label(about))
    return ax


def _join_pairs(ax: Axes, pairs: pd.DataFrame) -> None:
    """The test is of each person's change, which the two swarms alone do not show."""
    ends = [[(0.15, first), (0.85, second)] for first, second in pairs.dropna().to_numpy()]
    ax.add_collection(
        LineCollection(ends, colors=GREY, linewidths=0.4, alpha=min(0.4, 20 / max(len(ends), 1)), zorder=1)
    )


def _mark_perfect_play(ax: Axes, result: Findings, measure: str, scale: float) -> None:
    questions = [] if measure in result.game.measures else result.questions.values()
    for question in questions:
        if perfect := question.reference.get(measure):
            at, heights = np.arange(len(result.groups)), [scale * perfect[group] for group in result.groups]
            ax.hlines(heights, at - 0.45, at + 0.45, GREY, linewidth=0.9, linestyles="--", label="perfect play")
            ax.legend(loc="lower right", bbox_to_anchor=(1, 1), borderaxespad=0, frameon=False, fontsize=7)


def measures_by_group(result: Findings, measures: Mapping[str, str], label: str, ax: Axes | None = None) -> Axes:
    """Draw several measures on one scale: participants, and means with 95% t intervals.

    Parameters
    ----------
    result : Result
        What `analysis.compare` returns.
    measures : dict
        Each measure's name, with its label on the axis.
    label : str
        The label of the vertical axis.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> ax = analysis.figures.measures_by_group(result, {"moves": "Moves", "regret": "Regret"}, "Per hand")
    """
    ax = axes_for(ax)
    mark_synthetic(ax, result.synthetic)
    found = {name: _find(result, name) for name in measures}
    span = max(units[name].max() * scale_of(about) for name, (about, units, _) in found.items())
    width = 0.84 / len(result.groups)
    for at, (name, (about, units, _)) in enumerate(found.items()):
        means = scale_of(about) * group_means(units, name, about).set_index("group")
        for index, (group, look) in enumerate(looks(result.groups).items()):
            x, points = at - 0.42 + width * (index + 0.5), units[name][units["group"] == group].dropna().to_numpy()
            swarm(ax, x, scale_of(about) * points, look, width * 0.38, span)
            ax.vlines(x, means.loc[group, "low"], means.loc[group, "high"], INK, linewidth=1.1, zorder=3)
            ax.hlines(means.loc[group, "mean"], x - width * 0.4, x + width * 0.4, INK, linewidth=1.1, zorder=3)
    ax.set_xticks(range(len(measures)), list(measures.values()))
    ax.set(ylabel=label, xlim=(-0.5, len(measures) - 0.5))
    group_legend(ax, result.groups, lines=False)
    return ax


def learning_curve(result: Findings, measure: str = "moves", ax: Axes | None = None) -> Axes:
    """Draw each group's mean hand by hand, over all phases, in a band of its 95% interval.

    Parameters
    ----------
    result : Result
        What `analysis.compare` returns.
    measure : str
        A measure of the game, or ``"time"`` for seconds per move. Moves are drawn against par.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> ax = analysis.figures.learning_curve(result, "regret")
    """
    ax = axes_for(ax, 5.5)
    mark_synthetic(ax, result.synthetic)
    drawable = {name: about for name, about in result.game.measures.items() if about.fraction} | {"time": TIME}
    require_choice("measure", measure, drawable)
    about, hands = drawable[measure], result.hands[result.selection.included]
    if measure == "time" and "seconds" not in hands:
        return say_missing(ax, f"A log of {result.game.title} has no times.")
    means = means_by_hand(result, about)
    if means["mean"].isna().all():
        return say_missing(ax, f"{about.label} cannot be computed from this log.")
    for group, look in looks(result.groups).items():
        curve = scale_of(about) * means[means["group"] == group].set_index("hand")[["mean", "low", "high"]]
        ax.fill_between(curve.index, curve["low"], curve["high"], color=look.color, alpha=0.15, linewidth=0)
        ax.plot(curve.index, curve["mean"], markersize=2.2, **look._asdict())
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    extra = []
    if measure == "moves" and len(par := par_by_hand(result)):
        shared = (par.max(axis=1) - par.min(axis=1)).max() < 1e-9
        for group, look in looks(result.groups).items():
            ax.plot(par[group], color=GREY if shared else look.color, linewidth=0.7, linestyle=":")
        extra = [(Line2D([], [], color=GREY, linewidth=0.7, linestyle=":"), "par")]
    _mark_phases(ax, hands)
    ax.set(xlabel="Hand", ylabel=axis_label(about))
    group_legend(ax, result.groups, extra=extra)
    return ax


def _mark_phases(ax: Axes, hands: pd.DataFrame) -> None:
    spans = hands.groupby("phase")["hand"].agg(["min", "max"]).sort_values("min")
    if not 1 < len(spans) <= 5 or (spans["min"].to_numpy()[1:] <= spans["max"].to_numpy()[:-1]).any():
        return
    low, high = ax.get_ylim()
    ax.set_ylim(low, high + 0.07 * (high - low))
    for index, (phase, (first, last)) in enumerate(spans.iterrows()):
        if index:
            ax.axvline(first - 0.5, color=GREY, linewidth=0.5)
        ax.text(
            (first + last) / 2,
            0.99,
            literal(phase, 14, 1),
            ha="center",
            va="top",
            color=GREY,
            fontsize=SMALL,
            transform=ax.get_xaxis_transform(),
        )
