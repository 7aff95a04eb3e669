"""Factors, orders, types, sittings and leaving."""

from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

import analysis
import sim
from sim import simulation
from sim.target_the_two import people
from sim.target_the_two.design.phases import balanced_orders
from sim.target_the_two.players.traits import HABIT, PACE
from tests.helpers import design, refusal

TWO = [{"name": "a", "hands": 2}, {"name": "b", "hands": 3}]
PAY = {"moves": {}, "time": {"population": {"habit": 6}}}
DEAL = "3H 2C 3C 2H 4C 4H"


def study(**keys):
    return sim.load_design(design(**{"format": 2, **keys}))


def traits(layout, group, size=4000):
    members = range(size)
    return people.traits_by_phase(layout, group, members, 1, people.draw_types(layout, group, members, 1))


@pytest.mark.parametrize("name", ["routines", "transfer", "factorial"])
def test_a_log_reads_back_as_it_was_written_in_any_batches(name, tmp_path, monkeypatch):
    log = sim.simulate(name, 5)
    sim.save(log, tmp_path / "log.csv")
    pd.testing.assert_frame_equal(analysis.load(tmp_path / "log.csv"), log)
    assert analysis.check(tmp_path / "log.csv").warnings == []
    monkeypatch.setattr(simulation, "HANDS_IN_A_BATCH", 1)
    pd.testing.assert_frame_equal(sim.simulate(name, 5), log)


def test_factors_are_crossed_and_their_shifts_add_up():
    more = {"low": {}, "high": {"population": {"habit": {"shift": 1}}}}
    crossed = study(groups={"time:high": {"population": {"habit": {"shift": -3}}}}, factors={"pay": PAY, "stake": more})
    found = sim.simulate(crossed).drop_duplicates("group")[["group", "pay", "stake"]]
    assert found["group"].tolist() == ["moves:low", "moves:high", "time:low", "time:high"]
    assert (found["group"] == found["pay"] + ":" + found["stake"]).all()
    centres = [np.log(traits(crossed, group)[:, 0, HABIT]).mean() for group in crossed.groups]
    assert centres == pytest.approx([np.log(2.5), np.log(2.5) + 1, np.log(6), np.log(6) - 2], abs=0.05)


def test_a_person_keeps_their_rank_when_a_phase_changes_a_trait():
    drawn = traits(study(phases=[TWO[0], TWO[1] | {"population": {"habit": {"shift": np.log(2)}}}]), "red")
    assert drawn[:, 1, HABIT] == pytest.approx(np.minimum(2 * drawn[:, 0, HABIT], 100))
    assert (drawn[:, 1, PACE] == drawn[:, 0, PACE]).all()


@pytest.mark.parametrize("count", range(2, 9))
def test_orders_balance_places_and_neighbours(count):
    orders = balanced_orders(count)
    places = Counter(place for order in orders for place in enumerate(order))
    neighbours = Counter(pair for order in orders for pair in pairwise(order))
    assert (len(places), len(neighbours)) == (count**2, count * (count - 1))
    assert len(set(places.values())) == len(set(neighbours.values())) == 1


def test_counterbalanced_blocks_take_their_deals_rules_and_conditions_along():
    phases = [{"name": "warm", "hands": 1}, *TWO, {"name": "c", "repeats": "a", "rules": {"swap": True}}]
    phases[1] = phases[1] | {"conditions": {"pay": "time"}}
    log = sim.simulate(study(phases=phases, counterbalance=[["a", "b"], "c"])).drop_duplicates(["participant", "hand"])
    assert log.groupby(["group", "order"])["participant"].nunique().tolist() == [2] * 4
    played = log.groupby(["order", "participant"])["phase"].agg(lambda names: "".join(name[0] for name in names))
    assert played.groupby("order").unique().map(list).to_dict() == {"a then c": ["waabbbcc"], "c then a": ["wccaabbb"]}
    assert (log["rule_swap"] == (log["phase"] == "c")).all()
    assert (log["pay"].notna() == (log["phase"] == "a")).all()
    assert log[log["phase"].isin(["a", "c"])]["deal"].nunique() == 2


def test_types_have_their_shares_and_their_players():
    types = {"perfect": {"share": 0.25, "player": "optimal"}, "usual": {"share": 0.75}}
    log = sim.simulate(study(types=types), 200)
    kinds = log.groupby("participant")["player_type"].first()
    assert (kinds == "perfect").mean() == pytest.approx(0.25, abs=0.06)
    regret = analysis.hands(log).groupby("participant")["regret"].sum()
    assert regret[kinds == "perfect"].max() == 0 < regret[kinds == "usual"].median()


def test_random_leaving_is_geometric_and_only_cuts_a_log_short():
    whole, cut = sim.simulate(study(), 1500), sim.simulate(study(dropout=0.2), 1500)
    last = cut.groupby("participant")["hand"].max()
    assert [(last >= hand).mean() for hand in range(1, 7)] == pytest.approx(0.8 ** np.arange(6), abs=0.03)
    pd.testing.assert_frame_equal(cut, whole[whole["hand"] <= whole["participant"].map(last)].reset_index(drop=True))


def test_people_leave_after_bad_hands_only():
    hands = analysis.hands(sim.simulate(study(dropout_after_bad_hand=0.5, bad_hand=2), 600))
    hands["left"] = ~hands.duplicated("participant", keep="last")
    early = hands[hands["hand"] < 6]
    shares = early.groupby(early["moves"] - early["par"] >= 2)["left"].mean()
    assert shares.tolist() == pytest.approx([0, 0.5], abs=0.04)


@pytest.mark.parametrize("mixed", [False, True])
def test_a_sitting_shares_its_effect(mixed):
    layout = study(sittings={"size": 4, "mixed": mixed, "spread": {"pace": 0.5}})
    red, blue = (np.log(traits(layout, group)[:, 0, PACE]).reshape(-1, 4) for group in layout.groups)
    assert np.corrcoef(red[:, 0], red[:, 1])[0, 1] == pytest.approx(0.5**2 / (0.5**2 + 0.25**2), abs=0.04)
    assert np.corrcoef(red[:, 0], blue[:, 0])[0, 1] == pytest.approx(0.8 * mixed, abs=0.08)
    assert sim.simulate(layout, 8).groupby("sitting")["participant"].nunique().unique().tolist() == [4 + 4 * mixed]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"dropout": 1.5}, "dropout: 1.5 is not allowed"),
        ({"population": {"peeks": 0.5}}, "population.peeks: no player of this design has this trait"),
        ({"phases": [TWO[0] | {"rules": {"goal": "5H"}}]}, "phases.1.rules.goal: '5H' is not a card"),
        ({"phases": [TWO[0] | {"rules": {"swop": True}}]}, "Did you mean 'swap'?"),
        ({"phases": [{"name": "a", "deals": [DEAL], "rules": {"goal": "2C"}}]}, "No hand starts with 2C in Target"),
        ({"phases": [TWO[0], {"name": "b", "repeats": "a", "rules": {"goal": "2C"}}]}, "List the deals there"),
        ({"phases": [TWO[0], {"name": "b", "repeats": "c"}]}, "phases.2.repeats: no earlier phase"),
        ({"phases": [TWO[0] | {"conditions": {"moves": "x"}}]}, "have a column 'moves' already"),
        ({"phases": TWO, "counterbalance": ["a", "c"]}, "counterbalance: the design has no phase 'c'"),
        ({"phases": TWO, "counterbalance": ["a"]}, "give 2 to 8 phases"),
        ({"types": {"x": {"share": 0.5}, "y": {"share": 0.4}}}, "types: the shares add up to 0.9"),
        ({"factors": {"pay": PAY}}, "groups.red: with factors, a group is one of their cells"),
        ({"groups": {}, "factors": {"pay": {"time": {}}}}, "factors.pay: a factor needs two levels"),
        ({"groups": {}, "factors": {"pay": PAY, "more": PAY}}, "factors.pay.time sets this too. Give one as a shift"),
        ({"groups": {"a": PAY["time"]}, "phases": [TWO[0] | PAY["time"]]}, "groups.a sets this median too"),
        ({"groups": {"a": {"phases": {"tests": {}}}}}, "groups.a.phases.tests: the design has no such phase"),
        ({"sittings": {"size": 4, "spread": {"pase": 1}}}, "sittings.spread.pase: unknown trait"),
    ],
)
def test_an_impossible_design_names_the_key_and_the_mend(keys, words):
    assert words in refusal(study, **keys)


def test_a_phases_rule_change_keeps_the_studys_other_rules():
    phases = [{"name": "training", "hands": 2}, {"name": "test", "hands": 2, "rules": {"goal": "2C"}}]
    log = sim.simulate(study(rules={"first": "number", "swap": True}, phases=phases))
    test = log[log["phase"] == "test"].drop_duplicates(["rule_first", "rule_swap", "rule_goal"])
    assert test[["rule_first", "rule_swap", "rule_goal"]].to_numpy().tolist() == [["number", True, "2C"]]
