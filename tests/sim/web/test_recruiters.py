import sqlite3
from contextlib import closing
from decimal import Decimal

import pandas as pd
import pytest

import sim
from sim.web.export import export_study
from tests.helpers import refusal, ttt
from tests.sim.web.serving import Participant, admin, change, paid_design

BY_MOVES = {"groups.red.pay": {"per_move": 0.02}}


def test_prolific_gets_the_earnings_alone(serve, db, tmp_path):
    client = serve(paid_design(**BY_MOVES))
    for link in ({"PROLIFIC_PID": "5F3A" * 6}, {"survey_code": "40213"}):
        Participant(client, link=link, consent=True).finish_paid()
    for _ in range(2):
        ttt("export", db, "--out", tmp_path / "log.csv", "--payments", tmp_path / "pay.csv")
    assert (tmp_path / "pay-prolific-bonus.txt").read_text() == "5f3a" * 6 + ",0.90\n"
    assert pd.read_csv(tmp_path / "pay.csv").set_index("recruiter")["payment"].to_dict() == {
        "prolific": 0.9,
        "sona": 3.9,
    }
    (tmp_path / "pay-prolific-bonus.txt").write_text("my notes")
    ttt("export", db, "--out", tmp_path / "log.csv", "--payments", tmp_path / "pay.csv", status=2)


@pytest.mark.parametrize(
    ("link", "code", "note"),
    [({"PROLIFIC_PID": "a"}, "OTHERCODE", "prolific_bonus_only"), ({"id": "1"}, None, "sona_no_link")],
)
def test_after_a_failed_quiz(serve, link, code, note):
    person = Participant(serve(paid_design(**{"web.quiz_attempts": 1})), link=link, consent=True)
    page = person.submit(target=1, time=1, moves=1)
    assert (page["code"], page["notes"]) == (code or export_study(person.client.study.path).people["code"][0], [note])


@pytest.mark.parametrize(("address", "bonus"), [(None, "3.00"), ("https://example.org/?cc=YOURCODE", None)])
def test_the_bonus_holds_the_fee_unless_prolific_gets_the_approving_code(serve, db, address, bonus):
    design = paid_design(**{"web.quiz_attempts": 1, "web.prolific.incomplete_url": address})
    Participant(serve(design), link={"PROLIFIC_PID": "a" * 24}, consent=True).submit(target=1, time=1, moves=1)
    assert export_study(db).bonuses == ({"": f"{'a' * 24},{bonus}\n"} if bonus else {})


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"pay.currency": "EUR"}, "GBP or USD"),
        ({"web.prolific.completion_url": "https://example.org/complete"}, "no cc="),
        ({"web.sona.completion_url": "https://example.org/services/SonaAPI.svc/W?survey_code=X"}, "client-side"),
    ],
)
def test_a_new_study_must_suit_its_recruiters(serve, db, changes, words):
    assert words in refusal(serve, paid_design(**changes))
    assert not db.exists()


def test_a_study_begun_in_euros_goes_on(serve, db):
    serve(sim.load_design("paid"))
    serve.stop()
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("UPDATE study SET design = replace(design, 'GBP', 'EUR')")
    assert serve(sim.load_design("paid")).get("/api/study").json()["currency"] == "EUR"


PERSON, PILOT, MAIN = "5" * 24, "a" * 24, "b" * 24
UNEQUAL_FEES = {"web.assignment": "choice", "web.quiz_attempts": 1, "groups.red.pay": {"per_move": 0.02, "fee": 4}}


def last_page(client, group, passes, study=MAIN):
    person = Participant(client, group=group, link={"PROLIFIC_PID": PERSON, "STUDY_ID": study}, consent=True)
    return person.finish_paid() if passes else person.submit(target=1, time=1, moves=1)


@pytest.mark.parametrize(
    ("games", "fee"),
    [
        ([("red", True)], "4.00"),
        ([("blue", True)], "3.00"),
        ([("red", False)], "4.00"),
        ([("red", True), ("blue", False)], "4.00"),
        ([("blue", False), ("red", True)], "4.00"),
        ([("blue", True), ("blue", True)], "3.00"),
        ([("blue", False), ("blue", False)], "3.00"),
    ],
)
def test_the_reward_and_the_bonus_add_up_to_what_the_last_page_promises(serve, db, wait, games, fee):
    client = serve(paid_design(**UNEQUAL_FEES))
    for number, (group, passes) in enumerate(games):
        page = last_page(client, group, passes)
        change(client, number, "free_id")
    is_approved = any(passes for _, passes in games)
    study = export_study(db)
    bonus = Decimal(study.bonuses[MAIN].split(",")[1])
    assert (study.reward, page["pay"]["fee"]) == ("3.00 GBP", fee)
    assert bonus + (3 if is_approved else 0) == Decimal(page["pay"]["payment"])
    assert set(study.payments["note"].str.contains("and approve")) == {is_approved}
    assert (page["code"], page["button"]) == (("YOURCODE", "return_to") if is_approved else ("OTHERCODE", "go_back_to"))
    printed = ttt("export", db, "--out", db.with_name("log.csv"), "--payments", db.with_name("pay.csv"))
    assert ("earn one fee" in printed) == ("prolific_several_games" in page["notes"]) == (len(games) > 1)


@pytest.mark.parametrize(("study", "fee"), [(PILOT, None), (MAIN, "3.00")])
def test_a_freed_id_is_promised_a_second_fee_only_in_another_study(serve, study, fee):
    client = serve(paid_design(**UNEQUAL_FEES))
    last_page(client, "blue", True, PILOT)
    change(client, 0, "free_id")
    again = Participant(client, False, group="blue", link={"PROLIFIC_PID": PERSON, "STUDY_ID": study}, consent=True)
    assert again.view["terms"].get("fee") == fee


def test_a_second_study_is_refused_and_noted_until_the_person_is_erased(serve, db):
    client = serve(paid_design(**UNEQUAL_FEES))
    last_page(client, "blue", True, PILOT)
    change(client, 0, "let_resume")
    assert Participant(client, link={"PROLIFIC_PID": PERSON, "STUDY_ID": MAIN}).view["error"] == "other_study"
    assert admin(client, "progress").json()["participants"][0]["refused_study"] == MAIN
    assert f"turned away from the study {MAIN}" in export_study(db).payments["note"][0]
    change(client, 0, "erase")
    assert MAIN.encode() not in db.read_bytes()
