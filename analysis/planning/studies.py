"""Who is in each simulated study; and, for two groups, the values of many studies at once."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.arrays import hand_starts, numbers
from analysis.comparing.measures import Units
from analysis.comparing.study.completing import COMPLETED_KINDS, as_if_finished
from analysis.games import get_game
from analysis.groups import in_order
from analysis.stats.basics.samples import Samples
from sim.games import play
from sim.study.design import Design
from sim.study.phases import phases_to_compare
from sim.support.caller import option
from sim.support.errors import InputError, match_label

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


def compared_hands(design: Design, members: dict[str, range], seed: int, phase: str | None = None) -> pd.DataFrame:
    """Simulate the `members`, and score their compared hands. In a study of pairs, `participant` holds the pair."""
    game = get_game(design.game)
    log = play(design, members, seed, {})
    if design.in_pairs:
        log = log.assign(participant=log["pair"])
    hands = game.scorer.replay(log, hand_starts(log, game.unit)).hands
    phases = phases_to_compare(design.phase_names, phase, "design")
    return hands[hands["phase"].isin(phases)] if phases else hands


def samples_of(
    design: Design, groups: Sequence[str], studies: range, measures: Sequence[str], seed: int, phase: str | None
) -> tuple[dict[str, list[Samples]], np.ndarray]:
    """The two groups' values, for each measure and study; and each study's share of unfinished hands.

    Unfinished hands are completed within their own study. Everyone must play every hand.
    """
    game = get_game(design.game)
    members = {}
    for group, size in design.sizes.items():
        if group in groups:
            members[group] = range(studies.start * size, studies.stop * size)
    hands = compared_hands(design, members, seed, phase)
    units = Units(hands, [game.unit, "group"])
    is_paired = bool(units.labels[game.unit].duplicated().any())

    # Each group's units, as [study, member].
    first, second = (np.flatnonzero(units.labels["group"] == group).reshape(len(studies), -1) for group in groups)
    study_of_unit = np.zeros(len(units.labels), int)
    study_of_unit[np.hstack([first, second])] = np.arange(len(studies))[:, None]
    study_of_hand = study_of_unit[units.codes]
    phase_of_hand = pd.factorize(hands["phase"], use_na_sentinel=False)[0]
    is_unfinished = numbers(hands, "solved") == 0

    samples = {}
    for name in measures:
        measure = game.measures[name]
        if is_unfinished.any() and measure.if_unfinished in COMPLETED_KINDS:
            blocks = study_of_hand + len(studies) * phase_of_hand
            measure = measure.with_parts(*as_if_finished(hands, measure, blocks))
        values = units.values(measure)
        samples[name] = [Samples(values[a], values[b], is_paired) for a, b in zip(first, second)]
    return samples, np.bincount(study_of_hand, is_unfinished) / np.bincount(study_of_hand)
