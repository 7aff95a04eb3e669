"""Figures as users change them, with many groups, and along the hands."""

import io
from itertools import combinations, pairwise

import matplotlib as mpl
import numpy as np
import pytest
import seaborn as sns
from matplotlib.colors import to_rgb

import analysis
import sim
from analysis import figures
from analysis.figures.main import main_chart
from analysis.figures.style import ONE_COLUMN, TWO_COLUMNS
from tests.helpers import counts_log, refusal

GROUP_FIGURES = [
    figures.difference,
    figures.learning_curve,
    figures.attrition_curve,
    figures.violation_kinds,
    figures.pass_quality,
    figures.route_use,
    figures.route_by_deal,
    figures.first_switch,
]


def names_in(ax):
    texts = ax.get_legend().get_texts() if ax.get_legend() else ax.get_xticklabels()
    return [text.get_text().split("\n")[0] for text in texts]


@pytest.mark.parametrize("draw", GROUP_FIGURES, ids=lambda draw: draw.__name__)
def test_palette_order_and_labels(result, draw):
    ax = draw(result, palette=["green", "orange"], order=["blue", "red"], labels={"blue": "B", "red": "R"})
    assert names_in(ax)[:2] == ["B", "R"]
    first = (
        ax.lines[0].get_color()
        if draw.__name__.endswith(("curve", "deal", "switch"))
        else ax.collections[0].get_facecolor()[0]
    )
    assert to_rgb(first) == to_rgb("green")


def test_another_order_turns_the_difference_round(result):
    ax = figures.difference(result, order=["blue", "red"])
    zero = result.participants["moves"][:8].mean()
    assert ax.lines[1].get_ydata()[0] - zero == pytest.approx(-result.verdicts["estimate"][0])
    assert ax.get_xticklabels()[-1].get_text() == "blue −\nred"


def test_bad_styles_are_refused(result):
    assert "Did you mean 'red'?" in refusal(figures.difference, result, order=["rde"])
    assert "not one of seaborn's" in refusal(figures.difference, result, palette="nonsense")
    assert "one entry for each" in refusal(figures.difference, result, labels=["only one"])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("palette", ["Greys", "colorblind"])
def test_a_named_palette_at_a_journals_width(result, palette):
    with sns.plotting_context("paper"):
        ax = figures.main_figure(result, palette=palette)[0]
    assert len({tuple(colour) for points in ax.collections for colour in points.get_facecolor()}) == 2
    assert ax.figure.get_figwidth() == 7


def test_the_users_theme_wins(result):
    with mpl.rc_context():
        sns.set_theme(style="darkgrid", font="DejaVu Serif", font_scale=1.5)
        ax = figures.learning_curve(result)
        assert ax.get_facecolor()[:3] == to_rgb(mpl.rcParams["axes.facecolor"])
        assert ax.xaxis.label.get_fontsize() == mpl.rcParams["axes.labelsize"] == 18
        assert ax.get_legend().get_texts()[0].get_fontsize() > 14
        assert {text.get_fontfamily()[0] for text in (ax.yaxis.label, *ax.get_legend().get_texts())} == {"DejaVu Serif"}


def test_a_legend_can_be_asked_for_and_a_pdf_has_truetype(result):
    ax, file = figures.learning_curve(result), io.BytesIO()
    assert [text.get_text() for text in ax.legend().get_texts()] == ["red", "blue", "perfect play"]
    ax.figure.savefig(file, format="pdf")
    assert b"/FontFile2" in file.getvalue()
    assert b"/Type3" not in file.getvalue()


def test_letters_that_the_font_lacks_come_from_another_or_are_warned_of(result):
    with mpl.rc_context({"font.family": "cmss10"}):  # comes with matplotlib, and has no Cyrillic
        label = figures.difference(result, labels=["красный", "b"]).get_xticklabels()[0]
    assert len(label.get_fontfamily()) > 1
    with pytest.warns(UserWarning, match="No installed font has the letters"):
        figures.difference(result, labels=["\U000e0fff", "b"])


@pytest.mark.parametrize("count", [2, 4, 8])
@pytest.mark.parametrize("width", [ONE_COLUMN, TWO_COLUMNS])
def test_many_groups_have_all_pairs_under_whole_names_that_do_not_overlap(count, width):
    names = [f"Treatment_{at}_moves" for at in range(count)]
    result = analysis.compare(
        counts_log(**{name: [3 + at, 5, 9, 4] for at, name in enumerate(names)}), ["moves"], ["welch"]
    )
    figure = main_chart(result).draw(width)
    figure.draw_without_rendering()
    labels = figure.axes[0].get_xticklabels()
    expected = [[name, "n=4"] for name in names] + [[a, "−", b] for a, b in combinations(names, 2)]
    assert [label.get_text().split() for label in labels] == expected
    boxes = [label.get_window_extent() for label in labels]
    assert all(left.x1 <= right.x0 + 1.5 for left, right in pairwise(boxes))
    assert figure.axes[0].get_window_extent().height > 0.9 * figure.dpi


def test_blocks_keep_to_their_phase_and_perfect_players_follow_the_reference():
    result = analysis.compare(sim.simulate("null", 60, player="optimal"), ["moves"], ["welch"])
    red, _, perfect = figures.learning_curve(result).lines[:3]
    assert red.get_xdata()[:4].tolist() == [3, 8, 13, 18.5]
    hands = result.hands.query("group == 'red' and 16 <= hand <= 21")
    assert red.get_ydata()[3] == pytest.approx(hands["moves"].mean())
    assert red.get_ydata() == pytest.approx(perfect.get_ydata(), abs=0.2)
    assert np.ptp(perfect.get_ydata()) > 0.6


def test_the_attrition_curve(luiss):
    ax = figures.attrition_curve(analysis.compare(luiss.query("participant != 'red-001' or hand <= 20"), ["moves"]))
    assert ax.lines[0].get_ydata().tolist() == [100] * 20 + [87.5] * 22
    assert set(ax.lines[1].get_ydata()) == {100}


def test_routes_by_deal():
    result = analysis.compare(sim.simulate("luiss", 4, player={"red": "route_422", "blue": "route_442"}), ["moves"])
    ax = figures.route_by_deal(result)
    assert [set(line.get_ydata()) for line in ax.lines] == [{100}, {0}]
    perfect = analysis.hands(sim.simulate("luiss", 100, player="optimal")).query("phase == 'test'")
    shares = (perfect["route"] == "422").groupby(perfect["deal"]).mean()
    assert ax.patches[0].get_data().values == pytest.approx(100 * np.sort(shares), abs=10)
