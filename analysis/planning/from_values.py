"""The verdicts on two groups from each person's value alone, where no guard has anything to add."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.comparing.claims import Claim, Evidence, Prediction
from analysis.comparing.labels import HYPOTHESES, PRIMARY, SECONDARY
from analysis.comparing.study.hypothesis_plans import plan_for
from analysis.comparing.study.own_measures import primary_among
from analysis.comparing.study.plan import Plan
from analysis.comparing.study.sizes_of_effects import Size
from analysis.comparing.verdicts.hearing import hear
from analysis.comparing.verdicts.judge import decide
from analysis.games.hypotheses import sign_among
from analysis.planning.claims import Verdicts, pair_claim
from analysis.stats.basics.level import Level
from analysis.stats.basics.rows import Row
from analysis.stats.basics.samples import Samples
from analysis.stats.registry import ADJUSTED, COMPLETED, PRIMARY_TEST
from analysis.stats.two_groups import means, regression
from analysis.stats.two_groups.resampling import bootstrap_intervals, permutation_p
from analysis.stats.two_groups.stratified import stratified_test

Interval = tuple[float, float]


@dataclass(frozen=True)
class Asked:
    """One comparison of two groups that a plan makes."""

    measure: str
    plan: Plan  # the plan itself, or that of the hypothesis
    groups: Sequence[str]
    question: str = PRIMARY
    hypothesis: str | None = None
    prediction: Prediction = field(default_factory=Prediction)

    @property
    def bound(self) -> Size | None:
        is_tested = self.measure in self.plan.bounds and "tost" in self.plan.tests_to_run
        return Size.of(self.plan.bounds[self.measure]) if is_tested else None


def asked_by(plan: Plan, usual_primary: Sequence[str], groups: Sequence[str]) -> list[Asked]:
    """The plan's hypotheses, which must all be about two groups; or else its measures."""
    if not plan.hypotheses:
        names = list(dict.fromkeys([*(plan.measures or ()), *(plan.primary or ())]))
        primary = plan.primary or primary_among(names, usual_primary)
        return [Asked(name, plan, groups, PRIMARY if name in primary else SECONDARY) for name in names]
    found = []
    for name, hypothesis in plan.hypotheses.items():
        own = plan_for(hypothesis, plan)
        pair = hypothesis.groups or groups
        prediction = Prediction.of(sign_among(hypothesis.higher, pair), bool(hypothesis.bound))
        found.append(Asked((own.primary or [])[0], own, pair, PRIMARY, name, prediction))
    return found


class Values(NamedTuple):
    """One comparison's values in one study, with an entry for each unit of the first and of the second group."""

    first: np.ndarray
    second: np.ndarray
    paired: bool = False
    is_completed: bool = False  # some hands were unfinished
    baseline: np.ndarray | None = None  # of the first group's units, and then of the second's
    sd: float | None = None  # what a bound in SDs refers to, unless it is the SD of these values


def verdicts_from(
    asked: Sequence[Asked], studies: Sequence[Sequence[Values]], alpha: float, explored: int, with_intervals: bool
) -> list[Verdicts]:
    """Each of the `studies` has the values of each comparison that is `asked`."""
    hearings: list[list] = [[] for _ in studies]
    for at, one in enumerate(asked):
        level = Level(alpha, one_sided=bool(one.prediction.sign))
        values = [study[at] for study in studies]
        samples = [Samples(own.first, own.second, own.paired, level=level) for own in values]
        intervals = _bootstrap_intervals(one, values, samples) if with_intervals else {}
        for number, of_study in enumerate(hearings):
            claim = _claim(one, values[number], samples[number], intervals.get(number))
            of_study.append(hear(claim, level))
    return [{pair_claim(verdict): verdict for verdict in decide(of_study, explored)} for of_study in hearings]


def _bootstrap_intervals(asked: Asked, values: list[Values], samples: list[Samples]) -> dict[int, Interval]:
    """The interval of each study that needs and can have one, by its place in the list."""
    if asked.plan.tests_to_run[0] != PRIMARY_TEST:
        return {}
    usable = {at: own for at, own in enumerate(samples) if not own.defect and values[at].baseline is None}
    return dict(zip(usable, bootstrap_intervals(list(usable.values()), asked.plan.seed)))


def _claim(asked: Asked, values: Values, samples: Samples, interval: Interval | None) -> Claim:
    """The claim that `Difference` would make, without the effect size."""
    row: Row = {"test": asked.plan.tests_to_run[0], "n_a": len(samples.a), "n_b": len(samples.b)}
    bound = None
    if asked.bound and not samples.defect:
        bound = asked.bound.in_unit(values.sd or Samples(samples.a, samples.b).sd)
    if samples.smaller and values.baseline is not None:
        row |= _adjusted(values, samples.level, bound)
    elif samples.smaller:
        row |= _unadjusted(asked, values, samples, interval)
        if bound:
            row["p_equivalence"] = means.tost(samples, bound, cautious=values.is_completed).get("p")
    return Claim(
        asked.measure,
        Evidence.of(row),
        asked.question,
        HYPOTHESES if asked.hypothesis else "groups",
        asked.groups,
        bound=bound,
        hypothesis=asked.hypothesis,
        prediction=asked.prediction,
    )


def _unadjusted(asked: Asked, values: Values, samples: Samples, interval: Interval | None) -> Row:
    seed = asked.plan.seed
    if values.is_completed:
        return stratified_test(samples, seed) | {"test": COMPLETED}
    if asked.plan.tests_to_run[0] != PRIMARY_TEST:
        return means.welch(samples)
    row: Row = {"estimate": samples.estimate, "p": permutation_p(samples, seed)}
    if not samples.defect:
        row["statistic"] = samples.estimate / samples.welch()[0]
    if interval:
        row["ci_low"], row["ci_high"] = interval
    return row


def _adjusted(values: Values, level: Level, bound: float | None) -> Row:
    both = np.append(values.first, values.second)
    in_first = np.arange(len(both)) < len(values.first)
    row = regression.adjusted(both, in_first, pd.DataFrame({"baseline": values.baseline}), alpha=level.alpha)
    if bound and "se" in row:
        row["p_equivalence"] = means.within_bound(row["estimate"], [(row["se"], row["df"])], bound)["p"]
    return row | {"test": ADJUSTED}
