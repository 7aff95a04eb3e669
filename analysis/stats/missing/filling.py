"""Fill in unfinished hands, and the later hands of people who left.

A measure is a ratio of two sums, so each hand has a numerator, `top`, and a denominator, `bottom`.
"""

from typing import NamedTuple

import numpy as np

from analysis.arrays import ratio

_LEAVERS_MAY_DIFFER = 2  # in SDs of people's true levels
_MOST_NOISE = 200  # the variance of a hand, as a multiple of that of people's true levels


def finish_hands(values: np.ndarray, moves: np.ndarray, unfinished: np.ndarray, block: np.ndarray) -> np.ndarray:
    """Give a hand that stopped after k moves the mean values of the hands of its block that went beyond k.

    The longest go first, so that those hands are themselves complete. For the number of moves, this gives the mean
    of the Kaplan-Meier curve. A hand that no other outlasted keeps the values that it has.

    `values` is [hand, quantity], and the other arrays have an entry for each hand.
    """
    values, blocks = values.copy(), block.max() + 1
    stops = np.unique(moves[unfinished])
    outlasted = np.searchsorted(stops, moves)  # how many of the stops each hand went beyond
    sums, counts = np.zeros((blocks, values.shape[1])), np.zeros(blocks)
    for at in reversed(range(len(stops))):
        longer = outlasted == at + 1
        np.add.at(sums, block[longer], values[longer])
        counts += np.bincount(block[longer], minlength=blocks)
        stopped = unfinished & (outlasted == at) & (counts[block] > 0)
        values[stopped] = sums[block[stopped]] / counts[block[stopped], None]
    return values


class Filled(NamedTuple):
    """Of one group. Each array is [person, hand]."""

    top: np.ndarray  # NaN where nothing was filled in
    bottom: np.ndarray
    moved: np.ndarray  # what the jackknife adds to each numerator


def fill_in_leavers(
    top: np.ndarray, bottom: np.ndarray, played: np.ndarray, counted: np.ndarray, owner: np.ndarray, own_level: bool
) -> Filled:
    """Predict the hands that people did not reach from their earlier ones.

    With x a person's mean in the hands that they played, the prediction of a later hand is the stayers' mean in that
    hand plus b (x - the stayers' mean of x). The slope b is that of the stayers' regression. With `own_level` it is
    about 1, so that those who left keep their distance from the stayers.

    A filled-in value is not as good as a played one. `moved` holds how far the filled-in values move if one owner
    is left out of the stayers. Added to that owner's own values, it makes them the pseudo-values of a jackknife:
    their mean is unchanged, and their spread gives its error.

    `top` and `bottom` are [person, hand], with 0 where there is no value. Each person reached the first `played`
    hands. Only the `counted` hands are filled in. `owner` numbers each person's table or cluster from 0.
    """
    hands = top.shape[1]
    stayed = played == hands
    usual = ratio(top[stayed].sum(axis=0), bottom[stayed].sum(axis=0))
    excess, exposed = np.nan_to_num(top - usual * bottom), bottom * ~np.isnan(usual)
    gaps = ratio(excess.cumsum(axis=1), exposed.cumsum(axis=1))  # from the stayers, up to each hand
    left = ~stayed & ~np.isnan(gaps[:, -1])
    filled_top, filled_bottom = np.full(top.shape, np.nan), np.full(top.shape, np.nan)
    if not left.any():
        return Filled(filled_top, filled_bottom, np.zeros(top.shape))
    totals, owner_sizes = (bottom * counted).sum(axis=1), np.bincount(owner)
    moved = np.zeros((len(owner_sizes), hands))
    if own_level:
        lacking = counted.sum() - np.append(0, counted.cumsum())[played]
        kept_shares = _shares_of_the_gap(_reliabilities(excess, exposed, played), lacking * left)

    for reached in np.unique(played[left]):
        gap, later = gaps[:, reached - 1], np.flatnonzero(counted & (np.arange(hands) >= reached))
        leavers = np.flatnonzero(left & (played == reached))
        donors = np.flatnonzero(stayed & ~np.isnan(gap) & (bottom[:, later].sum(axis=1) > 0))
        if len(np.unique(owner[donors])) < 2:
            continue
        outcomes, exposure = _on_equal_terms(top[np.ix_(donors, later)], bottom[np.ix_(donors, later)])
        slopes = exposure * kept_shares[leavers[0]] if own_level else None
        lines = _Lines(gap[donors], outcomes, owner[donors], len(owner_sizes), slopes)
        filled_top[np.ix_(leavers, later)] = lines.predict(gap[leavers])
        filled_bottom[np.ix_(leavers, later)] = exposure
        totals[leavers] += exposure.sum()
        # What a leaver's numerator weighs in the value of their owner.
        weights = 1 / (totals[leavers] * owner_sizes[owner[leavers]])
        moved[:, later] += lines.pull_of_each_owner(gap[leavers], weights, owner[leavers])
    return Filled(filled_top, filled_bottom, moved[owner] * totals[:, None])


def _reliabilities(excess: np.ndarray, exposed: np.ndarray, played: np.ndarray) -> np.ndarray:
    """For each person, the share of the variance of their gap that is no luck, by the Spearman-Brown formula."""
    known = exposed.sum(axis=1) > 0
    excess, exposed, hands = excess[known], exposed[known], played[known]
    gaps = excess.sum(axis=1) / exposed.sum(axis=1)
    squares = ((excess - gaps[:, None] * exposed) ** 2).sum() / (exposed.sum() / hands.sum()) ** 2
    within = squares / max((hands - 1).sum(), 1)
    between = np.average(gaps**2 - within / hands, weights=hands)
    noise = within / max(between, within / _MOST_NOISE) if within else 0.0
    return ratio(played, played + noise)


def _shares_of_the_gap(reliabilities: np.ndarray, lacking: np.ndarray) -> np.ndarray:
    """How much of their gap each leaver keeps, if leavers are a kind of their own. `lacking` counts their hands.

    A gap over two hands is mostly luck, so the leavers' common level weighs each gap by its reliability. Where all
    their gaps together say little, that level is drawn towards the stayers', as a random effect is. With many
    leavers who all left at one hand, the share is 1.
    """
    left = lacking > 0
    evidence = reliabilities[left].sum()
    trust = evidence / (evidence + 1 / _LEAVERS_MAY_DIFFER**2)
    if_trusted = reliabilities / np.average(reliabilities[left], weights=lacking[left])
    return reliabilities + trust * (if_trusted - reliabilities)


def _on_equal_terms(top: np.ndarray, bottom: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each person's numerators if all had had the usual denominator in each hand; and those denominators.

    So people count alike, as in the mean of their rates, however many moves they made.
    """
    scale = bottom.sum(axis=1).mean() / bottom.sum(axis=1, keepdims=True)
    top, bottom = top * scale, bottom * scale
    exposure = bottom.mean(axis=0)
    rates = np.nan_to_num(ratio(top.mean(axis=0), exposure))
    return top + rates * (exposure - bottom), exposure


class _Lines:
    """A line from `x` to each column of `y`, by least squares unless its `slopes` are given."""

    def __init__(self, x: np.ndarray, y: np.ndarray, owner: np.ndarray, owners: int, slopes: np.ndarray | None) -> None:
        self._middle, self._is_donor = x.mean(), np.bincount(owner, minlength=owners) > 0
        x = (x - self._middle)[:, None]

        def sums(values: np.ndarray) -> np.ndarray:
            """A row without each owner, and a last row with everyone."""
            own = np.zeros((owners + 1, values.shape[1]))
            np.add.at(own, owner, values)
            return own.sum(axis=0) - own

        count = sums(np.ones_like(x))
        mean_x, mean_y = sums(x) / count, sums(y) / count
        if slopes is None:
            spread, products = sums(x * x) / count - mean_x**2, sums(x * y) / count - mean_x * mean_y
            has_spread = spread > 1e-9 * spread[-1] + 1e-20
            slopes = np.where(has_spread, products / np.where(has_spread, spread, 1), 0)
        self._slopes = np.broadcast_to(slopes, mean_y.shape)
        self._heights = mean_y - self._slopes * mean_x

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self._heights[-1] + np.outer(x - self._middle, self._slopes[-1])

    def pull_of_each_owner(self, x: np.ndarray, weights: np.ndarray, owner: np.ndarray) -> np.ndarray:
        """[owner, column]: how much of the others' weighted predictions at `x` is lost without that owner."""
        weight, weighted_x = (
            values.sum() - np.bincount(owner, values, len(self._is_donor))[:, None]
            for values in (weights, weights * (x - self._middle))
        )
        pulls = weight * (self._heights[-1] - self._heights[:-1]) + weighted_x * (self._slopes[-1] - self._slopes[:-1])
        pulls[self._is_donor] -= pulls[self._is_donor].mean(axis=0)  # so that the estimate stays as it is
        return pulls
