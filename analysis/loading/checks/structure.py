"""Put rows in order, and check that they make whole hands of whole participants."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from scipy import special

from analysis.arrays import run_starts
from analysis.loading import cells, limits
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.checks.actions import too_long
from analysis.loading.messages import Contradiction, Notice
from analysis.messages import Message
from analysis.schema import has_actions
from analysis.scoring.scorer import Scorer
from sim.support.frames import steps_in
from sim.support.text_type import TEXT

_MOST_NAMED = 200
_BY_CHANCE = 1e-4
_CHANGES = {
    "group": Contradiction.GROUP_CHANGES,
    "table": Contradiction.TABLE_CHANGES,
    "deal": Contradiction.DEAL_CHANGES,
    "phase": Contradiction.PHASE_CHANGES,
}


def _numbered(owners: np.ndarray, hands: np.ndarray) -> np.ndarray:
    codes, distinct = pd.factorize(hands)
    keys = pd.factorize(owners.astype(np.int64) * (len(distinct) + 1) + codes)[0]
    return np.where((owners < 0) | (codes < 0), -1, keys)


def _rise(owners: np.ndarray, hands: np.ndarray) -> bool:
    """Whether each pair of owner and hand comes after the one above."""
    return bool(((owners[1:] > owners[:-1]) | ((owners[1:] == owners[:-1]) & (hands[1:] > hands[:-1]))).all())


def numbered(frame: pd.DataFrame, owner: str, by_hand: bool) -> np.ndarray:
    """A number for each owner, or each of their hands; -1 where the row does not say whose it is."""
    owners = frame[owner].array.codes
    return _numbered(owners, frame["hand"].to_numpy()) if by_hand else owners.astype(np.int64)


def has_groups_within_people(frame: pd.DataFrame, ledger: Ledger) -> bool:
    """Whether the group changes by design: for most people, and between hands. A slip or a reused label does not."""
    owners, groups = frame["participant"].array.codes, frame["group"].array.codes
    if len(run_starts(owners, groups)) <= len(frame["participant"].cat.categories):
        return False
    played = frame[["participant", "hand", "group"]].dropna().drop_duplicates()
    groups_of_each = played.groupby("participant", observed=True)["group"].nunique()
    count, total = int((groups_of_each > 1).sum()), len(groups_of_each)
    split_hands = played.duplicated(["participant", "hand"]).sum()
    if count < max(2, total / 2) or split_hands >= count / 2:
        return False
    ledger.notice(Notice.GROUPS_WITHIN_PEOPLE(count=count, total=total))
    return True


def make_constant(frame: pd.DataFrame, name: str, owner: str, by_hand: bool, ledger: Ledger) -> np.ndarray:
    """Spread `name` over each owner, or each of their hands, and return the rows of those in which it changes."""
    owners, hands, codes = frame[owner].array.codes, frame["hand"].to_numpy(), frame[name].array.codes
    starts = run_starts(owners, codes, hands) if by_hand else run_starts(owners, codes)  # the rest tells nothing new
    if by_hand and _rise(owners[starts], hands[starts]):  # each hand is one run of one value
        return np.empty(0, int)
    keys = _numbered(owners[starts], hands[starts]) if by_hand else owners[starts].astype(np.int64)
    codes = codes[starts]
    given = np.flatnonzero((codes >= 0) & (keys >= 0))
    first = np.full(keys.max(initial=0) + 2, len(codes))
    np.minimum.at(first, keys[given], given)
    spread = np.where(keys < 0, codes, np.append(codes, -1)[first[keys]])
    if (spread == codes).all():
        return np.empty(0, int)
    changed, lengths = np.flatnonzero((codes >= 0) & (codes != spread)), np.diff(starts, append=len(frame))
    once = ~pd.DataFrame({"key": keys[changed], "code": codes[changed]}).duplicated().to_numpy()
    if name == "group":
        _problem_of_each_owner(
            frame, starts[changed[once]], owner, ledger, lambda label: _CHANGES[name](owner=owner, name=label)
        )
    else:
        ledger.problem(frame, starts[changed[once]], name, _CHANGES.get(name, Contradiction.RULE_CHANGES)())
    frame[name] = pd.Categorical.from_codes(np.repeat(spread, lengths), dtype=frame[name].dtype, validate=False)
    return frame[ROW].to_numpy()[np.repeat(np.isin(keys, keys[changed]), lengths)]


def _problem_of_each_owner(
    frame: pd.DataFrame, rows: np.ndarray, owner: str, ledger: Ledger, message: Callable[[str], Message]
) -> None:
    """A problem with the group, which names the owner of each of the first rows."""
    labels = frame[owner].array.take(rows)
    for at, label in enumerate(labels[:_MOST_NAMED]):
        ledger.problem(frame, rows[at : at + 1], "group", message(label))
    ledger.problem(frame, rows[_MOST_NAMED:], "group", message("…"))


def require_filled(frame: pd.DataFrame, scorer: Scorer, missing_groups: Mapping[str, str], ledger: Ledger) -> None:
    """`missing_groups` has, by participant, the word such as NA that stood for their group."""
    owner = scorer.owner

    def without_group(name: str) -> Message:
        if name in missing_groups:
            return Contradiction.GROUP_IS_MISSING(owner=owner, name=name, label=missing_groups[name])
        return Contradiction.NO_GROUP(owner=owner, name=name)

    reported = ledger.faulty_rows()
    for name in dict.fromkeys([owner, "hand", scorer.unit, "group", "deal"]):
        if name not in frame or not (blank := frame[name].isna().to_numpy()).any():
            continue
        if name in ("group", "deal"):  # one message for each owner or hand is enough
            keys = numbered(frame, owner, name == "deal")
            blank = blank & (keys >= 0) & ~pd.Series(np.where(blank, keys, -1)).duplicated().to_numpy()
        blank = np.flatnonzero(blank & ~np.isin(frame[ROW], reported))
        if name == "group":
            shown = frame.assign(group=frame[owner].astype(TEXT).map(missing_groups))
            _problem_of_each_owner(shown, blank, owner, ledger, without_group)
        else:
            ledger.problem(frame, blank, name, Contradiction.MISSING_VALUE(name=name))


def in_playing_order(frame: pd.DataFrame, scorer: Scorer, ledger: Ledger) -> pd.DataFrame:
    """By owner (as first met), hand and step; in file order where there are no steps."""
    owners, hands = frame[scorer.unit].array.codes, frame["hand"].to_numpy()
    step = frame["step"].to_numpy() if "step" in frame else np.full(len(frame), np.nan)
    if (blank := np.isnan(step)).any() or not has_actions(frame):
        hand = numbered(frame, scorer.unit, True)
        partly = blank & np.isin(hand, hand[~blank]) & ~np.isin(frame[ROW], ledger.faulty_rows())
        ledger.problem(frame, partly, "step", Contradiction.EMPTY_STEP())
        _check_without_steps(frame, hand, scorer, ledger)
    starts, going_back = run_starts(owners, hands), np.append(False, step[1:] < step[:-1])
    going_back[starts] = False
    if not going_back.any() and _rise(pd.factorize(owners[starts])[0], hands[starts]):
        return frame
    return frame.iloc[np.lexsort([step, hands, pd.factorize(owners)[0]])].reset_index(drop=True)


def _check_without_steps(frame: pd.DataFrame, hand: np.ndarray, scorer: Scorer, ledger: Ledger) -> None:
    """Without steps, only the file's layout shows a hand that was recorded twice."""
    stepless = (hand >= 0) & (frame["step"].isna().to_numpy() if "step" in frame and has_actions(frame) else True)
    if not stepless.any():
        return
    rows = pd.DataFrame({"hand": hand, "owner": frame[scorer.unit].array.codes, ROW: frame[ROW]})[stepless]
    if not has_actions(frame):
        again = rows.index[rows["hand"].duplicated()]
        ledger.problem(frame, again, "hand", Contradiction.HAND_TWICE())
        return
    rows["sheet"] = ledger.sheet_of(rows[ROW])
    parts = rows.drop_duplicates(["hand", "sheet"])
    again = parts.index[parts["hand"].duplicated()]
    ledger.problem(frame, again, "hand", Contradiction.HAND_IN_TWO_FILES())
    runs = rows[rows["hand"] != rows.groupby("owner")["hand"].shift()]
    resumed = runs.index[runs.duplicated(["hand", "sheet"])]
    ledger.problem(frame, resumed, "hand", Contradiction.HAND_RESUMED())
    if "rt_ms" in frame:
        _check_repeated_rows(frame[stepless], hand[stepless], ledger)


def _check_repeated_rows(frame: pd.DataFrame, hand: np.ndarray, ledger: Ledger) -> None:
    """An action that comes again after the very same time is a copy, unless times are so coarse that they often tie."""
    action, time = frame["action"].array.codes, frame["rt_ms"].to_numpy()
    is_timed = np.append(False, hand[1:] == hand[:-1]) & ~np.isnan(time)
    same_action = np.append(False, action[1:] == action[:-1])
    same_time = np.append(False, time[1:] == time[:-1])
    twice = is_timed & same_action & same_time
    if not twice.any():
        return
    after_another = is_timed & ~same_action
    tie_rate = (same_time[after_another].sum() + 1) / (after_another.sum() + 2)
    occasions = is_timed & same_action

    def is_beyond_chance(expected: float) -> bool:
        return special.pdtrc(twice.sum() - 1, expected) < _BY_CHANCE  # Poisson: so many ties, or more

    if is_beyond_chance(tie_rate * occasions.sum()) and is_beyond_chance(_share_of_time(frame, twice)[occasions].sum()):
        ledger.problem(frame, twice, "action", Contradiction.ROW_TWICE())
    elif tie_rate < 0.5:
        ledger.notice_rows(frame[ROW][twice], Notice.REPEATED_ROW)


def _share_of_time(frame: pd.DataFrame, twice: np.ndarray) -> np.ndarray:
    """For each row, how usual its time is for its action. A deadline may end many turns with a pass at 5,000 ms."""
    others = frame.loc[~twice, ["action", "rt_ms"]]
    with_this_time = others.groupby(["action", "rt_ms"], observed=True)["action"].transform("size")
    share = (with_this_time - 1) / others.groupby("action", observed=True)["action"].transform("size")
    return share.reindex(frame.index).ffill().fillna(0).to_numpy()


def check_steps(frame: pd.DataFrame, starts: np.ndarray, unit: str, ledger: Ledger) -> None:
    """Steps that count 1, 2, 3 through every hand become integers. Others stay floats, to be counted anew."""
    lengths = np.diff(starts, append=len(frame))
    if lengths.max(initial=0) > limits.ACTIONS_IN_A_HAND:
        raise too_long(ledger.where(frame[ROW].iloc[starts[lengths.argmax()]]), lengths.max())
    if "step" not in frame or not has_actions(frame):
        return
    step = frame["step"].to_numpy()
    if np.array_equal(step, counted := steps_in(lengths)):
        frame["step"] = pd.Series(counted, frame.index, copy=False)
        return
    change = np.diff(step, prepend=np.nan)
    change[starts] = np.nan
    ledger.problem(frame, change == 0, "step", Contradiction.STEP_TWICE())
    # Steps may go up in tens, and may count on through all of a participant's hands.
    stride = 1
    if not (change == 1).any() and len(strides := change[change > 0]) > 5 and not (strides % strides.min()).any():
        stride = strides.min()
    gap = change > stride
    firsts, owners = step[starts], frame[unit].array.codes[starts]
    follows_on = (firsts[1:] == step[starts[1:] - 1] + stride)[owners[1:] == owners[:-1]]
    if np.isfinite(firsts).any() and 2 * follows_on.sum() <= len(follows_on):
        usual = pd.Series(firsts).mode().iloc[0]
        if usual <= stride and (firsts == usual).mean() >= 0.5:
            gap[starts[firsts > usual]] = True
    ledger.problem(frame, gap, "step", Contradiction.STEP_MISSING())


def in_bad_hands(frame: pd.DataFrame, faulty: np.ndarray, unit: str) -> np.ndarray:
    """The rows of every hand that has a faulty row."""
    if not len(faulty):
        return np.zeros(len(frame), bool)
    hand, rows = numbered(frame, unit, True), frame[ROW].to_numpy()
    bad = np.isin(rows, faulty) | (hand < 0)
    if has_actions(frame) and (hand < 0).any() and (hand >= 0).any():
        # A row that does not say whose it is may be missing from the hand on either side of it.
        placed = np.sort(rows[hand >= 0])
        after = np.searchsorted(placed, rows[hand < 0])
        bad |= np.isin(rows, placed[np.clip(np.append(after - 1, after), 0, len(placed) - 1)])
    if "group" in frame:  # reported once for each participant
        bad |= frame["group"].isna().to_numpy()
    return np.isin(hand, hand[bad])


def notice_missing_phases(frame: pd.DataFrame, ledger: Ledger) -> None:
    if "phase" in frame and cells.present(frame["phase"]):
        ledger.notice_rows(frame[ROW][frame["phase"].isna()], Notice.NO_PHASE)
