"""Small pieces of sentences."""

from collections.abc import Iterable
from typing import NamedTuple


class Answer(NamedTuple):
    verdict: str
    evidence: str

    def __str__(self) -> str:
        return f"{self.verdict} {self.evidence}".strip()


def lower_first(label: str) -> str:
    """Unless it opens with an abbreviation, such as RT."""
    return label if label[1:2].isupper() else label[0].lower() + label[1:]


def listed(items: Iterable[str], last_word: str = "and") -> str:
    *others, last = items
    if not others:
        return last
    return f"{', '.join(others)}{',' if len(others) > 1 else ''} {last_word} {last}"
