"""Allow for an effect of each person and of each hand in a regression, without a column for each of them.

The regression gets the part of each predictor that those effects explain, as a further predictor (Mundlak 1978,
Econometrica 46, 69-85). A coefficient then rests on the rest, which is how the predictor varies within one person and
one hand. In a linear model, it is exactly the coefficient of the regression with all the indicators.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from analysis.stats.models.linear_models import Outcome, first_dependent

_NOTHING = 1e-8  # of a column of length 1


class WithEffects(NamedTuple):
    """A regression that allows for the effects of some groupings, such as the people or the hands."""

    design: np.ndarray  # the model's columns, and then those that allow for the effects
    sizes: np.ndarray  # the length of each of the model's columns
    absorbed: np.ndarray  # [combination, coefficient], of columns of length 1: those that the effects take up wholly

    def keeps_its_meaning(self, weights: np.ndarray) -> bool:
        """Whether weighted sums of the coefficients can still be estimated.

        Beside an effect for each hand, for example, a slope over the hands cannot.
        """
        scaled = weights / self.sizes
        return bool((np.abs(scaled @ self.absorbed.T).sum(axis=1) < 1e-7 * np.abs(scaled).max(axis=1)).all())


def with_effects(outcome: Outcome, design: np.ndarray, groupings: Sequence[np.ndarray]) -> WithEffects:
    """Widen `design`, [row, coefficient]. Each of the one or two `groupings` numbers the rows' levels from 0."""
    sizes = np.linalg.norm(design, axis=0)
    scaled = np.asfortranarray(design) / sizes  # LAPACK is quicker if each column lies in one piece
    explained = fitted_by(scaled, groupings)
    rest = scaled - explained
    _, singular_values, directions = linalg.svd(np.linalg.qr(rest, mode="r"))
    absorbed = directions[singular_values < _NOTHING]

    added = [explained[:, np.linalg.norm(rest, axis=0) >= _NOTHING]]
    if outcome.family == "gaussian":  # this takes the effects out of the residuals too
        added.append(fitted_by((outcome.values / outcome.exposure)[:, None], groupings))
    wider = np.asfortranarray(np.hstack([design, *added]))
    while (repeated := first_dependent(wider)) is not None:
        wider = np.delete(wider, repeated, axis=1)
    return WithEffects(wider, sizes, absorbed)


def fitted_by(values: np.ndarray, groupings: Sequence[np.ndarray]) -> np.ndarray:
    """Fit each column of `values` by least squares, with an effect for each level of one or two `groupings`."""
    first = groupings[0]
    if len(groupings) == 1:
        return _means_by(values, first)
    of_second = effects_of_second(values, first, groupings[1])
    return of_second + _means_by(values - of_second, first)


def effects_of_second(values: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Give each row the effect of its level of `second`, in a regression that also has one for each of `first`.

    `values` and the result are [row, column]. With the first grouping's means taken out, these effects are the
    solution of a small system of equations. They sum to 0 over the levels.
    """
    in_second = _indicators(second)
    counts = (_indicators(first).T @ in_second).toarray()  # [level of the first, level of the second]
    equations = np.diag(counts.sum(axis=0)) - counts.T @ (counts / counts.sum(axis=1, keepdims=True))
    inverse = linalg.pinvh(equations, atol=1e-9 * counts.sum(axis=0).max())
    return in_second @ (inverse @ (in_second.T @ (values - _means_by(values, first))))


def _means_by(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    indicators = _indicators(levels)
    return indicators @ (indicators.T @ values / np.bincount(levels)[:, None])


def _indicators(levels: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(levels)), levels, np.arange(len(levels) + 1)))
