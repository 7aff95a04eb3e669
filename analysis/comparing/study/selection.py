"""Which hands a comparison uses, with a count of who and what each rule removes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from analysis.arrays import numbers
from analysis.comparing.messages import Caveat, Exclusion
from analysis.comparing.study.exclusion_rules import Rule
from analysis.comparing.study.exclusions import Judge, Judged
from analysis.comparing.study.plan import Plan
from analysis.messages import Message
from analysis.stats.basics.samples import ALPHA
from sim.study.phases import ALL_HANDS, is_practice, is_test, phases_to_compare
from sim.support.caller import option
from sim.support.errors import InputError, match_label, quoted, suggest

MOST_GROUPS = 12
FEW_HANDS = "min_hands"


@dataclass
class Selection:
    groups: list[str]
    phase: str | None  # None where several are pooled
    practice: list[str]  # phases that were left out of the pooled ones
    included: np.ndarray  # hands of any phase that no rule removes
    compared: np.ndarray
    flow: pd.DataFrame
    exclusions: list[Message]
    caveats: list[Message]
    removed_for_play: dict[str, pd.Index]  # by the text of a rule on play, or by FEW_HANDS: the participants

    def removed_by_rule(self) -> list[tuple[Message, pd.DataFrame]]:
        """For each exclusion, the participants and compared hands that it took from each group."""
        left = [rows.set_index("group")[["participants", "hands"]] for _, rows in self.flow.groupby("step", sort=False)]
        steps = left[len(left) - len(self.exclusions) - 1 :]
        return [(rule, before - after) for rule, before, after in zip(self.exclusions, steps, steps[1:])]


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
    if wanted is not None or any(map(is_test, chosen)):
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


def changes_within_people(hands: pd.DataFrame) -> bool:
    return bool(hands.groupby("participant", observed=True)["group"].nunique().max() > 1)


def default_hands(hands: pd.DataFrame) -> np.ndarray:
    """Those that are compared unless a phase is named."""
    return _in_phase(hands, *_choose_phases(hands, None)[:2])


def _about_a_rule(rule: Rule, judged: Judged, flow: list[tuple]) -> list[Message]:
    """`flow` has each group's row before the rule, and then after it."""
    found = []
    if people := judged.without_value:
        found.append(Caveat.RULE_WITHOUT_VALUE(count=len(people), rule=rule.text, people=people))
    before, after = np.reshape([row[2] for row in flow], (2, -1))
    if len(before) > 1 and (before > after).any() and stats.chi2_contingency([before - after, after]).pvalue < ALPHA:
        counts = [f"{count:,} in {row[1]}" for count, row in zip(before - after, flow)]
        found.append(Caveat.UNEQUAL_EXCLUSION(rule=rule.text, counts=counts))
    return found


def select(hands: pd.DataFrame, levels: list[str], plan: Plan, judge: Judge) -> Selection:
    phase, practice, caveats = _choose_phases(hands, plan.phase)
    in_phase, rules = _in_phase(hands, phase, practice), plan.exclude
    if changes_within_people(hands):  # practice may be a condition of its own
        levels = [level for level in levels if level in set(hands["group"][in_phase].unique())] or levels
    groups = _choose_groups(levels, plan)
    person, names = pd.factorize(hands["participant"])
    group = pd.Index(groups).get_indexer(hands["group"])
    included = group >= 0
    flow, removed_for_play = [], {}
    exclusions: list[Message] = []

    def count(step: str, kept: np.ndarray) -> None:
        for index, label in enumerate(groups):
            in_group = kept & (group == index)
            flow.append((step, label, len(np.unique(person[in_group])), int(in_group.sum())))
            if not in_group.any():
                others = f", or compare the other groups with {option('--groups A B')}" if len(groups) > 2 else ""
                mend = "Change that exclusion" if exclusions else f"Choose other hands with {option('--phase')}"
                raise InputError(
                    f"No hand of group {quoted(label)} is left at the step {quoted(step)}. {mend}{others}."
                )

    def exclude(exclusion: Message, removed: np.ndarray) -> None:
        included[removed] = False
        exclusions.append(exclusion := exclusion.about_pairs() if judge.game.in_pairs else exclusion)
        count(f"without {exclusion}", included & in_phase)

    count("in the log", included)
    if phase is not None or practice:
        count(f"in phase {phase}" if phase is not None else "after practice", included & in_phase)
        pairing = judge.variables.reading.pairing
        line = names.get_indexer(pairing.lines(hands)) if pairing else person  # new partners carry an old pair on
        if absent := np.setdiff1d(line[included], line[included & in_phase]).tolist():
            caveats.append(
                Caveat.NOT_IN_PHASE(count=len(absent), phase=phase or "other than practice", people=list(names[absent]))
            )
    if rules.participants:
        for unknown in sorted(set(rules.participants) - set(names)):
            raise InputError(f"The log has no participant {quoted(unknown)} to exclude. {suggest(unknown, names[:40])}")
        exclude(Exclusion.LISTED(), hands["participant"].isin(rules.participants).to_numpy())
    for bound, beyond, kind in (
        (rules.min_seconds, np.less, Exclusion.QUICK_HANDS),
        (rules.max_seconds, np.greater, Exclusion.SLOW_HANDS),
    ):
        if bound is not None:
            seconds = numbers(hands, "seconds") if "seconds" in hands else np.full(len(hands), np.nan)
            if np.isnan(seconds).all():
                raise InputError(
                    f"{str(kind(bound=bound)).capitalize()} are to be excluded, but the log has no times. "
                    "Drop that rule."
                )
            if untimed := np.isnan(seconds[included & in_phase]).sum():
                caveats.append(Caveat.UNTIMED(count=untimed))
            exclude(kind(bound=bound), beyond(seconds, bound))
    if rules.min_hands:
        too_few = np.bincount(person, included & in_phase)[person] < rules.min_hands
        removed_for_play[FEW_HANDS] = names[np.unique(person[too_few & included])]
        exclude(Exclusion.FEW_HANDS(count=rules.min_hands), too_few)
    conditions = list(map(Rule.of, rules.rules))
    for are_outliers in (False, True):
        # The limits of outliers come from those whom the fixed rules leave, and are drawn only once.
        among = hands[included & in_phase] if conditions else hands
        for rule in (rule for rule in conditions if bool(rule.spread) == are_outliers):
            judged = judge(rule, among)
            if judge.is_about_play(rule):
                removed_for_play[rule.text] = pd.Index(judged.removed)
            exclude(judged.rule, hands["participant"].isin(judged.removed).to_numpy())
            caveats += _about_a_rule(rule, judged, flow[-2 * len(groups) :])
    table = pd.DataFrame(flow, columns=["step", "group", "participants", "hands"])
    return Selection(
        groups, phase, practice, included, included & in_phase, table, exclusions, caveats, removed_for_play
    )
