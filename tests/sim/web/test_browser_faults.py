"""What participants and experimenters do by accident, in Chromium."""

import hashlib
import json
import shutil
import time

import pytest
from playwright.sync_api import expect

import analysis
from sim.web.export import export_study
from tests.helpers import SAMPLES
from tests.sim.web.serving import SOLUTION, TOKEN, Participant, admin, paid_design
from tests.sim.web.visiting import PHONE, Visitor

BRIEFED = {name: {"instructions": "Read me"} for name in ("red", "blue")}


def lose_the_answer(route):
    route.fetch()
    route.abort()


@pytest.mark.parametrize(("width", "height"), [(844, 340), (568, 280), (360, 640)])
def test_all_that_play_needs_is_in_sight_on_a_phone(browser, site, width, height):
    server = site(paid_design(**{"quiz": None, "web.quiz_attempts": None}))
    visitor = Visitor(
        browser.new_context(**PHONE | {"viewport": {"width": width, "height": height}}), server.url + "?id=1", "tap"
    )
    visitor.page.check("#agree")
    for control in (".group button", "#begin", "#begin"):
        visitor.use(control)
    visitor.move("number")
    visitor.sees("#message", "never exchange")
    visitor.page.evaluate("scrollTo(0, 0)")
    parts = visitor.page.locator("#board .place, #pass, #message, #goal, #clock").all()
    assert len(parts) == 10
    for part in parts:
        expect(part).to_be_in_viewport(ratio=0.99)


def test_the_rules_come_before_play_and_the_goal_is_restated(browser, site):
    visitor = Visitor(browser.new_context(**PHONE), site().url, "tap")
    rules, play = (visitor.page.locator(part).first.bounding_box() for part in ("#rules", ".group button"))
    assert rules["y"] + rules["height"] <= play["y"]
    visitor.join().sees("#goal", "Bring the 2♥")


def test_a_new_participant_in_one_tab_spares_the_game_in_another(browser, site):
    server, context = site(), browser.new_context()
    first = Visitor(context, server.url).join()
    first.move(*SOLUTION)
    second = Visitor(context, server.url + "?new").join("blue")
    second.move("up")
    first.page.on("dialog", lambda dialog: dialog.accept())
    first.use("#another")
    first.sees("#rules", "How to play")
    second.page.reload()
    second.sees("#moves", "Moves: 1")
    second.move("pass")
    assert export_study(server.db).log.query("group == 'blue'")["action"].tolist() == ["peek", "up", "peek", "pass"]


def test_a_link_with_new_and_an_id_resumes_until_the_id_is_freed(browser, site):
    server, context = site(), browser.new_context()
    link = server.url + "?new&id=abc"
    Visitor(context, link).join().move("up")
    Visitor(context, link).sees("#moves", "Moves: 1")
    Visitor(browser.new_context(), link).sees("#notice", "used already")
    page = browser.new_page()
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{server.url}admin#{TOKEN}")
    page.click("[data-change=free_id]")
    expect(page.locator("#people")).to_contain_text("abc (freed)")
    Visitor(context, link).join().sees("#moves", "Moves: 0")
    assert export_study(server.db).people[["outside_id", "id_freed"]].to_numpy().tolist() == [
        ["abc", True],
        ["abc", False],
    ]


def test_the_next_person_may_go_on_or_start_anew(browser, site):
    server, context = site(), browser.new_context()
    left = Visitor(context, server.url).join()
    left.move("up")
    left.page.close()
    following = Visitor(context, server.url)
    following.use("#anew")
    following.join("blue").sees("#moves", "Moves: 0")
    returning = Visitor(context, server.url)
    returning.use("#earlier-games button >> nth=1")
    returning.sees("#moves", "Moves: 1")


@pytest.mark.parametrize("groups", [BRIEFED, {"red": {}, "blue": {}}])
def test_a_double_click_on_play_is_one_click(browser, site, groups):
    server = site(groups=groups)
    visitor = Visitor(browser.new_context(), server.url)
    visitor.page.locator("[data-group=red] button").hover()
    # Whatever the layout, the next screen's control is where the second click lands.
    visitor.page.evaluate(
        """() => document.querySelectorAll('#begin, #board [data-place=color]').forEach(
            (node) => Object.assign(node.style, { position: 'fixed', inset: 0, width: '100%', zIndex: 9 }))"""
    )
    for count in (1, 2):
        visitor.page.mouse.down(click_count=count)
        visitor.page.mouse.up(click_count=count)
        expect(visitor.page.locator("#welcome")).to_be_hidden()
        visitor.settle()
    visitor.sees(*(("#briefing", "Read me") if groups is BRIEFED else ("#message", "Click Color")))
    assert export_study(server.db).people["actions_made"].tolist() == [0]


def test_a_slow_request_shows_a_sign_and_adds_to_no_time(browser, site):
    server, held = site(), []
    visitor = Visitor(browser.new_context(), server.url).join()
    visitor.page.route("**/api/act", lambda route: held.append(route), times=1)
    visitor.page.click("#board [data-place=color]")
    visitor.page.click("#board [data-place=up]")
    visitor.sees("#waiting", "Waiting")
    visitor.page.wait_for_timeout(700)
    released = time.time()
    held[0].continue_()
    visitor.settle()
    expect(visitor.page.locator("#waiting")).to_be_hidden()
    visitor.choose("down_color")
    log = export_study(server.db).log
    assert log["action"].tolist() == ["peek", "down_color"]
    assert 0 < log["rt_ms"][1] <= 1000 * (time.time() - released)


def test_the_answer_to_a_retry_is_the_one_that_was_lost(browser, site):
    server = site(phases=[{"name": "test", "deals": ["2H 3H 4H 4C 3C 2C"]}])
    visitor = Visitor(browser.new_context(), server.url).join()
    visitor.look()
    for place, message in (("number", "never exchange"), ("target", "Solved in 1 move.")):
        visitor.page.route("**/api/act", lose_the_answer, times=1)
        visitor.choose(place)
        visitor.sees("#message", message)
    assert export_study(server.db).log["action"].tolist() == ["peek", "direct", "target"]


def test_a_move_made_offline_survives_a_reload(browser, site):
    server = site()
    visitor = Visitor(browser.new_context(), server.url).join()
    visitor.look()
    visitor.page.route("**/api/act", lambda route: route.abort())
    visitor.page.click("#board [data-place=up]")
    visitor.sees("#trouble", "not answering")
    visitor.page.reload()
    visitor.sees("#trouble", "not answering")
    visitor.page.unroute("**/api/act")
    visitor.sees("#moves", "Moves: 1")
    assert export_study(server.db).log["action"].tolist() == ["peek", "up"]


def test_a_bad_id_is_refused_before_consent(browser, site):
    visitor = Visitor(browser.new_context(), site(web={"consent": "May we?"}).url + "?id=%SURVEY_CODE%")
    visitor.sees("#notice", "no valid id")
    expect(visitor.page.locator("#agree")).to_be_hidden()


def test_a_game_begun_on_the_first_release_goes_on(browser, site, tmp_path):
    shutil.copy(SAMPLES / "study-schema-1.db", tmp_path / "study.db")
    server, context, secret = site(), browser.new_context(), "ab" * 24
    unfinished = list(server.study.participants.values())[1]
    server.study.update(unfinished, secret_hash=hashlib.sha256(secret.encode()).hexdigest())
    before = len(analysis.load(server.db))
    context.add_init_script(f"localStorage.setItem('ttt:{server.study.id}:', '{json.dumps({'secret': secret})}')")
    visitor = Visitor(context, server.url)
    visitor.use("#earlier-games button")
    visitor.move("up")
    assert len(analysis.load(server.db)) > before
    assert export_study(server.db).log["action"].iloc[-1] == "up"


def test_a_pause_and_a_time_limit_reach_a_page_that_sits_still(browser, site, wait):
    server = site(format=2, web={"hand_seconds": 30, "clock": True})
    visitor = Visitor(browser.new_context(), server.url).join()
    visitor.use("#begin")
    visitor.sees("#clock", "Time left: 0:")
    admin(server.client, "pause", paused=True)
    visitor.sees("#paused", "Your time is not running")
    expect(visitor.page.locator("#board")).to_be_hidden()
    wait(600)
    admin(server.client, "pause", paused=False)
    visitor.sees("#message", "Click Color")
    wait(30)
    visitor.look()
    visitor.sees("#message", "The time is up")


def test_the_experimenters_page(browser, site):
    server, page = site(), browser.new_page()
    Participant(server.client, outside_id="never-acted")
    page.goto(f"{server.url}admin#{TOKEN}")
    cell = page.get_by_text("never-acted")
    cell.select_text()
    Participant(server.client)
    expect(page.locator("#people tr")).to_have_count(2)
    assert page.evaluate("getSelection().toString()") == "never-acted"

    page.fill("#sitting", "<i>Monday</i>")
    page.press("#sitting", "Enter")
    page.click("#pause")
    expect(page.locator("#name")).to_contain_text("paused")
    assert server.study.sitting == "<i>Monday</i>"

    page.route("**/api/admin/**", lambda route: route.abort(), times=2)
    page.click("#download")
    expect(page.locator("#trouble")).to_contain_text("The server is not answering")
    page.unroute("**/api/admin/**")
    page.goto(f"{server.url}admin#wrong")
    expect(page.locator("#trouble")).to_contain_text("The token is wrong")
    assert "never-acted" not in page.content()


def test_a_card_in_flight_takes_no_click_from_the_place_beneath_it(browser, site):
    visitor = Visitor(browser.new_context(), site().url).join()
    reached = visitor.page.evaluate("""async () => {
        const { animate } = await import(new URL("board.js", document.querySelector("script[src]").src));
        const board = document.querySelector("#board");
        animate(board, ["color", "up"], "exchange");
        document.getAnimations().forEach((flight) => flight.pause());  // each card still lies on the other's place
        return ["color", "up"].map((place) => {
            const { x, y, width, height } = board.querySelector(`[data-place=${place}]`).getBoundingClientRect();
            return document.elementFromPoint(x + width / 2, y + height / 2).closest(".place").dataset.place;
        });
    }""")
    assert reached == ["color", "up"]
