"""Formulas without an intercept, with separate slopes and with nested factors.

In the R calls, `m` is ``lmerTest::lmer(FORMULA, read.csv("log.csv"))``, and emmeans has Satterthwaite's df.
"""

import numpy as np
import pandas as pd
import pytest

import analysis
import sim
from analysis import figures
from analysis.report.tables.model_effects import effect_tables
from tests.helpers import SAMPLES, refusal


def sample(name):
    log = pd.read_csv(SAMPLES / "reports" / name / "log.csv")
    number = log["participant"].str[1:].astype(int)
    return log.assign(pay=np.where(number // 2 % 2, "time", "moves"), third=number % 3 == 0)


PLAIN = sample("model-without-intercept")
SLOPES = sample("separate-slopes-lose-the-differences")
NESTED = sample("nested-factor-is-refused")


def fitted(log, terms):
    return analysis.model(log, f"moves ~ {terms} + (1 | participant)", cluster="none")


def f_tests(model):
    return {row.effect: (row.df1, round(row.df2), round(row.statistic, 3)) for row in model.effects.itertuples()}


@pytest.mark.parametrize("terms", ["0 + group", "group - 1"])
def test_without_an_intercept_a_factor_is_tested_for_equal_means(terms):
    model = fitted(PLAIN, terms)
    assert f_tests(model) == {"group": (2, 42, 0.699)}  # anova(m), of moves ~ group + (1 | participant)
    (hearing,) = model.whole_terms(model.model_effects[0])  # as the report shows it
    assert hearing.p > 0.5


@pytest.mark.parametrize("terms", ["age + group", "group * pay", "group/age", "group/version", "pay + group"])
def test_the_intercept_changes_no_whole_term_and_no_difference(terms):
    uneven = NESTED.drop(index=NESTED.index[(NESTED["group"] == "a") & (NESTED["hand"] == 2)][:9])
    without, usual = fitted(uneven, f"0 + {terms}"), fitted(uneven, terms)
    pd.testing.assert_frame_equal(without.effects, usual.effects, rtol=1e-3)
    pd.testing.assert_frame_equal(without.means_by("group")[1], usual.means_by("group")[1], rtol=1e-3)


def test_the_means_of_crossed_cells_are_tested_for_being_equal():
    cells = fitted(NESTED.assign(cell=NESTED["group"] + NESTED["pay"]), "cell")
    assert f_tests(fitted(NESTED, "0 + group:pay"))["group:pay"] == f_tests(cells)["cell"]


def test_means_on_different_deals_get_no_verdict_without_an_intercept_either():
    model = analysis.model(sim.simulate("luiss", 6), "moves ~ 0 + group + (1 | participant)", phase="training")
    assert "different deals" in model.differences["note"][0]


def test_separate_slopes_keep_their_differences():
    found = fitted(SLOPES, "group/practice").differences
    # pairs(emmeans(m, "group"))
    assert found["estimate"].tolist() == pytest.approx([-1.3108332, -1.9179443, -0.6071111], rel=1e-5)
    assert found["p"].tolist() == pytest.approx([1.810385e-03, 7.238273e-06, 2.186486e-01], rel=1e-3)
    pd.testing.assert_frame_equal(found, fitted(SLOPES, "group * practice").differences, rtol=1e-3)


def test_a_difference_that_itself_rests_on_few_people_stays_empty():
    few = SLOPES[(SLOPES["group"] != "c") | SLOPES["participant"].isin(SLOPES["participant"].unique()[-3:])]
    assert fitted(few, "group/practice").differences["estimate"].isna().tolist() == [False, True, True]


def test_a_nested_factor():
    model = fitted(NESTED, "group/version")
    assert f_tests(model) == {"group": (2, 39, 3.285), "group:version": (3, 39, 0.630)}  # joint_tests(m)
    # fixef(m), with the versions numbered 1 and 2 within each group
    expected = [10.0476190, 0.6398810, 1.0238095, -0.2142857, -0.1636905, 1.3660714]
    assert model.coefficients["estimate"].tolist() == pytest.approx(expected, rel=1e-5)
    assert model.coefficients["term"].iloc[-1] == "group[c]:version[c2]"

    means = model.means_by("version")[0].sort_values("version")  # emmeans(m, "version")
    assert (means["group"] + means["version"]).tolist() == ["aa1", "aa2", "bb1", "bb2", "cc1", "cc2"]
    expected = [8.551810, 8.434132, 9.288299, 9.028001, 9.575620, 11.038299]
    assert means["ci_low"].tolist() == pytest.approx(expected, rel=1e-5)
    assert sum(len(line.get_xdata()) for line in figures.marginal_means(model).lines) == 6


def test_groups_with_three_two_and_one_levels_of_a_nested_factor():
    version = NESTED["version"].mask((NESTED["group"] == "a") & NESTED["third"], "a3").replace("c2", "c1")
    model = fitted(NESTED.assign(version=version), "group/version")
    assert f_tests(model) == {"group": (2, 39, 3.488), "group:version": (3, 39, 0.576)}  # joint_tests(m)
    means, differences = model.means_by("group")  # emmeans(m, "group"), and its pairs()
    assert means["estimate"].tolist() == pytest.approx([9.933333, 10.605655, 11.8], rel=1e-5)
    assert differences["p"].tolist() == pytest.approx([0.61977891, 0.03363812, 0.23078457], rel=1e-3)


def test_a_nested_factor_that_is_crossed_with_another():
    assert f_tests(fitted(NESTED, "(group/version) * pay")) == {  # joint_tests(m)
        "group": (2, 33, 3.573),
        "pay": (1, 33, 0.324),
        "group:version": (3, 33, 0.605),
        "group:pay": (2, 33, 1.119),
        "group:version:pay": (3, 33, 1.793),
    }


def test_a_factor_within_a_nested_one_is_the_same_however_its_levels_are_named():
    named = fitted(NESTED.assign(pay=NESTED["version"] + NESTED["pay"]), "group/version/pay")
    numbered = fitted(NESTED.assign(version="v" + NESTED["version"].str[1]), "group/version/pay")
    assert f_tests(named) == f_tests(numbered)
    assert len(named.means) == 12


@pytest.mark.parametrize("terms", ["group * version", "group + version", "0 + group:version"])
def test_a_nested_factor_that_is_crossed_with_its_own_group_is_refused_with_the_mend(terms):
    assert "write group/version" in refusal(fitted, NESTED, terms)


def test_a_nested_factor_with_one_level_in_each_group_is_refused():
    assert "only one level within" in refusal(fitted, NESTED.assign(version=NESTED["group"] + "1"), "group/version")


def test_a_covariate_of_0_and_1_is_held_at_its_mean_and_a_factor_is_not():
    model = fitted(PLAIN, "group + gamer")
    # emmeans(m, "group", cov.keep = character(0))
    assert model.means["estimate"].tolist() == pytest.approx([8.863987, 9.347794, 8.999330], rel=1e-6)
    assert "two values of gamer weigh as often as" in effect_tables(model, model.model_effects[0])["means"].note
    means = fitted(PLAIN, "group + factor(gamer)").means_by("group")[0]
    assert means["estimate"].tolist() == pytest.approx([8.873700, 9.357506, 9.009043], rel=1e-6)  # emmeans(m, "group")
