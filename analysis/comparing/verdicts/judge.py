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


def obstacle_to(contrast: Contrast) -> Why | None:
    """Why the design allows no verdict on a contrast, whatever the data."""
    return next(filter(None, (guard(contrast) for guard in guards.OF_THE_DESIGN)), None)


def hear(claim: Claim) -> Hearing:
    if obstacle := claim.obstacle or next(filter(None, map(obstacle_to, claim.contrasts)), None):
        return Hearing(claim, withheld=obstacle)
    evidence = claim.evidence
    hearing = Hearing(claim, evidence.p, evidence.p_equivalence)
    for guard in guards.OF_THE_RESULT:
        # A further test can only raise a p, so a claim that has failed needs none.
        if not (hearing.p < ALPHA or hearing.p_equivalence < ALPHA):
            break
        for retest in map(_with_its_own_guards, guard(claim)):
            if hearing.p < ALPHA and retest.p > hearing.p:
                hearing.p, hearing.retest = retest.p, retest.basis
                hearing.withheld = retest.reason if retest.p >= ALPHA else None
            if hearing.p_equivalence < ALPHA and retest.p_equivalence > hearing.p_equivalence:
                hearing.p_equivalence, hearing.equivalence_retest = retest.p_equivalence, retest.basis
    return hearing


def _with_its_own_guards(retest: Retest) -> Retest:
    if retest.claim is None or not (retest.p < ALPHA or retest.p_equivalence < ALPHA):
        return retest
    heard = hear(retest.claim)
    p, p_equivalence = np.nan_to_num([heard.p, heard.p_equivalence], nan=1)
    return replace(retest, p=max(retest.p, p), p_equivalence=max(retest.p_equivalence, p_equivalence))


def decide(hearings: Sequence[Hearing], explored: int | None = None) -> list[Row]:
    """The rows of verdicts.csv. Holm's method covers each family of primary claims, and all other claims together.

    Where only some of the others are at hand, `explored` is their whole number, and each is held to Holm's strictest
    level.
    """
    originals = _originals(hearings)
    p = np.array([hearing.p for hearing in hearings], float)
    p_equivalence = np.array([hearing.p_equivalence for hearing in hearings], float)
    is_adjusted = np.zeros(len(hearings), bool)
    families: dict[Hashable, list[int]] = {}
    for at, claim in enumerate(hearing.claim for hearing in hearings):
        families.setdefault((claim.family or at) if claim.question == PRIMARY else None, []).append(at)
    for family, members in families.items():
        counted = [at for at in members if originals[at] == at]
        is_adjusted[members] = family is None or np.count_nonzero(~np.isnan(p[counted])) > 1
        for values, chosen in ((p, counted), (p_equivalence, members)):
            is_partial = family is None and explored is not None
            values[chosen] = np.minimum(values[chosen] * (explored or 1), 1) if is_partial else holm(values[chosen])
    rows = []
    for at, (hearing, first) in enumerate(zip(hearings, originals)):
        rows.append(_verdict(hearing, p[first], p_equivalence[at], is_adjusted[first]))
        if first != at:
            rows[-1]["same_as"] = hearings[first].claim.effect or hearings[first].claim.measure
    return rows


def adjust_each_test(rows: Iterable[Row], primary: Sequence[str]) -> None:
    """Fill `p_holm` in rows of tests.csv: within each test, over the `primary` measures and all pairs of groups."""
    families: dict[str, list[Row]] = {}
    for row in rows:
        if row["measure"] in primary:
            families.setdefault(row["test"], []).append(row)
    for family in families.values():
        for row, p in zip(family, holm(np.array([row.get("p", np.nan) for row in family], float))):
            row["p_holm"] = p


def _originals(hearings: Sequence[Hearing]) -> list[int]:
    """For each claim, its own place; or for an exploratory one that repeats another's test, the place of that one.

    Moves and moves beyond par are one test where everyone had the same deals. It counts once, and has one verdict.
    """
    originals, seen = list(range(len(hearings))), dict[Hashable, int]()
    for at in sorted(range(len(hearings)), key=lambda at: hearings[at].claim.question != PRIMARY):
        if (numbers := _numbers(hearings[at])) is not None:
            first = seen.setdefault(numbers, at)
            if hearings[at].claim.question != PRIMARY:
                originals[at] = first
    return originals


def _numbers(hearing: Hearing) -> Hashable:
    claim, evidence = hearing.claim, hearing.claim.evidence
    if hearing.withheld or np.isnan(hearing.p) or np.isnan(evidence.statistic) or not evidence.statistic:
        return None
    if evidence.test in (ANOVA, CONTRAST, SIMPLE_EFFECT):
        squared = evidence.statistic if evidence.test == ANOVA else evidence.statistic**2
        return claim.measure, f"{squared:.7g}", f"{evidence.p:.7g}"
    if len(claim.groups) == 2:
        return *claim.groups, f"{evidence.estimate:.7g}", f"{evidence.statistic:.7g}"
    return None


def _verdict(hearing: Hearing, p: float, p_equivalence: float, is_adjusted: bool) -> Row:
    claim, evidence = hearing.claim, hearing.claim.evidence
    row: Row = {"question": claim.question, "measure": claim.measure, "effect": claim.effect, "model": claim.model}
    row |= dict(zip(("group_a", "group_b"), claim.groups)) | {"adjusted": is_adjusted, "within_bound": False}
    if hearing.withheld:
        observed = claim.observed or Evidence(evidence.test, evidence.estimate, n_a=evidence.n_a)
        return asdict(observed) | row | {"verdict": NOT_COMPARABLE, "reason": str(hearing.withheld)}

    row = vars(replace(evidence, p=p, p_equivalence=p_equivalence)) | row
    row |= {"p_difference": p, "p_unadjusted": hearing.p, "bound": claim.bound, "within_bound": p_equivalence < ALPHA}
    row["caution"] = str(evidence.caution) if evidence.caution else None
    row["retest"] = hearing.retest.removeprefix(", ") or None
    row["equivalence_retest"] = hearing.equivalence_retest.removeprefix(", ") or None
    basis = hearing.retest or evidence.basis
    name = "the Holm-adjusted p" if is_adjusted else "the unadjusted p"
    if p < ALPHA:
        if len(claim.groups) == 2:
            row["higher"] = claim.groups[0 if evidence.way[0] > 0 else 1]
        row["tipping_point"] = _tipping_point(hearing, p)
        return row | {"verdict": DIFFERS, "reason": f"{name} is under .05{basis}"}
    if p_equivalence < ALPHA:
        reason = f"{name} of the test of equivalence within ±{claim.bound:g} is under .05"
        reason += hearing.equivalence_retest or evidence.basis
        return row | {"verdict": EQUIVALENT, "p": p_equivalence, "reason": reason}
    reason = str(evidence.failure) if np.isnan(p) else f"{name} is .05 or more{basis}"
    return row | {"verdict": UNDECIDED, "reason": reason}


def _tipping_point(hearing: Hearing, adjusted_p: float) -> float:
    """How far one group's filled-in values would have to be off to bring the effect down to where its adjusted p is
    .05. The error is taken to stay as it is.
    """
    evidence = hearing.claim.evidence
    if not np.isfinite(evidence.shift_to_zero) or np.isnan(evidence.statistic):
        return np.nan
    rows, df, f = evidence.df, evidence.df2, evidence.statistic
    if np.isnan(evidence.df2):  # a t test
        rows, df, f = 1, np.nan_to_num(evidence.df, nan=1e9), evidence.statistic**2
    if hearing.p > evidence.p:
        f = min(f, special.fdtri(rows, df, 1 - hearing.p))
    needed = special.fdtri(rows, df, 1 - ALPHA * hearing.p / adjusted_p)
    return float(evidence.shift_to_zero * max(1 - np.sqrt(needed / f), 0))


def verdict_table(rows: Iterable[Row]) -> pd.DataFrame:
    return table_of(list(rows), VERDICTS_TABLE)
