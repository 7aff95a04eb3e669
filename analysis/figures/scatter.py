"""A measure against a column of the people."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from analysis.comparing.people.correlation import correlate, points_of
from analysis.comparing.study.study import Study
from analysis.figures.colours import Labels, Order, Palette, looks
from analysis.figures.groups import axis_label, scale_of
from analysis.figures.style import axes_for, finished, group_legend, literal, mark_synthetic, say_missing
from analysis.games.findings import Findings
from analysis.groups import plural


def correlation(
    result: Findings,
    measure: str,
    column: str,
    ax: Axes | None = None,
    *,
    palette: Palette = None,
    order: Order = None,
    labels: Labels = None,
) -> Axes:
    """Draw a measure against a column of the people, with a fitted line for each group.

    Under the axis stands Pearson's correlation within the groups that are drawn, so a difference between the groups
    does not enter it. It describes the observed hands, and is no verdict: for one, put the column in a model.

    Parameters
    ----------
    result : Result
        What `analysis.compare` returns.
    measure : str
        Its name, such as ``"regret"``.
    column : str
        A column with one number for each person, such as a questionnaire's score; or a second measure. A pair has the
        mean of its members.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    palette, order, labels : optional
        The groups' colours, which groups to draw, and their names in the figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> ax = analysis.figures.correlation(analysis.compare(sim.simulate("null", 6)), "regret", "pass_rate")
    >>> ax.get_xlabel().splitlines()[1]
    'Within groups, r = ...'
    """
    study = result.study
    measured = study.game.measure(measure, study.reading)
    shown = looks(study.groups, palette, order, labels)
    points = points_of(study, measured, column)
    points = points[points["group"].isin(shown)]
    ax = axes_for(ax, height=3.2)
    if points.empty:
        return say_missing(ax, f"Nobody in this log has a value of both {measure} and {column}.")

    along = column
    points["y"] *= scale_of(measured)
    if study.game.has_measure(column) and column not in study.reading.people:
        second = study.game.measure(column, study.reading)
        points["x"] *= scale_of(second)
        along = axis_label(second).replace("\n", " ")
    elif study.game.unit != "participant":
        along = f"{column} (the {study.game.unit}’s mean)"
    for group, look in shown.items():
        x, y = points.loc[points["group"] == group, ["x", "y"]].to_numpy().T
        ax.plot(x, y, markersize=3, alpha=0.6, markeredgewidth=0, **look.points)
        if len(x) > 2 and np.ptp(x) > 0:
            ends = np.array([x.min(), x.max()])
            line = np.polynomial.Polynomial.fit(x, y, 1)
            ax.plot(ends, line(ends), color=look.color, linestyle=look.linestyle)
    ax.set(xlabel=f"{literal(along, 60)}\n{_in_words(study, points)}", ylabel=axis_label(measured))
    group_legend(ax, shown)
    mark_synthetic(ax, study.synthetic)
    return finished(ax)


def _in_words(study: Study, points: pd.DataFrame) -> str:
    found = correlate(study, points["x"].to_numpy(), points["y"].to_numpy(), points)
    if np.isnan(found.r):
        return "Too few values differ within groups for a correlation."
    text = f"Within groups, r = {found.r:.2f}" if points["group"].nunique() > 1 else f"r = {found.r:.2f}"
    if not np.isnan(found.low):
        text += f", {study.level.confidence} CI [{found.low:.2f}, {found.high:.2f}]"
    unit = study.game.unit
    return f"{text.replace('-0.00', '0.00').replace('-', '−')}; {points[unit].nunique():,} {plural(unit)}"
