"""A paid study through the routes: screens, money and time."""

from decimal import Decimal
from fractions import Fraction

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import analysis
import sim
from sim.target_the_two.design.pay import Pay, Rates
from sim.target_the_two.design.texts import blanks_in, shipped_texts
from sim.web.export import export_study
from tests.helpers import refusal
from tests.sim.web.serving import ANSWERS, DEALS, RIGHT, SOLUTION, Participant, admin, paid_design, small_design

BY_TIME = {"format": 2, "pay": {"currency": "€", "fee": 1, "per_hand": 1, "per_second": 0.01, "running_total": True}}


def visitor(client, **joining):
    return Participant(client, **{"outside_id": "1", "consent": True, "skips": False, **joining})


def test_the_server_gives_the_screens_in_order(serve):
    player = visitor(serve(paid_design(**{"web.assignment": "choice"})), group="blue")
    assert (player.view["screen"], "cards" in player.view) == ("instructions", False)
    terms = {"fee": "3.00", "per_hand": "0.50", "per_move": "0.02", "hand_seconds": 90, "study_minutes": 40}
    assert player.view["terms"] == terms
    assert [set(one) for one in player.submit()["questions"]] == [{"name", "text", "choices"}] * 2  # and no answer
    assert player.state()["screen"] == "quiz"
    assert player.send("peek", sequence=0, rt_ms=1).status_code == 409
    assert player.submit(target=1, moves=2)["wrong"] == ["target"]
    assert player.submit(**RIGHT)["news"] == ["practice_begins"]
    player.submit()
    assert (player.move("target")["total"], player.submit()["news"]) == ("0.00", ["practice_ends"])
    player.submit()
    assert player.move(*SOLUTION[:4])["earned"] == "0.42"
    assert (player.submit()["news"], player.view["rules"]["swap"]) == (["rules_changed"], True)
    player.submit()
    assert player.move("target")["refused"] == "color"  # the standard rules would allow it
    player.act("pass", "peek", "target")
    assert player.submit()["screen"] == "questionnaire"
    assert player.submit(**ANSWERS)["pay"] == {"fee": "3.00", "earnings": "0.90", "payment": "3.90"}


def test_a_repeated_submission_counts_once(serve, db):
    player = visitor(serve(paid_design()))
    turn = player.submit()["turn"]
    for _ in range(4):
        assert player.post("submit", turn=turn, answers=RIGHT | {"target": 3}).json()["attempt"] == 2
    player.screen()
    player.submit(**RIGHT | {"target": 1})
    ending = player.submit(**RIGHT | {"target": 1})
    assert (ending["status"], ending["pay"]["payment"], ending["way_back"]) == ("failed_quiz", "3.00", None)
    person = export_study(db).people.iloc[0]
    assert person[["quiz_attempts", "quiz_passed", "quiz_target"]].tolist() == [3, False, 3]


@pytest.mark.parametrize(
    "wrong",
    [
        *({"age": age} for age in (17, 30.5, "30", None, float("nan"), 10**400)),
        {"plays_cards": 0},
        {"plays_cards": True},
        {"difficulty": 8},
        {"strategy": "x" * 2001},
        {"strategy": [1]},
    ],
)
def test_a_question_refuses_what_is_no_answer(serve, db, wrong):
    questionnaire = paid_design().model_dump(exclude_none=True)["questionnaire"]
    player = Participant(serve(format=2, questionnaire=questionnaire))
    player.move(*SOLUTION)
    turn = player.submit()["turn"]
    assert player.post("submit", turn=turn, answers=ANSWERS | wrong).status_code == 422
    player.submit(**ANSWERS | {"strategy": "half \ud83d an emoji\0"})
    assert export_study(db).people["strategy"].tolist() == ["half ? an emoji"]


@pytest.mark.parametrize(
    ("by_browser", "by_server", "counted"), [(7000, 7.3, 7000), (0, 7.3, 6800), (60_000, 7.3, 7300), (0, 0.2, 0)]
)
def test_time_that_is_paid_is_held_to_the_servers_clock(serve, db, wait, by_browser, by_server, counted):
    player = visitor(serve(**BY_TIME, phases=[{"name": "test", "deals": DEALS[1:]}]))
    wait(100)  # reading the instructions is free
    player.submit()
    for sequence, action in enumerate(("peek", "target")):
        wait(by_server)
        view = player.send(action, sequence=sequence, rt_ms=by_browser).json()
    assert Decimal(view["earned"]) == 1 - Decimal(2 * counted // 1000) / 100
    study = export_study(db)
    assert study.log[["rt_ms", "paid_ms"]].to_numpy().tolist() == [[by_browser, counted]] * 2
    assert study.people["seconds_corrected"][0] == 2 * max(counted - by_browser, 0) / 1000


def test_neither_a_pause_nor_an_outage_costs_anything(serve, db, wait):
    keys = BY_TIME | {"web": {"hand_seconds": 20, "study_minutes": 1}}
    player = visitor(client := serve(**keys))
    player.submit()
    wait(2)
    admin(client, "pause", paused=True)
    wait(300)
    assert player.send("peek", sequence=0, rt_ms=1).json()["error"] == "paused"
    assert visitor(client, outside_id="2").view["error"] == "paused"
    assert "cards" not in player.state()
    player.client = client = serve(**keys)
    assert player.screen()["screen"] == "paused"
    admin(client, "pause", paused=False)
    wait(3)
    player.send("peek", sequence=0, rt_ms=305_000)
    serve.stop()
    wait(500)
    player.client = serve(**keys)
    wait(4)
    assert player.send("up", sequence=1, rt_ms=504_000).json()["time"]["left_ms"] == 11_000
    assert export_study(db).log["paid_ms"].tolist() == [5000, 4000]


def test_a_hand_runs_out(serve, db, wait):
    deals = [{"name": "test", "deals": [DEALS[1]] * 3}]
    player = visitor(serve(**BY_TIME, web={"hand_seconds": 20}, phases=deals))
    player.submit()
    wait(19.9)
    assert player.act("peek")["ended"] is None
    wait(0.1)
    assert (player.act("target")["ended"], player.view["sequence"]) == ("time", 1)
    wait(1000)  # no clock runs between hands
    assert player.submit()["time"]["left_ms"] == 20_000
    wait(20)
    player.screen()
    player.submit()
    player.move("target")
    assert (player.submit()["status"], player.view["pay"]["earnings"]) == ("finished", "1.00")
    log = export_study(db).log
    assert log[["hand", "timed_out"]].to_numpy().tolist() == [[1, True], [2, True], [3, False], [3, False]]
    hands = analysis.hands(analysis.load(db))
    assert hands[["solved", "moves", "peeks"]].to_numpy().tolist() == [[False, 0, 1], [False, 0, 0], [True, 1, 1]]
    assert not any("not played" in warning for warning in analysis.check(db).warnings)


def test_the_study_runs_out_for_one_who_left_too(serve, db, wait):
    player = visitor(client := serve(paid_design()), outside_id=None, link={"PROLIFIC_PID": "abc"})
    player.go_to_play()
    wait(40 * 60)
    client.portal.call(client.study.tick)
    assert admin(client, "progress").json()["participants"][0]["where"] == "hand 1"
    assert player.screen()["ended"] == "time"
    player.submit()
    assert player.submit(**ANSWERS)["way_back"]["url"].endswith("cc=OTHERCODE")
    assert export_study(db).payments[["status", "payment"]].to_numpy().tolist() == [["timed_out", "3.00"]]


def test_a_questionnaire_that_nobody_saw_is_not_where_they_stopped(serve, db, wait):
    player = visitor(client := serve(paid_design()))
    player.go_to_play()
    player.move("target")
    player.go_to_play()
    wait(40 * 60)
    client.portal.call(client.study.tick)
    assert export_study(db).people["stopped_on"].tolist() == ["hand 2"]
    player.screen()
    player.submit()
    assert export_study(db).people["stopped_on"].tolist() == ["questionnaire"]


def test_incentives_pays_red_by_time_and_blue_by_moves_on_the_released_routes(serve, wait):
    client = serve(sim.load_design("incentives").changed({"phases.training.deals": [DEALS[0]] * 15}))
    earned = {}
    for group in ("red", "blue"):
        player = Participant(client, group=group)
        wait(10.5)
        earned[group] = player.move(*SOLUTION[:4])["earned"]
    assert earned == {"red": "0.20", "blue": "0.22"}


def test_a_phase_has_its_own_rules_and_pay(serve, db):
    phases = [
        {"name": "a", "deals": DEALS[1:]},
        {"name": "b", "deals": ["2C 3C 4H 4C 3H 2H"], "rules": {"goal": "2C", "open": True}, "pay": {"per_hand": 2}},
    ]
    client = serve(**BY_TIME, phases=phases, counterbalance=["a", "b"])
    assert client.get("/api/study").json()["rules"] is None  # they depend on the order
    first, second = visitor(client), visitor(client, outside_id="2")
    assert [(one.view["show_rules"], one.view["rules"]["goal"]) for one in (first, second)] == [
        (True, "2♥"),
        (True, "2♣"),
    ]
    assert None not in second.submit()["cards"].values()
    assert second.act("target")["earned"] == "2.00"
    assert (second.submit()["news"], second.view["terms"]["per_hand"]) == (["rules_changed"], "1.00")
    assert analysis.load(db)[["order", "phase"]].to_numpy().tolist() == [["b then a", "b"]]


amounts = st.integers(0, 3000).map(lambda thousandths: thousandths / 1000)


@given(amounts, amounts, amounts, st.lists(st.tuples(st.integers(1, 40), st.integers(0, 90_000))), st.integers(1, 50))
def test_money_is_exact(per_hand, per_move, per_second, hands, coin):
    pay = Pay(currency="€", per_hand=per_hand, per_move=per_move, per_second=per_second, round_up_to=coin / 100)
    total = pay.rounded(sum((Rates.of([pay]).for_solving(*hand) for hand in hands), Decimal(0)))
    whole, move, second = (round(1000 * rate) for rate in (per_hand, per_move, per_second))
    thousandths = sum(max(whole - move * moves - second * (ms // 1000), 0) for moves, ms in hands)
    assert Fraction(pay.written(total)) == Fraction(-(-thousandths // (10 * coin)) * coin, 100)


def test_texts_are_replaced_and_translated(serve):
    web = {"language": "de", "languages": ["de", "en"], "texts": {"de": {"play": "LOS"}, "en": {"pass": "Skip"}}}
    client = serve(format=2, web=web)
    texts = client.get("/api/study").json()["texts"]
    assert (list(texts), texts["de"]["play"], texts["en"]["pass"]) == (["de", "en"], "LOS", "Skip")
    assert [Participant(client, language=one).joined.status_code for one in ("de", "it")] == [200, 422]
    assert "pass" in client.study.design.web.untranslated("de")


def test_the_shipped_languages_have_the_same_texts_and_blanks():
    english, italian = ({key: set(blanks_in(text)) for key, text in shipped_texts(one).items()} for one in ("en", "it"))
    assert english == italian


def asking(**keys):
    return {"questionnaire": [{"name": "q", "kind": "text", "text": "?", **keys}]}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"pay": {"currency": "€", "fee": "3,50"}}, "pay.fee: '3,50' is not an amount"),
        ({"pay": {"currency": "€", "fee": float("nan")}}, "is not an amount"),
        ({"pay": {"currency": "€", "per_move": -0.1}}, "is not an amount"),
        ({"pay": {"currency": "€", "per_move": 0.1}}, "red has none in test"),
        ({"groups": {"red": {"pay": {"fee": 1}}}}, "groups.red.pay: the design pays in no currency"),
        ({"web": {"refill_minutes": 5}}, "Add quota = true"),
        ({"web": {"quiz_attempts": 2}}, "the design has no quiz"),
        ({"web": {"language": "de"}}, "[web.texts.NAME]"),
        ({"web": {"texts": {"en": {"pley": "Go"}}}}, "'play'"),
        ({"web": {"texts": {"en": {"hand": "{hnd}"}}}}, "nothing fills {hnd}"),
        ({"web": {"prolific": {"completion_url": "javascript:alert(1)"}}}, "is not an address"),
        ({"web": {"sona": {"completion_url": "https://sona.example.org/"}}}, "no survey_code="),
        (
            {"quiz": [{"name": "q", "text": "?", "choices": ["a", "b"], "answer": 0}]},
            "quiz.1.answer: there is no choice 0",
        ),
        (asking(name="payment"), "a column 'payment' already"),
        (asking(name="moves"), "a column 'moves' already"),
        (asking(kind="scale", low=1), "questionnaire.1.high: a scale question needs this key"),
        (asking(low=1), "a text question has no such key"),
        (asking(kind="choice", choices=["a", "a"]), "read alike"),
        (asking(groups=["green"]), "no group 'green'"),
        (asking(text={"fr": "?"}), "are not languages"),
        ({"phases": [{"name": "intro", "hands": 1, "practice": True}]}, "Put the word practice in its name"),
    ],
)
def test_a_design_that_cannot_be_run_is_refused(keys, message):
    assert message in refusal(lambda: small_design(**{"format": 2} | keys))


def test_pay_and_screens_leave_the_simulation_alone():
    bare = dict.fromkeys(["pay", "quiz", "questionnaire", "groups.red.pay", "groups.blue.pay"]) | {"web": {}}
    pd.testing.assert_frame_equal(sim.simulate("paid", 2), sim.simulate(sim.load_design("paid").changed(bare), 2))
