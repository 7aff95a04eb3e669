"""What is said beside a result must be true of that log, whatever its shape."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.collections import PathCollection
from matplotlib.markers import MarkerStyle

import analysis
import sim
from analysis import figures
from analysis.figures.colours import looks
from analysis.games.target_the_two.measures import MEASURES
from analysis.report.words.phrases import about_the_tipping_point
from analysis.report.words.results_section import about_the_checks, results_section
from docs import site_hooks
from tests.helpers import counts_log


@pytest.fixture(scope="module")
def without_phases():
    return analysis.compare(sim.simulate("luiss", 8).drop(columns="phase"))


def test_no_group_looks_like_a_difference_or_like_the_perfect_player():
    for look in looks([f"group {number}" for number in range(8)], None, None, None).values():
        assert look.marker not in "dD"
        assert look.linestyle == "-" or look.linestyle[1][0] > 2  # longer than a dot
    ax = figures.difference(analysis.compare(counts_log(control=[5, 6, 7, 9], treatment=[6, 8, 9, 9])), "moves")
    diamond = MarkerStyle("D").get_path().transformed(MarkerStyle("D").get_transform())
    people = [one.get_paths()[0] for one in ax.collections if isinstance(one, PathCollection)]
    assert len(people) == 2
    assert not [path for path in people if np.array_equal(path.vertices, diamond.vertices)]


def test_a_caption_names_only_what_is_drawn():
    counts = analysis.compare(counts_log(red=[5, 6, 7, 9], blue=[6, 8, 9, 9]))
    one_group = analysis.compare(sim.simulate("luiss", 4).query("group == 'red'"))
    assert "diamond" in figures.caption(figures.difference(counts, "moves"))
    assert "diamond" not in figures.caption(figures.difference(one_group, "moves"))
    assert "perfect" not in figures.caption(figures.learning_curve(counts, "moves"))
    assert "perfect" in figures.caption(figures.learning_curve(one_group, "moves"))
    assert figures.caption(figures.main_figure(counts)).startswith("(a) Each point is one participant")


def test_the_heading_the_figure_and_the_units_are_of_the_hands_that_decided(without_phases):
    assert "on the 27 of the 42 hands" in str(without_phases)
    verdict = without_phases.verdicts.iloc[0]
    means = without_phases.units.groupby("group")["moves"].mean()
    assert means[["red", "blue"]].tolist() == pytest.approx([verdict["mean_a"], verdict["mean_b"]])
    assert "on the same hands" in figures.caption(figures.difference(without_phases, "moves"))


def test_half_of_a_group_is_named():
    log = sim.simulate("luiss", 12)
    is_green = log["participant"].astype(str).str[-1].astype(int) % 2 == 0
    question = analysis.compare(log.assign(group=log["group"].astype(str).mask(is_green, "green"))).questions["lock_in"]
    verdicts = question.verdicts.query("measure == 'trained_route' and p.notna()")
    assert sorted(verdicts["among"]) == ["those trained on 422", "those trained on 442"]
    assert "those trained on 442" in repr(question)


def test_the_tree_says_where_it_cuts_a_path():
    found = analysis.sequences(sim.simulate("luiss", 12))
    ax = figures.sequence_tree(found)
    assert any("on to" in text.get_text() for text in ax.texts)
    assert "are cut" in figures.caption(ax)


def test_the_paper_of_a_default_run_has_at_most_600_words():
    result = analysis.compare(sim.simulate("demo"))
    texts = [result.methods, *pd.Series(results_section(result)).sum()]
    assert [paragraph.split(".")[0] for paragraph in result.methods.split("\n\n")] == [
        "Design",
        "Participants",
        "Measures",
        "Analysis",
    ]
    assert len(" ".join(texts).split()) <= 600


@pytest.mark.parametrize(("point", "words"), [(0.4, "by 40.0 percentage points."), (1.7, "more than a share can be.")])
def test_a_tipping_point_of_a_share(point, words):
    assert about_the_tipping_point(pd.Series({"tipping_point": point}), MEASURES["share_422"]).endswith(words)


def test_a_check_that_points_the_other_way_is_named_so():
    # Most of the first group are a little lower, and the rest are far higher, so the mean and the ranks disagree.
    result = analysis.compare(counts_log(red=[4] * 75 + [30] * 25, blue=[5] * 100), ["moves"])
    assert result.verdicts["higher"][0] == "red"
    assert "Mann–Whitney test of moves per hand (in the opposite direction, p < .001)" in about_the_checks(result)


def test_the_site_prints_a_bar_in_a_table_as_one_would_type_it():
    row = r"| `(1 \| participant)` | [03](notebooks/03.ipynb) |"
    assert site_hooks.on_page_markdown(row) == "| `(1 | participant)` | [03](notebooks/03.md) |"
