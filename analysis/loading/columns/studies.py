"""Keep apart the people of different studies who have the same label."""

import pandas as pd

from analysis.loading.audit.ledger import Ledger
from analysis.loading.columns.table import Columns
from analysis.loading.messages import Notice
from analysis.loading.names import plain
from analysis.schema import STUDY
from sim.support.text_type import TEXT


def study_columns(logs: list[Columns], others: list[Columns], ledger: Ledger) -> dict[Columns, str]:
    """Each table's column for the study. Where studies share a label, each label gets its study before it."""
    found = {}
    for table in [*logs, *others]:
        usual = {STUDY, plain(table.options.columns.get(STUDY, STUDY))}
        taken = [parts[0] for ours, parts in table.chosen.items() if ours != STUDY]
        named = table.chosen.pop(STUDY, None) or [n for n in table.visible if plain(n) in usual and n not in taken]
        if named:
            found[table] = named[0]
    for key in ("participant", "table", "pair"):
        labels = [
            pd.DataFrame({key: log.column(key), STUDY: log.text(found[log])}).dropna().drop_duplicates().astype(TEXT)
            for log in logs
            if log in found and key in log.chosen
        ]
        if labels and (count := (pd.concat(labels).groupby(key)[STUDY].nunique() > 1).sum()):
            ledger.notice(Notice.LABELS_IN_SEVERAL_STUDIES(count=count, name=key))
            for table in (table for table in found if key in table.chosen):
                table.chosen[key] = [found[table], *table.chosen[key]]
    return found
