"""Loading and scoring a clean log, against pandas.read_csv."""

import tempfile
from pathlib import Path

import pandas as pd

import analysis
import sim
from benchmarks.measuring import best_seconds, finish, hold, peak_megabytes
from sim.writing import write_table

log = sim.simulate("luiss", 2000).head(1_000_000)
with tempfile.TemporaryDirectory() as folder:
    large, small = Path(folder) / "large.csv", Path(folder) / "small.csv"
    print(f"{write_table(log, large):,} rows, and {write_table(log.head(100_000), small):,}")
    bare, ours, tenth = best_seconds(
        lambda: pd.read_csv(large),
        lambda: analysis.hands(analysis.load(large)),
        lambda: analysis.hands(analysis.load(small)),
    )
    print(f"read_csv {bare:.2f} s, hands(load(file)) {ours:.2f} s")
    hold("time over read_csv", ours / bare, at_most=3)
    hold("time for ten times the rows", ours / tenth, at_most=12)
    hold("peak MB", peak_megabytes(f"import analysis; analysis.hands(analysis.load({str(large)!r}))"), at_most=1000)
finish()
