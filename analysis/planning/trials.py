"""What all kinds of simulated study share: they go from look to look, and only sums over them are kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from analysis.comparing.study.looks import Look
from analysis.comparing.verdicts.judge import are_decided
from analysis.planning import totals as sums
from analysis.planning.claims import ClaimName, Verdicts
from analysis.planning.judging import Judging


class Outcome(NamedTuple):
    """What one study gave, at the look at which it stopped."""

    verdicts: Verdicts
    finished: float = 1.0  # the share of its people who played every hand
    recruited: float = 1.0  # the share of its largest size that it had reached


@dataclass(frozen=True, kw_only=True)
class Trial:
    """One size with one analysis. Its studies are numbered from 0, and each depends only on the seed and number."""

    claims: Sequence[ClaimName] = ()
    explored: int = 1  # how many exploratory comparisons the plan has
    truth: Sequence[float] | None = None  # each claim's true effect, for the coverage of its interval
    judging: Judging
    seed: int

    @property
    def sizes(self) -> dict[str, int]:
        """The people in each group that is compared, at the last look."""
        raise NotImplementedError

    @property
    def source(self) -> Any:
        """All that the simulated values depend on besides the seed, in a form that JSON can hold."""
        raise NotImplementedError

    def chunks(self, studies: int) -> range:
        """The first study of each piece of work. The range's step is the number of studies in a piece."""
        raise NotImplementedError

    def outcomes(self, studies: range) -> list[Outcome]:
        raise NotImplementedError

    @property
    def identity(self) -> list[Any]:
        """All that the totals depend on, unless a measure is a Python function."""
        judging = [self.judging.plan.model_dump(), self._is_adjusted.tolist()]
        return [self.source, self.seed, *judging, self.claims, self.explored, self.truth]

    @property
    def _is_adjusted(self) -> np.ndarray:
        return np.array([self.judging.adjusts(claim) for claim in self.claims])

    def through_the_looks(
        self, studies: range, at_look: Callable[[list[int], Look | None], list[Outcome]]
    ) -> list[Outcome]:
        """Analyse the `studies` at each look, until all primary claims of each are decided."""
        plan = self.judging.plan
        if not plan.looks:
            return at_look(list(studies), None)
        found, going_on = {}, list(studies)
        for number, size in enumerate(plan.looks, 1):
            for study, outcome in zip(going_on, at_look(going_on, Look.of(plan, number))):
                found[study] = outcome._replace(recruited=size / plan.looks[-1])
            going_on = [study for study in going_on if not _may_stop(found[study].verdicts)]
        return [found[study] for study in studies]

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
        is_of_a_difference = np.array([not claim.is_equivalence for claim in self.claims])
        deciding_p = np.where(self._is_adjusted[:, None], column("p_difference"), column("p_unadjusted"))
        # A hypothesis of equivalence is found where it is supported, and any other claim where there is an effect.
        is_found = np.where(is_of_a_difference[:, None], deciding_p < column("level"), column("supported") == 1)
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
            sums.ABOVE: is_found & ~is_negative,
            sums.BELOW: is_found & is_negative,
            sums.SIGNIFICANT_SIZE: np.where(is_found, np.abs(estimate), 0),
            sums.EQUIVALENT: column("within_bound"),
            sums.INTERVALS: ~np.isnan(low + high + truth),
            sums.COVERED: (low <= truth) & (truth <= high),
            sums.ANALYSED: np.where(was_tested, units, 0),
            sums.DF: np.where(was_tested, np.where(np.isnan(df), units - 2, df), 0),
            sums.FINISHED: [outcome.finished for outcome in outcomes],
            sums.ANY_PRIMARY: is_found[is_primary & is_of_a_difference].any(axis=0),
            sums.ALL_PRIMARY: is_found[is_primary].all(axis=0),
            sums.RECRUITED: [outcome.recruited for outcome in outcomes],
        }
        totals = np.zeros((len(self.claims), sums.TOTALS))
        for total, values in by_study.items():
            totals[:, total] = np.nansum(np.broadcast_to(np.asarray(values), estimate.shape), axis=1)
        return totals


def _may_stop(verdicts: Verdicts) -> bool:
    return are_decided(row["verdict"] for claim, row in verdicts.items() if claim.is_primary)
