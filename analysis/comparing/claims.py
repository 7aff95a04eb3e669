"""What a method hands to the judge."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from analysis.comparing.contrasts import Contrast
from analysis.comparing.labels import PRIMARY
from analysis.comparing.messages import Reason
from analysis.comparing.study.study import Study
from analysis.messages import Kind, Message
from analysis.stats.basics.rows import Row

Why = Kind | Message | str  # a reason, in words for the user
Change = Callable[[Study], Study]  # to other hands, or to the same hands filled in otherwise


@dataclass
class Evidence:
    """What one test found. The numbers are columns of verdicts.csv."""

    test: str
    estimate: float = np.nan
    ci_low: float = np.nan
    ci_high: float = np.nan
    statistic: float = np.nan
    df: float = np.nan
    df2: float = np.nan
    p: float = np.nan
    p_equivalence: float = np.nan
    effect_size: float = np.nan
    effect_low: float = np.nan
    effect_high: float = np.nan
    mean_a: float = np.nan
    mean_b: float = np.nan
    n_a: int = 0
    n_b: int = 0
    decided_by: str | None = None
    among: str | None = None  # in words, where only some people of a group have any like them in the other
    basis: str = ""  # how the test was made, as the end of the verdict's reason
    caution: Kind | None = None
    failure: Why = Reason.NO_SPREAD  # why there is no p, if there is none
    direction: np.ndarray | None = None  # which way the effect points; by default, the estimate says so
    shift_to_zero: float = np.nan  # how far one group's filled-in values would have to be off to leave no effect

    @classmethod
    def of(cls, row: Row, **more: Any) -> Self:
        """Take the numbers from a row that a function of `analysis.stats` returns. `more` sets further fields."""
        from_row = {one.name: row[one.name] for one in fields(cls) if row.get(one.name) is not None}
        return cls(**(from_row | more))

    @property
    def way(self) -> np.ndarray:
        """Which way the effect points, with a number for each row of its contrast. It is empty if that is unknown."""
        if self.direction is not None:
            return self.direction
        if np.isnan(self.estimate):
            return np.array([])
        return np.array([self.estimate])


@dataclass(frozen=True)
class Prediction:
    """What a hypothesis says of its claim. By default, that there is an effect in either direction."""

    sign: int = 0  # 1 or -1 for a one-sided test
    is_equivalence: bool = False  # that the effect lies within the claim's bound
    higher: str | None = None  # the group or level, where the sign comes from naming one

    @classmethod
    def of(cls, sign: int, has_bound: bool, higher: str | None = None) -> Self:
        """A hypothesis with a bound and no direction predicts equivalence."""
        return cls(sign, has_bound and not sign, higher)


@dataclass(eq=False)
class Claim:
    """One thing that a method has tested, such as that red made more moves than blue, before any guard has seen it."""

    measure: str
    evidence: Evidence
    question: str = PRIMARY
    family: str | None = None  # Holm's method adjusts the primary claims of one family together
    groups: Sequence[str] = ()  # the two that are compared, or the one that is set against 0
    effect: str | None = None  # what is claimed, unless it is that two groups differ
    model: str | None = None
    bound: float | None = None  # the smallest difference of interest
    obstacle: Why | None = None  # the method itself has nothing to compare
    observed: Evidence | None = None  # what is shown if the verdict is withheld, where that is not the estimate
    hypothesis: str | None = None  # its name in the plan
    prediction: Prediction = Prediction()

    # What the guards need.
    contrasts: Sequence[Contrast] = ()  # each study's own first, and then any that it rests on; none for a slope
    studies: Sequence[Study] = ()
    finishes_hands: bool = False  # no unfinished hand is left in its values
    fills_in_leavers: bool = False
    is_of_actions: bool = False  # it rests on single actions, so a hand that was cut short has fewer rows
    counts_leavers_in_part: bool = False  # it has their own actions, and nothing for the hands that they lack
    without_predictor: Sequence[str] = ()  # the units that a model leaves out
    # For each contrast, by unit: scores whose means in the between-cells sum to the size of the effect. A leaver
    # who does not count in full has none.
    scores: Callable[[], Sequence[pd.Series]] = tuple
    p_over_hands: Callable[[], float] | None = None  # where it may owe its p to the luck of a few deals
    again: "Callable[[Change], Claim] | None" = field(default=None, repr=False)  # the same claim of a changed study

    @property
    def contrast_in(self) -> dict[Study, Contrast]:
        """The claim's own contrast in each study, without those that it only rests on."""
        # Its own comes first in the list, so in reverse it is the one that stays.
        return {contrast.study: contrast for contrast in reversed(self.contrasts)}

    @property
    def points_the_other_way(self) -> bool:
        """Than a one-sided hypothesis predicts."""
        return bool(self.prediction.sign * self.evidence.way.sum() < 0)

    @property
    def name(self) -> Hashable:
        """A key by which the same claim is found among those of a changed study."""
        # An effect and a contrast can have one name, so their test tells them apart. Two groups need no test in
        # their key, and a changed study may call for another one.
        test = self.evidence.test if self.effect else None
        return self.question, self.measure, *self.groups, self.effect, self.model, test


def testable_again(claims: Sequence[Claim], method: Callable[[Study], Sequence[Claim]], study: Study) -> list[Claim]:
    """Give the `claims` that `method` made of `study` a way to be tested again, which the guards need.

    Unless a claim has a quicker way of its own, the whole method runs on the changed study, once for all its claims.
    """

    def of_changed_study(name: Hashable, change: Change) -> Claim:
        changed = change(study)
        new_claims = changed.remember(method, lambda: testable_again(method(changed), method, changed))
        for claim in new_claims:
            if claim.name == name:
                return claim
        return Claim("", Evidence(""))  # it has no p, so the further test fails

    found = []
    for claim in claims:
        again = claim.again or partial(of_changed_study, claim.name)
        found.append(replace(claim, studies=[study], again=again))
    return found
