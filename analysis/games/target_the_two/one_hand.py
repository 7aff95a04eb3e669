"""One hand as a sequence of boards, for figures, widgets and the terminal."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from analysis.loading.provenance import read_clean
from analysis.scoring.target_the_two.openings import rules_in
from sim.support.errors import InputError, quoted, suggest
from sim.target_the_two.game.rules import ACTIONS, VIOLATIONS, Rules
from sim.target_the_two.game.solver import SIXTHS
from sim.target_the_two.game.tables import SOLVED, tables


class Step(NamedTuple):
    """A board, and what was attempted on it. A hand's last step has no action."""

    board: str
    known: str
    position: str | None  # None once solved
    moves: int  # made before this step
    best: list[str]
    rules: Rules
    action: str | None = None
    violation: str | None = None
    regret: float = 0.0


def play_through(deal: str, rules: Rules, actions: Sequence[str]) -> list[Step]:
    game, story, moves = tables(rules), list[Step](), 0
    node = game.start[game.opening_of(deal)]
    for action in [*actions, None]:
        state, knowledge = game.states[node], game.knowledges[game.knowledge[node]]
        known = " ".join(card or "??" for card in knowledge.cards)
        step = Step(" ".join(state.board), known, state.position, moves, game.best_moves(node), rules)
        if action is None:
            return [*story, step]
        at = node, ACTIONS.index(action)
        story.append(
            step._replace(
                action=action, violation=(None, *VIOLATIONS)[game.violation[at]], regret=game.regret[at] / SIXTHS
            )
        )
        moves += rules.is_move(state, action)
        if (node := game.next_node[at]) == SOLVED:
            final = " ".join(rules.step(state, action).board)
            known = " ".join(card or "??" for card in rules.learn(knowledge, state, action).cards)
            return [*story, Step(final, known, None, moves, [], rules)]
    return story


def rows_of_hand(log: pd.DataFrame, participant: str, hand: int) -> pd.DataFrame:
    if not {"participant", "hand", "deal", "action"} <= set(log.columns):
        raise InputError("A replay needs a log with deals and actions. Pass what analysis.load returns.")
    rows = log[log["participant"] == participant]
    if rows.empty:
        raise InputError(
            f"The log has no participant {quoted(participant)}. "
            f"{suggest(participant, map(str, log['participant'].unique()[:20]))}"
        )
    if not (rows["hand"] == hand).any():
        raise InputError(
            f"Participant {quoted(participant)} has no hand {quoted(hand)}. "
            f"Give one from {rows['hand'].min()} to {rows['hand'].max()}."
        )
    return read_clean(rows[rows["hand"] == hand]).log


def rules_of(rows: pd.DataFrame) -> Rules:
    """Those of one hand."""
    return rules_in(rows)[0][0]


def steps_of(rows: pd.DataFrame) -> list[Step]:
    return play_through(rows["deal"].iloc[0], rules_of(rows), rows["action"].tolist())


def is_synthetic(rows: pd.DataFrame) -> bool:
    return "source" in rows and bool((rows["source"] == "synthetic").any())
