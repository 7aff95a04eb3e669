"""Who played with whom, in a log of pairs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from analysis.groups import LINKED
from analysis.schema import PAIR, PLAYERS
from sim.support.text_type import TEXT

MIXED = "mixed"


@dataclass
class Pairing:
    """Both tables are empty if the log names only its pairs."""

    seats: pd.DataFrame  # each `pair` with each `participant` in it
    people: pd.DataFrame  # the columns of a file of people, by participant

    @property
    def names_people(self) -> bool:
        return not self.seats.empty

    @property
    def changes_partners(self) -> bool:
        return bool(self.seats["participant"].duplicated().any())

    @cached_property
    def linked(self) -> pd.Series:
        """By pair, a label that it shares with all pairs to which some person leads."""
        pairs, names = pd.factorize(self.seats[PAIR])
        people = pd.factorize(self.seats["participant"])[0]
        has_member = sparse.coo_array((np.ones(len(pairs)), (pairs, people))).tocsr()
        numbers = sparse.csgraph.connected_components(has_member @ has_member.T)[1]
        return pd.Series([f"linked-{number + 1}" for number in numbers], names, TEXT)

    def with_members(self, hands: pd.DataFrame, first_actions: pd.DataFrame) -> pd.DataFrame:
        """The hands, with who had each place and, if people changed partners, with each pair's set of linked pairs.

        `first_actions` has the first row of the log for each hand.
        """
        if self.names_people and "position" in first_actions:
            first = first_actions["participant"].astype(TEXT).set_axis(hands.index)
            first_place = first_actions["position"].astype(TEXT).set_axis(hands.index)
            # The other member may not have got to act, so we take them from the seats.
            members = self.seats.groupby(PAIR)["participant"].agg(["min", "max"])
            members = members.reindex(hands[PAIR]).set_axis(hands.index)
            other = members["max"].where(members["max"] != first, members["min"])
            other = other.where(other != first)
            hands = hands.assign(**{name: first.where(first_place == place, other) for place, name in PLAYERS.items()})
        if self.changes_partners:
            hands = hands.assign(**{LINKED: hands[PAIR].map(self.linked)})
        return hands

    def of_pairs(self, by_person: pd.Series) -> pd.Series:
        """The mean of the two members' numbers; or their label, which is `MIXED` where they differ."""
        both = by_person.reindex(self.seats["participant"]).set_axis(self.seats[PAIR])
        if pd.api.types.is_numeric_dtype(both) and not pd.api.types.is_bool_dtype(both):
            return both.astype(float).groupby(level=0, sort=False).mean()
        by_pair = both.groupby(level=0, sort=False)
        differs = by_pair.nunique() > 1
        return by_pair.first().astype(TEXT).mask(differs, MIXED) if differs.any() else by_pair.first()

    def pairs_of(self, labels: list[str]) -> list[str]:
        """Each person's pairs. Any other label stays as it is."""
        own = self.seats.groupby("participant")[PAIR].agg(list)
        return list(dict.fromkeys(pair for label in labels for pair in own.get(label, [label])))

    def lines(self, hands: pd.DataFrame) -> pd.Series:
        """For each hand, the first pair whose place its pair has taken. So a change of partners is no leaving."""
        if not self.changes_partners:
            return hands[PAIR]
        from scipy import sparse  # few logs need it
        from scipy.sparse.csgraph import maximum_bipartite_matching

        spans = hands.groupby(PAIR, sort=False)["hand"].agg(["min", "max"]).sort_values("min", kind="stable")
        members_of = self.seats.groupby(PAIR)["participant"].agg(list)
        pairs = spans.index
        may_follow = sparse.lil_array((len(pairs), len(pairs)), dtype=bool)  # [later pair, earlier pair]
        last_pair_of: dict[str, int] = {}
        for at, pair in enumerate(pairs):
            for person in members_of.get(pair, []):
                earlier = last_pair_of.get(person)
                if earlier is not None and spans["max"].iat[earlier] < spans["min"].iat[at]:
                    may_follow[at, earlier] = True
                last_pair_of[person] = at
        # Where partners move round a ring, a first choice could leave a pair without a place, and so invent a leaver.
        follows = maximum_bipartite_matching(may_follow.tocsr(), perm_type="column")
        line_of_pair: dict[str, str] = {}
        for pair, earlier in zip(pairs, follows):
            line_of_pair[pair] = pair if earlier < 0 else line_of_pair[pairs[earlier]]
        return hands[PAIR].map(line_of_pair).astype(TEXT)
