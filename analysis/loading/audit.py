"""The account of a reading, as users see it."""

import json
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from sim.errors import quoted

PROBLEM_COLUMNS = ["file", "line", "column", "value", "problem", "mend"]


@dataclass(repr=False)
class Audit:
    """How a log was read, and what became of every row."""

    files: pd.DataFrame  # format, and the columns taken for ours
    rows: pd.DataFrame  # by file: how many rows were used, or skipped and why
    problems: pd.DataFrame  # contradictions
    skipped_hands: pd.DataFrame
    unfinished: pd.DataFrame  # by group
    warnings: list[str]
    inputs: list[dict[str, str]]

    @property
    def ok(self) -> bool:
        return self.problems.empty

    def problem_lines(self, most: int | None = None) -> list[str]:
        return [
            f"{row.file}, {row.counted_in} {row.line}: {row.column} {quoted(row.value)}: {row.problem}. {row.mend}"
            for row in self.problems.iloc[:most].itertuples()
        ]

    def to_dict(self) -> dict[str, Any]:
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        return {
            name: json.loads(part.to_json(orient="split", index=False)) if isinstance(part, pd.DataFrame) else part
            for name, part in parts.items()
        }

    def __repr__(self) -> str:
        lines = []
        for file in self.files.drop_duplicates().itertuples():
            lines += [f"{file.file}: {file.format}"] + ([f"  columns: {file.columns}"] if file.columns else [])
            for row in self.rows[self.rows["file"] == file.file].itertuples():
                outcome = row.outcome if row.outcome == "used" else f"skipped: {row.outcome}"
                lines.append(f"  {row.rows:>9,} {outcome} (at {row.lines})")
        lines += ["", *unfinished_lines(self.unfinished)]
        lines += [f"Warning: {warning}" for warning in self.warnings]
        count = len(self.problems)
        lines += [f"Contradictions: {count:,}." if count else "No contradictions.", *self.problem_lines()]
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        from analysis.report.html import fragment

        return fragment("audit", audit=self)


def count_unfinished(hands: pd.DataFrame) -> pd.DataFrame:
    """By group. Where the log cannot tell for any hand, the count is empty, not zero."""
    (group, names), solved = pd.factorize(hands["group"]), hands["solved"].to_numpy(float, na_value=np.nan)
    played, unknown, unfinished = (
        np.bincount(group[own], minlength=len(names)) for own in (slice(None), np.isnan(solved), solved == 0)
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


def unfinished_lines(counts: pd.DataFrame) -> list[str]:
    return [
        f"Group {row.group}: {row.participants:,} participants, {row.hands:,} hands, "
        + (
            "not known how many"
            if pd.isna(row.unfinished)
            else f"{'at least ' if row.unknown else ''}{int(row.unfinished):,}"
        )
        + " unfinished."
        for row in counts.itertuples()
    ]
