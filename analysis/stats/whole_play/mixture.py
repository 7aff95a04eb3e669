"""The shares of several kinds in a group, from each person's likelihood under each kind.

`likelihoods` is always [person, kind], and `shares` is [kind]. The log likelihood of some shares is the sum, over the
people, of log(likelihoods @ shares).
"""

import numpy as np
from scipy import optimize, stats

from analysis.stats.basics.level import ALPHA
from analysis.stats.whole_play.relabelling import Relabelling

MOST_STEPS = 2000
RESAMPLED_CLUSTERS = 200
_EDGE = 1e-9  # at a share of exactly 0 or 1, someone's likelihood could be 0


def chances(likelihoods: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return [person, kind]: each person's probability of being of each kind, by Bayes' rule."""
    weighted = likelihoods * shares
    return weighted / weighted.sum(axis=1, keepdims=True)


def best_shares(likelihoods: np.ndarray, held: tuple[int, float] | None = None) -> np.ndarray:
    """Estimate the shares by maximum likelihood. `held` is the number of a kind, and a share that it must keep.

    The method is expectation-maximisation: each step replaces the shares by the people's mean `chances`.
    """
    people, kinds = likelihoods.shape
    shares = np.full(kinds, 1 / kinds)
    for _ in range(MOST_STEPS):
        before = shares
        of_each_person = likelihoods @ before
        shares = before * (likelihoods.T @ (1 / of_each_person)) / people
        if held:
            kind, share = held
            shares[kind] = 0
            shares *= (1 - share) / shares.sum()
            shares[kind] = share
        if np.abs(shares - before).max() < 1e-7:
            break
    return shares


def profile_interval(
    likelihoods: np.ndarray, shares: np.ndarray, kind: int, alpha: float = ALPHA
) -> tuple[float, float]:
    """Find the interval of one kind's share: the values that the likelihood-ratio test does not reject.

    `shares` are the best ones. Unlike an interval from a standard error, this one stays right at 0 and 1.
    """
    best = np.log(likelihoods @ shares).sum()
    drop = stats.chi2.isf(alpha, 1) / 2  # of the log likelihood, at the ends of the interval

    def excess(share: float) -> float:
        """Return a number that is above 0 if this share is rejected."""
        held_shares = best_shares(likelihoods, (kind, share))
        return best - np.log(likelihoods @ held_shares).sum() - drop

    def end_towards(limit: float) -> float:
        if abs(limit - shares[kind]) < 1e-5 or excess(limit) <= 0:
            return round(limit)
        return optimize.brentq(excess, limit, np.clip(shares[kind], _EDGE, 1 - _EDGE), xtol=1e-5)

    return end_towards(_EDGE), end_towards(1 - _EDGE)


def resampled_intervals(likelihoods: np.ndarray, clusters: np.ndarray, seed: int, alpha: float = ALPHA) -> np.ndarray:
    """Find each share's interval from a bootstrap of whole clusters. `clusters` is [person].

    The result is [end, kind]. With k clusters, the margin is the bootstrap's SD times √(k / (k - 1)), times Student's
    t on k - 1 degrees of freedom.
    """
    rng = np.random.default_rng(seed)
    members = [np.flatnonzero(clusters == cluster) for cluster in np.unique(clusters)]
    # Sorted by how they played, so that the order of the log plays no part.
    members.sort(key=lambda people: np.log(likelihoods[people]).sum().round(6))
    count = len(members)
    resampled = []
    for _ in range(RESAMPLED_CLUSTERS):
        drawn = rng.integers(count, size=count)
        people = np.concatenate([members[cluster] for cluster in drawn])
        resampled.append(best_shares(likelihoods[people]))
    margin = 1  # one cluster says nothing of how clusters vary
    if count > 1:
        margin = np.std(resampled, axis=0) * stats.t.isf(alpha / 2, count - 1) * np.sqrt(count / (count - 1))
    return (best_shares(likelihoods) + np.outer([-1, 1], margin)).clip(0, 1)


def scores_of(likelihoods: np.ndarray) -> np.ndarray:
    """Return [person, kind]: each person's `chances`, given one set of shares for all groups.

    They are rounded to tenths. Otherwise chances such as 0.001 and 0.003, which say nothing, would break the ties
    among relabellings, and could make a difference out of a single person.
    """
    # The first rounding keeps rounding error from deciding where a chance such as 0.25 goes.
    return chances(likelihoods, best_shares(likelihoods)).round(8).round(1)


def equal_shares_p(scores: np.ndarray, relabelling: Relabelling, seed: int) -> float:
    """Test by permutation whether the groups differ in their people's `scores`, [person, kind].

    The statistic is the sum of squares between the groups, added up over the kinds.
    """
    scores = scores - scores.mean(axis=0)

    def between_groups(labels: np.ndarray) -> np.ndarray:
        squares = np.zeros(len(labels))
        for group in np.unique(relabelling.groups):
            members = labels == group  # [shuffle, person]
            squares += ((members @ scores) ** 2).sum(axis=1) / members.sum(axis=1).clip(1)
        return squares

    return relabelling.in_order_of(scores.round(9)).p(between_groups, seed)
