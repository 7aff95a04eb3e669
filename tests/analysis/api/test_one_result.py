"""Every analysis takes the same arguments, leads with its own claims, and saves itself in the same way."""

import inspect
import json
import re

import numpy as np
import pandas as pd
import pytest
from typer.main import get_command

import analysis
import sim
from analysis.cli import app
from analysis.comparing.study.options import SHARED
from benchmarks.design_cohorts import two_by_two
from tests.helpers import ROOT, counts_log, refusal, ttt

pytestmark = pytest.mark.usefixtures("blank_figures")
OTHER = sim.simulate("luiss", 5, seed=9)
ANALYSES = {
    "compare": lambda log, **options: analysis.compare(log, ["moves"], ["permutation"], **options),
    "anova": lambda log, **options: analysis.anova(log, "moves", ["group"], **options),
    "model": lambda log, **options: analysis.model(log, "moves ~ group", **options),
    "sequences": analysis.sequences,
    "strategies": analysis.strategies,
    "robustness": lambda log, **options: analysis.robustness(log, "moves", summaries=["ranks"], **options),
    "pool": lambda log, **options: analysis.pool({"pilot": OTHER, "main": log}, "moves", **options),
}
PARTS = ["sequences", "strategies", "robustness"]


@pytest.fixture(scope="module")
def with_a_leaver(luiss):
    return luiss.query("participant != 'red-001' or hand <= 20")


@pytest.fixture(scope="module")
def results(with_a_leaver):
    return {name: analyse(with_a_leaver) for name, analyse in ANALYSES.items()}


def sheet(folder, name):
    return pd.read_excel(folder / "paper" / "tables.xlsx", name, engine="calamine")


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", PARTS)
def test_a_further_analysis_has_its_own_verdict_and_no_other(results, with_a_leaver, name):
    assert results[name].verdicts[["question", "measure"]].to_numpy().tolist() == [["primary", name]]
    assert len(results[name].apa_for(name)) == 1
    assert "primary measures" not in results[name].methods
    plan = results[name].plan.model_dump() | {"only": None}
    beside_the_measures = analysis.compare(with_a_leaver, plan=plan).verdicts.set_index("measure")
    assert beside_the_measures.loc[name, "p"] == results[name].verdicts["p"][0]
    assert beside_the_measures.index[0] == "moves"


@pytest.mark.parametrize("name", ANALYSES)
def test_one_list_of_warnings_is_shown_and_saved(results, name, tmp_path):
    result = results[name]
    saved = json.loads((result.save(tmp_path) / "results.json").read_text("utf-8"))
    assert len(saved["warnings"]) == len(result.warnings)
    assert saved["answers"] == result.answers
    page = (tmp_path / "report.html").read_text("utf-8")
    for shown in (" ".join(result.warnings), repr(result), result._repr_html_(), page):
        assert "Some people stopped early (1 of 8 in red)" in shown


@pytest.mark.parametrize("name", ANALYSES)
def test_tab_offers_the_documented_names(results, name):
    manual = (ROOT / "docs" / "reference" / "functions.md").read_text("utf-8")
    offered = dir(results[name])
    assert [one for one in offered if not re.search(rf"`\.{one}\b", manual)] == []
    assert [one for one in offered if not hasattr(results[name], one)] == []
    (row,) = [line for line in manual.splitlines() if line.startswith(f"| `analysis.{name}(")]
    assert set(re.findall(r"`\.(\w+)", row)) <= set(offered)


@pytest.mark.parametrize("name", ANALYSES)
def test_every_analysis_takes_the_shared_arguments(name, luiss):
    parameters = inspect.signature(getattr(analysis, name)).parameters
    assert {*SHARED, "plan"} <= set(parameters)
    assert all(one.kind is not one.VAR_KEYWORD for one in parameters.values())
    result = ANALYSES[name](luiss, seed=7, groups=["blue", "red"], plan={"exclude": {"min_hands": 3}})
    plan = (result.results["main"] if name == "pool" else result).plan
    assert (plan.seed, plan.groups, plan.exclude.min_hands) == (7, ["blue", "red"], 3)
    with pytest.raises(TypeError, match=r"'clusters'.*cluster"):
        ANALYSES[name](luiss, clusters="none")


@pytest.mark.parametrize("command", ["analyze", "robustness", "pool"])
def test_every_command_takes_the_shared_flags(command):
    flags = {flag for one in get_command(app).commands[command].params for flag in one.opts}
    assert {f"--{key}".replace("_", "-") for key in SHARED} | {
        "--plan",
        "--min-hands",
        "--figure-format",
        "--one-column",
    } <= flags


def test_an_analysis_takes_only_its_own_part_of_a_plan(luiss):
    plan = {"between": ["group"], "formula": "regret ~ group", "sequences": True, "primary": ["moves", "regret"]}
    whole = analysis.compare(luiss, plan=plan).verdicts
    for analyse, test in (
        (analysis.anova, "anova"),
        (analysis.model, "coefficient"),
        (analysis.sequences, "discrepancy"),
    ):
        result = analyse(luiss, plan=plan)
        primary = result.verdicts.query("question == 'primary'")
        assert set(primary["test"]) == {test}
        assert primary["p"].tolist() == whole.query("test == @test and question == 'primary'")["p"].tolist()
        assert not [text for text in result.warnings if "departs" in text]
    assert analysis.anova(luiss, plan=plan).table["measure"].tolist()[:2] == ["moves", "regret"]
    assert "departs from plan in: formula" in analysis.model(luiss, "moves ~ group", plan=plan).warnings[0]


def test_what_a_plan_cannot_give_is_refused(luiss):
    assert "needs a formula" in refusal(analysis.model, luiss)
    assert "2 formulas" in refusal(analysis.model, luiss, plan={"formula": ["moves ~ group", "regret ~ group"]})
    assert "Put it in the formula" in refusal(analysis.model, luiss, "moves ~ group", plan={"covariates": ["par"]})
    both = {"only": "sequences", "sequences": True, "strategies": True}
    assert "would not be run" in refusal(analysis.compare, luiss, plan=both)


@pytest.mark.parametrize("name", [name for name in ANALYSES if name != "pool"])
def test_the_saved_plan_gives_the_same_verdicts(results, with_a_leaver, name, tmp_path):
    plan = results[name].save(tmp_path, tables_only=True) / "plan-used.toml"
    pd.testing.assert_frame_equal(analysis.compare(with_a_leaver, plan=plan).verdicts, results[name].verdicts)


@pytest.mark.parametrize("groups", [None, ["blue", "red"]])
@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_differences_have_one_sign_in_all_analyses(groups, family):
    log = counts_log(red=[9, 7, 8, 10, 11, 9], blue=[5, 6, 4, 7, 5, 3])
    first, second = groups or ["red", "blue"]
    means = log.groupby("group")["moves"].mean()
    assert analysis.compare(log, ["moves"], groups=groups).verdicts["estimate"][0] == means[first] - means[second]
    (row,) = analysis.anova(log, "moves", ["group"], groups=groups).simple_effects.itertuples()
    assert (row.contrast, row.estimate) == (f"{first} − {second}", pytest.approx(means[first] - means[second]))
    (row,) = analysis.model(log, "moves ~ group", family, groups=groups).differences.itertuples()
    expected = means[first] - means[second] if family == "gaussian" else means[first] / means[second]
    assert (row.contrast.split()[::2], row.estimate) == ([first, second], pytest.approx(expected))


def test_a_learning_curve_takes_any_measure_of_hands(result):
    curves = [
        analysis.figures.learning_curve(result, name).lines[0].get_ydata() for name in ("time", "seconds_per_move")
    ]
    np.testing.assert_array_equal(*curves)
    first_hands = result.hands.query("group == 'red' and hand == 1")
    by_hand = analysis.figures.learning_curve(result, "seconds_per_move", block=1).lines[0].get_ydata()
    assert by_hand[0] == pytest.approx((first_hands["seconds"] / first_hands["moves"]).mean())
    assert "has no curve" in refusal(analysis.figures.learning_curve, result, "choice_entropy")


def test_another_kind_of_analysis_gets_a_folder_of_its_own(results, tmp_path, capsys):
    for number, (name, result) in enumerate(results.items()):
        before = files_in(tmp_path)
        folder = result.save(tmp_path)
        assert folder == (tmp_path / name if number else tmp_path)
        assert (str(folder) in capsys.readouterr().out) == bool(number)
        assert before.items() <= files_in(tmp_path).items()
        assert pd.read_csv(folder / "verdicts.csv")["test"].tolist() == result.verdicts["test"].tolist()
    assert results["strategies"].save(tmp_path, tables_only=True) == tmp_path / "strategies"
    assert [path.parent.name for path in tmp_path.rglob("report.html") if "strategies" in path.parts] == []
    assert (tmp_path / "report.html").exists()


def test_the_command_names_the_folder_that_it_wrote(luiss, saved, tmp_path):
    log, out = saved(luiss), tmp_path / "out"
    ttt("analyze", log, "--measure", "moves", "--tables-only", "--out", out)
    before = files_in(out)
    said = ttt("robustness", log, "--summary", "ranks", "--tables-only", "--out", out)
    assert said.rstrip().endswith(f"Wrote {out / 'robustness'}")
    assert before.items() <= files_in(out).items()


def test_a_pool_saves_as_any_result_does(results, luiss, tmp_path):
    assert inspect.signature(results["pool"].save) == inspect.signature(results["compare"].save)
    logs = {"pilot": OTHER.assign(room="north"), "main": luiss.assign(room="south")}
    pool = analysis.pool(logs, "moves")
    pool.save(tmp_path, archive=True, share=["room"], one_column=True)
    assert "room" in pd.read_csv(tmp_path / "archive" / "study-2" / "data" / "log.csv")
    assert list((tmp_path / "figures" / "one-column").glob("forest.*"))
    saved = json.loads((tmp_path / "results.json").read_text("utf-8"))
    assert saved["verdicts"][0]["p"] == pool.verdicts["p"][0]
    assert len(saved["each_study"]["pilot"]["inputs"][0]["sha256"]) == 64


def test_the_papers_workbook_has_the_pooled_test_that_decided(tmp_path):
    logs = {
        "pilot": counts_log(red=[9, 7, 8, 12], blue=[5, 8, 7, 8]),
        "main": counts_log(red=[8, 6, 9, 10], blue=[5, 6, 9, 6]),
    }
    pool = analysis.pool(logs, "moves")
    assert pool.pooled["p"][0] < 0.05 < pool.verdicts["p"][0]
    common = sheet(pool.save(tmp_path), "pooled").iloc[0]
    decided = pool.verdicts.loc[0, ["p", "ci_low", "ci_high"]]
    assert common[["p", "ci_low", "ci_high"]].tolist() == pytest.approx(decided.tolist())


def test_the_papers_workbook_has_the_tests_that_decided_an_anova_and_a_model(tmp_path):
    log = two_by_two((8, 8, 8, 8), careless=(2, 3), leavers=5)(1)
    plan = {"primary": ["moves"], "between": ["training", "pay"], "formula": "moves ~ training + (1 | participant)"}
    result = analysis.compare(log, ["moves"], plan=plan)
    folder, verdicts = result.save(tmp_path), result.verdicts
    assert sheet(folder, "anova")["p"].tolist() == pytest.approx(verdicts.query("test == 'anova'")["p"].tolist())
    columns, term = ["estimate", "ci_low", "statistic", "p"], verdicts.query("test == 'coefficient'").iloc[0]
    assert sheet(folder, "coefficients").loc[1, columns].tolist() == pytest.approx(term[columns].tolist())
    assert pd.read_csv(folder / "coefficients.csv")["p"][1] != pytest.approx(term["p"], rel=0.01)
    assert "anova_classic" not in sheet(folder, None)


def test_the_papers_workbook_has_no_p_where_there_is_no_verdict(luiss, tmp_path):
    result = analysis.compare(luiss, ["moves"], phase="training")
    assert result.verdicts["verdict"][0] == "not_comparable"
    assert result.tests["p"].notna().any()
    assert sheet(result.save(tmp_path), "tests")["p"].isna().all()
