"""Figures that compare groups in any game."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PathCollection

from analysis.comparing.labels import NOT_COMPARABLE
from analysis.comparing.measures import Measure
from analysis.comparing.methods.groups.curves import group_means
from analysis.figures.captions import captioned
from analysis.figures.colours import (
    GREY,
    INK,
    Labels,
    Look,
    Order,
    Palette,
    looks,
    plain,
)
from analysis.figures.style import (
    TWO_COLUMNS,
    axes_for,
    finished,
    group_legend,
    legend_above,
    literal,
    mark_synthetic,
    name_ticks,
    say_missing,
)
from analysis.games.findings import Findings
from analysis.stats.registry import ADJUSTED, COMPLETED, COMPLETED_ADJUSTED, SAME_HANDS, get_test
from sim.support.errors import require_choice

PERFECT = "perfect play"
_VALUES_ARE = {
    COMPLETED_ADJUSTED: "filled in and adjusted",
    ADJUSTED: "adjusted",
    COMPLETED: "missing hands filled in",
    SAME_HANDS: "on the same hands",
}


def _find(result: Findings, name: str) -> tuple[Measure, pd.DataFrame, pd.DataFrame]:
    """A measure of the game or of one of its questions, with its values and its verdicts."""
    if name in result.study.game.measures:
        return result.study.game.measures[name], result.units, result.pair_verdicts
    owners = {name: key for key, question in result.questions.items() for name in question.measures}
    require_choice("measure", name, [*result.study.game.measures, *owners])
    question = result.questions[owners[name]]
    return question.measures[name], result.question_units(owners[name]), question.verdicts


def scale_of(measure: Measure) -> float:
    return 100 if measure.kind == "share" else 1


def axis_label(measure: Measure) -> str:
    return literal(measure.label + (" (%)" if measure.kind == "share" else ""), 24)


def _interleaved(count: int) -> np.ndarray:
    """An order of 0 to `count` - 1 in which rising values form no slanting stripes."""
    return np.argsort(np.arange(count) * 0.618034 % 1)


def swarm(
    ax: Axes, at: float, values: np.ndarray, look: Look, half_width: float, span: float, faint: bool = False
) -> PathCollection:
    """Every value as a point; those of similar height fan out sideways, without randomness."""
    values = np.sort(values)
    bins = np.unique(np.round(values / (span / 35 or 1)), return_counts=True)[1]
    spacing = min(half_width / 3, 2 * half_width / max(bins.max(initial=1) - 1, 1))
    offsets = np.concatenate([[], *((_interleaved(count) - (count - 1) / 2) * spacing for count in bins)])
    size = float(np.clip(350 / max(len(values), 1), 2.5, 16))
    return ax.scatter(
        at + offsets,
        values,
        size,
        look.color,
        marker=look.marker,
        alpha=0.25 if faint else 0.75,
        linewidths=0,
        zorder=2,
    )


def difference(
    result: Findings,
    measure: str = "moves",
    ax: Axes | None = None,
    *,
    palette: Palette = None,
    order: Order = None,
    labels: Labels = None,
) -> Axes:
    """Draw every participant beside the verdict's difference for each two groups, with its interval.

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
    shown = looks(result.study.groups, palette, order, labels)
    about, units, verdicts = _find(result, measure)
    pairs = len(shown) * (len(shown) - 1) // 2
    ax = axes_for(ax, 4.2 if pairs < 3 else TWO_COLUMNS, 2.7 + room_for_names([look.name for look in shown.values()]))
    values, scale, names = units[measure] * scale_of(about), scale_of(about), []
    mark_synthetic(ax, result.study.synthetic)
    if values.isna().all():
        return say_missing(ax, f"{about.label} cannot be computed from this log.")
    means = values.groupby(units["group"]).mean().reindex(list(shown))
    for at, (group, look) in enumerate(shown.items()):
        points = values[units["group"] == group].dropna().to_numpy()
        swarm(ax, at, points, look, 0.33, values.max() - values.min())
        ax.hlines(means[group], at - 0.38, at + 0.38, INK, linewidth=1.1, zorder=3)
        names.append([look.name, f"n={len(points)}"])
    if result.study.within_people and len(shown) == 2:
        _join_pairs(
            ax, values.set_axis([units[result.study.unit], units["group"]]).unstack().reindex(columns=list(shown))
        )
    verdicts = verdicts[
        (verdicts["measure"] == measure) & verdicts[["group_a", "group_b"]].isin(list(shown)).all(axis=1)
    ]
    rows = verdicts[verdicts["verdict"] != NOT_COMPARABLE].dropna(subset="estimate")
    rows = rows.loc[[get_test(test).estimate == "difference" for test in rows["test"]]]
    if len(rows):
        names += _draw_differences(ax, rows, shown, means.dropna().iloc[-1], scale)
    _mark_perfect_play(ax, result, measure, list(shown), scale)
    if (verdicts["verdict"] == NOT_COMPARABLE).any():
        ax.set_xlabel("Not all comparable" if len(rows) else "Not comparable", color=GREY)
    name_ticks(ax, names)
    ax.set(xlim=(-0.55, len(names) - 0.5), ylabel=axis_label(about))
    return finished(captioned(ax, difference_caption(result, rows)))


def difference_caption(result: Findings, differences: pd.DataFrame) -> str:
    """`differences` has the verdicts whose estimates are drawn."""
    study = result.study
    sentences = [f"Each point is one {study.unit_in_words}, and a bar is the mean of a group."]
    if study.within_people and len(study.groups) == 2:
        sentences.append("A line joins the two values of one person.")
    if len(differences):
        sentences.append(
            f"A black diamond is a difference with its {study.level.confidence} interval, on the right-hand axis."
        )
    kinds = [words for test, words in _VALUES_ARE.items() if (differences["test"] == test).any()]
    if kinds:
        sentences.append(f"The values are those on which the verdicts rest: {', '.join(kinds)}.")
    if differences["among"].notna().any() or (kinds and len(study.groups) > 2):
        sentences.append(
            "Each two groups are compared on what they share, so a difference need not be that of the bars."
        )
    return " ".join(sentences)


def room_for_names(names: Sequence[str]) -> float:
    """The inches that the names of two groups need where they stand upright."""
    longest = max(map(len, names))
    return min(0.11 * longest, 2.5) if len(names) > 2 or longest > 7 else 0


def _draw_differences(
    ax: Axes, rows: pd.DataFrame, shown: Mapping[str, Look], zero: float, scale: float
) -> list[list[str]]:
    """Each is the earlier group in the figure minus the later. Returns their names."""
    groups, names = list(shown), []
    ax.hlines(zero, len(groups) - 0.6, len(groups) + len(rows) - 0.5, GREY, linewidth=0.6, linestyles=":")
    in_order = sorted(rows.itertuples(), key=lambda row: sorted(map(groups.index, (row.group_a, row.group_b))))
    for at, row in enumerate(in_order, len(groups)):
        first, second = sorted((row.group_a, row.group_b), key=groups.index)
        heights = zero + scale * (1 if first == row.group_a else -1) * np.array([row.ci_low, row.ci_high, row.estimate])
        ax.plot([at, at], heights[:2], color=INK, linewidth=1.1, marker="_", markersize=7 if len(rows) < 8 else 3)
        ax.plot(at, heights[2], marker="D", color=INK, markersize=3)
        names.append([f"{shown[first].name} −", shown[second].name])
    shifted = ax.secondary_yaxis("right", functions=(lambda y: np.subtract(y, zero), lambda y: np.add(y, zero)))
    title = "Difference (points)" if scale == 100 else "Difference"
    title += next((f"\n{words}" for test, words in _VALUES_ARE.items() if (rows["test"] == test).any()), "")
    shifted.set_ylabel(title, fontsize=ax.yaxis.label.get_fontsize())
    shifted.tick_params(labelsize=ax.yaxis.majorTicks[0].label1.get_fontsize())
    return names


def _join_pairs(ax: Axes, pairs: pd.DataFrame) -> None:
    """The test is of each person's change, which the two swarms alone do not show."""
    ends = [[(0.15, first), (0.85, second)] for first, second in pairs.dropna().to_numpy()]
    ax.add_collection(
        LineCollection(ends, colors=GREY, linewidths=0.4, alpha=min(0.4, 20 / max(len(ends), 1)), zorder=1)
    )


def _mark_perfect_play(ax: Axes, result: Findings, measure: str, groups: list[str], scale: float) -> None:
    questions = [] if measure in result.study.game.measures else result.questions.values()
    for question in questions:
        if perfect := question.reference.get(measure):
            at, heights = np.arange(len(groups)), [scale * perfect[group] for group in groups]
            marks = ax.hlines(heights, at - 0.45, at + 0.45, GREY, linewidth=0.9, linestyles="--", label=PERFECT)
            legend_above(ax, [(marks, PERFECT)])


def measures_by_group(
    result: Findings,
    measures: Mapping[str, str],
    label: str,
    ax: Axes | None = None,
    *,
    palette: Palette = None,
    order: Order = None,
    labels: Labels = None,
) -> Axes:
    """Draw several measures on one scale: participants, and means with t intervals.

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
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> ax = analysis.figures.measures_by_group(result, {"moves": "Moves", "regret": "Regret"}, "Per hand")
    """
    ax = axes_for(ax)
    mark_synthetic(ax, result.study.synthetic)
    found = {name: _find(result, name) for name in measures}
    span = max(units[name].max() * scale_of(about) for name, (about, units, _) in found.items())
    shown = looks(result.study.groups, palette, order, labels)
    width = 0.84 / len(shown)
    for at, (name, (about, units, _)) in enumerate(found.items()):
        means = scale_of(about) * group_means(units, name, about, result.study.level).set_index("group")
        for index, (group, look) in enumerate(shown.items()):
            x, points = at - 0.42 + width * (index + 0.5), units[name][units["group"] == group].dropna().to_numpy()
            swarm(ax, x, scale_of(about) * points, look, width * 0.38, span).set_label(None if at else plain(look.name))
            ax.vlines(x, means.loc[group, "low"], means.loc[group, "high"], INK, linewidth=1.1, zorder=3)
            ax.hlines(means.loc[group, "mean"], x - width * 0.4, x + width * 0.4, INK, linewidth=1.1, zorder=3)
    ax.set_xticks(range(len(measures)), list(measures.values()))
    ax.set(ylabel=label, xlim=(-0.5, len(measures) - 0.5))
    group_legend(ax, shown, lines=False)
    study = result.study
    text = f"Each point is one {study.unit_in_words}. A bar is a mean, with its {study.level.confidence} interval."
    return finished(captioned(ax, text))
