"""Find the hands on which two groups can be compared: the same deals, or deals drawn alike."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.stats.basics.samples import Samples
from analysis.stats.two_groups.likeness import same_items_p
from analysis.stats.two_groups.means import welch_p
from sim.support.columns import RULE_PREFIX

UNMATCHED = -1
FEWEST_SHARED = 3  # where other hands had different deals, fewer shared ones may be a coincidence
UNLIKE_BELOW = 2e-4  # so that deals which were drawn alike are hardly ever refused


class Alignment(Enum):
    """What makes one unit's hand correspond to another's."""

    NUMBER = auto()
    PLACE_IN_PHASE = auto()  # after earlier phases of different lengths
    DEAL = auto()  # the same deals in another order


@dataclass
class Match:
    """How two groups' hands correspond. Hands with the same slot are compared with each other."""

    slots: np.ndarray  # for each hand; UNMATCHED for other groups' hands and for those without a counterpart
    alignment: Alignment
    other_deals: int  # slots that were given up because the groups' deals differ
    even: bool  # apart from those, every unit played every slot
    other_rules: bool = False  # in some matched hands, one group had rules that the other had not

    @property
    def found(self) -> bool:
        return bool((self.slots != UNMATCHED).any())


Matches = dict[tuple[str, str], Match]


def hand_numbers(hands: pd.DataFrame, unit: str) -> np.ndarray:
    """The log's hand numbers; or each unit's own count, where the numbers run on from one unit to the next."""
    if hands.groupby("hand")[unit].nunique().max() > 1:
        return hands["hand"].to_numpy()
    return hands.groupby(unit, observed=True)["hand"].rank("dense").to_numpy(int)


def match_hands(
    hands: pd.DataFrame,
    unit: str,
    groups: Sequence[str],
    deal_traits: np.ndarray,
    by_number_only: bool = False,
    clusters: pd.Series | None = None,
) -> Matches:
    """A match for each two `groups`. `deal_traits` has a row for each hand, with what makes its deal hard or easy.

    The units of one of the `clusters` may have been dealt together.
    """
    played = pd.DataFrame(
        {
            "unit": pd.factorize(hands[unit])[0],
            "owner": pd.factorize(hands[unit] if clusters is None else clusters.reindex(hands[unit]))[0],
            "number": hand_numbers(hands, unit),
            "phase": pd.factorize(hands["phase"])[0] + 1,
            "deal": _deal_codes(hands, unit),
            "rules": rule_codes(hands),
        }
    )
    group, matches = pd.Index(groups).get_indexer(hands["group"]), {}
    for first, second in combinations(range(len(groups)), 2):
        rows = np.flatnonzero((group == first) | (group == second))
        pair = played.iloc[rows].assign(first=group[rows] == first).reset_index(drop=True)
        in_both = unit != "table" and pair["unit"][pair["first"]].isin(pair["unit"][~pair["first"]]).any()
        if in_both:
            match = _match_conditions(pair, deal_traits[rows], by_number_only)
        else:
            match = _match_pair(pair, deal_traits[rows], by_number_only)
        slots = np.full(len(hands), UNMATCHED)
        slots[rows] = match.slots
        matches[groups[first], groups[second]] = replace(match, slots=slots, other_rules=_other_rules(pair, match))
    return matches


def rule_codes(hands: pd.DataFrame) -> np.ndarray:
    """A number for each set of rules."""
    columns = [name for name in hands if str(name).startswith(RULE_PREFIX)]
    if not columns:
        return np.zeros(len(hands), int)
    return hands.groupby(columns, observed=True, dropna=False).ngroup().to_numpy()


def _other_rules(pair: pd.DataFrame, match: Match) -> bool:
    """With counterbalanced phases, both groups have each set of rules, though a lone late hand may not show it."""
    if pair["rules"].nunique() < 2:
        return False
    matched = pair.assign(slot=match.slots)[match.slots != UNMATCHED]
    sides = matched.groupby(["slot", "rules"])["first"].transform("nunique")
    apart = sides.groupby(matched["slot"]).transform("max") == 1
    people = matched.groupby(["slot", "first"])["unit"].transform("nunique")
    is_telling = people.groupby(matched["slot"]).transform("min") >= min(FEWEST_SHARED, people.max())
    return bool(apart.mean() >= 0.5 or (apart & is_telling).any())


def _deal_codes(hands: pd.DataFrame, unit: str) -> np.ndarray:
    """A number for each deal, and -1 for none. Two players of one table and group have their two deals as one."""
    codes = pd.Series(pd.factorize(hands["deal"])[0], hands.index)
    if unit != "table":
        return codes.to_numpy()
    together = codes.groupby([hands[unit], hands["group"], hands["hand"]], observed=True)
    return (together.transform("min") * len(hands) + together.transform("max")).to_numpy()


def _match_pair(pair: pd.DataFrame, traits: np.ndarray, by_number_only: bool) -> Match:
    """Match two groups of different people: by the hand's number, or else by its place in the phase, or by its deal."""
    by_number = _matched(pair, pair["number"].to_numpy(), traits, Alignment.NUMBER)
    has_deals = (pair["deal"] >= 0).all()
    if (by_number.even and not by_number.other_deals) or by_number_only or not (has_deals or pair["phase"].all()):
        return by_number

    # The groups may have begun a phase at different hand numbers.
    in_phase = pair["number"] - pair.groupby(["first", "phase"])["number"].transform("min")
    place = in_phase.groupby([pair["phase"], in_phase]).ngroup()
    by_place = _matched(pair, place.to_numpy(), traits, Alignment.PLACE_IN_PHASE)
    kept = by_place.slots != UNMATCHED
    no_number_shared = not by_number.found and not by_number.other_deals
    matches_more = kept.sum() > np.count_nonzero(by_number.slots != UNMATCHED)
    if matches_more and (no_number_shared or (pair["deal"][kept].groupby(by_place.slots[kept]).nunique() == 1).all()):
        return by_place

    # They may have played the same deals in another order.
    if by_number.other_deals and has_deals:
        return _by_deal(pair) or by_number
    return by_number


def _match_conditions(pair: pd.DataFrame, traits: np.ndarray, by_number_only: bool) -> Match:
    """Within people. If the order was varied, each hand was played in both conditions; if not, the deals must agree."""
    by_number = _matched(pair, pair["number"].to_numpy(), traits, Alignment.NUMBER)
    if (by_number.slots != UNMATCHED).mean() >= 0.5 or by_number_only or (pair["deal"] < 0).any():
        return by_number
    place = pair.groupby(["unit", "first"]).cumcount().to_numpy()
    by_place = _matched(pair.assign(phase=0), place, traits, Alignment.PLACE_IN_PHASE)
    if not by_place.other_deals:
        return by_place
    return _by_deal(pair) or (by_number if by_number.found else by_place)


def _by_deal(pair: pd.DataFrame) -> Match | None:
    """Match the units that played every deal, if both groups have some. Others stopped at different deals."""
    repeat = pair.groupby(["unit", "first", "deal"]).cumcount()
    slots = pair.groupby(["deal", repeat]).ngroup()
    complete = (slots.groupby([pair["unit"], pair["first"]]).transform("size") == slots.nunique()).to_numpy()
    if pair["first"][complete].nunique() < 2:
        return None
    return Match(np.where(complete, slots, UNMATCHED), Alignment.DEAL, 0, bool(complete.all()))


def _matched(pair: pd.DataFrame, slots: np.ndarray, traits: np.ndarray, alignment: Alignment) -> Match:
    """Keep those of the proposed `slots` that both groups played, on like deals."""
    slots, first = np.unique(slots, return_inverse=True)[1], pair["first"].to_numpy()
    shared = np.intersect1d(slots[first], slots[~first])
    unlike = _unlike_slots(pair.assign(slot=slots), shared, traits)
    usable = np.setdiff1d(shared, unlike)
    if len(unlike) and len(usable) < FEWEST_SHARED:
        unlike, usable = shared, shared[:0]
    kept = np.isin(slots, usable)
    # The match is even if every unit played every usable slot, and no hand lacks a counterpart in the other group.
    members = pair["unit"].to_numpy() * 2 + first
    cells = len(np.unique((members * (slots.max() + 1) + slots)[kept]))
    even = bool((kept | np.isin(slots, unlike)).all()) and cells == len(np.unique(members)) * len(usable)
    return Match(np.where(kept, slots, UNMATCHED), alignment, len(unlike), even)


def _unlike_slots(pair: pd.DataFrame, shared: np.ndarray, traits: np.ndarray) -> np.ndarray:
    """Of the `shared` slots, those in which the groups got neither the same deal nor deals drawn alike."""
    dealt = pair[pair["slot"].isin(shared) & (pair["deal"] >= 0)]
    is_varied = dealt.groupby("slot")["deal"].transform("nunique") > 1
    if not is_varied.any():
        return shared[:0]
    dealt, unlike = dealt[is_varied], []
    for _, phase in dealt.groupby(dealt.groupby("slot")["phase"].transform("first")):
        by_slot = phase.groupby(["slot", "first"])[["deal", "owner"]].nunique().groupby("slot").max()
        listed = (by_slot["deal"] == 1) & (by_slot["owner"] > 1)  # each group had a deal of its own
        varied = phase[~phase["slot"].isin(by_slot.index[listed])]
        if listed.mean() >= 0.5 or not _drawn_alike(varied, traits[varied.index]):
            unlike.append(by_slot.index.to_numpy())
        else:
            unlike.append(by_slot.index[listed].to_numpy())
    return np.concatenate(unlike)


def _drawn_alike(dealt: pd.DataFrame, traits: np.ndarray) -> bool:
    """Whether the two groups' deals could have been drawn from one pool."""
    first, slot = dealt["first"].to_numpy(), dealt["slot"].to_numpy()
    if first.all() or not first.any():
        return True
    members = dealt["owner"].to_numpy() * 2 + first
    if same_items_p(dealt["deal"].to_numpy(), slot, members, first) < UNLIKE_BELOW:
        return False
    # Small groups have too few relabellings for that p, but their hands may still show different pools.
    units = dealt.groupby("first")["owner"].nunique()
    if units.min() < 2:
        return True
    for trait in traits.T:
        by_hand = Samples(trait[first], trait[~first])
        means = pd.Series(trait).groupby([first, members]).mean()
        by_unit = Samples(means[True].to_numpy(), means[False].to_numpy())
        # Hands are not independent where several units share a list, so the units must agree.
        if welch_p(by_hand) < UNLIKE_BELOW / traits.shape[1] and welch_p(by_unit) < 0.01:
            return False
    return True


def largest_complete_block(slots: np.ndarray, units: np.ndarray, in_first: np.ndarray) -> np.ndarray:
    """The hands of some slots, and of only those units that played them all: as many as can be had.

    This is for a measure such as a slope, which changes its meaning when hands are missing.
    """
    matched = slots != UNMATCHED
    played = np.zeros((units.max() + 1, slots.max() + 1), bool)
    played[units[matched], slots[matched]] = True
    first_units = np.isin(np.arange(len(played)), units[in_first])
    order = np.argsort(-played.sum(axis=0), kind="stable")
    complete = np.logical_and.accumulate(played[:, order], axis=1)  # [unit, the most played slots up to here]
    n_a, n_b = complete[first_units].sum(axis=0), complete[~first_units].sum(axis=0)
    information = np.arange(1, len(order) + 1) * n_a * n_b / np.maximum(n_a + n_b, 1)
    best = int(information.argmax())
    return matched & complete[units, best] & np.isin(slots, order[: best + 1])
