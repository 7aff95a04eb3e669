import numpy as np
import pandas as pd
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import analysis
import sim
from analysis import figures
from analysis.stats.whole_play.specifications import Versions
from benchmarks.design_cohorts import two_conditions
from tests.helpers import CLEAN, SAMPLES, refusal, ttt


@pytest.fixture(scope="module")
def log():
    log = sim.simulate("demo", 14, seed=2)
    return log.assign(age=log["participant"].map(lambda name: 19 + sum(map(ord, name)) * 7 % 23))


@pytest.mark.filterwarnings("ignore:Precision loss")  # SciPy says so where trimming leaves equal values
@given(st.integers(0, 10**6), st.integers(5, 12), st.integers(5, 12))
def test_each_statistic_is_scipys_under_the_real_labels_and_a_shuffle(seed, n_a, n_b):
    values = np.random.default_rng(seed).lognormal(size=n_a + n_b + 1).round(1)
    values[0], in_first = np.nan, np.arange(len(values)) <= n_a
    versions = Versions(in_first, np.zeros(len(values), int), False, seed, values[:, None])
    for summary, trim in (("mean", 0), ("trimmed", 0.2), ("ranks", 0)):
        scores = stats.rankdata(values, nan_policy="omit") if summary == "ranks" else values
        for at in (0, 7):
            a, b = (scores[1:][versions._sides[at, 1:] == side] for side in (True, False))
            expected = stats.ttest_ind(a, b, equal_var=False, trim=trim).statistic
            assert versions.statistics(values, summary)[at] == pytest.approx(expected, rel=1e-6, abs=1e-9)


def test_each_row_is_the_analysis_that_a_loop_would_run(log):
    rule = "moves beyond 1.5 SD"
    table = analysis.robustness(log, "moves", exclusions=[rule], hands=["16-25"], covariates=["age"]).table
    assert list(table)[:7] == ["hands", "exclusions", "covariates", "estimate", "ci_low", "ci_high", "p"]
    assert table["registered"].tolist() == [True] + [False] * 7
    kept = analysis.compare(log, ["moves"], ["welch"], exclude={"rules": [rule]}).participants["participant"]
    assert len(kept) < 28
    for row in table.itertuples():
        part = log[log["participant"].isin(kept)] if row.exclusions == rule else log
        part = part[part["hand"] <= 25] if row.hands != "all" else part
        tests = analysis.compare(part, ["moves"], ["permutation"], covariates=["age"]).tests.set_index("test")
        expected = tests.loc["permutation" if row.covariates == "none" else "adjusted"]
        assert (row.estimate, row.n_a) == pytest.approx((expected["estimate"], expected["n_a"]))
        assert row.p == pytest.approx(expected["p"], abs=0.04 if row.covariates == "none" else 0.1)


def test_other_units_are_standardised_and_one_can_be_reversed(log):
    table = analysis.robustness(log, "moves", measures=["violation_rate", "-violation_rate"]).table
    people = analysis.compare(log).participants.groupby("group")["violation_rate"]
    d = (people.mean()["red"] - people.mean()["blue"]) / np.sqrt(people.var().mean())
    assert table["estimate"][1:].tolist() == pytest.approx([d, -d])


def test_the_usual_choices_in_words_and_as_a_curve(log):
    found = analysis.robustness(log, "violation_rate")
    assert len(found.table) == 27
    assert f"with that sign in {(found.table['p'] < 0.05).sum()}," in found.answers[1]
    assert "matters most" in found.answers[2]
    assert "Simonsohn" in found.methods
    curve = figures.specification_curve(found).child_axes[0]
    assert np.allclose(curve.collections[1].get_offsets()[:, 1], 100 * found.table["estimate"].sort_values())


def test_clusters_and_conditions_within_people_are_the_units(seated):
    assert set(analysis.robustness(seated, "moves", summaries=["ranks"]).table["n_a"]) <= {5, 6}
    paired = analysis.robustness(two_conditions()(1), "moves", by="clock", summaries=["trimmed"])
    assert paired.table["n_a"].tolist() == [two_conditions()(1)["participant"].nunique()] * 2


def test_hands_on_other_deals_are_not_tested(log):
    found = analysis.robustness(log, "moves", phases=["training"])
    assert found.table["p"].isna().tolist() == [False, True]
    assert "played different deals" in found.warnings[0]


def test_a_specification_that_is_written_in_two_ways_counts_once():
    log = SAMPLES / "reports" / "specifications-counted-twice" / "log.csv"
    twice = analysis.robustness(
        log, "moves", covariates=[["age", "score"], ["score", "age"]], hands=["first half", "1-3"]
    )
    once = analysis.robustness(log, "moves", covariates=[["age", "score"]], hands=["first half"])
    assert len(twice.table) == 4
    pd.testing.assert_frame_equal(twice.table, once.table)
    assert (twice.p, twice.methods) == (once.p, once.methods)


@pytest.mark.parametrize(
    ("choices", "count"),
    [
        ({"hands": ["16-42", "1 to 99", "First_half", "first half"]}, 2),
        ({"phases": ["TEST", "all", "test"]}, 2),
        ({"phases": ["all"], "hands": ["16-42"]}, 2),
        ({"covariates": ["age", "numeric(age)", ["age", "age"]]}, 2),
        ({"exclusions": ["violation_rate > 20%", "violation_rate over 0.2", "violation_rate>.20"]}, 2),
        ({"exclusions": [["age > 38", "moves above 3 SD"], ["moves > 3 sds", "age above 38.0"]]}, 2),
        ({"exclusions": ["none", {"min_hands": 1}, "moves beyond 8 SD", "moves beyond 9 SD"]}, 3),
        ({"measures": ["pass_rate", analysis.Measure("passing", numerator="passes", denominator="moves")]}, 2),
    ],
)
def test_each_choice_counts_by_what_it_means(log, choices, count):
    assert len(analysis.robustness(log, "moves", **choices).table) == count


def test_refusals(log, seated):
    many = {"hands": [f"16-{last}" for last in range(17, 42)], "exclusions": [f"age > {age}" for age in range(99)]}
    assert "2,600 specifications, over the limit of 2,000" in refusal(analysis.robustness, log, "moves", **many)
    assert "run from 16 to 42" in refusal(analysis.robustness, log, "moves", hands=["1-5"])
    assert "Choose two" in refusal(analysis.robustness, seated, "moves", by="pay")
    assert "Did you mean 'regret'" in refusal(analysis.robustness, log, "moves", measures=["regrt"])


def test_the_command_a_plan_and_the_archive_agree(saved, tmp_path):
    options = [
        "--measure",
        "moves",
        "--measure",
        "moves_censored",
        "--summary",
        "ranks",
        "--exclusion",
        "moves > 9; moves < 2",
    ]
    assert "8 specifications" in ttt(
        "robustness", CLEAN, *options, "--out", tmp_path / "out", "--tables-only", "--archive"
    )
    plan = (
        '[robustness]\nmeasures = ["moves_censored"]\nsummaries = ["ranks"]\nexclusions = [["moves > 9", "moves < 2"]]'
    )
    expected = analysis.robustness(CLEAN, plan=saved(plan, "plan.toml"))
    assert not [warning for warning in expected.warnings if "departs" in warning]
    for table in (tmp_path / "out/robustness.csv", tmp_path / "out/archive/results/robustness.csv"):
        assert np.allclose(pd.read_csv(table)[["estimate", "p"]], expected.table[["estimate", "p"]])


def test_with_leavers_one_specification_is_no_more_lenient_than_the_comparison():
    log = sim.simulate(sim.load_design("null").changed({"format": 2, "dropout": 0.02}), 8, seed=3)
    by_t = analysis.compare(log, ["moves"]).verdicts.iloc[0]
    found = analysis.robustness(log, "moves", exclusions=["none"])
    assert found.p >= 2 * scipy.stats.t.sf(abs(by_t["statistic"]), by_t["df"]) - 1e-9
    assert found.p == pytest.approx(by_t["p"], abs=0.03)
