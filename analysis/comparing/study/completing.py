"""A measure in the hands that a verdict is about, with the unfinished ones and those of the leavers filled in."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.arrays import numbers, ratio
from analysis.comparing.measures import SET_ASIDE, Measure
from analysis.comparing.messages import Caveat
from analysis.comparing.study.leavers import Lineup, Peers, lineup, units_that_left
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
    pseudo, added, unfilled = top.copy(), [], [hands.beyond_help]
    for peers in hands.peers:
        filled = fill_in_leavers(
            *_by_person_and_place(peers, top, bottom),
            peers.played,
            peers.counted,
            pd.factorize(study.hands[study.unit].array[peers.last_rows])[0],
            study.leavers_keep_their_level,
        )
        _add_to_the_hands_with_a_value(pseudo, bottom, peers, filled.moved)
        added.append([part[peers.lacking] for part in (filled.top, filled.top + filled.moved, filled.bottom)])
        unfilled.append(peers.last_rows[peers.lacking[0][np.isnan(added[-1][0])]])
    top, pseudo, bottom = np.hstack([[part[hands.played] for part in (top, pseudo, bottom)], *added])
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
    rows = np.full(moved.shape, np.nan)
    rows[peers.person[is_usable], peers.place[is_usable]] = peers.rows[is_usable]
    rows = pd.DataFrame(rows).bfill(axis=1).ffill(axis=1).to_numpy()
    was_reached = ~np.isnan(rows) & (np.arange(len(peers.counted)) < peers.played[:, None])
    np.add.at(top, rows[was_reached].astype(int), moved[was_reached])


def finished(study: Study, measure: Measure, table: pd.DataFrame | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The numerator and the denominator in each hand of the study, as if all had been finished."""
    table = study.hands if table is None else table
    if measure.if_unfinished == "known":
        top, bottom = measure.parts(table)
        return np.where(study.left_midway, np.nan, top), bottom
    if measure.if_unfinished == "partial" or not study.is_unfinished[study.selection.included].any():
        return measure.parts(table)
    return as_if_finished(table, measure, finishing_blocks(study, measure))


def finishing_blocks(study: Study, measure: Measure) -> np.ndarray:
    """An unfinished hand is completed from the hands that have the same number here."""
    alike = [study.hands["phase"], study.studies, study.finished_within, study.selection.included]
    if measure.training == "defines":
        alike.append(study.training)
    codes = [pd.factorize(labels)[0] for labels in alike if labels is not None]
    return np.unique(codes, axis=1, return_inverse=True)[1].ravel()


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
