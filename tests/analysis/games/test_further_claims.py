"""A few studies of each cohort of benchmarks/further_claims.py, which runs hundreds."""

import pandas as pd
import pytest

from benchmarks.further_claims import cohorts

PLACEBOS, CONTROLS = cohorts("PLACEBOS"), cohorts("CONTROLS")


@pytest.mark.parametrize("name", PLACEBOS)
def test_a_placebo_is_not_found(name):
    """A fault of the kind that leavers, deals or training cause would show in every study."""
    made = pd.Series(PLACEBOS[name](0))
    assert len(made)
    assert not made.any() or not (made & pd.Series(PLACEBOS[name](1))).any()


@pytest.mark.parametrize("name", CONTROLS)
def test_a_built_in_effect_is_found(name):
    made = pd.Series(CONTROLS[name](0))
    assert len(made)
    assert made.all() or (made | pd.Series(CONTROLS[name](1))).all()
