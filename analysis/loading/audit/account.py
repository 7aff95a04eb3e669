"""The account of a reading."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from analysis.arrays import run_starts
from analysis.loading.messages import Contradiction, Notice
from analysis.messages import Kind, Message
from analysis.scoring.messages import RuleFault
from sim.support.errors import counted, quoted

FEW_SHOWN = 4
_UNSKIPPABLE: list[Kind] = [Contradiction.MISSING_CODE, Contradiction.SPLIT_PERSON, Contradiction.BLANK_OUTCOME]
_UNSKIPPABLE += [Contradiction.LABELLED_CODE, Contradiction.UNCALCULATED]
_UNSKIPPABLE += [Contradiction.CLOCK_FROM_DEAL, Contradiction.CLOCK_FROM_START]
_UNSKIPPABLE += [RuleFault.OTHER_FIRST, RuleFault.OTHER_SWAP, RuleFault.MIXED_RULES]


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
    shared_names: dict[str, str]  # of the inputs, in what is made to be shared
    owner: str  # "participant" or "pair": what `unfinished` counts, and the first column of `skipped_hands`

    @property
    def ok(self) -> bool:
        return self.problems.empty

    @property
    def unskippable(self) -> pd.DataFrame:
        """The contradictions that put the whole reading in doubt, and not some hands."""
        return self.problems[self.problems["cause"].isin([kind.name.lower() for kind in _UNSKIPPABLE])]

    def shared(self) -> "AuditData":
        """Without folders, without participants' labels, and without the values of cells."""
        names = self.shared_names
        pattern = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))))

        def renamed(text: str) -> str:
            return pattern.sub(lambda found: names[found[0]], text) if names else text

        files, rows, problems = (t.assign(file=t["file"].map(renamed)) for t in (self.files, self.rows, self.problems))
        words = problems["cause"].str.replace("_", " ")
        return replace(
            self,
            files=files,
            rows=rows,
            problems=problems.assign(value=None, problem=words, mend=""),
            notices=[Notice.REWORDED(text=renamed(text)) for text in self._first_warnings(shared=True)],
            inputs=[entry | {"file": renamed(entry["file"])} for entry in self.inputs],
            shared_names={},
        )

    @property
    def all_warnings(self) -> pd.DataFrame:
        """Every warning, with its cause."""
        rows = dict.fromkeys((notice.kind.name.lower(), str(notice)) for notice in self.notices)
        return pd.DataFrame(list(rows), columns=["cause", "warning"])

    @property
    def warnings(self) -> list[str]:
        """The first few warnings of each cause, with a count of the others."""
        return self._first_warnings(shared=False)

    def _first_warnings(self, shared: bool) -> list[str]:
        by_kind: dict[Kind, dict[str, str]] = {}
        for notice in self.notices:
            by_kind.setdefault(notice.kind, {})[str(notice)] = notice.shared if shared else str(notice)
        found = []
        for kind, texts in by_kind.items():
            most = len(texts) if kind in (Notice.WHEN_LOADED, Notice.REWORDED) else FEW_SHOWN
            found += list(texts.values())[:most]
            if len(texts) > most:
                found[-1] += f" There are {len(texts) - most:,} more warnings like this."
        return found

    def problem_lines(self) -> list[str]:
        """For each cause, its first row in full, and then a count of the others with the first few."""
        lines = []
        problems = pd.concat([self.unskippable, self.problems.drop(self.unskippable.index)])
        for _, rows in problems.groupby(["cause", "column"], sort=False):
            first, *more = rows.head(1 + FEW_SHOWN).itertuples()
            place = f"{first.file}, {first.counted_in} {first.line}"
            if pd.isna(first.value):  # in what is shared
                lines.append(f"{place}: {first.column}: {first.problem} ({counted(len(rows), 'row')} in all).")
                continue
            lines.append(f"{place}: {first.column} {quoted(first.value)}: {first.problem}. {first.mend}")
            if more:
                places = [_briefly(row, first) for row in more] + (["…"] if len(rows) > 1 + FEW_SHOWN else [])
                lines.append(f"  Likewise in {counted(len(rows) - 1, 'more row')}: {'; '.join(places)}")
                if (values := rows["value"].unique()).size > 1 and len(rows) > 1 + FEW_SHOWN:
                    lines.append(
                        f"  The values: {', '.join(map(quoted, values[:10]))}{', …' if len(values) > 10 else ''}"
                    )
        return lines


def _briefly(row: Any, first: Any) -> str:
    """What a further row of a cause adds to the first."""
    file = "" if row.file == first.file else f"{row.file}, "
    problem = "" if row.problem == first.problem else f" ({row.problem})"
    return f"{file}{row.counted_in} {row.line} {quoted(row.value)}{problem}"


def count_unfinished(hands: pd.DataFrame, owner: str) -> pd.DataFrame:
    """By group. Where the log cannot tell for any hand, the count is empty, not zero."""
    (group, names), solved = pd.factorize(hands["group"]), hands["solved"].to_numpy(float, na_value=np.nan)
    played, unknown, unfinished = (
        np.bincount(group[chosen], minlength=len(names)) for chosen in (slice(None), np.isnan(solved), solved == 0)
    )
    people = pd.Categorical(hands[owner]).codes
    changes = run_starts(people, group)
    members = pd.unique(people[changes].astype(np.int64) * len(names) + group[changes])
    return pd.DataFrame(
        {
            "group": list(names),
            "participants": np.bincount(members % max(len(names), 1), minlength=len(names)),
            "hands": played,
            "unfinished": pd.Series(unfinished, dtype="Int64").mask(unknown == played),
            "unknown": unknown,
        }
    )
