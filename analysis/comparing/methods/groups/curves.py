"""Means with their intervals, by group and by block of hands: the numbers behind the figures."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from analysis.arrays import numbers
from analysis.comparing.measures import Measure, Units
from analysis.comparing.methods.groups.comparison import Comparison
from analysis.comparing.study.matching import hand_numbers
from analysis.stats.basics.describe import mean_intervals
from analysis.stats.basics.level import Level

TIME = Measure("Seconds per move", lambda hands: (numbers(hands, "seconds"), numbers(hands, "moves")), "count")
USUAL_BLOCKS = 9
_LIMITS = {"share": (0, 1), "count": (0, np.inf), "other": (-np.inf, np.inf)}


def group_means(
    values: pd.DataFrame, name: str, measure: Measure, level: Level, along: Sequence[str] = ()
) -> pd.DataFrame:
    """The `mean` of the column `name`, with a t interval from `low` to `high` that stays within the possible."""
    table = mean_intervals(values, name, ["group", *along], level.alpha)
    table[["low", "high"]] = table[["low", "high"]].clip(*_LIMITS[measure.kind])
    return table


def _numbered_hands(result: Comparison) -> tuple[pd.DataFrame, pd.Series]:
    hands = result.study.hands[result.study.selection.included]
    return hands, pd.Series(hand_numbers(hands, result.study.game.unit), hands.index)


def _in_blocks(result: Comparison, size: int | None) -> pd.DataFrame:
    """The hands of all phases, each with the middle hand number of its `block`. No block spans two phases."""
    hands, number = _numbered_hands(result)
    size = size or max(1, round(number.nunique() / USUAL_BLOCKS))
    phases = [hands["group"], hands["phase"].fillna("")]
    first, last = (number.groupby(phases).transform(end) for end in ("min", "max"))
    blocks = ((last - first + 1) / size).round().clip(lower=1)
    keys = [*phases, (number - first) * blocks // (last - first + 1)]
    middle = (number.groupby(keys).transform("min") + number.groupby(keys).transform("max")) / 2
    return hands.assign(block=middle)


def means_by_block(result: Comparison, measure: Measure, size: int | None = None) -> pd.DataFrame:
    """A row for each group and block of about `size` hands, with the `perfect` player's value on its deals."""
    units = Units(_in_blocks(result, size), [result.study.game.unit, "group", "block"])
    values = units.labels.assign(value=units.values(measure), perfect=np.nan)
    name = next((name for name, own in result.study.game.measures.items() if own is measure), "")
    if result.study.game.perfect and (fraction := result.study.game.perfect(units.hands).get(name)):
        values["perfect"] = units.values(Measure("", lambda hands: fraction, "other"))
    values = result.study.by_cluster(values, ["block"])
    perfect = values.groupby(["group", "block"])["perfect"].mean()
    return group_means(values, "value", measure, result.study.level, ["block"]).join(perfect, on=["group", "block"])


def phase_spans(result: Comparison) -> pd.DataFrame:
    """Each phase's first and last hand number; empty unless a few phases follow one another."""
    hands, number = _numbered_hands(result)
    spans = number.groupby(hands["phase"]).agg(["min", "max"]).sort_values("min")
    in_turn = (spans["min"].to_numpy()[1:] > spans["max"].to_numpy()[:-1]).all()
    return spans if 1 < len(spans) <= 5 and in_turn else spans.iloc[:0]


def still_playing(result: Comparison) -> pd.DataFrame:
    """For each hand number and group, the share of those who started that reached it, before any exclusion."""
    study, owner = result.study, result.study.owner
    hands = study.hands.assign(**{owner: study.reading.lines(study.hands)})
    hands = hands[hands["group"].isin(study.groups)]
    number = pd.Series(hand_numbers(hands, study.game.unit), hands.index)
    owners = hands.assign(last=number.groupby(hands[owner]).transform("max")).drop_duplicates([owner, "group"])
    if len(study.without_moves):
        owners = pd.concat([owners, study.without_moves.assign(last=-np.inf)])
    reached, shares = np.unique(number), {}
    for group, rows in owners.groupby("group"):
        shares[group] = (rows["last"].to_numpy() >= reached[:, None]).mean(axis=1)
    return pd.DataFrame(shares, reached)
