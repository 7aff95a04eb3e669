"""Power sweeps: two workers against one, memory against the number of studies, and the null's rate."""

import time
from functools import partial

import analysis
from benchmarks.measuring import best_seconds, finish, hold, peak_megabytes, sized

if __name__ == "__main__":
    analysis.power("null", 30, 2)
    seconds = {}
    for workers in (1, 2):  # the workers' start-up counts
        start = time.perf_counter()
        table = analysis.power("null", 30, sized(6000, 4), workers=workers).table
        seconds[workers] = time.perf_counter() - start
    print(f"6,000 studies of 30 + 30: {seconds[1]:.0f} s with one worker, {seconds[2]:.0f} s with two")
    hold("two workers over one", seconds[1] / seconds[2], at_least=1.7)
    for row in table.itertuples():
        hold(f"power of null for {row.measure}", row.power, 0.04, 0.06)
    for name, simulated in (("null", 1), ("reminder", 2)):  # a design with a treatment is simulated without it too
        counts = sized((525, 25), (3, 2))
        runs = [partial(analysis.power, name, 30, studies, plan=plan) for plan in (None, {}) for studies in counts]
        many, few, many_planned, few_planned = best_seconds(*runs, rounds=3)
        plain, planned = many - few, many_planned - few_planned
        print(f"{name}: {2 * plain:.1f} ms a study; a plan first takes {few_planned - few:.1f} s to find the truth")
        hold(f"a study of {name} under the default plan, over one without", planned / simulated / plain, at_most=1.05)
    counts = sized((200, 2000), (2, 4))
    few, many = (peak_megabytes(f"import analysis; analysis.power('null', 30, {studies})") for studies in counts)
    hold("memory for ten times the studies", many / few, at_most=1.1)
    finish()
