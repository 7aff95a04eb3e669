"""Measures of speed and of routine. They need single actions, and are compared on request."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from analysis.arrays import numbers, ratio
from analysis.comparing.measures import Measure, Units, mean_of_solved, share
from analysis.comparing.study.own_measures import row_finder
from analysis.games.target_the_two.sequences import spelled
from analysis.loading.reading import Reading
from analysis.schema import LogKind
from analysis.scoring.target_the_two.openings import openings

SECONDS_PER_HAND = Measure(
    "Seconds per hand", mean_of_solved("seconds"), "other", "the mean time of solved hands", if_unfinished="own_pace"
)
SECONDS_PER_MOVE = Measure(
    "Seconds per move",
    share("seconds", "moves"),
    "other",
    "all time, with peeks and violations, divided by moves",
    across_rules=True,
)


def _is_move(reading: Reading) -> np.ndarray:
    return (reading.log["legal"] & (reading.log["action"] != "peek")).to_numpy()


def first_pause(reading: Reading) -> Measure:
    seconds, log = np.full(len(reading.hands), np.nan), reading.log
    if reading.kind is not LogKind.COUNTS and "rt_ms" in log:
        hand, is_attempt = reading.hand_of_row, (log["action"] != "peek").to_numpy()
        attempts = pd.Series(is_attempt).groupby(hand).cumsum().to_numpy()
        until_first = attempts - is_attempt == 0
        seconds = np.bincount(hand[until_first], numbers(log, "rt_ms")[until_first]) / 1000
        seconds[np.bincount(hand, is_attempt) == 0] = np.nan
    find = row_finder(reading)
    return Measure(
        "Seconds before the first move",
        lambda hands: (seconds[find(hands)], 1.0),
        "other",
        "the mean time from the deal to the first attempt at a move, with any peeks before it",
        across_rules=True,
        if_unfinished="known",
    )


def _agreement(
    reading: Reading, hand: np.ndarray, situation: np.ndarray, choice: np.ndarray
) -> Callable[[Units], np.ndarray]:
    """The share of a participant's pairs of choices in one situation that are the same choice.

    Unlike a count of distinct choices or Shannon's entropy, it does not grow with the number of choices seen.
    """
    find = row_finder(reading)

    def of_units(units: Units) -> np.ndarray:
        unit_of_hand = np.full(len(reading.hands), -1)
        unit_of_hand[find(units.hands)] = units.codes
        made = pd.DataFrame({"unit": unit_of_hand[hand], "situation": situation, "choice": choice}).query("unit >= 0")

        def pairs(*keys: str) -> np.ndarray:
            sizes = made.groupby(["unit", *keys]).size()
            return np.bincount(sizes.index.get_level_values("unit"), sizes * (sizes - 1), len(units.labels))

        return ratio(pairs("situation", "choice"), pairs("situation"))

    return of_units


def _no_values(units: Units) -> np.ndarray:
    return np.full(len(units.labels), np.nan)


def repetition(reading: Reading) -> Measure:
    compute: Callable[[Units], np.ndarray] = _no_values
    if reading.kind is not LogKind.COUNTS:
        sequences = spelled(reading)[numbers(reading.hands, "solved") != 0]
        compute = _agreement(reading, sequences.index.to_numpy(), np.zeros(len(sequences)), pd.factorize(sequences)[0])
    definition = "the chance that two solved hands of one participant or pair have the same sequence of moves"
    return Measure("Repeated sequences", None, "share", definition, compute=compute)


def choice_entropy(reading: Reading) -> Measure:
    agreement: Callable[[Units], np.ndarray] = _no_values
    if reading.kind is LogKind.FULL:
        moves = reading.actions[is_move := _is_move(reading)]
        states = openings(reading.hands)[0].states
        in_sight = [f"{state.position} {state.card} {state.target} {state.up}" for state in states]
        situations = pd.factorize(np.array(in_sight))[0]
        hand = reading.hand_of_row[is_move]
        agreement = _agreement(reading, hand, situations[moves["node"]], pd.factorize(moves["action"])[0])

    def bits(units: Units) -> np.ndarray:
        return np.log2(ratio(np.ones(len(units.labels)), agreement(units)))

    definition = (
        "the collision entropy of moves, in bits: minus log2 of the chance that two moves of one participant or pair "
        "agree, if they were made at the same place with the same cards there, in Target and in Up"
    )
    return Measure("Entropy of choices", None, "other", definition, compute=bits)


ON_REQUEST: dict[str, Callable[[Reading], Measure]] = {
    "seconds_per_hand": lambda reading: SECONDS_PER_HAND,
    "seconds_per_move": lambda reading: SECONDS_PER_MOVE,
    "first_pause": first_pause,
    "repetition": repetition,
    "choice_entropy": choice_entropy,
}
