"""One hand as a sequence of boards, for figures, widgets and the terminal."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.loading.provenance import read_clean
from analysis.scoring.target_the_two.openings import rules_in
from sim.support.errors import InputError, quoted, suggest
from sim.target_the_two.game import partners
from sim.target_the_two.game.rules import ACTIONS, MOVES, POSITIONS, VIOLATIONS, Rules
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
            final = rules.step(state, action)
            known = " ".join(card or "??" for card in rules.learn(knowledge, action, final).cards)
            return [*story, Step(" ".join(final.board), known, None, moves, [], rules)]
    return story


def owner_in(log: pd.DataFrame) -> str:
    return "pair" if "pair" in log else "participant"


def rows_of_hand(log: pd.DataFrame, participant: str, hand: int) -> pd.DataFrame:
    if not {"hand", "deal", "action"} <= set(log.columns) or not {"participant", "pair"} & set(log.columns):
        raise InputError("A replay needs a log with deals and actions. Pass what analysis.load returns.")
    rows = log[log[owner_in(log)] == participant]
    if rows.empty and {"pair", "participant"} <= set(log.columns):  # a member stands for their pair at that hand
        own = log[log["participant"] == participant]
        rows = log[log["pair"].isin(own["pair"])]
    if rows.empty:
        raise InputError(
            f"The log has no participant {quoted(participant)}. "
            f"{suggest(participant, map(str, log[owner_in(log)].unique()[:20]))}"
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
    steps = play_through(rows["deal"].iloc[0], rules_of(rows), rows["action"].tolist())
    return _as_each_member_knew(steps) if "pair" in rows else steps


def _as_each_member_knew(steps: list[Step]) -> list[Step]:
    """Each board shows what the member who moves there had seen, which never includes the partner's own look."""
    in_sight = np.array([partners.in_sight(steps[0].rules, place) for place in POSITIONS])
    masks, found = in_sight, []
    for step in steps:
        mask = masks[POSITIONS.index(step.position)] if step.position else masks[0] & masks[1]
        found.append(
            step._replace(known=" ".join(c if mask >> at & 1 else "??" for at, c in enumerate(step.board.split())))
        )
        if step.position and step.action in MOVES and not step.violation:
            masks = partners.moved_masks()[POSITIONS.index(step.position), MOVES.index(step.action), masks] | in_sight
    return found


def is_synthetic(rows: pd.DataFrame) -> bool:
    return "source" in rows and bool((rows["source"] == "synthetic").any())
