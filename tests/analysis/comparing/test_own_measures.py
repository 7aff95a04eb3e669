"""Primary measures that the user chooses, measures that the user defines, and those that are compared on request."""

import itertools
import math
import tomllib

import docx
import numpy as np
import pandas as pd
import pytest
import scipy.stats
from statsmodels.stats.multitest import multipletests

import analysis
import sim
from analysis import Measure
from sim.support.text_type import TEXT
from tests.helpers import CLEAN, WORKED, refusal, ttt

PEEKING = Measure("peek_rate", numerator="peeks", denominator="moves")
LONGEST = Measure("longest", lambda hands: hands["moves"].max())


def planned(result):
    return result.verdicts.query("question in ['primary', 'secondary']").set_index("measure")


def values(log, measure, **settings):
    name = getattr(measure, "name", measure)
    return analysis.compare(log, [measure], ["welch"], **settings).participants.set_index("participant")[name]


class TestPrimary:
    def test_holm_covers_the_chosen_family_and_no_other(self, luiss, result):
        chosen = analysis.compare(luiss, primary=["share_422", "regret"])
        raw = result.tests.query("test == 'permutation'").set_index("measure")["p"]
        verdicts = planned(chosen)
        assert verdicts.query("question == 'primary'").index.tolist() == ["share_422", "regret"]
        expected = multipletests(raw[["share_422", "regret"]], method="holm")[1]
        assert verdicts.loc[["share_422", "regret"], "p_difference"].tolist() == pytest.approx(expected)
        assert verdicts.loc["moves", "p_unadjusted"] == raw["moves"]
        assert ["route 422" in answer for answer in chosen.answers] == [True, False]
        assert "primary measures were use of route 422" in chosen.methods
        assert len(analysis.figures.main_figure(chosen)) == 3

    def test_a_lone_measure_is_primary(self, luiss):
        assert planned(analysis.compare(luiss, plan={"measures": ["regret"]}))["question"].tolist() == ["primary"]

    def test_asking_for_fewer_cannot_shrink_the_family(self, luiss):
        chosen = analysis.compare(luiss, ["regret"], primary=["moves", "regret"])
        assert planned(chosen).index.tolist() == ["moves", "regret"]

    def test_another_choice_departs_from_the_plan(self, luiss):
        assert "primary" in analysis.compare(luiss, primary="regret", plan={"primary": ["moves"]}).warnings[0]

    def test_it_leaves_the_next_comparison_alone(self, luiss, result):
        analysis.compare(luiss, primary=[PEEKING])
        assert analysis.compare(luiss).tests.equals(result.tests)


class TestOwnMeasures:
    def test_against_pandas_and_scipy(self, luiss):
        hands = analysis.hands(luiss).query("phase == 'test'").groupby(["group", "participant"])
        tests = analysis.compare(luiss, [PEEKING, LONGEST], ["welch"]).tests.set_index("measure")
        for name, naive in {"peek_rate": hands.peeks.sum() / hands.moves.sum(), "longest": hands.moves.max()}.items():
            welch = scipy.stats.ttest_ind(naive["red"], naive["blue"], equal_var=False)
            assert tests.loc[name, ["statistic", "p"]].tolist() == pytest.approx([welch.statistic, welch.pvalue])

    @pytest.mark.parametrize("leavers", [False, True])
    def test_one_defined_as_ours_gets_our_numbers(self, luiss, leavers):
        log = luiss[(luiss["hand"] < 25) | (luiss["participant"] < "red-005")] if leavers else luiss
        mine = Measure("mine", numerator="violations", denominator=["moves", "violations"], kind="share")
        tests = analysis.compare(log, [mine, "violation_rate"], bounds={"mine": 0.01, "violation_rate": 0.01}).tests
        numbers = tests.set_index("measure")[["estimate", "ci_low", "statistic", "p"]]
        assert np.allclose(numbers.loc["mine"], numbers.loc["violation_rate"], equal_nan=True)
        assert ("completed" in set(tests["test"])) == leavers

    def test_the_methods_name_only_the_checks_that_were_made(self, luiss):
        methods = analysis.compare(luiss, [LONGEST]).methods
        assert "Bayes factor" in methods
        assert "equivalence" not in methods
        assert "estimating equations" not in methods

    def test_a_column_of_the_log_counts_once_for_each_hand(self, luiss):
        log = luiss.assign(confidence=luiss["hand"].where(luiss["step"] == 1))
        assert set(values(log, Measure("sure", numerator="confidence"))) == {np.mean(range(16, 43))}

    def test_a_code_for_a_missing_value_is_refused(self):
        log = pd.read_csv(CLEAN).assign(rating=[999, *[3, 4, 5] * 7, 2, 2])
        sure = [Measure("sure", numerator="rating")]
        assert "The column 'rating' has the value 999" in refusal(analysis.compare, log, sure)
        assert analysis.compare(analysis.load(log, real=[999]), sure).participants["sure"].max() == 501

    def test_those_without_a_value_are_named(self, luiss):
        some = Measure("some", lambda hands: None if hands["participant"][0] == "red-002" else hands["moves"].sum())
        assert any("red-002" in warning for warning in analysis.compare(luiss, [some]).warnings)

    def test_in_patterns(self):
        log = sim.simulate("patterns", 6)
        assert values(log, Measure("mine", numerator="violations", denominator=["moves", "violations"])).tolist() == (
            pytest.approx(values(log, "violation_rate").tolist())
        )

    @pytest.mark.parametrize(
        ("measure", "said"),
        [
            (Measure("x", numerator="peks"), "Did you mean 'peeks'"),
            (Measure("x", numerator="route"), "holds text"),
            (Measure("x", numerator="step"), "several values in hand 1 of participant 'red-001'"),
            (Measure("x", numerator="moves", kind="share"), "not from 0 to 1 in hand 1"),
            (Measure("x", numerator="moves", kind="rate"), "'rate' is not allowed"),
            (Measure("Moves", numerator="moves"), "is taken"),
            (Measure("main", numerator="moves"), "is taken"),
            (Measure("slope_time", numerator="moves"), "is taken"),
            (Measure("../x", numerator="moves"), "cannot name a measure"),
            (Measure("x", lambda hands: hands["moves"]), "must return one finite number"),
            (Measure("x", lambda hands: math.inf), "must return one finite number"),
            (Measure("x", len, denominator="moves"), "has no numerator, denominator or kind"),
        ],
    )
    def test_refusals(self, luiss, measure, said):
        assert said in refusal(lambda: analysis.compare(luiss, [measure], ["welch"]).verdicts)

    def test_it_needs_one_definition(self, luiss):
        assert "either a function or" in refusal(Measure, "x")
        assert "either a function or" in refusal(Measure, "x", "peeks")
        assert "Two measures" in refusal(analysis.compare, luiss, [PEEKING, Measure("peek_rate", len)])


class TestStored:
    def test_the_command_a_plan_and_python_agree(self, luiss, saved, tmp_path):
        path, first, again = saved(luiss), tmp_path / "first", tmp_path / "again"
        ttt("analyze", path, "--primary", "peek_rate=peeks/moves", "--tables-only", "--out", first)
        plan = first / "plan-used.toml"
        assert tomllib.loads(plan.read_text())["define"]["peek_rate"]["denominator"] == ["moves"]
        ttt("analyze", path, "--plan", plan, "--tables-only", "--out", again)
        python = analysis.compare(path, primary=[PEEKING]).save(tmp_path / "python", tables_only=True)
        assert len({(folder / "verdicts.csv").read_text() for folder in (first, again, python)}) == 1

    def test_a_plan_cannot_hold_a_function(self, luiss, tmp_path):
        plan = analysis.compare(luiss, [LONGEST]).save(tmp_path / "out", tables_only=True) / "plan-used.toml"
        assert "is a Python function" in refusal(analysis.compare, luiss, plan=plan)
        assert not analysis.compare(luiss, [LONGEST], plan=plan).study.departures

    def test_a_label_stays_text(self, luiss, tmp_path, blank_figures):
        label = r"=RT <b>$\x$ 5% & a_b"
        out = analysis.compare(luiss, primary=[Measure("x", numerator="peeks", label=label)]).save(tmp_path / "out")
        page, latex = (out / "report.html").read_text(), (out / "paper" / "tables.tex").read_text()
        assert "=RT &lt;b&gt;" in page
        assert "RT <b>" not in page
        assert r"5\% \& a\_b" in latex
        assert any(label in paragraph.text for paragraph in docx.Document(out / "paper" / "results.docx").paragraphs)


def agreement(pairs):
    same = [one[1] == other[1] for one, other in itertools.combinations(pairs, 2) if one[0] == other[0]]
    return np.mean(same)


def naive_measures(actions):
    pauses, sequences, choices = [], [], []
    for _, hand in actions.groupby("hand"):
        first = list(hand["action"] != "peek").index(True)
        pauses.append(hand["rt_ms"].iloc[: first + 1].sum() / 1000)
        moves = hand[hand["legal"] & (hand["action"] != "peek")]
        sequences.append((None, tuple(moves["action"])))
        for move in moves.itertuples():
            color, target, number, _, up, _ = move.board.split()
            choices.append(((move.position, color if move.position == "color" else number, target, up), move.action))
    seconds = actions["rt_ms"].sum() / 1000
    return {
        "seconds_per_hand": seconds / len(pauses),
        "seconds_per_move": seconds / len(choices),
        "first_pause": np.mean(pauses),
        "repetition": agreement(sequences),
        "choice_entropy": -math.log2(agreement(choices)),
    }


class TestOnRequest:
    NAMES = ("seconds_per_hand", "seconds_per_move", "first_pause", "repetition", "choice_entropy")

    def test_against_plain_loops(self, luiss):
        ours = analysis.compare(luiss, self.NAMES).participants.set_index("participant")
        for participant, actions in analysis.actions(luiss).query("phase == 'test'").groupby("participant"):
            assert ours.loc[participant, list(self.NAMES)].to_dict() == pytest.approx(naive_measures(actions))

    def test_one_deal_played_alike_is_pure_routine(self):
        hand = pd.read_csv(WORKED, dtype=TEXT).query("participant == '007' and hand == '2'")
        people = {"a": "red", "b": "red", "c": "blue", "d": "blue"}
        log = pd.concat(hand.assign(participant=p, group=g, hand=n) for p, g in people.items() for n in (1, 2, 3))
        assert set(values(log, "repetition")) == {1}
        assert set(values(log, "choice_entropy")) == {0}

    def test_a_log_of_counts_gets_no_verdict(self):
        assert set(planned(analysis.compare(CLEAN, self.NAMES))["verdict"]) == {"not_comparable"}

    def test_they_are_not_compared_unasked(self, result):
        assert set(self.NAMES).isdisjoint(result.participants)
