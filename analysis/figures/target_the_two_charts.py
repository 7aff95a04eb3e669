"""The report's figures for Target The Two."""

from functools import partial

from matplotlib.axes import Axes

from analysis.figures.chart import Chart
from analysis.figures.curves import learning_curve
from analysis.figures.groups import difference, measures_by_group, room_for_names
from analysis.figures.target_the_two import (
    first_switch,
    mistake,
    pass_quality,
    route_by_deal,
    route_use,
    violation_kinds,
)
from analysis.games.findings import Findings


def _with_differences(result: Findings, caption: str, panels: list, height: float) -> Chart:
    """The differences of many groups need the whole width."""
    return Chart(
        caption, panels, 2 if len(result.study.groups) <= 3 else 1, height, room_for_names(result.study.groups)
    )


def learning_chart(result: Findings) -> Chart:
    columns = {"moves": "moves", "regret": "regret", "time": "seconds"}
    panels = [
        partial(learning_curve, result, name) for name in columns if result.study.hands[columns[name]].notna().any()
    ]
    return Chart("Means in blocks of hands.", panels, 3 if len(result.study.groups) <= 2 else 1, 2.3)


def routes_chart(result: Findings) -> Chart | None:
    if result.study.units["share_422"].isna().all():
        return None
    panels = [partial(route_use, result), partial(route_by_deal, result)]
    return _with_differences(result, "Use of route 422: in all, and by deal.", panels, 2.5)


def lock_in_chart(result: Findings) -> Chart | None:
    if not (measures := result.questions["lock_in"].measures):
        return None
    if "use_422" in measures:
        names = ["use_422_when_worse", "use_422_when_better", "lock_in_cost"]
    else:
        names = ["trained_route", "trained_when_worse", "lock_in_cost"]
    panels = [*(partial(difference, result, name) for name in names), partial(first_switch, result)]
    return _with_differences(result, "Use of a route, what it costs, and how long it lasts.", panels, 2.2)


def passes_chart(result: Findings) -> Chart | None:
    if not result.questions["passes"].measures:
        return None
    return Chart("Passes by their worth.", [partial(pass_quality, result)], height=2.2)


def violations_chart(result: Findings) -> Chart | None:
    if not result.questions["violations"].measures:
        return None
    places = {"violations_at_color": "From Color", "violations_at_number": "From Number"}
    panels = [
        partial(violation_kinds, result),
        partial(measures_by_group, result, places, "Violation rate (%)"),
        partial(learning_curve, result, "violation_rate"),
    ]
    return Chart(
        "Violations by kind, by place and over practice.", panels, 3 if len(result.study.groups) <= 2 else 1, 2.3
    )


def _mistake_panel(result: Findings, rank: int, ax: Axes) -> None:
    # Hidden ticks would still be made, which takes longer than the cards.
    mistake(result, rank, ax).set(xticks=[], yticks=[])


def mistakes_chart(result: Findings) -> Chart | None:
    if (table := result.questions["mistakes"].table) is None:
        return None
    caption = "The costliest situations. Green is the active card, grey is covered, and ? unknown."
    return Chart(caption, [partial(_mistake_panel, result, rank + 1) for rank in range(len(table))], 3, 2.1)
