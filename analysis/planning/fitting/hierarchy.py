"""Fit individual parameters that are normal within groups, by importance-sampling EM.

Each round draws candidates for every participant around their current posterior, weighs them by likelihood
times population density, and re-estimates the populations from the weighted draws. It needs no gradients.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.progress import counting

ROUNDS, DRAWS, FINAL_DRAWS = 10, 160, 600
# The checks of a fit report only means over many people, in which the accidents of each person's draws cancel out.
QUICK_ROUNDS, QUICK_DRAWS, QUICK_FINAL_DRAWS = 5, 100, 300
# A step moves a mean only a little where one person's play says little of the trait, so a round takes many.
# The last two take few, or a small group would follow the accidents of the draws and get too narrow intervals.
EM_STEPS, LAST_EM_STEPS = 20, 4
LEAST_EFFECTIVE_DRAWS = 20
PRIOR_SD_OF_MEANS, PRIOR_PARTICIPANTS = 2.0, 2
_TAILS = 6  # degrees of freedom of the proposals, whose tails must be heavier than the posterior's

# Draws (participant, draw, parameter) -> log-likelihoods (participant, draw, 2) of the fitted and held-out hands.
Likelihood = Callable[[np.ndarray], np.ndarray]


@dataclass
class Posterior:
    draws: np.ndarray  # participant, draw, parameter
    weights: np.ndarray  # participant, draw
    means: np.ndarray  # group, parameter
    spreads: np.ndarray  # group, parameter
    held_out: np.ndarray  # each participant's log predictive probability

    @property
    def centres(self) -> np.ndarray:
        return np.einsum("pd,pdk->pk", self.weights, self.draws)

    @property
    def effective_draws(self) -> np.ndarray:
        return 1 / (self.weights**2).sum(axis=1)

    def quantile(self, level: float) -> np.ndarray:
        """As [participant, parameter]: the lowest draw at or below which lies that share of the weight."""
        order = self.draws.argsort(axis=1)
        sorted_draws = np.take_along_axis(self.draws, order, axis=1)
        weight_below = np.take_along_axis(self.weights[:, :, None], order, axis=1).cumsum(axis=1)
        first_enough = (weight_below >= level).argmax(axis=1)
        return np.take_along_axis(sorted_draws, first_enough[:, None], axis=1)[:, 0]


def _tempered(log_weights: np.ndarray) -> np.ndarray:
    """Weights, flattened where a few draws would take all: a proposal far off then approaches in steps."""
    heat = np.ones((len(log_weights), 1))
    while True:
        weights = special.softmax(heat * log_weights, axis=1)
        few = 1 / (weights**2).sum(axis=1) < LEAST_EFFECTIVE_DRAWS
        if not few.any():
            return weights
        heat[few] *= 0.75


def _proposals(
    centres: np.ndarray, shapes: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draws from a multivariate t around each participant's centre, and their log densities up to a constant."""
    people, size = centres.shape
    noise = rng.standard_normal((people, count, size)) / np.sqrt(rng.chisquare(_TAILS, (people, count, 1)) / _TAILS)
    draws = centres[:, None] + noise @ np.linalg.cholesky(shapes).transpose(0, 2, 1)
    return draws, -(_TAILS + size) / 2 * np.log1p((noise**2).sum(axis=2) / _TAILS)


def fit_hierarchy(
    likelihood: Likelihood,
    group: np.ndarray,
    prior_means: np.ndarray,
    prior_spreads: np.ndarray,
    seed: int,
    task: str,
    quick: bool = False,
) -> Posterior:
    """Estimate each group's means and spreads, and each participant's posterior.

    `group` numbers each participant's group from 0, and the priors have an entry for each parameter. A `quick` fit
    takes about a third of the draws.
    """
    rng = np.random.default_rng(seed)
    if quick:
        rounds, usual_draws, final_draws = QUICK_ROUNDS, QUICK_DRAWS, QUICK_FINAL_DRAWS
    else:
        rounds, usual_draws, final_draws = ROUNDS, DRAWS, FINAL_DRAWS
    is_member = np.eye(group.max() + 1)[group].T  # group, participant
    counts = is_member.sum(axis=1, keepdims=True)
    means = np.tile(prior_means, (len(is_member), 1))
    spreads = np.tile(prior_spreads, (len(is_member), 1))
    centres = means[group]
    shapes = np.tile(np.diag((1.5 * prior_spreads) ** 2), (len(group), 1, 1))

    for remaining in counting(range(rounds, -1, -1), f"{task}: round"):
        draws, log_proposal = _proposals(centres, shapes, usual_draws if remaining else final_draws, rng)
        scores = likelihood(draws)
        evidence = scores[:, :, 0] - log_proposal
        for _ in range(EM_STEPS if remaining > 1 else LAST_EM_STEPS):
            # Weigh each draw by its density in the participant's population.
            distances = (draws - means[group][:, None]) / spreads[group][:, None]
            log_weights = evidence - (distances**2).sum(axis=2) / 2
            weights = _tempered(log_weights) if remaining else special.softmax(log_weights, axis=1)
            # Estimate the populations from the weighted draws, with the priors as some further participants.
            centres = np.einsum("pd,pdk->pk", weights, draws)
            pull = (spreads / PRIOR_SD_OF_MEANS) ** 2
            means = (is_member @ centres + pull * prior_means) / (counts + pull)
            squares = is_member @ np.einsum("pd,pdk->pk", weights, (draws - means[group][:, None]) ** 2)
            spreads = np.sqrt((squares + PRIOR_PARTICIPANTS * prior_spreads**2) / (counts + PRIOR_PARTICIPANTS))
        # The next proposals take the shape of the posterior, and are a little wider.
        deviations = draws - centres[:, None]
        shapes = 0.2 * shapes + (weights[:, :, None] * deviations).transpose(0, 2, 1) @ deviations
    return Posterior(draws, weights, means, spreads, special.logsumexp(scores[:, :, 1], b=weights, axis=1))
