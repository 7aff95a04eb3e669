"""Replay a log over the game's tables, and score its hands."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import codes_in, numbers
from analysis.schema import HAND_LABELS
from analysis.scoring.messages import RuleFault
from analysis.scoring.scorer import Fault, Replay, hand_labels
from analysis.scoring.target_the_two.openings import RULE_COLUMNS, openings
from analysis.scoring.target_the_two.situations import of_the_sequence, of_the_situation
from analysis.scoring.target_the_two.walk import named_counts, walk
from sim.support.columns import HAND_SCORES
from sim.support.frames import labelled
from sim.target_the_two.game.rules import ACTIONS, LAYOUTS, MOVES, POSITIONS, ROUTES, VIOLATIONS, Rules
from sim.target_the_two.game.solver import SIXTHS
from sim.target_the_two.game.tables import PEEK, SOLVED, tables


def hands_table(log: pd.DataFrame, starts: np.ndarray, owner: str, scores: Mapping[str, Any]) -> pd.DataFrame:
    """The columns of hands.csv. What `scores` lacks is left empty."""
    size = len(starts)
    columns = hand_labels(log, starts, [owner, *HAND_LABELS])
    known = {"route": labelled(np.full(size, -1), ROUTES), **scores}
    rules = hand_labels(log, starts, [name for name in RULE_COLUMNS if name in log])
    if "deal" in log and "par" not in scores:
        game, at = openings(pd.DataFrame({"deal": columns["deal"], **rules}))
        known |= {"optimal": game.optimal[at], "par": game.par[at]}
    if "rt_ms" in log and size:
        known["seconds"] = np.add.reduceat(log["rt_ms"].to_numpy(), starts) / 1000
    for name in HAND_SCORES:
        columns[name] = known[name] if name in known else np.full(size, np.nan)
    return pd.DataFrame(columns | rules, copy=False)


def flag_faults(log: pd.DataFrame, checked: np.ndarray, position: np.ndarray, legal: np.ndarray) -> list[Fault]:
    """The `checked` rows whose own position or legal flag differs from the given one."""
    faults = []
    if "position" in log:
        claimed = codes_in(log["position"], POSITIONS)
        for index, name in enumerate(POSITIONS):
            rows = np.flatnonzero(checked & (claimed == 1 - index) & (position == index))
            faults.append(Fault(rows, "position", RuleFault.WRONG_TURN(place=name.title())))
    if "legal" in log:
        flag = numbers(log, "legal")
        for allowed, kind in ((True, RuleFault.IS_ALLOWED), (False, RuleFault.IS_FORBIDDEN)):
            rows = np.flatnonzero(checked & (flag == (not allowed)) & (legal == allowed))
            faults.append(Fault(rows, "legal", kind()))
    return [fault for fault in faults if len(fault.rows)]


@lru_cache(maxsize=16)
def _node_labels(*variants: Rules) -> tuple[pd.Categorical, pd.Categorical, pd.Categorical]:
    """For each node: the board, the cards that are known, and the best moves."""
    game = tables(*variants)
    best = (game.cost == game.cost.min(axis=1, keepdims=True)) @ (1 << np.arange(len(MOVES)))
    sets = [" ".join(m for i, m in enumerate(MOVES) if bits >> i & 1) for bits in range(1 << len(MOVES))]
    seen = [" ".join(card or "??" for card in known.cards) for known in game.knowledges]
    return (
        pd.Categorical([" ".join(state.board) for state in game.states], LAYOUTS),
        pd.Categorical(seen).take(game.knowledge),
        labelled(best[game.knowledge], sets),
    )


def replay(log: pd.DataFrame, starts: np.ndarray, owner: str) -> Replay:
    game, deals = openings(log[[name for name in ("deal", *RULE_COLUMNS) if name in log]].iloc[starts])
    actions = codes_in(log["action"], ACTIONS)
    nodes, violation, final, regret, counts = walk(game, game.start[deals], starts, actions)
    position = game.position[nodes]
    solved, last = final == SOLVED, np.append(starts[1:], len(log)) - 1
    scores = {
        "solved": solved,
        **named_counts(counts),
        "optimal": game.optimal[deals],
        "par": game.par[deals],
        "regret": regret / SIXTHS,
        "route": labelled(np.where(solved & game.two_routes[deals], game.ending_route[nodes[last]], -1), ROUTES),
    }
    faults = flag_faults(log, nodes != SOLVED, position, violation == 0)
    if len(late := np.flatnonzero(nodes == SOLVED)):
        goals = np.array([rules.goal for rules in game.variants])[game.variant[game.start[deals]]]
        goals = goals[np.searchsorted(starts, late, side="right") - 1]
        faults += [
            Fault(late[goals == goal], "action", RuleFault.AFTER_THE_GOAL(goal=goal))
            for goal in np.unique(goals).tolist()
        ]

    def details() -> dict[str, Any]:
        is_move = (violation == 0) & (actions != PEEK)
        boards, known, best = _node_labels(*game.variants)
        return {
            "board": boards.take(nodes),
            "known": known.take(nodes),
            "violation": labelled(violation - 1, VIOLATIONS),
            "best": best.take(nodes),
            "regret": np.where(is_move, game.regret[nodes, actions] / SIXTHS, np.nan),
            "node": nodes,
        }

    def for_models() -> dict[str, np.ndarray]:
        return of_the_sequence(actions, violation == 0, starts) | of_the_situation(game.variants, nodes)

    columns = {"position": labelled(position, POSITIONS), "legal": violation == 0}
    return Replay(hands_table(log, starts, owner, scores), columns, details, faults, for_models=for_models)
