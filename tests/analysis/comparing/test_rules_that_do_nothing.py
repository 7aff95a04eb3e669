"""A rule or a list that is slightly wrong must not pass for one that nobody meets."""

import numpy as np
import pandas as pd
import pytest

import analysis
import sim
from tests.helpers import SAMPLES, refusal


@pytest.fixture(scope="module", params=["alone", "pairs"])
def study(request):
    """Analyses eight participants or pairs in each group. The first person differs from all others."""
    changes = {"phases.training.hands": 1, "phases.test.hands": 2}
    design = sim.load_design("pairs" if request.param == "pairs" else "luiss").changed(changes)
    log = sim.simulate(design, 16 if request.param == "pairs" else 8)
    log["participant"] = log["participant"].replace({log["participant"][0]: "Anna Rossi"})
    people = pd.DataFrame({"participant": log["participant"].unique()})
    columns = {
        "quiz_percent": (40, 90),
        "accuracy": (40, 90),
        "share": (0.4, 0.9),
        "language": ("English ", "italian"),
        "consent": (False, True),
        "answer": ("No, I do not agree", "Yes"),
        "progress": ("finished", "finished"),
    }
    people = people.assign(**{name: np.where(people.index == 0, *values) for name, values in columns.items()})
    loaded = analysis.load(log, people=people)
    return lambda **exclude: analysis.compare(loaded, ["moves"], ["welch"], exclude=exclude)


def removed(result):
    return 16 - result.verdicts[["n_a", "n_b"]].iloc[0].sum()


def test_a_percentage_on_a_column_of_percentages():
    log = SAMPLES / "reports" / "percent-rule-on-a-percent-column" / "log.csv"
    result = analysis.compare(log, ["moves"], ["welch"], exclude={"rules": ["quiz_percent < 60%"]})
    assert result.hands["participant"].nunique() - len(result.participants) == 6


@pytest.mark.parametrize(
    "rule", ["quiz_percent < 60%", "quiz_percent < 60", "accuracy < 60", "share < 60%", "language == english"]
)
def test_a_clear_rule_removes_the_one_who_meets_it(study, rule):
    assert removed(study(rules=[rule])) == 1


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("accuracy < 80%", "runs from 40 to 90, so we cannot tell what 80% is"),
        ("moves > 20%", "we cannot tell what 20% is"),
        ("quiz_percent < 0.6", "Write 60%"),
        ("share > 80", "Write 0.8"),
        ("language == Engilsh", "somebody has 'English'"),
        ("language != italain", "somebody has 'italian'"),
        ("language == en", "somebody has 'English'"),
        ("consent == no", "somebody has 'false'"),
        ("answer == no", "write answer == `No, I do not agree`"),
    ],
)
def test_a_doubtful_rule_is_refused(study, rule, words):
    assert words in refusal(study, rules=[rule])


@pytest.mark.parametrize("rule", ["language == french", "progress == unfinished", "accuracy < 10", "moves > 900"])
def test_a_rule_that_nobody_meets_says_so(study, rule):
    result = study(rules=[rule])
    assert removed(result) == 0
    assert [text for text in result.warnings if rule in text and "met nobody" in text]


@pytest.mark.parametrize("label", ["Anna Rosi", "anna_rossi", "Anna  Róssi"])
def test_a_misspelt_person_is_refused(study, saved, label):
    assert "Did you mean 'Anna Rossi'" in refusal(study, participants=[label])
    assert "but the log has 'Anna Rossi'" in refusal(study, file=saved(f"{label}\n", "list.txt"))


def test_a_further_number_in_a_list_is_no_slip(saved):
    log = SAMPLES / "reports" / "percent-rule-on-a-percent-column" / "log.csv"
    result = analysis.compare(log, ["moves"], ["welch"], exclude={"file": saved("p001\np031\n", "list.txt")})
    assert "are not in the log: p031." in " ".join(result.warnings)
    assert "the log has 'p007'" in refusal(analysis.compare, log, exclude={"file": saved("p7\n", "list.txt")})
