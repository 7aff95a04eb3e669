"""Step through a recorded hand of PATTERNS, or play one against the computer."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import ipywidgets as w
import numpy as np
import pandas as pd

from analysis.figures.patterns import grids
from analysis.loading.provenance import read_clean
from analysis.widgets.controls import Widget, button, image, paragraph, picture, stepper
from sim.patterns import players, playing, rules
from sim.patterns.design import Rules
from sim.patterns.notation import DEALT
from sim.patterns.rules import CARDS, CHIPS, FINISHER, MOVES_LEFT, NOBODY, POOL, TURN
from sim.patterns.traits import PLAYERS, TRAITS
from sim.support.errors import InputError, counted, require_choice

_OUTCOMES = (
    *(f"a {kind} move" for kind in rules.MOVES),
    "refused, as it is no line, top or neighbor move",
    "refused, for lack of chips",
    "refused, as it repeats the previous swap",
)
Frame = tuple[np.ndarray, tuple[str, str], list[tuple[int, int]], str]  # state, names, marked cards, words


def _swap(state: np.ndarray, settings: np.ndarray, names: tuple[str, str], cards: list[int]) -> Frame:
    seat = int(state[TURN])
    here, there = (rules.place_of(rules.grid_of(state, seat), card) for card in cards)
    outcome = rules.attempt(state, settings, here, there)
    return (
        state.copy(),
        names,
        [(seat, card) for card in cards],
        f"{names[seat]}: {cards[0]}-{cards[1]}, {_OUTCOMES[outcome]}.",
    )


def _standing(state: np.ndarray, names: tuple[str, str]) -> str:
    if (finisher := state[FINISHER]) == NOBODY:
        return f"To move: {names[state[TURN]]} ({state[MOVES_LEFT]} left in this turn). Pool: {state[POOL]}."
    chips = state[CHIPS + finisher]
    return f"Four sets for {names[finisher]}: " + (
        f"{counted(chips, 'point')}." if chips else "no chips, so the hand is a draw."
    )


def _show(frame: Frame) -> tuple[bytes, str]:
    state, names, marked, words = frame
    near, far = (" ".join(map(str, rules.grid_of(state, seat))) for seat in range(2))
    labels = f"{names[0]}, chips: {state[CHIPS]}", f"{names[1]}, chips: {state[CHIPS + 1]}"
    return picture([lambda ax: grids(near, far, labels, marked, ax)], 3.3, 3.2), paragraph(
        *words.split("\n"), _standing(state, names)
    )


def replay_patterns(log: pd.DataFrame) -> w.VBox:
    """Step through any hand of a PATTERNS log, swap by swap.

    Parameters
    ----------
    log : DataFrame
        A log of PATTERNS.

    Returns
    -------
    VBox
        A widget, which needs a running kernel. Leave it as a cell's last line.

    Examples
    --------
    >>> widget = analysis.widgets.replay_patterns(sim.simulate("patterns", 2))
    """
    reading = read_clean(log)
    if reading.scorer.name != "patterns":
        raise InputError(f"This is a log of {reading.scorer.title}. Use widgets.replay for it.")
    log, settings = reading.log, Rules(**reading.rules).as_array()

    def story(table: str, hand: int) -> list[Frame]:
        rows = log[(log["table"] == table) & (log["hand"] == hand)]
        seats = rows.drop_duplicates("participant")
        first, second = (np.array(deal.split(), np.int64) for deal in seats["deal"])
        state = rules.new_hand(first, second, settings)
        names = seats["participant"].iloc[0], seats["participant"].iloc[1]
        opening: Frame = state.copy(), names, [], "The deal. Synthetic data." if reading.synthetic else "The deal."
        swaps = [list(map(int, action.split("-"))) for action in rows["action"] if action != DEALT]
        return [opening, *(_swap(state, settings, names, cards) for cards in swaps)]

    hands = log.groupby("table", sort=False)["hand"].unique().map(lambda numbers: numbers.tolist()).to_dict()
    return stepper(hands, "Table", story, _show, 400)


def play_patterns(
    opponent: str = "greedy", seed: int | None = None, settings: Mapping[str, Any] | None = None
) -> w.VBox:
    """Play PATTERNS against the computer. Yours is the lower grid; click two cards to swap them.

    Parameters
    ----------
    opponent : {"greedy", "lookahead", "human", "random"}
        The simulated player.
    seed : int, optional
        Fixes the deals.
    settings : dict, optional
        Rules that are not the default, as in a design.

    Returns
    -------
    VBox
        A widget, which needs a running kernel. Leave it as a cell's last line.

    Examples
    --------
    >>> widget = analysis.widgets.play_patterns("lookahead", settings={"chips": 2})
    """
    require_choice("player", opponent, PLAYERS)
    rng, array, names = (
        np.random.default_rng(seed),
        Rules.checked(settings or {}, "settings").as_array(),
        ("You", "Computer"),
    )
    traits = np.array([trait.median for trait in TRAITS.values()])
    view, text, state, picked, family = image(400), w.HTML(), np.zeros(rules.STATE_SIZE, np.int64), list[int](), 0

    def key() -> np.uint64:
        return rng.integers(2**63, dtype=np.uint64)

    def answer(frames: list[Frame]) -> None:
        while state[FINISHER] == NOBODY and state[TURN] == 1:
            swap = players.choose(state, array, PLAYERS.index(opponent), traits, family, key(), 0)
            frames.append(_swap(state, array, names, rules.grid_of(state, 1)[players.SWAPS[swap]].tolist()))
        marked = [card for frame in frames for card in frame[2]]
        view.value, text.value = _show((state, names, marked, "\n".join(frame[3] for frame in frames)))
        for face, card in zip(cards, rules.grid_of(state, 0)):
            face.description, face.button_style = str(card), ""

    def click(at: int) -> None:
        if state[FINISHER] != NOBODY:
            return
        picked.append(int(state[at]))
        cards[at].button_style = "success"
        if len(picked) == 2:
            answer([_swap(state, array, names, picked)] if picked[0] != picked[1] else [])
            picked.clear()

    def deal() -> None:
        nonlocal family
        dealt = np.zeros((2, CARDS), np.int64)
        playing.deal(dealt, key(), 0)
        state[:], family = rules.new_hand(dealt[0], dealt[1], array), players.fix_on_family(dealt[1], traits, key(), 0)
        picked.clear()
        answer([])

    cards = [button("", partial(click, at), "62px") for at in range(CARDS)]
    deal()
    return Widget([view, w.HBox(cards[:6]), w.HBox(cards[6:]), button("New hand", deal), text])
