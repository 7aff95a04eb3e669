from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import statsmodels.api as sm
from hypothesis import example, given
from hypothesis import strategies as st

import analysis
from analysis.stats.basics.describe import clustered_share, share_interval
from analysis.stats.basics.samples import Samples
from analysis.stats.registry import TESTS
from analysis.stats.two_groups import ranks, regression, resampling
from analysis.stats.two_groups.stratified import stratified_samples
from tests.helpers import counts_log

SMALL = st.lists(st.integers(1, 6), min_size=2, max_size=6)


def squared_t(a, b):
    """In exact arithmetic, so that ties are ties."""
    means = [Fraction(sum(x), len(x)) for x in (a, b)]
    noise = sum(sum((v - m) ** 2 for v in x) / (len(x) * (len(x) - 1)) for x, m in zip((a, b), means))
    gap = (means[0] - means[1]) ** 2
    return gap / noise if noise else float("inf") if gap else 0


@given(SMALL, SMALL, st.sampled_from([1, 0.1, 1 / 3, 1e4]))
def test_the_exact_permutation_test_is_enumeration(a, b, scale):
    pooled, observed = a + b, squared_t(a, b)
    splits = [
        ([pooled[i] for i in own], [v for i, v in enumerate(pooled) if i not in own])
        for own in combinations(range(len(pooled)), len(a))
    ]
    expected = np.mean([squared_t(*split) >= observed for split in splits])
    assert resampling.permutation_p(Samples(np.array(a) * scale + 0.7, np.array(b) * scale + 0.7), 1) == pytest.approx(
        expected
    )


@given(st.lists(st.integers(-4, 4), min_size=2, max_size=8))
def test_the_paired_permutation_test_is_enumeration(differences):
    expected = np.mean(
        [
            abs(np.dot(signs, differences)) >= abs(sum(differences))
            for signs in product((1, -1), repeat=len(differences))
        ]
    )
    base = np.arange(len(differences)) / 7
    assert resampling.permutation_p(Samples(base + np.array(differences) / 10, base, True), 1) == pytest.approx(
        expected
    )


def test_random_relabellings_and_the_bootstrap_agree_with_scipy():
    rng = np.random.default_rng(1)
    a, b = rng.lognormal(0.25, 0.5, 60), rng.lognormal(0, 0.5, 80)
    row = resampling.permutation(Samples(a, b), 1)

    def size_of_t(x, y, axis):
        return np.abs(scipy.stats.ttest_ind(x, y, axis=axis, equal_var=False).statistic)

    assert row["p"] == pytest.approx(
        scipy.stats.permutation_test((a, b), size_of_t, alternative="greater", rng=rng).pvalue, abs=0.012
    )
    theirs = scipy.stats.bootstrap((a, b), lambda x, y, axis: x.mean(axis) - y.mean(axis), method="percentile", rng=rng)
    assert (row["ci_low"], row["ci_high"]) == pytest.approx(tuple(theirs.confidence_interval), abs=0.015)


def test_paired_gee_is_that_of_the_single_trials():
    rng = np.random.default_rng(2)
    trials = rng.integers(10, 30, (2, 9))
    events = rng.binomial(trials, rng.uniform(0.1, 0.5, 9))
    rows = [
        (table, 1 - side, hit < events[side, table])
        for side in range(2)
        for table in range(9)
        for hit in range(trials[side, table])
    ]
    table, first, hit = np.array(rows, float).T
    fit = sm.GEE(hit, sm.add_constant(first), table, family=sm.families.Binomial()).fit(cov_type="bias_reduced")
    row = regression.gee(
        *(np.column_stack([events[side], trials[side]]).astype(float) for side in range(2)), True, True
    )
    assert (row["estimate"], row["statistic"], row["df"]) == pytest.approx((np.exp(fit.params[1]), fit.tvalues[1], 8))


def test_large_samples_get_the_same_shift(monkeypatch):
    rng = np.random.default_rng(3)
    samples = Samples(rng.normal(size=70).round(2), rng.normal(size=90).round(2))
    expected = ranks.mann_whitney(samples)
    monkeypatch.setattr(ranks, "_ALL_DIFFERENCES_UP_TO", 0)
    found = ranks.mann_whitney(samples)
    assert found.pop("notes") == expected.pop("notes")
    assert found == pytest.approx(expected)


def test_share_intervals():
    assert share_interval(0.15, 40) == pytest.approx(tuple(scipy.stats.binomtest(6, 40).proportion_ci(method="wilson")))
    tables = pd.Series(np.repeat(range(10), 4))
    assert clustered_share(tables < 5, tables) == pytest.approx((0.5, *share_interval(0.5, 9)))


def rows_of(a, b, **options):
    return analysis.compare(counts_log(red=a, blue=b), ["moves"], **options).tests.set_index("test")


def assert_sound(tests):
    """Whatever is missing has a note, and nothing is impossible."""
    wanted = {"bayes": ["statistic"], "gee": ["estimate", "ci_low", "p"], "tost": ["ci_low", "p"]}
    for test, row in tests.iterrows():
        if row[wanted.get(test, ["estimate", "ci_low", "statistic", "p", "effect_size", "effect_low"])].isna().any():
            assert len(row["note"]) > 12, test
    assert not np.isinf(tests.select_dtypes("number")).any(axis=None)
    assert tests["p"].dropna().between(0, 1, inclusive="right").all()


@given(*[st.lists(st.sampled_from([1, 1, 2, 3, 7, 10**6]), min_size=1, max_size=12)] * 2)
@example([1, 1, 1, 2, 3, 7], [1, 1, 1, 2, 3, 7])
def test_any_samples_are_sound_and_swapping_flips_every_sign(a, b):
    every = {"tests": list(TESTS), "bounds": {"moves": 0.5}}
    one, other = rows_of(a, b, **every), rows_of(a, b, groups=["blue", "red"], **every)
    assert_sound(one)
    np.testing.assert_allclose(one["p"], other["p"], rtol=1e-7)
    differences = ["permutation", "welch", "mann_whitney", "tost"]
    np.testing.assert_allclose(
        one.loc[differences, ["estimate", "ci_low", "effect_size", "effect_low"]],
        -other.loc[differences, ["estimate", "ci_high", "effect_size", "effect_high"]],
        atol=1e-7,
    )
    np.testing.assert_allclose(one.loc["gee", "estimate"] * other.loc["gee", "estimate"], 1)
    np.testing.assert_allclose(one.loc["bayes", "statistic"], other.loc["bayes", "statistic"])


def test_equal_constant_groups():
    tests = rows_of([4] * 5, [4] * 5)
    assert tests["p"].dropna().to_dict() == {"permutation": 1, "mann_whitney": 1}


def test_different_constant_groups():
    tests = rows_of([4] * 5, [5] * 5)
    assert tests.loc["permutation", ["estimate", "p"]].tolist() == pytest.approx([-1, 2 / 252])
    assert tests.loc[["welch", "gee", "tost"], "p"].isna().all()


def test_a_group_without_violations_has_no_odds_ratio():
    log = counts_log(red=[5, 6, 7, 8], blue=[5, 6, 7, 9]).assign(violations=[0, 0, 0, 0, 1, 0, 2, 1])
    tests = analysis.compare(log, ["violation_rate"]).tests.set_index("test")
    assert_sound(tests)
    assert "rate is 0 or 1" in tests.loc["gee", "note"]
    assert tests["p"].isna().to_dict() == {test: test in ("gee", "tost", "bayes") for test in tests.index}


def test_a_huge_effect():
    tests = rows_of([1, 2] * 200, [10**9, 10**9 + 1] * 200)
    assert_sound(tests)
    assert "log10(BF10) =" in tests.loc["bayes", "note"]
    assert tests.loc["permutation", "p"] == 1 / 10_000
    assert tests.loc["welch", "effect_low"] < tests.loc["welch", "effect_size"] < tests.loc["welch", "effect_high"] < 0


def test_rounding_errors_are_ties():
    noisy, clean = (
        Samples(np.array([0.1 + 0.2, 0.3, 0.5]), np.array([0.3, 0.7 - 0.4, 0.1])),
        Samples(np.array([3, 3, 5]), np.array([3, 3, 1])),
    )
    assert ranks.mann_whitney(noisy)["p"] == ranks.mann_whitney(clean)["p"]
    assert Samples(np.array([0.1 + 0.2, 0.3]), np.array([0.3, 0.7 - 0.4])).defect


def test_one_measure_does_not_depend_on_others_or_on_row_order(luiss, result):
    shuffled = luiss.sample(frac=1, random_state=1).astype({"group": pd.CategoricalDtype(["green", "blue", "red"])})
    for measure in ("pass_rate", "regret"):
        expected = result.tests[result.tests["measure"] == measure].reset_index(drop=True)
        found = analysis.compare(shuffled, [measure]).tests
        expected["p_holm"] = expected["p"]  # alone, it is its own family
        pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_three_groups_get_an_omnibus_test_and_adjusted_pairs():
    groups = {"a": [3, 4, 5, 4, 6], "b": [4, 5, 6, 7, 5], "c": [8, 9, 9, 11, 12]}
    tests = analysis.compare(counts_log(**groups), ["moves"], ["permutation"]).tests
    assert tests["test"].tolist() == ["omnibus", "permutation", "permutation", "permutation"]
    assert tests["p"][0] < 0.005
    assert tests["p_holm"][1:].tolist() == pytest.approx(sm.stats.multipletests(tests["p"][1:], method="holm")[1])


def test_a_check_that_misses_its_error_rate_runs_only_by_name():
    unequal, equal = rows_of(range(1, 7), range(1, 25)), rows_of(range(1, 31), range(2, 32))
    withheld = unequal[unequal["note"].fillna("").str.contains("only if you ask for it by name")]
    assert withheld.index.tolist() == ["welch", "gee"]
    assert withheld[["estimate", "p"]].isna().all(axis=None)
    named = rows_of(range(1, 7), range(1, 25), tests=["welch"]).loc["welch"]
    assert named["p"] == pytest.approx(scipy.stats.ttest_ind(range(1, 7), range(1, 25), equal_var=False).pvalue)
    assert "too many false positives" in named["note"]
    assert not equal["note"].fillna("").str.contains("caution").any()


def test_mann_whitney_with_ties_is_exact():
    # R: coin::wilcox_test(y ~ group, distribution = "exact") gives 0.04762
    assert ranks.mann_whitney(Samples(np.zeros(5), np.array([0, 1, 1, 2, 1])))["p"] == pytest.approx(12 / 252)


@given(SMALL, SMALL)
def test_rank_tests_of_small_samples_are_enumeration(a, b):
    midranks = scipy.stats.rankdata(a + b) - (len(a + b) + 1) / 2
    sums = np.abs([sum(chosen) for chosen in combinations(midranks, len(a))])
    assert ranks.mann_whitney(Samples(np.array(a), np.array(b)))["p"] == pytest.approx(np.mean(sums >= sums[0]))
    nonzero = np.array([x - y for x, y in zip(a, b) if x != y])
    signed = np.sign(nonzero) * scipy.stats.rankdata(np.abs(nonzero))
    sums = np.abs([np.dot(signs, signed) for signs in product((1, -1), repeat=len(signed))])
    pairs = Samples(*np.array(list(zip(a, b))).T, True)
    assert ranks.mann_whitney(pairs)["p"] == pytest.approx(np.mean(sums >= sums[0]))


@pytest.mark.parametrize(("n_a", "n_b"), [(8, 8), (6, 24)])
def test_the_widened_bootstrap_of_normal_scores_is_the_t_interval(n_a, n_b):
    """A plain percentile interval is 15% narrower at 8 + 8, and 20% at 6 + 24."""
    a, b = (scipy.stats.norm.ppf((np.arange(n) + 0.5) / n) for n in (n_a, n_b))
    welch = scipy.stats.ttest_ind(a, b + 1, equal_var=False)
    margin = scipy.stats.t.ppf(0.975, welch.df if n_a == n_b else n_a - 1) / abs(welch.statistic)
    low, high = resampling.bootstrap_interval(Samples(a, b + 1), 1)
    assert (high - low) / 2 == pytest.approx(margin, rel=0.035)


def test_two_shares_differ_by_at_most_100_points():
    log = counts_log(red=[4, 4], blue=[4, 4]).assign(passes=[0, 3, 1, 4], age=[20, 30, 25, 21])
    tests = (
        analysis.compare(log, ["pass_rate"], bounds={"pass_rate": 0.1}, covariates=["age"])
        .tests.set_index("test")
        .drop("gee")
    )
    assert tests.loc["welch", ["ci_low", "ci_high"]].tolist() == [-1, 1]
    assert tests[["ci_low", "ci_high"]].abs().max(axis=None) == 1
    assert "cut at 100" in tests.loc["tost", "note"]


@pytest.mark.parametrize("cells", [(27, 3, 3, 27), (8, 2, 2, 8), (15, 15, 15, 15)])
def test_few_people_of_one_group_in_a_block_make_no_false_difference(cells):
    rng, count = np.random.default_rng(1), sum(cells)
    block, in_first = np.repeat([0, 1, 0, 1], cells), np.repeat([True, True, False, False], cells)
    found = []
    for values in rng.normal(size=(1000, count)) + block:
        samples = stratified_samples(values, np.ones(count), block, np.arange(count), in_first, in_blocks=True)
        error, df = samples.cautious_welch()
        found.append(abs(samples.estimate) / error > scipy.stats.t.isf(0.025, df))
    assert 0.02 < np.mean(found) < 0.065
