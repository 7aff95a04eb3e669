"""A time limit that only some groups or phases have."""

from playwright.sync_api import expect

from sim.web.bots import rehearse
from sim.web.export import export_study
from tests.sim.web.pairs import pairs_design
from tests.sim.web.serving import DEALS, TOKEN, Participant, small_design
from tests.sim.web.visiting import PHONE, Visitor, in_the_lobby

# The second deal is solved by one move.
PHASES = [{"name": name, "deals": DEALS[1:]} for name in ("before", "test", "after")]
RED_IN_THE_TEST = {"groups": {"red": {"phases": {"test": {"hand_seconds": 20}}}, "blue": {}}, "phases": PHASES}


def test_only_the_group_that_has_a_limit_is_told_of_it_and_meets_it(serve, db, wait):
    client = serve(groups={"red": {"hand_seconds": 20}, "blue": {}})
    red, blue = (Participant(client, skips=False, group=group) for group in ("red", "blue"))
    assert (red.view["terms"], blue.view["screen"]) == ({"hand_seconds": 20}, "game")
    red.submit()
    wait(19.999)
    assert red.act("peek")["ended"] is None
    wait(0.001)
    assert (red.act("up")["ended"], blue.move("up")["ended"]) == ("time", None)
    log = export_study(db).log
    assert list(zip(log["group"], log["timed_out"])) == [("red", True), ("blue", False), ("blue", False)]


def test_each_change_of_the_limit_is_announced_before_its_clock_starts(serve, wait):
    phases = [phase | limit for phase, limit in zip(PHASES, [{"hand_seconds": 30}, {"hand_seconds": 10}, {}])]
    person, told = Participant(serve(phases=phases), skips=False), []
    for _ in phases:
        told.append((person.view["terms"], person.view["news"]))
        wait(100)
        told.append(person.submit().get("time", {}).get("left_ms"))
        assert person.move("target")["ended"] == "solved"
        person.submit()
    assert told == [
        ({"hand_seconds": 30}, []),
        30_000,
        ({"hand_seconds": 10}, []),
        10_000,
        ({}, ["hand_limit_ends"]),
        None,
    ]


def test_bots_meet_no_limit(site, wait):
    design = small_design(groups={"red": {"hand_seconds": 5}, "blue": {"hand_seconds": 5, "player": "optimal"}})
    server = site(design)
    assert rehearse(design, "127.0.0.1", server.port, TOKEN, 2) == {"finished": 2}


def test_in_a_browser_a_pair_is_told_and_both_are_stopped(browser, site, wait):
    server = site(pairs_design(**RED_IN_THE_TEST, web={"clock": True}))
    two = [in_the_lobby(context, server.url) for context in (browser.new_context(), browser.new_context(**PHONE))]
    for member in two:
        member.sees("#briefing", "You play")
    two.sort(key=lambda member: "You play Color" not in member.page.locator("#briefing").inner_text())
    color = two[0]

    def all_go_on(button, seeing=None):
        for member in two:
            if seeing:
                member.sees("#briefing", seeing)
            member.use(button)

    all_go_on("#begin")
    color.sees("#message", "Your turn")
    color.choose("target")
    all_go_on("#next")
    all_go_on("#begin", "You have 20 seconds for each hand.")
    color.sees("#clock", "Time left")
    color.choose("up")
    wait(20)
    for member in two:
        member.sees("#message", "The time is up.")
    all_go_on("#next")
    all_go_on("#begin", "no time limit")
    color.sees("#message", "Your turn")
    expect(color.page.locator("#clock")).not_to_contain_text("left")
    wait(30)
    color.choose("target")
    color.sees("#message", "Solved")
    log = export_study(server.db).log
    assert list(zip(log["action"], log["timed_out"])) == [("target", False), ("up", True), ("target", False)]
    assert not two[0].errors + two[1].errors


def test_in_a_browser_someone_alone_is_told_beforehand(browser, site, wait):
    visitor = Visitor(browser.new_context(), site(**RED_IN_THE_TEST).url, "keys").join()
    visitor.move("target")
    visitor.sees("#briefing", "You have 20 seconds for each hand.")
    visitor.use("#begin")
    wait(20)
    visitor.sees("#message", "The time is up.")
