"""Tell the rows that record play from those that do not, and fill what a spreadsheet leaves implied."""

import re

import numpy as np
import pandas as pd

from analysis.games import Game
from analysis.loading import cells, limits
from analysis.loading.assemble import Assembly
from analysis.loading.ledger import ROW, Ledger
from analysis.loading.names import plain
from analysis.loading.options import Options
from sim.errors import InputError

_SUMMARY = re.compile(r"(?i)(grand |sub)?(totals?|totale|totali|sum|somma|mean|average|media|count)\b")
_BRACKETS = re.compile(r"""[\[\](){}"']""")


def action_reader(game: Game, options: Options) -> dict[str, str]:
    """The lab's action codes, checked."""
    codes = {}
    for code, action in options.actions.items():
        try:
            codes[code.casefold()] = game.parse_action(action)
        except ValueError as error:
            raise InputError(f"The mapping gives {action!r} for the action code {code!r}. {error}") from None
    return codes


def is_action(text: str, game: Game, codes: dict[str, str]) -> bool:
    try:
        return text.casefold() in codes or bool(game.parse_action(text))
    except ValueError:
        return False


def drop_furniture(assembly: Assembly, game: Game, codes: dict[str, str], ledger: Ledger) -> pd.DataFrame:
    """Skip blank rows, repeated headers, comments and footers."""
    frame = assembly.frame
    hand = frame["hand"]
    suspect = ~cells.lookup(hand, hand.cat.categories.str.contains(r"\d$"), False)
    if "action" in frame:
        readable = [is_action(text, game, codes) for text in frame["action"].cat.categories]
        suspect[suspect] = ~cells.lookup(frame["action"][suspect], readable, False)
    else:
        suspect |= frame["moves"].isna().to_numpy() & hand.isna().to_numpy()
    if "group" in frame and frame["group"].hasnans:  # a row of totals may sum the hand numbers too
        named_total = [bool(_SUMMARY.fullmatch(text.rstrip(":"))) for text in frame["participant"].cat.categories]
        is_total = frame["group"].isna().to_numpy(copy=True)
        is_total[is_total] = cells.lookup(frame["participant"][is_total], named_total, False)
        suspect |= is_total & (frame["action"].isna().to_numpy() if "action" in frame else True)
    if not suspect.any():
        return frame
    participants = set(cells.present(frame["participant"][~suspect]))
    keep, reasons = np.ones(len(frame), bool), dict[str, list[int]]()
    rows = frame[suspect].astype(object)
    for at, sheet, row in zip(
        np.flatnonzero(suspect), ledger.sheet_of(rows[ROW].to_numpy(int)), rows.to_dict("records")
    ):
        layout = assembly.layouts[sheet]
        own = {name: row[name] for name, theirs in layout.chosen.items() if pd.notna(row[name]) and theirs[0][0] != "@"}
        if reason := _furniture(own, layout.chosen, participants, bool(layout.sheet.program)):
            reasons.setdefault(reason, []).append(row[ROW])
            keep[at] = False
    for reason, numbers in reasons.items():
        ledger.skip(numbers, reason)
    dropped = frame[ROW].to_numpy()[~keep]
    ledger.problems = [kept for found in ledger.problems if len(kept := found[~found[ROW].isin(dropped)])]
    return frame if keep.all() else frame[keep].reset_index(drop=True)


def _furniture(
    row: dict[str, str], chosen: dict[str, list[str]], participants: set[str], from_program: bool
) -> str | None:
    """Why a row that has no hand number and no action that we can read is not play; None if it may be."""
    if not row:
        return "blank"
    if sum(plain(text) == plain(chosen[name][0]) for name, text in row.items()) >= 2:
        return "header"
    first = next(iter(row.values()))
    if row.get("participant") in participants and not any(_SUMMARY.match(text) for text in row.values()):
        return None
    if first.startswith(("#", "//")) or any(_SUMMARY.match(text) for text in row.values()):
        return "a comment or a total"
    only_text = not row.keys() & {"action", "moves", "deal"} and (len(row) == 1 or "hand" in row or " " in first)
    return "a line of text" if only_text and not from_program else None


def fill_implied(frame: pd.DataFrame, assembly: Assembly, ledger: Ledger) -> pd.DataFrame:
    """Fill down a participant or hand that a hand-made table writes only where it changes."""
    if not any(frame[name].isna().any() for name in ("participant", "hand")):
        return frame
    sheet = ledger.sheet_of(frame[ROW].to_numpy())
    by_hand = np.isin(sheet, [number for number, layout in assembly.layouts.items() if not layout.sheet.program])
    for name in ("participant", "hand") if "action" in frame else ("participant",):
        blank = frame[name].isna() & by_hand
        written = frame.loc[frame[name].notna() & by_hand, ["participant", "hand"]]
        repeats = written.duplicated().any() or (name == "participant" and blank.sum() < len(written))
        if blank.any() and not repeats:
            frame[name] = frame[name].where(~blank, frame[name].groupby(sheet).ffill())
            ledger.note_rows(
                frame[ROW][blank & frame[name].notna()], f"the {name} is blank, and was taken from the row above"
            )
    return frame


def drop_without_play(frame: pd.DataFrame, assembly: Assembly, ledger: Ledger) -> pd.DataFrame:
    """Skip instruction screens and unplayed rounds. A blank in the midst of a hand may be a lost move."""
    played = "action" if "action" in frame else "moves"
    blank = frame[played].isna().to_numpy()
    if not blank.any():
        return frame
    rows = frame[ROW].to_numpy()
    from_program = ledger.from_sheets(rows, [n for n, layout in assembly.layouts.items() if layout.sheet.program])
    hand = frame.groupby(["participant", "hand"], observed=True, dropna=False).ngroup()
    has_play = pd.Series(~blank).groupby(hand).transform("any").to_numpy()
    gives_deal = ~hand.duplicated().to_numpy() & (frame["deal"].notna().to_numpy() if "deal" in frame else False)
    traces = frame[[name for name in ("legal", "rt_ms", "passes", "violations") if name in frame]].notna().any(axis=1)
    no_hand = frame["hand"].isna().to_numpy()
    lost = blank & ~from_program & ((has_play & ~gives_deal) | (traces.to_numpy() & ~no_hand))
    lost |= blank & ~from_program & no_hand & (np.arange(len(frame)) == len(frame) - 1)  # a file cut short
    ledger.problem(frame, lost, played, "the cell is empty", "Fill it in, or remove the row.")
    unplayed = blank & ~lost & ~has_play & ~no_hand
    ledger.skip(rows[blank & ~lost], "no action")
    ledger.skip(rows[unplayed], "a hand that was not played")
    for group, count in frame[unplayed].drop_duplicates(["participant", "hand"])["group"].value_counts().items():
        if count:
            ledger.note(f"{count:,} hands of group {group} have no {played}, and count as not played.")
    kept = frame[~blank | lost].reset_index(drop=True)
    if absent := sorted(set(cells.present(frame["participant"])) - set(cells.present(kept["participant"]))):
        ledger.note(f"{len(absent):,} participants never acted, and are not counted: {', '.join(absent[:20])}.")
    return kept


def _split_actions(text: str, game: Game, codes: dict[str, str]) -> list[str]:
    if is_action(text, game, codes):
        return [text]
    bare = _BRACKETS.sub("", text).strip()
    marks = r"\s*(?:->|[,;|>→/])\s*"
    pieces = (
        re.split(marks, bare.strip(",; ")) if re.search(marks, bare) else re.findall(r"(?i)(?:down\s+)?[^\s]+", bare)
    )
    if len(pieces) == 1 and all(is_action(piece, game, codes) for piece in bare.split("-")):
        pieces = bare.split("-")
    # Kept whole where no piece is an action, so that the error shows what the cell holds.
    return pieces if any(is_action(piece, game, codes) for piece in pieces) else [text]


def _split_values(text: str, count: int) -> list[str]:
    bare = _BRACKETS.sub("", text).strip()
    return [bare] if count == 1 else re.split(r"\s*[;|]\s*|,\s+|\s+" if re.search(r"[;|\s]", bare) else ",", bare)


def expand_lists(frame: pd.DataFrame, game: Game, codes: dict[str, str], ledger: Ledger) -> pd.DataFrame:
    """Turn a cell that holds a whole hand's actions into a row for each."""
    texts = frame["action"].cat.categories.tolist()
    lists = [_split_actions(text, game, codes) for text in texts]
    if all(pieces == [text] for pieces, text in zip(lists, texts)):
        return frame
    counts = cells.lookup(frame["action"], [len(pieces) for pieces in lists], 1)
    if counts.max() > limits.ACTIONS_IN_A_HAND:
        raise too_long(ledger.where(frame[ROW].iloc[counts.argmax()]), counts.max())
    several = counts > 1
    if several.mean() < 0.05:  # among single actions, two in a cell are more likely a slip of the pen
        ledger.note_rows(frame[ROW][several], "the cell holds several actions, which were read in order")
    else:
        mend = "Keep one row for each hand. If hand numbers restart in each phase, use --column hand=PHASE+HAND."
        hands = frame[["participant", "hand"]]
        if (~hands.duplicated()).mean() > 0.5:
            ledger.problem(frame, hands.duplicated().to_numpy(), "hand", "this hand has an earlier row", mend)
    expanded = {
        "action": [piece for code in frame["action"].array.codes for piece in (lists[code] if code >= 0 else [""])]
    }
    for name in [name for name in ("legal", "position", "rt_ms") if name in frame]:
        values = [_split_values(t, n) if isinstance(t, str) else [""] * n for t, n in zip(frame[name], counts)]
        lengths = np.array([len(own) for own in values])
        whole_hand = (lengths == 1) & several & (name == "rt_ms")
        ledger.note_rows(frame[ROW][whole_hand], "one time is given for several actions, and was not used")
        problem = "the list is not as long as the list of actions"
        ledger.problem(frame, (lengths != counts) & ~whole_hand, name, problem, "Give one value for each action.")
        expanded[name] = [piece for own, n in zip(values, counts) for piece in (own if len(own) == n else [""] * n)]
    frame = (
        frame.drop(columns="step", errors="ignore")
        .iloc[np.repeat(np.arange(len(frame)), counts)]
        .reset_index(drop=True)
    )
    for name, pieces in expanded.items():
        column = cells.as_categories(pd.Series(pieces, dtype="str"))
        frame[name] = column if name == "action" else cells.recode(column, cells.unless_missing)
    return frame


def too_long(place: str, actions: int) -> InputError:
    return InputError(
        f"{place}: this hand has {actions:,} actions, over the limit of {limits.ACTIONS_IN_A_HAND:,}. "
        "Check the participant and hand columns."
    )
