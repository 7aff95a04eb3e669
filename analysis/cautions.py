"""What a reader must know of the compared hands before trusting a comparison."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from analysis.matching import UNMATCHED, Alignment, Matches
from analysis.measures import Measure, numbers
from analysis.verdicts import DIFFERS
from sim.errors import first_few

LITTLE_PLAY = 0.25  # of the group's median


def deal_warnings(hands: pd.DataFrame, matches: Matches) -> list[str]:
    found = []
    if hands["deal"].isna().all():
        found.append("The log has no deals, so each hand number is taken to be the same deal for everyone.")
    for (first, second), match in matches.items():
        both, kept = f"Groups {first} and {second}", len(np.unique(match.slots[match.slots != UNMATCHED]))
        if match.other_deals and not match.found:
            found.append(
                f"{both} played different deals in the compared hands, so they are described and get no verdict. "
                "Compare a phase whose deals they share."
            )
        elif match.other_deals:
            found.append(
                f"{both} played different deals in {match.other_deals} of the compared hands. "
                f"Their verdicts rest on the other {kept}; the plain tests do not."
            )
        elif not match.found:
            found.append(f"{both} have no hand number in common, so they are described and get no verdict.")
        elif match.alignment is Alignment.DEAL:
            found.append(f"{both} played the same deals in different orders. A difference may come from the order.")
    return found


def leaving_warnings(attrition: pd.DataFrame, uneven: bool, completion_differs: bool) -> list[str]:
    found = []
    if (attrition["verdict"] == DIFFERS).any():
        counts = ", ".join(f"{row.stopped} of {row.started} in {row.group}" for row in attrition.itertuples())
        found.append(f"The groups differ in how many stopped early ({counts}), so those who stayed may differ too.")
    if completion_differs:
        found.append(
            "The groups differ in their share of unfinished hands, and a mean over solved hands flatters the group "
            "that gave up more. Read it beside `completion`."
        )
    if uneven or completion_differs:
        found.append(
            f"Not everyone {'played' if uneven else 'solved'} the same hands, so the verdicts compare the groups hand "
            "by hand (the test `same_hands`), and the plain tests stand beside them. This cannot allow for leaving "
            "that depends on how someone would have played."
        )
    return found


def missing_value_warnings(people: pd.DataFrame, hands: pd.DataFrame, measures: Mapping[str, Measure]) -> list[str]:
    """Name those who have no value of a measure that others have. `people` is participants.csv."""
    labels_by_absent: dict[tuple[str, ...], list[str]] = {}
    for name, measure in measures.items():
        absent = people[name].isna()
        if absent.any() and not absent.all():
            labels_by_absent.setdefault(tuple(people["participant"][absent]), []).append(measure.label.lower())
    solvers, found = set(hands["participant"][numbers(hands, "solved") != 0]), []
    for names, labels in labels_by_absent.items():
        cause = "who solved no hand" if solvers.isdisjoint(names) else "who have no hand that counts for it"
        found.append(
            f"The comparison of {_listed(labels)} leaves out {len(names):,} of the participants, {cause}: "
            f"{first_few(names)}."
        )
    return found


def _listed(items: Sequence[str]) -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def little_play_warnings(hands: pd.DataFrame) -> list[str]:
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
    if (people["hands"] < least).sum() == len(slight):
        mend = f"--min-hands {least} (in Python, exclude={{'min_hands': {least}}})"
    else:
        mend = f"--exclude {names[0]} (in Python, exclude={{'participants': [{names[0]!r}]}})"
    return [
        f"{len(names):,} of the participants played under a quarter as much as is usual in their group, yet weigh as "
        f"much as anyone in the plain means and tests: {first_few(names)}. To leave them out, use {mend}."
    ]
