"""What the routine player shows: each with its routines, and not without them."""

from functools import cache

import numpy as np
import pytest

import analysis
import sim
from tests.helpers import design


@cache
def hands_of(name, habit):
    changes = {"population.habit": habit, "phases.test.same_for_all": False, "dropout": 0.0}
    hands = analysis.hands(sim.simulate(sim.load_design(name).changed(changes), 300))
    return hands.merge(sim.solve()[["deal", "leads"]], how="left").assign(pace=hands["seconds"] / hands["moves"])


def cost_of_other_training(habit, column):
    """On each kind of test deal: the group that was trained on the other kind, less the one trained on this."""
    means = hands_of("routines", habit).query("phase == 'test'").groupby(["leads", "group"])[column].mean()
    return np.mean([means["422", "blue"] - means["422", "red"], means["442", "red"] - means["442", "blue"]])


@pytest.mark.parametrize(("column", "least"), [("pace", 0.15), ("moves", 0.2)])
def test_play_is_quicker_and_shorter_on_trained_deals(column, least):
    assert cost_of_other_training(2.5, column) > least > abs(cost_of_other_training(0, column))


def test_more_habit_costs_moves():
    means = [hands_of("routines", habit).query("phase == 'test'")["moves"].mean() for habit in (0, 2.5, 10)]
    assert (np.diff(means) > 0.2).all()


def test_a_change_of_rules_brings_a_burst_of_violations_that_fades():
    def around_the_change(habit):
        by_hand = hands_of("transfer", habit).groupby("hand")["violations"].mean()
        return [by_hand.loc[first : first + 1].mean() for first in (19, 21, 29)]

    before, burst, later = around_the_change(2.5)
    assert burst > 1.2 * later > 1.5 * before
    assert around_the_change(0)[1] < burst / 3


def test_each_turn_opens_with_one_peek_unless_the_cards_are_open():
    phases = [{"name": "hidden", "hands": 9}, {"name": "open", "hands": 3, "rules": {"open": True}}]
    log = sim.simulate(design(format=2, phases=phases), 20)
    hidden = log[log["phase"] == "hidden"]
    after_a_move = (hidden["legal"] & (hidden["action"] != "peek")).shift(fill_value=True)
    assert ((hidden["action"] == "peek") == after_a_move).all()
    assert "peek" not in set(log["action"][log["phase"] == "open"])


@pytest.mark.parametrize(("pause", "low", "high"), [(0, 0.9, 1.2), (1, 1.5, 2.1)])
def test_the_first_move_waits_for_the_pause(pause, low, high):
    log = sim.simulate(design(format=2, population={"pause": pause}), 100)
    first, later = (
        log["rt_ms"][rows & (log["action"] != "peek")].mean() for rows in (log["step"] == 2, log["step"] > 3)
    )
    assert low < first / later < high
