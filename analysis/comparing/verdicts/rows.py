"""Make the rows of tests.csv agree with the verdicts."""

from collections.abc import Sequence

import pandas as pd

from analysis.comparing.labels import NOT_COMPARABLE, PRIMARY
from analysis.comparing.messages import Reason
from analysis.stats.basics.notes import Note
from analysis.stats.basics.rows import Row, add_note

_WITHOUT_VALUES = (str(Reason.NOT_IN_LOG), str(Reason.NO_VALUES))


def with_verdicts(rows: Sequence[Row], verdicts: pd.DataFrame) -> list[Row]:
    """A row whose verdict is withheld says why, in `withheld` and in a note. One that decided has the verdict's p."""
    by_pair = {(row.measure, row.group_a, row.group_b): row for row in verdicts.dropna(subset="group_b").itertuples()}
    withheld = {key: row.reason for key, row in by_pair.items() if row.verdict == NOT_COMPARABLE}
    found = []
    for row in map(dict, rows):
        key = row["measure"], row.get("group_a"), row.get("group_b")
        if "group_a" in row:
            reason = withheld.get(key)
        else:  # the test over all groups
            reasons = [why for (name, *_), why in withheld.items() if name == row["measure"]]
            reason = next((why for why in reasons if why not in _WITHOUT_VALUES), None)
        if reason:
            row["withheld"] = reason
            add_note(row, reason if reason in _WITHOUT_VALUES else Note.NO_VERDICT(reason=reason))
        elif (verdict := by_pair.get(key)) and verdict.question == PRIMARY and verdict.test == row["test"]:
            row["p_holm"] = verdict.p_difference
        found.append(row)
    return found


def without_numbers_if_withheld(row: Row) -> Row:
    if "withheld" not in row:
        return row
    kept = ("measure", "test", "group_a", "group_b", "n_a", "n_b", "withheld")
    return {name: row[name] for name in kept if name in row} | {"notes": [row["withheld"]]}
