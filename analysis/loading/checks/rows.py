"""Tell the rows that record play from those that do not, and fill what a spreadsheet leaves implied."""

import numpy as np
import pandas as pd

from analysis.loading import cells
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.cells import SPREADSHEET_ERROR
from analysis.loading.checks.actions import is_action
from analysis.loading.checks.totals import begins_as_a_total, rows_of_totals
from analysis.loading.columns.assemble import Assembly
from analysis.loading.messages import Contradiction, Notice, Outcome
from analysis.loading.names import plain
from analysis.schema import PAIR, has_actions, play_column
from analysis.scoring.scorer import Scorer
from sim.support.errors import InputError
from sim.support.text_type import TEXT

_OUR_SOURCES = ("synthetic", "browser")
_OUR_COLUMNS = {"deal", "step", "position", "action", "legal", "rt_ms"}


def drop_non_data_rows(assembly: Assembly, scorer: Scorer, codes: dict[str, str], ledger: Ledger) -> pd.DataFrame:
    """Skip blank rows, repeated headers, comments and footers."""
    frame = assembly.frame
    hand = frame["hand"]
    has_number = cells.lookup(hand, hand.cat.categories.str.contains(r"\d$"), False)
    is_total = rows_of_totals(assembly)  # such a row may sum the hands' numbers too
    suspect = ~has_number | is_total
    if has_actions(frame):
        readable = [is_action(text, scorer, codes) for text in frame["action"].cat.categories]
        suspect[suspect] = ~cells.lookup(frame["action"][suspect], readable, False)
    else:
        suspect |= frame["moves"].isna().to_numpy() & hand.isna().to_numpy()
    if not suspect.any():
        return frame
    participants = set(cells.present(frame["participant"][~suspect]))
    keep, reasons = np.ones(len(frame), bool), dict[Outcome, list[int]]()
    rows = frame[suspect].astype(object)
    for at, sheet, row in zip(
        np.flatnonzero(suspect), ledger.sheet_of(rows[ROW].to_numpy(int)), rows.to_dict("records")
    ):
        layout = assembly.layouts[sheet]
        filled = {
            name: row[name] for name, theirs in layout.chosen.items() if pd.notna(row[name]) and theirs[0][0] != "@"
        }
        if _is_other_header(filled, layout.chosen):
            raise InputError(
                f"{ledger.where(row[ROW])}: this row is a header with the columns in another order, so the rows below "
                "it are in the wrong columns. Give the files that were joined, or the joined file itself."
            )
        reason = _why_not_data(filled, layout.chosen, participants, bool(layout.sheet.program))
        if is_total[at]:
            reason = Outcome.COMMENT
        if reason:
            reasons.setdefault(reason, []).append(row[ROW])
            keep[at] = False
    by_hand = frame[~keep & is_total & has_number]
    has_many = by_hand.groupby("participant", observed=True)["hand"].transform("nunique") > 2
    ledger.notice_rows(by_hand[ROW][has_many], Notice.TOTALS_BY_HAND)
    for reason, numbers in reasons.items():
        ledger.skip(numbers, reason)
    ledger.withdraw_problems(frame[ROW].to_numpy()[~keep])
    return frame if keep.all() else frame[keep].reset_index(drop=True)


def _is_other_header(row: dict[str, str], chosen: dict[str, list[str]]) -> bool:
    """Readers of files split a table there, so it can be left only in a table that came with its types."""
    names = {plain(theirs[0]) for theirs in chosen.values()}
    moved = [name for name, text in row.items() if plain(text) in names - {plain(chosen[name][0])}]
    return bool(moved) and sum(plain(text) in names for text in row.values()) >= 2


def _why_not_data(
    row: dict[str, str], chosen: dict[str, list[str]], participants: set[str], from_program: bool
) -> Outcome | None:
    """Why a row that has no hand number and no action that we can read is not play; None if it may be."""
    if not row:
        return Outcome.BLANK
    if sum(plain(text) == plain(chosen[name][0]) for name, text in row.items()) >= 2:
        return Outcome.HEADER
    first = next(iter(row.values()))
    if row.get("participant") in participants and not any(begins_as_a_total(text) for text in row.values()):
        return None
    if SPREADSHEET_ERROR.fullmatch(first):
        return None
    if first.startswith(("#", "//")) or any(begins_as_a_total(text) for text in row.values()):
        return Outcome.COMMENT
    only_text = not row.keys() & {"action", "moves", "deal"} and (len(row) == 1 or "hand" in row or " " in first)
    return Outcome.TEXT if only_text and not from_program else None


def _from_no_program(frame: pd.DataFrame, assembly: Assembly, ledger: Ledger) -> np.ndarray:
    """The rows that no lab program wrote."""
    numbers = [number for number, layout in assembly.layouts.items() if not layout.sheet.program]
    return ledger.from_sheets(frame[ROW].to_numpy(), numbers)


def fill_down(frame: pd.DataFrame, assembly: Assembly, ledger: Ledger) -> pd.DataFrame:
    """Fill down a participant or hand that a hand-made table writes only where it changes."""
    if not any(frame[name].hasnans for name in ("participant", "hand")):
        return frame
    sheet = ledger.sheet_of(frame[ROW].to_numpy())
    by_hand = _from_no_program(frame, assembly, ledger)
    for name in ("participant", "hand") if has_actions(frame) else ("participant",):
        blank = frame[name].isna() & by_hand
        written = frame.loc[frame[name].notna() & by_hand, ["participant", "hand"]]
        repeats = written.duplicated().any() or (name == "participant" and blank.sum() < len(written))
        if blank.any() and not repeats:
            frame[name] = frame[name].where(~blank, frame[name].groupby(sheet).ffill())
            ledger.notice_rows(frame[ROW][blank & frame[name].notna()], Notice.FILLED_DOWN, name=name)
    return frame


def blanks_are_meant(frame: pd.DataFrame, assembly: Assembly, ledger: Ledger) -> np.ndarray:
    """The rows that a program wrote, in which an empty cell is no slip of the hand."""
    numbers = [n for n, layout in assembly.layouts.items() if layout.sheet.program or layout.sheet.declares_missing]
    return ledger.from_sheets(frame[ROW].to_numpy(), numbers)


def keep_timed_out_hands(frame: pd.DataFrame, assembly: Assembly, scorer: Scorer, ledger: Ledger) -> pd.DataFrame:
    """In our format, a hand whose time ran out before any action has one row. It is a hand like any unfinished one.

    Other programs write such rows for rounds that nobody reached, so theirs count as not played.
    """
    if scorer.idle_action is None or not {"action", "deal"} <= set(frame) or not frame["action"].hasnans:
        return frame
    is_ours = _is_in_our_format(frame, assembly, ledger)
    is_alone = ~frame.duplicated(["participant", "hand"], keep=False)
    if PAIR in frame:
        is_alone &= ~frame.duplicated([PAIR, "group", "hand"], keep=False)
    has_a_hand = frame[["hand", "deal"]].notna().all(axis=1)
    has_no_trace = frame.filter(["action", "legal", "rt_ms"]).isna().all(axis=1)
    is_timed_out = is_alone & has_a_hand & has_no_trace & is_ours
    ledger.without_action = frame[ROW][is_timed_out].to_numpy()
    actions = frame["action"].astype(TEXT).mask(is_timed_out, scorer.idle_action)
    return frame.assign(action=cells.as_categories(actions))


def _is_in_our_format(frame: pd.DataFrame, assembly: Assembly, ledger: Ledger) -> np.ndarray:
    """Mark the rows that name us as their source, or that have all our columns and come from no other program."""
    is_ours = np.zeros(len(frame), bool)
    if set(frame) >= _OUR_COLUMNS:
        is_ours = _from_no_program(frame, assembly, ledger)
    if "source" in frame:
        is_ours = is_ours | frame["source"].isin(_OUR_SOURCES).to_numpy()
    return is_ours


def drop_without_play(frame: pd.DataFrame, assembly: Assembly, ledger: Ledger) -> pd.DataFrame:
    """Skip instruction screens and unplayed rounds. A blank in the midst of a hand may be a lost move."""
    played = play_column(frame)
    blank = frame[played].isna().to_numpy()
    if not blank.any():
        return frame
    rows = frame[ROW].to_numpy()
    from_program = blanks_are_meant(frame, assembly, ledger)
    reported = np.isin(rows, ledger.faulty_rows())
    hand = frame.groupby(["participant", "hand"], observed=True, dropna=False).ngroup()
    has_play = pd.Series(~blank).groupby(hand).transform("any").to_numpy()
    gives_deal = ~hand.duplicated().to_numpy() & (frame["deal"].notna().to_numpy() if "deal" in frame else False)
    traces = frame[[name for name in ("legal", "rt_ms", "passes", "violations") if name in frame]].notna().any(axis=1)
    no_hand = frame["hand"].isna().to_numpy()
    lost = blank & ~from_program & ((has_play & ~gives_deal) | (traces.to_numpy() & ~no_hand))
    lost |= blank & ~from_program & no_hand & (np.arange(len(frame)) == len(frame) - 1)  # a file cut short
    ledger.problem(frame, lost & ~reported, played, Contradiction.EMPTY_CELL())
    lost |= blank & reported
    unplayed = blank & ~lost & ~has_play & ~no_hand
    ledger.skip(rows[blank & ~lost], Outcome.NO_ACTION)
    ledger.skip(rows[unplayed], Outcome.NOT_PLAYED)
    for group, count in (
        frame[unplayed].drop_duplicates(["participant", "hand"])["group"].value_counts(sort=False).items()
    ):
        if count:
            ledger.notice(Notice.NOT_PLAYED(count=count, group=group, column=played))
    kept = frame[~blank | lost].reset_index(drop=True)
    if absent := sorted(set(cells.present(frame["participant"])) - set(cells.present(kept["participant"]))):
        ledger.notice(Notice.NEVER_ACTED(count=len(absent), people=absent))
    return kept
