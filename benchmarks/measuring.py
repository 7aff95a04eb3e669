"""Timing, and holding a figure to its target.

With TTT_TINY_BENCHMARKS=1 a script only shows that it still runs: its sizes are tiny, and no target counts.
"""

import io
import os
import subprocess
import sys
import time
from contextlib import redirect_stdout

from scipy import stats

TINY_SWITCH = "TTT_TINY_BENCHMARKS"
_missed = []


def is_tiny():
    return os.environ.get(TINY_SWITCH) == "1"


def sized(full, tiny):
    return tiny if is_tiny() else full


def some_of(cohorts):
    """A tiny run takes only the last. The tests run one study of each in any case."""
    return sized(cohorts, dict(list(cohorts.items())[-1:]))


def best_seconds(*functions, rounds=5):
    """The best time of each, after a warm-up. They take turns, so that a busy machine slows all alike."""
    times = [[] for _ in functions]
    warm_ups, rounds = sized((1, rounds), (0, 1))
    for _ in range(warm_ups + rounds):
        for own, function in zip(times, functions):
            start = time.perf_counter()
            function()
            own.append(time.perf_counter() - start)
    return [min(own[warm_ups:]) for own in times]


def least_cpu_seconds(*functions, rounds):
    """The least CPU time of each function, over all threads. They take turns, so a busy machine slows all alike."""
    times = [[] for _ in functions]
    for _ in range(sized(rounds, 1)):
        for own, function in zip(times, functions):
            start = time.process_time()
            function()
            own.append(time.process_time() - start)
    return [min(own) for own in times]


def in_new_process(code, **environment):
    """The number that `code` prints last. A tiny run saves the new process, unless it needs its own environment."""
    if is_tiny() and not environment:
        with redirect_stdout(io.StringIO()) as printed:
            exec(code, {})
        return float(printed.getvalue().split()[-1])
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, stdout=subprocess.PIPE, text=True, check=True
    )
    return float(done.stdout.split()[-1])


def peak_megabytes(code):
    """Linux only. Unlike ru_maxrss, VmHWM does not inherit the parent's peak."""
    return in_new_process(f"{code}\nprint(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])") / 1024


def by_chance(studies, rows=1):
    """6%; or more, if the worst of `rows` true rates of 5% would exceed that in over 1% of such runs."""
    return max(stats.binom.ppf(0.99 ** (1 / rows), studies, 0.05) / studies, 0.06)


def hold(what, value, at_least=float("-inf"), at_most=float("inf")):
    met = at_least <= value <= at_most
    target = " and ".join(
        f"{word} {limit:g}"
        for word, limit in (("at least", at_least), ("at most", at_most))
        if abs(limit) != float("inf")
    )
    verdict = "ok" if met else "MISSED"
    if is_tiny():
        verdict = "tiny"
    elif not met:
        _missed.append(what)
    print(f"{verdict:6} {what}: {value:.3g} ({target})", flush=True)


def finish():
    sys.exit(bool(_missed))
