"""Whether partners work for the same route, on hands whose answer can be seen from the cards."""

import pandas as pd
import pytest

import analysis

# Target is 3C. Route 422 needs 2C with Color and 2H with Number; route 442 needs 3H with Number and 2H with Color.
# Color takes 2C from Up, and Number keeps 2H: both work for 422.
AGREED = ("4H 3C 2H 3H 2C 4C", ["up", "pass", "target", "target"])
# Color takes 2C from Up for 422, but Number lays 3H for 442.
OPPOSED = ("4H 3C 3H 2H 2C 4C", ["up", "target", "down_color", "pass", "target"])
# Color lays 2C at once, which leaves Number no route to choose.
NO_CHOICE = ("2C 3C 2H 3H 4H 4C", ["target", "target"])
HANDS = {"red": [AGREED, AGREED, AGREED, OPPOSED, NO_CHOICE], "blue": [AGREED, OPPOSED, OPPOSED, OPPOSED, NO_CHOICE]}


def log_of_pairs():
    rows = []
    for group, hands in HANDS.items():
        for pair in (f"{group}-1", f"{group}-2"):
            for hand, (deal, actions) in enumerate(hands, 1):
                for step, action in enumerate(actions):
                    rows.append((pair, f"{pair}-{'ab'[step % 2]}", group, hand, deal, action))
    return pd.DataFrame(rows, columns=["pair", "participant", "group", "hand", "deal", "action"])


def test_route_conflict_is_the_share_of_opposed_hands_among_those_where_both_chose():
    row = analysis.compare(log_of_pairs(), ["route_conflict"], ["welch"]).tests.query("test == 'welch'").iloc[0]
    assert row["estimate"] == pytest.approx(1 / 4 - 3 / 4)
