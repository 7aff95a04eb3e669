"""A difference between two groups as a sentence that says who did what."""

from typing import Any

from analysis.comparing.measures import Measure
from analysis.groups import is_colour
from analysis.report.words.phrases import listed, lower_first

# What the group with the higher value did. "than" and the other group follow, unless they have a place within.
_DID = {
    "moves": "needed more moves",
    "pass_rate": "passed more often",
    "violation_rate": "tried to break the rules more often",
    "regret": "lost more moves {than} against best play (regret)",
    "share_422": "took route 422 more often",
    "completion": "finished more of its hands",
    "moves_over_par": "needed more moves beyond a perfect player’s (par)",
    "moves_censored": "needed more moves {than}, allowing for unfinished hands",
    "seconds_per_hand": "took longer over a hand",
    "seconds_per_move": "took longer over a move",
    "first_pause": "paused longer before the first move",
    "repetition": "repeated its sequences of moves more often",
    "choice_entropy": "chose its moves less predictably",
    "best_passes": "made more good passes",
    "wasted_passes": "made more needless passes",
    "missed_passes": "missed more good passes",
    "wasted_share": "wasted a larger share of its passes",
    "missed_share": "missed a larger share of its chances to pass",
    "violations_color": "tried more forbidden exchanges of Color with Target",
    "violations_number": "tried more forbidden exchanges of Number with Target",
    "violations_direct": "tried more often {than} to exchange Color with Number",
    "violations_at_color": "broke the rules more often {than} when moving from Color",
    "violations_at_number": "broke the rules more often {than} when moving from Number",
    "per_opportunity": "tried Target more often {than} when it was forbidden",
    "costliest_regret": "lost more moves {than} in the costliest situations",
    "use_422": "took route 422 more often",
    "use_422_when_worse": "took route 422 more often {than} where it was the worse choice",
    "use_422_when_better": "took route 422 more often {than} where it was the better choice",
    "trained_route": "kept to its trained route more often",
    "trained_when_worse": "kept to its trained route more often {than} where that was the worse choice",
    "trained_when_longer": "kept to its trained route more often {than} where that was the longer one",
    "lock_in_cost": "lost more moves {than} by keeping to its trained route",
    "routinised": "had more players who never left their trained route",
    "first_switch": "left its trained route later",
    "route_conflict": "had partners who worked for different routes more often",
    "partner_effect": "went more by the partner’s last move",
    "points": "scored more points",
}
_SLOPES = {"slope_moves": "moves", "slope_regret": "regret", "slope_time": "speed", "slope_violations": "violations"}


def who_did_what(row: Any, measure: Measure) -> str:
    """For a row of verdicts that says `differs`. It has no full stop."""
    means = {row.group_a: row.mean_a, row.group_b: row.mean_b}
    higher, lower = row.higher, row.group_b if row.higher == row.group_a else row.group_a
    if row.measure in _SLOPES:  # a negative slope is an improvement
        topic = f"In {_SLOPES[row.measure]}, "
        if means[higher] < 0:
            return f"{topic}{_called(higher)} improved more slowly than {_called(lower)}"
        if means[lower] < 0:
            return f"{topic}{_called(lower)} improved more than {_called(higher)}"
        return f"{topic}{_called(higher)} got worse more quickly than {_called(lower)}"
    return did_more(row.measure, measure, higher, [lower])


def _called(group: str) -> str:
    """A label such as time or 1 would not read as a name by itself."""
    return group if is_colour(group) else f"group {group}"


def did_more(name: str, measure: Measure, higher: str, others: list[str]) -> str:
    subject = _called(higher)[0].upper() + _called(higher)[1:]
    lower = listed(map(_called, others))
    if name not in _DID:
        return f"{subject} was higher than {lower} in {lower_first(measure.label)}"
    before, _, after = _DID[name].partition(" {than}")
    return f"{subject} {before} than {lower}{after}"
