"""Let a group play in pairs. Members 1 and 2 are the first pair, with the odd one at Color."""

from functools import partial
from typing import Any

import numpy as np

from sim.support import streams
from sim.support.errors import InputError
from sim.target_the_two import people
from sim.target_the_two.design.dealing import deal_hands
from sim.target_the_two.design.layout import StudyLayout
from sim.target_the_two.game.tables import Tables
from sim.target_the_two.limits import cut_at, is_timed, within_the_study
from sim.target_the_two.played import Played, filled_by
from sim.target_the_two.players import pairs, plain_pairs
from sim.target_the_two.players.plain_play import plain_members
from sim.target_the_two.players.timing import Timing
from sim.target_the_two.players.traits import LACKING


def places_of(members: range) -> range:
    """The numbers of their pairs."""
    if members.start % 2 or len(members) % 2:
        raise InputError(f"{len(members):,} people cannot play in pairs. Give an even number.")
    return range(members.start // 2, members.stop // 2)


def seating(design: StudyLayout, members: range, phases: np.ndarray) -> np.ndarray:
    """[pair, hand, place]: an index into `members`. For new partners, two neighbouring pairs exchange their Numbers."""
    own = np.arange(len(members) // 2)
    fours, other = np.array(places_of(members)) // 2, own ^ 1
    is_swapped, by_phase = np.zeros(len(own), bool), []
    for phase in design.phases:
        share = phase.new_partners or 0
        is_swapped = is_swapped ^ (
            (np.floor((fours + 1) * share + 1e-9) > np.floor(fours * share + 1e-9)) & (other < len(own))
        )
        by_phase.append(2 * np.where(is_swapped, other, own) + 1)
    numbers = np.take_along_axis(np.transpose(by_phase), phases, axis=1)
    return np.stack([np.broadcast_to(2 * own[:, None], numbers.shape), numbers], axis=2)


def _pair_by_pair(played: Played) -> Played:
    """From rows that go hand by hand through all pairs."""
    lengths = played.lengths.ravel()
    firsts = (played.lengths.T.cumsum().reshape(played.lengths.shape[::-1]).T - played.lengths).ravel()
    return played.rows(
        played.lengths, np.repeat(firsts - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
    )


def _both_there(
    design: StudyLayout, group: str, members: range, seed: int, seats: np.ndarray, over_par: np.ndarray
) -> np.ndarray:
    """[pair, hand]. Whoever loses their partner stops too."""
    hands, own = np.arange(seats.shape[1]), np.empty((len(members), seats.shape[1]))
    own[seats, hands[:, None]] = over_par[:, :, None]
    stays, there = people.stays(design, group, members, seed, own), np.empty(over_par.shape, bool)
    for hand in hands:
        there[:, hand] = stays[seats[:, hand], hand].all(axis=1)
        stays[seats[~there[:, hand], hand], hand:] = False
    return there


def play_group(
    design: StudyLayout, game: Tables, group: str, members: range, seed: int, instead: Any
) -> tuple[Played, dict[str, np.ndarray]]:
    """The play; and the schedule, with each member's type and who sat where."""
    schedule, types = (
        deal_hands(design, group, places_of(members), seed),
        people.draw_types(design, group, members, seed),
    )
    variants = np.array([game.variants.index(stage.rules) for stage in design.stages(group)])
    openings, seats = (
        game.opening[variants[schedule.phases], schedule.layouts],
        seating(design, members, schedule.phases),
    )
    keys = streams.stream_keys(members, seed, streams.PLAY, list(design.groups).index(group))
    by_type: list[Any] = [instead or kind.player for kind in design.types_of(group).values()]
    starts, caps = game.start[openings], (design.max_moves, design.max_actions)
    limits = cut_at(design, group, schedule.phases)
    if by_type[0] in LACKING:
        traits = people.traits_by_phase(design, group, members, seed, types)
        has_links = np.array([player == "routine" for player in by_type])[types]
        timing = Timing(limits, people.tempo(design, group, members, seed, traits, schedule.phases.repeat(2, axis=0)))
        model = pairs.model(*game.variants)
        kernel = partial(pairs.play, model, traits, has_links, seats, schedule.phases, starts, keys, timing, *caps)
        played = filled_by(kernel, openings.shape, design.max_actions)
    else:
        players = plain_members([by_type[kind] for kind in types], plain_pairs.BASELINES, keys, is_timed(design, group))
        played = Played(*plain_pairs.play(game, players, seats, starts, limits, *caps))
    played = _pair_by_pair(played)
    there = None
    if design.loses_people:
        there = _both_there(design, group, members, seed, seats, played.moves_over_par(game, openings))
    played = within_the_study(design, game, played, limits)
    if there is not None:
        played = played.while_there(there)
    return played, {**schedule._asdict(), "types": types, "seats": seats}


def pair_labels(group: str, members: range) -> list[str]:
    """Two for each pair's place: as it began, and with the other Number."""
    return [f"{group}-pair-{number + 1:03d}{ending}" for number in places_of(members) for ending in ("", "b")]
