"""Recognise by their play the people who are in two logs, whatever their labels and the order of the rows.

Two people are *alike* if every hand that both played has the same counts. That also happens by chance, above all in
short logs and among good players. So alike people are called the same only if there are far more of them than chance
would give.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from analysis.arrays import numbers

_COUNTS = ("moves", "passes", "violations", "peeks")
_BY_CHANCE = 1e-6  # two logs of different people are taken for the same ones less often than this
_NOT_PLAYED = -1


@dataclass
class _Plays:
    """The people of two logs, with a code for how each played each hand."""

    owners: np.ndarray  # (person,)
    labels: np.ndarray  # (person,): as in their own study
    is_in_first: np.ndarray  # (person,)
    codes: np.ndarray  # (person, hand)
    chances: np.ndarray  # (person, hand): that someone else would play this hand in the same way


@dataclass
class _Alike:
    first: int  # their places in `_Plays`
    second: int
    chance: float


def same_people(first: pd.DataFrame, second: pd.DataFrame, owner: str, label: str = "") -> list[tuple[str, str]]:
    """The label in the first and in the second log of each person who is in both.

    The two tables have a row for each hand, and their column `owner` says whose it is. Where the owners' labels were
    changed to keep them apart, the column `label` has them as they were.
    """
    first, second = (hands.assign(_label=hands[label or owner].astype(str)) for hands in (first, second))
    if first.empty or second.empty:
        return []
    counts = [name for name in _COUNTS if _is_known(name, first) and _is_known(name, second)]
    found = []
    if _is_known("seconds", first) and _is_known("seconds", second):
        found = _beyond_chance(_plays(first, second, owner, [*counts, "seconds"]), fewest=1)
    # One export may have rounded the times. Without them, one match could be two people with the same fixed routine.
    return found or _beyond_chance(_plays(first, second, owner, counts), fewest=2)


def _is_known(name: str, hands: pd.DataFrame) -> bool:
    return name in hands and bool(hands[name].notna().any())


def _plays(first: pd.DataFrame, second: pd.DataFrame, owner: str, columns: list[str]) -> _Plays:
    needed = [owner, "_label", "hand", "solved", "regret", *columns]
    hands = pd.concat([first.filter(needed).assign(log=0), second.filter(needed).assign(log=1)], ignore_index=True)
    # An interim export may end in the middle of a hand that the final one has whole.
    if "solved" in hands:
        is_last = hands["hand"] == hands.groupby(["log", owner], observed=True)["hand"].transform("max")
        hands = hands[~(is_last & (numbers(hands, "solved") == 0))]

    person = hands.groupby(["log", owner], observed=True, sort=False).ngroup().to_numpy()
    people = hands.drop_duplicates(["log", owner])
    hand, hand_numbers = pd.factorize(hands["hand"], sort=True)
    play = pd.DataFrame({name: numbers(hands, name).round(3) for name in columns}).assign(hand=hand)
    code = play.groupby(list(play), dropna=False).ngroup().to_numpy()
    chance = np.bincount(code)[code] / np.bincount(hand)[hand]
    if "regret" in hands and "seconds" not in columns:  # anyone may play a hand perfectly
        chance[numbers(hands, "regret") < 1e-9] = 1

    codes = np.full((len(people), len(hand_numbers)), _NOT_PLAYED)
    chances = np.ones(codes.shape)
    codes[person, hand] = code
    chances[person, hand] = chance
    owners, labels = (people[name].astype(str).to_numpy() for name in (owner, "_label"))
    return _Plays(owners, labels, people["log"].to_numpy() == 0, codes, chances)


def _alike(plays: _Plays) -> list[_Alike]:
    """Each person of the first log with a person of the second who played alike, by preference under the same label."""
    of_second = np.flatnonzero(~plays.is_in_first)
    _, run, same_run = np.unique(plays.codes, axis=0, return_inverse=True, return_counts=True)
    lookalikes = same_run[run.ravel()]  # how many people have each person's very run, that person included
    found = []
    for person in np.flatnonzero(plays.is_in_first):
        played, others = np.flatnonzero(plays.codes[person] != _NOT_PLAYED), of_second
        for hand in played:
            theirs = plays.codes[others, hand]
            others = others[(theirs == plays.codes[person, hand]) | (theirs == _NOT_PLAYED)]
            if not len(others):
                break
        if not len(others):
            continue
        has_both = plays.codes[others] != _NOT_PLAYED
        chances = np.where(has_both, plays.chances[person], 1).prod(axis=1)
        # A fixed routine makes whole runs alike far more often than single hands would suggest.
        chances = np.maximum(chances, (lookalikes[person] - 2) / len(plays.labels))
        best = np.lexsort([plays.labels[others] != plays.labels[person], chances])[0]
        found.append(_Alike(int(person), others[best], chances[best]))
    return found


def _beyond_chance(plays: _Plays, fewest: int) -> list[tuple[str, str]]:
    """The alike people, if at least `fewest` are too many for chance.

    There are fewer occasions for a chance match among people with the same label, so those are also judged apart.
    """
    first, second = plays.labels[plays.is_in_first], plays.labels[~plays.is_in_first]
    alike = _alike(plays)
    with_same_label = [one for one in alike if plays.labels[one.first] == plays.labels[one.second]]
    for matches, occasions in (
        (alike, len(first) * len(second)),
        (with_same_label, len(np.intersect1d(first, second))),
    ):
        matches = sorted(matches, key=lambda one: one.chance)
        # For each k: the Poisson probability of k or more matches that are as unlikely as the k-th.
        counts = np.arange(1, len(matches) + 1)
        p = special.pdtrc(counts - 1, occasions * np.array([one.chance for one in matches]))
        clear = counts[(p * len(matches) < _BY_CHANCE) & (counts >= fewest)]
        if len(clear):
            in_order = sorted(matches[: clear.max()], key=lambda one: one.first)
            return [(plays.owners[one.first], plays.owners[one.second]) for one in in_order]
    return []
