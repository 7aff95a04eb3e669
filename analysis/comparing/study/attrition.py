"""Who started, who finished, and where the others stopped."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from scipy import stats

from analysis.comparing.labels import DIFFERS, NOT_COMPARABLE, UNDECIDED
from analysis.comparing.study.matching import hand_numbers
from analysis.comparing.study.sample import Sample
from analysis.groups import GROUP_IN_LOG
from analysis.loading.columns.people import ERASED
from analysis.stats.two_groups.counts import fisher_of_many
from analysis.stats.two_groups.resampling import omnibus
from sim.support.text_type import TEXT


def attrition_of(sample: Sample, withheld: Collection[str] = ()) -> pd.DataFrame:
    """A row for each group.

    Someone finished if our server's file of people says so. Without one, it is enough to reach the study's last hand.
    Owners who are `withheld` are counted, but the table does not say where they stopped.

    `p` is Fisher's exact test, over all groups, of the share of units that finished. With clusters it is the
    permutation test of each cluster's share.
    """
    without_hands = not_in_log(sample)
    is_erased = without_hands["status"] == ERASED
    absent, withdrawn = without_hands[~is_erased], without_hands[is_erased]
    owners = _how_far_each_came(sample, absent)
    owners["withheld"] = owners[sample.owner].isin(withheld)
    rows = []
    for group in sample.groups:
        started = owners[owners["group"] == group]
        stopped = started[~started["finished"]]
        rows.append(
            {
                "group": group,
                "started": len(started),
                "finished": len(started) - len(stopped),
                "stopped": len(stopped),
                "stopped_at": _where(stopped) if len(stopped) else None,
                "withdrawn": int((withdrawn["group"] == group).sum()),
            }
        )
    p = _p_of_equal_shares(sample, owners, absent)
    if np.isnan(p):
        verdict = NOT_COMPARABLE
    elif p < sample.plan.alpha:
        verdict = DIFFERS
    else:
        verdict = UNDECIDED
    return pd.DataFrame(rows).astype({"stopped_at": TEXT}).assign(p=p, verdict=verdict)


def not_in_log(sample: Sample) -> pd.DataFrame:
    """People who never played or who withdrew, with the group in which each would have been compared."""
    absent, owner = sample.reading.without_moves, sample.owner
    if absent.empty:
        return pd.DataFrame(columns=[owner, "group", "status"])
    if GROUP_IN_LOG in sample.hands:
        # We know only their group in the log. That tells the compared group if all who played in it had that one.
        members = sample.hands[[GROUP_IN_LOG, "group", owner]].drop_duplicates()
        in_log = members.groupby(GROUP_IN_LOG)[owner].transform("nunique")
        holds_for_all = members.groupby([GROUP_IN_LOG, "group"])[owner].transform("size") == in_log
        leads_to = members.loc[holds_for_all, [GROUP_IN_LOG, "group"]].drop_duplicates()
        absent = absent.rename(columns={"group": GROUP_IN_LOG}).merge(leads_to)
    return absent[absent["group"].isin(sample.groups)]


def _played_hands(sample: Sample) -> pd.DataFrame:
    """Every hand that the compared groups played. One that loading skipped was played all the same."""
    hands, skipped, owner = sample.hands, sample.reading.audit.skipped_hands, sample.owner
    if len(skipped) and sample.game.unit != "table":
        if GROUP_IN_LOG in hands:
            last_group = hands.drop_duplicates(owner, keep="last").set_index(owner)["group"]
            skipped = skipped.assign(group=skipped[owner].map(last_group))
        hands = pd.concat([hands, skipped], ignore_index=True).sort_values("hand", kind="stable")
        hands["phase"] = hands.groupby("hand")["phase"].transform("first")
    hands = hands.assign(**{owner: sample.reading.lines(hands)})
    columns = list(dict.fromkeys([owner, sample.game.unit, "group", "hand", "phase"]))
    return hands.loc[hands["group"].isin(sample.groups), columns]


def _how_far_each_came(sample: Sample, absent: pd.DataFrame) -> pd.DataFrame:
    """A row for each owner and group, with the `number` of their last hand and whether they `finished`."""
    hands, owner, unit = _played_hands(sample), sample.owner, sample.game.unit
    hands = hands.assign(number=hand_numbers(hands, unit))
    members = hands[[owner, "group"]].drop_duplicates()
    if members[owner].duplicated().any():  # conditions within people: there is one study for all
        hands = hands.assign(group=sample.groups[0])
    last = hands.sort_values("number").drop_duplicates(owner, keep="last")
    last = last.assign(finished=last["number"] >= last["group"].map(_last_hands(hands, last, unit)))
    recorded = sample.reading.finished_on_server
    if len(recorded):  # the log cannot show how many hands the study had, if few or none played them all
        said = last[owner].astype(TEXT).map(recorded)
        last = last.assign(finished=said.where(said.notna(), last["finished"]).astype(bool))
    owners = last.drop(columns="group").merge(members, on=owner)
    if absent.empty:
        return owners
    return pd.concat([owners, absent.assign(number=np.nan, finished=False)], ignore_index=True)


def _p_of_equal_shares(sample: Sample, owners: pd.DataFrame, absent: pd.DataFrame) -> float:
    unit, clusters = sample.game.unit, sample.clusters
    units = owners.groupby([unit, "group"])["finished"].all().reset_index()
    if len(sample.groups) < 2 or units[unit].duplicated().any():  # groups that share a table, or people, stop together
        return np.nan
    if clusters is None:
        return _fisher_p(units, sample.plan.seed)
    if len(absent) and sample.plan.cluster in absent:
        clusters = pd.concat([clusters, absent.set_index(sample.owner)[sample.plan.cluster]])
        clusters = clusters[~clusters.index.duplicated()]
    return _clustered_p(units, clusters.reindex(units[unit]).to_numpy(), sample.plan.seed)


def _where(stopped: pd.DataFrame) -> str:
    """Such as "1 before their first action, 2 at hand 7"."""
    places = []
    never_acted = stopped["number"].isna().sum()
    if never_acted:
        places.append(f"{never_acted} before their first action")
    for hand, count in stopped["number"][~stopped["withheld"]].value_counts().sort_index().items():
        places.append(f"{count} at hand {hand:.0f}")
    if stopped["withheld"].any():
        places.append(f"{stopped['withheld'].sum()} among those excluded")
    return ", ".join(places)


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
    if counts.shape[1] == 2:
        return float(stats.fisher_exact(counts).pvalue)
    return fisher_of_many(counts, seed)
