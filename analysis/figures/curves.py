"""Figures along the hands of a study: learning, and leaving."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from analysis.comparing.measures import Measure
from analysis.comparing.methods.groups.curves import means_by_block, phase_spans, still_playing
from analysis.figures.captions import captioned
from analysis.figures.colours import (
    GREY,
    Labels,
    Look,
    Order,
    Palette,
    looks,
)
from analysis.figures.groups import PERFECT, axis_label, scale_of
from analysis.figures.style import (
    axes_for,
    finished,
    group_legend,
    literal,
    mark_synthetic,
    say_missing,
    small,
)
from analysis.games.findings import Findings
from sim.support.errors import InputError, quoted, require_whole


def learning_curve(
    result: Findings,
    measure: str = "moves",
    ax: Axes | None = None,
    *,
    block: int | None = None,
    palette: Palette = None,
    order: Order = None,
    labels: Labels = None,
) -> Axes:
    """Draw each group's mean in blocks of hands, over all phases, in a band of its interval.

    The dotted line is a perfect player on the same deals, so a bump that it shares comes from the deals.

    Parameters
    ----------
    result : Result
        What `analysis.compare` returns.
    measure : str
        A measure that is a mean or a rate over hands, such as ``"regret"`` or ``"seconds_per_move"``, for which
        ``"time"`` is short.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    block : int, optional
        About how many hands make a block; 1 shows each hand. By default, there are about nine blocks.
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
    >>> ax = analysis.figures.learning_curve(result, "regret", palette="colorblind", labels={"red": "Trained on 422"})
    """
    ax, shown = axes_for(ax, 5.5), looks(result.study.groups, palette, order, labels)
    game, reading = result.study.game, result.study.reading
    if measure in ("time", "seconds_per_move") and "seconds" not in result.study.hands:
        return say_missing(ax, f"A log of {game.title} has no times.")
    about = game.measure("seconds_per_move" if measure == "time" else measure, reading)
    if not about.fraction:
        raise InputError(
            f"The measure {quoted(measure)} has one value for all of a person's hands, so it has no curve. "
            "Choose another, or draw it with figures.difference."
        )
    return draw_curve(result, about, ax, shown, None if block is None else require_whole("The block", block, 1, 10**6))


def draw_curve(result: Findings, about: Measure, ax: Axes, shown: Mapping[str, Look], block: int | None = None) -> Axes:
    mark_synthetic(ax, result.study.synthetic)
    means = means_by_block(result.pairs, about, block)
    if means["mean"].isna().all():
        return say_missing(ax, f"{about.label} cannot be computed from this log.")
    means = scale_of(about) * means.set_index(["group", "block"])[["mean", "low", "high", "perfect"]]
    for group, look in shown.items():
        curve = means.loc[group]
        ax.fill_between(curve.index, curve["low"], curve["high"], color=look.color, alpha=0.15, linewidth=0)
        ax.plot(curve.index, curve["mean"], markersize=2.8, **look.line)
    perfect = _draw_perfect_play(ax, means["perfect"].unstack("group")[list(shown)], shown)
    _along_hands(ax, result)
    ax.set_ylabel(axis_label(about))
    group_legend(ax, shown, extra=perfect)
    confidence = result.study.level.confidence
    means_are = f"Each point is a group’s mean over a block of hands, in a band of its {confidence} interval."
    dotted = "The dotted line is a perfect player on the same deals, so a bump that it shares comes from the deals."
    return finished(captioned(ax, means_are, dotted if perfect else ""))


def _draw_perfect_play(ax: Axes, perfect: pd.DataFrame, shown: Mapping[str, Look]) -> list[tuple[Line2D, str]]:
    """One grey line, and one in each group's colour where their deals differ."""
    if perfect.isna().all(axis=None):
        return []
    shared = (perfect.max(axis=1) - perfect.min(axis=1) < 1e-9) & perfect.notna().all(axis=1)
    near_a_difference = ~shared.rolling(3, 1, center=True).min().astype(bool)
    if not shared.all():
        for group, look in shown.items():
            own = perfect[group].dropna().where(near_a_difference)
            ax.plot(own, color=look.color, linewidth=0.8, linestyle=":")
    (line,) = ax.plot(perfect.mean(axis=1).where(shared), color=GREY, linewidth=0.8, linestyle=":", label=PERFECT)
    return [(line, PERFECT)]


def _along_hands(ax: Axes, result: Findings) -> None:
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    ax.set_xlabel("Hand")
    if (spans := phase_spans(result.pairs)).empty:
        return
    low, high = ax.get_ylim()
    ax.set(ylim=(low, high + 0.07 * (high - low)), xlim=(spans["min"].min() - 0.5, spans["max"].max() + 0.5))
    for index, (phase, (first, last)) in enumerate(spans.iterrows()):
        if index:
            ax.axvline(first - 0.5, color=GREY, linewidth=0.5)
        place: dict[str, Any] = {"ha": "center", "va": "top", "transform": ax.get_xaxis_transform()}
        ax.text((first + last) / 2, 0.99, literal(phase, 14), color=GREY, fontsize=small(ax), **place)


def attrition_curve(
    result: Findings, ax: Axes | None = None, *, palette: Palette = None, order: Order = None, labels: Labels = None
) -> Axes:
    """Draw the share of each group that reached each hand, before any exclusion.

    Parameters
    ----------
    result : Result
        What `analysis.compare` returns.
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
    >>> log = sim.simulate("luiss", 6).query("participant != 'red-001' or hand <= 20")
    >>> ax = analysis.figures.attrition_curve(analysis.compare(log))
    """
    ax, shown, shares = (
        axes_for(ax, 5.5, 2.4),
        looks(result.study.groups, palette, order, labels),
        still_playing(result.pairs),
    )
    mark_synthetic(ax, result.study.synthetic)
    for group, look in shown.items():
        ax.step(shares.index, 100 * shares[group], where="mid", markersize=2.8, markevery=0.15, **look.line)
    ax.set(ylim=(-3, 103), ylabel="Still playing (%)")
    _along_hands(ax, result)
    group_legend(ax, shown)
    return finished(captioned(ax, "The share of each group that reached each hand, before any exclusion."))
