"""r_reference.json holds what R gives, each value beside its R call. r_reference.R makes it."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import analysis
from analysis.stats.basics.multiplicity import holm
from analysis.stats.basics.samples import Samples
from analysis.stats.two_groups import means, ranks, resampling

R = json.loads(Path(__file__).with_name("r_reference.json").read_text())
OURS = {
    "welch": means.welch,
    "mann_whitney": ranks.mann_whitney,
    "tost": lambda s: means.tost(s, 0.5),
    "bayes": means.bayes,
}


@pytest.mark.parametrize("case", R["samples"])
@pytest.mark.parametrize("test", OURS)
def test_two_samples(case, test):
    data = R["samples"][case]
    row = OURS[test](Samples(np.array(data["a"]), np.array(data["b"]), data["paired"]))
    for name, value in data["rows"][test]["values"].items():
        # R finds interval ends by search, and integrates the Bayes factor loosely.
        tolerance = {"rel": 1e-4, "abs": 1e-6} if name.endswith(("_low", "_high")) or test == "bayes" else {"rel": 1e-9}
        if name in ("effect_low", "effect_high"):
            tolerance = {"abs": 5e-4}  # effectsize stops its Nelder-Mead search early
        assert row[name] == pytest.approx(value, **tolerance), name


@pytest.fixture(scope="module")
def compared():
    return analysis.compare(pd.DataFrame(R["hands"]), covariates=["age"])


@pytest.mark.parametrize("model", R["models"])
def test_models(compared, model):
    row, expected = (
        compared.tests.set_index(["measure", "test"]).loc[tuple(model.split())],
        R["models"][model]["values"],
    )
    assert row[list(expected)].to_dict() == pytest.approx(expected, rel=1e-6)


def test_censored_means(compared):
    assert compared.participants["moves_censored"].tolist() == pytest.approx(R["censored"]["values"]["means"])


def test_welchs_f():
    row = resampling.omnibus([np.array(group) for group in R["omnibus"]["groups"]], 1)
    assert row["statistic"] == pytest.approx(R["omnibus"]["values"]["statistic"])


def test_holm():
    np.testing.assert_allclose(holm(np.array([0.04, 0.01, np.nan, 0.03])), np.array(R["holm"]["values"]["p"], float))
