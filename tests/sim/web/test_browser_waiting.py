"""Waiting for a partner who may never come, and what the experimenter can do about it."""

import re
from collections import Counter

from playwright.sync_api import expect

from sim.web.export import export_study
from tests.sim.web.pairs import a_pair, at_seat, pairs_design, seated_design, take_turns
from tests.sim.web.serving import SOLUTION, Participant
from tests.sim.web.visiting import Visitor, experimenters_page, in_the_lobby, until

ASKED = [{"name": "why", "kind": "text", "text": "Why?"}]


def first_person(server):
    return next(iter(server.study.participants.values()))


def test_desks_are_drawn_in_blocks_when_seats_come_out_of_order(browser, site):
    server = site(seated_design(8))
    codes, visitor = list(server.study.roster), Visitor(browser.new_context(), server.url, "keys")
    for seat in (1, 3, 2, 5, 4, 7, 6, 8):
        visitor.page.goto(f"{server.url}?code={codes[seat - 1]}")
        visitor.sees("#rules", "How to play")
        visitor.use("#groups button")
    groups = export_study(server.db).people.set_index("outside_id")["group"][codes].tolist()
    assert groups[0::2] == groups[1::2]
    assert Counter(groups) == {"red": 4, "blue": 4}


def test_a_page_that_was_just_closed_is_not_matched(browser, site, wait):
    server = site(pairs_design(web={"assignment": "random"}))
    gone = in_the_lobby(browser.new_context(), server.url)
    gone.page.wait_for_timeout(200)  # its request for news is out
    gone.page.close()
    until(lambda: not first_person(server).is_there)
    wait(3)
    second, third = Participant(server.client), Participant(server.client)
    assert (second.state()["screen"], third.screen()["screen"]) == ("game", "game")


def test_a_pair_that_never_began_goes_back_to_the_queue(browser, site, wait):
    server = site(pairs_design())
    Participant(server.client)  # who is never heard from again
    wait(3)
    visitor = in_the_lobby(browser.new_context(), server.url)
    visitor.sees("#briefing-title", "You have a partner")
    visitor.use("#begin")
    wait(7)
    visitor.sees("#lobby", "could not begin")
    third = Participant(server.client)
    visitor.sees("#briefing-title", "You have a partner")
    visitor.use("#begin")
    assert third.screen()["screen"] == "game"


def test_a_hidden_tab_is_called_and_not_matched(browser, site):
    server = site(pairs_design())
    visitor = in_the_lobby(browser.new_context(), server.url)
    visitor.hide()
    until(lambda: not first_person(server).is_looking)
    assert visitor.page.title() == "Target The Two"
    other = Participant(server.client)
    expect(visitor.page).to_have_title(re.compile("Please come back"))
    assert other.screen()["screen"] == "lobby"
    visitor.hide(False)
    visitor.sees("#briefing-title", "You have a partner")
    assert visitor.page.title() == "Target The Two"


def test_whoever_stays_on_solved_is_warned_and_then_told_that_the_game_has_ended(browser, site, wait):
    server = site(seated_design(2))
    color = at_seat(server.client, server.study, 1)
    number = in_the_lobby(browser.new_context(), f"{server.url}?code={list(server.study.roster)[1]}")
    color.state()
    wait(1)
    number.use("#begin")
    for own, theirs in zip(SOLUTION[0:4:2], SOLUTION[1:4:2]):
        color.screen()
        color.act(own)
        number.sees("#message", "Your turn")
        number.choose(theirs)
    number.sees("#message", "Solved in 4 moves")
    expect(number.page.locator("#partner-move")).to_be_empty()
    assert color.screen()["partner_move"] == "target"
    color.submit()
    wait(130)
    number.hide(False)  # it asks at once
    number.sees("#partner", "Please go on within 0:")
    wait(50)
    assert color.screen()["status"] == "stranded"
    number.hide(False)
    number.sees("#farewell", "had to wait too long for you")


def test_whoever_stays_on_the_news_of_the_match_is_warned_too(browser, site):
    server = site(pairs_design(web={"partner_seconds": 50}))
    ready = Participant(server.client)
    slow = in_the_lobby(browser.new_context(), server.url)
    ready.state()
    slow.hide(False)
    slow.sees("#briefing-clock", "Please go on within 0:")


def test_the_studys_time_does_not_run_in_the_waiting_room(browser, site, wait):
    server = site(pairs_design(web={"study_minutes": 1}, questionnaire=ASKED))
    visitor = in_the_lobby(browser.new_context(), server.url)
    wait(120)
    visitor.hide(False)
    until(lambda: first_person(server).is_there)
    partner = Participant(server.client)
    visitor.sees("#briefing-title", "You have a partner")
    visitor.use("#begin")
    assert partner.screen()["time"]["study_left_ms"] == 60_000


def test_the_experimenter_reseats_or_releases_those_without_a_neighbour(browser, site):
    server = site(seated_design(6, groups={"red": {}}))
    for seat in (2, 4, 6):
        at_seat(server.client, server.study, seat, skips=False)
    moved, stays = (at_seat(server.client, server.study, seat) for seat in (1, 3))
    released = in_the_lobby(browser.new_context(), f"{server.url}?code={list(server.study.roster)[4]}")
    page = experimenters_page(browser, server, answer="3")
    rows = page.locator("#people tr")
    for row, what in ((0, "erase"), (1, "mark_test"), (2, "erase")):
        rows.nth(row).locator(f"[data-change={what}]").press("Enter")
        expect(page.locator("#said")).to_contain_text(f"neighbour p00{row + 4}")
    expect(rows.nth(3)).to_contain_text("seat 2 was erased")
    expect(rows.nth(4)).to_contain_text("seat 4 is a test run")

    rows.nth(3).locator("[data-change=reseat]").press("Enter")
    expect(page.locator("#said")).to_contain_text("now has seat 4, and plays with seat 3")
    for member in (stays, moved) * 2:
        member.state()
    assert (stays.screen()["place"], moved.screen()["place"]) == ("color", "number")
    rows.nth(5).locator("[data-change=release]").press("Enter")
    released.sees("#payment", "5.00 EUR")


def test_a_change_says_before_and_after_what_happens_to_the_partner(browser, site):
    server = site(pairs_design())
    take_turns(a_pair(server.client), "pass")
    page = experimenters_page(browser, server)
    for what, words in (("mark_test", "can play to the end and is paid"), ("erase", "cannot play on")):
        page.locator(f"[data-change={what}]").first.press("Enter")
        expect(page.locator("#said")).to_contain_text(words)
        assert words in page.asked[-1]
