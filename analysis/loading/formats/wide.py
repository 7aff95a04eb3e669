"""A row for each person, with ``moves_1, moves_2, …``, as SPSS users keep it."""

import re
from collections.abc import Mapping

from analysis.loading.formats.sheet import Sheet, reshaped, unfolded
from analysis.loading.names import meaning, plain
from analysis.schema import HAND_COLUMNS
from sim.support.errors import InputError, quoted

_HAND = r"(?:hand|round|trial|period|mano|turno|[hrt])?[ _.-]?"
_NUMBER_LAST = re.compile(
    rf"(?i)(?P<field>.*?[^\W\d_])[ _.-]+{_HAND}(?P<hand>\d{{1,6}})|(?P<bare>\D*[^\W\d_])(?P<n>\d{{1,6}})"
)
_NUMBER_FIRST = re.compile(rf"(?i){_HAND}(?P<hand>\d{{1,6}})[ _.-]+(?P<field>.+)")
_OF_A_HAND = ("deal", "action", "phase", "legal", "position", "rt_ms", *HAND_COLUMNS)


def _field_and_hand(column: str) -> tuple[str, int] | None:
    if found := _NUMBER_FIRST.fullmatch(column) or _NUMBER_LAST.fullmatch(column):
        parts = found.groupdict()
        return parts["field"] or parts["bare"], int(parts["hand"] or parts["n"])
    return None


def unfold_numbered_columns(sheet: Sheet, named: Mapping[str, str]) -> Sheet:
    """A row for each hand, if `sheet` has no column for the hand but numbered ones for its play.

    `named` has the user's names for our columns; such a name may be that of numbered columns without their number.
    """
    users = {plain(theirs): ours for ours, theirs in named.items() if theirs}

    def ours(column: str) -> str:
        return users.get(plain(column)) or (meaning(column) or [""])[0]

    if "hand" in named or any(ours(column) == "hand" for column in sheet.names):
        return sheet
    hands: dict[int, dict[str, str]] = {}
    for column in sheet.names:
        if (found := _field_and_hand(column.rstrip("'"))) and ours(found[0]) in _OF_A_HAND:
            name, number = found
            if hands.setdefault(number, {}).setdefault(name, column) != column:
                raise InputError(
                    f"{sheet.header_place}: two columns hold {name} of hand {number}. Remove or rename one."
                )
    if sum(any(ours(name) in ("moves", "action") for name in hand) for hand in hands.values()) < 2:
        return sheet
    fields, numbers = {name for hand in hands.values() for name in hand}, sorted(hands)
    for name in fields & set(sheet.names):
        if f"{name}.1" in sheet.names:  # so pandas and R rename a repeated name, whose first would be hand 1
            raise InputError(
                f"{sheet.header_place}: {quoted(name)} stands beside {quoted(name + '.1')}, and may be the first hand "
                f"or a total. Name each hand's column as {name}_1, {name}_2, and so on."
            )
    overall = {name: f"{name}_overall" for name in fields}
    sheet = reshaped(sheet, sheet.frame.rename(columns=overall), sheet.format)
    format = f"a row for each participant ({sheet.format}); each hand counts as a row"
    return unfolded(sheet, [hands[number] for number in numbers], {"hand": list(map(str, numbers))}, format)
