"""Compile each kernel once, before the tests' workers would all do so."""

import analysis
import sim
from analysis.planning.fitting import checks

for design in ("luiss", "routines", "pairs", "patterns"):
    analysis.hands(sim.simulate(design, 2))
checks.RECOVERY_PARTICIPANTS = 20
analysis.fit("data/examples/synthetic-small.csv")
