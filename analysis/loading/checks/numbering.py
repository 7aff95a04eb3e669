"""Number the hands that several columns identify, such as an app and its round."""

import numpy as np
import pandas as pd

from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.messages import Notice
from analysis.schema import play_column
from sim.study.phases import is_practice, is_test
from sim.support.errors import first_few


def number_hands(frame: pd.DataFrame, unit: str, from_program: np.ndarray, ledger: Ledger) -> None:
    """Each block of hands follows those that its owner played before it.

    A block is as long as the most that anyone played of it, so that a hand keeps its number when an earlier one
    is missing. A round that a program wrote but nobody played gets no number.
    """
    parts = frame["hand"].cat.categories.str.extract(r"^(?P<block>.*?)-(?P<inner>-?\d{1,9})(?:\.0)?$")
    codes = frame["hand"].array.codes
    if parts["inner"].isna().any():  # then each hand is a block of its own
        parts = pd.DataFrame({"block": frame["hand"].cat.categories, "inner": "1"})
    block_codes, blocks = pd.factorize(parts["block"])
    rows = pd.DataFrame(
        {
            "owner": frame[unit].array.codes,
            "block": block_codes[codes],
            "inner": parts["inner"].astype(int).to_numpy()[codes],
        }
    )
    known = (codes >= 0) & (rows["owner"] >= 0).to_numpy()
    played = rows[known & (frame[play_column(frame)].notna().to_numpy() | ~from_program)]
    spans = played.groupby("block")["inner"].agg(first="min", last="max")

    order = played.drop_duplicates(["owner", "block"])[["owner", "block"]].join(spans, on="block")
    # Files come in the order of their names, which need not be that of play.
    order["sheet"] = ledger.sheet_of(frame[ROW].to_numpy()[order.index])
    in_several_files = order.groupby("owner")["sheet"].transform("nunique") > 1
    stages = np.array([0 if is_practice(block) else 2 if is_test(block) else 1 for block in blocks], int)
    order = order.assign(stage=np.where(in_several_files, stages[order["block"]], 0)).sort_values(
        "stage", kind="stable"
    )
    length = order["last"] - order["first"] + 1
    order["before"] = length.groupby(order["owner"]).cumsum() - length

    placed = rows.merge(order, "left", on=["owner", "block"])
    inside = known & placed["inner"].between(placed["first"], placed["last"]).to_numpy()
    frame["hand"] = np.where(inside, placed["before"] + placed["inner"] - placed["first"] + 1, np.nan)
    ledger.notice(Notice.RENUMBERED(blocks=first_few(list(blocks[order["block"].unique()]), 6)))
