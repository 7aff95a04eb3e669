"""People whom a list or a column excludes may have refused their consent. So they are *withheld*.

The analysis runs on a log from which they were removed. Then no number, table or figure can hold their play, and the
archive can remake everything without them. Only their counts go on, in the flow and in the attrition.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from analysis.arrays import hand_starts
from analysis.comparing.messages import Caveat
from analysis.comparing.study.attrition import attrition_of
from analysis.comparing.study.exclusion_rules import Rule
from analysis.comparing.study.exclusions import Judge
from analysis.comparing.study.grouping import Grouping
from analysis.comparing.study.options import Exclusions
from analysis.comparing.study.plan import Plan
from analysis.comparing.study.private_rules import PrivateRules
from analysis.comparing.study.sample import Sample
from analysis.comparing.study.selection import select
from analysis.comparing.study.withheld import AttritionRow, FlowRow, Withheld
from analysis.loading.audit.account import count_unfinished
from analysis.loading.pairing import Pairing
from analysis.loading.reading import Reading
from analysis.messages import Message
from analysis.schema import PAIR

# The warnings that only the whole log can give.
_OF_READING = (Caveat.MERGED_LABELS, Caveat.THOUSANDS)
_OF_EXCLUDING = (Caveat.UNEQUAL_EXCLUSION, Caveat.OPPONENTS_WITHHELD)


@dataclass(repr=False, eq=False)
class Withholding:
    """What only the researcher may see of a study: everyone who is in the log, and the exclusions as given."""

    everyone: Sample
    rules: PrivateRules

    @cached_property
    def _shared_plan(self) -> Plan:
        return self.rules.applied_to(self.everyone.plan)

    @cached_property
    def exclusions(self) -> Exclusions:
        """Those that withhold people, in their shared words."""
        plan = self._shared_plan
        if plan.share_excluded:
            return Exclusions()
        rules = [text for text in plan.exclude.rules if text in (plan.met_by or {})]
        return Exclusions(participants=plan.exclude.participants, rules=rules)

    @property
    def is_needed(self) -> bool:
        return bool(self.rules.met_by) or self.exclusions != Exclusions()

    @cached_property
    def _excluded(self) -> set[str]:
        owners = set(self.everyone.reading.owners_of(self.exclusions.participants))
        for text in self.exclusions.rules:
            owners.update((self._shared_plan.met_by or {})[text])
        return owners

    @cached_property
    def _opponents(self) -> list[str]:
        """The others at their tables. One player's moves cannot be replayed without the other's."""
        hands, owner, unit = self.everyone.hands, self.everyone.owner, self.everyone.game.unit
        is_excluded = hands[owner].isin(self._excluded)
        is_at_their_table = hands[unit].isin(hands[unit][is_excluded])
        return hands[owner][is_at_their_table & ~is_excluded].unique().tolist()

    @cached_property
    def owners(self) -> set[str]:
        """The participants or pairs who are withheld."""
        return {*self._excluded, *self._opponents}

    def reading_of_the_rest(self) -> Reading:
        return _without(self.everyone.reading, self.owners)

    def plan_for_the_rest(self, asked: Plan) -> Plan:
        """The plan that the user `asked` for, without anything that names those who are withheld."""
        plan = self._shared_plan
        exclude, choices = self._for_the_rest(plan.exclude), plan.robustness
        still_used = set(exclude.rules)
        if choices:
            choices = choices.model_copy(update={"exclusions": list(map(self._for_the_rest, choices.exclusions))})
            still_used.update(text for exclusions in choices.exclusions for text in exclusions.rules)
        met_by = {}
        for text, owners in (plan.met_by or {}).items():
            if text in still_used:
                met_by[text] = [owner for owner in owners if owner not in self.owners]
        changes = {"exclude": exclude, "robustness": choices, "met_by": met_by or None}
        rest = asked.model_copy(update=changes)
        return rest.model_copy(update={"levels": self._levels_of_the_rest(rest) or None})

    def _for_the_rest(self, exclusions: Exclusions) -> Exclusions:
        listed = [label for label in exclusions.participants if label not in self.exclusions.participants]
        rules = [text for text in exclusions.rules if text not in self.exclusions.rules]
        return exclusions.model_copy(update={"participants": listed, "rules": rules})

    def _levels_of_the_rest(self, plan: Plan) -> dict[str, list[str]]:
        """Without a column that only a rule reads, and without a level that only those withheld have."""
        variables = self.everyone.variables
        stays = ~self.everyone.hands[self.everyone.owner].isin(self.owners)
        only_of_rules = {Rule.of(text).name for text in self.rules.met_by}
        only_of_rules -= {*plan.columns, *plan.judged_by, *(plan.share or ())}
        levels = {}
        for name, given in (plan.levels or {}).items():
            if name not in only_of_rules:
                labels = variables.labels(name)
                gone = {label.casefold() for label in set(labels.dropna()) - set(labels[stays].dropna())}
                levels[name] = [level for level in given if level.strip().casefold() not in gone]
        return levels

    @property
    def caveats(self) -> list[Message]:
        """About the list and the rules, and about how the rules' columns were read."""
        columns = {Rule.of(text).name for text in self.rules.met_by}
        found = []
        for caveat in self.everyone.variables.caveats:
            is_about_a_column = caveat.kind in _OF_READING and caveat.facts["name"] in columns
            if is_about_a_column or caveat.kind is Caveat.LISTED_NOT_IN_LOG:
                found.append(caveat)
        return found + self.rules.caveats

    def counted(self, settled: Plan) -> tuple[Withheld, list[Message]]:
        """Count those who are withheld, in the groups and the phase of the `settled` plan; with any warnings."""
        sample = self.everyone
        changes = {"exclude": self.exclusions, "met_by": self._shared_plan.met_by}
        plan = settled.model_copy(update=changes)
        grouping = Grouping.of(sample.variables, plan, sample.game.unit)
        judge = Judge(sample.game, sample.variables, plan)
        selection = select(grouping.hands, grouping.levels, plan, judge, self._opponents)
        regrouped = Sample(sample.reading, sample.game, plan, sample.variables, grouping, selection)

        attrition = attrition_of(regrouped, self.owners)
        withheld = Withheld(
            count=len(self.owners),
            exclusions=list(map(str, selection.exclusions)),
            flow=[FlowRow(**row) for row in selection.flow.to_dict("records")],
            attrition=[AttritionRow(**_filled(row)) for row in attrition.to_dict("records")],
        )
        return withheld, [caveat for caveat in selection.caveats if caveat.kind in _OF_EXCLUDING]


def _filled(row: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in row.items() if pd.notna(value)}


def _without(reading: Reading, owners: set[str]) -> Reading:
    """The reading of a log that never had these participants or pairs."""
    if not owners:
        return reading
    owner, scorer = reading.owner, reading.scorer
    frame = reading.frame[~reading.frame[owner].isin(owners)].reset_index(drop=True)
    replay = scorer.replay(frame, hand_starts(frame, scorer.unit))
    skipped = reading.audit.skipped_hands
    audit = replace(
        reading.audit,
        skipped_hands=skipped[~skipped[owner].isin(owners)].reset_index(drop=True),
        unfinished=count_unfinished(replay.hands, owner),
    )
    pairing = reading.pairing
    if pairing and pairing.names_people:
        seats = pairing.seats[~pairing.seats[PAIR].isin(owners)].reset_index(drop=True)
        pairing = Pairing(seats, pairing.people[pairing.people.index.isin(seats["participant"])])
    people = reading.people[~reading.people.index.isin(owners)]
    rest = replace(reading, frame=frame, replay=replay, audit=audit, people=people, pairing=pairing)
    rest.neutral_labels = reading.neutral_labels  # so that P07 is the same person whoever is excluded
    return rest
