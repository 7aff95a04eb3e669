import numpy as np
import pytest

from analysis.stats.two_groups import counts


# From R's fisher.test.
@pytest.mark.parametrize(
    ("table", "p"),
    [([[1, 0, 1], [1, 2, 0]], 0.6), ([[1, 0, 1], [2, 3, 0]], 12 / 21), ([[2, 0, 4], [2, 4, 0]], 0.03896104)],
)
def test_fisher_in_three_groups(table, p, monkeypatch):
    assert counts.fisher_of_many(np.array(table), 1) == pytest.approx(p)
    monkeypatch.setattr(counts, "MOST_TABLES", 1)
    assert counts.fisher_of_many(np.array(table), 1) == pytest.approx(p, abs=0.015)
