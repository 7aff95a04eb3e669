"""The columns that change within a hand, with one value for each action."""

import pandas as pd

from analysis.comparing.study.variables import Variables
from sim.support.errors import quoted


class ActionVariables(Variables):
    """Reads a column as labels or as numbers by the same rules as `Variables`, and keeps its values for each action."""

    def __init__(self, of_hands: Variables) -> None:
        super().__init__(of_hands.reading, {}, ())
        # The orders and the warnings that come up here belong to the study.
        self.levels, self.caveats = of_hands.levels, of_hands.caveats
        self.is_archived = of_hands.is_archived

    def column_name(self, name: str) -> str:
        """A pair's hand has no single participant, but each of its actions has one."""
        is_the_person = "participant" in (name, self.reading.renamed.get(name))
        return "participant" if is_the_person and "participant" in self.reading.frame else super().column_name(name)

    def is_ours(self, name: str) -> bool:
        return self.column_name(name) == "participant" or super().is_ours(name)

    def as_loaded(self, name: str) -> pd.Series:
        """The column's value for each row of the log. In a pair, a column of the people has that of whoever acted."""
        log = self.reading.log
        by_person = None if self.is_ours(name) else self.of_members(name)
        if by_person is not None:
            return by_person.reindex(log["participant"]).set_axis(log.index)
        return self.of_each_action(self.column_name(name))

    def _owner(self, chosen: pd.Series) -> str:
        owner = self.reading.owner
        return f"{owner} {quoted(self.reading.log[owner][chosen].iloc[0])}"
