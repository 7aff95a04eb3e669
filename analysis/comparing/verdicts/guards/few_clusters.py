"""With a handful of sittings, a t or an F test on the usual degrees of freedom errs if their spreads differ."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from analysis.comparing.claims import Claim
from analysis.comparing.verdicts.retests import Retest
from analysis.stats.basics.samples import ALPHA
from analysis.stats.two_groups.resampling import least_p


def guard(claim: Claim) -> Iterator[Retest]:
    """Where a comparison of two groups would rest on Ibragimov and Müller's test, every other method's does too."""
    if len(claim.studies) != 1 or not claim.contrasts or len(claim.evidence.way) != 1:
        return
    contrast, evidence = claim.contrasts[0], claim.evidence
    if contrast.study.clusters is None or contrast.sides.nunique() != 2:
        return
    units = contrast.sides.index.intersection(contrast.crossing.hands[contrast.study.game.unit].unique())
    first, second = (set(own) for _, own in contrast.study.clusters[units].groupby(contrast.sides[units]))
    if first.isdisjoint(second) and least_p(len(first), len(second)) >= ALPHA:
        t = abs(evidence.statistic) if np.isnan(evidence.df2) else np.sqrt(evidence.statistic)
        p = 2 * special.stdtr(min(len(first), len(second)) - 1, -t)
        if p > evidence.p * (1 + 1e-9):
            yield Retest(", with the smaller number of clusters less one as its degrees of freedom", None, p)
