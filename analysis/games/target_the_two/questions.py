"""Learning, passes, violations, and where people go wrong."""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from analysis.arrays import numbers, ratio
from analysis.comparing.measures import Measure, Units, if_solved, mean_of, share
from analysis.comparing.methods.groups.comparison import Comparison
from analysis.comparing.methods.groups.hands import GroupHands
from analysis.comparing.methods.groups.one_group import against_zero
from analysis.comparing.methods.groups.questions import MeasureSet, QuestionData, answered, unanswerable
from analysis.comparing.study.matching import UNMATCHED, hand_numbers
from analysis.comparing.study.selection import default_hands
from analysis.comparing.study.study import Study
from analysis.comparing.study.variables import row_finder
from analysis.games.target_the_two.details import with_details
from analysis.games.target_the_two.lock_in import ONE_ROUTE, TRAINED_ROUTE, lock_in
from analysis.games.target_the_two.partners import ask as ask_of_pairs
from analysis.games.target_the_two.perfect_play import moves_over_perfect, perfect_play
from analysis.loading.reading import Reading
from analysis.schema import LogKind
from analysis.scoring.target_the_two.openings import RULE_COLUMNS
from sim.support.frames import as_text
from sim.target_the_two.game.rules import POSITIONS, VIOLATIONS

FEWEST_FOR_A_SLOPE = 3
COSTLIEST = 6
NO_DEALS = "it needs the deals and the single actions, which the log lacks"


def ask(result: Comparison) -> dict[str, QuestionData]:
    hands = result.study.detailed_hands
    included, compared = hands[result.study.selection.included], hands[result.study.selection.compared]
    if len(result.study.groups) == 1:
        first = {"learning": practice(result, included), "perfect_play": perfect_play(result, compared)}
    else:
        first = {"learning": learning(result, included)}
    return first | {
        "lock_in": lock_in(result, compared),
        "passes": passes(result),
        "violations": violations(result, included),
        "mistakes": mistakes(result, compared),
        **(ask_of_pairs(result) if result.study.game.in_pairs else {}),
    }


def _hands_for_slopes(study: Study) -> GroupHands:
    """The hands of all phases, less those whose deals differ between groups: a slope would follow the deals."""
    hands = study.detailed_hands[study.selection.included]
    matches = study.match(hands, by_number_only=True)
    places = hand_numbers(hands, study.owner)
    matched = [places[match.slots != UNMATCHED] for match in matches.values() if match.other_deals]
    if matched and len(shared := reduce(np.intersect1d, matched)) >= FEWEST_FOR_A_SLOPE:
        kept = hands[np.isin(places, shared)]
        if kept["group"].nunique() == len(study.groups):
            hands, matches = kept, study.match(kept, by_number_only=True)
    return GroupHands(study, hands, matches, is_detailed=True)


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

    definition = "how much the value changes each time that the number of hands played doubles"
    return Measure(label, None, "other", definition, compute=least_squares, trend=points)


def _beyond_par(hands: pd.DataFrame) -> np.ndarray:
    """Plain moves, where the log has no deals."""
    return (numbers(hands, "moves") - np.nan_to_num(numbers(hands, "par"))) * if_solved(hands)


SLOPES = {
    "slope_moves": _slope("Change in moves with practice", _beyond_par),
    "slope_regret": _slope("Change in regret with practice", lambda h: numbers(h, "regret") * if_solved(h)),
    "slope_time": _slope("Change in seconds per move with practice", lambda h: numbers(h, "seconds_per_move")),
}
VIOLATION_SLOPE = {"slope_violations": _slope("Change in violations with practice", lambda h: numbers(h, "violations"))}
_BEST, _ONLY = "passes that were a best move", "turns on which a pass was the only best move"


def _per_hand(name: str, label: str, definition: str) -> dict[str, Measure]:
    return {name: Measure(label, mean_of(name), "count", definition, if_unfinished="completed")}


PASSES = {
    **_per_hand("best_passes", "Best passes per hand", f"the mean number of {_BEST}"),
    **_per_hand("wasted_passes", "Wasted passes per hand", "the mean number of passes where another move was better"),
    **_per_hand("missed_passes", "Missed passes per hand", f"the mean number of {_ONLY} and was not made"),
    "wasted_share": Measure(
        "Share of passes wasted",
        share("wasted_passes", "passes"),
        "share",
        "the share of passes that were no best move",
    ),
    "missed_share": Measure(
        "Share of chances to pass missed",
        share("missed_passes", "pass_chances"),
        "share",
        f"the share without a pass among {_ONLY}",
    ),
}
_VIOLATED = {
    "color": "offered Target a card of another colour, from Color",
    "number": "offered Target a card of another number, from Number",
    "direct": "tried to exchange Color with Number",
}
VIOLATION_RATES = {
    **{
        f"violations_{kind}": Measure(
            f"Rate of {kind} violations",
            share(f"violations_{kind}", "moves", "violations"),
            "share",
            f"the share of all attempts that {_VIOLATED[kind]}",
            across_rules=True,
        )
        for kind in VIOLATIONS
    },
    **{
        f"violations_at_{place}": Measure(
            f"Violation rate at {place.title()}",
            share(f"violations_at_{place}", f"attempts_at_{place}"),
            "share",
            f"the share of attempts from {place.title()} that were forbidden",
            across_rules=True,
        )
        for place in POSITIONS
    },
}
PER_OPPORTUNITY = {
    "per_opportunity": Measure(
        "Tries at Target per turn on which it was forbidden",
        lambda h: (numbers(h, "violations_color") + numbers(h, "violations_number"), numbers(h, "forbidden_turns")),
        "count",
        "forbidden tries at Target divided by the turns on which it was forbidden",
    )
}
COSTLIEST_REGRET = Measure(
    "Moves lost each time in the costliest situations",
    share("lost", "visits"),
    "count",
    f"the mean regret of a move in the {COSTLIEST} situations in which players lost most in all",
)


def learning(result: Comparison, hands: pd.DataFrame) -> QuestionData:
    slopes = MeasureSet(SLOPES, _hands_for_slopes)
    return answered(
        result,
        "learning",
        "Do the groups learn at different rates?",
        f"{_about_the_line(result)} Moves are taken beyond par, if the log has deals. "
        f"{_slope_scope(slopes.hands(result.study).hands, hands)} "
        "A negative change is an improvement. Deals that get harder or easier "
        f"also tilt the line, so we test a difference twice, over the {result.study.owner}s and over the hands.",
        [slopes],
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
        f"{_about_the_line(result)} "
        "It is taken within phases, whose deals may differ. Negative slopes are improvement. Deals that happen to get "
        f"easier also move a slope, so it must hold over the hands as well as over the {result.study.owner}s."
    )
    title = "Does play change with practice?"
    return against_zero(result, "learning", title, explanation, slopes, hands.assign(extra_moves=moves))


def _about_the_line(result: Comparison) -> str:
    return (
        f"We fit a line to each {result.study.owner}'s hands, if there are three or more. Its slope is the change each "
        "time that the number of hands played doubles."
    )


def _slope_scope(practised: pd.DataFrame, hands: pd.DataFrame) -> str:
    if len(practised) == len(hands):
        return "It covers all phases." if hands["phase"].nunique() > 1 else "It covers all hands."
    first, last = practised["practice"].agg(["min", "max"])
    return f"It covers only the hands whose deals the groups shared, from hand {first} to {last}."


def passes(result: Comparison) -> QuestionData:
    title = "Are passes well used?"
    if result.study.reading.kind is not LogKind.FULL:
        return unanswerable(title, NO_DEALS)
    return answered(
        result,
        "passes",
        title,
        "A pass is a best move if no other move was better, given what the player had seen, and wasted "
        "otherwise. It is missed where it was the only best move and another was made.",
        [MeasureSet(PASSES)],
    )


def violations(result: Comparison, included: pd.DataFrame) -> QuestionData:
    title = "Which rules do players try to break, where and when?"
    if result.study.reading.kind is LogKind.COUNTS:
        return unanswerable(title, "it needs the single actions, which the log lacks")
    measures = VIOLATION_RATES | (PER_OPPORTUNITY if result.study.reading.kind is LogKind.FULL else {})
    slope = MeasureSet(VIOLATION_SLOPE, _hands_for_slopes)
    return answered(
        result,
        "violations",
        title,
        "Rates are shares of all attempts, or of the attempts from one place. The change with practice is that for "
        "each doubling of the hands played. " + _slope_scope(slope.hands(result.study).hands, included),
        [MeasureSet(measures), slope],
        included,
    )


def mistakes(result: Comparison, hands: pd.DataFrame) -> QuestionData:
    title = "Where do players go wrong?"
    if result.study.reading.kind is not LogKind.FULL:
        return unanswerable(title, NO_DEALS)
    situations, totals = _costliest(result.study.reading, hands.index)
    if situations.empty:
        return unanswerable(title, "no move had any regret")
    return answered(
        result,
        "mistakes",
        title,
        f"These are the {len(situations)} situations in which players lost most moves in all. A situation is "
        "everything that the player had seen. They are chosen without regard to group.",
        [MeasureSet({"costliest_regret": _regret_from(totals, result.study.reading)})],
        situations,
    )


def _costliest(reading: Reading, hands: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The costliest situations of some hands; and for every hand, its visits to them and the moves lost."""
    log = reading.coded_actions().assign(row=reading.hand_of_row)
    keys = ["known", "position", "best", *(name for name in RULE_COLUMNS if name in log)]
    moves = as_text(log.loc[log["regret"].notna(), [*keys, "row", "action", "regret"]])
    situations = (
        moves[moves["row"].isin(hands)].groupby(keys)["regret"].agg(visits="size", regret="sum").round(9).reset_index()
    )
    situations = (
        situations[situations["regret"] > 0].sort_values("regret", ascending=False, kind="stable").head(COSTLIEST)
    )
    met = moves.merge(situations[keys])
    usual = (
        met[(met["regret"] > 0) & met["row"].isin(hands)]
        .groupby(keys)["action"]
        .agg(lambda actions: actions.mode().iloc[0])
    )
    totals = met.groupby("row")["regret"].agg(visits="size", lost="sum").reindex(reading.hands.index, fill_value=0)
    return situations.join(usual.rename("usual_mistake"), on=keys).reset_index(drop=True), totals


def _costliest_regret(reading: Reading) -> Measure:
    """As an ordinary measure. Its situations are those of the hands that are compared by default."""
    chosen, totals = reading.hands.index[default_hands(reading.hands)], pd.DataFrame(columns=["lost", "visits"])
    if reading.kind is LogKind.FULL:
        totals = _costliest(reading, chosen)[1]
    return _regret_from(totals, reading)


def _regret_from(totals: pd.DataFrame, reading: Reading) -> Measure:
    (lost, visits), find = (
        totals.reindex(reading.hands.index)[["lost", "visits"]].to_numpy(float).T,
        row_finder(reading),
    )
    return replace(COSTLIEST_REGRET, fraction=lambda hands: (lost[find(hands)], visits[find(hands)]))


_DETAILED = SLOPES | ONE_ROUTE | TRAINED_ROUTE | PASSES | VIOLATION_RATES | PER_OPPORTUNITY | VIOLATION_SLOPE
OF_QUESTIONS = {name: with_details(measure) for name, measure in _DETAILED.items()}
OF_QUESTIONS["costliest_regret"] = _costliest_regret
