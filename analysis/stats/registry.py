"""The tests between two groups. Each is one entry, with all that tables and sentences need to know of it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from analysis.stats.basics.notes import Note
from analysis.stats.basics.rows import Row
from analysis.stats.basics.samples import Samples
from analysis.stats.two_groups import means, ranks, regression, resampling

PRIMARY_TEST = "permutation"
OMNIBUS = "omnibus"
ADJUSTED = "adjusted"
SAME_HANDS = "same_hands"
COMPLETED = "completed"
COMPLETED_ADJUSTED = "completed_adjusted"
FEW_CLUSTERS = "few_clusters"
FEW = 10  # with fewer units in a group, some tests miss their error rate


@dataclass
class GroupData:
    """What a test may use. Most need only `samples`."""

    samples: Samples  # one value for each unit
    seed: int
    bound: float | None  # the smallest difference of interest
    kind: Literal["count", "share", "other"]
    totals: Callable[[], tuple[np.ndarray, np.ndarray]]  # for each group, a row of events and exposure for each unit


@dataclass(frozen=True)
class Words:
    """How the texts name a test."""

    title: str  # in tables and sentences
    methods: str = ""  # as a check in the methods paragraph, where {unit} and {bounds} are filled in
    symbol: str = "t"  # of the statistic
    note: str = ""  # how the paired form is named in the row's note


@dataclass(frozen=True)
class StatisticalTest:
    """A test: how to run it, what to call it, and whether a verdict can rest on it."""

    run: Callable[[GroupData], Row] | None  # None for a test that needs more than two groups' observed values
    words: Words
    paired_words: Words | None = None
    role: Literal["difference", "equivalence", "check"] = "check"  # a verdict can rest on the first two
    estimate: Literal["difference", "shift", "ratio"] = "difference"
    liberal_if_small: bool = False  # see docs/reference/calibration.md

    def said(self, paired: bool) -> Words:
        """Return the words for the paired or the unpaired form of the test."""
        return self.paired_words if paired and self.paired_words else self.words

    def caution(self, samples: Samples) -> Note | None:
        """Return a warning if the test is known to miss its error rate in samples of these sizes."""
        if self.liberal_if_small and samples.small_and_unequal:
            return Note.FALSE_POSITIVES
        if self.liberal_if_small and samples.paired and samples.smaller < FEW:
            return Note.FEW_PAIRS
        if self.estimate == "shift" and samples.smaller < FEW:
            return Note.NARROW_RANK_INTERVAL
        return None


def _tost(data: GroupData) -> Row:
    if not data.bound:
        return {"notes": [Note.NO_BOUND]}
    return means.tost(data.samples, data.bound)


def _gee(data: GroupData) -> Row:
    if data.kind == "other":
        return {"notes": [Note.NO_RATIO]}
    first, second = data.totals()
    return regression.gee(
        first, second, binomial=data.kind == "share", paired=data.samples.paired, alpha=data.samples.level.alpha
    )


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
# What the log or the plan's other settings call for. Where one of these is run, the verdict rests on it.
ADDED_TESTS = {
    ADJUSTED: StatisticalTest(None, Words("analysis of covariance"), role="difference"),
    COMPLETED_ADJUSTED: StatisticalTest(
        None, Words("analysis of covariance with missing hands filled in"), role="difference"
    ),
    COMPLETED: StatisticalTest(None, Words("test with missing hands filled in"), role="difference"),
    SAME_HANDS: StatisticalTest(None, Words("test on the same hands"), role="difference"),
    FEW_CLUSTERS: StatisticalTest(None, Words("t test for few clusters"), role="difference"),
}
# Each of those has a test of equivalence, on the same values.
ADDED_TESTS |= {
    f"{name}_tost": StatisticalTest(None, Words(f"equivalence test beside the {test.words.title}"), role="equivalence")
    for name, test in ADDED_TESTS.items()
}
# The one test over more than two groups, which `resampling.omnibus` runs.
_OMNIBUS = replace(TESTS[PRIMARY_TEST], words=Words("omnibus permutation test", symbol="F"), paired_words=None)


def get_test(name: str) -> StatisticalTest:
    if name == OMNIBUS:
        return _OMNIBUS
    return TESTS[name] if name in TESTS else ADDED_TESTS[name]


def first_with_role(role: str, tests: Collection[str]) -> str | None:
    """Of the `tests` that a plan runs, name the one on which a verdict of difference or of equivalence rests."""
    for name, test in TESTS.items():
        if test.role == role and name in tests:
            return name
    return None


def equivalence_test_beside(test: str) -> str:
    """Name the test of equivalence that uses the same values as a test of difference."""
    return f"{test}_tost" if test in ADDED_TESTS else "tost"
