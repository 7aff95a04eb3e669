"""A player of one's own in the simulator, `power`, `choose_deals`, `strategies` and `fit`."""

import math
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

import analysis
import sim
from analysis.loading.provenance import read_clean
from analysis.planning.fitting import checks
from analysis.planning.fitting.models import MODELS, Play
from analysis.planning.fitting.rivals import rivals_of
from benchmarks.rivals import Grabber
from tests.helpers import design, refusal

STUDY = design(phases=[{"name": "test", "hands": 9}], max_moves=15)
PLAN = {"measures": ["moves"], "primary": ["moves"]}


def answering(answer):
    class Odd:
        def probabilities(self, view):
            return answer(view)

    return Odd


def play_of(log):
    return Play.of(read_clean(log).coded_actions())


class Repeater:
    """It remembers its last action, through all of its hands."""

    def __init__(self):
        self.last = "up"

    def probabilities(self, view):
        chances = dict.fromkeys(["up", "down_color", "down_number", "target", "pass", "direct", "peek"], 0.1)
        chances[self.last] = 0.4
        return chances

    def observe(self, view, action):
        self.last = action


def test_actions_come_as_often_as_their_chances_say():
    log = sim.simulate(STUDY, 30, player=answering(lambda view: {"pass": 0.7, "up": 0.2, "direct": 0.1}))
    assert log["action"].value_counts(normalize=True).to_dict() == pytest.approx(
        {"pass": 0.7, "up": 0.2, "direct": 0.1}, abs=0.015
    )


@pytest.mark.parametrize("players", [1, 2])
def test_its_times_are_logged_and_change_no_action(players):
    class Timed(Grabber):
        def milliseconds(self, view, action, rng):
            return 100 + rng.random() if action == "pass" else 900

    timed, untimed = (sim.simulate(STUDY | {"players": players}, player=one) for one in (Timed, Grabber))
    assert timed["action"].equals(untimed["action"])
    assert (timed["rt_ms"] < 101).equals(timed["action"] == "pass")


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (lambda view: {"up": 0.5, "pass": 0.4}, "sum to 0.9"),
        (lambda view: {"up": 1.5, "pass": -0.5}, "The chance of 'pass' is -0.5"),
        (lambda view: {"up": math.nan}, "The chance of 'up' is nan"),
        (lambda view: {"pas": 1}, "Did you mean 'pass'?"),
        (lambda view: [0.5, 0.5], "Return a dictionary"),
        (lambda view: 1 / 0, "Odd.probabilities raised ZeroDivisionError: division by zero (test_own_players.py, line"),
    ],
)
def test_a_bad_answer_is_named_wherever_the_player_is_used(answer, words):
    player, log = answering(answer), sim.simulate(STUDY)
    assert words in refusal(sim.simulate, STUDY, player=player)
    assert words in refusal(analysis.strategies, log, ["optimal", player])
    assert words in refusal(analysis.fit, log, rivals=[player])
    assert refusal(analysis.power, STUDY, 4, 2, player=player).startswith("Odd.probabilities")


def test_a_late_fault_stops_a_sweep_and_is_no_study_without_a_verdict():
    made = []

    class Tiring(Grabber):
        def __init__(self):
            made.append(self)
            super().__init__(3.0 if len(made) < 20 else None)

    assert "raised TypeError" in refusal(analysis.power, STUDY | {"dropout": 0.01}, 4, 5, player=Tiring)


def test_what_is_no_player(tmp_path):
    assert "without brackets" in refusal(sim.simulate, STUDY, player=Grabber())
    assert "cannot play" in refusal(sim.simulate, STUDY, player=dict)
    assert "unknown player" in refusal(sim.load_design, STUDY | {"player": "benchmarks.rivals.Grabber"})
    assert "checkpoints=" in refusal(analysis.power, STUDY, player=Grabber, checkpoints=tmp_path)
    assert "would do nothing" in refusal(analysis.power, pilot=sim.simulate(STUDY), effect=1, player=Grabber)


def test_power_is_of_the_given_players_and_its_null_has_one_of_them(few_large_cohorts):
    players = {"red": partial(Grabber, pull=0.5), "blue": "human"}
    found = analysis.power(STUDY, 6, 12, plan=PLAN, player=players)
    row = found.table.iloc[0]
    assert (row["power"], row["truth"] > 2, row["false_positive_rate"] < 0.3) == (1, True, True)
    assert "Grabber(pull=0.5) in red" in found.paragraph
    assert "no effect" not in " ".join(found.warnings)


def test_workers_get_a_class_that_no_module_holds():
    class Local(Grabber):
        pass

    one, two = (analysis.power(STUDY, 4, 6, player={"red": Local}, workers=count).table for count in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_an_effect_is_added_to_the_spread_of_the_given_player():
    study = STUDY | {"max_moves": 1000}
    with patch("analysis.planning.smallest_effect.HANDS_FOR_A_SPREAD", 0):
        found = analysis.power(study, 10, 5, effect=1, player=Grabber)
    people = analysis.hands(sim.simulate(study, 100, player=Grabber)).groupby("participant")["moves"].mean()
    assert found.settings["spreads"][0]["sd"] == pytest.approx(people.std(), rel=0.02)
    assert "Grabber in red and blue" in repr(found)


def test_deals_are_chosen_for_the_given_players():
    players = {"red": "route_422", "blue": partial(Grabber, pull=0.0)}
    chosen = analysis.choose_deals(STUDY | {"max_moves": 1000}, 2, effort=0.01, player=players)
    assert chosen.gain["power"][0] > 0.5  # the design's own groups are alike
    assert "Grabber(pull=0.0) in blue" in chosen.design.description


def test_as_a_strategy_it_is_told_from_random_play():
    log = sim.simulate(STUDY, 8, player={"red": Grabber, "blue": "random"})
    shares = analysis.strategies(log, ["optimal", "random", Grabber]).shares
    assert shares.query("share > 0.8")["strategy"].tolist() == ["Grabber", "random"]


def test_as_a_strategy_it_cannot_stand_alone_or_go_into_an_archive(tmp_path):
    log = sim.simulate(STUDY, 4, player=Grabber)
    assert "Give at least one more" in refusal(analysis.strategies, log, Grabber)
    found = analysis.strategies(log, ["optimal", Grabber])
    assert "'Grabber' is a Python class" in refusal(found.save, tmp_path, archive=True)


def test_a_rivals_held_out_score_is_the_sum_of_its_log_chances():
    log = sim.simulate(STUDY, 2, player=Repeater)
    (rival,) = rivals_of([Repeater], play_of(log))
    last = log.groupby("participant")["action"].shift(fill_value="up")
    chances = np.where(log["action"] == last, 0.4, 0.1) / np.where(last == "peek", 0.6, 0.9)
    held_out = pd.Series(np.log(chances))[(log["hand"] > 6) & (log["action"] != "peek")]
    expected = held_out.groupby(log["participant"], sort=False).sum()
    np.testing.assert_allclose(rival.fitted(1, hold_out=True).held_out, expected)


def test_a_rival_is_shown_what_the_simulator_showed():
    views = []

    class Watching(Grabber):
        parameters, has_memory = {}, True

        def probabilities(self, view):
            views.append(view)
            return super().probabilities(view)

    phases = [{"name": "a", "hands": 3}, {"name": "b", "hands": 3, "rules": {"swap": True}}]
    play = play_of(sim.simulate(design(phases=phases), 2, player=Watching))
    simulated = views.copy()
    views.clear()
    rivals_of([Watching], play)[0].fitted(1)
    assert views == simulated


def test_a_rival_without_memory_gets_the_same_scores():
    remembering = type("Remembering", (Grabber,), {"has_memory": True})
    rivals = rivals_of([partial(one, pull=2.0) for one in (Grabber, remembering)], play_of(sim.simulate(STUDY)))
    np.testing.assert_array_equal(*(rival.fitted(1, hold_out=True).held_out for rival in rivals))


def test_a_false_promise_of_no_memory_is_refused():
    class Tiring(Grabber):
        def probabilities(self, view):
            return Grabber(self.pull / view.hand).probabilities(view)

    assert "gave two different answers" in refusal(analysis.fit, sim.simulate(STUDY), rivals=[Tiring])


def test_a_range_that_is_too_narrow_is_told_of(rough_fits):
    narrow = type("Narrow", (Grabber,), {"parameters": {"pull": (0.0, 2.0)}})
    with patch.object(checks, "MODELS", {"habit": MODELS["habit"]}):
        fit = analysis.fit(sim.simulate(STUDY, 5, player=partial(Grabber, pull=3.0)), rivals=[narrow, Grabber])
    (warning,) = [one for one in fit.warnings if "an end of its range" in one]
    assert "Narrow's parameter pull" in warning


def test_recovery_both_ways(rough_fits, tmp_path):
    with patch.object(checks, "MODELS", {"habit": MODELS["habit"]}):
        own = analysis.fit(sim.simulate(STUDY, 5, player=partial(Grabber, pull=2.0)), rivals=[Grabber])
        play = play_of(sim.simulate(STUDY, 5))
        ours = checks.compare_models(play, 1, rivals_of([Grabber], play))
    assert own.models.query("preferred")["model"].tolist() == ["Grabber"]
    assert ours.query("preferred")["model"].tolist() == ["habit"]
    assert own.rival_populations["median"].tolist() == pytest.approx([2, 2], abs=0.3)
    assert any("Grabber is preferred" in warning for warning in own.warnings)
    assert len(pd.read_csv(own.save(tmp_path) / "rival_parameters.csv")) == 10


def test_rivals_that_cannot_be_fitted():
    log = sim.simulate(design(population={"slips": 0.9}))
    lawful = answering(lambda view: dict.fromkeys(view.legal, 1 / len(view.legal)))
    message = refusal(analysis.fit, log, rivals=[lawful])
    assert "Odd gives no chance to the forbidden action" in message
    assert "participant 'red-001'" in message
    acting = type("Acting", (), {"act": lambda self, view, rng: "up"})
    assert "Give it a method probabilities" in refusal(analysis.fit, log, rivals=[acting])
    assert "lowest and" in refusal(analysis.fit, log, rivals=[type("Bad", (Grabber,), {"parameters": {"pull": 1}})])
    misspelt = type("Bad", (Grabber,), {"parameters": {"pul": (0, 1)}})
    assert "Bad(pul=0.5) raised TypeError" in refusal(analysis.fit, log, rivals=[misspelt])
    assert "Two models" in refusal(analysis.fit, log, rivals={"habit": Grabber})
