"""Let a design's groups play, and write what they did as a log."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sim.support import streams
from sim.support.frames import labelled, member_labels, steps_in
from sim.target_the_two import pairing, people
from sim.target_the_two.design.columns import categories, design_columns
from sim.target_the_two.design.dealing import deal_hands
from sim.target_the_two.design.layout import StudyLayout
from sim.target_the_two.game.rules import ACTIONS, LAYOUTS, POSITIONS
from sim.target_the_two.game.tables import Tables, tables
from sim.target_the_two.limits import cut_at, is_timed, within_the_study
from sim.target_the_two.played import Played, filled_by
from sim.target_the_two.players import human, plain_play, routine
from sim.target_the_two.players.baselines import BASELINES
from sim.target_the_two.players.timing import NO_ACTION, Timing

_KERNELS: dict[str, Any] = {"human": human, "routine": routine}


def play_in_kernel(
    player: str,
    game: Tables,
    traits: np.ndarray,
    phases: np.ndarray,
    starts: np.ndarray,
    keys: np.ndarray,
    max_moves: int,
    max_actions: int,
    timing: Timing | None = None,
) -> Played:
    timing = timing or Timing(np.full(starts.shape, np.inf), np.ones(starts.shape))
    model = _KERNELS[player].model(*game.variants)
    kernel = partial(_KERNELS[player].play, model, traits, phases, starts, keys, timing, max_moves, max_actions)
    return filled_by(kernel, starts.shape, max_actions)


def _joined(parts: list[Played]) -> Played:
    return Played(*map(np.concatenate, zip(*parts))) if len(parts) > 1 else parts[0]


def _in_member_order(played: Played, members: np.ndarray) -> Played:
    """`members` are those of the rows of ``played.lengths``."""
    rows = np.argsort(np.repeat(members, played.lengths.sum(axis=1)), kind="stable")
    return played.rows(played.lengths[members.argsort()], rows)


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
    limits = cut_at(design, group, schedule.phases)
    tempo = people.tempo(design, group, members, seed, traits, schedule.phases)
    caps, parts, order = (design.max_moves, design.max_actions), [], []
    for player in dict.fromkeys(by_type):
        chosen = np.flatnonzero(np.array([own == player for own in by_type])[types])
        starts = game.start[openings[chosen]]
        if player in _KERNELS:
            cohort = traits[chosen], schedule.phases[chosen], starts, keys[chosen]
            played = play_in_kernel(player, game, *cohort, *caps, Timing(limits[chosen], tempo[chosen]))
        else:
            playing = plain_play.plain_members([player] * len(chosen), BASELINES, keys[chosen], is_timed(design, group))
            played = Played(*plain_play.play(game, playing, starts, limits[chosen], *caps))
        parts.append(played)
        order.append(chosen)
    played = _in_member_order(_joined(parts), np.concatenate(order)) if len(parts) > 1 else parts[0]
    there = None
    if design.loses_people:
        there = people.stays(design, group, members, seed, played.moves_over_par(game, openings))
    played = within_the_study(design, game, played, limits)
    if there is not None:
        played = played.while_there(there)
    return played, {**schedule._asdict(), "types": types}


def play_cohort(
    design: StudyLayout, members: Mapping[str, range], seed: int, chosen: Mapping[str, Any]
) -> pd.DataFrame:
    game = tables(*design.variants)
    play_group = pairing.play_group if design.in_pairs else _play_group
    parts = [play_group(design, game, group, numbers, seed, chosen.get(group)) for group, numbers in members.items()]
    lengths, nodes, actions, times = _joined([played for played, _ in parts])
    drawn = {name: np.concatenate([about[name] for _, about in parts]) for name in parts[0][1]}
    count, hands = lengths.shape
    rows_of_hand, sizes = lengths.ravel(), [len(numbers) for numbers in members.values()]
    names = [label for group, numbers in members.items() for label in member_labels(group, numbers)]
    groups = np.repeat(np.arange(len(members), dtype=np.int8), sizes)
    columns: dict[str, Any] = {}
    if design.in_pairs:
        seats = drawn["seats"] + np.repeat(np.cumsum([0, *sizes[:-1]]), sizes)[::2, None, None]
        actors = seats.ravel()[np.repeat(2 * np.arange(count * hands), rows_of_hand) + game.position[nodes]]
        labels = [label for group, numbers in members.items() for label in pairing.pair_labels(group, numbers)]
        pairs = seats[:, :, 0] + (seats[:, :, 1] != seats[:, :, 0] + 1)
        columns["pair"] = labelled(np.repeat(pairs.ravel(), rows_of_hand), labels)
    else:
        actors = np.repeat(np.arange(count, dtype=np.int32), lengths.sum(axis=1))
    columns |= {
        "participant": labelled(actors, names),
        "group": labelled(groups[actors], list(members)),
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
    by_hand = design_columns(
        design, [list(members)[at] for at in groups[:: design.players]], drawn["phases"], drawn["orders"]
    )
    columns |= {name: values.repeat(rows_of_hand) for name, values in by_hand.items()}
    columns |= {name: values.take(actors) for name, values in of_people.items()}
    log = pd.DataFrame(columns, copy=False)
    is_empty = actions == NO_ACTION
    return _with_empty_rows(log, is_empty) if is_empty.any() else log


def _with_empty_rows(log: pd.DataFrame, is_empty: np.ndarray) -> pd.DataFrame:
    """The row of a hand without an action says only which hand it was, as in a log of the server."""
    log = log.astype({"step": "Int64", "legal": "boolean"})
    return log.assign(**{name: log[name].mask(is_empty) for name in ("step", "position", "legal")})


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
