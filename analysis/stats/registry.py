"""The tests between two groups. Each is one entry, with all that tables and sentences need to know of it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from analysis.stats import means, ranks, regression, resampling, stratified
from analysis.stats.notes import Caution, Note
from analysis.stats.rows import Row
from analysis.stats.samples import Samples

PRIMARY_TEST, OMNIBUS, ADJUSTED = "permutation", "omnibus", "adjusted"
SAME_HANDS, SAME_HANDS_TOST = "same_hands", "same_hands_tost"
FEW = 10


@dataclass
class GroupData:
    """What a test may use. Most need only `samples`."""

    samples: Samples  # one value for each unit
    seed: int
    bound: float | None  # the smallest difference of interest
    kind: Literal["count", "share", "other"]
    totals: Callable[[], tuple[np.ndarray, np.ndarray]]  # for each group, a row of events and exposure for each unit
    covariates: Callable[[], tuple]  # values, who is in the first group, terms, and clusters or None


@dataclass(frozen=True)
class Words:
    title: str  # in tables and sentences
    methods: str = ""  # as a check in the methods paragraph, where {unit} and {bounds} are filled in
    symbol: str = "t"  # of the statistic
    note: str = ""  # how the paired form is named in the row's note


@dataclass(frozen=True)
class StatisticalTest:
    run: Callable[[GroupData], Row]
    words: Words
    paired_words: Words | None = None
    role: Literal["difference", "equivalence", "check"] = "check"  # a verdict can rest on the first two
    estimate: Literal["difference", "shift", "ratio"] = "difference"
    liberal_if_small: bool = False  # see docs/reference/calibration.md

    def said(self, paired: bool) -> Words:
        return self.paired_words if paired and self.paired_words else self.words

    def caution(self, samples: Samples) -> Caution | None:
        if self.liberal_if_small and samples.small_and_unequal:
            return Caution.FALSE_POSITIVES
        if self.liberal_if_small and samples.paired and samples.smaller < FEW:
            return Caution.FEW_PAIRS
        if self.estimate == "shift" and samples.smaller < FEW:
            return Caution.NARROW_RANK_INTERVAL
        return None


def _tost(data: GroupData, cautious: bool = False) -> Row:
    return means.tost(data.samples, data.bound, cautious) if data.bound else {"notes": [Note.NO_BOUND]}


def _gee(data: GroupData) -> Row:
    if data.kind == "other":
        return {"notes": [Note.NO_RATIO]}
    return regression.gee(*data.totals(), data.kind == "share", data.samples.paired)


# What a plan can name. All are run by default, and a verdict rests on the first of its role that was run.
TESTS = {
    PRIMARY_TEST: StatisticalTest(
        lambda data: resampling.permutation(data.samples, data.seed),
        Words("permutation test"),
        Words("sign-flip permutation test", note="sign flips"),
        role="difference",
    ),
    "welch": StatisticalTest(
        lambda data: means.welch(data.samples),
        Words("Welch's t test", "Welch’s t test"),
        Words("paired t test", "a paired t test", note="paired t-test"),
        role="difference",
        liberal_if_small=True,
    ),
    "mann_whitney": StatisticalTest(
        lambda data: ranks.mann_whitney(data.samples),
        Words("Mann–Whitney test", "the Mann–Whitney test", "U"),
        Words("Wilcoxon signed-rank test", "the Wilcoxon signed-rank test", "V", "signed-rank test"),
        role="difference",
        estimate="shift",
    ),
    "gee": StatisticalTest(
        _gee,
        Words(
            "GEE",
            "generalised estimating equations over hands clustered by {unit} (Poisson for counts and binomial for "
            "rates, independence working correlation, Mancl–DeRouen errors, t reference)",
        ),
        role="difference",
        estimate="ratio",
        liberal_if_small=True,
    ),
    "tost": StatisticalTest(
        _tost,
        Words("equivalence test", "two one-sided tests of equivalence ({bounds})"),
        role="equivalence",
    ),
    "bayes": StatisticalTest(
        lambda data: means.bayes(data.samples), Words("Bayes factor", "a JZS Bayes factor (r = √2/2)", "BF10")
    ),
}
# What the log or the plan's other settings add. A verdict prefers these.
ADDED_TESTS = {
    SAME_HANDS: StatisticalTest(
        lambda data: stratified.stratified_test(data.samples, data.seed),
        Words("test on the same hands"),
        role="difference",
    ),
    SAME_HANDS_TOST: replace(
        TESTS["tost"], run=partial(_tost, cautious=True), words=Words("equivalence test on the same hands")
    ),
    ADJUSTED: StatisticalTest(lambda data: regression.adjusted(*data.covariates()), Words("adjusted difference")),
}
# The one test over more than two groups, which `resampling.omnibus` runs.
_OMNIBUS = replace(TESTS[PRIMARY_TEST], words=Words("omnibus permutation test", symbol="F"), paired_words=None)


def get_test(name: str) -> StatisticalTest:
    return _OMNIBUS if name == OMNIBUS else (ADDED_TESTS | TESTS)[name]


def with_role(role: str) -> list[str]:
    return [name for name, test in (ADDED_TESTS | TESTS).items() if test.role == role]
