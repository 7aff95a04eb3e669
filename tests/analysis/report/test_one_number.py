"""Console, report, sentences, tables, figures and the R script all show the test that decided."""

import re
import subprocess

import docx
import numpy as np
import pandas as pd
import pytest

import analysis
import sim
from analysis.report.words.numbers import number, p_value
from benchmarks.design_cohorts import two_by_two, two_conditions
from benchmarks.hard_cohorts import cells, own_effects
from benchmarks.routine_cohorts import unequal_training
from tests.helpers import program

MOVES = {"measures": ["moves"], "primary": ["moves"]}
FACTORS = MOVES | {"between": ["training", "pay"], "contrasts": {"one": "short:time - long"}}
STUDIES = {
    "ANOVA with leavers": (two_by_two((8, 8, 8, 8), careless=(3,), leavers=5), FACTORS),
    "unequal cells": (cells((12, 10, 5, 5), (1, 1, 3, 3), shift=9), FACTORS),
    "equal cells": (cells((6, 6, 6, 6), (1, 1, 1, 1), shift=5), FACTORS),
    "groups with leavers": (two_by_two((9, 9), careless=(1,), leavers=4), MOVES),
    "unequal orders": (two_conditions(careless=True), MOVES | {"by": "clock"}),
    "model": (own_effects(0.4), {"formula": "moves ~ clock + (1 | participant)", "family": "poisson"}),
    "model with leavers": (
        two_by_two((8, 8, 8, 8), careless=(2, 3), leavers=5),
        {"formula": "moves ~ training + hand + (1 | participant)"},
    ),
}


@pytest.fixture(scope="module", params=STUDIES)
def result(request):
    log, plan = STUDIES[request.param]
    return analysis.compare(log(1), plan=plan)


def test_every_text_has_the_verdicts_statistic_and_no_rival(result, tmp_path, blank_figures):
    out = result.save(tmp_path)
    word = docx.Document(out / "paper" / "results.docx")
    texts = {name: (out / name).read_text("utf-8") for name in ("report.html", "paper/results.txt", "paper/tables.tex")}
    texts["word"] = " ".join(cell.text for table in word.tables for row in table.rows for cell in row.cells)
    texts = {name: re.sub(r'base64,[^"]*', "", text).replace("$-$", "−") for name, text in texts.items()}
    decided = result.verdicts.query("question == 'primary' and verdict == 'differs'")
    assert len(decided)
    for row in decided.itertuples():
        assert p_value(row.p).removeprefix("< ") in repr(result)
        assert [name for name, text in texts.items() if number(row.statistic) not in text] == []
    for anova in result.anovas.values():
        assert pd.read_csv(out / "anova.csv")["p"].tolist() == pytest.approx(result.verdicts["p"][:3].tolist())
        for rival in anova.classic["statistic"][(anova.classic["statistic"] - anova.table["statistic"]).abs() > 0.5]:
            assert [name for name, text in texts.items() if re.search(rf"[ >]{number(rival)}\b", text)] == []
    if result.models:
        drawn = analysis.figures.coefficients(result).collections[0].get_segments()
        np.testing.assert_allclose([line[:, 0] for line in drawn], result.verdicts[["ci_low", "ci_high"]])


@pytest.fixture
def csv_only(monkeypatch):
    """R does not read the files for Stata and SPSS."""
    monkeypatch.setattr("analysis.report.archive.writing.write_labelled", lambda *arguments: None)


def test_r_refits_the_test_that_decided_or_ends_with_an_error(result, tmp_path, csv_only):
    folder = result.save(tmp_path, tables_only=True, archive=True) / "archive"
    if result.anovas:  # each of its resamples takes R a millisecond
        script = (folder / "refit.R").read_text("utf-8")
        (folder / "refit.R").write_text(script.replace("resamples <- 9999", "resamples <- 2999"), "utf-8")
    done = subprocess.run([program("Rscript"), "refit.R"], cwd=folder, capture_output=True, text=True)
    columns = ["analysis", "statistic", "p", "archived_statistic", "archived_p"]
    refit = pd.read_csv(folder / "refit.csv") if (folder / "refit.csv").exists() else pd.DataFrame(columns=columns)
    own_tests = [name for name in refit["analysis"] if not name.endswith("own level")]
    is_whole = len(own_tests) == result.verdicts.query("question == 'primary'")["p"].count()
    assert (done.returncode == 0) == is_whole, done.stderr
    assert is_whole or "needs the package" in done.stderr, done.stderr
    assert refit["statistic"].tolist() == pytest.approx(refit["archived_statistic"].tolist(), rel=1e-4)
    assert refit["p"].tolist() == pytest.approx(refit["archived_p"].tolist(), abs=0.02)


def test_r_refits_a_comparison_within_each_training(tmp_path, csv_only):
    result = analysis.compare(unequal_training(1), ["trained_route"], primary=["trained_route"], by="pay")
    folder = result.save(tmp_path, tables_only=True, archive=True) / "archive"
    subprocess.run([program("Rscript"), "refit.R"], cwd=folder, check=True)
    (refit,) = pd.read_csv(folder / "refit.csv").itertuples()
    assert result.verdicts["test"][0] == "same_hands"
    assert refit.statistic == pytest.approx(refit.archived_statistic, rel=1e-6)
    assert refit.p == pytest.approx(refit.archived_p, abs=0.01)


def test_one_test_under_two_names_has_one_verdict():
    verdicts = analysis.compare(sim.simulate("luiss", 8)).verdicts.set_index("measure")
    assert verdicts.loc["moves_over_par", "same_as"] == "moves"
    assert verdicts.loc["moves_over_par", "p"] == verdicts.loc["moves", "p"]


def test_a_sentence_keeps_the_condition_of_its_effect():
    log = two_by_two(careless=(3,))(1)
    sentences = [
        *analysis.anova(log, "moves", ["training", "pay"]).apa,
        *analysis.model(log, "moves ~ training * pay").apa,
    ]
    assert sum("where pay is moves" in sentence for sentence in sentences) == 2


def test_with_three_groups_the_first_sentence_is_a_verdicts():
    log = two_by_two((6, 6, 6))(1)
    assert analysis.compare(log).apa_for("moves")[0].startswith("[Synthetic data] The difference in moves per hand")
