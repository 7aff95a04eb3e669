"""A further test that a claim must pass."""

from dataclasses import dataclass

import numpy as np

from analysis.comparing.claims import Change, Claim, Evidence, Why
from sim.support.errors import InputError


@dataclass
class Retest:
    """The verdict rests on the largest p of the claim's own test and of these."""

    basis: str  # for the end of the verdict's reason, if this p is the largest
    reason: Why | None  # for withholding the verdict if it fails; without one, the claim is undecided
    p: float = 0.0
    p_equivalence: float = 0.0
    claim: Claim | None = None  # the same claim of other hands, if that must pass all guards as well
    is_one_sided: bool = False


def made_again(claim: Claim, change: Change) -> Claim:
    assert claim.again is not None
    try:
        return claim.again(change)
    except InputError:  # such as a cell that the change has emptied
        return Claim(claim.measure, Evidence(""))


def retested(claim: Claim, change: Change, basis: str, reason: Why | None, one_sided: bool = False) -> Retest:
    """The claim's own test on a changed study. A result that points the other way has a p of 1.

    The claim's first test has already fixed the direction. So where the two tests guard against different reasons for
    missing values, a one-sided second test loses fewer true claims. False ones stay near 5%: they reach about 6% if
    the first test is only a little biased, since it then still errs in the other direction too.
    """
    found = made_again(claim, change).evidence
    first, second = claim.evidence.way, found.way
    is_halved = one_sided and len(first) == 1
    p = found.p / 2 if is_halved else found.p
    if np.isnan(p) or len(first) != len(second) or (len(first) and not first @ second > 0):
        p = 1.0
    return Retest(basis, reason, p, float(np.nan_to_num(found.p_equivalence, nan=1)), is_one_sided=is_halved)
