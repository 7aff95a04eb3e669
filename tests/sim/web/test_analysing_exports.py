"""What `ttt analyze` makes of the files that `ttt export` writes."""

import pandas as pd
import pytest

import analysis
from tests.helpers import ttt
from tests.sim.web.pairs import a_pair, pairs_design, take_turns
from tests.sim.web.serving import DEALS, SOLUTION, Participant, paid_design

FOUR_MOVES = SOLUTION[:4]


def exported(db):
    folder = db.with_name("export")
    log, people = folder / "log.csv", folder / "people.csv"
    ttt("export", db, "--out", log, "--people", people, "--payments", folder / "payments.csv")
    return log, people


def test_the_attrition_is_that_of_the_file_of_people(serve, db, tmp_path):
    client = serve(phases=[{"name": "test", "deals": DEALS[:1] * 4}])
    for group, hands in (("red", 4), ("red", 2), ("blue", 2), ("blue", 1)):
        player = Participant(client, group=group)
        for action in [action for move in FOUR_MOVES * hands for action in ("peek", move)]:
            player.state()
            player.send(action, away_ms=100).raise_for_status()
    log, people = exported(db)
    printed = ttt("analyze", log, "--people", people, "--out", tmp_path / "out", "--tables-only", "--archive")
    assert "The study was finished by 1 of 2 in red" in " ".join(printed.split())
    for folder in ("out", "out/archive/results"):
        assert pd.read_csv(tmp_path / folder / "attrition.csv")["finished"].tolist() == [1, 0]
    loaded = analysis.load(log, people=people)
    assert (set(loaded["rt_ms"]), set(loaded["away_ms"])) == ({700}, {100})


def test_no_pair_finishes(serve, db):
    client = serve(pairs_design())
    for group in ("red", "blue") * 2:
        take_turns(a_pair(client, group=group), *FOUR_MOVES)
    attrition = analysis.compare(db, ["moves"], ["welch"]).attrition
    assert attrition[["started", "finished"]].to_numpy().tolist() == [[2, 0], [2, 0]]


@pytest.mark.parametrize("joined", [0, 1])
def test_an_empty_export_is_called_empty(serve, db, tmp_path, joined):
    client = serve(paid_design())
    for _ in range(joined):
        Participant(client, link={"id": "1"}, consent=True)
    log, people = exported(db)
    for source in ([db], [log], [log, "--people", people], [log.parent]):
        assert "log is empty" in ttt("analyze", *source, "--out", tmp_path / "out", status=2)
