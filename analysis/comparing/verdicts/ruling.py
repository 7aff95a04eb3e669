"""From a claim's adjusted p values to its row of verdicts.csv."""

from dataclasses import asdict

import numpy as np
from scipy import special

from analysis.comparing.claims import Claim, Evidence
from analysis.comparing.labels import (
    AN_EFFECT,
    DIFFERS,
    EQUIVALENT,
    NOT_COMPARABLE,
    UNDECIDED,
    WITHIN_THE_BOUND,
)
from analysis.comparing.verdicts.hearing import Hearing
from analysis.stats.basics.rows import Row


def labels_of(claim: Claim) -> Row:
    labels: Row = {"question": claim.question, "measure": claim.measure, "effect": claim.effect, "model": claim.model}
    return labels | dict(zip(("group_a", "group_b"), claim.groups))


def about_the_hypothesis(claim: Claim, row: Row) -> Row:
    """Say what was predicted, and whether the verdict in `row` supports it."""
    prediction = claim.prediction
    if prediction.is_equivalence:
        predicted = WITHIN_THE_BOUND
    elif not prediction.sign:
        predicted = AN_EFFECT
    elif prediction.higher:
        predicted = f"{prediction.higher} higher"
    else:
        predicted = "positive" if prediction.sign > 0 else "negative"
    supported = row["verdict"] == (EQUIVALENT if prediction.is_equivalence else DIFFERS)
    return {"hypothesis": claim.hypothesis, "predicted": predicted, "supported": supported, "prediction": prediction}


def verdict_row(hearing: Hearing, p: float, p_equivalence: float, is_adjusted: bool) -> Row:
    """Make one row of verdicts.csv, from the claim's p values after any adjustment."""
    claim = hearing.claim
    evidence = claim.evidence
    level = hearing.level
    labels = labels_of(claim) | {"adjusted": is_adjusted, "level": level.alpha}
    if hearing.withheld:
        observed = claim.observed or Evidence(evidence.test, evidence.estimate, n_a=evidence.n_a)
        withheld = {"within_bound": False, "verdict": NOT_COMPARABLE, "reason": str(hearing.withheld)}
        return asdict(observed) | labels | withheld

    row = vars(evidence) | labels
    row |= {
        "p": p,
        "p_difference": p,
        "p_unadjusted": hearing.p,
        "p_equivalence": p_equivalence,
        "bound": claim.bound,
        "within_bound": p_equivalence < level.alpha,
        "caution": str(evidence.caution) if evidence.caution else None,
        "retest": hearing.retest.removeprefix(", ") or None,
        "equivalence_retest": hearing.equivalence_retest.removeprefix(", ") or None,
    }
    basis = hearing.retest or evidence.basis
    which_p = "the Holm-adjusted p" if is_adjusted else "the unadjusted p"
    sides = " of the one-sided test" if claim.prediction.sign else ""
    # An effect can be clear and yet too small to matter. The latter counts where it is what was predicted.
    is_as_small_as_predicted = claim.prediction.is_equivalence and p_equivalence < level.alpha
    if p < level.alpha and not is_as_small_as_predicted:
        if len(claim.groups) == 2:
            first, second = claim.groups
            row["higher"] = first if evidence.way[0] > 0 else second
        row["tipping_point"] = _tipping_point(hearing, p)
        return row | {"verdict": DIFFERS, "reason": f"{which_p}{sides} is under {level}{basis}"}
    if p_equivalence < level.alpha:
        basis = hearing.equivalence_retest or evidence.basis
        reason = f"{which_p} of the test of equivalence within ±{claim.bound:g} is under {level}{basis}"
        return row | {"verdict": EQUIVALENT, "p": p_equivalence, "reason": reason}
    reason = str(evidence.failure) if np.isnan(p) else f"{which_p}{sides} is {level} or more{basis}"
    return row | {"verdict": UNDECIDED, "reason": reason}


def _tipping_point(hearing: Hearing, adjusted_p: float) -> float:
    """Estimate how far one group's filled-in values would have to be off to bring the adjusted p up to the level.

    The error is taken to stay as it is, so √F falls in step with the effect. The answer is the share of the effect
    that must go, 1 - √(needed F / F), times the shift that would remove all of it.
    """
    evidence = hearing.claim.evidence
    if not np.isfinite(evidence.shift_to_zero) or np.isnan(evidence.statistic):
        return np.nan
    if np.isnan(evidence.df2):  # a t or z test, whose square is an F
        df1 = 1.0
        df2 = np.nan_to_num(evidence.df, nan=1e9)
        f = evidence.statistic**2
    else:
        df1 = evidence.df
        df2 = evidence.df2
        f = evidence.statistic
    two_sided_p = hearing.p * (2 if hearing.claim.prediction.sign else 1)
    if hearing.retest:  # a guard's test decided, so take the F that has its p
        f = min(f, special.fdtri(df1, df2, 1 - two_sided_p))
    needed_p = hearing.level.alpha * two_sided_p / adjusted_p  # before the adjustment
    needed_f = special.fdtri(df1, df2, 1 - needed_p)
    return float(evidence.shift_to_zero * max(1 - np.sqrt(needed_f / f), 0))
