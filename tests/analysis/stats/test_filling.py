"""Filling in, and Lee's bound, against closed forms and plain loops."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from analysis.stats.missing.filling import fill_in_leavers, finish_hands
from analysis.stats.missing.trimming import Side, lee_p, without_the_highest


def finished(moves, unfinished, block=None):
    moves, unfinished = np.array(moves, float), np.array(unfinished, bool)
    block = np.zeros(len(moves), int) if block is None else np.array(block)
    return finish_hands((moves + unfinished)[:, None], moves, unfinished, block)[:, 0]


def test_an_unfinished_hand_counts_as_the_mean_of_those_that_went_further():
    # The 9 gets one more move, the unfinished 5 is the mean of 8 and 10, and the 2 is the mean of all the rest.
    assert finished([2, 3, 5, 5, 8, 9], [1, 0, 0, 1, 0, 1]).tolist() == [7, 3, 5, 9, 8, 10]


def test_a_hand_is_completed_only_from_its_own_block():
    assert finished([2, 4, 2, 20], [1, 0, 1, 0], [0, 0, 1, 1]).tolist() == [4, 4, 20, 20]


@given(st.integers(0, 10**6))
def test_the_completed_mean_is_that_of_the_kaplan_meier_curve(seed):
    rng = np.random.default_rng(seed)
    moves, unfinished = np.append(rng.integers(1, 9, 30), 12), np.append(rng.random(30) < 0.4, False)
    curve = stats.ecdf(stats.CensoredData.right_censored(moves, unfinished)).sf
    assert finished(moves, unfinished).mean() == pytest.approx(curve.evaluate(np.arange(12)).sum())


def plain_mean(values, played, first):
    """The group's mean over the hands from `first` on, by the regression of later on earlier hands."""
    stayers, means = values[played == values.shape[1]], []
    for own, reached in zip(values, played):
        total = own[first:reached].sum()
        if reached < values.shape[1]:
            line = stats.linregress(stayers[:, :reached].mean(axis=1), stayers[:, max(reached, first) :].sum(axis=1))
            total += line.intercept + line.slope * own[:reached].mean()
        means.append(total / (values.shape[1] - first))
    return np.mean(means)


def filled(values, played, first=0, own_level=False, owner=None, bottom=None):
    """Each person's completed value, and their pseudo-value."""
    reached, counted = np.arange(values.shape[1]) < played[:, None], np.arange(values.shape[1]) >= first
    top, bottom = values * reached, 1.0 * reached * (1 if bottom is None else bottom)
    owner = np.arange(len(values)) if owner is None else owner
    found = fill_in_leavers(top, bottom, played, counted, owner, own_level)
    top, total = top + np.nan_to_num(found.top), (bottom + np.nan_to_num(found.bottom)) @ counted
    return top @ counted / total, (top + found.moved) @ counted / total


@given(st.integers(0, 10**6), st.sampled_from([1, 2]))
def test_the_pseudo_values_are_those_of_a_jackknife_that_repeats_the_filling(seed, together):
    rng = np.random.default_rng(seed)
    values, owner = rng.normal(size=(16, 1)) + rng.normal(size=(16, 9)), np.arange(16) // together
    played = np.array([9] * 12 + [*rng.integers(1, 9, 4)])
    shown, pseudo = filled(values, played, 3, owner=owner)
    whole, owners = plain_mean(values, played, 3), owner.max() + 1
    assert (shown.mean(), pseudo.mean()) == pytest.approx((whole, whole))
    without = np.array([plain_mean(values[owner != at], played[owner != at], 3) for at in range(owners)])
    expected, found = owners * whole - (owners - 1) * without, pseudo.reshape(owners, -1).mean(axis=1)
    stayed = slice(12 // together)  # whose pseudo-values are centred
    assert found[stayed] - found[stayed].mean() == pytest.approx(expected[stayed] - expected[stayed].mean())
    assert found[stayed.stop :] == pytest.approx(expected[stayed.stop :])


def test_at_their_own_level_many_leavers_keep_their_gap():
    rng = np.random.default_rng(1)
    values, played = rng.normal(size=(2000, 8)) + 3 * (np.arange(2000) < 500)[:, None], np.repeat([4, 8], [500, 1500])
    expected = values[500:, 4:].mean() + values[:500, :4].mean(axis=1) - values[500:, :4].mean()
    assert filled(values, played, 4, own_level=True)[0][:500] == pytest.approx(expected, abs=0.01)
    assert filled(values, played, 4)[0][:500].mean() < 0.5  # the stayers' earlier hands predict nothing


def test_one_leavers_single_hand_is_mostly_taken_for_luck():
    values = np.random.default_rng(1).normal(size=(30, 40))
    values[0, 0] = 4
    assert abs(filled(values, np.array([1] + [40] * 29), 1, own_level=True)[0][0]) < 0.5


def test_each_stayer_counts_alike_in_a_rate_however_many_moves_they_made():
    passes, moves = (
        np.array([[1, 1], [1, 1], [1, 9], [1, 9], [1, 0.0]]),
        np.array([[4, 2]] * 2 + [[4, 90]] * 2 + [[4, 0]]),
    )
    assert filled(passes, np.array([2, 2, 2, 2, 1]), 1, bottom=moves)[0][-1] == pytest.approx((1 / 2 + 1 / 10) / 2)


def side(scores, share=1.0):
    return Side(np.array(scores, float), np.arange(len(scores)), share, len(scores) / share)


class TestLeesBound:
    def test_the_highest_go(self):
        assert without_the_highest(np.array([5, 1, 9, 3]), 0.5).tolist() == [False, True, False, True]

    def test_with_equal_losses_it_is_welchs_test(self):
        a, b = [5, 7, 8, 12, 9], [1, 2, 6, 3]
        expected = stats.ttest_ind(a, b, equal_var=False).pvalue
        assert lee_p([[side(a), side(np.negative(b))]]) == pytest.approx(expected)

    def test_an_effect_that_the_missing_could_explain_has_a_p_of_1(self):
        assert lee_p([[side([1, 1, 1, 1, 9, 9, 9, 9]), side([-1, -1, -1, -1], 0.5)]]) == 1
        assert lee_p([[side([5, 6, 5, 6] * 4 + [9] * 4), side([-1, -2] * 8, 0.8)]]) < 1e-4

    def test_its_error_has_lees_three_parts(self):
        kept, cut, others = np.arange(8.0), 7, np.array([1.0, 2, 3, 6])
        winsorised = np.append(kept, [cut, cut])
        variances = [10 * winsorised.var() / 8**2 * 8 / 7, others.var(ddof=1) / 4, (cut - kept.mean()) ** 2 * 0.2 / 4]
        df = sum(variances) ** 2 / (variances[0] ** 2 / 7 + variances[1] ** 2 / 3)
        expected = 2 * stats.t.sf((kept.mean() + others.mean()) / sum(variances) ** 0.5, df)
        assert lee_p([[side([*kept, 20, 30]), side(others, 0.8)]]) == pytest.approx(expected)

    def test_its_error_allows_for_the_trimming(self):
        """The lowest fifth of one side go, so the true bound is 0. Welch's test of what is left errs far more often."""
        rng, ours, welchs = np.random.default_rng(1), [], []
        for _ in range(1500):
            a, b = rng.normal(size=(2, 60))
            b = b[b > stats.norm.ppf(0.2)]
            ours.append(lee_p([[side(-a), side(b, len(b) / 60)]]))
            welchs.append(stats.ttest_ind(np.sort(a)[-len(b) :], b, alternative="less").pvalue)
        assert 0.008 < np.mean(np.array(ours) < 0.05) < 0.035
        assert np.mean(np.array(welchs) < 0.025) > 0.035
