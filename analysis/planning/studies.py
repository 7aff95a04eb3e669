"""Who is in each simulated study; and, for two groups, the values of many studies at once."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.arrays import hand_starts, numbers
from analysis.comparing.measures import Measure, Units
from analysis.comparing.study.completing import COMPLETED_KINDS, as_if_finished
from analysis.games import get_game
from analysis.groups import in_order
from analysis.loading.provenance import read_clean
from analysis.loading.reading import Reading
from analysis.loading.simulated import read_simulated
from sim.games import play
from sim.study.design import Design
from sim.study.phases import phases_to_compare
from sim.support.caller import option
from sim.support.errors import InputError, match_label
from sim.support.own_players import Players

HANDS_IN_A_CHUNK = 40_000
SLOW_STUDIES_IN_A_CHUNK = 4


def two_groups(design: Design, groups: Sequence[str] | None) -> list[str]:
    """The two groups to compare, as the design spells them."""
    if groups:
        chosen = [match_label("group", group, list(design.groups), "design") for group in groups]
    else:
        chosen = in_order(design.groups)
    if len(set(chosen)) != 2 or len(chosen) != 2:
        raise InputError(
            f"Two groups are compared here, not {', '.join(chosen)}. "
            f"Use a design with two or more, and name two with {option('--groups A B')}, or give a {option('--plan')}."
        )
    return chosen


def members_of(design: Design, study: int, groups: Sequence[str]) -> dict[str, range]:
    """The numbers of each group's members. With N people in a group, study s has those from s·N on.

    Where people sit together or take turns at orders, N is rounded up, so that each study starts with a sitting and
    an order of its own.
    """
    sizes = {group: size for group, size in design.sizes.items() if group in groups}
    if design.is_even:
        return {group: range(study * size, (study + 1) * size) for group, size in sizes.items()}
    first = study * design.period * math.ceil(max(sizes.values()) / design.period)
    return {group: range(first, first + size) for group, size in sizes.items()}


def chunks_of(studies: int, hands_in_each: int, is_quick: bool) -> range:
    """The first study of each piece of work. The range's step is the number of studies in a piece."""
    size = max(1, HANDS_IN_A_CHUNK // hands_in_each)
    return range(0, studies, size if is_quick else min(size, SLOW_STUDIES_IN_A_CHUNK))


def compared_hands(
    design: Design, members: dict[str, range], seed: int, phase: str | None = None, players: Players | None = None
) -> pd.DataFrame:
    """Simulate the `members`, and score their compared hands."""
    return hands_in(phase, design, _scored(design, play(design, members, seed, players or {})))


def _is_without_action(log: pd.DataFrame) -> np.ndarray:
    """The rows of the hands whose time ran out before anything was done."""
    return log["action"].isna().to_numpy()


def as_read(log: pd.DataFrame, needs_group: bool = True) -> Reading:
    """A simulated log as the analysis would have it. Only the loader knows what to do with a hand without an action."""
    if _is_without_action(log).any():
        return read_clean(log, needs_group=needs_group)
    return read_simulated(log, needs_group)


def _scored(design: Design, log: pd.DataFrame) -> pd.DataFrame:
    """In a study of pairs, `participant` holds the pair. A hand without an action is unfinished, after no moves."""
    game = get_game(design.game)
    if _is_without_action(log).any():
        log = log.fillna({"action": "peek"}).drop(columns=["step", "position", "legal"])
    if design.in_pairs:
        log = log.assign(participant=log["pair"])
    return game.scorer.replay(log, hand_starts(log, game.unit)).hands


def hands_in(phase: str | None, design: Design, hands: pd.DataFrame) -> pd.DataFrame:
    phases = phases_to_compare(design.phase_names, phase, "design")
    return hands[hands["phase"].isin(phases)] if phases else hands


class Played:
    """Some studies of a design in which everyone plays every hand. Each array has a row for each of the studies."""

    def __init__(
        self, design: Design, groups: Sequence[str], studies: range, seed: int, players: Players | None = None
    ) -> None:
        self.design, self.groups, self.count = design, groups, len(studies)
        self.game = get_game(design.game)
        members = {}
        for group, size in design.sizes.items():
            if group in groups:
                members[group] = range(studies.start * size, studies.stop * size)
        self._log = play(design, members, seed, players or {})
        self._hands = _scored(design, self._log)
        self._hands_dealt = design.hands_each * sum(map(len, members.values())) // (2 if design.in_pairs else 1)
        self._phases: dict[str | None, _OfAPhase] = {}
        self._values: dict[tuple[str, str | None], tuple[np.ndarray, np.ndarray]] = {}

    @property
    def lacks_hands(self) -> bool:
        """Whether a limit on time has kept anyone from acting in a hand. The whole analysis is then needed."""
        return len(self._hands) < self._hands_dealt or bool(_is_without_action(self._log).any())

    def _of(self, phase: str | None) -> "_OfAPhase":
        if phase not in self._phases:
            hands = hands_in(phase, self.design, self._hands)
            units = Units(hands, [self.game.unit, "group"])
            first, second = (
                np.flatnonzero(units.labels["group"] == group).reshape(self.count, -1) for group in self.groups
            )
            study_of_unit = np.zeros(len(units.labels), int)
            study_of_unit[np.hstack([first, second])] = np.arange(self.count)[:, None]
            study_of_hand = study_of_unit[units.codes]
            unfinished = np.bincount(study_of_hand, numbers(hands, "solved") == 0) / np.bincount(study_of_hand)
            is_paired = bool(units.labels[self.game.unit].duplicated().any())
            self._phases[phase] = _OfAPhase(units, first, second, study_of_hand, unfinished, is_paired)
        return self._phases[phase]

    @cached_property
    def _reading(self) -> Reading:
        return as_read(self._log)

    def measure(self, name: str) -> Measure:
        """One that is compared only on request needs the single actions too."""
        return self.game.measures.get(name) or self.game.measure(name, self._reading)

    def is_paired(self, phase: str | None) -> bool:
        return self._of(phase).is_paired

    def unfinished(self, phase: str | None) -> np.ndarray:
        """Each study's share of unfinished hands."""
        return self._of(phase).unfinished

    def values(self, name: str, phase: str | None) -> tuple[np.ndarray, np.ndarray]:
        """Each group's values of a measure, as [study, member]. Unfinished hands are completed within their study."""
        if (name, phase) not in self._values:
            found, measure = self._of(phase), self.measure(name)
            hands = found.units.hands
            if found.unfinished.any() and measure.if_unfinished in COMPLETED_KINDS:
                blocks = found.study_of_hand + self.count * pd.factorize(hands["phase"], use_na_sentinel=False)[0]
                measure = measure.with_parts(*as_if_finished(hands, measure, blocks))
            values = found.units.values(measure)
            self._values[name, phase] = values[found.first], values[found.second]
        return self._values[name, phase]


class _OfAPhase(NamedTuple):
    units: Units
    first: np.ndarray  # the first group's units, as [study, member]
    second: np.ndarray
    study_of_hand: np.ndarray
    unfinished: np.ndarray
    is_paired: bool
