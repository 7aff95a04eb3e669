from itertools import combinations

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import analysis
import sim
from sim.patterns import notation, rules
from sim.patterns.design import Rules
from sim.patterns.traits import PLAYERS
from sim.patterns.yardstick import HOMES, distances, fewest_swaps
from tests import naive

OUTCOMES = (*rules.MOVES, *notation.VIOLATIONS)
PAIRS = list(combinations(range(12), 2))
SETTINGS = st.fixed_dictionaries(
    {
        "repeat": st.sampled_from(rules.REPEAT_READINGS),
        "opening_moves": st.integers(1, 2),
        **dict.fromkeys(["chips", "pool"], st.integers(0, 5)),
        "stake": st.integers(1, 4),
    }
)


def swapped(grid, here, there):
    grid = grid.copy()
    grid[[here, there]] = grid[[there, here]]
    return grid


@st.composite
def nearly_won(draw):
    grid = rules.GOALS[draw(st.integers(0, 1151))]
    for pair in draw(st.lists(st.sampled_from(PAIRS), min_size=1, max_size=6)):
        grid = swapped(grid, *pair)
    return grid


def test_the_winning_grids():
    assert len({tuple(goal) for goal in rules.GOALS}) == 1152
    assert all(naive.has_won(goal.tolist()) for goal in rules.GOALS)


@given(nearly_won(), nearly_won(), SETTINGS, st.integers(0, 10**6))
def test_play_agrees_with_the_naive_game_and_keeps_its_invariants(first, second, settings, seed):
    assume(rules.starter(first, second) != rules.NOBODY)
    array, rng = Rules(**settings).as_array(), np.random.default_rng(seed)
    state, other = rules.new_hand(first, second, array), naive.Patterns([first.tolist(), second.tolist()], **settings)
    for _ in range(25):
        me = state[rules.TURN]
        own, theirs = other.grids[me], rules.grid_of(state, 1 - me).copy()
        outcomes = [OUTCOMES[rules.judge(state, array, *pair)] for pair in PAIRS]
        assert me == other.turn
        assert outcomes == [other.judge(own[here], own[there])[0] for here, there in PAIRS]
        assert set(outcomes) & set(rules.MOVES), "a legal move always exists"
        here, there = PAIRS[rng.integers(66)]
        assert OUTCOMES[rules.attempt(state, array, here, there)] == other.attempt(own[here], own[there])
        assert state[rules.CHIPS : rules.POOL + 1].tolist() == [*other.chips, other.pool]
        assert state[rules.CHIPS : rules.POOL + 1].sum() == 2 * settings["chips"] + settings["pool"]
        assert state[rules.CHIPS : rules.POOL + 1].min() >= 0
        assert (rules.grid_of(state, 1 - me) == theirs).all()
        if other.finisher is not None:
            assert state[rules.FINISHER] == other.finisher
            break


def test_who_starts():
    grid = np.array([5, 9, 1, 7, 3, 12, 2, 8, 4, 11, 6, 10])
    assert rules.starter(grid, swapped(grid, 5, 11)) == 1  # 12 in the corner
    assert rules.starter(grid, swapped(grid, 4, 5)) == 0  # equal near rows: the far row decides from the right
    assert rules.starter(grid, grid) == rules.starter(grid, rules.GOALS[0]) == rules.NOBODY


def sorting_swaps(grid, goal):
    grid, count = list(grid), 0
    for at, card in enumerate(goal):
        if grid[at] != card:
            grid[grid.index(card)], grid[at], count = grid[at], card, count + 1
    return count


@given(st.permutations(range(1, 13)) | nearly_won())
def test_the_yardstick_is_exact(grid):
    grid, after = np.array(grid), np.empty((12, 12), np.int64)
    assert distances(grid, HOMES, after) == min(sorting_swaps(grid.tolist(), goal) for goal in rules.GOALS.tolist())
    assert [after[pair] for pair in PAIRS] == fewest_swaps(np.array([swapped(grid, *pair) for pair in PAIRS])).tolist()


def test_the_yardstick_of_random_grids():
    fewest = fewest_swaps(np.random.default_rng(1).permuted(np.tile(np.arange(1, 13), (1000, 1)), axis=1))
    assert fewest.mean() == pytest.approx(4.5, abs=0.1)
    assert fewest.max() == 6


def duel(red, blue, size=100):
    groups = {"red": {"player": red}, "blue": {"player": blue}}
    return analysis.hands(sim.simulate({"game": "patterns", "seating": "mixed", "groups": groups}, size))


def test_greedy_players_take_about_11_moves_between_them():
    hands = duel("greedy", "greedy", 300)
    assert hands["solved"].mean() > 0.98
    assert 2 * hands.query("solved")["moves"].mean() == pytest.approx(11, abs=1.5)


@pytest.mark.parametrize(("better", "worse"), [("lookahead", "greedy"), ("greedy", "human"), ("human", "random")])
def test_players_rank_as_expected(better, worse):
    wins = duel(better, worse, 40).groupby("group")["won"].sum()
    assert wins["red"] > 1.3 * wins["blue"]


@pytest.mark.parametrize("player", PLAYERS)
def test_only_the_human_player_attempts_forbidden_swaps(player):
    assert (duel(player, player, 10)["violations"].sum() > 0) == (player == "human")
