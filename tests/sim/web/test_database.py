import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import analysis
from sim.web.database import file_uri
from tests.helpers import SAMPLES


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
