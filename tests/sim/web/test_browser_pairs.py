"""Two browsers play one pair: one by keyboard, and one on a phone."""

import pytest
from playwright.sync_api import expect

from sim.web.export import export_study
from tests.sim.web.pairs import pairs_design
from tests.sim.web.serving import SOLUTION, TOKEN
from tests.sim.web.visiting import PHONE, Visitor


@pytest.fixture
def table(browser, site):
    """The server, Color and Number."""
    server = site(pairs_design(web={"roster": 2, "partners": "seats", "assignment": "random"}))
    links = [f"{server.url}?code={code}" for code in server.study.roster]
    two = Visitor(browser.new_context(), links[0], "keys"), Visitor(browser.new_context(**PHONE), links[1], "tap")
    for member in two:
        member.sees("#rules", "You play with a partner")
        member.use("#groups button")
        member.sees("#briefing", "each of you earns the same")
        member.use("#begin")
        if member is two[0]:
            member.sees("#wait-left", "Time left: 14:5")
    for member, place in zip(two, ["Color", "Number"]):
        member.sees("#briefing", f"You play {place}")
        member.page.wait_for_timeout(400)
        member.use("#begin")
    yield server, *two
    assert not two[0].errors + two[1].errors


def play(two, moves, first=0):
    for at, move in enumerate(moves, first):
        two[at % 2].sees("#message", "Your turn")
        two[at % 2].choose(move)


def test_a_pair_plays_to_the_end_through_a_reload_and_a_lost_network(table):
    server, color, number = table
    number.sees("#message", "your partner's turn")
    expect(number.page.locator("#board .back")).to_have_count(3)
    assert number.page.evaluate("document.documentElement.scrollWidth") <= 360
    assert sum(number.page.locator("#pass").bounding_box()[side] for side in ("y", "height")) <= 640
    number.choose("up")
    number.sees("#message", "Please wait")
    color.page.wait_for_timeout(1500)
    play([color, number], SOLUTION[:1])
    number.sees("#partner", "exchanged with DownColor")
    play([color, number], SOLUTION[1:2], 1)

    color.page.reload()
    number.page.context.set_offline(True)
    play([color, number], SOLUTION[2:3])
    number.page.context.set_offline(False)
    number.sees("#partner", "Your partner passed")
    play([color, number], SOLUTION[3:4], 1)
    color.sees("#message", "Solved in 4 moves")
    color.use("#next")
    color.sees("#lobby", "Waiting for your partner")
    number.use("#next")
    play([color, number], SOLUTION[:4])
    for member in (color, number):
        member.use("#next")
        member.sees("#payment", "5.84 EUR")
    log = export_study(server.db).log
    assert log["action"].tolist() == SOLUTION[:4] * 2
    assert log["rt_ms"][1] <= log["server_ms"][1] + 1  # it began with Color's move, and not with the deal


def test_the_one_who_stays_is_released_and_the_experimenter_sees_it(wait, table):
    server, color, number = table
    number.sees("#message", "your partner's turn")
    page = color.page.context.new_page()
    color.page.close()
    page.goto(f"{server.url}admin#{TOKEN}")
    expect(page.locator("#pairs")).to_contain_text("Pairs formed: 1")
    wait(150)
    number.sees("#partner", "If your partner does not move within")
    wait(30)
    number.sees("#farewell", "Your partner could not go on")
    number.sees("#payment", "5.00 EUR")
    expect(page.locator("#people")).to_contain_text("stranded")
    page.on("dialog", lambda dialog: dialog.accept())
    page.locator("[data-change=erase]").first.click()
    expect(page.locator("#said")).to_contain_text("keeps their pay")
