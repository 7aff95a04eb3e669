"""Sides that hold the trainings, or the studies of a joined log, in unequal shares could differ by that alone."""

import numpy as np
import pandas as pd

from analysis.comparing.contrasts import Contrast, Crossing
from analysis.comparing.messages import Reason
from analysis.comparing.study.mixing import LOPSIDED, any_lopsided
from analysis.messages import Kind, Message

_NO_GAP = 1e-9


def guard(contrast: Contrast) -> Kind | Message | None:
    """Withhold the verdict if the sides differ in their mix, and the method does not compare like with like."""
    if not len(contrast.between_people):
        return None
    if "training" not in contrast.held_constant:
        reason = _about_training(contrast)
        if reason:
            return reason
    if "study" not in contrast.held_constant:
        return _about_studies(contrast)
    return None


def _about_training(contrast: Contrast) -> Kind | Message | None:
    training = contrast.study.training
    shares = _shares(contrast, training)
    gap = _largest_gap(contrast, shares)
    if gap <= _NO_GAP:
        return None
    one_training_on_each_side = np.isin(shares, (0, 1)).all()
    one_side_for_each_training = (np.count_nonzero(shares, axis=0) <= 1).all()
    is_the_treatment = one_training_on_each_side or one_side_for_each_training
    role = contrast.measure.training
    if role == "defines" or (role == "matters" and not is_the_treatment):
        return Reason.OTHER_TRAINING
    # Any other measure is threatened only by a mix that is far from even.
    rows = _people_on_a_side(contrast)
    cells = pd.Series(contrast.crossing.between_cell[rows], rows)
    if gap >= LOPSIDED and any_lopsided(training[rows], [cells]):
        return Reason.UNEQUAL_MIX(what="training")
    return None


def _about_studies(contrast: Contrast) -> Message | None:
    studies = contrast.study.studies
    if studies is None:
        return None
    rows = _people(contrast.crossing)
    studies_by_cell = studies[rows].groupby(contrast.crossing.between_cell[rows]).unique()
    a_study_has_several_cells = studies_by_cell.explode().duplicated().any()
    # Where each study is one cell, the user is comparing the studies themselves.
    if a_study_has_several_cells and _largest_gap(contrast, _shares(contrast, studies)) > _NO_GAP:
        return Reason.UNEQUAL_MIX(what="study")
    return None


def _people(crossing: Crossing) -> pd.Index:
    """Return the row of one hand of each person."""
    study = crossing.study
    return study.remember((crossing, "people"), lambda: crossing.hands.drop_duplicates(study.owner).index)


def _people_on_a_side(contrast: Contrast) -> np.ndarray:
    rows = _people(contrast.crossing)
    is_on_a_side = np.isin(contrast.crossing.between_cell[rows], contrast.opposed_cells)
    return rows[is_on_a_side].to_numpy()


def _shares(contrast: Contrast, labels: pd.Series) -> np.ndarray:
    """Return [between-cell, label]: the share of each cell's people who have each label."""
    rows = _people_on_a_side(contrast)
    codes, names = pd.factorize(labels.array[rows])
    counts = np.zeros((contrast.between_people.shape[1], len(names)))
    np.add.at(counts, (contrast.crossing.between_cell[rows], codes), 1)
    return counts / counts.sum(axis=1, keepdims=True).clip(1)


def _largest_gap(contrast: Contrast, shares: np.ndarray) -> float:
    """Apply the contrast to the shares. For two groups, this is the largest difference in any label's share."""
    weights = contrast.between_people
    weight_of_one_side = np.abs(weights).sum(axis=1).max() / 2
    return float(np.abs(weights @ shares).max(initial=0) / weight_of_one_side)
