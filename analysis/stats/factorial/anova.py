"""Analysis of variance with between and within factors, from one value for each unit and within-cell.

The numbers are those of R's afex (type III, Greenhouse-Geisser, generalised eta squared) and, for means and
contrasts, of emmeans on its multivariate model. statsmodels has no mixed designs.

A between-cell is one combination of the between factors' levels, and a within-cell one of the within factors'. An
effect is a tuple of factors by their numbers: (0,) is the first factor's main effect, and (0, 2) an interaction.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy import linalg, special

from analysis.stats.basics.level import USUAL, Level
from analysis.stats.basics.rows import Row
from analysis.stats.basics.samples import ROUNDING
from analysis.stats.two_groups.means import t_row


def subsets(items: Sequence[int]) -> Iterator[tuple[int, ...]]:
    """Yield every subset, from the empty one to the whole."""
    for size in range(len(items) + 1):
        yield from combinations(items, size)


def effect_contrasts(levels: Sequence[int], effect: Sequence[int]) -> np.ndarray:
    """Return orthonormal weights [row, cell] that all give 0 if the effect is absent.

    `levels` has each factor's number of levels. The effect's factors are contrasted, and the others averaged over.
    """
    weights = np.ones((1, 1))
    for factor, count in enumerate(levels):
        helmert = linalg.helmert(count, full=True)  # its first row averages, and the others contrast
        weights = np.kron(weights, helmert[1:] if factor in effect else helmert[:1])
    return weights


class Cells:
    """The cell means of a design, tested against one spread for all between-cells.

    Cells are numbered with the last factor changing fastest, and the between factors come first.

    Parameters
    ----------
    values : [unit, within-cell]
    cell : [unit]
        The number of each unit's between-cell.
    between, within : sequence of int
        The number of levels of each factor.
    level : Level
        That of the intervals.
    """

    def __init__(
        self, values: np.ndarray, cell: np.ndarray, between: Sequence[int], within: Sequence[int], level: Level = USUAL
    ) -> None:
        self.level = level
        self.values = values
        self.cell = cell
        self.between = list(between)
        self.within = list(within)
        self.sizes = np.bincount(cell)  # [between-cell]
        # [between-cell, within-cell]
        self.means = np.array([values[cell == at].mean(axis=0) for at in range(len(self.sizes))])
        residuals = values - self.means[cell]
        self.squares = residuals.T @ residuals  # [within-cell, within-cell]: sums of squares and products
        self.df = len(values) - len(self.sizes)
        # A sum of squares this small is rounding error.
        self.nothing = (ROUNDING * max(1.0, np.abs(values).max())) ** 2 + 1e-14 * np.trace(self.squares)

    def effects(self) -> list[tuple[int, ...]]:
        """List all main effects and interactions, in afex's order."""
        between_factors = range(len(self.between))
        within_factors = range(len(self.between), len(self.between) + len(self.within))
        found = []
        for within in subsets(within_factors):
            for between in subsets(between_factors):
                if between or within:
                    found.append(between + within)
        return found

    def test(self, effect: Sequence[int]) -> Row:
        """Test one effect by F, with Greenhouse and Geisser's (1959) correction of both degrees of freedom.

        The effect size is generalised eta squared (Olejnik and Algina 2003): the effect's sum of squares, over
        itself plus all sums of squared errors. Values without any spread give only the degrees of freedom.
        """
        across = effect_contrasts(self.between, effect)  # [row, between-cell]
        inside = effect_contrasts(self.within, [factor - len(self.between) for factor in effect])  # [row, within-cell]
        gaps = across @ self.means @ inside.T
        relative_covariance = across / self.sizes @ across.T  # of the gaps
        explained = np.trace(gaps.T @ linalg.solve(relative_covariance, gaps))
        error_squares = inside @ self.squares @ inside.T
        unexplained = np.trace(error_squares)
        df1 = len(across) * len(inside)
        df2 = self.df * len(inside)
        if unexplained <= self.nothing:
            return {"df1": df1, "df2": df2}
        epsilon = unexplained**2 / (len(inside) * (error_squares**2).sum())  # 1 under sphericity
        f = explained / df1 / (unexplained / df2)
        return {
            "df1": df1 * epsilon,
            "df2": df2 * epsilon,
            "statistic": f,
            "p": special.fdtrc(df1 * epsilon, df2 * epsilon, f),
            "effect_size": explained / (explained + np.trace(self.squares)),
        }

    def contrast(self, weights: np.ndarray) -> Row:
        """Estimate a weighted sum of the cell means, and test it by t. `weights` is [cell].

        Its variance is Σ w' S w / n over the between-cells, where S is the pooled covariance of the within-cells.
        """
        weights = weights.reshape(self.means.shape)
        estimate = float((weights * self.means).sum())
        squares = ((weights @ self.squares) * weights).sum(axis=1) @ (1 / self.sizes)
        rounding = self.nothing * (weights**2).sum(axis=1) @ (1 / self.sizes)
        if squares <= rounding:
            return {"estimate": estimate}
        error = np.sqrt(squares / self.df)
        return t_row(estimate, error, self.df, self.level.alpha) | {"se": error}
