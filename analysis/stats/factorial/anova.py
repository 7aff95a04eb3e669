"""Analysis of variance with between and within factors, from one value for each unit and within-cell.

The numbers are those of R's afex (type III, Greenhouse-Geisser, generalised eta squared) and, for means and
contrasts, of emmeans on its multivariate model. statsmodels has no mixed designs.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations

import numpy as np
from scipy import linalg, special

from analysis.stats.basics.rows import Row
from analysis.stats.basics.samples import ROUNDING
from analysis.stats.two_groups.means import t_row


def subsets(items: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """From the empty one to the whole."""
    for size in range(len(items) + 1):
        yield from combinations(items, size)


def effect_contrasts(levels: Sequence[int], effect: Sequence[int]) -> np.ndarray:
    """Orthonormal rows of weights on the cells of factors with `levels`, for the interaction of those in `effect`."""
    parts = [linalg.helmert(count, full=True) for count in levels]
    return reduce(np.kron, [part[1:] if at in effect else part[:1] for at, part in enumerate(parts)], np.ones((1, 1)))


class Cells:
    """Cells are numbered with the last factor changing fastest, and the between factors come first."""

    def __init__(self, values: np.ndarray, cell: np.ndarray, between: Sequence[int], within: Sequence[int]) -> None:
        """`values` has a row for each unit, and `cell` the number of its between-cell."""
        self.values, self.cell, self.between, self.within = values, cell, list(between), list(within)
        self.sizes = np.bincount(cell)
        self.means = np.array([values[cell == at].mean(axis=0) for at in range(len(self.sizes))])
        residuals = values - self.means[cell]
        self.squares, self.df = residuals.T @ residuals, len(values) - len(self.sizes)
        self.nothing = (ROUNDING * max(1.0, np.abs(values).max())) ** 2 + 1e-14 * np.trace(self.squares)

    def effects(self) -> list[tuple[int, ...]]:
        """In afex's order."""
        first = len(self.between)
        within = subsets(range(first, first + len(self.within)))
        return [between + inner for inner in within for between in subsets(range(first)) if between + inner]

    def test(self, effect: Sequence[int]) -> Row:
        across = effect_contrasts(self.between, effect)
        inside = effect_contrasts(self.within, [at - len(self.between) for at in effect])
        gaps, error = across @ self.means @ inside.T, inside @ self.squares @ inside.T
        explained, unexplained = np.trace(gaps.T @ linalg.solve(across / self.sizes @ across.T, gaps)), np.trace(error)
        df1, df2 = len(across) * len(inside), self.df * len(inside)
        if unexplained <= self.nothing:
            return {"df1": df1, "df2": df2}
        sphericity = unexplained**2 / (len(inside) * (error**2).sum())
        statistic = explained / df1 / (unexplained / df2)
        return {
            "df1": df1 * sphericity,
            "df2": df2 * sphericity,
            "statistic": statistic,
            "p": special.fdtrc(df1 * sphericity, df2 * sphericity, statistic),
            "effect_size": explained / (explained + np.trace(self.squares)),
        }

    def contrast(self, weights: np.ndarray) -> Row:
        """`weights` has one for each cell."""
        weights = weights.reshape(self.means.shape)
        estimate = float((weights * self.means).sum())
        squares = ((weights @ self.squares) * weights).sum(axis=1) @ (1 / self.sizes)
        if squares <= self.nothing * (weights**2).sum(axis=1) @ (1 / self.sizes):
            return {"estimate": estimate}
        error = np.sqrt(squares / self.df)
        return t_row(estimate, error, self.df) | {"se": error}
