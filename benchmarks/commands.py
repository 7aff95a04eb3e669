"""Whole commands from a cold start on one core, beside the plain script that a researcher would write."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import analysis
import sim
from analysis.figures.chart import DPI, USUAL_FORMATS
from analysis.figures.charts import report_charts
from analysis.figures.style import TWO_COLUMNS
from benchmarks.measuring import best_seconds, finish, hold, peak_megabytes, sized

PLAIN_SCRIPT = """
import sys
import matplotlib.pyplot as plt, pandas as pd, scipy.stats, seaborn as sns

log = pd.read_csv(sys.argv[1]).query("phase == 'test' and action != 'peek'")
log = log.assign(move=log["legal"], passed=log["action"] == "pass", violation=~log["legal"])
people = log.groupby(["group", "participant"]).agg(
    moves=("move", "sum"), passes=("passed", "sum"), violations=("violation", "mean"), hands=("hand", "nunique")
)
people = people.assign(passes=people["passes"] / people["moves"], moves=people["moves"] / people["hands"])
welch = lambda a, b, axis: scipy.stats.ttest_ind(a, b, equal_var=False, axis=axis).statistic
for name in ("moves", "passes", "violations"):
    print(scipy.stats.permutation_test((people[name]["red"], people[name]["blue"]), welch).pvalue)
sns.stripplot(people.reset_index(), x="group", y="moves")
plt.savefig(sys.argv[2], dpi=300)
"""


def saving_alone(log, folder):
    """Only the calls of `savefig`, for the report's figures when they are drawn and laid out."""
    figures = [chart.draw(TWO_COLUMNS) for chart in report_charts(analysis.compare(log)).values()]
    for figure in figures:
        figure.draw_without_rendering()
        figure.set_layout_engine(None)
    return lambda: [figure.savefig(Path(folder, f"f.{kind}"), dpi=DPI) for figure in figures for kind in USUAL_FORMATS]


# Or else our commands would compile our source each time.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
with tempfile.TemporaryDirectory() as folder:
    sim.save(sim.simulate("luiss", sized(30, 4)), log := Path(folder, "log.csv"))
    run = partial(subprocess.run, capture_output=True, check=True)
    analyze = [sys.executable, "-m", "analysis", "analyze", log, "--out", Path(folder, "out")]
    plain, tables, whole, saving = best_seconds(
        lambda: run([sys.executable, "-c", PLAIN_SCRIPT, log, Path(folder, "plain.png")]),
        lambda: run([*analyze, "--tables-only"]),
        lambda: run(analyze),
        saving_alone(log, folder),
        rounds=8,
    )
    print(f"the plain script {plain:.1f} s, --tables-only {tables:.1f} s, everything {whole:.1f} s")
    hold("--tables-only over the plain script", tables / plain, at_most=1)
    hold("the full report over the plain script", whole / plain, at_most=2.5)
    print(f"savefig alone over the plain script: {saving / plain:.2f}")
    sim.save(sim.simulate("luiss", sized(3000, 4)), log)
    large = f"import analysis; analysis.compare({str(log)!r}).save({folder!r} + '/large')"
    hold("peak MB for the full report of 3,000 people a group", peak_megabytes(large), at_most=1000)
finish()
