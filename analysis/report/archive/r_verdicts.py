"""Which verdicts the R script refits, and with which of our numbers it compares each."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.comparing.claims import Claim
from analysis.comparing.labels import EQUIVALENT, PRIMARY, SIMPLE_EFFECT
from analysis.comparing.verdicts.guards.leavers import at_their_own_level, keeping_their_level
from analysis.comparing.verdicts.hearing import Hearing
from analysis.games.findings import Findings


@dataclass
class Target:
    """A verdict that has a test."""

    row: Any  # of the verdicts
    hearing: Hearing

    @property
    def claim(self) -> Claim:
        return self.hearing.claim

    @property
    def term(self) -> str:
        return self.claim.effect if self.claim.model and self.claim.effect else name_of(self.row)

    @property
    def own_p(self) -> float | None:
        """That of the claim's own test, where verdicts.csv has a further test's in its place."""
        return self.claim.evidence.p if self.hearing.p != self.claim.evidence.p else None

    @cached_property
    def at_own_level(self) -> list[float] | None:
        """The estimate, statistic and one-sided p if leavers keep their own level. A failed claim has no such test."""
        claim = self.claim
        if not (claim.fills_in_leavers and claim.again and claim.evidence.p < self.hearing.level.alpha):
            return None
        found = claim.again(keeping_their_level).evidence
        return [found.estimate, found.statistic, at_their_own_level(claim).p]

    @property
    def of_equivalence(self) -> list[float] | None:
        """The estimate, no statistic, and the p of the test of equivalence, if the verdict rests on that."""
        evidence = self.claim.evidence
        return [evidence.estimate, np.nan, evidence.p_equivalence] if self.row.verdict == EQUIVALENT else None

    @property
    def notes(self) -> list[str]:
        """On each p of the verdict that is not that of the claim's own test."""
        hearing, name, found = self.hearing, name_of(self.row), []
        if self.own_p is not None:
            is_redone = self.at_own_level is not None and self.at_own_level[-1] == hearing.p
            ending = "The row marked 'own level' redoes that test." if is_redone else "This script does not redo it."
            found.append(
                f"{name}: p_unadjusted in verdicts.csv, {hearing.p:.4g}, is from a further test{hearing.retest}. "
                f"{ending} The verdict's first row here has the p of its own test."
            )
        if self.of_equivalence and hearing.p_equivalence != self.claim.evidence.p_equivalence:
            found.append(
                f"{name}: the verdict's p of equivalence, {hearing.p_equivalence:.4g} before Holm's adjustment, is "
                "from a further test. This script does not redo it."
            )
        return found


def name_of(row: Any) -> str:
    claimed = row.effect if pd.notna(row.effect) else f"{row.group_a} - {row.group_b}"
    return f"{row.model if pd.notna(row.model) else row.measure} {claimed}"


def foremost(verdicts: pd.DataFrame) -> pd.DataFrame:
    """The primary verdicts; or, where none is primary, the others."""
    is_primary = verdicts["question"] == PRIMARY
    return verdicts[is_primary] if is_primary.any() else verdicts[verdicts["test"] != SIMPLE_EFFECT]


def targets_in(result: Findings, verdicts: pd.DataFrame) -> list[Target]:
    hearings = {}
    for hearing in result.planned_hearings:
        claim = hearing.claim
        hearings[claim.evidence.test, claim.measure, claim.model, claim.effect or tuple(claim.groups)] = hearing
    found = []
    repeats_a_hypothesis = verdicts["predicted"].notna() & verdicts["hypothesis"].isna()  # that has its own script
    for row in verdicts[~repeats_a_hypothesis].dropna(subset="p_unadjusted").itertuples():
        model = row.model if pd.notna(row.model) else None
        claimed = row.effect if pd.notna(row.effect) else (row.group_a, row.group_b)
        found.append(Target(row, hearings[row.test, row.measure, model, claimed]))
    return found
