"""The designer's questions: is the opening fair, how often is a hand drawn, and which family wins?"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from analysis.comparing.methods.groups.comparison import Comparison
from analysis.comparing.methods.groups.questions import QuestionData, unanswerable
from analysis.loading.provenance import read_clean
from analysis.stats.basics.describe import clustered_share
from analysis.stats.basics.level import ALPHA
from sim.patterns.rules import FAMILIES
from sim.support.errors import InputError


def _shares(hands: pd.DataFrame, alpha: float = ALPHA) -> pd.DataFrame:
    finished = hands[hands["started"] & hands["solved"]]  # one row for each hand
    decided = finished[~finished["drawn"]]
    events = {
        "starter wins": decided["won"],
        "drawn": finished["drawn"],
        **{f"{family} win": decided["family"] == family for family in FAMILIES},
    }
    rows = [(name, len(hit), *clustered_share(hit, hands["table"][hit.index], alpha)) for name, hit in events.items()]
    return pd.DataFrame(rows, columns=["outcome", "hands", "share", "ci_low", "ci_high"])


def outcomes(logs: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Estimate how often the starter wins, a hand is drawn, and each family wins.

    Parameters
    ----------
    logs : dict
        Logs of PATTERNS by name. To compare them they must be independent, so simulate with different seeds.

    Returns
    -------
    DataFrame
        For each log and outcome, its ``share`` with a 95% interval that allows for hands at one table being alike.
        Draws are a share of finished hands, and the rest of won ones. ``change`` is the difference from the first log.

    References
    ----------
    Wilson (1927), Journal of the American Statistical Association 22, 209-212, for the shares.
    Newcombe (1998), Statistics in Medicine 17, 873-890, for their differences.

    Examples
    --------
    >>> table = analysis.games.patterns.outcomes({"usual": sim.simulate("patterns", 10)})
    >>> table["outcome"].tolist()
    ['starter wins', 'drawn', 'runs win', 'twos win', 'fours win']
    """
    parts: list[pd.DataFrame] = []
    for name, log in logs.items():
        reading = read_clean(log)
        if reading.scorer.name != "patterns":
            raise InputError(f"{name!r} is a log of {reading.scorer.title}. Give logs of PATTERNS.")
        shares = _shares(reading.hands)
        if parts:
            base = parts[0]
            shares["change"] = shares["share"] - base["share"]
            shares["change_low"] = shares["change"] - np.hypot(
                shares["share"] - shares["ci_low"], base["ci_high"] - base["share"]
            )
            shares["change_high"] = shares["change"] + np.hypot(
                shares["ci_high"] - shares["share"], base["share"] - base["ci_low"]
            )
        parts.append(shares.assign(log=name, source="synthetic" if reading.synthetic else "recorded"))
    table = pd.concat(parts, ignore_index=True)
    return table[["log", *table.columns.drop(["log", "source"]), "source"]]


def ask(result: Comparison) -> dict[str, QuestionData]:
    return {"outcomes": _outcomes_question(result)}


def _outcomes_question(result: Comparison) -> QuestionData:
    title = "Is the opening fair, how often is a hand drawn, and which family wins?"
    table = _shares(result.study.compared, result.study.level.alpha).dropna()
    if table.empty:
        return unanswerable(title, "no hand was finished")
    confidence = result.study.level.confidence
    shares = [
        f"{row.outcome}: {row.share:.1%} ({confidence} interval {row.ci_low:.1%} to {row.ci_high:.1%})"
        for row in table.itertuples()
    ]
    explanation = (
        "Over all compared tables, with draws as a share of finished hands and the rest as shares of won "
        f"hands. {'; '.join(shares).capitalize()}."
    )
    source = "synthetic" if result.study.synthetic else "recorded"
    return QuestionData(title, explanation, table=table.assign(log="all tables", source=source))
