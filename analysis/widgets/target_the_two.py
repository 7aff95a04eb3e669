"""Step through a recorded hand, or play one."""

from functools import partial

import ipywidgets as w
import numpy as np
import pandas as pd

from analysis.figures.boards import UNKNOWN, board
from analysis.games.target_the_two.story import Frame, frames, is_synthetic, one_hand, play_through
from analysis.loading import load
from analysis.widgets.parts import button, image, paragraph, picture, stepper
from sim.errors import require_choice
from sim.target_the_two.notation import action_name
from sim.target_the_two.rules import DEALS, PLACES, POSITIONS
from sim.target_the_two.solutions import solve

_REASONS = {
    "color": "from Color, the card must have Target's colour",
    "number": "from Number, the card must have Target's number",
    "direct": "Color and Number never exchange",
}


def _best(frame: Frame) -> str:
    return " or ".join(map(action_name, frame.best))


def _deed(frame: Frame) -> str:
    if frame.action is None or frame.position is None:
        return f"{'Solved in' if frame.position is None else 'Not finished after'} {frame.moves} moves."
    chose = f"{frame.position.title()} chose {action_name(frame.action)}"
    if frame.violation:
        return f"{chose}. Refused: {_REASONS[frame.violation]}."
    if frame.action == "peek":
        return f"{frame.position.title()} looked at the active card."
    return f"Move {frame.moves + 1}: {chose}. Best: {_best(frame)}. Regret: {frame.regret:.2g}."


def replay(log: pd.DataFrame) -> w.VBox:
    """Any hand of a log: the true board, what the participant had seen, the best move and the regret of theirs."""
    log = load(log)

    def show(frame: Frame) -> tuple[bytes, str]:
        panels = [
            lambda ax: board(frame.known, frame.position, "What the participant had seen", ax),
            lambda ax: board(frame.board, frame.position, "All cards", ax),
        ]
        return picture(panels, 5, 2.2), paragraph(_deed(frame), "Synthetic data." * is_synthetic(log))

    hands = log.groupby("participant", sort=False)["hand"].unique().map(lambda numbers: numbers.tolist()).to_dict()
    return stepper(hands, "Participant", lambda who, hand: frames(one_hand(log, who, hand)), show, 620)


def play(deal: str | None = None, first: str = "color", seed: int | None = None) -> w.VBox:
    """Play with hidden cards, and see the regret of each move. Without `deal`, it is drawn at random."""
    require_choice("first place", first, POSITIONS)
    rng, view, text, actions = np.random.default_rng(seed), image(330), w.HTML(), list[str]()
    solution = solve([deal or DEALS[rng.integers(len(DEALS))]], first).iloc[0]

    def draw() -> None:
        *past, now = play_through(solution["deal"], first, actions)
        in_sight = [
            card if place in ("target", "up", now.position) else UNKNOWN
            for place, card in zip(PLACES, now.board.split())
        ]
        view.value = picture([lambda ax: board(" ".join(in_sight), now.position, ax=ax)], 2.6, 2.1)
        regret = sum(frame.regret for frame in past)
        score = f"{_deed(now)} Par {solution['par']:.2g}, optimal {solution['optimal']}, your regret {regret:.2g}."
        text.value = paragraph(_deed(past[-1]) if past else "Bring 2♥ into Target.", score * (now.position is None))

    def click(place: str) -> None:
        position = play_through(solution["deal"], first, actions)[-1].position
        if position not in (None, place):
            actions.append("direct" if place in POSITIONS else place)
            draw()

    def deal_again() -> None:
        nonlocal solution
        solution = solve([DEALS[rng.integers(len(DEALS))]], first).iloc[0]
        actions.clear()
        draw()

    buttons = [button(action_name(place), partial(click, place), "120px") for place in (*PLACES, "pass")]
    draw()
    return w.VBox(
        [
            view,
            w.HBox(buttons[:3]),
            w.HBox(buttons[3:6]),
            w.HBox([buttons[6], button("New deal", deal_again, "120px")]),
            text,
        ]
    )
