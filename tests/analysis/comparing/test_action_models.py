"""Models with a row for each action: their columns, their numbers against R, and their verdicts."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import analysis
import sim
from analysis.stats.models.absorbing import fitted_by
from benchmarks import action_cohorts
from benchmarks.action_cohorts import FALSE, OF_GROUP, TRUE, Play
from tests import naive
from tests.helpers import CLEAN, design, refusal, rscript_for_models

PHASES = [{"name": "training", "hands": 2}, {"name": "test", "hands": 10}]


@pytest.fixture(scope="module")
def log():
    return analysis.load(sim.simulate(design(phases=PHASES, population={"slips": 0.2}), 8, seed=2))


@pytest.fixture(scope="module")
def actions(log):
    return analysis.actions(log)


def verdict_on(result, term):
    return result.verdicts.set_index("effect").loc[term]


def test_the_columns_are_those_of_a_naive_replay(actions):
    for _, hand in actions.groupby(["participant", "hand"]):
        replayed, _ = naive.target_the_two(hand["deal"].iloc[0], hand["action"])
        moves, was_refused = 0, False
        for row, (place, allowed, board, _) in zip(hand.itertuples(), replayed, strict=True):
            card, target = board[naive.SLOT[place]], board[1]
            by_rule = {"color": card[1] == target[1], "number": card[0] == target[0]}
            assert (row.own_rule_allows, row.other_rule_allows) == (by_rule.pop(place), *by_rule.values())
            assert (row.move_number, row.after_violation, row.is_violation) == (moves + 1, was_refused, not allowed)
            assert row.is_pass == (row.action == "pass")
            assert row.pass_is_best == ("pass" in row.best.split())
            assert (row.best_margin == 0) == (len(row.best.split()) > 1)
            moves += allowed and row.action != "peek"
            was_refused = not allowed


def test_the_moves_left_start_at_par_and_a_worse_move_loses_at_least_the_margin(log, actions):
    first = actions.drop_duplicates(["participant", "hand"])
    assert first["moves_left"].to_numpy() == pytest.approx(analysis.hands(log)["par"].to_numpy())
    slack = (actions["regret"] - actions["best_margin"])[(actions["regret"] > 0) & (actions["best_margin"] > 0)]
    assert slack.min() == pytest.approx(0)


def test_swapped_rules_swap_what_each_place_may_lay():
    phases = [{"name": "test", "hands": 6, "rules": {"swap": True}}]
    at_color = analysis.actions(sim.simulate(design(phases=phases))).query("position == 'color'")
    assert (at_color["own_rule_allows"] == (at_color["board"].str[0] == at_color["board"].str[3])).all()
    assert (at_color["other_rule_allows"] == (at_color["board"].str[1] == at_color["board"].str[4])).all()


R_SCRIPT = """
suppressMessages({library(lmerTest); library(clubSandwich)})
d <- read.csv("actions.csv")
say <- function(name, values) cat(name, format(unname(values), digits = 12), "\\n")
m <- lmer(log(rt_ms) ~ after_violation + moves_left + (1 | participant) + (1 | participant:hand), d)
for (at in 1:3) say(paste0("linear", at), coef(summary(m))[, at])
say("people", ranef(m)$participant[, 1])
say("fitted", fitted(m)[1:3])
variances <- c(var(predict(m, re.form = NA)), sum(unlist(VarCorr(m))), sigma(m)^2)
say("r2", cumsum(variances)[1:2] / sum(variances))
within <- lm(log(rt_ms) ~ after_violation + moves_left + participant + factor(hand), d)
say("within", unlist(coef_test(within, "CR2", cluster = d$participant, coefs = "moves_left")[c("beta", "SE")]))
exact <- glmerControl(tolPwrss = 1e-12)  # with the default, lme4's own errors are off by about 1%
b <- glmer(is_violation ~ position + (1 | participant), d[d$action != "peek", ], binomial, exact)
for (at in 1:2) say(paste0("binomial", at), coef(summary(b))[, at])
p <- glmer(moves ~ group + (1 | participant), read.csv("hands.csv"), poisson)
say("dispersion", sum(residuals(p, "pearson")^2) / df.residual(p))
"""


def test_the_numbers_are_those_of_lme4(log, actions, tmp_path):
    actions.query("phase == 'test'").to_csv(tmp_path / "actions.csv")
    analysis.hands(log).query("phase == 'test' and solved").to_csv(tmp_path / "hands.csv")
    (tmp_path / "fit.R").write_text(R_SCRIPT)
    done = subprocess.run([rscript_for_models(), "fit.R"], cwd=tmp_path, capture_output=True, text=True, check=True)
    r = {name: np.array(values, float) for name, *values in map(str.split, io.StringIO(done.stdout))}

    linear = analysis.model(log, "log(rt_ms) ~ after_violation + moves_left + (1 | participant/hand)")
    for at, column in enumerate(["estimate", "se", "df"], 1):
        assert linear.coefficients[column].to_numpy() == pytest.approx(r[f"linear{at}"], rel=2e-3)
    assert linear.goodness_of_fit.loc[0, ["r2_marginal", "r2_conditional"]].tolist() == pytest.approx(r["r2"], rel=2e-3)
    model = linear.models[0]
    assert np.sort(model.likeliest_effects["Intercept by participant"]) == pytest.approx(np.sort(r["people"]), abs=1e-3)
    assert model.diagnostics.fitted[:3] == pytest.approx(r["fitted"], abs=1e-3)
    within = model.deciding_tests(2)[1]
    assert within["estimate"] == pytest.approx(r["within"][0])
    assert within["se"] == pytest.approx(r["within"][1], rel=0.05)  # R's also corrects for fitting each hand's effect

    binomial = analysis.model(log, "violation_rate ~ position + (1 | participant)", "binomial")
    for at, column in enumerate(["estimate", "se"], 1):
        assert binomial.coefficients[column].to_numpy() == pytest.approx(r[f"binomial{at}"], rel=5e-3)
    counts = analysis.model(log, "moves ~ group + (1 | participant)", "poisson")
    assert counts.goodness_of_fit["dispersion"].to_numpy() == pytest.approx(r["dispersion"], rel=2e-3)


@given(st.integers(0, 10_000), st.integers(1, 6), st.integers(1, 6))
def test_absorbed_effects_are_those_of_a_regression_on_indicators(seed, people, hands):
    random = np.random.default_rng(seed)
    groupings = [pd.factorize(random.integers(count, size=15))[0] for count in (people, hands)]
    values = random.normal(size=(15, 2))
    indicators = np.hstack([np.eye(levels.max() + 1)[levels] for levels in groupings])
    assert fitted_by(values, groupings) == pytest.approx(indicators @ np.linalg.lstsq(indicators, values)[0])


@pytest.mark.parametrize(
    ("measure", "column", "rows"),
    [
        ("pass_rate", "is_pass", "legal and action != 'peek'"),
        ("violation_rate", "is_violation", "action != 'peek'"),
        ("regret", "regret", "legal and action != 'peek'"),
    ],
)
def test_a_rate_is_over_its_own_actions(log, actions, measure, column, rows):
    expected = actions.query(f"phase == 'test' and {rows}").groupby("position")[column].mean()
    for outcome in (measure, column):
        result = analysis.model(log, f"{outcome} ~ position")
        assert result.means["estimate"].to_numpy() == pytest.approx(expected.to_numpy())
        assert "leaves out" not in " ".join(result.warnings)


def test_a_measure_is_a_predictor_hand_by_hand(log):
    hands = analysis.hands(log).query("phase == 'test'")
    rate = hands["passes"] / hands["moves"]
    result = analysis.model(log, "seconds ~ pass_rate")
    assert result.coefficients["estimate"][1] == pytest.approx(np.polyfit(rate, hands["seconds"], 1)[0])
    assert result.goodness_of_fit["r2_marginal"][0] == pytest.approx(rate.corr(hands["seconds"]) ** 2)


def test_in_a_pair_each_action_has_the_columns_of_whoever_made_it():
    played = sim.simulate(design(players=2), 16)
    people = pd.DataFrame({"participant": played["participant"].unique(), "age": np.arange(32) * 7 % 13 + 20.5})
    log = analysis.load(played, people=people)
    result = analysis.model(log, "rt_ms ~ age")
    assert result.coefficients["estimate"][1] == pytest.approx(np.polyfit(log["age"], log["rt_ms"], 1)[0])
    assert result.verdicts["n_a"][0] == 16
    mixed = analysis.model(log, "rt_ms ~ age + (1 | participant)")
    assert len(mixed.models[0].likeliest_effects["Intercept by participant"]) == 32


def test_a_log_of_patterns_has_models_of_actions_too():
    log = sim.simulate("patterns", 8)
    log["rt_ms"] = np.random.default_rng(0).lognormal(7, 0.3, len(log)).round()
    means = analysis.model(log, "rt_ms ~ group").means["estimate"]
    assert means.to_numpy() == pytest.approx(log.groupby("group")["rt_ms"].mean().to_numpy())


@pytest.mark.parametrize("name", FALSE)
def test_what_only_looks_like_an_effect_is_not_claimed(name):
    cohort = FALSE[name]
    assert [cohort.verdict_in(cohort.result(seed)) for seed in range(3)].count("differs") <= 1


@pytest.mark.parametrize("name", TRUE)
def test_a_true_effect_is_claimed(name):
    cohort = TRUE[name]
    assert any(cohort.verdict_in(cohort.result(seed)) == "differs" for seed in range(3))


@pytest.mark.parametrize(
    ("make", "formula", "term"),
    [
        (action_cohorts.slow_people_and_early_hands, "log(rt_ms) ~ flag", "flag"),
        (action_cohorts.slowest_of_blue_leave, "log(rt_ms) ~ group", "group[red]"),
        (lambda play: action_cohorts.deadline_for_red(play, seconds=6), "log(rt_ms) ~ group", "group[red]"),
    ],
    ids=["confounded", "leavers", "deadline"],
)
def test_a_bias_that_fools_the_model_gets_no_claim(make, formula, term):
    result = analysis.model(make(Play(0, 100)), formula)
    assert result.coefficients["p"][1] < 0.05
    assert verdict_on(result, term)["verdict"] != "differs"


def test_a_hypothesis_follows_the_level_and_its_archive_is_remade(tmp_path, blank_figures):
    log = action_cohorts.people_differ(Play(0, 8), 0.3).assign(private=lambda log: log["step"] * 1234.5)
    hypothesis = {"formula": OF_GROUP, "term": "flag", "direction": "positive"}
    plan = {"alpha": 0.01, "formula": OF_GROUP, "hypotheses": {"slowing": hypothesis}}
    result = analysis.compare(log, plan=plan)
    assert result.verdicts["supported"][0]
    assert "99% CI" in result.answers[0]
    assert f"{(log['phase'] == 'test').sum():,} actions of 16 participants" in result.methods

    archive = result.save(tmp_path, archive=True) / "archive"
    remade = subprocess.run([sys.executable, "remake.py"], cwd=archive, capture_output=True, text=True, check=True)
    assert "goodness_of_fit.csv: agrees" in remade.stdout
    assert "does not refit a model of single actions" in (archive / "hypotheses/1/refit.R").read_text("utf-8")
    columns = set(pd.read_csv(archive / "data" / "actions.csv"))
    assert {"flag", "moves_left"} <= columns
    assert "private" not in columns
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Marginal R²" in page
    assert "does not invalidate a comparison of groups" in page
    assert "red-001" not in page


def test_a_measure_can_be_made_of_actions(log, actions):
    per_move = analysis.Measure("per_move", numerator="rt_ms", denominator="moves")
    median = analysis.Measure("median", lambda actions: actions["rt_ms"].median(), rows="actions")
    found = analysis.compare(log, [per_move, median]).participants.set_index("participant").sort_index()
    by_person = actions.query("phase == 'test'").groupby("participant")
    assert found["per_move"].tolist() == pytest.approx(list(by_person["rt_ms"].sum() / by_person["is_move"].sum()))
    assert found["median"].tolist() == by_person["rt_ms"].median().tolist()
    of_hands = analysis.Measure("mean", lambda hands: hands["rt_ms"].mean())
    assert 'rows="actions"' in refusal(analysis.compare, log, [of_hands])
    by_attribute = analysis.Measure("mean", lambda hands: hands.rt_ms.mean())
    assert 'rows="actions"' in refusal(analysis.compare, log, [by_attribute])


def test_what_a_log_lacks_is_said_in_one_sentence(log):
    assert refusal(analysis.model, CLEAN, "log(rt_ms) ~ group") == (
        "The log has only counts for each hand, and rt_ms needs a row for each action."
    )
    assert refusal(analysis.model, log.drop(columns="rt_ms"), "log(rt_ms) ~ after_violation") == (
        "The log has no times, so it does not give rt_ms."
    )
    assert refusal(analysis.model, log.drop(columns="deal"), "is_pass ~ moves_left") == (
        "The log has no deals, and moves_left needs them."
    )
    assert "has one value for the whole hand" in refusal(analysis.model, log, "moves ~ position")
    assert "in SDs" in refusal(
        analysis.compare, log, plan={"hypotheses": {"H": {"formula": "regret ~ position", "bound": "0.5 SD"}}}
    )
