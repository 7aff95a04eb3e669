"""For the Methods: the groups, the phases and their order, as the log itself shows them."""

import pandas as pd

from analysis.comparing.study.study import Study
from analysis.report.words.phrases import listed
from sim.support.errors import counted

MOST_ORDERS = 4


def about_the_phases(study: Study) -> list[str]:
    hands = study.hands[study.selection.included]
    if hands["phase"].isna().all():
        return [f"Each {study.owner} played up to {counted(hands.groupby(study.owner).size().max(), 'hand')}."]
    most = hands.groupby([study.owner, "phase"]).size().groupby("phase").max()
    orders = _orders(study, "phase")
    names = dict.fromkeys([*orders.index[0], *most.index])
    phases = listed(f"{name} ({counted(most[name], 'hand')})" for name in names)
    if len(names) == 1:
        return [f"There was one phase, {phases}."]
    if len(orders) == 1:
        return [f"The phases were {phases}, in that order."]
    return [f"The phases were {phases}.", _varied("phases", orders, study)]


def about_the_conditions(study: Study) -> list[str]:
    """Where people played the compared conditions in turn, and those are not simply the phases."""
    if not study.within_people or study.plan.by == "phase":
        return []
    orders = _orders(study, "group")
    if len(orders) == 1:
        return [f"Everyone met the conditions in the order {', '.join(orders.index[0])}."]
    return [_varied("conditions", orders, study)]


def _orders(study: Study, column: str) -> pd.Series:
    """How many met the labels of a column in each order, with the commonest first. Leavers show only a part of one."""
    hands = study.hands.assign(number=study.hand_numbers)[study.selection.included].dropna(subset=column)
    firsts = hands.sort_values("number", kind="stable").drop_duplicates([study.owner, column])
    orders = firsts.groupby(study.owner)[column].apply(tuple)
    whole = orders[orders.map(len) == orders.map(len).max()]
    return whole.value_counts().sort_index().sort_values(ascending=False, kind="stable")


def _varied(what: str, orders: pd.Series, study: Study) -> str:
    kind = "counterbalanced" if orders.max() <= 1.5 * orders.min() else "varied"
    if len(orders) > MOST_ORDERS:
        return f"The {what} came in {len(orders)} different orders."
    each = [f"{counted(count, study.owner)} had {', '.join(order)}" for order, count in orders.items()]
    return f"The order of the {what} was {kind}: {'; '.join(each)}."
