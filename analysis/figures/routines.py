"""Pictures of routines: sequences of moves, kinds of player, and the marks of a routine."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import count
from typing import Any, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from analysis.figures.captions import captioned
from analysis.figures.chart import Chart
from analysis.figures.colours import GREY, INK, MOVE_COLOURS, Labels, Order, Palette, looks, plain
from analysis.figures.curves import draw_curve
from analysis.figures.style import (
    TWO_COLUMNS,
    axes_for,
    finished,
    group_legend,
    legend_above,
    mark_synthetic,
    name_ticks,
    new_figure,
    small,
)
from analysis.games.findings import Findings
from analysis.games.target_the_two.marks import marks
from analysis.games.target_the_two.sequences import LETTERS, SequencesData
from analysis.games.target_the_two.strategies import StrategiesData
from analysis.scoring.target_the_two.openings import openings
from sim.support.errors import InputError, match_label
from sim.target_the_two.game.rules import MOVES
from sim.target_the_two.game.tables import SOLVED

NAMES = dict(zip(LETTERS, (move.title().replace("_", "") for move in MOVES)))
MOST_MOVES, MOST_IN_A_TREE, RARE_PATH = 14, 7, 0.06
_INDEX_CAPTION = "Each row is one solved hand, and each colour a move. A block of equal rows is a shared sequence."
_TREE_CAPTION = (
    "A line is as wide as the share of its group that went that way. The dashed line is a perfect player, who cannot "
    "see the covered cards, so a lucky guess can be shorter."
)
_CUT_CAPTION = "Rare and long paths are cut. A grey note says how many hands go on there, and how many moves they took."


def _hands_on(result: Findings, deal: str | None) -> pd.DataFrame:
    """Each person's first solved hand of a deal; by default, of the first among those that most people solved."""
    hands = cast(SequencesData, result.part("sequences")).hands.query("solved and time == 0")
    if hands.empty:
        raise InputError("No compared hand was solved, so there is no sequence to draw.")
    if deal is not None:
        hands = hands[hands["deal"] == match_label("deal", deal, hands["deal"].unique().tolist())]
    return hands[hands["meeting"] == hands["meeting"].mode()[0]]


def sequence_index(
    result: Findings, deal: str | None = None, ax: Axes | None = None, *, order: Order = None, labels: Labels = None
) -> Axes:
    """Draw an index plot of one deal: a row for each person, and a colour for each move.

    Parameters
    ----------
    result : Sequences
        What `analysis.sequences` returns.
    deal : str, optional
        By default, the first that most people solved.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    order, labels : list, optional
        The groups to draw, and their names in the figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> ax = analysis.figures.sequence_index(analysis.sequences(sim.simulate("luiss", 6)))
    """
    hands, shown = _hands_on(result, deal), looks(result.study.groups, None, order, labels)
    ax, width = axes_for(ax, 4.6, 3.2), min(hands["letters"].str.len().max(), MOST_MOVES)
    rows, middles = list[str](), []
    for group in shown:
        own = sorted(hands["letters"][hands["group"] == group])
        middles.append(len(rows) + len(own) / 2)
        rows += [*own, *[""] * max(1, len(hands) // 25)]
    codes = [[LETTERS.find(letter) for letter in row[:width].ljust(width)] for row in rows]
    edges = np.arange(width + 1) + 0.5, np.arange(len(rows) + 1)
    ax.pcolormesh(*edges, np.ma.masked_less(codes, 0), cmap=ListedColormap(MOVE_COLOURS), vmin=0, vmax=len(MOVES) - 1)
    ax.set_yticks(middles, [plain(look.name) for look in shown.values()])
    ax.set(xticks=range(1, width + 1), xlabel=f"Move, on the deal {hands['deal'].iloc[0]}", ylim=(len(rows), 0))
    for at, row in enumerate(rows):
        if len(row) > width:
            ax.text(width + 0.6, at + 0.5, f"… {len(row)}", va="center", size=small(ax) * 0.85, color=GREY)
    legend_above(ax, [(Patch(color=colour), name) for colour, name in zip(MOVE_COLOURS, NAMES.values())])
    mark_synthetic(ax, result.study.synthetic)
    cut = "A longer hand is cut, and has its number of moves beside it." if max(map(len, rows)) > width else ""
    return finished(captioned(ax, _INDEX_CAPTION, cut))


def _best_path(result: Findings, hands: pd.DataFrame, played: Counter[str]) -> str:
    """Of a perfect player with hidden cards. Where moves are equally good, the one that most people made."""
    game, (opening,) = openings(result.study.hands.loc[hands.index[:1]])
    node, path = game.start[opening] if opening >= 0 else SOLVED, ""
    while node != SOLVED:
        path = max((path + LETTERS[MOVES.index(move)] for move in game.best_moves(node)), key=played.__getitem__)
        node = game.next_node[node, LETTERS.index(path[-1])]
    return path


def _starts(letters: str) -> list[str]:
    return [letters[:length] for length in range(1, min(len(letters), MOST_IN_A_TREE) + 1)]


def _mark_cut_paths(ax: Axes, hands: pd.DataFrame, heights: dict[str, float]) -> bool:
    """Say where hands leave the tree, and how long they were. Without that, they would seem to end there."""
    lengths: dict[str, list[int]] = {}
    for letters in hands["letters"]:
        last_drawn = max((path for path in heights if letters.startswith(path)), key=len)
        if last_drawn != letters:
            lengths.setdefault(last_drawn, []).append(len(letters))
    for path, own in lengths.items():
        moves = f"{min(own)}" if min(own) == max(own) else f"{min(own)}–{max(own)}"
        style: dict[str, Any] = {
            "ha": "center" if path else "left",
            "va": "top",
            "size": small(ax) * 0.8,
            "color": GREY,
        }
        text = f"{len(own)} on to\n{moves} moves"
        ax.annotate(text, (len(path), heights[path]), (0, -9 if path else -28), textcoords="offset points", **style)
    return bool(lengths)


def sequence_tree(
    result: Findings,
    deal: str | None = None,
    ax: Axes | None = None,
    *,
    palette: Palette = None,
    order: Order = None,
    labels: Labels = None,
) -> Axes:
    """Draw the tree of paths through one deal. A line's width is the share of its group that went that way.

    A perfect player's path is dashed. Paths that under 6% of every group took are left out.

    Parameters
    ----------
    result : Sequences
        What `analysis.sequences` returns.
    deal : str, optional
        By default, the first that most people solved.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    palette, order, labels : optional
        The groups' colours, which to draw, and their names in the figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> ax = analysis.figures.sequence_tree(analysis.sequences(sim.simulate("luiss", 6)))
    """
    hands, shown = _hands_on(result, deal), looks(result.study.groups, palette, order, labels)
    ax, sizes = axes_for(ax, 6.5, 3.4), hands["group"].value_counts()
    counts = {
        g: Counter(s for letters in hands["letters"][hands["group"] == g] for s in _starts(letters)) for g in shown
    }
    best = _starts(_best_path(result, hands, sum(counts.values(), Counter())))
    common = {path for group, own in counts.items() for path in own if own[path] >= max(RARE_PATH * sizes[group], 2)}
    paths, heights, rows = sorted({*common, *best}), dict[str, float](), count()
    for path in [*reversed(paths), ""]:  # each after its continuations
        after = [heights[path + letter] for letter in LETTERS if path + letter in heights]
        heights[path] = float(np.mean(after)) if after else next(rows)
    tallest = max(max(heights.values()), 3)
    for path in paths:
        x = np.linspace(len(path) - 1, len(path), 20)
        y = heights[path[:-1]] + (heights[path] - heights[path[:-1]]) * (1 - np.cos(np.linspace(0, np.pi, 20))) / 2
        for at, (group, look) in enumerate(shown.items()):
            if share := counts[group][path] / sizes.get(group, 1):
                shift = (at - (len(shown) - 1) / 2) * tallest * 0.035
                ax.plot(x, y + shift, color=look.color, linewidth=0.4 + 7 * share, alpha=0.75, solid_capstyle="butt")
        if path in best:
            ax.plot(x, y, color=INK, linewidth=0.9, linestyle="--")
        box = {"facecolor": "white", "edgecolor": GREY, "linewidth": 0.4, "pad": 1.5}
        ax.text(len(path), heights[path], NAMES[path[-1]], ha="center", va="center", size=small(ax) * 0.85, bbox=box)
    cut = _mark_cut_paths(ax, hands[hands["group"].isin(list(shown))], heights)
    depth = max(map(len, paths), default=1)
    ax.set(
        xticks=range(1, depth + 1),
        xlim=(0, depth + 0.6),
        yticks=[],
        xlabel=f"Move, on the deal {hands['deal'].iloc[0]}",
    )
    ax.margins(y=0.14)
    ax.spines["left"].set_visible(False)
    entries = [(Line2D([], [], color=look.color, linewidth=3), look.name) for look in shown.values()]
    if best:
        entries.append((Line2D([], [], color=INK, linestyle="--"), "perfect play"))
    legend_above(ax, entries)
    mark_synthetic(ax, result.study.synthetic)
    return finished(captioned(ax, _TREE_CAPTION, _CUT_CAPTION if cut else ""))


def strategy_shares(
    result: Findings, ax: Axes | None = None, *, palette: Palette = None, order: Order = None, labels: Labels = None
) -> Axes:
    """Draw each group's share of each strategy, with its interval.

    Parameters
    ----------
    result : Strategies
        What `analysis.strategies` returns.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    palette, order, labels : optional
        The groups' colours, which to draw, and their names in the figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> ax = analysis.figures.strategy_shares(analysis.strategies(sim.simulate("luiss", 6)))
    """
    found, shown = cast(StrategiesData, result.part("strategies")), looks(result.study.groups, palette, order, labels)
    ax = axes_for(ax)
    for at, (group, look) in enumerate(shown.items()):
        own = 100 * found.shares.loc[found.shares["group"] == group, ["share", "ci_low", "ci_high"]]
        places = np.arange(len(own)) + 0.6 * ((at + 0.5) / len(shown) - 0.5)
        ax.vlines(places, own["ci_low"], own["ci_high"], color=look.color)
        ax.plot(places, own["share"], markersize=4, **look.points)
    ax.set(ylabel="Share of the group (%)", ylim=(-3, 103), xlim=(-0.5, len(found.names) - 0.5))
    name_ticks(ax, [[name] for name in found.names])
    group_legend(ax, shown, lines=False)
    mark_synthetic(ax, result.study.synthetic)
    return finished(ax)


def marks_chart(result: Findings, palette: Palette = None, order: Order = None, labels: Labels = None) -> Chart | None:
    hands, shown = (
        result.study.hands[result.study.selection.included],
        looks(result.study.groups, palette, order, labels),
    )

    def panel(heading: str, ax: Axes) -> Axes:
        ax.set_title(heading, loc="left", size=small(ax) * 8 / 7, pad=16)
        return draw_curve(result, given[heading], ax, shown)

    given = {
        heading: measure
        for heading, measure in marks(result.study.reading).items()
        if measure.fraction and not np.isnan(np.add(*measure.fraction(hands))).all()
    }
    caption = "The marks of a routine, over practice. Points are means in blocks of hands"
    caption += f", and bands are {result.study.level.confidence} intervals."
    return Chart(caption, [partial(panel, heading) for heading in given], 2, 2.4) if given else None


def routine_marks(
    result: Findings,
    ax: Sequence[Axes] | None = None,
    *,
    palette: Palette = None,
    order: Order = None,
    labels: Labels = None,
) -> list[Axes]:
    """Draw the four marks of a routine over practice: play gets more reliable, gets faster, repeats itself, and is at
    times worse than it could be. A mark that the log cannot give is left out.

    Parameters
    ----------
    result : Result
        What `analysis.compare` returns.
    ax : list of Axes, optional
        One for each panel. By default, in a new figure 178 mm wide.
    palette, order, labels : optional
        The groups' colours, which to draw, and their names in the figure.

    Returns
    -------
    list of Axes
        The panels.

    References
    ----------
    Cohen and Bacdayan (1994), Organization Science 5, 554-568.

    Examples
    --------
    >>> len(analysis.figures.routine_marks(analysis.compare(sim.simulate("luiss", 6))))
    4
    """
    if (chart := marks_chart(result, palette, order, labels)) is None:
        return []
    if ax is None:
        return chart.draw(TWO_COLUMNS, new_figure(TWO_COLUMNS, 5)).axes
    return [panel(ax=place) for panel, place in zip(chart.panels, np.ravel(cast(np.ndarray, ax)))]


def sequences_chart(result: Findings) -> Chart:
    caption = f"The first deal that most people solved. (a) {_INDEX_CAPTION} (b) {_TREE_CAPTION} {_CUT_CAPTION}"
    return Chart(caption, [partial(sequence_index, result), partial(sequence_tree, result)], 1, 3.1)


def strategies_chart(result: Findings) -> Chart:
    caption = f"Each group's share of each strategy, with {result.study.level.confidence} intervals."
    return Chart(caption, [partial(strategy_shares, result)])
