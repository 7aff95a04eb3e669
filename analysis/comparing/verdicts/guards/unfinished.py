"""Unfinished hands are the hard ones, so a side that finishes fewer looks better than it is."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.arrays import numbers
from analysis.comparing.claims import Claim
from analysis.comparing.contrasts import Contrast
from analysis.comparing.labels import PERFECT_PLAY
from analysis.comparing.measures import SET_ASIDE
from analysis.comparing.messages import Reason
from analysis.comparing.study.completing import COMPLETED_KINDS
from analysis.comparing.study.study import Study
from analysis.comparing.verdicts.retests import Retest, retested

_UNEQUAL_TURNS = 2  # at a limit on a table's moves, one of its players may have made so many more


def guard(claim: Claim) -> Iterator[Retest]:
    if claim.evidence.test == PERFECT_PLAY:  # the easier hands alone can seem better than perfect play, but not worse
        (study,) = claim.studies
        if claim.evidence.estimate < 0 and study.is_unfinished[study.selection.compared].any():
            yield Retest("", Reason.SOLVED_ONLY, p=1.0)
    contrasts = {study: one for study, one in claim.contrast_in.items() if _are_cut_short(one).any()}
    if not contrasts or claim.contrasts[0].measure.if_unfinished == "known":
        return

    def again(change: Callable[[Contrast], Study], basis: str) -> Retest:
        def changed(study: Study) -> Study:
            return change(contrasts[study]) if study in contrasts else study

        return retested(claim, changed, basis, Reason.UNFINISHED, one_sided=True)

    if not claim.finishes_hands or claim.contrasts[0].measure.if_unfinished not in COMPLETED_KINDS:
        yield again(_with_equal_losses, ", with as many of each side’s longest hands left out")
        return
    # Hands are completed from all groups together. That brings in cells which the claim may not be about, and can
    # shrink an effect in one place and not in another.
    if any(one.used.sum() > 2 for one in contrasts.values()):
        yield again(_from_own_cells, ", with each cell’s hands completed from its own")
    elif not all(_is_used(one)[one.study.selection.compared].all() for one in contrasts.values()):
        yield again(_from_both_sides, ", with hands completed from these two sides alone")
    if claim.bound:  # It also pulls the groups together, which could make them seem equivalent.
        for change, basis in (
            (_from_own_cells, ", with each side’s unfinished hands completed from its own"),
            (_from_the_longest_hand, ", with the hands that a side always gave up counted as the longest of anyone"),
        ):
            yield replace(again(change, basis), p=0.0)


def _is_used(contrast: Contrast) -> np.ndarray:
    """For every hand of the study, whether it is in a cell that counts."""
    return np.isin(contrast.crossing.cell, np.flatnonzero(contrast.used))


def _rows(contrast: Contrast) -> pd.Index:
    rows = contrast.crossing.hands.index
    return rows[_is_used(contrast)[rows]]


def _are_cut_short(contrast: Contrast) -> np.ndarray:
    """For each of the contrast's hands, whether its being unfinished could set the sides apart.

    A rate has a value in an unfinished hand too. A limit on moves that held for everyone cuts all sides' rates alike.
    """
    rows, measure = _rows(contrast), contrast.measure
    unfinished = contrast.study.is_unfinished[rows]
    if not unfinished.any() or measure.if_unfinished != "partial" or measure.fraction is None:
        return unfinished
    hands = contrast.crossing.hands.loc[rows]
    if np.isnan(np.add(*measure.parts(hands)))[unfinished].all():
        return unfinished
    moves = numbers(hands, "moves")
    return unfinished & (moves + _UNEQUAL_TURNS < moves.max())


def _from_own_cells(contrast: Contrast) -> Study:
    return contrast.study.filled_otherwise(finished_within=contrast.crossing.cell)


def _from_both_sides(contrast: Contrast) -> Study:
    return contrast.study.filled_otherwise(finished_within=_is_used(contrast))


def _from_the_longest_hand(contrast: Contrast) -> Study:
    """A side that always gives up at some point says nothing of how long those hands would have been. So they count
    as the longest hand that anyone solved, and its other hands are completed from its own.
    """
    study, rows, blocks = contrast.study, _rows(contrast), contrast.crossing.cell.copy()
    moves = pd.Series(numbers(study.hands, "moves")[rows], rows)
    solved = moves.mask(study.is_unfinished[rows])
    is_open = solved.isna() & ~(moves < solved.groupby(blocks[rows]).transform("max"))
    blocks[rows[is_open | (solved == solved.max())]] = contrast.crossing.size
    return study.filled_otherwise(finished_within=blocks)


def _with_equal_losses(contrast: Contrast) -> Study:
    """Without the unfinished hands, and without so many of each cell's longest that all lose the same share."""
    study, crossing, rows, unfinished = contrast.study, contrast.crossing, _rows(contrast), _are_cut_short(contrast)

    def changed() -> Study:
        cells = crossing.cell[rows]
        most_lost = pd.Series(unfinished).groupby(cells).mean().max()
        length = np.where(unfinished, np.inf, numbers(study.hands, "moves")[rows])
        # Equally long hands go in an order that has nothing to do with the order of the log.
        scores = study.reading.hands.iloc[rows].select_dtypes("number")
        own_order = pd.util.hash_pandas_object(scores, index=False).to_numpy()
        longest_first = np.lexsort([own_order, -length])
        by_cell = pd.Series(cells[longest_first]).groupby(cells[longest_first])
        goes = by_cell.cumcount() < (most_lost * by_cell.transform("size")).round()
        set_aside = np.isin(study.hands.index, rows[longest_first[goes]])
        return replace(study, grouping=replace(study.grouping, hands=study.hands.assign(**{SET_ASIDE: set_aside})))

    return study.remember(("equal losses", crossing, contrast.used.tobytes(), unfinished.tobytes()), changed)
