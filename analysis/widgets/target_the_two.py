"""Step through a recorded hand, or play one."""

from dataclasses import asdict
from functools import partial

import ipywidgets as w
import numpy as np
import pandas as pd

from analysis.figures.boards import UNKNOWN, board, hand_strip
from analysis.figures.colours import ACTIVE, COVERED, GREY, HEARTS, INK
from analysis.games.target_the_two.one_hand import Step, is_synthetic, owner_in, play_through, rows_of_hand, steps_of
from analysis.loading.provenance import read_clean
from analysis.widgets.controls import Widget, button, image, paragraph, picture, stepper
from sim.support.errors import require_choice
from sim.target_the_two.game.notation import action_name, card_face
from sim.target_the_two.game.rule_settings import given_rules
from sim.target_the_two.game.rules import CARDS, PLACES, POSITIONS, STANDARD, Rules
from sim.target_the_two.game.solutions import solve

# Each card is a button that is named after its place, and shows its face through its class.
_CARD_STYLE = (
    f".ttt-card {{ height: 104px; line-height: 1.5; background: white; border: 1px solid {GREY}; border-radius: 8px; "
    f"color: {INK} }} .ttt-card::before {{ display: block; font-size: 30px; content: '?' }} "
    f".ttt-covered {{ background: {COVERED} }} .ttt-active {{ border: 3px solid {ACTIVE} }} "
) + " ".join(
    f".ttt-card.ttt-{card}::before {{ content: '{card_face(card)}'; color: {HEARTS if card[1] == 'H' else INK} }}"
    for card in CARDS
)


def _best(step: Step) -> str:
    return " or ".join(map(action_name, step.best))


def _reason(violation: str, rules: Rules) -> str:
    if violation == "direct":
        return "Color and Number never exchange"
    shared = "colour" if rules.needs_colour(violation) else "number"
    return f"from {violation.title()}, the card must have Target's {shared}"


def _deed(step: Step) -> str:
    if step.action is None or step.position is None:
        return f"{'Solved in' if step.position is None else 'Not finished after'} {step.moves} moves."
    chose = f"{step.position.title()} chose {action_name(step.action)}"
    if step.violation:
        return f"{chose}. Refused: {_reason(step.violation, step.rules)}."
    if step.action == "peek":
        return f"{step.position.title()} looked at the active card."
    return f"Move {step.moves + 1}: {chose}. Best: {_best(step)}. Regret: {step.regret:.2g}."


def _unusual(rules: Rules) -> str:
    return "" if rules == STANDARD else f"With {rules.in_words}."


def replay(log: pd.DataFrame) -> w.VBox:
    """Step through any hand of a log: the board, what the participant had seen, the best move and their regret.

    Parameters
    ----------
    log : DataFrame
        A log of Target The Two with deals and actions.

    Returns
    -------
    VBox
        A widget, which needs a running kernel. Leave it as a cell's last line.

    Examples
    --------
    >>> widget = analysis.widgets.replay(sim.simulate("luiss", 1))
    """
    log = read_clean(log).log
    owner = owner_in(log)
    synthetic = "Synthetic data." if is_synthetic(log) else ""

    def show(step: Step) -> tuple[bytes, str]:
        panels = [
            lambda ax: board(step.known, step.position, "What the participant had seen", ax, open=step.rules.open),
            lambda ax: board(step.board, step.position, "All cards", ax, open=step.rules.open),
        ]
        return picture(panels, 5, 2.2), paragraph(_deed(step), _unusual(step.rules), synthetic)

    def strip(who: str, hand: int) -> bytes:
        boards = 1 + (rows_of_hand(log, who, hand)["action"] != "peek").sum()
        return picture([lambda ax: hand_strip(log, who, hand, ax)], 7, 0.25 + 1.2 * -(-boards // 6))

    hands = log.groupby(owner, sort=False)["hand"].unique().map(lambda numbers: numbers.tolist()).to_dict()
    return stepper(hands, owner.title(), lambda who, hand: steps_of(rows_of_hand(log, who, hand)), show, 620, strip)


def play(
    deal: str | None = None,
    first: str = "color",
    seed: int | None = None,
    *,
    goal: str = "2H",
    swap: bool = False,
    open: bool = False,
) -> w.VBox:
    """Play Target The Two with hidden cards by clicking them, and see the regret of each move.

    Parameters
    ----------
    deal : str, optional
        Six cards, row by row. By default, drawn at random.
    first : {"color", "number"}
        The place that moves first.
    seed : int, optional
        Fixes the deals.
    goal : str
        The card that must reach Target.
    swap, open : bool
        Color and Number exchange their conditions; all six cards are in sight.

    Returns
    -------
    VBox
        A widget, which needs a running kernel. Leave it as a cell's last line.

    Examples
    --------
    >>> widget = analysis.widgets.play("4H 3C 4C 3H 2H 2C")
    """
    require_choice("first place", first, POSITIONS)
    rules = given_rules(first=first, goal=goal, swap=swap, open=open)
    rng, view, text, actions = np.random.default_rng(seed), image(330), w.HTML(), list[str]()
    view.layout.display = "none"  # it is for viewers without a kernel
    solution = solve([deal or rules.deals[rng.integers(len(rules.deals))]], **asdict(rules)).iloc[0]

    def draw() -> None:
        *past, now = play_through(solution["deal"], rules, actions)
        in_sight = [
            card if open or place in ("target", "up", now.position) else UNKNOWN
            for place, card in zip(PLACES, now.board.split())
        ]
        view.value = picture([lambda ax: board(" ".join(in_sight), now.position, ax=ax, open=open)], 2.6, 2.1)
        for place, face, card in zip(PLACES, buttons, in_sight):
            marks = {f"ttt-{name}": name == card for name in CARDS}
            marks |= {"ttt-card": True, "ttt-covered": card == UNKNOWN, "ttt-active": place == now.position}
            for name, applies in marks.items():
                (face.add_class if applies else face.remove_class)(name)
        regret = sum(step.regret for step in past)
        score = f"{_deed(now)} Par {solution['par']:.2g}, optimal {solution['optimal']}, your regret {regret:.2g}."
        text.value = paragraph(
            _deed(past[-1]) if past else f"Bring {card_face(rules.goal)} into Target.",
            score if now.position is None else _unusual(rules),
        )

    def click(place: str) -> None:
        position = play_through(solution["deal"], rules, actions)[-1].position
        if position not in (None, place):
            actions.append("direct" if place in POSITIONS else place)
            draw()

    def deal_again() -> None:
        nonlocal solution
        solution = solve([rules.deals[rng.integers(len(rules.deals))]], **asdict(rules)).iloc[0]
        actions.clear()
        draw()

    buttons = [button(action_name(place), partial(click, place), "120px") for place in (*PLACES, "pass")]
    draw()
    return Widget(
        [
            w.HTML(f"<style>{_CARD_STYLE}</style>"),
            view,
            w.HBox(buttons[:3]),
            w.HBox(buttons[3:6]),
            w.HBox([buttons[6], button("New deal", deal_again, "120px")]),
            text,
        ]
    )
