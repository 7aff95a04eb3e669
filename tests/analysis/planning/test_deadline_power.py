"""Power and fits where hands have a time limit."""

import numpy as np
import pytest

import analysis
import sim
from analysis.loading.provenance import read_clean
from analysis.planning.fitting.times import matched_to_times, times_table
from analysis.planning.judging import Judging
from analysis.planning.planned_studies import PlannedTrial
from analysis.planning.variants import matching_null, without_cutting
from tests.helpers import design

DEADLINE = sim.load_design("deadline")


def test_the_null_keeps_the_limits_and_takes_away_the_hurry():
    null = matching_null(DEADLINE.changed({"groups.blue.population.slips": 0.5}))
    assert [null.seconds_by_phase(group) for group in null.groups] == [[None, 12], [None, None]]
    assert "hurry" not in null.trait_names
    assert sim.simulate(without_cutting(null), 3).equals(sim.simulate(DEADLINE.without_limits(), 3))


def test_the_null_keeps_the_limit_of_each_level():
    null = matching_null(
        sim.load_design(design(groups={}, factors={"time": {"calm": {}, "hurry": {"hand_seconds": 9}}}))
    )
    assert [null.seconds_by_phase(group) for group in null.groups] == [[None], [9]]


@pytest.mark.parametrize(
    "keys", [{"hand_seconds": 60}, {"hand_seconds": 20}, {"hand_seconds": 6}, {"web": {"study_minutes": 1}}]
)
def test_a_simulated_study_gets_the_estimate_that_its_log_would(keys):
    study = sim.load_design(design(participants=12, **keys))
    trial, _ = PlannedTrial(study, judging=Judging.of_arguments(study, ["moves"]), seed=4).rehearsed()
    (verdict,) = trial.outcomes(range(1))[0].verdicts.values()
    expected = analysis.compare(sim.simulate(study, seed=4), ["moves"]).pair_verdicts.iloc[0]
    assert not np.isnan(expected["estimate"])
    assert verdict["estimate"] == pytest.approx(expected["estimate"])


def test_the_truth_is_of_finished_hands_except_for_completion(few_large_cohorts):
    study = design(groups={"red": {"hand_seconds": 6}, "blue": {}}, participants=20)
    found = analysis.power(study, studies=10, plan={"measures": ["moves", "completion"], "primary": ["moves"]})
    rows = found.table.set_index("measure")
    assert abs(rows["truth"]["moves"]) < 3 * rows["truth_error"]["moves"]
    assert rows["truth"]["completion"] < -0.5
    assert rows["false_positive_rate"].isna().tolist() == [False, True]
    assert "at most 6 seconds a hand" in found.paragraph
    assert "treats all groups alike" not in " ".join(found.warnings)


def test_without_a_plan_unequal_limits_are_told_of():
    assert "different time limits" in " ".join(analysis.power(DEADLINE, 4, 2, measures=["moves"]).warnings)


@pytest.mark.parametrize("truth", [{"first_pause": 1.0, "caution": 0.6, "drift": 0.25, "haste": 1.5}, {}])
def test_the_traits_of_haste_are_matched_to_a_pilots_times(truth):
    population = {"planning": {"median": 2.2, "spread": 0.7}, "pace": {"median": 2000, "spread": 0.4}}
    hasty = population | truth | ({"planning": {"median": 2.2, "spread": 0.36}} if truth else {})
    keys = design(phases=[{"name": "test", "hands": 30}])
    pilot = read_clean(sim.simulate(keys | {"groups": {"red": {"population": hasty}}}, 200, 5))
    start = sim.load_design(keys | {"groups": {"red": {"population": {"planning": population["planning"]}}}})
    found = times_table(matched_to_times(start, pilot, "human", 1)).iloc[0]
    assert found["pace"] == pytest.approx(2000, rel=0.1)
    for name in ("first_pause", "caution", "drift", "haste"):
        assert found[name] == pytest.approx(truth.get(name, 0), rel=0.35 if name == "haste" else 0.2)
