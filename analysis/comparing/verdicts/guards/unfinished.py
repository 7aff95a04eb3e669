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

# A slow move is often a hard one, so a hand that a deadline cuts would have been longer than others that got as far.
_LONGER_BY = 0.25  # SDs of a solved hand
_UNEQUAL_CUTS = (
    0.05  # where the sides' shares of unfinished hands are closer, that moves a difference by next to nothing
)
_UNEQUAL_TURNS = 2  # at a limit on a table's moves, one of its players may have made so many more


def guard(claim: Claim) -> Iterator[Retest]:
    """Test the claim again, with the unfinished hands treated in another way than the method treated them."""
    if claim.evidence.test == PERFECT_PLAY:  # the easier hands alone can seem better than perfect play, but not worse
        (study,) = claim.studies
        if claim.evidence.estimate < 0 and study.is_unfinished[study.selection.compared].any():
            yield Retest("", Reason.SOLVED_ONLY, p=1.0)
    threatened = {study: contrast for study, contrast in claim.contrast_in.items() if _are_cut_short(contrast).any()}
    if not threatened:
        return
    if_unfinished = claim.contrasts[0].measure.if_unfinished
    if if_unfinished == "known":
        return

    def again(change: Callable[[Contrast], Study], basis: str) -> Retest:
        def changed(study: Study) -> Study:
            return change(threatened[study]) if study in threatened else study

        return retested(claim, changed, basis, Reason.UNFINISHED, one_sided=True)

    if not claim.finishes_hands or if_unfinished not in COMPLETED_KINDS:
        yield again(_with_equal_losses, ", with as many of each side’s longest hands left out")
        if claim.is_of_actions and all(_are_timed(study) for study in threatened):  # a deadline cuts the slow hands
            yield again(_without_the_slowest, ", with as many of each side’s slowest hands left out")
        return

    if claim.contrasts[0].measure.kind != "share" and any(map(_is_cut_unequally, threatened.values())):
        yield again(_as_longer_hands, ", with the unfinished hands taken to be somewhat longer")

    # Hands are completed from all groups together. That brings in cells which the claim may not be about, and can
    # shrink an effect in one place and not in another.
    if any(contrast.used.sum() > 2 for contrast in threatened.values()):
        yield again(_from_own_cells, ", with each cell’s hands completed from its own")
    elif not all(_uses_all_compared_hands(contrast) for contrast in threatened.values()):
        yield again(_from_both_sides, ", with hands completed from these two sides alone")

    # It also pulls the groups together, which could make them seem equivalent. A p of 0 leaves the test of difference
    # as it is, so these two bear only on equivalence.
    if claim.bound:
        basis = ", with each side’s unfinished hands completed from its own"
        yield replace(again(_from_own_cells, basis), p=0.0)
        basis = ", with the hands that a side always gave up counted as the longest of anyone"
        yield replace(again(_from_the_longest_hand, basis), p=0.0)


def _is_used(contrast: Contrast) -> np.ndarray:
    """Say for every hand of the study whether it is in a cell that has any weight."""
    return np.isin(contrast.crossing.cell, np.flatnonzero(contrast.used))


def _uses_all_compared_hands(contrast: Contrast) -> bool:
    return bool(_is_used(contrast)[contrast.study.selection.compared].all())


def _rows(contrast: Contrast) -> pd.Index:
    """Return the rows of the contrast's own hands, among the study's."""
    rows = contrast.crossing.hands.index
    return rows[_is_used(contrast)[rows]]


def _are_cut_short(contrast: Contrast) -> np.ndarray:
    """Say for each of the contrast's hands whether it is unfinished in a way that could set the sides apart.

    A rate has a value in an unfinished hand too. A limit on moves that held for everyone cuts all sides' rates alike.
    """
    rows = _rows(contrast)
    measure = contrast.measure
    unfinished = contrast.study.is_unfinished[rows]
    if not unfinished.any() or measure.if_unfinished != "partial" or measure.fraction is None:
        return unfinished
    hands = contrast.crossing.hands.loc[rows]
    top, bottom = measure.parts(hands)
    if np.isnan(top + bottom)[unfinished].all():
        return unfinished
    moves = numbers(hands, "moves")
    stopped_before_the_limit = moves + _UNEQUAL_TURNS < moves.max()
    return unfinished & stopped_before_the_limit


def _is_cut_unequally(contrast: Contrast) -> bool:
    shares = pd.Series(_are_cut_short(contrast)).groupby(contrast.crossing.cell[_rows(contrast)]).mean()
    return bool(shares.max() - shares.min() > _UNEQUAL_CUTS)


def _as_longer_hands(contrast: Contrast) -> Study:
    return contrast.study.filled_otherwise(finished_beyond=_LONGER_BY)


def _from_own_cells(contrast: Contrast) -> Study:
    return contrast.study.filled_otherwise(finished_within=contrast.crossing.cell)


def _from_both_sides(contrast: Contrast) -> Study:
    return contrast.study.filled_otherwise(finished_within=_is_used(contrast))


def _from_the_longest_hand(contrast: Contrast) -> Study:
    """Count a hand as the longest that anyone solved, if its own side never solved a longer one.

    A side that always gives up at some point says nothing of how long those hands would have been. Its other hands are
    completed from its own.
    """
    study = contrast.study
    rows = _rows(contrast)
    moves = pd.Series(numbers(study.hands, "moves")[rows], rows)
    moves_if_solved = moves.mask(study.is_unfinished[rows])
    longest_of_own_side = moves_if_solved.groupby(contrast.crossing.cell[rows]).transform("max")
    has_no_longer_hand = moves_if_solved.isna() & ~(moves < longest_of_own_side)
    is_longest_of_all = moves_if_solved == moves_if_solved.max()
    # A hand is completed from those in its block. These get a block of their own, whose number no cell has.
    blocks = contrast.crossing.cell.copy()
    blocks[rows[has_no_longer_hand | is_longest_of_all]] = contrast.crossing.size
    return study.filled_otherwise(finished_within=blocks)


def _are_timed(study: Study) -> bool:
    return bool(np.isfinite(numbers(study.hands, "seconds")).any())


def _without_the_slowest(contrast: Contrast) -> Study:
    """Slow people lose most hands this way. Where people are compared, each still counts in full, as a leaver does."""
    study = _with_equal_losses(contrast, by="seconds")
    return study.filled_otherwise(at_own_level=True) if len(contrast.between_people) else study


def _with_equal_losses(contrast: Contrast, by: str = "moves") -> Study:
    """Set aside the unfinished hands, and so many of each cell's longest that all cells lose the same share."""
    study = contrast.study
    rows = _rows(contrast)
    unfinished = _are_cut_short(contrast)

    def changed() -> Study:
        cells = contrast.crossing.cell[rows]
        largest_loss = pd.Series(unfinished).groupby(cells).mean().max()
        length = np.where(unfinished, np.inf, numbers(study.hands, by)[rows])
        # Equally long hands go in an order that has nothing to do with the order of the log.
        scores = study.reading.hands.iloc[rows].select_dtypes("number")
        tie_breaker = pd.util.hash_pandas_object(scores, index=False).to_numpy()
        longest_first = np.lexsort([tie_breaker, -length])

        by_cell = pd.Series(cells[longest_first]).groupby(cells[longest_first])
        to_lose = (largest_loss * by_cell.transform("size")).round()
        is_lost = by_cell.cumcount() < to_lose
        set_aside = np.isin(study.hands.index, rows[longest_first[is_lost]])
        hands = study.hands.assign(**{SET_ASIDE: set_aside})
        return replace(study, grouping=replace(study.grouping, hands=hands))

    key = ("equal losses", by, contrast.crossing, contrast.used.tobytes(), unfinished.tobytes())
    return study.remember(key, changed)
