"""Those whom a list or a column excludes are in nothing that is shared, and neither is a sitting's label."""

import json
import re
import runpy
import subprocess
import zipfile
from unittest.mock import patch

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from matplotlib.text import Text

import analysis
import sim
from analysis.figures.chart import Chart
from analysis.figures.style import TWO_COLUMNS
from tests.blank_figures import save_blank
from tests.helpers import design, program, refusal, rscript_for_models, ttt

CANARIES = ["Rossi", "Bianchi", "Maestra", "refuser", "Zzyzx"]
SLOW = 98765  # milliseconds, which only those who refused took for an action
RULES = {"rules": ["consent == no", "surname == Rossi"]}


def save_words(chart, folder, name, *how):
    """In place of `Chart.save`, since a picture's bytes hide its words."""
    save_blank(chart, folder, name)
    words = [text.get_text() for text in chart.draw(TWO_COLUMNS).findobj(Text)]
    (folder / f"{name}.txt").write_text("\n".join(words), "utf-8")


def text_of(path):
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as packed:
            return b" ".join(map(packed.read, packed.namelist())).decode(errors="ignore")
    if path.suffix in (".sav", ".dta"):
        table, about = (pyreadstat.read_sav if path.suffix == ".sav" else pyreadstat.read_dta)(path)
        return table.to_csv() + str(about.column_labels)
    return re.sub(r'base64,[^"]*', "", path.read_text("utf-8", errors="ignore"))


def shared_files(out):
    own = [path for path in out.iterdir() if path.suffix in (".csv", ".toml")]
    files = [path for path in sorted(out.rglob("*")) if path.is_file() and path not in own]
    return {str(path.relative_to(out)): text_of(path) for path in files if ".ttt-" not in str(path.relative_to(out))}


def leaks(out):
    patterns = [*CANARIES, rf"(?<![\d.a-f]){SLOW}(?![\da-f])"]
    return {
        (name, pattern)
        for name, text in shared_files(out).items()
        for pattern in patterns
        if re.search(pattern, text, re.IGNORECASE)
    }


def cohort(kind):
    """A log and its people. The first person refused their consent, and the last is called Rossi."""
    if kind == "alone":
        log = sim.simulate(
            design(participants=10, phases=[{"name": "training", "hands": 2}, {"name": "test", "hands": 4}])
        )
    elif kind == "patterns":
        log = sim.simulate("patterns", 12)
    else:
        changes = {"phases.training.hands": 2, "phases.test.hands": 4}
        if kind == "changing":
            changes["phases.test.new_partners"] = 1
        log = sim.simulate(sim.load_design("pairs").changed(changes), 24)
    labels = log["participant"].unique()
    log["participant"] = log["participant"].replace({labels[0]: "refuser"})
    log["rt_ms"] = np.where(log["participant"].isin(["refuser", labels[-1]]), SLOW, 1000 + log.index % 7 * 100)
    people = pd.DataFrame({"participant": log["participant"].unique(), "consent": "yes", "surname": "Bianchi"})
    people["age"] = 20 + people.index**2 % 17 + 0.5
    people["pay"] = np.where(people.index // 2 % 2, "time", "moves")
    people.loc[0, "consent"] = "no"
    people.loc[[1, len(people) - 1], "surname"] = ["BIANCHI", "Rossi"]
    return log, people


def analysed(log, people, **plan):
    return analysis.compare(analysis.load(log, people=people), plan={"measures": ["moves"], "exclude": RULES} | plan)


def written(result, out, figures=save_words):
    with patch.object(Chart, "save", figures):
        return result.save(out, archive=True)


def assert_remade(out, tables=("verdicts", "flow", "attrition")):
    """The script agrees with the archive, and the archive with the researcher's own tables."""
    with patch("sys.argv", ["remake.py"]), pytest.raises(SystemExit) as stop:
        runpy.run_path(str(out / "archive" / "remake.py"))
    assert stop.value.code == 0
    for name in tables:
        own, archived = (pd.read_csv(folder / f"{name}.csv") for folder in (out, out / "archive" / "results"))
        pd.testing.assert_frame_equal(archived, own, rtol=1e-3)


def assert_refitted(out):
    done = subprocess.run([rscript_for_models(), "refit.R"], cwd=out / "archive", capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    refitted = pd.read_csv(out / "archive" / "refit.csv")
    assert refitted["statistic"].tolist() == pytest.approx(refitted["archived_statistic"].tolist(), rel=1e-3)


QUICK = {"tests": ["welch"]}
VARIED = {"exclusions": ["none", "age > 30", "pay == Zzyzx", "surname != Bianchi"]}


@pytest.mark.parametrize(
    ("kind", "plan"),
    [
        ("alone", QUICK | {"sequences": True, "strategies": ["optimal", "random"], "robustness": VARIED}),
        ("alone", {"between": ["group", "pay"], "formula": "moves ~ group + age + (1 | participant)"}),
        ("pairs", QUICK | {"covariates": ["age"]}),
        ("changing", QUICK | {"exclude": {"participants": ["refuser"], "rules": ["surname == Rossi"]}}),
        ("patterns", QUICK),
    ],
)
def test_nothing_of_theirs_is_shared_and_both_scripts_agree(kind, plan, tmp_path):
    out = written(analysed(*cohort(kind), **plan), tmp_path)
    assert leaks(out) == set()
    assert_remade(out)
    assert_refitted(out)
    assert "refuser" in (out / "hands.csv").read_text("utf-8")
    assert "surname == Rossi" in (out / "plan-used.toml").read_text("utf-8")


def test_what_is_shared_is_the_same_however_they_played(tmp_path):
    """The guard tests again without the bound on time, and one specification has no exclusions."""
    rng, found = np.random.default_rng(1), []
    log = pd.DataFrame({"participant": np.repeat(np.arange(20), 4), "hand": [1, 2, 3, 4] * 20})
    log = log.assign(group=np.where(log["participant"] < 10, "red", "blue"), consent=log["participant"] % 7 > 0)
    log["moves"] = rng.poisson(np.where(log["group"] == "red", 12, 6)) + 1
    exclude = {"max_seconds": 45, "rules": ["consent == false", "moves beyond 2 SD"]}
    for moves in (1, 500):
        played = log.assign(moves=log["moves"].where(log["consent"], moves), seconds=lambda log: log["moves"] * 3)
        result = analysis.compare(played, plan={"measures": ["moves"], "exclude": exclude, "robustness": True})
        files = shared_files(written(result, tmp_path / str(moves), save_blank))
        timeless = {name: text for name, text in files.items() if not name.endswith((".docx", ".xlsx"))}
        found.append({name: re.sub("[0-9a-f]{64}", "", text) for name, text in timeless.items()})
    assert result.verdicts["verdict"][0] == "differs"
    assert found[0] == found[1]


def test_they_are_counted_and_the_verdicts_are_those_of_a_log_without_them():
    log, people = cohort("alone")
    result = analysed(log, people, **QUICK)
    rest = log[log["rt_ms"] != SLOW]
    pd.testing.assert_frame_equal(result.verdicts, analysis.compare(rest, ["moves"], ["welch"]).verdicts)
    assert result.flow["participants"].tolist() == [10, 10, 10, 10, 9, 10, 9, 9]
    assert result.attrition["started"].tolist() == [10, 10]
    assert "participants with consent == `private label 1` (1 in red and 0 in blue)" in result.methods
    assert "participants with surname == `private label 2` (0 in red and 1 in blue)" in result.methods


def test_someone_who_refused_and_left_in_training_is_not_filled_in(tmp_path):
    log, people = cohort("alone")
    result = analysed(log[(log["participant"] != "refuser") | (log["hand"] == 1)], people, **QUICK)
    assert result.verdicts["n_a"][0] == 9
    assert result.attrition["stopped_at"][0] == "1 among those excluded"
    assert leaks(written(result, tmp_path, save_blank)) == set()
    assert_remade(tmp_path)


def test_a_damaged_hand_of_theirs_is_not_listed(tmp_path):
    log, people = cohort("alone")
    log.loc[(log["participant"] == "refuser") & (log["hand"] == 3), "action"] = "Zzyzx"
    result = analysis.compare(analysis.load(log, people=people, skip_bad_hands=True), ["moves"], exclude=RULES)
    summary = json.loads((result.save(tmp_path, tables_only=True) / "results.json").read_text("utf-8"))
    assert (len(result.audit.skipped_hands), summary["audit"]["skipped_hands"]["data"]) == (1, [])


def test_an_opponent_goes_with_them_and_the_user_is_told():
    result = analysed(*cohort("patterns"), **QUICK)
    assert len(result.participants) == result.hands["participant"].nunique() - 4
    assert "2 more participants are left out, because they played against" in " ".join(result.warnings)
    assert "participants who played against one of those" in result.methods


def test_a_listed_member_is_not_taken_for_the_pair_with_the_same_number(tmp_path):
    log, _ = cohort("pairs")
    log = log.assign(pair=pd.factorize(log["pair"])[0] + 1, participant=pd.factorize(log["participant"])[0] + 1)
    result = analysis.compare(log, ["moves"], ["welch"], exclude={"participants": ["6"]})
    again = analysis.compare(log, plan=result.save(tmp_path, tables_only=True) / "plan-used.toml")
    assert set(result.hands["pair"]) - set(again.participants["pair"]) == {"3"}


def test_a_rules_column_that_is_also_a_covariate_is_shared_only_for_the_others(tmp_path):
    log, people = cohort("alone")
    people["pay"] = pd.Categorical(
        people["pay"].mask(people["consent"] == "no", "Zzyzx"), ["time", "Zzyzx", "moves"], True
    )
    plan = {"covariates": ["pay"], "exclude": {"rules": ["pay == Zzyzx", "surname == Rossi"]}}
    for number, levels in enumerate([None, {"pay": ["Zzyzx", "time", "moves"], "surname": ["Rossi", "Bianchi"]}]):
        out = written(analysed(log, people, levels=levels, **plan), tmp_path / str(number), save_blank)
        assert leaks(out) == set()
        assert set(pd.read_csv(out / "archive" / "data" / "people.csv")["pay"]) == {"time", "moves"}


def test_sharing_the_column_shows_its_label_and_does_not_bring_them_back(tmp_path):
    analysed(*cohort("alone"), **QUICK).save(tmp_path, tables_only=True, archive=True, share=["consent"])
    assert "consent == no (1 in red" in (tmp_path / "archive" / "README.md").read_text("utf-8")
    assert pd.read_csv(tmp_path / "archive" / "data" / "people.csv")["consent"].tolist() == ["yes"] * 18
    assert leaks(tmp_path) == set()
    key = pd.read_csv(tmp_path / "key-keep-private.csv")
    assert key.iloc[-1].tolist() == ["private label 1", "rossi"]


@pytest.mark.parametrize("kind", ["alone", "pairs"])
def test_on_request_their_play_is_shared_and_the_column_is_not(kind, tmp_path):
    result = analysed(*cohort(kind), share_excluded=True, robustness={"exclusions": ["none"]}, **QUICK)
    out = written(result, tmp_path, save_blank)
    assert {pattern for _, pattern in leaks(out)}.isdisjoint(CANARIES)
    assert (pd.read_csv(out / "archive" / "data" / "log.csv")["rt_ms"] == SLOW).any()
    table = pd.read_csv(out / "robustness.csv")
    assert table["exclusions"].tolist() == ["as planned", "none"]
    assert (table["n_a"] + table["n_b"]).diff()[1] == 2
    assert_remade(out)


def test_no_specification_has_them_and_the_user_is_told():
    log, people = cohort("alone")
    found = analysis.robustness(
        analysis.load(log, people=people), "moves", exclude=RULES | {"min_hands": 2}, exclusions=["none", "age > 30"]
    )
    assert found.table["exclusions"].tolist() == ["as planned", "no others", "age > 30"]
    assert found.table[["n_a", "n_b"]].max().tolist() == [9, 9]
    assert "They are in no specification" in " ".join(found.warnings)
    assert "were in no specification" in found.methods


def test_a_pool_shares_nothing_of_theirs(tmp_path):
    log, people = cohort("alone")
    other = sim.simulate(design(participants=6), seed=5)
    listed = {"log": other, "exclude": {"participants": [other["participant"][0]]}}
    pool = analysis.pool({"first": analysed(log, people, **QUICK), "second": listed}, "moves")
    out = written(pool, tmp_path)
    assert pool.studies["n_a"].tolist() == [9, 5]
    assert leaks(out) == set()
    assert len(pd.read_csv(out / "archive" / "study-2" / "data" / "people.csv")) == 11
    assert_remade(out, ["verdicts", "studies"])


def test_an_archives_plan_is_refused_for_the_whole_log(tmp_path):
    log, people = cohort("alone")
    plan = analysed(log, people, **QUICK).save(tmp_path, tables_only=True, archive=True) / "archive" / "plan.toml"
    plan.write_text(plan.read_text("utf-8").replace('people = "data/people.csv"', ""), "utf-8")
    assert "With your own log, use plan-used.toml" in refusal(analysis.compare, log, plan=plan)


def in_sittings(kind="alone"):
    """Each group has several sittings, which are named after teachers in more than one spelling."""
    log, people = cohort(kind)
    unit = pd.factorize(log["pair" if kind == "pairs" else "participant"])[0]
    log["sitting"] = [f"{'MAESTRA' if at == 3 else 'Maestra'} {at // 2}" for at in unit]
    return log, people


@pytest.mark.parametrize(
    ("kind", "plan"),
    [
        ("alone", QUICK),
        ("pairs", QUICK),
        ("alone", {"between": ["group"], "exclude": {"rules": ["sitting == 'Maestra 0'", "surname == Rossi"]}}),
        ("alone", {"cluster": "none", "formula": "moves ~ age + (1 | sitting) + (1 | participant)"}),
        ("alone", {"cluster": "sitting", "formula": "moves ~ age + sitting"}),
        ("alone", QUICK | {"cluster": "none", "by": "pay", "covariates": ["sitting"]}),
    ],
)
def test_sittings_have_neutral_labels(kind, plan, tmp_path):
    log, people = in_sittings(kind)
    people["pay"] = np.where(people.index % 2, "time", "moves")
    out = written(analysed(log, people, **plan), tmp_path, save_blank)
    assert leaks(out) == set()
    assert_remade(out)
    key = pd.read_csv(out / "key-keep-private.csv").set_index("neutral_label")["label_in_log"]
    sittings = pd.read_csv(out / "archive" / "data" / "log.csv")["sitting"].unique()
    assert key[sittings].str.casefold().str.startswith("maestra").all()


def test_the_command_with_a_list_and_a_file_for_each_sitting(saved, tmp_path, print_figures):
    log, people = in_sittings()
    files = [saved(rows, f"logs/{name}.csv") for name, rows in log.groupby(log["sitting"].str.title())]
    options = ["--people", saved(people, "people.csv"), "--exclude-file", saved("refuser\nZzyzx\n", "Rossi.txt")]
    options += ["--exclude-rule", "surname == Rossi", "--measure", "moves", "--archive", "--out", tmp_path / "out"]
    printed = ttt("analyze", *files, *options)
    assert "Zzyzx" in printed
    assert leaks(tmp_path / "out") == set()
    assert "Maestra" in (tmp_path / "out" / "units.csv").read_text("utf-8")
    assert_refitted(tmp_path / "out")
    diagram = [program("pdftotext"), tmp_path / "out" / "figures" / "flow.pdf", "-"]
    words = subprocess.run(diagram, capture_output=True, text=True, check=True).stdout
    assert ("surname" in words, "Rossi" in words) == (True, False)


def test_files_named_after_sittings_are_numbered_though_the_sittings_are_not_used(saved, tmp_path):
    log, _ = in_sittings()
    files = [saved(rows, f"logs/{name}.csv") for name, rows in log.groupby(log["sitting"].str.title())]
    out = analysis.compare(files, ["moves"], ["welch"], cluster="none").save(tmp_path / "out", tables_only=True)
    assert leaks(out) == set()


def test_sittings_that_are_shared_keep_their_labels(tmp_path):
    analysed(*in_sittings(), share=["sitting"], **QUICK).save(tmp_path, tables_only=True)
    assert "Maestra" in (tmp_path / "results.json").read_text("utf-8")
