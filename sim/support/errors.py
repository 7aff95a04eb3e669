"""The error that users see, and helpers that word it."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from numbers import Integral


class InputError(ValueError):
    """Bad input. The message says where it is, what it is and how to mend it.

    Examples
    --------
    >>> try:
    ...     sim.load_design("luis")
    ... except sim.InputError as error:
    ...     print(error)
    luis: no such file or shipped design. Did you mean 'luiss'? Choose from: ...
    """

    def _render_traceback_(self) -> list[str]:
        """Jupyter shows this in place of a traceback through our code, which would only hide the message."""
        return [f"InputError: {self}"]


class PlayerError(InputError):
    """A player cannot do what it was asked. This stops a sweep, and is never taken for a study without a verdict."""


def quoted(value: object, longest: int = 70) -> str:
    """Show a user's value in a message: on one line, and cut when long."""
    text = repr(str(value)) if isinstance(value, str) else repr(value)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def first_few(names: Sequence[str], most: int = 20) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def suggest(wrong: object, choices: Iterable[str]) -> str:
    """Name the nearest valid choice, then all of them."""
    names = list(choices)
    close = get_close_matches(str(wrong)[:100], names, n=1)
    return (f"Did you mean {close[0]!r}? " if close else "") + f"Choose from: {', '.join(names)}."


def match_label(kind: str, wanted: str, labels: Sequence[str], within: str = "log") -> str:
    for label in labels:
        if label.casefold() == wanted.strip().casefold():
            return label
    raise InputError(
        f"The {within} has no {kind} {quoted(wanted)}. "
        + (suggest(wanted, labels[:40]) if labels else f"It names no {kind}s.")
    )


def require_choice(what: str, value: object, choices: Iterable[str]) -> None:
    names = list(choices)
    if value not in names:
        raise InputError(f"Unknown {what} {quoted(value)}. {suggest(value, names)}")


def require_whole(what: str, value: object, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{what} is {quoted(value)}. Give a whole number from {low:,} to {high:,}.")
    return int(value)


def require_seed(seed: object) -> int:
    return require_whole("The seed", seed, 0, 2**63 - 1)
