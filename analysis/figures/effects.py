"""Figures for an ANOVA and for a model."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from analysis.comparing.labels import NOT_COMPARABLE
from analysis.comparing.methods.factorial.anova import AnovaData
from analysis.comparing.methods.models.columns import INTERCEPT
from analysis.figures.chart import Chart
from analysis.figures.colours import (
    GREY,
    INK,
    Labels,
    Order,
    Palette,
    looks,
)
from analysis.figures.groups import axis_label, scale_of, swarm
from analysis.figures.style import (
    axes_for,
    finished,
    group_legend,
    literal,
    mark_synthetic,
    name_ticks,
    say_missing,
    small,
)
from analysis.games.findings import Findings
from sim.support.errors import require_choice, require_whole

MOST_TERMS = 30


def interaction(
    result: Findings,
    measure: str | None = None,
    x: str | None = None,
    ax: Axes | None = None,
    *,
    palette: Palette = None,
    order: Order = None,
    labels: Labels = None,
) -> Axes:
    """Draw an ANOVA's cell means with their intervals, over every participant.

    Parameters
    ----------
    result : Anova
        What `analysis.anova` returns, or `analysis.compare` for a plan with factors.
    measure : str, optional
        By default, the first that was analysed.
    x : str, optional
        The factor along the bottom; the others make the lines. By default the first within factor, or else the
        last between factor.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    palette : str, list or dict, optional
        A seaborn palette's name, or a colour for each line.
    order : list of str, optional
        The lines to draw, in order.
    labels : list or dict, optional
        The lines' names in the figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> result = analysis.anova(sim.simulate("null", 6), "moves", between=["group"], within=["phase"])
    >>> ax = analysis.figures.interaction(result)
    >>> [label.get_text() for label in ax.get_xticklabels()]
    ['training', 'test']
    """
    ax = axes_for(ax)
    if not result.anovas:
        return say_missing(ax, "This result has no ANOVA. Use analysis.anova.")
    require_choice("measure", measure := measure or next(iter(result.anovas)), result.anovas)
    anova, factors = result.anovas[measure], result.study.plan.factors
    require_choice("factor", x := x or (result.study.plan.within or factors[-1:])[0], factors)
    mark_synthetic(ax, result.study.synthetic)
    cells, along, scale = anova.design.grid.cells, factors.index(x), scale_of(anova.measure)
    levels = _in_playing_order(anova, x)
    line_of = [", ".join(cell[:along] + cell[along + 1 :]) for cell in cells]
    shown = looks(list(dict.fromkeys(line_of)), palette, order, labels)
    width, values = min(0.22, 0.8 / len(shown)), scale * anova.values["value"].to_numpy()
    for index, (line, look) in enumerate(shown.items()):
        rows = sorted(
            (at for at in range(len(cells)) if line_of[at] == line), key=lambda at: levels.index(cells[at][along])
        )
        places = np.arange(len(levels)) + width * (index - (len(shown) - 1) / 2)
        for place, row in zip(places, rows):
            swarm(ax, place, values[anova.values["cell"] == row], look, width * 0.4, np.ptp(values), faint=True)
        mean, low, high = scale * anova.cells.loc[rows, ["mean", "ci_low", "ci_high"]].to_numpy().T
        ax.vlines(places, low, high, color=look.color, linewidth=1.3, zorder=3)
        ax.plot(places, mean, markersize=4.5, markeredgecolor="white", markeredgewidth=0.5, zorder=4, **look.line)
    name_ticks(ax, [[level] for level in levels])
    ax.set(xlim=(-0.5, len(levels) - 0.5), xlabel=literal(x), ylabel=axis_label(anova.measure))
    if len(shown) > 1:
        group_legend(ax, shown)
    return finished(ax)


def _in_playing_order(anova: AnovaData, factor: str) -> list[str]:
    design = anova.design
    if factor not in design.within or factor in (design.study.plan.levels or ()) or design.varied_order:
        return design.grid.levels[factor]
    labels = design.study.grouping.factors[factor][design.hands.index]
    return design.hands["hand"].groupby(labels, observed=True).mean().sort_values().index.tolist()


def coefficients(result: Findings, model: int = 1, ax: Axes | None = None) -> Axes:
    """Draw a model's coefficients, apart from the intercept, with their intervals.

    Parameters
    ----------
    result : Model
        What `analysis.model` returns, or `analysis.compare` for a plan with a formula.
    model : int
        Which of a plan's formulas, from 1.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> result = analysis.model(sim.simulate("null", 6), "moves ~ group + par")
    >>> ax = analysis.figures.coefficients(result)
    >>> [label.get_text() for label in ax.get_yticklabels()]
    ['group[red]', 'par']
    """
    ax = axes_for(ax)
    if not result.models:
        return say_missing(ax, "This result has no model. Use analysis.model.")
    fitted = result.models[require_whole("The model", model, 1, len(result.models)) - 1]
    mark_synthetic(ax, result.study.synthetic)
    # As in the table, a term shows the interval of its verdict, and nothing where it gets none.
    table, verdicts = fitted.coefficients.set_index("term"), result.model_verdicts(fitted).set_index("effect")
    verdicts["estimate"] = verdicts["estimate"].mask(verdicts["verdict"] == NOT_COMPARABLE)
    table.loc[verdicts.index, ["estimate", "ci_low", "ci_high"]] = verdicts[["estimate", "ci_low", "ci_high"]]
    table = table.reset_index()
    table = (table[table["term"] != INTERCEPT] if len(table) > 1 else table).head(MOST_TERMS)
    places = np.arange(len(table))
    ax.axvline(0, color=GREY, linewidth=0.6, linestyle=":")
    ax.hlines(places, table["ci_low"], table["ci_high"], INK, linewidth=1.1)
    ax.plot(table["estimate"].where(table["ci_low"].notna()), places, "D", color=INK, markersize=3)
    for place in places[table["ci_low"].isna()]:
        ax.text(0.02, place, "no verdict", color=GREY, size=small(ax), va="center", transform=ax.get_yaxis_transform())
    ax.set_yticks(places, [literal(term.replace("]:", "]: "), 26) for term in table["term"]])
    scale = {"gaussian": "Change in", "poisson": "Log ratio of", "binomial": "Log odds ratio of"}[fitted.family]
    ax.set(ylim=(len(table) - 0.5, -0.5), xlabel=literal(f"{scale} {fitted.outcome}"))
    return finished(ax)


def marginal_means(
    result: Findings,
    x: str | None = None,
    lines: str | None = None,
    ax: Axes | None = None,
    *,
    model: int = 1,
    palette: Palette = None,
    order: Order = None,
    labels: Labels = None,
) -> Axes:
    """Draw a model's marginal means with their intervals, in the outcome's own unit.

    Parameters
    ----------
    result : Model
        What `analysis.model` returns, or `analysis.compare` for a plan with a formula.
    x : str, optional
        The factor along the bottom. By default, the formula's first.
    lines : str, optional
        The factor that makes the lines. By default the formula's second, unless `x` is given.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    model : int
        Which of a plan's formulas, from 1.
    palette, order, labels : optional
        The lines' colours, which to draw, and their names in the figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> ax = analysis.figures.marginal_means(analysis.model(sim.simulate("null", 6), "moves ~ phase * group"))
    """
    ax = axes_for(ax)
    if not result.models:
        return say_missing(ax, "This result has no model. Use analysis.model.")
    effects = result.model_effects[require_whole("The model", model, 1, len(result.models)) - 1]
    usual = [name for name in effects.small_factors if name != lines]
    names = [x, lines] if x else [*usual[:1], lines] if lines else usual[:2]
    if not (factors := list(filter(None, names))):
        return say_missing(ax, "This model has no factor, so it has no marginal means.")
    factors = list(dict.fromkeys([*factors, *effects.with_parents(factors)]))
    means, measure = effects.means(factors), effects.model.named_measure
    line_of = means[factors[1]] if factors[1:] else pd.Series("all", means.index)
    shown, levels = looks(list(line_of.unique()), palette, order, labels), means[factors[0]].unique()
    for index, (line, look) in enumerate(shown.items()):
        places = pd.Index(levels).get_indexer(means.loc[line_of == line, factors[0]]).astype(float)
        places += min(0.12, 0.6 / len(shown)) * (index - (len(shown) - 1) / 2)
        values = means.loc[line_of == line, ["estimate", "ci_low", "ci_high"]].to_numpy().T
        mean, low, high = values * (scale_of(measure) if measure else 1)
        ax.vlines(places, low, high, color=look.color, linewidth=1.3)
        ax.plot(places, mean, markersize=4.5, **(look.line if factors[1:] else look.points))
    name_ticks(ax, [[level] for level in levels])
    label = axis_label(measure) if measure else literal(effects.model.formula.outcome.column, 24)
    ax.set(xlim=(-0.5, len(levels) - 0.5), xlabel=literal(factors[0]), ylabel=label)
    if factors[1:]:
        group_legend(ax, shown)
    mark_synthetic(ax, result.study.synthetic)
    return finished(ax)


def means_chart(result: Findings) -> Chart | None:
    numbers = [number for number, effects in enumerate(result.model_effects, 1) if effects.small_factors]
    panels = [partial(marginal_means, result, model=number) for number in numbers]
    caption = f"The model's marginal means, with {result.study.level.confidence} intervals."
    return Chart(caption, panels, 2) if panels else None


def anova_chart(result: Findings) -> Chart:
    names = [name for name in result.anovas if name in result.study.game.primary] or list(result.anovas)
    caption = f"Cell means with {result.study.level.confidence} intervals. "
    caption += f"Each faint point is a {result.study.unit_in_words}."
    return Chart(caption, [partial(interaction, result, name) for name in names[:6]], 3 if len(names) > 2 else 2, 2.9)


def model_chart(result: Findings) -> Chart:
    terms = max(len(model.columns) for model in result.models)
    caption = f"Coefficients with {result.study.level.confidence} intervals"
    caption += f": the first {MOST_TERMS}." if terms > MOST_TERMS + 1 else "."
    panels = [partial(coefficients, result, number + 1) for number in range(len(result.models))]
    return Chart(caption, panels, 1, 0.9 + 0.3 * min(terms, MOST_TERMS))
