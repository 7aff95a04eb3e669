"""Every benchmark script still runs. At tiny sizes its figures mean nothing, so no target is held to."""

import os
import runpy
import sys
from unittest.mock import patch

import joblib
import pandas as pd
import pyarrow as pa
import pytest

from benchmarks import measuring
from benchmarks.__main__ import NAMES
from tests.helpers import ROOT

# Words from the last figures that each script prints.
LAST_WORDS = {
    "loading": "refusing too large a workbook",
    "comparison": "time over the bare calls",
    "designs": "time for ten times the people",
    "action_models": "over the bare call",
    "action_claims": "found",
    "reliability": "coverage",
    "commands": "peak MB for the full report",
    "simulation": "ten times the cohort of factorial",
    "sweeps": "memory for ten times the studies",
    "fitting": "one core over all",
    "patterns": "fewest swaps",
    "server": "median latency",
    "whole_play": "mean coverage",
    "robustness": "outliers_within_groups: false claims",
    "pairs": "over the mover's own wait",
    "findings": "deals drawn for each participant",
    "routines": "lock_in",
    "recovery": "whose own model is preferred",
    "rivals": "the rival's parameter",
    "populations": "lowest coverage",
    "plan_power": "clusters, ",
    "calibration": "lowest coverage of the primary interval",
    "claims": "any exploratory claim, at worst",
    "design_claims": "any exploratory claim",
    "further_claims": "highest of",
    "caution": "our finds over Welch's",
    "registered": "equivalence at its bound",
    "calls": "save everything",
    "fewer_people": "worst rate of false positives",
    "fuzz": "kinds of failure",
}


@pytest.fixture
def tiny(monkeypatch):
    """Also puts back what a script sets for its whole process."""
    monkeypatch.chdir(ROOT)
    monkeypatch.setattr(sys, "argv", ["benchmark"])
    cores, threads = os.sched_getaffinity(0), pa.cpu_count()
    with (
        patch.dict(os.environ, {measuring.TINY_SWITCH: "1"}),
        pd.option_context("display.width", 200),
        joblib.parallel_config(backend="sequential"),
    ):
        yield
    os.sched_setaffinity(0, cores)
    pa.set_cpu_count(threads)


def test_every_script_has_a_tiny_run():
    assert set(LAST_WORDS) == set(NAMES)


@pytest.mark.skipif(sys.platform != "linux", reason="the benchmarks read /proc and choose their cores")
@pytest.mark.usefixtures("tiny", "rough_fits", "few_large_cohorts", "few_random_sets", "blank_figures")
@pytest.mark.parametrize("name", LAST_WORDS)
def test_a_tiny_run_reaches_its_end(name, capsys):
    status = 0
    try:
        runpy.run_path(str(ROOT / "benchmarks" / f"{name}.py"), run_name="__main__")
    except SystemExit as stop:
        status = stop.code
    assert not status
    assert LAST_WORDS[name] in capsys.readouterr().out


@pytest.mark.parametrize(("switch", "size", "verdict", "fails"), [("", 100, "MISSED", True), ("1", 2, "tiny", False)])
def test_a_missed_target_fails_only_a_run_of_full_size(monkeypatch, capsys, switch, size, verdict, fails):
    monkeypatch.setenv(measuring.TINY_SWITCH, switch)
    monkeypatch.setattr(measuring, "_missed", [])
    measuring.hold("people", measuring.sized(100, 2), at_most=1)
    with pytest.raises(SystemExit) as stop:
        measuring.finish()
    assert stop.value.code == fails
    assert capsys.readouterr().out == f"{verdict:6} people: {size} (at most 1)\n"
