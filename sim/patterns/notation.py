"""Grids, swaps and violations as logs write them."""

import re

VIOLATIONS = ("unrelated", "chips", "repeat")
DEALT = "dealt"  # a row that only gives the grid of a player who never got to act
_NUMBERS = range(1, 13)
ACTIONS = (*(f"{low}-{high}" for low in _NUMBERS for high in _NUMBERS if low < high), DEALT)
SWAPPED_CARDS = (*((low, high) for low in _NUMBERS for high in _NUMBERS if low < high), (0, 0))


def _cards(text: str) -> list[int]:
    words = ["1" if word in "aA" else word for word in re.findall(r"[^\W_]+", text)]
    return [int(word) if re.fullmatch(r"[0-9]{1,2}", word) else 0 for word in words]


def parse_grid(text: str) -> str:
    cards = _cards(text)
    if sorted(cards) != list(_NUMBERS):
        raise ValueError("Write each of the numbers 1 to 12 once, far row first.")
    return " ".join(map(str, cards))


def parse_swap(text: str) -> str:
    if text.casefold() == DEALT:
        return DEALT
    action = "-".join(map(str, sorted(_cards(text))))
    if action not in ACTIONS:
        raise ValueError(
            "Write two different cards from 1 to 12, as in 3-7. "
            "If a spreadsheet made it a date, import the column as text."
        )
    return action
