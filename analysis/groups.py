"""The names of groups and their order, which fixes the sign of every difference; and words for the units."""

from collections.abc import Iterable

RED, BLUE = ("red", "rosso", "rossi"), ("blue", "blu")
ONE_GROUP = "all"  # of a log that names none

# Two columns of ours whose values may be the units.
LINKED = "linked_pairs"  # has one value for all the pairs that share a person, directly or through others
GROUP_IN_LOG = "group_in_log"  # the log's own group, where the analysis compares by another column
_OUR_UNITS = {
    LINKED: ("set of linked pairs", "sets of linked pairs"),
    GROUP_IN_LOG: ("group of the log", "groups of the log"),
}


def is_colour(label: str) -> bool:
    return label.casefold() in RED + BLUE


def in_order(labels: Iterable[str]) -> list[str]:
    """Red, then blue, then the others alphabetically."""
    return sorted(set(labels), key=lambda g: (g.casefold() not in RED, g.casefold() not in BLUE, g.casefold(), g))


def alphabetical(labels: Iterable[str]) -> list[str]:
    return sorted(set(labels), key=lambda label: (label.casefold(), label))


def singular(unit: str) -> str:
    """Words for one unit, from the name of its column, as in "with the sitting as the unit"."""
    if unit in _OUR_UNITS:
        return _OUR_UNITS[unit][0]
    return unit if unit.isalpha() else f"value of {unit}"


def plural(unit: str) -> str:
    """Words for several units, from the name of their column. We add an s only where that is sure to read well."""
    if unit in _OUR_UNITS:
        return _OUR_UNITS[unit][1]
    if unit.isalpha() and not unit.endswith(("s", "x", "y", "ch", "sh")):
        return f"{unit}s"
    return f"values of {unit}"
