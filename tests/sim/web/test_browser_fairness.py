"""What a participant must be told, and what the next one must not see."""

import pytest
from playwright.sync_api import expect

import analysis
from sim.web.export import export_study
from tests.sim.web.serving import DEALS, SOLUTION, TOKEN, Participant, admin
from tests.sim.web.visiting import PHONE, Visitor

PAY = {"currency": "GBP", "fee": 3, "per_hand": 0.5, "per_move": 0.02, "round_up_to": 0.1}
ONE_HAND = [{"name": "test", "deals": DEALS[1:]}]
PROLIFIC = {"completion_url": "https://example.org/complete?cc=C1ABC"}


def begin(visitor):
    visitor.join()
    if visitor.page.locator("#begin").is_visible():
        visitor.use("#begin")
    return visitor


def enter(visitor, code):
    visitor.page.fill("#roster-code", code)
    visitor.use("#door button")
    return visitor


def test_a_change_of_rules_is_named_and_marked(browser, site):
    server = site(phases=[*ONE_HAND, {"name": "after", "deals": DEALS[:1], "rules": {"swap": True}}])
    visitor = begin(Visitor(browser.new_context(), server.url, "keys"))
    visitor.move("target")
    visitor.sees("p.changed", "Number now needs the same colour")
    expect(visitor.page.locator("#briefing li.changed")).to_have_count(1)
    visitor.sees("#briefing li.changed", "New: You can also exchange with Target")


@pytest.mark.parametrize("roster", [2, None])
def test_the_next_person_sees_nothing_of_the_last(browser, site, roster):
    server = site(phases=ONE_HAND, pay=PAY, web={"roster": roster})
    visitor = Visitor(browser.new_context(), server.url, "keys")
    begin(enter(visitor, min(server.study.roster)) if roster else visitor).move("target")
    visitor.sees("#last-notes", "You earned 0.48 GBP, which we have rounded up")
    code = visitor.page.inner_text("#code")
    visitor.page.goto(server.url + "?lang=en")
    expect(visitor.page.locator("#door" if roster else "#welcome")).to_be_visible()
    assert code not in visitor.page.content()
    if roster:
        enter(visitor, min(server.study.roster)).sees("#code", code)


def test_a_second_tab_shares_the_game(browser, site):
    server, context = site(web={"roster": 2}), browser.new_context()
    first = begin(enter(Visitor(context, server.url, "keys"), code := min(server.study.roster)))
    enter(Visitor(context, server.url, "keys"), code.lower()).move("pass")
    first.look()
    first.sees("#moves", "1")
    first.move("pass")
    first.sees("#moves", "2")


def test_an_erased_test_leaves_no_trace_and_another_has_withdrawn(browser, site):
    server = site(phases=ONE_HAND)
    for at, group in enumerate(["red", "red", "red", "red", "blue", "blue"]):
        Participant(server.client, group=group, link={"id": f"Id{at}"}).move("target")
    (page := browser.new_page()).goto(f"{server.url}admin#{TOKEN}")
    page.on("dialog", lambda dialog: dialog.accept())
    rows = page.locator("#people tr")
    rows.nth(0).locator("[data-change=mark_test]").click()
    expect(rows.nth(0)).to_contain_text("test")
    rows.nth(0).locator("[data-change=erase]").click()
    expect(rows).to_have_count(5)
    page.wait_for_timeout(400)  # or it would be a double click
    rows.nth(0).locator("[data-change=erase]").click()
    expect(rows.nth(0)).to_contain_text("withdrawn")
    attrition = analysis.compare(server.db, tests=["welch"]).attrition
    assert attrition[["started", "stopped", "withdrawn"]].to_numpy().tolist() == [[2, 0, 1], [2, 0, 0]]
    Visitor(browser.new_context(), f"{server.url}?id=ID1").sees("#notice", "withdrawn")
    Visitor(browser.new_context(), f"{server.url}?id=ID2").sees("#notice", "used already")
    Participant(server.client, link={"id": "Id0"}).move("target")
    assert export_study(server.db).people["participant"].is_unique


def test_each_action_has_its_language_and_the_rules_can_be_opened(browser, site):
    server = site()
    visitor = begin(Visitor(browser.new_context(), server.url, "keys"))
    visitor.move("pass")
    visitor.use("#language [lang=it]")
    visitor.use("#show-rules")
    visitor.sees("#rules-in-play", "Porta il 2♥")
    visitor.choose("number")  # the keys are off while the rules are open
    visitor.use("#close-rules")
    visitor.move("pass")
    log = export_study(server.db).log
    assert (log["language"].tolist(), log["rules_opened"].tolist()) == (["en", "en", "it", "it"], [0, 0, 1, 0])


def test_a_design_can_keep_the_rules_closed(browser, site):
    server = site(web={"rules_in_play": False})
    expect(begin(Visitor(browser.new_context(), server.url)).page.locator("#show-rules")).to_be_hidden()
    assert Participant(server.client).post("rules", number=0).status_code == 409


def test_a_banner_covers_nothing_on_a_phone(browser, site):
    visitor = begin(Visitor(context := browser.new_context(**PHONE), site().url, "tap"))
    context.set_offline(True)
    visitor.page.tap("#board .active")
    visitor.sees("#trouble", "not answering")
    banner, board = (visitor.page.locator(name).bounding_box() for name in ("#trouble", "#board"))
    assert board["y"] + board["height"] <= banner["y"] <= 640 - banner["height"]


def test_the_study_runs_out_during_the_quiz(browser, site, wait):
    quiz = [{"name": "q", "text": "Which?", "choices": ["a", "b"], "answer": 1}]
    asked = [{"name": "why", "kind": "text", "text": "Why?"}]
    visitor = begin(Visitor(browser.new_context(), site(quiz=quiz, questionnaire=asked, web={"study_minutes": 1}).url))
    wait(61)
    visitor.sees("#questions-note", "time has run out")


@pytest.mark.parametrize("means", ["keys", "click"])
def test_two_quick_passes_are_two_or_get_a_sign(browser, site, means):
    visitor = begin(Visitor(browser.new_context(), site(rules={"open": True}).url, "keys"))
    if means == "keys":
        visitor.choose("pass")
        visitor.choose("pass")
        visitor.sees("#moves", "2")
    else:
        visitor.page.dblclick("#pass")
        visitor.sees("#trouble", "did not count")


def test_after_a_pause_and_a_timeout(browser, site, wait):
    server = site(web={"hand_seconds": 1})
    visitor = Visitor(browser.new_context(), server.url, "keys")
    admin(server.client, "pause", paused=True)
    visitor.join().sees("#notice", "paused")
    admin(server.client, "pause", paused=False)
    expect(visitor.page.locator("#welcome")).to_be_visible()
    expect(visitor.page.locator("#trouble")).to_be_hidden()
    begin(visitor)
    wait(2)
    expect(visitor.page.locator("#next")).to_be_focused()


def test_prolifics_own_code_and_an_id_in_capitals(browser, site):
    server, context = site(phases=ONE_HAND, pay=PAY, web={"prolific": PROLIFIC}), browser.new_context()
    begin(Visitor(context, f"{server.url}?PROLIFIC_PID=5f3a", "keys")).move("target")
    Visitor(context, f"{server.url}?PROLIFIC_PID=5F3A").sees("#code", "C1ABC")
    assert len(export_study(server.db).people) == 1


def test_the_experimenter_sees_earnings_so_far(browser, site):
    server = site(pay=PAY)
    Participant(server.client).move(*SOLUTION[:4])
    (page := browser.new_page()).goto(f"{server.url}admin#{TOKEN}")
    expect(page.locator("#people")).to_contain_text("0.50 GBP earned so far")
