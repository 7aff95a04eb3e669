"""The names of groups and their order, which fixes the sign of every difference."""

from collections.abc import Iterable

RED, BLUE = ("red", "rosso", "rossi"), ("blue", "blu")
ONE_GROUP = "all"  # of a log that names none


def is_colour(label: str) -> bool:
    return label.casefold() in RED + BLUE


def in_order(labels: Iterable[str]) -> list[str]:
    """Red, then blue, then the others alphabetically."""
    return sorted(set(labels), key=lambda g: (g.casefold() not in RED, g.casefold() not in BLUE, g.casefold(), g))


def alphabetical(labels: Iterable[str]) -> list[str]:
    return sorted(set(labels), key=lambda label: (label.casefold(), label))


def plural(unit: str) -> str:
    """Of ``participant``, or of a user's name for a cluster."""
    if unit.isalpha() and not unit.endswith(("s", "x", "y", "ch", "sh")):
        return f"{unit}s"
    return f"values of {unit}"
