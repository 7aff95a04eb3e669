"""Learning, lock-in, passes, violations, and where people go wrong."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.games import codes_in, hand_starts
from analysis.measures import Measure, Units, if_solved, numbers, ratio, share
from analysis.questions import Question
from sim.target_the_two.rules import DEALS, POSITIONS, ROUTES, VIOLATIONS
from sim.target_the_two.solver import NEVER
from sim.target_the_two.tables import TARGET, tables

if TYPE_CHECKING:
    from analysis.comparison import Result

CLEAR_MAJORITY = 0.9
COSTLIEST = 6
NO_DEALS = "it needs the deals and the single actions, which the log lacks"


def ask(result: Result) -> dict[str, Question]:
    hands = with_action_counts(result)
    included, compared = hands[result.selection.included], hands[result.selection.compared]
    return {
        "learning": learning(result, included),
        "lock_in": lock_in(result, compared),
        "passes": passes(result, compared),
        "violations": violations(result, compared, included),
        "mistakes": mistakes(result, compared),
    }


def with_action_counts(result: Result) -> pd.DataFrame:
    """The hands, with each one's place in its participant's practice and the counts that need single actions."""
    hands, log = result.hands, result.reading.actions
    added = {
        "practice": hands.groupby("participant").cumcount() + 1,
        "seconds_per_move": ratio(numbers(hands, "seconds"), numbers(hands, "moves")),
        "violation_rate": ratio(numbers(hands, "violations"), numbers(hands, "moves") + numbers(hands, "violations")),
    }
    if "action" not in log:
        return hands.assign(**added)
    starts = hand_starts(log, "participant")
    is_move = (log["legal"] & (log["action"] != "peek")).to_numpy()
    rows: dict[str, np.ndarray | pd.Series] = {}
    for place in POSITIONS:
        here = log["position"] == place
        rows |= {
            f"attempts_at_{place}": here & (log["action"] != "peek"),
            f"violations_at_{place}": here & ~log["legal"],
        }
    if "node" in log:
        passing, wasteful = (log["action"] == "pass").to_numpy(), (log["regret"] > 0).to_numpy()
        only_pass = is_move & (log["best"] == "pass").to_numpy()
        opens_turn = np.append(True, is_move[:-1])
        opens_turn[starts] = True
        forbidden = tables().cost[tables().knowledge[log["node"]], TARGET] >= NEVER
        rows |= {
            "best_passes": passing & ~wasteful,
            "wasted_passes": passing & wasteful,
            "missed_passes": only_pass & ~passing,
            "pass_chances": only_pass,
            "forbidden_turns": opens_turn & forbidden,
        }
    return hands.assign(**added, **{name: np.add.reduceat(np.asarray(row, int), starts) for name, row in rows.items()})


def _slope(values: Callable[[pd.DataFrame], np.ndarray]) -> Callable[[Units], np.ndarray]:
    def least_squares(units: Units) -> np.ndarray:
        y, x = values(units.hands), np.log2(numbers(units.hands, "practice"))
        known = ~np.isnan(y)
        codes, x, y, size = units.codes[known], x[known], y[known], len(units.labels)
        counts = np.bincount(codes, minlength=size)
        x = x - ratio(np.bincount(codes, x, size), counts)[codes]
        return ratio(np.bincount(codes, x * y, size), np.where(counts >= 3, np.bincount(codes, x * x, size), 0))

    return least_squares


def learning(result: Result, hands: pd.DataFrame) -> Question:
    has_par = hands["par"].notna().any()
    curves: dict[str, tuple[str, Callable[[pd.DataFrame], np.ndarray]]] = {
        "slope_moves": (
            "Slope of moves over par" if has_par else "Slope of moves",
            lambda h: (numbers(h, "moves") - (numbers(h, "par") if has_par else 0)) * if_solved(h),
        ),
        "slope_regret": ("Slope of regret", lambda h: numbers(h, "regret") * if_solved(h)),
        "slope_time": ("Slope of seconds per move", lambda h: numbers(h, "seconds_per_move")),
    }
    return Question.asked(
        result,
        "Do the groups learn at different rates?",
        "A slope is a participant's change for each doubling of the hands played, fitted over all phases from three "
        "hands or more. Negative slopes are improvement. Deals that get harder or easier also move a slope.",
        {name: Measure(label, None, "other", compute=_slope(values)) for name, (label, values) in curves.items()},
        hands,
        hands,
    )


def _route_lengths(result: Result, hands: pd.DataFrame) -> np.ndarray:
    first = POSITIONS.index(result.game.rules_of(result.reading.frame).first)
    return tables().route_length[:, first, codes_in(hands["deal"], DEALS)]


def _first_switch(units: Units) -> np.ndarray:
    kept = numbers(units.hands, "kept")
    routed = pd.Series(kept[~np.isnan(kept)])
    unbroken = routed.groupby(units.codes[~np.isnan(kept)]).cummin()
    return (unbroken.groupby(units.codes[~np.isnan(kept)]).sum() + 1).reindex(range(len(units.labels))).to_numpy()


def _routinised(units: Units) -> np.ndarray:
    use = units.values(_TRAINED)
    return np.where(np.isnan(use), np.nan, use == 1)


def _mean(column: str) -> Callable[[pd.DataFrame], tuple[np.ndarray, float]]:
    return lambda hands: (numbers(hands, column), 1.0)


_TRAINED = Measure("Trained route used", _mean("kept"), "share")


def lock_in(result: Result, compared: pd.DataFrame) -> Question:
    title = "Do players keep the route that they were trained on?"
    if compared["route"].isna().all():
        return Question.unanswerable(title, "no compared hand has a route")
    training = result.hands[(result.hands["phase"] == "training") & (result.phase not in (None, "training"))]
    lengths = _route_lengths(result, training)
    favours_422 = pd.Series(np.where(np.isnan(lengths[0]), np.nan, lengths[0] < lengths[1]), training["participant"])
    leaning = favours_422.groupby(level=0).mean().reindex(compared["participant"]).to_numpy()
    trained = np.select([leaning >= CLEAR_MAJORITY, 1 - leaning >= CLEAR_MAJORITY - 1e-9], [0, 1], -1)
    if (trained < 0).all():
        return Question.unanswerable(title, "the log has no earlier phase named training whose deals favour one route")
    route, lengths = codes_in(compared["route"], ROUTES), _route_lengths(result, compared)
    kept = np.where((route < 0) | (trained < 0), np.nan, route == trained)
    detour = np.where(trained == 0, lengths[0] - lengths[1], lengths[1] - lengths[0])
    longer = np.where(detour > 0, kept, np.nan)
    hands = compared.assign(kept=kept, kept_when_longer=longer, detour=longer * detour)
    return Question.asked(
        result,
        title,
        f"A participant's trained route is the one that at least {CLEAR_MAJORITY:.0%} of their two-route "
        "training deals "
        "favour. Its cost is its extra length with open cards, averaged over the hands where it is the longer one. "
        "Strongly routinised players use it in every compared hand that has a route. The first switch counts those "
        "hands; for a player who never switches it is one more than their number. Groups trained on different routes "
        "meet a longer one on different deals.",
        {
            "trained_route": _TRAINED,
            "trained_when_longer": Measure("Trained route used where longer", _mean("kept_when_longer"), "share"),
            "lock_in_cost": Measure("Extra moves where it is longer", _mean("detour"), "count"),
            "routinised": Measure("Strongly routinised", None, "share", compute=_routinised),
            "first_switch": Measure("Hand of first switch", None, "other", compute=_first_switch),
        },
        hands,
        hands,
    )


def passes(result: Result, hands: pd.DataFrame) -> Question:
    title = "Are passes well used?"
    if "best_passes" not in hands:
        return Question.unanswerable(title, NO_DEALS)
    return Question.asked(
        result,
        title,
        "A pass is a best move if no other move was better, given what the participant had seen, and wasted "
        "otherwise. It is missed where it was the only best move and another was made.",
        {
            "best_passes": Measure("Best passes per hand", _mean("best_passes"), "count"),
            "wasted_passes": Measure("Wasted passes per hand", _mean("wasted_passes"), "count"),
            "missed_passes": Measure("Missed passes per hand", _mean("missed_passes"), "count"),
            "wasted_share": Measure("Share of passes wasted", share("wasted_passes", "passes"), "share"),
            "missed_share": Measure("Share of chances to pass missed", share("missed_passes", "pass_chances"), "share"),
        },
        hands,
    )


def violations(result: Result, hands: pd.DataFrame, included: pd.DataFrame) -> Question:
    title = "Which rules do players try to break, where and when?"
    if "attempts_at_color" not in hands:
        return Question.unanswerable(title, "it needs the single actions, which the log lacks")
    measures = {
        f"violations_{kind}": Measure(
            f"Rate of {kind} violations", share(f"violations_{kind}", "moves", "violations"), "share"
        )
        for kind in VIOLATIONS
    }
    for place in POSITIONS:
        parts = share(f"violations_at_{place}", f"attempts_at_{place}")
        measures[f"violations_at_{place}"] = Measure(f"Violation rate at {place.title()}", parts, "share")
    if "forbidden_turns" in hands:
        measures["per_opportunity"] = Measure(
            "Forbidden Targets per opportunity",
            lambda h: (numbers(h, "violations_color") + numbers(h, "violations_number"), numbers(h, "forbidden_turns")),
            "count",
        )

    def over_all_phases(units: Units) -> np.ndarray:
        everything = Units(included, ["participant"])
        slopes = _slope(lambda h: numbers(h, "violations"))(everything)
        return pd.Series(slopes, everything.labels["participant"]).reindex(units.labels["participant"]).to_numpy()

    measures["slope_violations"] = Measure("Slope of violations per hand", None, "other", compute=over_all_phases)
    return Question.asked(
        result,
        title,
        "Rates are shares of all attempts, or of the attempts from one place. An opportunity is a turn on which "
        "Target was forbidden. The slope is the change for each doubling of the hands played, over all phases.",
        measures,
        hands,
        included,
    )


def mistakes(result: Result, hands: pd.DataFrame) -> Question:
    title = "Where do players go wrong?"
    log = result.reading.actions
    if "node" not in log:
        return Question.unanswerable(title, NO_DEALS)
    starts = hand_starts(log, "participant")
    log = log.assign(row=np.repeat(np.arange(len(starts)), np.diff(starts, append=len(log))))
    moves = log[log["row"].isin(hands.index) & log["regret"].notna()]
    keys = ["known", "position", "best"]
    situations = moves.groupby(keys)["regret"].agg(visits="size", regret="sum").round(9).reset_index()
    situations = (
        situations[situations["regret"] > 0].sort_values("regret", ascending=False, kind="stable").head(COSTLIEST)
    )
    if situations.empty:
        return Question.unanswerable(title, "no move had any regret")
    met = moves.merge(situations[keys])
    usual = met[met["regret"] > 0].groupby(keys)["action"].agg(lambda actions: actions.mode().iloc[0])
    totals = met.groupby("row")["regret"].agg(visits="size", lost="sum").reindex(hands.index, fill_value=0)
    return Question.asked(
        result,
        title,
        f"The {len(situations)} situations, as the player knew them, that cost most regret in all. They are chosen "
        "without regard to group.",
        {"costliest_regret": Measure("Regret per visit to these situations", share("lost", "visits"), "count")},
        hands.join(totals),
        situations.join(usual.rename("usual_mistake"), on=keys).reset_index(drop=True),
    )
