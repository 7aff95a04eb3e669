"""Power sweeps: two workers against one, the cost of a plan and of leavers, memory, and the null's rate."""

import time
from functools import partial

import analysis
import sim
from benchmarks.measuring import best_seconds, finish, hold, least_cpu_seconds, peak_megabytes, sized


def two_workers():
    seconds = {}
    for workers in (1, 2):  # the workers' start-up counts
        start = time.perf_counter()
        table = analysis.power("null", 30, sized(6000, 4), workers=workers).table
        seconds[workers] = time.perf_counter() - start
    print(f"6,000 studies of 30 + 30: {seconds[1]:.0f} s with one worker, {seconds[2]:.0f} s with two")
    hold("two workers over one", seconds[1] / seconds[2], at_least=1.7)
    for row in table.itertuples():
        hold(f"power of null for {row.measure}", row.power, 0.04, 0.06)


def cost_of_a_plan():
    for name, simulated in (("null", 1), ("reminder", 2)):  # a design with a treatment is simulated without it too
        counts = sized((525, 25), (3, 2))
        runs = [partial(analysis.power, name, 30, studies, plan=plan) for plan in (None, {}) for studies in counts]
        many, few, many_planned, few_planned = best_seconds(*runs, rounds=3)
        plain, planned = many - few, many_planned - few_planned
        print(f"{name}: {2 * plain:.1f} ms a study; a plan first takes {few_planned - few:.1f} s to find the truth")
        hold(f"a study of {name} under the default plan, over one without", planned / simulated / plain, at_most=1.05)


def cost_of_leavers():
    complete = sim.load_design("reminder")
    designs = [complete, complete.changed({"format": 2, "dropout": 0.01})]
    studies = sized(200, 2)
    without, with_leavers = least_cpu_seconds(*(partial(analysis.power, one, 30, studies) for one in designs), rounds=3)
    print(f"{studies} studies of 30 + 30: {without:.1f} s of CPU, and {with_leavers:.1f} s with dropout = 0.01")
    hold("power with leavers over power without", with_leavers / without, at_most=5)


def memory():
    counts = sized((200, 2000), (2, 4))
    few, many = (peak_megabytes(f"import analysis; analysis.power('null', 30, {studies})") for studies in counts)
    hold("memory for ten times the studies", many / few, at_most=1.1)


if __name__ == "__main__":
    analysis.power("null", 30, 2)
    two_workers()
    cost_of_a_plan()
    cost_of_leavers()
    memory()
    finish()
