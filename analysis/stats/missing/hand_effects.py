"""Take each hand's own effect out of people's values, where not everyone played the same hands in each cell."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse


def indicators(codes: np.ndarray, weights: np.ndarray | float = 1.0) -> sparse.csr_array:
    return sparse.csr_array((weights * np.ones(len(codes)), (np.arange(len(codes)), codes)))


@dataclass
class HandEffects:
    """A least-squares fit with an effect for each hand, unit and cell. The arrays have an entry for each hand played.

    What hands and cells could both explain goes to the cells, so the effects of a cell's own hands sum to 0.
    """

    values: np.ndarray
    weights: np.ndarray
    hand: np.ndarray
    unit: np.ndarray
    cell: np.ndarray

    def __post_init__(self) -> None:
        self.hand, self.unit, self.cell = (
            np.unique(codes, return_inverse=True)[1] for codes in (self.hand, self.unit, self.cell)
        )
        self._cells = self.cell.max() + 1
        columns = [indicators(self.cell), indicators(self.hand), sparse.csr_array(self.values[:, None])]
        self._design = design = sparse.hstack(columns).tocsr()
        by_unit = indicators(self.unit, self.weights / np.sqrt(np.bincount(self.unit, self.weights))[self.unit])
        self._unit_sums = (by_unit.T @ design).toarray()
        self._products = (design.T @ (design * self.weights[:, None])).toarray() - self._unit_sums.T @ self._unit_sums

    def of_each(self, without: np.ndarray | None = None) -> np.ndarray:
        """The effect in each entry. `without` lists all entries of some units, which the fit then leaves out."""
        products, cells, zero = self._products, self._cells, 1e-10 * self.weights.sum()
        if without is not None:
            rows, sums = self._design[without].toarray(), self._unit_sums[np.unique(self.unit[without])]
            products = products - rows.T @ (rows * self.weights[without, None]) + sums.T @ sums
        crossed = products[cells:, :cells]
        products = products[cells:, cells:] - crossed @ linalg.pinvh(products[:cells, :cells], zero) @ crossed.T
        return (linalg.pinvh(products[:-1, :-1], zero) @ products[:-1, -1])[self.hand]
