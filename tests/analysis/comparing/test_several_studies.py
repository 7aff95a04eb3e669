import runpy

import pandas as pd
import pytest

import analysis
import sim
from benchmarks.hard_cohorts import blue_gives_up
from tests.helpers import CLEAN, counts_log, refusal, ttt


@pytest.fixture
def files(tmp_path):
    for name, size in {"pilot": 4, "main": 9}.items():
        sim.save(sim.simulate("null", size, size), tmp_path / f"{name}.csv")
    return {name: tmp_path / f"{name}.csv" for name in ("pilot", "main")}


def test_each_study_is_analysed_by_its_own_design(seated):
    sittings = analysis.compare(seated, ["moves"], ["welch"])
    online = counts_log(long=[9, 7, 8, 12], short=[5, 8, 7, 8])
    people = analysis.compare(online, ["moves"], groups=["short", "long"])
    studies = analysis.pool({"lab": seated, "online": people}, "moves").studies
    assert studies["unit"].tolist() == ["sitting", "participant"]
    assert studies["estimate"].tolist() == pytest.approx(
        [sittings.verdicts["estimate"][0], -people.verdicts["estimate"][0]]
    )


def test_unfinished_hands_cannot_make_a_pooled_difference():
    pool = analysis.pool({f"s{seed}": blue_gives_up()(seed) for seed in (1, 2)}, "moves")
    assert all(result.tests["p"][0] < 0.01 for result in pool.results.values())
    assert pool.pooled["p"][0] > 0.2
    assert pool.verdicts["verdict"].tolist() == ["undecided"]


def test_refusals(files, luiss):
    assert "two studies or more" in refusal(analysis.pool, {"one": CLEAN})
    assert "have the same hands" in refusal(analysis.pool, {"a": CLEAN, "b": CLEAN})
    assert "In the study 'b': The log has no group 'red'" in refusal(
        analysis.pool, {"a": CLEAN, "b": counts_log(x=[3, 4], y=[5, 7])}
    )
    assert "another person in each study" in refusal(analysis.pool, files, exclude={"participants": ["red-001"]})
    assert "'b' cannot be pooled: the groups played different deals" in refusal(
        analysis.pool, {"a": files["main"], "b": {"log": luiss, "phase": "training"}}
    )


def test_the_command_a_plan_and_the_archive_agree(files, saved, tmp_path):
    printed = ttt("pool", files["pilot"], f"<b>$x$={files['main']}", "--out", out := tmp_path / "out", "--archive")
    assert "synthetic" in printed
    assert "&lt;b&gt;$x$" in (out / "report.html").read_text("utf-8")
    plan = saved('measure = "moves"\n[studies.pilot]\nlog = "pilot.csv"\n[studies.main]\nlog = "main.csv"', "pool.toml")
    assert pd.read_csv(out / "pooled.csv")["p"].tolist() == pytest.approx(analysis.pool(plan=plan).pooled["p"].tolist())
    with pytest.raises(SystemExit, match=r"^0$"):
        runpy.run_path(str(out / "archive" / "remake.py"))


def test_equal_numbers_in_two_studies_are_different_people(files):
    paths = list(files.values())
    assert 'columns={"study": "@file"}' in refusal(analysis.load, paths)
    joined = pd.concat([pd.read_csv(path).assign(study=name) for name, path in files.items()])
    for log in (analysis.load(paths, columns={"study": "@file"}), analysis.load(joined)):
        assert log.groupby("study")["participant"].nunique().to_dict() == {"main": 18, "pilot": 8}
        result = analysis.compare(log, ["moves"], ["welch"])
        assert result.verdicts[["n_a", "n_b"]].iloc[0].tolist() == [13, 13]
        assert result.study.clusters is None
    by_label = analysis.load(paths, columns={"participant": "@file+participant"})
    assert analysis.compare(by_label, ["moves"], ["welch"]).study.unit == "participant"


def test_unequal_shares_of_two_studies_make_no_difference(tmp_path):
    easy, hard = counts_log(red=[4, 5, 6] * 6, blue=[4, 5, 6]), counts_log(red=[14, 15, 16], blue=[14, 15, 16] * 6)
    result = analysis.compare(pd.concat([easy.assign(study="easy"), hard.assign(study="hard")]), ["moves"])
    assert result.verdicts[["verdict", "estimate"]].iloc[0].tolist() == ["undecided", 0]
    assert "with the same study" in result.methods
    assert (result.save(tmp_path, True, archive=True) / "archive" / "refit.R").exists()


def two_studies(gap=0, few=1):
    """Red is mostly in the easy study and blue in the hard one. Within each, red needs `gap` more moves."""
    easy = counts_log(red=[4 + gap, 5 + gap, 6 + gap] * 6, blue=[4, 5, 6] * few or [5])
    hard = counts_log(red=[14 + gap, 15 + gap, 16 + gap] * 2, blue=[14, 15, 16] * 6)
    return pd.concat([easy.assign(study="easy"), hard.assign(study="hard")])


@pytest.mark.parametrize(("gap", "verdict"), [(0, "undecided"), (2, "differs")])
def test_an_anova_and_a_model_compare_within_each_study(gap, verdict):
    log = two_studies(gap, few=2)
    log["sitting"] = log["study"] + (log.index % 2).astype(str)  # each has people of both groups
    anova, model = analysis.anova(log, "moves", ["group"]), analysis.model(log, "moves ~ group")
    assert anova.verdicts.query("effect == 'group'")["verdict"].item() == verdict
    term = model.verdicts.query("effect == 'group[red]'")
    assert (term["verdict"].item(), term["estimate"].item()) == (verdict, pytest.approx(gap))
    assert all("the factor study was added" in " ".join(result.warnings) for result in (anova, model))
    assert analysis.compare(log, plan=anova.plan.model_dump()).verdicts.equals(anova.verdicts)


@pytest.mark.parametrize(
    ("has_sittings", "options", "verdict"),
    [(True, {}, "not_comparable"), (True, {"cluster": "none"}, "differs"), (False, {}, "differs")],
)
def test_the_studies_own_effect_does_not_count_people_who_sat_together(has_sittings, options, verdict, tmp_path):
    log = two_studies(2, few=2)
    if has_sittings:
        log["sitting"] = log["study"] + (log.index % 2).astype(str)
    anova, model = analysis.anova(log, "moves", ["group"], **options), analysis.model(log, "moves ~ group", **options)
    verdicts = pd.concat([anova.verdicts, model.verdicts]).set_index("effect")["verdict"]
    assert set(verdicts[["study", "easy − hard at red", "study[hard]"]]) == {verdict}
    assert set(verdicts[["group", "red − blue at easy", "group[red]"]]) == {"differs"}
    assert verdicts["group:study"] == "undecided"
    if verdict == "not_comparable":  # the archive needs the sittings to give the same verdicts
        assert "sitting" in pd.read_csv(model.save(tmp_path, True, archive=True) / "archive" / "data" / "log.csv")


@pytest.mark.parametrize(
    "plan", [{"between": ["group"]}, {"between": ["group", "study"]}, {"formula": "moves ~ group"}], ids=str
)
def test_the_user_is_asked_about_another_column_that_lies_within_the_studies(plan):
    log, plan = two_studies(2, few=2), plan | {"primary": ["moves"], "measures": ["moves"]}
    log["day"] = log["study"] + (log.index % 2).astype(str)
    assert "column 'day' occurs in only one level of the factor study" in refusal(analysis.compare, log, plan=plan)
    assert analysis.compare(log, plan=plan, cluster="none").verdicts["verdict"][0] == "differs"
    with_sittings = analysis.compare(log.assign(sitting=log["day"]), plan=plan)  # the study gets no verdict anyway
    assert with_sittings.verdicts["verdict"][:2].tolist() == ["differs", "not_comparable"]


def test_no_verdict_where_the_study_cannot_be_made_a_factor():
    thin = analysis.anova(two_studies(few=0), "moves", ["group"])
    third = counts_log(green=[5, 6, 7] * 3).assign(study="later")
    nested = analysis.model(pd.concat([two_studies(), third]), "moves ~ group")
    for result in (thin, nested):
        assert set(result.verdicts["verdict"]) == {"not_comparable"}
        assert "unequal shares of each study" in result.verdicts["reason"][0]


def test_arguments_hold_for_results_too_and_a_saved_plan_can_be_pooled(files, tmp_path):
    results = {name: analysis.compare(log, ["moves"]) for name, log in files.items()}
    given = {"groups": ["blue", "red"], "phase": "training"}
    expected = analysis.pool(files, "moves", **given).studies
    pd.testing.assert_frame_equal(analysis.pool(results, "moves", **given).studies, expected)
    saved = results["main"].save(tmp_path / "out", tables_only=True) / "plan-used.toml"
    assert len(analysis.pool(files, "moves", plan=saved).studies) == 2
