"""One hand as a sequence of boards, for figures, widgets and the terminal."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from analysis.games import get_game
from analysis.loading import load
from sim.errors import InputError, quoted, suggest
from sim.target_the_two import rules
from sim.target_the_two.rules import ACTIONS, POSITIONS, VIOLATIONS
from sim.target_the_two.solver import SIXTHS
from sim.target_the_two.tables import DEAL_INDEX, SOLVED, tables


class Frame(NamedTuple):
    """A board, and what was attempted on it. A hand's last frame has no action."""

    board: str
    known: str
    position: str | None  # None once solved
    moves: int  # made before this frame
    best: list[str]
    action: str | None = None
    violation: str | None = None
    regret: float = 0.0


def play_through(deal: str, first: str, actions: Sequence[str]) -> list[Frame]:
    game, story, moves = tables(), list[Frame](), 0
    node = game.start[POSITIONS.index(first), DEAL_INDEX[deal]]
    for action in [*actions, None]:
        state, knowledge = game.states[node], game.knowledges[game.knowledge[node]]
        known = " ".join(card or "??" for card in knowledge.cards)
        frame = Frame(" ".join(state.board), known, state.position, moves, game.best_moves(node))
        if action is None:
            return [*story, frame]
        at = node, ACTIONS.index(action)
        story.append(
            frame._replace(
                action=action, violation=(None, *VIOLATIONS)[game.violation[at]], regret=game.regret[at] / SIXTHS
            )
        )
        moves += rules.is_move(state, action)
        if (node := game.next_node[at]) == SOLVED:
            final = " ".join(rules.step(state, action).board)
            known = " ".join(card or "??" for card in rules.learn(knowledge, state, action).cards)
            return [*story, Frame(final, known, None, moves, [])]
    return story


def one_hand(log: pd.DataFrame, participant: str, hand: int) -> pd.DataFrame:
    if not {"participant", "hand", "deal", "action"} <= set(log.columns):
        raise InputError("A replay needs a log with deals and actions. Pass what analysis.load returns.")
    own = log[log["participant"] == participant]
    if own.empty:
        raise InputError(
            f"The log has no participant {quoted(participant)}. "
            f"{suggest(participant, map(str, log['participant'].unique()[:20]))}"
        )
    if not (own["hand"] == hand).any():
        raise InputError(
            f"Participant {quoted(participant)} has no hand {quoted(hand)}. "
            f"Give one from {own['hand'].min()} to {own['hand'].max()}."
        )
    return load(own[own["hand"] == hand])


def frames(rows: pd.DataFrame) -> list[Frame]:
    return play_through(rows["deal"].iloc[0], get_game("target_the_two").rules_of(rows).first, rows["action"].tolist())


def is_synthetic(rows: pd.DataFrame) -> bool:
    return "source" in rows and bool((rows["source"] == "synthetic").any())
