"""Boards of Target The Two, singly and as a strip."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch

from analysis.figures.colours import (
    ACTIVE,
    COVERED,
    GREY,
    HEARTS,
    INK,
)
from analysis.figures.style import (
    SMALL,
    axes_for,
    mark_synthetic,
)
from analysis.games.target_the_two.one_hand import Step, is_synthetic, rows_of_hand, steps_of
from sim.support.errors import InputError, quoted, require_choice
from sim.target_the_two.game.notation import action_name, card_face, parse_deal
from sim.target_the_two.game.rules import CARDS, PLACE_NAMES, PLACES, POSITIONS, STANDARD

UNKNOWN = "??"
_WIDTH, _HEIGHT = 3.9, 3.3


def card_patch(ax: Axes, x: float, y: float, width: float, height: float, face: str, edge: str, line: float) -> None:
    corner = (x - width / 2, y - height / 2)
    ax.add_patch(
        FancyBboxPatch(
            corner, width, height, "round,pad=0,rounding_size=0.1", facecolor=face, edgecolor=edge, linewidth=line
        )
    )


def _draw(
    ax: Axes, cards: list[str], position: str | None, corner: tuple[float, float], names: bool, is_open: bool
) -> None:
    (left, top), size = corner, 10 if names else 7.5
    for index, (place, card) in enumerate(zip(PLACES, cards)):
        x, y = left + 0.65 + 1.3 * (index % 3), top - 0.65 - (1.65 if names else 1.35) * (index // 3)
        in_sight = is_open or place in ("target", "up", position)
        edge, line = (ACTIVE, 2.0) if place == position else (GREY, 0.6)
        card_patch(ax, x, y, 0.9 if names else 1.1, 1.15, "white" if in_sight else COVERED, edge, line)
        face = "?" if card == UNKNOWN else card_face(card)
        ax.text(x, y, face, ha="center", va="center", fontsize=size, color=HEARTS if card[1] == "H" else INK)
        if names:
            ax.text(x, y - 0.66, PLACE_NAMES[index], ha="center", va="top", fontsize=SMALL - 0.5, color=INK)


def board(
    cards: str, position: str | None = "color", caption: str = "", ax: Axes | None = None, *, open: bool = False
) -> Axes:
    """Draw a board of Target The Two. Covered cards are grey.

    Parameters
    ----------
    cards : str
        Six cards, row by row, with ``??`` for an unknown one.
    position : {"color", "number"} or None
        The active place, which gets a green edge.
    caption : str
        Text below the board.
    ax : Axes, optional
        Where to draw. By default, in a new figure.
    open : bool
        All six cards are in sight.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> ax = analysis.figures.board("4H 3C ?? ?? 2H ??")
    """
    if position is not None:
        require_choice("position", position, POSITIONS)
    faces = cards.split()
    if len(faces) != len(PLACES) or set(faces) - {*CARDS, UNKNOWN}:
        try:
            faces = parse_deal(cards, goal=None).split()
        except ValueError as error:
            raise InputError(f"{quoted(cards)} is not a board. {error}") from None
    ax = axes_for(ax, 2.6, 2.2)
    _draw(ax, faces, position, (0, 0), True, open)
    if caption:
        ax.text(_WIDTH / 2, -_HEIGHT - 0.1, caption, ha="center", va="top", fontsize=7)
    ax.set(xlim=(0, _WIDTH), ylim=(-_HEIGHT - 0.45 * len(caption.splitlines()), 0), aspect="equal")
    ax.set_axis_off()
    return ax


def hand_strip(log: pd.DataFrame, participant: str, hand: int, ax: Axes | None = None) -> Axes:
    """Draw a recorded hand board by board: what the player knew, what they did, and what it cost.

    Parameters
    ----------
    log : DataFrame
        What `analysis.load` returns, with deals and actions. Peeks are left out.
    participant : str
        Whose hand.
    hand : int
        Its number.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> ax = analysis.figures.hand_strip(sim.simulate("luiss", 1), "red-001", 16)
    """
    rows = rows_of_hand(log, participant, hand)
    steps = [step for step in steps_of(rows) if step.action != "peek"]
    across, pitch_x, pitch_y = min(len(steps), 6), 4.6, 4.9
    down = -(-len(steps) // across)
    ax = axes_for(ax, max(7.0 * across / 6, 1.5), 1.2 * down + 0.25)
    for index, step in enumerate(steps):
        left, top = pitch_x * (index % across), -pitch_y * (index // across)
        _draw(ax, step.known.split(), step.position, (left, top), False, step.rules.open)
        ax.text(left + _WIDTH / 2, top - 2.85, _verdict(step), ha="center", va="top", fontsize=SMALL)
    ax.set(xlim=(-0.2, pitch_x * across - 0.5), ylim=(-pitch_y * down, 0.1), aspect="equal")
    if (rules := steps[0].rules) != STANDARD:
        ax.set_title(f"With {rules.in_words}", loc="left", fontsize=SMALL)
    ax.set_axis_off()
    mark_synthetic(ax, is_synthetic(rows))
    return ax


def _verdict(step: Step) -> str:
    if step.action is None:
        return "Solved" if step.position is None else "Not finished"
    if step.violation:
        return f"{action_name(step.action)}\nrefused"
    cost = f"regret {step.regret:.2g}\nbest: {action_name(step.best[0])}" if step.regret else "a best move"
    return f"{step.moves + 1}. {action_name(step.action)}\n{cost}"
