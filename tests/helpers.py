import io
import os
import shutil
import subprocess
import sys
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pandas as pd
import pytest

import analysis
from analysis.cli import main
from sim.support.text_type import TEXT

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests" / "samples"
WORKED = SAMPLES / "worked-example.csv"
FAULTS = SAMPLES / "faults"
CLEAN = FAULTS / "clean.csv"
FACTORIAL = SAMPLES / "factorial"
COUNTS = ["solved", "moves", "passes", "violations"]
TTT = [sys.executable, "-m", "analysis"]


def expected_hands():
    return pd.read_csv(
        SAMPLES / "worked-example.hands.csv",
        dtype=dict.fromkeys(["participant", "group", "phase", "deal", "route"], TEXT),
    )


def assert_worked(source, columns=("participant", "group", "hand", *COUNTS), **options):
    hands = analysis.hands(analysis.load(source, **options)).sort_values(["participant", "hand"], ignore_index=True)
    pd.testing.assert_frame_equal(hands[list(columns)], expected_hands()[list(columns)])


def assert_clean(source, keys=("participant", "group", "hand"), **options):
    """`source` has the people and moves of clean.csv. Returns its warnings as one text."""
    log, columns = analysis.load(source, **options), [*keys, "moves"]
    found, expected = (table[columns].sort_values(columns).to_numpy().tolist() for table in (log, pd.read_csv(CLEAN)))
    assert found == expected
    return " ".join(analysis.check(log).warnings)


def refusal(function, *arguments, **options):
    with pytest.raises(analysis.InputError) as caught:
        function(*arguments, **options)
    return str(caught.value)


def ttt(*arguments, status=0, folder=ROOT, with_progress=True):
    """What the command prints. It runs in this process, which saves seconds of imports; `TTT` starts a real one."""
    printed, errors, code = io.StringIO(), io.StringIO(), 0
    with (
        chdir(folder),
        redirect_stdout(printed),
        redirect_stderr(printed if with_progress else errors),
        patch("sys.argv", ["ttt", *map(str, arguments)]),
    ):
        try:
            main()
        except SystemExit as stop:
            code = stop.code
    assert code == status or (status is None and code in (0, 2)), printed.getvalue()
    return printed.getvalue() + "".join(errors.getvalue().partition("Error: ")[1:])


def program(*names):
    """The path of an outside program. Without it a test is skipped, except in CI."""
    found = next(filter(None, map(shutil.which, filter(None, names))), None)
    if found is None:
        _not_installed(names[-1])
    return found


def rscript_for_models():
    """As `program`, for R with the packages that fit models."""
    path = program("Rscript")
    is_there = 'stopifnot(all(c("lmerTest", "clubSandwich") %in% .packages(all.available = TRUE)))'
    if subprocess.run([path, "-e", is_there], capture_output=True).returncode:
        _not_installed("R's lmerTest or clubSandwich")
    return path


def _not_installed(name):
    (pytest.fail if os.environ.get("TTT_REQUIRE_PROGRAMS") else pytest.skip)(f"{name} is not installed")


def launch_chromium(playwright):
    """The headless shell is the same engine without a window's parts, and needs much less time."""
    names = ("chromium-headless-shell", "google-chrome", "chromium-browser", "chromium")
    path = program(os.environ.get("TTT_CHROMIUM"), *names)
    return playwright.chromium.launch(
        executable_path=path, args=["--disable-background-networking", "--disable-component-update"]
    )


def counts_log(**groups):
    """A log with one hand for each participant, whose moves are given by group."""
    rows = [(f"{group}{i}", group, 1, moves) for group, own in groups.items() for i, moves in enumerate(own)]
    return pd.DataFrame(rows, columns=["participant", "group", "hand", "moves"])


def design(**keys):
    return {"participants": 4, "groups": {"red": {}, "blue": {}}, "phases": [{"name": "test", "hands": 6}], **keys}
