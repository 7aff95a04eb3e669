"""Reliability, and the figures of one person, of a correlation and of a model's checks."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import analysis
import sim
from analysis import figures
from analysis.stats.basics.correlation import within_groups
from tests.helpers import CLEAN, counts_log, design, refusal


def cohort(ability, people=150, hands=12, seed=0):
    """Counts with a variance of 4 within people. Red needs many more moves, which is no difference within a group."""
    random = np.random.default_rng(seed)
    log = pd.MultiIndex.from_product([range(people), range(1, hands + 1)], names=["number", "hand"]).to_frame(False)
    level = random.normal(0, ability, people)[log["number"]]
    is_red = log["number"] % 2 == 0
    moves = (20 + 10 * is_red + level + random.normal(0, 2, len(log))).round()
    log = log.assign(participant="p" + log["number"].astype(str), group=np.where(is_red, "red", "blue"), moves=moves)
    return log.assign(score=level + 50.0 * is_red).drop(columns="number")


def test_reliability_is_the_stepped_up_correlation_of_odd_and_even_hands():
    log = cohort(0.6)
    halves = log.pivot_table("moves", ["group", "participant"], log["hand"] % 2)
    centred = halves - halves.groupby("group").transform("mean")
    r = centred[0].corr(centred[1])
    row = analysis.compare(log, ["moves"]).reliability.iloc[0]
    assert row["reliability"] == pytest.approx(2 * r / (1 + r))
    assert row["ci_low"] < 0.36 / (0.36 + 4 / 12) < row["ci_high"]
    times = row["hands_needed"] / 12
    assert times * row["reliability"] / (1 + (times - 1) * row["reliability"]) == pytest.approx(0.8, abs=0.005)
    assert row["hands_needed_low"] < row["hands_needed"] < row["hands_needed_high"]
    stricter = analysis.compare(log, ["moves"], plan={"alpha": 0.01}).reliability.iloc[0]
    assert stricter["ci_low"] < row["ci_low"]


def test_a_difference_between_groups_is_no_reliability():
    row = analysis.compare(cohort(0), ["moves"]).reliability.iloc[0]
    assert row["ci_low"] < 0 < row["ci_high"] < 0.5
    assert "includes 0" in row["note"]


def test_reliability_says_why_it_has_no_value():
    assert "both halves" in analysis.compare(counts_log(red=[4, 5, 6], blue=[5, 7, 8])).reliability["note"][0]
    last = analysis.Measure("last", lambda hands: hands["moves"].iloc[11])
    assert "fails on half" in analysis.compare(cohort(1, 10), [last]).reliability["note"][0]


@given(st.integers(0, 10_000), st.integers(12, 30))
def test_the_interval_of_a_correlation_is_fishers_or_a_naive_jackknifes(seed, size):
    from scipy import stats

    random = np.random.default_rng(seed)
    values = pd.DataFrame(random.exponential(size=(size, 2)) + random.exponential(size=(size, 1)))
    groups, clusters = np.arange(size) % 3, np.arange(size) // 2

    def z(kept):
        centred = values[kept] - values[kept].groupby(groups[kept]).transform("mean")
        return np.arctanh(centred[0].corr(centred[1]))

    whole, without = z(clusters >= 0), [z(clusters != one) for one in np.unique(clusters)]
    error = np.sqrt((len(without) - 1) * np.var(without))
    margin = max(stats.t.ppf(0.95, len(without) - 1) * error, stats.norm.ppf(0.95) / np.sqrt(size - 5))
    found = within_groups(values[0].to_numpy(), values[1].to_numpy(), groups, clusters, 0.1)
    assert found == pytest.approx(np.tanh([whole, whole - margin, whole + margin]))


def test_the_figure_of_a_correlation_leaves_out_the_difference_between_groups():
    log = cohort(0.6)
    people = log.groupby(["group", "participant"])[["score", "moves"]].mean()
    centred = people - people.groupby("group").transform("mean")
    result = analysis.compare(log, ["moves"])
    ax = figures.correlation(result, "moves", "score", order=["blue", "red"], labels=["B", "R"])
    assert f"r = {centred['score'].corr(centred['moves']):.2f}, 95% CI" in ax.get_xlabel()
    x, y = ax.lines[1].get_data()
    assert y == pytest.approx(np.polyval(np.polyfit(*people.loc["blue"].to_numpy().T, 1), x))
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["B", "R"]
    assert "changes from hand to hand" in refusal(figures.correlation, result, "moves", "hand")
    assert "holds labels" in refusal(figures.correlation, result, "moves", "group")


@pytest.mark.parametrize("players", [1, 2])
def test_a_session_shows_each_hand(players):
    log = sim.simulate(design(players=players, population={"slips": 0.3}))
    hands = analysis.hands(log).head(6)
    ax = figures.session(log, "red-001")
    assert [bar.get_height() for bar in ax.patches[:12]] == [*hands["moves"], *hands["passes"]]
    assert [segment[0, 1] for segment in ax.collections[0].get_segments()] == hands["par"].tolist()
    assert len(ax.lines[0].get_xdata()) == hands["violations"].sum() > 0
    assert list(ax.figure.axes[-1].lines[0].get_ydata()) == hands["seconds"].tolist()
    assert ax.figure.get_supxlabel() == "synthetic data"
    assert "Did you mean" in refusal(figures.session, log, "red-01" if players == 1 else "red-pair-01")


def test_a_session_leaves_out_what_the_log_lacks():
    ax = figures.session(analysis.compare(CLEAN), "p01")
    assert ax.figure.axes == [ax]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["moves"]
    patterns = sim.simulate("patterns", 2)
    assert figures.session(patterns, patterns["participant"][0]).patches


def test_the_checks_show_overdispersion_and_stay_within_the_users_axes():
    log = cohort(0, 40)
    log["moves"] = 1 + np.random.default_rng(0).negative_binomial(5, 0.25, len(log))
    _, (left, right) = plt.subplots(1, 2)
    room = right.get_position()
    figures.model_checks(analysis.model(log, "moves ~ group", "poisson"), ax=right)
    _, first, second = left.figure.axes
    assert room.x0 <= first.get_position().x0 < second.get_position().x1 <= room.x1 + 1e-9
    assert float(second.get_title().split()[-1]) == pytest.approx(60 / 16, rel=0.2)  # the variance over the mean
