from fractions import Fraction
from itertools import pairwise

import pandas as pd
import pytest

import analysis
import sim
from sim.target_the_two.game.rules import PLACES, STANDARD

EVERY_DEAL = [" ".join(board) for board in STANDARD.boards]


def design(deals, **keys):
    return sim.load_design({"players": 2, "groups": {"red": {}}, "phases": [{"name": "test", "deals": deals}], **keys})


def test_the_perfect_pair_needs_the_solitaires_par():
    hands = analysis.hands(sim.simulate(design(EVERY_DEAL), 2, player="optimal"))
    assert (len(hands), hands["solved"].all(), hands["regret"].abs().max()) == (600, True, pytest.approx(0, abs=1e-9))
    assert Fraction(int(hands["moves"].sum()), 600) == Fraction(121, 30)


def first_hands(deal, player):
    """By pair: each action, with all that its member had seen by then."""
    log, found = sim.simulate(design([deal]), 60, 3, player=player), {}
    for pair, rows in log.groupby("pair"):
        state, seen = STANDARD.opening(deal), {"color": [], "number": []}
        for action in rows["action"]:
            for place, own in seen.items():
                own.append((state.target, state.up, state.board[PLACES.index(place)]))
            found.setdefault(pair, []).append((action, tuple(seen[state.position])))
            state = STANDARD.step(state, action)
    return found


@pytest.mark.parametrize("player", ["human", "routine", "optimal", "route_422"])
def test_a_card_that_a_member_has_not_seen_never_changes_their_move(player):
    """The same people get two deals, in which a member's card has changed places with a covered one."""
    compared = 0
    for deal in EVERY_DEAL[5::75]:
        for place in (0, 2):
            cards = deal.split()
            cards[place], cards[5] = cards[5], cards[place]
            ours, theirs = first_hands(deal, player), first_hands(" ".join(cards), player)
            for pair, actions in ours.items():
                for (action, seen), (other, seen_too) in zip(actions, theirs[pair]):
                    assert action == other or seen != seen_too
                    compared += seen == seen_too
                    if action != other:
                        break
    assert compared > 300


def test_an_own_player_is_told_nothing_of_the_partners_card():
    views = []

    class Watcher:
        def act(self, view, rng):
            views.append(view)
            return "pass"

    sim.simulate(design(EVERY_DEAL[:20], max_moves=4), 2, player=Watcher)
    assert {(view.position, *(place for place, card in view.known.items() if card)) for view in views} == {
        ("color", "color", "target", "up"),
        ("number", "target", "number", "up"),
    }
    assert len({view.situation for view in views[0::4]}) == len({(v.card, v.target, v.up) for v in views[0::4]})


def test_members_alternate_keep_their_place_and_never_peek():
    log = sim.simulate("pairs", 6)
    assert "peek" not in set(log["action"])
    assert (log.groupby("participant")["position"].nunique() == 1).all()
    for _, movers in log[log["legal"]].groupby(["pair", "hand"])["participant"]:
        assert all(first != second for first, second in pairwise(movers))


def test_each_member_has_their_own_traits():
    log = sim.simulate(sim.load_design("pairs").changed({"population.pace": {"median": 1000, "spread": 1}}), 60)
    paces = log.groupby(["pair", "position"])["rt_ms"].median().unstack()
    assert abs(paces["color"].corr(paces["number"], method="spearman")) < 0.35


@pytest.mark.parametrize(("share", "new"), [(1, 8), (0.5, 4)])
def test_partners_change_between_phases(share, new):
    log = sim.simulate(sim.load_design("pairs").changed({"phases.test.new_partners": share}), 16).query(
        "group == 'red'"
    )
    before, after = (
        set(rows.groupby("pair")["participant"].agg(frozenset)) for _, rows in log.groupby("phase", sort=False)
    )
    assert (len(before), len(after), len(after - before)) == (8, 8, new)


def test_a_larger_cohort_begins_with_the_same_pairs():
    small, large = (sim.simulate("pairs", size) for size in (4, 10))
    pd.testing.assert_frame_equal(small, large[large["pair"].isin(small["pair"])].reset_index(drop=True))


def test_an_odd_number_is_refused():
    with pytest.raises(analysis.InputError, match="even number"):
        sim.simulate("pairs", 5)
