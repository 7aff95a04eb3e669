"""Who left early, which hands they lack, and from whom those can be filled in."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from analysis.comparing.study.grouping import GROUP_IN_LOG
from analysis.comparing.study.matching import FEWEST_SHARED
from analysis.comparing.study.mixing import NEARLY_ALL
from analysis.comparing.study.study import Study
from analysis.schema import NO_TRAINING

FEWEST_STAYERS, LEAST_SHARE_OF_STAYERS = 4, 1 / 3


@dataclass
class Peers:
    """People who were treated alike, some of whom left. They are numbered from 0, and so are their hands."""

    rows: np.ndarray  # of their hands among the study's, in any phase
    person: np.ndarray  # for each of the rows
    place: np.ndarray  # for each of the rows
    last_rows: np.ndarray  # for each person
    owner: np.ndarray  # for each person, a number for what the tests count: themselves, their table or their cluster
    played: np.ndarray  # for each person, how many places they reached
    counted: np.ndarray  # for each place, whether it is compared
    examples: np.ndarray  # for each place, the row of a stayer's hand

    @cached_property
    def lacking(self) -> tuple[np.ndarray, np.ndarray]:
        """The person and the place of each compared hand that was not reached."""
        person, place = np.nonzero(self.counted & (np.arange(len(self.counted)) >= self.played[:, None]))
        return person, place


@dataclass
class Lineup:
    """The hands that a verdict is about: those that were played, and then those that the leavers did not reach."""

    study: Study
    played: np.ndarray  # rows of the study's hands
    peers: list[Peers]
    ends: dict[str, int]  # by group, the last hand that counts, where too few people reached the later ones
    beyond_help: np.ndarray  # a row of each leaver whose hands cannot be filled in

    @classmethod
    def of(cls, study: Study, chosen: np.ndarray, columns: Sequence[pd.Series]) -> Self:
        """Of the `chosen` hands. A hand that is filled in needs a value of each of the `columns`."""
        chosen, last = chosen.copy(), study.last_hands
        all_peers, ends, beyond_help = [], {}, []
        if last[study.selection.included].min() < study.hand_numbers[chosen].max():
            stay_the_same = [is_of_the_person(study, column) for column in columns]
            changing = [column for column, stays in zip(columns, stay_the_same) if not stays]
            schedule = combination_codes([study.hands["phase"], chosen, *changing])
            fixed = [column for column, stays in zip(columns, stay_the_same) if stays and column.dtype == "category"]
            for rows in _treated_alike(study, chosen, schedule, fixed):
                compared = rows[chosen[rows]]
                left = rows[last[rows] < study.hand_numbers[compared].max()] if len(compared) else rows
                if not len(left):
                    continue
                end = _end_of_filling(study, rows, compared, schedule)
                if end is None:
                    beyond_help += left.tolist()
                    continue
                too_late = compared[study.hand_numbers[compared] > end]
                if len(too_late):
                    chosen[too_late] = False
                    ends[study.hands["group"].iat[too_late[0]]] = end
                if last[rows].min() < end:
                    all_peers.append(_peers(study, rows, chosen, end))
        return cls(study, np.flatnonzero(chosen), all_peers, ends, np.array(beyond_help, int))

    @cached_property
    def own(self) -> np.ndarray:
        """For each hand, the row of a hand of the same person: its own, if it was played."""
        return np.concatenate([self.played, *(peers.last_rows[peers.lacking[0]] for peers in self.peers)])

    @cached_property
    def like(self) -> np.ndarray:
        """For each hand, the row of a hand with the same number, phase and condition: its own, if it was played."""
        return np.concatenate([self.played, *(peers.examples[peers.lacking[1]] for peers in self.peers)])

    @property
    def unfilled(self) -> pd.Index:
        """The units that left, and whose hands cannot be filled in."""
        return units_that_left(self.study, self.beyond_help)

    def column(self, values: pd.Series) -> pd.Series:
        """From a value for each hand of the study to one for each of these."""
        rows = self.own if self.peers and is_of_the_person(self.study, values) else self.like
        return values.iloc[rows].reset_index(drop=True)

    @cached_property
    def hands(self) -> pd.DataFrame:
        """Who played each hand or would have, and in which group."""
        study = self.study
        owners = list(dict.fromkeys([study.owner, study.game.unit, study.unit]))
        labels = study.hands[owners].iloc[self.own].reset_index(drop=True)
        return labels.assign(group=study.hands["group"].array[self.like], hand=study.hand_numbers[self.like])


def lineup(study: Study) -> Lineup:
    """Of the compared hands."""

    def columns() -> list[pd.Series]:
        return [study.hands["group"].astype("category"), *study.grouping.factors.values()]

    return study.remember("lineup", lambda: lineup_for(study, "groups", study.selection.compared, columns))


def lineup_for(study: Study, name: str, chosen: np.ndarray, columns: Callable[[], Sequence[pd.Series]]) -> Lineup:
    """As `Lineup.of`, made only once under its `name`."""
    return replace(
        study.remember_of_the_hands(("lineup", name), lambda: Lineup.of(study, chosen, columns())), study=study
    )


def leavers(study: Study) -> pd.Index:
    """The units that no rule excludes, and that stopped before the others who had their schedule."""

    def find() -> pd.Index:
        is_last = study.hand_numbers == study.last_hands
        has_left = np.zeros(len(is_last), bool)
        for rows in _split(np.flatnonzero(is_last), _schedules(study)):
            ends = np.sort(study.last_hands[rows])
            # One person's extra hand does not make leavers of all the others.
            final = ends[-2] if len(ends) > 2 else ends[-1]
            has_left[rows] = study.last_hands[rows] < final
        units = study.hands[study.game.unit].array
        return pd.Index(units[has_left]).intersection(units[study.selection.included].unique())

    return study.remember_of_the_hands("leavers", find) if np.ptp(study.last_hands) else pd.Index([])


def units_that_left(study: Study, rows: np.ndarray) -> pd.Index:
    """Among those who played the hands in `rows`."""
    if not len(rows):
        return pd.Index([])
    return leavers(study).intersection(study.hands[study.game.unit].array[rows].unique())


def is_of_the_person(study: Study, values: pd.Series) -> bool:
    """Whether nobody's value changes from hand to hand."""
    return bool(values.groupby(study.hands[study.owner]).nunique().max() <= 1)


def combination_codes(columns: Sequence[pd.Series | np.ndarray]) -> np.ndarray:
    """A number for each combination of values."""
    codes = np.zeros(len(columns[0]), int)
    for column in columns:
        own, labels = pd.factorize(column, use_na_sentinel=False)
        codes = pd.factorize(codes * len(labels) + own)[0]
    return codes


def _at_first_hand(study: Study, values: pd.Series | np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
    """For each hand, a number for the value in its player's first hand `among` some rows; -1 if there is none."""
    rows = np.arange(len(study.players)) if among is None else among
    rows = rows[np.argsort(study.hand_numbers[rows], kind="stable")]
    players, firsts = np.unique(study.players[rows], return_index=True)
    by_player = np.full(study.players.max() + 1, -1)
    by_player[players] = combination_codes([values.take(rows[firsts])])
    return by_player[study.players]


def _schedules(study: Study) -> np.ndarray:
    """For each hand, a number for its player's first group, phase and study. Others may have been given other hands."""

    def find() -> np.ndarray:
        hands = study.hands
        marks = [hands[GROUP_IN_LOG if GROUP_IN_LOG in hands else "group"], hands["phase"]]
        if study.studies is not None:
            marks.append(study.studies)
        return combination_codes([_at_first_hand(study, mark) for mark in marks])

    return study.remember_of_the_hands("schedules", find)


def _treated_alike(
    study: Study, chosen: np.ndarray, schedule: np.ndarray, factors: Sequence[pd.Series]
) -> list[np.ndarray]:
    """The rows of each set of people with the same treatment, training and order of conditions."""
    rows = np.flatnonzero(study.selection.included)
    marks = [_schedules(study), *(_at_first_hand(study, factor) for factor in factors)]
    if (study.training[rows] != NO_TRAINING).mean() >= NEARLY_ALL:  # random deals favour a route for only some
        marks.append(_at_first_hand(study, study.training))
    found = []
    for members in _split(rows, combination_codes(marks)):
        if _has_one_schedule(study, members, schedule):
            found.append(members)
        else:
            found += _split(members, _at_first_hand(study, schedule, np.flatnonzero(chosen)))
    return found


def _split(rows: np.ndarray, codes: np.ndarray) -> list[np.ndarray]:
    return [rows[codes[rows] == code] for code in np.unique(codes[rows])]


def _has_one_schedule(study: Study, rows: np.ndarray, schedule: np.ndarray) -> bool:
    """Whether a hand's number says in which phase and condition it would have been played."""
    numbers = study.hand_numbers[rows]
    return bool(combination_codes([numbers, schedule[rows]]).max() == combination_codes([numbers]).max())


def _end_of_filling(study: Study, rows: np.ndarray, compared: np.ndarray, schedule: np.ndarray) -> int | None:
    """The last hand that enough people reached to stand in for the others, or None if that leaves too little."""
    if not len(compared) or not _has_one_schedule(study, rows, schedule):
        return None
    ends = np.sort(study.last_hands[rows[np.unique(study.players[rows], return_index=True)[1]]])
    needed = min(len(ends), max(FEWEST_STAYERS, math.ceil(len(ends) * LEAST_SHARE_OF_STAYERS)))
    end = min(ends[-needed], study.hand_numbers[compared].max())
    numbers = np.unique(study.hand_numbers[compared])
    keeps_enough = (numbers <= end).sum() >= min(FEWEST_SHARED, len(numbers) / 2)
    keeps_each_condition = set(schedule[compared[study.hand_numbers[compared] <= end]]) == set(schedule[compared])
    return int(end) if keeps_enough and keeps_each_condition else None


def _peers(study: Study, rows: np.ndarray, chosen: np.ndarray, end: int) -> Peers:
    rows = rows[study.hand_numbers[rows] <= end]
    rows = rows[np.argsort(study.hand_numbers[rows], kind="stable")]
    person = np.unique(study.players[rows], return_inverse=True)[1]
    numbers, place = np.unique(study.hand_numbers[rows], return_inverse=True)
    last_rows, examples = np.zeros(person.max() + 1, int), np.zeros(len(numbers), int)
    last_rows[person] = rows  # of several, the last stays
    stayers_last = np.argsort(study.last_hands[rows], kind="stable")
    examples[place[stayers_last]] = rows[stayers_last]
    played = np.searchsorted(numbers, study.last_hands[last_rows], side="right")
    owner = pd.factorize(study.hands[study.unit].array[last_rows])[0]
    return Peers(rows, person, place, last_rows, owner, played, chosen[examples], examples)
