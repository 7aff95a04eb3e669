"""Practice is left out, and pooled phases are named."""

import pandas as pd
import pytest

import analysis
import sim
from tests.helpers import FAULTS, design


def with_phases(clean, *names):
    """The first phase takes 10 more moves than the others, which are the clean log."""
    parts = [
        clean.assign(phase=name, hand=clean["hand"] + 2 * at, moves=clean["moves"] + 10 * (at == 0))
        for at, name in enumerate(names)
    ]
    return pd.concat(parts)


@pytest.mark.parametrize(
    "names",
    [
        ("practice", "main"),
        ("allenamento", "prova"),
        ("Practice_1", "game"),
        ("WarmUp", "real"),
        ("mani di prova", "gioco"),
        ("pratica", None),
        ("training", "post-training"),
    ],
)
def test_practice_is_left_out(clean, names):
    result = analysis.compare(with_phases(clean, *names), ["moves"], ["welch"])
    assert result.participants["moves"].equals(analysis.compare(clean).participants["moves"])
    assert "are taken for practice" in " ".join(result.warnings)
    assert analysis.compare(with_phases(clean, *names), phase="all").participants["hands"].max() == 4


def test_the_sample():
    result = analysis.compare(FAULTS / "practice-and-main.csv")
    assert "on the hands of the main phase" in repr(result)


def test_pooled_phases_are_named(clean):
    result = analysis.compare(with_phases(clean, "prova", "gioco"))
    assert result.participants["hands"].max() == 4
    assert "the phases 'prova' and 'gioco' are pooled" in " ".join(result.warnings)


def test_the_saved_plan_leaves_practice_out_again(clean, tmp_path):
    first = analysis.compare(log := with_phases(clean, "practice", "a", "b"))
    assert "all hands but those of practice" in first.methods
    plan = first.save(tmp_path, tables_only=True) / "plan-used.toml"
    pd.testing.assert_frame_equal(analysis.compare(log, plan=plan).tests, first.tests)


def test_a_design_compares_the_same_hands():
    study = sim.load_design(design(phases=[{"name": "practice", "hands": 4}, {"name": "main", "hands": 6}]))
    assert study.hands_compared == analysis.compare(sim.simulate(study)).participants["hands"].max() == 6
