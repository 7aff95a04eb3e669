"""Who each simulated participant is: their type, their sitting, their traits in each phase, and when they leave."""

import numpy as np

from sim.study.population import draw_traits
from sim.support import streams
from sim.target_the_two.design.layout import StudyLayout
from sim.target_the_two.limits import hand_limits
from sim.target_the_two.players.timing import drifting_tempo, in_haste
from sim.target_the_two.players.traits import TRAITS

BAD_HAND = 3.0  # moves over par


def _keys(design: StudyLayout, group: str, members: range, seed: int, stream: int) -> np.ndarray:
    return streams.stream_keys(members, seed, stream, list(design.groups).index(group))


def draw_types(design: StudyLayout, group: str, members: range, seed: int) -> np.ndarray:
    """Indices into ``design.types_of(group)``."""
    limits = np.cumsum([kind.share for kind in design.types_of(group).values()])[:-1]
    return np.searchsorted(limits, streams.uniforms(_keys(design, group, members, seed, streams.TYPES), 1)[:, 0])


def sitting_numbers(design: StudyLayout, group: str, members: range) -> np.ndarray:
    """From 0. Where groups sit apart, they take the numbers in turn."""
    assert design.sittings is not None
    numbers = np.arange(members.start, members.stop) // design.sittings.size
    return numbers if design.sittings.mixed else numbers * len(design.groups) + list(design.groups).index(group)


def _sitting_effects(design: StudyLayout, group: str, members: range, seed: int) -> np.ndarray | None:
    if design.sittings is None:
        return None
    numbers = sitting_numbers(design, group, members)
    keys = streams.stream_keys(range(numbers[0], numbers[-1] + 1), seed, streams.SITTINGS)[numbers - numbers[0]]
    return streams.normals(keys, len(TRAITS)) * [design.sittings.spread.get(name, 0) for name in TRAITS]


def traits_by_phase(design: StudyLayout, group: str, members: range, seed: int, types: np.ndarray) -> np.ndarray:
    """[member, phase, trait]. A member keeps their place in the population from one phase to the next."""
    normals = streams.normals(_keys(design, group, members, seed, streams.TRAITS), len(TRAITS))
    shared = _sitting_effects(design, group, members, seed)
    traits = np.empty((len(members), len(design.phases), len(TRAITS)))
    for number, kind in enumerate(design.types_of(group).values()):
        rows, before = types == number, None
        for index, phase in enumerate(design.phases):
            if (layers := design.layers(group, kind, phase)) != before:
                drawn = draw_traits(TRAITS, layers, normals[rows], None if shared is None else shared[rows])
            traits[rows, index], before = drawn, layers
    return in_haste(traits, hand_limits(design, group))


def tempo(
    design: StudyLayout, group: str, members: range, seed: int, traits: np.ndarray, phases: np.ndarray
) -> np.ndarray:
    """[member, hand]: the factor that drift puts on their times. `phases` are by member and hand too."""
    return drifting_tempo(traits, phases, _keys(design, group, members, seed, streams.DRIFT))


def stays(design: StudyLayout, group: str, members: range, seed: int, over_par: np.ndarray) -> np.ndarray:
    """[member, hand]: whether they are still there. `over_par` is infinite for a hand that was not solved."""
    at_random, after_bad = (design.setting(group, key) or 0 for key in ("dropout", "dropout_after_bad_hand"))
    staying = (1 - at_random) * np.where(over_par >= (design.bad_hand or BAD_HAND), 1 - after_bad, 1)
    goes_on = streams.uniforms(_keys(design, group, members, seed, streams.LEAVING), over_par.shape[1]) < staying
    return np.logical_and.accumulate(np.insert(goes_on[:, :-1], 0, True, axis=1), axis=1)
