"""The Welch-James test against statsmodels' Welch ANOVA, SciPy's t test, and Johansen's formula written out."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats
from statsmodels.stats.oneway import anova_oneway

from analysis.stats.factorial.anova import effect_contrasts
from analysis.stats.factorial.welch_james import UnpooledCells

SIZES = st.lists(st.integers(4, 15), min_size=4, max_size=4)


def cells_of(sizes, seed, width=1):
    cell = np.repeat(range(len(sizes)), sizes)
    return np.random.default_rng(seed).normal(size=(len(cell), width)) * (1 + cell[:, None]), cell


@given(SIZES, st.integers(0, 99))
def test_one_factor_is_welchs_f_and_a_contrast_his_t(sizes, seed):
    values, cell = cells_of(sizes, seed)
    cells, groups = UnpooledCells(values, cell, [4], []), [values[cell == at, 0] for at in range(4)]
    expected, row = anova_oneway(groups, use_var="unequal"), cells.test([0])
    assert [row["statistic"], row["df2"], row["p"]] == pytest.approx([expected[0], expected.df_denom, expected[1]])
    row = cells.contrast(np.array([1.0, 0, -1, 0]))
    assert [row["statistic"], row["p"]] == pytest.approx(list(stats.ttest_ind(groups[0], groups[2], equal_var=False)))


@given(SIZES, st.integers(0, 99), st.sampled_from([[0], [0, 1], [2], [1, 2], [0, 1, 2]]))
def test_a_mixed_design_follows_johansen(sizes, seed, effect):
    values, cell = cells_of(sizes, seed, 3)
    groups, r = [values[cell == at] for at in range(4)], effect_contrasts([2, 2, 3], effect)
    m = np.concatenate([group.mean(axis=0) for group in groups])
    s, q = linalg.block_diag(*(np.cov(group.T) / len(group) for group in groups)), len(r)
    inverse = np.linalg.inv(r @ s @ r.T)
    parts = [s @ r.T @ inverse @ r @ np.diag(np.repeat(np.arange(4) == at, 3)) for at in range(4)]
    a = sum((np.trace(part @ part) + np.trace(part) ** 2) / (n - 1) for part, n in zip(parts, sizes)) / 2
    f = (r @ m) @ inverse @ (r @ m) / (q + 2 * a - 6 * a / (q + 2))
    row = UnpooledCells(values, cell, [2, 2], [3]).test(effect)
    assert [row["statistic"], row["df2"]] == pytest.approx([f, q * (q + 2) / (3 * a)])


def test_resampling_only_raises_p_and_ignores_the_order_of_rows():
    values, cell = cells_of([12, 10, 4, 4], 1)
    order = np.random.default_rng(1).permutation(len(cell))
    plain, resampled = (UnpooledCells(values, cell, [2, 2], [], seed).test([0, 1]) for seed in (None, 1))
    assert resampled["p"] >= plain["p"]
    assert UnpooledCells(values[order], cell[order], [2, 2], [], 1).test([0, 1]) == pytest.approx(resampled)
