"""A measure in the hands that a verdict is about, with the unfinished ones and those of the leavers filled in."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import numbers, ratio
from analysis.comparing.measures import SET_ASIDE, Measure
from analysis.comparing.messages import Caveat
from analysis.comparing.study.leavers import Lineup, Peers, combination_codes, lineup, units_that_left
from analysis.comparing.study.study import Study
from analysis.messages import Message
from analysis.stats.missing.filling import fill_in_leavers, finish_hands

COMPLETED_KINDS = ("completed", "own_pace")


@dataclass
class Completed:
    """Each array has an entry for each hand of the lineup."""

    top: np.ndarray
    pseudo: np.ndarray  # the numerators for a test: their spread also holds the error of the filling
    bottom: np.ndarray
    is_filled: np.ndarray
    unfilled: pd.Index  # the units that left, and whose hands could not be filled in


def is_anything_missing(hands: Lineup) -> bool:
    return bool(hands.peers or hands.ends or hands.study.is_unfinished[hands.played].any())


def completed(hands: Lineup, measure: Measure, table: pd.DataFrame | None = None) -> Completed:
    """`table` has all hands of the study, where the measure needs more than their usual columns."""
    study = hands.study
    top, bottom = finished(study, measure, table)
    pseudo = top.copy()
    added = []  # for each set of peers: the top, pseudo and bottom of the hands that they did not reach
    unfilled = [hands.beyond_help]
    for peers in hands.peers:
        own_top, own_bottom = _by_person_and_place(peers, top, bottom)
        filled = fill_in_leavers(
            own_top, own_bottom, peers.played, peers.counted, peers.owner, study.leavers_keep_their_level
        )
        _add_to_the_hands_with_a_value(pseudo, bottom, peers, filled.moved)
        new_top = filled.top[peers.lacking]
        added.append([new_top, new_top + filled.moved[peers.lacking], filled.bottom[peers.lacking]])
        person, _ = peers.lacking
        unfilled.append(peers.last_rows[person[np.isnan(new_top)]])
    played = [top[hands.played], pseudo[hands.played], bottom[hands.played]]
    top, pseudo, bottom = np.hstack([played, *added])
    is_filled = ~np.isnan(top)
    is_filled[: len(hands.played)] &= study.is_unfinished[hands.played] & (measure.if_unfinished in COMPLETED_KINDS)
    return Completed(top, pseudo, bottom, is_filled, units_that_left(study, np.concatenate(unfilled)))


def _by_person_and_place(peers: Peers, top: np.ndarray, bottom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    parts = np.zeros((2, len(peers.played), len(peers.counted)))
    known = ~np.isnan(top + bottom)[peers.rows]
    for part, values in zip(parts, (top, bottom)):
        np.add.at(part, (peers.person[known], peers.place[known]), values[peers.rows[known]])
    return parts[0], parts[1]


def _add_to_the_hands_with_a_value(top: np.ndarray, bottom: np.ndarray, peers: Peers, moved: np.ndarray) -> None:
    """`moved` is [person, place]. Where someone skipped a hand, their next counted one takes its part, or else their
    last. If that part were lost, the jackknife would shift the estimate.
    """
    is_usable = ~np.isnan(top + bottom)[peers.rows] & peers.counted[peers.place]
    rows = np.full(moved.shape, -1)
    rows[peers.person[is_usable], peers.place[is_usable]] = peers.rows[is_usable]
    places = np.arange(len(peers.counted))
    last_usable = np.where(rows >= 0, places, 0).max(axis=1, keepdims=True)
    usable_or_last = np.where(rows >= 0, places, last_usable)
    next_usable = np.minimum.accumulate(usable_or_last[:, ::-1], axis=1)[:, ::-1]
    rows = np.take_along_axis(rows, next_usable, axis=1)
    was_reached = (rows >= 0) & (places < peers.played[:, None])
    np.add.at(top, rows[was_reached], moved[was_reached])


def finished(study: Study, measure: Measure, table: pd.DataFrame | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The numerator and the denominator in each hand of the study, as if all had been finished."""
    table = study.hands if table is None else table
    if measure.if_unfinished == "known":
        top, bottom = measure.parts(table)
        return np.where(study.left_midway, np.nan, top), bottom
    if measure.if_unfinished == "partial" or not study.is_unfinished[study.selection.included].any():
        return measure.parts(table)
    top, bottom = as_if_finished(table, measure, finishing_blocks(study, measure))
    if study.finished_beyond:
        of_solved = pd.Series(ratio(top, bottom)[study.selection.compared & ~study.is_unfinished])
        top = top + study.is_unfinished * bottom * study.finished_beyond * np.nan_to_num(of_solved.std())
    return top, bottom


def finishing_blocks(study: Study, measure: Measure) -> np.ndarray:
    """An unfinished hand is completed from the hands that have the same number here."""
    by_training = measure.training == "defines"

    def blocks() -> np.ndarray:
        alike = [study.hands["phase"], study.studies, study.finished_within, study.selection.included]
        if by_training:
            alike.append(study.training)
        return combination_codes([labels for labels in alike if labels is not None])

    return study.remember(("finishing blocks", by_training), blocks)


def as_if_finished(hands: pd.DataFrame, measure: Measure, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each unfinished hand is completed from those of its `block`. One that none outlasted gets one more move."""
    moves, unfinished = numbers(hands, "moves"), numbers(hands, "solved") == 0
    top, bottom = with_one_more_move(hands, measure)
    known = ~np.isnan(top + bottom)
    values = np.column_stack([np.where(known, top, 0), np.where(known, bottom, 0), moves + unfinished])
    new_top, new_bottom, new_moves = finish_hands(values, moves, unfinished, block).T
    if measure.if_unfinished == "own_pace":  # a deadline cuts the slow hands, so the others' times would be too low
        has_pace = known & (moves > 0)
        new_top, new_bottom = np.where(has_pace, (top * ratio(new_moves, moves), bottom), (new_top, new_bottom))
    is_new = unfinished & (new_bottom > 0)
    if SET_ASIDE in hands:
        is_new &= ~hands[SET_ASIDE].to_numpy()
    return np.where(is_new, new_top, top), np.where(is_new, new_bottom, bottom)


def with_one_more_move(hands: pd.DataFrame, measure: Measure) -> tuple[np.ndarray, np.ndarray]:
    """The numerators and denominators if each unfinished hand had been solved by its next move."""
    return measure.parts(hands.assign(solved=True, moves=numbers(hands, "moves") + (numbers(hands, "solved") == 0)))


def about_leavers(study: Study) -> list[Message]:
    counts = [f"{row.stopped} of {row.started} in {row.group}" for row in study.attrition.itertuples() if row.stopped]
    return [Caveat.LEAVERS(counts=counts, owner=study.owner)] if counts else []


def about_what_is_missing(study: Study) -> list[Message]:
    found = about_leavers(study)
    found += [Caveat.LATE_HANDS(group=group, end=end, owner=study.owner) for group, end in lineup(study).ends.items()]
    measures = [study.game.measures[name] for name in study.plan.measures or ()]
    primary = [one.label.lower() for one in measures if one.primary and one.if_unfinished in COMPLETED_KINDS]
    counts = [f"{row.unfinished:,} in {row.group}" for row in study.unfinished.dropna().itertuples() if row.unfinished]
    if counts and primary and not study.plan.method:
        found.append(Caveat.UNFINISHED(counts=counts, names=primary))
    return found
