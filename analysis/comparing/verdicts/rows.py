"""Make the rows of tests.csv agree with the verdicts."""

from collections.abc import Sequence

import pandas as pd

from analysis.comparing.labels import NOT_COMPARABLE, PRIMARY
from analysis.comparing.messages import Reason
from analysis.stats.basics.notes import Note
from analysis.stats.basics.rows import Row, add_note

_WITHOUT_VALUES = (str(Reason.NOT_IN_LOG), str(Reason.NO_VALUES))


def with_verdicts(rows: Sequence[Row], verdicts: pd.DataFrame) -> list[Row]:
    """Copy the rows, and add to each what its verdict says.

    If the verdict is withheld, the row gives the reason, under ``withheld`` and in a note. The row on which a primary
    verdict rests gets that verdict's p as its ``p_holm``.
    """
    by_pair = {}
    for verdict in verdicts.dropna(subset="group_b").itertuples():
        key = verdict.measure, verdict.group_a, verdict.group_b
        by_pair[key] = verdict
    withheld = {key: verdict.reason for key, verdict in by_pair.items() if verdict.verdict == NOT_COMPARABLE}

    found = []
    for original in rows:
        row = dict(original)
        key = row["measure"], row.get("group_a"), row.get("group_b")
        verdict = by_pair.get(key)
        reason = withheld.get(key) if "group_a" in row else _reason_over_all_groups(row["measure"], withheld)
        if reason:
            row["withheld"] = reason
            add_note(row, reason if reason in _WITHOUT_VALUES else Note.NO_VERDICT(reason=reason))
        elif verdict and verdict.question == PRIMARY and verdict.test == row["test"]:
            row["p_holm"] = verdict.p_difference
        found.append(row)
    return found


def _reason_over_all_groups(measure: str, withheld: dict[tuple[str, str, str], str]) -> str | None:
    """The test over all groups is withheld if any two of them cannot be compared, unless one only lacks values."""
    for (name, _, _), reason in withheld.items():
        if name == measure and reason not in _WITHOUT_VALUES:
            return reason
    return None


def without_numbers_if_withheld(row: Row) -> Row:
    """Leave only the labels, the sizes and the reason in a row whose verdict is withheld."""
    if "withheld" not in row:
        return row
    kept = ("measure", "test", "group_a", "group_b", "n_a", "n_b", "withheld")
    return {name: row[name] for name in kept if name in row} | {"notes": [row["withheld"]]}
