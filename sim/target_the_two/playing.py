"""Let a design's groups play, and write what they did as a log."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sim.support import streams
from sim.support.frames import labelled, member_labels, steps_in
from sim.target_the_two import people
from sim.target_the_two.design.columns import categories, design_columns
from sim.target_the_two.design.dealing import deal_hands
from sim.target_the_two.design.layout import StudyLayout
from sim.target_the_two.game.rules import ACTIONS, LAYOUTS, POSITIONS
from sim.target_the_two.game.tables import PEEK, SOLVED, Tables, tables
from sim.target_the_two.players import baselines as players
from sim.target_the_two.players import human, routine

_KERNELS: dict[str, Any] = {"human": human, "routine": routine}


class Played(NamedTuple):
    lengths: np.ndarray  # [member, hand]; 0 once they have left
    nodes: np.ndarray  # these three are by row
    actions: np.ndarray
    times: np.ndarray

    def rows(self, lengths: np.ndarray, chosen: np.ndarray) -> "Played":
        return Played(lengths, self.nodes[chosen], self.actions[chosen], self.times[chosen])


def play_in_kernel(
    player: str,
    game: Tables,
    traits: np.ndarray,
    phases: np.ndarray,
    starts: np.ndarray,
    keys: np.ndarray,
    max_moves: int,
    max_actions: int,
) -> Played:
    kernels, lengths = _KERNELS[player], np.empty(starts.shape, np.int64)
    model, room = kernels.model(*game.variants), 16 * starts.size + max_actions + 1
    while True:
        columns = np.empty(room, np.int32), np.empty(room, np.int8), np.empty(room)
        rows = kernels.play(model, traits, phases, starts, keys, max_moves, max_actions, lengths, *columns)
        if rows >= 0:
            return Played(lengths, *(column[:rows] for column in columns))
        room *= 3


def _joined(parts: list[Played]) -> Played:
    return Played(*map(np.concatenate, zip(*parts))) if len(parts) > 1 else parts[0]


def _in_member_order(played: Played, members: np.ndarray) -> Played:
    """`members` are those of the rows of ``played.lengths``."""
    rows = np.argsort(np.repeat(members, played.lengths.sum(axis=1)), kind="stable")
    return played.rows(played.lengths[members.argsort()], rows)


def _moves_over_par(game: Tables, openings: np.ndarray, played: Played) -> np.ndarray:
    ends, after = played.lengths.cumsum(), game.next_node[played.nodes, played.actions]
    is_move = (after != played.nodes) & (played.actions != PEEK)
    moves = np.add.reduceat(is_move, ends - played.lengths.ravel(), dtype=np.int64)
    return np.where(after[ends - 1] == SOLVED, moves, np.inf).reshape(openings.shape) - game.par[openings]


def _play_group(
    design: StudyLayout, game: Tables, group: str, members: range, seed: int, instead: Any
) -> tuple[Played, dict[str, np.ndarray]]:
    """The play, and the schedule with each member's type."""
    schedule, types = deal_hands(design, group, members, seed), people.draw_types(design, group, members, seed)
    variants = np.array([game.variants.index(stage.rules) for stage in design.stages(group)])
    openings = game.opening[variants[schedule.phases], schedule.layouts]
    traits = people.traits_by_phase(design, group, members, seed, types)
    keys = streams.stream_keys(members, seed, streams.PLAY, list(design.groups).index(group))
    by_type: list[Any] = [instead or kind.player for kind in design.types_of(group).values()]
    caps, parts, order = (design.max_moves, design.max_actions), [], []
    for player in dict.fromkeys(by_type):
        chosen = np.flatnonzero(np.array([own == player for own in by_type])[types])
        starts = game.start[openings[chosen]]
        if player in _KERNELS:
            played = play_in_kernel(player, game, traits[chosen], schedule.phases[chosen], starts, keys[chosen], *caps)
        else:
            make = player if callable(player) else players.BASELINES[player]
            played = Played(*players.play(game, make, starts, keys[chosen], *caps))
        parts.append(played)
        order.append(chosen)
    played = _in_member_order(_joined(parts), np.concatenate(order)) if len(parts) > 1 else parts[0]
    if design.loses_people:
        there = people.stays(design, group, members, seed, _moves_over_par(game, openings, played))
        played = played.rows(played.lengths * there, np.repeat(there.ravel(), played.lengths.ravel()))
    return played, {**schedule._asdict(), "types": types}


def play_cohort(
    design: StudyLayout, members: Mapping[str, range], seed: int, chosen: Mapping[str, Any]
) -> pd.DataFrame:
    game = tables(*design.variants)
    parts = [_play_group(design, game, group, numbers, seed, chosen.get(group)) for group, numbers in members.items()]
    lengths, nodes, actions, times = _joined([played for played, _ in parts])
    drawn = {name: np.concatenate([about[name] for _, about in parts]) for name in parts[0][1]}
    count, hands = lengths.shape
    rows_of_person, rows_of_hand = lengths.sum(axis=1), lengths.ravel()
    names = [label for group, numbers in members.items() for label in member_labels(group, numbers)]
    groups = np.repeat(np.arange(len(members), dtype=np.int8), [len(numbers) for numbers in members.values()])
    columns = {
        "participant": labelled(np.repeat(np.arange(count, dtype=np.int32), rows_of_person), names),
        "group": labelled(np.repeat(groups, rows_of_person), list(members)),
        "hand": np.repeat(np.tile(np.arange(1, hands + 1), count), rows_of_hand),
        "phase": labelled(np.repeat(drawn["phases"].ravel().astype(np.int16), rows_of_hand), design.phase_names),
        "deal": labelled(np.repeat(drawn["layouts"].ravel().astype(np.int16), rows_of_hand), LAYOUTS),
        "step": steps_in(rows_of_hand[rows_of_hand > 0]),
        "position": labelled(game.position[nodes], POSITIONS),
        "action": labelled(actions, ACTIONS),
        "legal": game.violation.take(nodes * len(ACTIONS) + actions) == 0,
        "rt_ms": times,
        "source": labelled(np.zeros(len(nodes), np.int8), ["synthetic"]),
    }
    of_people = _columns_of_people(design, members, groups, drawn["types"])
    by_hand = design_columns(design, [list(members)[at] for at in groups], drawn["phases"], drawn["orders"])
    columns |= {name: values.repeat(rows_of_hand) for name, values in by_hand.items()}
    columns |= {name: values.repeat(rows_of_person) for name, values in of_people.items()}
    return pd.DataFrame(columns, copy=False)


def _columns_of_people(
    design: StudyLayout, members: Mapping[str, range], groups: np.ndarray, types: np.ndarray
) -> dict[str, pd.Categorical]:
    columns: dict[str, list[str | None]] = {}
    if design.sittings:
        numbers = [people.sitting_numbers(design, group, own) for group, own in members.items()]
        columns["sitting"] = [f"s{number + 1:03d}" for number in np.concatenate(numbers)]
    if any(design.setting(group, "types") for group in design.groups):
        names = [list(design.types_of(group)) for group in members]
        columns["player_type"] = [names[group][kind] or None for group, kind in zip(groups, types)]
    return {name: categories(values) for name, values in columns.items()}
