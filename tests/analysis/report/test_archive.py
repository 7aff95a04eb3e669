"""The folder for a journal, and the reports of each kind of design."""

import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import analysis
import sim
from tests.helpers import FACTORIAL, program, refusal, ttt

SECRETS = ["5f1e2d3c4b5a69788796a5", "@example.org", "ZX9-", "I live above", "48151"]


@pytest.fixture(scope="module")
def archived(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archived")
    log = sim.simulate("luiss", 8).rename(columns={"group": "Condition"})
    number = pd.factorize(log["participant"])[0]
    log["participant"] = [f"{SECRETS[0]}{at:02}" for at in number]
    log["outside_id"], log["x1"] = [f"w{at}{SECRETS[1]}" for at in number], [f"{SECRETS[2]}{at}" for at in number]
    log.to_csv(folder / "log.csv", index=False)
    people = pd.DataFrame({"participant": log["participant"].unique(), "età in anni": np.arange(16) + 20.5})
    people = people.assign(pay=["=time", "a|<b>"] * 8, remark=[f"{SECRETS[3]} {at}" for at in range(16)])
    people.assign(student=4815100 + np.arange(16)).to_csv(folder / "people.csv", index=False)
    options = ["--people", folder / "people.csv", "--by", "Condition", "--covariate", "età in anni"]
    options += [
        "--exclude",
        f"{SECRETS[0]}03",
        "--primary",
        "moves",
        "--primary",
        "repetition",
        "--primary",
        "peeking=peeks/moves",
    ]
    options += ["--formula", "moves ~ Condition * pay + (1 | participant)"]
    ttt("analyze", folder / "log.csv", *options, "--out", folder / "out", "--tables-only", "--archive")
    return folder / "out"


def test_the_script_remakes_every_number_in_an_empty_folder(archived, tmp_path):
    shutil.copytree(archived / "archive", tmp_path, dirs_exist_ok=True)
    changed = pd.read_csv(tmp_path / "results" / "tests.csv").assign(p=0.01)
    changed.to_csv(tmp_path / "results" / "tests.csv", index=False)
    done = subprocess.run([sys.executable, "remake.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.stderr.strip().endswith("These differ: tests.csv. Compare the versions in versions.json.")
    for name in ("verdicts", "tests", "coefficients", "questions", "attrition", "participants", "hands"):
        original, remade = (pd.read_csv(folder / f"{name}.csv") for folder in (archived, tmp_path / "remade"))
        if name == "hands":  # only the researcher's own table has the one who is excluded
            original = original[original["participant"] != f"{SECRETS[0]}03"].reset_index(drop=True)
        numbers = remade.select_dtypes("number")
        pd.testing.assert_frame_equal(numbers, original[numbers.columns], rtol=1e-6)


def test_outside_ids_and_codes_are_left_out(archived):
    for path in (archived / "archive").rglob("*.*"):
        assert [secret for secret in [*SECRETS, str(archived.parent)] if secret.encode() in path.read_bytes()] == [], (
            path
        )
    assert "outside_id, x1, remark, student" in (archived / "archive" / "README.md").read_text("utf-8")
    assert pd.read_csv(archived / "key-keep-private.csv").iloc[3].tolist() == ["P04", f"{SECRETS[0]}03"]


@pytest.mark.parametrize("name", ["log", "actions", "hands", "people", "participants"])
def test_each_table_is_alike_in_three_formats_and_in_the_codebook(archived, name):
    table = pd.read_csv(archived / "archive" / "data" / f"{name}.csv")
    section = (archived / "archive" / "codebook.md").read_text("utf-8").split(f"## {name}\n")[1].split("\n## ")[0]
    assert [line[2:].split(" |")[0].split(" (")[0] for line in section.splitlines() if line.startswith("| ")][
        2:
    ] == list(table)
    assert "<b>" not in section
    for ending, read in (("dta", pyreadstat.read_dta), ("sav", pyreadstat.read_sav)):
        frame, about = read(archived / "archive" / "data" / f"{name}.{ending}")
        frame.columns = table.columns
        numbers = table.select_dtypes(["number", "bool"]).drop(columns="route", errors="ignore").astype(float)
        pd.testing.assert_frame_equal(frame[numbers.columns].astype(float), numbers)
        assert frame["participant"].tolist() == table["participant"].tolist()
        assert all(about.column_labels)
        assert "synthetic" in about.file_label


def test_r_gets_the_same_from_the_files(archived, tmp_path):
    shutil.copytree(archived / "archive", tmp_path, dirs_exist_ok=True)
    done = subprocess.run([program("Rscript"), "refit.R"], cwd=tmp_path, capture_output=True, text=True)
    refit = pd.read_csv(tmp_path / "refit.csv")
    assert (refit["analysis"] == "adjusted").sum() == 3
    assert (done.returncode != 0) == ("Skipped" in done.stderr) == ("model 1" not in set(refit["analysis"]))
    assert refit["p"].tolist() == pytest.approx(refit["archived_p"].tolist(), abs=1e-4)


def without_source(kind):
    """A synthetic log in the form of a lab's, which has no column `source`. One player leaves early."""
    if kind in ("alone", "patterns"):
        log = sim.simulate("luiss" if kind == "alone" else "patterns", 8)
    else:
        changes = {"phases.training.hands": 3, "phases.test.hands": 6}
        if kind == "changing partners":
            changes["phases.test.new_partners"] = 0.5
        log = sim.simulate(sim.load_design("pairs").changed(changes), 24)
    players = log[next(name for name in ("table", "pair", "participant") if name in log)]
    log = log[(players != players.iloc[-1]) | (log["hand"] < log["hand"].max() - 1)].drop(columns="source")
    if kind == "only pairs named":
        return log.drop(columns="participant")
    if kind == "counts of pairs":
        hands = analysis.hands(log)[["pair", "group", "hand", "phase", "moves", "passes", "violations", "solved"]]
        return hands.merge(log[["pair", "participant"]].drop_duplicates())
    return log


@pytest.mark.parametrize(
    "kind", ["alone", "pairs", "changing partners", "only pairs named", "counts of pairs", "patterns"]
)
def test_both_scripts_run_on_a_log_without_a_source(kind, tmp_path):
    log = without_source(kind)
    labels = log["participant" if "participant" in log else "pair"].unique()
    people = pd.DataFrame({"participant": labels, "age": np.random.default_rng(1).normal(25, 4, len(labels)).round(1)})
    plan = {"measures": ["moves"], "tests": ["permutation"], "exclude": {"participants": list(labels[:2])}}
    if kind != "patterns":  # whose two players have no age in common
        plan["covariates"] = ["age"]
    result = analysis.compare(analysis.load(log, people=people), plan=plan)
    folder = result.save(tmp_path, tables_only=True, archive=True) / "archive"
    assert list(pd.read_csv(folder / "results" / "hands.csv")) == list(result.hands)

    for command in ([sys.executable, "remake.py"], [program("Rscript"), "refit.R"]):
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
    refit = pd.read_csv(folder / "refit.csv")
    assert refit["estimate"][0] == pytest.approx(result.verdicts["estimate"][0])
    assert refit["statistic"].tolist() == pytest.approx(refit["archived_statistic"].tolist())


def test_a_model_of_pairs_may_use_the_labs_name_for_the_participant(tmp_path):
    log = without_source("pairs").rename(columns={"participant": "Subject"})
    result = analysis.model(log, "moves ~ group + (1 | Subject)")
    folder = result.save(tmp_path, tables_only=True, archive=True) / "archive"
    assert not [path.name for path in folder.rglob("*.csv") if "red-" in path.read_text("utf-8")]


def test_a_function_cannot_be_archived(luiss, tmp_path):
    result = analysis.compare(luiss, [analysis.Measure("longest", lambda hands: hands["moves"].max())], ["welch"])
    assert "numerator=COLUMN" in refusal(result.save, tmp_path, tables_only=True, archive=True)
    assert not list(tmp_path.iterdir())


def test_a_factorial_study_from_the_command_to_the_paper(tmp_path):
    people = pd.read_csv(FACTORIAL / "people.csv").drop(columns="sitting").replace({"flat": "<b>$5_&"})
    people.to_csv(tmp_path / "people.csv", index=False)
    options = ["--people", tmp_path / "people.csv", "--between", "training", "--between", "pay", "--primary", "moves"]
    options += ["--contrast", "timed=time - moves", "--formula", "pass_rate ~ pay", "--family", "binomial"]
    printed = ttt("analyze", FACTORIAL / "moves.csv", *options, "--out", tmp_path)
    assert "the contrast timed is above 0" in printed
    assert len(printed.split()) < 700
    expected = analysis.anova(analysis.load(FACTORIAL / "moves.csv", people=people), "moves", ["training", "pay"]).table
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "anova.csv").astype(expected.dtypes)[list(expected)], expected)
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "&lt;b&gt;$5_&amp;" in report
    assert "<b>$5" not in report
    assert {path.stem for path in (tmp_path / "figures").glob("*.png")} == {
        "main",
        "means",
        "coefficients",
        "model_checks_1",
        "attrition",
    }
    assert "Welch–James test" in (tmp_path / "paper" / "results.txt").read_text("utf-8")
    command = [program("pdflatex"), "-halt-on-error", "-interaction=batchmode", "tables.tex"]
    assert subprocess.run(command, cwd=tmp_path / "paper", capture_output=True).returncode == 0
