"""Give hands the group or the phase that a lab program records elsewhere than on their own rows."""

import numpy as np
import pandas as pd

from analysis.loading import cells
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.columns.assemble import Assembly
from analysis.loading.messages import Notice
from analysis.loading.options import Options
from analysis.schema import play_column
from sim.study.phases import is_practice
from sim.support.errors import InputError, quoted
from sim.support.text_type import TEXT

PRACTICE, MAIN = "practice", "main"


def mark_practice(frame: pd.DataFrame, assembly: Assembly, options: Options, ledger: Ledger) -> None:
    """Where the program itself tells practice from the rest, that makes the phases."""
    marked = assembly.by_row(ledger, lambda log: log.program.practice_rows(log))[frame[ROW]] == 1
    if options.columns.get("phase") == "" or not (marked & frame[play_column(frame)].notna()).any():
        return
    if "phase" not in frame or frame["phase"].isna().all():
        frame["phase"] = cells.categories(marked.astype(np.int8), [MAIN, PRACTICE], frame.index)
        return
    unnamed = marked & ~cells.where_text(frame["phase"], is_practice)
    frame["phase"] = cells.as_categories(frame["phase"].astype(TEXT).mask(unnamed, PRACTICE))


def take_from_earlier_rows(frame: pd.DataFrame, ledger: Ledger) -> None:
    """A group or phase that changes within people may stand only on the screens that introduce the hands."""
    is_play = frame[play_column(frame)].notna()
    if is_play.all():
        return
    announces = pd.Series(False, frame.index)
    for name in [name for name in ("group", "phase") if name in frame]:
        if not _stands_only_on_other_rows(frame, name, is_play):
            continue
        in_order = frame if frame["hand"].hasnans else frame.sort_values("hand", kind="stable")
        labels = in_order[name].groupby(in_order["participant"], observed=True)
        above = labels.ffill().reindex(frame.index)
        has_any = frame["participant"].isin(frame["participant"][frame[name].notna()])
        # A screen may also describe the hand before it. So we go by which end of a person's rows has a label.
        opens = not above[is_play & has_any].hasnans
        closes = not labels.bfill().reindex(frame.index)[is_play & has_any].hasnans
        if opens and not closes:
            announces |= frame[name].notna()
            frame[name] = above
            ledger.notice(Notice.FROM_EARLIER_ROWS(name=name))
        elif name == "group":
            raise _on_other_rows(frame, name, ledger)
    if announces.any():  # these screens are no hands that went unplayed
        frame["hand"] = frame["hand"].mask(announces)


def _stands_only_on_other_rows(frame: pd.DataFrame, name: str, is_play: pd.Series) -> bool:
    """A label that is the same on all of a person's rows, or that shares its hand with the play, needs no help."""
    has_label = frame[name].notna()
    if (has_label & is_play).any() or not has_label.any():
        return False
    changes = frame[name].groupby(frame["participant"], observed=True).nunique() > 1
    hand = frame.groupby(["participant", "hand"], observed=True, dropna=False).ngroup()
    return bool(changes.mean() > 0.5 and not hand[is_play].isin(hand[has_label]).any())


def _on_other_rows(frame: pd.DataFrame, name: str, ledger: Ledger) -> InputError:
    first = frame[frame[name].notna()].iloc[0]
    return InputError(
        f"{ledger.where(first[ROW])}: the {name} {quoted(first[name])} stands on a row without play. It changes "
        "within people and stands only on other rows than the play, so we cannot tell which hands it belongs to. "
        f"Copy the {name} to the rows of its hands."
    )
