"""What is known of the participants themselves: whether the groups are alike in it, and whether they cross factors."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from analysis.arrays import numbers
from analysis.comparing.messages import Caveat
from analysis.comparing.study.sample import Sample
from analysis.comparing.study.variables import are_numbered_labels, names_a_place
from analysis.groups import GROUP_IN_LOG
from analysis.loading import cells
from analysis.loading.audit.ledger import ROW
from analysis.loading.numerals import missing_codes
from analysis.loading.reading import Reading
from analysis.messages import Message
from analysis.schema import table_of
from sim.study.phases import ALL_HANDS
from sim.support.caller import option
from sim.support.text_type import TEXT

MOST_LEVELS, MOST_SCANNED = 12, 500
# Our server's columns that follow from play, and so say nothing of how alike the groups began.
FROM_PLAY = [
    *("status", "stopped_on", "hands_played", "actions_made", "partner", "place"),
    *("fee", "earnings", "payment", "currency", "seconds_corrected"),
]
_BALANCE = {
    **dict.fromkeys(["variable", "level", "group"], TEXT),
    **dict.fromkeys(["n", "missing"], "int64"),
    **dict.fromkeys(["mean", "sd", "standardised_difference"], "float64"),
}


@dataclass
class ParticipantParts:
    """The two parts of the table of participants. Sharing needs to know from which of them a column comes."""

    key: str  # the column of `ours` that `theirs` is indexed by
    ours: pd.DataFrame  # the labels, and what we computed
    theirs: pd.DataFrame  # the user's own columns

    @property
    def names(self) -> dict[str, str]:
        """The name of each of their columns in the whole table. One that is taken gets "_original" after it."""
        taken, names = {*self.ours, *self.theirs}, {}
        for column in self.theirs:
            name = column
            if column in self.ours:
                while name in taken:
                    name += "_original"
                taken.add(name)
            names[column] = name
        return names

    def joined(self) -> pd.DataFrame:
        if self.theirs.columns.empty:
            return self.ours.copy()
        return self.ours.join(self.theirs.rename(columns=self.names), on=self.key)


def columns_by_owner(sample: Sample) -> pd.DataFrame:
    """The columns of the file of people, and those others that the plan uses and that have one value for each owner."""
    found = dict(sample.reading.people.items())
    by_hand = {}
    for name in sample.plan.columns:
        if name not in found and not sample.variables.is_ours(name) and not sample.variables.is_of_actions(name):
            by_hand[name] = sample.variables.as_loaded(name)
    for name in sample.hands:
        if name not in sample.reading.hands:  # a factor or a cluster, as the analysis reads it
            by_hand[name] = sample.hands[name]
    owners = sample.hands[sample.owner]
    for name, column in by_hand.items():
        by_owner = column.groupby(owners)
        if name not in found and by_owner.nunique().max() <= 1:
            found[name] = by_owner.first()
    return pd.DataFrame(found, pd.Index(owners.unique(), name=sample.owner))


def suspected_codes(reading: Reading) -> dict[str, list[float]]:
    """Values such as 999 in the people's columns. In a column that the analysis uses, they are refused."""
    columns = reading.people.select_dtypes("number")
    return {name: missing_codes(numbers(columns, name), reading.options.real) for name in columns}


def _group_of_each(sample: Sample) -> pd.Series:
    return sample.compared.drop_duplicates(sample.owner).set_index(sample.owner)["group"]


def balance_of(sample: Sample, people: pd.DataFrame) -> pd.DataFrame:
    """A row for each of the people's columns, level and group. A level's mean is its share.

    There is no test: under random assignment every difference is chance, and what matters is its size.
    """
    group_of, groups = _group_of_each(sample), sample.groups
    if sample.within_people:  # every condition has the same people
        group_of, groups = pd.Series(ALL_HANDS, group_of.index), [ALL_HANDS]
    rows = []
    for name, column in _described_columns(sample, people).reindex(group_of.index).items():
        for level, values in _as_numbers(str(name), column).items():
            by_group = values.groupby(group_of).agg(["count", "size", "mean", "std"]).reindex(groups)
            difference = _standardised_difference(by_group, is_share=level is not None)
            for group, (count, size, mean, sd) in by_group.iterrows():
                row = {"variable": name, "level": level, "group": group, "n": count, "missing": size - count}
                row |= {"mean": mean, "sd": sd if level is None else None, "standardised_difference": difference}
                rows.append(row)
    return table_of(rows, _BALANCE)


def _described_columns(sample: Sample, people: pd.DataFrame) -> pd.DataFrame:
    """The people's columns, without those that make the design or follow from play, and without codes such as 999."""
    plan, hands = sample.plan, sample.hands
    left_out = [plan.by, *plan.factors, plan.cluster]
    if GROUP_IN_LOG in hands and hands.groupby(GROUP_IN_LOG)["group"].nunique().max() == 1:
        left_out.append(GROUP_IN_LOG)  # it is made of the factors
    columns = people.drop(columns=[name for name in left_out if name in people])
    if "actions_made" in columns:  # the file of people comes from our server
        columns = columns.drop(columns=FROM_PLAY, errors="ignore")
    for name, codes in suspected_codes(sample.reading).items():
        if name in columns:
            columns[name] = columns[name].mask(columns[name].isin(codes))
    return columns


def _standardised_difference(by_group: pd.DataFrame, is_share: bool) -> float:
    """The largest difference between two groups' means, over the root of the groups' mean variance."""
    means = by_group["mean"]
    variances = means * (1 - means) if is_share else by_group["std"] ** 2
    spread = np.sqrt(variances.mean())
    if not spread or means.count() < 2:
        return np.nan
    return (means.max() - means.min()) / spread


def _as_numbers(name: str, column: pd.Series) -> dict[str | None, pd.Series]:
    """A quantity, or an indicator for each label; nothing for free text."""
    if pd.api.types.is_numeric_dtype(column) and column.nunique() > 2:
        is_label = column.nunique() <= MOST_LEVELS and are_numbered_labels(name, column)
        if not is_label:
            return {} if names_a_place(name) else {None: column.astype(float)}
    labels = cells.recode(cells.as_categories(column), cells.unless_missing)
    levels = cells.present(labels)
    if len(levels) > MOST_LEVELS or len(levels) == labels.count():
        return {}
    levels = sorted(levels, key=float if pd.api.types.is_float_dtype(column) else str.casefold)
    return {level: (labels == level).astype(float).where(labels.notna()) for level in levels}


def shared_columns(reading: Reading) -> pd.DataFrame:
    """By owner, those of the user's columns in which people share values, as codes; -1 stands for no value."""
    owners, rows = reading.frame[reading.owner], reading.frame[ROW].to_numpy()
    firsts = np.flatnonzero(~owners.duplicated())
    labels = pd.Index(owners.iloc[firsts].astype(TEXT))
    in_first_rows = reading.carried.iloc[:, :MOST_SCANNED].loc[rows[firsts]].set_axis(labels)
    found = {}
    for name, column in [*in_first_rows.items(), *reading.people.reindex(labels).items()]:
        codes = cells.as_categories(column).array.codes
        given = codes[codes >= 0]
        if not 2 <= len(np.unique(given)) <= len(given) / 1.5:  # the same for all, or nearly everyone's own
            continue
        if name not in reading.people:
            logged = cells.as_categories(reading.carried[name].loc[rows]).reset_index(drop=True)
            if logged.groupby(owners, observed=True).nunique().max() > 1:
                continue
        found[name] = codes
    return pd.DataFrame(found, labels)


def about_crossed_groups(sample: Sample) -> list[Message]:
    """Point to two columns that look like the factors behind the groups."""
    group_of = _group_of_each(sample)
    group, names = pd.factorize(group_of)
    columns = shared_columns(sample.reading).drop(columns=sample.plan.factors, errors="ignore")
    columns = columns.reindex(group_of.index, fill_value=-1)

    # A factor has one level in each group, and some groups have the same.
    factors = []
    for name, codes in columns.items():
        levels = pd.DataFrame({"level": codes.to_numpy(), "group": group})[codes.to_numpy() >= 0].drop_duplicates()
        if len(levels) == len(names) and 1 < levels["level"].nunique() < len(names):
            factors.append(name)

    for first, second in combinations(factors[:10], 2):
        both = columns[[first, second]]
        has_every_cell = len(both.drop_duplicates()) == both.nunique().prod()
        if has_every_cell:
            return [Caveat.CROSSED_GROUPS(names=[first, second], how=option(f"--between {first} --between {second}"))]
    return []
