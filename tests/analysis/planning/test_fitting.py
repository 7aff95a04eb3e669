from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

import analysis
import sim
from analysis.loading.provenance import read_clean
from analysis.planning.fitting import checks as fit_checks
from analysis.planning.fitting.hierarchy import fit_hierarchy
from analysis.planning.fitting.models import MODELS, Play
from tests.helpers import SAMPLES, WORKED, refusal

pytestmark = pytest.mark.usefixtures("small_recovery")
PILOT = (
    sim.load_design("luiss")
    .changed({"groups.blue.population.slips": 0.5, "population.pace": 900})
    .with_participants(10)
)


def fit_comparing(log, *models):
    """Each rival takes as long as the fit itself. All four are compared for the simpler players, and in notebook 09."""
    with patch.object(fit_checks, "MODELS", {name: MODELS[name] for name in MODELS if name in models}):
        return analysis.fit(log)


def normal_likelihood(observed, error):
    def likelihood(draws):
        fit = -(((draws - observed[:, None]) / error) ** 2).sum(axis=2) / 2
        return np.stack([fit, 0 * fit], axis=2)

    return likelihood


def test_a_mean_leaves_its_default_even_where_each_person_says_little():
    """In a normal model, the population's mean is that of the observations, however noisy they are."""
    observed = np.random.default_rng(0).normal(0, 1.8, (200, 1))
    observed += 1 - observed.mean()
    posterior = fit_hierarchy(normal_likelihood(observed, 1.8), np.zeros(200, int), np.zeros(1), np.array([0.3]), 1, "")
    assert posterior.means.item() == pytest.approx(1, abs=0.1)


def test_the_sampler_matches_the_closed_form_of_a_normal_model():
    observed = np.random.default_rng(0).normal([3, -1], np.hypot(1, 0.5), (400, 2))
    posterior = fit_hierarchy(normal_likelihood(observed, 0.5), np.zeros(400, int), np.zeros(2), np.ones(2), 1, "")
    between = observed.var(axis=0) - 0.25
    np.testing.assert_allclose(posterior.means[0], observed.mean(axis=0), atol=0.02)
    np.testing.assert_allclose(posterior.spreads[0], np.sqrt(between), atol=0.02)
    shrunk = observed.mean(axis=0) + between / (between + 0.25) * (observed - observed.mean(axis=0))
    np.testing.assert_allclose(posterior.centres, shrunk, atol=0.1)
    np.testing.assert_allclose(
        posterior.quantile(0.975).mean(axis=0) - shrunk.mean(axis=0), 1.96 * (1 / between + 4) ** -0.5, atol=0.03
    )


def test_a_pilot(tmp_path):
    fitted = fit_comparing(sim.simulate(PILOT, seed=2), "planning only", "habit")
    slips = fitted.populations.query("trait == 'slips'").set_index("group")
    assert (slips["ci_low"] < [0.15, 0.5]).all()
    assert (slips["ci_high"] > [0.15, 0.5]).all()
    assert slips.loc["red", "ci_high"] < slips.loc["blue", "ci_low"]
    assert fitted.design.groups["red"].population["pace"].median == pytest.approx(900, rel=0.2)

    truth = np.concatenate([PILOT.traits(group, range(10), 2) for group in PILOT.groups])
    estimates = fitted.parameters.pivot(index="participant", columns="trait", values="estimate").loc[
        fitted.parameters["participant"].unique()
    ]
    for trait, least in {"planning": 0.6, "habit": 0.9, "slips": 0.9}.items():
        true = pd.Series(truth[:, list(PILOT.TRAITS).index(trait)], estimates.index)
        assert estimates[trait].corr(true, "spearman") > least
    assert fitted.models.query("preferred")["model"].tolist() == ["habit"]
    assert not fitted.parameters.query("trait == 'practice'")["recoverable"].any()
    assert "practice" in fitted.warnings[1]

    path = fitted.save(tmp_path) / "design.toml"
    assert "synthetic pilot" in path.read_text()
    assert (
        sim.simulate(path, 1).drop_duplicates(["group", "hand"])["deal"].tolist()
        == sim.simulate(PILOT, 1).drop_duplicates(["group", "hand"])["deal"].tolist()
    )
    assert analysis.power(path, 10, 20, hands=10, measures=["violation_rate"]).table["power"][0] > 0.3


@pytest.mark.parametrize(
    ("changes", "model"),
    [
        ({"population.habit": 0}, "planning only"),
        ({"groups.red.player": "route_422", "groups.blue.player": "route_442"}, "fixed route"),
    ],
)
def test_simpler_players_get_the_simpler_model(changes, model, rough_fits):
    play = Play.of(read_clean(sim.simulate(PILOT.changed(changes), 4)).coded_actions())
    assert fit_checks.compare_models(play, 1).query("preferred")["model"].tolist() == [model]


def test_a_pilot_of_routine_players_under_changing_rules(rough_fits):
    pilot = sim.load_design("transfer").changed({"population.pause": 3.0, "population.pace": 900})
    fit = fit_comparing(sim.simulate(pilot, 6), "habit", "routine")
    assert (fit.player, fit.models.query("preferred")["model"].item()) == ("routine", "routine")
    assert [stage.rules.swap for stage in fit.design.stages("red")] == [False, True]
    assert fit.recovery.set_index("trait")["r"]["habit"] > 0.6
    population = fit.design.groups["red"].population
    assert (population["pause"].median, population["pace"].median) == pytest.approx((3, 900), rel=0.35)


def test_a_tiny_log_is_fitted_and_flagged():
    fit = analysis.fit(WORKED)
    assert not fit.recovery.set_index("trait")["recoverable"][["habit", "planning"]].any()
    assert (fit.parameters["ci_low"] < fit.parameters["ci_high"]).all()


def test_logs_that_cannot_be_fitted(worked):
    assert "deals and single actions" in refusal(analysis.fit, SAMPLES / "forms" / "counts-only.csv")
    assert "at least 2 participants" in refusal(analysis.fit, worked.query("hand == '1'"))
