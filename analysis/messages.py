"""Warnings, notes and faults as a kind with facts. Code decides by the kind; the words are made when shown.

Each part lists its kinds, with their words, in a module of its own. In those words, ``{name:quoted}`` quotes a
user's value, ``{names:, }`` joins a list, ``{names:quoted or }`` does both, and ``{option:--column step=}``
names an option as the caller would write it. The fact ``{owner}`` is "participant" or "pair", whichever owns the
hands, and ``{owner:people}`` writes it as "people" or "pairs".

A message has a second wording for what is made to be shared. That leaves out ``{people}``, which is a colon and some
participants' labels, and ``{private:some words}``. Only it has ``{public:some words}``.
"""

import string
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from sim.support.caller import option
from sim.support.errors import first_few, quoted

MOST_NAMED = 3
_SHOWN, _HIDDEN = object(), object()


class _Formatter(string.Formatter):
    def format_field(self, value: Any, spec: str) -> str:
        if value is option:
            return option(spec)
        if value is _SHOWN or value is _HIDDEN:
            return spec if value is _SHOWN else ""
        if isinstance(value, list):
            items = map(quoted, value) if spec.startswith("quoted") else map(str, value)
            return spec.removeprefix("quoted").join(items)
        if spec == "people":
            return "people" if value == "participant" else f"{value}s"
        return quoted(value) if spec == "quoted" else format(value, spec)


def worded(template: str, facts: Mapping[str, Any], shared: bool = False) -> str:
    people = "" if shared else f": {first_few(facts.get('people', []), MOST_NAMED)}"
    private, public = (_HIDDEN, _SHOWN) if shared else (_SHOWN, _HIDDEN)
    return _Formatter().format(template, option=option, private=private, public=public, **{**facts, "people": people})


class Kind(Enum):
    """A member's value is its words. Calling it with the facts makes a message."""

    def __call__(self, **facts: Any) -> "Message":
        return Message(self, facts)

    def __str__(self) -> str:
        return worded(self.value, {})


@dataclass(frozen=True)
class Message:
    kind: Kind
    facts: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return worded(self.kind.value, self.facts)

    @property
    def shared(self) -> str:
        """The words without anyone's label."""
        return worded(self.kind.value, self.facts, shared=True)


class FaultKind(Kind):
    """A contradiction in a log. A member's value is the problem and its mend."""
