import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import PureWindowsPath

import pandas as pd
import pytest

import analysis
import sim
from sim.web.export import export_study
from sim.web.storage import database, schema
from sim.web.storage.database import file_uri
from tests.helpers import ROOT, SAMPLES, ttt
from tests.sim.web.serving import Participant, Server, admin, small_design

SECRET = "ab" * 24
# Dies, as by kill -9, when SQLite comes to the statement that starts with its last argument.
KILLED = """
import os, pathlib, sqlite3, sys
from sim.web.storage import database
connection = sqlite3.connect(path := pathlib.Path(sys.argv[1]), isolation_level=None)
connection.execute("PRAGMA cache_size = 1")
connection.set_trace_callback(lambda statement: statement.startswith(sys.argv[2]) and os._exit(9))
database._upgrade(connection, path.with_name("study.db.bak"))
"""


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0], list(connection.iterdump())


def test_a_time_that_the_server_stored_is_never_a_code_for_a_missing_value(db):
    shutil.copy(SAMPLES / "study-schema-1.db", db)
    with closing(sqlite3.connect(db)) as study, study:
        study.execute("UPDATE actions SET rt_ms = 200")
        changed = study.execute("UPDATE actions SET rt_ms = 888 WHERE sequence = 2").rowcount
    for options in ({}, {"missing": [888]}):
        assert (analysis.load(db, **options)["rt_ms"] == 888).sum() == changed > 0


def test_schema_1_is_read_without_a_change(db):
    shutil.copy(SAMPLES / "study-schema-1.db", db)
    released = analysis.load(SAMPLES / "study-schema-1.csv")
    pd.testing.assert_frame_equal(analysis.load(db)[list(released)], released)
    assert export_study(db).people["status"].tolist() == ["finished", "unfinished"]
    assert [path.name for path in db.parent.iterdir()] == ["study.db"]
    assert db.read_bytes() == (SAMPLES / "study-schema-1.db").read_bytes()
    ttt("export", db, "--out", db.with_name("log.csv"))
    assert db.with_name("log.csv").read_text() == (SAMPLES / "study-schema-1.csv").read_text()


def test_serving_schema_1_upgrades_it_after_a_backup(db, serve):
    shutil.copy(SAMPLES / "study-schema-1.db", db)
    old, log = dump(db), export_study(db).log
    assert [own["hands"] for own in admin(serve(), "progress").json()["participants"]] == [2, 0]
    (backup,) = db.parent.glob("*.bak")
    assert (dump(backup), dump(db)[0]) == (old, schema.VERSION)
    pd.testing.assert_frame_equal(export_study(db).log, log)


@pytest.mark.parametrize("statement", ["BEGIN", "UPDATE", "COMMIT"])
def test_a_kill_during_the_upgrade_leaves_schema_1_whole(db, serve, statement):
    shutil.copy(SAMPLES / "study-schema-1.db", db)
    old, log = dump(db), export_study(db).log
    assert subprocess.run([sys.executable, "-c", KILLED, db, statement], cwd=ROOT).returncode == 9
    pd.testing.assert_frame_equal(export_study(db).log, log)
    assert dump(db) == dump(db.with_name("study.db.bak")) == old
    assert Participant(serve()).move("up")["moves"] == 1


def test_a_study_begun_on_the_unpaid_incentives_goes_on_unpaid(db, serve):
    shutil.copy(SAMPLES / "incentives-schema-1.db", db)
    player = Participant(client := serve(sim.load_design("incentives")))
    player.headers = {"authorization": f"Bearer {SECRET}"}
    assert (player.screen()["moves"], player.move("pass")["moves"], client.study.design.pay) == (1, 2, None)


def stored_design(db):
    with closing(database.snapshot(db)) as copy:
        return database.stored_study(copy, db)[1]


@pytest.mark.parametrize("version", [2, 3])
def test_a_later_schema_opens_whole(db, version):
    shutil.copy(SAMPLES / f"study-schema-{version}.db", db)
    ttt("export", db, "--out", db.with_name("log.csv"), "--people", db.with_name("people.csv"))
    for ours, ending in (("log.csv", "csv"), ("people.csv", "people.csv")):
        released = pd.read_csv(SAMPLES / f"study-schema-{version}.{ending}", dtype=str)
        pd.testing.assert_frame_equal(pd.read_csv(db.with_name(ours), dtype=str), released)


@pytest.mark.parametrize("version", [2, 3])
def test_serving_a_later_schema_upgrades_it_after_a_backup(db, serve, version):
    shutil.copy(SAMPLES / f"study-schema-{version}.db", db)
    old, before = dump(db), export_study(db)
    serve(stored_design(db))
    serve.stop()
    (backup,) = db.parent.glob("*.bak")
    assert (dump(backup), dump(db)[0]) == (old, schema.VERSION)
    pd.testing.assert_frame_equal(export_study(db).log, before.log)
    pd.testing.assert_frame_equal(export_study(db).payments, before.payments)


def test_a_pair_of_schema_3_plays_on_and_its_erased_id_stays_shut(db, serve):
    shutil.copy(SAMPLES / "study-schema-3.db", db)
    number = Participant(client := serve(stored_design(db)))
    number.headers = {"authorization": f"Bearer {SECRET}"}
    assert number.screen()["partner_move"] == "down_color"
    assert number.send("down_number", away_ms=200).json()["moves"] == 2
    assert Participant(client, outside_id="withdraws").view["error"] == "withdrawn"
    study = export_study(db)
    assert study.log["away_ms"].fillna(-1).tolist() == [-1] * 9 + [200]
    assert study.people["participant"].iloc[-1].startswith("p009")


def test_one_server_for_a_database(tmp_path):
    server = Server(tmp_path, small_design()).start()
    try:
        assert "another `ttt serve` is using it" in ttt(
            "serve", server.design, "--db", server.db, "--port", 0, status=2
        )
    finally:
        server.kill()


def test_a_link_to_a_running_study_sees_its_journal(tmp_path):
    (path := tmp_path / "study.db").write_bytes((SAMPLES / "study-schema-1.db").read_bytes())
    (link := tmp_path / "link.db").symlink_to(path)
    rows, before = len(analysis.load(link)), analysis.check(link).inputs[0]["sha256"]
    with closing(sqlite3.connect(path, isolation_level=None)) as running:
        running.execute("PRAGMA journal_mode = WAL")
        running.execute("UPDATE actions SET rt_ms = 777")
        log = analysis.load(link)
        assert (len(log), set(log["rt_ms"])) == (rows, {777})
        assert analysis.check(link).inputs[0]["sha256"] == analysis.check(path).inputs[0]["sha256"] != before


def test_a_unc_path_is_no_host_in_the_uri():
    assert file_uri(PureWindowsPath(r"\\lab\data\my study.db")) == "file:////lab/data/my%20study.db"
    assert file_uri(PureWindowsPath(r"C:\data\study.db")) == "file:///C:/data/study.db"
    # SQLite takes that form; here the two slashes name the root.
    with closing(
        sqlite3.connect(f"file:///{(SAMPLES / 'study-schema-1.db').as_posix()}?immutable=1", uri=True)
    ) as study:
        assert study.execute("SELECT count(*) FROM actions").fetchone()[0] > 0
