"""What a reader must know of the compared hands before trusting a comparison."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.arrays import numbers
from analysis.comparing.measures import Measure
from analysis.comparing.messages import Caveat
from analysis.comparing.study import people
from analysis.comparing.study.matching import UNMATCHED, Alignment, Matches, rule_codes
from analysis.comparing.study.sample import Sample
from analysis.groups import LINKED
from analysis.messages import Message
from sim.support.caller import option

LITTLE_PLAY = 0.25  # of the group's median


def about_deals(hands: pd.DataFrame, matches: Matches, within_people: bool) -> list[Message]:
    """Say where two groups did not play the same deals, in the same order and under the same rules."""
    found = []
    if hands["deal"].isna().all():
        by_place = any(match.alignment is Alignment.PLACE_IN_PHASE for match in matches.values())
        found.append(Caveat.NO_DEALS_BY_PLACE() if by_place else Caveat.NO_DEALS())
    for pair, match in matches.items():
        if not match.found:
            kind = Caveat.OTHER_DEALS if match.other_deals else Caveat.OTHER_HANDS
            found.append(kind(pair=list(pair)))
        elif match.other_deals:
            kept = len(np.unique(match.slots[match.slots != UNMATCHED]))
            found.append(Caveat.SOME_OTHER_DEALS(pair=list(pair), count=match.other_deals, kept=kept))
        elif match.alignment is Alignment.DEAL and not within_people:
            found.append(Caveat.OTHER_ORDER(pair=list(pair)))
        if match.other_rules:
            found.append(Caveat.OTHER_RULES(pair=list(pair)))
    if matches:
        sets_of_rules = pd.Series(rule_codes(hands)).groupby(hands["group"].to_numpy()).nunique().max()
        if sets_of_rules > 1:
            found.append(Caveat.POOLED_RULES(count=sets_of_rules))
    return found


def about_missing_conditions(sample: Sample) -> list[Message]:
    """Name those who have no hand in one of the conditions that everyone was to play."""
    owners, found = sample.compared[sample.owner], []
    for group in sample.groups:
        names = sorted(set(owners) - set(owners[sample.compared["group"] == group]))
        if names:
            found.append(Caveat.LACKS_A_CONDITION(count=len(names), level=group, people=names, owner=sample.owner))
    return found


def about_missing_values(sample: Sample, measures: Mapping[str, Measure]) -> list[Message]:
    """Name those who have no value of a measure that others have. Measures that the same people lack share a caveat."""
    values, hands, owner = sample.owner_values, sample.compared, sample.owner
    lacked_by: dict[tuple[str, ...], list[Measure]] = {}
    for name, measure in measures.items():
        is_lacking = values[name].isna()
        if is_lacking.any() and not is_lacking.all():
            names = tuple(values[owner][is_lacking].unique())
            lacked_by.setdefault(names, []).append(measure)
    solvers, found = set(hands[owner][numbers(hands, "solved") != 0]), []
    for names, lacked in lacked_by.items():
        needs_solved_hands = all(measure.if_unfinished == "completed" for measure in lacked)
        kind = Caveat.NEVER_SOLVED if needs_solved_hands and solvers.isdisjoint(names) else Caveat.NO_VALUE
        labels = [measure.label.lower() for measure in lacked]
        found.append(kind(measures=_listed(labels), count=len(names), people=names, owner=owner))
    return found


def _listed(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def about_the_sample(sample: Sample) -> list[Message]:
    """What is doubtful in the user's columns, and in who is compared with whom."""
    found = [*sample.variables.caveats, *_about_little_play(sample.compared, sample.owner)]
    for name, codes in people.suspected_codes(sample.reading).items():
        for code in codes:
            found.append(Caveat.CODE_NOT_IN_BALANCE(question=Caveat.MISSING_CODE(name=name, code=code)))
    if sample.plan.compares_groups and len(sample.groups) > 3 and not sample.within_people:
        found += people.about_crossed_groups(sample)
    other_groups = sorted(set(sample.grouping.levels) - set(sample.groups))
    if other_groups:
        found.append(Caveat.OTHER_GROUPS(groups=other_groups))
    if sample.synthetic and (sample.reading.frame["source"] != "synthetic").any():
        found.append(Caveat.PARTLY_SYNTHETIC())
    if sample.plan.cluster == LINKED:
        found.append(Caveat.LINKED_PAIRS())
    return found


def _about_little_play(hands: pd.DataFrame, owner: str) -> list[Message]:
    """A mean over people gives someone who hardly played the weight of anyone else."""
    played = (
        hands.assign(unfinished=numbers(hands, "solved") == 0)
        .groupby(["group", owner], sort=False)
        .agg(hands=("hand", "size"), moves=("moves", "sum"), unfinished=("unfinished", "any"))
    )
    little = LITTLE_PLAY * played[["hands", "moves"]].groupby("group").transform("median")
    few_hands = played["hands"] < little["hands"]
    gave_up_early = played["unfinished"] & (played["moves"] < little["moves"])
    slight = played[few_hands | gave_up_early]
    if slight.empty:
        return []
    names = slight.index.get_level_values(owner).tolist()
    # We suggest a least number of hands only if that would remove nobody else.
    least = slight["hands"].max() + 1
    singles_them_out = (played["hands"] < least).sum() == len(slight)
    if singles_them_out:
        mend = option(f"--min-hands {least}")
    else:
        mend = option(f"--exclude {names[0]}") + (", and name the others likewise" if len(names) > 1 else "")
    return [Caveat.LITTLE_PLAY(count=len(names), people=names, mend=mend, owner=owner)]
