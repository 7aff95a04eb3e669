"""Tests of cell means that do not pool the cells' spreads.

The test is Welch and James's, as Johansen (1980, Biometrika 67, 85-92) gives it. With one between factor it is Welch's
F, and for one contrast Welch's t. statsmodels has it for one factor only.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import linalg, special

from analysis.stats.basics.rows import Row
from analysis.stats.basics.samples import ALPHA
from analysis.stats.factorial.anova import Cells, effect_contrasts
from analysis.stats.two_groups.means import t_row
from analysis.stats.two_groups.resampling import RESAMPLES

_NUMBERS_AT_ONCE, _FEWEST_RESAMPLES = 20_000_000, 499
_AS_LARGE = 1 - 1e-9  # so that ties count as extreme


class UnpooledCells(Cells):
    """With a `seed`, a p is the largest of the formula's, a bootstrap's and a permutation's.

    The formula alone finds too many differences in small cells of skewed values. `left_out` has, for each unit, all
    cell means as they are without it. It is needed where a unit also moves the means of other cells than its own.
    """

    def __init__(
        self,
        values: np.ndarray,
        cell: np.ndarray,
        between: Sequence[int],
        within: Sequence[int],
        seed: int | None = None,
        left_out: np.ndarray | None = None,
    ) -> None:
        super().__init__(values, cell, between, within)
        self.seed = seed
        # For each between-cell, rows whose products are its part of the means' covariance.
        self._influence = []
        for at, size in enumerate(self.sizes):
            if left_out is None:
                rows = np.zeros((size, *self.means.shape))
                rows[:, at] = (values[cell == at] - self.means[at]) / max(size - 1, 1)
            else:
                rows = left_out[cell == at].mean(axis=0) - left_out[cell == at]
            self._influence.append(rows.reshape(size, -1) * np.sqrt((size - 1) / size))

    def _welch_james(self, hypothesis: np.ndarray) -> tuple[np.ndarray, float, float] | None:
        """The covariance of the hypothesis's rows, Wald's statistic and Johansen's A; None if a spread is unknown."""
        is_used = np.abs(hypothesis).reshape(-1, *self.means.shape).max(axis=(0, 2)) > 1e-12
        parts = [(rows @ hypothesis.T).T @ (rows @ hypothesis.T) for rows in self._influence]
        covariance, gaps = np.sum(parts, axis=0), hypothesis @ self.means.ravel()
        nothing = self.nothing * (hypothesis**2).sum() / self.sizes.sum() ** 2
        if self.sizes[is_used].min() < 2 or linalg.eigvalsh(covariance)[0] <= nothing:
            return None
        shares = [np.linalg.solve(covariance, part) for part in parts]
        traces = np.array([np.trace(share @ share) + np.trace(share) ** 2 for share in shares])
        return covariance, gaps @ np.linalg.solve(covariance, gaps), traces @ (0.5 / np.maximum(self.sizes - 1, 1))

    def test(self, effect: Sequence[int]) -> Row:
        row = self.joint_test(effect_contrasts([*self.between, *self.within], effect))
        return row | {"effect_size": super().test(effect).get("effect_size", np.nan)}

    def joint_test(self, hypothesis: np.ndarray) -> Row:
        """Of whether all its rows of weights give 0."""
        rows = len(hypothesis)
        if (found := self._welch_james(hypothesis)) is None:
            return {"df1": rows}
        _, wald, johansen = found
        statistic, df2 = wald / (rows + 2 * johansen - 6 * johansen / (rows + 2)), rows * (rows + 2) / (3 * johansen)
        p = max([special.fdtrc(rows, df2, statistic), *(_p(walds, wald) for walds in self._resampled(hypothesis))])
        return {"df1": rows, "df2": df2, "statistic": statistic, "p": p}

    def contrast(self, weights: np.ndarray) -> Row:
        estimate = float(weights @ self.means.ravel())
        if (found := self._welch_james(weights[None])) is None:
            return {"estimate": estimate}
        covariance, wald, johansen = found
        error = np.sqrt(covariance[0, 0])
        row = t_row(estimate, error, 1 / johansen) | {"se": error}
        is_a_difference = abs(weights.sum()) < 1e-9
        for walds in self._resampled(weights[None]) if is_a_difference else ():
            margin = error * np.sqrt(np.quantile(walds, 1 - ALPHA, method="higher"))
            row["p"] = max(row["p"], _p(walds, wald))
            row["ci_low"], row["ci_high"] = (
                min(row["ci_low"], estimate - margin),
                max(row["ci_high"], estimate + margin),
            )
        return row

    def _resampled(self, hypothesis: np.ndarray) -> list[np.ndarray]:
        """Wald's statistic in each resample, for each way of resampling."""
        by_cell, found = hypothesis.reshape(-1, *self.means.shape), []
        ridge = self.nothing * np.eye(len(hypothesis))  # a resample may have no spread
        for means, covariances in self._resamples:
            gaps = means.reshape(len(means), -1) @ hypothesis.T
            spread = sum(by_cell[:, at] @ covariances[:, at] @ by_cell[:, at].T for at in range(len(self.sizes)))
            found.append((gaps * np.linalg.solve(spread + ridge, gaps[..., None])[..., 0]).sum(axis=1))
        return found

    @cached_property
    def _resamples(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Cell means and their covariances where no effect exists: within each cell, and across all."""
        if self.seed is None:
            return []
        rng = np.random.default_rng(self.seed)
        count = int(np.clip(_NUMBERS_AT_ONCE // self.means.size**2, _FEWEST_RESAMPLES, RESAMPLES))
        # Sorted, so that no result depends on the order of rows.
        values = self.values[np.lexsort([*self.values.T, self.cell])]
        ends = self.sizes.cumsum()[:-1]
        residuals = np.split(values - np.repeat(self.means, self.sizes, axis=0), ends)
        bootstrap = [_moments(rows, rng.integers(len(rows), size=(count, len(rows)))) for rows in residuals]
        orders = rng.permuted(np.tile(np.arange(len(values), dtype=np.int32), (count, 1)), axis=1)
        permutation = [_moments(values - values.mean(axis=0), drawn) for drawn in np.split(orders, ends, axis=1)]
        return [
            (np.stack([means for means, _ in way], axis=1), np.stack([spread for _, spread in way], axis=1))
            for way in (bootstrap, permutation)
        ]


def _moments(values: np.ndarray, drawn: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of `drawn`, the mean of those rows of `values`, and the covariance of that mean."""
    size, means, products = drawn.shape[1], [], []
    for batch in np.array_split(drawn, 1 + drawn.size * values.shape[1] // _NUMBERS_AT_ONCE):
        sample = values[batch]
        means.append(sample.mean(axis=1))
        sample -= means[-1][:, None]
        products.append(sample.transpose(0, 2, 1) @ sample)
    return np.concatenate(means), np.concatenate(products) / (size * max(size - 1, 1))


def _p(resampled: np.ndarray, observed: float) -> float:
    return float((np.count_nonzero(resampled >= observed * _AS_LARGE) + 1) / (len(resampled) + 1))
