"""Learning, passes, violations, and where people go wrong."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from analysis.arrays import codes_in, hand_starts, numbers, ratio
from analysis.comparing.groups.comparison import Comparison
from analysis.comparing.groups.one_group import against_zero
from analysis.comparing.groups.questions import MeasureSet, QuestionData, answered, unanswerable
from analysis.comparing.measures import Measure, Units, if_solved, mean_of, share
from analysis.comparing.study.matching import UNMATCHED, hand_numbers
from analysis.games.target_the_two.lock_in import lock_in
from analysis.games.target_the_two.perfect_play import moves_over_perfect, perfect_play
from analysis.schema import LogKind
from analysis.scoring.target_the_two.openings import RULE_COLUMNS, openings
from sim.support.frames import as_text
from sim.target_the_two.game.rules import MOVES, POSITIONS, ROUTES, VIOLATIONS
from sim.target_the_two.game.solver import NEVER
from sim.target_the_two.game.tables import TARGET

FEWEST_FOR_A_SLOPE = 3
COSTLIEST = 6
NO_DEALS = "it needs the deals and the single actions, which the log lacks"


def ask(result: Comparison) -> dict[str, QuestionData]:
    hands = with_action_counts(result)
    included, compared = hands[result.study.selection.included], hands[result.study.selection.compared]
    practised = _hands_for_slopes(result, included)
    if len(result.study.groups) == 1:
        first = {"learning": practice(result, included), "perfect_play": perfect_play(result, compared)}
    else:
        first = {"learning": learning(result, practised, included)}
    return first | {
        "lock_in": lock_in(result, compared),
        "passes": passes(result, compared),
        "violations": violations(result, compared, practised, included),
        "mistakes": mistakes(result, compared),
    }


def _hands_for_slopes(result: Comparison, hands: pd.DataFrame) -> MeasureSet:
    """The hands of all phases, less those whose deals differ between groups: a slope would follow the deals."""
    matches = result.study.match(hands, by_number_only=True)
    places = hand_numbers(hands, "participant")
    matched = [places[match.slots != UNMATCHED] for match in matches.values() if match.other_deals]
    if matched and len(shared := reduce(np.intersect1d, matched)) >= FEWEST_FOR_A_SLOPE:
        kept = hands[np.isin(places, shared)]
        if kept["group"].nunique() == len(result.study.groups):
            return MeasureSet({}, kept, result.study.match(kept, by_number_only=True))
    return MeasureSet({}, hands, matches)


def with_action_counts(result: Comparison) -> pd.DataFrame:
    """The hands, with each one's place in its participant's practice and the counts that need single actions."""
    hands, log = result.study.hands, result.study.reading.coded_actions()
    added = {
        "practice": hands.groupby("participant").cumcount() + 1,
        "seconds_per_move": ratio(numbers(hands, "seconds"), numbers(hands, "moves")),
        "violation_rate": ratio(numbers(hands, "violations"), numbers(hands, "moves") + numbers(hands, "violations")),
    }
    if result.study.reading.kind is LogKind.COUNTS:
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
    if result.study.reading.kind is LogKind.FULL:
        game = openings(result.study.reading.hands)[0]
        passing, wasteful = (log["action"] == "pass").to_numpy(), (log["regret"] > 0).to_numpy()
        only_pass = is_move & (log["best"] == "pass").to_numpy()
        opens_turn = np.append(True, is_move[:-1])
        opens_turn[starts] = True
        forbidden = game.cost[game.knowledge[log["node"]], TARGET] >= NEVER
        knowledge, moves = game.knowledge[log["node"]], codes_in(log["action"], MOVES)
        for route, cost in zip(ROUTES, game.route_cost):
            on_route = is_move & (cost[knowledge, moves] == cost.min(axis=1)[knowledge])
            rows[f"sixths_lost_to_{route}"] = on_route * game.regret[log["node"], moves]
        rows |= {
            "best_passes": passing & ~wasteful,
            "wasted_passes": passing & wasteful,
            "missed_passes": only_pass & ~passing,
            "pass_chances": only_pass,
            "forbidden_turns": opens_turn & forbidden,
        }
    return hands.assign(**added, **{name: np.add.reduceat(np.asarray(row, int), starts) for name, row in rows.items()})


def _slope(label: str, values: Callable[[pd.DataFrame], np.ndarray], within_phases: bool = False) -> Measure:
    def points(hands: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        return np.log2(numbers(hands, "practice")), values(hands)

    def least_squares(units: Units) -> np.ndarray:
        x, y = points(units.hands)
        known = ~np.isnan(y)
        codes, x, y, size = units.codes[known], x[known], y[known], len(units.labels)
        counts = np.bincount(codes, minlength=size)
        runs = codes + size * (pd.factorize(units.hands["phase"])[0][known] + 1) if within_phases else codes
        x = x - ratio(np.bincount(runs, x), np.bincount(runs))[runs]
        squares = np.where(counts >= FEWEST_FOR_A_SLOPE, np.bincount(codes, x * x, size), 0)
        return ratio(np.bincount(codes, x * y, size), squares)

    return Measure(label, None, "other", compute=least_squares, trend=points)


def learning(result: Comparison, practised: MeasureSet, hands: pd.DataFrame) -> QuestionData:
    has_par = hands["par"].notna().any()
    curves: dict[str, tuple[str, Callable[[pd.DataFrame], np.ndarray]]] = {
        "slope_moves": (
            "Change in moves beyond par with practice" if has_par else "Change in moves with practice",
            lambda h: (numbers(h, "moves") - (numbers(h, "par") if has_par else 0)) * if_solved(h),
        ),
        "slope_regret": ("Change in regret with practice", lambda h: numbers(h, "regret") * if_solved(h)),
        "slope_time": ("Change in seconds per move with practice", lambda h: numbers(h, "seconds_per_move")),
    }
    slopes = {name: _slope(label, values) for name, (label, values) in curves.items()}
    return answered(
        result,
        "learning",
        "Do the groups learn at different rates?",
        "We fit a line to each participant's hands, if there are three or more. Its slope is the change each time "
        "that the number of hands played doubles. "
        f"{_slope_scope(practised, hands)} A negative change is an improvement. Deals that get harder or easier "
        "also tilt the line, so we test a difference twice, over the participants and over the hands.",
        [replace(practised, measures=slopes)],
        hands,
    )


def practice(result: Comparison, hands: pd.DataFrame) -> QuestionData:
    """Learning in a single group, where no other group stands for the deals."""
    has_deals = hands["deal"].notna().any()
    moves = moves_over_perfect(hands) if has_deals else numbers(hands, "moves")
    label = "Change in moves beyond perfect play with practice" if has_deals else "Change in moves with practice"
    slopes = {
        "slope_moves": _slope(label, lambda h: numbers(h, "extra_moves") * if_solved(h), True),
        "slope_regret": _slope("Change in regret with practice", lambda h: numbers(h, "regret") * if_solved(h), True),
        "slope_time": _slope(
            "Change in seconds per move with practice", lambda h: numbers(h, "seconds_per_move"), True
        ),
    }
    explanation = (
        "We fit a line to each participant's hands, if there are three or more. Its slope is the change each time "
        "that the number of hands played doubles. "
        "It is taken within phases, whose deals may differ. Negative slopes are improvement. Deals that happen to get "
        "easier also move a slope, so it must hold over the hands as well as over the participants."
    )
    title = "Does play change with practice?"
    return against_zero(result, "learning", title, explanation, slopes, hands.assign(extra_moves=moves))


def _slope_scope(practised: MeasureSet, hands: pd.DataFrame) -> str:
    if len(practised.hands) == len(hands):
        return "It covers all phases."
    first, last = practised.hands["practice"].agg(["min", "max"])
    return f"It covers only the hands whose deals the groups shared, from hand {first} to {last}."


def passes(result: Comparison, hands: pd.DataFrame) -> QuestionData:
    title = "Are passes well used?"
    if result.study.reading.kind is not LogKind.FULL:
        return unanswerable(title, NO_DEALS)
    measures = {
        "best_passes": Measure("Best passes per hand", mean_of("best_passes"), "count"),
        "wasted_passes": Measure("Wasted passes per hand", mean_of("wasted_passes"), "count"),
        "missed_passes": Measure("Missed passes per hand", mean_of("missed_passes"), "count"),
        "wasted_share": Measure("Share of passes wasted", share("wasted_passes", "passes"), "share"),
        "missed_share": Measure("Share of chances to pass missed", share("missed_passes", "pass_chances"), "share"),
    }
    return answered(
        result,
        "passes",
        title,
        "A pass is a best move if no other move was better, given what the participant had seen, and wasted "
        "otherwise. It is missed where it was the only best move and another was made.",
        [MeasureSet(measures, hands, result.matches)],
    )


def violations(result: Comparison, hands: pd.DataFrame, practised: MeasureSet, included: pd.DataFrame) -> QuestionData:
    title = "Which rules do players try to break, where and when?"
    if result.study.reading.kind is LogKind.COUNTS:
        return unanswerable(title, "it needs the single actions, which the log lacks")
    measures = {
        f"violations_{kind}": Measure(
            f"Rate of {kind} violations", share(f"violations_{kind}", "moves", "violations"), "share", across_rules=True
        )
        for kind in VIOLATIONS
    }
    for place in POSITIONS:
        parts = share(f"violations_at_{place}", f"attempts_at_{place}")
        measures[f"violations_at_{place}"] = Measure(
            f"Violation rate at {place.title()}", parts, "share", across_rules=True
        )
    if result.study.reading.kind is LogKind.FULL:
        measures["per_opportunity"] = Measure(
            "Tries at Target per turn on which it was forbidden",
            lambda h: (numbers(h, "violations_color") + numbers(h, "violations_number"), numbers(h, "forbidden_turns")),
            "count",
        )
    slope = _slope("Change in violations with practice", lambda h: numbers(h, "violations"))
    return answered(
        result,
        "violations",
        title,
        "Rates are shares of all attempts, or of the attempts from one place. The change with practice is that for "
        "each doubling of the hands played. " + _slope_scope(practised, included),
        [MeasureSet(measures, hands, result.matches), replace(practised, measures={"slope_violations": slope})],
        included,
    )


def mistakes(result: Comparison, hands: pd.DataFrame) -> QuestionData:
    title = "Where do players go wrong?"
    log = result.study.reading.coded_actions()
    if result.study.reading.kind is not LogKind.FULL:
        return unanswerable(title, NO_DEALS)
    starts = hand_starts(log, "participant")
    log = log.assign(row=np.repeat(np.arange(len(starts)), np.diff(starts, append=len(log))))
    keys = ["known", "position", "best", *(name for name in RULE_COLUMNS if name in log)]
    moves = as_text(log.loc[log["row"].isin(hands.index) & log["regret"].notna(), [*keys, "row", "action", "regret"]])
    situations = moves.groupby(keys)["regret"].agg(visits="size", regret="sum").round(9).reset_index()
    situations = (
        situations[situations["regret"] > 0].sort_values("regret", ascending=False, kind="stable").head(COSTLIEST)
    )
    if situations.empty:
        return unanswerable(title, "no move had any regret")
    met = moves.merge(situations[keys])
    usual = met[met["regret"] > 0].groupby(keys)["action"].agg(lambda actions: actions.mode().iloc[0])
    totals = met.groupby("row")["regret"].agg(visits="size", lost="sum").reindex(hands.index, fill_value=0)
    measures = {
        "costliest_regret": Measure("Moves lost each time in these situations", share("lost", "visits"), "count")
    }
    return answered(
        result,
        "mistakes",
        title,
        f"These are the {len(situations)} situations in which players lost most moves in all. A situation is "
        "everything that the player had seen. They are chosen without regard to group.",
        [MeasureSet(measures, hands.join(totals), result.matches)],
        situations.join(usual.rename("usual_mistake"), on=keys).reset_index(drop=True),
    )
