import hashlib
import json
import subprocess
import sys

import pandas as pd
import pytest

import analysis
import sim
from sim.support.text_type import TEXT
from tests.helpers import ROOT, SAMPLES, WORKED, expected_hands, ttt


def modules_after(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True, cwd=ROOT, check=True
        ).stderr.split()
    )


def test_heavy_libraries_load_only_when_needed():
    heavy = {"numba", "matplotlib", "statsmodels"}
    assert not modules_after("import sim, analysis.cli; sys.argv = ['ttt', '--help']; analysis.cli.main()") & {
        *heavy,
        "numpy",
        "pandas",
        "scipy",
    }
    loading_and_comparing = f"import analysis; analysis.hands({str(WORKED)!r}); repr(analysis.compare({str(WORKED)!r}))"
    assert not modules_after(loading_and_comparing) & heavy


def test_analyze_reproduces_the_worked_example(tmp_path, blank_figures):
    said = ttt("analyze", WORKED, "--out", tmp_path)
    assert "red: 3 participants, 9 hands, 1 unfinished" in said
    hands = pd.read_csv(tmp_path / "hands.csv", dtype=dict.fromkeys(expected_hands().select_dtypes(TEXT), TEXT))
    pd.testing.assert_frame_equal(hands.drop(columns="source"), expected_hands())
    assert (
        json.loads((tmp_path / "results.json").read_text("utf-8"))["inputs"][0]["sha256"]
        == hashlib.sha256(WORKED.read_bytes()).hexdigest()
    )
    assert (tmp_path / "report.html").read_text("utf-8").count("<figure>") >= 6


def test_options_reach_the_analysis(tmp_path, worked):
    worked.rename(columns={"group": "x"}).replace({"legal": {"false": "?"}}).to_csv(
        path := tmp_path / "log.csv", index=False
    )
    options = (
        "--column group=x --skip-bad-hands --groups blue red --seed 4 --phase all --bound moves=1.5 "
        "--exclude 030 --measure moves"
    )
    ttt("analyze", path, "--out", tmp_path / "out", "--tables-only", *options.split())
    settings = json.loads((tmp_path / "out" / "results.json").read_text("utf-8"))["settings"]
    assert [settings[key] for key in ("groups", "seed", "phase", "bounds")] == [
        ["blue", "red"],
        4,
        "all",
        {"moves": 1.5},
    ]
    assert pd.read_csv(tmp_path / "out" / "participants.csv")["hands"].tolist() == [3, 2, 3, 1, 3]
    assert not (tmp_path / "out" / "figures").exists()


def test_a_contradiction_gives_status_2_and_no_results(tmp_path):
    (path := tmp_path / "log.csv").write_text(WORKED.read_text().replace(",up,", ",[bold]up,"))
    assert f"{path}, line 3: action '[bold]up'" in ttt("check", path, status=2)
    assert "--skip-bad-hands" in ttt("analyze", path, "--out", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("name", ["log.csv", "log.parquet"])
def test_simulate_repeats_its_bytes_and_reads_back(tmp_path, name):
    for folder in "ab":
        assert "synthetic" in ttt(
            "simulate", "luiss", "--participants", 3, "--seed", 7, "--out", tmp_path / folder / name
        )
    assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    pd.testing.assert_frame_equal(analysis.load(tmp_path / "a" / name), sim.simulate("luiss", 3, 7))


def test_solve(tmp_path):
    assert "optimal 4 (all cards open), par 5" in ttt("solve", "4H 3C 4C 3H 2H 2C")
    ttt("solve", "--all", "--out", tmp_path / "all.csv")
    assert pd.read_csv(tmp_path / "all.csv")["optimal"].agg(["size", "mean"]).tolist() == pytest.approx([600, 3.48])


def test_init_keeps_what_is_there(tmp_path):
    ttt("init", tmp_path)
    (mine := tmp_path / "data" / "designs" / "luiss.toml").write_text("mine")
    assert "Copied 0 files" in ttt("init", tmp_path)
    assert mine.read_text() == "mine"
    assert len(list((tmp_path / "notebooks").glob("*.ipynb"))) == len(list((ROOT / "notebooks").glob("*.ipynb")))


def test_patterns_uses_the_same_commands(tmp_path, blank_figures):
    ttt("simulate", "patterns", "--participants", 6, "--out", log := tmp_path / "log.csv")
    assert "A synthetic log of PATTERNS" in ttt("check", log)
    ttt("analyze", log, "--out", tmp_path)
    assert "with the table as the unit" in (tmp_path / "report.html").read_text("utf-8")
    ttt(
        "power",
        "patterns",
        "--participants",
        8,
        "--participants",
        12,
        "--studies",
        5,
        "--vary",
        "games=1,2",
        "--out",
        tmp_path,
    )
    assert len(pd.read_csv(tmp_path / "power.csv").query("measure == 'points'")) == 4
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (["solve", "3H 2H 4H 2C 3C 4C"], "No hand starts with 2H in Target"),
        (["solve"], "Give either a deal"),
        (["check", "nowhere.csv"], "nowhere.csv: cannot be read"),
        (["check", WORKED, "--column", "group"], "write NAME=VALUE"),
        (["check", WORKED, "--first", "up"], "'color' or 'number'"),
        (["analyze", WORKED, "--out", WORKED / "x"], "is a file"),
        (["simulate", "luiss", "--out", "OUT/log.xlsx"], ".csv or .parquet"),
        (["power", "luiss", "--studies", "0", "--out", "OUT"], "number of studies"),
        (["deals", "patterns", "--out", "OUT/x.toml"], "only for Target The Two"),
        (["fit", SAMPLES / "forms" / "counts-only.csv", "--out", "OUT"], "Fitting needs"),
        (["serve", "patterns", "--db", "OUT/x.db"], "Only Target The Two"),
        (["export", WORKED, "--out", "OUT/log.csv"], "cannot be used as a study database"),
    ],
)
def test_bad_input(tmp_path, command, words):
    assert words in ttt(*(str(part).replace("OUT", str(tmp_path / "out")) for part in command), status=2)
    assert not list(tmp_path.iterdir())
