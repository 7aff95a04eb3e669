"""The audit as text and as JSON."""

import json
from typing import Any

import pandas as pd

from analysis.loading.audit import AuditData
from analysis.loading.messages import Outcome


def unfinished_lines(counts: pd.DataFrame) -> list[str]:
    lines = []
    for row in counts.itertuples():
        if pd.isna(row.unfinished):
            unfinished = "not known how many"
        else:
            unfinished = f"at least {row.unfinished:,}" if row.unknown else f"{row.unfinished:,}"
        lines.append(
            f"Group {row.group}: {row.participants:,} participants, {row.hands:,} hands, {unfinished} unfinished."
        )
    return lines


def audit_text(audit: AuditData) -> str:
    lines = []
    for file in audit.files.drop_duplicates().itertuples():
        lines.append(f"{file.file}: {file.format}")
        if file.columns:
            lines.append(f"  columns: {file.columns}")
        for row in audit.rows[audit.rows["file"] == file.file].itertuples():
            outcome = row.outcome if row.outcome == Outcome.USED.value else f"skipped: {row.outcome}"
            lines.append(f"  {row.rows:>9,} {outcome} (at {row.lines})")
    lines += ["", *unfinished_lines(audit.unfinished), *(f"Warning: {warning}" for warning in audit.warnings)]
    lines.append("No contradictions." if audit.ok else f"Contradictions: {len(audit.problems):,}.")
    return "\n".join([*lines, *audit.problem_lines()])


def audit_json(audit: AuditData) -> dict[str, Any]:
    names = ("files", "rows", "problems", "skipped_hands", "unfinished")
    tables = {name: json.loads(getattr(audit, name).to_json(orient="split", index=False)) for name in names}
    return tables | {"warnings": audit.warnings, "inputs": audit.inputs}
