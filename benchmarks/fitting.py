"""`ttt fit`: its growth with the number of people, and its use of the cores."""

import os
from functools import partial

import analysis
import sim
from analysis.loading.provenance import read_clean
from analysis.planning.fitting.models import Play, fit_model
from benchmarks.measuring import best_seconds, finish, hold, in_new_process, sized

FEW, MANY = sized((30, 300), (4, 6))


def model_seconds(people):
    play = Play.of(read_clean(sim.simulate("routines", people // 2)).coded_actions())
    return best_seconds(lambda: fit_model("routine", play, 1), rounds=1)[0]


if __name__ == "__main__":
    (whole,) = best_seconds(partial(analysis.fit, sim.simulate("luiss", FEW // 2)), rounds=1)
    print(f"all of analysis.fit for {FEW} people: {whole:.0f} s on {os.cpu_count()} cores")
    few = model_seconds(FEW)
    hold("time for ten times the people", model_seconds(MANY) / few, at_most=12)
    one_core = in_new_process("from benchmarks.fitting import *; print(model_seconds(FEW))", LOKY_MAX_CPU_COUNT="1")
    hold("one core over all", one_core / few, at_least=1.4)
    finish()
