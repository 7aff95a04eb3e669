"""The designer's questions: is the opening fair, how often is a hand drawn, and which family wins?"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from analysis.loading import read_clean
from analysis.loading.options import Options
from analysis.questions import Question
from analysis.stats.describe import clustered_share
from sim.errors import InputError
from sim.patterns.rules import FAMILIES

if TYPE_CHECKING:
    from analysis.comparison import Result


def _shares(hands: pd.DataFrame) -> pd.DataFrame:
    finished = hands[hands["started"] & hands["solved"]]  # one row for each hand
    decided = finished[~finished["drawn"]]
    events = {
        "starter wins": decided["won"],
        "drawn": finished["drawn"],
        **{f"{family} win": decided["family"] == family for family in FAMILIES},
    }
    rows = [(name, len(hit), *clustered_share(hit, hands["table"][hit.index])) for name, hit in events.items()]
    return pd.DataFrame(rows, columns=["outcome", "hands", "share", "ci_low", "ci_high"])


def outcomes(logs: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """For each named log: the starter's and each family's share of won hands, and the share of draws.

    Intervals are 95% and allow for hands at one table being alike. ``change`` is the difference from the
    first log, with Newcombe's interval, for which the logs must be independent (simulate with different seeds).
    """
    parts: list[pd.DataFrame] = []
    for name, log in logs.items():
        reading = read_clean(log, Options())
        if reading.game.name != "patterns":
            raise InputError(f"{name!r} is a log of {reading.game.title}. Give logs of PATTERNS.")
        own = _shares(reading.hands)
        if parts:
            base = parts[0]
            own["change"] = own["share"] - base["share"]
            own["change_low"] = own["change"] - np.hypot(own["share"] - own["ci_low"], base["ci_high"] - base["share"])
            own["change_high"] = own["change"] + np.hypot(own["ci_high"] - own["share"], base["share"] - base["ci_low"])
        parts.append(own.assign(log=name, source="synthetic" if reading.synthetic else "recorded"))
    table = pd.concat(parts, ignore_index=True)
    return table[["log", *table.columns.drop(["log", "source"]), "source"]]


def designer_question(result: Result) -> Question:
    title = "Is the opening fair, how often is a hand drawn, and which family wins?"
    table = _shares(result.hands[result.selection.compared]).dropna()
    if table.empty:
        return Question.unanswerable(title, "no hand was finished")
    shares = [
        f"{row.outcome}: {row.share:.1%} (95% interval {row.ci_low:.1%} to {row.ci_high:.1%})"
        for row in table.itertuples()
    ]
    explanation = (
        "Over all compared tables, with draws as a share of finished hands and the rest as shares of won "
        f"hands. {'; '.join(shares).capitalize()}."
    )
    source = "synthetic" if result.synthetic else "recorded"
    return Question(title, explanation, table=table.assign(log="all tables", source=source))
