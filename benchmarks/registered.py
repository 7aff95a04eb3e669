"""False claims under hypotheses, directions, bounds in SDs, looks and another alpha, where none may be made.

python -m benchmarks.registered [STUDIES]
"""

import sys

import analysis
import sim
from benchmarks.measuring import by_chance, finish, hold, sized, some_of

SHORT = [{"name": "training", "hands": 5}, {"name": "test", "hands": 8}]
NULL = sim.load_design({"format": 2, "groups": {"red": {}, "blue": {}}, "phases": SHORT})
UNEQUAL = NULL.changed({"groups.red.participants": 8, "groups.blue.participants": 32})
LEAVING = NULL.changed({"groups.red.dropout": 0.03})
THREE = {name: {"measure": name, "higher": "red"} for name in ("moves", "pass_rate", "violation_rate")}


def one(**keys):
    return {"H": {"measure": "moves", **keys}}


# Each has a design, a plan, and the share of the studies that it needs: those that are analysed in full are slow.
PLACEBOS = {
    "three looks": (NULL, {"primary": ["moves"], "looks": [15, 30, 45]}, 1),
    "five looks, three primary measures": (NULL, {"looks": [10, 20, 30, 40, 50]}, 1),
    "three one-sided hypotheses, two looks": (NULL, {"hypotheses": THREE, "looks": [20, 40]}, 1),
    "one-sided, three looks, a baseline": (
        NULL,
        {"hypotheses": one(higher="red", baseline="training"), "looks": [15, 30, 45]},
        1,
    ),
    "one-sided for the 8 of 8 + 32": (UNEQUAL, {"hypotheses": one(higher="red")}, 1),
    "one-sided for the 32 of 8 + 32": (UNEQUAL, {"hypotheses": one(higher="blue")}, 1),
    "alpha = .01": (NULL, {"primary": ["moves"], "alpha": 0.01}, 1),
    "one-sided, two looks, leavers": (LEAVING, {"hypotheses": one(higher="blue"), "looks": [15, 30]}, 0.25),
    "one-sided, a contrast of 8 + 32": (UNEQUAL, {"hypotheses": one(between="group", higher="blue")}, 0.25),
    "one-sided, a model of 8 + 32": (
        UNEQUAL,
        {"hypotheses": {"H": {"formula": "moves ~ group", "term": "group", "higher": "blue"}}},
        0.25,
    ),
}

if __name__ == "__main__":
    studies = int(sys.argv[1]) if sys.argv[1:] else sized(4000, 4)
    for name, (design, plan, share) in some_of(PLACEBOS).items():
        count = round(share * studies)
        table = analysis.power(design, studies=count, plan=plan, workers=sized(2, 1)).table
        limit = by_chance(count, len(PLACEBOS)) * plan.get("alpha", 0.05) / 0.05
        hold(f"{name}, {count} studies", table["any_power"][0], at_most=max(limit, 0.015))
    for looks in sized([[60], [30, 60]], [[10]]):
        plan = {"hypotheses": one(bound="0.5 SD"), "looks": looks}
        table = analysis.power(NULL, studies=studies, plan=plan, effect={"H": "0.5 SD"}).table
        hold(f"equivalence at its bound, looks {looks}", table["power"][0], at_most=by_chance(studies, len(PLACEBOS)))
    finish()
