"""PATTERNS through the shared pipeline."""

import numpy as np
import pandas as pd
import pytest
import scipy.stats

import analysis
import sim
from analysis.games.patterns import outcomes
from tests.helpers import refusal

MIXED = sim.load_design("patterns").changed({"seating": "mixed"})


def test_the_bare_columns_are_enough():
    log = sim.simulate("patterns", 4)
    bare = log[["table", "participant", "group", "hand", "deal", "action"]]
    pd.testing.assert_frame_equal(analysis.hands(bare), analysis.hands(log))
    assert "Columns missing: table" in refusal(analysis.load, log.drop(columns="table"))


def test_the_table_is_the_unit():
    result = analysis.compare(sim.simulate("patterns", 12))
    means = result.hands.groupby(["group", "table"])["moves"].mean()
    row = result.tests.query("measure == 'moves' and test == 'welch'").iloc[0]
    assert (row["n_a"], row["n_b"], len(result.participants)) == (6, 6, 24)
    assert row["p"] == pytest.approx(scipy.stats.ttest_ind(means["red"], means["blue"], equal_var=False).pvalue)


def test_red_against_blue_is_paired():
    result = analysis.compare(sim.simulate(MIXED, 10).sample(frac=1, random_state=0))
    means = result.hands.groupby(["group", "table"])["points"].mean()
    row = result.tests.query("measure == 'points' and test == 'welch'").iloc[0]
    assert row["p"] == pytest.approx(scipy.stats.ttest_rel(means["red"], means["blue"]).pvalue)
    assert "paired t-test" in row["note"]
    assert "in pairs" in result.methods


def test_both_kinds_of_table_at_once_are_refused():
    mixed = sim.simulate(MIXED, 2)
    log = pd.concat([sim.simulate("patterns", 2), mixed.assign(participant="x" + mixed["participant"])])
    assert "compared in pairs" in refusal(analysis.compare, log)


def test_outcomes():
    logs = {name: sim.simulate("patterns", 40, seed) for seed, name in enumerate("ab")}
    table, hands = outcomes(logs).set_index(["log", "outcome"]), analysis.hands(logs["b"])
    assert table.loc[("b", "starter wins"), "share"] == pytest.approx(hands.query("won")["started"].mean())
    assert table.loc[("b", "drawn"), "share"] == pytest.approx(hands.query("solved")["drawn"].mean())
    np.testing.assert_allclose(table.loc["b", "change"], table.loc["b", "share"] - table.loc["a", "share"])
    assert (table.loc["b", "change_low"] < table.loc["b", "change"]).all()


def test_odd_groups_cannot_be_seated():
    assert "cannot sit in twos" in refusal(sim.simulate, "patterns", 5)
