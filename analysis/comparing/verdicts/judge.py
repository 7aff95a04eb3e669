"""Every claim is decided here. All texts only put the rows that come out into words."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from analysis.comparing.claims import Claim, Evidence, Why
from analysis.comparing.contrasts import Contrast
from analysis.comparing.labels import (
    ANOVA,
    CONTRAST,
    DIFFERS,
    EQUIVALENT,
    NOT_COMPARABLE,
    PRIMARY,
    SIMPLE_EFFECT,
    UNDECIDED,
)
from analysis.comparing.verdicts import guards
from analysis.comparing.verdicts.retests import Retest
from analysis.schema import VERDICTS_TABLE, table_of
from analysis.stats.basics.multiplicity import holm
from analysis.stats.basics.rows import Row
from analysis.stats.basics.samples import ALPHA


@dataclass
class Hearing:
    """A claim after the guards. Each p is the largest of its tests', and is not adjusted yet."""

    claim: Claim
    p: float = np.nan
    p_equivalence: float = np.nan
    retest: str = ""  # the guard's test that gave `p`, unless the claim's own did
    equivalence_retest: str = ""
    withheld: Why | None = None

    @property
    def still_holds(self) -> bool:
        """Whether it has passed all tests so far, as a difference or as an equivalence."""
        return self.p < ALPHA or self.p_equivalence < ALPHA


def obstacle_to(contrast: Contrast) -> Why | None:
    """Say why the design allows no verdict on a contrast, whatever the data, or return None if it allows one."""
    for guard in guards.OF_THE_DESIGN:
        obstacle = guard(contrast)
        if obstacle:
            return obstacle
    return None


def _obstacle_to_claim(claim: Claim) -> Why | None:
    if claim.obstacle:
        return claim.obstacle
    for contrast in claim.contrasts:
        obstacle = obstacle_to(contrast)
        if obstacle:
            return obstacle
    return None


def hear(claim: Claim) -> Hearing:
    """Put a claim before all guards: first those of the design, and then those that test it again."""
    obstacle = _obstacle_to_claim(claim)
    if obstacle:
        return Hearing(claim, withheld=obstacle)
    hearing = Hearing(claim, claim.evidence.p, claim.evidence.p_equivalence)
    for guard in guards.OF_THE_RESULT:
        # A further test can only raise a p, so a claim that has failed needs none.
        if not hearing.still_holds:
            break
        for retest in guard(claim):
            _take_larger_p(hearing, _with_its_own_guards(retest))
    return hearing


def _take_larger_p(hearing: Hearing, retest: Retest) -> None:
    """Raise each p that still holds to that of the further test. The first failure stays as the reason."""
    if hearing.p < ALPHA and retest.p > hearing.p:
        hearing.p = retest.p
        hearing.retest = retest.basis
        hearing.withheld = retest.reason if retest.p >= ALPHA else None
    if hearing.p_equivalence < ALPHA and retest.p_equivalence > hearing.p_equivalence:
        hearing.p_equivalence = retest.p_equivalence
        hearing.equivalence_retest = retest.basis


def _with_its_own_guards(retest: Retest) -> Retest:
    """If a further test was passed on other hands, hear the claim about those hands too."""
    is_passed = retest.p < ALPHA or retest.p_equivalence < ALPHA
    if retest.claim is None or not is_passed:
        return retest
    heard = hear(retest.claim)
    p, p_equivalence = np.nan_to_num([heard.p, heard.p_equivalence], nan=1)
    return replace(retest, p=max(retest.p, p), p_equivalence=max(retest.p_equivalence, p_equivalence))


def decide(hearings: Sequence[Hearing], explored: int | None = None) -> list[Row]:
    """Make the rows of verdicts.csv. Holm's method covers each family of primary claims, and all others together.

    Where only some of the others are at hand, `explored` is their whole number, and each is held to Holm's strictest
    level.
    """
    originals = _originals(hearings)
    p = np.array([hearing.p for hearing in hearings], float)
    p_equivalence = np.array([hearing.p_equivalence for hearing in hearings], float)
    is_adjusted = np.zeros(len(hearings), bool)
    for family in _families(hearings):
        is_exploratory = hearings[family[0]].claim.question != PRIMARY
        whole_number = explored if is_exploratory else None
        distinct = [at for at in family if originals[at] == at]
        is_adjusted[family] = is_exploratory or np.count_nonzero(~np.isnan(p[distinct])) > 1
        p[distinct] = _adjusted(p[distinct], whole_number)
        # Two measures that share their test of difference can still have different bounds.
        p_equivalence[family] = _adjusted(p_equivalence[family], whole_number)

    rows = []
    for at, hearing in enumerate(hearings):
        original = originals[at]
        row = _verdict(hearing, p[original], p_equivalence[at], is_adjusted[original])
        if original != at:
            repeated = hearings[original].claim
            row["same_as"] = repeated.effect or repeated.measure
        rows.append(row)
    return rows


def _families(hearings: Sequence[Hearing]) -> list[list[int]]:
    """Sort the claims' places into the sets that are adjusted together. A primary claim without a family is alone."""
    exploratory = []
    alone = []
    by_name: dict[str, list[int]] = {}
    for at, hearing in enumerate(hearings):
        if hearing.claim.question != PRIMARY:
            exploratory.append(at)
        elif hearing.claim.family:
            by_name.setdefault(hearing.claim.family, []).append(at)
        else:
            alone.append([at])
    families = [*by_name.values(), *alone]
    if exploratory:
        families.append(exploratory)
    return families


def _adjusted(p: np.ndarray, whole_number: int | None) -> np.ndarray:
    """Adjust by Holm's method, or by Bonferroni's if `p` has only some of a family's `whole_number` of tests."""
    if whole_number is None:
        return holm(p)
    return np.minimum(p * max(whole_number, 1), 1)


def adjust_each_test(rows: Iterable[Row], primary: Sequence[str]) -> None:
    """Fill `p_holm` in rows of tests.csv: within each test, over the `primary` measures and all pairs of groups."""
    families: dict[str, list[Row]] = {}
    for row in rows:
        if row["measure"] in primary:
            families.setdefault(row["test"], []).append(row)
    for family in families.values():
        unadjusted = np.array([row.get("p", np.nan) for row in family], float)
        for row, p in zip(family, holm(unadjusted)):
            row["p_holm"] = p


def _originals(hearings: Sequence[Hearing]) -> list[int]:
    """Give each claim's own place, or for an exploratory one that repeats another's test, the place of that one.

    Moves and moves beyond par are one test where everyone had the same deals. It counts once, and has one verdict.
    """
    is_exploratory = [hearing.claim.question != PRIMARY for hearing in hearings]
    primary_first = sorted(range(len(hearings)), key=lambda at: is_exploratory[at])
    originals = list(range(len(hearings)))
    first_with: dict[Hashable, int] = {}
    for at in primary_first:
        fingerprint = _fingerprint(hearings[at])
        if fingerprint is None:
            continue
        if fingerprint not in first_with:
            first_with[fingerprint] = at
        elif is_exploratory[at]:
            originals[at] = first_with[fingerprint]
    return originals


def _fingerprint(hearing: Hearing) -> Hashable:
    """Make a key that two claims share if they are one test, or return None if that cannot be told."""
    claim = hearing.claim
    evidence = claim.evidence
    if hearing.withheld or np.isnan(hearing.p) or np.isnan(evidence.statistic) or evidence.statistic == 0:
        return None
    if evidence.test in (ANOVA, CONTRAST, SIMPLE_EFFECT):
        # A contrast's t, squared, is the F of the same effect.
        f = evidence.statistic if evidence.test == ANOVA else evidence.statistic**2
        return claim.measure, f"{f:.7g}", f"{evidence.p:.7g}"
    if len(claim.groups) == 2:
        return *claim.groups, f"{evidence.estimate:.7g}", f"{evidence.statistic:.7g}"
    return None


def _verdict(hearing: Hearing, p: float, p_equivalence: float, is_adjusted: bool) -> Row:
    """Make one row of verdicts.csv, from the claim's p values after any adjustment."""
    claim = hearing.claim
    evidence = claim.evidence
    labels: Row = {
        "question": claim.question,
        "measure": claim.measure,
        "effect": claim.effect,
        "model": claim.model,
        "adjusted": is_adjusted,
    }
    for column, group in zip(("group_a", "group_b"), claim.groups):
        labels[column] = group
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
        "within_bound": p_equivalence < ALPHA,
        "caution": str(evidence.caution) if evidence.caution else None,
        "retest": hearing.retest.removeprefix(", ") or None,
        "equivalence_retest": hearing.equivalence_retest.removeprefix(", ") or None,
    }
    basis = hearing.retest or evidence.basis
    which_p = "the Holm-adjusted p" if is_adjusted else "the unadjusted p"
    if p < ALPHA:
        if len(claim.groups) == 2:
            first, second = claim.groups
            row["higher"] = first if evidence.way[0] > 0 else second
        row["tipping_point"] = _tipping_point(hearing, p)
        return row | {"verdict": DIFFERS, "reason": f"{which_p} is under .05{basis}"}
    if p_equivalence < ALPHA:
        basis = hearing.equivalence_retest or evidence.basis
        reason = f"{which_p} of the test of equivalence within ±{claim.bound:g} is under .05{basis}"
        return row | {"verdict": EQUIVALENT, "p": p_equivalence, "reason": reason}
    reason = str(evidence.failure) if np.isnan(p) else f"{which_p} is .05 or more{basis}"
    return row | {"verdict": UNDECIDED, "reason": reason}


def _tipping_point(hearing: Hearing, adjusted_p: float) -> float:
    """Estimate how far one group's filled-in values would have to be off to bring the adjusted p up to .05.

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
    if hearing.p > evidence.p:  # a guard's test decided, so take the F that has its p
        f = min(f, special.fdtri(df1, df2, 1 - hearing.p))
    needed_p = ALPHA * hearing.p / adjusted_p  # before the adjustment
    needed_f = special.fdtri(df1, df2, 1 - needed_p)
    return float(evidence.shift_to_zero * max(1 - np.sqrt(needed_f / f), 0))


def verdict_table(rows: Iterable[Row]) -> pd.DataFrame:
    return table_of(list(rows), VERDICTS_TABLE)
