"""Sides that hold the trainings, or the studies of a joined log, in unequal shares could differ by that alone."""

import numpy as np
import pandas as pd

from analysis.comparing.contrasts import Contrast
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
        shares = _shares(contrast, study.studies)
        if _cuts_across(shares) and _largest_gap(contrast, shares) > 1e-9:
            return Reason.UNEQUAL_MIX(what="study")
    return None


def _about_training(contrast: Contrast) -> Kind | Message | None:
    training, kind = contrast.study.training, contrast.measure.training
    shares = _shares(contrast, training)
    if (gap := _largest_gap(contrast, shares)) <= 1e-9:
        return None
    is_the_treatment = np.isin(shares, (0, 1)).all() or not _cuts_across(shares)
    if kind == "defines" or (kind == "matters" and not is_the_treatment):
        return Reason.OTHER_TRAINING
    rows = _people(contrast)
    cells = pd.Series(contrast.crossing.between_cell[rows], rows)
    return Reason.UNEQUAL_MIX(what="training") if gap >= LOPSIDED and any_lopsided(training[rows], [cells]) else None


def _people(contrast: Contrast) -> np.ndarray:
    """The row of one hand of each person on a side."""
    crossing = contrast.crossing
    rows = crossing.study.remember((crossing, "people"), lambda: crossing.hands.drop_duplicates("participant").index)
    sides = np.flatnonzero(np.abs(contrast.between_people).sum(axis=0) > 1e-9)
    return rows[np.isin(crossing.between_cell[rows], sides)].to_numpy()


def _shares(contrast: Contrast, labels: pd.Series) -> np.ndarray:
    """[between-cell, label]"""
    rows = _people(contrast)
    codes, names = pd.factorize(labels.array[rows])
    counts = np.zeros((contrast.between_people.shape[1], len(names)))
    np.add.at(counts, (contrast.crossing.between_cell[rows], codes), 1)
    return counts / counts.sum(axis=1, keepdims=True).clip(1)


def _cuts_across(shares: np.ndarray) -> bool:
    """Whether some label is on several sides."""
    return bool((np.count_nonzero(shares, axis=0) > 1).any())


def _largest_gap(contrast: Contrast, shares: np.ndarray) -> float:
    weights = contrast.between_people
    return float(np.abs(weights @ shares).max(initial=0) / (np.abs(weights).sum(axis=1).max() / 2))
