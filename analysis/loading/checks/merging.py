"""Put the rows of a pair's two members into the order of play: by step, by time, or else by their turns."""

import re
from collections import deque

import numpy as np
import pandas as pd

from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.columns.assemble import Assembly
from analysis.loading.names import plain
from analysis.loading.numerals import decimals
from analysis.loading.options import Options
from analysis.schema import PAIR
from analysis.scoring.scorer import Scorer
from analysis.scoring.target_the_two.openings import RULE_COLUMNS, rules_in
from sim.support.caller import option
from sim.support.errors import InputError
from sim.target_the_two.game.rules import POSITIONS, Rules

_HAND = [PAIR, "hand"]
_CLOCK = re.compile(r"(server|client|action|move)?(time|timestamp|datetime|clock|ora|orario|tempo|t)(ms|s)?")


def in_one_order(
    frame: pd.DataFrame, assembly: Assembly, scorer: Scorer, options: Options, ledger: Ledger
) -> pd.DataFrame:
    by_hand = frame.groupby(_HAND, observed=True, dropna=False)
    if "step" in frame and frame.duplicated([*_HAND, "step"]).mean() < 0.05:
        return frame
    changes = (frame["participant"].array.codes != by_hand["participant"].shift().array.codes).astype(int)
    is_long = by_hand["participant"].transform("size") > 3
    if (pd.Series(changes, frame.index).groupby(by_hand.ngroup()).transform("sum")[is_long] > 2).mean() > 0.5:
        order = pd.Series(np.arange(len(frame)), frame.index)  # the file has the members in turn already
    elif (clock := _clock(frame, assembly, options)) is not None:
        order = clock
    elif "deal" in frame and not scorer.impossible_deals(frame, ()):
        order = _by_turns(frame)
    else:
        raise InputError(
            f"{ledger.sheets[0].name}: the two members' actions lie apart, and nothing gives their order. Name a "
            f"column that counts the actions of the whole hand, with {option('--column step=NAME')}."
        )
    frame = frame.assign(step=order.groupby(by_hand.ngroup()).rank(method="first"))
    in_order = np.lexsort([frame["step"], frame["hand"], pd.factorize(frame[PAIR])[0]])
    return frame.iloc[in_order].reset_index(drop=True)


def _clock(frame: pd.DataFrame, assembly: Assembly, options: Options) -> pd.Series | None:
    """A column of moments, if under it the members do take turns. Two computers' clocks may differ."""
    found = [assembly.carried[name].loc[frame[ROW]] for name in assembly.carried if _CLOCK.fullmatch(plain(name))]
    if "rt_ms" in frame and options.times_from in ("deal", "start"):
        found.insert(0, pd.Series(decimals(frame["rt_ms"])))
    for column in found:
        if not pd.api.types.is_numeric_dtype(column):
            column = pd.to_datetime(column, errors="coerce", format="ISO8601", utc=True)
        ranks = column.set_axis(frame.index).rank(method="first")
        rows = frame.assign(at=ranks).sort_values([*_HAND, "at"])
        moves = rows[(rows["action"] != "peek") & (rows["legal"] != 0 if "legal" in rows else True)]
        if (
            not ranks.hasnans
            and (moves["participant"] == moves.groupby(_HAND, observed=True)["participant"].shift()).mean() < 0.1
        ):
            return ranks
    return None


def _by_turns(frame: pd.DataFrame) -> pd.Series:
    """The rules say whose turn it is. Without places, the first is whoever leaves fewer actions unexplained."""
    order = pd.Series(np.arange(len(frame)), frame.index, float)
    names = [name for name in ("action", "position", "deal", "participant", *RULE_COLUMNS) if name in frame]
    for _, rows in frame.groupby(_HAND, observed=True)[names]:
        own = [part for _, part in rows.groupby("participant", observed=True)]
        if len(own) != 2 or rows["deal"].isna().all() or rows["action"].hasnans:
            continue
        rules, deal = rules_in(rows)[0][0], rows["deal"].dropna().iloc[0]
        ways = [own, own[::-1]]
        if "position" in rows:
            ways = [way for way in ways if way[0]["position"].iloc[0] == POSITIONS[0]] or ways
        found = min((_in_turn(rules, deal, way) for way in ways), key=lambda found: found[0])
        order[found[1]] = np.arange(len(rows))
    return order


def _in_turn(rules: Rules, deal: str, members: list[pd.DataFrame]) -> tuple[tuple[int, bool], list[int]]:
    """How badly Color's and Number's actions fit together, and their order."""
    queues = {place: deque(rows["action"].items()) for place, rows in zip(POSITIONS, members)}
    state, order = rules.opening(deal), []
    while queues[state.position] and not rules.is_solved(state):
        row, action = queues[state.position].popleft()
        order.append(row)
        state = rules.step(state, action)
    left = [row for queue in queues.values() for row, _ in queue]
    return (len(left), not rules.is_solved(state)), order + left
