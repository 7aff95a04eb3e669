import hashlib
import io

import pandas as pd
import pytest

import sim
from sim.support.resources import shipped_designs
from sim.support.writing import write_csv
from tests.helpers import SAMPLES, design, refusal, ttt

GOOD = """participants = 4
[groups.red]
population = { slips = 0.2 }
[groups.blue]
[[phases]]
name = "training"
hands = 2
[[phases]]
name = "test"
deals = ["3H 4C 3C 2H 2C 4H"]
"""


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("participants", "particpants", "line 1: particpants: unknown key. Did you mean 'participants'?"),
        ("= 4", '= "4"', "line 1: participants: '4' is not allowed"),
        ("= 4", "= 4,5", "line 1: 'participants = 4,5' is not valid TOML"),
        ("slips", "slipz", "line 3: groups.red.population.slipz: unknown trait. Did you mean 'slips'?"),
        ("0.2", "20", "line 3: groups.red.population.slips: 20 is out of range. Give 0 to 1."),
        ("0.2", "nan", "line 3"),
        ("0.2", "{ mean = 0.2 }", "slips.mean: unknown key. Did you mean 'median'?"),
        ("[groups.blue]", "[groups.RED]", "line 4: groups.RED: 'RED' differs from another name only in case"),
        ("[groups.blue]", '[groups.blue]\nplayer = "optimum"', "line 5: groups.blue.player: unknown player"),
        ("hands = 2", "", "line 5: phases.1.hands: this key is missing"),
        ("hands = 2", 'hands = 2\ndeals = "favor_422"', "line 8: phases.1.deals: 'favor_422' is no list"),
        ("hands = 2", 'hands = 2\ndeals = { red = "random" }', "Give them for red, blue"),
        ("3H 4C", "3H 3H", "line 10: phases.2.deals.1: '3H 3H 3C 2H 2C 4H' is not a deal"),
        ('"test"', '"test"\nhands = 3', "differ in length"),
        ('"test"', '"training"', "line 9: phases.2.name: 'training' is used twice"),
        ("participants = 4", 'game = "chess"', "line 1: unknown game 'chess'"),
        ("participants = 4", "format = 3", "line 1: format: unknown key"),
    ],
)
def test_errors_name_the_line_and_the_key(tmp_path, old, new, words):
    (path := tmp_path / "study.toml").write_text(GOOD.replace(old, new))
    message = refusal(sim.load_design, path)
    assert message.startswith(str(path))
    assert words in message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "windows-1252"])
def test_designs_saved_on_windows(tmp_path, encoding):
    (path := tmp_path / "study.toml").write_bytes(
        ('description = "più"\n' + GOOD).replace("\n", "\r\n").encode(encoding)
    )
    assert sim.load_design(path).description == "più"


@pytest.mark.parametrize("name", shipped_designs())
def test_shipped_designs_survive_being_written(tmp_path, name):
    study = sim.load_design(name)
    (path := tmp_path / "copy.toml").write_text(study.to_toml(), "utf-8")
    assert sim.load_design(path) == study


def test_no_key_needs_a_format_or_changes_the_player(tmp_path):
    plain, leaving = sim.load_design(design()), sim.load_design(design(dropout=1e-9))
    pd.testing.assert_frame_equal(sim.simulate(plain), sim.simulate(leaving))
    assert plain.changed({"format": 2}).simulated_players == ["human"]
    assert "The simulated player was routine." in ttt("simulate", "routines", "--out", tmp_path / "log.csv")


def test_a_stored_design_of_format_2_keeps_its_routine_player():
    stored, named = sim.simulate(design(format=2)), sim.simulate(design(player="routine"))
    pd.testing.assert_frame_equal(stored, named)
    assert not stored.equals(sim.simulate(design(format=1)))


def test_a_stored_design_of_format_1_keeps_its_deals():
    log = sim.simulate(SAMPLES / "design-format-1.toml", 1)
    assert (
        log.drop_duplicates(["group", "hand"])["deal"].tolist()
        == (SAMPLES / "design-format-1.deals.txt").read_text().splitlines()
    )


def test_changes_keep_the_rest():
    study = sim.load_design("reminder").changed({"groups.blue.population.slips.spread": 0.1})
    study = study.changed({"groups.blue.population.slips": 0.01, "phases.test.hands": 5})
    assert study.groups["blue"].population["slips"].model_dump(exclude_none=True) == {"median": 0.01, "spread": 0.1}
    assert (study.groups["red"].population["slips"].median, study.hands_each) == (0.15, 20)
    assert "Did you mean 'blue'?" in refusal(study.changed, {"groups.blu.participants": 3})


def test_an_unknown_name_lists_the_shipped_ones():
    assert "Did you mean 'luiss'?" in refusal(sim.load_design, "luis")


@pytest.mark.parametrize(
    ("name", "player", "digest"),
    [
        ("luiss", None, "41667d02569fb7df"),
        ("luiss", "route_442", "f1340fe74caf401b"),
        ("null", None, "e0a734c9605e7d87"),
        ("reminder", None, "ef9e9bf6343fbec2"),
        ("incentives", None, "a6e48841e2f33f83"),
        ("patterns", None, "d69a56680f025b18"),
        ("routines", None, "16d917e395853cb8"),
        ("transfer", None, "b8d76d28cbe21e98"),
        ("paid", None, "28afdcd8e6458542"),
        ("factorial", None, "853e37f3c4aba553"),
        ("demo", None, "5dc07bab0d886c97"),
        ("lock_in", None, "d99aed58efcc08ad"),
        ("pairs", None, "ee827f26a5e3c081"),
        ("pairs", "routine", "316c06ffe60ac14c"),
        ("pairs", "optimal", "be1cedbf84d088a0"),
        ("pretest", None, "9e6f47c52920993d"),
        ("deadline", None, "8043b7bd5220628f"),
    ],
)
def test_a_shipped_name_keeps_its_rows(name, player, digest):
    """People register these. Never renew a digest: give a changed player or design a new name."""
    text = io.BytesIO()
    study = sim.load_design(name)
    if name == "paid":  # its digest is from before the simulator kept time limits
        study = study.without_limits()
    write_csv([sim.simulate(study, 4, 3, player=player)], text)
    assert hashlib.sha256(text.getvalue()).hexdigest()[:16] == digest
