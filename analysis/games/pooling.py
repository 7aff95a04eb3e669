"""One difference of two groups, pooled over several studies that are each analysed by their own design."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.comparing.claims import Claim, Evidence
from analysis.comparing.labels import GO_ON, STOP
from analysis.comparing.measures import Measure
from analysis.comparing.methods.groups.comparison import Comparison
from analysis.comparing.methods.groups.difference import Difference
from analysis.comparing.study.hypothesis import Hypothesis
from analysis.comparing.study.looks import Look
from analysis.comparing.study.plan import Plan
from analysis.comparing.study.study import Study
from analysis.comparing.verdicts.hearing import hear, obstacle_to
from analysis.comparing.verdicts.judge import are_decided, decide, verdict_table
from analysis.games.findings import Findings
from analysis.games.hypotheses import of_pooled_studies
from analysis.loading.same_people import same_people
from analysis.stats.basics.level import Level
from analysis.stats.basics.rows import Row, blank_unstorable
from analysis.stats.models import meta
from analysis.stats.two_groups.means import t_row
from sim.support.errors import InputError, counted, first_few, quoted

COMMON, RANDOM = "common", "random"
ENOUGH_FOR_RANDOM = 5


@dataclass(repr=False, eq=False)
class PoolData:
    results: Mapping[str, Findings]  # each compares the same two groups, in the same order
    name: str
    registered: Plan = field(default_factory=Plan)  # only its hypothesis, its alpha and its looks count
    look: Look | None = None  # which counts the people of all studies together

    def __post_init__(self) -> None:
        for (first, one), (second, other) in combinations(self.results.items(), 2):
            if one.study.game.name != other.study.game.name:
                raise InputError(f"The studies {quoted(first)} and {quoted(second)} are of different games. Pool one.")
            _require_other_people({first: one.study, second: other.study})
        for study, found in self._differences.items():
            reason = found.obstacle or obstacle_to(found.contrast)
            if not reason and np.isnan(found.error):
                reason = found.samples.defect or found.evidence.failure
            if reason:
                raise InputError(f"The study {quoted(study)} cannot be pooled: {reason}. Leave it out.")

    @property
    def first(self) -> Findings:
        return next(iter(self.results.values()))

    @property
    def measure(self) -> Measure:
        return self.first.measure(self.name)

    @property
    def groups(self) -> list[str]:
        return self.first.study.groups

    @property
    def hypothesis(self) -> tuple[str, Hypothesis] | None:
        """The plan's one hypothesis, with its name."""
        return next(iter((self.registered.hypotheses or {}).items()), None)

    @property
    def level(self) -> Level:
        """Every study was analysed at it."""
        return self.first.study.level

    @property
    def decision(self) -> str | None:
        if self.look is None:
            return None
        return STOP if self.look.is_last or are_decided(self.verdicts["verdict"]) else GO_ON

    @property
    def synthetic(self) -> bool:
        return any(result.study.synthetic for result in self.results.values())

    def _difference(self, study: Study) -> Difference:
        return next(iter(Comparison.of(study).differences(self.name).values()))

    @cached_property
    def _differences(self) -> dict[str, Difference]:
        return {study: self._difference(result.study) for study, result in self.results.items()}

    @cached_property
    def _numbers(self) -> np.ndarray:
        return _numbers(self._differences.values())

    @cached_property
    def studies(self) -> pd.DataFrame:
        """Each study's `weight` is its share in the model on which the verdict rests."""
        rows, weights = [], _weights(self.leading, self._numbers)
        for (study, one), (estimate, _, df), weight in zip(self._differences.items(), self._numbers.T, weights):
            row = {"study": study, "se": one.error, "weight": weight, "unit": one.hands.study.unit}
            rows.append(
                row
                | t_row(estimate, one.error, df, self.level.alpha)
                | {"n_a": one.evidence.n_a, "n_b": one.evidence.n_b}
            )
        return pd.DataFrame(rows)[
            ["study", "estimate", "se", "ci_low", "ci_high", "df", "n_a", "n_b", "unit", "weight"]
        ]

    @cached_property
    def pooled(self) -> pd.DataFrame:
        rows = [
            {"model": COMMON} | meta.common(self._numbers[0], self._numbers[1], self.level.alpha),
            {"model": RANDOM} | meta.random(self._numbers[0], self._numbers[1], self.level.alpha),
        ]
        return pd.DataFrame(rows)[["model", "estimate", "ci_low", "ci_high", "p", "tau2"]]

    @cached_property
    def heterogeneity(self) -> pd.DataFrame:
        return pd.DataFrame([meta.heterogeneity(*self._numbers[:2])])

    @property
    def leading(self) -> str:
        """With few studies, the variance between them is hardly known."""
        return RANDOM if len(self.results) >= ENOUGH_FOR_RANDOM else COMMON

    @cached_property
    def tested(self) -> dict[str, Row]:
        """What the verdicts and the figure show. A z test would take each small study's error as exact."""
        return {model: _pooled(model, self._numbers, self.level) for model in (COMMON, RANDOM)}

    def _claim(self, studies: list[Study]) -> Claim:
        differences = list(map(self._difference, studies))
        if np.isnan(numbers := _numbers(differences)).any():
            return Claim(self.name, Evidence(self.leading))
        row = blank_unstorable(_pooled(self.leading, numbers, self.level))
        sizes = {name: sum(getattr(one.evidence, name) for one in differences) for name in ("n_a", "n_b")}
        evidence = Evidence.of(row | sizes, test=self.leading, basis=f", for the {self.leading} effect")
        weights = _weights(self.leading, numbers)
        if (pull := (weights @ [one.filled_shares for one in differences]).max()) > 0:
            evidence.shift_to_zero = abs(evidence.estimate) / pull
        observed = [one.observed.estimate for one in differences]
        return Claim(
            self.name,
            evidence,
            groups=self.groups,
            observed=Evidence.of(sizes, test=self.leading, estimate=weights @ observed),
            contrasts=[one.contrast for one in differences],
            studies=studies,
            finishes_hands=True,
            fills_in_leavers=any(one.fills_in_leavers for one in differences),
            scores=lambda: [w * one.scores(np.sign(evidence.estimate)) for w, one in zip(weights, differences)],
            again=lambda change: self._claim(list(map(change, studies))),
        )

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        claim = self._claim([result.study for result in self.results.values()])
        if self.hypothesis:
            claim = of_pooled_studies(*self.hypothesis, claim)
        return verdict_table(decide([hear(claim, self.level)]))

    @cached_property
    def decided(self) -> pd.DataFrame:
        """As `pooled`, with the tests that the sentences report. The row on which the verdict rests has its p."""
        verdict = self.verdicts.iloc[0]
        rows = []
        for model, test in self.tested.items():
            row = {"model": model, "tau2": 0.0} | test
            if pd.isna(verdict["p"]):  # the verdict is withheld
                row = {"model": model}
            if model == self.leading:
                row |= {"p": verdict["p"], "verdict": verdict["verdict"]}
            rows.append(row)
        return pd.DataFrame(rows, columns=[*self.pooled.columns, "df", "statistic", "verdict"])


def _require_other_people(studies: dict[str, Study]) -> None:
    """Someone who is in both of two studies would count twice."""
    (first, one), (second, other) = studies.items()
    both = f"The studies {quoted(first)} and {quoted(second)}"
    if one.compared.equals(other.compared):
        raise InputError(f"{both} have the same hands. Give one.")
    if one.owner != other.owner:
        return
    twice = same_people(one.hands[one.selection.included], other.hands[other.selection.included], one.owner)
    if twice:
        named = [own if own == there else f"{own} as {there}" for own, there in twice]
        raise InputError(
            f"{both} have {counted(len(twice), one.owner)} in common, whose play is the same in every hand: "
            f"{first_few(named, 3)}. Pooling would count them twice. If one log contains the other, give only the "
            "larger one. If they share a group, analyse all groups in one log, with each person once."
        )


def _numbers(studies: Collection[Difference]) -> np.ndarray:
    """Rows of the estimates, their variances and their degrees of freedom."""
    found = []
    for one in studies:
        if np.isnan(one.error):
            found.append([np.nan] * 3)
        elif one.is_adjusted:
            found.append([one.evidence.estimate, one.error**2, one.evidence.df])
        else:
            found.append([one.samples.estimate, one.error**2, one.samples.cautious_welch()[1]])
    return np.transpose(found)


def _weights(model: str, numbers: np.ndarray) -> np.ndarray:
    between_studies = 0 if model == COMMON else meta.between_studies(*numbers[:2])
    weights = 1 / (numbers[1] + between_studies)
    return weights / weights.sum()


def _pooled(model: str, numbers: np.ndarray, level: Level) -> Row:
    estimates, variances, df = numbers
    if model == COMMON:
        return meta.cautious_common(estimates, variances, df, level.alpha)
    return meta.random(estimates, variances, level.alpha)
