"""Which route each group takes, deal by deal."""

import pandas as pd

from analysis.comparing.methods.groups.comparison import Comparison
from analysis.scoring.target_the_two.openings import openings, rules_in
from analysis.stats.basics.describe import clustered_share
from sim.target_the_two.game.notation import card_face, two_route_targets
from sim.target_the_two.game.rules import CARDS, STANDARD, Rules

MOST_DEALS = 30


def routes_explained(hands: pd.DataFrame) -> str:
    """For each set of rules in which the routes are others."""
    variants = list(dict.fromkeys(Rules(goal=rules.goal, swap=rules.swap) for rules in rules_in(hands)[0]))
    if variants == [STANDARD]:
        return _two_routes(STANDARD)
    return " ".join(f"Under {rules.in_words}: {_two_routes(rules)}" for rules in variants)


def _two_routes(rules: Rules) -> str:
    by_colour, by_number = ("Number", "Color") if rules.swap else ("Color", "Number")
    twin = next(card for card in CARDS if card[0] == rules.goal[0] and card != rules.goal)
    goal, suit = card_face(rules.goal), "heart" if rules.goal[1] == "H" else "club"
    return (
        f"With {two_route_targets(rules)} in Target there are two routes. In 422, {by_colour} lays {card_face(twin)} "
        f"and {by_number} then lays {goal}. In 442, {by_number} first lays the {suit} of Target’s number, and "
        f"{by_colour} then lays {goal}."
    )


def routes_by_deal(result: Comparison) -> pd.DataFrame:
    """Each group's share of 422 on the deals that all groups played, ordered by the `perfect` player's share.

    Where those deals are many, all with the same perfect share are one row, and its `deal` is empty.
    """
    game, at = openings(hands := result.study.compared.dropna(subset="route"))
    hands = hands.assign(perfect=game.chance_422[at], took_422=hands["route"] == "422")
    hands = hands[hands.groupby("deal")["group"].transform("nunique") == len(result.study.groups)]
    if hands["deal"].nunique() > MOST_DEALS:
        hands["deal"] = ""
    rows = [
        (*keys, *clustered_share(taken["took_422"], taken[result.study.unit], result.study.level.alpha))
        for keys, taken in hands.groupby(["perfect", "deal", "group"])[["took_422", result.study.unit]]
    ]
    return pd.DataFrame(rows, columns=["perfect", "deal", "group", "share", "low", "high"])
