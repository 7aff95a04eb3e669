"""The data behind each figure."""

import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pytest
import scipy.stats
from matplotlib.collections import LineCollection, PathCollection

import analysis
import sim
from analysis import figures
from tests.helpers import ROOT, design


@pytest.fixture(scope="module")
def patterns():
    return analysis.compare(sim.simulate("patterns", 8))


def swarms(ax):
    return [points.get_offsets()[:, 1].tolist() for points in ax.collections if isinstance(points, PathCollection)]


def bars(ax):
    """The lower and upper end of each line drawn by vlines or hlines."""
    return [
        segment for lines in ax.collections if isinstance(lines, LineCollection) for segment in lines.get_segments()
    ]


def by_group(values, name, scale=1):
    return [pytest.approx(sorted(scale * own.dropna())) for _, own in values.groupby("group", sort=False)[name]]


def test_shares_are_drawn_in_percent(result):
    ax, row = figures.route_use(result), result.tests.query("measure == 'share_422'").iloc[0]
    assert swarms(ax) == by_group(result.participants, "share_422", 100)
    zero = 100 * result.participants["share_422"][8:].mean()
    assert ax.lines[0].get_ydata() - zero == pytest.approx([100 * row["ci_low"], 100 * row["ci_high"]])


def test_the_main_figure_has_the_primary_measures(result):
    for ax, name, scale in zip(
        figures.main_figure(result, plt.figure().subplots(4)), result.study.game.primary, (1, 100, 100)
    ):
        assert swarms(ax) == by_group(result.participants, name, scale)


def test_the_difference_is_that_of_the_verdict(luiss):
    result = analysis.compare(luiss.query("participant > 'red-004' or group == 'blue' or hand <= 18"), ["moves"])
    diamond = figures.difference(result).lines[1].get_ydata()[0] - result.participants["moves"][8:].mean()
    assert diamond == pytest.approx(result.verdicts["estimate"][0])
    assert diamond != pytest.approx(result.tests["estimate"][0], abs=0.01)


def test_what_is_not_comparable_gets_no_difference_but_the_perfect_player(result):
    ax = figures.difference(result, "trained_route")
    assert (len(ax.lines), ax.get_xlabel()) == (0, "Not comparable")
    perfect = result.questions["lock_in"].reference["trained_route"]
    assert [bar[0, 1] for bar in bars(ax)[-2:]] == pytest.approx([100 * perfect["red"], 100 * perfect["blue"]])


@pytest.mark.parametrize(
    ("figure", "question", "names", "scale"),
    [
        (figures.pass_quality, "passes", ["best_passes", "wasted_passes", "missed_passes"], 1),
        (figures.violation_kinds, "violations", ["violations_color", "violations_number", "violations_direct"], 100),
    ],
)
def test_measures_by_group(result, figure, question, names, scale):
    ax, values = figure(result), result.questions[question].values
    assert swarms(ax) == [swarm for name in names for swarm in by_group(values, name, scale)]
    interval = scipy.stats.ttest_1samp(scale * values[names[0]][:8], 0).confidence_interval()
    assert bars(ax)[0][:, 1] == pytest.approx(np.clip(interval, 0, None))


def test_the_first_switch_is_cumulative(result):
    values = result.questions["lock_in"].values
    for line, (_, own) in zip(figures.first_switch(result).lines, values.groupby("group", sort=False)):
        assert line.get_ydata() == pytest.approx(
            [100 * (own["first_switch"] > hand).mean() for hand in line.get_xdata()]
        )
        assert len(set(line.get_ydata())) > 2


def test_times_by_hand(result):
    red = result.hands.query("group == 'red'").eval("pace = seconds / moves").groupby("hand")["pace"].mean()
    assert figures.learning_curve(result, "time", block=1).lines[0].get_ydata() == pytest.approx(red.to_numpy())


def test_the_costliest_situation(result):
    row = result.questions["mistakes"].table.iloc[1]
    texts = [text.get_text() for text in figures.mistake(result, 2).texts]
    faces = row["known"].replace("??", "?").replace("H", "♥").replace("C", "♣").split()
    assert texts[:12:2] == faces
    assert texts[-1].startswith(f"{row['regret']:.1f} moves lost in {row['visits']} visits")


def test_the_power_curve():
    power = analysis.power(design(), [4, 8], 20, measures=["moves"])
    ax = figures.power_curve(power)
    assert ax.lines[0].get_xydata() == pytest.approx(power.table[["participants", "power"]].to_numpy() * [1, 100])
    assert np.array(bars(ax))[:, :, 1] == pytest.approx(100 * power.table[["ci_low", "ci_high"]].to_numpy())


def test_the_outcomes_of_patterns(patterns):
    table = patterns.questions["outcomes"].table
    assert figures.hand_outcomes(table).lines[0].get_xdata() == pytest.approx(100 * table["share"].to_numpy())


@pytest.mark.parametrize("name", ["pass_quality", "violation_kinds", "route_use", "first_switch", "mistake"])
def test_a_figure_of_the_other_game_says_so(patterns, name):
    assert "PATTERNS" in getattr(figures, name)(patterns).texts[0].get_text()


def test_patterns_has_no_times(patterns):
    assert "times" in figures.learning_curve(patterns, "time").texts[0].get_text()


def test_outcomes_needs_no_import_of_its_own():
    code = "import analysis; assert callable(analysis.games.patterns.outcomes)"
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0


def test_a_board_only_hides_the_ticks_of_the_users_axes():
    ax = figures.board("4H 3C ?? ?? 2H ??", ax=plt.subplots()[1])
    ax.set_axis_on()
    assert len(ax.get_xticks()) > 1
    assert len(ax.get_yticks()) > 1
