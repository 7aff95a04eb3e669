"""The false positives and coverage that `ttt power --plan` finds for cohorts of format 2, which all should be sound."""

import analysis
import sim
from benchmarks.measuring import finish, hold, sized

STUDIES = sized(400, 2)
LIGHT = {"planning": {"shift": -1.0}}
CROSSOVER = {
    "format": 2,
    "groups": {"all": {}},
    "counterbalance": ["a", "b"],
    "phases": [
        {"name": "a", "hands": 8, "conditions": {"pay": "moves"}},
        {"name": "b", "repeats": "a", "conditions": {"pay": "time"}, "population": LIGHT},
    ],
}
APART = sim.load_design("routines").changed({"sittings.size": 4, "sittings.spread.planning": 0.7})
CASES = {
    "leaving": ("transfer", 30, {"primary": ["violation_rate"]}),
    "an interaction": ("factorial", 24, {"primary": ["regret"], "between": ["training", "pay"]}),
    "a crossover": (CROSSOVER, 24, {"primary": ["regret"], "by": "pay"}),
    "clusters": (APART, 32, {"primary": ["share_422"], "cluster": "sitting"}),
}

if __name__ == "__main__":
    for name, (design, size, plan) in CASES.items():
        for row in analysis.power(design, size, STUDIES, plan=plan, workers=2).table.itertuples():
            print(f"{name}, {row.claim}: power {row.power:.2f}, truth {row.truth:.3g}, bias {row.bias:.2g}")
            hold("false positives", row.false_positive_rate, at_most=0.08)
            hold("coverage", row.coverage, at_least=0.92)
    finish()
