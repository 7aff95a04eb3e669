"""Simulate whole studies and analyse each by a plan, keeping only summaries."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from analysis.comparing.claims import Claim, Evidence
from analysis.comparing.labels import PRIMARY, SECONDARY
from analysis.comparing.study.completing import COMPLETED_KINDS
from analysis.comparing.study.own_measures import primary_among
from analysis.comparing.study.plan import Exclusions, Plan
from analysis.comparing.verdicts.judge import decide, hear
from analysis.games import get_game
from analysis.games.findings import Findings
from analysis.groups import in_order
from analysis.planning import totals as sums
from analysis.planning.claims import ClaimName, claims_of, pair_claim
from analysis.planning.one_study import analysed, members_of
from analysis.planning.studies import chunks_of, samples_of
from analysis.stats.basics.rows import Row
from analysis.stats.basics.samples import ALPHA, Samples
from analysis.stats.registry import COMPLETED, PRIMARY_TEST
from analysis.stats.two_groups import means
from analysis.stats.two_groups.resampling import bootstrap_intervals, permutation_p
from analysis.stats.two_groups.stratified import stratified_test
from sim.study.design import Design
from sim.support.errors import InputError, match_label

Outcome = tuple[dict[ClaimName, Row], float]  # a study's verdicts, and the share of its people who finished
_NUMBERS = ("estimate", "ci_low", "ci_high", "p", "df")
# With fewer unfinished hands, the guard against them all but never changes a verdict on a difference.
FEW_UNFINISHED = 0.005


@dataclass(frozen=True)
class PlannedTrial:
    design: Design
    plan: Plan
    seed: int
    claims: list[ClaimName]
    truth: list[float] | None = None  # of each claim, for the coverage of its interval
    explored: int = 1  # the exploratory comparisons of the plan
    alpha: float = ALPHA
    unadjusted: Collection[str] = ()  # the measures that are judged without Holm's adjustment

    @classmethod
    def by_default(
        cls, design: Design, pair: list[str], measures: list[str], seed: int, phase: str | None, holm: bool = False
    ) -> Self:
        """The default plan, without the tests on which no verdict rests. Only with `holm` is any p adjusted."""
        family = primary_among(measures, get_game(design.game).primary) if holm else measures
        plan = Plan(measures=measures, primary=family, tests=[PRIMARY_TEST], groups=pair, phase=phase)
        claims = [ClaimName(name, " − ".join(pair), name in family) for name in measures]
        return cls(design, plan, seed, claims, unadjusted=[name for name in measures if not holm or name not in family])

    @cached_property
    def groups(self) -> list[str]:
        """Those that are simulated."""
        chosen = self.plan.groups if self.plan.needs_group and not self.plan.factors and not self.plan.formula else None
        known = in_order(self.design.groups)
        return [match_label("group", name, known, "design") for name in chosen or known]

    @property
    def hands_in_a_study(self) -> int:
        return sum(self.design.sizes[group] for group in self.groups) * self.design.hands_each

    @property
    def identity(self) -> list:
        judging = [self.claims, self.truth, self.explored, self.alpha, self.unadjusted]
        return [self.design.model_dump(), self.plan.model_dump(), self.seed, *judging]

    def chunks(self, studies: int) -> range:
        return chunks_of(studies, self.hands_in_a_study, self._is_plain)

    @cached_property
    def _is_plain(self) -> bool:
        """Two groups on the same hands, where a verdict needs each person's value and nothing else."""
        design, plan, game = self.design, self.plan, get_game(self.design.game)
        asked = [*(plan.measures or ()), *(plan.primary or ())]
        others = [plan.by, plan.cluster, plan.factors, plan.formula, plan.define, plan.levels]
        return (
            design.is_even
            and len(self.groups) == 2
            and not any([*others, plan.covariates, plan.baseline])
            and plan.exclude == Exclusions()
            and plan.tests_to_run[0] in (PRIMARY_TEST, "welch")
            and all(name in game.measures and game.measures[name].fraction for name in asked)
            and not (plan.sequences or plan.strategies)
            and (design.shares_its_deals or all(game.measures[name].training == "ignored" for name in asked))
            and not design.deals_differ(self.groups, plan.phase)
        )

    def analysis(self, study: int) -> Findings:
        return analysed(self.design, members_of(self.design, study, self.groups), self.seed, self.plan)

    def in_full(self, study: int) -> Outcome:
        result = self.analysis(study)
        hands, pairing = result.study.reading.hands, result.study.reading.pairing
        played = hands.groupby(pairing.lines(hands) if pairing else result.study.owner).size()
        return claims_of(result, self.explored), float((played >= self.design.hands_each).mean())

    def _or_untestable(self, study: int) -> Outcome:
        try:
            return self.in_full(study)
        except InputError:  # such as a cell that everyone left; the plan itself has run before
            return {}, np.nan

    def outcomes(self, studies: range) -> list[Outcome]:
        if not self._is_plain:
            return list(map(self._or_untestable, studies))
        plan, game = self.plan, get_game(self.design.game)
        names = list(dict.fromkeys([*(plan.measures or ()), *(plan.primary or ())]))
        family, found = plan.primary or primary_among(names, game.primary), list[Outcome]()
        samples, unfinished = samples_of(self.design, self.groups, studies, names, self.seed, plan.phase)
        intervals = {name: self._intervals(samples[name]) for name in names}
        for at, study in enumerate(studies):
            if unfinished[at] > (0 if plan.bounds else FEW_UNFINISHED):
                found.append(self._or_untestable(study))
                continue
            hearings = []
            for name in names:
                is_completed = unfinished[at] and game.measures[name].if_unfinished in COMPLETED_KINDS
                evidence = self._evidence(name, samples[name][at], intervals[name].get(at), is_completed)
                question, bound = PRIMARY if name in family else SECONDARY, plan.bounds.get(name)
                hearings.append(hear(Claim(name, evidence, question, "groups", self.groups, bound=bound)))
            found.append(({pair_claim(verdict): verdict for verdict in decide(hearings, self.explored)}, 1.0))
        return found

    def _intervals(self, studied: list[Samples]) -> dict[int, tuple[float, float]]:
        """Of the primary test, by study. Only coverage needs them."""
        is_needed = self.truth is not None and self.plan.tests_to_run[0] == PRIMARY_TEST
        usable = {at: samples for at, samples in enumerate(studied) if is_needed and not samples.defect}
        return dict(zip(usable, bootstrap_intervals(list(usable.values()), self.plan.seed)))

    def _evidence(
        self, name: str, samples: Samples, interval: tuple[float, float] | None, is_completed: bool
    ) -> Evidence:
        """That of `Difference`, without the effect size."""
        row: Row = {"test": self.plan.tests_to_run[0], "n_a": len(samples.a), "n_b": len(samples.b)}
        if not samples.smaller:
            return Evidence.of(row)
        if is_completed:
            row |= stratified_test(samples, self.plan.seed) | {"test": COMPLETED}
        elif row["test"] != PRIMARY_TEST:
            row |= means.welch(samples)
        else:
            row |= {"estimate": samples.estimate, "p": permutation_p(samples, self.plan.seed)}
            row |= {} if samples.defect else {"statistic": samples.estimate / samples.welch()[0]}
            row |= dict(zip(("ci_low", "ci_high"), interval or ()))
        if "tost" in self.plan.tests_to_run and (bound := self.plan.bounds.get(name)):
            row["p_equivalence"] = means.tost(samples, bound).get("p")
        return Evidence.of(row)

    def totals(self, studies: range) -> np.ndarray:
        outcomes = self.outcomes(studies)
        rows = [[verdicts.get(claim, {}) for verdicts, _ in outcomes] for claim in self.claims]

        def table(name: str) -> np.ndarray:
            return np.array([[np.nan if pd.isna(row.get(name)) else row[name] for row in own] for own in rows], float)

        estimate, low, high, p, df = map(table, _NUMBERS)
        is_unadjusted = np.array([claim.measure in self.unadjusted for claim in self.claims])
        differs = np.where(is_unadjusted[:, None], table("p_unadjusted"), table("p_difference")) < self.alpha
        people, tested = table("n_a") + table("n_b"), ~np.isnan(p)
        truth = np.array(self.truth or [np.nan] * len(rows))[:, None]
        is_primary = [claim.is_primary for claim in self.claims]
        more = {
            sums.EQUIVALENT: table("within_bound"),
            sums.INTERVALS: ~np.isnan(low + high + truth),
            sums.COVERED: (low <= truth) & (truth <= high),
            sums.ANALYSED: people * tested,
            sums.DF: np.where(np.isnan(df), people - 2, df) * tested,
            sums.FINISHED: np.broadcast_to([finished for _, finished in outcomes], p.shape),
            sums.ANY_PRIMARY: np.broadcast_to(differs[is_primary].any(axis=0), p.shape),
        }
        return sums.summed(estimate, tested, differs, more)
