"""The order of groups, which fixes the sign of every difference."""

from collections.abc import Iterable

RED, BLUE = ("red", "rosso", "rossi"), ("blue", "blu")


def is_colour(label: str) -> bool:
    return label.casefold() in RED + BLUE


def in_order(labels: Iterable[str]) -> list[str]:
    """Red, then blue, then the others alphabetically."""
    return sorted(set(labels), key=lambda g: (g.casefold() not in RED, g.casefold() not in BLUE, g.casefold(), g))
