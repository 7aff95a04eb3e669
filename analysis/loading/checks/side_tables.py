"""Take deals, groups and phases from tables that hold no moves."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.loading import cells
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.columns.assemble import SCOPE
from analysis.loading.messages import Contradiction, Notice, Outcome
from sim.support.text_type import TEXT

_GIVEN = {"group": Outcome.GAVE_GROUP, "phase": Outcome.GAVE_PHASE, "deal": Outcome.GAVE_DEAL}
SESSION, _PART = SCOPE


def _key(frame: pd.DataFrame, names: Sequence[str]) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(frame[list(names)].astype(TEXT).fillna(""))


def apply_side_tables(
    frame: pd.DataFrame, tables: list[pd.DataFrame], people: list[pd.DataFrame], ledger: Ledger
) -> None:
    for table in [*tables, *people]:
        ledger.skip(table[ROW], Outcome.NOT_NEEDED)
    for name in _GIVEN:
        for table in [*tables, *people]:
            if name in table and (keys := _keys(frame, table, name)):
                _apply(frame, _nearest_to_play(frame, table.dropna(subset=[*keys, name])), keys, name, ledger)
    listed = {label for table in tables if "participant" in table for label in cells.present(table["participant"])}
    if listed and (absent := sorted(listed - set(cells.present(frame["participant"])))):
        ledger.notice(Notice.ONLY_LISTED(count=len(absent), people=absent))


def _keys(frame: pd.DataFrame, table: pd.DataFrame, name: str) -> list[str]:
    """The columns by which `table` gives `name`; none if it cannot."""
    whose = next(([key] for key in ("participant", SESSION) if key in table and key in frame), [])
    if name == "group":
        return whose
    if "hand" not in table:
        return []
    by_group = ["group"] if "participant" not in table and "group" in table and "group" in frame else []
    return [*whose, "hand", *by_group]


def _nearest_to_play(frame: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """A session's other treatments, such as a quiz, speak only where the one with the play is silent."""
    if _PART not in table or _PART not in frame:
        return table
    with_play = pd.Series(_key(table, SCOPE).isin(_key(frame.drop_duplicates(list(SCOPE)), SCOPE)), table.index)
    return table[with_play | ~with_play.groupby(table[SESSION], observed=True).transform("any")]


def _apply(frame: pd.DataFrame, table: pd.DataFrame, keys: list[str], name: str, ledger: Ledger) -> None:
    distinct = table.drop_duplicates([*keys, name])
    clashing = distinct.duplicated(keys, keep=False).to_numpy()
    ledger.problem(distinct, clashing, name, Contradiction.SIDE_TABLE_CLASH(name=name, keys=keys))
    distinct = distinct[~clashing]
    at = _key(distinct, keys).get_indexer(_key(frame, keys))
    found = pd.Series(np.array([*distinct[name], None], object)[at], dtype=TEXT)
    in_log = frame[name].astype(TEXT) if name in frame else found
    differs = (in_log.notna() & found.notna() & (in_log != found)).to_numpy()
    for source, rows in pd.Series(np.flatnonzero(differs)).groupby(distinct[ROW].to_numpy()[at[differs]]):
        ledger.problem(
            frame, rows.to_numpy(), name, Contradiction.SIDE_TABLE_DIFFERS(place=ledger.where(source), name=name)
        )
    frame[name] = cells.as_categories(in_log.fillna(found))
    ledger.skip(distinct[ROW].to_numpy()[at[at >= 0]], _GIVEN[name])
