"""What a reader must know of the compared hands before trusting a comparison."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.arrays import numbers
from analysis.comparing.measures import Measure
from analysis.comparing.messages import Caveat
from analysis.comparing.study.matching import UNMATCHED, Alignment, Matches, rule_codes
from analysis.messages import Message
from sim.support.caller import option

LITTLE_PLAY = 0.25  # of the group's median


def about_deals(hands: pd.DataFrame, matches: Matches, within_people: bool) -> list[Message]:
    found = []
    if hands["deal"].isna().all():
        by_place = any(match.alignment is Alignment.PLACE_IN_PHASE for match in matches.values())
        found.append(Caveat.NO_DEALS_BY_PLACE() if by_place else Caveat.NO_DEALS())
    for pair, match in matches.items():
        if not match.found:
            found.append((Caveat.OTHER_DEALS if match.other_deals else Caveat.OTHER_HANDS)(pair=list(pair)))
        elif match.other_deals:
            kept = len(np.unique(match.slots[match.slots != UNMATCHED]))
            found.append(Caveat.SOME_OTHER_DEALS(pair=list(pair), count=match.other_deals, kept=kept))
        elif match.alignment is Alignment.DEAL and not within_people:
            found.append(Caveat.OTHER_ORDER(pair=list(pair)))
        if match.other_rules:
            found.append(Caveat.OTHER_RULES(pair=list(pair)))
    if matches and (count := pd.Series(rule_codes(hands)).groupby(hands["group"].to_numpy()).nunique().max()) > 1:
        found.append(Caveat.POOLED_RULES(count=count))
    return found


def about_missing_conditions(hands: pd.DataFrame, groups: Sequence[str]) -> list[Message]:
    found = []
    for group in groups:
        if names := sorted(set(hands["participant"]) - set(hands["participant"][hands["group"] == group])):
            found.append(Caveat.LACKS_A_CONDITION(count=len(names), level=group, people=names))
    return found


def about_missing_values(people: pd.DataFrame, hands: pd.DataFrame, measures: Mapping[str, Measure]) -> list[Message]:
    """Name those who have no value of a measure that others have. `people` is participants.csv."""
    labels_by_absent: dict[tuple[str, ...], list[str]] = {}
    for name, measure in measures.items():
        absent = people[name].isna()
        if absent.any() and not absent.all():
            labels_by_absent.setdefault(tuple(people["participant"][absent].unique()), []).append(measure.label.lower())
    solvers, found = set(hands["participant"][numbers(hands, "solved") != 0]), []
    for names, labels in labels_by_absent.items():
        kind = Caveat.NEVER_SOLVED if solvers.isdisjoint(names) else Caveat.NO_VALUE
        found.append(kind(measures=_listed(labels), count=len(names), people=names))
    return found


def _listed(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def about_little_play(hands: pd.DataFrame) -> list[Message]:
    """A mean over people gives someone who hardly played the weight of anyone else."""
    people = (
        hands.assign(unfinished=numbers(hands, "solved") == 0)
        .groupby(["group", "participant"], sort=False)
        .agg(hands=("hand", "size"), moves=("moves", "sum"), unfinished=("unfinished", "any"))
    )
    little = LITTLE_PLAY * people[["hands", "moves"]].groupby("group").transform("median")
    slight = people[(people["hands"] < little["hands"]) | (people["unfinished"] & (people["moves"] < little["moves"]))]
    if slight.empty:
        return []
    names, least = slight.index.get_level_values("participant").tolist(), slight["hands"].max() + 1
    singled_out = (people["hands"] < least).sum() == len(slight)
    mend = f"--min-hands {least}" if singled_out else f"--exclude {names[0]}"
    return [Caveat.LITTLE_PLAY(count=len(names), people=names, mend=option(mend))]
