"""Results that we wrote into a folder of logs are not read as logs."""

import shutil

import pandas as pd
import pytest

import analysis
import sim
from analysis.report.folders import output_folder
from tests.helpers import CLEAN, SAMPLES, refusal, ttt


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "logs").mkdir()
    shutil.copy(CLEAN, tmp_path / "logs")
    return tmp_path / "logs"


def read(source):
    """The names of the files that were read, and the warnings."""
    audit = analysis.check(source)
    return [entry["file"].replace("\\", "/").rpartition("/")[2] for entry in audit.inputs], " ".join(audit.warnings)


def write_results(out, names, kind="test"):
    """Each would be read as a log."""
    with output_folder(out, kind) as folder:
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text("participant,group,hand,moves\nresult,red,1,4\n")


@pytest.mark.parametrize("out", ["results", "."])
def test_a_second_analysis_gives_the_same_as_the_first(logs, out, blank_figures):
    command = ["analyze", logs, "--out", logs / out, "--archive", "--measure", "moves"]
    first = ttt(*command, with_progress=False), (logs / out / "results.json").read_bytes()
    assert (ttt(*command, with_progress=False), (logs / out / "results.json").read_bytes()) == first
    assert len(analysis.load(logs)) == len(analysis.load(logs / out / "archive" / "data" / "log.csv")) == 24


def test_results_at_any_depth_and_in_a_zip_archive(logs, tmp_path):
    expected = read(logs)
    write_results(logs / "results", ["hands.csv", "archive/data/log.csv", "report.html"])
    write_results(logs / "results" / "robustness", ["hands.csv"], "other")
    assert read(logs) == read(shutil.make_archive(tmp_path / "all", "zip", tmp_path, "logs")) == expected
    assert "holds results that we wrote, and no log" in refusal(analysis.load, logs / "results")


def test_zipped_logs_are_still_found_beside_results(logs):
    shutil.move(shutil.make_archive(logs.parent / "all", "zip", logs), logs)
    (logs / CLEAN.name).unlink()
    write_results(logs, ["hands.csv"])
    assert read(logs)[0] == [CLEAN.name]


def test_what_the_user_changed_or_added_among_results_is_named_and_not_read(logs):
    write_results(logs, ["a.csv", "b.csv", "archive/c.csv", "key-keep-private.csv"])
    for name in ("a.csv", "b.csv", "archive/refit.csv"):
        (logs / name).write_text("participant,group,hand,moves\nedited,red,1,4\n")
    for _ in range(2):
        write_results(logs, ["a.csv", "archive/c.csv"])
    assert (logs / "kept-files" / "1" / "a.csv").exists()
    names, warnings = read(logs)
    assert names == [CLEAN.name]
    assert "3 files of other kinds were not read: a.csv, b.csv, refit.csv." in warnings


def test_a_table_of_problems_or_solutions_is_not_read(logs):
    ttt("check", logs, "--problems", logs / "problems.csv")
    ttt("solve", "4H 3C 4C 3H 2H 2C", "--out", logs / "solved.csv")
    assert read(logs)[0] == [CLEAN.name]


def test_simulated_and_exported_logs_are_read(tmp_path):
    sim.save(sim.simulate("null", 1), tmp_path / "demo" / "synthetic-log.csv")
    write_results(tmp_path / "demo", ["hands.csv"])
    assert read(tmp_path / "demo")[0] == ["synthetic-log.csv"]
    study = tmp_path / "study"
    ttt("export", SAMPLES / "study-schema-1.db", "--out", study / "log.csv", "--payments", study / "pay.csv")
    assert read(study)[0] == ["log.csv"]
    assert len(analysis.load(study)) == len(pd.read_csv(study / "log.csv"))
