"""Replay a log of PATTERNS, and score each participant's hands."""

import numpy as np
import pandas as pd

from analysis.games import Fault, Replay, codes_in, hand_labels
from analysis.measures import numbers
from sim.frames import labelled
from sim.kernels import kernel
from sim.patterns import rules
from sim.patterns.notation import ACTIONS, SWAPPED_CARDS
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
    VIOLATIONS,
)
from sim.patterns.yardstick import fewest_swaps

OUTCOMES = (*MOVES, *VIOLATIONS)
NO_ATTEMPT, OUT_OF_TURN, AFTER_THE_END, BAD_DEAL, NOT_REPLAYED = range(len(OUTCOMES), len(OUTCOMES) + 5)
_FAULTS = {
    OUT_OF_TURN: (
        "action",
        "a move out of turn",
        "Put the rows in the order of play, or look for a missing row, a wrong deal or a wrong --rule.",
    ),
    AFTER_THE_END: ("action", "this comes after the hand's end", "Remove the row, or correct its table or hand."),
    BAD_DEAL: (
        "deal",
        "the two grids are equal, or one is already won",
        "Such grids are dealt again; correct the deal.",
    ),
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
                own = rules.grid_of(state, seats[row])
                outcomes[row] = rules.attempt(
                    state, settings, rules.place_of(own, cards[row, 0]), rules.place_of(own, cards[row, 1])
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

    mend = "Add a row with the opponent's deal and the action `dealt`, or correct the table."
    faults = [
        Fault(starts[alone], "participant", "the opponent has no row in this hand, so their grid is unknown", mend),
        Fault(
            np.flatnonzero(third), "participant", "a third participant in this hand", "Give each pair its own table."
        ),
        *(Fault(np.flatnonzero(outcomes == code), *words) for code, words in _FAULTS.items()),
    ]
    if "legal" in log:
        wrong = np.flatnonzero((outcomes < NO_ATTEMPT) & (numbers(log, "legal") == ~legal))
        faults.append(
            Fault(wrong, "legal", "the replay finds the opposite", "Correct it, or look for a wrong deal or --rule.")
        )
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
            **hand_labels(log, rows, ("table", "participant", "group", "hand", "phase", "deal")),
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
