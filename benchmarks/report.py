"""The whole of `ttt analyze` against `--tables-only`, as commands."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import sim
from benchmarks.measuring import best_seconds, finish, hold

# Or else both commands would compile our source each time, which flatters the ratio.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
with tempfile.TemporaryDirectory() as folder:
    sim.save(sim.simulate("luiss", 30), log := Path(folder, "log.csv"))
    command = [sys.executable, "-m", "analysis", "analyze", log, "--out", Path(folder, "out")]
    run = partial(subprocess.run, capture_output=True, check=True)
    tables, whole = best_seconds(lambda: run([*command, "--tables-only"]), lambda: run(command), rounds=4)
print(f"--tables-only {tables:.1f} s, everything {whole:.1f} s, on {os.cpu_count()} cores")
hold("the default run over --tables-only", whole / tables, at_most=3)
finish()
