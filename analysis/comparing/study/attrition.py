"""Who started, who finished, and where the others stopped."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from analysis.comparing.labels import DIFFERS, NOT_COMPARABLE, UNDECIDED
from analysis.comparing.study.matching import hand_numbers
from analysis.stats.basics.samples import ALPHA
from analysis.stats.two_groups.resampling import RESAMPLES, omnibus
from sim.support.text_type import TEXT


def attrition(
    hands: pd.DataFrame, unit: str, groups: Sequence[str], seed: int, clusters: pd.Series | None, absent: pd.DataFrame
) -> pd.DataFrame:
    """A row for each group. A participant finished if they reached the study's last hand. The `absent` never acted.

    `p` is Fisher's exact test, over all groups, of the share of units that finished. With `clusters` it is the
    permutation test of each cluster's share.
    """
    hands = hands.loc[hands["group"].isin(groups), list(dict.fromkeys(["participant", unit, "group", "hand", "phase"]))]
    hands = hands.assign(number=hand_numbers(hands, unit))
    members = hands[["participant", "group"]].drop_duplicates()
    if members["participant"].duplicated().any():  # conditions within people: there is one study for all
        hands = hands.assign(group=groups[0])
    people = hands.sort_values("number").drop_duplicates("participant", keep="last")
    people = people.assign(finished=people["number"] >= people["group"].map(_last_hands(hands, people, unit)))
    people = people.drop(columns="group").merge(members, on="participant")
    if len(absent):
        people = pd.concat([people, absent.assign(number=np.nan, finished=False)], ignore_index=True)
    rows = []
    for group in groups:
        members = people[people["group"] == group]
        stopped = members[~members["finished"]]
        rows.append(
            (group, len(members), len(members) - len(stopped), len(stopped), _where(stopped) if len(stopped) else None)
        )
    table = pd.DataFrame(rows, columns=["group", "started", "finished", "stopped", "stopped_at"])
    units = people.groupby([unit, "group"])["finished"].all().reset_index()
    if len(groups) < 2 or units[unit].duplicated().any():  # groups that share a table, or people, stop together
        p = np.nan
    elif clusters is None:
        p = _fisher_p(units, seed)
    else:
        p = _clustered_p(units, clusters.reindex(units[unit]).to_numpy(), seed)
    verdict = NOT_COMPARABLE if np.isnan(p) else DIFFERS if p < ALPHA else UNDECIDED
    return table.astype({"stopped_at": TEXT}).assign(p=p, verdict=verdict)


def _where(stopped: pd.DataFrame) -> str:
    counts = {"before their first action": stopped["number"].isna().sum()}
    counts |= {f"at hand {hand:.0f}": count for hand, count in stopped["number"].value_counts().sort_index().items()}
    return ", ".join(f"{count} {place}" for place, count in counts.items() if count)


def _last_hands(hands: pd.DataFrame, people: pd.DataFrame, unit: str) -> pd.Series:
    """The number of the study's last hand, for each group."""
    # One unit's extra hand does not make leavers of all the others.
    reached = people.drop_duplicates(unit)["number"].to_numpy()
    end = reached[-2] if len(reached) > 2 else reached[-1]
    hands = hands[hands["number"] <= end]
    phases = hands["phase"].fillna("")
    final = hands[phases == phases[hands["number"] == end].iloc[0]].groupby("group")["number"].agg(["min", "max"])
    # A group with a shorter earlier phase ends sooner, but plays the final phase at full length.
    length = final["max"] - final["min"]
    return final["max"][length == length.max()].reindex(people["group"].unique(), fill_value=end)


def _clustered_p(units: pd.DataFrame, clusters: np.ndarray, seed: int) -> float:
    shares = units.groupby([clusters, "group"])["finished"].mean().unstack()
    if (shares.count(axis=1) > 1).any():  # clusters that hold several groups did not get the treatment
        return _fisher_p(units, seed)
    return omnibus(list(shares.to_numpy().T), seed).get("p", np.nan)


def _fisher_p(units: pd.DataFrame, seed: int) -> float:
    if units["finished"].nunique() < 2:
        return 1.0
    counts = stats.contingency.crosstab(units["finished"], units["group"]).count
    many_groups = stats.MonteCarloMethod(n_resamples=RESAMPLES, rng=np.random.default_rng(seed))
    return float(stats.fisher_exact(counts, method=many_groups if counts.shape[1] > 2 else None).pvalue)
