"""Who played with whom, in a log of pairs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.schema import MEMBER, PAIR
from sim.support.text_type import TEXT

MIXED = "mixed"


@dataclass
class Pairing:
    seats: pd.DataFrame  # each `pair` with each `member`; the pair itself, if the log names no people
    people: pd.DataFrame  # the columns of a file of people, by member

    @property
    def changes_partners(self) -> bool:
        return bool(self.seats[MEMBER].duplicated().any())

    @cached_property
    def linked(self) -> pd.Series:
        """By pair, a label that it shares with all pairs to which some person leads."""
        (pairs, names), people = pd.factorize(self.seats[PAIR]), pd.factorize(self.seats[MEMBER])[0]
        has_member = sparse.coo_array((np.ones(len(pairs)), (pairs, people))).tocsr()
        numbers = sparse.csgraph.connected_components(has_member @ has_member.T)[1]
        return pd.Series([f"linked-{number + 1}" for number in numbers], names, TEXT)

    def of_pairs(self, by_member: pd.Series) -> pd.Series:
        """The mean of the two members' numbers; or their label, which is `MIXED` where they differ."""
        both = by_member.reindex(self.seats[MEMBER]).set_axis(self.seats[PAIR].rename("participant"))
        if pd.api.types.is_numeric_dtype(both) and not pd.api.types.is_bool_dtype(both):
            return both.astype(float).groupby(level=0, sort=False).mean()
        by_pair = both.groupby(level=0, sort=False)
        differs = by_pair.nunique() > 1
        return by_pair.first().astype(TEXT).mask(differs, MIXED) if differs.any() else by_pair.first()

    def pairs_of(self, labels: list[str]) -> list[str]:
        """Each person's pairs. Any other label stays as it is."""
        own = self.seats.groupby(MEMBER)[PAIR].agg(list)
        return list(dict.fromkeys(pair for label in labels for pair in own.get(label, [label])))

    def lines(self, hands: pd.DataFrame) -> pd.Series:
        """For each hand, the first pair whose place its pair has taken. So a change of partners is no leaving."""
        if not self.changes_partners:
            return hands["participant"]
        spans = hands.groupby("participant", sort=False)["hand"].agg(["min", "max"]).sort_values("min", kind="stable")
        members, line_of = self.seats.groupby(PAIR)[MEMBER].agg(list), {}
        ended, latest = dict[str, int](), dict[str, str]()
        for pair, (first, last) in spans.iterrows():
            free = [latest[one] for one in members.get(pair, []) if one in latest and ended[latest[one]] < first]
            line_of[pair] = line = free[0] if free else pair
            ended[line] = last
            latest |= dict.fromkeys(members.get(pair, []), line)
        return hands["participant"].map(line_of).astype(TEXT)

    def carried_on(self, hands: pd.DataFrame) -> pd.DataFrame:
        """The hands, each under its line."""
        return hands.assign(**dict.fromkeys([PAIR, "participant"], self.lines(hands)))
