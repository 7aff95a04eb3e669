"""Groups may simply find different deals hard. That can pass for an interaction, or for a difference in learning."""

from collections.abc import Iterator

from analysis.comparing.claims import Claim
from analysis.comparing.verdicts.retests import Retest


def guard(claim: Claim) -> Iterator[Retest]:
    """Where the method sees this risk, the claim must also hold with the hand, and not the person, as the unit."""
    if claim.p_over_hands is not None:
        yield Retest(", with the hand as the unit", None, claim.p_over_hands())
