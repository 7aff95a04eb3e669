"""The rule by which a verdict is reached, in words. The Methods and the preregistration both take it from here.

The Methods tell the steps that a log called for, in the past tense. A preregistration cannot know which those will be,
so it tells every step that the plan could take, in the future tense and with its condition.
"""

import re
from enum import Enum
from typing import Any, NamedTuple

from analysis.comparing.study.study import Study
from analysis.report.words.phrases import listed
from analysis.stats.basics.level import Level
from analysis.stats.basics.looks import look_levels

_TENSES = re.compile(r"\[([^\[\]|]*)\|([^\[\]|]*)\]")  # [past|future]


class Words(NamedTuple):
    condition: str  # it follows "If", and is empty for a step that is always taken
    text: str


class Step(Enum):
    # Which test decides between two groups.
    PLAIN_TEST = Words(
        "nothing is missing and all play the same hands",
        "the verdicts [{on}rest|will rest] on the {test}",
    )
    COMPLETED = Words(
        "anyone leaves or a hand is unfinished",
        "the tests of the observed values [were|will be] only checks, and conclusions [rest|will rest] on the "
        "completed values, with a t interval and the larger of the t test’s and the permutation test’s p",
    )
    SAME_HANDS = Words(
        "the groups do not all play the same hands",
        "conclusions [rest|will rest] on the difference within the hands that both groups were dealt alike (least "
        "squares with an effect for each hand and errors clustered by {unit}; p [was|will be] the larger of that from "
        "t and that from permuting the contributions of the {units}). A measure that is no mean over hands [was|will "
        "be] compared among those who played the same hands",
    )
    SAME_HANDS_IN_TURN = Words(
        "the conditions do not fall on the same hands for everyone",
        "conclusions [rest|will rest] on least squares with an effect for each hand and each {unit} and CR2 errors; p "
        "[was|will be] the larger of that from t and that from flipping the signs of their contributions",
    )
    SAME_HANDS_OF_OPPONENTS = Words(
        "the groups do not all play the same hands",
        "conclusions [rest|will rest] on the hands for which both groups were dealt alike, with the larger of the t "
        "and sign-flip p",
    )
    WITHIN_BLOCKS = Words(
        "the people of a group differ in their {within}",
        "{measures} [were|will be] compared among people with the same {within}, and combined by least squares with an "
        "effect for each {within} at each hand, and errors clustered by {unit}",
    )
    ADJUSTED = Words(
        "",
        "conclusions [rest|will rest] on an analysis of covariance with {errors} errors, adjusted for {adjusted_for}",
    )
    SITTINGS = Words(
        "people who sit together get the same treatment",
        "the {cluster} [was|will be] the unit of analysis, with the mean of its {owner}s as its value",
    )
    FEW_CLUSTERS = Words(
        "there are too few sittings for a permutation test to reach the level",
        "conclusions [rest|will rest] on Welch’s t of the clusters’ means, with the smaller number of clusters less "
        "one as its degrees of freedom (Ibragimov & Müller, 2016)",
    )
    NOT_COMPARABLE = Words(
        "the groups get neither the same deals nor deals drawn alike",
        "those groups [were|will be] only described",
    )

    # Which test decides in an ANOVA or a model.
    POOLED = Words(
        "the cells are equal and nothing is filled in or adjusted",
        "effects [were|will be] tested with type III sums of squares{corrected}",
    )
    CLASSIC = Words("", "the classic ANOVA [was|will be] used, with type III sums of squares{corrected}")
    UNPOOLED = Words(
        "the cells are unequal, or anything is filled in or adjusted",
        "effects [were|will be] tested by the Welch–James test (Johansen, 1980), which does not pool spreads",
    )
    RESAMPLED = Words(
        "cells of under 100 differ much in their sizes or their hands",
        "each p [was|will be] the largest of those from the formula, from a bootstrap and from permutations",
    )
    HAND_EFFECTS = Words(
        "the cells do not all fall on the same hands",
        "each hand’s effect, estimated within people by least squares, [was|will be] taken out first, and errors "
        "[came|will come] from a jackknife",
    )
    LARGER_P = Words(
        "nothing is missing",
        "each conclusion [rests|will rest] on the larger p of the model and of a regression {checks} (CR2)",
    )
    COMPLETED_MODEL = Words(
        "anyone leaves or a hand is unfinished",
        "each conclusion [rests|will rest] on a regression of the completed hands {checks} (CR2){own_test}",
    )
    UNFINISHED_ACTIONS = Words(
        "hands are left unfinished",
        "the actions of unfinished hands [counted|will count], and a difference between groups or conditions [also "
        "had|will also have] to hold without those hands and as large a share of the other side’s longest, in moves "
        "and in any recorded time (one-sided)",
    )
    LEAVERS_ACTIONS = Words(
        "people leave",
        "in the model of actions nothing [was|will be] filled in, and a term that compares people [also had|will also "
        "have] to hold with those who left counted in full, at their own level (one-sided)",
    )

    ADJUSTED_CELLS = Words(
        "", "cell means [were|will be] adjusted for {adjusted_for} by least squares, with jackknife errors"
    )
    EACH_EFFECT = Words("", "Holm’s method [adjusted|will adjust] each effect over the primary measures")
    CONTRASTS = Words("", "the planned contrasts [were|will be] adjusted together by Holm’s method")

    # Which test decides on whole play, or over many specifications.
    SEQUENCES = Words(
        "",
        "two people’s distance [was|will be] the mean, over the deals that both [solved|solve], of the edit distance "
        "between their sequences of moves, divided by the longer one’s length. We [compared|will compare] the groups "
        "by discrepancy analysis (Studer, Ritschard, Gabadinho & Müller, 2011), permuting {shuffled}",
    )
    STRATEGIES = Words(
        "",
        "we [estimated|will estimate] the shares of the strategies {names} by maximum likelihood (Dal Bó & Fréchette, "
        "2011), with each person following one strategy at an error rate of their own, and with profile-likelihood "
        "intervals. A score test [compared|will compare] the groups’ shares, permuting {shuffled}",
    )
    ROBUSTNESS = Words(
        "",
        "as a check of robustness, we [crossed|will cross] the choices of {crossed}, which [gave|gives] {count}. The "
        "joint test [compared|will compare] their mean t with that under {shuffles:,} relabellings of {shuffled}, the "
        "same for all (Simonsohn, Simmons & Nelson, 2020)",
    )
    ADJUSTED_PART = Words("", "the analysis [was|will be] adjusted for {adjusted_for}")

    # What is done about what is missing, for every method.
    UNFINISHED = Words(
        "hands are left unfinished",
        "in a mean over hands, a hand that stopped after k moves [counted|will count] as the mean of all groups’ hands "
        "that went beyond k. Where the sides’ shares of such hands [differed|differ] by over 5 points, a difference "
        "[also had|will also have] to hold with them a quarter of an SD longer (one-sided). "
        "Where hands [could not|cannot] be completed, as in a rate, a difference [also had|will "
        "also have] to hold without the unfinished hands and as large a share of the other side’s longest (one-sided)",
    )
    LEAVERS = Words(
        "people leave",
        "the later hands of those who left [were|will be] predicted from their earlier ones, by the regression among "
        "those of their group who stayed, and errors [came|will come] from a jackknife that [repeated|repeats] this. A "
        "difference [also had|will also have] to hold if those who left [kept|keep] their distance from those who "
        "stayed (one-sided)",
    )
    LEE = Words(
        "",
        "where people who left [could not|cannot] be filled in, a difference [had|will have] to hold under Lee’s "
        "(2009) bound",
    )
    WITHOUT_EXCLUSIONS = Words("", "a conclusion [also had|will also have] to hold without {exclusions}")

    # How strictly the claims are judged.
    FAMILY = Words("", "Holm’s method [adjusted|will adjust] over {family}, at α = {alpha}")
    LEVEL = Words("", "the level of significance [was|will be] α = {alpha}")
    ONE_SIDED = Words("", "the test [was|will be] one-sided for {names}")
    EQUIVALENCE = Words(
        "",
        "equivalence [was|will be] tested by two one-sided t tests (Schuirmann, 1987) for {names}",
    )
    IN_SDS = Words("", "a bound in SDs [was|will be] multiplied by the observed SD of the {owner}s within the groups")
    LOOKS = Words(
        "",
        "the data [were to|will] be analysed when each group [had|has] {sizes} participants, at the levels {levels}. "
        "These follow Lan and DeMets’s (1983) spending function of the O’Brien–Fleming type. The study [was to|will] "
        "stop at the first look at which every primary claim [was|is] decided",
    )

    def told(self, **facts: Any) -> str:
        """The sentence for the Methods."""
        text = _TENSES.sub(r"\1", self.value.text).format(**facts)
        return f"{text[0].upper()}{text[1:]}."

    def promised(self, **facts: Any) -> str:
        """The sentence for a preregistration."""
        text = _TENSES.sub(r"\2", self.value.text)
        if self.value.condition:
            text = f"If {self.value.condition}, {text}"
        text = text.format(**facts)
        return f"{text[0].upper()}{text[1:]}."


class Said(NamedTuple):
    """A step with the facts that its words need."""

    step: Step
    facts: dict[str, Any]

    @property
    def told(self) -> str:
        return self.step.told(**self.facts)

    @property
    def promised(self) -> str:
        return self.step.promised(**self.facts)


def said(step: Step, study: Study, **more: Any) -> Said:
    """The step with the facts that follow from the `study` alone, and any `more`."""
    plan = study.plan
    players = "pairs" if study.game.in_pairs else "people"
    facts = {
        "unit": study.unit_in_words,
        "units": study.units_in_words,
        "owner": study.owner,
        "cluster": "sitting" if study.clusters is None else study.unit_in_words,
        "errors": "HC3" if study.clusters is None else "CR2",
        "corrected": " and Greenhouse–Geisser corrected degrees of freedom" if plan.within else "",
        "alpha": Level(plan.alpha),
        "shuffled": players if study.clusters is None else f"whole {study.units_in_words}",
    }
    if plan.looks:
        levels = look_levels(tuple(plan.looks), plan.alpha)
        facts["sizes"] = listed(f"{size:,}" for size in plan.looks)
        facts["levels"] = listed(str(Level(level)) for level in levels)
    return Said(step, facts | more)
