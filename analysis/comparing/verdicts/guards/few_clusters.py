"""With a handful of sittings, a t or an F test on the usual degrees of freedom errs if their spreads differ."""

from collections.abc import Iterator

import numpy as np
from scipy import special

from analysis.comparing.claims import Claim
from analysis.comparing.verdicts.retests import Retest
from analysis.stats.two_groups.means import within_bound
from analysis.stats.two_groups.resampling import least_p


def guard(claim: Claim) -> Iterator[Retest]:
    """Test a difference of two sides again on fewer degrees of freedom, if they have too few clusters to relabel.

    A comparison of two groups then rests on Ibragimov and Müller's test (see `means.few_clusters`). This holds every
    other method to the same test.
    """
    evidence = claim.evidence
    is_one_difference = len(claim.studies) == 1 and claim.contrasts and len(evidence.way) == 1
    if not is_one_difference:
        return
    contrast = claim.contrasts[0]
    study = contrast.study
    if study.clusters is None or contrast.sides.nunique() != 2:
        return
    compared_units = contrast.crossing.hands[study.game.unit].unique()
    units = contrast.sides.index.intersection(compared_units)
    by_side = study.clusters[units].groupby(contrast.sides[units])
    first, second = [set(clusters) for _, clusters in by_side]
    if not first.isdisjoint(second) or least_p(len(first), len(second)) < study.level.alpha:
        return
    is_a_t_test = np.isnan(evidence.df2)
    t = abs(evidence.statistic) if is_a_t_test else np.sqrt(evidence.statistic)
    df = min(len(first), len(second)) - 1
    p = 2 * special.stdtr(df, -t)
    if p > evidence.p * (1 + 1e-9):  # or else the claim's own test was this one already, or a stricter one
        p_equivalence = 0.0
        if claim.bound and t > 0:
            error = abs(evidence.estimate) / t
            p_equivalence = within_bound(evidence.estimate, [(error, df)], claim.bound)["p"]
        yield Retest(", with the smaller number of clusters less one as its degrees of freedom", None, p, p_equivalence)
