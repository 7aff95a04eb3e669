"""Take deals, groups and phases from tables that hold no moves."""

import numpy as np
import pandas as pd

from analysis.loading import cells
from analysis.loading.ledger import ROW, Ledger


def _key(frame: pd.DataFrame, names: list[str]) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(frame[names].astype("str").fillna(""))


def apply_side_tables(frame: pd.DataFrame, tables: list[pd.DataFrame], ledger: Ledger) -> None:
    for table in tables:
        ledger.skip(table[ROW], "no moves, and nothing that the log needs")
    for name in ("group", "phase", "deal"):
        for table in tables:
            keys = [key for key in (["participant"] if name == "group" else ["participant", "hand"]) if key in table]
            if name != "group" and "participant" not in table and "group" in table:
                keys.append("group")
            needs = "participant" if name == "group" else "hand"
            if name in table and needs in keys and all(key in frame for key in keys):
                _apply(frame, table.dropna(subset=[*keys, name]), keys, name, ledger)
    listed = {label for table in tables if "participant" in table for label in cells.present(table["participant"])}
    if absent := sorted(listed - set(cells.present(frame["participant"]))):
        ledger.note(
            f"{len(absent):,} participants are listed in a side table but have no moves: {', '.join(absent[:20])}."
        )


def _apply(frame: pd.DataFrame, table: pd.DataFrame, keys: list[str], name: str, ledger: Ledger) -> None:
    distinct = table.drop_duplicates([*keys, name])
    clashing = distinct.duplicated(keys, keep=False).to_numpy()
    problem = f"another row gives a different {name} for the same {' and '.join(keys)}"
    ledger.problem(distinct, clashing, name, problem, "Keep the right one.")
    distinct = distinct[~clashing]
    at = _key(distinct, keys).get_indexer(_key(frame, keys))
    found = pd.Series(np.array([*distinct[name], None], object)[at], dtype="str")
    own = frame[name].astype("str") if name in frame else found
    differs = (own.notna() & found.notna() & (own != found)).to_numpy()
    places = [ledger.where(row) for row in distinct[ROW].to_numpy()[at[differs]]]
    ledger.problem(frame, differs, name, [f"{place} gives another {name}" for place in places], "Make them agree.")
    frame[name] = cells.as_categories(own.fillna(found))
    ledger.skip(distinct[ROW].to_numpy()[at[at >= 0]], f"no moves, but its {name} was used")
