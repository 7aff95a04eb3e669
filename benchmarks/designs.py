"""A mixed model against the bare library call, and `ttt analyze` for ten times the people."""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import mixedlm
from mixedlm.inference.ddf import satterthwaite_df

import analysis
import sim
from benchmarks.measuring import best_seconds, finish, hold, sized

FORMULA = "moves ~ group * pay + (1 | participant) + (1 | hand)"
warnings.simplefilter("ignore")

simulated = sim.simulate(sim.load_design("null").changed({"phases.test.hands": 40}), sized(100, 10))
simulated["pay"] = (simulated["participant"].str[-1].astype(int) % 2).map({0: "moves", 1: "time"})
log = analysis.load(simulated)
hands = (
    analysis.hands(log).query("phase == 'test' and solved").merge(simulated[["participant", "pay"]].drop_duplicates())
)
bare = {
    "gaussian": lambda: satterthwaite_df(mixedlm.lmer(FORMULA, hands)),
    "poisson": lambda: mixedlm.glmer(FORMULA, hands, mixedlm.families.Poisson()).vcov(),
}
for family, theirs in bare.items():
    alone, ours = best_seconds(
        theirs, lambda family=family: analysis.model(log, FORMULA, family).coefficients, rounds=5
    )
    print(f"{family}: mixedlm {alone:.3f} s, analysis.model {ours:.3f} s")
    hold(f"a {family} model of 200 people and 40 hands, over the bare call", ours / alone, at_most=1.5)

with tempfile.TemporaryDirectory() as folder:
    runs = []
    for people in sized((300, 3000), (3, 6)):
        sim.save(sim.simulate("luiss", people), path := Path(folder, f"{people}.csv"))
        command = [sys.executable, "-m", "analysis", "analyze", path, "--tables-only", "--out", Path(folder, "out")]
        runs.append(partial(subprocess.run, command, capture_output=True, check=True))
    small, large = best_seconds(*runs, rounds=2)
print(f"--tables-only: {small:.1f} s at 300 a group, {large:.1f} s at 3,000")
hold("time for ten times the people", large / small, at_most=6)
finish()
