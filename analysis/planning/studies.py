"""Simulate many studies of two groups at once, and give each one's values."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.arrays import hand_starts, numbers
from analysis.comparing.measures import Units
from analysis.comparing.study.completing import COMPLETED_KINDS, as_if_finished
from analysis.comparing.study.game import Game
from analysis.games import get_game
from analysis.groups import in_order
from analysis.stats.basics.samples import Samples
from sim.games import play
from sim.study.design import Design
from sim.study.phases import phases_to_compare
from sim.support.caller import option
from sim.support.errors import InputError, match_label, require_choice

HANDS_IN_A_CHUNK = 40_000
SLOW_STUDIES_IN_A_CHUNK = 4


def two_groups(design: Design, groups: Sequence[str] | None) -> list[str]:
    chosen = (
        [match_label("group", group, list(design.groups), "design") for group in groups]
        if groups
        else in_order(design.groups)
    )
    if len(set(chosen)) != 2 or len(chosen) != 2:
        raise InputError(
            f"Two groups are compared here, not {', '.join(chosen)}. "
            f"Use a design with two or more, and name two with {option('--groups A B')}, or give a {option('--plan')}."
        )
    return chosen


def checked_measures(game: Game, measures: Sequence[str] | None) -> list[str]:
    names = list(dict.fromkeys([measures] if isinstance(measures, str) else measures or game.planning_measures))
    for name in names:
        require_choice("measure", name, [*game.measures, *game.on_request])
    return names


def compared_hands(design: Design, members: dict[str, range], seed: int, phase: str | None = None) -> pd.DataFrame:
    game, log = get_game(design.game), play(design, members, seed, {})
    log = log.assign(participant=log["pair"]) if design.in_pairs else log  # as loading does
    hands = game.scorer.replay(log, hand_starts(log, game.unit)).hands
    phases = phases_to_compare(design.phase_names, phase, "design")
    return hands[hands["phase"].isin(phases)] if phases else hands


def chunks_of(studies: int, hands_in_each: int, is_quick: bool) -> range:
    size = max(1, HANDS_IN_A_CHUNK // hands_in_each)
    return range(0, studies, size if is_quick else min(size, SLOW_STUDIES_IN_A_CHUNK))


def samples_of(
    design: Design, groups: Sequence[str], studies: range, measures: Sequence[str], seed: int, phase: str | None
) -> tuple[dict[str, list[Samples]], np.ndarray]:
    """For each measure and study, with unfinished hands completed; and for each study, their share.

    Everyone must play every hand.
    """
    game, sizes = get_game(design.game), design.sizes
    members = {g: range(studies.start * sizes[g], studies.stop * sizes[g]) for g in sizes if g in groups}
    hands = compared_hands(design, members, seed, phase)
    units = Units(hands, [game.unit, "group"])
    paired = bool(units.labels[game.unit].duplicated().any())
    a, b = (np.flatnonzero(units.labels["group"] == group).reshape(len(studies), -1) for group in groups)
    study_of_unit = np.zeros(len(units.labels), int)
    study_of_unit[np.hstack([a, b])] = np.arange(len(studies))[:, None]
    study, unfinished = study_of_unit[units.codes], numbers(hands, "solved") == 0
    block = study + len(studies) * pd.factorize(hands["phase"], use_na_sentinel=False)[0]
    samples = {}
    for name in measures:
        measure = game.measures[name]
        if unfinished.any() and measure.if_unfinished in COMPLETED_KINDS:
            measure = measure.with_parts(*as_if_finished(hands, measure, block))
        values = units.values(measure)
        samples[name] = [Samples(values[first], values[second], paired) for first, second in zip(a, b)]
    return samples, np.bincount(study, unfinished) / np.bincount(study)
