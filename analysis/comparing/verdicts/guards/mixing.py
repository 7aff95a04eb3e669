"""Sides that hold the trainings, or the studies of a joined log, in unequal shares could differ by that alone."""

import numpy as np
import pandas as pd

from analysis.comparing.contrasts import Contrast, Crossing
from analysis.comparing.messages import Reason
from analysis.comparing.study.mixing import LOPSIDED, any_lopsided
from analysis.messages import Kind, Message


def guard(contrast: Contrast) -> Kind | Message | None:
    if not len(contrast.between_people):
        return None
    study = contrast.study
    if "training" not in contrast.held_constant and (reason := _about_training(contrast)):
        return reason
    if "study" not in contrast.held_constant and study.studies is not None:
        rows = _people(contrast.crossing)
        # Where each study is one cell, the user is comparing the studies themselves.
        cuts_across = study.studies[rows].groupby(contrast.crossing.between_cell[rows]).unique().explode().duplicated()
        if cuts_across.any() and _largest_gap(contrast, _shares(contrast, study.studies)) > 1e-9:
            return Reason.UNEQUAL_MIX(what="study")
    return None


def _about_training(contrast: Contrast) -> Kind | Message | None:
    training, kind = contrast.study.training, contrast.measure.training
    shares = _shares(contrast, training)
    if (gap := _largest_gap(contrast, shares)) <= 1e-9:
        return None
    is_the_treatment = np.isin(shares, (0, 1)).all() or (np.count_nonzero(shares, axis=0) <= 1).all()
    if kind == "defines" or (kind == "matters" and not is_the_treatment):
        return Reason.OTHER_TRAINING
    rows = _people_on_a_side(contrast)
    cells = pd.Series(contrast.crossing.between_cell[rows], rows)
    return Reason.UNEQUAL_MIX(what="training") if gap >= LOPSIDED and any_lopsided(training[rows], [cells]) else None


def _people(crossing: Crossing) -> pd.Index:
    """The row of one hand of each person."""
    return crossing.study.remember(
        (crossing, "people"), lambda: crossing.hands.drop_duplicates(crossing.study.owner).index
    )


def _people_on_a_side(contrast: Contrast) -> np.ndarray:
    crossing, rows = contrast.crossing, _people(contrast.crossing)
    sides = np.flatnonzero(np.abs(contrast.between_people).sum(axis=0) > 1e-9)
    return rows[np.isin(crossing.between_cell[rows], sides)].to_numpy()


def _shares(contrast: Contrast, labels: pd.Series) -> np.ndarray:
    """[between-cell, label]"""
    rows = _people_on_a_side(contrast)
    codes, names = pd.factorize(labels.array[rows])
    counts = np.zeros((contrast.between_people.shape[1], len(names)))
    np.add.at(counts, (contrast.crossing.between_cell[rows], codes), 1)
    return counts / counts.sum(axis=1, keepdims=True).clip(1)


def _largest_gap(contrast: Contrast, shares: np.ndarray) -> float:
    weights = contrast.between_people
    return float(np.abs(weights @ shares).max(initial=0) / (np.abs(weights).sum(axis=1).max() / 2))
