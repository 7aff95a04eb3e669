"""The checks of a model: its residuals, its random effects and its dispersion."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import special

from analysis.comparing.methods.models.model import ModelData
from analysis.figures.chart import Chart
from analysis.figures.colours import GREY, INK, PALE
from analysis.figures.panels import divided
from analysis.figures.style import TWO_COLUMNS, axes_for, finished, literal, mark_synthetic, say_missing, small
from analysis.games.findings import Findings
from sim.support.errors import require_whole

_BINS, _ACROSS, _MOST_EFFECTS, _MOST_POINTS, _HEIGHT = 20, 3, 3, 3000, 2.3
Panel = Callable[..., None]  # takes ax=


def model_checks(result: Findings, model: int = 1, ax: Axes | None = None) -> Axes:
    """Draw a model's residuals against its fitted values, and the normality of its random effects, with its R².

    A linear model also gets the normality of its residuals, and a model of counts gets their overdispersion.

    Parameters
    ----------
    result : Model
        What `analysis.model` returns, or `analysis.compare` for a plan with a formula.
    model : int
        Which of a plan's formulas, from 1.
    ax : Axes, optional
        Where to draw. Its room is shared among the panels. By default, in a new figure.

    Returns
    -------
    Axes
        The first panel. Its ``figure`` has them all.

    Examples
    --------
    >>> result = analysis.model(sim.simulate("null", 6), "moves ~ group + (1 | participant)", "poisson")
    >>> len(analysis.figures.model_checks(result).figure.axes)
    3
    """
    if not result.models:
        return say_missing(axes_for(ax), "This result has no model. Use analysis.model.")
    fitted = result.models[require_whole("The model", model, 1, len(result.models)) - 1]
    if not _can_be_checked(fitted):
        return say_missing(axes_for(ax), "This model has no best fit, so it has no checks. See its warnings.")
    panels = _panels(fitted)
    across = _across(panels)
    down = -(-len(panels) // across)
    places = divided(axes_for(ax, TWO_COLUMNS if across > 1 else 4.2, _HEIGHT * down + 0.2), down, across)
    for panel, place in zip(panels, places):
        panel(ax=place)
    for unused in places[len(panels) :]:
        unused.remove()
    return places[0]


def checks_charts(result: Findings) -> dict[str, Chart]:
    """For the report, by file name."""
    charts = {}
    for number, model in enumerate(result.models, 1):
        if _can_be_checked(model):
            panels = _panels(model)
            charts[f"model_checks_{number}"] = Chart(_caption(model), panels, _across(panels), _HEIGHT)
    return charts


def _can_be_checked(model: ModelData) -> bool:
    return bool(model.goodness_of_fit["r2_marginal"].notna().all())


def _across(panels: list[Panel]) -> int:
    return 2 if len(panels) == 4 else min(len(panels), _ACROSS)


def _panels(model: ModelData) -> list[Panel]:
    panels: list[Panel] = [partial(_residuals, model)]
    if model.family == "gaussian":
        panels.append(partial(_normality, "Residuals", model.diagnostics.residuals))
    if np.isfinite(model.diagnostics.dispersion):
        panels.append(partial(_overdispersion, model))
    for name, values in list(model.likeliest_effects.items())[:_MOST_EFFECTS]:
        panels.append(partial(_normality, name, values))
    return panels


def _caption(model: ModelData) -> str:
    sentences = [
        f"Checks of the model of {model.outcome}.",
        f"In the first panel, each black point is the mean residual of {model.rows.noun}s with similar fitted values, "
        f"with a rough {model.study.level.confidence} interval. These should stay near 0.",
    ]
    if model.family == "gaussian" or model.formula.random:
        sentences.append("Against the normal quantiles, values lie on the straight line if they are normal.")
    if len(model.likeliest_effects) > _MOST_EFFECTS:
        sentences.append(f"Only the first {_MOST_EFFECTS} random effects are shown.")
    if np.isfinite(model.diagnostics.dispersion):
        sentences.append("Variances above the diagonal show overdispersion.")
    return " ".join(sentences)


def _binned(along: np.ndarray, values: np.ndarray) -> pd.DataFrame:
    """The means of both in bins of about equal size, and each bin's size. Ties in `along` share a bin."""
    ranks = pd.Series(along).round(10).rank(method="min") - 1
    count = int(np.clip(len(along) // 30, 2, _BINS))
    bins = pd.DataFrame({"along": along, "values": values}).groupby(ranks * count // len(along))
    return bins.agg(along=("along", "mean"), mean=("values", "mean"), size=("values", "size"))


def _thinned(count: int) -> np.ndarray:
    """At most a few thousand places among `count`, evenly spaced and with both ends."""
    return np.unique(np.linspace(0, count - 1, _MOST_POINTS).round().astype(int))


def _residuals(model: ModelData, ax: Axes) -> None:
    found = model.diagnostics
    is_linear = model.family == "gaussian"
    residuals = found.residuals if is_linear else found.pearson_residuals
    # The residuals of single events lie on two curves whatever the fit, so only their means say anything.
    is_of_events = np.isin(found.observed, (0, 1)).all()
    if not is_of_events:
        shown = np.argsort(residuals)[_thinned(len(residuals))]
        ax.plot(found.fitted[shown], residuals[shown], ".", color=PALE, markersize=2, rasterized=True)
    ax.axhline(0, color=GREY, linewidth=0.6, linestyle=":")
    bins = _binned(found.fitted, residuals)
    # The error is the one that the model expects, since a bin without any event would seem to have none.
    spread = model.fit.residual_sd if is_linear else 1
    margins = special.ndtri(1 - model.study.level.alpha / 2) * spread / np.sqrt(bins["size"])
    ax.vlines(bins["along"], bins["mean"] - margins, bins["mean"] + margins, INK, linewidth=0.6)
    ax.plot(bins["along"], bins["mean"], "o", color=INK, markersize=2.5)
    label = "residual" if is_linear else "Pearson residual"
    label = f"Mean {label}" if is_of_events else label[0].upper() + label[1:]
    ax.set(xlabel=literal(f"Fitted {model.outcome}", 28), ylabel=label)
    title = f"R² = {found.r2_marginal:.3f}"
    if model.formula.random:
        title = f"R²: marginal {found.r2_marginal:.3f}, conditional {found.r2_conditional:.3f}"
    ax.set_title(title, fontsize=small(ax))
    mark_synthetic(ax, model.study.synthetic)
    finished(ax)


def _normality(name: str, values: np.ndarray, ax: Axes) -> None:
    if np.ptp(values) < 1e-8:
        say_missing(ax, f"{name}: its variance is estimated as 0.")
        return
    shown = _thinned(len(values))
    quantiles = special.ndtri((shown + 0.5) / len(values))
    ax.plot(quantiles, values.mean() + values.std(ddof=1) * quantiles, color=GREY, linewidth=0.8)
    ax.plot(quantiles, np.sort(values)[shown], ".", color=INK, markersize=3, rasterized=len(shown) > 500)
    ax.set(xlabel="Normal quantile", ylabel=literal(name, 28))
    finished(ax)


def _overdispersion(model: ModelData, ax: Axes) -> None:
    found = model.diagnostics
    bins = _binned(found.variances, found.residuals**2)
    ax.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
    ax.plot(bins["along"], bins["mean"], "o", color=INK, markersize=2.5)
    ax.set(xlabel="Variance that the model expects", ylabel="Variance of the residuals")
    ax.set_title(f"Dispersion = {found.dispersion:.2f}", fontsize=small(ax))
    finished(ax)
