import numpy as np
import pandas as pd
import pytest

import analysis
import sim
from tests.helpers import WORKED, counts_log, design, expected_hands, refusal


def quick(log, **options):
    return analysis.compare(log, ["moves"], ["welch"], **options)


def test_participants_of_the_worked_example():
    result = analysis.compare(WORKED)
    people = result.participants.set_index("participant")
    columns = ["hands", "completion", "moves", "pass_rate", "violation_rate", "regret"]
    assert people.loc["007", columns].tolist() == pytest.approx([3, 2 / 3, 2.5, 1 / 7, 0, 0])
    assert people.loc["012", columns].tolist() == pytest.approx([3, 1, 23 / 3, 4 / 23, 1 / 24, 10 / 3])
    assert people["share_422"].tolist() == pytest.approx([np.nan, 1, 1, 1, 0, 0], nan_ok=True)
    row = result.tests.iloc[0]
    assert row[["measure", "test", "group_a", "group_b", "n_a", "n_b"]].tolist() == [
        "moves",
        "permutation",
        "red",
        "blue",
        3,
        3,
    ]
    assert row["estimate"] == pytest.approx((2.5 + 46 / 3) / 3 - 35 / 9)
    assert result.unfinished["unfinished"].tolist() == [1, 0]


def test_holm_covers_the_primary_measures_within_a_test(result):
    tests = result.tests.query("test == 'welch'").dropna(subset="p_holm").sort_values("p")
    assert set(tests["measure"]) == {"moves", "pass_rate", "violation_rate"}
    assert tests["p_holm"].tolist() == pytest.approx((tests["p"] * [3, 2, 1]).cummax().clip(upper=1).tolist())


def test_the_test_phase_is_compared_unless_told(luiss):
    assert [quick(luiss, phase=phase).participants["hands"].max() for phase in (None, "Training", "all")] == [
        27,
        15,
        42,
    ]
    assert quick(luiss.drop(columns="phase")).study.phase is None


def test_dropouts_are_named(luiss):
    warnings = quick(luiss.query("participant != 'red-001' or phase == 'training'")).warnings
    assert "for lack of a hand in phase test: red-001" in " ".join(warnings)


def test_exclusions_flow_by_group():
    result = quick(WORKED, exclude={"participants": ["044"], "min_seconds": 0.9, "max_seconds": 23, "min_hands": 2})
    assert result.flow.groupby("group")["hands"].agg(list).to_dict() == {
        "red": [9, 9, 9, 7, 5, 4],
        "blue": [9, 9, 6, 6, 6, 6],
    }
    assert result.participants["participant"].tolist() == ["007", "012", "021", "030"]
    assert len(result.hands) == 18
    assert (
        "listed participants (0 in red and 1 in blue), hands of under 0.9 s (2 in red and 0 in blue)" in result.methods
    )


def test_the_baseline_is_the_same_measure_earlier():
    log = sim.simulate("null", 8)
    earlier = quick(log, phase="training").participants.set_index("participant")["moves"]
    by_column = quick(log.assign(before=log["participant"].map(earlier)), covariates=["before"]).tests.iloc[1]
    row = quick(log, baseline="training").tests.iloc[1]
    assert (row["test"], row["df"]) == ("adjusted", 13)
    assert row["statistic"] == pytest.approx(by_column["statistic"])


def test_a_covariate_that_repeats_the_groups_gets_a_note(luiss):
    row = quick(luiss.assign(arm=luiss["group"] + "!"), covariates=["arm"]).tests.iloc[1]
    assert pd.isna(row["p"])
    assert "repeat the groups" in row["note"]


def test_a_plan_reruns_to_identical_numbers(tmp_path):
    log = sim.simulate(design(), 12)
    first = analysis.compare(log, seed=9, bounds={"moves": 0.25}, exclude={"max_seconds": 30})
    plan = first.save(tmp_path, tables_only=True) / "plan-used.toml"
    pd.testing.assert_frame_equal(analysis.compare(log, plan=plan).tests, first.tests, check_exact=True)
    departed = analysis.compare(log, plan=plan, seed=2)
    assert departed.tests["p"][0] != first.tests["p"][0]
    assert departed.warnings[0] == "This analysis departs from plan-used.toml in: seed."


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"measures": ["move"]}, "Did you mean 'moves'?"),
        ({"tests": ["t"]}, "unknown test 't'"),
        ({"groups": ["red", "green"]}, "no group 'green'"),
        ({"groups": ["red", "RED"]}, "twice"),
        ({"phase": "training"}, "no phase 'training'"),
        ({"bounds": {"moves": -1}}, "bounds.moves"),
        ({"exclude": {"participants": ["7"]}}, "no participant '7'"),
        ({"exclude": {"min_hands": 9}}, "No hand of group 'red' is left"),
        ({"covariates": ["rt_ms"]}, "changes within hand 1 of participant"),
        ({"baseline": "test"}, "among the compared hands"),
    ],
)
def test_bad_settings(options, words):
    assert words in refusal(analysis.compare, WORKED, **options)


def test_one_group_is_described_with_a_warning():
    result = analysis.compare(counts_log(red=[3, 4]))
    assert result.answers[0].startswith("Moves per hand averaged 3.50")
    assert result.warnings[0].startswith("The log has only the group 'red'")


def test_a_users_column_is_not_mistaken_for_a_score_of_its_name(luiss):
    log = luiss.assign(regret=luiss["participant"].str[-1].astype(int) + 20.5)
    named = analysis.compare(log.rename(columns={"regret": "scale"}), ["moves"], ["welch"], covariates=["scale"])
    assert analysis.compare(log, ["moves"], ["welch"], covariates=["regret"]).tests["p"].equals(named.tests["p"])
    timed = counts_log(red=[3, 4, 5], blue=[3, 4, 6]).assign(seconds=[10, 20, 30, 40, 50, 90])
    assert analysis.model(timed, "seconds ~ group").coefficients["estimate"].tolist() == pytest.approx([60, -40])


class TestQuestions:
    def test_slopes_are_least_squares(self, result):
        own = result.hands.query("participant == 'blue-003' and solved and phase == 'test'")  # training differs
        slopes = result.questions["learning"].values.set_index("participant").loc["blue-003"]
        for name, values in (("moves", own["moves"] - own["par"]), ("regret", own["regret"])):
            assert slopes[f"slope_{name}"] == pytest.approx(np.polyfit(np.log2(own["hand"]), values, 1)[0])

    def test_the_trained_route_comes_from_the_deals_and_not_from_the_label(self, luiss, result):
        relabelled = analysis.compare(luiss.replace({"group": {"red": "blue", "blue": "red"}}), ["moves"], ["welch"])
        assert (
            relabelled.questions["lock_in"]
            .values["trained_route"]
            .equals(result.questions["lock_in"].values["trained_route"])
        )
        assert "cannot answer" in quick(sim.simulate("null", 3)).questions["lock_in"].explanation

    def test_passes_and_violations_of_the_worked_example(self):
        questions = analysis.compare(WORKED).questions
        passes = questions["passes"].values.set_index("participant")
        total = expected_hands().groupby("participant")["passes"].mean()
        assert (passes["best_passes"] + passes["wasted_passes"]).tolist() == pytest.approx(total.tolist())
        assert passes.loc["030", ["wasted_passes", "missed_passes"]].tolist() == [0, 0]  # no regret at all
        assert passes.loc["044", "wasted_passes"] == pytest.approx(1 / 3)  # passed while holding 2H
        row = questions["violations"].values.set_index("participant").loc["021"]
        # 021 made 11 moves and 3 violations, all from Number, and had 5 turns on which Target was forbidden.
        measures = ["violations_direct", "violations_at_number", "violations_at_color", "per_opportunity"]
        assert row[measures].tolist() == pytest.approx([2 / 14, 3 / 8, 0, 1 / 5])

    def test_missed_passes_and_the_costliest_situation(self, luiss, result):
        moves = analysis.actions(luiss).query("phase == 'test'").dropna(subset="regret")
        missed = moves.query("best == 'pass' and action != 'pass'")
        assert (missed["regret"] > 0).all()
        assert result.questions["passes"].values["missed_passes"].sum() * 27 == pytest.approx(len(missed))
        assert result.questions["mistakes"].table["regret"][0] == pytest.approx(
            moves.groupby(["known", "position"])["regret"].sum().max()
        )


def test_an_empty_plan_is_not_the_default_plan(tmp_path):
    (tmp_path / "plan.toml").touch()
    assert "the file is empty" in refusal(analysis.compare, WORKED, plan=tmp_path / "plan.toml")
