"""A comparison of groups, two by two, in a game's measures."""

from dataclasses import dataclass
from functools import cached_property

from analysis.comparing.claims import Change, Claim
from analysis.comparing.labels import PRIMARY, SECONDARY
from analysis.comparing.messages import Caveat
from analysis.comparing.methods.groups.difference import Difference, differences
from analysis.comparing.methods.groups.hands import GroupHands, Pair
from analysis.comparing.methods.groups.layout import Layout
from analysis.comparing.methods.groups.observed import omnibus_rows
from analysis.comparing.study import caveats
from analysis.comparing.study.adjusting import about_adjusting
from analysis.comparing.study.completing import about_leavers, about_what_is_missing
from analysis.comparing.study.defaults import models_only_actions
from analysis.comparing.study.matching import Alignment, Matches
from analysis.comparing.study.study import Study
from analysis.messages import Message
from analysis.progress import counting, working
from analysis.stats.basics.rows import Row


@dataclass(repr=False, eq=False)
class Comparison:
    study: Study

    @staticmethod
    def of(study: Study) -> "Comparison":
        return study.remember(Comparison, lambda: Comparison(study))

    @property
    def has_pairs(self) -> bool:
        return self.study.plan.compares_groups and len(self.study.groups) > 1

    @cached_property
    def hands(self) -> GroupHands:
        study = self.study
        return GroupHands(study, study.compared, study.match(study.compared) if self.has_pairs else {})

    @property
    def layout(self) -> Layout:
        return self.hands.layout

    @property
    def matches(self) -> Matches:
        return self.hands.matches

    def differences(self, name: str) -> dict[Pair, Difference]:
        """In one of the game's measures."""
        study, plan = self.study, self.study.plan
        measure = study.game.measure(name, study.reading)
        return study.remember(
            (Difference, name), lambda: differences(self.hands, measure, plan.tests_to_run, study.bounds.get(name))
        )

    @property
    def names(self) -> list[str]:
        """Of the measures that are compared."""
        plan = self.study.plan
        return list(plan.measures or ()) if self.has_pairs and plan.compares_measures else []

    def claim(self, name: str, pair: Pair) -> Claim:
        def again(change: Change) -> Claim:
            return Comparison.of(change(self.study)).claim(name, pair)

        question = PRIMARY if name in self.study.game.primary else SECONDARY
        return self.differences(name)[pair].claim(name, question, again)

    @cached_property
    def claims(self) -> list[Claim]:
        if not self.names:
            return []
        claims = []
        with working("Matching the groups' hands"):
            for name in counting(self.names, "Testing measure"):
                claims += [self.claim(name, pair) for pair in self.matches]
        return claims

    @property
    def with_added_tests(self) -> list[Difference]:
        """The differences whose verdict needs more than a test of the observed values."""
        found = []
        for name in self.names:
            found += [one for one in self.differences(name).values() if one.added_test]
        return found

    def rows(self, name: str) -> list[Row]:
        """Every test of one measure, as in tests.csv."""
        return measure_rows(name, self.differences(name))

    def _caveats_of_the_pairs(self) -> list[Message]:
        study, found = self.study, []
        tested = self.with_added_tests
        if study.within_people:
            found += caveats.about_missing_conditions(study)
            in_one_order = [pair for pair, match in self.matches.items() if match.alignment is not Alignment.NUMBER]
            for pair in in_one_order:
                if not study.variables.marks_time(study.plan.by or "group", pair):
                    found.append(Caveat.FIXED_ORDER(pair=list(pair), factor=study.plan.by or "group"))
        if any(one.measure.fraction and not one.same_hands.is_even for one in tested):
            found.append(Caveat.CROSSOVER() if study.within_people else Caveat.SAME_HANDS())
        if any(one.has_few_clusters for one in tested):
            counts = ", ".join(f"{self.layout.count(group)} in {group}" for group in study.groups)
            found.append(Caveat.FEW_CLUSTERS(counts=counts, level=study.level))
        return found

    @cached_property
    def caveats(self) -> list[Message]:
        study = self.study
        measures = {name: study.game.measures[name] for name in self.names}
        is_alone = study.plan.compares_groups and len(study.grouping.levels) < 2
        found = [Caveat.ONE_GROUP(group=study.groups[0])] if is_alone else []
        found += caveats.about_deals(study.compared, self.matches, study.within_people)
        only_actions = models_only_actions(study.plan, study.variables)  # such a model has its own warning
        if study.plan.only in ("sequences", "strategies"):  # these fill nothing in
            found += about_leavers(study)
        elif (self.has_pairs or not study.plan.compares_groups) and not only_actions:
            found += about_what_is_missing(study)
        found += self._caveats_of_the_pairs()
        found += study.selection.caveats
        found += caveats.about_missing_values(study, measures)
        found += study.caveats_of_the_sample()
        return found + about_adjusting(study)


def measure_rows(name: str, by_pair: dict[Pair, Difference]) -> list[Row]:
    """The plan's tests of what was observed, and then any that were added."""
    first = next(iter(by_pair.values()))
    rows = []
    if len(by_pair) > 1:
        rows += omnibus_rows(first.hands, first.hands.units.values(first.measure), first.tests)
    for test in first.tests:
        rows += [difference.observed_row(test) for difference in by_pair.values()]
    for difference in by_pair.values():
        rows += [*difference.adjusted_as_observed, *difference.added_rows]
    return [{"measure": name, **row} for row in rows]
