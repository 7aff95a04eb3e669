"""Read actions: a lab's own codes, and cells that hold a whole hand."""

import re

import numpy as np
import pandas as pd

from analysis.loading import cells, limits
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.columns.assemble import Assembly
from analysis.loading.messages import Contradiction, Notice, Outcome
from analysis.loading.options import Options
from analysis.scoring.scorer import Scorer
from sim.support.errors import InputError
from sim.support.text_type import TEXT

_BRACKETS = re.compile(r"""[\[\](){}"']""")


def action_codes(scorer: Scorer, options: Options) -> dict[str, str]:
    """The lab's action codes, checked."""
    codes = {}
    for code, action in options.actions.items():
        try:
            codes[code.casefold()] = scorer.parse_action(action)
        except ValueError as error:
            raise InputError(f"The mapping gives {action!r} for the action code {code!r}. {error}") from None
    return codes


def is_action(text: str, scorer: Scorer, codes: dict[str, str]) -> bool:
    try:
        return text.casefold() in codes or bool(scorer.parse_action(text))
    except ValueError:
        return False


def _split_actions(text: str, scorer: Scorer, codes: dict[str, str]) -> list[str]:
    if is_action(text, scorer, codes):
        return [text]
    bare = _BRACKETS.sub("", text).strip()
    marks = r"\s*(?:->|[,;|>→/])\s*"
    pieces = (
        re.split(marks, bare.strip(",; ")) if re.search(marks, bare) else re.findall(r"(?i)(?:down\s+)?[^\s]+", bare)
    )
    if len(pieces) == 1 and all(is_action(piece, scorer, codes) for piece in bare.split("-")):
        pieces = bare.split("-")
    # Kept whole where no piece is an action, so that the error shows what the cell holds.
    return pieces if any(is_action(piece, scorer, codes) for piece in pieces) else [text]


def _split_values(text: str, count: int) -> list[str]:
    bare = _BRACKETS.sub("", text).strip()
    return [bare] if count == 1 else re.split(r"\s*[;|]\s*|,\s+|\s+" if re.search(r"[;|\s]", bare) else ",", bare)


def expand_lists(
    frame: pd.DataFrame, assembly: Assembly, scorer: Scorer, codes: dict[str, str], ledger: Ledger
) -> pd.DataFrame:
    """Turn a cell that holds a whole hand's actions into a row for each."""
    texts = frame["action"].cat.categories.tolist()
    lists = [_split_actions(text, scorer, codes) for text in texts]
    if all(pieces == [text] for pieces, text in zip(lists, texts)):
        return frame
    counts = cells.lookup(frame["action"], [len(pieces) for pieces in lists], 1)
    if counts.max() > limits.ACTIONS_IN_A_HAND:
        raise too_long(ledger.where(frame[ROW].iloc[counts.argmax()]), counts.max())
    several = counts > 1
    if several.mean() < 0.05:  # among single actions, two in a cell are more likely a slip of the pen
        ledger.notice_rows(frame[ROW][several], Notice.SEVERAL_ACTIONS)
    else:
        hands = frame[["participant", "hand"]]
        if (~hands.duplicated()).mean() > 0.5:
            ledger.problem(frame, hands.duplicated().to_numpy(), "hand", Contradiction.LISTED_TWICE())
    expanded = {
        "action": [piece for code in frame["action"].array.codes for piece in (lists[code] if code >= 0 else [""])]
    }
    for name in [name for name in ("legal", "position", "rt_ms") if name in frame]:
        values = [_split_values(t, n) if isinstance(t, str) else [""] * n for t, n in zip(frame[name], counts)]
        lengths = np.array([len(pieces) for pieces in values])
        whole_hand = (lengths == 1) & several & (name == "rt_ms")
        ledger.notice_rows(frame[ROW][whole_hand], Notice.ONE_TIME)
        ledger.problem(frame, (lengths != counts) & ~whole_hand, name, Contradiction.UNEQUAL_LISTS())
        expanded[name] = [
            piece for pieces, n in zip(values, counts) for piece in (pieces if len(pieces) == n else [""] * n)
        ]
    frame = (
        frame.drop(columns="step", errors="ignore")
        .iloc[np.repeat(np.arange(len(frame)), counts)]
        .reset_index(drop=True)
    )
    for name, pieces in expanded.items():
        column = cells.as_categories(pd.Series(pieces, dtype=TEXT))
        frame[name] = column if name == "action" else cells.recode(column, cells.unless_missing)
    return _without_stray_clicks(frame, assembly, ledger)


def _without_stray_clicks(frame: pd.DataFrame, assembly: Assembly, ledger: Ledger) -> pd.DataFrame:
    """A click beside the cards is in the program's list, but is no action."""
    is_stray = np.zeros(len(frame), bool)
    for log in assembly.logs:
        if words := log.program.skips_in_lists(log):
            sheets = [number for number, layout in assembly.layouts.items() if layout is log]
            is_stray |= frame["action"].isin(words).to_numpy() & ledger.from_sheets(frame[ROW].to_numpy(), sheets)
    if not is_stray.any():
        return frame
    ledger.skip(frame[ROW][is_stray], Outcome.NO_ACTION)
    frame = frame[~is_stray].reset_index(drop=True)
    return frame.assign(action=frame["action"].cat.remove_unused_categories())


def too_long(place: str, actions: int) -> InputError:
    return InputError(
        f"{place}: this hand has {actions:,} actions, over the limit of {limits.ACTIONS_IN_A_HAND:,}. "
        "Check the participant and hand columns."
    )
