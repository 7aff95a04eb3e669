"""refit.R fills in what is missing by itself, and gets the numbers of the verdicts."""

import os
import subprocess

import numpy as np
import pandas as pd
import pytest

import analysis
import sim
from tests.helpers import SAMPLES, program, rscript_for_models

LEAVERS = {"red": (2, 3, 6, 8), "blue": (7,)}  # their last hands; training ends with the fourth
PEOPLE = {"red": 12, "blue": 12}
THREE = {"red": 12, "blue": 10, "grün": 7}


def cohort(sizes=PEOPLE, leavers=LEAVERS, effect=4, unfinished=0.05, skipped=0.0, rooms=0):
    """Red needs more moves in the test phase, and passes more."""
    rng, rows = np.random.default_rng(1), []
    for group, size in sizes.items():
        last_hands = dict(enumerate(leavers.get(group, ())))
        for number in range(size):
            ability, last = rng.normal(), last_hands.get(number, 10)
            person = {"participant": f"{group}{number}", "group": group, "età": round(rng.normal(30 + ability, 3), 1)}
            # These two have names that the script or the archive might take for its own.
            person |= {"outcome": rng.choice(["=a", 'b")', "ç"]), "peers": round(rng.normal(), 2)}
            person |= {"room": f"{group}{number % rooms}"} if rooms else {}
            for hand in range(1, last + 1):
                if 1 < hand < last and rng.random() < skipped:
                    continue
                moves = 1 + rng.poisson(8 + ability + hand % 3 + effect * (group == "red" and hand > 4))
                row = {"hand": hand, "phase": "test" if hand > 4 else "training", "moves": moves}
                row["solved"] = rng.random() >= unfinished
                row["passes"] = rng.binomial(moves, 0.3 if group == "red" else 0.1)
                row["violations"] = rng.poisson(0.2)
                row["seconds"] = round(moves * rng.lognormal(0.5, 0.3), 2)
                row["clock"] = "on" if (hand > 7) == (number % 3 == 0) else "off"
                rows.append(person | row)
    return pd.DataFrame(rows)


def primary(*names):
    return {"measures": list(names), "primary": list(names)}


TWO = primary("moves", "pass_rate")
ADJUSTED = {"covariates": ["età", "outcome", "peers"], "baseline": "training"}
# The cohort, the plan, and a kind of row that shows that the case was met.
STUDIES = {
    "each kind of measure": (
        {"unfinished": 0.15},
        primary("moves", "pass_rate", "completion", "seconds_per_hand", "moves_censored"),
        "same_hands",
    ),
    "three groups, and skipped hands": ({"sizes": THREE, "skipped": 0.06}, TWO, "completed, own level"),
    "too few stayed": ({"leavers": {"red": (2, 3, 6, 6, 7, 7, 8, 8, 8, 9)}}, TWO, "completed, own level"),
    "3 + 3 clusters": ({"rooms": 3, "leavers": {}, "unfinished": 0}, TWO, "few_clusters"),
    "covariates": ({"skipped": 0.06}, TWO | ADJUSTED, "completed_adjusted, own level"),
    "covariates and clusters": ({"rooms": 6}, TWO | {"covariates": ["età"]}, "completed_adjusted, own level"),
    "conditions within people": ({"leavers": {"red": (8, 9)}}, TWO | {"by": "clock"}, "completed"),
    "equivalence": ({"effect": 0}, primary("moves") | {"bounds": {"moves": 4}}, "completed, equivalence"),
    "ANOVA with covariates": ({"sizes": THREE}, TWO | ADJUSTED | {"between": ["group"]}, "anova, own level"),
    "mixed ANOVA": (
        {"skipped": 0.06},
        primary("moves") | {"between": ["group"], "within": ["phase"], "covariates": ["età"]},
        "anova, own level",
    ),
    "models": (
        {"sizes": THREE},
        {
            "formula": ["log(seconds_per_hand) ~ group + outcome + hand", "violations ~ group", "pass_rate ~ group"],
            "family": ["gaussian", "poisson", "binomial"],
        },
        "model 3, whole term, own level",
    ),
    "models without an intercept, and with nested terms": (
        {"sizes": dict.fromkeys(THREE, 16), "rooms": 2},
        {"formula": ["moves ~ 0 + group * clock", "moves ~ group/età", "moves ~ group/room"], "cluster": "none"},
        "model 3, whole term, own level",
    ),
}


@pytest.fixture
def refit(tmp_path, monkeypatch):
    """Gives the table that R writes of a result, and what it prints."""
    monkeypatch.setattr("analysis.report.archive.writing.write_labelled", lambda *arguments: None)

    def run(result):
        folder = result.save(tmp_path, tables_only=True, archive=True) / "archive"
        script = (folder / "refit.R").read_text("utf-8")
        (folder / "refit.R").write_text(script.replace("resamples <- 9999", "resamples <- 999"), "utf-8")
        plain = os.environ | {"LC_ALL": "C"}  # in which R knows no accented letters
        done = subprocess.run([program("Rscript"), "refit.R"], cwd=folder, capture_output=True, text=True, env=plain)
        if result.models and "needs the package" in done.stderr:
            return None, done.stdout
        assert done.returncode == 0, done.stderr
        table = pd.read_csv(folder / "refit.csv")
        for name in ("estimate", "statistic"):
            np.testing.assert_allclose(table[name], table[f"archived_{name}"], rtol=1e-6)
        is_resampled = table["analysis"].str.match("permutation|completed|same_hands|anova")
        p = table["archived_p"]
        tolerance = np.where(is_resampled, 0.002 + 4 * np.sqrt(p * (1 - p) / 999), 1e-6 * p)
        assert ((table["p"] - p).abs() <= tolerance).all(), table
        return table, done.stdout

    return run


@pytest.mark.parametrize("name", STUDIES)
def test_r_gets_each_primary_verdicts_numbers(name, refit):
    settings, plan, kind = STUDIES[name]
    result = analysis.compare(cohort(**settings), plan=plan)
    table, _ = refit(result)
    if table is not None:
        assert kind in set(table["analysis"])
        own_tests = table[~table["analysis"].str.endswith(("own level", "equivalence"))]
        verdicts = result.verdicts.query("question == 'primary'").dropna(subset="p_unadjusted")
        np.testing.assert_allclose(np.sort(own_tests["statistic"]), np.sort(verdicts["statistic"]), rtol=1e-6)


def test_r_gets_the_mixed_models_without_an_intercept_and_with_uneven_nests(tmp_path):
    log = pd.read_csv(SAMPLES / "reports" / "nested-factor-is-refused" / "log.csv")
    log["version"] = log["version"].replace("c2", "c1")
    formulas = [f"moves ~ {terms} + (1 | participant)" for terms in ("0 + group/version", "group/version", "group/age")]
    result = analysis.compare(log, plan={"formula": formulas, "cluster": "none"})
    folder = result.save(tmp_path, tables_only=True, archive=True) / "archive"
    done = subprocess.run([rscript_for_models(), "refit.R"], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    table = pd.read_csv(folder / "refit.csv")
    assert {"group", "group:version", "group[b]:version[b2]"} <= set(table["term"])
    for name in ("estimate", "statistic", "p"):
        np.testing.assert_allclose(table[name], table[f"archived_{name}"], rtol=1e-3)


def test_a_p_from_a_further_test_is_named_as_such(refit):
    result = analysis.compare(cohort(leavers={"red": (2, 3, 3, 6, 8)}, effect=2, unfinished=0.15), plan=TWO | ADJUSTED)
    table, printed = refit(result)
    retested = result.verdicts.query("question == 'primary'").dropna(subset="retest")
    assert len(retested)
    for row in retested.itertuples():
        own, at_own_level = table["p"][table["term"] == f"{row.measure} red - blue"]
        assert own < row.p_unadjusted
        is_redone = at_own_level == pytest.approx(row.p_unadjusted)
        ending = row.retest.split("’")[-1]  # R prints no such sign in the C locale
        assert f"{ending}. {'The row marked' if is_redone else 'This script does not redo it'}" in printed


def test_a_log_of_pairs_that_is_not_synthetic(refit):
    log = sim.simulate("pairs", 12, seed=1).drop(columns="source")
    log = log[(log["pair"] != log["pair"].iloc[0]) | (log["hand"] < log["hand"].max() - 3)]
    table, _ = refit(analysis.compare(log, plan=primary("pass_rate")))
    assert table["analysis"][0] == "completed"


def test_a_mixed_model_is_archived_though_neutral_labels_move_its_optimiser(tmp_path):
    formula = "moves ~ group * clock + (1 | participant) + (1 | outcome)"
    result = analysis.compare(cohort(THREE), plan={"formula": formula, "family": "poisson"})
    assert (result.save(tmp_path, tables_only=True, archive=True) / "archive" / "refit.R").exists()
