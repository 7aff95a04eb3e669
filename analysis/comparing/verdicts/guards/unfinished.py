"""Unfinished hands are the hard ones, so a side that finishes fewer looks better than it is."""

from collections.abc import Iterator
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


def guard(claim: Claim) -> Iterator[Retest]:
    if claim.evidence.test == PERFECT_PLAY:  # the easier hands alone can seem better than perfect play, but not worse
        (study,) = claim.studies
        if claim.evidence.estimate < 0 and study.is_unfinished[study.selection.compared].any():
            yield Retest("", Reason.SOLVED_ONLY, p=1.0)
    contrasts = {study: one for study, one in claim.contrast_in.items() if _has_unfinished_hands(one)}
    if not contrasts or claim.contrasts[0].measure.if_unfinished == "known":
        return

    def with_equal_losses(study: Study) -> Study:
        return _with_equal_losses(contrasts[study]) if study in contrasts else study

    def from_own_cells(study: Study) -> Study:
        return _finished_within(study, contrasts[study].crossing.cell) if study in contrasts else study

    def from_both_sides(study: Study) -> Study:
        return _finished_within(study, _is_used(contrasts[study])) if study in contrasts else study

    if not claim.finishes_hands or claim.contrasts[0].measure.if_unfinished not in COMPLETED_KINDS:
        basis = ", with as many of each side's longest hands left out"
        yield retested(claim, with_equal_losses, basis, Reason.UNFINISHED, one_sided=True)
        return
    # Completing hands from all groups together pulls the groups together, which could make them seem equivalent.
    # It also brings in cells that the claim is not about, and can shrink an effect in one place and not in another.
    has_two_sides = all(one.used.sum() == 2 for one in contrasts.values())
    if claim.bound or not has_two_sides:
        basis = ", with each side's hands completed from its own"
        own = retested(claim, from_own_cells, basis, Reason.UNFINISHED, one_sided=True)
        yield replace(own, p=0.0, reason=None) if has_two_sides else own
    if has_two_sides and not all(_is_used(one)[one.study.selection.compared].all() for one in contrasts.values()):
        basis = ", with hands completed from these two sides alone"
        yield retested(claim, from_both_sides, basis, Reason.UNFINISHED, one_sided=True)


def _is_used(contrast: Contrast) -> np.ndarray:
    """For every hand of the study, whether it is in a cell that counts."""
    return np.isin(contrast.crossing.cell, np.flatnonzero(contrast.used))


def _has_unfinished_hands(contrast: Contrast) -> bool:
    return bool((contrast.study.is_unfinished & _is_used(contrast))[contrast.crossing.hands.index].any())


def _finished_within(study: Study, blocks: np.ndarray) -> Study:
    return study.remember(("finished", blocks.tobytes()), lambda: replace(study, finished_within=blocks))


def _with_equal_losses(contrast: Contrast) -> Study:
    """Without the unfinished hands, and without so many of each cell's longest that all lose the same share."""
    study, crossing = contrast.study, contrast.crossing

    def changed() -> Study:
        rows = crossing.hands.index[_is_used(contrast)[crossing.hands.index]]
        unfinished, cells = study.is_unfinished[rows], crossing.cell[rows]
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

    return study.remember(("equal losses", crossing, contrast.used.tobytes()), changed)
