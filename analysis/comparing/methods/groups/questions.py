"""A question of a game's own, with its measures and tests."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from analysis.comparing.claims import Change, Claim
from analysis.comparing.measures import Measure
from analysis.comparing.methods.groups.comparison import Comparison
from analysis.comparing.methods.groups.difference import Difference, differences
from analysis.comparing.methods.groups.hands import GroupHands, Pair
from analysis.comparing.study.study import Study
from analysis.schema import VERDICTS_TABLE, table_of
from analysis.stats.basics.rows import tidy
from analysis.stats.registry import PRIMARY_TEST


def compared_hands(study: Study) -> GroupHands:
    """Return the compared hands, with the further columns that the game's questions use."""
    hands = study.detailed_hands[study.selection.compared]
    matches = Comparison.of(study).matches
    return GroupHands(study, hands, matches, is_detailed=True)


@dataclass
class MeasureSet:
    """Some measures, and the hands of a study that they are taken over."""

    measures: Mapping[str, Measure]
    choose: Callable[[Study], GroupHands] = compared_hands

    def hands(self, study: Study) -> GroupHands:
        return study.remember(self.choose, lambda: self.choose(study))

    def differences(self, study: Study, name: str) -> dict[Pair, Difference]:
        measure = self.measures[name]
        return study.remember(measure, lambda: differences(self.hands(study), measure, [PRIMARY_TEST]))

    def claim(self, question: str, name: str, difference: Difference) -> Claim:
        """Make the claim about one measure. A guard tests it again without asking the whole question anew."""

        def again(change: Change) -> Claim:
            changed = change(difference.hands.study)
            return self.claim(question, name, self.differences(changed, name)[difference.pair])

        return difference.claim(name, question, again)


@dataclass(repr=False)
class QuestionData:
    """The answer to one question.

    It is exploratory: its tests are permutation tests, and its verdicts are adjusted together with all other such.
    """

    title: str
    explanation: str  # or, where `tests` is empty, why the log cannot answer
    measures: Mapping[str, Measure] = field(default_factory=dict)
    values: pd.DataFrame = field(default_factory=pd.DataFrame)  # a row for each participant
    tests: pd.DataFrame = field(default_factory=lambda: tidy([]))
    table: pd.DataFrame | None = None  # what the question's figure shows besides
    claims: Sequence[Claim] = ()
    differences: Mapping[str, dict[Pair, Difference]] = field(default_factory=dict)  # by measure
    verdicts: pd.DataFrame = field(default_factory=lambda: table_of([], VERDICTS_TABLE))  # once all claims are known
    # Those on its measures that the user named, which belong to the main comparison.
    named_verdicts: pd.DataFrame = field(default_factory=lambda: table_of([], VERDICTS_TABLE))
    reference: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # perfect play, by measure and group
    group_notes: Mapping[str, str] = field(default_factory=dict)  # what a finding should say of each group


def answered(
    result: Comparison,
    key: str,
    title: str,
    explanation: str,
    measure_sets: Sequence[MeasureSet],
    table: pd.DataFrame | None = None,
) -> QuestionData:
    """Answer a question by comparing the groups in each of its measures."""
    study = result.study
    measures: dict[str, Measure] = {}
    by_measure = {}
    claims = []
    values = None
    for measure_set in measure_sets:
        measures.update(measure_set.measures)
        for name in measure_set.measures:
            # A measure that the user asked for by name has its verdict in the main comparison.
            if not result.has_pairs or name in study.game.measures:
                continue
            by_measure[name] = measure_set.differences(study, name)
            for difference in by_measure[name].values():
                claims.append(measure_set.claim(key, name, difference))
        own_values = measure_set.hands(study).units.table(measure_set.measures.items())
        if values is None:
            values = own_values
        else:
            values = values.merge(own_values.drop(columns="hands"), how="left", on=[study.game.unit, "group"])
    return QuestionData(title, explanation, measures, values, table=table, claims=claims, differences=by_measure)


def unanswerable(title: str, reason: str) -> QuestionData:
    return QuestionData(title, f"This log cannot answer that, because {reason}.")
