"""Limits on time, and the traits of haste."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
import sim
from sim.simulation import stream
from tests.helpers import design, refusal, ttt

TWO_PHASES = [{"name": "training", "hands": 3}, {"name": "test", "hands": 5}]


class Steady:
    def probabilities(self, view):
        return dict.fromkeys(view.legal, 1 / len(view.legal))

    def milliseconds(self, view, action, rng):
        return 1000


def elapsed(log):
    return log.groupby(["pair" if "pair" in log else "participant", "hand"])["rt_ms"].cumsum()


def with_actions(log):
    return log.dropna(subset="action").astype({"step": int, "legal": bool}).reset_index(drop=True)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    player=st.sampled_from(["human", "routine", Steady]),
    players=st.sampled_from([1, 2]),
    seconds=st.floats(1, 20),
    seed=st.integers(0, 1000),
)
def test_a_first_hand_is_the_unlimited_one_up_to_the_limit(player, players, seconds, seed):
    keys = design(players=players, phases=[{"name": "test", "hands": 1}], participants=20, population={"drift": 0.3})
    free = sim.simulate(keys, seed=seed, player=player)
    limited = sim.simulate(keys | {"hand_seconds": seconds}, seed=seed, player=player)
    in_time = free[elapsed(free) < 1000 * seconds].reset_index(drop=True)
    pd.testing.assert_frame_equal(with_actions(limited), in_time, check_dtype=False)
    owner = "pair" if players == 2 else "participant"
    assert set(limited[owner]) == set(free[owner])


@pytest.mark.parametrize(
    ("keys", "limited"),
    [
        ({"hand_seconds": 4}, {"red training", "red test", "blue training", "blue test"}),
        ({"web": {"hand_seconds": 4}}, {"red training", "red test", "blue training", "blue test"}),
        ({"groups": {"red": {"hand_seconds": 4}, "blue": {}}}, {"red training", "red test"}),
        ({"hand_seconds": 4, "groups": {"red": {"hand_seconds": 900}, "blue": {}}}, {"blue training", "blue test"}),
        ({"groups": {}, "factors": {"time": {"red": {"hand_seconds": 4}, "blue": {}}}}, {"red training", "red test"}),
        ({"phases": [TWO_PHASES[0], TWO_PHASES[1] | {"hand_seconds": 4}]}, {"red test", "blue test"}),
        ({"groups": {"red": {"phases": {"test": {"hand_seconds": 4}}}, "blue": {}}}, {"red test"}),
    ],
)
def test_a_limit_holds_wherever_it_is_written(keys, limited):
    log = sim.simulate(design(phases=TWO_PHASES) | keys)
    longest = elapsed(log).groupby(log["group"] + " " + log["phase"]).max()
    assert set(longest.index[longest < 4000]) == limited
    assert not sim.load_design(design(phases=TWO_PHASES) | keys).without_limits().limits_hands


def test_limits_that_contradict_each_other_are_refused():
    keys = design(groups={"red": {"hand_seconds": 10}}, phases=[{"name": "test", "hands": 2, "hand_seconds": 20}])
    assert "phases.test.hand_seconds in [groups.red]" in refusal(sim.load_design, keys)
    keys["groups"]["red"]["phases"] = {"test": {"hand_seconds": 15}}
    assert sim.load_design(keys).stages("red")[0].hand_seconds == 15
    assert "Remove one" in refusal(sim.load_design, design(hand_seconds=5, web={"hand_seconds": 6}))


@pytest.mark.parametrize("players", [1, 2])
def test_a_player_without_times_is_refused_only_where_there_is_a_limit(players):
    keys = design(players=players, groups={"red": {"hand_seconds": 10}, "blue": {}})
    assert "the player optimal has no times" in refusal(sim.simulate, keys, player="optimal")
    assert sim.simulate(keys, player={"blue": "optimal"}).query("group == 'blue'")["rt_ms"].isna().all()


@pytest.mark.parametrize("player", ["human", "routine"])
@pytest.mark.parametrize("players", [1, 2])
def test_a_hand_without_an_action_says_nothing_of_the_next(player, players):
    keys = design(players=players, hand_seconds=1, population={"pace": {"median": 900, "spread": 0}, "practice": 0})
    if (player, players) == ("routine", 1):
        keys["population"]["pace"]["median"] = 3300  # its first action is a short peek
    log = sim.simulate(keys, 400, player=player)
    is_empty = (
        log["action"].isna().groupby([log["pair" if players == 2 else "participant"], log["hand"]]).any().unstack()
    )
    assert 0.2 < is_empty[1].mean() < 0.9
    assert abs(is_empty[1].corr(is_empty[2])) < 0.15


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_hand_without_an_action_is_saved_and_read_as_unfinished(tmp_path, suffix):
    study = sim.load_design(design(groups={"red": {}, "blue": {"hand_seconds": 3}}))
    empty = sim.simulate(study)["action"].isna().sum()
    sim.save(stream(study, 1), tmp_path / f"log.{suffix}")
    assert empty > 1
    log = analysis.load(tmp_path / f"log.{suffix}")
    assert log["action"].isna().sum() == empty
    assert len(analysis.actions(log)) == len(log) - empty
    hands = analysis.hands(log)
    assert len(hands) == 48
    idle = hands.merge(log.loc[log["action"].isna(), ["participant", "hand"]])
    assert idle[["solved", "moves", "peeks"]].to_numpy().tolist() == [[False, 0, 0]] * empty


@pytest.mark.parametrize("players", [1, 2])
def test_those_who_are_too_slow_for_a_first_action_have_not_left(players):
    study = design(groups={"red": {}, "blue": {"hand_seconds": 2}}, players=players, participants=12)
    log = sim.simulate(study)
    assert log["action"].isna().sum() > 10
    result = analysis.compare(log, ["completion"])
    assert not result.attrition["stopped"].any()
    without_source = analysis.hands(log.drop(columns="source"))
    assert without_source["solved"].tolist() == analysis.hands(log)["solved"].tolist()
    solved = analysis.hands(log).groupby("group")["solved"].mean()
    verdict = result.verdicts.query("measure == 'completion'").iloc[0]
    assert [verdict["mean_a"], verdict["mean_b"]] == pytest.approx([solved["red"], solved["blue"]])


@pytest.mark.parametrize("players", [1, 2])
def test_the_limit_of_the_whole_study(players):
    """Each hand here lasts until its limit of 2.5 s, so 9 s end the fourth after one action."""
    deals = [sim.solve().query("optimal == 5")["deal"].iloc[0]] * 6
    keys = design(
        players=players, hand_seconds=2.5, web={"study_minutes": 0.15}, phases=[{"name": "a", "deals": deals}]
    )
    log = sim.simulate(keys, player=Steady)
    rows = log.groupby(["pair" if players == 2 else "participant", "hand"]).size().unstack()
    assert rows.drop_duplicates().to_numpy().tolist() == [[2, 2, 2, 1]]


def test_the_study_ends_for_those_who_are_slow():
    free = sim.simulate(design(dropout=0.05), 30)
    limited = sim.simulate(design(dropout=0.05, web={"study_minutes": 1}), 30)
    in_time = free[free.groupby("participant")["rt_ms"].cumsum() < 60_000].reset_index(drop=True)
    assert len(in_time) < len(free)
    pd.testing.assert_frame_equal(with_actions(limited), in_time)


def test_keys_that_no_simulated_player_meets_are_named(tmp_path):
    assert "web.quiz_attempts" in ttt("simulate", "paid", "--participants", 1, "--out", tmp_path / "log.csv")


@pytest.mark.parametrize("player", ["human", "routine"])
@pytest.mark.parametrize("players", [1, 2])
class TestHaste:
    def log(self, player, players, size=60, hand_seconds=None, **population):
        keys = design(players=players, phases=[{"name": "test", "hands": 20}], population=population)
        return sim.simulate(keys | {"hand_seconds": hand_seconds}, size, player=player)

    def hand(self, log):
        return [log["pair" if "pair" in log else "participant"], log["hand"]]

    def test_the_pause_and_the_caution_stretch_just_their_own_times(self, player, players):
        plain, slow = (
            self.log(player, players, slips=0.5),
            self.log(player, players, slips=0.5, first_pause=2, caution=1),
        )
        assert plain["action"].equals(slow["action"])
        is_attempt = plain["action"] != "peek"
        is_first = is_attempt & (is_attempt.groupby(self.hand(plain)).cumsum() == 1)
        was_refused = (~plain["legal"]).groupby(self.hand(plain)).shift(fill_value=False)
        assert was_refused.sum() > 100
        np.testing.assert_allclose(
            slow["rt_ms"], plain["rt_ms"] * np.select([is_first, was_refused], [3, 2], 1), atol=3
        )

    def test_drift_is_slow_and_as_large_as_it_says(self, player, players):
        plain, drifting = self.log(player, players, 200), self.log(player, players, 200, drift=0.3)
        levels = np.log(drifting["rt_ms"] / plain["rt_ms"]).groupby([plain["participant"], plain["hand"]]).mean()
        assert levels.std() == pytest.approx(0.3, abs=0.02)
        assert levels.corr(levels.groupby("participant").shift()) == pytest.approx(0.8, abs=0.04)

    def test_a_quarter_of_the_time_is_a_quarter_of_the_search(self, player, players):
        quick = {"pace": {"median": 500, "spread": 0}}
        hasty, shallow = self.log(player, players, haste=1, **quick), self.log(player, players, planning=1.3, **quick)
        assert hasty["action"].equals(shallow["action"])
        assert not hasty["action"].equals(self.log(player, players, **quick)["action"])

    def test_someone_who_hurries_fits_their_pace_to_the_limit(self, player, players):
        hurried = self.log(player, players, hand_seconds=8, hurry=1, pace={"median": 2000, "spread": 0})
        quick = self.log(player, players, hand_seconds=8, pace={"median": 1000, "spread": 0})
        pd.testing.assert_frame_equal(hurried, quick)
