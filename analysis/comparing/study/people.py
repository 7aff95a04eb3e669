"""What is known of the participants themselves: whether the groups are alike in it, and whether they cross factors."""

from itertools import combinations

import numpy as np
import pandas as pd

from analysis.comparing.messages import Caveat
from analysis.comparing.study.variables import are_numbered_labels, names_a_place
from analysis.loading import cells
from analysis.loading.audit.ledger import ROW
from analysis.loading.reading import Reading
from analysis.messages import Message
from analysis.schema import table_of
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


def balance(people: pd.DataFrame, group_of: pd.Series, groups: list[str]) -> pd.DataFrame:
    """A row for each column, level and group. A level's mean is its share.

    There is no test: under random assignment every difference is chance, and what matters is its size.
    """
    rows = []
    if "actions_made" in people:
        people = people.drop(columns=FROM_PLAY, errors="ignore")
    for name, column in people.reindex(group_of.index).items():
        for level, values in _as_numbers(str(name), column).items():
            by_group = values.groupby(group_of).agg(["count", "size", "mean", "std"]).reindex(groups)
            variances = by_group["std"] ** 2 if level is None else by_group["mean"] * (1 - by_group["mean"])
            spread = np.sqrt(variances.mean())
            can_differ = spread and by_group["mean"].count() > 1
            gap = (by_group["mean"].max() - by_group["mean"].min()) / spread if can_differ else np.nan
            for group, (count, size, mean, sd) in by_group.iterrows():
                row = {"variable": name, "level": level, "group": group, "n": count, "missing": size - count}
                rows.append(row | {"mean": mean, "sd": sd if level is None else None, "standardised_difference": gap})
    return table_of(rows, _BALANCE)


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
    """By participant, the people's and the log's own columns in which people share values, as codes; -1 for none."""
    owners = reading.frame["participant"]
    rows, firsts = reading.frame[ROW].to_numpy(), np.flatnonzero(~owners.duplicated())
    names, found = pd.Index(owners.iloc[firsts].astype(TEXT)), {}
    at_first = reading.carried.iloc[:, :MOST_SCANNED].loc[rows[firsts]].set_axis(names)
    for name, column in [*at_first.items(), *reading.people.reindex(names).items()]:
        codes = cells.as_categories(column).array.codes
        if not 2 <= len(np.unique(codes[codes >= 0])) <= np.count_nonzero(codes >= 0) / 1.5:
            continue
        if name not in reading.people:
            logged = cells.as_categories(reading.carried[name].loc[rows]).reset_index(drop=True)
            if logged.groupby(owners, observed=True).nunique().max() > 1:
                continue
        found[name] = codes
    return pd.DataFrame(found, names)


def about_crossed_groups(columns: pd.DataFrame, group_of: pd.Series) -> list[Message]:
    """Two columns that look like the factors behind the groups."""
    columns, group = columns.reindex(group_of.index, fill_value=-1), pd.factorize(group_of)[0]
    factors = []
    for name, codes in columns.items():
        pairs = pd.DataFrame({"level": codes.to_numpy(), "group": group})[codes.to_numpy() >= 0].drop_duplicates()
        if 1 < pairs["level"].nunique() < len(pairs) == group.max() + 1:
            factors.append(name)
    for pair in combinations(factors[:10], 2):
        if len(columns[list(pair)].drop_duplicates()) == columns[list(pair)].nunique().prod():
            return [Caveat.CROSSED_GROUPS(names=list(pair), how=option(f"--between {pair[0]} --between {pair[1]}"))]
    return []
