"""Power for hypotheses, looks and a smallest effect; and the preregistration."""

import re

import numpy as np
import pytest
from statsmodels.stats.power import TTestIndPower

import analysis
import sim
from analysis.comparing.study.plan import Plan
from analysis.planning.judging import Judging
from analysis.planning.planned_studies import PlannedTrial
from analysis.report.words import steps
from tests.helpers import counts_log, design, refusal, ttt

PHASES = [{"name": "training", "hands": 4, "deals": "favour_422"}, {"name": "test", "hands": 6, "deals": "two_routes"}]
HURRIED = {"red": {"phases": {"test": {"population": {"planning": 1.0}}}}, "blue": {}}
STUDY = design(format=2, groups=HURRIED, phases=PHASES, participants=16)
PLAN = {
    "looks": [8, 16],
    "hypotheses": {
        "slower": {"measure": "moves", "higher": "red", "baseline": "training"},
        "locked in": {"measure": "trained_route"},
        "alike": {"measure": "pass_rate", "phase": "training", "bound": "1.5 SD"},
    },
}
NORMAL_PILOT = counts_log(only=np.round(50 + 8 * np.random.default_rng(1).normal(size=400)).astype(int))


def test_the_quick_way_agrees_with_compare_at_each_look():
    study = sim.load_design(STUDY)
    trial = PlannedTrial(study, judging=Judging.of_plan(study, Plan.checked(PLAN, "plan")), seed=5, truth=[])
    assert trial.is_quick
    (outcome,) = trial.outcomes(range(1))
    result = analysis.compare(sim.simulate(study, round(16 * outcome.recruited), seed=5), ["moves"], plan=PLAN)
    assert result.decision == "stop"
    for quick, (_, full) in zip(outcome.verdicts.values(), result.verdicts.head(3).iterrows(), strict=True):
        numbers = ["estimate", "p", "ci_low", "ci_high", "level", "supported"]
        assert [quick[name] for name in numbers] == pytest.approx(full[numbers].tolist())


def test_power_for_an_effect_is_that_of_the_t_test():
    plan = {"hypotheses": {"H": {"measure": "moves", "higher": "treated", "tests": ["welch"]}}, "alpha": 0.01}
    power = analysis.power(pilot=NORMAL_PILOT, participants=60, effect="0.5 SD", plan=plan)
    row = power.table.iloc[0]
    assert row["power"] == pytest.approx(TTestIndPower().power(0.5, 60, 0.01, alternative="larger"), abs=0.04)
    assert row["truth"] == pytest.approx(NORMAL_PILOT["moves"].std() / 2)
    assert row["false_positive_rate"] < 0.02
    assert row["claim"] == "H: treated − the other group"


def test_without_sizes_some_are_tried_around_the_one_that_is_needed():
    power = analysis.power(pilot=NORMAL_PILOT, effect=8, studies=300)
    assert power.sample_sizes["estimate"][0] == pytest.approx(17, abs=3)


def test_looks_keep_the_false_positives_and_save_people():
    plan = {"primary": ["moves"], "tests": ["welch"], "looks": [20, 40, 60]}
    row = analysis.power(pilot=NORMAL_PILOT, effect="0.7 SD", plan=plan).table.iloc[0]
    assert row["false_positive_rate"] <= 0.06
    # With z = 0.7 √(n / 2) against 3.71 and 2.51, about 7% stop at 20 and 73% by 40.
    assert row["expected_participants"] == pytest.approx(44.5, abs=2)


def test_each_hypothesis_and_all_together():
    table = analysis.power(STUDY, studies=20, plan=PLAN).table
    assert table["hypothesis"].tolist() == ["slower", "locked in", "alike"]
    assert table["power"][0] > 0.8
    assert max(table["power"].sum() - 2, 0) - 1e-9 <= table["all_power"][0] <= table["power"].min()
    assert table["false_positive_rate"].isna().tolist() == [False, False, True]  # equivalence is true under the null


def test_the_design_names_the_groups_whatever_the_pilot_had():
    pilot = sim.simulate(design(groups={"a": {}, "b": {}, "c": {}}), 6)
    found = analysis.power(design(groups={"calm": {}, "rush": {}}), 10, 1, effect=1, pilot=pilot, measures=["moves"])
    assert found.table["claim"].tolist() == ["calm − rush"]


def test_leavers_and_a_baseline_reach_the_spread():
    def spread(source, **plan):
        found = analysis.power(source, 10, 1, effect=1, plan={"primary": ["moves"], **plan}).settings["spreads"][0]
        return found["tested_sd"]

    alike = design(format=2, phases=PHASES)
    observed = analysis.compare(sim.simulate(alike, 1500), ["moves"], ["welch"]).units["moves"].std()
    assert spread(alike) == pytest.approx(observed, rel=0.07)
    assert spread(alike, baseline="training") < 0.95 * spread(alike)
    assert spread(alike | {"dropout": 0.05}) > 1.03 * spread(alike)


def test_a_design_without_an_effect_is_named_before_the_sweep(capsys, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    slower = design(format=2, groups={"red": {"population": {"pace": 4000}}, "blue": {}}, phases=PHASES)
    wrong_way = {"hypotheses": {"H": {"measure": "moves", "higher": "blue"}}}
    assert not analysis.power(STUDY, studies=20, measures=["moves"]).warnings
    monkeypatch.setattr("analysis.planning.workers.Running.run", stop)
    for source, plan in (("null", None), (slower, {"primary": ["moves"]}), (STUDY, wrong_way)):
        with pytest.raises(KeyboardInterrupt):
            analysis.power(source, plan=plan)
        assert re.search("no (clear )?effect to find", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"pilot": NORMAL_PILOT}, "together with"),
        ({"design": STUDY, "effect": "big"}, "is not a size"),
        ({"design": STUDY, "effect": 0.5, "measures": ["moves", "pass_rate"]}, "different units"),
        ({"design": STUDY, "effect": {"slower": 1}, "plan": PLAN}, "no effect for locked in"),
        ({"design": STUDY, "effect": 1, "plan": {"formula": "moves ~ group"}}, "only to a difference of two groups"),
        ({"pilot": counts_log(only=[4, 5, 6]), "effect": 1}, "larger pilot"),
    ],
)
def test_an_effect_that_cannot_be_used(arguments, words):
    assert words in refusal(analysis.power, **arguments)


def test_the_command_takes_an_effect_and_a_pilot(tmp_path, blank_figures):
    NORMAL_PILOT.to_csv(pilot := tmp_path / "pilot.csv", index=False)
    printed = ttt("power", "--pilot", pilot, "--effect", "1 SD", "--studies", 20, "--out", tmp_path / "out")
    assert "as those of a pilot" in printed


THREATS = {
    "nothing": {"max_moves": 500},
    "leavers": {"dropout": 0.05},
    "unfinished hands": {"max_moves": 7},
    "sittings": {"sittings.size": 2},
    "few sittings": {"sittings.size": 6},
    "mixed training": {"phases.training.deals": "random", "phases.training.same_for_all": False},
}
PLANS = {
    "groups": {"primary": ["moves", "share_422"], "exclude": {"max_seconds": 60}},
    "hypotheses": {
        "looks": [9, 18],
        "hypotheses": {
            "a": {"measure": "moves", "higher": "red"},
            "b": {"measure": "moves", "between": "group", "bound": "1 SD"},
            "c": {"formula": "moves ~ group + (1 | participant)"},
        },
    },
}


@pytest.mark.parametrize("plan", PLANS.values(), ids=PLANS)
def test_whatever_the_methods_tell_was_promised_in_the_preregistration(plan, few_large_cohorts):
    promised = analysis.power(STUDY, 18, 1, plan=plan).preregistration
    headings = ["Data collection", "Hypothesis", "Dependent variable", "Conditions", "Analyses"]
    assert re.findall(r"^\d\) (.*)", promised, re.M)[:5] == headings
    seen = set()
    for name, threat in THREATS.items():
        result = analysis.compare(sim.simulate(sim.load_design(STUDY).changed(threat), 18), plan=plan)
        found = list(steps.of_the_judging(result))
        for one in result.analyses[:-1] or [result]:
            found += steps.of_what_is_missing(one)
            found += steps.of_groups(one) if one.pair_claims else []
            found += steps.of_an_anova(one) if one.anovas else []
            found += [step for model in one.models for step in steps.of_a_model(model)]
        for said in [said for said, is_taken in found if is_taken]:
            assert said.told in result.methods
            # The words that name a column or a unit depend on the log, and all others must be the same.
            anything = said.step.promised(**dict.fromkeys(said.facts, "…"))
            assert re.search(".*?".join(map(re.escape, anything.split("…"))), promised), said.step
            seen.add(said.step.name)
        tests = set(result.verdicts.query("question == 'primary'")["test"])
        told = result.methods.split("All other")[0]
        has_few_sittings = name == "few sittings"  # their t test stands in for any other
        assert ("the clusters’ means" in told) == has_few_sittings
        assert ("rest on the completed values" in told) == ("completed" in tests and not has_few_sittings)
    assert {"PLAIN_TEST", "COMPLETED", "LEAVERS", "UNFINISHED", "SITTINGS", "FEW_CLUSTERS"} <= seen


def test_the_methods_say_which_measures_rest_on_which_test():
    result = analysis.compare(sim.simulate(sim.load_design(STUDY).changed(THREATS["unfinished hands"])))
    tests = result.verdicts.query("question == 'primary'")["test"].tolist()
    assert tests == ["completed", "permutation", "permutation"]
    measures = "pass rate, violation rate, and some exploratory measures"
    rule, exception = result.methods.split(f"The verdicts on {measures}, however, rest on the permutation test")
    assert "conclusions rest on the completed values" in rule
    assert "verdicts rest on" not in rule + exception
