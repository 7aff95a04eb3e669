"""On a full disk, a command says so, and leaves what was there.

A limit on the size of files stands in for the full disk. The system enforces it, so each library meets a real failure.
"""

import gc
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

import sim
from analysis.figures.chart import FORMATS
from analysis.report.folders import output_folder
from analysis.report.paper import write_excel, write_word
from sim.support.writing import replacing, write_new_table
from tests.helpers import CLEAN, SAMPLES, refusal, ttt

resource = pytest.importorskip("resource")
# A library that abandons a half-written file prints a traceback when Python clears it away.
pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
TABLE = pd.DataFrame(np.random.default_rng(1).random((400, 3)), columns=["a", "b", "c"])


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        with patch("sys.dont_write_bytecode", True):  # or Python could leave a cut .pyc file of its own
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def write_figure(path):
    figure = Figure(figsize=(1, 1))
    figure.add_artist(Line2D(TABLE["a"], TABLE["b"]))
    figure.savefig(path)


WRITERS = {
    "csv": lambda path: write_new_table(TABLE, path),
    "dta": lambda path: pyreadstat.write_dta(TABLE, path),
    "sav": lambda path: pyreadstat.write_sav(TABLE, path),
    "xlsx": lambda path: write_excel({"table": TABLE}, path),
    "docx": lambda path: write_word("Methods", [], {}, path),
    **dict.fromkeys(FORMATS, write_figure),
}


@pytest.mark.parametrize("ending", WRITERS)
def test_no_library_leaves_a_cut_file_or_its_own_error(tmp_path, ending):
    def save():
        with output_folder(tmp_path, "test") as folder:
            WRITERS[ending](folder / f"file.{ending}")

    save()
    before = contents(tmp_path)
    size = (tmp_path / f"file.{ending}").stat().st_size
    for room in (0, size // 2, size - 20):
        with room_for(room):
            message = refusal(save)
            gc.collect(1)
        assert "Free some space" in message
        assert contents(tmp_path) == before


@pytest.mark.parametrize(
    "command",
    [
        ["init", "OUT"],
        ["solve", "--all", "--out", "OUT/all.csv"],
        ["simulate", "null", "--participants", 2, "--out", "OUT/log.csv"],
        ["simulate", "null", "--participants", 2, "--out", "OUT/log.parquet"],
        ["check", CLEAN, "--problems", "OUT/problems.csv"],
        ["analyze", CLEAN, "--measure", "moves", "--tables-only", "--archive", "--out", "OUT"],
        ["export", SAMPLES / "study-schema-1.db", "--out", "OUT/log.csv", "--people", "OUT/people/all.csv"],
    ],
    ids=lambda command: command[0],
)
def test_a_command_leaves_what_was_there(tmp_path, command):
    def run(out, status):
        return ttt(*(str(part).replace("OUT", str(out)) for part in command), status=status)

    run(tmp_path / "earlier", 0)
    before = contents(tmp_path)
    largest = max(len(data) for data in before.values() if data)
    for out in ["new/folder"] if command[0] == "init" else ["new/folder", "earlier"]:
        with room_for(largest // 2):
            printed = run(tmp_path / out, 2)
        assert "Free some space" in printed
        assert f"Error: {tmp_path / out}" in printed
        assert contents(tmp_path) == before


def test_a_checkpoint_survives(tmp_path):
    def save(data):
        with replacing(tmp_path / ".checkpoint", is_scratch=True) as file:
            file.write(data)

    save(b"first")
    save(b"second")
    with room_for(2):
        message = refusal(save, b"third")
    assert "Free some space" in message
    assert contents(tmp_path) == {tmp_path / ".checkpoint": b"second"}


def test_another_fault_is_not_blamed_on_the_disk(tmp_path):
    def pieces():
        yield TABLE
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        sim.save(pieces(), tmp_path / "log.csv")
    assert contents(tmp_path) == {}
