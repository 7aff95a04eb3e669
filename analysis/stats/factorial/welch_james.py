"""Tests of cell means that do not pool the cells' spreads.

The test is Welch and James's, as Johansen (1980, Biometrika 67, 85-92) gives it. With one between factor it is Welch's
F, and for one contrast Welch's t. statsmodels has it for one factor only.

A hypothesis is an array of weights, [row, cell]. It says that each row's weighted sum of the cell means is 0.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from analysis.stats.basics.level import USUAL, Level
from analysis.stats.basics.rows import Row
from analysis.stats.factorial.anova import Cells, effect_contrasts
from analysis.stats.two_groups.draws import RESAMPLES
from analysis.stats.two_groups.means import t_row

_NUMBERS_AT_ONCE = 20_000_000  # a limit on memory
_FEWEST_RESAMPLES = 499
_AS_LARGE = 1 - 1e-9  # so that ties count as extreme


class _Wald(NamedTuple):
    statistic: float
    covariance: np.ndarray  # [row, row], of the hypothesis's weighted sums
    johansens_a: float  # grows with the uncertainty of that covariance; for one row it is 1 / df


class _Resamples(NamedTuple):
    means: np.ndarray  # [resample, between-cell, within-cell]
    covariances: np.ndarray  # [resample, between-cell, within-cell, within-cell], of those means


class UnpooledCells(Cells):
    """The cell means of a design, where each between-cell has a spread of its own.

    Parameters
    ----------
    values, cell, between, within, level
        As for `Cells`.
    seed : int, optional
        With one, each p is the largest of the formula's, a bootstrap's and a permutation's. The formula alone finds
        too many differences in small cells of skewed values.
    left_out : [unit, between-cell, within-cell], optional
        All cell means as they are without each unit. This jackknife is needed where a unit also moves the means of
        other cells than its own.
    """

    def __init__(
        self,
        values: np.ndarray,
        cell: np.ndarray,
        between: Sequence[int],
        within: Sequence[int],
        seed: int | None = None,
        left_out: np.ndarray | None = None,
        level: Level = USUAL,
    ) -> None:
        super().__init__(values, cell, between, within, level)
        self.seed = seed
        # For each between-cell, an array [unit, cell] whose products are its part of the means' covariance.
        self._influence = []
        for at, size in enumerate(self.sizes):
            is_member = cell == at
            if left_out is None:
                pulls = np.zeros((size, *self.means.shape))
                pulls[:, at] = (values[is_member] - self.means[at]) / max(size - 1, 1)
            else:
                pulls = left_out[is_member].mean(axis=0) - left_out[is_member]
            self._influence.append(pulls.reshape(size, -1) * np.sqrt((size - 1) / size))

    def test(self, effect: Sequence[int]) -> Row:
        """Test one effect. Its effect size is that of the classic ANOVA."""
        row = self.joint_test(effect_contrasts([*self.between, *self.within], effect))
        classic = super().test(effect)
        return row | {"effect_size": classic.get("effect_size", np.nan)}

    def joint_test(self, hypothesis: np.ndarray) -> Row:
        """Test all q rows of a hypothesis at once.

        From Wald's W and Johansen's A, F = W / (q + 2A - 6A / (q + 2)), on q and q (q + 2) / 3A degrees of freedom.
        """
        q = len(hypothesis)
        wald = self._wald(hypothesis)
        if wald is None:
            return {"df1": q}
        a = wald.johansens_a
        f = wald.statistic / (q + 2 * a - 6 * a / (q + 2))
        df2 = q * (q + 2) / (3 * a)
        p = special.fdtrc(q, df2, f)
        for resampled in self._resampled_walds(hypothesis):
            p = max(p, _resampled_p(resampled, wald.statistic))
        return {"df1": q, "df2": df2, "statistic": f, "p": p}

    def contrast(self, weights: np.ndarray) -> Row:
        """Estimate a weighted sum of the cell means, and test it by Welch's t. `weights` is [cell]."""
        estimate = float(weights @ self.means.ravel())
        wald = self._wald(weights[None])
        if wald is None:
            return {"estimate": estimate}
        error = np.sqrt(wald.covariance[0, 0])
        row = t_row(estimate, error, 1 / wald.johansens_a, self.level.alpha) | {"se": error}
        is_a_difference = abs(weights.sum()) < 1e-9
        if not is_a_difference:  # shuffling people among the cells says nothing of a plain mean
            return row
        for resampled in self._resampled_walds(weights[None]):
            critical_t = np.sqrt(np.quantile(resampled, 1 - self.level.alpha, method="higher"))
            row["p"] = max(row["p"], _resampled_p(resampled, wald.statistic))
            row["ci_low"] = min(row["ci_low"], estimate - error * critical_t)
            row["ci_high"] = max(row["ci_high"], estimate + error * critical_t)
        return row

    def _wald(self, hypothesis: np.ndarray) -> _Wald | None:
        """Compute W = g' V⁻¹ g for the weighted sums g and their covariance V, or None if a spread is unknown.

        If S is a between-cell's part of V, times V⁻¹, then A is the sum of (tr(S²) + tr(S)²) / 2(n - 1) over the cells.
        """
        parts = [(pulls @ hypothesis.T).T @ (pulls @ hypothesis.T) for pulls in self._influence]
        covariance = np.sum(parts, axis=0)
        is_used = np.abs(hypothesis).reshape(-1, *self.means.shape).max(axis=(0, 2)) > 1e-12  # [between-cell]
        rounding = self.nothing * (hypothesis**2).sum() / self.sizes.sum() ** 2
        if self.sizes[is_used].min() < 2 or linalg.eigvalsh(covariance)[0] <= rounding:
            return None
        gaps = hypothesis @ self.means.ravel()
        statistic = gaps @ np.linalg.solve(covariance, gaps)
        shares = [np.linalg.solve(covariance, part) for part in parts]
        traces = np.array([np.trace(share @ share) + np.trace(share) ** 2 for share in shares])
        johansens_a = traces @ (0.5 / np.maximum(self.sizes - 1, 1))
        return _Wald(statistic, covariance, johansens_a)

    def _resampled_walds(self, hypothesis: np.ndarray) -> list[np.ndarray]:
        """For each way of resampling, compute Wald's statistic in each resample."""
        weights = hypothesis.reshape(-1, *self.means.shape)  # [row, between-cell, within-cell]
        ridge = self.nothing * np.eye(len(hypothesis))  # a resample may have no spread
        found = []
        for means, covariances in self._resamples:
            gaps = means.reshape(len(means), -1) @ hypothesis.T  # [resample, row]
            covariance = sum(weights[:, at] @ covariances[:, at] @ weights[:, at].T for at in range(len(self.sizes)))
            solved = np.linalg.solve(covariance + ridge, gaps[..., None])[..., 0]
            found.append((gaps * solved).sum(axis=1))
        return found

    @cached_property
    def _resamples(self) -> list[_Resamples]:
        """A bootstrap and a permutation, both of a world without any effect. There are none without a seed."""
        if self.seed is None:
            return []
        rng = np.random.default_rng(self.seed)
        count = int(np.clip(_NUMBERS_AT_ONCE // self.means.size**2, _FEWEST_RESAMPLES, RESAMPLES))
        count *= self.level.rounds(count)
        # Sorted by cell and then by value, so that no result depends on the order of rows.
        values = self.values[np.lexsort([*self.values.T, self.cell])]
        ends = self.sizes.cumsum()[:-1]

        # The bootstrap draws from each cell's own residuals, so the cells keep their spreads.
        residuals = values - np.repeat(self.means, self.sizes, axis=0)
        bootstrap = []
        for own in np.split(residuals, ends):
            drawn = rng.integers(len(own), size=(count, len(own)))
            bootstrap.append(_moments(own, drawn))

        # The permutation deals all units out to the cells anew.
        centred = values - values.mean(axis=0)
        orders = rng.permuted(np.tile(np.arange(len(values), dtype=np.int32), (count, 1)), axis=1)
        permutation = [_moments(centred, drawn) for drawn in np.split(orders, ends, axis=1)]
        return [_side_by_side(bootstrap), _side_by_side(permutation)]


def _moments(values: np.ndarray, drawn: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return one between-cell's means in each resample, and the covariance of those means.

    `values` is [unit, within-cell], and `drawn` is [resample, draw] with the numbers of the units that were drawn.
    """
    size = drawn.shape[1]
    batches = 1 + drawn.size * values.shape[1] // _NUMBERS_AT_ONCE
    means = []
    products = []
    for batch in np.array_split(drawn, batches):
        sample = values[batch]  # [resample, draw, within-cell]
        mean = sample.mean(axis=1)
        sample -= mean[:, None]
        means.append(mean)
        products.append(sample.transpose(0, 2, 1) @ sample)
    return np.concatenate(means), np.concatenate(products) / (size * max(size - 1, 1))


def _side_by_side(moments_by_cell: list[tuple[np.ndarray, np.ndarray]]) -> _Resamples:
    means, covariances = zip(*moments_by_cell)
    return _Resamples(np.stack(means, axis=1), np.stack(covariances, axis=1))


def _resampled_p(resampled: np.ndarray, observed: float) -> float:
    as_large = np.count_nonzero(resampled >= observed * _AS_LARGE)
    return float((as_large + 1) / (len(resampled) + 1))
