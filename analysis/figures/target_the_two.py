"""The figures for Target The Two's own questions."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from analysis.figures.boards import board
from analysis.figures.groups import difference, learning_curve, measures_by_group
from analysis.figures.style import Chart, axes_for, group_legend, looks, mark_synthetic, say_missing
from analysis.questions import Question
from sim.errors import require_whole
from sim.target_the_two.notation import action_name

if TYPE_CHECKING:
    from analysis.comparison import Result


def _question(result: Result, key: str) -> Question:
    absent = Question.unanswerable(key, f"it is about Target The Two, and this log is of {result.game.title}")
    return result.questions.get(key, absent)


def _by_group(result: Result, key: str, measures: dict[str, str], label: str, ax: Axes | None) -> Axes:
    if not (question := _question(result, key)).measures:
        return say_missing(axes_for(ax), question.explanation)
    return measures_by_group(result, measures, label, ax)


def violation_kinds(result: Result, ax: Axes | None = None) -> Axes:
    """Each participant's rate of violations of the Color rule, the Number rule and the direct exchange."""
    kinds = {
        "violations_color": "Color\nrule",
        "violations_number": "Number\nrule",
        "violations_direct": "Direct\nexchange",
    }
    return _by_group(result, "violations", kinds, "Share of attempts (%)", ax)


def pass_quality(result: Result, ax: Axes | None = None) -> Axes:
    """Each participant's passes that were best moves, that were wasted and that were missed."""
    kinds = {"best_passes": "Best move", "wasted_passes": "Wasted", "missed_passes": "Missed"}
    return _by_group(result, "passes", kinds, "Passes per hand", ax)


def route_use(result: Result, ax: Axes | None = None) -> Axes:
    """Each participant's share of route 422, and the difference between groups."""
    if "share_422" not in result.game.measures:
        return say_missing(axes_for(ax), f"{result.game.title} has no routes.")
    return difference(result, "share_422", ax)


def first_switch(result: Result, ax: Axes | None = None) -> Axes:
    """The share of players who have not yet left their trained route (Kaplan-Meier)."""
    ax, question = axes_for(ax), _question(result, "lock_in")
    mark_synthetic(ax, result.synthetic)
    if not question.measures:
        return say_missing(ax, question.explanation)
    for group, look in looks(result.groups).items():
        own = question.values[question.values["group"] == group].dropna(subset="first_switch")
        if len(own):
            switched = own["routinised"].to_numpy() == 0
            last = own["first_switch"].to_numpy() - ~switched
            hands = np.arange(last.max() + 1)
            leaving = [(switched & (last == hand)).sum() / (last >= hand).sum() for hand in hands]
            ax.step(hands, 100 * np.cumprod(1 - np.array(leaving)), where="post", markersize=2.2, **look._asdict())
    ax.set(xlabel="Compared hands with a route", ylabel="Not yet switched (%)", ylim=(-3, 103))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    group_legend(ax, result.groups)
    return ax


def mistake(result: Result, rank: int = 1, ax: Axes | None = None) -> Axes:
    """The situation that cost most regret, or the one of another `rank`, as the player knew it."""
    ax, question = axes_for(ax, 2.6, 2.5), _question(result, "mistakes")
    mark_synthetic(ax, result.synthetic)
    if question.table is None:
        return say_missing(ax, question.explanation)
    row = question.table.iloc[require_whole("The rank", rank, 1, len(question.table)) - 1]
    best = " or ".join(map(action_name, row["best"].split()))
    caption = (
        f"{row['regret']:.1f} moves lost in {row['visits']:,} visits\nBest: {best}\nUsual mistake: "
        f"{action_name(row['usual_mistake'])}"
    )
    return board(row["known"], row["position"], caption=caption, ax=ax)


def charts(result: Result) -> dict[str, Chart]:
    """By name. One that starts with a question's name is shown with that question."""
    questions, hands = result.questions, result.hands
    curves = [
        name
        for name, column in (("moves", "moves"), ("regret", "regret"), ("time", "seconds"))
        if hands[column].notna().any()
    ]
    points = "Points are participants, and bars are means with 95% intervals."
    found = {
        "learning": Chart(
            "Means by hand, with 95% intervals over participants. Moves and regret are of solved hands.",
            [partial(learning_curve, result, name) for name in curves],
            height=2.1,
        )
    }
    if result.units["share_422"].notna().any():
        panels = [partial(route_use, result), partial(learning_curve, result, "share_422")]
        found["routes"] = Chart(
            "Use of route 422 among the hands that have a route: by participant, then by hand.", panels, 2
        )
    if measures := questions["lock_in"].measures:
        if "use_422" in measures:
            names = ["use_422_when_worse", "use_422_when_better", "lock_in_cost"]
            caption = (
                "Use of 422 where a perfect player never takes it, and where they always do. Then what the trained "
                "route costs and how long it lasts, which describe each group and cannot be compared between them."
            )
        else:
            names = ["trained_route", "trained_when_worse", "lock_in_cost"]
            caption = "Use of the trained route, overall and where it is the worse choice; its cost; how long it lasts."
        panels = [partial(difference, result, name) for name in names]
        found["lock_in"] = Chart(caption, [*panels, partial(first_switch, result)], 2, 2.2)
    if questions["passes"].measures:
        found["passes"] = Chart(f"Passes by their worth. {points}", [partial(pass_quality, result)])
    if measures := questions["violations"].measures:
        places = {"violations_at_color": "From Color", "violations_at_number": "From Number"}
        panels = [
            partial(violation_kinds, result),
            partial(measures_by_group, result, places, "Violation rate (%)"),
            partial(learning_curve, result, "violation_rate"),
            *([partial(difference, result, "per_opportunity")] if "per_opportunity" in measures else []),
        ]
        found["violations"] = Chart(
            f"Violations by kind, by place, over practice and per opportunity. {points}", panels, 2, 2.3
        )
    if (table := questions["mistakes"].table) is not None:
        caption = (
            "The costliest situations. The active card has a green edge; grey cards are covered, and ? is unknown."
        )
        found["mistakes"] = Chart(caption, [partial(mistake, result, rank + 1) for rank in range(len(table))], 3, 2.1)
    return found
