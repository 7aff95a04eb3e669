"""What is made to be shared holds nobody's label, no unused column and no folder."""

import json
import re
import zipfile
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

import analysis
import sim
from analysis.comparing.messages import Caveat
from analysis.figures.chart import Chart
from analysis.loading.messages import Notice
from analysis.report.allowed import allowed_of_a_pool
from analysis.report.archive.writing import write_archive
from analysis.report.pooling import pool_tables
from analysis.report.result_files import result_tables
from analysis.report.sharing import Shared
from tests.blank_figures import save_blank
from tests.helpers import CLEAN, design, ttt

PRIVATE = ["Rossi", "@example.org", "1999-02", "Via Roma", "dyslexia", "I live above", "Desktop"]
OWN_FILES = (
    "participants.csv",
    "units.csv",
    "hands.csv",
    "balance.csv",
    "plan-used.toml",
    "key-keep-private.csv",
    ".ttt-",
)


def leaks(out):
    found = set()
    for path in (path for path in out.rglob("*") if path.is_file()):
        if path.parent != out or not path.name.startswith(OWN_FILES):
            parts = [path.read_bytes()]
            if zipfile.is_zipfile(path):
                with zipfile.ZipFile(path) as packed:
                    parts = list(map(packed.read, packed.namelist()))
            text = re.sub(rb'base64,[^"]*', b"", b" ".join(parts))
            found |= {(path.name, word) for word in PRIVATE if word.encode() in text}
    return found


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A file for each person, named after them, with a damaged hand, a leaver and a questionnaire."""
    folder = tmp_path_factory.mktemp("Desktop")
    log = sim.simulate(design(participants=6))
    number = pd.factorize(log["participant"])[0]
    log["participant"] = [f"Rossi{at}@example.org" for at in number]
    log.loc[(number == 1) & (log["hand"] == 2) & (log["step"] == 1), "action"] = "Rossi"
    (folder / "logs").mkdir()
    (folder / "logs" / "Rossi consent.pdf").write_text("")
    for name, rows in log[(number != 2) | (log["hand"] == 1)].groupby("participant"):
        rows.assign(note="I live above the lab").to_csv(folder / "logs" / f"{name}.csv", index=False)
    people = pd.DataFrame({"participant": [f"Rossi{at}@example.org" for at in range(1, 14)], "age": range(20, 33)})
    people = people.assign(family="Rossi", born="1999-02-03", lives="Via Roma 1", writes=(["left", "right"] * 7)[:13])
    people.assign(known=np.where(people["age"] % 2, "dyslexia", "none")).to_csv(folder / "Rossi.csv", index=False)
    options = ["--people", folder / "Rossi.csv", "--skip-bad-hands", "--covariate", "age", "--share", "writes"]
    options += ["--exclude", "Rossi5@example.org", "--archive", "--out", folder / "out"]
    with patch.object(Chart, "save", save_blank):  # a search of a picture's bytes would find no word
        return folder / "out", ttt("analyze", folder / "logs", *options)


def test_nothing_private_reaches_a_shared_file(lab):
    assert leaks(lab[0]) == set()


def test_the_researchers_own_output_keeps_the_labels(lab):
    out, printed = lab
    assert "Rossi13@example.org" in printed
    own, shared = pd.read_csv(out / "participants.csv"), json.loads((out / "results.json").read_text("utf-8"))
    key = pd.read_csv(out / "key-keep-private.csv").set_index("neutral_label")["label_in_log"]
    assert key[[row["participant"] for row in shared["participants"]]].tolist() == own["participant"].tolist()
    assert "known" in own
    assert {"age", "writes"} <= set(shared["participants"][0])


def test_what_was_left_out_is_said(lab):
    for name in ("report.html", "paper/results.txt", "results.json", "archive/README.md"):
        assert "note, family, born, lives, known" in (lab[0] / name).read_text("utf-8"), name


def test_a_changed_log_passes_on_its_warnings_without_names(tmp_path):
    (tmp_path / "Desktop").mkdir()
    log = pd.read_csv(CLEAN)
    log.assign(participant="Rossi " + log["participant"].astype(str)).to_csv(
        tmp_path / "Desktop" / "a.csv", index=False
    )
    people = pd.DataFrame({"participant": ["Rossi " + str(log["participant"][0]), "Rossi 99"], "lives": "Via Roma"})
    result = analysis.compare(analysis.load(tmp_path / "Desktop" / "a.csv", people=people)[1:])
    assert "Rossi 99" in " ".join(result.warnings)
    assert leaks(result.save(tmp_path / "out", tables_only=True, archive=True)) == set()


def test_a_members_private_column_is_left_out_though_it_has_the_name_of_one_of_ours(tmp_path):
    log = sim.simulate(sim.load_design("pairs").changed({"phases.training.hands": 1, "phases.test.hands": 2}), 4)
    people = pd.DataFrame({"participant": log["participant"].unique(), "place": "Via Roma 1"})
    out = analysis.compare(analysis.load(log, people=people), ["moves"], ["welch"]).save(tmp_path, tables_only=True)
    shared = json.loads((out / "results.json").read_text("utf-8"))["participants"]
    assert set(pd.read_csv(out / "participants.csv")["place_original"]) == {"Via Roma 1"}
    assert ["place_original" in row for row in shared] == [False] * 8
    assert {row["place"] for row in shared} == {"color", "number"}
    assert leaks(out) == set()


def small_log(name):
    """A synthetic log of each kind of study."""
    if name == "patterns":
        return sim.simulate("patterns", 8)
    if name == "alone":
        return sim.simulate(design(participants=8))
    changes = {"phases.training.hands": 3, "phases.test.hands": 4}
    if name == "changing":
        changes["phases.test.new_partners"] = 1
    return sim.simulate(sim.load_design("pairs").changed(changes), 16)


@pytest.mark.parametrize("name", ["alone", "pairs", "patterns"])
def test_a_private_value_is_in_no_shared_file_whatever_its_column_is_called(name, tmp_path):
    log = small_log(name)
    names = ["remark", "place", "place_original", "hands", "own_moves", "pass_rate", "won", "board", "group_in_log"]
    people = pd.DataFrame({"participant": log["participant"].unique(), **dict.fromkeys(names, "Via Roma 1")})
    people["age"] = 20 + np.arange(len(people)) ** 2 / 10
    log = log.assign(**dict.fromkeys(["note", "known", "par", "kind"], "dyslexia"))
    plan = {"measures": ["moves"], "tests": ["welch"], "by": "group", "share": ["age"]}
    plan["formula"] = "moves ~ won" if name == "patterns" else "moves ~ group + par"  # ours, and not theirs
    with patch.object(Chart, "save", save_blank):
        out = analysis.compare(analysis.load(log, people=people), plan=plan).save(tmp_path, archive=True)
    assert "Via Roma" in (out / "participants.csv").read_text("utf-8")
    assert leaks(out) == set()
    assert "age" in pd.read_csv(out / "archive" / "data" / "people.csv")


def test_a_new_column_does_not_go_out(tmp_path):
    def with_a_new_column(result):
        return {name: table.assign(street="Via Roma 1") for name, table in result_tables(result).items()}

    result = analysis.compare(small_log("alone"), ["moves"], ["welch"])
    assert [name for name, table in Shared(result).tables(with_a_new_column(result)).items() if "street" in table] == []
    write_archive(result, tmp_path / "archive", with_a_new_column)
    assert leaks(tmp_path) == set()


def test_a_new_table_is_refused_until_it_is_listed(tmp_path):
    result = analysis.compare(small_log("alone"), ["moves"], ["welch"])
    tables = {"addresses": pd.DataFrame({"street": ["Via Roma 1"]})}
    with pytest.raises(RuntimeError, match="'addresses' is not listed"):
        Shared(result).tables(tables)
    with pytest.raises(RuntimeError, match="'addresses' is not listed"):
        write_archive(result, tmp_path / "archive", lambda again: tables)
    with pytest.raises(RuntimeError, match="'addresses' is not listed"):
        allowed_of_a_pool(tables)
    assert leaks(tmp_path) == set()


EVERY_CHOICE = {"measures": ["regret"], "phases": ["all"], "hands": ["first half"], "summaries": ["ranks"]}
EVERY_CHOICE |= {"exclusions": [["moves beyond 2 SD"]], "covariates": [["age"]]}


@pytest.mark.parametrize(
    ("name", "plan"),
    [
        ("alone", {"robustness": EVERY_CHOICE, "sequences": True, "strategies": ["optimal", "random"]}),
        ("alone", {"between": ["group", "n"], "formula": "moves ~ group * n + (1 | participant)"}),
        ("changing", {"phase": "all", "exclude": {"min_hands": 1}, "strategies": ["optimal", "random"]}),
        ("patterns", {}),
    ],
)
def test_the_list_has_every_column_of_ours(name, plan):
    """A column that is added to a table, and not to the list, would be missing from results.json without a word."""
    log = small_log(name)
    people = pd.DataFrame({"participant": log["participant"].unique()})
    people = people.assign(age=20 + people.index**2 / 10, n=np.where(people.index % 2, "odd", "even"))
    plan = plan | {"measures": ["moves"], "tests": ["welch"], "share": ["age", "n"]}
    result = analysis.compare(analysis.load(log, people=people), plan=plan)
    own = result_tables(result)
    shared = Shared(result).tables(own)
    assert {name: (list(shared[name]), len(shared[name])) for name in own} == {
        name: (list(table), len(table)) for name, table in own.items()
    }


def test_the_list_has_every_column_of_a_pool():
    own = pool_tables(analysis.pool({name: sim.simulate("null", 4, seed) for seed, name in enumerate("ab")}, "moves"))
    for name, table in allowed_of_a_pool(own).items():
        pd.testing.assert_frame_equal(table, own[name])


def test_a_warning_names_participants_only_in_a_way_that_sharing_hides():
    assert [
        kind
        for kind in [*Caveat, *Notice]
        if re.search(r"participants|\{owner\}", kind.value) and "{names" in kind.value
    ] == []


@pytest.mark.parametrize("status", ["erased", "Erased", "test"])
def test_erased_people_and_test_runs_count_nowhere(clean, status):
    people = pd.DataFrame({"participant": clean["participant"].unique(), "status": [status, *["finished"] * 11]})
    result = analysis.compare(analysis.load(clean, people=people))
    expected = analysis.compare(clean[clean["participant"] != people["participant"][0]])
    pd.testing.assert_frame_equal(result.verdicts, expected.verdicts)
    assert result.attrition["started"].sum() == result.hands["participant"].nunique() == 11
    assert ("left out" if status == "test" else "had their data erased: 1 in red") in str(result)
