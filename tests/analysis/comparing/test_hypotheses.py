"""Named hypotheses, alpha, looks and factors of time, for every method."""

import re
import runpy

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import analysis
import sim
from analysis.stats.basics.level import Level
from analysis.stats.basics.looks import look_levels
from analysis.stats.basics.samples import Samples
from analysis.stats.two_groups.resampling import permutation_p
from tests.helpers import counts_log, design, refusal, ttt

PHASES = [{"name": "pretest", "hands": 4}, {"name": "test", "hands": 6}]
HURRIED = {"phases": {"test": {"population": {"planning": 1.0}}}}
RED, BLUE = [9, 7, 8, 12, 10, 6, 9, 11], [5, 8, 7, 9, 6, 7, 8, 6]


@pytest.fixture(scope="module")
def log():
    """Red makes many more moves in the test phase, and only there."""
    return sim.simulate(design(format=2, groups={"red": HURRIED, "blue": {}}, phases=PHASES), 16)


def judged(log, **hypotheses):
    return (
        analysis.compare(log, ["moves"], hypotheses=hypotheses).verdicts.head(len(hypotheses)).set_index("hypothesis")
    )


def test_the_levels_are_those_of_the_specification():
    assert look_levels((30, 60), 0.05) == pytest.approx([0.00305, 0.04900], abs=6e-6)
    assert look_levels((20, 40, 60), 0.05) == pytest.approx([0.00021, 0.01202, 0.04626], abs=6e-6)


@pytest.mark.parametrize(("sizes", "alpha"), [((10, 45, 50), 0.05), ((2, 20, 30, 40, 100), 0.01)])
def test_all_looks_together_keep_to_alpha(sizes, alpha):
    steps = np.random.default_rng(1).normal(size=(400_000, len(sizes))) * np.sqrt(np.diff(sizes, prepend=0))
    p = 2 * stats.norm.sf(np.abs(steps.cumsum(axis=1)) / np.sqrt(sizes))
    assert (p < look_levels(sizes, alpha)).any(axis=1).mean() == pytest.approx(alpha, rel=0.04)


def test_levels_in_words():
    assert [str(Level(alpha)) for alpha in (0.05, 0.1, 0.005, 0.0030506)] == [".05", ".10", ".005", ".00305"]
    assert [Level(alpha).confidence for alpha in (0.05, 0.005, 0.049, 0.00021)] == ["95%", "99.5%", "95.1%", "99.979%"]


def test_a_direction_a_bound_and_holm_against_scipy():
    found = judged(
        counts_log(red=RED, blue=BLUE),
        more={"measure": "moves", "higher": "red", "tests": ["welch"]},
        less={"measure": "moves", "higher": "blue", "tests": ["welch"]},
        alike={"measure": "moves", "bound": "3 SD", "tests": ["welch"]},
    )
    bound = 3 * np.sqrt((np.var(RED, ddof=1) + np.var(BLUE, ddof=1)) / 2)
    more, less = (stats.ttest_ind(RED, BLUE, equal_var=False, alternative=side).pvalue for side in ("greater", "less"))
    alike = stats.ttest_ind(np.array(RED) - bound, BLUE, equal_var=False, alternative="less").pvalue
    assert alike < more < less
    assert found["p"].tolist() == pytest.approx([2 * more, less, 3 * alike])
    assert found.loc["alike", "bound"] == pytest.approx(bound)
    assert found["supported"].tolist() == [True, False, True]
    assert found["verdict"].tolist() == ["differs", "undecided", "equivalent"]


def test_a_one_sided_permutation_test_of_unequal_groups_counts_its_own_tail():
    small, large = np.array([0.0, 1, 9, 12]), np.array([0.1, 0.2, 0.3, 0.4, 1.1, 1.2, 1.3, 2, 2.1, 8])

    def t(a, b):
        return (a.mean() - b.mean()) / np.sqrt(a.var(ddof=1) / len(a) + b.var(ddof=1) / len(b))

    expected = stats.permutation_test((small, large), t, alternative="greater", n_resamples=np.inf).pvalue
    assert permutation_p(Samples(small, large, level=Level(one_sided=True)), 1) / 2 == pytest.approx(expected)
    assert permutation_p(Samples(small, large), 1) / 2 != pytest.approx(expected, rel=0.1)


def test_each_hypothesis_has_its_own_phase_and_they_lead_in_the_users_order(log):
    hypotheses = {
        "z first": {"measure": "moves", "higher": "red"},
        "a second": {"measure": "moves", "phase": "pretest", "higher": "red"},
    }
    result = analysis.compare(log, hypotheses=hypotheses)
    primary = result.verdicts.query("question == 'primary'")
    assert primary[["hypothesis", "supported"]].to_numpy().tolist() == [["z first", True], ["a second", False]]
    alone = analysis.compare(log, ["moves"], phase="pretest").verdicts
    assert primary["estimate"][1] == pytest.approx(alone["estimate"][0])
    assert result.answers[0].startswith("The hypothesis z first is supported. It predicts that red is higher than blue")
    assert result.answers[1].startswith("The hypothesis a second is not supported.")
    assert result.apa[0] == f"[Synthetic data] {result.answers[0]}"
    assert "primary measure" not in result.methods
    # The exploratory comparison of the same values is no second claim.
    assert result.verdicts.loc[2, ["measure", "same_as", "verdict"]].tolist() == ["moves", "z first", "differs"]


def test_an_effect_against_the_prediction_is_still_found_as_exploratory(log):
    result = analysis.compare(log, ["moves"], hypotheses={"H": {"measure": "moves", "higher": "blue"}})
    assert result.verdicts["verdict"].tolist()[:2] == ["undecided", "differs"]
    assert "points the other way" in result.answers[0]


OF_EACH_METHOD = {
    "groups": {"measure": "moves"},
    "baseline": {"measure": "moves", "baseline": "pretest"},
    "anova": {"measure": "moves", "between": "group"},
    "model": {"formula": "moves ~ group + (1 | participant)", "term": "group"},
    "robustness": {"measure": "moves", "robustness": True},
}


@pytest.mark.parametrize("keys", OF_EACH_METHOD.values(), ids=OF_EACH_METHOD)
def test_a_direction_holds_for_every_method(log, keys):
    found = judged(log, right=keys | {"higher": "red"}, wrong=keys | {"higher": "blue"}, either=keys)
    assert found["supported"].tolist() == [True, False, True]
    right, wrong, either = found["p_unadjusted"]
    assert [right, wrong] == pytest.approx([either / 2, 1 - either / 2], rel=0.01)


@pytest.mark.parametrize("method", ["groups", "baseline", "anova", "model"])
def test_a_bound_holds_for_every_method_with_a_size(log, method):
    keys = OF_EACH_METHOD[method]
    found = judged(log, wide=keys | {"bound": 30}, narrow=keys | {"bound": "0.2 SD"})
    assert found["supported"].tolist() == [True, False]


def test_contrasts_interactions_and_whole_play(log):
    factors = {"measure": "moves", "between": "group", "within": "phase"}
    gain = "red:test - red:pretest - blue:test + blue:pretest"
    found = judged(
        log,
        interaction=factors | {"effect": "phase:group"},
        up=factors | {"contrast": gain, "direction": "positive"},
        down=factors | {"contrast": gain, "direction": "negative"},
        sequences={"measure": "sequences"},
    )
    assert found["supported"].tolist() == [True, True, False, True]
    assert not judged(sim.simulate("null", 8), H={"measure": "strategies"})["supported"].any()


def test_a_guard_withholds_a_hypothesis_too():
    log = sim.simulate("luiss", 8)
    result = analysis.compare(log, ["moves"], hypotheses={"H": {"measure": "moves", "phase": "training"}})
    assert result.answers[0].startswith("The hypothesis H is not testable.")


def test_other_functions_take_a_plans_hypotheses(log):
    plan = {"hypotheses": {"H": {"measure": "pass_rate", "phase": "pretest", "higher": "red"}}, "alpha": 0.01}
    expected = analysis.compare(log, ["moves"], plan=plan).verdicts["estimate"][0]
    assert analysis.robustness(log, summaries=["ranks"], plan=plan).table["estimate"][0] == pytest.approx(expected)
    assert "hypotheses" in analysis.sequences(log, plan=plan).warnings[0]
    term = {"hypotheses": {"H": {"term": "group[red]", "direction": "positive"}}}
    assert analysis.model(log, "moves ~ group", plan=term).verdicts["supported"][0]


def test_pooling_takes_a_hypothesis_and_looks():
    logs = {"a": counts_log(red=RED, blue=BLUE), "b": counts_log(red=[8, 6, 9, 10], blue=[5, 6, 9, 7])}
    plain = analysis.pool(logs, "moves").verdicts["p"][0]
    pool = analysis.pool(logs, hypotheses={"H": {"measure": "moves", "higher": "red"}}, looks=[12, 24])
    assert pool.verdicts.loc[0, ["p", "level"]].tolist() == pytest.approx([plain / 2, 0.00305], rel=1e-3)
    assert (pool.decision, pool.answers[0][:30]) == ("go on", "Go on: this is look 1 of 2, pl")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, "needs a measure"),
        ({"measure": "moves", "higher": "gren"}, "gren"),
        ({"measure": "moves", "direction": "positive"}, 'higher = "red"'),
        ({"measure": "moves", "bound": "4 SE"}, "is not a size"),
        ({"measure": "moves", "bound": -1}, "greater than 0"),
        ({"measure": "sequences", "higher": "red"}, "cannot have this"),
        ({"term": "group"}, "needs one model"),
        ({"formula": "log(moves) ~ group", "bound": "1 SD"}, "as a number"),
        (
            {"measure": "moves", "between": "group", "within": "phase", "effect": "group:phase", "higher": "red"},
            "contrast",
        ),
    ],
)
def test_a_hypothesis_that_cannot_be_tested(log, keys, words):
    assert words in refusal(analysis.compare, log, hypotheses={"H1": keys})


def test_three_groups_need_two_named():
    three = counts_log(a=RED, b=BLUE, c=BLUE[::-1])
    assert "Name two" in refusal(analysis.compare, three, hypotheses={"H": {"measure": "moves", "higher": "a"}})
    assert judged(three, H={"measure": "moves", "groups": ["c", "a"], "higher": "a"})["supported"].all()


def test_a_look_says_stop_or_go_on_with_an_interval_to_match():
    log = counts_log(red=RED, blue=BLUE)  # Welch's p is .03
    early = analysis.compare(log, ["moves"], ["welch"], looks=[8, 16])
    expected = stats.ttest_ind(RED, BLUE, equal_var=False).confidence_interval(1 - early.looks["level"][0])
    assert early.verdicts.loc[0, ["ci_low", "ci_high"]].tolist() == pytest.approx(list(expected))
    assert (early.decision, early.verdicts["verdict"][0]) == ("go on", "undecided")
    assert early.answers[0].startswith("Go on to 16 people in each group")
    assert list(early.looks) == ["look", "participants", "level"]

    last = analysis.compare(log, ["moves"], ["welch"], looks=[8, 16], look=2)
    assert (last.decision, last.verdicts["verdict"][0]) == ("stop", "differs")
    assert "was planned for 16" in last.warnings[0]
    assert "does not rise" in refusal(analysis.compare, log, looks=[8, 8])


def test_a_very_early_look_can_stop_a_study_with_a_huge_effect():
    """Its level is under the smallest p of the usual 9,999 relabellings."""
    result = analysis.compare(counts_log(red=range(30, 45), blue=range(5, 20)), ["moves"], looks=[15, 30, 45, 60])
    assert result.looks["level"][0] < 1e-4
    assert result.decision == "stop"


def intervals_and_words(result, folder):
    folder = result.save(folder)
    widths = {}
    for path in folder.glob("*.csv"):
        table = pd.read_csv(path)
        for low, high in (("ci_low", "ci_high"), ("effect_low", "effect_high")):
            if low in table and table[low].notna().any():
                widths[path.name, low] = table[high] - table[low]
    page = re.sub(r"<style>.*?</style>|base64,[^\"]*", "", (folder / "report.html").read_text("utf-8"), flags=re.S)
    return widths, " ".join([repr(result), page, *result.apa, (folder / "paper" / "tables.tex").read_text("utf-8")])


EVERY_METHOD = {
    "measures": ["moves", "pass_rate"],
    "by": "group",
    "between": ["group"],
    "formula": "moves ~ group + (1 | participant)",
    "strategies": True,
    "robustness": {"summaries": ["ranks", "trimmed"]},
    "bounds": {"moves": 2},
}
CASES = {
    "every method": lambda log, alpha: analysis.compare(log, plan=EVERY_METHOD, alpha=alpha),
    "leavers and a baseline": lambda log, alpha: analysis.compare(
        log.query("hand < 8 or participant > 'blue-003'"), ["moves"], baseline="pretest", alpha=alpha
    ),
    "one group": lambda log, alpha: analysis.compare(log.query("group == 'red'"), ["moves"], alpha=alpha),
    "pool": lambda log, alpha: analysis.pool({"a": log, "b": sim.simulate("null", 6)}, "moves", alpha=alpha),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_every_interval_and_sentence_follows_alpha(case, log, tmp_path, blank_figures):
    usual, _ = intervals_and_words(case(log, 0.05), tmp_path / "usual")
    strict, words = intervals_and_words(case(log, 0.01), tmp_path / "strict")
    assert usual.keys() == strict.keys()
    for key, widths in usual.items():
        assert (strict[key] >= widths - 1e-9)[widths.notna() & strict[key].notna()].all(), key
        assert (strict[key] > widths)[widths > 0].mean() > 0.9, key
    assert "99%" in words
    assert not re.findall(r".{30}(?:9[05]\\?% (?:CI|int|perc)|are 95|(?:under|<|is|α =) \.05\b).{20}", words)


def test_a_plan_can_say_that_a_factor_is_time():
    phases = [{"name": "early", "hands": 6}, {"name": "late", "repeats": "early"}]
    log = sim.simulate(design(format=2, phases=phases), 8)
    for run in (
        lambda **more: analysis.compare(log, ["moves"], by="phase", **more),
        lambda **more: analysis.anova(log, "moves", within=["phase"], **more),
        lambda **more: analysis.model(log, "moves ~ phase + (1 | participant)", **more),
    ):
        assert 'time_factors = ["phase"]' in run().verdicts["reason"][0]
        assert run(time_factors=["phase"]).verdicts["p"][0] > 0


def test_from_the_command_to_the_paper_and_the_archive(log, tmp_path, blank_figures):
    sim.save(log, tmp_path / "log.csv")
    flags = ["--hypothesis", "<b>H1: measure=moves; higher=red; baseline=pretest", "--looks", "16,32", "--alpha", 0.1]
    flags += ["--hypothesis", "H2: measure=pass_rate; phase=pretest; bound=2 SD", "--measure", "moves"]
    printed = ttt("analyze", tmp_path / "log.csv", *flags, "--archive", "--out", out := tmp_path / "out")
    assert printed.index("look 1 of 2") < printed.index("<b>H1 is supported") < printed.index("H2 is supported")
    page = (out / "report.html").read_text("utf-8")
    assert page.index("&lt;b&gt;H1 is supported") < page.index('id="results"')
    assert (out / "paper" / "tables.tex").read_text("utf-8").split("caption{")[1].startswith("The hypotheses")

    saved = pd.read_csv(out / "verdicts.csv")
    again = analysis.compare(log, plan=out / "plan-used.toml").verdicts
    assert again["p"].tolist() == pytest.approx(saved["p"].tolist(), nan_ok=True)
    with pytest.raises(SystemExit, match=r"^0$"):
        runpy.run_path(out / "archive" / "remake.py")
    assert (out / "archive" / "hypotheses" / "2" / "refit.R").exists()


@pytest.mark.parametrize("plan", [{"cluster": "none"}, {}])
def test_a_cluster_that_only_a_hypothesis_names_gets_neutral_labels(log, plan, tmp_path):
    teachers = log["participant"].astype(str).map(lambda label: f"Bianchi{label[:3]}{int(label[-2:]) % 4}")
    hypotheses = {"H": {"measure": "moves", "cluster": "teacher"}}
    result = analysis.compare(log.assign(teacher=teachers), hypotheses=hypotheses, **plan)
    result.save(tmp_path, archive=True, tables_only=True)
    files = [path for path in (tmp_path / "archive").rglob("*") if path.is_file()]
    assert any(b"C01" in path.read_bytes() for path in files)
    assert not [path.name for path in files if b"Bianchi" in path.read_bytes()]


def test_consent_is_no_choice_of_a_check_of_robustness(log):
    log = log.assign(consent=np.where(log["participant"] == "red-001", "no", "yes"))
    assert "about consent" in refusal(analysis.robustness, log, "moves", exclusions=["consent == no"])


def test_a_rate_cannot_have_a_bound_of_5(log):
    assert "write 0.05" in refusal(judged, log, H={"measure": "pass_rate", "bound": 5})
    assert "write 0.05" in refusal(judged, log, H={"measure": "pass_rate", "between": "group", "bound": 5})
    assert "write 0.05" in refusal(lambda: analysis.compare(log, bounds={"pass_rate": 5}).verdicts)


def test_a_slope_has_no_size_in_sds(log):
    log = log.assign(age=log["participant"].astype(str).str[-2:].astype(int) + 20)
    stated = {"formula": "moves ~ group + age + (1 | participant)", "bound": "0.2 SD"}
    assert "as a number" in refusal(judged, log, H=stated | {"term": "age"})
    assert judged(log, H=stated | {"term": "group"})["bound"].notna().all()


def test_a_model_of_means_has_no_term_for_a_hypothesis(log):
    assert "Keep the intercept" in refusal(judged, log, H={"formula": "moves ~ 0 + group", "term": "group"})


def test_hypotheses_on_different_pairs_leave_no_group_out():
    log = counts_log(red=RED, blue=BLUE, green=RED)
    hypotheses = {other: {"measure": "moves", "groups": ["red", other]} for other in ("blue", "green")}
    assert not [text for text in analysis.compare(log, hypotheses=hypotheses).warnings if "not compared" in text]


def test_a_pool_says_when_its_estimate_points_the_other_way():
    logs = {"a": counts_log(red=RED, blue=BLUE), "b": counts_log(red=RED[1:], blue=BLUE[1:])}
    hypotheses = {"H": {"measure": "moves", "higher": "blue"}}
    pool = analysis.pool(logs, hypotheses=hypotheses)
    assert "that blue is higher in moves per hand. The estimate points the other way" in " ".join(pool.answers)
    assert "blue higher (one-sided)" in pool.methods
    assert "another measure" in refusal(analysis.pool, logs, "passes", hypotheses=hypotheses)


@pytest.mark.parametrize(("formula", "words"), [("moves ~ 0 + group", "are means"), ("moves ~ 0 + hand", "through 0")])
def test_a_model_without_an_intercept_says_what_follows(log, formula, words):
    assert words in " ".join(analysis.model(log, formula).warnings)
