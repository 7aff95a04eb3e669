"""Loading and scoring against pandas on the same input; growth at ten times the size; and input past the limits."""

import os
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

import analysis
import sim
from analysis.loading import limits
from benchmarks.measuring import best_seconds, finish, hold, in_new_process, peak_megabytes, sized
from sim.support.writing import write_table

ALL_CORES = {"OMP_NUM_THREADS": str(os.cpu_count())}
BY_PANDAS = {
    "plain": pd.read_csv,
    "semicolons": lambda path: pd.read_csv(path, sep=";", encoding="windows-1252", skiprows=1),
    "folder": lambda path: pd.concat(map(pd.read_csv, sorted(Path(path).iterdir()))),
}


def score(path):
    return analysis.hands(analysis.load(path))


def ratio(path, kind):
    bare, ours = best_seconds(lambda: BY_PANDAS[kind](path), lambda: score(path), rounds=9)
    print(f"pandas {bare:.2f} s, hands(load(...)) {ours:.2f} s", file=sys.stderr)
    return ours / bare


def first_call(path):
    _ = analysis.load, analysis.hands  # imported now, as pandas is
    start = time.perf_counter()
    score(path)
    return time.perf_counter() - start


def run(function, *arguments):
    return f"from benchmarks.loading import *; print({function}(*{list(map(str, arguments))!r}))"


def peak(path):
    return peak_megabytes(f"import analysis; analysis.hands(analysis.load({str(path)!r}))")


def semicolons(log, path):
    text = log.replace({"group": {"blue": "più"}}).to_csv(index=False, sep=";", decimal=",", lineterminator="\r\n")
    path.write_bytes(f"Studio di Forlì\r\n{text}".encode("windows-1252"))
    return path


def psychopy(log, folder, people):
    """With the columns that Builder writes for a loop of one routine."""
    folder.mkdir()
    for name, rows in list(log.groupby("participant"))[:people]:
        count, started = np.arange(len(rows)), rows["rt_ms"].cumsum() / 997
        table = rows[["hand", "deal", "action"]].assign(
            **{"trials.thisRepN": 0, "trials.thisTrialN": count, "trials.thisN": count, "trials.thisIndex": count},
            **{
                "trial.started": started,
                "key.keys": "a",
                "key.rt": rows["rt_ms"] / 1000.3,
                "trial.stopped": started + 1,
            },
            **{"participant": name, "group": rows["group"], "date": "2024-03-11_15h34", "expName": "ttt"},
            **{"psychopyVersion": "2024.2.4", "frameRate": 60.0678, "": ""},
        )
        table.to_csv(folder / f"{name}.csv", index=False, encoding="utf-8-sig")
    return folder


def counts(people, path):
    person = np.repeat(np.arange(people), 2)
    table = {"participant": person, "group": person % 2, "hand": np.tile([1, 2], people), "moves": 5 + person % 3}
    pd.DataFrame(table).to_csv(path, index=False)
    return path


def wide(columns, path):
    others = range(columns - 4)
    header, row = "".join(f",x{at}y" for at in others), "".join(f",{at}" for at in others)
    path.write_text(f"participant,group,hand,moves{header}\na,red,1,5{row}\n")
    return path


def with_footer(log, path):
    """A short last row leaves the whole file to the careful reader."""
    path.write_text(log.to_csv(index=False) + "Exported 2014-04-09\n")
    return path


def past_the_limits(folder):
    header = "participant,group,hand,deal,action\n"
    with (folder / "file size").open("wb") as file:
        file.truncate(limits.FILE_BYTES + 1)
    wide(limits.COLUMNS + 1, folder / "columns")
    (folder / "line").write_text("," * 5 * limits.CHARACTERS_IN_A_LINE)
    (folder / "cell").write_text(header + "a,red,1,x," + "y" * (limits.CHARACTERS_IN_A_CELL + 1))
    (folder / "cells").write_text(header + ("," * 999 + "\n") * (limits.CELLS_IN_A_SHEET // 1000 + 1))
    (folder / "JSON depth").write_text("[" * 10_000_000)
    (folder / "actions in a hand").write_text(header + "a,red,1,3H 4C 3C 2H 2C 4H,peek\n" * 1_000_000)
    pyarrow.parquet.write_table(pa.table({"hand": np.zeros(limits.PARQUET_ROWS + 1, np.int8)}), folder / "Parquet rows")
    for name, member in (("workbook", "xl/worksheets/sheet1.xml"), ("archive", "log.csv")):
        with zipfile.ZipFile(folder / name, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(member, b" " * (limits.UNPACKED_WORKBOOK_BYTES + 1))
    return sorted(folder.iterdir())


def refused(path):
    try:
        analysis.load(path)
    except analysis.InputError as error:
        if "limit" in str(error):
            return
    raise AssertionError(f"{path} was not refused for a limit")


if __name__ == "__main__":
    log = sim.simulate("luiss", sized(2000, 4)).head(1_000_000)
    a_tenth, people, columns = log.head(sized(100_000, 300)), sized(20_000, 20), sized(5000, 10)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_table(log, large := folder / "large.csv")
        write_table(a_tenth, small := folder / "small.csv")
        italian, files = semicolons(log, folder / "semicolons.csv"), psychopy(log, folder / "200", 200)
        hold("a million rows over read_csv", in_new_process(run("ratio", large, "plain"), **ALL_CORES), at_most=4)
        pinned = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]); "
        print(f"the same with both held to one core: {in_new_process(pinned + run('ratio', large, 'plain')):.2f}")
        print(f"the first call of a process: {in_new_process(run('first_call', large), **ALL_CORES):.2f} s")
        hold("peak MB", peak(large), at_most=1000)
        hold("with semicolons and a title", in_new_process(run("ratio", italian, "semicolons"), **ALL_CORES), at_most=4)
        hold("peak MB", peak(italian), at_most=1000)
        hold("200 PsychoPy files", in_new_process(run("ratio", files, "folder"), **ALL_CORES), at_most=4)

        for what, (one, ten) in {
            "rows": (small, large),
            "rows above a footer": (with_footer(a_tenth, folder / "f1"), with_footer(log, folder / "f10")),
            "people": (counts(people, folder / "p1"), counts(10 * people, folder / "p10")),
            "files": (files, psychopy(log, folder / "2000", 2000)),
            "columns": (wide(columns, folder / "w1"), wide(10 * columns, folder / "w10")),
        }.items():
            tenth, whole = best_seconds(lambda one=one: score(one), lambda ten=ten: score(ten), rounds=2)
            hold(f"time for ten times the {what} ({whole:.1f} s)", whole / tenth, at_most=13)
            hold(f"memory for the same ({(most := peak(ten)):.0f} MB)", most / peak(one), at_most=10)

        (folder / "limits").mkdir()
        (usual,) = best_seconds(lambda: score(large), rounds=2)
        for path in past_the_limits(folder / "limits"):
            (seconds,) = best_seconds(lambda path=path: refused(path), rounds=1)
            hold(
                f"refusing too large a {path.name} ({seconds:.1f} s), over loading a million rows",
                seconds / usual,
                at_most=15,
            )
            hold("peak MB", peak_megabytes(run("refused", path)), at_most=1000)
    finish()
