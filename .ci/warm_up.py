"""Compile each kernel once, before the tests' workers would all do so."""

import analysis
import sim

for design in ("luiss", "routines", "pairs", "patterns"):
    analysis.hands(sim.simulate(design, 2))
analysis.fit("data/examples/synthetic-small.csv")
