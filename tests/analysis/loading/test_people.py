"""A file with a row for each participant."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import analysis
from tests.helpers import CLEAN, FACTORIAL, refusal, ttt


@pytest.fixture
def people(clean):
    names = clean["participant"].unique()
    return pd.DataFrame({"participant": names, "age": np.arange(20, 32), "lab": [1, 2, 3] * 4, "sex": list("ffm") * 4})


def warnings_of(log):
    return " ".join(analysis.check(log).warnings)


def test_its_columns_reach_the_log_and_the_participants_also_after_a_filter(people, saved):
    log = analysis.load(CLEAN, people=saved(people[::-1], "people.csv"))
    for table in (log, analysis.compare(log).participants, analysis.compare(log[log["hand"] == 1]).participants):
        assert dict(zip(table["participant"], table["age"])) == dict(zip(people["participant"], people["age"]))


def test_who_is_missing_on_either_side_is_named(people):
    log = analysis.load(CLEAN, people=people.replace({"p03": "p99"}))
    assert "lacks 1 of the log's participants, whose columns from it are empty: p03." in warnings_of(log)
    assert "no moves of 1 of those in the DataFrame of people: p99." in warnings_of(log)
    assert log.loc[log["participant"] == "p03", "age"].isna().all()
    assert len(log) == 24


def test_labels_that_lost_their_zeros_are_joined_and_that_is_said(clean, people):
    log = analysis.load(clean.replace("^p", "0", regex=True), people=people.assign(participant=range(1, 13)))
    assert log.groupby("participant")["age"].first()["007"] == 26
    assert "differ from the log's only in case or leading zeros" in warnings_of(log)


def test_it_can_give_the_group_and_a_condition_stays_another_factor(clean, people):
    groups = clean.drop_duplicates("participant")["group"].to_numpy()
    log = analysis.load(clean.drop(columns="group"), people=people.assign(Treatment=groups))
    assert log["group"].tolist() == clean["group"].tolist()
    log = analysis.load(clean, people=people.assign(condition=["a", "b"] * 6))
    assert analysis.compare(log[log["hand"] > 0].copy(), by="condition").groups == ["a", "b"]
    assert "gives another group" in refusal(analysis.load, clean, people=people.assign(group="red"))


def test_a_column_with_one_of_our_names_is_not_taken_for_ours(people):
    log = analysis.load(CLEAN, people=people.assign(hand="left", moves=99, errors=7))
    table = analysis.compare(log.iloc[:-1]).participants
    assert table["moves"].max() < 20
    assert table["violation_rate"].equals(analysis.compare(pd.read_csv(CLEAN).iloc[:-1]).participants["violation_rate"])
    assert set(table["hand_original"]) == {"left"}


def test_contradictions_are_refused_with_their_place(clean, people, saved):
    twice = saved(pd.concat([people, people[4:5].assign(age=77)]), "people.csv")
    assert "line 14: participant 'p05' has age '77', but '24' in" in refusal(analysis.load, CLEAN, people=twice)
    assert "has age '50' in the log, but '20'" in refusal(analysis.load, clean.assign(age=50), people=people)
    assert "none of its participants" in refusal(analysis.load, CLEAN, people=people.replace("^p", "q", regex=True))
    assert "Columns missing: participant" in refusal(analysis.load, CLEAN, people=people.drop(columns="participant"))
    assert analysis.load(CLEAN, people=pd.concat([people, people]))["age"].notna().all()


def test_a_code_for_a_missing_value_is_flagged_or_declared(people):
    people.loc[0, "age"] = 999
    assert "'age' has the value 999" in " ".join(analysis.compare(analysis.load(CLEAN, people=people)).warnings)
    balance = analysis.compare(analysis.load(CLEAN, people=people, missing=[999])).balance
    assert balance.query("variable == 'age'")[["n", "missing", "mean"]].iloc[0].tolist() == [5, 1, 23]


def test_balance(people):
    balance = analysis.compare(analysis.load(CLEAN, people=people)).balance.set_index(["variable", "level", "group"])
    age = balance.loc["age"]
    assert age["mean"].tolist() == [22.5, 28.5]
    assert age["standardised_difference"].iloc[0] == pytest.approx(6 / np.std(range(6), ddof=1))
    assert balance.loc[("sex", "m", "red"), "mean"] == pytest.approx(1 / 3)
    assert balance.loc["lab"].index.get_level_values("level").unique().tolist() == ["1", "2", "3"]


def test_numbered_labels_are_asked_about(clean, people):
    log = analysis.load(CLEAN, people=people)
    for call in (lambda: analysis.compare(log, covariates=["lab"]), lambda: analysis.model(log, "moves ~ group + lab")):
        assert "has the values 1, 2, 3, which may be labels. Write factor(lab)" in refusal(call)
    for answer, term in (("factor(lab)", "C(lab)"), ("numeric(lab)", "lab")):
        result = analysis.compare(log, ["moves"], covariates=[answer])
        fit = smf.ols(f"moves ~ group + {term}", result.participants.astype({"group": object})).fit(cov_type="HC3")
        row = result.tests.set_index("test").loc["adjusted"]
        assert row["statistic"] == pytest.approx(fit.tvalues["group[T.red]"])
    assert "which may be labels" in refusal(analysis.compare, clean.merge(people), covariates=["lab"])


def test_a_plan_finds_its_people_from_its_own_folder_and_can_be_run_again(tmp_path):
    (tmp_path / "people.csv").write_bytes((FACTORIAL / "people.csv").read_bytes())
    (tmp_path / "plan.toml").write_text('people = "people.csv"\nmissing = [999]\nby = "pay"\nprimary = ["pass_rate"]')
    for plan, out in (("plan.toml", "first"), ("first/plan-used.toml", "second")):
        ttt("analyze", FACTORIAL / "moves.csv", "--plan", tmp_path / plan, "--out", tmp_path / out, "--tables-only")
    first, second = (pd.read_csv(tmp_path / out / "verdicts.csv") for out in ("first", "second"))
    pd.testing.assert_frame_equal(first, second)
    assert set(first["group_a"]) == {"flat", "moves"}
    assert {"age", "pay", "group_in_log"} <= set(pd.read_csv(tmp_path / "first" / "participants.csv"))
    in_python = analysis.compare(FACTORIAL / "moves.csv", plan=tmp_path / "plan.toml")
    np.testing.assert_allclose(in_python.verdicts["p"], first["p"])
