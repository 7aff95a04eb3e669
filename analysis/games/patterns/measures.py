"""What is compared between groups in PATTERNS."""

from analysis.comparing.measures import COMPLETION, VIOLATION_RATE, Measure, mean_of_solved, share
from sim.patterns.notation import VIOLATIONS
from sim.patterns.rules import MOVES

MEASURES = {
    "moves": Measure(
        "Moves per hand",
        mean_of_solved("moves"),
        "count",
        "a player's mean moves in finished hands",
        True,
        if_unfinished="completed",
    ),
    "violation_rate": VIOLATION_RATE,
    "points": Measure(
        "Points per hand", mean_of_solved("points"), "count", "a player's mean score in finished hands", True
    ),
    **{
        f"{kind}_rate": Measure(
            f"Share of {kind} moves", share(kind, "moves"), "share", f"{kind} moves divided by moves"
        )
        for kind in MOVES
    },
    **{
        f"{kind}_rate": Measure(
            f"Rate of {kind} violations",
            share(f"violations_{kind}", "moves", "violations"),
            "share",
            "forbidden attempts of that kind divided by all attempts",
        )
        for kind in VIOLATIONS
    },
    "completion": COMPLETION,
}
