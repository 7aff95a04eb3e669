"""Fill in unfinished hands, and the later hands of people who left.

A measure is a ratio of two sums, so each hand has a numerator, `top`, and a denominator, `bottom`.
"""

import math
from typing import NamedTuple

import numpy as np

from analysis.arrays import ratio

_LEAVERS_MAY_DIFFER = 2  # in SDs of people's true levels
_MOST_NOISE = 200  # the variance of a hand, as a multiple of that of people's true levels
_CELLS_AT_ONCE = 30_000  # a small study is filled in one go, and a large one in pieces that need little memory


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
    kept_shares = np.zeros(hands)  # of their gap, for those who left after so many hands
    if own_level:
        lacking = counted.sum() - np.append(0, counted.cumsum())[played]
        kept_shares[played[left]] = _shares_of_the_gap(_reliabilities(excess, exposed, played), lacking * left)[left]

    # A stop is a number of hands after which someone left. Each has its own lines, from the stayers' gaps up to there.
    all_stops = np.unique(played[left])
    at_once = max(1, _CELLS_AT_ONCE // top.size)
    stayers, owners = np.flatnonzero(stayed), _Owners(owner[stayed], len(owner_sizes))
    for first in range(0, len(all_stops), at_once):
        stops = all_stops[first : first + at_once]
        later = np.flatnonzero(counted & (np.arange(hands) >= stops[0]))
        later_top, later_bottom = top[np.ix_(stayers, later)], bottom[np.ix_(stayers, later)]
        is_lacking = later >= stops[:, None]  # [stop, later hand]
        their_gaps = gaps[np.ix_(stayers, stops - 1)]  # [stayer, stop]
        is_donor = ~np.isnan(their_gaps) & (later_bottom @ is_lacking.T > 0)
        usable = np.count_nonzero(owners.sums(is_donor), axis=0) >= 2  # the jackknife leaves one out
        if not usable.any():
            continue
        stops, is_lacking, is_donor = stops[usable], is_lacking[usable], is_donor[:, usable]
        outcomes, exposure = _on_equal_terms(later_top, later_bottom, is_donor, is_lacking)
        slopes = exposure * kept_shares[stops, None] if own_level else None
        lines = _Lines(their_gaps[:, usable], outcomes, is_donor, owners, slopes)

        leavers = np.flatnonzero(left & np.isin(played, stops))
        stop = np.searchsorted(stops, played[leavers])
        gap = gaps[leavers, played[leavers] - 1]
        filled_top[np.ix_(leavers, later)] = np.where(is_lacking[stop], lines.predict(gap, stop), np.nan)
        filled_bottom[np.ix_(leavers, later)] = np.where(is_lacking[stop], exposure[stop], np.nan)
        totals[leavers] += exposure[stop].sum(axis=1)
        # What a leaver's numerator weighs in the value of their owner.
        weights = 1 / (totals[leavers] * owner_sizes[owner[leavers]])
        moved[:, later] += lines.pull_of_each_owner(gap, stop, weights, owner[leavers])
    return Filled(filled_top, filled_bottom, moved[owner] * totals[:, None])


class _Owners(NamedTuple):
    of_stayers: np.ndarray
    in_all: int  # also those who have only leavers

    def sums(self, values: np.ndarray) -> np.ndarray:
        """From a row of `values` for each stayer to one for each owner."""
        width = math.prod(values.shape[1:])
        cells = self.of_stayers[:, None] * width + np.arange(width)
        return np.bincount(cells.ravel(), values.ravel(), self.in_all * width).reshape(self.in_all, *values.shape[1:])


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


def _on_equal_terms(
    top: np.ndarray, bottom: np.ndarray, is_donor: np.ndarray, is_lacking: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each donor's numerators if all had had the usual denominator in each hand; and those denominators.

    So people count alike, as in the mean of their rates, however many moves they made. The numerators are
    [stayer, stop, hand] and the denominators [stop, hand]. Both are 0 but for the donors and the lacking hands.
    """
    donors = is_donor.sum(axis=0)
    own_total = (bottom @ is_lacking.T) * is_donor
    scale = np.divide(own_total.sum(axis=0) / donors, own_total, out=np.zeros(own_total.shape), where=is_donor)
    scale = scale[:, :, None] * is_lacking
    top, bottom = top[:, None] * scale, bottom[:, None] * scale
    exposure = bottom.sum(axis=0) / donors[:, None]
    rates = np.nan_to_num(ratio(top.sum(axis=0), bottom.sum(axis=0)))
    return top + rates * (exposure * is_donor[:, :, None] - bottom), exposure


class _Lines:
    """For each stop and hand, the donors' line from `x` to `y`, by least squares unless its `slopes` are given.

    `x` and `is_donor` are [stayer, stop], `y` is [stayer, stop, hand], and `slopes` is [stop, hand]. Each line is
    fitted once without each owner, for the jackknife, and last with everyone.
    """

    def __init__(
        self, x: np.ndarray, y: np.ndarray, is_donor: np.ndarray, owners: _Owners, slopes: np.ndarray | None
    ) -> None:
        self._has_donor = owners.sums(is_donor)[:, :, None] > 0
        self._middle = np.where(is_donor, x, 0).sum(axis=0) / is_donor.sum(axis=0)
        x = np.where(is_donor, x - self._middle, 0)[:, :, None]

        def sums(values: np.ndarray) -> np.ndarray:
            """A row without each owner, and a last row with everyone."""
            own = owners.sums(values)
            whole = own.sum(axis=0, keepdims=True)
            return np.concatenate([whole - own, whole])

        count = sums(is_donor[:, :, None])
        mean_x, mean_y = sums(x) / count, sums(y) / count
        if slopes is None:
            spread = sums(x * x) / count - mean_x**2
            products = sums(x * y) / count - mean_x * mean_y
            has_spread = spread > 1e-9 * spread[-1] + 1e-20
            slopes = np.where(has_spread, products / np.where(has_spread, spread, 1), 0)
        self._slopes = np.broadcast_to(slopes, mean_y.shape)
        self._heights = mean_y - self._slopes * mean_x

    def predict(self, x: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """As [leaver, hand], from each leaver's `x` and the number of their `stop`."""
        return self._heights[-1, stop] + (x - self._middle[stop])[:, None] * self._slopes[-1, stop]

    def pull_of_each_owner(self, x: np.ndarray, stop: np.ndarray, weights: np.ndarray, owner: np.ndarray) -> np.ndarray:
        """As [owner, hand]: how much of the other leavers' weighted predictions is lost without that owner.

        The arguments have an entry for each leaver.
        """

        def of_the_others(values: np.ndarray) -> np.ndarray:
            own = np.zeros(self._has_donor.shape)
            np.add.at(own[:, :, 0], (owner, stop), values)
            return own.sum(axis=0) - own

        pulls = of_the_others(weights) * (self._heights[-1] - self._heights[:-1])
        pulls += of_the_others(weights * (x - self._middle[stop])) * (self._slopes[-1] - self._slopes[:-1])
        # The donors' pulls must sum to 0, so that the estimate stays as it is.
        mean_pull = (pulls * self._has_donor).sum(axis=0) / self._has_donor.sum(axis=0)
        return (pulls - mean_pull * self._has_donor).sum(axis=1)
