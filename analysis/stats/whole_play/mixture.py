"""The shares of several kinds in a group, from each person's likelihood under each kind."""

import numpy as np
from scipy import optimize, stats

from analysis.stats.whole_play.relabelling import Relabelling

_DROP = stats.chi2.ppf(0.95, 1) / 2
MOST_STEPS, RESAMPLED_CLUSTERS = 2000, 200


def chances(likelihoods: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each person's probability of being of each kind."""
    weighted = likelihoods * shares
    return weighted / weighted.sum(axis=1, keepdims=True)


def best_shares(likelihoods: np.ndarray, held: tuple[int, float] | None = None) -> np.ndarray:
    """By expectation-maximisation. `held` is a kind whose share is given."""
    shares = np.full(likelihoods.shape[1], 1 / likelihoods.shape[1])
    for _ in range(MOST_STEPS):
        before, shares = shares, shares * (likelihoods.T @ (1 / (likelihoods @ shares))) / len(likelihoods)
        if held:
            shares[held[0]] = 0
            shares *= (1 - held[1]) / shares.sum()
            shares[held[0]] = held[1]
        if np.abs(shares - before).max() < 1e-7:
            break
    return shares


def profile_interval(likelihoods: np.ndarray, shares: np.ndarray, kind: int) -> tuple[float, float]:
    """The 95% interval: the shares that the likelihood-ratio test does not reject. It stays right at 0 and 1."""
    best = np.log(likelihoods @ shares).sum()

    def excess(share: float) -> float:
        return best - np.log(likelihoods @ best_shares(likelihoods, (kind, share))).sum() - _DROP

    def end(limit: float) -> float:
        if abs(limit - shares[kind]) < 1e-5 or excess(limit) <= 0:
            return round(limit)
        return optimize.brentq(excess, limit, np.clip(shares[kind], 1e-9, 1 - 1e-9), xtol=1e-5)

    return end(1e-9), end(1 - 1e-9)


def resampled_intervals(likelihoods: np.ndarray, clusters: np.ndarray, seed: int) -> np.ndarray:
    """[end, kind], from a bootstrap of whole clusters, widened as Student's t is for their small number."""
    rng, rows = np.random.default_rng(seed), [np.flatnonzero(clusters == one) for one in np.unique(clusters)]
    rows.sort(key=lambda own: np.log(likelihoods[own]).sum().round(6))  # so that the order of the log plays no part
    drawn = (
        np.concatenate([rows[at] for at in rng.integers(len(rows), size=len(rows))]) for _ in range(RESAMPLED_CLUSTERS)
    )
    spread = np.std([best_shares(likelihoods[chosen]) for chosen in drawn], axis=0)
    margin = spread * stats.t.ppf(0.975, len(rows) - 1) * np.sqrt(len(rows) / (len(rows) - 1)) if len(rows) > 1 else 1
    return (best_shares(likelihoods) + np.outer([-1, 1], margin)).clip(0, 1)


def scores_of(likelihoods: np.ndarray) -> np.ndarray:
    """[person, kind]: each one's chances, given one set of shares for all.

    They are rounded to tenths. Otherwise chances such as 0.001 and 0.003, which say nothing, would break the ties
    among relabellings, and could make a difference out of a single person.
    """
    return chances(likelihoods, best_shares(likelihoods)).round(8).round(1)


def equal_shares_p(scores: np.ndarray, relabelling: Relabelling, seed: int) -> float:
    """A score test by permutation: do the groups differ in their people's `scores`?"""
    scores = scores - scores.mean(axis=0)

    def between_groups(labels: np.ndarray) -> np.ndarray:
        members = [labels == group for group in np.unique(relabelling.groups)]
        return np.sum([((own @ scores) ** 2).sum(axis=1) / own.sum(axis=1).clip(1) for own in members], axis=0)

    return relabelling.in_order_of(scores.round(9)).p(between_groups, seed)
