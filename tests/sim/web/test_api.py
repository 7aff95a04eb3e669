import random
import re
import sqlite3
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

import analysis
from sim.target_the_two.game.rules import ACTIONS
from sim.web.export import export_study
from sim.web.play.limits import Allowance
from sim.web.study import Study
from tests import naive
from tests.helpers import refusal, ttt
from tests.sim.web.serving import DEALS, ON_LOOPBACK, SOLUTION, TOKEN, Participant, Server, small_design

EXPERIMENTER = {"authorization": f"Bearer {TOKEN}"}


def test_a_whole_study_is_exported(serve, db):
    client = serve()
    player = Participant(client, outside_id="lab-7")
    assert player.move("direct")["refused"] == "direct"
    assert player.move(*SOLUTION)["ended"] == "solved"
    assert re.fullmatch("[A-Z0-9]{8}", player.state()["code"])
    log = analysis.load(db)
    assert analysis.hands(log)[["deal", "moves", "violations", "peeks"]].to_numpy().tolist() == [
        [DEALS[0], 4, 1, 5],
        [DEALS[1], 1, 0, 1],
    ]
    assert (set(log["rt_ms"]), set(log["outside_id"])) == ({700}, {"lab-7"})
    assert log["server_ms"].between(0, 60_000).all()
    assert client.get("/api/admin/log.csv", headers=EXPERIMENTER).text.count("\n") == len(log) + 1
    progress = client.get("/api/admin/progress", headers=EXPERIMENTER).json()
    assert progress["groups"][0] == {"group": "red", "planned": 30, "joined": 1, "withdrawn": 0, "finished": 1}
    assert "testclient" not in "".join(client.study.connection.iterdump())  # the client's address


@pytest.mark.parametrize("first", ["color", "number"])
def test_no_covered_card_is_sent(serve, first):
    client, rng = serve(rules={"first": first}), random.Random(1)
    assert not re.search("[234][HC]", client.get("/api/study").text.replace(client.study.id, ""))
    for _ in range(4):
        player, actions, shown = Participant(client), [], False
        while not player.view["ended"]:
            place, _, board, _ = naive.target_the_two(DEALS[0], [*actions, "peek"], first)[0][-1]
            visible = {board[1], board[4], *([board[naive.SLOT[place]]] if shown else [])}
            for view in (player.view, player.state()):
                assert set(re.findall("[234][HC]", str(view))) == visible
            actions.append(rng.choice(ACTIONS) if shown else "peek")
            shown = bool(player.act(actions[-1])["refused"]) or actions[-1] == "peek"
        assert len(re.findall("[234][HC]", str(player.view))) == 2


def test_repeats_and_stale_tabs_double_nothing(serve, db):
    player = Participant(serve())
    assert player.post("join", group="blue").json()["group"] == "red"
    assert player.send("up", sequence=0, rt_ms=1).json()["error"] == "look"
    player.move("up")
    assert player.send("up", sequence=1, rt_ms=5).json()["sequence"] == 2
    for sequence, action in ((1, "pass"), (3, "peek")):
        assert player.send(action, sequence=sequence, rt_ms=5).status_code == 409
    assert export_study(db).log["action"].tolist() == ["peek", "up"]


def test_nobody_acts_as_another(serve):
    client = serve()
    first = Participant(client, outside_id="x")
    assert Participant(client, outside_id="x").joined.status_code == 409
    for headers in ({}, {"authorization": "Bearer 1"}, EXPERIMENTER):
        assert client.get("/api/screen", headers=headers).status_code == 401
    for route in ("progress", "log.csv"):
        assert client.get(f"/api/admin/{route}", headers=first.headers).status_code == 401
    assert first.headers["authorization"][7:] not in "".join(client.study.connection.iterdump())


def test_random_assignment_is_balanced_in_blocks(serve):
    client = serve(web={"assignment": "random"})
    groups = [Participant(client).view["group"] for _ in range(80)]
    blocks = [tuple(groups[at : at + 4]) for at in range(0, 80, 4)]
    assert all(Counter(block) == {"red": 2, "blue": 2} for block in blocks)
    assert len(set(blocks)) > 1


def test_consent_is_required(serve):
    client = serve(web={"consent": "May we?"})
    assert [Participant(client, consent=given).joined.status_code for given in (False, True)] == [400, 200]


def test_the_cap_on_moves_ends_a_hand(serve):
    player = Participant(serve(max_moves=2))
    assert player.move("pass", "pass")["ended"] == "limit"
    assert player.state()["hand"] == 2


@pytest.mark.parametrize(
    "change", [{"action": "fly"}, {"rt_ms": -1}, {"rt_ms": float("nan")}, {"sequence": "0"}, {"hand": 2}, {"\ud800": 1}]
)
def test_bad_bodies(serve, change):
    response = Participant(serve()).send(**{"action": "peek", **change})
    assert (response.status_code, response.json()["error"]) == (422, "invalid")


def test_limits(serve):
    client = serve()
    classroom = [Participant(client) for _ in range(250)]
    assert {player.joined.status_code for player in classroom} == {200}
    assert classroom[0].post("act", action="x" * 5000).status_code == 413
    assert client.post("/api/act", content=iter([b"x" * 3000] * 3)).status_code == 413
    client.study.find(classroom[0].headers["authorization"][7:]).allowance = Allowance(2, 0)
    assert [classroom[0].state().get("error") for _ in range(3)] == [None, None, "busy"]
    assert classroom[1].state()["hand"] == 1


@pytest.mark.parametrize("failing", [sqlite3.SQLITE_INSERT, sqlite3.SQLITE_TRANSACTION])
def test_what_cannot_be_stored_is_not_acknowledged(serve, db, failing):
    client = serve()
    player = Participant(client)
    player.act("peek")
    client.study.connection.set_authorizer(lambda code, name, *_: code == failing and name in ("actions", "COMMIT"))
    assert player.send("up", sequence=1, rt_ms=1).status_code == 503
    client.study.connection.set_authorizer(None)
    assert player.state()["sequence"] == 1
    player.act("pass")
    assert export_study(db).log["action"].tolist() == ["peek", "pass"]


def test_a_database_keeps_to_its_design_and_version(db, tmp_path):
    Study(db, small_design()).connection.close()
    Study(db, small_design(name="renamed")).connection.close()
    assert "differs from it in: max_moves" in refusal(Study, db, small_design(max_moves=5))
    with closing(sqlite3.connect(db)) as connection:
        connection.execute("PRAGMA user_version = 99")
    assert "schema version 99" in refusal(export_study, db)
    with closing(sqlite3.connect(other := tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE mine (x)")
    before = other.read_bytes()
    assert "not a database of `ttt serve`" in refusal(Study, other, small_design())
    assert other.read_bytes() == before


def test_a_killed_server_loses_and_doubles_nothing(tmp_path):
    server, halfway = Server(tmp_path, small_design(max_moves=60)).start(), threading.Event()
    script = ["peek", "pass"] * 50

    def play(player):
        for _ in range(len(script) - player.view["sequence"]):
            try:
                player.act(script[player.view["sequence"]])
            except httpx.TransportError:
                return
            if player.view["sequence"] == 20:
                halfway.set()

    try:
        with httpx.Client(base_url=server.url, **ON_LOOPBACK) as client, ThreadPoolExecutor(6) as pool:
            players = [Participant(client, outside_id=f"n{n}") for n in range(6)]
            playing = pool.map(play, players)
            assert halfway.wait(60)
            server.kill()
            list(playing)
            stored = export_study(server.db).log["outside_id"].value_counts()
            assert min(player.view["sequence"] for player in players) < len(script)
            assert all(0 <= stored.get(f"n{n}", 0) - player.view["sequence"] <= 1 for n, player in enumerate(players))
            server.start()
            list(pool.map(play, players))
    finally:
        server.kill()
    ttt("export", server.db, "--out", tmp_path / "log.csv")
    assert analysis.load(tmp_path / "log.csv").groupby("participant")["action"].agg(list).tolist() == [script] * 6
