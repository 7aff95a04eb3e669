"""The contract that every player keeps, and what is special to each."""

import numpy as np
import pandas as pd
import pytest

import analysis
import sim
from benchmarks.rivals import Grabber
from sim.support import streams
from sim.target_the_two.design import TargetTheTwoDesign
from sim.target_the_two.game.rules import ACTIONS, LAYOUTS, STANDARD, Rules
from sim.target_the_two.game.tables import tables
from sim.target_the_two.players import human, routine
from sim.target_the_two.players.traits import IMPRINT, PEEKS, TRAITS
from sim.target_the_two.playing import play_in_kernel
from tests import naive
from tests.helpers import design, refusal


class Eager:
    """A user's own player, which uses all that it is shown."""

    def act(self, view, rng):
        if "target" in view.legal and view.card in ("2H", "2C"):
            return "target"
        wanted = [place for place in view.legal if view.known.get(place) in ("2H", "2C") and place != "target"]
        return wanted[0] if wanted and rng.random() < 0.8 else ACTIONS[rng.integers(len(ACTIONS))]


PLAYERS = [*TargetTheTwoDesign.PLAYERS, Eager, Grabber]


def listed(deals, **keys):
    return design(phases=[{"name": "test", "deals": list(deals)}], **keys)


@pytest.mark.parametrize("player", PLAYERS)
class TestContract:
    def test_the_log_replays_and_repeats(self, player):
        log = sim.simulate(design(max_moves=12), seed=5, player=player)
        pd.testing.assert_frame_equal(log, sim.simulate(design(max_moves=12), seed=5, player=player))
        pd.testing.assert_frame_equal(analysis.load(log), log)
        assert set(log["source"]) == {"synthetic"}
        for _, rows in log.groupby(["participant", "hand"]):
            played, solved = naive.target_the_two(rows["deal"].iloc[0], rows["action"])
            assert [row[:2] for row in played] == list(zip(rows["position"], rows["legal"]))
            moves = (rows["legal"] & (rows["action"] != "peek")).sum()
            assert moves == 12 or (solved and moves < 12)

    def test_no_unseen_card_is_used(self, player):
        """With the same random stream, two deals are played alike for as long as they have looked alike."""
        compared = 0
        for deal in STANDARD.deals[::75]:
            cards = deal.split()
            for first, second in ((3, 5), (2, 3), (2, 5)):
                twin = list(cards)
                twin[first], twin[second] = twin[second], twin[first]
                logs = [sim.simulate(listed([own]), seed=3, player=player) for own in (deal, " ".join(twin))]
                for (_, one), (_, other) in zip(*(log.groupby("participant") for log in logs)):
                    views = [naive.target_the_two(rows["deal"].iloc[0], rows["action"])[0] for rows in (one, other)]
                    for step, (seen, seen_too) in enumerate(zip(*views)):
                        if seen[3] != seen_too[3]:
                            break
                        assert one["action"].iloc[step] == other["action"].iloc[step]
                        compared += 1
        assert compared > 200

    def test_more_participants_leave_the_earlier_ones(self, player):
        few, many = (sim.simulate(design(), size, player=player) for size in (2, 5))
        pd.testing.assert_frame_equal(few, many[many["participant"].isin(few["participant"])].reset_index(drop=True))


def test_optimal_has_no_regret_and_makes_par():
    hands = analysis.hands(sim.simulate(listed(STANDARD.deals), player="optimal"))
    assert hands["regret"].max() == 0
    assert hands["moves"].mean() == pytest.approx(121 / 30, abs=0.03)


def test_regret_is_on_average_the_moves_over_par():
    hands = analysis.hands(sim.simulate(listed(STANDARD.deals, max_moves=1000), 20))
    assert hands["regret"].mean() > 0.3
    assert hands["regret"].mean() == pytest.approx((hands["moves"] - hands["par"]).mean(), abs=0.02)


@pytest.mark.parametrize("route", ["422", "442"])
def test_fixed_route_players_keep_it(route):
    hands = analysis.hands(sim.simulate(listed(STANDARD.deals), 1, player=f"route_{route}"))
    assert hands["route"].value_counts().to_dict() == {route: 2 * 240}


def test_a_bad_action_is_named():
    class Confused:
        def act(self, view, rng):
            return "targit"

    assert "Confused.act returned 'targit'. Did you mean 'target'?" in refusal(sim.simulate, design(), player=Confused)


def test_a_player_who_never_moves_is_stopped():
    class Staring:
        def act(self, view, rng):
            return "peek"

    assert analysis.hands(sim.simulate(design(max_moves=2), player=Staring))["peeks"].unique().tolist() == [20]


@pytest.mark.parametrize("player", ["human", "routine"])
def test_the_likelihood_is_the_frequency_of_simulated_play(player):
    """Over two hands, the second under other rules, so that habit, memory, slips and practice all count."""
    people, traits = 300_000, np.array([float(trait.median) for trait in TRAITS.values()])
    traits[[PEEKS, IMPRINT]] = 0, 0.9
    game, kernels = tables(STANDARD, Rules(swap=True)), {"human": human, "routine": routine}[player]
    starts = game.start[game.opening[[0, 1], [LAYOUTS.index("2C 3C 2H 4H 3H 4C"), LAYOUTS.index("2C 3C 3H 2H 4H 4C")]]]
    cohort = np.tile(traits, (people, 1, 1)), np.zeros((people, 2), int), np.tile(starts, (people, 1))
    lengths, nodes, actions, _ = play_in_kernel(player, game, *cohort, streams.stream_keys(range(people), 1), 4, 60)
    bounds = np.append(0, lengths.cumsum())
    plays = pd.Series([actions[first:last].tobytes() for first, last in zip(bounds[::2], bounds[2::2])])
    errors = []
    for play, count in plays.value_counts().head(40).items():
        person = (plays == play).idxmax()
        own = bounds[2 * person : 2 * person + 3]
        expected = people * np.exp(
            kernels.log_likelihood(kernels.model(*game.variants), traits, own, nodes, actions, np.empty(2))
        )
        errors.append((count - expected) / np.sqrt(expected))
    assert np.abs(errors).max() < 4
    assert np.std(errors) < 1.4


def test_the_generator_is_splitmix64():
    published = [6457827717110365317, 3203168211198807973, 9817491932198370423]  # for the seed 1234567
    assert streams.uniforms(np.array([1234567], np.uint64), 3)[0].tolist() == [(x >> 11) / 2**53 for x in published]
