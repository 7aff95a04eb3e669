"""Timing, and holding a figure to its target."""

import os
import subprocess
import sys
import time

from scipy import stats

_missed = []


def best_seconds(*functions, rounds=5):
    """The best time of each, after a warm-up. They take turns, so that a busy machine slows all alike."""
    times = [[] for _ in functions]
    for _ in range(rounds + 1):
        for own, function in zip(times, functions):
            start = time.perf_counter()
            function()
            own.append(time.perf_counter() - start)
    return [min(own[1:]) for own in times]


def in_new_process(code, **environment):
    """The number that `code` prints last."""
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
    print(f"{'ok    ' if met else 'MISSED'} {what}: {value:.3g} ({target})", flush=True)
    _missed.extend([what] * (not met))


def finish():
    sys.exit(bool(_missed))
