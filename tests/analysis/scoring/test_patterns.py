"""The replay of PATTERNS."""

import pandas as pd
import pytest

import analysis
import sim
from tests import naive
from tests.helpers import refusal

MIXED = sim.load_design("patterns").changed({"seating": "mixed"})


@pytest.mark.parametrize("rules", [{}, {"repeat": "turn", "opening_moves": 2, "chips": 1, "pool": 7, "stake": 2}])
def test_hands_agree_with_the_naive_game(rules):
    log = sim.simulate(sim.load_design("patterns").changed({"rules": rules, "population.focus": 2}), 12)
    hands = analysis.hands(log).set_index(["participant", "hand"])
    for (_, hand), rows in log.groupby(["table", "hand"]):
        seats = rows.drop_duplicates("participant")
        names, game = (
            seats["participant"].tolist(),
            naive.Patterns([map(int, d.split()) for d in seats["deal"]], **rules),
        )
        starter, kinds = game.turn, [[], []]
        for row in rows.itertuples():
            assert row.participant == names[game.turn]
            kinds[game.turn].append(game.attempt(*map(int, row.action.split("-"))))
        for seat, name in enumerate(names):
            points = game.chips[seat] * (game.finisher == seat)
            columns = ["line", "top", "neighbor", "violations_unrelated", "violations_chips", "violations_repeat"]
            expected = [kinds[seat].count(column.removeprefix("violations_")) for column in columns]
            assert hands.loc[(name, hand), [*columns, "started", "won", "points"]].tolist() == [
                *expected,
                seat == starter,
                points > 0,
                points,
            ]
    assert (
        hands["game_points"].xs(1, level="hand").tolist()
        == hands.groupby("participant", sort=False)["points"].sum().tolist()
    )


def test_a_move_out_of_turn_names_its_line(tmp_path):
    log = sim.simulate("patterns", 2, player="greedy").drop(columns="step")
    log.iloc[[0, 1, 3, 2, *range(4, len(log))]].to_csv(tmp_path / "log.csv", index=False)
    assert f"log.csv, line 4: action '{log['action'][3]}': a move out of turn" in refusal(
        analysis.load, tmp_path / "log.csv"
    )


def hand_of(*rows):
    grids = {"a": "2 1 3 4 5 6 7 8 9 10 11 12", "b": "12 5 9 11 3 7 1 6 10 4 2 8"}
    return pd.DataFrame(
        [
            {"table": 1, "participant": who, "group": "red", "hand": 1, "deal": grids[who], "action": action}
            for who, action in rows
        ]
    )


def test_a_win_at_once_needs_the_other_grid():
    assert "the action `dealt`" in refusal(analysis.load, hand_of(("a", "A-2")))
    hands = analysis.hands(hand_of(("a", "A-2"), ("b", "dealt")))
    assert hands[["neighbor", "points", "won", "fewest_swaps"]].iloc[0].tolist() == [1, 1, True, 1]
    assert "after the hand's end" in refusal(analysis.load, hand_of(("a", "1-2"), ("b", "3-9")))


def test_winning_with_no_chips_is_a_draw():
    hands = analysis.hands(analysis.load(hand_of(("a", "1-2"), ("b", "dealt")), mapping={"rules": {"chips": 3}}))
    assert hands[["solved", "drawn", "won", "points"]].iloc[0].tolist() == [True, True, False, 0]


def test_the_simulator_records_a_player_who_never_acted():
    hands = analysis.hands(sim.simulate(MIXED.changed({"max_moves": 1}), 2, player="greedy"))
    assert hands.groupby(["table", "hand"])["moves"].agg(sorted).tolist() == [[0, 1]] * 8
