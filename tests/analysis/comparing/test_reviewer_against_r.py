"""r_reviewer.R has the call behind each value, from lmerTest, emmeans, car, clubSandwich and metafor."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import analysis

R = pd.read_csv(Path(__file__).with_name("r_reviewer.csv"))
CROSSED = "moves ~ training * pay"


def in_r(case, table):
    return R[(R["case"] == case) & (R["table"] == table)].pivot(index="row", columns="column", values="value")


def assert_as_in_r(case, name, table, tolerance):
    expected = in_r(case, name)
    assert len(expected)
    np.testing.assert_allclose(table[list(expected)], expected, rtol=tolerance, atol=tolerance / 10)


@pytest.mark.parametrize(
    ("case", "formula", "family", "by"),
    [
        ("between", f"{CROSSED} + (1 | participant) + (1 | hand)", "gaussian", None),
        ("within", "moves ~ pay * phase + (1 | participant)", "gaussian", "pay"),
        ("covariate", "log(moves) ~ pay * age + training + (1 | participant)", "gaussian", "pay"),
        ("poisson", f"{CROSSED} + (1 | participant)", "poisson", None),
        ("binomial", "pass_rate ~ pay + (1 | participant)", "binomial", None),
    ],
)
def test_whole_terms_and_marginal_means(study, case, formula, family, by):
    model = analysis.model(study, formula, family)
    means, differences = model.means_by(by) if by else (model.means, model.differences)
    for name, table in {"effects": model.effects, "means": means, "differences": differences}.items():
        assert_as_in_r(case, name, table, 3e-3 if family == "gaussian" else 1e-2)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_whole_terms_with_clustered_errors(study, family):
    assert_as_in_r(f"clustered {family}", "effects", analysis.model(study, CROSSED, family).effects, 1e-3)


def test_a_whole_terms_verdict_takes_the_larger_p_whatever_the_reference(study):
    model = analysis.model(study, f"{CROSSED} + (1 | participant)")
    effects, verdicts = model.effects.set_index("effect"), model.verdicts.query("test == 'term'")
    assert verdicts["effect"].tolist() == ["pay", "training:pay"]
    assert verdicts["p"].tolist() == effects.loc[verdicts["effect"], ["p", "p_clustered"]].max(axis=1).tolist()
    other = analysis.model(study, "moves ~ training * relevel(pay, time) + (1 | participant)").effects
    np.testing.assert_allclose(other[["statistic", "p_clustered"]], effects[["statistic", "p_clustered"]], rtol=1e-3)


def study_with(estimate, error, seed):
    """Ten people a group, whose difference and Welch's error are exactly these."""
    noise = np.random.default_rng(seed).normal(size=10)
    noise = (noise - noise.mean()) / noise.std(ddof=1) * error * np.sqrt(5)
    people = {"participant": range(20), "group": ["red"] * 10 + ["blue"] * 10, "hand": 1, "moves": 5}
    return pd.DataFrame(people | {"score": np.append(noise + estimate, noise)})


@pytest.mark.parametrize(("case", "leading"), [("alike", "common"), ("two", "common"), ("unlike", "random")])
def test_pooled_studies(case, leading):
    logs = {
        f"study {row.Index}": study_with(row.estimate, row.se, row.Index) for row in in_r(case, "studies").itertuples()
    }
    for at, log in enumerate(logs.values()):
        log["moves"] += at
    pool = analysis.pool(logs, analysis.Measure("points_won", numerator="score"))
    for name in ("studies", "pooled", "heterogeneity"):
        assert_as_in_r(case, name, getattr(pool, name), 1e-5)
    assert pool.verdicts["test"].tolist() == [leading]
    assert ("these studies alone" in pool.answers[1]) == (leading == "common")
    assert pool.verdicts["p"][0] >= pool.pooled.set_index("model")["p"][leading]
