"""Boards of Target The Two, singly and as a strip."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import FancyBboxPatch

from analysis.figures.style import GREY, INK, SMALL, axes_for, mark_synthetic
from analysis.games.target_the_two.story import Frame, frames, is_synthetic, one_hand
from sim.errors import InputError, quoted, require_choice
from sim.target_the_two.notation import action_name, card_face, parse_deal
from sim.target_the_two.rules import CARDS, PLACE_NAMES, PLACES, POSITIONS

UNKNOWN = "??"
ACTIVE = "#1a9850"
_WIDTH, _HEIGHT = 3.9, 3.3


def card_patch(ax: Axes, x: float, y: float, width: float, height: float, face: str, edge: str, line: float) -> None:
    corner = (x - width / 2, y - height / 2)
    ax.add_patch(
        FancyBboxPatch(
            corner, width, height, "round,pad=0,rounding_size=0.1", facecolor=face, edgecolor=edge, linewidth=line
        )
    )


def _draw(ax: Axes, cards: list[str], position: str | None, left: float, top: float, size: float, names: bool) -> None:
    for index, (place, card) in enumerate(zip(PLACES, cards)):
        x, y = left + 0.65 + 1.3 * (index % 3), top - 0.65 - (1.65 if names else 1.35) * (index // 3)
        in_sight = place in ("target", "up", position)
        edge, line = (ACTIVE, 2.0) if place == position else (GREY, 0.6)
        card_patch(ax, x, y, 0.9 if names else 1.1, 1.15, "white" if in_sight else "#d9dde3", edge, line)
        face = "?" if card == UNKNOWN else card_face(card)
        ax.text(x, y, face, ha="center", va="center", fontsize=size, color="#c62828" if card[1] == "H" else INK)
        if names:
            ax.text(x, y - 0.66, PLACE_NAMES[index], ha="center", va="top", fontsize=SMALL - 0.5, color=INK)


def board(cards: str, position: str | None = "color", caption: str = "", ax: Axes | None = None) -> Axes:
    """Six cards, row by row, with ``??`` for an unknown one. Covered cards are grey."""
    if position is not None:
        require_choice("position", position, POSITIONS)
    faces = cards.split()
    if len(faces) != len(PLACES) or set(faces) - {*CARDS, UNKNOWN}:
        try:
            faces = parse_deal(cards).split()
        except ValueError as error:
            raise InputError(f"{quoted(cards)} is not a board. {error}") from None
    ax = axes_for(ax, 2.6, 2.2)
    _draw(ax, faces, position, 0, 0, 10, True)
    if caption:
        ax.text(_WIDTH / 2, -_HEIGHT - 0.1, caption, ha="center", va="top", fontsize=7)
    ax.set(xlim=(0, _WIDTH), ylim=(-_HEIGHT - 0.45 * len(caption.splitlines()), 0), aspect="equal")
    ax.set_axis_off()
    return ax


def hand_strip(log: pd.DataFrame, participant: str, hand: int, ax: Axes | None = None) -> Axes:
    """A recorded hand, board by board: what the player knew, what they did, and what it cost. Peeks are left out."""
    rows = one_hand(log, participant, hand)
    steps = [frame for frame in frames(rows) if frame.action != "peek"]
    across, pitch_x, pitch_y = min(len(steps), 6), 4.6, 4.9
    down = -(-len(steps) // across)
    ax = axes_for(ax, max(7.0 * across / 6, 1.5), 1.2 * down + 0.25)
    for index, frame in enumerate(steps):
        left, top = pitch_x * (index % across), -pitch_y * (index // across)
        _draw(ax, frame.known.split(), frame.position, left, top, 7.5, False)
        ax.text(left + _WIDTH / 2, top - 2.85, _verdict(frame), ha="center", va="top", fontsize=SMALL)
    ax.set(xlim=(-0.2, pitch_x * across - 0.5), ylim=(-pitch_y * down, 0.1), aspect="equal")
    ax.set_axis_off()
    mark_synthetic(ax, is_synthetic(rows))
    return ax


def _verdict(frame: Frame) -> str:
    if frame.action is None:
        return "Solved" if frame.position is None else "Not finished"
    if frame.violation:
        return f"{action_name(frame.action)}\nrefused"
    cost = f"regret {frame.regret:.2g}\nbest: {action_name(frame.best[0])}" if frame.regret else "a best move"
    return f"{frame.moves + 1}. {action_name(frame.action)}\n{cost}"
