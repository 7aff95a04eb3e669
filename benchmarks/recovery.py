"""Parameter recovery and model recovery, at the 42 hands of `luiss`."""

import pandas as pd

import sim
from analysis.loading.provenance import read_clean
from analysis.planning.fitting.checks import compare_models, recover
from analysis.planning.fitting.models import Play
from benchmarks.measuring import finish, hold, sized

COHORTS, COHORT_SIZE, RECOVERED = sized((10, 10, 600), (1, 2, 20))
LUISS = sim.load_design("luiss")
TRUTHS = {
    "habit": {},
    "planning only": {"population.habit": 0},
    "fixed route": {"groups.red.player": "route_422", "groups.blue.player": "route_442"},
    "routine": {"groups.red.player": "routine", "groups.blue.player": "routine"},
}

table = recover(LUISS, "habit", seed=1, participants=RECOVERED).set_index("trait")
print(table.round(2))
for trait in ("planning", "habit", "slips"):
    hold(f"r of {trait}", table["r"][trait], at_least=0.8)
print("With focus and practice differing between people too:")
print(
    recover(
        LUISS.changed({"population.focus.spread": 0.3, "population.practice.spread": 0.5}), "habit", 1, RECOVERED
    ).round(2)
)

print("The routine player, at the 40 hands of `routines`, with its imprint differing between people:")
table = recover(sim.load_design("routines").changed({"population.imprint.spread": 0.5}), "routine", 1, RECOVERED)
print(table.round(2))
hold("r of the routine player's habit", table.set_index("trait")["r"]["habit"], at_least=0.8)

verdicts = [
    (
        truth,
        compare_models(
            Play.of(read_clean(sim.simulate(LUISS.changed(changes), COHORT_SIZE, seed)).coded_actions()), seed
        )
        .query("preferred")["model"]
        .item(),
    )
    for truth, changes in TRUTHS.items()
    for seed in range(COHORTS)
]
verdicts = pd.DataFrame(verdicts, columns=["true", "preferred"])
print(pd.crosstab(verdicts["true"], verdicts["preferred"]))
hold(
    "share of cohorts of 10 + 10 whose own model is preferred",
    (verdicts["true"] == verdicts["preferred"]).mean(),
    at_least=0.8,
)
finish()
