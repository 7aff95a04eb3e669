"""What the shipped designs produce."""

import numpy as np
import pandas as pd
import pytest

import analysis
import sim
from sim import simulation
from sim.target_the_two.game.solutions import solve
from tests.helpers import design, refusal


def people(name, size=100, **changes):
    log = sim.simulate(sim.load_design(name).changed(changes), size, seed=1)
    return analysis.compare(log, ["moves"], ["welch"]), log


def test_luiss_is_in_the_expected_ranges():
    result, log = people("luiss")
    hands, test, means = result.hands, result.hands.query("phase == 'test'"), result.participants.groupby("group")
    assert hands["solved"].mean() > 0.97
    assert 4.2 < test["moves"].mean() < 9
    assert hands.query("13 <= hand <= 15")["regret"].mean() < 0.8 * hands.query("hand <= 3")["regret"].mean()
    assert log.query("13 <= hand <= 15")["rt_ms"].mean() < 0.9 * log.query("hand <= 3")["rt_ms"].mean()
    assert means["share_422"].mean()["red"] - means["share_422"].mean()["blue"] > 0.1
    assert 0 < result.questions["lock_in"].values["routinised"].mean() < 0.5
    assert 0.02 < test["passes"].sum() / test["moves"].sum() < 0.4
    assert 0.002 < result.participants["violation_rate"].mean() < 0.2
    assert log["rt_ms"].skew() > 1


def test_luiss_trains_on_opposite_routes_and_tests_on_the_same_deals(luiss):
    hands = analysis.hands(luiss).merge(solve()[["deal", "favours"]])
    training = hands.query("phase == 'training'")
    assert set(zip(training["group"], training["favours"])) == {("red", "422"), ("blue", "442")}
    assert hands.groupby(["participant", "phase"]).size().unstack().drop_duplicates().to_numpy().tolist() == [[27, 15]]
    assert hands.query("phase == 'test'").groupby("hand")["deal"].nunique().max() == 1


def test_lock_in_needs_habit():
    means = people("luiss", **{"population.habit": 0})[0].participants.groupby("group")["share_422"].mean()
    assert abs(means["red"] - means["blue"]) < 0.03


def test_the_reminder_lowers_slips():
    means = people("reminder")[0].participants.groupby("group")["violation_rate"].mean()
    assert means["blue"] < 0.75 * means["red"]


def test_pay_by_time_is_faster_more_routinised_and_no_shorter():
    result, log = people("incentives", 300)
    means, times = result.participants.groupby("group")["moves"].mean(), log.groupby("group")["rt_ms"].mean()
    routinised = result.questions["lock_in"].values.groupby("group")["routinised"].mean()
    assert times["red"] < times["blue"]
    assert routinised["red"] > routinised["blue"]
    assert means["red"] > means["blue"]


@pytest.mark.parametrize("name", ["luiss", "patterns"])
def test_chunks_do_not_matter(name, monkeypatch):
    whole = sim.simulate(name, 6)
    monkeypatch.setattr(simulation, "HANDS_IN_A_BATCH", 1)
    pd.testing.assert_frame_equal(sim.simulate(name, 6), whole)
    assert not whole.equals(sim.simulate(name, 6, seed=2))


def test_traits_follow_their_population():
    study = sim.load_design(design(population={"habit": {"median": 3, "spread": 0.5}}))
    habit = np.log(study.traits("red", range(20_000), 1)[:, list(study.TRAITS).index("habit")])
    assert (habit.mean(), habit.std()) == pytest.approx((np.log(3), 0.5), abs=0.015)


def test_number_first_travels_with_the_log():
    log = sim.simulate(design(rules={"first": "number"}))
    assert set(log.query("step == 1")["position"]) == {"number"}
    hands = analysis.hands(log)
    assert hands["optimal"].tolist() == solve(hands["deal"], "number")["optimal"].tolist()


def test_own_deals_and_own_order():
    deals = solve()["deal"].iloc[::100].tolist()
    phases = [{"name": "a", "deals": deals, "same_for_all": False}, {"name": "b", "hands": 4, "same_for_all": False}]
    hands = analysis.hands(sim.simulate(design(phases=phases)))
    orders = hands.query("phase == 'a'").groupby("participant")["deal"].agg(tuple)
    assert orders.nunique() > 4
    assert {tuple(sorted(order)) for order in orders} == {tuple(sorted(deals))}
    assert hands.query("phase == 'b'")["deal"].nunique() > 20


def test_extreme_players_still_finish_their_logs():
    population = {"slips": 1, "peeks": 1, "memory": 0, "planning": 1, "focus": 0, "habit": 100, "passing": 20}
    assert len(analysis.hands(sim.simulate(design(population=population)))) == 48


@pytest.mark.parametrize(
    ("options", "words"),
    [({"participants": 0}, "whole number from 1"), ({"participants": 10**6}, "streams"), ({"seed": -1}, "seed is -1")],
)
def test_impossible_requests(options, words):
    assert words in refusal(sim.simulate, "luiss", **options)
