"""Every claim that was heard is decided here. All texts only put the rows that come out into words."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
import pandas as pd

from analysis.comparing.labels import (
    ANOVA,
    CONTRAST,
    NOT_COMPARABLE,
    PRIMARY,
    SIMPLE_EFFECT,
    UNDECIDED,
)
from analysis.comparing.verdicts.hearing import Hearing
from analysis.comparing.verdicts.ruling import about_the_hypothesis, labels_of, verdict_row
from analysis.schema import VERDICTS_TABLE, table_of
from analysis.stats.basics.multiplicity import holm
from analysis.stats.basics.rows import Row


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
        if hearings[family[0]].claim.hypothesis:
            is_adjusted[family] = len(family) > 1
            p[family], p_equivalence[family] = _adjusted_as_hypotheses([hearings[at] for at in family])
            continue
        p[distinct] = _adjusted(p[distinct], whole_number)
        # Two measures that share their test of difference can still have different bounds.
        p_equivalence[family] = _adjusted(p_equivalence[family], whole_number)

    rows = []
    for at, hearing in enumerate(hearings):
        original = originals[at]
        row = verdict_row(hearing, p[original], p_equivalence[at], is_adjusted[original])
        if original != at:
            repeated = hearings[original].claim
            if repeated.hypothesis:  # its direction and its bound hold for both
                row = verdict_row(hearings[original], p[original], p_equivalence[original], is_adjusted[original])
                row |= labels_of(hearing.claim) | {"predicted": about_the_hypothesis(repeated, row)["predicted"]}
            row["same_as"] = repeated.hypothesis or repeated.effect or repeated.measure
        elif hearing.claim.hypothesis:
            row |= about_the_hypothesis(hearing.claim, row)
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


def _adjusted_as_hypotheses(family: Sequence[Hearing]) -> tuple[np.ndarray, np.ndarray]:
    """Return the adjusted p of each hypothesis's difference, and of its equivalence.

    Holm's method covers the tests of what was predicted, so the chance that any is falsely supported is at most alpha.
    The other test of a hypothesis can only speak against it, and is held to Holm's strictest level. One without a
    verdict still counts, because the family was fixed before the data.
    """
    difference = np.array([hearing.p for hearing in family], float)
    equivalence = np.array([hearing.p_equivalence for hearing in family], float)
    wants_equivalence = np.array([hearing.claim.prediction.is_equivalence for hearing in family])
    predicted = np.where(wants_equivalence, equivalence, difference)
    predicted = np.where(np.isnan(predicted), np.nan, holm(np.nan_to_num(predicted, nan=1)))
    other = _adjusted(np.where(wants_equivalence, difference, equivalence), len(family))
    return np.where(wants_equivalence, other, predicted), np.where(wants_equivalence, predicted, other)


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
    if claim.points_the_other_way:  # a one-sided test cannot show that, but an exploratory one can
        return None
    if evidence.test in (ANOVA, CONTRAST, SIMPLE_EFFECT):
        # A contrast's t, squared, is the F of the same effect.
        f = evidence.statistic if evidence.test == ANOVA else evidence.statistic**2
        return claim.measure, f"{f:.7g}", f"{evidence.p:.7g}"
    if len(claim.groups) == 2:
        return *claim.groups, f"{evidence.estimate:.7g}", f"{evidence.statistic:.7g}"
    return claim.measure, claim.model, claim.effect, f"{evidence.statistic:.7g}"


def are_decided(verdicts: Iterable[str]) -> bool:
    """Whether a study may stop at an interim look: some of its primary `verdicts` are in, and none is undecided."""
    found = set(verdicts) - {NOT_COMPARABLE}
    return bool(found) and UNDECIDED not in found


def verdict_table(rows: Iterable[Row]) -> pd.DataFrame:
    return table_of(list(rows), VERDICTS_TABLE)
