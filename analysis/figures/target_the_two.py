"""The figures for Target The Two's own questions."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from analysis.comparing.questions import QuestionData, unanswerable
from analysis.figures.boards import board
from analysis.figures.groups import difference, learning_curve, measures_by_group
from analysis.figures.style import Chart, axes_for, group_legend, looks, mark_synthetic, say_missing
from analysis.games.findings import Findings
from analysis.games.target_the_two.lock_in import not_yet_switched
from analysis.groups import plural
from sim.support.errors import require_whole
from sim.target_the_two.notation import action_name


def _question(result: Findings, key: str) -> QuestionData:
    absent = unanswerable(key, f"it is about Target The Two, and this log is of {result.game.title}")
    if not result.plan.in_pairs:
        absent = unanswerable(key, "it needs a result of analysis.compare")
    return result.questions.get(key, absent)


def _by_group(result: Findings, key: str, measures: dict[str, str], label: str, ax: Axes | None) -> Axes:
    if not (question := _question(result, key)).measures:
        return say_missing(axes_for(ax), question.explanation)
    return measures_by_group(result, measures, label, ax)


def violation_kinds(result: Findings, ax: Axes | None = None) -> Axes:
    """Draw each participant's rate of violations of the Color rule, the Number rule and the direct exchange.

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
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> ax = analysis.figures.violation_kinds(result)
    """
    kinds = {
        "violations_color": "Color\nrule",
        "violations_number": "Number\nrule",
        "violations_direct": "Direct\nexchange",
    }
    return _by_group(result, "violations", kinds, "Share of attempts (%)", ax)


def pass_quality(result: Findings, ax: Axes | None = None) -> Axes:
    """Draw each participant's passes that were best moves, that were wasted and that were missed.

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
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> ax = analysis.figures.pass_quality(result)
    """
    kinds = {"best_passes": "Best move", "wasted_passes": "Wasted", "missed_passes": "Missed"}
    return _by_group(result, "passes", kinds, "Passes per hand", ax)


def route_use(result: Findings, ax: Axes | None = None) -> Axes:
    """Draw each participant's share of route 422, and the difference between groups.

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
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> ax = analysis.figures.route_use(result)
    """
    if "share_422" not in result.game.measures:
        return say_missing(axes_for(ax), f"{result.game.title} has no routes.")
    return difference(result, "share_422", ax)


def first_switch(result: Findings, ax: Axes | None = None) -> Axes:
    """Draw the share of players who have not yet left their trained route.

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

    References
    ----------
    Kaplan and Meier (1958), Journal of the American Statistical Association 53, 457-481.

    Examples
    --------
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> ax = analysis.figures.first_switch(result)
    """
    ax, question = axes_for(ax), _question(result, "lock_in")
    mark_synthetic(ax, result.synthetic)
    if not question.measures:
        return say_missing(ax, question.explanation)
    for group, look in looks(result.groups).items():
        people = question.values[question.values["group"] == group].dropna(subset="first_switch")
        if len(people):
            left = not_yet_switched(people)
            ax.step(left.index, 100 * left.to_numpy(), where="post", markersize=2.2, **look._asdict())
    ax.set(xlabel="Compared hands with a route", ylabel="Not yet switched (%)", ylim=(-3, 103))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    group_legend(ax, result.groups)
    return ax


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


def _points(result: Findings) -> str:
    return f"Points are {plural(result.unit)}, and bars are means with 95% intervals."


def learning_chart(result: Findings) -> Chart:
    columns = {"moves": "moves", "regret": "regret", "time": "seconds"}
    panels = [partial(learning_curve, result, name) for name in columns if result.hands[columns[name]].notna().any()]
    caption = f"Means by hand, with 95% intervals over {plural(result.unit)}. Moves and regret are of solved hands."
    return Chart(caption, panels, height=2.1)


def routes_chart(result: Findings) -> Chart | None:
    if result.units["share_422"].isna().all():
        return None
    panels = [partial(route_use, result), partial(learning_curve, result, "share_422")]
    return Chart("Use of route 422 among the hands that have a route: by participant, then by hand.", panels, 2)


def lock_in_chart(result: Findings) -> Chart | None:
    if not (measures := result.questions["lock_in"].measures):
        return None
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
    return Chart(caption, [*panels, partial(first_switch, result)], 2, 2.2)


def passes_chart(result: Findings) -> Chart | None:
    if not result.questions["passes"].measures:
        return None
    return Chart(f"Passes by their worth. {_points(result)}", [partial(pass_quality, result)])


def violations_chart(result: Findings) -> Chart | None:
    if not (measures := result.questions["violations"].measures):
        return None
    places = {"violations_at_color": "From Color", "violations_at_number": "From Number"}
    panels = [
        partial(violation_kinds, result),
        partial(measures_by_group, result, places, "Violation rate (%)"),
        partial(learning_curve, result, "violation_rate"),
    ]
    if "per_opportunity" in measures:
        panels.append(partial(difference, result, "per_opportunity"))
    return Chart(f"Violations by kind, by place, over practice and per opportunity. {_points(result)}", panels, 2, 2.3)


def mistakes_chart(result: Findings) -> Chart | None:
    if (table := result.questions["mistakes"].table) is None:
        return None
    caption = "The costliest situations. The active card has a green edge; grey cards are covered, and ? is unknown."
    return Chart(caption, [partial(mistake, result, rank + 1) for rank in range(len(table))], 3, 2.1)
