"""The report in a browser: on a desk, on a phone and on A4."""

import pytest
from playwright.sync_api import sync_playwright

import analysis
import sim
from analysis.api import demo
from analysis.figures.main import main_chart
from analysis.report.html import report_page
from analysis.report.tables import overview
from tests.helpers import counts_log, launch_chromium

A4_TEXT_WIDTH = round(180 / 25.4 * 96)


@pytest.fixture(scope="module")
def page():
    with sync_playwright() as playwright:
        yield launch_chromium(playwright).new_page()


@pytest.fixture(scope="module")
def demo_page(tmp_path_factory):
    result, truth, _ = demo.run_demo(folder := tmp_path_factory.mktemp("demo"))
    return result, truth, (folder / "report.html").read_text("utf-8")


@pytest.fixture(scope="module")
def four_groups(tmp_path_factory):
    log = sim.simulate("luiss", 16)
    log["group"] += (
        log["participant"].str[-1].map(lambda digit: "_paid_by_time" if int(digit) % 2 else "_paid_by_moves")
    )
    result, folder = analysis.compare(log), tmp_path_factory.mktemp("four")
    main_chart(result).save(folder, "main", ["png"])
    return report_page(result, {"main": main_chart(result)}, folder, None)


def show(page, html, width, media="screen"):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(media=media)
    page.set_content(html)


def test_the_first_screen_has_what_matters_and_the_rest_is_short(page, demo_page, four_groups):
    show(page, demo_page[2], 1280)
    for selector in (".answers", "figure", "text=Participants: 40 red and 40 blue"):
        box = page.locator(selector).first.bounding_box()
        assert box["y"] + box["height"] < 800
    assert len(page.inner_text("body").split()) < 1100
    assert "Best passes" not in page.inner_text("body")
    show(page, four_groups, 1280)
    assert len(page.inner_text("body").split()) < 1300


def test_the_print_is_short_and_has_the_appendix_on_request(page, demo_page, four_groups):
    for html in (demo_page[2], four_groups):
        show(page, html, A4_TEXT_WIDTH, "print")
        assert 1 <= page.pdf(prefer_css_page_size=True).count(b"/Type /Page\n") <= 4
        page.evaluate("document.querySelector('#ask-for-appendix input').checked = true")
        edges = page.eval_on_selector_all(
            "table", "all => all.map(t => [t.checkVisibility(), t.getBoundingClientRect().right])"
        )
        assert len(edges) > 10
        assert all(visible and right <= A4_TEXT_WIDTH + 0.5 for visible, right in edges)


def test_a_phone_gets_no_sideways_scroll(page, demo_page):
    show(page, demo_page[2], 390)
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.eval_on_selector_all(".scroll", "all => all.every(box => box.scrollWidth <= box.clientWidth)")


def test_the_demo_has_the_truth_beside_each_estimate(page, demo_page):
    result, truth, html = demo_page
    large = analysis.hands(sim.simulate("demo", demo.LARGE_COHORT, 2)).query("phase == 'test' and solved")
    means = large.groupby(["group", "participant"])["moves"].mean().groupby("group").mean()
    assert truth.differences["moves"] == pytest.approx(means["red"] - means["blue"])
    show(page, html, 1280)
    cells = page.locator("tbody tr").first.locator("td").all_inner_texts()
    assert cells[3].startswith(f"{result.verdicts['estimate'][0]:.2f} [")
    assert cells[4] == f"{truth.differences['moves']:.2f}"
    assert page.locator("tbody td").nth(3).evaluate("cell => getComputedStyle(cell).textAlign") == "right"


def test_only_the_users_bound_gives_equivalence_and_the_p_is_that_of_the_difference():
    log = counts_log(red=[5] * 20 + [6], blue=[5] * 20 + [4])
    for bounds, mark in ((None, "undecided"), ({"moves": 1}, "equivalent ±1.00")):
        result = analysis.compare(log, ["moves"], bounds=bounds)
        table = overview.measures_table(result, "primary", None)
        assert table.cells["Verdict"][0] == mark
        assert table.cells["p"][0] == f"{result.tests['p'][0]:.3f}".removeprefix("0")
        assert ("bounds={" in overview.headline(result)[-1].evidence) == (not bounds)


def test_many_groups_are_summed_up_by_who_is_higher():
    result = analysis.compare(
        counts_log(a=[3, 4, 5, 4, 6, 5], b=[4, 5, 6, 3, 5, 4], c=[8, 9, 9, 11, 12, 10]), ["moves"]
    )
    assert overview.headline(result)[0].verdict == "Group c needed more moves than group a and group b."
    assert overview.headline_table(result, None).cells["Difference [95% CI]"][1].startswith("−5.33 [")
    assert overview.measures_table(result, "primary", None).cells.iloc[0].tolist()[1:] == [
        "4.50",
        "4.50",
        "9.83",
        "c > a, b",
    ]


def test_a_sentence_has_the_digits_that_show_the_difference():
    log = counts_log(red=[5] * 250 + [6], blue=[5] * 251)
    assert "red averaged 5.004 and blue 5.000: a difference of 0.004 " in analysis.compare(log, ["moves"]).answers[0]
