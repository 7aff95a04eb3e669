"""Lock-in as an outcome, sequences and strategies."""

from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import analysis
import sim
from analysis import figures
from analysis.games.target_the_two.questions import OF_QUESTIONS
from analysis.stats.whole_play import mixture
from benchmarks.routine_cohorts import unequal_training
from benchmarks.whole_play import recovered
from tests.helpers import CLEAN, design, refusal, ttt

THREE_GROUPS = {
    "participants": 5,
    "groups": {"a": {}, "b": {"population": {"passing": 2}}, "c": {}},
    "phases": [{"name": "test", "hands": 3, "deals": "two_routes"}],
}


@pytest.fixture(scope="module")
def counterbalanced():
    return sim.simulate("lock_in", 6)


def moves_of(log):
    return log[log["legal"] & (log["action"] != "peek")].groupby(["participant", "group", "hand"])["action"].agg(tuple)


@cache
def edits(a, b):
    if not a or not b:
        return len(a + b)
    return min(edits(a[1:], b) + 1, edits(a, b[1:]) + 1, edits(a[1:], b[1:]) + (a[0] != b[0]))


class TestLockIn:
    def test_a_questions_measure_works_wherever_a_measure_does(self, counterbalanced):
        names = list(OF_QUESTIONS)
        named = analysis.compare(counterbalanced, names, ["welch"], by="pay")
        assert named.participants[names].notna().any().all()
        assert set(named.pair_verdicts.dropna(subset="p")["measure"]) >= set(names)
        anovas = analysis.compare(counterbalanced, names, plan={"between": ["pay"]}).anovas
        assert [name for name in names if anovas[name].table["p"].isna().all()] == []
        models = analysis.compare(counterbalanced, plan={"formula": [f"{name} ~ pay" for name in names]}).models
        assert [model.outcome for model in models if model.coefficients["p"].notna().all()] == names

    def test_training_is_each_persons_own_and_the_comparisons_are_combined(self, counterbalanced):
        log = counterbalanced[~counterbalanced["participant"].isin(counterbalanced["participant"].unique()[:3])]
        result = analysis.compare(log, ["routinised"], by="pay")
        hands = result.hands.merge(log[["participant", "training"]].drop_duplicates()).query("phase == 'test'")
        kept = (hands["route"] == hands["training"].str[-3:]).groupby(
            [hands["training"], hands["pay"], hands["participant"]]
        )
        cells = kept.all().groupby(["training", "pay"]).agg(["mean", "size"]).unstack()
        weights = cells["size"].prod(axis=1) / cells["size"].sum(axis=1)
        expected = np.average(cells["mean"]["moves"] - cells["mean"]["time"], weights=weights)
        assert result.verdicts["estimate"][0] == pytest.approx(expected)
        assert "with the same training" in result.methods

    def test_lopsided_training_is_allowed_for_in_every_measure(self, counterbalanced):
        log = unequal_training(1)
        is_odd = log["participant"].str[-3:].astype(int) % 2  # half of each cell
        log = log.assign(effort=2 * (log["training"] == "on_422") + is_odd)
        own = analysis.Measure("mean_effort", numerator="effort")
        result = analysis.compare(log, [own, "moves"], primary=[own, "moves"], by="pay")
        assert result.tests.query("measure == 'mean_effort' and test == 'permutation'")["p"].item() < 0.01
        assert result.verdicts[["test", "verdict"]][:2].to_numpy().tolist() == 2 * [["same_hands", "undecided"]]
        assert result.verdicts["estimate"][0] == pytest.approx(0)
        assert "Measures were compared among people with the same training" in result.methods
        assert analysis.compare(counterbalanced, ["moves"], by="pay").verdicts["test"][0] == "permutation"

        anova, model = analysis.anova(log, own, ["pay"]), analysis.model(log, "effort ~ pay")
        assert anova.verdicts.set_index("effect")["p_unadjusted"]["pay"] == pytest.approx(1)
        assert model.verdicts.set_index("effect")["estimate"]["pay[time]"] == pytest.approx(0, abs=1e-9)
        assert analysis.anova(counterbalanced, "moves", ["pay"]).table["effect"].tolist() == ["pay"]
        is_spare = (log["pay"] == "moves") & (log["training"] == "on_442") & ~log["participant"].str.endswith("001")
        assert "unequal shares of each training" in analysis.anova(log[~is_spare], own, ["pay"]).verdicts["reason"][0]

    def test_opposite_training_gets_no_verdict_on_the_trained_route(self, luiss):
        assert analysis.compare(luiss, ["lock_in_cost"]).pair_verdicts["verdict"].tolist() == ["not_comparable"]

    def test_power(self, few_large_cohorts):
        plan = {"by": "pay", "primary": ["lock_in_cost"]}
        assert analysis.power("lock_in", 4, 2, plan=plan, workers=1).table["power"].notna().all()


class TestSequences:
    def test_the_values_of_traminer(self):
        """TraMineR 2.2's dissassoc, on the mean of seqdist(method = "OM", indel = 1, norm = "maxlength")."""
        test = analysis.sequences(sim.simulate(THREE_GROUPS, seed=3)).test.iloc[0]
        assert test[["statistic", "r2"]].tolist() == pytest.approx([1.382921354659, 0.187313569822])
        assert test["p"] == pytest.approx(0.103, abs=0.015)

    @pytest.mark.parametrize("seed", range(3))
    def test_a_naive_analysis_and_table(self, seed):
        log = sim.simulate(design(), seed=seed)
        found, moves = analysis.sequences(log), moves_of(log).unstack()

        def squares(people):
            apart = [
                [edits(a, b) / max(len(a), len(b)) for a, b in zip(*two)] for two in combinations(people.values, 2)
            ]
            return np.mean(apart, axis=1).sum() / len(people)

        total, within = squares(moves), sum(squares(own) for _, own in moves.groupby("group"))
        assert found.test[["statistic", "r2"]].iloc[0].tolist() == pytest.approx(
            [6 * (total / within - 1), 1 - within / total]
        )
        counts = moves_of(log).map(" ".join).value_counts().to_dict()
        assert found.table.groupby("sequence")["hands"].sum().to_dict() == counts
        assert np.allclose(found.table.groupby(["deal", "group"])["share"].sum(), 1)

    @pytest.mark.parametrize("pattern", ["up up * target", "Up, Up, anything, Target", "pass ... target target"])
    def test_a_pattern(self, luiss, pattern):
        def has_it(moves):
            if "pass" in pattern:
                return "pass" in moves[:-2] and moves[-2:] == ("target", "target")
            return any(moves[at : at + 2] == ("up", "up") and moves[at + 3] == "target" for at in range(len(moves) - 3))

        found = analysis.compare(luiss, [analysis.Measure("mine", pattern=pattern)], ["welch"]).participants
        expected = moves_of(luiss.query("phase == 'test'")).map(has_it).groupby("participant").mean()
        assert found["mine"].tolist() == pytest.approx(
            expected[found["participant"]].tolist(), abs=0.04 * ("pass" in pattern)
        )
        assert expected.any()

    def test_the_tree_marks_a_best_path_and_the_index_has_a_row_for_each(self):
        found = analysis.sequences(sim.simulate(design(), player="optimal"))
        dashed = [line for line in figures.sequence_tree(found).lines if line.get_linestyle() == "--"]
        assert len(dashed) in found.table.query("deal == deal[0]")["sequence"].str.split().str.len().tolist()
        assert (~figures.sequence_index(found).collections[0].get_array().mask[:, 0]).sum() == 8

    def test_refusals(self, luiss):
        assert "need the single actions" in refusal(analysis.sequences, CLEAN)
        assert "cannot be read" in refusal(analysis.compare, luiss, [analysis.Measure("mine", pattern="up jump")])
        assert "no verdict" in analysis.sequences(luiss, phase="training").answers[0]


class NeverDown:
    def act(self, view, rng):
        return "target" if "target" in view.legal else "up"


class TestStrategies:
    def test_a_known_mixture_is_recovered(self):
        shares = recovered(0.1, 20, 0)
        assert shares["right"][0] > 0.9
        assert shares["covered"].sum() >= 3

    @given(st.integers(1, 30), st.integers(1, 30))
    def test_where_kinds_are_plain_the_interval_is_the_binomials(self, first, second):
        likelihoods = np.repeat(np.eye(2), [first, second], axis=0).clip(1e-100)
        shares = mixture.best_shares(likelihoods)
        assert shares[0] == pytest.approx(first / (first + second))
        for end in mixture.profile_interval(likelihoods, shares, 0):
            drop = first * np.log(shares[0] / end) + second * np.log(shares[1] / (1 - end))
            assert 2 * drop == pytest.approx(3.8415, abs=0.02)

    def test_none_fits_until_the_user_adds_their_own(self):
        log = sim.simulate(design(max_moves=12), 6, player=NeverDown)
        usual = analysis.strategies(log)
        assert "None of the strategies fits" in " ".join(usual.warnings)
        assert usual.part_verdicts["verdict"].tolist() == ["not_comparable"]
        own = analysis.strategies(log, ["optimal", "random", NeverDown])
        assert set(own.participants["strategy"]) == {"NeverDown"}
        assert not own.warnings

    def test_deals_that_cannot_tell_two_strategies_apart(self):
        phases = [{"name": "test", "hands": 8, "deals": "leads_422"}]
        warnings = analysis.strategies(sim.simulate(design(phases=phases), player="route_422")).warnings
        assert "cannot tell the strategies optimal and route_422 apart" in warnings[0]
        assert not analysis.strategies(sim.simulate("luiss", 4, player="route_422")).warnings


def test_the_command_a_plan_and_the_archive_agree(luiss, saved, tmp_path):
    options = ["--sequences", "--strategies", "--primary", "twice=pattern:up up", "--measure", "twice", "--archive"]
    assert "sequences of moves" in ttt("analyze", saved(luiss), *options, "--out", tmp_path / "out", "--tables-only")
    again = analysis.compare(luiss, plan=tmp_path / "out" / "plan-used.toml")
    for folder in ("out", "out/archive/results"):
        verdicts = pd.read_csv(tmp_path / folder / "verdicts.csv")
        assert verdicts["measure"][:3].tolist() == ["twice", "sequences", "strategies"]
        assert np.allclose(verdicts["p"][:3], again.verdicts["p"][:3])
    assert np.allclose(
        pd.read_csv(tmp_path / "out/strategy_shares.csv")["share"], analysis.strategies(luiss).shares["share"]
    )
