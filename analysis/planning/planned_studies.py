"""Simulate whole studies and analyse each by a plan, keeping only sums over them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from analysis.games.findings import Findings
from analysis.groups import in_order
from analysis.loading.simulated import read_simulated
from analysis.planning import totals as sums
from analysis.planning.claims import ClaimName, Verdicts, claims_of, exploratory_count
from analysis.planning.judging import Judging
from analysis.planning.quick_way import can_go_the_quick_way, quick_verdicts
from analysis.planning.studies import chunks_of, members_of
from analysis.planning.variants import without_leaving
from sim.games import play
from sim.study.design import Design
from sim.support.errors import InputError, match_label


class Outcome(NamedTuple):
    """What one study gave."""

    verdicts: Verdicts
    finished: float  # the share of its people who played every hand


@dataclass(frozen=True)
class PlannedTrial:
    """One design with one analysis. Its studies are numbered from 0, and each depends only on the seed and number."""

    design: Design
    judging: Judging
    seed: int
    claims: Sequence[ClaimName] = ()
    explored: int = 1  # how many exploratory comparisons the plan has
    truth: Sequence[float] | None = None  # each claim's true effect, for the coverage of its interval

    @cached_property
    def groups(self) -> list[str]:
        """The groups that are simulated."""
        plan, known = self.judging.plan, in_order(self.design.groups)
        if plan.groups and plan.needs_group:
            return [match_label("group", name, known, "design") for name in plan.groups]
        return known

    @property
    def hands_in_a_study(self) -> int:
        return sum(self.design.sizes[group] for group in self.groups) * self.design.hands_each

    @property
    def identity(self) -> list[Any]:
        """All that the totals depend on, unless a measure is a Python function."""
        judging = [self.judging.plan.model_dump(), self.judging.alpha, self._is_adjusted.tolist()]
        return [self.design.model_dump(), self.seed, *judging, self.claims, self.explored, self.truth]

    @property
    def _is_adjusted(self) -> np.ndarray:
        return np.array([self.judging.adjusts(claim) for claim in self.claims])

    @cached_property
    def is_quick(self) -> bool:
        return can_go_the_quick_way(self.design, self.judging.plan, self.groups)

    def chunks(self, studies: int) -> range:
        return chunks_of(studies, self.hands_in_a_study, self.is_quick)

    def rehearsed(self) -> tuple[Self, Verdicts]:
        """Analyse one study from which nobody leaves, to learn what the plan claims or why it cannot be run.

        Returns this trial with its claims, and that study's verdicts.
        """
        registered = self.judging.registered
        try:
            result = replace(self, design=without_leaving(self.design)).analysis(0)
            explored = exploratory_count(result, registered) if registered else 1
            verdicts = claims_of(result, explored)
        except InputError as error:
            what = "plan" if registered else "comparison"
            raise InputError(
                f"The {what} cannot be run on a log of design {self.design.name!r}. {error}\nA simulated log has "
                "the columns of its design: its factors and conditions, order, sitting and player_type."
            ) from None
        if not verdicts:
            raise InputError(
                "The plan compares nothing in this design. Give two groups or more, a factor or a formula."
            )
        return replace(self, claims=list(verdicts), explored=explored), verdicts

    def analysis(self, study: int) -> Findings:
        """Take one study through the very code that `analysis.compare` runs."""
        plan = self.judging.plan
        log = play(self.design, members_of(self.design, study, self.groups), self.seed, {})
        return Findings.of(read_simulated(log, plan.needs_group), plan, functions=self.judging.functions)

    def in_full(self, study: int) -> Outcome:
        """The outcome of the whole analysis. A study that it refuses has no verdicts."""
        try:
            result = self.analysis(study)
            verdicts = claims_of(result, self.explored)
        except InputError:  # such as a cell that everyone left; the plan itself has been rehearsed
            return Outcome({}, np.nan)
        hands_played = np.bincount(result.study.players)
        return Outcome(verdicts, float(np.mean(hands_played >= self.design.hands_each)))

    def outcomes(self, studies: range) -> list[Outcome]:
        if not self.is_quick:
            return [self.in_full(study) for study in studies]
        needs_intervals = self.truth is not None  # they serve only for coverage
        quick = quick_verdicts(
            self.design, self.judging.plan, self.groups, studies, self.seed, self.explored, needs_intervals
        )
        outcomes = []
        for study, verdicts in zip(studies, quick):
            outcomes.append(self.in_full(study) if verdicts is None else Outcome(verdicts, 1.0))
        return outcomes

    def totals(self, studies: range) -> np.ndarray:
        """The sums over `studies`, as [claim, total]. The module `totals` names the columns."""
        outcomes = self.outcomes(studies)

        def column(name: str) -> np.ndarray:
            """One number of the verdicts, as [claim, study]. It is NaN where a study gave none."""
            rows = []
            for claim in self.claims:
                rows.append([outcome.verdicts.get(claim, {}).get(name) for outcome in outcomes])
            return np.array(rows, float)

        is_primary = np.array([claim.is_primary for claim in self.claims])
        deciding_p = np.where(self._is_adjusted[:, None], column("p_difference"), column("p_unadjusted"))
        differs = deciding_p < self.judging.alpha
        was_tested = ~np.isnan(column("p"))
        estimate, low, high, df = column("estimate"), column("ci_low"), column("ci_high"), column("df")
        units = column("n_a") + column("n_b")
        truth = np.nan if self.truth is None else np.array(self.truth)[:, None]
        is_negative = estimate < 0

        by_study = {
            sums.STUDIES: 1,
            sums.ESTIMATED: ~np.isnan(estimate),
            sums.ESTIMATE: estimate,
            sums.SQUARES: estimate**2,
            sums.TESTED: was_tested,
            sums.ABOVE: differs & ~is_negative,
            sums.BELOW: differs & is_negative,
            sums.SIGNIFICANT_SIZE: np.where(differs, np.abs(estimate), 0),
            sums.EQUIVALENT: column("within_bound"),
            sums.INTERVALS: ~np.isnan(low + high + truth),
            sums.COVERED: (low <= truth) & (truth <= high),
            sums.ANALYSED: np.where(was_tested, units, 0),
            sums.DF: np.where(was_tested, np.where(np.isnan(df), units - 2, df), 0),
            sums.FINISHED: [outcome.finished for outcome in outcomes],
            sums.ANY_PRIMARY: differs[is_primary].any(axis=0),
        }
        totals = np.zeros((len(self.claims), sums.TOTALS))
        for total, values in by_study.items():
            totals[:, total] = np.nansum(np.broadcast_to(np.asarray(values), estimate.shape), axis=1)
        return totals
