"""The account of a reading."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from analysis.messages import Message
from sim.support.errors import quoted


@dataclass(repr=False)
class AuditData:
    """How a log was read, and what became of every row."""

    files: pd.DataFrame  # format, and the columns taken for ours
    rows: pd.DataFrame  # by file: how many rows were used, or skipped and why
    problems: pd.DataFrame  # contradictions
    skipped_hands: pd.DataFrame
    unfinished: pd.DataFrame  # by group
    notices: list[Message]
    inputs: list[dict[str, str]]

    @property
    def ok(self) -> bool:
        return self.problems.empty

    @property
    def warnings(self) -> list[str]:
        return list(dict.fromkeys(map(str, self.notices)))

    def problem_lines(self, most: int | None = None) -> list[str]:
        return [
            f"{row.file}, {row.counted_in} {row.line}: {row.column} {quoted(row.value)}: {row.problem}. {row.mend}"
            for row in self.problems.iloc[:most].itertuples()
        ]


def count_unfinished(hands: pd.DataFrame) -> pd.DataFrame:
    """By group. Where the log cannot tell for any hand, the count is empty, not zero."""
    (group, names), solved = pd.factorize(hands["group"]), hands["solved"].to_numpy(float, na_value=np.nan)
    played, unknown, unfinished = (
        np.bincount(group[chosen], minlength=len(names)) for chosen in (slice(None), np.isnan(solved), solved == 0)
    )
    return pd.DataFrame(
        {
            "group": list(names),
            "participants": np.bincount(group[~hands["participant"].duplicated().to_numpy()], minlength=len(names)),
            "hands": played,
            "unfinished": pd.Series(unfinished, dtype="Int64").mask(unknown == played),
            "unknown": unknown,
        }
    )
