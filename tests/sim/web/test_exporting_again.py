"""A new export replaces the last one, but never a file that holds what the database does not."""

import shutil

import pandas as pd
import pytest

from tests.helpers import ttt
from tests.sim.web.pairs import a_pair, pairs_design, take_turns
from tests.sim.web.serving import SOLUTION, Participant, admin, change, paid_design


def export(db, status=0):
    return ttt(
        "export", db, *(f"--{name}={db.parent / name}.csv" for name in ("out", "people", "payments")), status=status
    )


@pytest.mark.parametrize("changes", [["mark_test"], ["mark_test", "erase"], ["erase"]])
def test_whoever_has_left_the_data_stops_no_export(serve, db, changes):
    client = serve(paid_design())
    admin(client, "sitting", name="only theirs")
    Participant(client, link={"PROLIFIC_PID": "a" * 24}, consent=True).finish_paid()
    admin(client, "sitting", name=None)
    Participant(client, link={"id": "stays"}, consent=True).finish_paid()
    export(db)
    for what in changes:
        change(client, 0, what)
    assert ("whom you have erased" in export(db)) == ("erase" in changes)
    assert "erased" not in export(db)
    for name in ("out.csv", "payments.csv"):
        assert set(pd.read_csv(db.with_name(name))["outside_id"]) == {"stays"}
    assert not list(db.parent.glob("*bonus*")) + list(db.parent.glob("kept-files"))


def test_the_partner_of_an_erased_member_stops_no_export(serve, db):
    take_turns(a_pair(client := serve(pairs_design())), *SOLUTION[:4])
    export(db)
    change(client, 0, "erase")
    assert "whom you have erased" in export(db)
    assert pd.read_csv(db.with_name("out.csv")).empty


def test_a_changed_file_that_holds_an_erased_person_is_named(serve, db):
    Participant(client := serve()).move("up")
    export(db)
    log = db.with_name("out.csv")
    pd.read_csv(log).assign(mine=1).to_csv(log, index=False)
    change(client, 0, "erase")
    assert "whom you have erased. It may also hold work of yours" in export(db, status=2)
    assert "mine" in log.read_text()


@pytest.mark.parametrize("kept", ["out.csv", "people.csv", "payments.csv"])
def test_a_restored_backup_replaces_no_later_export(serve, db, kept):
    Participant(serve()).move(*SOLUTION)
    serve.stop()
    shutil.copy(db, backup := db.with_name("backup.db"))
    Participant(serve()).move(*SOLUTION)
    export(db)
    for path in db.parent.glob("*.csv"):
        if path.name != kept:
            path.unlink()
    assert f"{kept}: this file may hold recorded data" in export(backup, status=2)
