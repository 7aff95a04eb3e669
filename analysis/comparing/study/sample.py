"""A log, a plan and the hands that they select, with the values of the measures over those hands.

Three words recur. A *participant* is one person. The *owner* of a hand is the participant or, where two people played
it together, their pair. The *unit* is what the tests count: the owner, the table, or a cluster such as the sitting.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from analysis.comparing.measures import Units
from analysis.comparing.study.game import Game
from analysis.comparing.study.grouping import Grouping
from analysis.comparing.study.mixing import studies_of
from analysis.comparing.study.plan import Plan
from analysis.comparing.study.selection import Selection, changes_within_owners
from analysis.comparing.study.variables import Variables
from analysis.groups import plural, singular
from analysis.loading.reading import Reading
from analysis.schema import STUDY


@dataclass(repr=False, eq=False)
class Sample:
    """What was observed. `Study` builds on it."""

    reading: Reading
    game: Game
    plan: Plan  # with its defaults filled in
    variables: Variables
    grouping: Grouping
    selection: Selection

    # Who is counted.

    @property
    def owner(self) -> str:
        """The column that says whose each hand is: "participant" or "pair". It is also the word for them."""
        return self.reading.owner

    @property
    def unit(self) -> str:
        """The column whose values the tests count."""
        return self.game.unit if self.clusters is None else str(self.clusters.name)

    @property
    def unit_in_words(self) -> str:
        """One of what the tests count, such as "participant", "sitting" or "set of linked pairs"."""
        return singular(self.unit)

    @property
    def units_in_words(self) -> str:
        """The plural of `unit_in_words`."""
        return plural(self.unit)

    @property
    def clusters(self) -> pd.Series | None:
        """The cluster of each participant, pair or table, if the tests count clusters."""
        return self.grouping.clusters

    @property
    def groups(self) -> list[str]:
        return self.selection.groups

    @cached_property
    def within_people(self) -> bool:
        """Whether the groups are conditions that the same people played in turn."""
        return changes_within_owners(self.compared, self.owner)

    @property
    def synthetic(self) -> bool:
        return self.reading.synthetic

    # The hands.

    @property
    def hands(self) -> pd.DataFrame:
        """The hands of every phase, before any exclusion."""
        return self.grouping.hands

    @cached_property
    def detailed_hands(self) -> pd.DataFrame:
        """The `hands`, with the further columns that the game's own questions use."""
        if self.game.details is None:
            return self.hands
        more = self.game.details(self.reading)
        return self.hands.drop(columns=more.columns, errors="ignore").join(more)

    @property
    def phase(self) -> str | None:
        return self.selection.phase

    @cached_property
    def compared(self) -> pd.DataFrame:
        """The hands of the compared phase that no rule excludes."""
        return self.hands[self.selection.compared]

    @property
    def flow(self) -> pd.DataFrame:
        """What is left of each group at each step of the selection."""
        return self.selection.flow

    @property
    def training(self) -> pd.Series:
        """For each hand, what its owner was trained on."""
        return self.variables.training

    @cached_property
    def studies(self) -> pd.Series | None:
        """For each hand, its study, where the log joins several and the plan does not name them."""
        return None if STUDY in self.plan.columns else studies_of(self.variables)

    # The values of the measures.

    @cached_property
    def by_unit(self) -> Units:
        """The compared hands, gathered by participant, pair or table, and by group."""
        return Units(self.compared, [self.game.unit, "group"])

    @cached_property
    def unit_values(self) -> pd.DataFrame:
        return self._measured(self.by_unit)

    @cached_property
    def units(self) -> pd.DataFrame:
        """The values that were observed: for each group's participants, pairs, tables or clusters."""
        return self.by_cluster(self.unit_values)

    def by_cluster(self, values: pd.DataFrame, along: Sequence[str] = ()) -> pd.DataFrame:
        """From a row for each unit and group to their means in each cluster, if there are clusters."""
        if self.clusters is None:
            return values
        keys = [self.unit, "group", *along]
        values = values.assign(**{self.unit: self.clusters.reindex(values[self.game.unit]).to_numpy()})
        summaries = {}
        for name in values.select_dtypes("number"):
            if name not in keys:
                summaries[name] = "sum" if name == "hands" else "mean"
        return values.groupby(keys, sort=False).agg(summaries).reset_index()

    @cached_property
    def owner_values(self) -> pd.DataFrame:
        """Each owner's measures over the compared hands. An owner who played in several groups has a row for each."""
        keys = list(dict.fromkeys([self.owner, "group", self.game.unit]))
        return self._measured(Units(self.compared, keys))

    def _measured(self, units: Units) -> pd.DataFrame:
        completion_first = sorted(self.game.measures.items(), key=lambda item: item[0] != "completion")
        return units.table(completion_first)
