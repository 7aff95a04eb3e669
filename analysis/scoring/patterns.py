"""Replay a log of PATTERNS, and score each participant's hands."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.arrays import codes_in, numbers
from analysis.schema import HAND_LABELS
from analysis.scoring.messages import RuleFault
from analysis.scoring.scorer import Fault, Replay, Scorer, hand_labels
from sim.patterns import notation, rules
from sim.patterns.design import Rules
from sim.patterns.notation import ACTIONS, SWAPPED_CARDS, VIOLATIONS
from sim.patterns.rules import (
    CARDS,
    CHIPS,
    FAMILIES,
    FINISHER,
    HANDS_IN_A_GAME,
    MOVES,
    NEIGHBOR,
    NOBODY,
    TURN,
)
from sim.patterns.yardstick import fewest_swaps
from sim.support.frames import labelled
from sim.support.kernels import kernel

OUTCOMES = (*MOVES, *VIOLATIONS)
NO_ATTEMPT, OUT_OF_TURN, AFTER_THE_END, BAD_DEAL, NOT_REPLAYED = range(len(OUTCOMES), len(OUTCOMES) + 5)
_FAULTS = {
    OUT_OF_TURN: ("action", RuleFault.OUT_OF_TURN()),
    AFTER_THE_END: ("action", RuleFault.AFTER_THE_END()),
    BAD_DEAL: ("deal", RuleFault.BAD_GRIDS()),
}


@kernel
def _walk(
    grids: np.ndarray,
    bounds: np.ndarray,
    seats: np.ndarray,
    cards: np.ndarray,
    playable: np.ndarray,
    settings: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's outcome; and for each hand its starter, its finisher, their chips and their family."""
    outcomes = np.full(len(seats), NOT_REPLAYED, np.int64)
    ends = np.full((len(grids), 4), NOBODY, np.int64)
    for hand in np.flatnonzero(playable):
        state = rules.new_hand(grids[hand, 0], grids[hand, 1], settings)
        ends[hand, 0] = state[TURN]
        for row in range(bounds[hand], bounds[hand + 1]):
            if cards[row, 0] == 0:
                outcomes[row] = NO_ATTEMPT
            elif state[FINISHER] != NOBODY:
                outcomes[row] = AFTER_THE_END
            elif seats[row] != state[TURN]:
                outcomes[row] = BAD_DEAL if state[TURN] == NOBODY else OUT_OF_TURN
                break
            else:
                grid = rules.grid_of(state, seats[row])
                outcomes[row] = rules.attempt(
                    state, settings, rules.place_of(grid, cards[row, 0]), rules.place_of(grid, cards[row, 1])
                )
        finisher = state[FINISHER]
        if finisher != NOBODY:
            ends[hand, 1], ends[hand, 2] = finisher, state[CHIPS + finisher]
            ends[hand, 3] = rules.family_formed(rules.grid_of(state, finisher))
    return outcomes, ends


def grids_at(log: pd.DataFrame, rows: np.ndarray) -> np.ndarray:
    return np.array(" ".join(log["deal"].array.take(rows.ravel())).split(), np.int64).reshape(*rows.shape, CARDS)


def replay(log: pd.DataFrame, starts: np.ndarray, settings: np.ndarray) -> Replay:
    bounds, person = np.append(starts, len(log)), log["participant"].astype("category").array.codes
    hand = np.repeat(np.arange(len(starts)), np.diff(bounds))
    # Seat 0 is whoever has the hand's first row.
    seats = (person != person[starts][hand]).astype(np.int64)
    second = np.minimum.reduceat(np.where(seats == 1, np.arange(len(log)), len(log)), starts)
    alone = second == len(log)
    first_rows = np.column_stack([starts, np.where(alone, starts, second)])
    third = person != person[first_rows][hand, seats]
    grids = grids_at(log, first_rows)
    cards = np.array(SWAPPED_CARDS)[codes_in(log["action"], ACTIONS)]
    outcomes, ends = _walk(grids, bounds, seats, cards, ~alone & ~np.logical_or.reduceat(third, starts), settings)
    legal = (outcomes <= NEIGHBOR) | (outcomes == NO_ATTEMPT)

    faults = [
        Fault(starts[alone], "participant", RuleFault.NO_OPPONENT()),
        Fault(np.flatnonzero(third), "participant", RuleFault.THIRD_PLAYER()),
        *(Fault(np.flatnonzero(outcomes == code), *found) for code, found in _FAULTS.items()),
    ]
    if "legal" in log:
        wrong = np.flatnonzero((outcomes < NO_ATTEMPT) & (numbers(log, "legal") == ~legal))
        faults.append(Fault(wrong, "legal", RuleFault.WRONG_FLAG()))
    counts = np.bincount(
        (2 * hand + seats) * (NOT_REPLAYED + 1) + outcomes, minlength=first_rows.size * (NOT_REPLAYED + 1)
    )
    hands = _score(log, first_rows.ravel(), counts.reshape(first_rows.size, -1), np.repeat(ends, 2, axis=0), grids)
    kinds = labelled(np.where(outcomes < NO_ATTEMPT, outcomes, -1), OUTCOMES)
    return Replay(hands, {"legal": legal}, lambda: {"kind": kinds}, [fault for fault in faults if len(fault.rows)])


def _score(
    log: pd.DataFrame, rows: np.ndarray, counts: np.ndarray, ends: np.ndarray, grids: np.ndarray
) -> pd.DataFrame:
    starter, finisher, chips, family = ends.T
    seat, solved = np.arange(len(rows)) % 2, finisher != NOBODY
    hands = pd.DataFrame(
        {
            **hand_labels(log, rows, ("table", "participant", *HAND_LABELS)),
            "solved": solved,
            "moves": counts[:, : len(MOVES)].sum(axis=1),
            **dict(zip(MOVES, counts.T)),
            "violations": counts[:, len(MOVES) : NO_ATTEMPT].sum(axis=1),
            **{f"violations_{kind}": counts[:, OUTCOMES.index(kind)] for kind in VIOLATIONS},
            "started": starter == seat,
            "won": (finisher == seat) & (chips > 0),
            "drawn": solved & (chips == 0),
            "points": np.where(finisher == seat, chips, 0),
            "family": labelled(family, list(FAMILIES)),
            "fewest_swaps": fewest_swaps(grids.reshape(-1, CARDS)),
        }
    )
    hands["game_number"] = (hands["hand"] - min(hands["hand"].min(), 1)) // HANDS_IN_A_GAME + 1
    hands["game_points"] = hands.groupby(["participant", "game_number"], observed=True)["points"].transform("sum")
    return hands


class PatternsScorer(Scorer):
    name = "patterns"
    title = "PATTERNS"
    unit = "table"
    required = ("table", "deal", "action")
    rules = Rules
    default_rules = Rules().model_dump()

    def parse_deal(self, text: str, cards: Mapping[str, str], places: Sequence[str]) -> str:
        return notation.parse_grid(text)

    def parse_action(self, text: str) -> str:
        return notation.parse_swap(text)

    def replay(self, log: pd.DataFrame, starts: np.ndarray) -> Replay:
        return replay(log, starts, Rules(**self.rules_of(log)).as_array())


SCORER = PatternsScorer()
