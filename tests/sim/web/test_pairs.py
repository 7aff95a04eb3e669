import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
import sim
from sim.support.errors import InputError
from sim.target_the_two.game.rules import MOVES, PLACES
from sim.web import bots
from sim.web.export import export_study
from sim.web.play.course import Course
from sim.web.play.hand import Hand
from tests.sim.web.pairs import PAY, a_pair, both_ready, pairs_design, take_turns
from tests.sim.web.serving import DEALS, SOLUTION, TOKEN, Participant, admin, change

FOUR_MOVES = SOLUTION[:4]
PROLIFIC = {
    name: f"https://example.org/?cc={name[:4]}" for name in ("completion_url", "incomplete_url", "no_partner_url")
}


def statuses(db):
    return export_study(db).people["status"].tolist()


def test_a_pair_takes_turns_and_both_earn_the_same(serve, db):
    color, number = two = a_pair(serve(pairs_design()))
    assert number.send("pass").status_code == color.send("peek").status_code == 409
    color.act("direct")
    assert (color.view["refused"], number.screen()["refused"], number.view["sequence"]) == ("direct", None, 0)
    assert [view["partner_move"] for view in take_turns(two, *FOUR_MOVES[:2])] == ["down_number", "down_color"]
    take_turns(two, *FOUR_MOVES[2:])
    assert color.submit()["screen"] == "wait"
    take_turns(both_ready(*two), *FOUR_MOVES)
    assert [member.state()["pay"]["payment"] for member in two] == ["5.84", "5.84"]
    assert color.view["code"] != number.view["code"]

    study = export_study(db)
    log, people = study.log, study.people
    assert log["action"].tolist() == ["direct", *FOUR_MOVES * 2]
    assert (log["participant"].map(people.set_index("participant")["place"]) == log["position"]).all()
    assert people["partner"].tolist() == people["participant"].tolist()[::-1]
    assert analysis.hands(db)[["moves", "violations", "solved"]].values.tolist() == [[4, 1, True], [4, 0, True]]


@settings(max_examples=60)
@given(st.permutations(DEALS[0].split()), st.lists(st.sampled_from([*MOVES, "direct"]), max_size=12))
def test_a_member_is_sent_only_their_own_card_target_and_up(cards, actions):
    design = pairs_design()
    hand = Hand.dealt(1, Course.of(design, "red", 0, [" ".join(cards)] * 2))
    for action in actions:
        hand = hand if hand.ended else hand.after(action, design)
        for own in ("color", "number"):
            sent, board = json.dumps(hand.in_sight(own)), dict(zip(PLACES, hand.state.board))
            assert {place for place in PLACES if board[place] in sent} == {own, "target", "up"}


def test_a_refusal_changes_nothing_that_the_partner_is_sent(serve, wait):
    color, number = a_pair(serve(pairs_design()))
    wait(3)
    before = number.screen()
    assert color.act("direct")["refused"]
    assert number.screen() == before


def test_a_waiting_page_hears_of_a_move_without_asking_again(site):
    color, number = a_pair(site(pairs_design()).client)
    with ThreadPoolExecutor(1) as aside:
        answer = aside.submit(number.post, "wait", version=number.view["version"])
        time.sleep(0.3)
        assert not answer.done()
        color.act("pass")
        assert answer.result().json()["partner_move"] == "pass"


def test_whoever_gets_no_partner_leaves_with_the_fee_and_a_code(serve, db, wait):
    client = serve(pairs_design(pay=PAY | {"currency": "GBP"}, web={"prolific": PROLIFIC}))
    alone = Participant(client, link={"PROLIFIC_PID": "a"})
    assert Participant(client, group="blue", link={"PROLIFIC_PID": "b"}).view["screen"] == "lobby"
    wait(299)
    assert alone.screen()["time"] == {"wait_left_ms": 1000}
    wait(1)
    assert (alone.screen()["status"], alone.view["code"], alone.view["pay"]["payment"]) == (
        "no_partner",
        "no_p",
        "5.00",
    )
    client.study.tick()
    assert statuses(db) == ["no_partner", "unfinished"]  # the other closed their page


def test_nobody_is_matched_with_a_closed_page(serve, wait):
    client = serve(pairs_design())
    gone = Participant(client)
    wait(30)
    assert Participant(client).view["screen"] == "lobby"
    assert gone.screen()["news"][0].startswith("matched_")


@pytest.mark.parametrize("moves", [[], FOUR_MOVES], ids=["within a hand", "between hands"])
def test_the_one_who_is_kept_waiting_is_stranded_and_paid(serve, db, wait, moves):
    color, number = two = a_pair(serve(pairs_design()))
    take_turns(two, *moves)
    number.state()
    wait(179)
    assert "version" in number.screen()
    wait(1)
    assert (number.screen()["status"], number.view["pay"]["payment"]) == ("stranded", "5.42" if moves else "5.00")
    assert sorted(statuses(db)) == ["stranded", "unfinished"]
    assert export_study(db).log["action"].tolist() == moves
    assert color.screen()["status"] == "was_away"
    assert len(export_study(db).payments) == 2  # with no further click


@pytest.mark.parametrize("ticks", [True, False], ids=["by the clock", "at a late move"])
def test_the_countdown_holds_when_the_waiting_page_is_closed(serve, db, wait, ticks):
    color, number = a_pair(client := serve(pairs_design()))
    wait(180)
    if ticks:
        client.portal.call(client.study.tick)
        assert all(one.progress.is_past_play for one in client.study.participants.values())
    assert color.act("pass")["status"] == "was_away"
    assert export_study(db).log.empty
    assert number.screen()["status"] == "stranded"


@pytest.mark.parametrize("asks", [True, False])
def test_whoever_was_away_is_paid_when_they_look_or_after_the_questions(serve, db, wait, asks):
    questions = {"questionnaire": [{"name": "why", "kind": "text", "text": "Why?"}]} if asks else {}
    color, _ = a_pair(client := serve(pairs_design(**questions)))
    wait(180)
    hidden = client.get("/api/screen", headers=color.headers | {"x-page": "hidden"}).json()
    assert (hidden["screen"], statuses(db)) == ("instructions" if asks else "ended", ["unfinished"] * 2)
    color.screen()
    if asks:
        assert (color.view["news"], color.submit()["screen"]) == (["away"], "questionnaire")
        color.submit(why="lunch")
    assert export_study(db).payments["code"].tolist() == [color.view["code"]]


@pytest.mark.parametrize("web", [{}, {"study_minutes": 1}])
def test_a_member_who_never_begins_is_away_and_the_other_gets_a_new_partner(serve, db, wait, web):
    design = pairs_design(web=web, questionnaire=[{"name": "why", "kind": "text", "text": "Why?"}])
    idle, ready = Participant(client := serve(design)), Participant(client)
    for _ in range(36):  # both pages stay open
        wait(5)
        idle.screen()
        ready.screen()
    assert (ready.view["screen"], ready.view["was_unpaired"]) == ("lobby", True)
    assert idle.screen()["status"] == "was_away"  # with no questions about a game that they never played
    take_turns(both_ready(ready, Participant(client)), *FOUR_MOVES)
    study = export_study(db)
    assert (study.people["partner"].notna().tolist(), len(study.log)) == ([False, True, True], 4)


def test_the_first_hand_is_not_dealt_to_a_page_that_has_gone(serve, wait):
    client = serve(pairs_design())
    stays, _ = Participant(client), Participant(client)
    stays.screen()
    wait(10)
    assert stays.submit()["screen"] == "wait"
    client.portal.call(client.study.tick)
    assert stays.screen()["screen"] == "lobby"


def test_a_restart_calls_off_no_pair(serve, wait):
    client = serve(pairs_design())
    first, _ = Participant(client), Participant(client)
    wait(1000)
    first.client = client = serve(pairs_design())
    client.portal.call(client.study.tick)
    assert first.screen()["title"] == "matched_title"


@pytest.mark.parametrize("what", ["erase", "mark_test"])
def test_a_pair_that_is_left_out_of_the_log_holds_no_place(serve, what):
    client = serve(pairs_design(participants=2, web={"quota": True}))
    take_turns(two := a_pair(client), *FOUR_MOVES)
    take_turns(both_ready(*two), *FOUR_MOVES)
    assert change(client, 0, what).json()["places_held"]["red"] == 0


@pytest.mark.parametrize("what", ["erase", "mark_test"])
def test_a_change_before_the_first_hand_sends_the_partner_back_to_the_queue(serve, what):
    client = serve(pairs_design())
    _, partner = Participant(client), Participant(client)
    assert "goes back to waiting" in change(client, 0, what).json()["said"]
    assert partner.screen()["screen"] == "lobby"


def test_a_restart_and_a_pause_strand_nobody(serve, wait):
    two = a_pair(serve(pairs_design()))
    before = take_turns(two, "down_color")
    serve.stop()
    wait(1000)
    client = serve(pairs_design())
    admin(client, "pause", paused=True)
    wait(1000)
    admin(client, "pause", paused=False)
    for member in two:
        member.client = client
    assert [member.screen() for member in two] == before


def test_a_timeout_is_no_pass_and_waiting_is_nobodys_time(serve, db, wait):
    color, number = two = a_pair(serve(pairs_design(pay=PAY | {"per_second": 0.01}, web={"hand_seconds": 60})))
    wait(60)
    assert [view["ended"] for view in take_turns(two)] == ["time", "time"]
    color.submit()
    wait(100)
    both_ready(*two)
    for seconds, move in zip([2, 20, 1, 3], FOUR_MOVES):
        wait(seconds)
        take_turns(two, move)
    log = export_study(db).log
    assert log["action"].fillna("").tolist() == ["", *FOUR_MOVES]
    assert log["server_ms"].tolist()[1:] == [2000, 20_000, 1000, 3000]
    assert color.state()["pay"] == number.state()["pay"] == {"fee": "5.00", "earnings": "0.18", "payment": "5.18"}


def test_erasing_one_member_leaves_the_others_pay(serve, db):
    client = serve(pairs_design())
    take_turns(two := a_pair(client), *FOUR_MOVES)
    take_turns(a_pair(client), *FOUR_MOVES)
    first, second = (row["participant"] for row in admin(client, "progress").json()["participants"][:2])
    assert (
        f"partner {second} cannot play on"
        in admin(client, "participant", participant=first, change="erase").json()["said"]
    )
    assert {member.screen().get("status") for member in two} == {None, "stranded"}
    serve.stop()
    study = export_study(db)
    assert study.payments["payment"].tolist() == ["5.42"]
    assert study.log["pair"].nunique() == 1
    assert not {first, second} & set(study.log["participant"])


def test_a_lab_matches_by_seat(serve):
    client = serve(pairs_design(web={"roster": 4, "partners": "seats", "assignment": "random"}))
    seats = {seat: code for code, seat in admin(client, "progress").json()["seats"].items()}
    people = {seat: Participant(client, link={"code": seats[seat]}) for seat in (2, 3)}
    assert admin(client, "progress").json()["pairs"] == {"waiting": 2, "formed": 0}
    people |= {seat: Participant(client, link={"code": seats[seat]}) for seat in (1, 4)}
    rows = sorted(admin(client, "progress").json()["participants"], key=lambda row: row["seat"])
    assert [(row["pair"][:7], row["place"]) for row in rows] == [
        (pair, place) for pair in ("pair001", "pair002") for place in ("color", "number")
    ]


def test_random_assignment_goes_in_twos_and_chance_gives_the_places(serve, db):
    client = serve(pairs_design(web={"assignment": "random"}))
    for _ in range(64):
        Participant(client)
    people = export_study(db).people
    assert people["partner"].notna().all()
    assert people["group"].value_counts().tolist() == [32, 32]
    assert people["place"][::2].nunique() == 2


def test_attrition_counts_pairs_and_not_those_without_a_partner(serve, db):
    client = serve(pairs_design())
    for group in ("red", "blue") * 2:
        take_turns(two := a_pair(client, group=group), *FOUR_MOVES)
        take_turns(both_ready(*two), *FOUR_MOVES)
    a_pair(client)
    Participant(client, group="blue")
    result = analysis.compare(db, ["moves"], ["welch"])
    assert result.attrition.set_index("group")["started"].to_dict() == {"red": 3, "blue": 2}
    assert "never had a partner, and are not counted: 1 in blue" in str(result)


def test_bots_play_what_the_simulator_does(site):
    design = sim.load_design("pairs").changed({"phases.training.hands": 2, "phases.test.hands": 2})
    server = site(design)
    assert bots.rehearse(design, "127.0.0.1", server.port, TOKEN, 8) == {"finished": 8}
    served, simulated = export_study(server.db).log, sim.simulate(design, 4, design.deal_seed)
    columns = ["group", "hand", "step", "deal", "position", "action", "rt_ms"]
    assert sorted(served[columns].values.tolist()) == sorted(simulated[columns].values.tolist())
    assert set(served["source"]) == {"synthetic"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"phases.test.new_partners": 1}, "a pair stays together"),
        ({"web": {"roster": 4, "partners": "seats"}}, "matches by seat"),
        ({"counterbalance": ["training", "test"], "phases.test.rules.swap": True}, "begin with different rules"),
    ],
)
def test_what_cannot_be_served_is_refused_before_a_database_is_made(serve, db, changes, message):
    with pytest.raises(InputError, match=message):
        serve(sim.load_design("pairs").changed(changes))
    assert not db.exists()
