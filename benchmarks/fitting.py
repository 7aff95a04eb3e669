"""`ttt fit`: its cost beside a report, its growth with the number of people, and its use of the cores."""

import tempfile
from functools import partial

import analysis
import sim
from analysis.loading.provenance import read_clean
from analysis.planning.fitting.models import Play, fit_model
from benchmarks.measuring import best_seconds, finish, hold, in_new_process, least_cpu_seconds, sized

FEW, MANY = sized((30, 300), (4, 6))


def model_seconds(people):
    play = Play.of(read_clean(sim.simulate("routines", people // 2)).coded_actions())
    return best_seconds(lambda: fit_model("routine", play, 1), rounds=1)[0]


def full_report(log):
    with tempfile.TemporaryDirectory() as folder:
        analysis.compare(log).save(folder)


if __name__ == "__main__":
    pilot = sim.simulate("luiss", sized(40, 2))
    fit, report = least_cpu_seconds(partial(analysis.fit, pilot), partial(full_report, pilot), rounds=2)
    print(f"for 40 + 40 people, a fit takes {fit:.1f} s of CPU and a full report {report:.1f} s")
    hold("a fit over a full report", fit / report, at_most=3)
    few = model_seconds(FEW)
    hold("time for ten times the people", model_seconds(MANY) / few, at_most=12)
    one_core = in_new_process("from benchmarks.fitting import *; print(model_seconds(FEW))", LOKY_MAX_CPU_COUNT="1")
    hold("one core over all", one_core / few, at_least=1.4)
    finish()
