"""Do players keep the route that they were trained on?"""

from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.arrays import numbers
from analysis.comparing.measures import Measure, Units, mean_of
from analysis.comparing.methods.groups.comparison import Comparison
from analysis.comparing.methods.groups.questions import MeasureSet, QuestionData, answered, unanswerable
from analysis.games.target_the_two.routes import routes_explained
from analysis.games.target_the_two.training import NO_ROUTE, ROUTE_422, route_use, trained_routes
from analysis.scoring.target_the_two.openings import openings
from analysis.stats.basics.survival import kaplan_meier

TITLE = "Do players keep the route that they were trained on?"


def _first_switch(units: Units) -> np.ndarray:
    kept = numbers(units.hands, "trained_route")
    codes = units.codes[~np.isnan(kept)]
    unbroken = pd.Series(kept[~np.isnan(kept)]).groupby(codes).cummin()
    return (unbroken.groupby(codes).sum() + 1).reindex(range(len(units.labels))).to_numpy()


def _routinised(units: Units) -> np.ndarray:
    use = units.values(TRAINED_ROUTE["trained_route"])
    return np.where(np.isnan(use), np.nan, use == 1)


def _of_422(name: str, label: str, where: str) -> dict[str, Measure]:
    return {
        name: Measure(
            label,
            mean_of(name),
            "share",
            f"the share of route 422 {where}",
            training="matters",
            if_unfinished="completed",
        )
    }


def _of_trained(name: str, label: str, where: str) -> dict[str, Measure]:
    definition = f"the share of the trained route {where}"
    return {name: Measure(label, mean_of(name), "share", definition, training="defines", if_unfinished="completed")}


_NEVER = "on deals where a perfect player never takes"
# One quantity whatever the training.
ONE_ROUTE = {
    **_of_422("use_422", "Use of route 422", "among hands with a route"),
    **_of_422("use_422_when_worse", "Use of 422 where it is the worse choice", f"{_NEVER} it"),
    **_of_422("use_422_when_better", "Use of 422 where 442 is the worse choice", f"{_NEVER} 442"),
}
# One quantity only for people with the same training.
TRAINED_ROUTE = {
    **_of_trained("trained_route", "Use of the trained route", "among hands with a route"),
    **_of_trained("trained_when_worse", "Use of the trained route where it is the worse choice", f"{_NEVER} it"),
    **_of_trained("trained_when_longer", "Use of the trained route where it is longer", "where it is the longer one"),
    "lock_in_cost": Measure(
        "Moves lost by keeping the trained route",
        mean_of("lock_in_cost"),
        "count",
        "the regret of the moves along the trained route in hands that ended by it, for each hand with a route",
        training="defines",
        if_unfinished="completed",
    ),
    "routinised": Measure(
        "Players who never left the trained route",
        None,
        "share",
        "whether someone used their trained route in every hand that had a route",
        compute=_routinised,
        training="defines",
    ),
    "first_switch": Measure(
        "Hand of first switch",
        None,
        "other",
        "the place, among the hands with a route, of the first in which someone left their trained route; for someone "
        "who never did, it is one more than the number of those hands",
        compute=_first_switch,
        ordered=True,
        training="defines",
    ),
}


def lock_in(result: Comparison, hands: pd.DataFrame) -> QuestionData:
    if hands["route"].isna().all():
        return unanswerable(TITLE, "no compared hand has a route")
    trained = trained_routes(result.study.reading)[result.study.selection.compared]
    if (trained == NO_ROUTE).all() or hands["phase"].isin(["training"]).any():
        return unanswerable(TITLE, "the log has no earlier phase named training whose deals favour one route")

    # The share of each group's trained people who had 422; NaN for a group without any.
    people = hands.assign(on_422=np.where(trained == NO_ROUTE, np.nan, trained == ROUTE_422))
    on_422 = (
        people.drop_duplicates([result.study.owner, "group"]).groupby("group")["on_422"].mean()[result.study.groups]
    )
    is_mixed = bool(on_422.between(0, 1, "neither").any())
    is_opposite = not is_mixed and any(on_422[a] != on_422[b] for a, b in result.matches)
    parts = [MeasureSet(measures) for measures in [*[ONE_ROUTE] * is_opposite, TRAINED_ROUTE]]
    notes = {group: f"trained on {_training_name(share)}" for group, share in on_422.items()}
    explanation = f"{routes_explained(hands)} {_explanation(notes, is_opposite, is_mixed)}"
    question = answered(result, "lock_in", TITLE, explanation, parts, hands)

    game, deals = openings(hands)
    perfect = route_use(np.where(hands["route"].isna(), np.nan, game.chance_422[deals]), trained, deals, game)
    by_person = pd.DataFrame(perfect, hands.index).assign(lock_in_cost=0 * hands["lock_in_cost"])
    means = by_person.groupby([hands["group"], hands[result.study.owner]]).mean().groupby("group").mean()
    reference = {name: means[name].to_dict() for name in means if name in question.measures}
    return replace(question, reference=reference, group_notes={} if is_mixed else notes)


def not_yet_switched(values: pd.DataFrame) -> pd.Series:
    """From some rows of the question's values: the Kaplan-Meier share who still keep the route, after each hand."""
    never = values["routinised"].to_numpy() == 1
    last = values["first_switch"].to_numpy() - never
    switches, left = kaplan_meier(last, never)
    hands = np.arange(last.max() + 1)
    return pd.Series(np.append(1.0, left)[np.searchsorted(switches, hands, side="right")], hands)


def _training_name(share_on_422: float) -> str:
    if np.isnan(share_on_422):
        return "neither route"
    return {1.0: "422", 0.0: "442"}.get(share_on_422, f"both routes, {share_on_422:.0%} on 422")


def _explanation(notes: dict[str, str], is_opposite: bool, is_mixed: bool) -> str:
    trained = ". ".join(f"Group {group} was {note}" for group, note in notes.items())
    if len(notes) == 1:
        comparison = "With no other group, the values are only described."
    elif is_mixed:
        comparison = "We compare only people who had the same training."
    elif is_opposite:
        comparison = "Lock-in shows as more use of 422 in the group that was trained on it."
    else:
        comparison = "So a difference says which group keeps to that route more."
    return f"{trained}. {comparison} A route is the worse choice on a deal where a perfect player never takes it."
