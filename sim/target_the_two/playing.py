"""Let a design's groups play, and write what they did as a log."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sim.support import streams
from sim.support.frames import labelled, member_labels, steps_in
from sim.target_the_two import human, players
from sim.target_the_two.dealing import deal_hands
from sim.target_the_two.design import TargetTheTwoDesign
from sim.target_the_two.rules import ACTIONS, POSITIONS, Rules
from sim.target_the_two.tables import tables


def play_humans(
    rules: Rules, traits: np.ndarray, starts: np.ndarray, keys: np.ndarray, max_moves: int, max_actions: int
) -> tuple[np.ndarray, ...]:
    """As `players.play`, for the human-like player."""
    lengths = np.empty(starts.shape, np.int64)
    room = 12 * starts.size + max_actions
    while True:
        columns = np.empty(room, np.int16), np.empty(room, np.int8), np.empty(room)
        rows = human.play(human.model(rules), traits, starts, keys, max_moves, max_actions, lengths, *columns)
        if rows >= 0:
            return lengths, *(column[:rows] for column in columns)
        room *= 3


def _play_group(
    design: TargetTheTwoDesign, group: str, members: range, seed: int, player: Any
) -> tuple[np.ndarray, ...]:
    deals = deal_hands(design, group, members, seed)
    game = tables(design.rules.value)
    starts = game.start[deals]
    keys = streams.stream_keys(members, seed, streams.PLAY, list(design.groups).index(group))
    caps = design.max_moves, design.max_actions
    if player == "human":
        return deals, *play_humans(
            game.rules, design.traits(group, members, seed), np.ascontiguousarray(starts), keys, *caps
        )
    return deals, *players.play(game, player if callable(player) else players.BASELINES[player], starts, keys, *caps)


def play_cohort(
    design: TargetTheTwoDesign, members: Mapping[str, range], seed: int, chosen: Mapping[str, Any]
) -> pd.DataFrame:
    parts = [
        _play_group(design, group, numbers, seed, chosen.get(group, design.groups[group].player))
        for group, numbers in members.items()
    ]
    deals, lengths, nodes, actions, times = (np.concatenate(arrays) for arrays in zip(*parts))
    people, hands = lengths.shape
    rows_of_person, rows_of_hand = lengths.sum(axis=1), lengths.ravel()
    names = [label for group, numbers in members.items() for label in member_labels(group, numbers)]
    groups = np.repeat(np.arange(len(members), dtype=np.int8), [len(numbers) for numbers in members.values()])
    phases = np.repeat(np.arange(len(design.phases), dtype=np.int16), [p.length for p in design.phases])
    game = tables(design.rules.value)
    columns = {
        "participant": labelled(np.repeat(np.arange(people, dtype=np.int32), rows_of_person), names),
        "group": labelled(np.repeat(groups, rows_of_person), list(members)),
        "hand": np.repeat(np.tile(np.arange(1, hands + 1), people), rows_of_hand),
        "phase": labelled(np.repeat(np.tile(phases, people), rows_of_hand), [p.name for p in design.phases]),
        "deal": labelled(np.repeat(deals.ravel().astype(np.int16), rows_of_hand), game.rules.deals),
        "step": steps_in(rows_of_hand),
        "position": labelled(game.position[nodes], POSITIONS),
        "action": labelled(actions, ACTIONS),
        "legal": game.violation[nodes, actions] == 0,
        "rt_ms": times,
        "source": labelled(np.zeros(len(nodes), np.int8), ["synthetic"]),
    }
    return pd.DataFrame(columns | design.rule_columns(), copy=False)
