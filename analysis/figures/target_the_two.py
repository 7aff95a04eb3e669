"""The figures for Target The Two's own questions."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from analysis.comparing.methods.groups.questions import QuestionData, unanswerable
from analysis.figures.boards import board
from analysis.figures.captions import captioned
from analysis.figures.colours import (
    GREY,
    Labels,
    Order,
    Palette,
    looks,
)
from analysis.figures.groups import PERFECT, difference, measures_by_group
from analysis.figures.style import (
    axes_for,
    finished,
    group_legend,
    mark_synthetic,
    say_missing,
)
from analysis.games.findings import Findings
from analysis.games.target_the_two.lock_in import not_yet_switched
from analysis.games.target_the_two.one_hand import rules_of
from analysis.games.target_the_two.routes import routes_by_deal
from sim.support.errors import require_whole
from sim.target_the_two.game.notation import action_name
from sim.target_the_two.game.rules import STANDARD


def _question(result: Findings, key: str) -> QuestionData:
    if key in result.questions:
        return result.questions[key]
    if not result.study.plan.compares_measures:
        return unanswerable(key, "it needs a result of analysis.compare")
    return unanswerable(key, f"it is about Target The Two, and this log is of {result.study.game.title}")


def _by_group(result: Findings, key: str, measures: dict[str, str], label: str, ax: Axes | None, **style: Any) -> Axes:
    if not (question := _question(result, key)).measures:
        return say_missing(axes_for(ax), question.explanation)
    return measures_by_group(result, measures, label, ax, **style)


def violation_kinds(
    result: Findings, ax: Axes | None = None, *, palette: Palette = None, order: Order = None, labels: Labels = None
) -> Axes:
    """Draw each participant's rate of violations of the Color rule, the Number rule and the direct exchange.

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
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> ax = analysis.figures.violation_kinds(result)
    """
    kinds = {
        "violations_color": "Color\nrule",
        "violations_number": "Number\nrule",
        "violations_direct": "Direct\nexchange",
    }
    return _by_group(
        result, "violations", kinds, "Share of attempts (%)", ax, palette=palette, order=order, labels=labels
    )


def pass_quality(
    result: Findings, ax: Axes | None = None, *, palette: Palette = None, order: Order = None, labels: Labels = None
) -> Axes:
    """Draw each participant's passes that were best moves, that were wasted and that were missed.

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
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> ax = analysis.figures.pass_quality(result)
    """
    kinds = {"best_passes": "Best move", "wasted_passes": "Wasted", "missed_passes": "Missed"}
    return _by_group(result, "passes", kinds, "Passes per hand", ax, palette=palette, order=order, labels=labels)


def route_use(
    result: Findings, ax: Axes | None = None, *, palette: Palette = None, order: Order = None, labels: Labels = None
) -> Axes:
    """Draw each participant's share of route 422, and the difference between groups.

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
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> ax = analysis.figures.route_use(result)
    """
    if "share_422" not in result.study.game.measures:
        return say_missing(axes_for(ax), f"{result.study.game.title} has no routes.")
    return difference(result, "share_422", ax, palette=palette, order=order, labels=labels)


def route_by_deal(
    result: Findings, ax: Axes | None = None, *, palette: Palette = None, order: Order = None, labels: Labels = None
) -> Axes:
    """Draw each group's use of route 422 on each deal that all played, beside that of a perfect player.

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
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> ax = analysis.figures.route_by_deal(result)
    """
    ax, shown = axes_for(ax, 5.5), looks(result.study.groups, palette, order, labels)
    mark_synthetic(ax, result.study.synthetic)
    if "share_422" not in result.study.game.measures:
        return say_missing(ax, f"{result.study.game.title} has no routes.")
    if (table := routes_by_deal(result.pairs)).empty:
        return say_missing(ax, "No deal with two routes was solved in every group.")
    table["place"] = table.groupby(["perfect", "deal"]).ngroup() + 1
    deals = table.drop_duplicates("place")
    for index, (group, look) in enumerate(shown.items()):
        rows = table[table["group"] == group]
        x = rows["place"] + (index - (len(shown) - 1) / 2) * 0.6 / len(shown)
        ax.vlines(x, 100 * rows["low"], 100 * rows["high"], color=look.color, linewidth=0.6, alpha=0.6)
        ax.plot(x, 100 * rows["share"], markersize=3, **look.points)
    edges = np.arange(len(deals) + 1) + 0.5
    perfect = ax.stairs(100 * deals["perfect"], edges, baseline=None, color=GREY, linestyle=":", label=PERFECT)
    what = "Deals" if deals["deal"].iloc[0] else "Sets of deals"
    ax.set(xticks=[], xlabel=f"{what}, from those that call for 442 to 422", ylabel="Route 422 (%)", ylim=(-4, 104))
    group_legend(ax, shown, lines=False, extra=[(perfect, PERFECT)])
    text = (
        f"Each point is a group’s use of route 422 on one {'deal' if what == 'Deals' else 'set of deals'}, with its "
        f"{result.study.level.confidence} interval. The dotted steps are a perfect player. Someone who follows the "
        "cards would trace them, and someone who follows a routine would stay flat."
    )
    return finished(captioned(ax, text))


def first_switch(
    result: Findings, ax: Axes | None = None, *, palette: Palette = None, order: Order = None, labels: Labels = None
) -> Axes:
    """Draw the share of players who have not yet left their trained route.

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

    References
    ----------
    Kaplan and Meier (1958), Journal of the American Statistical Association 53, 457-481.

    Examples
    --------
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> ax = analysis.figures.first_switch(result)
    """
    ax, question = axes_for(ax), _question(result, "lock_in")
    mark_synthetic(ax, result.study.synthetic)
    if not question.measures:
        return say_missing(ax, question.explanation)
    for group, look in (shown := looks(result.study.groups, palette, order, labels)).items():
        people = question.values[question.values["group"] == group].dropna(subset="first_switch")
        if len(people):
            left = not_yet_switched(people)
            ax.step(left.index, 100 * left.to_numpy(), where="post", markersize=2.2, **look.line)
    ax.set(xlabel="Compared hands with a route", ylabel="Not yet switched (%)", ylim=(-3, 103))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    group_legend(ax, shown)
    text = "The share of each group who have not yet left the route that they were trained on."
    is_unlike = len(set(question.group_notes.values())) != 1
    deals = "People with different training meet their route on different deals, which alone can set the curves apart."
    return finished(captioned(ax, text, deals if is_unlike and len(shown) > 1 else ""))


def mistake(result: Findings, rank: int = 1, ax: Axes | None = None) -> Axes:
    """Draw one of the situations that cost most regret, as the player knew it.

    Parameters
    ----------
    result : Result
        What `analysis.compare` returns.
    rank : int
        1 for the costliest, up to 6.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> ax = analysis.figures.mistake(result, rank=2)
    """
    ax, question = axes_for(ax, 2.6, 2.5), _question(result, "mistakes")
    mark_synthetic(ax, result.study.synthetic)
    if question.table is None:
        return say_missing(ax, question.explanation)
    row = question.table.iloc[require_whole("The rank", rank, 1, len(question.table)) - 1]
    best = " or ".join(map(action_name, row["best"].split()))
    caption = (
        f"{row['regret']:.1f} moves lost in {row['visits']:,} visits\nBest: {best}\nUsual mistake: "
        f"{action_name(row['usual_mistake'])}"
    )
    if (rules := rules_of(question.table.iloc[[rank - 1]])) != STANDARD:
        caption += f"\nWith {rules.in_words}"
    return board(row["known"], row["position"], caption=caption, ax=ax, open=rules.open)
