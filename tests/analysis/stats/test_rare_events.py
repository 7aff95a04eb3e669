"""Mixed models of rare events, where mixedlm alone stops short of the optimum. All samples are synthetic.

The values are those of lme4 1.1-31. With its usual tolerance it stops a little short on slopes.csv too, where the
deviance is very flat, and its errors there are up to 9% smaller.

    control <- glmerControl("bobyqa", tolPwrss = 1e-12)
    glmer(cbind(passes, moves - passes) ~ group * hint + (1 + hint | participant) + (1 | hand), log, binomial, control)
    glmer(passes ~ offset(log(moves)) + group * hint + (1 + hint | participant) + (1 | hand), log, poisson, control)

For intercepts.csv, the first call has (1 | participant).
"""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

import analysis
from analysis.stats.models.laplace import Laplace
from analysis.stats.models.linear_models import Outcome
from analysis.stats.models.mixed_models import RandomTerm, mixed_fit
from tests.helpers import FACTORIAL, SAMPLES

FOLDER = SAMPLES / "rare-events"


def fitted(log, family, with_slopes):
    ones, in_b, hint = np.ones(len(log)), log["group"] == "b", log["hint"] == "yes"
    of_people = np.column_stack([ones, hint] if with_slopes else [ones])
    terms = [RandomTerm(of_people, pd.factorize(log["participant"])[0]), RandomTerm(ones[:, None], log["hand"].values)]
    outcome = Outcome(family, log["passes"].to_numpy(float), log["moves"].to_numpy(float))
    return mixed_fit(outcome, np.column_stack([ones, in_b, hint, in_b & hint]), terms)


def test_a_model_of_rare_passes_has_the_coefficients_of_lme4():
    formula = "pass_rate ~ group * hint + (1 + hint | participant) + (1 | hand)"
    result = analysis.model(FOLDER / "slopes.csv", formula, "binomial")
    assert result.coefficients["estimate"].tolist() == pytest.approx([-3.6351, 0.0117, -1.38, 1.3791], abs=1e-3)
    assert result.coefficients["se"].tolist() == pytest.approx([0.4644, 0.5633, 0.739, 0.7551], rel=5e-3)
    assert result.random_effects["sd"].tolist() == pytest.approx([0.8701, 0.6163, 0], abs=1e-3)


@pytest.mark.parametrize(
    ("name", "family", "estimates", "errors", "sds"),
    [
        # mixedlm calls the first converged, gives up on the second, and raises an error on the third.
        (
            "intercepts",
            "binomial",
            [-2.9196, -0.8989, -0.7338, 1.0941],
            [0.636, 0.7768, 0.4882, 0.2901],
            [1.5946, 0.7729],
        ),
        (
            "far-off",
            "binomial",
            [-5.1147, 1.2116, -0.3494, 0.4446],
            [0.7538, 0.813, 0.6845, 0.2461],
            [2.3154, 0.0339, 1.0273],
        ),
        ("counts", "poisson", [-6.0775, 1.0463, 0.7011, 0.0229], [1.1722, 1.4247, 0.324, 0.2941], [3.2845, 0.199, 0]),
    ],
)
def test_a_fit_reaches_the_optimum_of_lme4(name, family, estimates, errors, sds):
    with_slopes = name != "intercepts"
    fit = fitted(pd.read_csv(FOLDER / f"{name}.csv"), family, with_slopes)
    assert fit.converged
    assert fit.singular == with_slopes
    assert fit.estimates == pytest.approx(estimates, abs=1e-3)
    assert fit.errors == pytest.approx(errors, rel=2e-3)
    assert np.sqrt(np.concatenate([np.diag(own) for own in fit.covariances])) == pytest.approx(sds, abs=1e-3)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_a_cell_without_events_has_no_optimum(family):
    log = pd.read_csv(FOLDER / "intercepts.csv")
    log.loc[(log["group"] == "b") & (log["hint"] == "yes"), "passes"] = 0
    assert not fitted(log, family, with_slopes=False).converged


def test_a_fit_has_not_converged_if_both_searches_stop_short(monkeypatch):
    whole = optimize.minimize

    def cut_short(*given, **options):
        return whole(*given, **options | ({"options": {"maxiter": 1}} if options["method"] == "BFGS" else {}))

    monkeypatch.setattr(optimize, "minimize", cut_short)
    assert not fitted(pd.read_csv(FOLDER / "intercepts.csv"), "binomial", with_slopes=False).converged


@pytest.mark.parametrize(("outcome", "family"), [("pass_rate", "binomial"), ("moves", "poisson")])
def test_an_ordinary_fit_needs_no_second_search(monkeypatch, outcome, family):
    searches = []
    monkeypatch.setattr(Laplace, "search", lambda *given: searches.append(given))
    result = analysis.model(FACTORIAL / "moves.csv", f"{outcome} ~ hand + (1 | participant)", family)
    assert result.coefficients["se"].notna().all()
    assert searches == []
