"""Loading and scoring a clean log, against pandas.read_csv."""

import os
import sys
import tempfile
from pathlib import Path

import pandas as pd

import analysis
import sim
from benchmarks.measuring import best_seconds, finish, hold, in_new_process, peak_megabytes
from sim.support.writing import write_table


def score(path):
    return analysis.hands(analysis.load(path))


def ratio(path):
    bare, ours = best_seconds(lambda: pd.read_csv(path), lambda: score(path), rounds=9)
    print(f"read_csv {bare:.2f} s, hands(load(file)) {ours:.2f} s", file=sys.stderr)
    return ours / bare


if __name__ == "__main__":
    log = sim.simulate("luiss", 2000).head(1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        large, small = Path(folder) / "large.csv", Path(folder) / "small.csv"
        print(f"{write_table(log, large):,} rows, and {write_table(log.head(100_000), small):,}")
        timing = f"from benchmarks.loading import *; print(ratio({str(large)!r}))"
        hold("time over read_csv", in_new_process(timing, OMP_NUM_THREADS=str(os.cpu_count())), at_most=3)
        pinned = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); "
        print(f"the same with both held to one core: {in_new_process(pinned + timing):.2f}")
        whole, tenth = best_seconds(lambda: score(large), lambda: score(small))
        hold("time for ten times the rows", whole / tenth, at_most=12)
        hold("peak MB", peak_megabytes(f"import analysis; analysis.hands(analysis.load({str(large)!r}))"), at_most=1000)
    finish()
