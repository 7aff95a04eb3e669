"""Tell a misspelt label from one that nobody happens to have."""

import re
import unicodedata
from collections.abc import Iterable

from rapidfuzz.distance import DamerauLevenshtein

from analysis.loading import cells

_NEGATIONS = ("un", "in", "im", "non", "not", "dis", "fe")  # as in unfinished and invalid; and female is not male
_LONG = 7  # letters, from which a label may have two slips


def meant_by(wanted: str, labels: Iterable[str]) -> str | None:
    """The one of `labels` that is so close to `wanted` that it was probably meant, if there is one."""
    own = _bare(wanted)
    others = {label: _bare(label) for label in labels}
    for label, other in others.items():
        if other == own or _is_the_same_answer(wanted, label):
            return label

    close = [label for label, other in others.items() if _is_a_slip(own, other)]
    for label in close:
        if _numbers_in(others[label]) == _numbers_in(own):
            return label
    # In a series such as P01 to P40, any further number is close to several, and is no slip. A long code is.
    if len(close) == 1 and len(own) >= 2 * _LONG:
        return close[0]
    return None


def begins_alike(wanted: str, labels: Iterable[str]) -> str | None:
    """The one of `labels` that is a longer or a shorter form of `wanted`, as "No, I refuse" is of "no"."""
    own = _bare(wanted)
    for label in labels:
        other = _bare(label)
        is_a_form = own.startswith(other) or other.startswith(own)
        if own and other and is_a_form and not _numbers_in(own) and not _negates(own, other):
            return label
    return None


def _bare(label: str) -> str:
    """Without case, accents, spaces, punctuation, and the zeros before a number."""
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", label).casefold()))
    return re.sub(r"(?<!\d)0+(?=\d)", "", letters)


def _numbers_in(label: str) -> list[str]:
    return re.findall(r"\d+", label)


def _is_the_same_answer(first: str, second: str) -> bool:
    """As no, false and 0 are."""
    answer = cells.FLAGS.get(first.casefold())
    return answer is not None and answer == cells.FLAGS.get(second.casefold())


def _negates(first: str, second: str) -> bool:
    shorter, longer = sorted([first, second], key=len)
    return any(longer == prefix + shorter for prefix in _NEGATIONS)


def _is_a_slip(first: str, second: str) -> bool:
    """Whether a letter was added, dropped, changed or swapped with the next."""
    if _negates(first, second):
        return False
    length = max(len(first), len(second))
    if length < 3:  # en and es are both right
        return first == second[::-1]
    return DamerauLevenshtein.distance(first, second) <= (2 if length >= _LONG else 1)
