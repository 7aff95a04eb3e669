"""Recognise a log of pairs, and put its two members' rows together.

Afterwards a log has the column `pair` only if pairs played. Each hand is then the pair's, and `participant` is still
the person who acted. A log that names only its pairs has no `participant`.
"""

import numpy as np
import pandas as pd

from analysis.arrays import codes_in
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.checks import pair_counts
from analysis.loading.checks.merging import in_one_order
from analysis.loading.checks.partners import SIDE, TOGETHER, members_in_hand, sides_of, too_many_members
from analysis.loading.checks.studies import study_of_each
from analysis.loading.columns.assemble import Assembly
from analysis.loading.messages import Contradiction
from analysis.loading.names import names_a_pair
from analysis.loading.options import Options
from analysis.schema import PAIR, has_actions
from analysis.scoring.scorer import Fault, Replay, Scorer
from sim.support.caller import option
from sim.support.errors import InputError
from sim.support.text_type import TEXT
from sim.target_the_two.game.rules import POSITIONS

FEWEST_HANDS = 8


def _keep_one_place(frame: pd.DataFrame) -> float:
    """Of people's hands with two moves or more, the share in which they move from one place only."""
    if "position" not in frame:
        return np.nan
    is_move = (frame["action"] != "peek") & (frame["legal"] != 0 if "legal" in frame else True)
    places = frame.loc[is_move, [*SIDE, "position"]].groupby(SIDE, observed=True)["position"]
    distinct = places.nunique().to_numpy()[places.count().to_numpy() > 1]
    return (distinct == 1).mean() if len(distinct) else np.nan


def _solved_alone(frame: pd.DataFrame, scorer: Scorer) -> float:
    """The share of people's hands that their own actions solve."""
    rows = frame.dropna(subset=[*SIDE, "action", "deal"]).sort_values(SIDE, kind="stable").head(20_000)
    if rows.empty or scorer.impossible_deals(rows, ()):
        return np.nan
    rows = rows.drop(columns=["position", "legal", "rt_ms"], errors="ignore")
    return scorer.replay(rows, np.flatnonzero(~rows.duplicated(SIDE))).hands["solved"].mean()


def _acted_together(frame: pd.DataFrame, scorer: Scorer, is_named_pair: bool) -> bool:
    """Or whether each plays hands of their own, as in a matched design."""
    people = frame.groupby([PAIR, "hand"], observed=True)["participant"].nunique()
    if not np.isnan(share := _keep_one_place(frame)):
        return share > 0.5
    if "position" in frame and frame["position"].nunique() == 1:  # no second place has had a turn yet
        return is_named_pair
    if "step" in frame and people.max() == 2 and frame.duplicated([PAIR, "hand", "step"]).mean() < 0.05:
        return True
    return people.max() > 1 and not ("deal" in frame and _solved_alone(frame, scorer) > 0.5)


def _looks_like_pairs(frame: pd.DataFrame, scorer: Scorer) -> bool:
    if len(sample := frame.head(3000)) < 4 * FEWEST_HANDS:
        return False
    hands = len(sample.drop_duplicates(SIDE))
    if sample["participant"].nunique() < 2 or "position" in frame:
        return hands > 1 and _keep_one_place(sample) > 0.9
    has_many = hands > 2 * FEWEST_HANDS
    ends = sample.drop_duplicates(SIDE, keep="last")["action"]
    return "deal" in frame and has_many and _solved_alone(sample, scorer) < 0.15 and (ends != "target").mean() > 0.05


def _names_only_pairs(frame: pd.DataFrame, assembly: Assembly) -> bool:
    """Whether what was read as the participant is just the pair's label again."""
    if all(log.chosen["participant"] == log.chosen.get(PAIR) for log in assembly.logs):
        return True
    people, pairs = frame["participant"].array, frame[PAIR].array
    return people.categories.equals(pairs.categories) and np.array_equal(people.codes, pairs.codes)


def as_pairs(frame: pd.DataFrame, assembly: Assembly, scorer: Scorer, options: Options, ledger: Ledger) -> pd.DataFrame:
    """The log with each pair's rows in one sequence; or, if its people played alone, without the column `pair`."""
    if PAIR not in frame or frame[PAIR].isna().all():
        if options.columns.get(PAIR) != "":
            _require_no_signs_of_pairs(frame, assembly, scorer, ledger)
        return frame.drop(columns=PAIR, errors="ignore")

    only_pairs = _names_only_pairs(frame, assembly)
    theirs = next((log.chosen[PAIR][-1] for log in assembly.logs if PAIR in log.chosen), None)
    if not only_pairs and not _played_together(frame, names_a_pair(theirs or PAIR), scorer, options, ledger):
        if theirs and not all(log.sheet.program for log in assembly.logs):  # it is then a column like any other
            assembly.carried[theirs] = frame.drop_duplicates(ROW).set_index(ROW)[PAIR].astype(TEXT)
        if not has_actions(frame):  # the column may have been the wrong one
            _require_no_signs_of_pairs(frame, assembly, scorer, ledger)
        return frame.drop(columns=PAIR)

    ledger.problem(frame, frame[PAIR].isna().to_numpy(), PAIR, Contradiction.MISSING_VALUE(name=PAIR))
    if only_pairs:
        return frame.drop(columns="participant")
    if has_actions(frame):
        return in_one_order(frame.copy(deep=False), assembly, scorer, options, ledger)
    return pair_counts.one_row_for_each_hand(frame, options, ledger)


def _require_no_signs_of_pairs(frame: pd.DataFrame, assembly: Assembly, scorer: Scorer, ledger: Ledger) -> None:
    if has_actions(frame) and _looks_like_pairs(frame, scorer):
        sign = "each person has only one side of each hand"
    elif not has_actions(frame) and pair_counts.have_twins(
        frame, study_of_each(frame, "participant", assembly, ledger)
    ):
        sign = "people come in twos who have the same count of moves in every hand (unless one is a copy of the other)"
    else:
        return
    raise InputError(
        f"{ledger.sheets[0].name}: this looks like a log of pairs, because {sign}. Name the column that says who "
        f"played with whom: {option('--column pair=NAME')}. If people did play alone, use {option('--column pair=')}."
    )


def _played_together(
    frame: pd.DataFrame, is_named_pair: bool, scorer: Scorer, options: Options, ledger: Ledger
) -> bool:
    if not has_actions(frame):
        return pair_counts.played_together(frame, is_named_pair, options, ledger)
    if not _acted_together(frame, scorer, is_named_pair):
        return False
    # A third person in a single hand is a slip in that hand, which the replay will find.
    sides = sides_of(frame)
    crowded_hands = sides[members_in_hand(sides) > 2].drop_duplicates(TOGETHER)
    if crowded_hands.duplicated([PAIR, "group"]).any():
        raise too_many_members(frame, ledger)
    return True


def turn_faults(frame: pd.DataFrame, starts: np.ndarray, replay: Replay) -> list[Fault]:
    """Each place has one member throughout a hand, and the two places have different ones."""
    position = replay.columns.get("position", frame.get("position"))
    if PAIR not in frame or "participant" not in frame or position is None:
        return []
    hand = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(frame)))
    rows = pd.DataFrame({"place": codes_in(pd.Series(position), POSITIONS), "who": frame["participant"].array.codes})
    is_wrong = rows["who"] != rows.groupby([hand, "place"])["who"].transform("first")
    is_wrong |= rows["place"] != rows.groupby([hand, "who"])["place"].transform("first")
    wrong = np.flatnonzero(is_wrong)
    wrong = wrong[np.unique(hand[wrong], return_index=True)[1]]
    return [Fault(wrong, "participant", Contradiction.OUT_OF_TURN())] if len(wrong) else []
