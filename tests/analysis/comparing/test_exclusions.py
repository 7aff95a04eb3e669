import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import analysis
from analysis import figures
from analysis.comparing.study.exclusion_rules import Rule
from tests.helpers import counts_log, refusal, ttt

LOG = counts_log(red=[4, 5, 5, 6, 6, 7, 30], blue=[9, 10, 10, 11, 12, 13, 1]).assign(
    quiz_attempts=[1, 3, 1, 1, None, 1, 1] * 2, language=["it"] * 13 + ["EN"], passes=[0] * 12 + [12, 0]
)


def compared(log=LOG, **exclude):
    return analysis.compare(log, ["moves"], ["welch"], exclude=exclude)


def removed(**exclude):
    return sorted(set(LOG["participant"]) - set(compared(**exclude).participants["participant"]))


@pytest.mark.parametrize(
    ("rule", "people"),
    [
        ("quiz_attempts over 2", ["blue1", "red1"]),
        ("moves>=13", ["blue5", "red6"]),
        ("moves < 4", ["blue6"]),
        ("pass_rate > 20%", ["blue5"]),
        ("language != it", ["blue6"]),
        ("`language` = 'en'", ["blue6"]),
        ("moves beyond 3 SD", ["red6"]),
        ("moves below 1 sd", ["blue6"]),
        ("moves beyond 1.5 MADs", ["blue6", "red6"]),
    ],
)
def test_a_rule_removes_those_who_meet_it(rule, people):
    assert removed(rules=[rule]) == people


@settings(max_examples=10)
@given(st.lists(st.integers(1, 60), min_size=16, max_size=16), st.permutations(["red", "blue"] * 8))
def test_outliers_are_those_of_everyone_together_whatever_the_groups(moves, groups):
    log = pd.DataFrame({"participant": list("abcdefghijklmnop"), "group": groups, "hand": 1, "moves": moves})
    is_kept = np.abs(moves - np.mean(moves)) <= 2 * np.std(moves, ddof=1) + 1e-9
    assert set(compared(log, rules=["moves beyond 2 SD"]).participants["participant"]) == set(
        log["participant"][is_kept]
    )


def test_the_order_of_rules_does_not_change_who_is_left():
    rules = ["moves beyond 2 SD", "moves beyond 3 MAD", "quiz_attempts > 2"]
    assert removed(rules=rules) == removed(rules=rules[::-1]) == ["blue1", "red1", "red6"]


def test_methods_warnings_and_the_diagram_count_by_group_and_rule():
    result = compared(rules=["quiz_attempts > 2", "moves beyond 2 SD", "language == fr"])
    assert "participants with quiz_attempts > 2 (1 in red and 1 in blue)" in result.methods
    assert "from the mean of all groups together (1 in red and 0 in blue)" in result.methods
    assert "2 of the participants for lack of a value for the rule" in " ".join(result.warnings)
    assert "Nobody has the label" in " ".join(result.warnings)
    texts = [text.get_text() for text in figures.flow_diagram(result).texts]
    assert (texts.count("−1 participant"), texts.count("5 participants\n5 hands")) == (3, 1)
    assert "more people from one group" in " ".join(compared(rules=["moves > 8"]).warnings)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("__import__('os').getcwd() > 0", "cannot be read"),
        ("moves > 3 and passes > 1", "one condition"),
        ("moves beyond 3", "cannot be read"),
        ("pass_rate > 0,2", "cannot be read"),
        ("pass_rate > 20", "a share from 0 to 1"),
        ("quiz_atempts > 2", "Did you mean 'quiz_attempts'"),
        ("language > 2", "holds labels"),
        ("participant == red1", "names a person"),
        ("pass_rate beyond 3 MAD", "Use SD"),
        ("regret > 1", "nobody has a value"),
        ("moves > 0", "No hand of group"),
    ],
)
def test_a_bad_rule_is_refused(rule, message):
    assert message in refusal(compared, rules=[rule])


@given(st.text("moves <>=!.3%`'sdMA", max_size=14))
def test_any_text_is_a_rule_or_our_own_error(text):
    try:
        assert Rule.of(Rule.of(text).text).name == Rule.of(text).name.replace("  ", " ")
    except analysis.InputError as error:
        assert "cannot be read" in str(error)  # noqa: PT017


@pytest.mark.parametrize(
    "text",
    [
        "red1\nblue2\nghost\n",
        "\ufeff# left the room\r\n RED1 \r\n\r\nblue2\r\nghost",
        "Subject\nred1\nblue2\nghost\n",
        "red1, blue2, ghost",
        "reason;participant\nphone;red1\nlate;blue2\nill;ghost\n",
    ],
)
def test_a_list_from_a_file_reports_a_stranger_and_goes_on(saved, text):
    path = saved(text, "list.csv")
    assert removed(file=path) == ["blue2", "red1"]
    assert "1 of those whom the file lists for exclusion are not in the log: ghost." in compared(file=path).warnings


@pytest.mark.parametrize("text", ["", "participant\n", "participant,reason\n,late\n"])
def test_a_list_of_nobody_may_be_a_failed_export(saved, text):
    assert "list.csv lists nobody" in refusal(compared, file=saved(text, "list.csv"))


def test_a_list_in_a_workbook_and_one_that_is_unclear(saved, tmp_path):
    pd.DataFrame({"participant": ["red1"], "why": ["late"]}).to_excel(tmp_path / "list.xlsx", index=False)
    assert removed(file=tmp_path / "list.xlsx") == ["red1"]
    assert "one label a line" in refusal(compared, file=saved("red1,late\nblue2,ill\n", "list.csv"))


def test_the_command_a_plan_and_the_archive_agree(saved, tmp_path):
    log, listed = saved(LOG), saved("red0\nghost\n", "plans/list.txt")
    plan = saved('measures = ["moves"]\n[exclude]\nfile = "list.txt"\nrules = ["quiz_attempts > 2"]', "plans/plan.toml")
    options = ["--exclude-file", listed, "--exclude-rule", "quiz_attempts > 2", "--measure", "moves"]
    ttt("analyze", log, *options, "--out", tmp_path / "out", "--tables-only", "--archive")
    flow = analysis.compare(log, plan=plan).flow
    assert flow["participants"].tolist() == [7, 7, 6, 7, 5, 6]
    assert pd.read_csv(tmp_path / "out/archive/results/flow.csv").to_numpy().tolist() == flow.to_numpy().tolist()
    shared = [tmp_path / "out/results.json", tmp_path / "out/archive/plan.toml", tmp_path / "out/archive/README.md"]
    assert not [path for path in shared for word in ("ghost", "red0", "list.txt") if word in path.read_text("utf-8")]
