"""Who is at this browser? Each test is a row of that table in docs/reference/server.md."""

import pytest
from playwright.sync_api import expect

from sim.web.export import export_study
from tests.sim.web.pairs import PAY, pairs_design
from tests.sim.web.serving import DEALS, SOLUTION, Participant, change
from tests.sim.web.visiting import Visitor, in_the_lobby, with_movable_clock

ONE_HAND = [{"name": "test", "deals": DEALS[1:]}]


@pytest.mark.parametrize("parameter", ["code", "id"])
def test_back_shows_nothing_of_the_person_before(browser, site, parameter):
    server = site(phases=ONE_HAND, pay=PAY, web={"roster": 2} if parameter == "code" else {})
    first, second = server.study.roster or ("first", "second")
    visitor = Visitor(browser.new_context(), f"{server.url}?{parameter}={first}", "keys").join()
    visitor.use("#begin")
    visitor.move("target")
    visitor.sees("#payment", "5.48")
    code, page = visitor.page.inner_text("#code"), visitor.page
    page.goto(f"{server.url}?{parameter}={second}")
    visitor.sees("#rules", "How to play")
    page.go_back()
    asks_who_it_is = ("#door", "Enter the code") if parameter == "code" else ("#notice", "open your own link")
    visitor.sees(*asks_who_it_is)
    assert (code in page.content(), first in page.url) == (False, False)
    page.reload()
    visitor.sees(*asks_who_it_is)
    assert code not in page.content()
    page.goto(f"{server.url}?{parameter}={first}")
    visitor.sees("#code", code)


@pytest.mark.parametrize("is_typed", [True, False])
def test_a_reload_does_not_prolong_the_time_in_which_no_code_is_needed(browser, site, is_typed):
    server = site(web={"roster": 1})
    (code,) = server.study.roster
    visitor = Visitor(with_movable_clock(browser), server.url + ("" if is_typed else f"?code={code}"), "keys")
    if is_typed:
        visitor.page.fill("#roster-code", code)
        visitor.use("#door button")
    visitor.join().move("pass")
    for seconds, screen, words in ((100, "#moves", "Moves: 1"), (30, "#door", "Enter the code")):
        visitor.let_pass(seconds)
        visitor.page.reload()
        visitor.sees(screen, words)
    visitor.page.fill("#roster-code", code)
    visitor.use("#door button")
    visitor.sees("#moves", "Moves: 1")


@pytest.mark.parametrize(("farewell", "payment"), [("No partner came", "5.00"), ("could not go on", "5.42")])
def test_whoever_returns_after_the_limit_gets_their_pay_and_code(browser, site, wait, farewell, payment):
    server, context = site(pairs_design()), browser.new_context()
    visitor = in_the_lobby(context, server.url)
    if payment == "5.42":
        partner = Participant(server.client)
        visitor.sees("#briefing-title", "You have a partner")
        visitor.use("#begin")
        for move in SOLUTION[:4]:
            if partner.screen()["position"] == partner.view["place"]:
                partner.act(move)
            else:
                visitor.sees("#message", "Your turn")
                visitor.choose(move)
        visitor.sees("#message", "Solved")
        visitor.use("#next")
    visitor.sees("#lobby", "Waiting for")
    visitor.page.close()
    wait(400)
    assert export_study(server.db).payments.empty

    visitor = Visitor(context, server.url, "keys")
    visitor.use("#earlier-games button")
    visitor.sees("#farewell", farewell)
    visitor.sees("#payment", payment)
    sheet = export_study(server.db).payments
    assert sheet[["code", "payment"]].to_numpy().tolist() == [[visitor.page.inner_text("#code"), payment]]
    Visitor(context, server.url).sees("#rules", "How to play")


def test_nobody_is_matched_with_a_game_that_is_only_offered(browser, site, wait):
    server, context = site(pairs_design()), browser.new_context()
    in_the_lobby(context, server.url).page.close()
    wait(30)
    waiting = Participant(server.client)
    stranger = Visitor(context, server.url, "keys")
    stranger.sees("#earlier", "A game was started")
    assert waiting.screen()["screen"] == "lobby"
    stranger.use("#earlier-games button")
    stranger.sees("#briefing-title", "You have a partner")


def test_a_page_that_the_browser_kept_asks_anew(browser, site):
    server = site(phases=ONE_HAND, web={"roster": 1})
    visitor = Visitor(browser.new_context(), f"{server.url}?code={min(server.study.roster)}", "keys").join()
    visitor.move("target")
    send = "(name) => dispatchEvent(new PageTransitionEvent(name, { persisted: true }))"
    visitor.page.evaluate(send, "pagehide")
    expect(visitor.page.locator("#code")).to_be_hidden()
    visitor.page.evaluate(send, "pageshow")
    visitor.sees("#door", "Enter the code")


def test_a_game_gives_no_code_to_a_second_study_on_prolific(browser, site):
    server = site(phases=ONE_HAND, web={"prolific": {"completion_url": "https://example.org/?cc=DONE"}})
    link = f"{server.url}?PROLIFIC_PID=someone&STUDY_ID="
    visitor = Visitor(browser.new_context(), link + "pilot", "keys").join()
    visitor.move("target")
    visitor.page.goto(link + "main")
    visitor.sees("#notice", "cannot take part twice")
    assert "DONE" not in visitor.page.content()
    visitor.page.goto(link + "PILOT")
    visitor.sees("#code", "DONE")


@pytest.mark.parametrize("step", ["reload", "play"])
def test_an_abandoned_first_page_does_not_open_the_game_of_its_code(browser, site, step):
    server = site(web={"roster": 1})
    (code,) = server.study.roster
    visitor = Visitor(browser.new_context(), f"{server.url}?code={code}", "keys")
    assert code not in visitor.page.url
    owner = Participant(server.client, link={"code": code})
    visitor.page.reload() if step == "reload" else visitor.join()
    visitor.sees("#door", "Enter the code")
    assert owner.move("pass")["moves"] == 1


def test_someone_who_was_erased_is_told_so_on_their_page_and_at_the_door(browser, site):
    server = site(web={"roster": 1})
    (code,) = server.study.roster
    visitor = Visitor(browser.new_context(), f"{server.url}?code={code}", "keys").join()
    change(server.client, 0, "erase")
    visitor.look()
    visitor.sees("#notice", "were erased. You can close this page")
    visitor.page.reload()
    visitor.page.fill("#roster-code", code)
    visitor.use("#door button")
    visitor.sees("#notice", "starts no new game")
