"""Each kind of claim where it must be false and where it must be true. benchmarks/design_claims.py runs many more."""

import pandas as pd
import pytest

from benchmarks import design_cohorts
from benchmarks.design_claims import CONTROLS, PLACEBOS
from benchmarks.design_cohorts import found


@pytest.fixture(autouse=True)
def small_pool(monkeypatch):
    monkeypatch.setattr(design_cohorts, "POOL", 30)


def verdicts_of(name):
    return CONTROLS[name].verdicts(0)


@pytest.fixture(scope="module")
def of_control(computed_once):
    return computed_once(verdicts_of)


@pytest.mark.parametrize("name", CONTROLS)
def test_a_built_in_effect_is_found_with_its_sign(name, of_control):
    assert found(CONTROLS[name], of_control(name)).to_dict() == dict.fromkeys(CONTROLS[name].effects, True)


@pytest.mark.parametrize("name", PLACEBOS)
def test_a_placebo_gives_no_clear_difference(name):
    table = PLACEBOS[name].verdicts(0)
    table = table[~table["claim"].isin(PLACEBOS[name].effects)]
    assert len(table)
    assert not (table["p"] <= 0.001).any()


def test_every_kind_of_claim_has_a_positive_control(of_control):
    built_in = pd.concat(
        [of_control(name)[lambda table, s=study: table["claim"].isin(s.effects)] for name, study in CONTROLS.items()]
    )
    kinds = {"anova", "contrast", "simple_effect", "coefficient", "perfect_play", "practice"}
    assert set(built_in["test"]) >= kinds  # whole terms are in test_further_claims.py
    assert set(of_control("one group that learns")["claim"]) == set(CONTROLS["one group that learns"].effects)
