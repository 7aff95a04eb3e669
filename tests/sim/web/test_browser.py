"""Plain studies in a real Chromium."""

import re

import pandas as pd
from playwright.sync_api import expect

import analysis
from tests.helpers import ttt
from tests.sim.web.serving import SOLUTION, TOKEN, Server, small_design
from tests.sim.web.visiting import PHONE, Visitor


def test_both_groups_play_a_study_that_is_then_analysed(browser, site, tmp_path):
    server = site()
    for group, means in (("red", "click"), ("blue", "tap"), ("red", "keys"), ("blue", "click")):
        visitor = Visitor(browser.new_context(**(PHONE if means == "tap" else {})), server.url, means)
        page = visitor.page
        expect(page.locator(".group h2")).to_have_text(["RED GROUP", "BLUE GROUP"])
        visitor.use(f"[data-group={group}] button")
        expect(page.locator("#board .back")).to_have_count(4)
        visitor.choose("up")
        expect(page.locator("#message")).to_contain_text("First click Color")
        visitor.move("number")
        expect(page.locator("#message")).to_contain_text("never exchange")
        visitor.choose(SOLUTION[0])
        page.reload()
        expect(page.locator("#moves")).to_have_text("Moves: 1")
        visitor.move("target")
        expect(page.locator("#message")).to_contain_text("the same number as Target")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        visitor.choose(SOLUTION[1])
        visitor.move(*SOLUTION[2:])
        expect(page.locator("#code")).to_have_text(re.compile("^[A-Z0-9]{8}$"))
        assert not visitor.errors
        assert all(url.startswith(server.url) for url in visitor.requests)

    admin = browser.new_page()
    admin.goto(f"{server.url}admin#{TOKEN}")
    expect(admin.locator("#groups-table tr").first.locator("td")).to_have_text(["red", "30", "2", "2", "0"])
    with admin.expect_download() as download:
        admin.click("#download")
    ttt("export", server.db, "--out", log := tmp_path / "log.csv")
    assert download.value.path().read_bytes() == log.read_bytes()
    assert "No contradictions" in ttt("check", log)
    ttt("analyze", log, "--out", tmp_path / "out", "--tables-only")
    hands = pd.read_csv(tmp_path / "out" / "hands.csv")
    columns = ["moves", "passes", "violations_direct", "violations_number", "peeks"]
    assert hands[columns].to_numpy().tolist() == [[4, 1, 1, 1, 4], [1, 0, 0, 0, 1]] * 4
    assert pd.read_csv(log).query("resumed")["step"].tolist() == [4] * 4


def test_consent_instructions_and_italian(browser, site):
    groups = {name: {"instructions": {"en": "Go", "it": "<b>Vai</b>"}} for name in ("red", "blue")}
    server = site(web={"assignment": "random", "consent": "Posso?", "language": "it"}, groups=groups)
    visitor = Visitor(browser.new_context(), server.url + "?id=abc")
    page = visitor.page
    expect(page.locator(".group")).to_have_text(["GIOCA"])
    visitor.use(".group button")
    expect(page.locator("#trouble")).to_contain_text("consenso")
    page.check("#agree")
    visitor.use(".group button")
    expect(page.locator("#briefing-text")).to_have_text("<b>Vai</b>")
    visitor.use("#begin")
    expect(page.locator("#hand")).to_have_text("Mano 1 di 2")
    visitor.use("#language [lang=en]")
    expect(page.locator("#reminder")).to_have_text("Go")
    visitor.look()
    assert analysis.load(server.db)[["outside_id", "language"]].to_numpy().tolist() == [["abc", "en"]]


def test_mishaps_lose_nothing_and_double_nothing(browser, tmp_path, request):
    server, context = Server(tmp_path, small_design()).start(), browser.new_context()
    request.addfinalizer(server.kill)
    visitor = Visitor(context, server.url)
    page = visitor.page
    visitor.use("[data-group=red] button")
    visitor.look()
    page.locator("#board [data-place=number]").dblclick(delay=40)
    visitor.settle()

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    page.route("**/api/act", lose_the_answer, times=1)
    visitor.choose("down_color")
    visitor.look()

    second_tab = Visitor(context, server.url)
    second_tab.use("#earlier-games button")
    expect(second_tab.page.locator("#moves")).to_have_text("Moves: 1")
    visitor.choose("down_number")
    second_tab.choose("up")
    expect(second_tab.page.locator("#trouble")).to_contain_text("another tab")
    expect(second_tab.page.locator("#moves")).to_have_text("Moves: 2")

    visitor.look()
    server.kill()
    page.click("#pass")
    expect(page.locator("#trouble")).to_contain_text("not answering")
    server.start()
    visitor.settle()
    expect(page.locator("#moves")).to_have_text("Moves: 3")
    assert analysis.load(server.db)["action"].tolist() == [
        "peek",
        "direct",
        "down_color",
        "peek",
        "down_number",
        "peek",
        "pass",
    ]


def test_a_card_in_flight_takes_no_click(browser, site):
    page = Visitor(browser.new_context(), site().url).join().page
    places_hit = """async (places) => {
        const { animate } = await import(new URL("board.js", document.querySelector("script[type=module]").src));
        animate(document.querySelector("#board"), places, "exchange");
        document.getAnimations().forEach((flight) => flight.pause());  // each card is still over the other's place
        return places.map((place) => {
            const box = document.querySelector(`#board [data-place=${place}]`).getBoundingClientRect();
            const hit = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
            return hit.closest("[data-place]").dataset.place;
        });
    }"""
    assert page.evaluate(places_hit, ["color", "up"]) == ["color", "up"]
