"""Which hands a comparison uses, with a count of who and what each rule removes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.groups import in_order
from analysis.measures import numbers
from analysis.plan import Plan
from sim.errors import InputError, match_label, quoted, suggest
from sim.phases import compared_phase

MOST_GROUPS = 12


@dataclass
class Selection:
    groups: list[str]
    phase: str | None  # None for all hands
    included: np.ndarray  # hands of any phase that no rule removes
    compared: np.ndarray
    flow: pd.DataFrame
    warnings: list[str]


def _choose_groups(hands: pd.DataFrame, plan: Plan) -> list[str]:
    present = in_order(hands["group"].unique())
    groups = [match_label("group", group, present) for group in plan.groups] if plan.groups else present
    if len(groups) < 2:
        raise InputError(
            f"The log has only the group {quoted(groups[0])}, and a comparison needs two. "
            "Add the other group's log, or name the right column with --column group=NAME."
        )
    if len(groups) > MOST_GROUPS:
        raise InputError(
            f"The log has {len(groups)} groups ({', '.join(groups[:5])}, …), over the limit of {MOST_GROUPS}. "
            "Choose with --groups A B, or name the right column with --column group=NAME."
        )
    return groups


def select(hands: pd.DataFrame, plan: Plan) -> Selection:
    groups, rules = _choose_groups(hands, plan), plan.exclude
    phase = compared_phase(hands["phase"].dropna().unique().tolist(), plan.phase)
    person, names = pd.factorize(hands["participant"])
    group = pd.Index(groups).get_indexer(hands["group"])
    included = group >= 0
    in_phase = np.ones(len(hands), bool) if phase is None else (hands["phase"] == phase).to_numpy()
    flow, warnings = [], []

    def count(step: str, kept: np.ndarray) -> None:
        for index, label in enumerate(groups):
            own = kept & (group == index)
            flow.append((step, label, len(np.unique(person[own])), int(own.sum())))
            if not own.any():
                raise InputError(
                    f"No hand of group {quoted(label)} is left at the step {quoted(step)}. Change that setting."
                )

    count("in the log", included)
    if phase is not None:
        count(f"in phase {phase}", included & in_phase)
        if absent := np.setdiff1d(person[included], person[included & in_phase]).tolist():
            warnings.append(
                f"{len(absent):,} participants have no hand in phase {phase}, and are not compared: "
                f"{', '.join(names[absent[:20]])}."
            )
    if rules.participants:
        for unknown in sorted(set(rules.participants) - set(names)):
            raise InputError(f"The log has no participant {quoted(unknown)} to exclude. {suggest(unknown, names[:40])}")
        included &= ~hands["participant"].isin(rules.participants).to_numpy()
        count("without listed participants", included & in_phase)
    for bound, beyond, word in ((rules.min_seconds, np.less, "under"), (rules.max_seconds, np.greater, "over")):
        if bound is not None:
            seconds = numbers(hands, "seconds") if "seconds" in hands else np.full(len(hands), np.nan)
            if np.isnan(seconds).all():
                raise InputError(
                    f"Hands of {word} {bound:g} s are to be excluded, but the log has no times. Drop that rule."
                )
            if untimed := np.isnan(seconds[included & in_phase]).sum():
                warnings.append(f"{untimed:,} hands have no time, and were kept whatever the time bounds.")
            included &= ~beyond(seconds, bound)
            count(f"without hands of {word} {bound:g} s", included & in_phase)
    if rules.min_hands:
        included &= np.bincount(person, included & in_phase)[person] >= rules.min_hands
        count(f"without participants with under {rules.min_hands} hands", included & in_phase)
    table = pd.DataFrame(flow, columns=["step", "group", "participants", "hands"])
    return Selection(groups, phase, included, included & in_phase, table, warnings)
