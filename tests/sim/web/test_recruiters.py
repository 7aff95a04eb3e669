import sqlite3
from contextlib import closing

import pandas as pd
import pytest

import sim
from sim.web.export import export_study
from tests.helpers import refusal, ttt
from tests.sim.web.serving import Participant, paid_design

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
