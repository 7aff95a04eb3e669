"""Which hands a comparison uses, with a count of who and what each rule removes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats

from analysis.arrays import numbers
from analysis.comparing.messages import Caveat, Exclusion
from analysis.comparing.study.exclusion_rules import Rule
from analysis.comparing.study.exclusions import Judge
from analysis.comparing.study.options import Exclusions
from analysis.comparing.study.plan import Plan
from analysis.comparing.study.withheld import Withheld
from analysis.messages import Message
from analysis.stats.basics.level import ALPHA
from sim.study.phases import ALL_HANDS, is_practice, is_test, phases_to_compare
from sim.support.caller import option
from sim.support.errors import InputError, match_label, quoted

MOST_GROUPS = 12
FEW_HANDS = "min_hands"


@dataclass
class Selection:
    """The hands that an analysis uses. The column `participants` of `flow` counts pairs where pairs played."""

    groups: list[str]
    phase: str | None  # None where several are pooled
    practice: list[str]  # phases that were left out of the pooled ones
    included: np.ndarray  # hands of any phase that no rule removes
    compared: np.ndarray
    flow: pd.DataFrame
    exclusions: list[Message]
    caveats: list[Message]
    removed_for_play: dict[str, pd.Index]  # by the text of a rule on play, or by FEW_HANDS: the owners that it removed

    def removed_by_rule(self) -> list[tuple[Message, pd.DataFrame]]:
        """For each exclusion, the participants and compared hands that it took from each group."""
        left = [rows.set_index("group")[["participants", "hands"]] for _, rows in self.flow.groupby("step", sort=False)]
        steps = left[len(left) - len(self.exclusions) - 1 :]
        return [(rule, before - after) for rule, before, after in zip(self.exclusions, steps, steps[1:])]

    def after(self, withheld: Withheld) -> "Selection":
        """The same hands, with a flow that begins with the people who were withheld from the log."""
        size = len(self.groups)
        before_exclusions = len(self.flow) - size * len(self.exclusions)
        earlier, start = withheld.flow_table, self.flow[:before_exclusions]
        counts = ["group", "participants", "hands"]
        if (
            earlier.empty
            or earlier[counts].tail(size).to_numpy().tolist() != start[counts].tail(size).to_numpy().tolist()
        ):
            raise InputError(
                "The plan's table [withheld] counts other people or hands than this analysis has. It belongs to an "
                "archive, and to the groups and the phase that were compared there. With your own log, use "
                "plan-used.toml. To analyse the archive's log in another way, remove that table from the plan."
            )
        flow = pd.concat([earlier, self.flow[before_exclusions:]], ignore_index=True)
        exclusions = [Exclusion.WITHHELD(words=words) for words in withheld.exclusions]
        return replace(self, flow=flow, exclusions=exclusions + self.exclusions)


def _choose_groups(present: list[str], plan: Plan) -> list[str]:
    groups = [match_label("group", group, present) for group in plan.groups] if plan.groups else present
    if len(groups) > MOST_GROUPS and plan.compares_groups:
        raise InputError(
            f"The log has {len(groups)} groups ({', '.join(groups[:5])}, …), over the limit of {MOST_GROUPS}. "
            f"Choose with {option('--groups A B')}, or name the right column with {option('--column group=NAME')}."
        )
    return groups


def _choose_phases(hands: pd.DataFrame, wanted: str | None) -> tuple[str | None, list[str], list[Message]]:
    """The one phase that is compared, or else those that are left out; and what the reader must be told."""
    present, unnamed = hands["phase"].dropna().unique().tolist(), hands["phase"].hasnans
    if wanted == ALL_HANDS and ALL_HANDS not in present:
        return None, [], []
    chosen = phases_to_compare(present, wanted)
    if wanted is not None or (len(chosen) == 1 and is_test(chosen[0])):
        return chosen[0], [], []
    if unnamed:  # hands without a phase are no practice
        chosen = [phase for phase in chosen if not is_practice(phase)]
    practice = [phase for phase in present if phase not in chosen]
    caveats = [Caveat.PRACTICE_LEFT_OUT(phases=practice)] if practice else []
    if len(chosen) > 1:
        caveats.append(Caveat.POOLED_PHASES(phases=chosen[:20]))
    if practice and len(chosen) == 1 and not unnamed:
        return chosen[0], [], caveats
    return None, practice, caveats


def _in_phase(hands: pd.DataFrame, phase: str | None, practice: list[str]) -> np.ndarray:
    return (~hands["phase"].isin(practice) if phase is None else hands["phase"] == phase).to_numpy()


def changes_within_owners(hands: pd.DataFrame, owner: str) -> bool:
    """Whether some participant or pair has hands in several groups."""
    return bool(hands.groupby(owner, observed=True)["group"].nunique().max() > 1)


def default_hands(hands: pd.DataFrame) -> np.ndarray:
    """Those that are compared unless a phase is named."""
    return _in_phase(hands, *_choose_phases(hands, None)[:2])


def select(
    hands: pd.DataFrame, levels: list[str], plan: Plan, judge: Judge, opponents: Sequence[str] = ()
) -> Selection:
    """Choose the groups and the phase, and then apply the plan's exclusions one after another.

    Last go the `opponents` of those who are excluded.
    """
    reading = judge.variables.reading
    phase, practice, caveats = _choose_phases(hands, plan.phase)
    in_phase = _in_phase(hands, phase, practice)
    if changes_within_owners(hands, reading.owner):  # practice may be a condition of its own
        played = set(hands["group"][in_phase].unique())
        levels = [level for level in levels if level in played] or levels
    groups = _choose_groups(levels, plan)

    sieve = _Sieve(hands, reading.owner, groups, in_phase)
    sieve.count("in the log", sieve.included)
    if phase is not None or practice:
        sieve.count("after practice" if phase is None else f"in phase {phase}", sieve.compared)
        sieve.note_who_lacks_the_phase(reading.lines(hands), phase or "other than practice")
    sieve.exclude_listed(reading.owners_of(plan.exclude.participants))
    sieve.exclude_by_time(plan.exclude)
    sieve.exclude_few_hands(plan.exclude.min_hands)
    sieve.exclude_by_rules([Rule.of(text) for text in plan.exclude.rules], judge)
    sieve.exclude_opponents(list(opponents))
    return Selection(
        groups=groups,
        phase=phase,
        practice=practice,
        included=sieve.included,
        compared=sieve.compared,
        flow=pd.DataFrame(sieve.flow, columns=["step", "group", "participants", "hands"]),
        exclusions=sieve.exclusions,
        caveats=caveats + sieve.caveats,
        removed_for_play=sieve.removed_for_play,
    )


class _Sieve:
    """Takes hands out step by step, and counts what each step leaves of each group."""

    def __init__(self, hands: pd.DataFrame, owner: str, groups: list[str], in_phase: np.ndarray) -> None:
        self.hands, self.owner, self.groups, self.in_phase = hands, owner, groups, in_phase
        self.owner_of_hand, self.labels = pd.factorize(hands[owner])
        self.group_of_hand = pd.Index(groups).get_indexer(hands["group"])
        self.included = self.group_of_hand >= 0
        self.flow: list[tuple[str, str, int, int]] = []
        self.owners_left: list[np.ndarray] = []  # after each step, how many in each group
        self.exclusions: list[Message] = []
        self.caveats: list[Message] = []
        self.removed_for_play: dict[str, pd.Index] = {}

    @property
    def compared(self) -> np.ndarray:
        return self.included & self.in_phase

    def count(self, step: str, kept: np.ndarray) -> None:
        """Add a row for each group to the flow. A group that has no hand left ends the analysis."""
        sizes = []
        for index, group in enumerate(self.groups):
            in_group = kept & (self.group_of_hand == index)
            if not in_group.any():
                mend = "Change that exclusion" if self.exclusions else f"Choose other hands with {option('--phase')}"
                if len(self.groups) > 2:
                    mend += f", or compare the other groups with {option('--groups A B')}"
                raise InputError(f"No hand of group {quoted(group)} is left at the step {quoted(step)}. {mend}.")
            sizes.append(len(np.unique(self.owner_of_hand[in_group])))
            self.flow.append((step, group, sizes[-1], int(in_group.sum())))
        self.owners_left.append(np.array(sizes))

    def _exclude(self, exclusion: Message, removed: np.ndarray) -> None:
        self.included[removed] = False
        self.exclusions.append(exclusion)
        self.count(f"without {exclusion}", self.compared)

    def _hands_of(self, labels: list[str]) -> np.ndarray:
        return self.hands[self.owner].isin(labels).to_numpy()

    def note_who_lacks_the_phase(self, lines: pd.Series, phase: str) -> None:
        """`lines` has each hand's owner, under which a new pair carries on an old one."""
        line = self.labels.get_indexer(lines)
        absent = list(self.labels[np.setdiff1d(line[self.included], line[self.compared])])
        if absent:
            self.caveats.append(Caveat.NOT_IN_PHASE(count=len(absent), phase=phase, people=absent, owner=self.owner))

    def exclude_listed(self, listed: list[str]) -> None:
        if listed:
            self._exclude(Exclusion.LISTED(owner=self.owner), self._hands_of(listed))

    def exclude_opponents(self, opponents: list[str]) -> None:
        if opponents:
            self._exclude(Exclusion.OPPONENTS(owner=self.owner), self._hands_of(opponents))
            self.caveats.append(Caveat.OPPONENTS_WITHHELD(count=len(opponents), people=opponents))

    def exclude_by_time(self, rules: Exclusions) -> None:
        if rules.min_seconds is not None:
            exclusion = Exclusion.QUICK_HANDS(bound=rules.min_seconds)
            self._exclude(exclusion, self._seconds_for(exclusion) < rules.min_seconds)
        if rules.max_seconds is not None:
            exclusion = Exclusion.SLOW_HANDS(bound=rules.max_seconds)
            self._exclude(exclusion, self._seconds_for(exclusion) > rules.max_seconds)

    def _seconds_for(self, exclusion: Message) -> np.ndarray:
        """Each hand's time. A hand without one is kept, and the reader is told."""
        if "seconds" not in self.hands or self.hands["seconds"].isna().all():
            raise InputError(
                f"{str(exclusion).capitalize()} are to be excluded, but the log has no times. Drop that rule."
            )
        seconds = numbers(self.hands, "seconds")
        untimed = np.isnan(seconds[self.compared]).sum()
        if untimed:
            self.caveats.append(Caveat.UNTIMED(count=untimed))
        return seconds

    def exclude_few_hands(self, least: int | None) -> None:
        if not least:
            return
        hands_of_each = np.bincount(self.owner_of_hand, self.compared)
        too_few = hands_of_each[self.owner_of_hand] < least
        self.removed_for_play[FEW_HANDS] = self.labels[np.unique(self.owner_of_hand[too_few & self.included])]
        self._exclude(Exclusion.FEW_HANDS(count=least, owner=self.owner), too_few)

    def exclude_by_rules(self, rules: list[Rule], judge: Judge) -> None:
        """The limits of outliers come from those whom the fixed rules leave, and are drawn only once."""
        fixed = [rule for rule in rules if not rule.spread]
        of_outliers = [rule for rule in rules if rule.spread]
        for batch in (fixed, of_outliers):
            if batch:
                among = self.hands[self.compared]
                for rule in batch:
                    self._exclude_by_rule(rule, among, judge)

    def _exclude_by_rule(self, rule: Rule, among: pd.DataFrame, judge: Judge) -> None:
        judged = judge(rule, among)
        if judge.is_about_play(rule):
            self.removed_for_play[rule.text] = pd.Index(judged.removed)
        self._exclude(judged.rule, self._hands_of(judged.removed))

        self.caveats += judged.caveats
        before, after = self.owners_left[-2:]
        removed = before - after
        if len(self.groups) > 1 and removed.any() and stats.chi2_contingency([removed, after]).pvalue < ALPHA:
            counts = [f"{count:,} in {group}" for count, group in zip(removed, self.groups)]
            self.caveats.append(Caveat.UNEQUAL_EXCLUSION(counts=counts, rule=rule.text, owner=self.owner))
