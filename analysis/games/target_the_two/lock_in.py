"""Do players keep the route that they were trained on?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.arrays import codes_in, numbers
from analysis.comparing.groups.comparison import Comparison
from analysis.comparing.groups.questions import MeasureSet, QuestionData, answered, unanswerable
from analysis.comparing.measures import Measure, Units, mean_of
from analysis.comparing.messages import Obstacle
from analysis.games.target_the_two.routes import routes_explained
from analysis.scoring.target_the_two.openings import openings
from analysis.stats.survival import kaplan_meier
from sim.target_the_two.game.rules import ROUTES
from sim.target_the_two.game.solver import SIXTHS
from sim.target_the_two.game.tables import Tables

TITLE = "Do players keep the route that they were trained on?"
CLEAR_MAJORITY = 0.9
ROUTE_422, ROUTE_442, NO_ROUTE = 0, 1, -1


def _first_switch(units: Units) -> np.ndarray:
    kept = numbers(units.hands, "trained_route")
    codes = units.codes[~np.isnan(kept)]
    unbroken = pd.Series(kept[~np.isnan(kept)]).groupby(codes).cummin()
    return (unbroken.groupby(codes).sum() + 1).reindex(range(len(units.labels))).to_numpy()


def _routinised(units: Units) -> np.ndarray:
    use = units.values(TRAINED_ROUTE["trained_route"])
    return np.where(np.isnan(use), np.nan, use == 1)


def _share(name: str, label: str) -> dict[str, Measure]:
    return {name: Measure(label, mean_of(name), "share")}


# One quantity whatever the training.
ONE_ROUTE = {
    **_share("use_422", "Use of route 422"),
    **_share("use_422_when_worse", "Use of 422 where it is the worse choice"),
    **_share("use_422_when_better", "Use of 422 where 442 is the worse choice"),
}
# One quantity only for groups with the same training.
TRAINED_ROUTE = {
    **_share("trained_route", "Use of the trained route"),
    **_share("trained_when_worse", "Use of the trained route where it is the worse choice"),
    **_share("trained_when_longer", "Use of the trained route where it is longer"),
    "lock_in_cost": Measure("Moves lost by keeping the trained route", mean_of("lock_in_cost"), "count"),
    "routinised": Measure("Players who never left the trained route", None, "share", compute=_routinised),
    "first_switch": Measure("Hand of first switch", None, "other", compute=_first_switch, ordered=True),
}


def lock_in(result: Comparison, compared: pd.DataFrame) -> QuestionData:
    if compared["route"].isna().all():
        return unanswerable(TITLE, "no compared hand has a route")
    training = result.study.hands[
        (result.study.hands["phase"] == "training") & (not (compared["phase"] == "training").any())
    ]
    trained = _trained_routes(training, compared["participant"])
    if (trained == NO_ROUTE).all():
        return unanswerable(TITLE, "the log has no earlier phase named training whose deals favour one route")

    route, (game, deals) = codes_in(compared["route"], ROUTES), openings(compared)
    took_422 = np.where(route == NO_ROUTE, np.nan, route == ROUTE_422)
    hands = compared.assign(**_route_use(took_422, trained, deals, game))
    lost = np.where(trained == ROUTE_422, hands["sixths_lost_to_422"], hands["sixths_lost_to_442"]) / SIXTHS
    hands["lock_in_cost"] = hands["trained_route"] * lost

    # The share of each group's trained people who had 422; NaN for a group without any.
    people = hands.assign(on_422=np.where(trained == NO_ROUTE, np.nan, trained == ROUTE_422))
    on_422 = people.drop_duplicates(["participant", "group"]).groupby("group")["on_422"].mean()[result.study.groups]
    unlike = {(a, b): Obstacle.OTHER_TRAINING for a, b in result.matches if on_422[a] != on_422[b]}
    parts = [MeasureSet(ONE_ROUTE, hands, result.matches)] if unlike else []
    parts.append(MeasureSet(TRAINED_ROUTE, hands, result.matches, unlike))
    notes = {group: f"trained on {_training_name(share)}" for group, share in on_422.items()}
    explanation = f"{routes_explained(compared)} {_explanation(notes, bool(unlike))}"
    question = answered(result, "lock_in", TITLE, explanation, parts, hands)

    perfect = _route_use(np.where(route == NO_ROUTE, np.nan, game.chance_422[deals]), trained, deals, game)
    by_person = pd.DataFrame(perfect, hands.index).assign(lock_in_cost=0 * hands["lock_in_cost"])
    means = by_person.groupby([hands["group"], hands["participant"]]).mean().groupby("group").mean()
    reference = {name: means[name].to_dict() for name in means if name in question.measures}
    return replace(question, reference=reference, group_notes=notes)


def not_yet_switched(values: pd.DataFrame) -> pd.Series:
    """From some rows of the question's values: the Kaplan-Meier share who still keep the route, after each hand."""
    never = values["routinised"].to_numpy() == 1
    last = values["first_switch"].to_numpy() - never
    switches, left = kaplan_meier(last, never)
    hands = np.arange(last.max() + 1)
    return pd.Series(np.append(1.0, left)[np.searchsorted(switches, hands, side="right")], hands)


def _trained_routes(training: pd.DataFrame, participants: pd.Series) -> np.ndarray:
    game, at = openings(training)
    at, people = at[game.two_routes[at]], training["participant"][game.two_routes[at]]
    chance, (by_422, by_442) = game.chance_422[at], game.route_length[:, at]
    signs = [chance == 1, chance == 0, by_422 < by_442, by_442 < by_422]  # the first that is clear decides
    shares = pd.DataFrame(np.column_stack(signs), people).groupby(level=0).mean().reindex(participants)
    return np.select(list(shares.to_numpy(float).T >= CLEAR_MAJORITY - 1e-9), 2 * [ROUTE_422, ROUTE_442], NO_ROUTE)


def _route_use(took_422: np.ndarray, trained: np.ndarray, deals: np.ndarray, game: Tables) -> dict[str, np.ndarray]:
    """Each share's value in each hand, and NaN where the hand does not count. `took_422` may be a chance."""
    chance, lengths = game.chance_422[deals], game.route_length[:, deals]
    on_422, detour_422 = trained == ROUTE_422, lengths[0] - lengths[1]
    kept = np.where(trained == NO_ROUTE, np.nan, np.where(on_422, took_422, 1 - took_422))
    return {
        "use_422": took_422,
        "use_422_when_worse": np.where(chance == 0, took_422, np.nan),
        "use_422_when_better": np.where(chance == 1, took_422, np.nan),
        "trained_route": kept,
        "trained_when_worse": np.where(np.where(on_422, chance == 0, chance == 1), kept, np.nan),
        "trained_when_longer": np.where(np.where(on_422, detour_422, -detour_422) > 0, kept, np.nan),
    }


def _training_name(share_on_422: float) -> str:
    if np.isnan(share_on_422):
        return "neither route"
    return {1.0: "422", 0.0: "442"}.get(share_on_422, f"both routes, {share_on_422:.0%} on 422")


def _explanation(notes: dict[str, str], training_differs: bool) -> str:
    trained = ". ".join(f"Group {group} was {note}" for group, note in notes.items())
    if len(notes) == 1:
        comparison = "With no other group, the values are only described."
    elif training_differs:
        comparison = (
            "The deals do not treat the routes alike, so groups with different training are compared in their use "
            "of one route. Lock-in shows as more use of 422 in the group that was trained on it."
        )
    else:
        comparison = "The groups had the same training, so a difference says which of them keeps to it more."
    return (
        f"{trained}. A participant's trained route is the one that at least "
        f"{CLEAR_MAJORITY:.0%} of their two-route training deals lead a perfect player to, or else favour with "
        f"open cards. {comparison} A route is the worse choice on "
        "a deal where a perfect player with hidden cards never takes it, and longer where it is so with open cards. "
        "The cost is the regret of the moves that followed the trained route, in hands that ended by it, for "
        "each hand with a route. Strongly routinised players use it in every such hand. The first switch counts those "
        "hands; for a player who never switches it is one more than their number."
    )
