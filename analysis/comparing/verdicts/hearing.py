"""A claim goes before every guard, and comes out with the largest p of all its tests."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.comparing.claims import Claim, Why
from analysis.comparing.contrasts import Contrast
from analysis.comparing.verdicts import guards
from analysis.comparing.verdicts.retests import Retest
from analysis.stats.basics.level import Level


@dataclass
class Hearing:
    """A claim after the guards. Each p is the largest of its tests', and is not adjusted yet."""

    claim: Claim
    level: Level
    p: float = np.nan
    p_equivalence: float = np.nan
    retest: str = ""  # the guard's test that gave `p`, unless the claim's own did
    equivalence_retest: str = ""
    withheld: Why | None = None

    @property
    def still_holds(self) -> bool:
        """Whether it has passed all tests so far, as a difference or as an equivalence."""
        return self.p < self.level.alpha or self.p_equivalence < self.level.alpha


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


def own_p(claim: Claim) -> float:
    """The p of a claim's own test, which is one-sided if a direction was predicted."""
    p = claim.evidence.p
    if not claim.prediction.sign:
        return p
    return 1 - p / 2 if claim.points_the_other_way else p / 2


def hear(claim: Claim, level: Level) -> Hearing:
    """Put a claim before all guards: first those of the design, and then those that test it again."""
    obstacle = _obstacle_to_claim(claim)
    if obstacle:
        return Hearing(claim, level, withheld=obstacle)
    hearing = Hearing(claim, level, own_p(claim), claim.evidence.p_equivalence)
    for guard in guards.OF_THE_RESULT:
        # A further test can only raise a p, so a claim that has failed needs none.
        if not hearing.still_holds:
            break
        for retest in guard(claim):
            if claim.prediction.sign and not retest.is_one_sided and retest.p < 1:  # it points the same way
                retest = replace(retest, p=retest.p / 2)
            _take_larger_p(hearing, _with_its_own_guards(retest, hearing))
    return hearing


def _take_larger_p(hearing: Hearing, retest: Retest) -> None:
    """Raise each p that still holds to that of the further test. The first failure stays as the reason."""
    alpha = hearing.level.alpha
    if hearing.p < alpha and retest.p > hearing.p:
        hearing.p = retest.p
        hearing.retest = retest.basis
        hearing.withheld = retest.reason if retest.p >= alpha else None
    if hearing.p_equivalence < alpha and retest.p_equivalence > hearing.p_equivalence:
        hearing.p_equivalence = retest.p_equivalence
        hearing.equivalence_retest = retest.basis


def _with_its_own_guards(retest: Retest, hearing: Hearing) -> Retest:
    """If a further test was passed on other hands, hear the claim about those hands too."""
    is_passed = retest.p < hearing.level.alpha or retest.p_equivalence < hearing.level.alpha
    if retest.claim is None or not is_passed:
        return retest
    heard = hear(replace(retest.claim, prediction=hearing.claim.prediction), hearing.level)
    p, p_equivalence = np.nan_to_num([heard.p, heard.p_equivalence], nan=1)
    return replace(retest, p=max(retest.p, p), p_equivalence=max(retest.p_equivalence, p_equivalence))
