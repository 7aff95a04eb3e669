"""Power under a plan."""

import pandas as pd
import pytest
from statsmodels.stats.power import TTestIndPower

import analysis
import sim
from analysis.comparing.study.plan import Plan
from analysis.planning.judging import Judging
from analysis.planning.planned_studies import PlannedTrial
from analysis.planning.sample_sizes import detectable
from analysis.planning.variants import matching_null
from tests.helpers import design, refusal, ttt

SLOW = {"groups": {"red": {"population": {"planning": 1.2}}, "blue": {"population": {"planning": 6}}}}
PAY = {"moves": {}, "time": {"population": {"pace": {"shift": -0.5}}}}
pytestmark = pytest.mark.usefixtures("few_large_cohorts")


def trial_of(source, **plan):
    study = sim.load_design(source)
    return PlannedTrial(study, judging=Judging.of_plan(study, Plan.checked(plan, "plan")), seed=5, truth=[])


@pytest.mark.parametrize(
    ("plan", "max_moves"),
    [
        ({}, 40),
        ({}, 6),  # red then finishes fewer hands, and other tests decide
        ({"primary": ["regret", "moves"], "tests": ["welch", "tost"], "bounds": {"moves": 9}}, 40),
    ],
)
def test_the_quick_way_gives_the_verdicts_of_the_whole_analysis(plan, max_moves):
    trial = trial_of(design(participants=9, max_moves=max_moves, **SLOW), **plan)
    assert trial.is_quick
    for study, (quick, *_) in enumerate(trial.outcomes(range(3))):
        full, *_ = trial.in_full(study)
        assert list(quick) == list(full)
        for claim, row in quick.items():
            assert (row["verdict"], row["within_bound"]) == (full[claim]["verdict"], full[claim]["within_bound"])
            numbers = ["estimate", "p", "ci_low", "ci_high"]
            assert [row[name] for name in numbers] == pytest.approx([full[claim][name] for name in numbers])


def test_a_study_is_what_the_registered_plan_gives_on_its_log():
    plan = {"primary": ["regret"], "cluster": "sitting", "exclude": {"min_hands": 3}}
    source = design(format=2, participants=12, dropout=0.1, sittings={"size": 3}, **SLOW)
    ((verdicts, finished, _),) = trial_of(source, **plan).outcomes(range(1))
    result = analysis.compare(sim.simulate(source, seed=5), plan=plan)
    (row,) = verdicts.values()
    assert (row["p"], row["n_a"]) == (result.verdicts["p"][0], 4)
    assert finished == result.attrition["finished"].sum() / 24


def test_power_false_positives_coverage_and_the_detectable_effect():
    groups = {"red": {"population": {"planning": 1.2}}, "blue": {"population": {"planning": 2.4}}}
    source = design(groups=groups, max_moves=400)  # so that all finish, and the quick way serves
    power = analysis.power(source, [6, 30], 300, plan={"primary": ["regret"], "tests": ["welch"]})
    for row in power.table.itertuples():
        assert 0.02 < row.false_positive_rate < 0.08
        assert 0.91 < row.coverage < 0.98
        assert abs(row.bias) < 4 * row.bias_error
        assert (row.power > 0.8) == (row.truth > row.smallest_detectable)
    assert power.table["power"].iloc[0] < 0.8 < power.table["power"].iloc[1]
    assert power.warnings == []
    assert power.paragraph.startswith("We will recruit 60 participants (30 in each of 2 groups).")
    assert all(words in power.paragraph for words in ["synthetic", "red planning median = 1.2", "Nobody leaves"])


def test_the_detectable_effect_is_that_of_statsmodels():
    d = TTestIndPower().solve_power(nobs1=20, alpha=0.025, power=0.9)
    assert detectable((2 / 20) ** 0.5, 38, 0.9, 0.025) == pytest.approx(d, rel=1e-4)


def test_equivalence_is_shown_only_where_it_holds():
    plan = {"primary": ["regret"], "bounds": {"regret": 1.2}, "tests": ["welch", "tost"]}
    same, other = (analysis.power(design(**keys), 40, 40, plan=plan) for keys in ({}, SLOW))
    assert same.table["equivalence_power"].item() > 0.5 > 0.1 > other.table["equivalence_power"].item()
    assert same.sample_sizes["aim"].tolist() == ["difference", "equivalence"]


@pytest.mark.parametrize("interacts", [True, False])
def test_an_interaction_has_power_only_where_there_is_one(interacts):
    cell = {"time:b": {"population": {"pace": {"shift": 1.2}}}} if interacts else {}
    source = design(format=2, groups=cell, factors={"pay": PAY, "kind": {"a": {}, "b": {}}})
    plan = {"primary": ["seconds_per_move"], "between": ["pay", "kind"]}
    table = analysis.power(source, 10, 4, plan=plan).table.set_index("claim")
    assert (table["power"]["pay:kind"] > 0.7) == (table["truth"]["pay:kind"] > 1) == interacts
    assert table["false_positive_rate"].max() <= 0.25


def test_the_null_keeps_only_what_is_no_treatment():
    null = matching_null(sim.load_design("factorial").changed({"factors.pay.time.dropout": 0.1}))
    assert len({str((null.stages(group), null.layers(group))) for group in null.groups}) == 1
    assert [null.setting(group, "dropout") for group in null.groups] == [0.002, 0.1] * 2
    assert null.sittings == sim.load_design("factorial").sittings


def test_an_effect_of_practice_has_no_null():
    phases = [{"name": "a", "hands": 6}, {"name": "b", "repeats": "a"}]
    plan = {"primary": ["seconds_per_move"], "between": ["group"], "within": ["phase"]}
    table = analysis.power(design(format=2, phases=phases), 6, 2, plan=plan).table.set_index("claim")
    assert table["false_positive_rate"].isna().to_dict() == {"group": False, "phase": True, "group:phase": False}


def test_ignored_sittings_are_caught():
    source = design(format=2, sittings={"size": 10, "spread": {"pace": 1.0}})
    power = analysis.power(source, 20, 8, plan={"primary": ["seconds_per_move"], "cluster": "none"})
    assert "finds too many differences" in power.warnings[1]
    assert 'Remove cluster = "none"' in power.warnings[-1]
    assert analysis.power(source, 20, 8, plan={"primary": ["seconds_per_move"]}).table["power"][0] == 0


def test_the_command_allows_for_leaving_and_keeps_its_checkpoint_until_all_is_saved(tmp_path, monkeypatch):
    (source := tmp_path / "d.toml").write_text(sim.load_design(design(format=2, dropout=0.1, **SLOW)).to_toml())
    (plan := tmp_path / "p.toml").write_text('primary = ["regret"]')
    command = ["power", source, "--plan", plan, "--participants", 40, "--studies", 3, "--out", out := tmp_path / "out"]
    (out / "power.csv").mkdir(parents=True)
    assert "a folder is in the way" in ttt(*command, status=2)
    (out / "power.csv").rmdir()
    monkeypatch.setattr(PlannedTrial, "totals", None)  # nothing may be simulated again
    assert "Resuming" in ttt(*command)
    assert not list(out.glob(".power-*"))
    sizes = pd.read_csv(out / "sample_sizes.csv").iloc[0]
    assert (sizes["recruit"], sizes["recruit_in_all"]) == (40, 80)
    assert sizes["finishers"] == pytest.approx(40 * 0.9**5, abs=4)
    assert "The chance of leaving is 10% after each hand" in (out / "preregistration.txt").read_text("utf-8")


def test_without_a_plan_leaving_is_analysed_as_compare_would():
    source = design(format=2, dropout=0.2, participants=12, **SLOW)
    verdict = analysis.compare(sim.simulate(source), ["regret"]).verdicts.query("measure == 'regret'").iloc[0]
    assert verdict["test"] == "completed"
    assert analysis.power(source, studies=1, measures=["regret"]).table["difference"].item() == verdict["estimate"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"plan": {"by": "pay"}}, "The plan cannot be run on a log of design 'study'. The log has no column 'pay'"),
        ({"plan": {}, "alpha": 0.01}, "alpha= cannot go with a plan"),
        ({"plan": {"define": {"x": {"in_python": True}}}}, "is a Python function"),
    ],
)
def test_a_plan_that_cannot_be_simulated(options, words):
    assert words in refusal(analysis.power, design(), **options)
