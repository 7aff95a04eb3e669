"""How many people a pretest, a direction and looks each save, against Welch's test on the test phase.

python -m benchmarks.fewer_people [STUDIES]

The first table is for the design `pretest` as it is. The others add an effect of 0.5 SD to that design's spread.
"""

import sys

import numpy as np

import analysis
import sim
from benchmarks.measuring import by_chance, finish, hold, sized

DESIGN = sim.load_design("pretest")
HANDS = {phase.name: phase.hands for phase in DESIGN.phases}
WAYS = {
    "Welch's test on the test phase": (),
    "a pretest": ("pretest",),
    "a direction": ("direction",),
    "three looks": ("looks",),
    "all three": ("pretest", "direction", "looks"),
}


def plan_with(savings, measure):
    hypothesis = {"measure": measure, "tests": ["welch"]}
    if "pretest" in savings:
        hypothesis["baseline"] = "pretest"
    if "direction" in savings:
        hypothesis["higher"] = "red"
    return {"hypotheses": {"H": hypothesis}, "looks": [10, 20, 30] if "looks" in savings else None}


def needed(savings, measure, sizes, studies, **effect):
    """The largest and the expected size of a group for 80% power, and the mean rate of false positives."""
    power = analysis.power(DESIGN, sizes, studies, plan=plan_with(savings, measure), workers=sized(2, 1), **effect)
    table, most = power.table, power.sample_sizes["estimate"].astype(float)[0]
    expected = np.interp(most, table["participants"], table["expected_participants"])
    return most, expected, table["false_positive_rate"].mean()


def compare_ways(title, measure, sizes, studies, **effect):
    print(f"\n{title}\n| | most people | expected people | saved | expected hands, over Welch's |")
    found = {name: needed(savings, measure, sizes, studies, **effect) for name, savings in WAYS.items()}
    plain = found["Welch's test on the test phase"][1]
    for name, (most, expected, _) in found.items():
        hands = HANDS["test"] + (HANDS["pretest"] if "pretest" in WAYS[name] else 0)
        cost = expected * hands / (plain * HANDS["test"])
        print(f"| {name} | {most:.0f} | {expected:.0f} | {1 - expected / plain:.0%} | {cost:.2f} |")
    hold("all three over Welch's, in people", found["all three"][1] / plain, at_most=0.5)
    worst = max(false_positives for *_, false_positives in found.values())
    hold("worst rate of false positives", worst, at_most=by_chance(studies, len(WAYS)))


if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else sized(1000, 1)
    sizes = sized([15, 24, 36, 54, 81], [9])
    compare_ways("moves, in the design", "moves", sizes, studies)
    for measure in sized(["moves", "pass_rate", "violation_rate"], ["moves"]):
        compare_ways(f"{measure}, 0.5 SD", measure, sizes, studies, effect="0.5 SD")
    finish()
