"""r_reference.R has the call behind each value: afex 1.2, emmeans 1.8, lmerTest 3.1, lme4 1.1 and clubSandwich 0.5."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import analysis

R = pd.read_csv(Path(__file__).with_name("r_reference.csv"), encoding="utf-8")


def assert_as_in_r(case, table, key, tolerance=1e-8, in_order=True):
    expected = R[R["case"] == case]
    names = expected["name"].unique().tolist()
    if in_order:
        assert table[key].tolist() == names
    found = table.set_index(key)
    for row in expected.itertuples():
        assert found.loc[row.name, row.column] == pytest.approx(row.value, rel=tolerance, abs=tolerance / 100), row


@pytest.mark.parametrize(
    ("case", "between", "within"),
    [
        ("between", ["training", "pay"], None),
        ("within", None, ["phase", "clock"]),
        ("mixed", ["training", "pay"], ["phase"]),
        ("four factors", ["training", "pay"], ["phase", "clock"]),
    ],
)
def test_anova(study, case, between, within):
    assert_as_in_r(
        case, analysis.anova(study, "moves", between=between, within=within, method="classic").table, "effect"
    )


def test_means_simple_effects_and_contrasts(study):
    planned = {
        "change": "short:test - short:training - long:test + long:training",
        "paid": {"flat": -1, "moves": 0.5, "time": 0.5},
    }
    result = analysis.anova(study, "moves", ["training", "pay"], ["phase"], contrasts=planned, method="classic")
    cells = result.cells.rename(columns={"mean": "estimate"}).assign(p=np.nan)
    cells["name"] = cells["training"] + ":" + cells["pay"] + ":" + cells["phase"]
    for row in R.query("case == 'cells' and column != 'p'").itertuples():
        assert cells.set_index("name").loc[row.name, row.column] == pytest.approx(row.value)
    assert_as_in_r("simple", result.simple_effects, "contrast", in_order=False)
    assert_as_in_r("planned", result.contrasts, "contrast")
    assert "for lack of a value in transfer: p09." in " ".join(result.warnings)


@pytest.mark.parametrize(
    ("case", "formula", "options", "tolerance"),
    [
        ("crossed", "moves ~ training * pay + (1 | participant) + (1 | hand)", {}, 1e-4),
        ("slopes", "moves ~ training * phase + age + (1 + phase | participant) + (1 | hand)", {}, 1e-3),
        ("uncorrelated", "log(moves) ~ factor(lab) + scale(age) + hand + (1 + hand || participant)", {}, 1e-3),
        ("nested", "moves ~ training + (1 | sitting / participant)", {}, 1e-4),
        ("nested", "moves ~ training + (1 | participant)", {"cluster": "sitting"}, 1e-4),
        ("poisson", "moves ~ training * pay + (1 | participant) + (1 | hand)", {"family": "poisson"}, 2e-4),
        ("binomial", "pass_rate ~ pay + (1 | participant)", {"family": "binomial"}, 2e-4),
        ("rate", "violation_rate ~ training + (1 | participant)", {"family": "poisson"}, 2e-4),
        ("cr2", "moves ~ training * pay + age", {}, 1e-8),
        ("cr2 sitting", "moves ~ training + clock", {"cluster": "sitting"}, 1e-8),
        ("cr2 poisson", "moves ~ training + age", {"family": "poisson"}, 1e-6),
        ("cr2 binomial", "pass_rate ~ pay + clock", {"family": "binomial"}, 1e-6),
    ],
)
def test_model(seated, case, formula, options, tolerance):
    table = analysis.model(seated, formula, **{"cluster": "none"} | options).coefficients
    table["term"] = [re.sub(r"[][]", "", term).replace("Intercept", "(Intercept)") for term in table["term"]]
    assert_as_in_r(case, table.replace(r"^lab", "factor(lab)", regex=True), "term", tolerance)


@pytest.mark.parametrize(("case", "family"), [("thousands", "gaussian"), ("thousands poisson", "poisson")])
def test_a_predictor_in_the_thousands(study, case, family):
    ms = 1500 + 700 * (study["hand"] * 5 % 12) + 900 * (study["phase"] == "test")
    slopes = study["participant"].str[1:].astype(int) % 5 - 2
    log = study.assign(delay=ms, count=np.round(study["moves"] * np.exp(slopes * (ms / 1000 - 5) / 12)))
    result = analysis.model(log, "count ~ delay + (1 + delay | participant)", family, phase="all")
    assert result.models[0].fit.converged
    assert_as_in_r(case, result.coefficients.replace({"Intercept": "(Intercept)", "delay": "ms"}), "term", 2e-3)
    in_seconds = analysis.model(
        log.assign(delay=ms / 1000), "count ~ delay + (1 + delay | participant)", family, phase="all"
    )
    assert 1000 * result.random_effects["sd"][1] == pytest.approx(in_seconds.random_effects["sd"][1], rel=1e-3)


def test_the_clustered_p_beside_a_mixed_model_is_clubsandwichs(study):
    whole = study[study.groupby("participant")["hand"].transform("size") == 12]
    plain = analysis.model(whole, "moves ~ training + age", "poisson").coefficients
    result = analysis.model(whole, "moves ~ training + age + (1 | participant)", "poisson")
    assert result.coefficients["p_clustered"].tolist() == pytest.approx(plain["p"].tolist())
    assert result.verdicts["p"].tolist() == result.coefficients[["p", "p_clustered"]].max(axis=1)[1:].tolist()
