"""A log of counts in which each member of a pair has a row for each hand.

The two rows may be copies of the pair's counts, or each may hold what that member did.
"""

import pandas as pd

from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.checks import missing
from analysis.loading.checks.partners import SIDE, TOGETHER, members_in_hand, sides_of, too_many_members
from analysis.loading.messages import Contradiction, Notice, Outcome, in_a_mapping
from analysis.loading.options import Options
from analysis.schema import COUNTS, PAIR
from sim.support.caller import option
from sim.support.errors import InputError
from sim.support.text_type import TEXT

_HAND = [PAIR, "hand"]
_SLIPS = 0.1  # the share of hands in which two copies may differ by mistake
_FEWEST_TWINS, _FEWEST_HANDS, _MOST = 16, 4, 0.8


def have_twins(frame: pd.DataFrame, study_of: pd.Series | None) -> bool:
    """Whether most people have a twin in their study and group, with the same count in every hand.

    Nobody else may have the twins' ups and downs. Otherwise these come from the deals, and tell nothing.
    """
    level = frame.groupby("participant", observed=True)["moves"].transform("min")
    hashes = pd.util.hash_pandas_object(frame[["hand"]].assign(above=frame["moves"] - level), index=False)
    people = frame.assign(course=hashes, level=level).groupby("participant", observed=True)
    people = people.agg(
        course=("course", "sum"), hands=("hand", "size"), group=("group", "first"), level=("level", "min")
    )
    people["study"] = "" if study_of is None else study_of.reindex(people.index.astype(TEXT)).array
    with_this_course = people.groupby(["study", "course"], dropna=False)["hands"].transform("size")
    alike = people.groupby(["study", "course", "level", "group"], observed=True, dropna=False)["hands"].transform(
        "size"
    )
    is_twin = (with_this_course == 2) & (alike == 2) & (people["hands"] >= _FEWEST_HANDS)
    return bool(is_twin.sum() >= max(_FEWEST_TWINS, _MOST * len(people)))


def played_together(frame: pd.DataFrame, is_named_pair: bool, options: Options, ledger: Ledger) -> bool:
    """Or whether each played hands of their own. Where the counts cannot tell, we ask.

    `is_named_pair` says that the column's name means two people, as "team" or "matching group" need not.
    """
    sides = sides_of(frame)
    sides = sides.assign(moves=frame["moves"])
    members = members_in_hand(sides)
    if (members > 2).any():
        if (members > 2).mean() > 0.5 and not _are_several_pairs(sides, is_named_pair):
            return False
        raise too_many_members(frame, ledger)

    moves = sides.groupby(_HAND, observed=True)["moves"]
    in_twos = moves.size() == 2
    if not in_twos.any():  # each hand was recorded for one member, and perhaps not always for the same one
        return bool((sides.groupby([PAIR, "group"], observed=True)["participant"].nunique() == 2).any())
    differs = (moves.nunique() > 1)[in_twos]
    if options.counts_of == "member" or differs.mean() <= _SLIPS:
        return True
    if (members == 2).sum() <= in_twos.sum():  # mostly, the two are in different groups, as in a matched design
        return False
    first = sides[(moves.transform("nunique") > 1) & sides.duplicated(_HAND)].iloc[0]
    raise InputError(
        f"{ledger.where(first[ROW])}: people are in twos, but the two have different counts of moves in "
        f"{differs.sum():,} of their {len(differs):,} hands. Did they play together?\n"
        "If they did, and each row counts only that member's moves, we can add the two counts and compare pairs: "
        f"{in_a_mapping('counts_of', 'member')}.\n"
        f"If each person played alone, use {option('--column pair=')}."
    )


def _are_several_pairs(sides: pd.DataFrame, is_named_pair: bool) -> bool:
    """Of labels that more than two people have. They might also be larger teams, or describe a hand."""
    come_in_twos = sides.groupby([*TOGETHER, "moves"], observed=True).size() % 2 == 0
    keep_their_label = sides.groupby("participant", observed=True)[PAIR].nunique() == 1
    return bool(come_in_twos.mean() > _MOST or (is_named_pair and keep_their_label.mean() > _MOST))


def one_row_for_each_hand(frame: pd.DataFrame, options: Options, ledger: Ledger) -> pd.DataFrame:
    """The first member's row of each hand, with the pair's counts."""
    is_second = frame.duplicated(_HAND) & ~frame.duplicated([PAIR, *SIDE]) & frame[_HAND].notna().all(axis=1)
    hand = frame.groupby(_HAND, observed=True, dropna=False).ngroup()
    own = [name for name in COUNTS if name in frame and _is_members_own(frame[name], hand, options)]
    if own:
        missing.find_codes(frame, options, ledger)  # a sum would hide 999
        ledger.notice(Notice.COUNTS_ADDED(names=own))
    frame = frame.copy()
    for name in [name for name in COUNTS if name in frame]:
        counts = frame[name].groupby(hand)
        if name in own:
            frame[name] = counts.transform("sum").where(counts.transform("count") == 2)
        else:
            ledger.problem(frame, (counts.transform("nunique") > 1).to_numpy(), name, Contradiction.COPIES_DIFFER())
            frame[name] = frame[name].fillna(counts.transform("first"))
    if "moves" in own:
        ledger.problem(frame, frame["moves"].isna().to_numpy(), PAIR, Contradiction.ONE_MEMBERS_COUNT())
        if "rt_ms" in frame and frame["rt_ms"].groupby(hand).nunique().max() > 1:  # one member's is not the pair's
            del frame["rt_ms"]
    if "solved" in frame:  # it may be marked only for the member who made the last move
        frame["solved"] = frame["solved"].groupby(hand).transform("max")
    ledger.skip(frame[ROW][is_second], Outcome.ADDED_TO_PARTNER if own else Outcome.PARTNERS_COPY)
    return frame[~is_second].reset_index(drop=True)


def _is_members_own(counts: pd.Series, hand: pd.Series, options: Options) -> bool:
    """Beside the pair's moves, a log may have each member's own passes or violations."""
    if counts.name == "moves":
        return options.counts_of == "member"
    by_hand = counts.groupby(hand)
    telling = (by_hand.count() == 2) & (by_hand.max() > 0)
    differs = (by_hand.nunique() > 1)[telling]
    return bool(differs.sum() > max(1, _SLIPS * len(differs)) or (options.counts_of == "member" and differs.any()))
