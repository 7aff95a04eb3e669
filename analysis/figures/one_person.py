"""One person's whole session. It shows their own label, so no report or archive has it."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from analysis.arrays import numbers
from analysis.figures.colours import FAR_SIDE, GREY, HEARTS, INK, MOVE_COLOURS, PALE, plain
from analysis.figures.panels import divided
from analysis.figures.style import TWO_COLUMNS, axes_for, finished, legend_above, literal, mark_synthetic, small
from analysis.games.findings import Findings
from analysis.loading.provenance import read_clean
from analysis.loading.reading import Reading
from analysis.loading.sources.files import Source
from sim.support.errors import InputError, quoted, suggest
from sim.target_the_two.game.rules import ROUTES


def session(log: Source | Findings, participant: str, ax: Axes | None = None) -> Axes:
    """Draw each of one person's hands: the moves against par, the passes, the violations, the route and the time.

    What the log does not give is left out. The figure names the person, so it is for your own use.

    Parameters
    ----------
    log : DataFrame, path or Result
        What `analysis.load` returns, or a result of that log.
    participant : str
        Their label in the log. In a study of pairs, that of a pair or of either member.
    ax : Axes, optional
        Where to draw. Its room is shared among the panels. By default, in a new figure.

    Returns
    -------
    Axes
        The panel of the moves. Its ``figure`` has the others too.

    Examples
    --------
    >>> ax = analysis.figures.session(sim.simulate("luiss", 2), "red-001")
    >>> ax.get_title(loc="left")
    'red-001 (red)'
    """
    reading = log.study.everyone.reading if isinstance(log, Findings) else read_clean(log, needs_group=False)
    hands = _hands_of(reading, str(participant))
    below = []
    if "route" in hands and hands["route"].notna().any():
        below.append((_routes, 0.5))
    if "seconds" in hands and hands["seconds"].notna().any():
        below.append((_times, 1.0))
    heights = [2.4, *(height for _, height in below)]
    ax = axes_for(ax, TWO_COLUMNS, 0.9 + 0.75 * sum(heights))
    places = divided(ax, len(heights), 1, heights)

    _moves(ax, hands)
    for (draw, _), place in zip(below, places[1:]):
        place.sharex(ax)
        draw(place, hands)
    _mark_phases(places, hands)
    ax.set_xlim(hands["hand"].min() - 0.7, hands["hand"].max() + 0.7)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    for place in places[:-1]:
        place.tick_params(labelbottom=False)
    places[-1].set_xlabel("Hand")
    groups = ", ".join(hands["group"].dropna().unique())
    ax.set_title(plain(f"{participant} ({groups})"), loc="left", fontsize=ax.xaxis.label.get_fontsize())
    mark_synthetic(ax, reading.synthetic)
    return finished(ax)


def _hands_of(reading: Reading, label: str) -> pd.DataFrame:
    owners = reading.hands[reading.owner]
    hands = reading.hands[owners.isin(reading.owners_of([label]))]
    if hands.empty:
        raise InputError(f"The log has no participant {quoted(label)}. {suggest(label, list(owners.unique()[:20]))}")
    if hands["hand"].duplicated().any():
        pairs = ", ".join(hands[reading.owner].unique())
        raise InputError(f"{quoted(label)} played in several pairs that number their hands alike. Name one: {pairs}.")
    return hands.sort_values("hand")


def _moves(ax: Axes, hands: pd.DataFrame) -> None:
    at, moves = hands["hand"].to_numpy(), numbers(hands, "moves")
    passes, par, violations = hands.reindex(columns=["passes", "par", "violations"]).to_numpy(float).T
    entries: list[tuple] = [(ax.bar(at, moves, 0.75, color=PALE), "moves")]
    if not np.isnan(passes).all():
        entries.append((ax.bar(at, np.nan_to_num(passes), 0.75, color=MOVE_COLOURS[0]), "of which passes"))
    if not np.isnan(par).all():
        entries.append((ax.hlines(par, at - 0.45, at + 0.45, INK, linewidth=1.2), "par"))
    is_unfinished = numbers(hands, "solved") == 0
    if is_unfinished.any():
        style: dict = {"fill": False, "hatch": "/////", "edgecolor": GREY, "linewidth": 0.5}
        entries.append((ax.bar(at[is_unfinished], moves[is_unfinished], 0.75, **style), "unfinished"))

    # A cross for each violation stands above the hand's bar.
    counts = np.nan_to_num(violations).astype(int)
    heights = [top + step for top, count in zip(moves, counts) for step in range(1, count + 1)]
    if not np.isnan(violations).all():
        (crosses,) = ax.plot(np.repeat(at, counts), np.subtract(heights, 0.4), "x", color=HEARTS, markersize=3.5)
        entries.append((crosses, "violation"))
    highest = np.nanmax([*moves, *par, *heights, 1])
    ax.set(ylim=(0, 1.18 * highest), ylabel="Moves")
    ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    legend_above(ax, entries)


def _routes(ax: Axes, hands: pd.DataFrame) -> None:
    for place, route in enumerate(ROUTES):
        at = hands["hand"][hands["route"].isin([route])]
        ax.plot(at, np.full(len(at), place), "s", color=INK, markersize=3)
    ax.set_yticks(range(len(ROUTES)), ROUTES)
    ax.set(ylim=(len(ROUTES) - 0.3, -0.7), ylabel="Route")


def _times(ax: Axes, hands: pd.DataFrame) -> None:
    seconds = numbers(hands, "seconds")
    ax.plot(hands["hand"], seconds, "o-", color=INK, markersize=2, linewidth=0.8)
    ax.set(ylim=(0, 1.1 * np.nanmax(seconds) or 1), ylabel="Seconds")


def _mark_phases(places: list[Axes], hands: pd.DataFrame) -> None:
    """Name each stretch of hands in one phase, and shade every second one."""
    phases = hands["phase"].fillna("")
    stretch = np.cumsum(np.diff(pd.factorize(phases)[0], prepend=0) != 0)
    first = places[0]
    for number, own in hands.groupby(stretch):
        start, end = own["hand"].min() - 0.5, own["hand"].max() + 0.5
        name = literal(phases[own.index[0]], 20)
        first.text(
            (start + end) / 2,
            0.98,
            name,
            transform=first.get_xaxis_transform(),
            ha="center",
            va="top",
            color=GREY,
            size=small(first),
        )
        if number % 2:
            for place in places:
                place.axvspan(start, end, color=FAR_SIDE, linewidth=0, zorder=0)
