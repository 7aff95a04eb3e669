"""The known values come from an independent solver."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim.target_the_two.game import rules
from sim.target_the_two.game.rules import STANDARD, Rules
from sim.target_the_two.game.solutions import describe, solve
from sim.target_the_two.game.tables import SOLVED, tables
from tests import naive


@pytest.mark.parametrize(("first", "counts"), [("color", [48, 36, 192, 228, 96]), ("number", [24, 60, 120, 324, 72])])
def test_deals_by_optimal(first, counts):
    assert solve(first=first)["optimal"].value_counts().sort_index().tolist() == counts


def test_par():
    table = solve()
    assert table["par"].mean() == pytest.approx(Fraction(121, 30))
    expected = {"3H": 3.4, "4H": 3.4, "2C": 4.0, "3C": 281 / 60, "4C": 281 / 60}
    assert table.groupby("target")["par"].mean().to_dict() == pytest.approx(expected)


def test_route_lengths():
    table = solve().dropna(subset="favours")
    assert Counter(zip(table["length_422"], table["length_442"])) == {(2, 5): 12, (4, 3): 48, (4, 5): 132, (6, 5): 48}
    assert table["favours"].value_counts().to_dict() == {"422": 144, "442": 96}


def test_reachable_states():
    game = tables(STANDARD)
    reached = set(game.start)
    while more := set(game.next_node[list(reached)].ravel()) - reached - {SOLVED}:
        reached |= more
    assert (len(reached), len(set(game.knowledge[list(reached)]))) == (5400, 3100)


def test_every_best_line_solves_its_deal_in_optimal_moves():
    for row in solve().itertuples():
        rows, solved = naive.target_the_two(row.deal, row.best_line.split())
        assert solved
        assert [allowed for _, allowed, *_ in rows] == [True] * row.optimal


@given(st.sampled_from(STANDARD.deals), st.lists(st.sampled_from(rules.ACTIONS), max_size=30), st.sampled_from([0, 1]))
def test_tables_agree_with_naive_play(deal, actions, first):
    game = tables(rules.Rules(first=rules.POSITIONS[first]))
    rows, solved = naive.target_the_two(deal, actions, rules.POSITIONS[first])
    node = game.start[game.opening_of(deal)]
    for action, (place, allowed, board, seen) in zip(actions, rows):
        assert game.states[node] == (board, place)
        assert game.knowledges[game.knowledge[node]].cards == (board if seen.count(None) == 1 else seen)
        assert (game.violation[node, rules.ACTIONS.index(action)] == 0) == allowed
        node = game.next_node[node, rules.ACTIONS.index(action)]
    assert (node == SOLVED) == solved


def test_hidden_cards_never_help():
    game = tables(STANDARD)
    open_mean = np.bincount(game.knowledge, game.open_cost.min(axis=1)) / np.bincount(game.knowledge)
    assert (game.cost.min(axis=1) >= open_mean).all()


def test_description_has_the_board_and_both_routes():
    text = describe("4♥ 3♣ 4♣ 3♥ 2♥ 2♣", Rules())
    assert "│ 4♥ │" in text
    assert "Route 422 (favoured), 4 moves" in text
    assert "Route 442, 5 moves" in text


def test_the_chance_that_a_perfect_player_takes_422():
    chances = tables(STANDARD).chance_422[tables(STANDARD).two_routes]
    assert Counter((6 * chances).round(9)) == {0: 80, 2: 16, 3: 24, 4: 16, 6: 104}


@pytest.mark.parametrize("goal", ["2C", "4H"])
def test_another_goal_has_the_same_values_by_symmetry(goal):
    game = tables(rules.Rules(goal=goal))
    assert all(deal.split()[1] != goal for deal in game.variants[0].deals)
    assert Counter(game.optimal) == {1: 48, 2: 36, 3: 192, 4: 228, 5: 96}
    assert (game.par.mean(), np.nanmean(game.chance_422)) == pytest.approx((121 / 30, 11 / 20))


def test_swapped_conditions_are_as_if_number_moved_first():
    game = tables(rules.Rules(swap=True))
    assert Counter(game.optimal) == {1: 24, 2: 60, 3: 120, 4: 324, 5: 72}
    assert np.nanmean(game.chance_422) == pytest.approx(np.nanmean(tables(rules.Rules(first="number")).chance_422))


def test_with_open_cards_par_is_optimal():
    assert tables(rules.Rules(open=True)).par.tolist() == tables(STANDARD).optimal.tolist()
