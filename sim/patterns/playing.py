"""Seat a design's groups at tables, let them play, and write the log."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sim.patterns import players, rules
from sim.patterns.design import PatternsDesign
from sim.patterns.notation import ACTIONS, SWAPPED_CARDS
from sim.patterns.rules import CARDS, FINISHER, NEIGHBOR, NOBODY, TURN
from sim.patterns.traits import PLAYERS
from sim.support import streams
from sim.support.errors import InputError
from sim.support.frames import labelled, member_labels
from sim.support.kernels import kernel
from sim.support.streams import uniform

ATTEMPTS_FOR_A_MOVE = 5
_DRAWS_FOR_A_HAND = 1 << 32  # each hand starts at its own point of the table's stream
_ACTION_OF = np.zeros((CARDS + 1, CARDS + 1), np.int8)
_ACTION_OF[tuple(np.transpose(SWAPPED_CARDS))] = np.arange(len(ACTIONS))


@kernel
def deal(grids: np.ndarray, key: np.uint64, draw: int) -> int:
    """Shuffle both grids until they make a playable hand. Returns the next unused draw."""
    while True:
        for seat in range(2):
            for at in range(CARDS):
                other = int((at + 1) * uniform(key, draw))
                grids[seat, at] = grids[seat, other]
                grids[seat, other] = at + 1
                draw += 1
        if rules.starter(grids[0], grids[1]) != NOBODY:
            return draw


@kernel
def play_tables(
    settings: np.ndarray, styles: np.ndarray, traits: np.ndarray, keys: np.ndarray, max_moves: int, grids: np.ndarray
) -> list[tuple[int, int, int, int, bool]]:
    """Fill `grids` (table, hand, seat, place) and return rows of: hand number, seat, the two cards, legal."""
    rows = []
    for table in range(len(keys)):
        key = keys[table]
        for hand in range(grids.shape[1]):
            dealt, number = grids[table, hand], table * grids.shape[1] + hand
            draw = deal(dealt, key, hand * _DRAWS_FOR_A_HAND)
            state = rules.new_hand(dealt[0], dealt[1], settings)
            families = [
                players.fix_on_family(dealt[seat], traits[table, seat], key, draw + 5 * seat) for seat in range(2)
            ]
            moves, acted = 0, [False, False]
            for attempt in range(ATTEMPTS_FOR_A_MOVE * max_moves):
                seat, at = state[TURN], draw + 10 + attempt * players.DRAWS
                swap = players.choose(
                    state, settings, styles[table, seat], traits[table, seat], families[seat], key, at
                )
                here, there = players.SWAPS[swap, 0], players.SWAPS[swap, 1]
                first, second = state[seat * CARDS + here], state[seat * CARDS + there]
                legal = rules.attempt(state, settings, here, there) <= NEIGHBOR
                rows.append((number, seat, min(first, second), max(first, second), legal))
                moves, acted[seat] = moves + legal, True
                if state[FINISHER] != NOBODY or moves == max_moves:
                    break
            for seat in range(2):
                if not acted[seat]:
                    rows.append((number, seat, 0, 0, True))
    return rows


def _seat(design: PatternsDesign, members: Mapping[str, range], seed: int) -> tuple[np.ndarray, list[str], np.ndarray]:
    """Each table's two participants (numbered across the groups), its name and its stream."""
    people = np.arange(sum(map(len, members.values())))
    if design.seating == "mixed":
        tables = next(iter(members.values()))
        return people.reshape(2, -1).T, member_labels("table", tables), streams.stream_keys(tables, seed, streams.PLAY)
    names, keys = [], []
    for group, numbers in members.items():
        tables = range(numbers.start // 2, numbers.stop // 2)
        names += member_labels(f"{group}-table", tables)
        keys.append(streams.stream_keys(tables, seed, streams.PLAY, list(design.groups).index(group)))
    return people.reshape(-1, 2), names, np.concatenate(keys)


def play_cohort(
    design: PatternsDesign, members: Mapping[str, range], seed: int, chosen: Mapping[str, Any]
) -> pd.DataFrame:
    if any(map(callable, chosen.values())):
        raise InputError(f"PATTERNS takes only its built-in players. Choose from: {', '.join(PLAYERS)}.")
    seats, table_names, keys = _seat(design, members, seed)
    groups = np.repeat(np.arange(len(members)), [len(numbers) for numbers in members.values()])
    styles = np.array([PLAYERS.index(chosen.get(group, design.groups[group].player)) for group in members])[groups]
    traits = np.concatenate([design.traits(group, numbers, seed) for group, numbers in members.items()])
    grids = np.zeros((len(seats), design.hands_each, 2, CARDS), np.int64)
    arrays = np.ascontiguousarray(styles[seats]), np.ascontiguousarray(traits[seats])
    number, seat, low, high, legal = np.array(
        play_tables(design.rules.as_array(), *arrays, keys, design.max_moves, grids)
    ).T
    table, hand = np.divmod(number, design.hands_each)
    person, constant = seats[table, seat], np.zeros(len(number), np.int8)
    deals = pd.Categorical([" ".join(map(str, grid)) for grid in grids.reshape(-1, CARDS).tolist()])
    columns = {
        "game": labelled(constant, [design.game]),
        "table": labelled(table, table_names),
        "participant": labelled(
            person, [name for group, numbers in members.items() for name in member_labels(group, numbers)]
        ),
        "group": labelled(groups[person], list(members)),
        "hand": hand + 1,
        "deal": deals.take(2 * number + seat),
        "step": np.arange(len(number)) + 1 - np.searchsorted(number, number),
        "action": labelled(_ACTION_OF[low, high], ACTIONS),
        "legal": legal.astype(bool),
        "source": labelled(constant, ["synthetic"]),
    }
    return pd.DataFrame(columns | design.rule_columns(), copy=False)
