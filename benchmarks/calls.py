"""The CPU time of each public analysis, on a small and a large study with leavers. It has no target."""

import tempfile
from functools import partial

import analysis
import sim
from benchmarks.measuring import least_cpu_seconds, sized

DESIGN = sim.load_design("routines").changed({"dropout": 0.003})
SIZES = sized((25, 500), (6,))  # people in each group


def saved(result, tables_only):
    with tempfile.TemporaryDirectory() as folder:
        result.save(folder, tables_only)


def calls_on(people):
    """Each call is taken as far as the text that a notebook shows."""
    log, other = sim.simulate(DESIGN, people, seed=7), sim.simulate(DESIGN, people, seed=8)
    result = analysis.compare(log)
    return {
        "simulate": partial(sim.simulate, DESIGN, people),
        "check": lambda: repr(analysis.check(log)),
        "hands": partial(analysis.hands, log),
        "actions": partial(analysis.actions, log),
        "compare": lambda: repr(analysis.compare(log)),
        "anova": lambda: repr(analysis.anova(log, "moves", between="group", within="phase")),
        "model": lambda: repr(analysis.model(log, "moves ~ group + (1 | participant) + (1 | hand)")),
        "sequences": lambda: repr(analysis.sequences(log)),
        "strategies": lambda: repr(analysis.strategies(log)),
        "robustness": lambda: repr(analysis.robustness(log, "moves")),
        "pool": lambda: repr(analysis.pool({"first": log, "second": other}, "moves")),
        "save the tables": partial(saved, result, True),
        "save everything": partial(saved, result, False),
    }


if __name__ == "__main__":
    studies = [calls_on(people) for people in SIZES]
    print(f"| seconds of CPU | {' | '.join(f'{people} a group' for people in SIZES)} |")
    for name in studies[0]:
        seconds = least_cpu_seconds(*(calls[name] for calls in studies), rounds=2)
        print(f"| {name} | {' | '.join(f'{one:.2f}' for one in seconds)} |", flush=True)
