"""The audit as text and as JSON."""

import json
from typing import Any

import pandas as pd

from analysis.loading.audit.account import FEW_SHOWN, AuditData
from analysis.loading.messages import Outcome
from sim.support.errors import counted, first_few

MOST_FILES = 40


def unfinished_lines(counts: pd.DataFrame, owner: str) -> list[str]:
    """A sentence for each group. `owner` is what `counts` counts: "participant" or "pair"."""
    lines = []
    for row in counts.itertuples():
        if pd.isna(row.unfinished):
            unfinished = "not known how many"
        else:
            unfinished = f"at least {row.unfinished:,}" if row.unknown else f"{row.unfinished:,}"
        lines.append(
            f"Group {row.group}: {counted(row.participants, owner)}, {counted(row.hands, 'hand')}, "
            f"{unfinished} unfinished."
        )
    return lines


def files_table(audit: AuditData) -> pd.DataFrame:
    """The files, with many that were read alike as one row."""
    rows = []
    for (format, columns), alike in audit.files.drop_duplicates().groupby(["format", "columns"], sort=False):
        names = alike["file"].tolist()
        if len(names) > FEW_SHOWN:
            rows.append((f"{len(names):,} files ({first_few(names, 2)})", format, columns, names))
        else:
            rows += [(name, format, columns, [name]) for name in names]
    return pd.DataFrame(rows, columns=["file", "format", "columns", "names"])


def rows_table(audit: AuditData) -> pd.DataFrame:
    """What became of the rows of each entry of `files_table`."""
    entry_of = {name: entry.file for entry in files_table(audit).itertuples() for name in entry.names}
    rows = []
    for (entry, outcome), alike in audit.rows.groupby([audit.rows["file"].map(entry_of), "outcome"], sort=False):
        lines = ", ".join(alike["lines"].head(FEW_SHOWN)) + (", …" if len(alike) > FEW_SHOWN else "")
        is_one_file = alike["file"].iloc[0] == entry
        rows.append(
            (
                entry,
                outcome,
                alike["rows"].sum(),
                f"at {lines}" if is_one_file else f"in {alike['file'].nunique():,} of them",
            )
        )
    return pd.DataFrame(rows, columns=["file", "outcome", "rows", "where"])


def audit_text(audit: AuditData) -> str:
    lines, rows = [], rows_table(audit)
    files = files_table(audit)
    for file in files.head(MOST_FILES).itertuples():
        lines.append(f"{file.file}: {file.format}")
        if file.columns:
            lines.append(f"  columns: {file.columns}")
        for row in rows[rows["file"] == file.file].itertuples():
            outcome = row.outcome if row.outcome == Outcome.USED.value else f"skipped: {row.outcome}"
            lines.append(f"  {row.rows:>9,} {outcome} ({row.where})")
        rows = rows[rows["file"] != file.file]  # a file with several headers has several entries
    if len(files) > MOST_FILES:
        lines.append(f"… and {len(files) - MOST_FILES:,} more.")
    lines += ["", *unfinished_lines(audit.unfinished.head(MOST_FILES), audit.owner)]
    lines += [f"Warning: {warning}" for warning in audit.warnings]
    lines.append("No contradictions." if audit.ok else f"Contradictions: {len(audit.problems):,}.")
    return "\n".join([*lines, *audit.problem_lines()])


def audit_json(audit: AuditData) -> dict[str, Any]:
    names = ("files", "rows", "problems", "skipped_hands", "unfinished")
    tables = {name: json.loads(getattr(audit, name).to_json(orient="split", index=False)) for name in names}
    return tables | {"warnings": audit.warnings, "inputs": audit.inputs}
