"""Rules that change from phase to phase, from the design to the verdict."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
import sim
from tests.helpers import design, refusal, ttt

RULES = st.fixed_dictionaries(
    {"goal": st.sampled_from(["2H", "2C"]), "first": st.sampled_from(["color", "number"]), "swap": st.booleans()}
)
PLACES = {"color": 0, "target": 1, "number": 2, "down_color": 3, "up": 4, "down_number": 5}


def by_phase(*rules, hands=4, **keys):
    phases = [{"name": f"p{at}", "hands": hands, "rules": own} for at, own in enumerate(rules)]
    return design(format=2, phases=phases, **keys)


def played_by_hand(deal, actions, goal, first, swap):
    cards, place, moves, violations = deal.split(), first, 0, 0
    for action in (action for action in actions if action != "peek"):
        shared = 1 if (place == "color") != swap else 0
        if action == "direct" or (action == "target" and cards[PLACES[place]][shared] != cards[1][shared]):
            violations += 1
            continue
        here, there = PLACES[place], PLACES.get(action, PLACES[place])
        cards[here], cards[there] = cards[there], cards[here]
        place, moves = "number" if place == "color" else "color", moves + 1
    return [cards[1] == goal, moves, violations]


@settings(max_examples=6)
@given(st.lists(RULES, min_size=2, max_size=3), st.sampled_from(["routine", "human", "random"]))
def test_each_hand_is_scored_under_its_own_rules(rules, player):
    log = sim.simulate(by_phase(*rules, player=player), 2)
    hands = analysis.hands(log.drop(columns=["position", "legal"]))
    actions = log.groupby(["participant", "hand"], sort=False)["action"].agg(list)
    for hand, own in zip(hands.itertuples(), actions):
        assert [hand.solved, hand.moves, hand.violations] == played_by_hand(hand.deal, own, **rules[int(hand.phase[1])])
    for phase, own in hands.groupby("phase"):
        assert own["par"].tolist() == sim.solve(own["deal"], **rules[int(phase[1])])["par"].tolist()


def test_the_known_values():
    usual, solved = sim.solve(), {name: sim.solve(**{name: value}) for name, value in [("swap", True), ("open", True)]}
    assert usual["leads"].value_counts().to_dict() == {"422": 104, "442": 80}
    assert solved["swap"]["optimal"].value_counts().sort_index().tolist() == [24, 60, 120, 324, 72]
    assert (solved["open"]["par"] == solved["open"]["optimal"]).all()
    assert sim.solve(goal="2C")["par"].mean() == pytest.approx(121 / 30)
    assert usual["par_422"].count() == 240
    assert (usual[["par_422", "par_442"]].min(axis=1) < usual["par"]).sum() == 0
    assert "Only a deal with 3♥ or 4♥" in ttt("solve", "3H 2H 3C 2C 4C 4H", "--rule", "goal=2C")


@pytest.mark.parametrize("route", ["422", "442"])
def test_a_bound_player_takes_the_routes_par_and_a_perfect_one_follows_the_lead(route):
    solved = sim.solve().dropna(subset="par_422")
    bound = design(phases=[{"name": "test", "deals": solved["deal"].tolist()}])
    moves = analysis.hands(sim.simulate(bound, 10, player=f"route_{route}"))["moves"]
    assert moves.mean() == pytest.approx(solved[f"par_{route}"].mean(), abs=0.04)
    phases = [
        {"name": f"p{at}", "hands": 30, "deals": f"leads_{route}", "rules": {"swap": swap, "open": is_open}}
        for at, (swap, is_open) in enumerate(product([False, True], repeat=2))
    ]
    hands = analysis.hands(sim.simulate(design(format=2, phases=phases), 2, player="optimal"))
    assert (set(hands["route"]), hands["regret"].max()) == ({route}, 0)


def test_rules_as_people_write_them():
    log = sim.simulate(by_phase({}, {"goal": "2C", "swap": True}))
    theirs = log.assign(rule_goal=log["rule_goal"].map({"2H": None, "2C": "2♣"}))
    theirs["rule_swap"] = log["rule_swap"].map({True: "VERO", False: "0"}).where(log["step"] == 1)
    pd.testing.assert_frame_equal(analysis.load(theirs), log)
    second = log[log["phase"] == "p1"].drop(columns=["rule_goal", "rule_swap"])
    assert analysis.hands(analysis.load(second, mapping={"rules": {"goal": "2c", "swap": True}}))["solved"].all()


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [
        ("rule_goal", "9H", "row 1, column rule_goal: goal: '9h' is not a card"),
        ("rule_swap", "maybe", "column rule_swap: swap: 'maybe' is not allowed"),
        ("rule_swap", "false", "the rule differs from that of the hand's first row"),
    ],
)
def test_bad_rules_are_refused_with_their_place(column, value, words):
    log = sim.simulate(by_phase({"goal": "2C", "swap": True})).astype({column: str})
    log.loc[1, column] = value
    assert words in refusal(analysis.load, log)


def test_a_deal_is_judged_by_its_own_goal():
    log = pd.DataFrame({"participant": "a", "group": "x", "hand": [1], "deal": "3H 2H 3C 2C 4C 4H", "action": "pass"})
    assert "No hand starts with 2H in Target" in refusal(analysis.load, log)
    assert len(analysis.load(log.assign(rule_goal="2C"))) == 1
    assert "No hand starts with 2C" in refusal(analysis.load, log.assign(rule_goal="2C", deal="3H 2C 3C 2H 4C 4H"))


def verdicts_of(result):
    return result.verdicts.query("question in ['primary', 'secondary']").groupby("measure")["verdict"].first()


def test_rules_alone_make_no_difference_between_perfect_players():
    groups = {"red": {}, "blue": {"phases": {"p0": {"rules": {"open": True}}}}}
    log = sim.simulate(by_phase({}, hands=20, groups=groups, player="optimal"), 12)
    result = analysis.compare(log, tests=["permutation"])
    assert result.tests.query("measure == 'moves'")["p"].item() < 0.001
    assert "differs" not in set(result.verdicts["verdict"])
    assert verdicts_of(result)["moves"] == "not_comparable"
    assert "played under different rules" in " ".join(result.warnings)
    assert set(analysis.anova(log, "moves", between=["group"]).verdicts["verdict"]) == {"not_comparable"}
    assert set(analysis.model(log, "moves ~ group + (1 | hand)").verdicts["verdict"]) == {"not_comparable"}


@pytest.mark.parametrize(("swap", "verdict"), [(True, "differs"), (False, "undecided")])
def test_violations_are_compared_across_a_change_of_rules(swap, verdict):
    phases = [{"name": "training", "hands": 15}, {"name": "a", "hands": 6}, {"name": "b", "repeats": "a"}]
    phases[2]["rules"] = {"swap": swap}
    phases[1]["conditions"], phases[2]["conditions"] = {"laws": "old"}, {"laws": "new"}
    log = sim.simulate(design(format=2, phases=phases, counterbalance=["a", "b"]), 30)
    found = verdicts_of(analysis.compare(log, ["moves", "violation_rate"], ["permutation"], by="laws"))
    assert found["violation_rate"] == verdict
    assert (found["moves"] == "not_comparable") == swap


def test_lock_in_knows_a_training_that_leads():
    result = analysis.compare(sim.simulate("routines", 40), ["moves"], ["welch"])
    question = result.questions["lock_in"]
    assert question.group_notes == {"red": "trained on 422", "blue": "trained on 442"}
    assert question.verdicts.set_index("measure").loc["use_422", ["verdict", "higher"]].tolist() == ["differs", "red"]


def test_figures_and_words_follow_the_rules():
    log = sim.simulate(by_phase({}, {"goal": "2C", "open": True}, hands=12))
    result = analysis.compare(log, ["moves"], ["welch"])
    assert "goal = 2H or 2C by hand" in result.methods
    assert "pool 2 sets of rules" in " ".join(result.warnings)
    assert analysis.figures.hand_strip(log, "red-001", 13).get_title("left") == "With goal 2C, open cards"
    assert np.isclose(*result.hands.query("phase == 'p1'")[["par", "optimal"]].to_numpy().T).all()


@pytest.mark.parametrize("header", ["RULE_OPEN", "Rule Open", "rule.open", "ruleOpen"])
def test_a_rules_column_is_found_in_any_spelling(header):
    """A log with open cards replays under the standard rules too, so only `par` would show that it was missed."""
    log = sim.simulate(by_phase({"open": True})).rename(columns={"rule_open": header}).assign(Rules="none")
    hands = analysis.hands(loaded := analysis.load(log))
    assert hands["par"].tolist() == hands["optimal"].tolist()
    assert [name for name in loaded if "rule" in name.lower()] == ["rule_open", "Rules"]
