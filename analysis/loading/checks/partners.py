"""Find who played with whom, and give each two people one label in the column `pair`.

Whether the two did play together is decided afterwards, in `pairs`.
"""

import pandas as pd

from analysis.loading import cells
from analysis.loading.audit.ledger import ROW, Ledger
from analysis.loading.checks.other_columns import OtherColumns
from analysis.loading.columns.people import by_loose_label, loose_label
from analysis.loading.names import names_a_pair, names_a_partner, names_a_session, names_a_sitting
from analysis.loading.options import Options
from analysis.schema import PAIR, has_actions
from sim.support.caller import option
from sim.support.errors import InputError, quoted
from sim.support.text_type import TEXT

SIDE = ["participant", "hand"]  # one person's side of a hand
TOGETHER = [PAIR, "group", "hand"]  # those who are said to have played a hand together
_MOST = 0.8


def find_pairs(frame: pd.DataFrame, others: OtherColumns, options: Options, ledger: Ledger) -> None:
    """The log gets no column `pair` if nothing says who played with whom."""
    if PAIR not in frame and PAIR not in options.columns:
        _take_from_other_columns(frame, others, ledger)
    if PAIR in frame:
        _fill_gaps(frame)
        _tell_sittings_apart(frame, others, ledger)
        if not has_actions(frame):
            _tell_recorders_apart(frame, others)
        _name_by_members(frame)


def _take_from_other_columns(frame: pd.DataFrame, others: OtherColumns, ledger: Ledger) -> None:
    """From a column that names each person's partner, or from the pairs in the file of people."""
    for name in others.names(names_a_partner):
        labels = _pairs_of_partners(frame, others.text(name, frame), name, ledger)
        if labels is not None:
            frame[PAIR] = cells.as_categories(labels)
            return
    for name in others.names(names_a_pair)[:1]:
        frame[PAIR] = cells.as_categories(others.text(name, frame))


def _pairs_of_partners(frame: pd.DataFrame, partners: pd.Series, name: str, ledger: Ledger) -> pd.Series | None:
    """For each row, a label such as "s1+s2". None if people do not name each other, as where it says "human"."""
    rows = pd.DataFrame({"person": frame["participant"].astype(TEXT), "named": partners, ROW: frame[ROW]})
    links = rows.dropna().drop_duplicates(["person", "named"])
    in_log = set(cells.present(frame["participant"]))
    loose = by_loose_label(in_log)
    found = [_label_in_log(named, person, in_log, loose) for person, named in zip(links["person"], links["named"])]
    both_ways = set(zip(found, links["person"]))
    is_mutual = [person != other and (person, other) in both_ways for person, other in zip(links["person"], found)]
    if 2 * sum(is_mutual) <= len(links):
        return None

    with_partner = set(links["person"])
    labels = []
    for person, other, row, mutual in zip(links["person"], found, links[ROW], is_mutual):
        if not mutual and other != person and other in with_partner:
            raise InputError(
                f"{ledger.where(row)}: in the column {quoted(name)}, participant {quoted(person)} names "
                f"{quoted(other)}, but {quoted(other)} names someone else. Correct the partner. If people played "
                f"alone, use {option('--column pair=')}."
            )
        labels.append("+".join(sorted([person, other])))
    links = links[["person", "named"]].assign(label=labels)
    return rows.merge(links, "left", on=["person", "named"])["label"].astype(TEXT).set_axis(frame.index)


def _label_in_log(named: str, person: str, in_log: set[str], loose: dict[str, str]) -> str:
    """The partner's label. Where a session stands before the `person`'s own number, it also does before this one."""
    pieces = person.split("-")
    for length in reversed(range(len(pieces))):
        label = "-".join([*pieces[:length], named])
        if label in in_log:
            return label
    return loose.get(loose_label(named), named)


def _fill_gaps(frame: pd.DataFrame) -> None:
    """The pair may stand on one row of a hand, or on one row of a person who keeps their partner."""
    if not frame[PAIR].hasnans:
        return
    rows = frame[[PAIR, *SIDE]].astype({PAIR: TEXT, "participant": TEXT})
    rows[PAIR] = rows[PAIR].fillna(rows.groupby(SIDE)[PAIR].transform("first"))
    of_each = rows.groupby("participant")[PAIR]
    only_pair = of_each.transform("first").where(of_each.transform("nunique") == 1)
    frame[PAIR] = cells.as_categories(rows[PAIR].fillna(only_pair))


def sides_of(frame: pd.DataFrame) -> pd.DataFrame:
    """A row for each person in each hand of each pair."""
    return frame[[PAIR, "group", *SIDE, ROW]].dropna(subset=[PAIR, *SIDE]).drop_duplicates([PAIR, *SIDE])


def members_in_hand(sides: pd.DataFrame, *within: pd.Series) -> pd.Series:
    """For each of the `sides`, how many people have that pair's label in that hand, and the same values `within`."""
    keys = [sides[name] for name in TOGETHER]
    return sides.groupby([*keys, *within], observed=True, dropna=False)[ROW].transform("size")


def _tell_sittings_apart(frame: pd.DataFrame, others: OtherColumns, ledger: Ledger) -> None:
    """Where the pairs' numbers restart in each sitting, put the sitting before them."""
    sides = sides_of(frame)
    crowded = (members_in_hand(sides) > 2).sum()
    if not crowded:
        return
    sittings = [others.text(name, sides).fillna("") for name in others.names(names_a_sitting)]
    if len(sittings) > 1:  # the sittings may in turn be numbered within each lab
        sittings.append(sittings[0].str.cat(sittings[1:], sep="-"))
    sittings.append(pd.Series(ledger.sheet_of(sides[ROW].to_numpy()) + 1, sides.index).astype(TEXT))
    for sitting in sittings:
        members = members_in_hand(sides, sitting)
        if (members == 2).mean() >= _MOST and (members > 2).sum() < crowded:
            _put_before_labels(frame, sides, sitting)
            return


def _tell_recorders_apart(frame: pd.DataFrame, others: OtherColumns) -> None:
    """Where only one member's counts were recorded, people of different sessions may share a pair's number."""
    sides = sides_of(frame)
    if (members_in_hand(sides) == 1).mean() >= _MOST:
        return
    for name in others.names(names_a_session):
        session = others.text(name, sides).fillna("")
        is_shared = 2 * session.nunique() < sides["participant"].nunique()  # online, each person may have their own
        if is_shared and (members_in_hand(sides, session) == 1).mean() >= _MOST:
            _put_before_labels(frame, sides, session)
            return


def _put_before_labels(frame: pd.DataFrame, sides: pd.DataFrame, sitting: pd.Series) -> None:
    _relabel(frame, sides[[PAIR, *SIDE]].assign(label=sitting + "-" + sides[PAIR].astype(TEXT)))


def _name_by_members(frame: pd.DataFrame) -> None:
    """A lab may use a label again in another group, or for other partners. Such pairs are named as "s1+s2"."""
    sides = sides_of(frame)
    is_reused = sides.groupby(PAIR, observed=True)["participant"].transform("nunique") > 2
    sides = sides[is_reused].sort_values("hand", kind="stable")
    if sides.empty:
        return
    sides = sides.astype({"participant": TEXT})
    both = _both_members(sides, TOGETHER)
    # One member alone acts in a hand of one move. The partner is then that of the hands around it.
    own = both.groupby([sides[PAIR], sides["participant"]], observed=True)
    labels = own.ffill().fillna(own.bfill()).where(members_in_hand(sides) <= 2)
    if labels.hasnans:  # the two may have taken turns to record the hands
        labels = labels.fillna(_both_members(sides, [PAIR, "group"]))
    _relabel(frame, sides[[PAIR, *SIDE]].assign(label=labels))


def _both_members(sides: pd.DataFrame, keys: list[str]) -> pd.Series:
    """A label such as "s1+s2", where just two people have the same `keys`."""
    people = sides.groupby(keys, observed=True, dropna=False)["participant"]
    return (people.transform("min") + "+" + people.transform("max")).where(people.transform("nunique") == 2)


def _relabel(frame: pd.DataFrame, labels: pd.DataFrame) -> None:
    """`labels` has a new `label` for some sides of hands."""
    new = frame[[PAIR, *SIDE]].merge(labels, "left")["label"].set_axis(frame.index)
    frame[PAIR] = cells.as_categories(new.astype(TEXT).fillna(frame[PAIR].astype(TEXT)))


def too_many_members(frame: pd.DataFrame, ledger: Ledger) -> InputError:
    """The refusal of a log in which more than two people have one pair's label in one hand."""
    sides = sides_of(frame)
    members = members_in_hand(sides)
    crowded = sides[members > 2]
    pair, group, hand = crowded[TOGETHER].iloc[0]
    in_first = crowded[crowded.groupby(TOGETHER, observed=True, dropna=False, sort=False).ngroup() == 0]
    names = ", ".join(in_first["participant"].head(6))
    of_group = "" if pd.isna(group) else f" of group {group}"
    words = (
        f"{ledger.where(in_first[ROW].iloc[2])}: the pair {quoted(pair)}{of_group} has {len(in_first)} members "
        f"in hand {hand:g}: {names}."
    )
    is_alone = members.groupby([sides[PAIR], sides["participant"]], observed=True).transform("max") == 1
    alone = sides[is_alone & (sides["group"] == group)].drop_duplicates(PAIR)
    for label, person in zip(alone[PAIR].head(3), alone["participant"]):
        words += f" The pair {quoted(label)} has only one member: {person}."
    return InputError(
        f"{words}\nIf a label was mistyped, correct it. If the pairs' numbers restart in each session, name both "
        f"columns, as in {option('--column pair=SESSION+PAIR')}. If people played alone, use "
        f"{option('--column pair=')}."
    )


def seats_of(frame: pd.DataFrame) -> pd.DataFrame:
    """Each pair with each of its members."""
    return frame[[PAIR, "participant"]].dropna().drop_duplicates().astype(TEXT)
