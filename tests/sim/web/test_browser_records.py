"""What is recorded and paid when someone leaves, looks away or does not finish."""

import pandas as pd
from playwright.sync_api import expect

from sim.web.export import export_study
from tests.helpers import ttt
from tests.sim.web.serving import DEALS, SOLUTION, Participant, admin, paid_design
from tests.sim.web.visiting import Visitor, experimenters_page, until, with_movable_clock

BY_MOVES = {"groups.red.pay": {"per_move": 0.02}}
PILOT, MAIN = "a" * 24, "b" * 24
BY_TIME = {"currency": "EUR", "fee": 1, "per_hand": 1, "per_second": 0.01}


def from_prolific(number, study=MAIN):
    return {"PROLIFIC_PID": f"{number:024x}", "STUDY_ID": study}


def export(server):
    folder = server.db.parent
    return ttt("export", server.db, *(f"--{name}={folder / name}.csv" for name in ("out", "people", "payments")))


def at_hand_1(context, server):
    visitor = Visitor(context, server.url, "keys").join()
    visitor.use("#begin")
    return visitor


def test_the_fee_reaches_someone_who_failed_the_quiz_on_prolific(browser, site, tmp_path):
    server = site(paid_design(**{"web.quiz_attempts": 1}))
    visitor = Visitor(browser.new_context(), f"{server.url}?PROLIFIC_PID={1:024x}&STUDY_ID={MAIN}", "keys")
    visitor.page.check("#agree")
    visitor.use("#groups button")
    visitor.use("#begin")
    for wrong in visitor.page.locator("#question-list [value='1']").all():
        wrong.check()
    visitor.use("#send")
    visitor.sees("#payment", "3.00 GBP")
    visitor.sees("#last-notes", "the whole payment above as a bonus")
    expect(visitor.page.locator("#way-back")).to_have_text("Go back to Prolific")
    export(server)
    assert (tmp_path / f"payments-prolific-bonus-{MAIN}.txt").read_text() == f"{1:024x},3.00\n"


def test_the_experimenter_sees_the_sheet_and_gets_a_bonus_file_for_each_study(browser, site, tmp_path):
    server = site(paid_design(**BY_MOVES))
    admin(server.client, "sitting", name="Monday morning, room 2")
    for link in (from_prolific(1, PILOT), from_prolific(2), {"PROLIFIC_PID": "x" * 64, "STUDY_ID": MAIN}):
        Participant(server.client, link=link, consent=True).finish_paid()
    assert f"Prolific cannot pay {'x' * 20}" in export(server).replace("'", "")
    sheet = pd.read_csv(tmp_path / "payments.csv", dtype=str).set_index("outside_id")
    page = experimenters_page(browser, server)
    rows = page.locator("#people tr")
    for words in (*sheet.loc[f"{1:024x}", ["code", "prolific_code", "note"]], "0.90 GBP"):
        expect(rows.first).to_contain_text(words)
    expect(rows.last).to_contain_text("does not look like an id of Prolific's")
    assert page.evaluate("[...document.querySelectorAll('.paper')].every((one) => one.scrollWidth <= one.clientWidth)")
    for number, study in enumerate((PILOT, MAIN), 1):
        with page.expect_download() as download:
            page.locator("#bonuses button", has_text=study).press("Enter")
        written = (tmp_path / f"payments-prolific-bonus-{study}.txt").read_text()
        assert download.value.path().read_text() == written == f"{number:024x},0.90\n"


def test_an_export_after_an_erasure_leaves_nothing_of_that_person(browser, site, tmp_path):
    server = site(paid_design(**BY_MOVES))
    Participant(server.client, link=from_prolific(1), consent=True).finish_paid()
    export(server)
    page = experimenters_page(browser, server)
    page.click("[data-change=erase]")
    expect(page.locator("#people")).to_contain_text("withdrawn")
    expect(page.locator("#bonuses button")).to_have_count(0)
    printed = export(server)
    assert (printed.count("whom you have erased"), "held p001" in printed.replace("'", "")) == (3, True)
    assert not list(tmp_path.rglob("*bonus*"))
    assert not [path for path in tmp_path.rglob("*.csv") if f"{1:024x}" in path.read_text()]


def test_whoever_left_before_the_time_ran_out_is_unfinished_where_they_left(browser, site, wait, tmp_path):
    server, context = site(pay=BY_TIME, web={"study_minutes": 1, "hand_seconds": 30}), browser.new_context()
    visitor = at_hand_1(context, server)
    visitor.move("pass")
    export(server)
    visitor.page.close()
    (person,) = server.study.participants.values()
    for events in (2, 3):  # the hand runs out, and then the study
        wait(31)
        until(lambda events=events: person.progress.turn == events)
        until(lambda: not server.study.connection.in_transaction)
        export(server)
        (row,) = pd.read_csv(tmp_path / "people.csv", keep_default_na=False).to_dict("records")
        assert (row["status"], row["stopped_on"], row["code"]) == ("unfinished", "hand 1", "")
    assert pd.read_csv(tmp_path / "out.csv")["timed_out"].all()
    assert pd.read_csv(tmp_path / "payments.csv").empty
    expect(experimenters_page(browser, server).locator("#people")).to_contain_text("have not seen the last page")

    visitor = Visitor(context, server.url, "keys")
    visitor.use("#earlier-games button")
    visitor.use("#next")
    visitor.sees("#code", export_study(server.db).payments["code"][0])


def test_a_hidden_page_gets_its_code_only_when_someone_looks(browser, site, wait):
    server = site(pay=BY_TIME, web={"study_minutes": 1})
    visitor = Visitor(with_movable_clock(browser), server.url, "keys").join()
    visitor.hide()
    wait(61)
    visitor.let_pass(61)
    visitor.sees("#notice", "The game has ended")
    assert export_study(server.db).payments.empty
    visitor.hide(False)
    visitor.sees("#farewell", "time ran out")
    assert export_study(server.db).payments["code"].tolist() == [visitor.page.inner_text("#code")]


def test_the_time_away_from_the_page_is_recorded_and_told(browser, site):
    server, context = site(pay=BY_TIME), with_movable_clock(browser)
    visitor = Visitor(context, server.url, "keys")
    visitor.sees("#rules", "Q, W and E for Color, Target and Number")
    visitor.join().sees("#briefing", "The time runs on while this page is hidden")
    visitor.use("#begin")
    visitor.look()

    visitor.hide()
    visitor.let_pass(20)
    visitor.hide(False)
    visitor.sees("#trouble", "that time lowers your earnings")
    visitor.choose(SOLUTION[0])

    context.set_offline(True)
    visitor.sees("#trouble", "not answering")
    visitor.let_pass(40)
    context.set_offline(False)
    visitor.sees("#trouble", "hidden or offline for 4")
    visitor.look()

    visitor.page.goto(f"{server.url}api/ping")
    visitor.let_pass(60)
    visitor.page.go_back()
    visitor.sees("#trouble", "hidden or offline for 6")
    visitor.choose(SOLUTION[1])
    log = export_study(server.db).log
    assert (log["away_ms"] // 20_000).tolist() == [0, 1, 2, 3]
    assert log["away_ms"][0] == 0
    assert (log["away_ms"] <= log["rt_ms"]).all()


def test_the_countdown_stands_still_while_the_server_is_down(browser, site):
    visitor = at_hand_1(with_movable_clock(browser), site(web={"hand_seconds": 300, "clock": True}))
    visitor.page.route("**/api/**", lambda route: route.abort())
    visitor.let_pass(5)
    visitor.sees("#trouble", "not answering")
    visitor.page.wait_for_timeout(300)
    before = visitor.page.inner_text("#clock")
    visitor.let_pass(100)
    visitor.page.wait_for_timeout(500)
    assert visitor.page.inner_text("#clock") == before
    visitor.page.unroute("**/api/**")
    expect(visitor.page.locator("#trouble")).to_be_hidden()


def test_a_double_click_marks_a_test_run_whose_label_is_never_used_again(browser, site):
    server = site(phases=[{"name": "test", "deals": DEALS[1:]}])
    Participant(server.client)
    page = experimenters_page(browser, server)
    page.hover("[data-change=mark_test]")
    for count in (1, 2):
        page.mouse.down(click_count=count)
        page.mouse.up(click_count=count)
        expect(page.locator("[data-change=unmark_test]")).to_be_visible()
    page.wait_for_timeout(300)
    assert export_study(server.db).people["status"].tolist() == ["test"]
    page.press("[data-change=erase]", "Enter")
    expect(page.locator("#people tr")).to_have_count(0)
    Participant(server.client)
    assert export_study(server.db).people["participant"][0].startswith("p002")
