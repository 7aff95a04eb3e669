"""Compile each kernel once, before the tests' workers would all do so."""

import analysis
import sim
from analysis.loading.provenance import read_clean
from analysis.planning.fitting.models import PLAYER_MODELS, Play, fit_model

for design in ("luiss", "routines", "pairs", "patterns"):
    analysis.hands(sim.simulate(design, 2))
play = Play.of(read_clean(sim.simulate("luiss", 1).query("hand == 1")).coded_actions())
for model in PLAYER_MODELS.values():
    fit_model(model, play, seed=1)
